//! Names the Flux or Argo CD object that applies a unit.

use super::unit::{Unit, UnitKind};
use crate::model::{Kind, Object};

/// The Helm hooks for which Argo CD has no phase.
const IGNORED_HELM_HOOKS: [&str; 5] = [
    "test",
    "test-success",
    "test-failure",
    "pre-rollback",
    "post-rollback",
];

/// The Flux or Argo CD object that applies a unit again and again.
#[derive(Clone, Copy)]
pub struct Applier<'a>(pub &'a Object);

impl<'a> Applier<'a> {
    pub fn of(unit: &'a Unit) -> Option<Applier<'a>> {
        match &unit.kind {
            UnitKind::GitOps(root) => Some(Applier(&root.declared_by)),
            UnitKind::Release(release) => release.declared_by.as_ref().map(Applier),
            _ => None,
        }
    }

    pub fn is_argo(&self) -> bool {
        matches!(
            self.0.kind,
            Kind::ArgoApplication | Kind::ArgoApplicationSet
        )
    }

    pub fn tool(&self) -> &'static str {
        if self.is_argo() { "Argo CD" } else { "Flux" }
    }
}

impl Unit {
    /// Gives the unit's place among the sources of its Application, if that has several.
    pub fn source_position(&self) -> Option<usize> {
        match &self.kind {
            UnitKind::GitOps(root) => root.settings.source_position,
            UnitKind::Release(release) => release.source_position,
            _ => None,
        }
    }
}

/// Tells whether the object is a hook that Argo CD never runs. Its own annotation overrides
/// Helm's.
pub fn is_skipped_hook(object: &Object) -> bool {
    let (hooks, skipped): (_, &[&str]) = match object.annotation("argocd.argoproj.io/hook") {
        Some(hooks) => (Some(hooks), &["Skip"]),
        None => (object.annotation("helm.sh/hook"), &IGNORED_HELM_HOOKS),
    };
    let written = hooks.and_then(|hooks| hooks.as_str());
    written.is_some_and(|text| text.split(',').all(|hook| skipped.contains(&hook.trim())))
}
