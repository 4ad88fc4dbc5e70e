//! What a kustomization has gathered, as its steps work on it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::BuildError;
use super::object_index::{Clue, ObjectIndex};
use crate::model::Object;
use crate::render::Unrendered;
use crate::render::helm::RenderedRelease;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Accumulation {
    pub objects: Vec<Object>,
    pub unrendered: Vec<Unrendered>,
    pub errors: Vec<BuildError>,
    /// The `configurations` so far, which also hold for every kustomization above.
    pub configurations: Vec<Node>,
    pub helm_charts: Vec<Node>,
    pub generators: Vec<Node>,
    pub releases: Vec<Arc<RenderedRelease>>,
    pub index: ObjectIndex,
    /// They keep their positions until `settle`, so that the index stays right.
    pub deleted: FxHashSet<usize>,
    /// The autoscalers among the objects that were deleted.
    pub deleted_autoscalers: Vec<Object>,
}

impl Accumulation {
    /// The positions of the objects that `is_wanted` takes. Each of them must fit the clue, if there is one.
    pub fn select(
        &mut self,
        clue: impl FnOnce() -> Option<Clue>,
        is_wanted: impl Fn(&Object) -> bool,
    ) -> Vec<usize> {
        let mut positions = self.index.candidates(&self.objects, clue);
        positions.retain(|position| {
            is_wanted(&self.objects[*position]) && !self.deleted.contains(position)
        });
        positions
    }

    pub fn edit<T>(&mut self, position: usize, change: impl FnOnce(&mut Object) -> T) -> T {
        let result = change(&mut self.objects[position]);
        self.index.update(&self.objects[position], position);
        result
    }

    /// Removes what was deleted, and drops the index. To be called before objects change other than by `edit`.
    pub fn settle(&mut self) {
        let (deleted, mut positions) = (std::mem::take(&mut self.deleted), 0..);
        if !deleted.is_empty() {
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
        self.objects
            .iter_mut()
            .for_each(|object| object.uncertain = true);
    }
}
