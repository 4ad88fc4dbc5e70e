//! Settings that are checked as they are read, in the config file and on the command line.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use clap::ValueEnum;
use serde::de::{self, Deserialize, Deserializer};

use crate::config::{Error, Version};
use crate::finding::Severity;
use crate::model::{NEWEST_VPA, OLDEST_VPA, SCALE_TO_ZERO_GATE, gates_of};
use crate::rules;
use crate::suggest::choice;

/// Parses a scalar's own text, so `1.30` keeps its zero and an error has the scalar's position.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Parsed<T>(pub T);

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
        let unknown = || Error(format!("this vpalint reads format version 1, and not `{text}`"));
        (text == "1").then_some(FormatVersion).ok_or_else(unknown)
    }
}

#[derive(Clone, Copy)]
pub struct VpaVersion(pub Version);

impl FromStr for VpaVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let version: Version = text.parse()?;
        let is_known = (OLDEST_VPA..=NEWEST_VPA).contains(&version.without_patch());
        let unknown =
            || Error(format!("this vpalint knows VPA {OLDEST_VPA} to {NEWEST_VPA}, and not {version}"));
        is_known.then_some(VpaVersion(version)).ok_or_else(unknown)
    }
}

/// `None` for kubeconform's `master`.
#[derive(Clone, Copy)]
pub struct KubernetesVersion(pub Option<Version>);

impl FromStr for KubernetesVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        (text != "master").then(|| text.parse()).transpose().map(KubernetesVersion)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct GateName(pub String);

pub fn gate_name(text: &str) -> Result<String, Error> {
    let known = [gates_of(None), vec![SCALE_TO_ZERO_GATE]].concat();
    let unknown = || Error(format!("there is no feature gate `{text}`; {}", choice(text, &known)));
    known.contains(&text).then(|| text.into()).ok_or_else(unknown)
}

impl FromStr for GateName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        gate_name(text).map(GateName)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleId(pub &'static str);

impl FromStr for RuleId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        rules::named(text).map(|rule| RuleId(rule.id)).map_err(Error)
    }
}

/// `None` is off.
pub struct Level(pub Option<Severity>);

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = |_| {
            Error(format!("`{text}` is no severity; {}", choice(text, &["error", "warning", "info", "off"])))
        };
        (text != "off").then(|| Severity::from_str(text, false)).transpose().map(Level).map_err(unknown)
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
        let text = if matches!(text, "." | "./") { "*" } else { text };
        globset::Glob::new(text).map(|_| Pattern(text.into())).map_err(|error| Error(error.to_string()))
    }
}
