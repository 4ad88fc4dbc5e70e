//! Joins the field specs of `configurations` files with the built-in ones.
//!
//! kustomize drops a spec that covers one which it already has. Each time it copies all specs into
//! an empty set, it starts with the narrowest, so from then on a configured spec for one kind takes
//! the place of a built-in spec for all kinds. Until then, both apply.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::field_spec::FieldSpec;
use super::{BuildError, step_fields};
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Configurations {
    files: Vec<Node>,
    /// The content of each file, as JSON. Every app of a repository may bring a copy of one
    /// configuration, and a copy adds no spec.
    contents: FxHashSet<String>,
    /// How many of the files have been copied into an empty set. This is `None` while the set is
    /// still empty, and so lacks even the built-in specs.
    copied: Option<usize>,
}

impl Configurations {
    pub fn files(&self) -> &[Node] {
        &self.files
    }

    /// Adds the files of a base or of a kustomization, and gives the conflicts that this causes.
    pub fn add(&mut self, files: &[Node]) -> Vec<BuildError> {
        let mut errors = Vec::new();
        for file in files {
            if self.files.iter().all(|known| known.span != file.span) {
                errors.extend(self.conflicts(file, |added, known| added.conflict_with(known)));
                if self.contents.insert(file.to_json().to_string()) {
                    self.files.push(file.clone());
                }
            }
        }
        if self.copied.is_none() {
            errors.extend(self.copy());
        }
        errors
    }

    /// Does what kustomize's copy of the specs does, and gives the conflicts that this causes.
    pub fn copy(&mut self) -> Vec<BuildError> {
        let mut errors = Vec::new();
        for file in &self.files[self.copied.unwrap_or(0)..] {
            errors.extend(self.conflicts(file, |added, known| known.conflict_with(added)));
        }
        self.copied = Some(self.files.len());
        errors
    }

    fn conflicts(
        &self,
        file: &Node,
        conflict: fn(&FieldSpec, &FieldSpec) -> Option<BuildError>,
    ) -> Vec<BuildError> {
        let mut errors = Vec::new();
        for list in file.entries().filter(|list| list.key != "nameReference") {
            let known = self.fields(&list.key);
            for added in list.items().iter().map(FieldSpec::read) {
                errors.extend(known.iter().find_map(|known| conflict(&added, known)));
            }
        }
        errors
    }

    /// Gives the fields of the step that has `key` in a configuration.
    pub fn fields(&self, key: &str) -> Cow<'static, [FieldSpec]> {
        let mut specs = Cow::Borrowed(step_fields::built_in(key));
        for (index, file) in self.files.iter().enumerate() {
            for added in FieldSpec::list(file, key) {
                if specs.iter().any(|spec| added.covers(spec)) {
                    continue;
                }
                if self.copied.is_some_and(|copied| index < copied) {
                    specs.to_mut().retain(|spec| !spec.covers(&added));
                }
                specs.to_mut().push(added);
            }
        }
        specs
    }
}
