//! Recognizes a unit from one round of planning to the next, each of which lays all units out anew.

use std::sync::Arc;

use super::unit::{Unit, UnitInput, UnitKind};
use crate::source::FileId;

/// Within one planning, two deployed units with equal keys render and declare the same.
#[derive(PartialEq, Eq, Hash)]
pub struct UnitKey {
    input: InputKey,
    clusters: Vec<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum InputKey {
    /// The address of the release, which all rounds share.
    Release(usize),
    Kustomization(usize),
    Files(Vec<FileId>),
}

impl Unit {
    pub fn key(&self) -> UnitKey {
        let input = match (&self.kind, &self.input) {
            (UnitKind::Release(release), _) | (_, UnitInput::Release(release)) => {
                InputKey::Release(Arc::as_ptr(release).addr())
            }
            (_, UnitInput::Kustomization(index)) => InputKey::Kustomization(*index),
            (_, UnitInput::Files(plain)) => InputKey::Files(plain.files.clone()),
        };
        UnitKey {
            input,
            clusters: self.clusters.clone(),
        }
    }

    /// Takes the output of a unit that has the same key.
    pub fn take_output_of(&mut self, earlier: Unit) {
        self.output = earlier.output;
        if let Some(output) = self.output.get_mut() {
            for part in output
                .templated
                .iter_mut()
                .chain(output.deleted.as_deref_mut())
            {
                part.position = self.position;
            }
        }
    }
}
