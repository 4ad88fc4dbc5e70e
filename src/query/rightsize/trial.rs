//! Applies a batch of writes in memory, renders again, and finds each difference that is not a
//! wanted request.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::Change;
use super::choice::Choice;
use super::figures::amount_of;
use super::lineage::Lineage;
use super::project::Project;
use super::text_edits::{TextEdit, text_edits};
use super::unseen::Unseen;
use super::writes::Write;
use crate::check::{Harm, add_differences, stops_helm};
use crate::deploy::{Unit, UnitObject, plan_workspace};
use crate::load::{Store, for_each_scalar};
use crate::render::helm::schema_report;
use crate::source::FileId;
use crate::yaml::{Node, Step, path_text};

/// Changes that stand or fall together because they share a line, with the writes of each.
pub type Proposal<'a> = Vec<(&'a Change<'a>, &'a [Write])>;

pub struct Trial<'a> {
    pub project: &'a Project,
    pub lineage: &'a Lineage<'a>,
    pub choice: &'a Choice,
    pub unseen: &'a Unseen<'a>,
}

/// The new text of a file, with the range that each edit has in it.
#[derive(Default)]
struct EditedFile<'e> {
    text: String,
    edits: Vec<(Range<usize>, &'e TextEdit)>,
}

/// One batch, with what it is meant to change.
struct Batch<'b> {
    size: usize,
    files: FxHashMap<FileId, EditedFile<'b>>,
    /// The changes to each object, by its unit's position and its own. Each comes with the position
    /// of its proposal.
    wanted: FxHashMap<(usize, usize), Vec<(usize, &'b Change<'b>)>>,
    /// The HelmReleases and Applications that deploy the changed workloads, and may hold the
    /// values.
    declarations: FxHashSet<(usize, usize)>,
}

impl<'a> Trial<'a> {
    pub fn edits_of(&self, proposals: &[&Proposal]) -> Vec<TextEdit> {
        let mut writes = Vec::new();
        for (position, proposal) in proposals.iter().enumerate() {
            for (_, way) in proposal.iter() {
                writes.extend(way.iter().map(|write| (position, write)));
            }
        }
        text_edits(self.project.store(), writes.into_iter())
    }

    pub fn run(&self, proposals: &[&Proposal<'a>]) -> Vec<Harm> {
        let project = self.project;
        let store = project.store();
        let edits = self.edits_of(proposals);
        let batch = self.batch(proposals, &edits);
        let edited = project
            .context
            .with_texts(|id| Some(batch.files.get(&id)?.text.clone()));
        let mut harms = broken_files(project, &edited.store, &edits);
        if !harms.is_empty() {
            return harms;
        }
        let workspace = plan_workspace(&edited.store, &edited.scope, &project.tree, &edited.config);
        let title = |unit: &Unit| unit.title(&edited.base);
        let titles = project.workspace.units.iter().map(title);
        if !titles.eq(workspace.units.iter().map(title)) {
            return vec![Harm {
                suspects: (0..batch.size).collect(),
                reason: "the edit would change what is deployed".into(),
            }];
        }
        let is_compared = self.units_to_compare(&batch);
        for later in workspace.render_where(&edited.store, |unit| is_compared[unit.position]) {
            let unit = &project.workspace.units[later.position];
            let fault = if unit.objects().len() != later.objects().len() {
                Some("it would add or remove an object".into())
            } else if later.build_errors().len() > unit.build_errors().len() {
                Some("it would break the build".into())
            } else if schema_refusals(&edited.store, later) > schema_refusals(store, unit) {
                Some("it would break values.schema.json".into())
            } else {
                stops_helm(unit, later)
            };
            if let Some(fault) = fault {
                harms.push(Harm {
                    suspects: self.suspects_in(unit, &batch),
                    reason: format!("{fault} in {}", project.unit_name(unit)),
                });
                continue;
            }
            for (placed, after) in UnitObject::all_in(unit).zip(later.objects()) {
                self.compare(placed, &after.node, &batch, &mut harms);
            }
        }
        harms
    }

    fn batch<'b>(&self, proposals: &[&Proposal<'a>], edits: &'b [TextEdit]) -> Batch<'b>
    where
        'a: 'b,
    {
        let mut batch = Batch {
            size: proposals.len(),
            files: edited_files(self.project.store(), edits),
            wanted: FxHashMap::default(),
            declarations: FxHashSet::default(),
        };
        for (position, proposal) in proposals.iter().enumerate() {
            for &(change, _) in proposal.iter() {
                let wanted = batch.wanted.entry(key_of(&change.placed)).or_default();
                wanted.push((position, change));
                for unit in self.lineage.with_ancestors(change.placed.unit) {
                    let declarations = self.lineage.declarations_of(unit);
                    batch.declarations.extend(declarations.iter().map(key_of));
                }
            }
        }
        batch
    }

