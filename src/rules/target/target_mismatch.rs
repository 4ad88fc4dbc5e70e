//! Reports an autoscaler that misses the workload that it was probably meant for.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::deploy::{Search, UnitKind, UnitObject};
use crate::model::{Target, is_built_in_group};
use crate::render::Unrendered;
use crate::render::helm::disabled_workloads;
use crate::rules::prelude::*;
use crate::suggest::{differs_by_affix, is_typo};

pub static RULE: Rule = Rule {
    id: "target-mismatch",
    severity: Warning,
    summary: "The target is not there, and a workload very like it is",
    why: "The cluster accepts an autoscaler whose target does not exist, and the autoscaler then \
          does nothing. This is reported in four cases. First, a workload has the same name but \
          another kind, API group or namespace, or has nearly the same name. Second, kustomize \
          renamed the workload but not the reference to it. Third, the release switches off the \
          subchart that makes the workload. Fourth, a Rollout has taken over the target \
          Deployment. Nothing is reported if a chart or an unread file may hold the target, or if \
          it is named after a custom resource, as `prometheus-main` is after Prometheus `main`.",
    example: &[
        "
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}",
        NEXT,
        DEPLOYMENT,
    ],
    checks: &[Check::WithNeighbours(WITH_TARGET, |neighbours, out| {
        out.extend(find_mismatch(neighbours))
    })],
};

pub fn find_mismatch(neighbours: &Neighbours) -> Option<Draft> {
    let target = neighbours
        .target
        .filter(|target| target.is_literal() && neighbours.miscased(target).is_none())?;
    if neighbours.finds_target {
        return taken_over_by_rollout(neighbours, &target);
    }
    renamed_by_kustomize(neighbours, &target).or_else(|| near_miss(neighbours, &target))
}

fn taken_over_by_rollout(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let rollout = neighbours
        .lookup
        .rollouts_using(neighbours.found.filter(|_| target.kind == "Deployment")?)
        .next()?
        .object;
    let message = format!(
        "Rollout {} runs the pods of this Deployment, so the {} does not reach them",
        rollout.qualified_name(),
        neighbours.noun()
    );
    let draft = Draft::at(kind_node(target), message).related_to(
        rollout.node.at("spec.workloadRef")?,
        "it takes the template",
    );
    Some(draft.help(format!(
        "target `{}` Rollout `{}`",
        rollout.api_version(),
        rollout.name()
    )))
}

fn renamed_by_kustomize(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let workload = neighbours
        .lookup
        .renamed_from(neighbours.placed, target.name)
        .find(|renamed| renamed.object.kind_name() == target.kind)?
        .object;
    let message = format!(
        "kustomize renames {} `{}` to `{}`, and leaves this reference as it is",
        target.kind,
        target.name,
        workload.name()
    );
    let mut draft = Draft::at(target.name_node, message);
    if let Some(former) = workload
        .former_ids
        .iter()
        .rfind(|former| former.name == target.name)
    {
        draft
            .related
            .push((former.changed_at, "renamed here".into()));
    }
    let autoscaler = neighbours.placed.object;
    Some(draft.help(format!(
        "add a `nameReference` configuration for `{}/name` of {}, or patch the name",
        Target::field_of(autoscaler.kind)?.replace('.', "/"),
        autoscaler.kind_name()
    )))
}

