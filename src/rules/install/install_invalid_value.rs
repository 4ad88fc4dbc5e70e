//! Checks the values and the release name with which a VPA chart is installed.

use crate::model::{ComponentRole, Install, VpaChart};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-invalid-value",
    severity: Warning,
    summary: "A chart value is the other chart's, or out of range",
    why: "The two VPA charts take different values. The Fairwinds chart takes `replicaCount` and a \
          map of `extraArgs`, and the upstream chart takes `replicas` and a list. Neither has a \
          values schema, so the wrong form goes unnoticed. The rule also checks the webhook's \
          timeout and failure policy and the release's name, where a mistake would otherwise show \
          only at install time.",
    example: &[
        RELEASE,
        "
-    admissionController: {replicas: 2}
+    admissionController: {replicaCount: 2}",
    ],
    checks: &[Check::Install(check)],
};

const LONGEST_RELEASE_NAME: usize = 53;

fn check(install: &Install, _: &[&Install], out: &mut Drafts) {
    let Some(release) = &install.release else {
        return;
    };
    let chart = release.chart;
    let title = chart.title();
    let written = |role, path| release.value(role, path).filter(|node| !node.unknown);
    for role in ComponentRole::ALL {
        if let Some(node) = written(role, chart.other().replicas_key()) {
            out.push(
                Draft::at_key(node, format!("{title} ignores `{}`", node.key))
                    .help(format!("write `{}`", chart.replicas_key())),
            );
        }
        let (has_form, form): (fn(&Node) -> bool, _) = match chart {
            VpaChart::Fairwinds => (Node::is_map, "a map of `name: value`"),
            _ => (Node::is_list, "a list of `--name=value`"),
        };
        if let Some(node) = written(role, "extraArgs").filter(|arguments| {
            !(has_form(arguments) || (arguments.is_collection() && arguments.children().is_empty()))
        }) {
            out.push(
                Draft::at(
                    node,
                    format!("{title} cannot use `extraArgs` as {}", node.type_name()),
                )
                .help(format!("write {form}")),
            );
        }
    }
    let is_in_range = |node: &Node| {
        node.scalar_text()
            .and_then(|text| text.parse().ok())
            .is_some_and(|seconds: i64| (1..=30).contains(&seconds))
    };
    if let Some(node) = written(
        ComponentRole::Admission,
        "mutatingWebhookConfiguration.timeoutSeconds",
    )
    .filter(|timeout| !is_in_range(timeout))
    {
        out.push(
            Draft::at(node, "the API server refuses a webhook with this timeout")
                .help("use 1 to 30 seconds"),
        );
    }
    if let Some(node) = written(
        ComponentRole::Admission,
        "mutatingWebhookConfiguration.failurePolicy",
    )
    .filter(|policy| !matches!(policy.as_str(), Some("Ignore" | "Fail")))
    {
        out.push(
            Draft::at(
                node,
                "the API server refuses a webhook with this failure policy",
            )
            .help("use `Ignore` or `Fail`"),
        );
    }
    if let Some(node) = release.name.as_ref().filter(|node| {
        node.as_str()
            .is_some_and(|name| name.len() > LONGEST_RELEASE_NAME)
    }) {
        out.push(
            Draft::at(
                node,
                "Helm refuses a release name of more than 53 characters",
            )
            .help("shorten it"),
        );
    }
}
