//! Repeats what becomes of a built-in object's values on their way through Go's types.
//!
//! Go cannot tell most empty values from absent ones, so a policy does not see them. It also writes
//! each quantity anew.

use super::editing::open;
use super::quantity_text::canonical;
use crate::yaml::{Node, Value};

/// The fields that hold a map with keys of the user's choice, and with no quantities.
const FREE_MAPS: &str = "labels annotations matchLabels nodeSelector data binaryData stringData \
                         volumeAttributes options";
const QUANTITY_MAPS: &str = "limits requests hard overhead";
const QUANTITIES: &str = "sizeLimit divisor averageValue tolerance";

/// The fields in which `false` or `0` is the same as no value. In all others it is kept.
const PLAIN_SCALARS: &str = "hostNetwork hostPID hostIPC stdin stdinOnce tty readOnly paused \
    publishNotReadyAddresses chapAuthDiscovery chapAuthSession sslEnabled minReadySeconds hostPort \
    initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold nodePort \
    healthCheckNodePort targetPort number";
/// The fields in which an empty string is the same as no value. Some others keep it.
const PLAIN_STRINGS: &str = "namespace generateName apiVersion image imagePullPolicy workingDir \
    subPath subPathExpr prefix protocol scheme host hostIP hostname subdomain nodeName dnsPolicy \
    schedulerName serviceAccount serviceAccountName priorityClassName medium operator effect \
    clusterIP loadBalancerIP externalName sessionAffinity externalTrafficPolicy volumeName \
    concurrencyPolicy podManagementPolicy terminationMessagePath terminationMessagePolicy";
const KEPT_STRINGS: &str = "storageClassName runtimeClassName ingressClassName";

/// The fields that a feature gate drops, each with its parent and the first release that keeps it.
const GATED_FIELDS: [(&str, &str, u32); 11] = [
    ("initContainers", "restartPolicy", 35),
    ("containers", "resizePolicy", 33),
    ("initContainers", "resizePolicy", 33),
    ("containers", "restartPolicy", 35),
    ("containers", "restartPolicyRules", 35),
    ("initContainers", "restartPolicyRules", 35),
    ("scaleUp", "tolerance", 35),
    ("scaleDown", "tolerance", 35),
    ("spec", "hostnameOverride", 35),
    ("valueFrom", "fileKeyRef", 35),
    ("volumes", "image", 35),
];

/// Makes each field unknown that the release `oldest` drops unless its gate is on. `name` is the
/// key of the node, or of the list that holds it.
pub fn doubt_gated_fields(node: &mut Node, name: &str, oldest: u32) {
    let is_list = node.is_list();
    for child in node.children_mut() {
        let key = child.key.as_str();
        let is_gated = |&(parent, field, first): &(&str, &str, u32)| {
            (parent, field) == (name, key) && oldest < first
        };
        // Every release keeps the `restartPolicy` that makes a sidecar.
        if GATED_FIELDS.iter().any(is_gated)
            && !(name == "initContainers" && child.as_str() == Some("Always"))
        {
            child.mask(&[]);
        } else {
            doubt_gated_fields(child, if is_list { name } else { key }, oldest);
        }
    }
}

fn is_among(words: &str, key: &str) -> bool {
    words.split(' ').any(|word| word == key)
}

/// Decodes an object of a kind that the tables above cover, or a part of one.
pub fn decode(node: &mut Node) {
    let name = node.key.as_str();
    decode_under(node, name);
}

/// `name` is the key of the node, or of the list that holds it.
fn decode_under(node: &mut Node, name: &str) {
    if node.is_list() {
        for item in node.children_mut() {
            doubt_null(item);
            decode_under(item, name);
        }
    } else if is_among(QUANTITY_MAPS, name) {
        for quantity in node.children_mut() {
            respell(quantity);
        }
    } else if is_free_map(node, name) {
        for value in node.children_mut() {
            doubt_null(value);
        }
    } else {
        node.edit_children(|fields| fields.retain_mut(|field| decode_field(field, name)));
    }
}

/// Go reads a null item or map value as an empty one, unless the client has dropped it.
fn doubt_null(node: &mut Node) {
    if node.is_null() {
        node.mask(&[]);
    }
}

/// A Service's selector is a plain map of labels.
fn is_free_map(node: &Node, name: &str) -> bool {
    is_among(FREE_MAPS, name) || (name == "selector" && !node.entries().any(Node::is_collection))
}

/// Decodes one field of the struct `parent`, and tells whether it stays.
fn decode_field(field: &mut Node, parent: &str) -> bool {
    let key = field.key.as_str();
    if is_among(QUANTITIES, key) || (parent, key) == ("target", "value") {
        respell(field);
        return true;
    }
    match &field.value {
        _ if field.unknown => {}
        Value::Bool(false, _) | Value::Int(0) => {
            return !is_among(PLAIN_SCALARS, key) || parent == "csi";
        }
        Value::Str(text) if text.is_empty() => {
            if is_among(PLAIN_STRINGS, key) || (parent, key) == ("env", "value") {
                return false;
            }
            if !is_among(KEPT_STRINGS, key) {
                field.mask(&[]);
            }
        }
        Value::List(items) if items.is_empty() => {
            return key == "nodeSelectorTerms";
        }
        Value::Map(entries) if entries.is_empty() => {
            if key == "selector" {
                field.mask(&[]);
            }
            return !is_among(FREE_MAPS, key) && !is_among(QUANTITY_MAPS, key);
        }
        _ => decode_under(field, key),
    }
    true
}

fn respell(quantity: &mut Node) {
    if quantity.unknown || quantity.is_null() {
        return;
    }
    match quantity
        .scalar_text()
        .and_then(|text| canonical(text.trim()))
    {
        Some(text) => quantity.value = Value::Str(text.into()),
        None => quantity.mask(&[]),
    }
}

/// Takes a part of a kind whose types are not known here, and leaves only what no decoding and no
/// default can change.
pub fn blur(node: &mut Node) {
    let is_empty = match &node.value {
        Value::Bool(truth, _) => !truth,
        Value::Int(number) => *number == 0,
        Value::Str(text) => text.is_empty(),
        Value::List(children) | Value::Map(children) => children.is_empty(),
        Value::Null | Value::Float(_) => false,
    };
    let holds_quantities = is_among(QUANTITY_MAPS, &node.key)
        || is_among(
            "capacity podFixed min max default defaultRequest maxLimitRequestRatio",
            &node.key,
        );
    if is_empty && !node.key.is_empty() {
        return node.mask(&[]);
    }
    for child in node.children_mut() {
        if holds_quantities && !child.is_collection() {
            respell(child);
        } else {
            blur(child);
        }
    }
    open(node);
}
