//! Reads the fields of an Argo CD Application.

use super::object::Object;
use crate::yaml::Node;

/// Gives the entries of `spec.sources`. Argo CD reads the single `spec.source` only if that list is
/// empty.
pub fn sources(application: &Object) -> impl Iterator<Item = &Node> {
    let several = application.node.items_at("spec.sources");
    several.iter().chain(
        application
            .node
            .at("spec.source")
            .filter(|_| several.is_empty()),
    )
}

pub fn has_chart(application: &Object) -> bool {
    sources(application).any(|source| source.get("chart").or(source.get("helm")).is_some())
}

/// Tells whether a source has a setting for a tool such as `helm`. Argo CD ignores a block whose
/// settings are all empty or false.
pub fn has_settings_for(source: &Node, tool: &str) -> bool {
    let is_set = |setting: &Node| {
        setting.as_bool() != Some(false)
            && setting.text() != Some("")
            && !(setting.is_collection() && setting.children().is_empty())
    };
    source.entries_at(tool).any(is_set)
}
