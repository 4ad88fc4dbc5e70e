//! Describes the parameters that each of KEDA's scaler types reads.
//!
//! The data is in `schemas/keda-triggers.tsv`. After a heading, that table has one line for each
//! scaler type, followed by one indented row for each of its parameters.

use std::sync::{LazyLock, OnceLock};

use crate::config::Version;

static TABLE: &str = include_str!("../../../schemas/keda-triggers.tsv");

/// A type of scaler, which a trigger names in its `type`.
pub struct ScalerType {
    pub name: &'static str,
    /// The KEDA release that added the scaler type.
    pub since: Option<Version>,
    /// The KEDA release that first called the scaler type deprecated.
    pub deprecated_in: Option<Version>,
    /// The KEDA release that removed the scaler type.
    pub removed_in: Option<Version>,
    rows: &'static str,
    parameters: OnceLock<Vec<Parameter>>,
}

pub struct Parameter {
    /// The parameter's name comes first, and then its aliases. A final `*` stands for any ending.
    pub names: Vec<&'static str>,
    /// The places where KEDA looks for the parameter, in its order.
    pub sources: Vec<ParameterSource>,
    pub is_required: bool,
    /// The parameter holds the value that the HPA scales toward.
    pub is_target: bool,
    pub default: Option<&'static str>,
    /// The first KEDA release that reads the parameter.
    pub since: Option<Version>,
    /// The first KEDA release that is known to read the parameter as it is described here.
    pub settled_in: Option<Version>,
    /// The KEDA release that first called the parameter deprecated.
    pub deprecated_in: Option<Version>,
    /// From this KEDA release on, setting the parameter makes the scaler fail.
    pub fatal_since: Option<Version>,
    pub value_type: ValueType,
    /// The values that the parameter may have. The list is empty if any value is allowed.
    pub allowed: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterSource {
    Metadata,
    /// A variable of the target's container, which the key `<name>FromEnv` names.
    Environment,
    Authentication,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Text,
    Integer,
    Number,
    Boolean,
    Duration,
}

static TYPES: LazyLock<Vec<ScalerType>> = LazyLock::new(|| {
    let starts = TABLE
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&at| !TABLE[at..].starts_with('\t'));
    let starts: Vec<usize> = starts.collect();
    let of_block = |bounds: &[usize]| {
        let (head, rows) = TABLE[bounds[0]..bounds[1]].split_once('\n')?;
        let mut cells = head.trim_end().split('\t');
        let name = cells.next()?;
        let since = parse_release(cells.next()?);
        let deprecated_in = parse_release(cells.next()?);
        let removed_in = parse_release(cells.next()?);
        Some(ScalerType {
            name,
            since,
            deprecated_in,
            removed_in,
            rows,
            parameters: OnceLock::new(),
        })
    };
    starts.windows(2).filter_map(of_block).collect()
});

/// Gives the KEDA release that the table describes.
pub fn newest_keda() -> Version {
    let heading = TABLE
        .lines()
        .next()
        .and_then(|line| parse_release(line.rsplit(' ').next()?));
    heading.expect("the table's first line names its release")
}

fn parse_release(text: &str) -> Option<Version> {
    let (major, minor) = text.split_once('.')?;
    Some(Version::new(major.parse().ok()?, minor.parse().ok()?))
}

impl ScalerType {
    pub fn all() -> &'static [ScalerType] {
        &TYPES
    }

    pub fn named(name: &str) -> Option<&'static ScalerType> {
        TYPES.iter().find(|scaler_type| scaler_type.name == name)
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.parameters
            .get_or_init(|| self.rows.lines().filter_map(Parameter::of_row).collect())
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters()
            .iter()
            .find(|parameter| parameter.names.contains(&name) && parameter.fatal_since.is_none())
    }

    pub fn reads(&self, key: &str) -> bool {
        self.parameters()
            .iter()
            .any(|parameter| parameter.reads(key))
    }
}

impl Parameter {
    fn of_row(row: &'static str) -> Option<Parameter> {
        let cells: Vec<&str> = row.split('\t').collect();
        let [
            _,
            names,
            sources,
            need,
            value_type,
            default,
            allowed,
            ref releases @ ..,
        ] = cells[..]
        else {
            return None;
        };
        let [since, settled_in, deprecated_in, fatal_since] = releases else {
            return None;
        };
        let source_of = |letter| match letter {
            'm' => ParameterSource::Metadata,
            'e' => ParameterSource::Environment,
            _ => ParameterSource::Authentication,
        };
        Some(Parameter {
            names: names.split('|').collect(),
            sources: sources.chars().map(source_of).collect(),
            is_required: need.contains("required"),
            is_target: need.contains("target"),
            default: (default != "-").then_some(default),
            since: parse_release(since),
            settled_in: parse_release(settled_in),
            deprecated_in: parse_release(deprecated_in),
            fatal_since: parse_release(fatal_since),
            value_type: match value_type {
                "integer" => ValueType::Integer,
                "number" => ValueType::Number,
                "boolean" => ValueType::Boolean,
                "duration" => ValueType::Duration,
                _ => ValueType::Text,
            },
            allowed: allowed.split('|').filter(|_| allowed != "-").collect(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    pub fn is_in_metadata(&self) -> bool {
        self.sources.contains(&ParameterSource::Metadata)
    }

    pub fn may_come_from_environment(&self) -> bool {
        self.sources.contains(&ParameterSource::Environment)
    }

    pub fn may_come_from_authentication(&self) -> bool {
        self.sources.contains(&ParameterSource::Authentication)
    }

    /// Tells whether this key of a trigger's `metadata` gives the parameter a value.
    pub fn reads(&self, key: &str) -> bool {
        let is_named = |key: &str| {
            self.names.iter().any(|name| match name.strip_suffix('*') {
                Some(prefix) => key.starts_with(prefix),
                None => *name == key,
            })
        };
        (self.is_in_metadata() && is_named(key))
            || (self.may_come_from_environment()
                && key.strip_suffix("FromEnv").is_some_and(is_named))
    }

    /// Gives the keys of a trigger's `metadata` that give the parameter a value.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        let endings = [
            ("", self.is_in_metadata()),
            ("FromEnv", self.may_come_from_environment()),
        ];
        let endings = endings.into_iter().filter(|(_, is_read)| *is_read);
        endings.flat_map(|(ending, _)| self.names.iter().map(move |name| format!("{name}{ending}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_table_is_read() {
        let read: usize = ScalerType::all()
            .iter()
            .map(|scaler_type| 1 + scaler_type.parameters().len())
            .sum();
        assert_eq!(read, TABLE.lines().count() - 1);
        assert!(newest_keda() >= Version::new(2, 20));
        let redis = ScalerType::named("redis").unwrap();
        let required = redis
            .parameters()
            .iter()
            .filter(|parameter| parameter.is_required)
            .map(Parameter::name);
        assert_eq!(required.collect::<Vec<_>>(), ["listName"]);
        assert!(
            redis.reads("addressesFromEnv")
                && !redis.reads("listNameFromEnv")
                && !redis.reads("tls")
        );
    }
}
