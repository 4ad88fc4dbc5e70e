//! Parses and compares semantic versions and constraints as Helm does.
//!
//! Parts of a version may be left out, and a constraint that ends in `-0` admits pre-releases.

use semver::{BuildMetadata, Prerelease, Version};

use super::call::Call;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::{Data, Object, Value};

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    Ok(Some(match call.name {
        "semver" if parse(call.str(0)?).is_some() => Object::Version(call.str(0)?).into(),
        "semver" => return mistake(format!("`{}` is no version", call.str(0)?)),
        "semverCompare" => match satisfies(call.str(1)?, call.str(0)?) {
            Some(holds) => holds.into(),
            None => {
                return mistake(format!(
                    "`{}` is no version, or `{}` no constraint",
                    call.str(1)?,
                    call.str(0)?
                ));
            }
        },
        _ => return Ok(None),
    }))
}

pub fn method<'a>(call: &Call<'_, 'a>, written: &'a str) -> Outcome<Value<'a>> {
    let Some(version) = parse(written) else {
        return call.unknown();
    };
    Ok(
        match (
            call.name,
            call.arguments.first().map(|argument| argument.data),
        ) {
            ("Major", _) => (version.major as i64).into(),
            ("Minor", _) => (version.minor as i64).into(),
            ("Patch", _) => (version.patch as i64).into(),
            ("Prerelease", _) => call.string(&version.pre)?,
            ("Original", _) => written.into(),
            ("String", _) => call.string(&version.to_string())?,
            ("Compare", Some(Data::Object(Object::Version(other)))) => {
                (Some(version).cmp(&parse(other)) as i64).into()
            }
            _ => call.unknown()?,
        },
    )
}

pub fn parse(text: &str) -> Option<Version> {
    let (version, stated) = parse_partial(text)?;
    (stated > 0 && !text.split(['-', '+']).next()?.contains(['x', 'X', '*'])).then_some(version)
}

/// Parses a version that may lack parts, such as `1.2` or `1.x`. Also gives how many of the three
/// numbers are stated.
fn parse_partial(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
    let (numbers, pre) = text.split_once('-').unwrap_or((text, ""));
    let stated = numbers
        .split('.')
        .take_while(|part| !matches!(*part, "x" | "X" | "*"))
        .map(|part| part.parse().ok());
    let stated: Vec<u64> = stated
        .collect::<Option<_>>()
        .filter(|parsed: &Vec<_>| parsed.len() <= 3)?;
    let [major, minor, patch] = [0, 1, 2].map(|index| stated.get(index).copied().unwrap_or(0));
    Some((
        Version {
            major,
            minor,
            patch,
            pre: Prerelease::new(pre).ok()?,
            build: BuildMetadata::EMPTY,
        },
        stated.len(),
    ))
}

/// Tells whether the version meets the constraint. Gives `None` if either does not parse.
pub fn satisfies(version: &str, constraint: &str) -> Option<bool> {
    let version = parse(version)?;
    let mut holds = false;
    for alternative in constraint.split("||") {
        let spelled = alternative
            .split_once(" - ")
            .map(|(least, most)| format!(">={least} <={most}"));
        let mut rest = spelled.as_deref().unwrap_or(alternative).trim();
        // A pre-release fits only a range that names one.
        let mut meets_all = !rest.is_empty();
        let mut names_prerelease = false;
        while !rest.is_empty() {
            let (operator, after) =
                rest.split_at(rest.find(|character| !"=!<>~^".contains(character))?);
            let after = after.trim_start();
            let (bound, after) = after.split_at(after.find([' ', ',']).unwrap_or(after.len()));
            let (bound, stated) = parse_partial(bound)?;
            names_prerelease |= !bound.pre.is_empty();
            meets_all &= compare(&version, operator, &bound, stated)?;
            rest = after.trim_start_matches([' ', ',']);
        }
        holds |= meets_all && (names_prerelease || version.pre.is_empty());
    }
    Some(holds)
}

fn compare(version: &Version, operator: &str, bound: &Version, stated: usize) -> Option<bool> {
    let numbers = |version: &Version| [version.major, version.minor, version.patch];
    let shares = |count: usize| numbers(version)[..count] == numbers(bound)[..count];
    // `1.2` stands for all of 1.2.x.
    let order = if stated == 3 {
        version.cmp(bound)
    } else {
        numbers(version)[..stated].cmp(&numbers(bound)[..stated])
    };
    Some(match operator {
        "" | "=" => order.is_eq(),
        "!=" => order.is_ne(),
        ">" => order.is_gt(),
        "<" => version < bound,
        ">=" | "=>" => version >= bound,
        "<=" | "=<" => order.is_le(),
        "~" | "~>" => version >= bound && shares(stated.min(2)),
        "^" => {
            version >= bound
                && shares(
                    numbers(bound)
                        .iter()
                        .position(|number| *number > 0)
                        .map_or(3, |at| at + 1)
                        .min(stated),
                )
        }
        _ => return None,
    })
}
