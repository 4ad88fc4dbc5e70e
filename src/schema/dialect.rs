//! Describes how the cluster treats a kind, beyond what its schema says.

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// A CRD defines the kind, so defaults and list types hold.
    pub is_custom: bool,
    /// The API server or a webhook decodes the object into Go types.
    pub is_decoded: bool,
    /// `status` is dropped before validation.
    pub has_status_subresource: bool,
    /// `type: object` alone has no fields, where in JSON Schema it has any.
    pub prunes_bare_objects: bool,
    /// The schema's `required` is ignored, because a rule says which fields are required.
    pub drops_required: bool,
    /// The schema's `enum` is ignored, because a rule says which values a field takes.
    pub drops_enums: bool,
}
