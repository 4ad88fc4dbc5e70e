use crate::model::{VALIDATED, group_of};
use crate::rules::prelude::*;
use crate::yaml::Problem;

pub static RULE: Rule = Rule {
    id: "yaml-syntax",
    severity: Error,
    summary: "The text does not parse as kubectl parses it",
    why: "kubectl stops at a document that does not parse. Repositories hold much YAML that is no manifest, \
          so a file is reported only if it declares a validated kind or group and is no template. On \
          standard input every syntax error counts.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
-      - containerName: *
+      - containerName: "*""#,
    ],
    checks: &[Check::Text(check)],
};

fn check(text: &Text, out: &mut Drafts) {
    let errors = &text.file.content().errors;
    if errors.is_empty() || !(text.is_stream() || declares_validated_kind(text)) {
        return;
    }
    for error in errors {
        let Problem::Syntax(why) = &error.problem else { continue };
        let source = &text.file.source;
        let line = &source.text[source.line_range(source.line_index(error.span.start as usize))];
        let help = if line.starts_with('\t') || line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces; YAML allows no tab there"
        } else if line.trim_end().ends_with(": *") {
            "a bare `*` starts an alias; write \"*\""
        } else if line.contains("{{") {
            "render the template first, or quote the value"
        } else {
            "check the indentation, quotes and brackets here and just above"
        };
        out.push(Draft::in_text(error.span, why).help(help).refused_by(Kubectl));
    }
}

/// With no tree to ask, it reads the lines. A kind that is only mentioned lies deeper than the top.
fn declares_validated_kind(text: &Text) -> bool {
    let source = &text.file.source.text;
    let is_content = |line: &&str| {
        !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']) && !line.starts_with("---")
    };
    let lines = || source.split(['\n', '\r']).filter(is_content);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = lines().map(indent).min().unwrap_or(0);
    let is_json = lines().any(|line| indent(line) == top && line.trim_start().starts_with('{'));
    let is_nested =
        is_json || lines().any(|line| line.starts_with("kind:") && line.trim_end().ends_with("List"));
    let values = |key: &'static str| {
        let pieces = lines()
            .filter(move |line| is_nested || indent(line) == top)
            .flat_map(|line| line.split([',', '{', '}', '#']));
        pieces.filter_map(move |piece| {
            let (name, value) = piece.split_once(':')?;
            let bare = |text: &'_ str| text.trim_matches([' ', '\t', '-', '"', '\'']).to_string();
            (bare(name) == key).then(|| bare(value))
        })
    };
    let is_any_manifest = || values("kind").next().is_some() && values("apiVersion").next().is_some();
    values("kind").any(|kind| VALIDATED.iter().any(|it| it.name == kind))
        || values("apiVersion").any(|version| VALIDATED.iter().any(|it| it.group() == group_of(&version)))
        || (text.config.checks_every_kind() && is_any_manifest())
}
