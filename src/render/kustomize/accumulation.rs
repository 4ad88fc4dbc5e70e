//! What a kustomization has gathered, as its steps work on it.

use std::sync::Arc;

use super::BuildError;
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
}

impl Accumulation {
    /// Records a step that cannot be run, and marks the objects that it may change.
    pub fn mark_uncertain(&mut self, unrendered: Unrendered, may_change: impl Fn(&Object) -> bool) {
        self.unrendered.push(unrendered);
        self.objects
            .iter_mut()
            .filter(|object| may_change(object))
            .for_each(|object| object.uncertain = true);
    }
}
