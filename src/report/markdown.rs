//! Writes the report as Markdown, for a pull request comment or a job summary.
//!
//! All text that a manifest may have shaped stands in code spans. Nothing else keeps a code host
//! from turning such text into links, images and mentions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use super::summary::gap_lines;
use super::{View, summary, visible};
use crate::finding::{Finding, Location};
use crate::suggest::{counted, first_names};

/// The most bytes before the closing line. GitHub takes 65,536 characters in a comment, and the
/// rest is room for that line.
const MOST_BYTES: usize = 65_000;
/// The most roots, and the most related places, that a finding lists. One finding may hold in
/// hundreds of overlays.
const MOST_DETAILS: usize = 5;
const LONGEST_PATH: usize = 200;

/// One item of a list, with the section that it belongs in.
struct ListItem {
    /// The item's place in the output. Failures have 0, and so come first.
    order: usize,
    section_title: String,
    text: String,
}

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
    let mut room = MOST_BYTES.saturating_sub(opening.len());
    let mut fits = |text: &String| {
        let Some(left) = room.checked_sub(text.len()) else {
            return false;
        };
        room = left;
        true
    };
    let failures = view.report.failures.iter().map(|(path, why)| ListItem {
        order: 0,
        section_title: "Not checked".into(),
        text: format!("- {}: {}\n", code(path), code(why)),
    });
    let mut findings: Vec<(usize, &Finding)> = view.shown().enumerate().collect();
    let total = findings.len() + failures.len();
    // If not all findings fit, the gravest ones get the room.
    findings.sort_by_key(|(_, finding)| Reverse(finding.severity));
    let findings = findings.into_iter().map(|(index, finding)| ListItem {
        order: index + 1,
        section_title: code(&finding.location.repository_file),
        text: finding_item(finding),
    });
    let mut titles = BTreeSet::new();
    let mut kept = Vec::new();
    for item in failures.chain(findings) {
        let opens_section = titles.insert(item.section_title.clone());
        if (opens_section && !fits(&heading(&item.section_title))) || !fits(&item.text) {
            break;
        }
        kept.push(item);
    }
    kept.sort_by_key(|item| item.order);

    out.write_all(opening.as_bytes())?;
    for section in kept.chunk_by(|one, other| one.section_title == other.section_title) {
        out.write_all(heading(&section[0].section_title).as_bytes())?;
        for item in section {
            out.write_all(item.text.as_bytes())?;
        }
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

fn finding_item(finding: &Finding) -> String {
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
        item += &format!("  - in {}\n", names_as_code(&finding.roots));
    }
    if !finding.clusters.is_empty() {
        item += &format!("  - clusters: {}\n", names_as_code(&finding.clusters));
    }
    if !finding.help.is_empty() {
        item += &format!("  - help: {}\n", code(&finding.help));
    }
    item
}

fn names_as_code(names: &[String]) -> String {
    first_names(names.iter().map(|name| code(name)), MOST_DETAILS)
}

/// Puts the text in a code span on one line, between more backticks than the text has in a row.
pub fn code(text: &str) -> String {
    let text = visible(text);
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    // GitHub's parser knows no delimiter longer than 80 backticks, so long runs are spelled out.
    let (text, longest) = if longest < 16 {
        (text, longest)
    } else {
        (text.replace('`', "\\u{60}"), 0)
    };
    let fence = "`".repeat(longest + 1);
    let padding = if longest > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}
