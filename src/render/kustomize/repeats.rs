//! Finds objects that a kustomization has twice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accumulation::Accumulation;
use super::{BuildProblem, identity};
use crate::model::Object;
use crate::source::Span;
use crate::yaml::Node;

/// Keeps one copy of whatever comes in twice through a shared base. For each base, `bases` holds
/// the position of its first object and the span of the entry that lists it.
pub fn drop_repeats(all: &mut Accumulation, bases: &[(usize, Span)]) {
    all.settle();
    let mut seen = FxHashSet::default();
    let mut blamed = FxHashSet::default();
    let mut index = 0;
    all.objects.retain(|object| {
        // A step that was not run may have given each copy a name of its own.
        let is_new = object.uncertain || seen.insert((object.origin(), object.describe()));
        let bases_begun = bases.partition_point(|(first, _)| *first <= index);
        let (_, entry) = bases[bases_begun.saturating_sub(1)];
        if !is_new && !object.is_from_chart && blamed.insert(entry) {
            all.errors
                .push(BuildProblem::Repeated(object.describe()).at(entry));
        }
        index += 1;
        is_new
    });
    let mut seen = FxHashSet::default();
    all.errors.retain(|error| seen.insert(error.clone()));
    let mut seen = FxHashSet::default();
    all.unrendered
        .retain(|unrendered| seen.insert(unrendered.clone()));
    let mut seen = FxHashSet::default();
    all.deleted_autoscalers
        .retain(|object| seen.insert(object.origin()));
}

/// Reports objects that have the same API version, kind, namespace and name. Two autoscalers whose
/// specs differ are left to the rule that also finds them in charts.
pub fn find_duplicates(all: &mut Accumulation) {
    let mut first_by_id = FxHashMap::default();
    let is_known = |object: &&Object| {
        object.is_manifest()
            && !object.is_from_chart
            && !object.uncertain
            && object.name_node().as_str().is_some()
    };
    for object in all.objects.iter().filter(is_known) {
        let id = (
            object.api_version(),
            object.kind_name(),
            identity::namespace_of(object),
            object.name(),
        );
        let first = *first_by_id.entry(id).or_insert(object);
        let spec = |object: &Object| object.node.get("spec").map(Node::to_json);
        if !std::ptr::eq(first, object)
            && (!object.kind.is_autoscaler() || spec(first) == spec(object))
        {
            let problem = BuildProblem::Duplicate(object.describe(), first.name_node().span);
            all.errors.push(problem.at(object.name_node().span));
        }
    }
}
