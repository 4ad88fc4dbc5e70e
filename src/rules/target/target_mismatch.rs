use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::deploy::{Search, UnitKind, UnitObject};
use crate::model::Target;
use crate::render::Unrendered;
use crate::rules::prelude::*;
use crate::suggest::{differs_by_affix, is_typo};

pub static RULE: Rule = Rule {
    id: "target-mismatch",
    severity: Warning,
    summary: "The target is not there, and a workload very like it is",
    why: "An autoscaler without a target is accepted and does nothing. It is reported when a workload has the same \
          name under another kind or namespace, or nearly the same name; when kustomize renamed the \
          workload and not the reference; and when a Rollout has taken the Deployment over. It is quiet \
          where a chart or an unread file may hold the target.",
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
        out.extend(mismatch(neighbours))
    })],
};

pub fn mismatch(neighbours: &Neighbours) -> Option<Draft> {
    let target = neighbours
        .target
        .filter(|it| it.is_literal() && neighbours.miscased(it).is_none())?;
    if neighbours.finds_target {
        return taken_over(neighbours, &target);
    }
    renamed(neighbours, &target).or_else(|| near_miss(neighbours, &target))
}

fn taken_over(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let rollout = neighbours
        .lookup
        .borrowers_of(neighbours.found.filter(|_| target.kind == "Deployment")?)
        .next()?
        .object;
    let message = format!(
        "Rollout {} runs the pods of this Deployment, so the {} does not reach them",
        rollout.qualified_name(),
        neighbours.noun()
    );
    let draft = Draft::at(kind_node(target), message).also(
        rollout.node.at("spec.workloadRef")?,
        "it takes the template",
    );
    Some(draft.help(format!(
        "target `{}` Rollout `{}`",
        rollout.api_version(),
        rollout.name()
    )))
}

fn renamed(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let workload = neighbours
        .lookup
        .renamed_from(neighbours.placed, target.name)
        .find(|it| it.object.kind_name() == target.kind)?
        .object;
    let message = format!(
        "kustomize renames {} `{}` to `{}`, and leaves this reference as it is",
        target.kind,
        target.name,
        workload.name()
    );
    let mut draft = Draft::at(target.name_node, message);
    draft.related.extend(
        workload
            .former_ids
            .iter()
            .rfind(|it| it.name == target.name)
            .map(|it| (it.changed_at, "renamed here".into())),
    );
    let autoscaler = neighbours.placed.object;
    Some(draft.help(format!(
        "add a `nameReference` configuration for `{}/name` of {}, or patch the name",
        Target::field_of(autoscaler.kind)?.replace('.', "/"),
        autoscaler.kind_name()
    )))
}

fn near_miss(neighbours: &Neighbours, target: &Target) -> Option<Draft> {
    let (lookup, placed, store) = (
        neighbours.lookup,
        neighbours.placed,
        neighbours.subject.store,
    );
    let is_target = |it: &Object| it.kind_name() == target.kind && it.name() == target.name;
    let namesakes = lookup.named_in_unit(placed, target.name);
    let own_origins = LazyCell::new(|| {
        namesakes
            .iter()
            .map(|own| own.object.origin())
            .collect::<FxHashSet<_>>()
    });
    let is_elsewhere = |it: &UnitObject| {
        // That another release of the chart has the target does not help this one.
        (it.is_in_unit_of(&placed) || !it.unit.has_chart_of(placed.unit))
            && !own_origins.contains(&it.object.origin())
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
    let mut candidates: Vec<&Object> = namesakes
        .iter()
        .copied()
        .chain(lookup.named(placed, target.name))
        .map(|it| it.object)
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
                .any(|it| is_target(it) || it.kind == Kind::HelmRelease)
        {
            return None;
        }
    } else if lookup.has_too_many(placed, Kind::Workload) {
        lookup.note_bound(placed, Search::SimilarNames);
    } else {
        // A chart in another unit may well make a workload of a related name.
        let is_similar = |it: &UnitObject| match it.is_in_unit_of(&placed) {
            true => is_alike(it.object, target) || is_prefixed_namesake(it.object, target),
            false => is_alike(it.object, target) && !neighbours.add_ons.has_charts(),
        };
        let is_vertical = |it: &UnitObject| it.object.kind == Kind::Vpa;
        let has_its_own = |it: &UnitObject| {
            lookup
                .autoscalers_of(placed, it.object.name(), |other| {
                    is_vertical(other) == is_vertical(&placed)
                })
                .next()
                .is_some()
        };
        candidates.extend(
            lookup
                .of_kind(placed, Kind::Workload, is_similar)
                .filter(|it| !has_its_own(it))
                .map(|it| it.object),
        );
    }
    candidates.retain(|it| it.kind == Kind::Workload && !it.uncertain && !it.name_node().unknown);
    candidates.sort_by_key(|it| (it.name() != target.name, it.kind_name() != target.kind));
    candidates
        .iter()
        .find_map(|candidate| describe(neighbours, target, candidate))
}

/// A ScaledObject may leave the kind out.
fn kind_node<'a>(target: &Target<'a>) -> &'a Node {
    target.node.get("kind").unwrap_or(target.name_node)
}

fn is_alike(workload: &Object, target: &Target) -> bool {
    workload.kind_name() == target.kind
        && (is_typo(target.name, workload.name())
            || differs_by_affix(target.name, workload.name())
            || (workload.is_from_chart && lacks_one_word(target.name, workload.name())))
}

/// `shop-images` for `shop-pool-images`, as when two templates build one name in different ways.
fn lacks_one_word(short: &str, long: &str) -> bool {
    let words: Vec<&str> = long.split('-').collect();
    let without = |index| words[..index].iter().chain(&words[index + 1..]).copied();
    words.len() < 16 && (0..words.len()).any(|index| short.split('-').eq(without(index)))
}

/// `shop-redis` for `redis`. Under another kind too, only this is close enough: words after a name
/// make it another workload, as `redis-exporter` is.
fn is_prefixed_namesake(workload: &Object, target: &Target) -> bool {
    target.built_in().is_some()
        && target
            .name
            .strip_suffix(workload.name())
            .is_some_and(|it| it.ends_with('-'))
}

fn describe(neighbours: &Neighbours, target: &Target, candidate: &Object) -> Option<Draft> {
    let (autoscaler, noun) = (neighbours.placed.object, neighbours.noun());
    let is_literal = |it: &Object| it.node.str_at("metadata.namespace").is_some();
    let is_apart = autoscaler
        .namespace()
        .zip(candidate.namespace())
        .is_some_and(|(ours, theirs)| ours != theirs);
    let (node, help) = match (
        candidate.name() == target.name,
        candidate.kind_name() == target.kind,
        is_apart,
    ) {
        (true, true, true) if is_literal(autoscaler) && is_literal(candidate) => (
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
            .also(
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
