//! Applies `namespace`, `namePrefix` and `nameSuffix`.

use super::accumulation::Accumulation;
use super::field_spec::{self, FieldSpec};
use crate::model::Object;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub enum Affix {
    Prefix,
    Suffix,
}

const NAME_PATH: &str = "metadata/name";

pub fn set_namespace(object: &mut Object, namespace: &Node) {
    if !object.is_cluster_scoped()
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.set(namespace.clone().under("namespace"));
    }
}

pub fn apply_namespace(all: &mut Accumulation, namespace: &Node, only_if_unset: bool) {
    let mut specs = field_spec::configured(&all.configurations, "namespace");
    specs.retain(|spec| spec.path != "metadata/namespace");
    specs.push(FieldSpec::new("Namespace", NAME_PATH, true));
    for object in all
        .objects
        .iter_mut()
        .filter(|object| !only_if_unset || object.namespace().is_none())
    {
        object.remember_id(namespace.span);
        set_namespace(object, namespace);
        for spec in &specs {
            spec.edit(object, namespace.span, &mut |field| {
                field.assign(namespace.clone())
            });
        }
    }
}

pub fn apply_affix(
    all: &mut Accumulation,
    affix: Affix,
    text: &Node,
    own_specs: Option<&[FieldSpec]>,
) {
    let Some(added) = text.scalar_text() else {
        return;
    };
    let specs = own_specs.map(<[FieldSpec]>::to_vec).unwrap_or_else(|| {
        let key = match affix {
            Affix::Prefix => "namePrefix",
            Affix::Suffix => "nameSuffix",
        };
        let mut specs = field_spec::configured(&all.configurations, key);
        specs.retain(|spec| spec.path != NAME_PATH);
        specs.push(FieldSpec::new("", NAME_PATH, false));
        specs
    });
    let add_affix = &mut |field: &mut Node| {
        let Some(old) = field
            .scalar_text()
            .or(field.is_null().then(Default::default))
        else {
            return;
        };
        let new = if let Affix::Prefix = affix {
            format!("{added}{old}")
        } else {
            format!("{old}{added}")
        };
        field.assign(Node {
            unknown: field.unknown || text.unknown,
            key_span: field.key_span,
            ..Node::string(new, field.span)
        });
    };
    let keeps_name = |object: &Object| {
        matches!(
            object.kind_name(),
            "CustomResourceDefinition" | "APIService" | "Namespace"
        )
    };
    for object in all.objects.iter_mut().filter(|object| !keeps_name(object)) {
        object.remember_id(text.span);
        for spec in &specs {
            spec.edit(object, text.span, add_affix);
        }
    }
}
