//! Defines how an option's value changes a setting. An option that is not given leaves the setting
//! as it is.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::values::{
    Gates, KubernetesVersion, Levels, Override, Parsed, Pattern, SchemaLocation, VpaVersion,
};
use crate::config::{ChartRelease, Error, PathPatterns, SeverityOverride, Version};
use crate::finding::Severity;
use crate::source::paths;

/// Where a value was given.
#[derive(Clone, Copy, Default)]
pub struct GivenIn<'a> {
    /// The config file's directory, from which its paths start. It is `None` for the command line.
    pub root: Option<&'a Path>,
    /// The config file itself.
    pub file: Option<&'a Path>,
}

/// Applies an option, which may not have been given, to its setting.
pub trait Assign<Setting> {
    fn assign(&self, setting: &mut Setting, given: GivenIn) -> Result<(), Error>;
}

/// Converts one given value to the type that the config holds.
pub trait ToSetting<Setting> {
    fn to_setting(&self, given: GivenIn) -> Setting;
}

impl Assign<bool> for bool {
    fn assign(&self, setting: &mut bool, _: GivenIn) -> Result<(), Error> {
        *setting |= self;
        Ok(())
    }
}

/// Handles a key that is on by default, such as `charts`, whose setting says that it is off.
impl Assign<bool> for Option<bool> {
    fn assign(&self, is_off: &mut bool, _: GivenIn) -> Result<(), Error> {
        if let Some(is_on) = *self {
            *is_off = !is_on;
        }
        Ok(())
    }
}

impl<T: ToSetting<S>, S> Assign<Option<S>> for Option<T> {
    fn assign(&self, setting: &mut Option<S>, given: GivenIn) -> Result<(), Error> {
        if let Some(value) = self {
            *setting = Some(value.to_setting(given));
        }
        Ok(())
    }
}

/// A given list replaces the whole setting.
impl<T: ToSetting<S>, S> Assign<Vec<S>> for Vec<T> {
    fn assign(&self, setting: &mut Vec<S>, given: GivenIn) -> Result<(), Error> {
        if !self.is_empty() {
            *setting = self.to_setting(given);
        }
        Ok(())
    }
}

/// `master` takes back a version that the config file states.
impl Assign<Option<Version>> for Option<Parsed<KubernetesVersion>> {
    fn assign(&self, setting: &mut Option<Version>, _: GivenIn) -> Result<(), Error> {
        if let Some(Parsed(KubernetesVersion(version))) = self {
            *setting = *version;
        }
        Ok(())
    }
}

impl Assign<BTreeMap<String, bool>> for Vec<Gates> {
    fn assign(&self, setting: &mut BTreeMap<String, bool>, _: GivenIn) -> Result<(), Error> {
        for Gates(gates) in self {
            for (Parsed(name), is_on) in gates {
                setting.insert(name.0.clone(), *is_on);
            }
        }
        Ok(())
    }
}

impl Assign<Vec<PathPatterns>> for Vec<Parsed<Pattern>> {
    fn assign(&self, setting: &mut Vec<PathPatterns>, given: GivenIn) -> Result<(), Error> {
        if !self.is_empty() {
            setting.push(patterns(self, given)?);
        }
        Ok(())
    }
}

impl Assign<Vec<SeverityOverride>> for Levels {
    fn assign(&self, setting: &mut Vec<SeverityOverride>, _: GivenIn) -> Result<(), Error> {
        setting.extend(overrides(self, None));
        Ok(())
    }
}

impl Assign<Vec<SeverityOverride>> for Vec<Override> {
    fn assign(&self, setting: &mut Vec<SeverityOverride>, given: GivenIn) -> Result<(), Error> {
        for Override { paths, rules } in self {
            setting.extend(overrides(rules, Some(patterns(paths, given)?)));
        }
        Ok(())
    }
}

fn patterns(list: &[Parsed<Pattern>], given: GivenIn) -> Result<PathPatterns, Error> {
    let texts: Vec<String> = list
        .iter()
        .map(|Parsed(Pattern(text))| text.clone())
        .collect();
    PathPatterns::new(given.root.unwrap_or(".".as_ref()), &texts)
}

fn overrides(
    levels: &Levels,
    paths: Option<PathPatterns>,
) -> impl Iterator<Item = SeverityOverride> {
    levels
        .iter()
        .map(move |(Parsed(rule), Parsed(level))| SeverityOverride {
            rule: rule.0.into(),
            severity: level.0,
            paths: paths.clone(),
        })
}

impl<T: ToSetting<S>, S> ToSetting<Vec<S>> for Vec<T> {
    fn to_setting(&self, given: GivenIn) -> Vec<S> {
        self.iter().map(|value| value.to_setting(given)).collect()
    }
}

impl ToSetting<PathBuf> for PathBuf {
    fn to_setting(&self, given: GivenIn) -> PathBuf {
        given
            .root
            .map_or_else(|| self.clone(), |root| paths::resolve(root, self))
    }
}

impl ToSetting<ChartRelease> for ChartRelease {
    fn to_setting(&self, given: GivenIn) -> ChartRelease {
        let chart = if self.is_remote() {
            self.chart.clone()
        } else {
            self.chart.to_setting(given)
        };
        ChartRelease {
            chart,
            values: self.values.to_setting(given),
            written: given.file.map(|file| (file.into(), self.clone()).into()),
            ..self.clone()
        }
    }
}

impl ToSetting<String> for Parsed<SchemaLocation> {
    fn to_setting(&self, given: GivenIn) -> String {
        let text = &self.0.0;
        let root = given
            .root
            .filter(|_| !matches!(text.as_str(), "default" | "modeline") && !text.contains("://"));
        root.map_or_else(
            || text.clone(),
            |root| root.join(text).to_string_lossy().into(),
        )
    }
}

/// Implements [`ToSetting`] for the types whose conversion does not depend on where they were
/// given.
macro_rules! plain_settings {
    ($($given:ty => $setting:ty: |$value:ident| $convert:expr,)*) => {
        $(impl ToSetting<$setting> for $given {
            fn to_setting(&self, _: GivenIn) -> $setting {
                let $value = self;
                $convert
            }
        })*
    };
}

plain_settings! {
    bool => bool: |flag| *flag,
    String => String: |text| text.clone(),
    Severity => Severity: |severity| *severity,
    NonZeroU32 => u32: |count| count.get(),
    Parsed<Version> => Version: |version| version.0,
    Parsed<VpaVersion> => Version: |version| version.0.0,
}
