//! What makes `kustomize build` fail, or lose an object without a word.

use std::path::PathBuf;

use crate::source::Span;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BuildError {
    pub problem: BuildProblem,
    pub span: Span,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum BuildProblem {
    /// No file is there, or no directory with a kustomization.
    Missing(PathBuf),
    /// A misspelt key of the kustomization, with the one that is meant.
    UnknownKey(&'static str),
    /// A document after the first in the kustomization's file.
    Dropped,
    Cycle,
    /// An entry brings an object that an earlier entry has brought: its kind and name.
    Repeated(String),
    /// A second object of one kind and name, with the place of the first one's name.
    Duplicate(String, Span),
    /// A patch, a replica count or a generator names an object that is not there: its kind and name.
    NoTarget(String),
    /// A patch has no `target`, and names no object itself.
    NoSelector,
    /// A JSON patch does not fit an object: its kind and name.
    PatchFails(String),
}

impl BuildProblem {
    pub(super) fn at(self, span: Span) -> BuildError {
        BuildError {
            problem: self,
            span,
        }
    }
}

/// Whether a path or a key speaks of an autoscaler.
pub fn names_autoscaler(text: &str) -> bool {
    let is_one = |word: &str| {
        matches!(word, "hpa" | "hpas" | "vpa" | "vpas" | "scaler" | "scaled")
            || ["autoscal", "scaledobject", "scaledjob"]
                .iter()
                .any(|it| word.contains(it))
    };
    text.to_lowercase()
        .split(|it: char| !it.is_alphanumeric())
        .any(is_one)
}
