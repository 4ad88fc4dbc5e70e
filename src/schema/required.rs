//! Removes fields from a schema's `required` that the API server does not require.
//!
//! OpenAPI marks a field as required when Go always writes it out, but the server accepts objects
//! without some of those fields.

use serde_json::Value;

/// The optional fields, by the name of their kind or definition. The kinds in `BuiltIn` need no
/// row, since their rule says what is required.
const OPTIONAL: &[(&str, &[&str])] = &[
    ("CSIDriver", &["spec"]),
    ("CSINode", &["spec"]),
    ("CSINodeSpec", &["drivers"]),
    ("ControllerRevision", &["revision"]),
    ("Counter", &["value"]),
    ("DeviceCapacity", &["value"]),
    ("DeviceClass", &["spec"]),
    ("EndpointSlice", &["endpoints"]),
    ("Event", &["involvedObject"]),
    ("ISCSIPersistentVolumeSource", &["lun"]),
    ("ResourceClaim", &["spec"]),
    ("ResourceClaimTemplate", &["spec"]),
    ("ResourceClaimTemplateSpec", &["spec"]),
    ("ResourcePool", &["generation"]),
    ("ScaleIOPersistentVolumeSource", &["secretRef"]),
    ("TokenRequest", &["audience"]),
];

pub fn relax(schema: &mut Value, kind: &str) {
    for (name, fields) in OPTIONAL {
        let pointer = if *name == kind {
            "/required".into()
        } else {
            format!("/definitions/{name}/required")
        };
        if let Some(Value::Array(required)) = schema.pointer_mut(&pointer) {
            required.retain(|listed| !fields.iter().any(|field| listed == field));
        }
    }
}
