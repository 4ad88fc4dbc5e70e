//! Parses and prints release numbers.

use std::fmt;
use std::str::FromStr;

use super::Error;

/// A release number, which is parsed from `1.7`, `1.7.1` or `v1.7.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: 0,
        }
    }

    pub(crate) fn without_patch(self) -> Self {
        Self::new(self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers: Result<Vec<u32>, _> = text
            .strip_prefix('v')
            .unwrap_or(text)
            .split('.')
            .map(str::parse)
            .collect();
        match numbers.as_deref() {
            Ok(&[major, minor]) => Ok(Self::new(major, minor)),
            Ok(&[major, minor, patch]) => Ok(Self {
                major,
                minor,
                patch,
            }),
            _ => Err(Error(format!(
                "`{text}` is not a version such as 1.7 or 1.7.1"
            ))),
        }
    }
}

/// Prints the release without its patch number, since behaviour depends on the minor release.
impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}
