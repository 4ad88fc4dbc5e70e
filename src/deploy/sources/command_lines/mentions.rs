//! Finds from its words alone where a text may install a release.

use std::ops::Range;

use memchr::memmem;

use crate::load::declarations::uncommented;

/// Tells whether the text may call Helm. No file is parsed without this word.
pub fn names_helm(text: &str) -> bool {
    text.contains("helm") || text.contains("HELM")
}

/// Tells whether a shell script may install a release or add a repository. Many scripts name Helm
/// only in passing, as in `kubectl get helmreleases`.
pub fn may_call_helm(text: &str) -> bool {
    let is_call = |start: usize| {
        let after = &text[start + 4..text.floor_char_boundary(start + 200)];
        let is_assigned = text[..start]
            .trim_end_matches(['"', '\''])
            .ends_with(['=', '-']);
        let takes_variable = after.trim_start_matches([' ', '"']).starts_with('$');
        let mut words = after.split([' ', '\t', '\r', '\n', '"', '\'', ')']);
        let has_subcommand =
            words.any(|word| matches!(word, "install" | "upgrade" | "template" | "repo"));
        !after.starts_with(char::is_alphabetic) && (is_assigned || takes_variable || has_subcommand)
    };
    let mut starts = ["helm", "HELM"]
        .into_iter()
        .flat_map(|word| memmem::find_iter(text.as_bytes(), word));
    starts.any(is_call)
}

/// A line with one of these before the command only shows it to someone.
#[rustfmt::skip]
const MESSAGE_WORDS: [&str; 10] = [
    "echo ", "echo(", "printf ", "println", "Write-", "REM ", "rem ", ":: ", "name:", "Name:",
];
/// How far from the word `helm` its subcommand, or the start of its message, is looked for.
const NEARBY_BYTES: usize = 200;
/// How far back the start of PowerShell's block comment is looked for.
const LONGEST_COMMENT: usize = 8192;

/// Gives the place of each `helm install` and `helm upgrade` that is in no comment or message, and
/// of each `helm template` that is piped to `kubectl`. It is for text that is not followed as a
/// script.
pub fn installing_lines(text: &str) -> Vec<Range<usize>> {
    let before =
        |start: usize, reach| &text[text.floor_char_boundary(start.saturating_sub(reach))..start];
    let mut lines = Vec::new();
    // Many files name Helm on every page, so the costlier search for comments comes second.
    let mut starts = memmem::find_iter(text.as_bytes(), "helm");
    if !starts.any(|start| end_of_subcommand(text, start).is_some()) {
        return lines;
    }
    for Range { start, .. } in uncommented(text, "helm") {
        let Some(end) = end_of_subcommand(text, start) else {
            continue;
        };
        let mut commands = before(start, NEARBY_BYTES).rsplit(['\n', ';', '&', '|']);
        let command = commands.next().unwrap_or_default();
        let earlier = before(start, LONGEST_COMMENT);
        let is_in_comment = earlier.rfind("<#") > earlier.rfind("#>");
        if !is_in_comment && !MESSAGE_WORDS.iter().any(|word| command.contains(word)) {
            lines.push(start..end);
        }
    }
    lines
}

/// Finds the subcommand that installs, after the `helm` at `start` and any flags.
fn end_of_subcommand(text: &str, start: usize) -> Option<usize> {
    let after = &text[start + 4..text.floor_char_boundary(start + NEARBY_BYTES)];
    let after = after.strip_prefix(".exe").unwrap_or(after);
    let arguments = after.trim_start_matches(['3', '4']).strip_prefix(' ')?;
    let line = arguments.lines().next()?;
    let mut is_value = false;
    for word in line.split_whitespace() {
        if matches!(word, "install" | "upgrade")
            || (word == "template" && line.contains("| kubectl"))
        {
            let offset = word.as_ptr().addr() - text.as_ptr().addr();
            // Prose may end with these words, and a command has its arguments after them.
            return text[offset + word.len()..]
                .starts_with(' ')
                .then_some(offset + word.len());
        }
        if !is_value && !word.starts_with('-') && word != "secrets" {
            return None;
        }
        is_value = word.starts_with('-') && !word.contains('=');
    }
    None
}
