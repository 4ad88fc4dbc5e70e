//! Defines [`Releases`], a range of releases.

use std::fmt;

use crate::config::Version;

/// Consecutive releases by their minor numbers. Both ends belong to the range. They are releases of
/// Kubernetes, unless an owner is named beside them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Releases {
    pub first: u32,
    pub last: u32,
}

impl Releases {
    /// The releases whose fields and validation vpalint knows.
    pub const KNOWN: Releases = Releases::between(29, 37);
    pub const NEWEST: Releases = Releases::between(Releases::KNOWN.last, Releases::KNOWN.last);
    /// The releases that a cluster is taken to run if nothing states its own.
    pub const CURRENT: Releases = Releases::between(34, 37);

    pub const fn between(first: u32, last: u32) -> Releases {
        Releases { first, last }
    }

    pub const fn since(first: u32) -> Releases {
        Releases::between(first, u32::MAX)
    }

    pub const fn through(last: u32) -> Releases {
        Releases::between(0, last)
    }

    pub const fn only(version: Version) -> Releases {
        Releases::between(version.minor, version.minor)
    }

    /// Gives the place of a Kubernetes version among the releases of major version 1. A later major
    /// version comes after all the known ones, whatever its minor number is.
    pub fn of_kubernetes(version: Version) -> Releases {
        Releases::only(if version.major > 1 {
            Version::new(1, Releases::KNOWN.last + 1)
        } else {
            version
        })
    }

    /// Tells whether every release of `other` is in this range.
    pub fn covers(self, other: Releases) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    /// Gives the parts of this range that lie before `other` and after it.
    pub fn without(self, other: Releases) -> Vec<Releases> {
        let before = other.first.checked_sub(1).map(Releases::through);
        let after = other.last.checked_add(1).map(Releases::since);
        let outside = [before, after].into_iter().flatten();
        outside.filter_map(|part| self.shared_with(part)).collect()
    }

    /// Gives the releases that are in both ranges, if there are any.
    pub fn shared_with(self, other: Releases) -> Option<Releases> {
        let shared = Releases::between(self.first.max(other.first), self.last.min(other.last));
        (shared.first <= shared.last).then_some(shared)
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Releases { first, last } = *self;
        match last - first {
            0 => write!(out, "1.{first}"),
            1 => write!(out, "1.{first} and 1.{last}"),
            _ => write!(out, "1.{first} to 1.{last}"),
        }
    }
}
