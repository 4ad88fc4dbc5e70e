//! Finds from its words alone where a text may install a release.

use std::ops::Range;

use memchr::memmem;

use crate::load::declarations::uncommented;

/// Tells whether the text may call Helm. No file is parsed without this word.
pub fn names_helm(text: &str) -> bool {
    ["helm", "HELM"]
        .iter()
        .any(|word| memmem::find(text.as_bytes(), word.as_bytes()).is_some())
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

/// Gives the place of each `helm install` and `helm upgrade` that is in no comment or message. It
/// is for text that is not followed as a script.
pub fn installing_lines(text: &str) -> Vec<Range<usize>> {
    let is_message = |found: &Range<usize>| {
        let before = &text[text.floor_char_boundary(found.start.saturating_sub(200))..found.start];
        let command = before
            .rsplit(['\n', ';', '&', '|'])
            .next()
            .unwrap_or_default();
        ["echo ", "printf ", "name:", "Name:"]
            .iter()
            .any(|word| command.contains(word))
    };
    let commands = ["helm install ", "helm upgrade "].into_iter();
    let found = commands.flat_map(|command| uncommented(text, command));
    found
        .filter(|found| !is_message(found))
        .map(|found| found.start..found.end - 1)
        .collect()
}
