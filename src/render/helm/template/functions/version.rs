//! Parses and compares semantic versions and constraints as Helm does.
//!
//! Parts of a version may be left out, and a constraint that ends in `-0` admits pre-releases.

use semver::{BuildMetadata, Prerelease, Version};

use super::call::Call;
use super::function::Function;
use super::function::Parameter::Str;
use crate::model::Releases;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::IntType;
use crate::render::helm::template::value::{Data, Object, Value, VersionText};

pub const FUNCTIONS: &[Function] = &[
    Function::new("semver", &[Str], |call| version_value(call, call.str(0)?)),
    Function::new("semverCompare", &[Str, Str], |call| {
        let constraint = call.str(0)?;
        let version = call.str(1)?;
        match satisfies(version, constraint) {
            Some(holds) => {
                call.observed.assumes_old_release |= differs_later(version, constraint, holds);
                Ok(holds.into())
            }
            None => mistake(format!(
                "`{version}` is no version, or `{constraint}` no constraint"
            )),
        }
    }),
];

/// Tells whether `version` is the release of Kubernetes that vpalint assumes, and another current
/// release would give another answer than `holds`.
fn differs_later(version: &str, constraint: &str, holds: bool) -> bool {
    let Releases { first, last } = Releases::CURRENT;
    let minor = version
        .split('.')
        .nth(1)
        .and_then(|minor| minor.parse().ok());
    minor == Some(first)
        && (first + 1..=last)
            .any(|later| satisfies(&format!("1.{later}.0"), constraint) != Some(holds))
}

/// An operator comes before any other that it starts with.
const OPERATORS: [&str; 12] = [
    "!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", "",
];

fn version_value<'a>(call: &Call<'_, 'a>, original: &'a str) -> Outcome<Value<'a>> {
    let Some(version) = parse(original) else {
        return mistake(format!("`{original}` is no version"));
    };
    let metadata = original.find('+').map_or("", |plus| &original[plus..]);
    let normalized = call.heap.str(&format!("{version}{metadata}"))?;
    Ok(Object::Version(call.heap.keep(VersionText {
        original,
        normalized,
    }))
    .into())
}

pub fn method<'a>(call: &Call<'_, 'a>, text: &VersionText<'a>) -> Outcome<Value<'a>> {
    let Some(version) = parse(text.original) else {
        return call.unknown();
    };
    let Version {
        major,
        minor,
        patch,
        ..
    } = version;
    let part = |number: u64| match i64::try_from(number) {
        Ok(number) => Ok(Data::Int(number, IntType::Uint64).into()),
        Err(_) => call.unknown(),
    };
    let changed = |rest: String| {
        let prefix = if text.original.starts_with('v') {
            "v"
        } else {
            ""
        };
        version_value(call, call.heap.str(&format!("{prefix}{rest}"))?)
    };
    let metadata = text.original.split_once('+').map_or("", |(_, after)| after);
    let next = |number: u64| u128::from(number) + 1;
    match (call.name, call.arguments) {
        ("Major", []) => part(major),
        ("Minor", []) => part(minor),
        ("Patch", []) => part(patch),
        ("Prerelease", []) => call.string(&version.pre),
        ("Metadata", []) => Ok(metadata.into()),
        ("Original", []) => Ok(text.original.into()),
        ("String", []) => Ok(text.normalized.into()),
        ("IncMajor", []) => changed(format!("{}.0.0", next(major))),
        ("IncMinor", []) => changed(format!("{major}.{}.0", next(minor))),
        ("IncPatch", []) if version.pre.is_empty() => {
            changed(format!("{major}.{minor}.{}", next(patch)))
        }
        ("IncPatch", []) => changed(format!("{major}.{minor}.{patch}")),
        ("SetPrerelease", [_]) => {
            let pre = suffix('-', call.str(0)?);
            changed(format!(
                "{major}.{minor}.{patch}{pre}{}",
                suffix('+', metadata)
            ))
        }
        ("SetMetadata", [_]) => changed(format!("{version}{}", suffix('+', call.str(0)?))),
        (
            name,
            [
                Value {
                    data: Data::Object(Object::Version(other)),
                    ..
                },
            ],
        ) => {
            let order = Some(version).cmp(&parse(other.original));
            Ok(match name {
                "Compare" => (order as i64).into(),
                "Equal" => order.is_eq().into(),
                "LessThan" => order.is_lt().into(),
                "LessThanEqual" => order.is_le().into(),
                "GreaterThan" => order.is_gt().into(),
                "GreaterThanEqual" => order.is_ge().into(),
                _ => call.unknown()?,
            })
        }
        _ => call.unknown(),
    }
}

/// Writes a pre-release or metadata with its mark, unless it is empty.
fn suffix(mark: char, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("{mark}{text}")
}

