use crate::render::helm::FaultKind;
use crate::rules::prelude::*;
use crate::yaml::Problem;

pub static RULE: Rule = Rule {
    id: "input-limit",
    severity: Error,
    summary: "The input is past a limit of size or depth",
    why: "The limits are 256 MiB for a file or a stream, nesting 256 deep, 1,000,000 nodes from aliases in \
          one document, 64 levels of kustomizations, and for a chart those of its page in the manual. What lies past one is not checked; the other files \
          are.",
    example: &[
        VPA,
        "
-a: &a [x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x]
-b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
-c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
-d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
-e: [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d]",
    ],
    checks: &[Check::Text(in_text), Check::Unit(in_unit)],
};

pub const HELP: &str = "make it smaller, or list it under `exclude` in .vpalint.yaml";

fn in_text(text: &Text, out: &mut Drafts) {
    let is_checked = std::cell::LazyCell::new(|| text.file.is_named || text.is_checked());
    for error in &text.file.parsed().errors {
        if let Problem::Limit(why) = &error.problem
            && *is_checked
        {
            out.push(Draft::in_text(error.span, why).help(HELP));
        }
    }
}

fn in_unit(view: &UnitView, out: &mut Drafts) {
    let in_charts = view.chart_faults().filter(|it| it.kind == FaultKind::Limit);
    out.extend(in_charts.map(|it| Draft::in_text(it.span, &it.message).help(HELP)));
}
