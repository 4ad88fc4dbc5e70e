//! Lists the places where a new request could be written, the most fitting first.
//!
//! That is the line which sets the request today, unless a chart brings it along. A chart's default
//! is overridden in the release's own values, and edited only if the repository owns the chart.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::change::Change;
use super::lineage::Lineage;
use super::matching::some_of;
use super::project::Project;
use super::unseen::Unseen;
use super::values_keys::ValuesKeys;
use super::writes::{Write, addition_to_empty, additions, replacement};
use crate::deploy::{Applier, ClusterPaths, Unit};
use crate::model::Kind;
use crate::render::helm::{Layer, Release};
use crate::source::FileId;
use crate::yaml::{Node, Step, Style, path_text};

/// The most ways that are tried for one request. Each costs a round of trials.
const MOST_WAYS: usize = 4;

pub struct Plan<'a> {
    pub change: &'a Change<'a>,
    /// Each way has one write for each of the change's sections.
    pub ways: Vec<Vec<Write>>,
    /// Why the request cannot be written, if there is no way.
    pub obstacle: String,
    /// What the user can do if no way holds.
    pub advice: String,
}

pub struct WayFinder<'a> {
    project: &'a Project,
    lineage: &'a Lineage<'a>,
    unseen: &'a Unseen<'a>,
    clusters: ClusterPaths<'a>,
    /// The keys of each release, by the position of its unit and its position in that unit.
    values_keys: FxHashMap<(usize, usize), ValuesKeys>,
}

impl<'a> WayFinder<'a> {
    pub fn new(project: &'a Project, lineage: &'a Lineage<'a>, unseen: &'a Unseen<'a>) -> Self {
        WayFinder {
            project,
            lineage,
            unseen,
            clusters: ClusterPaths::new(project.store(), &project.context.config),
            values_keys: FxHashMap::default(),
        }
    }

