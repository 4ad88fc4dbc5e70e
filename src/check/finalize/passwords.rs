//! Finds the passwords in a file that are no Secret's values, so that no excerpt shows them.
//!
//! A finding about a release points into a script or a Terraform file, and its excerpt shows whole
//! lines of it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::source::{FileType, Language, SourceFile, credential_ranges};

/// A text without one of these words is not searched.
const TELLING_WORDS: [&str; 4] = ["--password", "--kube-token", "repository_password", "?"];

/// The first group is the value of a flag, of a Terraform argument, or of a URL's parameter.
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    let flag = r"--(?:password|kube-token)[= ]+";
    let argument = r"repository_password *= *";
    let parameter = r#"://[^ \n"'?]+\?[^ \n"']*?(?i-u:token|sig|signature|key)="#;
    let value = r#""[^"\n]*"|'[^'\n]*'|[^ \r\n"'&]+"#;
    Regex::new(&format!("(?:{flag}|{argument}|{parameter})({value})"))
        .expect("the pattern is valid")
});

/// The first group is the password of an address that lacks its scheme, which is a common slip in a
/// KEDA trigger.
static BARE_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:host|[aA]ddress): *["']?[A-Za-z0-9._%-]+:([^ \r\n"'/]+)@"#)
        .expect("the pattern is valid")
});

/// The first group is the value of a variable in Terraform whose name says that it is secret.
static SECRET_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:password|secret|token|_key) *= *("[^"\n]*")"#).expect("the pattern is valid")
});

pub fn password_ranges(source: &SourceFile) -> Vec<Range<usize>> {
    let text = &source.text;
    let mut ranges = credential_ranges(text);
    let has_password = TELLING_WORDS.iter().any(|word| text.contains(word));
    let has_login = text.contains('@') && text.contains("triggers");
    let is_terraform = FileType::of(&source.path) == Some(FileType::Program(Language::Terraform));
    for (pattern, may_match) in [
        (&PASSWORD, has_password),
        (&BARE_LOGIN, has_login),
        (&SECRET_VARIABLE, is_terraform),
    ] {
        if may_match {
            let values = pattern.captures_iter(text).filter_map(|found| found.get(1));
            ranges.extend(values.map(|value| value.range()));
        }
    }
    if is_terraform {
        for name in ["set_sensitive", "set_wo"] {
            let mut end = 0;
            for (at, _) in text.match_indices(name) {
                if at >= end {
                    // The name is in quotes where it labels a `dynamic` block.
                    let rest = text[at + name.len()..].trim_start_matches('"');
                    let start = text.len() - rest.len();
                    end = start + length_of_value(rest);
                    ranges.push(start..end);
                }
            }
        }
    }
    ranges
}

/// Gives the length of the text up to the first line end that is outside all brackets and strings.
fn length_of_value(text: &str) -> usize {
    let mut depth = 0;
    let mut is_quoted = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' | b'(' if !is_quoted => depth += 1,
            b'}' | b']' | b')' if !is_quoted => depth -= 1,
            b'\n' if depth <= 0 && !is_quoted => return at,
            _ => {}
        }
    }
    text.len()
}
