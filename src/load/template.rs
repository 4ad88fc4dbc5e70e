//! Tells a template from a manifest with a syntax error.

use crate::source::FileId;
use crate::yaml::{self, is_placeholder};

/// Tells whether the text has a `{{`, a `{%` or a placeholder that YAML cannot read. One in a
/// comment, in a block scalar or in a well-formed string breaks nothing, so it does not count.
pub fn has_bare_action(text: &str) -> bool {
    // This holds the indentation of the line that opened the current block scalar.
    let mut block_indent = None;
    for line in text.split(['\n', '\r']) {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        if content.is_empty()
            || content.starts_with('#')
            || block_indent.is_some_and(|outer| indent > outer)
        {
            continue;
        }
        let last_word = content
            .split(" #")
            .next()
            .and_then(|code| code.split_whitespace().next_back());
        let opens_block =
            last_word.is_some_and(|word| word.len() <= 3 && word.starts_with(['|', '>']));
        let entry = content.trim_start_matches(['-', ' ']);
        let key_indent = if entry.len() <= 3 {
            indent
        } else {
            indent + content.len() - entry.len()
        };
        block_indent = opens_block.then_some(key_indent);
        let fails_alone = || {
            let line = format!("{}\n", content.trim_end_matches(','));
            content.starts_with("{{")
                || !yaml::parse(FileId::default(), &line, false)
                    .errors
                    .is_empty()
        };
        // YAML reserves the characters that `@VAR@` and `%VAR%` start with.
        let value = content
            .split_once(": ")
            .map_or(entry, |(_, value)| value.trim_start());
        if value.starts_with(['@', '%']) && is_placeholder(value) {
            return true;
        }
        let has_action = content.contains("{{") || content.contains("{%");
        if has_action && !is_all_quoted(content) && fails_alone() {
            return true;
        }
    }
    false
}

/// Tells whether all the actions on the line lie in one quoted string. If they do, something else
/// makes the line fail.
fn is_all_quoted(line: &str) -> bool {
    let first = ["{{", "{%"]
        .iter()
        .filter_map(|opener| line.find(opener))
        .min()
        .unwrap_or(0);
    let last = ["}}", "%}"]
        .iter()
        .filter_map(|closer| line.rfind(closer))
        .max()
        .unwrap_or(0);
    let Some(opening) = line[..first].rfind(['"', '\'']) else {
        return false;
    };
    let quote = &line[opening..=opening];
    let opens_value = line[..opening].trim_end().ends_with([':', '-', '[', ','])
        && line[..opening].matches(quote).count().is_multiple_of(2);
    opens_value
        && line[opening + 1..]
            .find(quote)
            .is_some_and(|length| opening + 1 + length > last)
}

/// Tells whether the text has the markup of any common template language. Unlike `{{` and `{%`,
/// most of this markup can also be part of a mistake in plain YAML.
pub fn has_any_markup(text: &str) -> bool {
    ["{{", "{%", "{#", "<%", "<#", "%{", "${", "$(", "[[", "[%"]
        .iter()
        .any(|opener| text.contains(opener))
        || text.lines().any(|line| {
            line.trim_start().starts_with(['$', '@', '%']) || line.trim().starts_with("__")
        })
}

/// Tells whether a template has a condition or a loop.
pub fn has_control_flow(text: &str) -> bool {
    let opens_block = |rest: &str| {
        let word = rest
            .trim_start_matches(['-', '~', '+', ' '])
            .split([' ', '('])
            .next()
            .unwrap_or_default();
        ["if", "unless", "for", "range", "with", "define", "macro"].contains(&word)
            || word.starts_with(['#', '^'])
    };
    ["{{", "{%", "<%", "%{", "[[", "[%"]
        .iter()
        .any(|opener| text.split(opener).skip(1).any(opens_block))
}

#[cfg(test)]
mod tests {
    use super::has_bare_action;

    #[test]
    fn only_braces_that_break_the_parse_count() {
        let bare = [
            "a: {{ .x }}",
            "{{- if .x }}\na: 1",
            "{% if x %}",
            r#"a: "{{ f "x" }}""#,
            "a: |\n{{ .x }}",
        ];
        for text in bare.into_iter().chain(["- a: |\n    x\n  b: {{ .x }}"]) {
            assert!(has_bare_action(text), "{text}");
        }
        for text in [
            "a: '{{ .x }}'",
            "# {{ .x }}",
            "- '{{ .x }}': see: above",
            "a: |-\n  {{ .x }}\n\n  {% y %}",
            r#"  "a": "{{x}}","#,
        ] {
            assert!(!has_bare_action(text), "{text}");
        }
    }
}
