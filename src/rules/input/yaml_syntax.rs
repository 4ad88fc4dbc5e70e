//! Reports YAML that kubectl cannot parse, in a file or in the output of a chart.

use crate::load::File;
use crate::render::helm::{FaultKind, ReleaseBasis};
use crate::rules::prelude::*;
use crate::source::Span;
use crate::yaml::ParseProblem;

pub static RULE: Rule = Rule {
    id: "yaml-syntax",
    severity: Error,
    summary: "The text does not parse as kubectl parses it",
    why: "kubectl stops at a document that does not parse, and drops the rest of a document that \
          ends early. Repositories hold much YAML that is not a manifest, so a file is reported \
          only if it is not a template and may hold or change an autoscaler. That is the case if \
          it declares a validated kind, a Flux or Argo CD object or an autoscaler's workload, or \
          if it is part of a kustomize root or a chart that has one. On standard input, every \
          syntax error is reported.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
-      - containerName: *
+      - containerName: "*""#,
    ],
    checks: &[Check::Text(check), Check::Unit(check_charts)],
};

fn check(text: &Text, out: &mut Drafts) {
    let errors = &text.file.parsed().errors;
    if errors.is_empty() || !text.is_checked() {
        return;
    }
    for error in errors {
        match &error.problem {
            ParseProblem::Syntax(why) => {
                out.push(draft(text.file, error.span, why).refused_by(Kubectl))
            }
            ParseProblem::EndsEarly(why) => out.push(draft(text.file, error.span, why)),
            ParseProblem::Limit(_) => {}
        }
    }
}

/// Builds the finding for a syntax error at `span`, which must lie in `file`. The help depends on
/// what the line looks like.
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

/// Reports syntax errors in what a chart renders. If the values are guessed, only an autoscaler's
/// template counts, because other templates may need a value that the guess lacks.
fn check_charts(view: &UnitView, out: &mut Drafts) {
    let is_declared = view
        .unit
        .releases()
        .iter()
        .all(|rendered| matches!(rendered.release.basis, ReleaseBasis::Declared));
    for fault in view
        .chart_faults()
        .filter(|fault| fault.kind == FaultKind::Syntax && (is_declared || fault.is_in_autoscaler))
    {
        let help =
            "check the indentation here and just above, and each `{{-` and `-}}`, which join lines";
        out.push(Draft::in_text(fault.span, &fault.message).help(help));
    }
}
