//! Runs a schema's `x-kubernetes-validations` on an object.

use std::sync::OnceLock;

use super::cel_value;
use super::fault::{Fault, Problem};
use super::shape::Shapes;
use super::structure::RuleSite;
use crate::cel::{Evaluator, Objection};
use crate::yaml::Step;

/// Adds a fault for each CEL rule that fails or is skipped. As on the server, the rules of a value
/// that breaks its schema are not run.
pub(super) fn check(shapes: &Shapes, sites: Vec<RuleSite>, faults: &mut Vec<Fault>) {
    let mut found = Vec::new();
    let mut evaluator = Evaluator::default();
    for site in sites.iter().filter(|site| {
        !faults
            .iter()
            .any(|fault| fault.path.starts_with(&site.path))
    }) {
        let value = OnceLock::new();
        for rule in &site.shape.rules {
            let cel_input = || {
                value
                    .get_or_init(|| cel_value::of(site.node, Some(site.shape), shapes))
                    .clone()
            };
            let Some(objection) = rule.evaluate(&mut evaluator, cel_input) else {
                continue;
            };
            let problem = match objection {
                Objection::Failed(message) => Problem::CelFailed {
                    rule: rule.summary(),
                    message,
                },
                Objection::Skipped(why) => Problem::CelSkipped {
                    rule: rule.summary(),
                    why,
                },
            };
            let keys = rule
                .field_path
                .iter()
                .flat_map(|path| path.split('.').skip(1))
                .map(|key| Step::Key(key.into()));
            let inner: Vec<Step> = keys.collect();
            found.push(match site.node.descend(&inner) {
                Some(field) => Fault::new(&[&site.path[..], &inner].concat(), field, problem),
                None => Fault::new(&site.path, site.node, problem),
            });
        }
    }
    faults.extend(found);
}
