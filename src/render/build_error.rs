//! Describes the problems that make `kustomize build` fail, or silently lose an object.

use std::path::PathBuf;

use crate::source::Span;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BuildError {
    pub problem: BuildProblem,
    pub span: Span,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum BuildProblem {
    /// The path names neither a file nor a directory with a kustomization.
    Missing(PathBuf),
    /// A key of the kustomization is misspelt. This holds the key that is meant.
    UnknownKey(&'static str),
    /// The kustomization's file has a document after the first, which is dropped.
    Dropped,
    Cycle,
    /// An entry brings an object that an earlier entry has already brought. This holds the object's
    /// kind and name.
    Repeated(String),
    /// Two objects have the same kind and name. This holds that kind and name, and the place of the
    /// first object's name.
    Duplicate(String, Span),
    /// A patch, a replica count or a generator names an object that is not there. This holds the
    /// kind and name that it asks for.
    NoTarget(String),
    /// A patch has no `target`, and names no object itself.
    NoSelector,
    /// A JSON patch does not fit an object. This holds the object's kind and name.
    PatchFails(String),
    /// Flux has neither a value nor a default for a variable. `is_strict` says that the repository
    /// installs a Flux which certainly stops there.
    UndefinedVariable {
        name: String,
        is_strict: bool,
    },
    /// kustomize refuses the text, whichever objects there are.
    Invalid(Refusal),
    /// A step does not fit the objects. It might if an object is out of sight.
    Misfit(Refusal),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Refusal {
    /// Says what is wrong, in a clause that "so `kustomize build` fails" can follow.
    pub message: String,
    pub help: String,
}

impl Refusal {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Refusal {
        Refusal {
            message: message.into(),
            help: help.into(),
        }
    }
}

impl BuildError {
    pub(super) fn invalid(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        BuildProblem::Invalid(Refusal::new(message, help)).at(span)
    }

    pub(super) fn misfit(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        BuildProblem::Misfit(Refusal::new(message, help)).at(span)
    }
}

impl BuildProblem {
    pub(super) fn at(self, span: Span) -> BuildError {
        BuildError {
            problem: self,
            span,
        }
    }
}

/// Tells whether a path or a key has a word that suggests an autoscaler.
pub fn names_autoscaler(text: &str) -> bool {
    let is_autoscaler_word = |word: &str| {
        matches!(word, "hpa" | "hpas" | "vpa" | "vpas" | "scaler" | "scaled")
            || ["autoscal", "scaledobject", "scaledjob"]
                .iter()
                .any(|stem| word.contains(stem))
    };
    text.to_lowercase()
        .split(|character: char| !character.is_alphanumeric())
        .any(is_autoscaler_word)
}
