//! The workload that an autoscaler names.

use crate::model::Object;
use crate::model::kinds::{Kind, group_of};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub node: &'a Node,
    /// Either may be a placeholder's text.
    pub kind: &'a str,
    pub name: &'a str,
    pub name_node: &'a Node,
    /// An HPA finds its target through discovery, which also knows the lower-case kind.
    any_case: bool,
}

impl<'a> Target<'a> {
    /// The field that holds the reference.
    pub fn field_of(kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::Vpa => Some("spec.targetRef"),
            Kind::Hpa | Kind::ScaledObject => Some("spec.scaleTargetRef"),
            _ => None,
        }
    }

    pub fn of(object: &'a Object) -> Option<Self> {
        let node = object
            .node
            .get("spec")?
            .get(Target::field_of(object.kind)?.strip_prefix("spec.")?)?;
        let name_node = node.get("name")?;
        let is_defaulted = object.kind == Kind::ScaledObject && node.is_blank_at("kind");
        let kind = if is_defaulted {
            "Deployment"
        } else {
            node.get("kind")?.text()?
        };
        let name = name_node.text().filter(|name| !name.is_empty())?;
        let any_case = object.kind != Kind::Vpa;
        let is_lower_case = any_case && !kind.contains(char::is_uppercase);
        let spelled = || {
            crate::model::kinds::built_in_workloads().find(|it| it.name.eq_ignore_ascii_case(kind))
        };
        let built_in = is_lower_case.then(spelled).flatten();
        Some(Self {
            node,
            kind: built_in.map_or(kind, |it| it.name),
            name,
            name_node,
            any_case,
        })
    }

    /// Free of placeholders.
    pub fn is_literal(&self) -> bool {
        !self.name_node.unknown && self.node.get("kind").is_none_or(|kind| !kind.unknown)
    }

    pub fn api_version(&self) -> Option<&'a str> {
        self.node.str_at("apiVersion").filter(|it| !it.is_empty())
    }

    pub fn group(&self) -> Option<&'a str> {
        self.api_version().map(group_of)
    }

    /// The `apiVersion` of the built-in workload whose kind it names exactly.
    pub fn built_in(&self) -> Option<&'static str> {
        crate::model::kinds::built_in_workloads()
            .find(|it| it.name == self.kind)
            .map(|it| it.api_version)
    }

    /// What KEDA compares, with its default filled in.
    pub fn keda_identity(&self) -> (&'a str, &'a str) {
        (
            self.node
                .get("apiVersion")
                .and_then(Node::text)
                .filter(|it| !it.is_empty())
                .unwrap_or("apps/v1"),
            self.node
                .get("kind")
                .and_then(Node::text)
                .filter(|it| !it.is_empty())
                .unwrap_or(self.kind),
        )
    }

    /// Whether KEDA's webhook looks at the pods of this kind.
    pub fn is_inspected_by_keda(&self) -> bool {
        matches!(
            self.keda_identity(),
            ("apps/v1", "Deployment" | "StatefulSet")
        )
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kind == kind || (self.any_case && self.kind.eq_ignore_ascii_case(kind))
    }

    pub fn is_same(&self, other: &Target) -> bool {
        self.name == other.name && (self.has_kind(other.kind) || other.has_kind(self.kind))
    }

    /// `Deployment shop/web`
    pub fn describe(&self, autoscaler: &Object) -> String {
        format!("{} {}", self.kind, autoscaler.qualify(self.name))
    }
}
