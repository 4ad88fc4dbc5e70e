//! Chooses a way to write each request, such that all of them together pass a trial.
//!
//! Every request starts with its first way. One that a trial blames goes on to its next, until a
//! trial of all that are left finds no harm.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::text_edits::TextEdit;
use super::trial::{Proposal, Trial};
use super::ways::Plan;
use super::writes::Write;
use crate::source::Span;

/// The most times that requests go on to their next way.
const MOST_ROUNDS: usize = 16;
/// The most trials that one round spends on finding which proposals do harm.
const MOST_TRIALS: usize = 64;
const UNPROVEN: &str = "too many other edits fail for this one to be proven";

pub struct Settled {
    /// For each plan, the place of its edit or the reason why it has none.
    pub outcomes: Vec<Result<Span, String>>,
    pub edits: Vec<TextEdit>,
}

/// How far one plan has come.
struct Attempt<'a> {
    plan: &'a Plan<'a>,
    /// The position of the way that is being tried.
    way: usize,
    /// Why the most fitting way failed.
    first_harm: Option<String>,
}

impl<'a> Attempt<'a> {
    fn writes(&self) -> Option<&'a [Write]> {
        self.plan.ways.get(self.way).map(Vec::as_slice)
    }

    fn fail(&mut self, reason: &str) {
        self.way += 1;
        self.first_harm.get_or_insert_with(|| reason.into());
    }
}

pub fn settle<'a>(trial: &Trial<'a>, plans: &'a [Plan<'a>]) -> Settled {
    let start = |plan| Attempt {
        plan,
        way: 0,
        first_harm: None,
    };
    let mut attempts: Vec<Attempt> = plans.iter().map(start).collect();
    let edits = (0..MOST_ROUNDS).find_map(|_| run_round(trial, &mut attempts));
    let mut outcomes = Vec::new();
    for attempt in attempts {
        let plan = attempt.plan;
        outcomes.push(match attempt.writes() {
            Some(writes) if edits.is_some() => Ok(writes[0].spot.span),
            Some(_) => Err(UNPROVEN.into()),
            None => {
                let reason = attempt.first_harm.as_ref().unwrap_or(&plan.obstacle);
                Err(format!("{reason}; {}", plan.advice))
            }
        });
    }
    Settled {
        outcomes,
        edits: edits.unwrap_or_default(),
    }
}

/// Tries the current way of every attempt. Gives the edits if all hold, and otherwise moves the
/// failed attempts on.
fn run_round<'a>(trial: &Trial<'a>, attempts: &mut [Attempt<'a>]) -> Option<Vec<TextEdit>> {
    let mut groups = Vec::new();
    let mut is_settled = true;
    for (group, disagrees) in groups_sharing_lines(attempts) {
        if !disagrees {
            groups.push(group);
            continue;
        }
        is_settled = false;
        for &index in &group {
            let other = if index == group[0] {
                group[group.len() - 1]
            } else {
                group[0]
            };
            let name = trial.project.describe(attempts[other].plan.change.placed);
            attempts[index].fail(&format!(
                "its line also feeds a container of {name}, and their recommendations differ"
            ));
        }
    }
    let proposal_of = |group: &Vec<usize>| -> Proposal<'a> {
        let members = group.iter().map(|&index| &attempts[index]);
        members
            .filter_map(|attempt| Some((attempt.plan.change, attempt.writes()?)))
            .collect()
    };
    let proposals: Vec<Proposal> = groups.iter().map(proposal_of).collect();
    for (position, reason) in harmful(trial, &proposals) {
        is_settled = false;
        for &index in &groups[position] {
            attempts[index].fail(&reason);
        }
    }
    is_settled.then(|| trial.edits_of(&Vec::from_iter(&proposals)))
}

/// Groups the attempts that write to one place, as through an anchor or a chart's value. Each group
/// comes with whether its members want different figures in such a place.
fn groups_sharing_lines(attempts: &[Attempt]) -> Vec<(Vec<usize>, bool)> {
    // Each attempt points at an earlier one of its group, and the first one at itself.
    let mut earlier: Vec<usize> = (0..attempts.len()).collect();
    let first_of = |earlier: &[usize], mut index: usize| {
        while earlier[index] != index {
            index = earlier[index];
        }
        index
    };
    let mut disagrees = vec![false; attempts.len()];
    let mut writers = FxHashMap::default();
    for (index, attempt) in attempts.iter().enumerate() {
        for write in attempt.writes().unwrap_or_default() {
            let place = (write.spot, &write.keys);
            let (other, text) = *writers.entry(place).or_insert((index, &write.text));
            disagrees[index] |= *text != write.text;
            let [own, theirs] = [index, other].map(|member| first_of(&earlier, member));
            earlier[own.max(theirs)] = own.min(theirs);
        }
    }
    let mut groups: BTreeMap<usize, (Vec<usize>, bool)> = BTreeMap::new();
    for (index, attempt) in attempts.iter().enumerate() {
        if attempt.writes().is_some() {
            let (members, any_disagrees) = groups.entry(first_of(&earlier, index)).or_default();
            members.push(index);
            *any_disagrees |= disagrees[index];
        }
    }
    groups.into_values().collect()
}

/// Tries all proposals at once, and then splits those that are in doubt into halves. Gives the
/// reason for each harmful one, by its position.
fn harmful<'a>(trial: &Trial<'a>, proposals: &[Proposal<'a>]) -> BTreeMap<usize, String> {
    let mut refusals = BTreeMap::new();
    let mut doubts = BTreeMap::new();
    let mut pending = vec![Vec::from_iter(0..proposals.len())];
    pending.retain(|batch| !batch.is_empty());
    for _ in 0..MOST_TRIALS {
        let Some(batch) = pending.pop() else { break };
        let members: Vec<&Proposal> = batch.iter().map(|&index| &proposals[index]).collect();
        let mut undecided = BTreeMap::new();
        for mut harm in trial.run(&members) {
            harm.suspects.sort_unstable();
            harm.suspects.dedup();
            let blamed = match harm.suspects[..] {
                [_] => &mut refusals,
                _ => &mut undecided,
            };
            for &suspect in &harm.suspects {
                let entry = blamed.entry(batch[suspect]);
                entry.or_insert_with(|| harm.reason.clone());
            }
        }
        undecided.retain(|index, _| !refusals.contains_key(index));
        // Neighbours in the list mostly share a unit, so taking every other one separates them.
        for first in 0..undecided.len().min(2) {
            pending.push(undecided.keys().copied().skip(first).step_by(2).collect());
        }
        doubts.append(&mut undecided);
    }
    // If no proposal is to blame by itself, those in doubt do their harm together.
    if refusals.is_empty() {
        doubts
    } else {
        refusals
    }
}
