//! Gives an object as the API server shows it to an admission policy: decoded, with its defaults,
//! and with the fields that the server adds.
//!
//! Whatever the server may add or change in a way that vpalint cannot repeat is made unknown, so
//! that no policy fails for want of it.

mod editing;
mod encoding;
mod hpa;
mod others;
mod pods;
mod quantity_text;
mod workloads;

pub use editing::{ASSIGNED, OPTIONAL, fill_at, open};
pub use hpa::convert_hpa;
pub use pods::allow_default_resources;

use crate::model::{Object, Releases};
use crate::yaml::Node;

/// Gives an object of one of Kubernetes' own kinds.
pub fn built_in(object: &Object, releases: Releases) -> Node {
    let mut root = object.node.clone();
    root.remove("sops");
    // Each of these knows all the defaults of its kinds.
    let add_defaults = [
        hpa::defaults_of,
        workloads::defaults_of,
        others::defaults_of,
    ]
    .into_iter()
    .find_map(|defaults_of| defaults_of(object.api_version(), object.kind_name()));
    match add_defaults {
        Some(add_defaults) => {
            encoding::decode(&mut root);
            encoding::doubt_gated_fields(&mut root, "", releases.first);
            add_defaults(&mut root);
        }
        None => without_knowing_defaults(&mut root, encoding::blur),
    }
    // The server taints a new Node until it is ready.
    if object.kind_name() == "Node" {
        editing::each_at(&mut root, "spec", &mut |spec| {
            editing::allow_more_items(spec, "taints")
        });
    }
    with_server_fields(root)
}

/// Gives a custom resource. `defaulted` has the defaults of its schema, if that is in sight.
pub fn custom(object: &Object, defaulted: Option<Node>) -> Node {
    let mut root = defaulted.unwrap_or_else(|| {
        let mut root = object.node.clone();
        without_knowing_defaults(&mut root, editing::open_all);
        root
    });
    root.remove("sops");
    if let Some(metadata) = root.entry_mut("metadata") {
        encoding::decode(metadata);
    }
    with_server_fields(root)
}

/// Lets the object have further fields, and applies `doubt` to all its fields but `metadata`.
fn without_knowing_defaults(root: &mut Node, doubt: fn(&mut Node)) {
    for field in root.children_mut() {
        if field.key == "metadata" {
            encoding::decode(field);
        } else {
            doubt(field);
        }
    }
    open(root);
}

fn with_server_fields(mut root: Node) -> Node {
    root.remove("status");
    let fields = serde_json::json!({
        "status": OPTIONAL,
        "metadata": {
            "name": ASSIGNED,
            "uid": ASSIGNED,
            "creationTimestamp": ASSIGNED,
            "managedFields": ASSIGNED,
            "generation": OPTIONAL,
        },
    });
    fill_at(&mut root, "", &fields);
    root
}
