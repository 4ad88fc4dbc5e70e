//! Applies some fixes in memory, renders every unit that reads the edited files, and compares it with what it was.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::hits::{Hit, ObjectHits, RawResults};
use crate::check::run::Pass;
use crate::check::setup::{Context, InputView};
use crate::deploy::{Unit, UnitKind, Workspace, plan_workspace};
use crate::finding::Severity;
use crate::load::{FileTree, Store};
use crate::model::Object;
use crate::render::helm::values_with_schemas;
use crate::rules::input::kustomize_broken;
use crate::schema::faults_of_values;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, path_text};

/// One fix.
pub type Edits = Vec<(Span, String)>;

/// What a batch of fixes does to one unit, besides mending their findings.
pub struct Harm {
    /// The positions in the batch of the fixes that may be the cause.
    pub suspects: Vec<usize>,
    /// Such as `it would also remove PodDisruptionBudget web in charts/web`.
    pub reason: String,
}

/// For each edited file that the store has under several names, all of them. An edit to one is an edit to each.
pub struct Links(FxHashMap<FileId, Vec<FileId>>);

impl Links {
    pub fn new(store: &Store, fixes: &[Edits]) -> Links {
        let edited: FxHashSet<FileId> = fixes.iter().flatten().map(|(span, _)| span.file).collect();
        // Only files of the same text are worth a question to the file system.
        let mut by_text: FxHashMap<&str, Vec<FileId>> = edited
            .iter()
            .map(|&id| (store.file(id).source.text.as_str(), Vec::new()))
            .collect();
        let lengths: FxHashSet<usize> = by_text.keys().map(|text| text.len()).collect();
        for file in store
            .files()
            .filter(|file| lengths.contains(&file.source.text.len()))
        {
            by_text
                .entry(&file.source.text)
                .and_modify(|files| files.push(file.id));
        }
        let mut by_target: FxHashMap<_, Vec<FileId>> = FxHashMap::default();
        for id in by_text
            .into_values()
            .filter(|files| files.len() > 1)
            .flatten()
        {
            if let Some(target) = store.file_system().real_path(store.path(id)) {
                by_target.entry(target).or_default().push(id);
            }
        }
        let linked = by_target.values().filter(|names| names.len() > 1);
        Links(
            linked
                .flat_map(|names| {
                    names
                        .iter()
                        .filter(|id| edited.contains(id))
                        .map(|&id| (id, names.clone()))
                })
                .collect(),
        )
    }

    pub fn under_every_name(&self, edits: &Edits) -> Edits {
        let mut all = Vec::new();
        for (span, text) in edits {
            let names = self
                .0
                .get(&span.file)
                .map_or(std::slice::from_ref(&span.file), Vec::as_slice);
            all.extend(
                names
                    .iter()
                    .map(|&file| (Span { file, ..*span }, text.clone())),
            );
        }
        all
    }
}

pub struct Trial<'a> {
    links: &'a Links,
    context: &'a Context,
    tree: &'a FileTree,
    workspace: &'a Workspace,
    edited_files: FxHashSet<FileId>,
    /// The hits of the units that read those files, before any edit.
    hits: Vec<ObjectHits<'a>>,
}

/// The finding that a fix is for, in one unit.
struct Purpose<'h> {
    hit: &'h Hit,
    is_safe: bool,
    /// The fix corrects a key, whose value no rule has seen yet.
    renames_key: bool,
}

