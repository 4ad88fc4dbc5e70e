//! Splits a time layout into its fields and the literal text between them.

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];

/// A field comes before any other that it starts with.
const FIELDS: [&str; 33] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2006",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
    "Z07",
];

/// Gives the text before the first field, that field, and the rest. The field is empty if there is
/// none.
pub fn split_at_field(layout: &str) -> (&str, &str, &str) {
    for (at, _) in layout.char_indices() {
        let rest = &layout[at..];
        if let Some(length) = field_length(rest) {
            return (&layout[..at], &rest[..length], &rest[length..]);
        }
    }
    (layout, "", "")
}

fn field_length(text: &str) -> Option<usize> {
    // A fraction of a second is a point or a comma, and then only zeros or only nines.
    if let [b'.' | b',', digit @ (b'0' | b'9'), ..] = text.as_bytes() {
        let after = text[1..].trim_start_matches(char::from(*digit));
        let is_in_number = after.starts_with(|next: char| next.is_ascii_digit());
        return (!is_in_number).then_some(text.len() - after.len());
    }
    // This is an underscore before a year, and not a padded day.
    if text.starts_with("_2006") {
        return None;
    }
    let field = FIELDS.into_iter().find(|field| text.starts_with(field))?;
    let is_in_word = matches!(field, "Jan" | "Mon")
        && text[field.len()..].starts_with(|next: char| next.is_ascii_lowercase());
    (!is_in_word).then_some(field.len())
}