/// Looks for a workload that resembles the missing target. Gives `None` if the target may exist
/// after all, in another unit or in something that could not be read.
fn near_miss(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let lookup = neighbours.lookup;
    let placed = neighbours.placed;
    let store = neighbours.subject.store;
    let is_target =
        |object: &Object| object.kind_name() == target.kind && object.name() == target.name;
    let namesakes = lookup.named_in_unit(placed, target.name);
    let own_origins = LazyCell::new(|| {
        namesakes
            .iter()
            .map(|own| own.object.origin())
            .collect::<FxHashSet<_>>()
    });
    let is_elsewhere = |namesake: &UnitObject| {
        // One in this unit is among `namesakes`, and one in another release of the same chart does
        // not help this release.
        !namesake.is_in_unit_of(&placed)
            && !namesake.unit.has_chart_of(placed.unit)
            && !own_origins.contains(&namesake.object.origin())
    };
    let too_many = || {
        lookup.note_bound(placed, Search::SimilarNames);
        None
    };
    let bound = Search::SimilarNames.bound();
    if placed.object.beside_missing_file
        || lookup.has_unknown_workload(placed)
        || placed.unit.may_hide_workload(store, target.name)
    {
        return None;
    }
    if namesakes.len() > bound {
        return too_many();
    }
    if let Some(draft) = in_another_group(neighbours, target) {
        return Some(draft);
    }
    if lookup
        .bounded(
            placed,
            Search::SimilarNames,
            lookup.named_anywhere(target.kind, target.name).iter(),
        )
        .any(is_elsewhere)
    {
        return None;
    }
    if let Some(draft) = in_disabled_subchart(neighbours, target) {
        return Some(draft);
    }
    let mut candidates: Vec<&Object> = namesakes
        .iter()
        .copied()
        .chain(lookup.named(placed, target.name))
        .map(|namesake| namesake.object)
        .collect();
    if let UnitKind::LeftOut { siblings, .. } = &placed.unit.kind {
        if siblings.len() > bound {
            return too_many();
        }
        let files = || siblings.iter().map(|&id| store.file(id));
        candidates.extend(files().flat_map(|file| &file.content().objects));
        if files().any(|file| Unrendered::of_file(file).is_some())
            || candidates
                .iter()
                .any(|object| is_target(object) || object.kind == Kind::HelmRelease)
        {
            return None;
        }
    } else if lookup.has_too_many(placed, Kind::Workload) {
        lookup.note_bound(placed, Search::SimilarNames);
    } else {
        let is_similar = |workload: &UnitObject| {
            if workload.is_in_unit_of(&placed) {
                is_alike(workload.object, target) || is_prefixed_namesake(workload.object, target)
            } else {
                // A chart in another unit may well create a workload with a related name.
                is_alike(workload.object, target) && !neighbours.add_ons.has_charts()
            }
        };
        let is_vertical = |autoscaler: &UnitObject| autoscaler.object.kind == Kind::Vpa;
        let has_own_autoscaler = |workload: &UnitObject| {
            lookup
                .autoscalers_of(placed, workload.object.name(), |other| {
                    is_vertical(other) == is_vertical(&placed)
                })
                .next()
                .is_some()
        };
        candidates.extend(
            lookup
                .of_kind(placed, Kind::Workload, is_similar)
                .filter(|workload| !has_own_autoscaler(workload))
                .map(|workload| workload.object),
        );
    }
    let is_usable = |candidate: &&&Object| {
        candidate.kind == Kind::Workload && !candidate.uncertain && !candidate.name_node().unknown
    };
    let likeness = |candidate: &Object| {
        (
            candidate.name() == target.name,
            candidate.kind_name() == target.kind,
        )
    };
    // Candidates with the target's name are tried first, and then those of its kind. The first
    // usually fits, so the others are not sorted.
    [(true, true), (true, false), (false, true), (false, false)]
        .into_iter()
        .flat_map(|wanted| {
            let usable = candidates.iter().filter(is_usable);
            usable.filter(move |candidate| likeness(candidate) == wanted)
        })
        .find_map(|candidate| describe_near_miss(neighbours, target, candidate))
        .filter(|_| {
            !lookup
                .name_uses
                .is_operators_name(store, placed.unit, target.name)
        })
}

/// Reports a built-in kind of which another vendor has a twin, as Kruise has of the StatefulSet, if
/// the reference names the one and every workload of that name is the other.
fn in_another_group(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let lookup = neighbours.lookup;
    let placed = neighbours.placed;
    let written = target.node.get("apiVersion");
    if target.built_in().is_none() || written.is_some_and(|node| node.unknown) {
        return None;
    }
    let is_vpa = placed.object.kind == Kind::Vpa;
    let group = target.group().filter(|group| !is_built_in_group(group));
    // `target-kind-unsupported` reports a VPA that names the twin.
    if is_vpa && group.is_some() {
        return None;
    }
    let has_named_group = |namesake: &UnitObject| match group {
        Some(group) => namesake.object.group() == group,
        None => is_built_in_group(namesake.object.group()),
    };
    let anywhere = lookup.named_anywhere(target.kind, target.name).iter();
    if lookup
        .bounded(placed, Search::SimilarNames, anywhere)
        .any(has_named_group)
    {
        return None;
    }
    let twin = lookup
        .named(placed, target.name)
        .map(|namesake| namesake.object)
        .find(|namesake| namesake.kind_name() == target.kind && !namesake.uncertain)?;
    let message = format!(
        "there is no {} in `{}`, so this {} does nothing",
        neighbours.target_title(),
        target.api_version().or(target.built_in())?,
        neighbours.noun()
    );
    let help = if is_vpa {
        format!(
            "a VPA finds only the built-in {}, whatever its `apiVersion` says; size this one by hand",
            target.kind
        )
    } else {
        format!("write `apiVersion: {}`", twin.api_version())
    };
    let label = format!("this one is in `{}`", twin.api_version());
    let draft = Draft::at(written.unwrap_or(kind_node(target)), message);
    Some(draft.related_to(twin.name_node(), label).help(help))
}

