//! Turns the error about a custom resource's missing field into `not-checked`, if a mutating
//! webhook may fill the field in.
//!
//! The API server calls mutating webhooks before it validates, and some operators default required
//! fields there. Only a webhook that names the resource's API group counts. One for every group
//! belongs to a policy engine, and would excuse every missing field in the cluster.

use rustc_hash::FxHashSet;

use super::pass::{Member, Pass};
use crate::check::hits::Hit;
use crate::deploy::{ClusterObjects, Wanted};
use crate::finding::Refuser;
use crate::model::{Crd, Object};
use crate::rules::input::not_checked::{self, Gap};
use crate::rules::server::{schema, unknown_field};
use crate::yaml::{Node, Step, path_text};

const CONFIGURATIONS: Wanted = Wanted {
    kind: "MutatingWebhookConfiguration",
    namespace: None,
    name: None,
};

const LEFT_TO_WEBHOOK: Gap = Gap {
    cause: "a custom resource lacks a required field, which a mutating webhook may fill in",
    remedy: "write the field, or try the object with `kubectl apply --dry-run=server`",
};

impl Pass<'_> {
    pub(super) fn defer_to_mutating_webhooks(&self, members: &mut [Member]) {
        let incomplete: Vec<&mut Member> = members
            .iter_mut()
            .filter(|member| may_be_completed(member))
            .collect();
        // The search reads every file, so it waits until there is a missing field.
        if incomplete.is_empty() {
            return;
        }
        let mut objects = ClusterObjects::new(
            &self.context.store,
            self.input.workspace,
            &self.context.config,
            std::iter::empty(),
        );
        objects.add(
            &FxHashSet::from_iter([CONFIGURATIONS.kind]),
            &self.kind_holders,
            |unit| !self.clusters.is_elsewhere(unit),
        );
        for member in incomplete {
            let object = member.placed.object;
            let Some(crd) = member.crd else { continue };
            let is_mutated = objects
                .find(member.placed, CONFIGURATIONS)
                .values()
                .flatten()
                .flat_map(|configuration| configuration.object.node.items_at("webhooks"))
                .any(|webhook| is_called_for(webhook, crd, object));
            if !is_mutated {
                continue;
            }
            for hit in &mut member.examined.hits {
                if is_about_missing_field(hit, object) {
                    let field = format!("`{}`", path_text(&hit.path));
                    hit.rule = &not_checked::RULE;
                    hit.draft = LEFT_TO_WEBHOOK.draft(hit.draft.span, Some(&field));
                }
            }
        }
    }
}

/// Tells whether the member is a custom resource with a missing field. If it has an unknown field
/// too, the missing one is more likely misspelt than left to a webhook.
fn may_be_completed(member: &Member) -> bool {
    let object = member.placed.object;
    let hits = &member.examined.hits;
    member.crd.is_some()
        && !object.kind.is_validated()
        && hits.iter().any(|hit| is_about_missing_field(hit, object))
        && hits.iter().all(|hit| hit.rule.id != unknown_field::RULE.id)
}

fn is_about_missing_field(hit: &Hit, object: &Object) -> bool {
    hit.rule.id == schema::RULE.id
        && hit.draft.refuser == Some(Refuser::ApiServer)
        && matches!(hit.path.first(), Some(Step::Key(key)) if key == "spec")
        && matches!(hit.path.last(), Some(Step::Key(_)))
        && object.node.descend(&hit.path).is_none_or(Node::is_null)
}

/// Tells whether the API server may call the webhook when the object is created.
fn is_called_for(webhook: &Node, crd: Crd, object: &Object) -> bool {
    let plural = crd.object.node.str_at("spec.names.plural");
    // By default the server converts the object to a version that the webhook asks for.
    let is_exact = webhook.str_at("matchPolicy") == Some("Exact");
    webhook.items_at("rules").iter().any(|rule| {
        let lists = |key: &str, wanted: &str| {
            let mut items = rule.items_at(key).iter();
            items.any(|item| item.as_str() == Some(wanted))
        };
        let covers = |key: &str, wanted: &str| lists(key, wanted) || lists(key, "*");
        lists("apiGroups", object.group())
            && covers("operations", "CREATE")
            && (covers("resources", plural.unwrap_or_default()) || lists("resources", "*/*"))
            && (!is_exact || covers("apiVersions", object.version()))
    })
}