/// What a batch of fixes is meant to change.
#[derive(Default)]
struct Intent<'h> {
    /// By the position of a unit, and the kind, namespace and name of the object that the findings are about.
    purposes: FxHashMap<(usize, String), Vec<Purpose<'h>>>,
    /// The addresses of the other objects that an edit is written in, as a scaler's workload is.
    other_objects: FxHashSet<usize>,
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
        let hits = hits_of_readers(context, workspace, &edited_files);
        Trial {
            links,
            context,
            tree,
            workspace,
            edited_files,
            hits,
        }
    }

    /// No two edits of the batch may overlap.
    pub fn run(&self, batch: &[&Edits]) -> Vec<Harm> {
        let store = &self.context.store;
        let mut by_file: FxHashMap<FileId, Vec<(Span, &str, usize)>> = FxHashMap::default();
        for (position, edits) in batch.iter().enumerate() {
            for (span, text) in *edits {
                by_file
                    .entry(span.file)
                    .or_default()
                    .push((*span, text, position));
            }
        }
        for edits in by_file.values_mut() {
            edits.sort_by_key(|(span, ..)| span.start);
        }
        let fixed = self
            .context
            .with_texts(|id| Some(edited(&store.file(id).source.text, by_file.get(&id)?)));
        let workspace = plan_workspace(&fixed.store, &fixed.scope, self.tree, &fixed.config);
        let everyone = |reason: String| {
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
            return everyone("it would change what Flux or Argo CD deploys".into());
        }

        let is_reader = self
            .workspace
            .readers(&by_file.keys().copied().collect(), false);
        let readers = self
            .workspace
            .render_where(store, |unit| is_reader[unit.position]);
        let later_hits = hits_of_readers(&fixed, &workspace, &self.edited_files);
        let intent = self.intent(batch, &readers, &by_file);
        let mut reasons = self.new_findings(&later_hits, &intent);
        let mut harms = Vec::new();
        for unit in readers {
            let later = &workspace.units[unit.position];
            workspace.render(&fixed.store, later);
            // A finding tells more than the change that causes it.
            let finding = reasons.remove(&unit.position);
            let harm = |suspects, reason: &String| Harm {
                suspects,
                reason: format!("{} in {}", finding.as_ref().unwrap_or(reason), title(unit)),
            };
            let mut of_unit = finding.clone();
            for (object, reason) in other_changes((store, unit), (&fixed.store, later), &intent) {
                // What is written in an object changes that object, so it alone is to blame.
                match object
                    .filter(|object| !object.is_from_chart)
                    .map(|object| edits_in(object, &by_file))
                {
                    Some(own) if !own.is_empty() => {
                        harms.push(harm(own.iter().map(|edit| edit.2).collect(), &reason))
                    }
                    _ => of_unit = of_unit.or(Some(reason)),
                }
            }
            let of_unit = of_unit.or_else(|| stops_helm(unit, later));
            if let Some(reason) =
                of_unit.or_else(|| breaks_values_schema((store, unit), (&fixed.store, later)))
            {
                let files = self
                    .workspace
                    .files_behind(store, unit)
                    .into_iter()
                    .chain(unit.declaring_files());
                let mut suspects: Vec<usize> = files
                    .filter_map(|id| by_file.get(&id))
                    .flatten()
                    .map(|edit| edit.2)
                    .collect();
                suspects.sort_unstable();
                suspects.dedup();
                // A unit that reads no edited file is declared by one that does.
                if suspects.is_empty() {
                    suspects.extend(0..batch.len());
                }
                harms.push(harm(suspects, &reason));
            }
        }
        // What is left are findings in units that read none of the files.
        for (position, reason) in reasons.into_iter().collect::<BTreeMap<_, _>>() {
            harms.extend(everyone(format!(
                "{reason} in {}",
                title(&self.workspace.units[position])
            )));
        }
        harms
    }

    fn intent(
        &self,
        batch: &[&Edits],
        readers: &[&Unit],
        by_file: &FxHashMap<FileId, Vec<(Span, &str, usize)>>,
    ) -> Intent<'_> {
        let positions: FxHashMap<&Edits, usize> = batch.iter().copied().zip(0..).collect();
        let mut intent = Intent::default();
        // For each fix that may change an object other than its finding's, the units in which that finding holds.
        let mut holds_in: FxHashMap<usize, FxHashSet<usize>> = FxHashMap::default();
        for ObjectHits { unit, object, hits } in &self.hits {
            let Some((unit, object)) = unit.zip(*object) else {
                continue;
            };
            for hit in hits {
                let Some(repair) = &hit.draft.repair else {
                    continue;
                };
                let Some(&position) = positions.get(&self.links.under_every_name(&repair.edits))
                else {
                    continue;
                };
                let renames_key = object
                    .node
                    .descend(&hit.path)
                    .is_some_and(|node| node.key_span == repair.edits[0].0);
                let purpose = Purpose {
                    hit,
                    is_safe: repair.is_safe,
                    renames_key,
                };
                intent
                    .purposes
                    .entry((unit.position, object.describe()))
                    .or_default()
                    .push(purpose);
                if !repair.is_safe || matches!(unit.kind, UnitKind::Graph) {
                    holds_in.entry(position).or_default().insert(unit.position);
                }
            }
        }
        let mut holders: FxHashMap<usize, Vec<(&Unit, &Object)>> = FxHashMap::default();
        for &unit in readers.iter().filter(|_| !holds_in.is_empty()) {
            for object in unit.objects() {
                for (_, _, position) in edits_in(object, by_file) {
                    holders.entry(*position).or_default().push((unit, object));
                }
            }
        }
        for (position, units) in &holds_in {
            let holders = holders.get(position).map_or(&[][..], Vec::as_slice);
            // Where a scaler's workload is in another unit, it is meant only if there is just one.
            let meant = holders
                .iter()
                .filter(|(unit, _)| holders.len() == 1 || units.contains(&unit.position));
            intent
                .other_objects
                .extend(meant.map(|(_, object)| object.node.address()));
        }
        intent
    }

    /// For each unit with a new error or warning, the first of them.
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
                    // The other object of a pair was beyond comparing while it had its error.
                    None if hit.draft.partner.is_some() && hit.severity() == Severity::Warning => {}
                    None if hit.rule.id == kustomize_broken::RULE.id => {
                        reasons
                            .entry(unit.position)
                            .or_insert("it would break the build".into());
                    }
                    None => {
                        _ = reasons
                            .entry(unit.position)
                            .or_insert(format!("it would cause `{}`", hit.rule.id))
                    }
                }
            }
        }
        reasons
    }
}

