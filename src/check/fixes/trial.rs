//! Applies a batch of fixes in memory, renders every unit that reads the edited files, and compares
//! each unit with what it was before.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::{breaks_values_schema, stops_helm, unintended_changes};
use super::edits::{Edits, EditsByFile, Links, apply_edits, edits_by_file, edits_in};
use super::intent::{Intent, is_revealed};
use crate::check::hits::{Hit, ObjectHits, RawResults};
use crate::check::run::Pass;
use crate::check::setup::{Context, InputView};
use crate::deploy::{Unit, Workspace, has_same_values, plan_workspace};
use crate::finding::Severity;
use crate::load::FileTree;
use crate::model::Object;
use crate::rules::input::kustomize_broken;
use crate::source::FileId;

/// What a batch of fixes does to one unit, besides mending their findings.
pub struct Harm {
    /// The positions in the batch of the fixes that may be the cause.
    pub suspects: Vec<usize>,
    /// A clause such as `it would also remove PodDisruptionBudget web in charts/web`.
    pub reason: String,
}

/// The state of a workspace before any fix, with which each batch of fixes is compared.
pub struct Trial<'a> {
    links: &'a Links,
    context: &'a Context,
    tree: &'a FileTree,
    workspace: &'a Workspace,
    edited_files: FxHashSet<FileId>,
    /// The hits of the units that read the edited files, before any edit.
    hits: Vec<ObjectHits<'a>>,
}

impl<'a> Trial<'a> {
    pub fn new(
        context: &'a Context,
        tree: &'a FileTree,
        workspace: &'a Workspace,
        links: &'a Links,
        fixes: &[&Edits],
    ) -> Self {
        let edited_files = fixes
            .iter()
            .flat_map(|edits| edits.iter().map(|(span, _)| span.file))
            .collect();
        let hits = hits_of_readers(context, workspace, &edited_files, FxHashSet::default());
        Trial {
            links,
            context,
            tree,
            workspace,
            edited_files,
            hits,
        }
    }

    /// Applies a batch of fixes, and gives the harm that it does. No two edits of the batch may
    /// overlap.
    pub fn run(&self, batch: &[&Edits]) -> Vec<Harm> {
        let store = &self.context.store;
        let by_file = edits_by_file(batch);
        let fixed = self
            .context
            .with_texts(|id| Some(apply_edits(&store.file(id).source.text, by_file.get(&id)?)));
        let workspace = plan_workspace(&fixed.store, &fixed.scope, self.tree, &fixed.config);
        let blame_whole_batch = |reason: String| {
            vec![Harm {
                suspects: (0..batch.len()).collect(),
                reason,
            }]
        };
        let title = |unit: &Unit| unit.title(&self.context.base);
        if !self
            .workspace
            .units
            .iter()
            .map(title)
            .eq(workspace.units.iter().map(title))
        {
            return blame_whole_batch("it would change what Flux or Argo CD deploys".into());
        }

        let is_reader = self
            .workspace
            .readers(&by_file.keys().copied().collect(), false);
        let unaffected = self.with_same_values(&workspace, &by_file);
        let readers = self.workspace.render_where(store, |unit| {
            is_reader[unit.position] && !unaffected.contains(&unit.position)
        });
        let later_hits = hits_of_readers(&fixed, &workspace, &self.edited_files, unaffected);
        let intent = Intent::new(&self.hits, self.links, batch, &readers, &by_file);
        let mut reasons = self.new_findings(&later_hits, &intent);
        let mut harms = Vec::new();
        for unit in readers {
            let later = &workspace.units[unit.position];
            workspace.render(&fixed.store, later);
            // A new finding tells more than the change that causes it, so it is the preferred
            // reason.
            let finding = reasons.remove(&unit.position);
            let harm = |suspects, reason: &String| Harm {
                suspects,
                reason: format!("{} in {}", finding.as_ref().unwrap_or(reason), title(unit)),
            };
            let mut unit_reason = finding.clone();
            for (object, reason) in
                unintended_changes((store, unit), (&fixed.store, later), &intent)
            {
                // An edit in an object's own text changes that object, so such edits alone are to
                // blame.
                let own_edits = match object {
                    Some(object) if !object.is_from_chart => edits_in(object, &by_file),
                    _ => &[],
                };
                if own_edits.is_empty() {
                    unit_reason = unit_reason.or(Some(reason));
                } else {
                    let suspects = own_edits.iter().map(|edit| edit.fix).collect();
                    harms.push(harm(suspects, &reason));
                }
            }
            let unit_reason = unit_reason.or_else(|| stops_helm(unit, later));
            if let Some(reason) =
                unit_reason.or_else(|| breaks_values_schema((store, unit), (&fixed.store, later)))
            {
                harms.push(harm(self.suspects_in(unit, &by_file, batch.len()), &reason));
            }
        }
        // The remaining reasons are findings in units that read none of the edited files.
        for (position, reason) in reasons.into_iter().collect::<BTreeMap<_, _>>() {
            harms.extend(blame_whole_batch(format!(
                "{reason} in {}",
                title(&self.workspace.units[position])
            )));
        }
        harms
    }

