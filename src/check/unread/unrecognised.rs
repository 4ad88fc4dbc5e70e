//! Autoscalers in text that was read, and that no rule took for one.

use rustc_hash::FxHashSet;

use super::gaps;
use crate::check::hits::Hit;
use crate::deploy::{Unit, Workspace};
use crate::load::{Mentions, Proof, Store, declarations};
use crate::model::{BuiltIn, Kind, Object, autoscaler_kinds};
use crate::render::Cause;
use crate::render::helm::UNKNOWN_MARK;
use crate::rules::input::not_checked::{self, Gap};
use crate::source::Span;
use crate::yaml::Node;

pub fn find<'a>(store: &Store, workspace: &Workspace, units: &[&'a Unit]) -> Vec<(&'a Unit, Hit)> {
    let mut hits = Vec::new();
    let mut searched = FxHashSet::default();
    for &unit in units {
        let mut add = |gap: Option<Gap>, span: Span, detail: Option<&str>| {
            hits.extend(
                gap.map(|gap| (unit, Hit::new(&not_checked::RULE, gap.draft(span, detail)))),
            );
        };
        for passed in unit
            .passed_over()
            .iter()
            .filter(|passed| passed.is_validated)
        {
            if passed.proof == Proof::Name {
                add(Some(gaps::FRAGMENT), passed.kind, None);
            } else if store.file(passed.origin.file).is_named {
                add(
                    Some(gaps::PASSED_OVER),
                    passed.kind,
                    Some(&format!("it is {}", passed.purpose)),
                );
            }
        }
        if !unit.releases().is_empty() && !unit.lacks_values_or_dependency() {
            let autoscalers = unit
                .objects()
                .iter()
                .filter(|object| object.kind.is_autoscaler());
            for value in
                autoscalers.filter_map(|autoscaler| unknown_setting(autoscaler.node.get("spec")?))
            {
                add(Some(gaps::UNKNOWN_SETTING), value.head(), None);
            }
        }
        for object in unit
            .objects()
            .iter()
            .filter(|object| object.kind == Kind::Other)
        {
            let mentions = store.file(object.origin().file).mentions();
            if !mentions.intersects(Mentions::AUTOSCALER | Mentions::STACK) {
                continue;
            }
            if let Some(api_version) = unknown_api_version(unit, object) {
                add(gaps::of(Cause::Placeholder), api_version, None);
            } else if may_embed(store, workspace, object) && searched.insert(object.origin()) {
                for kind in embedded_autoscalers(store, object) {
                    add(gaps::of(Cause::Embedded), kind, None);
                }
            }
        }
    }
    hits
}

/// The first value that rendering left unknown, as one from `lookup` or from a cluster generator is. An unknown name
/// still equals itself, so it is checked.
fn unknown_setting(node: &Node) -> Option<&Node> {
    let is_unknown = node.is_masked()
        || node
            .text()
            .is_some_and(|text| text.starts_with(UNKNOWN_MARK));
    if is_unknown && node.key != "name" {
        Some(node)
    } else {
        node.children().iter().find_map(unknown_setting)
    }
}

/// Under an unknown `apiVersion`, an autoscaler's kind could be any vendor's. A chart whose dependency or values are
/// out of sight has a finding for that.
fn unknown_api_version(unit: &Unit, object: &Object) -> Option<Span> {
    let api_version = object.node.get("apiVersion").filter(|node| node.unknown)?;
    let is_autoscaler = autoscaler_kinds().any(|known| known.name == object.kind_name());
    (is_autoscaler && !unit.lacks_values_or_dependency()).then(|| api_version.head())
}

/// An OpenShift Template, a Crossplane composition, a Kyverno policy or an Ansible task may. The objects in a chart's
/// values are checked when the chart renders them.
fn may_embed(store: &Store, workspace: &Workspace, object: &Object) -> bool {
    let file = object.origin().file;
    !object.is_from_chart
        && (BuiltIn::of(object.api_version(), object.kind_name()).is_none()
            || object.kind_name() == "ConfigMap")
        && !store.file(file).parsed().is_template
        && workspace.releases_reading(file).is_empty()
        && !workspace.is_expectation(store, file)
}

fn embedded_autoscalers(store: &Store, object: &Object) -> Vec<Span> {
    let origin = object.origin();
    let own_kind = object
        .node
        .get("kind")
        .map(|kind| kind.span.range())
        .unwrap_or_default();
    let declared = declarations::autoscalers(store.text(origin)).into_iter();
    let in_file =
        declared.map(|kind| origin.start as usize + kind.start..origin.start as usize + kind.end);
    in_file
        .filter(|kind| !own_kind.contains(&kind.start))
        .map(|kind| Span::new(origin.file, kind))
        .collect()
}
