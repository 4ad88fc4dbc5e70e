//! Reports a Helm value that is meant for autoscaling and has no effect on what the chart renders.

use crate::render::helm::{
    Release, ReleaseBasis, RenderedRelease, SwitchedOff, UnusedValues, bounds_without_switch,
    unused_values,
};
use crate::render::{Cause, Renderer};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "chart-value-unused",
    severity: Warning,
    summary: "A value that is meant for autoscaling has no effect",
    why: "Helm accepts any key in a values file without complaint. A misspelt key, a block at the \
          wrong depth or a switch that no template reads therefore leaves the default in place. So \
          does a 0 that goes through `default`, which treats 0 as unset: `0 | default 1` renders \
          1. Bounds have no effect either if the chart's switch is off by default, and a release \
          whose values are all in sight never mentions it. Nothing is reported for a block that is \
          switched off on purpose, for a file that another chart \
          reads too, or if a missing dependency, `tpl` or a function might read the value.",
    example: &[
        CHART,
        "
 # file: web/values.yaml
 autoscaling:
-  minReplica: 4
+  minReplicas: 4
 # file: web/templates/hpa.yaml",
        HPA,
        "
   minReplicas: {{ .Values.autoscaling.minReplicas | default 1 }}",
    ],
    checks: &[Check::Unit(check)],
};

/// The most keys that a message lists. A longer list would be no help.
const MOST_LISTED: usize = 8;

fn check(view: &UnitView, out: &mut Drafts) {
    for rendered in view.unit.releases() {
        let release = &rendered.release;
        let report = &rendered.report;
        // A key may be unread only because a template stopped early. That template has a finding of
        // its own.
        if !report.is_unread && report.faults.iter().all(|fault| !fault.is_in_autoscaler) {
            for block in unused_values(view.store, &release.with_settings_as_map()) {
                if !is_read_by_another_chart(view, release, block.entries[0]) {
                    out.push(describe_unused(release, &block));
                }
            }
        }
        if is_fully_known(view, rendered) {
            for block in bounds_without_switch(view.store, release) {
                if !serves_another(view, release, &block) && !changes_output(view, release, &block)
                {
                    out.push(describe_switched_off(&block));
                }
            }
        }
        // A 0 in the chart's own values is left out, because it often means that the template
        // should choose.
        for (zero, action, replacement) in report
            .replaced_zeros
            .iter()
            .filter(|(zero, ..)| Some(zero.file) != release.chart.values)
        {
            let mut draft = Draft::in_text(
                *zero,
                format!("this 0 has no effect: the template renders {replacement}"),
            );
            draft
                .related
                .push((*action, "`default` takes 0 for unset".into()));
            out.push(draft.help(
                "in the template, test the key with `hasKey` or `kindIs \"invalid\"` in place of `default`",
            ));
        }
    }
}

/// Tells whether all values of the release are in sight, and all its templates ran.
fn is_fully_known(view: &UnitView, rendered: &RenderedRelease) -> bool {
    matches!(rendered.release.basis, ReleaseBasis::Declared)
        && !rendered.release.has_hidden_values()
        && !rendered.report.is_unread
        && rendered.report.faults.is_empty()
        && !view
            .unit
            .unrendered()
            .iter()
            .any(|part| part.cause == Cause::UnknownAutoscaler)
}

/// Tells whether the bounds change the output in spite of the switch. Some charts take the fixed
/// replica count from one, and some have a second autoscaler that uses them.
fn changes_output(view: &UnitView, release: &Release, block: &SwitchedOff) -> bool {
    let output = |release: &Release| -> Vec<_> {
        let objects = release.render(view.store).objects;
        objects.iter().map(|object| object.node.to_json()).collect()
    };
    output(release) != output(&block.with_default_bounds(view.store, release))
}

/// Tells whether another release may switch these bounds on, as when all stages share one file.
fn serves_another(view: &UnitView, release: &Release, block: &SwitchedOff) -> bool {
    block.bounds.iter().any(|(_, bound)| {
        let others = view.workspace.releases_reading(bound.span.file);
        let unseen = &view.workspace.values_of_unseen_charts;
        unseen.contains_key(&bound.span.file)
            || others
                .iter()
                .any(|other| block.may_serve(view.store, &other.release, &release.chart))
    })
}

fn describe_switched_off(block: &SwitchedOff) -> Draft {
    let switch = block.switch_path();
    let mut paths: Vec<_> = block
        .bounds
        .iter()
        .map(|(key, _)| block.path_of(key))
        .collect();
    paths.sort();
    paths.dedup();
    let verb = if paths.len() == 1 { "has" } else { "have" };
    let message = format!(
        "{} {verb} no effect, since `{switch}` is false by default and no value sets it",
        listed(paths, "and")
    );
    let (_, first) = block.bounds[0];
    let mut draft = Draft::in_text(first.head(), message);
    draft.related.push((
        block.default.span,
        "the chart renders no autoscaler by default".into(),
    ));
    draft.help(format!(
        "set `{switch}: true`, or set it to false if no autoscaler is meant"
    ))
}

/// Tells whether a release of another chart reads the file that `entry` is written in.
fn is_read_by_another_chart(view: &UnitView, release: &Release, entry: &Node) -> bool {
    let unseen = &view.workspace.values_of_unseen_charts;
    unseen.contains_key(&entry.span.file)
        || view
            .workspace
            .releases_reading(entry.span.file)
            .iter()
            .any(|other| {
                // A file that declares several releases gives most of its values to only one.
                let is_declared_there = other
                    .declared_by
                    .as_ref()
                    .map(|declaration| declaration.origin())
                    .or(other.declared_at)
                    .is_some_and(|declaration| declaration.file == entry.span.file);
                other.release.chart.metadata.span != release.chart.metadata.span
                    && (!is_declared_there || is_given_to(view, &other.release, entry))
            })
}

/// Tells whether the release gets this very value, as through a variable of a script.
fn is_given_to(view: &UnitView, release: &Release, entry: &Node) -> bool {
    let mut is_given = false;
    for layer in &release.with_settings_as_map().layers {
        for map in layer.maps(view.store) {
            map.visit(&mut Vec::new(), &mut |node, _| {
                is_given |= node.span == entry.span
            });
        }
    }
    is_given
}

fn describe_unused(release: &Release, block: &UnusedValues) -> Draft {
    let paths = block
        .entries
        .iter()
        .take(MOST_LISTED)
        .map(|entry| [&block.parent[..], &[&entry.key]].concat().join("."));
    let message = format!(
        "no template of the chart `{}` reads {}",
        release.chart.name(),
        listed(paths, "or")
    );
    let help = match &block.meant {
        Some(meant) if block.entries.len() > 1 => format!(
            "did you mean `{meant}` for `{}`? Check the others in the same way",
            block.entries[0].key
        ),
        Some(meant) => format!("did you mean `{meant}`?"),
        None if !block.parent.is_empty() && (1..=MOST_LISTED).contains(&block.read_here.len()) => {
            format!(
                "remove it; the keys that are read here are {}",
                listed(&block.read_here, "and")
            )
        }
        None => "remove it, or add a template that reads it".into(),
    };
    Draft::in_text(block.entries[0].key_span, message).help(help)
}
