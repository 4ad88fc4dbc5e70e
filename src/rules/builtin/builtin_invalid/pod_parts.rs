//! What the checks on one part of a pod need to know of the others.

use super::field::Field;
use super::lists::Named;

pub struct Pod<'a> {
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
    /// It is a Pod, which gets more defaults and more checks than a template.
    pub is_standalone: bool,
    /// Its StatefulSet overwrites its host name and subdomain.
    pub is_stateful: bool,
    pub volumes: Named<'a>,
    pub resource_claims: Named<'a>,
}

impl<'a> Pod<'a> {
    /// `claim_templates` are a StatefulSet's, and each is a volume of its pods.
    pub fn new(holder: Field<'a>, claim_templates: Option<Field<'a>>) -> Self {
        let spec = holder.get("spec");
        let own = (spec.get("volumes"), "name");
        Pod {
            metadata: holder.get("metadata"),
            spec,
            is_standalone: false,
            is_stateful: claim_templates.is_some(),
            volumes: match claim_templates {
                Some(claims) => Named::new(&[own, (claims, "metadata.name")]),
                None => Named::new(&[own]),
            },
            resource_claims: Named::new(&[(spec.get("resourceClaims"), "name")]),
        }
    }

    /// The init containers too.
    pub fn containers(&self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec
            .get("containers")
            .items()
            .chain(self.spec.get("initContainers").items())
    }
}

pub fn containers_by_name(spec: Field) -> Named {
    Named::new(&[
        (spec.get("containers"), "name"),
        (spec.get("initContainers"), "name"),
    ])
}
