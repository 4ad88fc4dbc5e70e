//! Reports a file or a chart that exceeds one of vpalint's limits on size or depth.

use crate::render::helm::FaultKind;
use crate::rules::prelude::*;
use crate::yaml::ParseProblem;

pub static RULE: Rule = Rule {
    id: "input-limit",
    severity: Error,
    summary: "The input is past a limit of size or depth",
    why: "The limits are 256 MiB for a file or a stream, 256 levels of nesting, 1,000,000 nodes \
          from aliases in one document, and 64 levels of kustomizations. The manual's page on \
          charts lists the limits for a chart. Whatever lies past a limit is not checked, but the \
          other files still are.",
    example: &[
        VPA,
        "
-a: &a [x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x]
-b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
-c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
-d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
-e: [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d]",
    ],
    checks: &[Check::Text(check_text), Check::Unit(check_charts)],
};

pub const HELP: &str = "make it smaller, or list it under `exclude` in .vpalint.yaml";

fn check_text(text: &Text, out: &mut Drafts) {
    let is_checked = std::cell::LazyCell::new(|| text.file.is_named || text.is_checked());
    for error in &text.file.parsed().errors {
        if let ParseProblem::Limit(why) = &error.problem
            && *is_checked
        {
            out.push(Draft::in_text(error.span, why).help(HELP));
        }
    }
}

fn check_charts(view: &UnitView, out: &mut Drafts) {
    for fault in view.chart_faults() {
        if fault.kind == FaultKind::Limit {
            out.push(Draft::in_text(fault.span, &fault.message).help(HELP));
        }
    }
}
