//! The syntax of Kubernetes names.

pub const LABEL_SYNTAX: &str =
    "use at most 63 lower-case letters, digits and `-`, with a letter or digit at each end";
pub const SUBDOMAIN_SYNTAX: &str =
    "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end";
pub const LETTERED_LABEL_SYNTAX: &str =
    "use at most 63 lower-case letters, digits and `-`, starting with a letter";
pub const VALUE_SYNTAX: &str =
    "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";

pub const MOST_ANNOTATION_BYTES: usize = 256 << 10;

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

/// RFC 1123
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text.as_bytes())
}

/// RFC 1035: a label that starts with a letter.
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

/// `example.com/name` or `name`
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

pub fn is_path_segment(text: &str) -> bool {
    !matches!(text, "." | "..") && !text.contains(['/', '%'])
}

/// Whether a name may start with the text, which may then end in `-`.
pub fn is_name_prefix(text: &str, is_name: fn(&str) -> bool) -> bool {
    text.strip_suffix('-')
        .filter(|stem| !stem.is_empty())
        .map_or(is_name(text), |stem| is_name(&format!("{stem}a")))
}