    /// Gives the positions of the releases that get the same chart and values after the edits. One
    /// file of a helmfile's environment shapes all releases, and a value in it reaches few.
    fn with_same_values(&self, later: &Workspace, by_file: &EditsByFile) -> FxHashSet<usize> {
        let store = &self.context.store;
        let edited: Vec<FileId> = by_file.keys().copied().collect();
        let is_same = |(before, after): &(&Unit, &Unit)| {
            let releases = before.release().zip(after.release());
            releases.is_some_and(|(before, after)| has_same_values(store, before, after, &edited))
        };
        let pairs = self.workspace.units.iter().zip(&later.units);
        pairs
            .filter(is_same)
            .map(|(unit, _)| unit.position)
            .collect()
    }

    /// Gives the positions in the batch of the fixes that edit a file of the unit.
    fn suspects_in(&self, unit: &Unit, by_file: &EditsByFile, batch_size: usize) -> Vec<usize> {
        let files = self
            .workspace
            .files_behind(&self.context.store, unit)
            .into_iter()
            .chain(unit.declaring_files());
        let mut suspects: Vec<usize> = files
            .filter_map(|id| by_file.get(&id))
            .flatten()
            .map(|edit| edit.fix)
            .collect();
        suspects.sort_unstable();
        suspects.dedup();
        // A unit that reads no edited file is declared by one that does, so any fix may be the
        // cause.
        if suspects.is_empty() {
            suspects.extend(0..batch_size);
        }
        suspects
    }

    /// Describes the first new error or warning of each unit that has one, by the position of the
    /// unit.
    fn new_findings(&self, later_hits: &[ObjectHits], intent: &Intent) -> FxHashMap<usize, String> {
        let key = |group: &ObjectHits, hit: &Hit| {
            (
                group.unit.map(|unit| unit.position),
                group.object.map(Object::describe),
                hit.rule.id,
                hit.severity(),
            )
        };
        let mut known: FxHashMap<_, usize> = FxHashMap::default();
        for group in &self.hits {
            for hit in &group.hits {
                *known.entry(key(group, hit)).or_default() += 1;
            }
        }
        let mut reasons = FxHashMap::default();
        for group in later_hits {
            let Some(unit) = group.unit else { continue };
            let purposes = group
                .object
                .and_then(|object| intent.purposes.get(&(unit.position, object.describe())));
            for hit in group
                .hits
                .iter()
                .filter(|hit| hit.severity() > Severity::Info)
            {
                match known.get_mut(&key(group, hit)).filter(|count| **count > 0) {
                    Some(count) => *count -= 1,
                    None if is_revealed(hit, purposes.map_or(&[], Vec::as_slice)) => {}
                    // The other object of a pair could not be compared while it had its error.
                    None if hit.draft.partner.is_some() && hit.severity() == Severity::Warning => {}
                    None if hit.rule.id == kustomize_broken::RULE.id => {
                        reasons
                            .entry(unit.position)
                            .or_insert("it would break the build".into());
                    }
                    None => {
                        reasons
                            .entry(unit.position)
                            .or_insert(format!("it would cause `{}`", hit.rule.id));
                    }
                }
            }
        }
        reasons
    }
}

/// Runs the rules on the units that read one of the files, apart from the `unaffected` ones.
fn hits_of_readers<'a>(
    context: &'a Context,
    workspace: &'a Workspace,
    files: &FxHashSet<FileId>,
    unaffected: FxHashSet<usize>,
) -> Vec<ObjectHits<'a>> {
    let mut results = RawResults::default();
    Pass::new(
        context,
        InputView {
            workspace,
            named: Some(files.clone().into()),
            reports_whole_readers: true,
            unaffected,
        },
    )
    .record(&mut results);
    results.hits
}