    pub fn plan(&mut self, change: &'a Change<'a>) -> Plan<'a> {
        let unit = change.placed.unit;
        let owner = if unit.is_root() {
            self.project.unit_name(unit)
        } else {
            "the container".into()
        };
        let mut plan = Plan {
            change,
            ways: Vec::new(),
            obstacle: self.why_unwritable(change),
            advice: format!("{owner} needs a value of its own"),
        };
        if let Some(reason) = self.why_shared(unit) {
            plan.obstacle = reason;
            plan.advice = "each needs a value of its own, unless one is --undeployed".into();
            return plan;
        }
        let mut by_section = Vec::new();
        for section in change.sections {
            let mut writes = match self.release_and_key(change, section) {
                Some((release, key)) => {
                    if let Some(key) = key.as_ref().filter(|_| by_section.is_empty()) {
                        plan.advice += &self.example_for_values(change, release, key);
                    }
                    self.writes_in_release(change, section, release, key.as_deref())
                }
                None => self.writes_in_manifest(change, section),
            };
            writes.retain(|write| self.is_writable(write));
            by_section.push(writes);
        }
        let ancestors = self.lineage.with_ancestors(unit);
        for way in paired(&by_section) {
            let reader = way.iter().find_map(|write| {
                let file = write.spot.span.file;
                Some((file, self.unseen.reader_of(self.project, file, &ancestors)?))
            });
            if let Some((file, reader)) = reader {
                let file = self.project.file_name(file);
                plan.obstacle = format!("{file} also feeds {reader}, which cannot be rendered");
            } else if plan.ways.len() < MOST_WAYS {
                plan.ways.push(way);
            }
        }
        plan
    }

    /// Gives a reason if the unit stands for several clusters, so that each of its lines feeds all.
    fn why_shared(&self, unit: &'a Unit) -> Option<String> {
        if self.lineage.has_unknown_clusters(unit) {
            return Some("Argo CD deploys the same lines to clusters that only it can list".into());
        }
        let clusters = self.clusters.clusters_of(unit);
        if clusters.len() > 1 {
            let named = &self.project.context.config.named_clusters;
            let name_of = |&position: &usize| match named.get(position) {
                Some(cluster) => cluster.name.clone(),
                None => format!("number {}", position - named.len() + 1),
            };
            let names = some_of(clusters.iter().map(name_of));
            return Some(format!("the clusters {names} deploy the same lines"));
        }
        let mut names = Vec::new();
        for sharer in self.lineage.sharers_of(unit)? {
            let declared_in = Applier::of(sharer).map(|applier| applier.0.origin().file);
            let name = self.project.unit_name(sharer);
            names.push(match declared_in {
                Some(file) => format!("{name} of {}", self.project.file_name(file)),
                None => name,
            });
        }
        Some(format!("{} deploy the same lines", some_of(names)))
    }

    fn why_unwritable(&self, change: &Change) -> String {
        let old = change.container.request(change.resource);
        match old.filter(|old| !old.span.is_nowhere()) {
            None if change.placed.object.is_from_chart => {
                "it has no request, and no place in its chart's values was found for one".into()
            }
            None => "it has no request, and no place was found for one".into(),
            Some(old) => {
                let place = self.project.context.locate(old.span);
                let how = match replacement(self.project.store(), old, "") {
                    Some(_) => "set outside the repository's own files,",
                    None => "computed",
                };
                format!("it is {how} at {}:{}", place.file, place.line)
            }
        }
    }

    /// Finds the release that rendered the workload, and the key of its values that sets a section.
    fn release_and_key(
        &mut self,
        change: &Change<'a>,
        section: &str,
    ) -> Option<(&'a Release, Option<Vec<Step>>)> {
        let store = self.project.store();
        let unit = change.placed.unit;
        let origin = change.placed.object.origin();
        let mut without_key = None;
        // A kustomization may render one chart several times.
        for (position, rendered) in unit.releases().iter().enumerate() {
            if !rendered.report.origins.contains_key(&origin) {
                continue;
            }
            let release = &rendered.release;
            let keys = self.values_keys.entry((unit.position, position));
            let keys = keys.or_insert_with(|| ValuesKeys::new(store, unit, release));
            if let Some(key) = keys.key_for(change, section) {
                return Some((release, Some(key.to_vec())));
            }
            without_key = without_key.or(Some((release, None)));
        }
        without_key
    }

    fn writes_in_manifest(&self, change: &Change, section: &str) -> Vec<Write> {
        let store = self.project.store();
        let figure = change.figure();
        if let Some(old) = change.old_value(section) {
            return Vec::from_iter(self.replacement(old, &figure));
        }
        let mut writes = additions(store, change.container.0, &change.keys(section), &figure);
        self.put_own_files_first(&mut writes, &change.placed.unit.directory);
        writes
    }

    fn writes_in_release(
        &self,
        change: &Change,
        section: &str,
        release: &Release,
        key: Option<&[Step]>,
    ) -> Vec<Write> {
        let unit = change.placed.unit;
        let figure = change.figure();
        let chart = &release.chart;
        let old = change.old_value(section);
        let is_of_chart = |old: &&Node| chart.file_ids().any(|file| file == old.span.file);
        let mut writes = Vec::new();
        if let Some(old) = old.filter(|old| !is_of_chart(old)) {
            writes.extend(self.replacement(old, &figure));
        }
        if let Some(key) = key {
            writes.extend(self.additions_to_layers(unit, release, key, &figure));
        }
        // A chart that kustomize renders is mostly a copy that it has pulled.
        if unit.release().is_some() {
            if let Some(old) = old.filter(|old| self.is_written_out_in(old, release)) {
                writes.extend(self.replacement(old, &figure));
            } else if let Some((defaults, key)) = chart.values.zip(key) {
                writes.extend(self.additions_to_file(defaults, key, &figure));
            }
        }
        if let Some((declaration, inline)) = missing_inline_values(unit)
            && let Some(key) = key
        {
            let path = [&inline[..], key].concat();
            let mut added = additions(self.project.store(), declaration, &path, &figure);
            self.put_own_files_first(&mut added, &unit.directory);
            writes.extend(added);
        }
        writes
    }

    /// Tells whether the value stands in the top chart's defaults, or as `cpu: 100m` in one of its
    /// templates. A subchart is mostly a copy, and a preset is not one container's to change.
    fn is_written_out_in(&self, old: &Node, release: &Release) -> bool {
        let file = old.span.file;
        let mut templates = release.chart.templates.iter();
        release.chart.values == Some(file)
            || (old.style != Style::Derived
                && old.key_span.file == file
                && self.project.store().text(old.key_span) == old.key.as_str()
                && templates.any(|template| template.file == file && !template.is_partial()))
    }

    /// Adds the key to each layer that could override its value. A layer that has more of the key's
    /// path goes first, and of equal ones the later.
    fn additions_to_layers(
        &self,
        unit: &Unit,
        release: &Release,
        key: &[Step],
        figure: &str,
    ) -> Vec<Write> {
        let store = self.project.store();
        let mut writes = Vec::new();
        for layer in own_layers(release) {
            if layer
                .maps(store)
                .iter()
                .any(|map| map.descend(key).is_some())
            {
                break;
            }
            let mut added = match layer {
                Layer::File(file) => self.additions_to_file(*file, key, figure),
                Layer::Values(values) => additions(store, values, key, figure),
                Layer::Set(..) | Layer::Hidden(_) => Vec::new(),
            };
            writes.append(&mut added);
        }
        writes.sort_by_key(|write| write.keys.len());
        self.put_own_files_first(&mut writes, &unit.directory);
        writes
    }

    fn additions_to_file(&self, file: FileId, key: &[Step], figure: &str) -> Vec<Write> {
        let store = self.project.store();
        match store.file(file).content().objects.last() {
            Some(document) => additions(store, &document.node, key, figure),
            None => Vec::from_iter(addition_to_empty(store, file, key, figure)),
        }
    }

    fn replacement(&self, old: &Node, figure: &str) -> Option<Write> {
        if old.span.is_nowhere() {
            return None;
        }
        replacement(self.project.store(), old, figure)
    }

    /// Puts an overlay's own patch before its base, which other overlays may come to share.
    fn put_own_files_first(&self, writes: &mut [Write], directory: &Path) {
        let store = self.project.store();
        writes.sort_by_key(|write| !store.path(write.spot.span.file).starts_with(directory));
    }

    /// Keys are never added to a template, where the lines of a map may stand under conditions.
    fn is_writable(&self, write: &Write) -> bool {
        let file = write.spot.span.file;
        self.project.may_edit(file)
            && (write.keys.is_empty() || !self.project.store().file(file).content().is_template)
    }

    /// Words the setting that would do, with the last of the release's own values files.
    fn example_for_values(&self, change: &Change, release: &Release, key: &[Step]) -> String {
        let setting = format!("`{}: {}`", path_text(key), change.figure());
        let mut files = own_layers(release).filter(|layer| matches!(layer, Layer::File(_)));
        match files.next().map(Layer::file) {
            Some(file) if self.project.may_edit(file) => {
                let file = self.project.file_name(file);
                format!(", such as {setting} in {file}")
            }
            _ => format!(", such as {setting}"),
        }
    }
}

