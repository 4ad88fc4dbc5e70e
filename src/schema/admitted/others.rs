//! Adds the defaults of Services, and of the other common kinds that make no pods.

use base64::Engine;
use serde_json::json;

use super::editing::{
    ASSIGNED, AddDefaults, OPTIONAL, allow_more_items, copy_if_absent, each_at, fill_at, open,
};
use super::pods::add_claim_defaults;
use crate::yaml::{BASE64, Node, Value};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

pub fn defaults_of(api_version: &str, kind: &str) -> Option<AddDefaults> {
    Some(match (api_version, kind) {
        ("v1", "ConfigMap" | "ServiceAccount") => |_| {},
        ("v1", "ResourceQuota") | ("policy/v1", "PodDisruptionBudget") => {
            |root| fill_at(root, "", &json!({"spec": {}}))
        }
        ("v1", "Service") => |root| each_at(root, "spec", &mut service),
        ("v1", "Secret") => secret,
        ("v1", "Namespace") => namespace,
        ("v1", "PersistentVolumeClaim") => claim,
        // The cluster may have a default IngressClass.
        ("networking.k8s.io/v1", "Ingress") => {
            |root| fill_at(root, "spec", &json!({"ingressClassName": OPTIONAL}))
        }
        ("networking.k8s.io/v1", "NetworkPolicy") => network_policy,
        ("rbac.authorization.k8s.io/v1", "Role" | "ClusterRole") => {
            |root| fill_at(root, "", &json!({"rules": OPTIONAL}))
        }
        ("rbac.authorization.k8s.io/v1", "RoleBinding" | "ClusterRoleBinding") => role_binding,
        _ => return None,
    })
}

fn service(spec: &mut Node) {
    fill_at(
        spec,
        "",
        &json!({"type": "ClusterIP", "sessionAffinity": "None"}),
    );
    each_at(spec, "ports", &mut |port| {
        fill_at(port, "", &json!({"protocol": "TCP"}));
        copy_if_absent(port, "port", "targetPort");
    });
    match spec.str_at("sessionAffinity") {
        Some("None") => spec.remove("sessionAffinityConfig"),
        _ => {
            let config = json!({"clientIP": {"timeoutSeconds": 10800}});
            fill_at(spec, "", &json!({"sessionAffinityConfig": config}));
        }
    }
    let Some(service_type) = spec.str_at("type").map(String::from) else {
        each_at(spec, "ports", &mut open);
        return open(spec);
    };
    if service_type == "ExternalName" {
        return;
    }
    let addresses = json!({
        "clusterIP": ASSIGNED,
        "clusterIPs": ASSIGNED,
        "ipFamilies": ASSIGNED,
        "ipFamilyPolicy": ASSIGNED,
        "internalTrafficPolicy": "Cluster",
    });
    fill_at(spec, "", &addresses);
    if service_type != "ClusterIP" || spec.get("externalIPs").is_some() {
        fill_at(spec, "", &json!({"externalTrafficPolicy": "Cluster"}));
    }
    if service_type == "LoadBalancer" {
        let defaults =
            json!({"allocateLoadBalancerNodePorts": true, "healthCheckNodePort": OPTIONAL});
        fill_at(spec, "", &defaults);
    }
    if service_type == "NodePort" || spec.is_true_at("allocateLoadBalancerNodePorts") {
        fill_at(spec, "ports", &json!({"nodePort": ASSIGNED}));
    }
}

/// The server moves `stringData` into `data`.
fn secret(root: &mut Node) {
    fill_at(root, "", &json!({"type": "Opaque"}));
    each_at(root, "data", &mut |data| {
        for value in data.children_mut() {
            if let Some(text) = value.as_str() {
                value.value = Value::Str(text.replace(['\r', '\n'], "").into());
            }
        }
    });
    let Some(plain) = root.get("stringData").cloned() else {
        return;
    };
    root.remove("stringData");
    let encode = &mut |value: &Node| {
        Some(Node {
            value: Value::Str(BASE64.encode(value.as_str()?).into()),
            ..value.clone()
        })
    };
    let encoded = plain.rewrite(encode).unwrap_or_else(|| plain.clone());
    if root.get("data").is_none() || encoded.unknown {
        root.set(encoded.under("data"));
    } else {
        each_at(root, "data", &mut |data| data.set_all(encoded.children()));
    }
}

fn namespace(root: &mut Node) {
    fill_at(root, "", &json!({"metadata": {"labels": {}}, "spec": {}}));
    each_at(root, "spec", &mut |spec| {
        allow_more_items(spec, "finalizers")
    });
    if let Some(name) = root.at("metadata.name").cloned() {
        each_at(root, "metadata.labels", &mut |labels| {
            labels.set(name.clone().under("kubernetes.io/metadata.name"));
        });
    }
}

fn claim(root: &mut Node) {
    add_claim_defaults(root);
    each_at(root, "metadata", &mut |metadata| {
        allow_more_items(metadata, "finalizers")
    });
    each_at(root, "spec", &mut |spec| {
        // The cluster may have a default StorageClass.
        fill_at(spec, "", &json!({"storageClassName": OPTIONAL}));
        if spec
            .get("dataSource")
            .or(spec.get("dataSourceRef"))
            .is_some()
        {
            fill_at(
                spec,
                "",
                &json!({"dataSource": OPTIONAL, "dataSourceRef": OPTIONAL}),
            );
        }
    });
}

fn network_policy(root: &mut Node) {
    let types = match root.at("spec.egress") {
        Some(egress) if egress.unknown => json!(ASSIGNED),
        Some(_) => json!(["Ingress", "Egress"]),
        None => json!(["Ingress"]),
    };
    fill_at(
        root,
        "",
        &json!({"spec": {"podSelector": {}, "policyTypes": types}}),
    );
    for ports in ["spec.ingress.ports", "spec.egress.ports"] {
        fill_at(root, ports, &json!({"protocol": "TCP"}));
    }
}

fn role_binding(root: &mut Node) {
    fill_at(root, "roleRef", &json!({"apiGroup": RBAC_GROUP}));
    each_at(
        root,
        "subjects",
        &mut |subject| match subject.str_at("kind") {
            Some("ServiceAccount") => {}
            Some(_) => fill_at(subject, "", &json!({"apiGroup": RBAC_GROUP})),
            None => fill_at(subject, "", &json!({"apiGroup": OPTIONAL})),
        },
    );
}
