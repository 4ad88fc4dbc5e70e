use crate::deploy::UnitKind;
use crate::model::{KUBERNETES, is_built_in_group};
use crate::rules::prelude::*;
use crate::schema::{Lookup, Slip, bundled_versions, removed_in, slip_of};

pub static RULE: Rule = Rule {
    id: "missing-schema",
    severity: Error,
    summary: "No schema location has a usable schema for the kind",
    why: "With `--schema-location`, every kind is validated, and one without a schema cannot be. \
          `--ignore-missing-schemas` skips those instead, but not a misspelt built-in kind. A built-in kind is only a warning when \
          `--kubernetes-version` is newer than the bundled release.",
    example: &["
 # file: .vpalint.yaml
 schema-locations: [default]
 # file: budget.yaml
 apiVersion: policy/v1
-kind: DisruptionBudget
+kind: PodDisruptionBudget
 metadata: {name: web}
 spec: {maxUnavailable: 1}"],
    checks: &[Check::Lookup(check)],
};

fn check(subject: &Subject, lookup: &Lookup) -> Option<Draft> {
    let object = subject.object;
    let (api_version, kind) = (object.api_version(), object.kind_name());
    let node = object.node.get("kind")?;
    if matches!(lookup, Lookup::Missing) {
        match slip_of(object).filter(|_| !subject.outruns_bundle()) {
            // `api-version-removed` has the word on these, even where that is silence.
            _ if removed_in(object).is_some() => return None,
            Some(Slip::Version(_)) => return None,
            Some(Slip::Kind(meant)) => {
                let draft = Draft::at(node, format!("{api_version} has no kind `{kind}`"));
                return Some(
                    draft
                        .help(format!("did you mean `{meant}`?"))
                        .refused_by(ApiServer)
                        .keeps_value(),
                );
            }
            None => {}
        }
    }
    let draft = match lookup {
        Lookup::Broken(why) => {
            Draft::at(node, format!("the schema for {kind} cannot be used: {why}"))
                .help("correct the schema file")
        }
        Lookup::Missing
            if subject.config.ignore_missing_schemas
                || matches!(subject.unit.kind, UnitKind::Graph) =>
        {
            return None;
        }
        // The configs of kind, Talos and the API server borrow `apiVersion` and `kind`, and have no metadata.
        Lookup::Missing if !subject.unit.is_applied() && object.node.get("metadata").is_none() => {
            return None;
        }
        Lookup::Missing => {
            let draft = Draft::at(
                node,
                format!("could not find schema for {kind} in {api_version}"),
            );
            let has_bundle = subject
                .config
                .schema_locations
                .iter()
                .any(|it| it == "default");
            let bundled = bundled_versions(kind);
            match is_built_in_group(object.group()) {
                true if has_bundle && subject.outruns_bundle() => draft.severity(Warning).help(format!(
                    "the bundled schemas are those of Kubernetes {KUBERNETES}, and a later release may have \
                     added it"
                )),
                true if has_bundle && !bundled.is_empty() => {
                    draft.help(format!("Kubernetes {KUBERNETES} serves it as {}", listed(bundled, "and")))
                }
                true if !bundled.is_empty() => {
                    draft.help("add `--schema-location default` for the built-in kinds")
                }
                _ => draft.help(
                    "pass its CRD with `--crds`, or skip it with `--skip` or `--ignore-missing-schemas`",
                ).settled_by(format!("pass the CRD of {kind} with `--crds`, or add `--skip {kind}`")),
            }
        }
        Lookup::Undefined => Draft::at(
            node,
            format!("this {kind} was skipped, as its CRD has no usable schema"),
        )
        .help("correct the CRD")
        .severity(Info),
        _ => return None,
    };
    Some(draft.keeps_value())
}
