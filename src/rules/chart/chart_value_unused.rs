use crate::render::helm::{Release, UnusedValues, unused_values};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "chart-value-unused",
    severity: Warning,
    summary: "A value that is meant for autoscaling has no effect",
    why: "Helm takes any key without a word, so a misspelt one, a block at the wrong depth or a switch with no \
          template leaves the default in place. So does a 0 that goes through `default`, which takes it for \
          unset. It is quiet for a block that is switched off, for a file that another chart reads too, and \
          where a missing dependency, `tpl` or a function might read the value.",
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

/// A longer list of keys is no help.
const MOST_LISTED: usize = 8;

fn check(view: &UnitView, out: &mut Drafts) {
    for rendered in view.unit.releases() {
        let (release, report) = (&rendered.release, &rendered.report);
        // A template that stops may be why a key is not read, and has its own finding.
        if !report.is_unread && report.faults.iter().all(|it| !it.is_in_autoscaler) {
            let blocks = unused_values(view.store, release).into_iter();
            out.extend(
                blocks
                    .filter(|it| !is_shared(view, release, it.entries[0]))
                    .map(|it| unread(release, &it)),
            );
        }
        // A chart's own 0 often means that the template chooses.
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

/// Whether the release of another chart reads the same file.
fn is_shared(view: &UnitView, release: &Release, entry: &Node) -> bool {
    view.workspace
        .releases_reading(entry.span.file)
        .iter()
        .any(|other| {
            let is_declared_there = other
                .declared_by
                .as_ref()
                .is_some_and(|it| it.origin().file == entry.span.file);
            other.release.chart.metadata.span != release.chart.metadata.span && !is_declared_there
        })
}

fn unread(release: &Release, block: &UnusedValues) -> Draft {
    let paths = block
        .entries
        .iter()
        .take(MOST_LISTED)
        .map(|it| [&block.parent[..], &[&it.key]].concat().join("."));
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
