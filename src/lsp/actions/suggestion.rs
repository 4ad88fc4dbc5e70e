//! Turns the "did you mean" of any finding into an edit, by reading it as a user would.
//!
//! A suggestion is a guess, so unlike a finding's own fix it is only offered, and `--fix` never
//! applies it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::action::Action;
use super::relocation;
use crate::finding::Finding;
use crate::lsp::cursor::Cursor;
use crate::source::FileId;
use crate::suggest::nearest;
use crate::yaml::resolve_plain;

/// Matches the question, with the kind that may stand before a name, and the quoted choices.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"did you mean (?:(?<kind>[A-Z][A-Za-z0-9]*) |[a-z ]*)(?<choices>`[^`]+`(?:(?:, | or )`[^`]+`)*)";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn actions(finding: &Finding) -> Vec<Action> {
    let asked = QUESTION
        .captures(&finding.help)
        .or_else(|| QUESTION.captures(&finding.message));
    let Some(question) = asked else {
        return Vec::new();
    };
    let at = &finding.location;
    let cursor = Cursor::on_word(FileId::default(), &at.source.text, at.range.start);
    let kind = question.name("kind").map(|kind| kind.as_str());
    let choices = question["choices"].split('`').skip(1).step_by(2);
    choices
        .filter_map(|meant| action(finding, cursor.as_ref(), kind, meant))
        .collect()
}

fn action(
    finding: &Finding,
    cursor: Option<&Cursor>,
    kind: Option<&str>,
    meant: &str,
) -> Option<Action> {
    let text = &finding.location.source.text;
    let meant = match cursor {
        Some(cursor) if finding.rule == "chart-value-unused" => {
            match key_in_same_map(cursor, meant) {
                Some(key) if cursor.node().key != key => key,
                _ => return relocation::action(finding, cursor, meant),
            }
        }
        _ => meant,
    };
    let mistake = mistaken_text(finding, meant)?;
    let mut own_edits = finding.fix.iter().flat_map(|fix| &fix.edits);
    if own_edits.any(|edit| edit.text.contains(meant)) {
        return None;
    }
    let title = format!("Change `{}` to `{meant}`", &text[mistake.clone()]);
    let Some(cursor) = cursor else {
        return Some(Action::in_file_of(
            finding,
            title,
            vec![(mistake, meant.into())],
        ));
    };
    // The key would be there twice, and only the user can merge the two.
    if cursor.is_on_key && cursor.has_sibling(meant) {
        return None;
    }
    let is_unquoted_word = cursor.range == mistake;
    let spelled = if is_unquoted_word && (cursor.is_json || resolve_plain(meant).is_some()) {
        serde_json::Value::from(meant).to_string()
    } else {
        meant.into()
    };
    let mut changes = vec![(mistake, spelled)];
    if let Some((kind, written)) = kind.zip(cursor.ancestor(1).get("kind"))
        && !written.text()?.contains("{{")
    {
        changes.push((without_quotes(text, written.span.range()), kind.into()));
    }
    Some(Action::in_file_of(finding, title, changes))
}

/// Gives the last key of a dotted path of values, if the cursor's key is in the map that the path
/// leads to.
fn key_in_same_map<'a>(cursor: &Cursor, path: &'a str) -> Option<&'a str> {
    let mut keys: Vec<&str> = path.split('.').collect();
    let last = keys.pop()?;
    let mut written = cursor.keys();
    written.pop();
    written.ends_with(&keys).then_some(last)
}

/// Finds the text that `meant` stands for. A finding may point at more than that, such as a whole
/// flag, path or action.
fn mistaken_text(finding: &Finding, meant: &str) -> Option<Range<usize>> {
    let text = &finding.location.source.text;
    let range = without_quotes(text, finding.location.range.clone());
    let written = &text[range.clone()];
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter);
    let words = written.split(is_separator);
    let mut candidates: Vec<&str> = words.map(|word| word.trim_start_matches('-')).collect();
    let is_template = written.contains("{{");
    if is_template {
        // The mistake may be in what the action prints, and then none of its words is at fault.
        candidates.retain(|word| finding.message.contains(&format!("`{word}`")));
    } else {
        candidates.push(written);
    }
    candidates.retain(|word| !word.is_empty() && *word != meant);
    if let Some(word) = nearest(meant, candidates) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        return Some(start..start + word.len());
    }
    // A word that is unlike the suggestion, as `mem` is unlike `memory`, must be the one that the
    // finding speaks of.
    let is_named = !written.is_empty() && finding.message.contains(written);
    (is_named && !is_template && written != meant).then_some(range)
}

fn without_quotes(text: &str, range: Range<usize>) -> Range<usize> {
    match text[range.clone()].as_bytes() {
        [b'"', .., b'"'] | [b'\'', .., b'\''] => range.start + 1..range.end - 1,
        _ => range,
    }
}
