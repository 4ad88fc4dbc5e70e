//! Reports a chart that Helm cannot render.

use crate::render::helm::{FaultKind, Refusal, chart_refusals, schema_report};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "chart-render-failed",
    severity: Error,
    summary: "Helm stops while it renders the chart",
    why: "If one template fails, Helm stops the whole release. This is an error when the failure \
          is certain: in a release that the repository declares, and in an autoscaler's template \
          that fails for a reason other than `required` or `fail`. A template that does not parse \
          is always an error. Guessed values may lack a layer, so a template that fails only with \
          guessed values is reported as `not-checked`. A path that leads out of the chart is a \
          warning. Helm also refuses a mistake in `Chart.yaml`, and values that break the \
          `values.schema.json` of a chart or a subchart. A value that a guessed release only \
          lacks is info. A chart that names no checked kind is not reported.",
    example: &[
        CHART,
        "
 # file: web/values.yaml
 autoscaling: {maxReplicas: 10}
 # file: web/templates/hpa.yaml",
        HPA,
        "
-  minReplicas: {{ .Values.autoscale.minReplicas | default 2 }}
+  minReplicas: {{ div .Values.autoscaling.maxReplicas 2 }}",
    ],
    checks: &[Check::Unit(check)],
};

fn check(view: &UnitView, out: &mut Drafts) {
    for rendered in view.checked_releases() {
        let of_chart = chart_refusals(view.store, &rendered.release);
        for refusal in of_chart
            .iter()
            .chain(&schema_report(view.store, rendered).refusals)
        {
            out.push(describe(refusal));
        }
    }
    for fault in view.chart_faults() {
        let (message, help, severity) = match fault.kind {
            FaultKind::Stops => (
                format!("Helm stops here: {}", fault.message),
                "correct the expression, or set the value that it needs",
                Error,
            ),
            FaultKind::Unreadable => (
                fault.message.clone(),
                "put a whole chart in its place, or remove it",
                Error,
            ),
            FaultKind::Outside => (
                fault.message.clone(),
                "move the file into the chart",
                Warning,
            ),
            _ => continue,
        };
        let mut draft = Draft::in_text(fault.span, message)
            .help(help)
            .severity(severity);
        if let Some(in_helper) = fault.inner {
            draft
                .related
                .push((in_helper, "it stops in this helper".into()));
        }
        out.push(draft);
    }
}

fn describe(refusal: &Refusal) -> Draft {
    let mut draft = Draft::in_text(refusal.span, &refusal.message)
        .help(&refusal.help)
        .severity_if(refusal.may_lack_values, Info);
    if let Some(keyword) = refusal.keyword.filter(|keyword| *keyword != refusal.span) {
        draft
            .related
            .push((keyword, "the schema says so here".into()));
    }
    draft
}
