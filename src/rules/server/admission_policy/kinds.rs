//! Tells how the API names a kind, and whether it has namespaces.

use crate::model::Crd;
use crate::rules::prelude::*;
use crate::schema::is_native;

/// The kinds without a namespace that `Object::is_cluster_scoped` does not list.
const FURTHER_CLUSTER_KINDS: &str = "CSINode ClusterTrustBundle DeviceClass DeviceTaintRule \
    IPAddress MutatingAdmissionPolicy MutatingAdmissionPolicyBinding ResourceSlice ServiceCIDR \
    VolumeAttachment VolumeAttributesClass";

/// Tells whether the object's kind has namespaces, if anything says so.
pub fn is_namespaced(object: &Object, crd: Option<Crd>) -> Option<bool> {
    if let Some(crd) = crd {
        return Some(crd.object.node.str_at("spec.scope")? == "Namespaced");
    }
    let kind = object.kind_name();
    if is_native(object.api_version()) {
        let is_listed = FURTHER_CLUSTER_KINDS
            .split(' ')
            .any(|listed| listed == kind);
        return Some(!object.is_cluster_scoped() && !is_listed);
    }
    // By convention, a kind such as ClusterIssuer has no namespace. A database's `Cluster` has one.
    let is_named_so = kind.starts_with("Cluster") && kind != "Cluster";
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
