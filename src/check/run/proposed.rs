//! Runs the rules on objects that no file holds yet, such as generated VPAs.

use super::pass::{Member, Pass};
use super::stages::hits_with_neighbours;
use crate::check::hits::Hit;
use crate::deploy::{Unit, UnitObject};
use crate::finding::Severity;
use crate::model::Object;

/// Proposed objects are numbered from here, so that they come after all that their units hold.
const FIRST_ORDER: usize = usize::MAX / 2;

impl Pass<'_> {
    /// Describes the first error or warning that each object would get in its unit.
    pub fn objections_to(&self, proposed: &[(&Unit, Object)]) -> Vec<Option<String>> {
        let mut members: Vec<Member> = self.members();
        let first = members.len();
        for (&(unit, ref object), order) in proposed.iter().zip(FIRST_ORDER..) {
            let mut member = Member::new(
                UnitObject {
                    object,
                    unit,
                    order,
                },
                None,
            );
            self.examine(&mut member);
            members.push(member);
        }
        let (objections, _) = self.map_neighbours(&members, |member, neighbours| {
            if member.placed.order < FIRST_ORDER {
                return None;
            }
            let with_neighbours = hits_with_neighbours(neighbours);
            let mut hits = member.examined.hits.iter().chain(&with_neighbours);
            let hit = hits.find(|hit| self.is_shown(hit))?;
            Some(format!("{} (`{}`)", hit.draft.message, hit.rule.id))
        });
        let crashed = || Some("a rule failed on its VPA, which is a fault of vpalint".into());
        let of_proposed = objections.into_iter().skip(first);
        of_proposed
            .map(|objection| objection.unwrap_or_else(|_| crashed()))
            .collect()
    }

    fn is_shown(&self, hit: &Hit) -> bool {
        let path = self.context.store.path(hit.draft.span.file);
        let chosen = self.context.severities.chosen(hit.rule.id, path);
        chosen.map_or(Some(hit.severity()), |chosen| chosen.severity) > Some(Severity::Info)
    }
}
