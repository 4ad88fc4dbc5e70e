//! Where a name stands in the repository. Many references can share a mistake, so each name is sought once.

use std::sync::OnceLock;

use compact_str::CompactString;
use dashmap::DashMap;
use rustc_hash::FxHashMap;

use super::keys::is_custom_resource;
use crate::deploy::units::Unit;
use crate::load::{File, Store};
use crate::model::Object;
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Default)]
pub struct NameUses {
    words: OnceLock<FxHashMap<CompactString, Word>>,
    /// By a unit's position, and an object's origin and name.
    referred_to: OnceLock<DashMap<(usize, Span, CompactString), bool>>,
}

#[derive(Default)]
struct Word {
    files: Vec<FileId>,
    makers: OnceLock<Box<Makers>>,
}

/// What may make an object of some name, as the files have it.
#[derive(Default)]
pub struct Makers {
    templates: Vec<FileId>,
    objects: Vec<(FileId, usize)>,
}

impl NameUses {
    /// `None` if no file has the name as a word.
    pub fn makers(&self, store: &Store, name: &str) -> Option<&Makers> {
        let word = self.words.get_or_init(|| words_in(store)).get(name)?;
        Some(
            word.makers
                .get_or_init(|| Makers::among(store, &word.files, name).into()),
        )
    }

    /// Whether another object of the unit holds the object's name.
    pub fn is_referred_to(&self, store: &Store, unit: &Unit, object: &Object) -> bool {
        let refers = |it: &Object| {
            it.origin() != object.origin() && refers_to(store.whole(it), object.name())
        };
        let key = (unit.position, object.origin(), object.name().into());
        *self
            .referred_to
            .get_or_init(DashMap::new)
            .entry(key)
            .or_insert_with(|| unit.objects().iter().any(refers))
    }
}

impl Makers {
    fn among(store: &Store, files: &[FileId], name: &str) -> Makers {
        let may_make = |it: &Object| {
            it.name() == name
                || (is_custom_resource(it) && refers_to(it, name))
                || it
                    .node
                    .items_at("secretGenerator")
                    .iter()
                    .any(|it| it.str_at("name") == Some(name))
        };
        let mut makers = Makers::default();
        for &id in files {
            let content = store.file(id).content();
            makers.templates.extend(content.is_template.then_some(id));
            let found = content
                .objects
                .iter()
                .enumerate()
                .filter(|(_, it)| may_make(it));
            makers
                .objects
                .extend(found.map(|(position, _)| (id, position)));
        }
        makers
    }

    /// Files that hold the name and are yet to be rendered.
    pub fn templates<'a>(&self, store: &'a Store) -> impl Iterator<Item = &'a File> {
        self.templates.iter().map(|&id| store.file(id))
    }

    /// Objects of that name, custom resources that hold it, and kustomizations that generate such a Secret.
    pub fn objects<'a>(&self, store: &'a Store) -> impl Iterator<Item = &'a Object> {
        self.objects
            .iter()
            .map(|&(id, position)| &store.file(id).content().objects[position])
    }
}

fn words_in(store: &Store) -> FxHashMap<CompactString, Word> {
    let mut words: FxHashMap<CompactString, Word> = FxHashMap::default();
    for file in store.files() {
        let is_outside_names = |it: char| !it.is_alphanumeric() && !matches!(it, '-' | '.' | '_');
        for text in file
            .source
            .text
            .split(is_outside_names)
            .filter(|it| !it.is_empty())
        {
            let files = &mut words.entry(text.into()).or_default().files;
            files.extend(Some(file.id).filter(|id| files.last() != Some(id)));
        }
    }
    words
}

/// Whether the name is a value outside the object's own `metadata`.
fn refers_to(object: &Object, name: &str) -> bool {
    fn holds(node: &Node, name: &str) -> bool {
        node.text() == Some(name) || node.children().iter().any(|it| holds(it, name))
    }
    object
        .node
        .entries()
        .any(|it| it.key != "metadata" && holds(it, name))
}
