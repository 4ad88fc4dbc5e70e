//! Reports an object that should be validated, but whose kind has no usable schema.

use crate::deploy::UnitKind;
use crate::model::{Releases, is_built_in_group};
use crate::rules::prelude::*;
use crate::schema::{KindMistake, Lookup, bundled_versions, kind_mistake, removed_in};

pub static RULE: Rule = Rule {
    id: "missing-schema",
    severity: Error,
    summary: "No schema location has a usable schema for the kind",
    why: "With `--schema-location`, every kind must be validated, which is impossible for a kind \
          that has no schema and no CRD in its cluster. The report has one entry for each such kind, \
          with the number of its objects. `--ignore-missing-schemas` skips such kinds instead, but a misspelt \
          built-in kind is still reported. If `--kubernetes-version` is newer than the bundled \
          release, a built-in kind without a schema is only a warning.",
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
    let api_version = object.api_version();
    let kind = object.kind_name();
    let node = object.node.get("kind")?;
    if matches!(lookup, Lookup::Missing) {
        match kind_mistake(object) {
            // `api-version-removed` decides about these objects, even if it decides to report
            // nothing.
            _ if removed_in(object).is_some() => return None,
            Some(KindMistake::Version(_)) if subject.cluster.is_past_known_releases() => {}
            Some(KindMistake::Version(_)) => return None,
            Some(KindMistake::Kind(meant)) => {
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
        // The config files of kind, Talos and the API server also have `apiVersion` and `kind`, but
        // they have no metadata.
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
                .any(|location| location == "default");
            let bundled = bundled_versions(kind);
            let known = Releases::KNOWN;
            let is_built_in = is_built_in_group(object.group());
            if is_built_in && has_bundle && subject.cluster.is_past_known_releases() {
                draft.severity(Warning).help(format!(
                    "the bundled schemas are those of Kubernetes {known}, and a later release \
                     may have added it"
                ))
            } else if is_built_in && has_bundle && !bundled.is_empty() {
                draft.help(format!(
                    "the bundled schemas have it as {}",
                    listed(bundled, "and")
                ))
            } else if is_built_in && !bundled.is_empty() {
                draft.help("add `--schema-location default` for the built-in kinds")
            } else {
                draft.help(format!(
                    "run `vpalint fetch` if a remote chart or base installs its CRD, pass the CRD \
                     with `--crds`, add a catalogue with `--schema-location`, or add `--skip {kind}`"
                ))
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
