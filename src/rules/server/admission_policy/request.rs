//! Describes the request that creates an object, as far as a repository tells.

use std::cell::OnceCell;

use serde_json::json;

use super::catalog::{Catalog, GROUP, MUTATING_POLICY, all_of};
use super::kinds::{is_namespaced, plural_of};
use crate::cel::{Value, document_value};
use crate::deploy::{Applier, Namesake, UnitObject, Wanted};
use crate::model::{Cluster, Crd};
use crate::rules::prelude::*;
use crate::schema::admitted::{self, ASSIGNED, OPTIONAL, fill_at};
use crate::schema::{Lookup, is_native};
use crate::yaml::is_placeholder;

/// One shape in which an object may reach the policies.
pub struct Form {
    pub node: Node,
    /// It is the object under review, at whose fields findings point.
    is_subject: bool,
    value: OnceCell<Value>,
}

impl Form {
    fn new(node: Node) -> Form {
        Form {
            node,
            is_subject: true,
            value: OnceCell::new(),
        }
    }

    fn of_context(node: Node) -> Form {
        Form {
            is_subject: false,
            ..Form::new(node)
        }
    }

    pub fn value(&self) -> &Value {
        self.value
            .get_or_init(|| document_value(&self.node, self.is_subject))
    }
}

pub struct Request<'c, 'a> {
    pub(super) catalog: &'c Catalog<'a>,
    pub(super) placed: UnitObject<'a>,
    pub(super) crd: Option<Crd<'a>>,
    cluster: &'c Cluster,
    /// The plural by which the API names the kind.
    pub(super) resource: String,
    /// This is `None` if nothing tells.
    pub(super) is_namespaced: Option<bool>,
    /// The forms in the object's own version, and in another.
    forms: [OnceCell<Vec<Form>>; 2],
    namespace: OnceCell<Form>,
}

impl<'c, 'a> Request<'c, 'a> {
    pub fn new(
        catalog: &'c Catalog<'a>,
        placed: UnitObject<'a>,
        crd: Option<Crd<'a>>,
        cluster: &'c Cluster,
    ) -> Self {
        let declared = crd.and_then(|crd| crd.object.node.str_at("spec.names.plural"));
        Request {
            catalog,
            placed,
            crd,
            cluster,
            resource: declared.map_or_else(|| plural_of(placed.object.kind_name()), String::from),
            is_namespaced: is_namespaced(placed.object, crd),
            forms: Default::default(),
            namespace: OnceCell::new(),
        }
    }

    /// No policy applies to policies, so that a wrong one can always be mended.
    pub(super) fn is_exempt(&self) -> bool {
        let object = self.placed.object;
        object.group() == GROUP && object.kind_name().contains("AdmissionPolicy")
    }

