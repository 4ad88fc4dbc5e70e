//! Finds the ConfigMaps and Secrets from which Flux Kustomizations take variables.
//!
//! Each cluster usually has its own under one name, so neither the name nor a nearby folder shows
//! which is meant. An object counts only if one chain of Kustomizations deploys both it and the
//! Kustomization that names it. The unit at the start of such a chain is called an entry.

use std::path::Path;

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::sources::source::Round;
use crate::deploy::units::{Unit, UnitKind};
use crate::load::Store;
use crate::model::{Kind, Object};
use crate::source::Span;
use crate::yaml::Node;

/// The most entries that a unit is followed from. With more, its variables stay unknown.
const MOST_ENTRIES: usize = 64;

/// The namespace, the kind and the name of an object.
type HolderId<'a> = (Option<&'a str>, &'a str, &'a str);

/// Tells one rendered Kustomization from the others: its place, its namespace, its name and its
/// path.
type KustomizationId<'a> = (Span, Option<&'a str>, &'a str, Option<&'a str>);

pub struct VariableHolders<'a> {
    /// For the position of each unit, the positions of the entries that lead to it.
    entries: FxHashMap<usize, Vec<usize>>,
    /// The data that each entry deploys under an id. It is `None` where two objects differ.
    data: FxHashMap<(usize, HolderId<'a>), Option<Node>>,
}

impl<'a> VariableHolders<'a> {
    pub fn new(round: &Round<'a>) -> VariableHolders<'a> {
        let store = round.repository.store;
        let mut names = FxHashSet::default();
        for (_, kustomization) in round.objects_of_kind(Kind::FluxKustomization) {
            let references = kustomization.node.items_at("spec.postBuild.substituteFrom");
            names.extend(references.iter().filter_map(|entry| entry.str_at("name")));
        }
        let folders = folders_that_name(store, &names);
        let mut units = round.units.to_vec();
        units.extend(round.references.render_further_roots(&folders));

        let mut holders = VariableHolders {
            entries: entries_by_unit(&units),
            data: FxHashMap::default(),
        };
        for unit in units {
            let rendered = unit.objects().iter().chain(unit.generated());
            for object in rendered.chain(unit.deferred_objects(store)) {
                if matches!(object.kind_name(), "ConfigMap" | "Secret")
                    && names.contains(object.name())
                {
                    holders.add(unit, object, variables_of(store.whole(object)));
                }
            }
        }
        holders
    }

    fn add(&mut self, unit: &Unit, holder: &'a Object, data: Option<Node>) {
        let id = (holder.namespace(), holder.kind_name(), holder.name());
        for &entry in self.entries.get(&unit.position).into_iter().flatten() {
            let known = self.data.entry((entry, id)).or_insert_with(|| data.clone());
            if known.as_ref().map(Node::to_json) != data.as_ref().map(Node::to_json) {
                *known = None;
            }
        }
    }

    /// Gives the variables that an entry of the Kustomization's `substituteFrom` supplies, if they
    /// are the same in every cluster that gets `unit`.
    pub fn find(
        &self,
        unit: &Unit,
        kustomization: &'a Object,
        reference: &'a Node,
    ) -> Option<Node> {
        let id = (
            kustomization.namespace(),
            reference.str_at("kind")?,
            reference.str_at("name")?,
        );
        let entries = self.entries.get(&unit.position)?;
        if entries.len() > MOST_ENTRIES {
            return None;
        }
        let of_entry = |entry: &usize| self.data.get(&(*entry, id))?.as_ref();
        let (first, others) = entries.split_first()?;
        let data = of_entry(first)?;
        let is_same =
            |entry| of_entry(entry).is_some_and(|other| other.to_json() == data.to_json());
        others.iter().all(is_same).then(|| data.clone())
    }
}

/// Lists the directories around each file that may hold a ConfigMap or a Secret with one of the
/// names.
fn folders_that_name<'a>(store: &'a Store, names: &FxHashSet<&str>) -> FxHashSet<&'a Path> {
    let mut folders = FxHashSet::default();
    let Ok(searcher) = AhoCorasick::new(names) else {
        return folders;
    };
    for file in store.files() {
        let text = file.source.text.as_str();
        let has_data = ["data:", "stringData:", "Generator:"]
            .iter()
            .any(|key| text.contains(key));
        if has_data && searcher.is_match(text) {
            folders.extend(file.source.path.ancestors());
        }
    }
    folders
}

/// Follows the Kustomizations down from each entry.
fn entries_by_unit(units: &[&Unit]) -> FxHashMap<usize, Vec<usize>> {
    let mut deployed_by: FxHashMap<KustomizationId, Vec<&Unit>> = FxHashMap::default();
    for &unit in units {
        // A Kustomization reads its variables in its own cluster, whichever one it deploys to.
        if let UnitKind::GitOps(root) = &unit.kind
            && root.declared_by.node.at("spec.kubeConfig").is_none()
        {
            let id = kustomization_id(&root.declared_by);
            deployed_by.entry(id).or_default().push(unit);
        }
    }
    let mut children: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    let mut has_parent = FxHashSet::default();
    for unit in units {
        let is_flux = |object: &&Object| object.kind == Kind::FluxKustomization;
        for kustomization in unit.objects().iter().filter(is_flux) {
            let deployed = deployed_by.get(&kustomization_id(kustomization));
            // After `flux bootstrap`, the entry of a cluster deploys itself.
            for child in deployed.into_iter().flatten() {
                if child.position != unit.position {
                    let listed = children.entry(unit.position).or_default();
                    listed.push(child.position);
                    has_parent.insert(child.position);
                }
            }
        }
    }
    let mut entries: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    let positions = units.iter().map(|unit| unit.position);
    for entry in positions.filter(|position| !has_parent.contains(position)) {
        let mut pending = vec![entry];
        while let Some(position) = pending.pop() {
            let known = entries.entry(position).or_default();
            if known.last() != Some(&entry) && known.len() <= MOST_ENTRIES {
                known.push(entry);
                pending.extend(children.get(&position).into_iter().flatten());
            }
        }
    }
    entries
}

fn kustomization_id(kustomization: &Object) -> KustomizationId<'_> {
    (
        kustomization.origin(),
        kustomization.namespace(),
        kustomization.name(),
        kustomization.node.at("spec.path").and_then(Node::text),
    )
}

/// Gives the variables of a ConfigMap or a Secret, or `None` if the cluster's copy may have others.
/// Of a Secret only the names are taken, so that no finding can show a value.
fn variables_of(holder: &Object) -> Option<Node> {
    let is_changed_in_cluster = holder.annotation("kustomize.toolkit.fluxcd.io/ssa");
    if holder.uncertain || is_changed_in_cluster.is_some() {
        return None;
    }
    let mut data = Node::empty_map(holder.origin());
    for map in ["data", "stringData"].map(|field| holder.node.get(field)) {
        match map {
            Some(map) if !map.is_map() => return None,
            Some(map) => data.set_all(map.children()),
            None => {}
        }
    }
    let is_secret = holder.kind_name() == "Secret";
    for value in data.children_mut() {
        if is_secret || value.text().is_some_and(|text| text.starts_with("ENC[")) {
            value.assign(Node::unknown_at(value.key_span));
        }
    }
    // An object with no data is usually filled by a controller.
    (!data.children().is_empty()).then_some(data)
}
