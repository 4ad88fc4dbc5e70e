//! Works out the files for new VPAs: where each goes, under which names, and what lists it.
//!
//! kustomize renames a workload and the HPA's reference to it, but not a VPA's. So a VPA in a base
//! may need a `nameReference` configuration beside it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::listing::{NewEntries, with_entries};
use super::manifest::NewVpa;
use super::proposals::Proposal;
use crate::check::TextOverrides;
use crate::load::Store;
use crate::model::{Kind, Object};
use crate::query::new_text::scalar;
use crate::source::{FileId, KUSTOMIZATION_NAMES, is_kustomization, line_end, paths};

/// The longest part of a file's name that is taken from a workload's.
const LONGEST_STEM: usize = 100;

/// Where a VPA goes. Each site is tried only if the one before it does not work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    BesideWorkload,
    /// As before, with a configuration that has kustomize rename the target too.
    WithNameReference,
    /// In the directory of the unit, such as an overlay, under the target's final name.
    InUnit,
}

/// One new file, with the workloads that its VPA must reach.
pub struct Placement<'p, 'a> {
    pub proposals: Vec<&'p Proposal<'a>>,
    pub site: Site,
}

/// What a placement adds to the repository.
pub struct Addition {
    directory: PathBuf,
    vpa: NewVpa,
    /// Each kustomization that must list the file, with the path from there to `directory`.
    listed_in: Vec<(FileId, String)>,
    needs_name_reference: bool,
    line_end: &'static str,
}

/// Gives the object beside whose text the VPA belongs. For a chart's workload that is its
/// HelmRelease, since Flux applies what lies there.
pub fn anchor<'a>(proposal: &Proposal<'a>) -> Option<&'a Object> {
    let workload = proposal.workload;
    if !workload.object.is_from_chart {
        return Some(workload.object);
    }
    let declaration = workload.unit.release()?.declared_by.as_ref();
    declaration.filter(|object| object.kind == Kind::HelmRelease && !object.is_from_chart)
}

pub struct Placer<'a> {
    store: &'a Store,
    /// Tells whether the user has named the directory, or one above it.
    may_write_in: &'a dyn Fn(&Path) -> bool,
    /// For each file, the kustomizations that list it, with the directory part of their entry.
    listings: FxHashMap<FileId, Vec<(FileId, String)>>,
}

impl<'a> Placer<'a> {
    pub fn new(store: &'a Store, may_write_in: &'a dyn Fn(&Path) -> bool) -> Self {
        let mut listings: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in store
            .files()
            .filter(|file| is_kustomization(&file.source.path))
        {
            let directory = paths::directory_of(&file.source.path);
            let entries = file
                .root()
                .map_or(&[][..], |root| root.items_at("resources"));
            for entry in entries.iter().filter_map(|entry| entry.as_str()) {
                if let Some(listed) = store.find(&paths::resolve(directory, entry)) {
                    let folder = &entry[..entry.rfind('/').map_or(0, |slash| slash + 1)];
                    listings
                        .entry(listed)
                        .or_default()
                        .push((file.id, folder.into()));
                }
            }
        }
        Placer {
            store,
            may_write_in,
            listings,
        }
    }

    /// Gives what the placement adds, or the reason that it cannot be made.
    pub fn addition(&self, placement: &Placement) -> Result<Addition, String> {
        let first = placement.proposals[0];
        let mut addition = match placement.site {
            Site::InUnit => self.in_unit(first)?,
            _ => self
                .beside(first)
                .ok_or("its text is not in the repository")?,
        };
        addition.needs_name_reference = placement.site == Site::WithNameReference;
        for proposal in &placement.proposals {
            addition.vpa.narrow_to(&proposal.vpa);
        }
        if addition.vpa.resources.is_empty() {
            return Err("one unit scales it on cpu and another on memory".into());
        }
        let may_edit = |(file, _): &(FileId, String)| {
            (self.may_write_in)(paths::directory_of(self.store.path(*file)))
        };
        if !(self.may_write_in)(&addition.directory) || !addition.listed_in.iter().all(may_edit) {
            return Err("its VPA would have to lie outside the given paths".into());
        }
        Ok(addition)
    }

