use crate::load::File;
use crate::render::helm::{Basis, FaultKind};
use crate::rules::prelude::*;
use crate::source::Span;
use crate::yaml::Problem;

pub static RULE: Rule = Rule {
    id: "yaml-syntax",
    severity: Error,
    summary: "The text does not parse as kubectl parses it",
    why: "kubectl stops at a document that does not parse, and drops the rest of one that ends early. Repositories \
          hold much YAML that is no manifest, so a file is reported only if it is no template, and may hold or \
          change an autoscaler: it declares a validated kind, a Flux or Argo CD object or an autoscaler's \
          workload, or it is part of a kustomize root or a chart that has one. On standard input every syntax \
          error counts.",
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
        match &error.problem {
            Problem::Syntax(why) => out.push(draft(text.file, error.span, why).refused_by(Kubectl)),
            Problem::EndsEarly(why) => out.push(draft(text.file, error.span, why)),
            Problem::Limit(_) => {}
        }
    }
}

/// `span` lies in `file`.
pub fn draft(file: &File, span: Span, why: &str) -> Draft {
    let source = &file.source;
    let line = &source.text[source.line_range(source.line_index(span.start as usize))];
    let help = if line.starts_with('\t') || line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces; YAML allows no tab there"
    } else if line.trim_end().ends_with(": *") {
        "a bare `*` starts an alias; write \"*\""
    } else if line.contains("{{") {
        "render the template first, or quote the value"
    } else {
        "check the indentation, quotes and brackets here and just above"
    };
    Draft::in_text(span, why).help(help)
}

/// With guessed values, only an autoscaler's output counts. Other templates may need a value that the guess lacks.
fn in_charts(view: &UnitView, out: &mut Drafts) {
    let is_declared = view
        .unit
        .releases()
        .iter()
        .all(|it| matches!(it.release.basis, Basis::Declared));
    for fault in view
        .chart_faults()
        .filter(|it| it.kind == FaultKind::Syntax && (is_declared || it.is_in_autoscaler))
    {
        let help =
            "check the indentation here and just above, and each `{{-` and `-}}`, which join lines";
        out.push(Draft::in_text(fault.span, &fault.message).help(help));
    }
}
