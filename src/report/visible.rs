//! Escapes text from manifests, so that a terminal or a CI log shows it and does not act on it.

use std::fmt::Write;

/// Spells out what a terminal or a CI log would act on: control characters, changes of writing
/// direction, and the `##[` and `##vso[` that open a runner's command anywhere in a line. A prefix
/// of the text gives a prefix of the result.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if !is_active(character, &shown) => shown.push(character),
            '[' => shown += "\\[",
            _ => shown.extend(character.escape_default()),
        }
    }
    shown
}

/// Gives the same JSON value, with the characters that `visible` spells out written as JSON
/// escapes. Such characters occur only inside strings.
pub fn escaped_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    let mut copied = 0;
    // JSON has already escaped the control characters below the space.
    let may_start_active = |&(_, byte): &(usize, u8)| matches!(byte, b'[' | 0x7f | 0xc0..);
    for (at, _) in json.bytes().enumerate().filter(may_start_active) {
        if let Some(character) = json[at..].chars().next()
            && is_active(character, &json[..at])
        {
            write!(
                shown,
                "{}\\u{:04x}",
                &json[copied..at],
                u32::from(character)
            )
            .expect("writing to a String cannot fail");
            copied = at + character.len_utf8();
        }
    }
    shown + &json[copied..]
}

/// Tells whether a terminal or a CI log would act on the character when it follows `before`.
fn is_active(character: char, before: &str) -> bool {
    match character {
        '\t' => false,
        '[' => before.ends_with("##") || before.ends_with("##vso"),
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    }
}

/// Does what `visible` does, for a file name that starts a line. There `::` would open a GitHub
/// command, so such a name gets `./` in front.
pub fn visible_at_line_start(name: &str) -> String {
    let prefix = if name.trim_start().starts_with("::") {
        "./"
    } else {
        ""
    };
    format!("{prefix}{}", visible(name))
}