fn hits_of_readers<'a>(
    context: &'a Context,
    workspace: &'a Workspace,
    files: &FxHashSet<FileId>,
) -> Vec<ObjectHits<'a>> {
    let mut results = RawResults::default();
    Pass::new(
        context,
        InputView {
            workspace,
            named: Some(files.clone().into()),
            reports_whole_readers: true,
        },
    )
    .record(&mut results);
    results.hits
}

/// The edits to the object's own text.
fn edits_in<'e>(
    object: &Object,
    by_file: &'e FxHashMap<FileId, Vec<(Span, &str, usize)>>,
) -> &'e [(Span, &'e str, usize)] {
    let origin = object.origin();
    let edits = by_file.get(&origin.file).map_or(&[][..], Vec::as_slice);
    let later = &edits[edits.partition_point(|(span, ..)| span.start < origin.start)..];
    &later[..later.partition_point(|(span, ..)| span.start < origin.end)]
}

/// With guessed values, a template that stops has no finding of its own.
fn stops_helm(unit: &Unit, later: &Unit) -> Option<String> {
    let faults = |unit: &Unit| {
        unit.releases()
            .iter()
            .map(|rendered| rendered.report.faults.len())
            .sum::<usize>()
    };
    (faults(later) > faults(unit)).then(|| "it would make a template fail".into())
}

fn edited(text: &str, edits: &[(Span, &str, usize)]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement, _) in edits {
        result.extend([&text[copied..span.start as usize], replacement]);
        copied = span.end as usize;
    }
    result + &text[copied..]
}

/// Whether the mistake was there all along, behind the one that is fixed. A value that is still wrong after its own
/// fix is no such case.
fn is_revealed(hit: &Hit, purposes: &[Purpose]) -> bool {
    let is_failed_fix = |purpose: &Purpose| {
        purpose.is_safe
            && !purpose.renames_key
            && purpose.hit.path == hit.path
            && hit.severity() == Severity::Error
    };
    let masks_others = |purpose: &Purpose| !purpose.is_safe || purpose.hit.masks_value();
    purposes.iter().any(masks_others) && !purposes.iter().any(is_failed_fix)
}

