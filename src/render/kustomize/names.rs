//! Applies `namespace`, `namePrefix` and `nameSuffix`.

use std::borrow::Cow;

use super::accumulation::Accumulation;
use super::field_spec::{FieldSpec, Holds};
use super::step_fields::NAME_PATH;
use super::{BuildError, identity};
use crate::model::{Affix, Object};
use crate::yaml::Node;

/// Gives the object a namespace unless it is cluster-scoped, as a tool does when it applies it.
pub fn set_namespace(object: &mut Object, namespace: &Node) {
    if !object.is_cluster_scoped()
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.set(namespace.clone().under("namespace"));
    }
}

pub struct NamespaceStep {
    pub name: Node,
    pub only_if_unset: bool,
    pub subjects: Subjects,
    /// A transformer's own field specs, which replace the built-in and the configured ones.
    pub own_specs: Option<Vec<FieldSpec>>,
}

/// The subjects of a role binding that are moved to the namespace.
#[derive(Clone, Copy)]
pub enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

impl NamespaceStep {
    pub fn new(name: Node) -> NamespaceStep {
        NamespaceStep {
            name,
            only_if_unset: false,
            subjects: Subjects::NamedDefault,
            own_specs: None,
        }
    }

    pub fn apply(&self, all: &mut Accumulation) {
        let specs = all.fields("namespace", self.own_specs.as_deref());
        for object in &mut all.objects {
            object.remember_id(self.name.span, None);
            all.errors.extend(self.move_object(object, &specs));
        }
    }

    pub fn move_object(&self, object: &mut Object, specs: &[FieldSpec]) -> Option<BuildError> {
        if !identity::is_cluster_scoped(object)
            && let Some(metadata) = object.node.entry_mut("metadata")
        {
            self.set_in(metadata);
        }
        let is_binding = matches!(object.kind_name(), "RoleBinding" | "ClusterRoleBinding");
        if is_binding && let Some(subjects) = object.node.entry_mut("subjects") {
            for subject in subjects.children_mut() {
                let is_moved = match self.subjects {
                    Subjects::NamedDefault => subject.str_at("name") == Some("default"),
                    Subjects::ServiceAccounts => subject.str_at("kind") == Some("ServiceAccount"),
                    Subjects::None => false,
                };
                if is_moved {
                    self.set_in(subject);
                }
            }
        }
        let set = &mut |field: &mut Node| {
            if self.overwrites(Some(field)) {
                field.assign(self.name.clone());
            }
        };
        for spec in specs {
            let is_skipped = match spec.path.as_str() {
                "metadata/namespace" => true,
                "subjects/namespace" => is_binding && !spec.kind.is_empty(),
                NAME_PATH => object.api_version() != "v1",
                _ => false,
            };
            if !is_skipped
                && let Some(error) = spec.edit(object, self.name.span, Holds::Scalar, set)
            {
                return Some(error);
            }
        }
        None
    }

    fn set_in(&self, map: &mut Node) {
        if self.overwrites(map.get("namespace")) {
            map.set(self.name.clone().under("namespace"));
        }
    }

    fn overwrites(&self, field: Option<&Node>) -> bool {
        !self.only_if_unset || field.is_none_or(|old| old.is_null() || old.as_str() == Some(""))
    }
}

/// Adds `affix`, which `text` has written, to names. A transformer's own field specs, if given,
/// replace the built-in and the configured ones.
pub fn apply_affix(
    all: &mut Accumulation,
    affix: &Affix,
    text: &Node,
    own_specs: Option<&[FieldSpec]>,
) {
    let key = match affix {
        Affix::Prefix(_) => "namePrefix",
        Affix::Suffix(_) => "nameSuffix",
    };
    let specs = all.fields(key, own_specs);
    let add_affix = &mut |field: &mut Node| {
        let Some(old) = field.scalar_text().or(field.is_null().then(Cow::default)) else {
            return;
        };
        let new = match affix {
            Affix::Prefix(prefix) => format!("{prefix}{old}"),
            Affix::Suffix(suffix) => format!("{old}{suffix}"),
        };
        field.assign(Node {
            unknown: field.unknown || text.unknown,
            key_span: field.key_span,
            ..Node::string(new, field.span)
        });
    };
    for object in all.objects.iter_mut().filter(|object| !keeps_name(object)) {
        for spec in specs.iter() {
            if spec.path == NAME_PATH && spec.matches(object) {
                object.remember_id(text.span, Some(affix.clone()));
            }
            all.errors
                .extend(spec.edit(object, text.span, Holds::Scalar, add_affix));
        }
    }
}

fn keeps_name(object: &Object) -> bool {
    match object.kind_name() {
        "CustomResourceDefinition" | "Namespace" => true,
        "APIService" => object.group() == "apiregistration.k8s.io",
        _ => false,
    }
}
