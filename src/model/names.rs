//! Checks the syntax of Kubernetes names, and describes that syntax for messages.

pub const LABEL_SYNTAX: &str =
    "use at most 63 lower-case letters, digits and `-`, with a letter or digit at each end";
pub const SUBDOMAIN_SYNTAX: &str =
    "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end";
pub const LETTERED_LABEL_SYNTAX: &str =
    "use at most 63 lower-case letters, digits and `-`, starting with a letter";
pub const VALUE_SYNTAX: &str =
    "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";

pub const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// Tells whether the text starts and ends with a byte that `is_edge` accepts. Between the two ends,
/// the bytes of `inner` are allowed as well.
fn is_word(bytes: &[u8], is_edge: impl Fn(u8) -> bool, inner: &[u8]) -> bool {
    bytes
        .first()
        .zip(bytes.last())
        .is_some_and(|(&first, &last)| is_edge(first) && is_edge(last))
        && bytes
            .iter()
            .all(|&byte| is_edge(byte) || inner.contains(&byte))
}

fn is_dns_word(text: &[u8]) -> bool {
    is_word(
        text,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

/// Tells whether the text is a DNS label as RFC 1123 defines it.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text.as_bytes())
}

/// Tells whether the text is a DNS label as RFC 1035 defines it, which must start with a letter.
pub fn is_lettered_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.as_bytes().split(|&byte| byte == b'.').all(is_dns_word)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty()
        || (text.len() <= 63
            && is_word(text.as_bytes(), |byte| byte.is_ascii_alphanumeric(), b"-_."))
}

/// Tells whether the text has the form `example.com/name` or `name`.
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = match text.split_once('/') {
        Some((prefix, name)) => (Some(prefix), name),
        None => (None, text),
    };
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "." | "..") && !text.contains(['/', '%'])
}

/// Tells whether a name that `is_name` accepts may start with the text. Unlike a whole name, the
/// text may end in `-`.
pub fn is_name_prefix(text: &str, is_name: fn(&str) -> bool) -> bool {
    match text.strip_suffix('-') {
        Some(stem) if !stem.is_empty() => is_name(&format!("{stem}a")),
        _ => is_name(text),
    }
}
