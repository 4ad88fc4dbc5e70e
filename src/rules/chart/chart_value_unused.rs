//! Reports a Helm value that is meant for autoscaling and has no effect on what the chart renders.

use crate::render::helm::{Release, UnusedValues, unused_values};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "chart-value-unused",
    severity: Warning,
    summary: "A value that is meant for autoscaling has no effect",
    why: "Helm accepts any key in a values file without complaint. A misspelt key, a block at the \
          wrong depth or a switch that no template reads therefore leaves the default in place. So \
          does a 0 that goes through `default`, which treats 0 as unset: `0 | default 1` renders \
          1. Nothing is reported for a block that is switched off, for a file that another chart \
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
            for block in unused_values(view.store, release) {
                if !is_read_by_another_chart(view, release, block.entries[0]) {
                    out.push(describe_unused(release, &block));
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

/// Tells whether a release of another chart reads the file that `entry` is written in.
fn is_read_by_another_chart(view: &UnitView, release: &Release, entry: &Node) -> bool {
    view.workspace
        .releases_reading(entry.span.file)
        .iter()
        .any(|other| {
            let is_declared_there = other
                .declared_by
                .as_ref()
                .is_some_and(|declaration| declaration.origin().file == entry.span.file);
            other.release.chart.metadata.span != release.chart.metadata.span && !is_declared_there
        })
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
