//! Explains a finding on text that Flux fills in.

use super::hit::Hit;
use crate::deploy::{Unit, UnitKind};
use crate::load::Store;
use crate::model::Object;
use crate::rules::server::schema;

/// Points each hit on a `${variable}` at the place where Flux takes its variables from.
///
/// A required field whose variable is undefined has one cause, so it gets the same rule and message
/// whichever rule missed the field.
pub fn explain(store: &Store, unit: &Unit, object: &Object, hits: &mut [Hit]) {
    let UnitKind::GitOps(source) = &unit.kind else {
        return;
    };
    let Some(post_build) = source.post_build() else {
        return;
    };
    for hit in hits {
        let written = store.text(hit.draft.span).trim_matches(['"', '\'']);
        if !written.contains("${") {
            continue;
        }
        hit.draft.related.push((
            post_build.head(),
            "Flux takes its variables from here".into(),
        ));
        if hit.draft.refuser.is_some() && object.node.descend(&hit.path).is_none() {
            hit.rule = &schema::RULE;
            hit.draft.message =
                format!("Flux has no value for `{written}`, so this required field is empty");
            hit.draft.help = "define the variable, or give it a default with `:=`".into();
        }
    }
}
