//! Knows under which `apiVersion` Kubernetes serves its own kinds, and under which it once did.

use super::bundle::is_native;
use crate::config::Version;
use crate::model::{
    ApiLifetime, Object, Releases, Software, group_of, is_built_in_group, served_kinds,
};
use crate::suggest::nearest;

/// Gives the first release of Kubernetes that no longer serves the object's kind under its
/// `apiVersion`. Gives `None` for autoscalers and CRDs, whose old versions have messages of their
/// own.
pub fn removed_in(object: &Object) -> Option<Version> {
    if object.kind.is_validated() || object.api_version().ends_with("v1") {
        return None;
    }
    let lifetime = ApiLifetime::of(object.api_version(), object.kind_name())?;
    lifetime
        .removed_in()
        .filter(|_| lifetime.software == Software::Kubernetes)
}

/// Lists each pair of `apiVersion` and kind that the newest release serves.
fn served() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    served_kinds(Releases::NEWEST).map(|served| (served.api_version, served.kind))
}

/// Gives the `apiVersion` to write for a built-in kind. Where two groups have the kind, the group
/// of `near` is preferred.
pub fn current_version(kind: &str, near: &str) -> Option<&'static str> {
    let mut versions = served()
        .filter(|(version, name)| *name == kind && is_in_closed_group(version))
        .map(|(version, _)| version);
    versions
        .clone()
        .find(|version| group_of(version) == group_of(near))
        .or(versions.next())
}

/// Tells whether the group is Kubernetes' own, so that no CRD can add a kind to it.
fn is_in_closed_group(api_version: &str) -> bool {
    is_built_in_group(group_of(api_version)) && is_native(api_version)
}

/// The mistake by which an object misses a built-in kind, in a group where no CRD can define
/// another.
pub enum KindMistake {
    /// The `apiVersion` is wrong, and this one serves the object's kind.
    Version(&'static str),
    /// The kind is mistyped, and the object's `apiVersion` has this one.
    Kind(&'static str),
}

pub fn kind_mistake(object: &Object) -> Option<KindMistake> {
    let api_version = object.api_version();
    let kind = object.kind_name();
    // Other tools write a date as the version, and a cluster can be told to serve an alpha or a
    // beta of a group with a dot in its name.
    let is_versioned =
        object.version().starts_with(['v', 'V']) && object.node.get("metadata").is_some();
    let may_be_enabled = object.group().contains('.')
        && ["alpha", "beta"]
            .iter()
            .any(|stage| object.version().contains(stage));
    let is_unknown = ["apiVersion", "kind"]
        .iter()
        .any(|key| object.node.get(key).is_some_and(|value| value.unknown));
    if !is_in_closed_group(api_version)
        || !is_versioned
        || may_be_enabled
        || is_unknown
        || served().any(|pair| pair == (api_version, kind))
    {
        return None;
    }
    let kinds = served()
        .filter(|(version, _)| *version == api_version)
        .map(|(_, name)| name);
    current_version(kind, api_version)
        .map(KindMistake::Version)
        .or_else(|| nearest(kind, kinds).map(KindMistake::Kind))
}
