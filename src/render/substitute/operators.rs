//! Applies the operators of Flux's `${NAME...}` references. They look like a shell's, and differ in
//! details.

use globset::GlobBuilder;

/// These all give their argument for an empty variable, even `:+` and `:?`.
pub const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];

/// Gives `None` where Flux's result is no text, as when it cuts a letter in two.
pub fn apply(operator: &str, value: &str, arguments: &[String]) -> Option<String> {
    let first = arguments.first().map_or("", String::as_str);
    let second = arguments.get(1).map(String::as_str);
    let replacement = second.unwrap_or_default();
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let result = match operator {
        "," => head.to_lowercase() + tail,
        "^" => head.to_uppercase() + tail,
        ",," => value.to_lowercase(),
        "^^" => value.to_uppercase(),
        "#" if arguments.is_empty() => value.len().to_string(),
        "#" | "##" => without_prefix(value, first, operator == "##"),
        "%" | "%%" => {
            let rest = without_prefix(&reversed(value), &reversed(first), operator == "%%");
            reversed(&rest)
        }
        ":" => substring(value, first, second)?.into(),
        "/" => value.replacen(first, replacement, 1),
        "//" => value.replace(first, replacement),
        // With nothing to put in, these two leave the value as it is.
        "/#" => match value.strip_prefix(first).zip(second) {
            Some((rest, replacement)) => format!("{replacement}{rest}"),
            None => value.into(),
        },
        "/%" => match value.strip_suffix(first).zip(second) {
            Some((rest, replacement)) => format!("{rest}{replacement}"),
            None => value.into(),
        },
        _ if value.is_empty() => arguments.concat(),
        _ => value.into(),
    };
    Some(result)
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

/// Removes the shortest or the longest start that the pattern matches. The start is never empty,
/// and no wildcard matches a `/`.
fn without_prefix(value: &str, pattern: &str, is_longest: bool) -> String {
    if !pattern.contains(['*', '?', '[', '\\']) {
        return value.strip_prefix(pattern).unwrap_or(value).into();
    }
    let glob = GlobBuilder::new(&pattern.replace("**", "*"))
        .literal_separator(true)
        .backslash_escape(true)
        .build();
    let Ok(matcher) = glob.map(|glob| glob.compile_matcher()) else {
        return value.into();
    };
    let mut ends = value
        .char_indices()
        .map(|(start, letter)| start + letter.len_utf8())
        .filter(|&end| matcher.is_match(&value[..end]));
    let end = if is_longest {
        ends.next_back()
    } else {
        ends.next()
    };
    value[end.unwrap_or(0)..].into()
}

/// Cuts `length` bytes from `position`, which counts from the end if it is negative. If either is
/// no number, the whole value stays.
fn substring<'v>(value: &'v str, position: &str, length: Option<&str>) -> Option<&'v str> {
    let length = length.map(str::parse::<isize>).transpose();
    let (Ok(position), Ok(length)) = (position.parse::<isize>(), length) else {
        return Some(value);
    };
    let start = match usize::try_from(position) {
        Ok(start) => start.min(value.len()),
        Err(_) => value.len().saturating_add_signed(position),
    };
    let end = match length {
        Some(length) => start.checked_add_signed(length)?.min(value.len()),
        None => value.len(),
    };
    value.get(start..end)
}