    fn units_to_compare(&self, batch: &Batch) -> Vec<bool> {
        let files = batch.files.keys().copied().collect();
        let is_reader = self.project.workspace.readers(&files, false);
        let mut is_compared = vec![false; is_reader.len()];
        for unit in self.project.deployed_units() {
            is_compared[unit.position] = is_reader[unit.position];
        }
        for (position, _) in batch.wanted.keys() {
            is_compared[*position] = true;
        }
        is_compared
    }

    /// Adds a harm for each wanted value that the object lacks, and each other that has changed.
    fn compare(&self, placed: UnitObject, after: &Node, batch: &Batch, harms: &mut Vec<Harm>) {
        let object = placed.object;
        if !object.is_manifest() || batch.declarations.contains(&key_of(&placed)) {
            return;
        }
        let wanted = batch.wanted.get(&key_of(&placed));
        let mut expected = object.node.clone();
        for &(position, change) in wanted.into_iter().flatten() {
            if !take_new_values(&mut expected, after, change) {
                harms.push(Harm {
                    suspects: vec![position],
                    reason: "it is computed, and the edit would not give the new request".into(),
                });
            }
        }
        let mut paths = Vec::new();
        add_differences(&expected, after, &mut Vec::new(), &mut paths);
        // A chart may stamp its pods with a hash of the values, and new requests restart them
        // anyway.
        paths.retain(|path| wanted.is_none() || !is_checksum(path));
        if paths.is_empty() {
            return;
        }
        // A ConfigMap may hold values or variables. What reads it is compared on its own.
        let mut fed = placed;
        if object.kind_name() == "ConfigMap" && !object.is_from_chart {
            let mut names = object.ids().map(|(name, _)| name);
            match names.find_map(|name| self.unseen.reader_of_config_map(name)) {
                Some(reader) => fed = reader,
                None if self.choice.takes(placed) => return,
                None => {}
            }
        }
        let name = self.project.describe(fed);
        for path in paths {
            let mut suspects = after
                .descend(&path)
                .map_or(Vec::new(), |value| batch.owners_of(value));
            if suspects.is_empty() {
                suspects = self.suspects_in(placed.unit, batch);
            }
            let reason = match wanted {
                Some(_) => format!(
                    "the edit would also change `{}` of {name}",
                    path_text(&path)
                ),
                None => format!("its line also feeds {name}"),
            };
            harms.push(Harm { suspects, reason });
        }
    }

    /// Gives the proposals that edit a file of the unit. If none does, the unit is declared by one
    /// that reads an edited file, and any proposal may be the cause.
    fn suspects_in(&self, unit: &Unit, batch: &Batch) -> Vec<usize> {
        let workspace = &self.project.workspace;
        let files = workspace.files_behind(self.project.store(), unit);
        let files: FxHashSet<FileId> = files.into_iter().chain(unit.declaring_files()).collect();
        let mut suspects = Vec::new();
        for file in files.iter().filter_map(|id| batch.files.get(id)) {
            suspects.extend(file.edits.iter().flat_map(|(_, edit)| &edit.owners));
        }
        if suspects.is_empty() {
            suspects.extend(0..batch.size);
        }
        suspects
    }
}

