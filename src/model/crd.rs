//! Reads the fields of a CustomResourceDefinition.

use super::object::Object;
use crate::model::kinds::Kind;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Crd<'a> {
    pub object: &'a Object,
}

impl<'a> Crd<'a> {
    /// Gives `None` unless the object is a CRD of version `v1`, because only
    /// `apiextensions.k8s.io/v1` defines anything.
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.kind == Kind::Crd && object.version() == "v1").then_some(Self { object })
    }

    pub fn group(&self) -> &'a str {
        self.object.node.str_at("spec.group").unwrap_or_default()
    }

    pub fn kind(&self) -> &'a str {
        self.object
            .node
            .str_at("spec.names.kind")
            .unwrap_or_default()
    }

    pub fn versions(&self) -> &'a [Node] {
        self.object.node.items_at("spec.versions")
    }

    pub fn served_versions(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.versions()
            .iter()
            .filter(|version| version.is_true_at("served"))
    }

    pub fn schemas(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.versions().iter().filter_map(Crd::schema_of)
    }

    pub fn schema_of(version: &Node) -> Option<&Node> {
        version
            .at("schema.openAPIV3Schema")
            .filter(|schema| schema.is_map())
    }

    /// Gives the scale subresources of all the CRD's versions.
    pub fn scales(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.versions()
            .iter()
            .filter_map(|version| version.at("subresources.scale"))
    }
}
