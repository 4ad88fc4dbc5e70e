//! Formats the documentation of the rules, for the terminal and for the manual.

use serde_json::{Value, json};

use crate::rules::{self, FAMILIES, Rule, Side};

const TEXT_WIDTH: usize = 100;

/// Gives the list that `vpalint rules` prints.
pub fn list() -> String {
    let width = rules::all()
        .map(|rule| rule.id.len())
        .max()
        .unwrap_or_default();
    let line = |rule: &&Rule| {
        format!(
            "  {:width$}  {:7}  {}\n",
            rule.id, rule.severity, rule.summary
        )
    };
    let families = FAMILIES.iter().map(|family| {
        format!(
            "{}\n{}",
            family.title,
            family.rules.iter().map(line).collect::<String>()
        )
    });
    families.collect::<Vec<_>>().join("\n")
}

pub fn json() -> Value {
    let entries = FAMILIES
        .iter()
        .flat_map(|family| family.rules.iter().map(move |rule| (family, rule)));
    let entry = |(family, rule): (&rules::Family, &&Rule)| {
        json!({
            "id": rule.id,
            "severity": rule.severity,
            "family": family.title,
            "summary": rule.summary,
            "why": why(rule),
            "failing": rule.example_text(Side::Failing),
            "passing": rule.example_text(Side::Passing),
        })
    };
    entries.map(entry).collect()
}

/// Gives the text that `vpalint explain` prints.
pub fn explanation(rule: &Rule) -> String {
    let example = |side| textwrap::indent(&rule.example_text(side), "    ");
    format!(
        "{} ({})\n\n{}.\n\n{}\n\nFailing:\n\n{}\nPassing:\n\n{}",
        rule.id,
        rule.severity,
        rule.summary,
        textwrap::fill(&why(rule), TEXT_WIDTH),
        example(Side::Failing),
        example(Side::Passing)
    )
}

/// Gives the text of `docs/rules.md`.
pub fn markdown() -> String {
    let mut page = String::from(
        "# Rules\n\n<!-- Generated: cargo run -- rules --output markdown > docs/rules.md -->\n\nAn \
         **error** is refused by the cluster, or can never work as written. A **warning** is accepted, \
         and\nprobably harmful. **Info** is hidden until you pass `--min-severity info`.\n\nIn each example \
         the `-` lines fail and the `+` lines pass. `vpalint explain RULE` shows the same text.\n",
    );
    for family in FAMILIES {
        page += &format!(
            "\n## {}\n\n| Rule | Severity | Summary |\n|---|---|---|\n",
            family.title
        );
        let row = |rule: &&Rule| {
            format!(
                "| [{0}](#{0}) | {1} | {2} |\n",
                rule.id, rule.severity, rule.summary
            )
        };
        page.extend(family.rules.iter().map(row));
        page.extend(
            family
                .rules
                .iter()
                .map(|rule| format!("\n### {}\n\n{}", rule.id, body(rule))),
        );
    }
    page
}

/// Gives the reason for a rule and its example, in Markdown.
pub fn body(rule: &Rule) -> String {
    let diff: String = rule.example_diff().flat_map(|line| [line, "\n"]).collect();
    format!("{}\n\n```diff\n{diff}```\n", why(rule))
}

/// Gives the reason for a rule on one line.
fn why(rule: &Rule) -> String {
    rule.why.split_whitespace().collect::<Vec<_>>().join(" ")
}
