//! Reads an HTTPScaledObject, from which KEDA's HTTP add-on makes a ScaledObject of the same name.

use super::scaler::Scaler;
use super::target::Target;
use crate::model::Object;
use crate::model::kinds::Kind;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct HttpScaler<'a> {
    pub object: &'a Object,
    /// The node of the target's name.
    pub target_name: &'a Node,
}

impl<'a> HttpScaler<'a> {
    pub const KIND: &'static str = "HTTPScaledObject";
    /// With this annotation the add-on makes no ScaledObject, so that the user can write one.
    pub const SKIP_ANNOTATION: &'static str = "httpscaledobject.keda.sh/skip-scaledobject-creation";
    /// With this annotation the add-on lets go of its ScaledObject, and makes no other.
    const ORPHAN_ANNOTATION: &'static str = "httpscaledobject.keda.sh/orphan-scaledobject";

    pub fn of(object: &'a Object) -> Option<Self> {
        if object.kind != Kind::Other
            || object.kind_name() != Self::KIND
            || object.group() != "http.keda.sh"
        {
            return None;
        }
        let reference = object.node.at("spec.scaleTargetRef")?;
        // Early releases of the add-on call the name `deployment`.
        let target_name = reference.get("name").or(reference.get("deployment"))?;
        Some(HttpScaler {
            object,
            target_name,
        })
    }

    /// Gives the kind of the target, or `None` if it is unknown.
    pub fn target_kind(&self) -> Option<&'a str> {
        let root = &self.object.node;
        if root.is_blank_at("spec.scaleTargetRef.kind") {
            Some("Deployment")
        } else {
            root.str_at("spec.scaleTargetRef.kind")
        }
    }

    pub fn scales(&self, target: &Target) -> bool {
        self.target_name.text() == Some(target.name)
            && self.target_kind().is_some_and(|kind| target.has_kind(kind))
    }

    /// Tells whether the add-on is certain to make a ScaledObject from this object.
    pub fn makes_scaled_object(&self) -> bool {
        let may_be_set = |key| {
            self.object
                .annotation(key)
                .is_some_and(|value| value.as_str().is_none_or(|text| text == "true"))
        };
        !self.object.uncertain
            && !may_be_set(Self::SKIP_ANNOTATION)
            && !may_be_set(Self::ORPHAN_ANNOTATION)
    }

    /// Tells whether the scaler is the ScaledObject that the add-on made, or the HPA of that one,
    /// as in objects that were read back from a cluster.
    pub fn has_made(&self, scaler: &Scaler) -> bool {
        let name = self.object.name();
        let owners = scaler.object.node.items_at("metadata.ownerReferences");
        owners.iter().any(|owner| {
            matches!(
                owner.str_at("kind"),
                Some("HTTPScaledObject" | "ScaledObject")
            ) && owner.str_at("name") == Some(name)
        })
    }
}
