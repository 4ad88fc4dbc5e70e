//! The names that the repository has for a target, a container or an authentication.

use std::collections::BTreeSet;

use super::offer::{Offer, Role};
use crate::deploy::UnitObject;
use crate::lsp::cursor::Cursor;
use crate::lsp::links::Link;
use crate::lsp::outline;
use crate::model::{Kind, Object, Workload, built_in_workloads};
use crate::query::{Instance, Navigator};
use crate::render::helm::UNKNOWN_MARK;
use crate::source::paths;

pub fn names(navigator: &Navigator, cursor: &Cursor) -> Vec<Offer> {
    let Some(link) = Link::at(cursor.object.kind, &cursor.keys()) else {
        return Vec::new();
    };
    let instances = navigator.instances(&cursor.object);
    let sibling = |key| {
        cursor
            .ancestor(1)
            .str_at(key)
            .filter(|it| !it.is_empty() && !it.contains("{{"))
    };
    let spellings = |(_, found): (usize, UnitObject)| spellings(navigator, cursor, found);
    match (link, cursor.node().key.as_str()) {
        (Link::Container, _) => containers(navigator, cursor, &instances),
        (Link::Authentication, "name") => {
            let kind = sibling("kind").unwrap_or("TriggerAuthentication");
            navigator
                .authentications(&instances, kind)
                .into_iter()
                .flat_map(spellings)
                .collect()
        }
        (Link::Target, "name") => {
            let kind = sibling("kind");
            let mut workloads = navigator.workloads(&instances, kind);
            workloads.retain(|(_, it)| can_scale(cursor, it.object));
            workloads.into_iter().flat_map(spellings).collect()
        }
        (Link::Target, key @ ("kind" | "apiVersion")) => {
            let is_kind = key == "kind";
            let mut workloads =
                navigator.workloads(&instances, sibling("kind").filter(|_| !is_kind));
            workloads.extend(
                navigator
                    .scalable_resources(&instances)
                    .into_iter()
                    .filter(|_| is_kind),
            );
            workloads.retain(|(_, it)| can_scale(cursor, it.object));
            workloads.sort_by_key(|(_, it)| {
                !it.object
                    .ids()
                    .any(|(name, _)| Some(name) == sibling("name"))
            });
            let present = workloads.iter().map(|(_, it)| {
                let text = if is_kind {
                    it.object.kind_name()
                } else {
                    it.object.api_version()
                };
                Offer::new(Role::Name, text, Workload::new(it.object).describe())
            });
            let built_in = built_in_workloads().filter(|it| match is_kind {
                true => {
                    cursor.object.kind == Kind::Vpa
                        || !matches!(it.name, "DaemonSet" | "Job" | "CronJob")
                }
                false => sibling("kind").is_none_or(|kind| kind == it.name),
            });
            present
                .chain(
                    built_in.map(|it| Offer::value(if is_kind { it.name } else { it.api_version })),
                )
                .collect()
        }
        _ => Vec::new(),
    }
}

fn can_scale(cursor: &Cursor, object: &Object) -> bool {
    cursor.object.kind == Kind::Vpa || Workload::new(object).has_replicas()
}

fn containers(navigator: &Navigator, cursor: &Cursor, instances: &[Instance]) -> Vec<Offer> {
    let is_vpa = cursor.object.kind == Kind::Vpa;
    let all = navigator.containers(instances).into_iter();
    // A VPA sizes no init container, not even a sidecar.
    let sized = all.filter(|(_, _, it)| !is_vpa || it.0.str_at("restartPolicy") != Some("Always"));
    let named = sized.filter_map(|(_, workload, it)| {
        Some(Offer::new(Role::Name, it.name()?, workload.describe()))
    });
    let wildcard = is_vpa.then(|| Offer::new(Role::Value, "*", "every container without an entry"));
    let mut offers: Vec<Offer> = named.chain(wildcard).collect();
    // A VPA takes one policy for each container.
    let policies = cursor
        .ancestor(2)
        .items()
        .iter()
        .filter(|it| is_vpa && it.key_span != cursor.ancestor(1).key_span);
    let taken: BTreeSet<&str> = policies
        .filter_map(|it| it.str_at("containerName"))
        .collect();
    offers.retain(|it| !taken.contains(it.text.as_str()));
    offers
}

/// The ways to name an object from the cursor's file.
fn spellings(navigator: &Navigator, cursor: &Cursor, found: UnitObject) -> Vec<Offer> {
    let (object, origin) = (found.object, found.object.origin());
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
            .filter(|it| it.contains("{{"))
        {
            return vec![Offer::new(Role::Literal, expression, detail)];
        }
    }
    // kustomize renames the target of an HPA in step with its workload, and no other reference.
    let follows = cursor.object.kind == Kind::Hpa;
    let mut offers = vec![Offer::new(Role::Name, object.original_name(), &detail)];
    if !(follows && navigator.reads(found.unit)) {
        let detail = format!(
            "{detail}, as {} names it",
            found.unit.title(navigator.base())
        );
        offers.extend(
            (object.name() != object.original_name())
                .then(|| Offer::new(Role::Name, object.name(), detail)),
        );
        offers.reverse();
    }
    offers.retain(|it| !it.text.is_empty() && !it.text.contains(UNKNOWN_MARK));
    offers
}
