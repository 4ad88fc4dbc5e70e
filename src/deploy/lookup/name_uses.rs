//! Finds where a name is written in the repository.
//!
//! Before a rule reports that a Secret or an authentication is missing, it looks for anything that
//! might create one of that name. Many references can share a mistake, so each answer is kept.

use std::sync::OnceLock;

use compact_str::CompactString;
use dashmap::DashMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::is_custom_resource;
use crate::deploy::units::Unit;
use crate::load::{File, Store, for_each_scalar};
use crate::model::Object;
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Default)]
pub struct NameUses {
    words: OnceLock<FxHashMap<CompactString, Word>>,
    /// The answers of `names_made_by`, by file.
    made_in_files: OnceLock<DashMap<FileId, PositionsByName>>,
    /// The answers of `is_referred_to`, by the unit's position and the object's origin and name.
    referred_to: OnceLock<DashMap<(usize, Span, CompactString), bool>>,
    /// The names that operators may give their workloads, by the unit's position.
    operators_names: OnceLock<DashMap<usize, FxHashSet<String>>>,
}

type PositionsByName = FxHashMap<CompactString, Vec<usize>>;

#[derive(Default)]
struct Word {
    files: Vec<FileId>,
    makers: OnceLock<Box<Makers>>,
}

/// The templates and the objects that may create an object of one name.
#[derive(Default)]
pub struct Makers {
    templates: Vec<FileId>,
    objects: Vec<(FileId, usize)>,
}

impl NameUses {
    /// Gives `None` if no file has the name as a word.
    pub fn makers(&self, store: &Store, name: &str) -> Option<&Makers> {
        let word = self.words.get_or_init(|| words_in(store)).get(name)?;
        Some(
            word.makers
                .get_or_init(|| self.makers_among(store, &word.files, name).into()),
        )
    }

    fn makers_among(&self, store: &Store, files: &[FileId], name: &str) -> Makers {
        let by_file = self.made_in_files.get_or_init(DashMap::new);
        let mut makers = Makers::default();
        for &id in files {
            let content = store.file(id).content();
            if content.is_template {
                makers.templates.push(id);
            }
            let made = by_file
                .entry(id)
                .or_insert_with(|| names_made_by(&content.objects));
            let positions = made.get(name).into_iter().flatten();
            makers
                .objects
                .extend(positions.map(|&position| (id, position)));
        }
        makers
    }

    /// Tells whether another object of the unit has this object's name among its values.
    pub fn is_referred_to(&self, store: &Store, unit: &Unit, object: &Object) -> bool {
        let refers = |other: &Object| {
            other.origin() != object.origin() && refers_to(store.whole(other), object.name())
        };
        let key = (unit.position, object.origin(), object.name().into());
        *self
            .referred_to
            .get_or_init(DashMap::new)
            .entry(key)
            .or_insert_with(|| unit.objects().iter().any(refers))
    }

    /// Tells whether the name joins the kind and the name of a custom resource in the unit, in
    /// either order. That is how operators name the workloads that they make.
    pub fn is_operators_name(&self, store: &Store, unit: &Unit, name: &str) -> bool {
        let by_unit = self.operators_names.get_or_init(DashMap::new);
        if !by_unit.contains_key(&unit.position) {
            let mut names = FxHashSet::default();
            let objects = unit.objects().iter().chain(unit.deferred_objects(store));
            for resource in objects.filter(|object| is_custom_resource(object)) {
                let kind = resource.kind_name().to_lowercase();
                let own = resource.name().replace('-', "");
                names.extend([format!("{kind}{own}"), format!("{own}{kind}")]);
            }
            by_unit.insert(unit.position, names);
        }
        let names = by_unit.get(&unit.position);
        names.is_some_and(|names| names.contains(&name.replace('-', "")))
    }
}

impl Makers {
    /// Gives the files that hold the name and that some tool has yet to fill in.
    pub fn templates<'a>(&self, store: &'a Store) -> impl Iterator<Item = &'a File> {
        self.templates.iter().map(|&id| store.file(id))
    }

    /// Gives the objects of that name, the custom resources that hold it, and the kustomizations
    /// that generate such a Secret.
    pub fn objects<'a>(&self, store: &'a Store) -> impl Iterator<Item = &'a Object> {
        self.objects
            .iter()
            .map(|&(id, position)| &store.file(id).content().objects[position])
    }
}

/// Gives for each name the positions of the objects that have it, of the custom resources that hold
/// it, and of the kustomizations that generate such a Secret.
fn names_made_by(objects: &[Object]) -> PositionsByName {
    let mut by_name = PositionsByName::default();
    for (position, object) in objects.iter().enumerate() {
        let mut names = FxHashSet::from_iter([object.name()]);
        let generators = object.node.items_at("secretGenerator").iter();
        names.extend(generators.filter_map(|generator| generator.str_at("name")));
        if is_custom_resource(object) {
            for entry in object.node.entries().filter(|own| own.key != "metadata") {
                for_each_scalar(entry, &mut |scalar| names.extend(scalar.text()));
            }
        }
        for name in names {
            by_name.entry(name.into()).or_default().push(position);
        }
    }
    by_name
}

fn words_in(store: &Store) -> FxHashMap<CompactString, Word> {
    let mut words: FxHashMap<CompactString, Word> = FxHashMap::default();
    for file in store.files() {
        let is_outside_names =
            |character: char| !character.is_alphanumeric() && !matches!(character, '-' | '.' | '_');
        for text in file
            .source
            .text
            .split(is_outside_names)
            .filter(|word| !word.is_empty())
        {
            let files = &mut words.entry(text.into()).or_default().files;
            if files.last() != Some(&file.id) {
                files.push(file.id);
            }
        }
    }
    words
}

/// Tells whether the name is a value of the object, outside its own `metadata`.
fn refers_to(object: &Object, name: &str) -> bool {
    fn holds(node: &Node, name: &str) -> bool {
        node.text() == Some(name) || node.children().iter().any(|child| holds(child, name))
    }
    object
        .node
        .entries()
        .any(|entry| entry.key != "metadata" && holds(entry, name))
}
