//! Lowers the refusals of a word that the reader is meant to replace, such as `port: PORT`.
//!
//! Guides keep manifests with such words, and no cluster gets them as they are. The errors stay if
//! a tool deploys the object, since nobody then replaces the word. An autoscaler's errors stay too.

use super::hit::Hit;
use crate::deploy::Unit;
use crate::finding::Severity;
use crate::load::stand_in;
use crate::model::Object;

pub fn lower(unit: &Unit, object: &Object, hits: &mut [Hit]) {
    if unit.is_applied() || object.kind.is_validated() {
        return;
    }
    for hit in hits {
        let value = object.node.descend(&hit.path);
        let is_about_stand_in =
            value.is_some_and(|value| value.span == hit.draft.span && stand_in::fills_field(value));
        if is_about_stand_in && hit.severity() == Severity::Error {
            hit.draft.severity = Some(Severity::Info);
            hit.draft.help = "this looks like a word to replace before the file is applied".into();
        }
    }
}
