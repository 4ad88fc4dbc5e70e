//! Holds the objects that a kustomization has gathered, while its steps work on them.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::BuildError;
use super::configurations::Configurations;
use super::field_spec::FieldSpec;
use super::object_index::{ObjectIndex, SearchKey};
use super::open_objects::OpenObjects;
use super::scalars::stringify_metadata;
use crate::model::Object;
use crate::render::Unrendered;
use crate::render::helm::RenderedRelease;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Accumulation {
    pub objects: Vec<Object>,
    pub unrendered: Vec<Unrendered>,
    pub errors: Vec<BuildError>,
    /// The `configurations` that have been read so far. They also apply to every kustomization that
    /// includes this one.
    pub configurations: Configurations,
    /// The entries of `vars` so far, which are resolved only in the root.
    pub vars: Vec<Node>,
    pub helm_charts: Vec<Node>,
    pub generators: Vec<Node>,
    pub releases: Vec<Arc<RenderedRelease>>,
    pub index: ObjectIndex,
    /// Anything but a patch calls `close_objects` before it reads more than an object's id.
    pub open: OpenObjects,
    /// The positions of deleted objects. The objects stay in place until `settle`, so that the
    /// index stays right.
    pub deleted: FxHashSet<usize>,
    /// The autoscalers among the objects that were deleted.
    pub deleted_autoscalers: Vec<Object>,
}

impl Accumulation {
    /// Gives the positions of the objects that `is_wanted` accepts. If there is a clue, every
    /// wanted object must fit it, since the index may skip the others.
    pub fn select(
        &mut self,
        search_key: impl FnOnce() -> Option<SearchKey>,
        is_wanted: impl Fn(&Object) -> bool,
    ) -> Vec<usize> {
        let mut positions = self.index.candidates(&self.objects, search_key);
        positions.retain(|position| {
            is_wanted(&self.objects[*position]) && !self.deleted.contains(position)
        });
        positions
    }

    /// Tells whether nothing out of sight may have changed an object. Otherwise an object may have
    /// another name than it seems to.
    pub fn is_certain(&self) -> bool {
        self.objects.iter().all(|object| !object.uncertain)
    }

    /// Gives the fields that a step changes. Those are a transformer's `own_specs`, or else the
    /// ones that are built in or configured under `key`.
    pub fn fields<'a>(
        &self,
        key: &str,
        own_specs: Option<&'a [FieldSpec]>,
    ) -> Cow<'a, [FieldSpec]> {
        match own_specs {
            Some(specs) => specs.into(),
            None => self.configurations.fields(key),
        }
    }

    /// Changes the object at `position`, and keeps the index up to date.
    pub fn edit<T>(&mut self, position: usize, change: impl FnOnce(&mut Object) -> T) -> T {
        let result = change(&mut self.objects[position]);
        self.index.update(&self.objects[position], position);
        result
    }

    /// Brings the object at `position` up to date with its patches.
    pub fn close_object(&mut self, position: usize) {
        if let Some(content) = self.open.close(position) {
            self.set_content(position, content);
        }
    }

    pub fn close_objects(&mut self) {
        for (position, content) in self.open.close_all() {
            self.set_content(position, content);
        }
    }

    fn set_content(&mut self, position: usize, content: Node) {
        self.edit(position, |object| {
            object.node = content;
            stringify_metadata(&mut object.node, "annotations");
            object.identify();
        });
    }

    /// Removes the deleted objects, and drops the index. Call this before changing objects in any
    /// way other than through `edit`.
    pub fn settle(&mut self) {
        self.close_objects();
        let deleted = std::mem::take(&mut self.deleted);
        if !deleted.is_empty() {
            let mut positions = 0..;
            let is_deleted = |_: &mut Object| {
                positions
                    .next()
                    .is_some_and(|position| deleted.contains(&position))
            };
            let removed = self.objects.extract_if(.., is_deleted);
            self.deleted_autoscalers
                .extend(removed.filter(|object| object.kind.is_validated_as(object.api_version())));
        }
        self.index = ObjectIndex::default();
    }

    /// Records a part that cannot be rendered, and that may change any object.
    pub fn mark_uncertain(&mut self, unrendered: Unrendered) {
        self.unrendered.push(unrendered);
        for object in &mut self.objects {
            object.uncertain = true;
        }
    }
}
