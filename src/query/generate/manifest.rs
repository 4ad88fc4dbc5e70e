//! Writes the manifest of a new VPA.

use serde_json::Value;

use crate::model::{Object, Resource};
use crate::query::new_text::scalar;
use crate::source::Span;
use crate::yaml::Node;

/// An `updateMode`, spelled as in a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Mode {
    Off,
    Initial,
    Recreate,
    InPlaceOrRecreate,
    InPlace,
}

#[derive(Clone)]
pub struct NewVpa {
    pub name: String,
    pub namespace: Option<String>,
    pub target_api_version: String,
    pub target_kind: String,
    pub target_name: String,
    pub mode: Mode,
    pub resources: Vec<Resource>,
}

impl NewVpa {
    /// Gives the same VPA for a target that a file names otherwise, before an overlay renames it.
    pub fn with_names_of(&self, target_name: &str) -> NewVpa {
        let suffix = self
            .name
            .strip_prefix(&self.target_name)
            .unwrap_or_default();
        NewVpa {
            name: format!("{target_name}{suffix}"),
            target_name: target_name.into(),
            ..self.clone()
        }
    }

    /// Leaves out the resources that `other` leaves out, so that one manifest suits both.
    pub fn narrow_to(&mut self, other: &NewVpa) {
        self.resources
            .retain(|resource| other.resources.contains(resource));
    }

    pub fn to_yaml(&self) -> String {
        let mut lines = vec![
            "apiVersion: autoscaling.k8s.io/v1".to_string(),
            "kind: VerticalPodAutoscaler".into(),
            "metadata:".into(),
            format!("  name: {}", scalar(&self.name)),
        ];
        if let Some(namespace) = &self.namespace {
            lines.push(format!("  namespace: {}", scalar(namespace)));
        }
        lines.extend([
            "spec:".into(),
            "  targetRef:".into(),
            format!("    apiVersion: {}", scalar(&self.target_api_version)),
            format!("    kind: {}", scalar(&self.target_kind)),
            format!("    name: {}", scalar(&self.target_name)),
            "  updatePolicy:".into(),
            format!("    updateMode: {}", scalar(&format!("{:?}", self.mode))),
        ]);
        if let [only] = self.resources[..] {
            lines.extend([
                "  resourcePolicy:".into(),
                "    containerPolicies:".into(),
                "      - containerName: \"*\"".into(),
                format!("        controlledResources: [{only}]"),
            ]);
        }
        lines.join("\n") + "\n"
    }

    /// Gives the object that the manifest holds, with `span` as the place of all its values.
    pub fn to_object(&self, span: Span) -> Object {
        let json: Value = serde_yaml::from_str(&self.to_yaml()).unwrap_or_default();
        Object::new(Node::from_json(&json, span))
    }
}
