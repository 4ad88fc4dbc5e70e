//! Reports a chart that Helm cannot render.

use crate::render::helm::FaultKind;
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
          warning. A chart that names no checked kind is not reported.",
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
    for fault in view.chart_faults() {
        let (message, help, severity) = match fault.kind {
            FaultKind::Stops => (
                format!("Helm stops here: {}", fault.message),
                "correct the expression, or set the value that it needs",
                Error,
            ),
            FaultKind::Unreadable => (
                fault.message.clone(),
                "pack the chart again with `helm package`",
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
