//! Reads the fields of a trigger of a ScaledObject or a ScaledJob.

use super::keda_scalers::{Parameter, ScalerType};
use super::vpa::Resource;
use crate::model::Object;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Trigger<'a>(pub &'a Node);

impl<'a> Trigger<'a> {
    pub fn all_in(object: &'a Object) -> impl Iterator<Item = Trigger<'a>> + Clone {
        object
            .node
            .items_at("spec.triggers")
            .iter()
            .filter(|trigger| !trigger.unknown)
            .map(Trigger)
    }

    pub fn type_name(&self) -> Option<&'a str> {
        self.0.str_at("type")
    }

    pub fn scaler_type(&self) -> Option<&'static ScalerType> {
        ScalerType::named(self.type_name()?)
    }

    /// Gives the resource that a cpu or memory trigger measures.
    pub fn resource(&self) -> Option<Resource> {
        Resource::named(self.type_name()?)
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.0.entries_at("metadata")
    }

    /// Gives the value of a key of `metadata`. KEDA trims values, and treats an empty one as
    /// absent.
    pub fn setting(&self, key: &str) -> Option<&'a Node> {
        self.0
            .get("metadata")?
            .get(key)
            .filter(|value| value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    /// Gives the node and the trimmed text under a key of `metadata`, if the text is known.
    pub fn text(&self, key: &str) -> Option<(&'a Node, &'a str)> {
        let node = self.setting(key)?;
        Some((node, node.as_str()?.trim()))
    }

    /// Gives the parameter's value, if `metadata` holds it.
    pub fn value_of(&self, parameter: &Parameter) -> Option<&'a Node> {
        if !parameter.is_in_metadata() {
            return None;
        }
        parameter.names.iter().find_map(|name| self.setting(name))
    }

    /// Gives the name of the environment variable that holds the parameter.
    pub fn variable_of(&self, parameter: &Parameter) -> Option<&'a Node> {
        if !parameter.may_come_from_environment() {
            return None;
        }
        parameter
            .names
            .iter()
            .find_map(|name| self.setting(&format!("{name}FromEnv")))
    }

    pub fn authentication_ref(&self) -> Option<&'a Node> {
        self.0.get("authenticationRef")
    }

    /// Gives the kind and the name of the trigger's authentication, if both are known.
    pub fn authentication(&self) -> Option<(&'a str, &'a str)> {
        let reference = self.authentication_ref()?;
        let is_defaulted = reference.is_blank_at("kind");
        let kind = if is_defaulted {
            "TriggerAuthentication"
        } else {
            reference.str_at("kind")?
        };
        Some((kind, reference.str_at("name")?))
    }
}
