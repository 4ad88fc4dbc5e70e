//! A trigger of a ScaledObject or a ScaledJob.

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
            .filter(|it| !it.unknown)
            .map(Trigger)
    }

    pub fn type_name(&self) -> Option<&'a str> {
        self.0.str_at("type")
    }

    pub fn scaler_type(&self) -> Option<&'static ScalerType> {
        ScalerType::named(self.type_name()?)
    }

    /// What a cpu or memory trigger measures.
    pub fn resource(&self) -> Option<Resource> {
        Resource::named(self.type_name()?)
    }

    pub fn entries(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.0.entries_at("metadata")
    }

    /// A key of `metadata`. KEDA trims values, and takes an empty one for absent.
    pub fn setting(&self, key: &str) -> Option<&'a Node> {
        self.0
            .get("metadata")?
            .get(key)
            .filter(|it| it.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    /// A key of `metadata` whose value is known, with that value.
    pub fn text(&self, key: &str) -> Option<(&'a Node, &'a str)> {
        self.setting(key)
            .and_then(|node| Some((node, node.as_str()?.trim())))
    }

    /// The parameter's value, where `metadata` holds it.
    pub fn value_of(&self, parameter: &Parameter) -> Option<&'a Node> {
        parameter
            .names
            .iter()
            .filter(|_| parameter.is_in_metadata)
            .find_map(|name| self.setting(name))
    }

    /// The name of the environment variable that holds the parameter.
    pub fn variable_of(&self, parameter: &Parameter) -> Option<&'a Node> {
        let mut names = parameter
            .names
            .iter()
            .filter(|_| parameter.is_in_environment);
        names.find_map(|name| self.setting(&format!("{name}FromEnv")))
    }

    pub fn authentication_ref(&self) -> Option<&'a Node> {
        self.0.get("authenticationRef")
    }

    /// The kind and the name of its authentication, if both are known.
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
