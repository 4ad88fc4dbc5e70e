//! Provides wording that many messages share, such as "did you mean" and lists of choices.

pub mod words;

use std::fmt::Display;

/// The longest text that is compared. Longer text is not a mistyped name, and comparing it would
/// take quadratic time.
const LONGEST_NAME: usize = 253;

/// Tells whether `written` is `meant` with a slip of the keyboard or of case.
pub fn is_typo(written: &str, meant: &str) -> bool {
    typo_distance(written, meant).is_some()
}

/// Tells whether one name is the other with words added before or after it, as with `web` and
/// `web-app`.
pub fn differs_by_affix(one: &str, other: &str) -> bool {
    let short = if one.len() < other.len() { one } else { other };
    let long = if one.len() < other.len() { other } else { one };
    long.strip_prefix(short)
        .is_some_and(|rest| rest.starts_with('-'))
        || long
            .strip_suffix(short)
            .is_some_and(|rest| rest.ends_with('-'))
}

/// Counts the edits between two names. Gives `None` if there are too many for a typo.
fn typo_distance(written: &str, meant: &str) -> Option<usize> {
    let allowed = (written.len().max(meant.len()) / 4).clamp(1, 3);
    if written.len().abs_diff(meant.len()) > allowed || written.len() > LONGEST_NAME {
        return None;
    }
    // Each letter that only one side has takes an edit, and counting those letters is far cheaper
    // than computing the distance.
    let letter_set = |text: &str| {
        text.bytes()
            .filter(u8::is_ascii_alphabetic)
            .fold(0_u32, |set, letter| set | 1 << (letter % 32))
    };
    let written_letters = letter_set(written);
    let meant_letters = letter_set(meant);
    let only_written = (written_letters & !meant_letters).count_ones();
    let only_meant = (meant_letters & !written_letters).count_ones();
    if only_written.max(only_meant) as usize > allowed {
        return None;
    }
    let edits = strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase());
    (edits <= allowed).then_some(edits)
}

/// Finds the candidate that `written` is most likely a typo of.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    candidates
        .into_iter()
        .filter_map(|candidate| Some((typo_distance(written, candidate)?, candidate)))
        .min()
        .map(|(_, candidate)| candidate)
}

/// Joins the words, as in `a, b or c`.
pub fn joined(words: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut words: Vec<String> = words.into_iter().map(|word| word.to_string()).collect();
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} {conjunction} {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Quotes the words and joins them, as in `` `a`, `b` or `c` ``.
pub fn listed(words: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    joined(
        words.into_iter().map(|word| format!("`{word}`")),
        conjunction,
    )
}

/// Asks "did you mean" if `written` is a typo of a candidate, and otherwise lists all the
/// candidates.
pub fn suggest_or_list(written: &str, candidates: &[&str]) -> String {
    match nearest(written, candidates.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use {}", listed(candidates, "or")),
    }
}

/// Keeps the first `most` items, and adds one that counts the rest, such as `3 more`.
pub fn shortened(items: impl IntoIterator<Item = impl Display>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let first = items.by_ref().take(most);
    let mut kept: Vec<String> = first.map(|item| item.to_string()).collect();
    let rest = items.count();
    if rest > 0 {
        kept.push(format!("{rest} more"));
    }
    kept
}

/// Joins up to `most` names and counts the rest, as in `a, b and 3 more`.
pub fn first_names(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let names = shortened(names, most);
    if names.len() > most {
        joined(names, "and")
    } else {
        names.join(", ")
    }
}

/// Writes a count with its noun, as in `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
