//! Reads the `kind` and `apiVersion` of the documents in a text that does not parse, so that a
//! broken file can still be told from one that holds no manifest.

use crate::model::{KnownKind, group_of};

/// The `kind` and `apiVersion` values at the top of the documents of a text that does not parse.
pub struct Headers<'a> {
    pub kinds: Vec<&'a str>,
    pub api_versions: Vec<&'a str>,
}

impl<'a> Headers<'a> {
    pub fn of(text: &'a str) -> Headers<'a> {
        Headers {
            kinds: top_level_values(text, "kind"),
            api_versions: top_level_values(text, "apiVersion"),
        }
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kinds.binary_search(&kind).is_ok()
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.api_versions
            .iter()
            .any(|api_version| group_of(api_version) == group)
    }

    /// Tells whether the text declares the kind. A mistake in indentation can hide an `apiVersion`,
    /// and then the name of the kind is enough.
    pub fn declares(&self, known: &KnownKind) -> bool {
        self.has_kind(known.name)
            && (self.api_versions.len() < self.kinds.len() || self.has_group(known.group()))
    }

    /// Tells whether the text is a manifest of any kind.
    pub fn is_manifest(&self) -> bool {
        !self.kinds.is_empty() && !self.api_versions.is_empty()
    }
}

/// Gives the values of `key` at the top level of the documents, sorted and without repeats. A kind
/// that is only referred to is nested deeper, so it is left out. One stray space does not make a
/// kind a reference.
fn top_level_values<'a>(source: &'a str, key: &str) -> Vec<&'a str> {
    let is_content = |line: &&str| {
        !line.trim().is_empty()
            && !line.trim_start().starts_with(['#', '%'])
            && !line.starts_with("---")
    };
    let lines = || source.split(['\n', '\r']).filter(is_content);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = lines().map(indent).min().unwrap_or(0);
    let opens_json = |line: &str| line.starts_with('{') && !line[1..].starts_with(['{', '%', '#']);
    let is_json = lines().any(|line| indent(line) == top && opens_json(line.trim_start()));
    let is_nested = is_json
        || lines().any(|line| line.starts_with("kind:") && line.trim_end().ends_with("List"));
    let mut values = Vec::new();
    // A line that follows a scalar cannot be nested in it, however far it is indented.
    let mut may_be_nested = false;
    for line in source.split(['\n', '\r']) {
        if line.starts_with("---") {
            may_be_nested = false;
        }
        let line = line.strip_prefix("---").map_or(line, str::trim_start);
        if !is_content(&line) {
            continue;
        }
        if is_nested || indent(line) == top || !may_be_nested {
            let entries = line
                .split('#')
                .next()
                .unwrap_or_default()
                .split([',', '{', '}']);
            values.extend(entries.filter_map(|entry| damaged_value(entry, key)));
            may_be_nested = ["apiVersion", "kind"]
                .iter()
                .all(|header| damaged_value(line, header).is_none());
        }
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// Gives the first word after `key`, if that key opens `entry`. The mistake may be on this very
/// line, so stray characters before the key and a lost colon do not hide the value.
fn damaged_value<'a>(entry: &'a str, key: &str) -> Option<&'a str> {
    let (before, after) = entry.split_once(key)?;
    // A terminal's colour code ends in one letter.
    let has_other_word = before
        .chars()
        .filter(|letter| letter.is_alphabetic())
        .count()
        > usize::from(before.contains('\u{1b}'));
    let value = after
        .strip_prefix([':', ' ', '"', '\''])?
        .trim_start_matches([':', ' ', '\t', '"', '\'', '[']);
    let word = value
        .split([':', ' ', '\t', '"', '\'', ']'])
        .next()
        .filter(|word| !word.is_empty());
    word.filter(|_| !has_other_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_indentation_hides_no_header() {
        let headers = Headers::of(
            "  apiVersion: apps/v1\n kind: Deployment\nspec:\n  ref:\n    kind: Other\n",
        );
        assert_eq!(
            (headers.kinds, headers.api_versions),
            (vec!["Deployment"], vec!["apps/v1"])
        );
    }
}
