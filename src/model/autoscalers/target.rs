//! Reads an autoscaler's reference to the workload that it scales.

use crate::model::Object;
use crate::model::kinds::{Kind, built_in_workloads, group_of};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub node: &'a Node,
    /// Both `kind` and `name` may be the text of a placeholder.
    pub kind: &'a str,
    pub name: &'a str,
    pub name_node: &'a Node,
    /// An HPA finds its target through discovery, which also knows the lower-case kind.
    ignores_kind_case: bool,
}

impl<'a> Target<'a> {
    /// Gives the path of the field that holds the reference in this kind of autoscaler.
    pub fn field_of(kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::Vpa => Some("spec.targetRef"),
            Kind::Hpa | Kind::ScaledObject => Some("spec.scaleTargetRef"),
            _ => None,
        }
    }

    pub fn of(object: &'a Object) -> Option<Self> {
        // The kind comes first, because an object of another kind may have lost its `spec`.
        let field = Target::field_of(object.kind)?;
        let node = object.node.at(field)?;
        let name_node = node.get("name")?;
        let is_defaulted = object.kind == Kind::ScaledObject && node.is_blank_at("kind");
        let kind = if is_defaulted {
            "Deployment"
        } else {
            node.get("kind")?.text()?
        };
        let name = name_node.text().filter(|name| !name.is_empty())?;
        let ignores_kind_case = object.kind != Kind::Vpa;
        let is_lower_case = ignores_kind_case && !kind.contains(char::is_uppercase);
        let built_in = if is_lower_case {
            built_in_workloads().find(|known| known.name.eq_ignore_ascii_case(kind))
        } else {
            None
        };
        Some(Self {
            node,
            kind: built_in.map_or(kind, |known| known.name),
            name,
            name_node,
            ignores_kind_case,
        })
    }

    /// Tells whether the name and the kind are free of placeholders.
    pub fn is_literal(&self) -> bool {
        !self.name_node.unknown && self.node.get("kind").is_none_or(|kind| !kind.unknown)
    }

    pub fn api_version(&self) -> Option<&'a str> {
        self.node
            .str_at("apiVersion")
            .filter(|api_version| !api_version.is_empty())
    }

    pub fn group(&self) -> Option<&'a str> {
        self.api_version().map(group_of)
    }

    /// Gives the `apiVersion` of the built-in workload, if the target names the kind of one
    /// exactly.
    pub fn built_in(&self) -> Option<&'static str> {
        built_in_workloads()
            .find(|known| known.name == self.kind)
            .map(|known| known.api_version)
    }

    /// Gives the `apiVersion` and the `kind` by which KEDA compares targets, with KEDA's defaults
    /// filled in.
    pub fn keda_identity(&self) -> (&'a str, &'a str) {
        let written = |key: &str| self.node.get(key)?.text().filter(|text| !text.is_empty());
        (
            written("apiVersion").unwrap_or("apps/v1"),
            written("kind").unwrap_or(self.kind),
        )
    }

    /// Tells whether KEDA's webhook looks at the pods of this kind.
    pub fn is_inspected_by_keda(&self) -> bool {
        matches!(
            self.keda_identity(),
            ("apps/v1", "Deployment" | "StatefulSet")
        )
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kind == kind || (self.ignores_kind_case && self.kind.eq_ignore_ascii_case(kind))
    }

    pub fn is_same(&self, other: &Target) -> bool {
        self.name == other.name && (self.has_kind(other.kind) || other.has_kind(self.kind))
    }

    /// Names the target for a message, such as `Deployment shop/web`.
    pub fn describe(&self, autoscaler: &Object) -> String {
        format!("{} {}", self.kind, autoscaler.qualify(self.name))
    }
}
