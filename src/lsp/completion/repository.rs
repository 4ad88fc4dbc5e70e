//! Offers the names that the repository has for a target, a container or an authentication.

use std::collections::BTreeSet;

use super::offer::{Offer, Role};
use crate::deploy::UnitObject;
use crate::lsp::cursor::Cursor;
use crate::lsp::links::Link;
use crate::lsp::outline;
use crate::model::{Kind, Object, Workload, built_in_workloads};
use crate::query::{DocumentInstance, Navigator};
use crate::render::helm::UNKNOWN_MARK;
use crate::source::paths;

pub fn names(navigator: &Navigator, cursor: &Cursor) -> Vec<Offer> {
    let Some(link) = Link::at(cursor.object.kind, &cursor.keys()) else {
        return Vec::new();
    };
    let instances = cursor.instances(navigator);
    let spellings = |(_, found): (usize, UnitObject)| spellings(navigator, cursor, found);
    match (link, cursor.node().key.as_str()) {
        (Link::Container, _) => containers(navigator, cursor, &instances),
        (Link::Authentication, "name") => {
            let kind = sibling(cursor, "kind").unwrap_or("TriggerAuthentication");
            navigator
                .authentications(&instances, kind)
                .into_iter()
                .flat_map(spellings)
                .collect()
        }
        (Link::Target, "name") => {
            let kind = sibling(cursor, "kind");
            let mut workloads = navigator.workloads(&instances, kind);
            workloads.retain(|(_, workload)| can_scale(cursor, workload.object));
            workloads.into_iter().flat_map(spellings).collect()
        }
        (Link::Target, "kind") => target_kinds(navigator, cursor, &instances),
        (Link::Target, "apiVersion") => target_api_versions(navigator, cursor, &instances),
        _ => Vec::new(),
    }
}

/// Gives the value of another field of the reference, unless it is empty or a template.
fn sibling<'a>(cursor: &'a Cursor, key: &str) -> Option<&'a str> {
    cursor
        .ancestor(1)
        .str_at(key)
        .filter(|text| !text.is_empty() && !text.contains("{{"))
}

/// Offers the kinds that the repository has, and then the built-in ones.
fn target_kinds(
    navigator: &Navigator,
    cursor: &Cursor,
    instances: &[DocumentInstance],
) -> Vec<Offer> {
    let mut workloads = navigator.workloads(instances, None);
    workloads.extend(navigator.scalable_resources(instances));
    let mut offers = offers_from_workloads(cursor, workloads, Object::kind_name);
    for known in built_in_workloads() {
        if cursor.object.kind == Kind::Vpa || !matches!(known.name, "DaemonSet" | "Job" | "CronJob")
        {
            offers.push(Offer::value(known.name));
        }
    }
    offers
}

/// Offers each `apiVersion` that goes with the target's kind, with the repository's own first.
fn target_api_versions(
    navigator: &Navigator,
    cursor: &Cursor,
    instances: &[DocumentInstance],
) -> Vec<Offer> {
    let kind = sibling(cursor, "kind");
    let workloads = navigator.workloads(instances, kind);
    let mut offers = offers_from_workloads(cursor, workloads, Object::api_version);
    for known in built_in_workloads() {
        if kind.is_none_or(|kind| kind == known.name) {
            offers.push(Offer::value(known.api_version));
        }
    }
    offers
}

/// Offers one field of each workload that the autoscaler can scale. The workloads that have the
/// target's name come first.
fn offers_from_workloads(
    cursor: &Cursor,
    mut workloads: Vec<(usize, UnitObject)>,
    field: fn(&Object) -> &str,
) -> Vec<Offer> {
    let target_name = sibling(cursor, "name");
    workloads.retain(|(_, workload)| can_scale(cursor, workload.object));
    workloads.sort_by_key(|(_, workload)| {
        !workload
            .object
            .ids()
            .any(|(name, _)| Some(name) == target_name)
    });
    workloads
        .iter()
        .map(|(_, workload)| {
            let detail = Workload::new(workload.object).describe();
            Offer::new(Role::Name, field(workload.object), detail)
        })
        .collect()
}

fn can_scale(cursor: &Cursor, object: &Object) -> bool {
    cursor.object.kind == Kind::Vpa || Workload::new(object).has_replicas()
}

fn containers(
    navigator: &Navigator,
    cursor: &Cursor,
    instances: &[DocumentInstance],
) -> Vec<Offer> {
    let is_vpa = cursor.object.kind == Kind::Vpa;
    let all = navigator.containers(instances).into_iter();
    // A VPA sizes no init container, not even a sidecar.
    let sized = all.filter(|(_, _, container)| {
        !is_vpa || container.0.str_at("restartPolicy") != Some("Always")
    });
    let named = sized.filter_map(|(_, workload, container)| {
        Some(Offer::new(
            Role::Name,
            container.name()?,
            workload.describe(),
        ))
    });
    let mut offers: Vec<Offer> = named.collect();
    if is_vpa {
        offers.push(Offer::new(
            Role::Value,
            "*",
            "every container without an entry",
        ));
    }
    // A VPA takes one policy for each container, so the names in its other policies are left out.
    let policies = cursor
        .ancestor(2)
        .items()
        .iter()
        .filter(|policy| is_vpa && policy.key_span != cursor.ancestor(1).key_span);
    let taken: BTreeSet<&str> = policies
        .filter_map(|policy| policy.str_at("containerName"))
        .collect();
    offers.retain(|offer| !taken.contains(offer.text.as_str()));
    offers
}

/// Lists the ways to name an object from the cursor's file.
fn spellings(navigator: &Navigator, cursor: &Cursor, found: UnitObject) -> Vec<Offer> {
    let object = found.object;
    let origin = object.origin();
    let file = navigator.store().file(origin.file);
    let detail = format!(
        "{} in {}",
        object.kind_name(),
        paths::display(&file.source.path, navigator.base())
    );
    // In a template, only the same expression gives the same name in every release.
    if object.is_from_chart && navigator.is_template_of(found.unit) {
        let written = outline::read(origin.file, &file.source.text, origin.range().start, false);
        if let Some(expression) = written
            .str_at("metadata.name")
            .filter(|name| name.contains("{{"))
        {
            return vec![Offer::new(Role::Literal, expression, detail)];
        }
    }
    // kustomize renames the target of an HPA in step with its workload, and no other reference.
    let follows_renames = cursor.object.kind == Kind::Hpa;
    let mut offers = vec![Offer::new(Role::Name, object.original_name(), &detail)];
    if !(follows_renames && navigator.reads(found.unit)) {
        let detail = format!(
            "{detail}, as {} names it",
            found.unit.title(navigator.base())
        );
        if object.name() != object.original_name() {
            offers.push(Offer::new(Role::Name, object.name(), detail));
        }
        offers.reverse();
    }
    offers.retain(|offer| !offer.text.is_empty() && !offer.text.contains(UNKNOWN_MARK));
    offers
}
