//! Gathers what the checks on one part of a pod need to know about its other parts.

use super::named_items::NamedItems;
use crate::rules::shared::validator::Field;

pub struct Pod<'a> {
    pub metadata: Field<'a>,
    pub spec: Field<'a>,
    /// The pod is a Pod object, which gets more defaults and more checks than a template does.
    pub is_standalone: bool,
    /// The pod belongs to a StatefulSet, which overwrites its host name and subdomain.
    pub is_stateful: bool,
    pub volumes: NamedItems<'a>,
    pub resource_claims: NamedItems<'a>,
}

impl<'a> Pod<'a> {
    /// Reads the Pod or template in `holder`. `claim_templates` are those of a StatefulSet, and
    /// each of them is a volume of its pods.
    pub fn new(holder: Field<'a>, claim_templates: Option<Field<'a>>) -> Self {
        let spec = match claim_templates {
            // Older servers leave a StatefulSet's pods to be refused when they are created.
            Some(_) => holder.get("spec").tolerated_through(33),
            None => holder.get("spec"),
        };
        let own = (spec.get("volumes"), "name");
        Pod {
            metadata: holder.get("metadata"),
            spec,
            is_standalone: false,
            is_stateful: claim_templates.is_some(),
            volumes: match claim_templates {
                Some(claims) => NamedItems::new(&[own, (claims, "metadata.name")]),
                None => NamedItems::new(&[own]),
            },
            resource_claims: NamedItems::new(&[(spec.get("resourceClaims"), "name")]),
        }
    }

    /// Gives the regular containers, and then the init containers.
    pub fn containers(&self) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        self.spec
            .get("containers")
            .items()
            .chain(self.spec.get("initContainers").items())
    }
}

pub fn containers_by_name(spec: Field) -> NamedItems {
    NamedItems::new(&[
        (spec.get("containers"), "name"),
        (spec.get("initContainers"), "name"),
    ])
}
