//! Reports an object that a ValidatingAdmissionPolicy of its cluster refuses.
//!
//! `check/run/policies.rs` calls [`review`] for each validated object, if the input or `--policies`
//! has a binding.

mod binding_index;
mod bindings;
mod catalog;
mod evaluation;
mod kinds;
mod matching;
mod parameters;
mod request;
mod verdict;
mod wording;

use bindings::BoundPolicy;
pub use bindings::PoliciesInForce;
pub use catalog::Catalog;
pub use kinds::plural_of;
pub use request::Request;
pub use wording::{broken_file, declares_policy, not_rendered};

use crate::rules::prelude::*;
use evaluation::Trial;
use verdict::Verdict;

pub static RULE: Rule = Rule {
    id: "admission-policy",
    severity: Error,
    summary: "A ValidatingAdmissionPolicy refuses the object",
    why: "The API server runs each policy that has a binding on every new object that the two \
          select, after it has filled in the object's defaults. vpalint does the same for the \
          objects that it validates, with the policies that are deployed to the same cluster or \
          given with `--policies`. The finding is an error under the action `Deny`, a warning \
          under `Warn`, and info under `Audit`. If the verdict depends on something out of sight, \
          such as a Namespace's labels, a parameter or the user, the policy is `not-checked`.",
    example: &[
        "
 apiVersion: admissionregistration.k8s.io/v1
 kind: ValidatingAdmissionPolicy
 metadata: {name: two-replicas}
 spec:
   matchConstraints:
     resourceRules:
       - apiGroups: [autoscaling]
         apiVersions: [v2]
         operations: [CREATE, UPDATE]
         resources: [horizontalpodautoscalers]
   validations:
     - {expression: object.spec.minReplicas >= 2, message: keep two replicas or more}",
        NEXT,
        "
 apiVersion: admissionregistration.k8s.io/v1
 kind: ValidatingAdmissionPolicyBinding
 metadata: {name: two-replicas}
 spec: {policyName: two-replicas, validationActions: [Deny]}",
        NEXT,
        HPA,
        "
+  minReplicas: 2",
    ],
    checks: &[],
};

/// The most pairs of a policy and a binding of the same names that are tried on one object.
const MOST_ALTERNATIVES: usize = 16;

/// What the policies of a cluster say of one object.
#[derive(Default)]
pub struct Review {
    pub refusals: Drafts,
    /// The drafts for `not-checked`, one for each binding whose verdict is not known.
    pub gaps: Drafts,
}

pub fn review<'a>(request: &Request<'_, 'a>, policies: &PoliciesInForce<'a>) -> Review {
    let mut review = Review::default();
    if request.is_exempt() {
        return review;
    }
    for bound in &policies.candidates(request) {
        let verdict = verdict_of_alternatives(request, bound);
        for refusal in verdict.refusals {
            review.refusals.push(refusal.draft);
        }
        if let Some(doubt) = verdict.doubt {
            review.gaps.push(wording::gap(request, doubt));
        }
    }
    review
}

/// A cluster has one policy and one binding of each name. If it may be any of several, only what
/// they all refuse is certain.
fn verdict_of_alternatives<'a>(request: &Request<'_, 'a>, bound: &BoundPolicy<'a>) -> Verdict {
    let mut verdicts = Vec::new();
    for policy in &bound.policies {
        for binding in &bound.bindings {
            if verdicts.len() < MOST_ALTERNATIVES {
                verdicts.push(verdict_of(request, policy, binding));
            }
        }
    }
    let is_whole =
        bound.is_certain && verdicts.len() == bound.policies.len() * bound.bindings.len();
    let place = bound.bindings[0].name_node();
    let why =
        "the policy or its binding differs between units; list the `clusters` in .vpalint.yaml";
    Verdict::common_to(verdicts, place, why).doubted_if(!is_whole, place, why)
}

fn verdict_of<'a>(request: &Request<'_, 'a>, policy: &'a Object, binding: &'a Object) -> Verdict {
    let Some(constraints) = policy.node.at("spec.matchConstraints") else {
        return Verdict::default();
    };
    let narrowing = binding.node.at("spec.matchResources");
    let Some(selection) = matching::select(request, constraints, narrowing) else {
        return Verdict::default();
    };
    let mut verdicts = Vec::new();
    for form in request.forms(selection.version) {
        let selectors =
            [Some(constraints), narrowing].map(|criteria| criteria?.get("objectSelector"));
        let labels = form.node.at("metadata.labels");
        let verdict = match matching::by_labels(selectors, || labels) {
            matching::Match::No => Verdict::default(),
            matched => {
                let trial = Trial {
                    request,
                    policy,
                    binding,
                    form,
                    version: selection.version,
                };
                matched.apply(trial.run(), "the object's labels are not known")
            }
        };
        let is_settled = verdict.refusals.is_empty();
        verdicts.push(verdict);
        if is_settled {
            break;
        }
    }
    let why = "the tool that applies the object, or a webhook, may change it";
    let mut verdict = Verdict::common_to(verdicts, policy.name_node(), why);
    if let Some((place, why)) = selection.doubt {
        verdict = verdict.doubted_if(true, place, why);
    }
    let is_uncertain = policy.uncertain || binding.uncertain;
    let why = "something that is not rendered may change the policy or its binding";
    verdict.doubted_if(is_uncertain, policy.name_node(), why)
}
