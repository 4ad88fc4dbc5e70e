//! Keeps a fix only if it is proven to change nothing else.
//!
//! The text of a base, a patch, a template or a values file reaches many objects, and other text
//! may depend on it. So each such fix is tried in memory (see `trial.rs`). A finding whose fix
//! fails says what that fix would break.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Edits, Links};
use super::trial::Trial;
use crate::check::hits::ObjectHits;
use crate::check::setup::{Context, LoadedInput};
use crate::deploy::{Unit, Workspace, is_read_by_source, plan_workspace};
use crate::finding::Severity;
use crate::load::FileTree;
use crate::rules::Draft;
use crate::source::FileId;

/// The most trials for one input. Each trial plans and renders again, so their number is bounded.
/// Fixes that harm nothing all pass in the first trial.
const MOST_TRIALS: usize = 64;

/// Removes each fix that fails its trial, and adds the reason to the help of its hit.
pub fn withhold_unproven(context: &Context, input: &LoadedInput, hits: &mut [ObjectHits]) {
    let Some(tree) = &input.tree else { return };
    let mut fixes = Vec::new();
    for hit in hits.iter_mut().flat_map(|group| &mut group.hits) {
        // Nothing shows or applies the fix of a finding that is only counted.
        let is_only_counted = context.config.only_counts_info
            && hit.severity() == Severity::Info
            && !context.severities.mentions(hit.rule.id);
        if is_only_counted || context.config.drops_fixes {
            hit.draft.repair = None;
        }
        if let Some(repair) = &hit.draft.repair {
            fixes.push(repair.edits.clone());
        } else if let Some(why) = hit.draft.fix_obstacle
            && context.config.applies_fixes
        {
            leave_unfixed(&mut hit.draft, why);
        }
    }
    if fixes.is_empty() {
        return;
    }
    let refusals = match project_tree(context, tree) {
        None if !context.config.helm => refusals(context, tree, &input.workspace, fixes),
        wider => {
            // The real helm would read the disk, and not the edited text.
            let mut context = context.with_texts(|_| None);
            context.config.helm = false;
            let tree = wider.as_ref().unwrap_or(tree);
            let workspace = plan_workspace(&context.store, &context.scope, tree, &context.config);
            refusals(&context, tree, &workspace, fixes)
        }
    };
    for hit in hits.iter_mut().flat_map(|group| &mut group.hits) {
        if let Some(repair) = &hit.draft.repair
            && let Some(why) = refusals.get(&repair.edits)
        {
            leave_unfixed(&mut hit.draft, why);
        }
    }
}

fn leave_unfixed(draft: &mut Draft, why: &str) {
    draft.help += &format!(" (--fix leaves it, as {why})");
    draft.repair = None;
}

/// Walks the whole project if files are about to be written and the input is only a part of it. An
/// overlay that lies beside the given directory, or that is excluded, may depend on a base in the
/// input.
fn project_tree(context: &Context, tree: &FileTree) -> Option<FileTree> {
    if !context.config.applies_fixes {
        return None;
    }
    let store = &context.store;
    let start = match tree.folders.first() {
        Some(folder) if !tree.root.is_absolute() => &folder.path,
        _ => &tree.root,
    };
    let system = store.file_system();
    let root = system.checkout_root(start).or(system.project_root(start))?;
    let excludes =
        !context.config.exclude.is_empty() || !context.config.ignore_filename_patterns.is_empty();
    if root == tree.root && !excludes {
        return None;
    }
    let mut wider = FileTree::walk(
        store,
        root,
        !context.config.no_ignore,
        &|_, _| false,
        is_read_by_source,
        &|_, _| {},
    );
    // The given paths may be ones that git ignores.
    for id in tree.files() {
        wider.include(store, id);
    }
    Some(wider)
}

/// Tries the fixes that need a proof, and gives the reason for each one that fails.
fn refusals(
    context: &Context,
    tree: &FileTree,
    workspace: &Workspace,
    fixes: Vec<Edits>,
) -> FxHashMap<Edits, String> {
    // A plain file is applied as it is written, so an edit to it changes only the object that it is
    // in.
    let rendering: Vec<&Unit> = workspace
        .units
        .iter()
        .filter(|unit| unit.is_applied())
        .collect();
    let mut is_rendered: FxHashSet<FileId> = workspace
        .files_of(&context.store, &rendering)
        .into_iter()
        .collect();
    is_rendered.extend(rendering.iter().flat_map(|unit| unit.declaring_files()));
    is_rendered.extend(workspace.embedded_chart_files());
    let links = Links::new(&context.store, &fixes);
    let through_links: Vec<Edits> = fixes
        .iter()
        .map(|edits| links.under_every_name(edits))
        .collect();
    let mut seen = FxHashSet::default();
    let needs_proof = |edits: &Edits| {
        edits
            .iter()
            .any(|(span, _)| is_rendered.contains(&span.file))
    };
    let unproven: Vec<&Edits> = through_links
        .iter()
        .filter(|edits| needs_proof(edits) && seen.insert(*edits))
        .collect();
    if unproven.is_empty() {
        return FxHashMap::default();
    }
    let reasons = try_all(
        &Trial::new(context, tree, workspace, &links, &unproven),
        unproven,
    );
    fixes
        .into_iter()
        .zip(&through_links)
        .filter_map(|(edits, all)| Some((edits, reasons.get(all)?.clone())))
        .collect()
}

/// Tries all fixes at once, and then splits those that are in doubt into halves. Gives the reason
/// for each fix that fails.
fn try_all(trial: &Trial, fixes: Vec<&Edits>) -> FxHashMap<Edits, String> {
    let mut refusals = FxHashMap::default();
    let mut pending = vec![fixes];
    for _ in 0..MOST_TRIALS {
        let Some(batch) = pending.pop() else { break };
        let (batch, overlapping) = without_overlaps(batch);
        if !overlapping.is_empty() {
            pending.push(overlapping);
        }
        let mut undecided = Vec::new();
        for harm in trial.run(&batch) {
            match harm.suspects[..] {
                [only] => {
                    refusals.entry(batch[only].clone()).or_insert(harm.reason);
                }
                _ => undecided.extend(harm.suspects),
            }
        }
        undecided.sort_unstable();
        undecided.dedup();
        undecided.retain(|&index| !refusals.contains_key(batch[index]));
        // Fixes that are next to each other in the list mostly share a unit, so taking every other
        // one separates them.
        for first in 0..undecided.len().min(2) {
            pending.push(
                undecided[first..]
                    .iter()
                    .step_by(2)
                    .map(|&index| batch[index])
                    .collect(),
            );
        }
    }
    for edits in pending.into_iter().flatten() {
        refusals.insert(
            edits.clone(),
            "too many other fixes fail for this one to be proven".into(),
        );
    }
    refusals
}

/// Splits the fixes into those that can be applied together, and those that touch one of the
/// former.
fn without_overlaps(fixes: Vec<&Edits>) -> (Vec<&Edits>, Vec<&Edits>) {
    let mut ends_by_start = std::collections::BTreeMap::new();
    fixes.into_iter().partition(|edits| {
        let is_free = edits.iter().all(|(span, _)| {
            let before = ends_by_start
                .range((span.file.0, 0)..=(span.file.0, span.end))
                .next_back();
            before.is_none_or(|(_, &end)| end < span.start)
        });
        if is_free {
            ends_by_start.extend(
                edits
                    .iter()
                    .map(|(span, _)| ((span.file.0, span.start), span.end)),
            );
        }
        is_free
    })
}
