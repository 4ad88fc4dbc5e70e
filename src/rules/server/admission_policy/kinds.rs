//! Tells how the API names a kind, and whether it has namespaces.

use crate::model::{Crd, has_cluster_prefix};
use crate::rules::prelude::*;
use crate::schema::is_native;

/// Tells whether the object's kind has namespaces, if anything says so.
pub fn is_namespaced(object: &Object, crd: Option<Crd>) -> Option<bool> {
    if let Some(crd) = crd {
        return Some(crd.object.node.str_at("spec.scope")? == "Namespaced");
    }
    if is_native(object.api_version()) {
        return Some(!object.is_cluster_scoped());
    }
    let is_named_so = has_cluster_prefix(object.kind_name());
    match object.kind {
        Kind::NodePool | Kind::NodeClaim | Kind::NodeClass | Kind::ResourceGraph => Some(false),
        Kind::Other if is_named_so || object.namespace().is_none() => None,
        _ => Some(!is_named_so),
    }
}

/// Gives the plural that Kubernetes' code generators make of a kind.
pub fn plural_of(kind: &str) -> String {
    let name = kind.to_lowercase();
    if kind == "Endpoints" {
        return name;
    }
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| name.ends_with(end)) => name + "es",
        _ => name + "s",
    }
}
