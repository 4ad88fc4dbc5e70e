//! Holds the validated objects of a pass to the admission policies of their clusters.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::hidden_policies;
use super::pass::{Member, Pass};
use crate::check::hits::{Hit, find_paths};
use crate::check::setup::Context;
use crate::deploy::{ClusterObjects, Unit, UnitKind, UnitObject};
use crate::load::{Mentions, ValidationLevel};
use crate::rules::input::not_checked;
use crate::rules::server::admission_policy::{self, Catalog, PoliciesInForce, Request};

/// The hits on one member. An `Err` stands for a panic.
type Outcome = std::thread::Result<Vec<Hit>>;

impl Pass<'_> {
    /// Adds the hits of the policies to those of the members.
    pub(super) fn apply_policies(&self, members: &mut [Member]) {
        let outcomes = self.policy_outcomes(members);
        for (member, outcome) in members.iter_mut().zip(outcomes) {
            match outcome {
                Ok(hits) => member.examined.hits.extend(hits),
                Err(_) => member.has_crashed = true,
            }
        }
    }

    /// Gives a `not-checked` hit for each file with a policy that does not parse, unless the syntax
    /// error is reported itself, and for each template with a policy that was not rendered.
    pub(super) fn broken_policies(&self) -> Vec<Hit> {
        let Context { store, scope, .. } = self.context;
        let workspace = self.input.workspace;
        let units: Vec<&Unit> = workspace
            .units
            .iter()
            .filter(|unit| mentions_policy(unit))
            .collect();
        let mut hits = hidden_policies::hits(store, workspace, &units);
        for id in workspace.files_of(store, &units) {
            let file = store.file(id);
            if file.mentions().contains(Mentions::POLICY)
                && let Some(draft) = admission_policy::broken_file(file)
                && !scope.checks_text(file, &[])
            {
                hits.push(Hit::new(&not_checked::RULE, draft));
            }
        }
        hits
    }

    /// Gives the outcome for each member, or none at all if there is no policy.
    fn policy_outcomes(&self, members: &[Member]) -> Vec<Outcome> {
        let Some(catalog) = self.policy_catalog(members) else {
            return Vec::new();
        };
        members
            .par_chunk_by(|one, next| one.placed.is_in_unit_of(&next.placed))
            .flat_map(|of_unit| self.unit_outcomes(&catalog, of_unit))
            .collect()
    }

    fn policy_catalog(&self, members: &[Member]) -> Option<Catalog<'_>> {
        let context = self.context;
        let workspace = self.input.workspace;
        let has_policy =
            !context.policy_files.is_empty() || workspace.units.iter().any(mentions_policy);
        if !has_policy || !members.iter().any(|member| self.is_admitted(member)) {
            return None;
        }
        let files = context
            .policy_files
            .iter()
            .map(|&id| context.store.file(id));
        let given = files.flat_map(|file| file.content().objects.iter());
        let objects = ClusterObjects::new(&context.store, workspace, &context.config, given);
        Catalog::new(
            objects,
            &self.kind_holders,
            &context.schemas,
            &context.store,
            |unit| !self.clusters.is_elsewhere(unit),
        )
    }

    /// Tells whether the member is validated, and reaches the API server as it is. One that an
    /// overlay deletes, a template of kro's and a part of a Component do not.
    fn is_admitted(&self, member: &Member) -> bool {
        let unit = member.placed.unit;
        member.level == ValidationLevel::Schema
            && !member.has_crashed
            && std::ptr::eq(unit, &self.input.workspace.units[unit.position])
            && !matches!(unit.kind, UnitKind::Component)
    }

    fn unit_outcomes<'m>(&self, catalog: &Catalog<'m>, members: &'m [Member]) -> Vec<Outcome> {
        let first = members.iter().find(|member| self.is_admitted(member));
        let policies = first.map(|member| PoliciesInForce::new(catalog, member.placed));
        let outcome_of = |member: &'m Member| {
            let Some(policies) = policies.as_ref().filter(|_| self.is_admitted(member)) else {
                return Ok(Vec::new());
            };
            catch_unwind(AssertUnwindSafe(|| self.review(catalog, policies, member)))
        };
        members.par_iter().map(outcome_of).collect()
    }

    fn review<'m>(
        &self,
        catalog: &Catalog<'m>,
        policies: &PoliciesInForce<'m>,
        member: &'m Member,
    ) -> Vec<Hit> {
        let placed = UnitObject {
            object: member.examined.object(member.placed.object),
            ..member.placed
        };
        let request = Request::new(catalog, placed, member.crd, self.clusters.of(placed.unit));
        let review = admission_policy::review(&request, policies);
        let mut hits = Vec::new();
        for draft in review.refusals {
            hits.push(Hit::new(&admission_policy::RULE, draft));
        }
        find_paths(&placed.object.node, &mut hits);
        for draft in review.gaps {
            hits.push(Hit::new(&not_checked::RULE, draft));
        }
        hits
    }
}

fn mentions_policy(unit: &Unit) -> bool {
    unit.mentions.contains(Mentions::POLICY)
}
