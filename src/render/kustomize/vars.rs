//! Applies `vars`, which put a field of one object wherever `$(NAME)` is written in certain fields.

use rustc_hash::FxHashMap;

use super::accumulation::Accumulation;
use super::field_path::{lookup, segments};
use super::field_spec::rewrite_children;
use super::field_writer::LARGEST_VALUE;
use super::object_index::SearchKey;
use super::{BuildError, identity};
use crate::model::Object;
use crate::yaml::{Node, Style, is_placeholder};

/// Records a var, with the object that it names at this point. Its value is read only at the end.
pub fn define(all: &mut Accumulation, definition: &Node) {
    let text = |key| definition.get("objref")?.get(key)?.text();
    let (group, version) = match text("apiVersion") {
        Some(api_version) => api_version.split_once('/').unwrap_or(("", api_version)),
        None => (
            text("group").unwrap_or_default(),
            text("version").unwrap_or_default(),
        ),
    };
    let is_named = |object: &Object| {
        let is_wanted = |id: identity::Id| {
            Some(id.name) == text("name")
                && Some(id.kind) == text("kind")
                && text("namespace").is_none_or(|namespace| namespace == id.namespace)
        };
        identity::all_ids(object).any(is_wanted)
            && (object.group(), object.version()) == (group, version)
    };
    let named = all.select(|| Some(SearchKey::id(text("name")?, None)), is_named);
    if named.len() > 1 && all.is_certain() {
        all.errors.push(BuildError::misfit(
            definition.get("objref").unwrap_or(definition).head(),
            "this fits several objects",
            "add the `namespace` that tells them apart",
        ));
    }
    if let Some(&position) = named.first() {
        all.objects[position].vars.push(definition.span);
    }
    all.vars.push(definition.clone());
}

/// Replaces the uses of all vars that have been defined.
pub fn resolve(all: &mut Accumulation) {
    if all.vars.is_empty() {
        return;
    }
    let mut sources = FxHashMap::default();
    for object in all.objects.iter().rev() {
        sources.extend(object.vars.iter().map(|&span| (span, object)));
    }
    let is_certain = all.is_certain();
    let mut values: FxHashMap<&str, Option<Node>> = FxHashMap::default();
    for definition in &all.vars {
        let Some(name) = definition.get("name") else {
            continue;
        };
        let value = match value_of(definition, sources.get(&definition.span).copied()) {
            Ok(value) => Some(value).filter(|value| !value.is_collection()),
            Err(error) => {
                all.errors.extend(is_certain.then_some(error));
                None
            }
        };
        if values
            .insert(name.text().unwrap_or_default(), value)
            .is_some()
        {
            all.errors.push(BuildError::invalid(
                name.head(),
                "this var is defined twice",
                "rename one, or include the base that defines it only once",
            ));
        }
    }
    let specs = all.configurations.fields("varReference");
    let expand_field = &mut |field: &Node| {
        expand(field, &values).or_else(|| rewrite_children(field, |child| expand(child, &values)))
    };
    for object in &mut all.objects {
        for spec in specs.iter() {
            if spec.matches(object)
                && let Some(node) = spec.rewrite(&object.node, expand_field)
            {
                object.node = node;
            }
        }
    }
}

fn value_of(definition: &Node, source: Option<&Object>) -> Result<Node, BuildError> {
    let Some(source) = source else {
        return Err(BuildError::misfit(
            definition.get("objref").unwrap_or(definition).head(),
            "this names no object",
            "check its name, namespace, kind and `apiVersion`",
        ));
    };
    let path = definition.at("fieldref.fieldPath");
    let text = path.and_then(Node::text).unwrap_or("metadata.name");
    // A Secret's values must not reach a field in which they could be printed.
    if source.uncertain || (source.kind_name() == "Secret" && !text.starts_with("metadata.")) {
        return Ok(Node::unknown_at(definition.head()));
    }
    let value = lookup(&source.node, &segments(&with_dotted_indices(text)));
    value.map(|value| value.into_owned()).ok_or_else(|| {
        BuildError::misfit(
            path.unwrap_or(definition).head(),
            format!("{} has no value at this path", source.describe()),
            "check the path",
        )
    })
}

/// Writes `ports[0].name` as `ports.0.name`.
fn with_dotted_indices(path: &str) -> String {
    let dotted = |part: &str| match part
        .strip_suffix(']')
        .and_then(|part| part.rsplit_once('['))
    {
        Some((key, index)) if index.parse::<usize>().is_ok() => format!("{key}.{index}"),
        _ => part.into(),
    };
    path.split('.').map(dotted).collect::<Vec<_>>().join(".")
}

/// Gives `field` with the vars in it replaced, or `None` if it stays as it is. `$$` stands for `$`.
fn expand(field: &Node, values: &FxHashMap<&str, Option<Node>>) -> Option<Node> {
    let written = field.text().filter(|text| text.contains('$'))?;
    let mut text = String::new();
    let mut rest = written;
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let Some((name, after_var)) = after
            .strip_prefix('(')
            .and_then(|inner| inner.split_once(')'))
        else {
            text.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        rest = after_var;
        let Some(Some(value)) = values.get(name) else {
            text.extend(["$(", name, ")"]);
            continue;
        };
        // A var that is the whole value keeps its type.
        if written.len() == name.len() + "$()".len() {
            return Some(Node {
                style: Style::Derived,
                ..value.clone()
            });
        }
        match value.scalar_text() {
            Some(value) if text.len() < LARGEST_VALUE => text.push_str(&value),
            _ => return Some(Node::unknown_at(field.span)),
        }
    }
    text.push_str(rest);
    (text != written).then(|| Node {
        unknown: is_placeholder(&text),
        ..Node::string(text, field.span)
    })
}
