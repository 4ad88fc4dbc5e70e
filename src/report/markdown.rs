//! A pull request comment or a job summary.
//!
//! All text that a manifest may have shaped stands in code spans. Nothing else keeps a code host from making
//! links, images and mentions of it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use super::summary::gap_lines;
use super::{View, summary, visible};
use crate::finding::{Finding, Location};
use crate::suggest::counted;

/// GitHub takes 65,536 characters in a comment. The rest is room for the closing line.
const MOST_BYTES: usize = 65_000;
/// One finding may hold in hundreds of overlays.
const MOST_DETAILS: usize = 5;
const LONGEST_PATH: usize = 200;

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut opening = format!("## vpalint\n\n{}\n", summary(view));
    for (index, line) in gap_lines(view.report).iter().enumerate() {
        let Location {
            repository_file: file,
            line: number,
            ..
        } = &line.first.location;
        // There are few causes, and only a path could make their lines too long for a comment.
        let file = &file[file.ceil_char_boundary(file.len().saturating_sub(LONGEST_PATH))..];
        let gap = if index == 0 { "\n" } else { "" };
        opening += &format!(
            "{gap}- Not checked: {}\n",
            line.text(&code(&format!("{file}:{number}")))
        );
    }
    let mut room = MOST_BYTES - opening.len();
    let mut fits = |text: &String| {
        room.checked_sub(text.len())
            .map(|left| room = left)
            .is_some()
    };
    let failures = view.report.failures.iter();
    let failures = failures.map(|(path, why)| {
        (
            "Not checked".into(),
            format!("- {}: {}\n", code(path), code(why)),
        )
    });
    let mut findings: Vec<(usize, &Finding)> = view.shown().enumerate().collect();
    let total = findings.len() + failures.len();
    // The gravest findings get the room.
    findings.sort_by_key(|(_, finding)| Reverse(finding.severity));
    let findings = findings
        .into_iter()
        .map(|(order, it)| (order + 1, (code(&it.location.repository_file), item(it))));
    let mut titles = BTreeSet::new();
    let mut kept: Vec<(usize, (String, String))> =
        (failures.map(|entry| (0, entry)).chain(findings))
            .take_while(|(_, (title, item))| {
                (!titles.insert(title.clone()) || fits(&heading(title))) && fits(item)
            })
            .collect();
    kept.sort_by_key(|(order, _)| *order);

    out.write_all(opening.as_bytes())?;
    for section in kept.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
        out.write_all(heading(&section[0].1.0).as_bytes())?;
        section
            .iter()
            .try_for_each(|(_, (_, item))| out.write_all(item.as_bytes()))?;
    }
    if kept.len() < total {
        let left_out = counted(total - kept.len(), "more finding");
        writeln!(
            out,
            "\nThe size limit of a comment leaves out {left_out}. `--output text` lists them all."
        )?;
    }
    Ok(())
}

fn heading(title: &str) -> String {
    format!("\n### {title}\n\n")
}

fn item(finding: &Finding) -> String {
    let Finding {
        severity,
        rule,
        location,
        ..
    } = finding;
    let mut item = format!(
        "- **{severity}** at line {} ({rule}): {}\n",
        location.line,
        code(&finding.message)
    );
    for related in finding.related.iter().take(MOST_DETAILS) {
        let Location {
            repository_file: file,
            line,
            column,
            ..
        } = &related.location;
        item += &format!(
            "  - {}: {}\n",
            code(&format!("{file}:{line}:{column}")),
            code(&related.message)
        );
    }
    if !finding.roots.is_empty() {
        let mut roots: Vec<String> = finding
            .roots
            .iter()
            .take(MOST_DETAILS)
            .map(|it| code(it))
            .collect();
        let others = finding.roots.len() - roots.len();
        roots.extend((others > 0).then(|| format!("{others} more")));
        item += &format!("  - in {}\n", roots.join(", "));
    }
    if !finding.help.is_empty() {
        item += &format!("  - help: {}\n", code(&finding.help));
    }
    item
}

/// A code span on one line, between more backticks than the text has in a row.
pub fn code(text: &str) -> String {
    let text = visible(text);
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    // GitHub's parser knows no longer delimiter than 80 backticks.
    let (text, longest) = if longest < 16 {
        (text, longest)
    } else {
        (text.replace('`', "\\u{60}"), 0)
    };
    let (fence, padding) = (
        "`".repeat(longest + 1),
        if longest > 0 || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{fence}{padding}{text}{padding}{fence}")
}
