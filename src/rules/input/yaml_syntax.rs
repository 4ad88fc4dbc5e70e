use crate::render::helm::{Basis, FaultKind};
use crate::rules::prelude::*;
use crate::yaml::Problem;

pub static RULE: Rule = Rule {
    id: "yaml-syntax",
    severity: Error,
    summary: "The text does not parse as kubectl parses it",
    why: "kubectl stops at a document that does not parse. Repositories hold much YAML that is no manifest, \
          so a file is reported only if it declares a validated kind or group and is no template. On \
          standard input every syntax error counts.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
-      - containerName: *
+      - containerName: "*""#,
    ],
    checks: &[Check::Text(check), Check::Unit(in_charts)],
};

fn check(text: &Text, out: &mut Drafts) {
    let errors = &text.file.parsed().errors;
    if errors.is_empty() || !text.is_checked() {
        return;
    }
    for error in errors {
        let Problem::Syntax(why) = &error.problem else { continue };
        let source = &text.file.source;
        let line = &source.text[source.line_range(source.line_index(error.span.start as usize))];
        let help = if line.starts_with('\t') || line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces; YAML allows no tab there"
        } else if line.trim_end().ends_with(": *") {
            "a bare `*` starts an alias; write \"*\""
        } else if line.contains("{{") {
            "render the template first, or quote the value"
        } else {
            "check the indentation, quotes and brackets here and just above"
        };
        out.push(Draft::in_text(error.span, why).help(help).refused_by(Kubectl));
    }
}

/// With guessed values, only an autoscaler's output counts. Other templates may need a value that the guess lacks.
fn in_charts(view: &UnitView, out: &mut Drafts) {
    let is_declared = view.unit.releases().iter().all(|it| matches!(it.release.basis, Basis::Declared));
    for fault in
        view.chart_faults().filter(|it| it.kind == FaultKind::Syntax && (is_declared || it.is_in_autoscaler))
    {
        let help = "check the indentation here and just above, and each `{{-` and `-}}`, which join lines";
        out.push(Draft::in_text(fault.span, &fault.message).help(help));
    }
}
