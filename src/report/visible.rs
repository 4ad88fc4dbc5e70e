//! Text from manifests stays text.

use std::fmt::Write;

/// Spells out what a terminal or a CI log would act on: control characters, changes of writing
/// direction, and the `##[` and `##vso[` that open a runner's command anywhere in a line.
/// A prefix of the text gives a prefix of the result.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let is_layout =
            matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if (character.is_control() && character != '\t') || is_layout {
            let _ = write!(shown, "{}", character.escape_default());
        } else if character == '[' && (shown.ends_with("##") || shown.ends_with("##vso")) {
            shown += "\\[";
        } else {
            shown.push(character);
        }
    }
    shown
}

/// For a file name that starts a line, where `::` would open a GitHub command.
pub fn visible_at_line_start(name: &str) -> String {
    format!("{}{}", if name.trim_start().starts_with("::") { "./" } else { "" }, visible(name))
}
