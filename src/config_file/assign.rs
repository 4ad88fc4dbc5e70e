//! How a given value changes a setting. A value that is not given leaves the setting as it is.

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
#[derive(Clone, Copy)]
pub struct Given<'a> {
    /// The config file's directory, from which its paths start. `None` on the command line.
    pub root: Option<&'a Path>,
}

pub trait Assign<Setting> {
    fn assign(&self, setting: &mut Setting, given: Given) -> Result<(), Error>;
}

/// One given value as the config holds it.
pub trait ToSetting<Setting> {
    fn to_setting(&self, given: Given) -> Setting;
}

impl Assign<bool> for bool {
    fn assign(&self, setting: &mut bool, _: Given) -> Result<(), Error> {
        *setting |= self;
        Ok(())
    }
}

/// For a key that is on by default, whose setting says that it is off.
impl Assign<bool> for Option<bool> {
    fn assign(&self, is_off: &mut bool, _: Given) -> Result<(), Error> {
        *is_off = self.map_or(*is_off, |is_on| !is_on);
        Ok(())
    }
}

impl<T: ToSetting<S>, S> Assign<Option<S>> for Option<T> {
    fn assign(&self, setting: &mut Option<S>, given: Given) -> Result<(), Error> {
        *setting = self
            .as_ref()
            .map(|value| value.to_setting(given))
            .or(setting.take());
        Ok(())
    }
}

/// A given list replaces the whole setting.
impl<T: ToSetting<S>, S> Assign<Vec<S>> for Vec<T> {
    fn assign(&self, setting: &mut Vec<S>, given: Given) -> Result<(), Error> {
        if !self.is_empty() {
            *setting = self.to_setting(given);
        }
        Ok(())
    }
}

/// `master` takes back a version that the config file states.
impl Assign<Option<Version>> for Option<Parsed<KubernetesVersion>> {
    fn assign(&self, setting: &mut Option<Version>, _: Given) -> Result<(), Error> {
        *setting = self
            .as_ref()
            .map_or(*setting, |Parsed(KubernetesVersion(version))| *version);
        Ok(())
    }
}

impl Assign<BTreeMap<String, bool>> for Vec<Gates> {
    fn assign(&self, setting: &mut BTreeMap<String, bool>, _: Given) -> Result<(), Error> {
        setting.extend(
            self.iter()
                .flat_map(|gates| &gates.0)
                .map(|(Parsed(name), is_on)| (name.0.clone(), *is_on)),
        );
        Ok(())
    }
}

impl Assign<Vec<PathPatterns>> for Vec<Parsed<Pattern>> {
    fn assign(&self, setting: &mut Vec<PathPatterns>, given: Given) -> Result<(), Error> {
        if !self.is_empty() {
            setting.push(patterns(self, given)?);
        }
        Ok(())
    }
}

impl Assign<Vec<SeverityOverride>> for Levels {
    fn assign(&self, setting: &mut Vec<SeverityOverride>, _: Given) -> Result<(), Error> {
        setting.extend(overrides(self, None));
        Ok(())
    }
}

impl Assign<Vec<SeverityOverride>> for Vec<Override> {
    fn assign(&self, setting: &mut Vec<SeverityOverride>, given: Given) -> Result<(), Error> {
        for Override { paths, rules } in self {
            setting.extend(overrides(rules, Some(patterns(paths, given)?)));
        }
        Ok(())
    }
}

fn patterns(list: &[Parsed<Pattern>], given: Given) -> Result<PathPatterns, Error> {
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
    fn to_setting(&self, given: Given) -> Vec<S> {
        self.iter().map(|value| value.to_setting(given)).collect()
    }
}

impl ToSetting<PathBuf> for PathBuf {
    fn to_setting(&self, given: Given) -> PathBuf {
        given
            .root
            .map_or_else(|| self.clone(), |root| paths::resolve(root, self))
    }
}

impl ToSetting<ChartRelease> for ChartRelease {
    fn to_setting(&self, given: Given) -> ChartRelease {
        ChartRelease {
            chart: self.chart.to_setting(given),
            values: self.values.to_setting(given),
            ..self.clone()
        }
    }
}

impl ToSetting<String> for Parsed<SchemaLocation> {
    fn to_setting(&self, given: Given) -> String {
        let text = &self.0.0;
        let root = given
            .root
            .filter(|_| text != "default" && !text.contains("://"));
        root.map_or_else(
            || text.clone(),
            |root| root.join(text).to_string_lossy().into(),
        )
    }
}

macro_rules! plain_settings {
    ($($given:ty => $setting:ty: |$value:ident| $convert:expr,)*) => {
        $(impl ToSetting<$setting> for $given {
            fn to_setting(&self, _: Given) -> $setting {
                let $value = self;
                $convert
            }
        })*
    };
}

plain_settings! {
    bool => bool: |it| *it,
    String => String: |it| it.clone(),
    Severity => Severity: |it| *it,
    NonZeroU32 => u32: |it| it.get(),
    Parsed<Version> => Version: |it| it.0,
    Parsed<VpaVersion> => Version: |it| it.0.0,
}