    fn beside(&self, proposal: &Proposal) -> Option<Addition> {
        let anchor = anchor(proposal)?;
        let origin = anchor.origin();
        if self.store.is_fetched(origin.file) {
            return None;
        }
        let file = self.store.file(origin.file);
        let mut vpa = proposal.vpa.clone();
        if anchor.kind == Kind::Workload {
            let objects = &file.content().objects;
            let place = objects.partition_point(|object| object.origin().start < origin.start);
            let written = objects.get(place)?;
            if vpa.target_kind == anchor.kind_name() {
                vpa = vpa.with_names_of(written.name());
            }
            vpa.namespace = written.namespace().map(Into::into);
        }
        Some(Addition {
            directory: paths::directory_of(&file.source.path).into(),
            vpa,
            listed_in: self.listings.get(&origin.file).cloned().unwrap_or_default(),
            needs_name_reference: false,
            line_end: line_end(&file.source.text),
        })
    }

    fn in_unit(&self, proposal: &Proposal) -> Result<Addition, String> {
        let unit = proposal.workload.unit;
        if unit.release().is_some() && anchor(proposal).is_none() {
            return Err("a chart renders it; add its VPA to the chart's templates".into());
        }
        let mut names = KUSTOMIZATION_NAMES.iter();
        let kustomization = names.find_map(|name| self.store.find(&unit.directory.join(name)));
        let mut vpa = proposal.vpa.clone();
        // The kustomization puts its prefix before the VPA's own name too.
        let mut former_ids = proposal.workload.object.former_ids.iter();
        if let Some(former) =
            former_ids.find(|former| Some(former.changed_at.file) == kustomization)
        {
            vpa.name = vpa.with_names_of(&former.name).name;
        }
        Ok(Addition {
            directory: unit.directory.clone(),
            vpa,
            listed_in: Vec::from_iter(kustomization.map(|file| (file, String::new()))),
            needs_name_reference: false,
            line_end: kustomization
                .map_or("\n", |file| line_end(&self.store.file(file).source.text)),
        })
    }

    /// Gives the text of each new or changed file, and the path of each addition's VPA. A
    /// kustomization that cannot be extended is left out, so its VPAs will reach nothing.
    pub fn texts(&self, additions: &[Addition]) -> (TextOverrides, Vec<PathBuf>) {
        let mut texts = TextOverrides::new();
        let mut vpa_paths = Vec::new();
        let mut entries: IndexMap<FileId, NewEntries> = IndexMap::new();
        let mut renamed_kinds: IndexMap<FileId, BTreeSet<&str>> = IndexMap::new();
        for addition in additions {
            let stem = format!("{}-vpa", file_stem(&addition.vpa.name));
            let name = self.free_name(&addition.directory, &stem, &texts);
            for (kustomization, folder) in &addition.listed_in {
                let resources = entries
                    .entry(*kustomization)
                    .or_default()
                    .entry("resources");
                resources.or_default().push(format!("{folder}{name}"));
                if addition.needs_name_reference {
                    let kinds = renamed_kinds.entry(*kustomization).or_default();
                    kinds.insert(&addition.vpa.target_kind);
                }
            }
            let path = addition.directory.join(name);
            texts.insert(
                path.clone(),
                addition.vpa.to_yaml().replace('\n', addition.line_end),
            );
            vpa_paths.push(path);
        }
        for (kustomization, kinds) in renamed_kinds {
            let source = &self.store.file(kustomization).source;
            let directory = paths::directory_of(&source.path);
            let name = self.free_name(directory, "vpa-name-reference", &texts);
            let text = name_reference(&kinds).replace('\n', line_end(&source.text));
            texts.insert(directory.join(&name), text);
            entries
                .entry(kustomization)
                .or_default()
                .insert("configurations", vec![name]);
        }
        for (kustomization, entries) in &entries {
            let file = self.store.file(*kustomization);
            if let Some(text) = with_entries(file, entries) {
                texts.insert(file.source.path.clone(), text);
            }
        }
        (texts, vpa_paths)
    }

    /// Gives a file name that neither the directory nor another new file has.
    fn free_name(&self, directory: &Path, stem: &str, texts: &TextOverrides) -> String {
        let is_taken = |name: &str| {
            let path = directory.join(name);
            texts.contains_key(&path) || self.store.file_system().exists(&path)
        };
        let mut name = format!("{stem}.yaml");
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = format!("{stem}-{number}.yaml");
        }
        name
    }
}

/// Keeps the letters and digits of a name, which may hold a placeholder such as `${APP}`.
fn file_stem(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("-").to_lowercase();
    stem.truncate(LONGEST_STEM);
    stem
}

fn name_reference(kinds: &BTreeSet<&str>) -> String {
    let mut text =
        "# Has kustomize rename a VPA's target together with the workload.\nnameReference:\n"
            .to_string();
    for kind in kinds {
        text += &format!("  - kind: {}\n    fieldSpecs:\n", scalar(kind));
        text += "      - kind: VerticalPodAutoscaler\n        path: spec/targetRef/name\n";
    }
    text
}