/// Lists the layers that the user wrote for a release, the last first. A chart's `values.yaml` may
/// be listed as a layer too, and is left out with those of Secrets.
fn own_layers(release: &Release) -> impl Iterator<Item = &Layer> {
    let layers = release.layers.iter().enumerate().rev();
    layers
        .filter(|(position, _)| !release.secret_layers.contains(position))
        .map(|(_, layer)| layer)
        .filter(|layer| Some(layer.file()) != release.chart.values)
}

/// Gives the HelmRelease or the Application that declares the unit, with the path of its inline
/// values, if it has none yet.
fn missing_inline_values(unit: &Unit) -> Option<(&Node, Vec<Step>)> {
    let declaration = unit.release()?.declared_by.as_ref()?;
    let node = &declaration.node;
    let key = |name: &str| Step::Key(name.into());
    let mut path = vec![key("spec")];
    if declaration.kind == Kind::HelmRelease {
        path.push(key("values"));
    } else {
        if node.items_at("spec.sources").is_empty() {
            path.push(key("source"));
        } else {
            let position = unit.source_position().unwrap_or(0);
            path.extend([key("sources"), Step::Index(position)]);
        }
        // Argo CD ignores `values` once there is a `valuesObject`.
        if node.descend(&path)?.at("helm.values").is_some() {
            return None;
        }
        path.extend([key("helm"), key("valuesObject")]);
    }
    node.descend(&path).is_none().then_some((node, path))
}

/// Pairs the first write of each section, then the second, and so on. A section that runs out of
/// writes keeps its last.
fn paired(by_section: &[Vec<Write>]) -> Vec<Vec<Write>> {
    let count = by_section.iter().map(Vec::len).max().unwrap_or(0);
    let way_at = |index: usize| {
        let write_of = |writes: &Vec<Write>| writes.get(index).or(writes.last()).cloned();
        by_section.iter().map(write_of).collect::<Option<Vec<_>>>()
    };
    (0..count).filter_map(way_at).collect()
}