/// For each object of the unit, the first difference that no fix is meant to make. An object that comes or goes is
/// given as `None`.
fn other_changes<'u>(
    (store, unit): (&Store, &'u Unit),
    (later_store, later): (&Store, &Unit),
    intent: &Intent,
) -> Vec<(Option<&'u Object>, String)> {
    let count = unit.objects().len().max(later.objects().len());
    if unit.objects().len() != later.objects().len() {
        let name = |unit: &Unit, index: usize| unit.objects().get(index).map(Object::describe);
        let index = (0..count)
            .find(|&index| name(unit, index) != name(later, index))
            .unwrap_or_default();
        let (verb, longer) = if unit.objects().len() == count {
            ("remove", unit)
        } else {
            ("add", later)
        };
        return vec![(
            None,
            format!(
                "it would also {verb} {}",
                name(longer, index).unwrap_or_default()
            ),
        )];
    }
    let change = |(object, fixed): (&'u Object, &Object)| {
        let mut paths = Vec::new();
        add_differences(
            &store.whole(object).node,
            &later_store.whole(fixed).node,
            &mut Vec::new(),
            &mut paths,
        );
        let name = || object.describe();
        if fixed.uncertain && !object.uncertain {
            return Some((
                Some(object),
                format!("a patch would no longer fit {}", name()),
            ));
        }
        paths.first()?;
        if object.uncertain && !object.is_from_chart && unit.is_root() {
            return Some((
                Some(object),
                format!(
                    "a plugin or a patch that is not read may depend on {}",
                    name()
                ),
            ));
        }
        let purposes = intent
            .purposes
            .get(&(unit.position, name()))
            .map_or(&[][..], Vec::as_slice);
        let is_meant = |path: &&Vec<Step>| {
            intent.other_objects.contains(&object.node.address())
                || purposes.iter().any(|purpose| purpose.covers(path))
        };
        let path = paths.iter().find(|path| !is_meant(path))?;
        Some((
            Some(object),
            format!("it would also change `{}` of {}", path_text(path), name()),
        ))
    };
    unit.objects()
        .iter()
        .zip(later.objects())
        .filter_map(change)
        .collect()
}

impl Purpose<'_> {
    /// Whether the fix is meant to change the value at `path`. A key in another letter case is the same field.
    fn covers(&self, path: &[Step]) -> bool {
        let is_same = |(meant, step): (&Step, &Step)| match (meant, step) {
            (Step::Key(meant), Step::Key(key)) => meant.eq_ignore_ascii_case(key),
            _ => meant == step,
        };
        !self.is_safe
            || (path.len() >= self.hit.path.len() && self.hit.path.iter().zip(path).all(is_same))
    }
}

fn add_differences(before: &Node, after: &Node, path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    if before.is_map() && after.is_map() {
        let mut later: FxHashMap<_, &Node> =
            after.entries().map(|entry| (entry.key, entry)).collect();
        for entry in before.entries() {
            path.push(Step::Key(entry.key));
            match later.remove(&entry.key) {
                Some(fixed) => add_differences(entry, fixed, path, found),
                None => found.push(path.clone()),
            }
            path.pop();
        }
        let added = after
            .entries()
            .filter(|entry| later.contains_key(&entry.key));
        found.extend(added.map(|entry| [&path[..], &[Step::Key(entry.key)]].concat()));
    } else if before.is_list()
        && after.is_list()
        && before.children().len() == after.children().len()
    {
        for (index, (item, fixed)) in before.children().iter().zip(after.children()).enumerate() {
            path.push(Step::Index(index));
            add_differences(item, fixed, path, found);
            path.pop();
        }
    } else if before.to_json() != after.to_json() {
        found.push(path.clone());
    }
}

/// Helm refuses a release whose values break a chart's `values.schema.json`.
fn breaks_values_schema(
    (store, unit): (&Store, &Unit),
    (later_store, later): (&Store, &Unit),
) -> Option<String> {
    let of_unit = |store: &Store, unit: &Unit| -> Vec<_> {
        unit.releases()
            .iter()
            .flat_map(|rendered| values_with_schemas(store, &rendered.release))
            .collect()
    };
    for ((schema, values), (_, fixed)) in
        of_unit(store, unit).iter().zip(of_unit(later_store, later))
    {
        if *values == fixed {
            continue;
        }
        let schema = &store.file(*schema).source.text;
        let Some((known, faults)) =
            faults_of_values(schema, values).zip(faults_of_values(schema, &fixed))
        else {
            return Some("values.schema.json may limit the value, and cannot be read".into());
        };
        if !faults.is_subset(&known) {
            return Some("it would break values.schema.json".into());
        }
    }
    None
}
