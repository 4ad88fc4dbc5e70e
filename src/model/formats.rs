//! Checks the string formats of a CRD's schema, as the API server does.
//!
//! The server's checks are its own, and differ from the standards that the formats are named after.

use std::net::Ipv6Addr;

use chrono::NaiveDate;

/// Tells whether the text has the shape, in which `9` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits =
        |(byte, wanted): (u8, u8)| byte == wanted || (wanted == b'9' && byte.is_ascii_digit());
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Unlike Go's decoder, this takes no empty text and no line break.
pub fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    !digits.is_empty()
        && text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits.bytes().all(is_digit)
}

pub fn is_date(text: &str) -> bool {
    has_shape(text, "9999-99-99") && NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok()
}

/// Any character may stand before the fraction of a second, and the offset has no bounds.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let Some((date, time)) = parts.next().zip(parts.next()) else {
        return false;
    };
    let without_offset = || {
        let (rest, offset) = time.split_at_checked(time.len().checked_sub(6)?)?;
        (has_shape(offset, "+99:99") || has_shape(offset, "-99:99")).then_some(rest)
    };
    let local = time.strip_suffix(['Z', 'z']).or_else(without_offset);
    let Some((clock, fraction)) = local.and_then(|local| local.split_at_checked(8)) else {
        return false;
    };
    let mut fraction = fraction.chars();
    is_date(date)
        && has_shape(clock, "99:99:99")
        && clock
            .split(':')
            .zip(["23", "59", "59"])
            .all(|(number, most)| number <= most)
        && (fraction.next().is_none() || is_number(fraction.as_str()))
}

/// Each of the four dashes may be left out.
pub fn is_uuid(text: &str, version: Option<u8>) -> bool {
    let mut rest = text;
    for length in [8, 4, 4, 4] {
        match rest.split_at_checked(length) {
            Some((group, after)) if is_hex(group, length) => {
                rest = after.strip_prefix('-').unwrap_or(after)
            }
            _ => return false,
        }
    }
    let digits = text.replace('-', "").into_bytes();
    let has_version = |version: u8| {
        digits[12] == b'0' + version && (version == 3 || b"89abAB".contains(&digits[16]))
    };
    is_hex(rest, 12) && version.is_none_or(has_version)
}

/// Leading zeros are allowed, and so is an IPv6 address that ends in an IPv4 address.
pub fn is_ipv4(text: &str) -> bool {
    is_dotted_quad(text) || (text.contains('.') && is_ipv6(text))
}

fn is_dotted_quad(text: &str) -> bool {
    let is_octet = |part: &str| is_number(part) && part.parse::<u8>().is_ok();
    text.split('.').count() == 4 && text.split('.').all(is_octet)
}

pub fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

pub fn is_cidr(text: &str) -> bool {
    let (address, prefix) = text.split_once('/').unwrap_or_default();
    let is_within = |most| is_number(prefix) && prefix.parse().is_ok_and(|bits: u8| bits <= most);
    (is_dotted_quad(address) && is_within(32)) || (is_ipv6(address) && is_within(128))
}

pub fn is_mac(text: &str) -> bool {
    let is_split_by = |(separator, length): (char, usize)| {
        [12, 16, 40].contains(&(text.split(separator).count() * length))
            && text.split(separator).all(|group| is_hex(group, length))
    };
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(is_split_by)
}

/// An address with a display name, quotes or a comment passes if it has an `@`.
pub fn is_email(text: &str) -> bool {
    let (user, host) = text.trim().rsplit_once('@').unwrap_or_default();
    let is_word = |part: &str| !part.trim_start().contains([' ', '@', ',']);
    !user.is_empty()
        && !host.is_empty()
        && (text.contains(['<', '"', '(', ':']) || (is_word(user) && is_word(host)))
}

/// A name without a dot may have a dash only as its second character, so `my-db` is refused. A name
/// with dots must end in two letters or more, so an IP address is refused too.
pub fn is_hostname(text: &str) -> bool {
    // The server takes Unicode's symbols as well as its letters.
    let is_letter = |letter: char| {
        !letter.is_ascii() || letter.is_ascii_alphanumeric() || "$+<=>^`|~".contains(letter)
    };
    let is_label = |label: &str| {
        label.len() <= 63
            && label.starts_with(is_letter)
            && label.ends_with(is_letter)
            && label
                .chars()
                .all(|letter| letter == '-' || is_letter(letter))
    };
    let Some((labels, last)) = text.rsplit_once('.') else {
        let is_allowed = |(index, letter)| is_letter(letter) || (index == 1 && letter == '-');
        return (1..=63).contains(&text.len()) && text.chars().enumerate().all(is_allowed);
    };
    text.len() <= 255
        && labels.split('.').all(is_label)
        && (2..=63).contains(&last.len())
        && last.chars().all(char::is_alphabetic)
}
