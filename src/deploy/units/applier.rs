//! Names the Flux or Argo CD object that applies a unit.

use super::unit::{Unit, UnitKind};
use crate::model::{Kind, Object};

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