impl Batch<'_> {
    /// Gives the proposals whose new text a value comes from.
    fn owners_of(&self, value: &Node) -> Vec<usize> {
        let mut owners = Vec::new();
        for_each_scalar(value, &mut |scalar| {
            let Some(file) = self.files.get(&scalar.span.file) else {
                return;
            };
            let written = scalar.span.range();
            let first = file
                .edits
                .partition_point(|(range, _)| range.end <= written.start);
            let later = file.edits[first..].iter();
            for (_, edit) in later.take_while(|(range, _)| range.start < written.end) {
                owners.extend(&edit.owners);
            }
        });
        owners
    }
}

/// Counts the values that Helm would refuse. A schema that cannot be read does not stop an edit,
/// which only puts a quantity where the chart expects one.
fn schema_refusals(store: &Store, unit: &Unit) -> usize {
    let releases = unit.releases().iter();
    releases
        .map(|rendered| schema_report(store, rendered).refusals.len())
        .sum()
}

fn key_of(placed: &UnitObject) -> (usize, usize) {
    (placed.unit.position, placed.order)
}

fn edited_files<'e>(store: &Store, edits: &'e [TextEdit]) -> FxHashMap<FileId, EditedFile<'e>> {
    let mut files = FxHashMap::default();
    for own in edits.chunk_by(|one, other| one.span.file == other.span.file) {
        let id = own[0].span.file;
        let old = &store.file(id).source.text;
        let mut file = EditedFile::default();
        let mut copied = 0;
        for edit in own {
            file.text += &old[copied..edit.span.start as usize];
            let start = file.text.len();
            file.text += &edit.text;
            file.edits.push((start..file.text.len(), edit));
            copied = edit.span.end as usize;
        }
        file.text += &old[copied..];
        files.insert(id, file);
    }
    files
}

/// Finds the files in which a new key breaks the syntax, or repeats a key that is there.
fn broken_files(project: &Project, later_store: &Store, edits: &[TextEdit]) -> Vec<Harm> {
    let mut harms = Vec::new();
    for own in edits.chunk_by(|one, other| one.span.file == other.span.file) {
        let id = own[0].span.file;
        let faults = |store: &Store| {
            let content = store.file(id).content();
            content.errors.len() + content.repeated_keys.len()
        };
        if faults(later_store) > faults(project.store()) {
            harms.push(Harm {
                suspects: own.iter().flat_map(|edit| edit.owners.clone()).collect(),
                reason: format!("the edit would break {}", project.file_name(id)),
            });
        }
    }
    harms
}

/// Copies the change's values from the object as it is afterwards. Gives false unless each of them
/// is the wanted amount.
fn take_new_values(expected: &mut Node, after: &Node, change: &Change) -> bool {
    let mut is_met = true;
    for section in change.sections {
        let path = [&change.container_path[..], &change.keys(section)].concat();
        let value = after.descend(&path);
        is_met &= value.and_then(amount_of) == Some(change.amount);
        let mut steps = change.container_path.iter();
        let container = steps.try_fold(&mut *expected, Node::child_mut);
        if let Some(value) = value
            && let Some(resources) =
                container.and_then(|own| own.map_under("resources", value.span))
            && let Some(amounts) = resources.map_under(section, value.span)
        {
            amounts.set(value.clone());
        }
    }
    is_met
}

fn is_checksum(path: &[Step]) -> bool {
    let [.., Step::Key(parent), Step::Key(key)] = path else {
        return false;
    };
    let name = key.to_lowercase();
    *parent == "annotations" && (name.contains("checksum") || name.contains("hash"))
}