fn in_disabled_subchart(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let unit = neighbours.placed.unit;
    // Exploring switches on only the autoscaler, whose user would switch on the subchart too.
    if unit.is_explored() {
        return None;
    }
    let store = neighbours.subject.store;
    let releases = unit.releases().iter();
    let disabled = releases
        .flat_map(|rendered| disabled_workloads(store, rendered))
        .find(|disabled| {
            target.has_kind(disabled.workload.kind_name())
                && disabled.workload.name() == target.name
        })?;
    let noun = neighbours.noun();
    let message = format!(
        "the release switches off the subchart `{}`, which makes {}, so this {noun} does nothing",
        disabled.subchart,
        neighbours.target_title()
    );
    let mut draft = Draft::at(target.name_node, message);
    let label = "this switches the subchart off".into();
    draft.related.push((disabled.condition, label));
    Some(draft.help(format!(
        "set `{}: true`, or render the {noun} only when that is set",
        disabled.switch
    )))
}

/// Gives the node of the target's kind. A ScaledObject may leave the kind out, and then this gives
/// the node of the name.
fn kind_node<'a>(target: &Target<'a>) -> &'a Node {
    target.node.get("kind").unwrap_or(target.name_node)
}

/// Tells whether the workload has the target's kind and a similar name.
fn is_alike(workload: &Object, target: &Target) -> bool {
    workload.kind_name() == target.kind
        && (is_typo(target.name, workload.name())
            || differs_by_affix(target.name, workload.name())
            || (workload.is_from_chart && lacks_one_word(target.name, workload.name())))
}

/// Tells whether `short` is `long` without one of its words, as `shop-images` is for
/// `shop-pool-images`. This happens when two templates build the same name in different ways.
fn lacks_one_word(short: &str, long: &str) -> bool {
    let words: Vec<&str> = long.split('-').collect();
    let without = |index| words[..index].iter().chain(&words[index + 1..]).copied();
    words.len() < 16 && (0..words.len()).any(|index| short.split('-').eq(without(index)))
}

/// Tells whether the target's name is the workload's name with a prefix, as `shop-redis` is for
/// `redis`.
///
/// If the kinds differ as well, no other difference in the name is close enough. Words after a name
/// make it another workload, as in `redis-exporter`.
fn is_prefixed_namesake(workload: &Object, target: &Target) -> bool {
    target.built_in().is_some()
        && target
            .name
            .strip_suffix(workload.name())
            .is_some_and(|prefix| prefix.ends_with('-'))
}

fn describe_near_miss(
    neighbours: &Neighbours,
    target: &Target,
    candidate: &Object,
) -> Option<Draft> {
    let autoscaler = neighbours.placed.object;
    let noun = neighbours.noun();
    let states_namespace = |object: &Object| object.node.str_at("metadata.namespace").is_some();
    let namespaces_differ = autoscaler
        .namespace()
        .zip(candidate.namespace())
        .is_some_and(|(ours, theirs)| ours != theirs);
    let (node, help) = match (
        candidate.name() == target.name,
        candidate.kind_name() == target.kind,
        namespaces_differ,
    ) {
        (true, true, true) if states_namespace(autoscaler) && states_namespace(candidate) => (
            autoscaler.node.at("metadata.namespace")?,
            format!("put the {noun} in the workload's namespace"),
        ),
        (true, false, false) => (
            kind_node(target),
            format!(
                "write `kind: {}` and `apiVersion: {}`",
                candidate.kind_name(),
                candidate.api_version()
            ),
        ),
        (false, true, false) if is_alike(candidate, target) => (
            target.name_node,
            format!("did you mean `{}`?", candidate.name()),
        ),
        (false, false, false) if is_prefixed_namesake(candidate, target) => (
            target.name_node,
            format!(
                "did you mean {} `{}`?",
                candidate.kind_name(),
                candidate.name()
            ),
        ),
        _ => return None,
    };
    let draft = Draft::at(
        node,
        format!(
            "there is no {}, so this {noun} does nothing",
            neighbours.target_title()
        ),
    );
    Some(
        draft
            .related_to(
                candidate.name_node(),
                format!(
                    "there is {} {}",
                    candidate.kind_name(),
                    candidate.qualified_name()
                ),
            )
            .help(help),
    )
}
