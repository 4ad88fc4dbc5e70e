//! Implements Kubernetes' CEL functions for semantic versions.

use semver::Version;

use crate::cel::value::{Stop, Value, error};

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    use Value::{Bool, Int, Semver};
    let parsed = |version: Option<Version>| match function {
        "isSemver" => Ok(Bool(version.is_some())),
        _ => version
            .map(|version| Semver(version.into()))
            .ok_or_else(|| error("a string is no semantic version")),
    };
    Ok(Some(match (function, arguments) {
        ("semver" | "isSemver", [Value::String(text)] | [Value::String(text), Bool(false)]) => {
            parsed(Version::parse(text).ok())?
        }
        ("semver" | "isSemver", [Value::String(text), Bool(true)]) => parsed(normalized(text))?,
        ("major", [Semver(version)]) => Int(version.major as i64),
        ("minor", [Semver(version)]) => Int(version.minor as i64),
        ("patch", [Semver(version)]) => Int(version.patch as i64),
        ("isLessThan", [Semver(one), Semver(other)]) => Bool(one.cmp_precedence(other).is_lt()),
        ("isGreaterThan", [Semver(one), Semver(other)]) => Bool(one.cmp_precedence(other).is_gt()),
        ("compareTo", [Semver(one), Semver(other)]) => Int(one.cmp_precedence(other) as i64),
        _ => return Ok(None),
    }))
}

/// Parses a version that may start with `v`, have leading zeros, or lack its last numbers.
fn normalized(text: &str) -> Option<Version> {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let trimmed = part.trim_start_matches('0');
        let lost_its_number = !trimmed.starts_with(|first: char| first.is_ascii_digit());
        parts.push(match part.len() {
            0 | 1 => part.to_string(),
            _ if lost_its_number => format!("0{trimmed}"),
            _ => trimmed.to_string(),
        });
    }
    parts.resize(3, "0".into());
    Version::parse(&parts.join(".")).ok()
}
