//! OpenAPI marks a field as required when Go always writes it out. The server accepts some of those absent.

use serde_json::Value;

/// By kind or definition. The kinds in `BuiltIn` need no row, since their rule says what is required.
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
            required.retain(|it| !fields.iter().any(|field| it == field));
        }
    }
}