/// Parses a version. What follows a `+` is dropped, since it takes no part in comparisons.
pub fn parse(text: &str) -> Option<Version> {
    let (version, _) = parse_partial(text, &[])?;
    Some(version)
}

/// Parses a version that may lack parts, or have one of the `wildcards` for a part. Also gives how
/// many of the three numbers are stated.
fn parse_partial(text: &str, wildcards: &[&str]) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, metadata) = split_suffix(text, '+')?;
    let (numbers, pre) = split_suffix(text, '-')?;
    BuildMetadata::new(metadata).ok()?;
    let mut version = Version::new(0, 0, 0);
    version.pre = Prerelease::new(pre).ok()?;
    let mut stated = 0;
    for (index, part) in numbers.split('.').enumerate() {
        let slot = match index {
            0 => &mut version.major,
            1 => &mut version.minor,
            2 => &mut version.patch,
            _ => return None,
        };
        if !wildcards.contains(&part) {
            let number = part.parse().ok()?;
            if stated == index {
                *slot = number;
                stated += 1;
            }
        }
    }
    Some((version, stated))
}

/// Splits off what follows the mark. Gives `None` if the mark is there with nothing after it.
fn split_suffix(text: &str, mark: char) -> Option<(&str, &str)> {
    match text.split_once(mark) {
        Some((_, "")) => None,
        split => Some(split.unwrap_or((text, ""))),
    }
}

/// Tells whether the version meets the constraint. Gives `None` if either does not parse.
pub fn satisfies(version: &str, constraint: &str) -> Option<bool> {
    let version = parse(version)?;
    let mut holds = false;
    for alternative in constraint.split("||") {
        let mut meets_all = true;
        // A pre-release fits only a range that names one.
        let mut names_prerelease = false;
        for (operator, bound) in terms(alternative)? {
            let (bound, stated) = parse_partial(bound, &["x", "X", "*"])?;
            names_prerelease |= !bound.pre.is_empty();
            meets_all &= compare(&version, operator, &bound, stated);
        }
        holds |= meets_all && (names_prerelease || version.pre.is_empty());
    }
    Some(holds)
}

/// Splits a range such as `>= 1.2, < 2` or `1.2 - 1.4` into its operators and their versions.
fn terms(range: &str) -> Option<Vec<(&'static str, &str)>> {
    let mut terms: Vec<(&'static str, &str)> = Vec::new();
    let mut rest = range.trim_ascii();
    loop {
        let mut operator = OPERATORS
            .into_iter()
            .find(|operator| rest.starts_with(operator))?;
        rest = &rest[operator.len()..];
        if let Some(after_dash) = rest.strip_prefix("- ") {
            terms
                .last_mut()
                .filter(|(earlier, _)| earlier.is_empty())?
                .0 = ">=";
            operator = "<=";
            rest = after_dash;
        }
        rest = rest.trim_ascii_start();
        let end = rest.find(|next: char| next == ',' || next.is_ascii_whitespace());
        let (bound, after) = rest.split_at(end.unwrap_or(rest.len()));
        terms.push((operator, bound));
        if after.is_empty() {
            return Some(terms);
        }
        let after = after.trim_ascii_start();
        rest = after.strip_prefix(',').unwrap_or(after).trim_ascii_start();
    }
}

/// Compares a version with a bound of which `stated` numbers are given. `1.2` stands for all of
/// 1.2.x. A lone `*` stands for any version after `=` and `~`, and for about 0.0.0 elsewhere.
fn compare(version: &Version, operator: &str, bound: &Version, stated: usize) -> bool {
    let numbers = |version: &Version| [version.major, version.minor, version.patch];
    let order_of = |count: usize| numbers(version)[..count].cmp(&numbers(bound)[..count]);
    let is_within = |count: usize| version >= bound && order_of(count).is_eq();
    match (operator, stated) {
        ("" | "=", 3) => version == bound,
        ("!=", 1) => order_of(1).is_ne(),
        ("!=", 2) => order_of(2).is_ne() || version.pre != bound.pre,
        ("!=", _) => version != bound,
        (">", 1 | 2) => order_of(stated).is_gt(),
        (">", _) => version > bound,
        ("<", _) => version < bound,
        (">=" | "=>", _) => version >= bound,
        ("<=" | "=<", 3) => version <= bound,
        ("<=" | "=<", 1) => order_of(1).is_le(),
        ("<=" | "=<", _) => order_of(2).is_le(),
        ("^", _) if bound.major > 0 || stated == 1 => is_within(1),
        ("^", _) if bound.minor > 0 || stated == 2 => is_within(2),
        ("^", _) => is_within(3),
        (_, 3) if numbers(bound) == [0, 0, 0] => version >= bound,
        _ => is_within(stated.min(2)),
    }
}
