//! Reports a part of the input that may hold an autoscaler and could not be checked.

use crate::model::Scaler;
use crate::render::helm::schema_report;
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "not-checked",
    severity: Info,
    summary: "Something that may hold an autoscaler is out of sight",
    why: "A run that passes should mean that everything was checked. But a remote chart or base, a \
          plugin, a template, a program or a file outside the repository can hold an autoscaler \
          that vpalint never sees, and a search can stop at its bound. The summary always counts \
          these findings. They do not fail a run unless you raise their severity under `rules` in \
          .vpalint.yaml. Prose, data and templates that declare no autoscaler are not reported.",
    example: &[
        "
 # file: kustomization.yaml
 resources:
-  - https://example.com/shop/hpa.yaml
+  - hpa.yaml
 # file: hpa.yaml",
        HPA,
    ],
    // Most of this rule's findings come from `check/unread/`, which runs after the rules.
    checks: &[
        Check::Alone(SCALERS, too_many_metrics),
        Check::Unit(unapplied_values_schemas),
    ],
};

/// One reason why something was not checked. The summary has one line for each reason, so neither
/// text may quote the input.
#[derive(Clone, Copy)]
pub struct Gap {
    pub cause: &'static str,
    pub remedy: &'static str,
}

pub const SEARCH_BOUND: Gap = Gap {
    cause: "a search reached its bound",
    remedy: "check smaller directories, or list the `clusters` in .vpalint.yaml",
};

const OBJECT_BOUND: Gap = Gap {
    cause: "an object is too large to check in full",
    remedy: "make it smaller, or mend its errors first",
};

const REMOTE_SCHEMA: Gap = Gap {
    cause: "a chart's values schema refers to another file, which is not read",
    remedy: "copy that schema into values.schema.json, or run `helm lint` too",
};

const SCHEMA_BOUND: Gap = Gap {
    cause: "a chart's values schema is too large or too involved to apply in full",
    remedy: "look for references that run in a circle, or run `helm lint` too",
};

impl Gap {
    pub fn draft(self, span: Span, detail: Option<&str>) -> Draft {
        let message = detail.map_or(self.cause.into(), |detail| {
            format!("{}: {detail}", self.cause)
        });
        Draft::in_text(span, message)
            .label(self.cause)
            .help(self.remedy)
            .with_common_remedy(self.remedy)
    }
}

pub fn too_many_faults(object: &Object) -> Draft {
    OBJECT_BOUND.draft(
        object.name_node().head(),
        Some("only its first 1,000 schema errors are listed"),
    )
}

fn too_many_metrics(subject: &Subject, out: &mut Drafts) {
    if Scaler::of(subject.object)
        .is_some_and(|scaler| scaler.has_too_many_metrics(subject.cluster.keda))
    {
        let detail = "only its first 64 metrics on cpu and memory are compared with the containers";
        out.push(OBJECT_BOUND.draft(subject.object.name_node().head(), Some(detail)));
    }
}

fn unapplied_values_schemas(view: &UnitView, out: &mut Drafts) {
    for rendered in view.checked_releases() {
        let report = schema_report(view.store, rendered);
        for &reference in &report.remote_references {
            out.push(REMOTE_SCHEMA.draft(reference, None));
        }
        for &start in &report.past_bound {
            out.push(SCHEMA_BOUND.draft(start, None));
        }
    }
}