    /// Gives the namespace that the object goes to, if it has one and that is known.
    pub(super) fn namespace_name(&self) -> Option<&'a str> {
        let UnitObject { object, unit, .. } = self.placed;
        // A chart's templates get `default` as the namespace where nothing states one.
        let is_guess = unit.release().is_some_and(|release| release.is_unplaced());
        object.namespace().filter(|name| {
            self.is_namespaced == Some(true)
                && !is_placeholder(name)
                && !(is_guess && *name == "default")
        })
    }

    /// Gives the shapes that the object may have in a version of its API. The first is the object
    /// as it is written, with its defaults.
    pub(super) fn forms(&self, version: &str) -> &[Form] {
        let object = self.placed.object;
        let is_converted = version != object.version();
        self.forms[usize::from(is_converted)].get_or_init(|| {
            let mut written = self.admitted(object, self.crd);
            self.place_in_namespace(&mut written);
            if object.api_version() == "v1" && object.kind_name() == "Pod" && self.has_limit_range()
            {
                admitted::allow_default_resources(&mut written);
            }
            if is_converted {
                written = admitted::convert_hpa(&written, version);
            }
            let mut applied = written.clone();
            let unit = Some(self.placed.unit);
            add_marks_of_tools(&mut applied, Namesake { object, unit });
            let mut forms = vec![Form::new(written), Form::new(applied.clone())];
            // The VPA's webhook gives an absent `updatePolicy` a mode, which depends on its
            // release.
            if object.kind == Kind::Vpa && object.node.at("spec.updatePolicy").is_none() {
                for mode in ["Recreate", "Auto"] {
                    let mut mutated = applied.clone();
                    fill_at(
                        &mut mutated,
                        "spec",
                        &json!({"updatePolicy": {"updateMode": mode}}),
                    );
                    forms.push(Form::new(mutated));
                }
            }
            forms
        })
    }

    fn admitted(&self, object: &Object, crd: Option<Crd>) -> Node {
        if object.uncertain {
            return Node::unknown_at(object.node.head());
        }
        if crd.is_none() && is_native(object.api_version()) {
            return admitted::built_in(object, self.cluster.kubernetes_releases());
        }
        let Catalog { schemas, store, .. } = self.catalog;
        let defaulted = match schemas.find(store, object, object.api_version(), crd, self.cluster) {
            Lookup::Found(schema) => Some(schema.with_defaults(object)),
            _ => None,
        };
        admitted::custom(object, defaulted)
    }

    /// Gives an object that the cluster already has, such as a policy's parameters.
    pub(super) fn stored(&self, namesake: Namesake, crd: Option<Crd>) -> Node {
        let mut node = self.admitted(namesake.object, crd);
        add_marks_of_tools(&mut node, namesake);
        fill_at(
            &mut node,
            "metadata",
            &json!({"resourceVersion": ASSIGNED, "namespace": OPTIONAL}),
        );
        node
    }

    fn place_in_namespace(&self, root: &mut Node) {
        if self.namespace_name().is_some() {
            return;
        }
        if let Some(metadata) = root.entry_mut("metadata") {
            metadata.remove("namespace");
        }
        match self.is_namespaced {
            Some(true) => fill_at(root, "metadata", &json!({"namespace": ASSIGNED})),
            Some(false) => {}
            None => fill_at(root, "metadata", &json!({"namespace": OPTIONAL})),
        }
    }

    fn has_limit_range(&self) -> bool {
        [self.namespace_name(), None].into_iter().any(|namespace| {
            let wanted = Wanted {
                namespace,
                ..all_of("LimitRange")
            };
            !self.catalog.objects.find(self.placed, wanted).is_empty()
        })
    }

    /// Gives the MutatingAdmissionPolicies of the cluster, which run before the validating ones.
    pub(super) fn mutating_policies(&self) -> Vec<&'a Object> {
        let by_name = self
            .catalog
            .objects
            .find(self.placed, all_of(MUTATING_POLICY));
        by_name
            .values()
            .flatten()
            .map(|found| found.object)
            .collect()
    }

    /// Gives the Namespaces that may be the object's.
    pub(super) fn namespaces(&self) -> Vec<Namesake<'a>> {
        let Some(name) = self.namespace_name() else {
            return Vec::new();
        };
        let wanted = Wanted {
            name: Some(name),
            ..all_of("Namespace")
        };
        let found = self.catalog.objects.find(self.placed, wanted).into_values();
        let is_core = |namesake: &Namesake| namesake.object.api_version() == "v1";
        found.flatten().filter(is_core).collect()
    }

    /// Gives the Namespace of a namespaced object. Of one that is out of sight, or that differs
    /// between units, only the name is known.
    pub(super) fn namespace(&self) -> &Form {
        self.namespace.get_or_init(|| {
            let namesakes = self.namespaces();
            let agrees = |other: &Namesake| {
                !other.object.uncertain
                    && other.object.node.to_json() == namesakes[0].object.node.to_json()
            };
            if let Some(&first) = namesakes.first()
                && namesakes.iter().all(agrees)
            {
                return Form::of_context(self.stored(first, None));
            }
            let name = self.namespace_name().unwrap_or(ASSIGNED);
            let labels = json!({"kubernetes.io/metadata.name": name, OPTIONAL: OPTIONAL});
            let metadata = json!({"name": name, "labels": labels, OPTIONAL: OPTIONAL});
            Form::of_context(self.node_of(&json!({"metadata": metadata, OPTIONAL: OPTIONAL})))
        })
    }

    /// Gives the field that a `namespaceSelector` reads, if there is one. Gives `None` for an
    /// object that every such selector matches.
    pub(super) fn namespace_labels(&self) -> Option<Option<&Node>> {
        let object = self.placed.object;
        let form = match self.is_namespaced {
            _ if (object.api_version(), object.kind_name()) == ("v1", "Namespace") => {
                &self.forms("v1")[0]
            }
            Some(false) => return None,
            Some(true) | None => self.namespace(),
        };
        Some(form.node.at("metadata.labels"))
    }

    /// Gives what expressions see as `request`, for a policy that is written for `version`.
    pub(super) fn value(&self, version: &str) -> Value {
        let object = self.placed.object;
        let group = object.group();
        let kind = object.kind_name();
        let resource = &self.resource;
        let name = object.node.str_at("metadata.name").unwrap_or(ASSIGNED);
        let mut fields = json!({
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": resource},
            "requestKind": {"group": group, "version": object.version(), "kind": kind},
            "requestResource": {"group": group, "version": object.version(), "resource": resource},
            "name": name,
            "operation": "CREATE",
            "dryRun": false,
            "userInfo": ASSIGNED,
            "options": ASSIGNED,
        });
        match self.is_namespaced {
            Some(true) => fields["namespace"] = self.namespace_name().unwrap_or(ASSIGNED).into(),
            Some(false) if kind == "Namespace" => fields["namespace"] = name.into(),
            Some(false) => {}
            None => fields["namespace"] = OPTIONAL.into(),
        }
        document_value(&self.node_of(&fields), false)
    }

    fn node_of(&self, fields: &serde_json::Value) -> Node {
        let mut node = Node::empty_map(self.placed.object.node.head());
        fill_at(&mut node, "", fields);
        node
    }
}

/// Allows for the labels and annotations by which kubectl, Helm, Flux and Argo CD mark what they
/// apply.
fn add_marks_of_tools(root: &mut Node, Namesake { object, unit }: Namesake) {
    let mut labels = Vec::new();
    let mut annotations = vec!["kubectl.kubernetes.io/last-applied-configuration"];
    if object.is_from_chart {
        labels.push("app.kubernetes.io/managed-by");
        annotations.extend([
            "meta.helm.sh/release-name",
            "meta.helm.sh/release-namespace",
        ]);
    }
    match unit.and_then(Applier::of) {
        Some(applier) if applier.is_argo() => {
            labels.extend(["app.kubernetes.io/instance", "argocd.argoproj.io/instance"]);
            annotations.push("argocd.argoproj.io/tracking-id");
        }
        Some(_) => labels.extend([
            "kustomize.toolkit.fluxcd.io/name",
            "kustomize.toolkit.fluxcd.io/namespace",
            "helm.toolkit.fluxcd.io/name",
            "helm.toolkit.fluxcd.io/namespace",
        ]),
        None => {}
    }
    for (field, keys) in [("labels", labels), ("annotations", annotations)] {
        for key in keys {
            fill_at(root, "metadata", &json!({field: {key: OPTIONAL}}));
        }
    }
}
