//! Tells whether the policies under `--policies` can work.
//!
//! A policy that exists for CI alone never meets an API server. Without this check, a slip in it
//! would switch it off in silence.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::setup::Context;
use crate::config::{Config, Error, Input};
use crate::finding::{Finding, Report};
use crate::model::{Object, kinds_with_schemas};
use crate::rules::server::admission_policy::plural_of;
use crate::source::paths;
use crate::suggest::listed;

const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// Gives each given file whose policy or binding the API server would refuse, with the first
/// reason.
pub fn refused_files(
    context: &Context,
    check: impl Fn(&Config, &[Input]) -> Result<Report, Error>,
) -> Vec<(PathBuf, String)> {
    let config = Config {
        working_directory: Some(context.base.clone()),
        schema_locations: vec!["default".into()],
        ignore_missing_schemas: true,
        ..Config::default()
    };
    let is_refused_policy = |finding: &&Finding| {
        let resource = finding.resource.as_ref();
        finding.rejected && resource.is_some_and(|id| id.kind.starts_with(POLICY))
    };
    let mut refused = Vec::new();
    for &id in &context.policy_files {
        let source = &context.store.file(id).source;
        if !source.text.contains(POLICY) {
            continue;
        }
        let input = Input::Stream {
            name: paths::display(&source.path, &context.base),
            bytes: source.text.as_bytes().into(),
        };
        let findings = check(&config, &[input]).map(|report| report.findings);
        if let Some(finding) = findings.iter().flatten().find(is_refused_policy) {
            let Finding {
                location, message, ..
            } = finding;
            let why = format!("--policies: line {}: {message}", location.line);
            refused.push((source.path.clone(), why));
        }
    }
    refused
}

/// Names the given policies that may do less than their author expects.
pub fn notes(context: &Context) -> Vec<String> {
    let files = context.policy_files.iter();
    let objects = files.flat_map(|&id| &context.store.file(id).content().objects);
    let of_kind = |kind| {
        objects
            .clone()
            .filter(move |object| object.kind_name() == kind)
    };
    let policies: BTreeSet<&str> = of_kind(POLICY).map(Object::name).collect();
    let bound: BTreeSet<&str> = of_kind(BINDING)
        .filter_map(|binding| binding.node.str_at("spec.policyName"))
        .collect();
    let mut notes = Vec::new();
    let unpaired = listed(policies.symmetric_difference(&bound), "and");
    if !unpaired.is_empty() {
        notes.push(format!(
            "--policies has only the policy or only the binding of {unpaired}, which does nothing \
             unless the input has the other."
        ));
    }
    if !context.scope.validates_every_kind {
        let wider = of_kind(POLICY).filter(|policy| selects_other_kinds(policy));
        let names = listed(wider.map(Object::name), "and");
        if !names.is_empty() {
            notes.push(format!(
                "Only the validated kinds were held to {names}; for the others that it selects, \
                 pass `--schema-location default`."
            ));
        }
    }
    notes
}

fn selects_other_kinds(policy: &Object) -> bool {
    let rules = policy.node.items_at("spec.matchConstraints.resourceRules");
    let resources = rules.iter().flat_map(|rule| rule.items_at("resources"));
    resources
        .filter_map(|resource| resource.as_str())
        .any(|resource| kinds_with_schemas().all(|known| plural_of(known.name) != resource))
}
