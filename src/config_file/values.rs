//! Defines the values that are validated as they are read, both in the config file and on the
//! command line.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use clap::ValueEnum;
use serde::de::{self, Deserialize, Deserializer};

use crate::config::{Error, Version};
use crate::finding::Severity;
use crate::model::{NEWEST_VPA, OLDEST_VPA, SCALE_TO_ZERO_GATE, gates_of, parse_gates};
use crate::rules;
use crate::suggest::suggest_or_list;

/// A value that is parsed from a scalar's own text, so that `1.30` keeps its zero and an error has
/// the scalar's position.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parsed<T>(pub T);

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.parse().map(Parsed)
    }
}

impl<'de, T: FromStr<Err = Error>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<T: FromStr<Err = Error>> de::Visitor<'_> for Visitor<T> {
            type Value = Parsed<T>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a single value")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Parsed<T>, E> {
                text.parse().map(Parsed).map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Visitor(PhantomData))
    }
}

pub struct FormatVersion;

impl FromStr for FormatVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text != "1" {
            return Err(Error(format!(
                "this vpalint reads format version 1, and not `{text}`"
            )));
        }
        Ok(FormatVersion)
    }
}

#[derive(Clone, Copy)]
pub struct VpaVersion(pub Version);

impl FromStr for VpaVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let version: Version = text.parse()?;
        let is_known = (OLDEST_VPA..=NEWEST_VPA).contains(&version.without_patch());
        if !is_known {
            return Err(Error(format!(
                "this vpalint knows VPA {OLDEST_VPA} to {NEWEST_VPA}, and not {version}"
            )));
        }
        Ok(VpaVersion(version))
    }
}

/// A Kubernetes release, or `None` for kubeconform's `master`.
#[derive(Clone, Copy)]
pub struct KubernetesVersion(pub Option<Version>);

impl FromStr for KubernetesVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == "master" {
            return Ok(KubernetesVersion(None));
        }
        // A managed cluster adds its own build, as in `v1.31.4-eks-a737599` or `v1.31.4+k3s1`.
        let release = text.split(['-', '+']).next().unwrap_or(text);
        Ok(KubernetesVersion(Some(release.parse()?)))
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GateName(pub String);

fn gate_names() -> Vec<&'static str> {
    [gates_of(None), vec![SCALE_TO_ZERO_GATE]].concat()
}

impl FromStr for GateName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = gate_names();
        if !known.contains(&text) {
            return Err(Error(format!(
                "there is no feature gate `{text}`; {}",
                suggest_or_list(text, &known)
            )));
        }
        Ok(GateName(text.into()))
    }
}

/// Feature gates, which are a map in the config file and `A=true,B=false` on the command line.
#[derive(Clone)]
pub struct Gates(pub BTreeMap<Parsed<GateName>, bool>);

impl Gates {
    /// The flag may be repeated, so the file's one map becomes a list.
    pub fn deserialize_one<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Gates>, D::Error> {
        Ok(vec![Gates(BTreeMap::deserialize(deserializer)?)])
    }
}

impl FromStr for Gates {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let gates = parse_gates(text)
            .map_err(|piece| Error(format!("`{piece}` is not Name=true or Name=false")))?;
        gates
            .into_iter()
            .map(|(name, is_on)| Ok((name.parse()?, is_on)))
            .collect::<Result<_, _>>()
            .map(Gates)
    }
}

#[derive(Clone)]
pub struct SchemaLocation(pub String);

impl FromStr for SchemaLocation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(SchemaLocation(text.into()))
    }
}

pub type Levels = BTreeMap<Parsed<RuleId>, Parsed<Level>>;

#[derive(serde::Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a map with `paths` and `rules`")]
pub struct Override {
    pub paths: Vec<Parsed<Pattern>>,
    pub rules: Levels,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleId(pub &'static str);

impl FromStr for RuleId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        rules::named(text)
            .map(|rule| RuleId(rule.id))
            .map_err(Error)
    }
}

/// The severity that a rule is set to, or `None` for `off`.
pub struct Level(pub Option<Severity>);

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = |_| {
            Error(format!(
                "`{text}` is no severity; {}",
                suggest_or_list(text, &["error", "warning", "info", "off"])
            ))
        };
        if text == "off" {
            return Ok(Level(None));
        }
        let severity = Severity::from_str(text, false).map_err(unknown)?;
        Ok(Level(Some(severity)))
    }
}

pub struct Pattern(pub String);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.split('/').any(|step| step == "..") {
            return Err(Error(format!(
                "`{text}` leaves the config file's directory, where no pattern reaches"
            )));
        }
        let text = if matches!(text, "." | "./") {
            "*"
        } else {
            text
        };
        globset::Glob::new(text)
            .map(|_| Pattern(text.into()))
            .map_err(|error| Error(error.to_string()))
    }
}

/// Describes each of these values in the config file's JSON Schema, which editors read.
#[cfg(test)]
mod json_schemas {
    use super::*;

    macro_rules! describe {
        ($($type:ty => $schema:tt,)*) => {
            $(impl schemars::JsonSchema for $type {
                fn schema_name() -> std::borrow::Cow<'static, str> {
                    stringify!($type).into()
                }

                fn inline_schema() -> bool {
                    true
                }

                fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    schemars::json_schema!($schema)
                }
            })*
        };
    }

    const RELEASE: &str = r"^v?[0-9]+\.[0-9]+(\.[0-9]+)?$";

    describe! {
        Parsed<FormatVersion> => {"const": 1},
        Parsed<Version> => {"type": ["string", "number"], "pattern": RELEASE},
        Parsed<VpaVersion> => {"type": ["string", "number"], "pattern": RELEASE},
        Parsed<KubernetesVersion> => {"type": ["string", "number"], "pattern": r"^master$|^v?[0-9]+\.[0-9]+(\.[0-9]+)?([-+].*)?$"},
        Gates => {"type": "object", "propertyNames": {"enum": gate_names()}, "additionalProperties": {"type": "boolean"}},
        Parsed<SchemaLocation> => {"type": "string"},
        Parsed<Pattern> => {"type": "string"},
        Parsed<RuleId> => {"type": "string"},
        Parsed<Level> => {"enum": ["error", "warning", "info", "off"]},
    }
}
