//! Finds the autoscalers that are in readable text, but that no rule recognised or could check in
//! full.

use rustc_hash::FxHashSet;

use super::{gaps, operators};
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
        let mut report_gap = |gap: Option<Gap>, span: Span, detail: Option<&str>| {
            if let Some(gap) = gap {
                hits.push((unit, Hit::new(&not_checked::RULE, gap.draft(span, detail))));
            }
        };
        for passed in unit
            .passed_over()
            .iter()
            .filter(|passed| passed.is_validated)
        {
            if passed.proof == Proof::Name {
                report_gap(Some(gaps::FRAGMENT), passed.kind, None);
            } else if passed.proof == Proof::Recording {
                report_gap(Some(gaps::RECORDING), passed.kind, None);
            } else if store.file(passed.origin.file).is_named {
                report_gap(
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
                report_gap(Some(gaps::UNKNOWN_SETTING), value.head(), None);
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
            for key in operators::autoscaler_settings(object) {
                report_gap(Some(gaps::MADE_BY_OPERATOR), key, None);
            }
            if let Some(api_version) = unknown_api_version(unit, object) {
                report_gap(gaps::of(Cause::Placeholder), api_version, None);
            } else if may_embed(store, workspace, object) && searched.insert(object.origin()) {
                for kind in embedded_autoscalers(store, object) {
                    report_gap(gaps::of(Cause::Embedded), kind, None);
                }
            }
        }
    }
    hits
}

/// Finds the first value that rendering left unknown, such as one from `lookup` or from a cluster
/// generator. A name does not count: an unknown name still equals itself, so the rules can check
/// it.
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

/// Gives the span of an unknown `apiVersion` on an object with the kind of an autoscaler, since
/// that kind could then be any vendor's. A chart whose dependency or values are out of sight is
/// left out, because it already has a finding for that.
fn unknown_api_version(unit: &Unit, object: &Object) -> Option<Span> {
    let api_version = object.node.get("apiVersion").filter(|node| node.unknown)?;
    let is_autoscaler = autoscaler_kinds().any(|known| known.name == object.kind_name());
    (is_autoscaler && !unit.lacks_values_or_dependency()).then(|| api_version.head())
}

/// Tells whether the object may have an autoscaler inside it, as an OpenShift Template, a
/// Crossplane composition, a Kyverno policy or an Ansible task may. The objects in a chart's values
/// do not count, since they are checked when the chart renders them.
fn may_embed(store: &Store, workspace: &Workspace, object: &Object) -> bool {
    let file = object.origin().file;
    !object.is_from_chart
        && (BuiltIn::of(object.api_version(), object.kind_name()).is_none()
            || object.kind_name() == "ConfigMap")
        && !store.file(file).parsed().is_template
        && workspace.releases_reading(file).is_empty()
        && !workspace.is_expectation(store, file)
}

/// Gives the span of the kind of each autoscaler that is declared inside the object.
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
