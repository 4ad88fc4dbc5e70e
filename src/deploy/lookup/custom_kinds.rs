//! Lists the CRDs and the custom resources of the input by kind, whichever unit holds them.

use rustc_hash::FxHashMap;

use super::keys::is_custom_resource;
use crate::model::{Crd, Object};

pub struct CustomKinds<'a> {
    crds: FxHashMap<&'a str, Vec<Crd<'a>>>,
    /// Only the rules on kro graphs need the resources, so this is `None` for an input without a
    /// graph.
    resources: Option<FxHashMap<&'a str, Vec<&'a Object>>>,
}

impl<'a> CustomKinds<'a> {
    pub fn new(lists_resources: bool) -> Self {
        CustomKinds {
            crds: FxHashMap::default(),
            resources: lists_resources.then(FxHashMap::default),
        }
    }

    pub fn lists_resources(&self) -> bool {
        self.resources.is_some()
    }

    pub fn add(&mut self, object: &'a Object) {
        if let Some(crd) = Crd::of(object) {
            self.crds.entry(crd.kind()).or_default().push(crd);
        }
        if let Some(resources) = &mut self.resources
            && is_custom_resource(object)
        {
            resources
                .entry(object.kind_name())
                .or_default()
                .push(object);
        }
    }

    pub fn crds_of(&self, kind: &str) -> &[Crd<'a>] {
        self.crds.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn resources_of(&self, kind: &str) -> &[&'a Object] {
        self.resources
            .as_ref()
            .and_then(|resources| resources.get(kind))
            .map_or(&[], Vec::as_slice)
    }
}
