//! Makes the releases of one `helm_release`, as the Helm provider does in its versions 2 and 3.

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::folder::address_of;
use super::module::Module;
use super::value::{Kind, Value};
use crate::deploy::sources::installation::{ChartReference, Installation, not_followed};
use crate::deploy::sources::traced_text::TracedText;
use crate::deploy::sources::traced_values::{documents, set_layers, yaml_layers};
use crate::render::helm::Layer;
use crate::render::{Cause, Unrendered};
use crate::source::{Span, paths};
use crate::yaml::{Node, Step};

/// The most instances of one block.
const MOST_INSTANCES: usize = 2000;
/// The provider applies these in this order, after `values`.
const SETTINGS: [&str; 4] = ["set", "set_list", "set_sensitive", "set_wo"];

/// Calls `visit` on each instance of a resource or of a module's call, with its address, and with
/// `count` and `each` in scope. If their number is unknown, one stands for them all.
pub fn visit_instances<'a>(
    module: &mut Module<'a>,
    block: &Block,
    mut visit: impl FnMut(&mut Module<'a>, String),
) {
    let declared_at = name_span(module, block);
    let pairs = match (
        attribute(module, &block.body, "for_each"),
        attribute(module, &block.body, "count"),
    ) {
        (Some(collection), _) => collection.pairs(),
        (None, Some(count)) => count.as_number().map(|count| {
            let number = |index| Value::new(Kind::Number(index as f64), declared_at);
            let indexes = 0..(count as usize).min(MOST_INSTANCES + 1);
            indexes
                .map(|index| (number(index), number(index)))
                .collect()
        }),
        (None, None) => None,
    };
    let pairs = pairs.unwrap_or(vec![(
        Value::unknown(declared_at),
        Value::unknown(declared_at),
    )]);
    module.is_past_bound |= pairs.len() > MOST_INSTANCES;
    for (key, value) in pairs.into_iter().take(MOST_INSTANCES) {
        let mut address = address_of(block);
        if let Some(key) = key.known_text() {
            address += &format!("[{key}]");
        }
        let count = Value::new(Kind::map([("index".into(), key.clone())]), declared_at);
        let variables = vec![("count".into(), count), iterator("each", key, value)];
        module.with(variables, |module| visit(module, address));
    }
}

/// Gives the place of the block's last label, which is its name.
pub fn name_span(module: &Module, block: &Block) -> Span {
    match block.labels.last() {
        Some(label) => module.span(label),
        None => module.span(&block.ident),
    }
}

fn iterator(name: &str, key: Value, value: Value) -> (String, Value) {
    let span = key.span;
    let entries = [("key".into(), key), ("value".into(), value)];
    (name.into(), Value::new(Kind::map(entries), span))
}

/// A null counts as absent, as it does for Terraform.
fn attribute(module: &mut Module, body: &Body, name: &str) -> Option<Value> {
    Some(module.evaluate(&body.get_attribute(name)?.value)).filter(|value| !value.is_null())
}

/// Makes the release of the instance at hand.
pub fn installation(
    module: &mut Module,
    block: &Block,
    address: &str,
) -> Result<Installation, Unrendered> {
    let declared_at = name_span(module, block);
    let body = &block.body;
    let mut text = |name: &str| {
        let value = attribute(module, body, name)?;
        Some(module.text_of(&value).as_str().trim().to_string()).filter(|text| !text.is_empty())
    };
    let [name, namespace, chart, mut repository, version] =
        ["name", "namespace", "chart", "repository", "version"].map(&mut text);
    let kube_version = text("kube_version");
    let (Some(mut chart), Some(written)) = (chart, body.get_attribute("chart")) else {
        return Err(not_followed(declared_at, "its chart is not known"));
    };
    // A repository that is no URL is a folder, or a name that `helm repo add` has given.
    if let Some(prefix) = repository.take_if(|text| {
        TracedText::computed(text, declared_at)
            .known()
            .is_some_and(|text| !text.contains("://"))
    }) && !chart.contains('/')
    {
        chart = format!("{prefix}/{chart}");
    }
    let post_renderer = blocks_or_objects(module, body, "postrender")
        .first()
        .map(|entry| entry.key_span);
    Ok(Installation {
        declared_at,
        title: format!("{}{address}", module.address),
        name: name.unwrap_or_else(|| module.text_of(&Value::unknown(declared_at)).as_str().into()),
        namespace: namespace.or(Some("default".into())),
        chart: ChartReference {
            span: module.span(&written.value),
            path: Some(paths::resolve(module.root, &chart)),
            text: chart,
            repository,
            version,
        },
        layers: layers(module, body, declared_at),
        other_files: module.files_read.clone(),
        variant: body
            .get_attribute("provider")
            .map(|provider| module.store.text(module.span(&provider.value)).into())
            .or(module.provider.clone()),
        post_renderer,
        skips_schema_validation: false,
        skips_crds: body
            .get_attribute("skip_crds")
            .is_some_and(|flag| flag.value.as_bool() != Some(false)),
        kube_version,
        api_versions: api_versions(module, body),
        is_preview: block.has_ident("data"),
    })
}

fn api_versions(module: &mut Module, body: &Body) -> Vec<String> {
    let list = attribute(module, body, "api_versions");
    let items = list.as_ref().and_then(Value::items).unwrap_or_default();
    let texts = items.iter().map(|item| module.text_of(item));
    texts.map(|text| text.as_str().into()).collect()
}

fn hidden(span: Span) -> Vec<Layer> {
    vec![Layer::hidden(Cause::HiddenValues, span)]
}

fn layers(module: &mut Module, body: &Body, declared_at: Span) -> Vec<Layer> {
    let mut layers = Vec::new();
    if let Some(reuses) =
        attribute(module, body, "reuse_values").filter(|value| value.as_bool() != Some(false))
    {
        layers.extend(hidden(reuses.span));
    }
    if let Some(values) = attribute(module, body, "values") {
        for text in values.items().unwrap_or(std::slice::from_ref(&values)) {
            layers.extend(values_layers(module, text));
        }
    }
    for name in SETTINGS {
        for setting in blocks_or_objects(module, body, name) {
            layers.extend(setting_layers(module, name, &setting, declared_at));
        }
    }
    layers
}

fn values_layers(module: &mut Module, text: &Value) -> Vec<Layer> {
    match &text.kind {
        Kind::Null => Vec::new(),
        Kind::File(path) => vec![Layer::of_path(module.store, path, text.span)],
        Kind::Yaml(inner) | Kind::Json(inner) if inner.entries().is_some() => {
            vec![Layer::Values(module.node_of(inner))]
        }
        _ => yaml_layers(&module.text_of(text), text.span),
    }
}

/// Gives each entry as a map, whether it is a block, as in version 2, or an object in an attribute,
/// as in version 3. An unknown value stands for any entries.
fn blocks_or_objects(module: &mut Module, body: &Body, name: &str) -> Vec<Value> {
    let mut entries = Vec::new();
    if let Some(given) = attribute(module, body, name) {
        entries.extend_from_slice(given.items().unwrap_or(std::slice::from_ref(&given)));
    }
    for block in body.blocks() {
        let span = module.span(&block.ident);
        if block.has_ident(name) {
            entries.push(object_of(module, &block.body, span));
        } else if block.has_ident("dynamic") && block.has_exact_labels(&[name]) {
            entries.extend(dynamic_entries(module, &block.body, name, span));
        }
    }
    entries
}

fn dynamic_entries(module: &mut Module, body: &Body, name: &str, span: Span) -> Vec<Value> {
    let Some(content) = body.get_blocks("content").next() else {
        return Vec::new();
    };
    let name = match body
        .get_attribute("iterator")
        .map(|iterator| &iterator.value)
    {
        Some(Expression::Variable(own)) => own.as_str(),
        _ => name,
    };
    let pairs = attribute(module, body, "for_each").and_then(|collection| collection.pairs());
    let mut entry = |(key, value)| {
        module.with(vec![iterator(name, key, value)], |module| {
            object_of(module, &content.body, span)
        })
    };
    if let Some(pairs) = pairs {
        return pairs.into_iter().map(entry).collect();
    }
    // The entry may be there or not, so what it names has an unknown value.
    let maybe = entry((Value::unknown(span), Value::unknown(span)));
    let mut fields = maybe.entries().cloned().unwrap_or_default();
    fields.insert("value".into(), Value::unknown(span));
    vec![Value::new(Kind::map(fields), span)]
}

fn object_of(module: &mut Module, body: &Body, span: Span) -> Value {
    let fields = body
        .attributes()
        .map(|field| (field.key.as_str().into(), module.evaluate(&field.value)));
    Value::new(Kind::map(fields), span)
}

fn setting_layers(
    module: &mut Module,
    kind: &str,
    setting: &Value,
    declared_at: Span,
) -> Vec<Layer> {
    let field = |name: &str| {
        setting
            .entries()?
            .get(name)
            .filter(|value| !value.is_null())
    };
    // No finding may show a sensitive value, or even point at its line.
    let is_sensitive = matches!(kind, "set_sensitive" | "set_wo");
    let span = if is_sensitive {
        declared_at
    } else {
        setting.span
    };
    let Some(name) = field("name") else {
        return hidden(span);
    };
    let mut argument = module.text_of(name);
    let value = match field("value") {
        _ if is_sensitive => {
            argument = TracedText::computed(argument.as_str(), span);
            module.text_of(&Value::unknown(span))
        }
        Some(list) if kind == "set_list" && !list.is_unknown() => {
            let items = list
                .items()
                .unwrap_or_default()
                .iter()
                .filter(|item| !item.is_null());
            let items: Vec<_> = items.map(|item| module.text_of(item)).collect();
            let mut text = TracedText::computed("{", list.span);
            text.push(&TracedText::join(&items, ",", list.span));
            text.push_str("}", list.span);
            text
        }
        Some(value) => module.text_of(value),
        // The provider's versions differ in what they make of a null.
        None => module.text_of(&Value::unknown(span)),
    };
    let flag = match field("type").map(Value::known_text) {
        Some(Some(stated)) if stated == "string" => "--set-string",
        // The provider reads such a value as YAML, and takes the whole name for one key.
        Some(Some(stated)) if stated == "literal" && argument.known().is_some() => {
            let root = documents(&value, span).and_then(|mut roots| roots.pop());
            let path = vec![Step::Key(argument.as_str().into())];
            return vec![Layer::Set(path, root.unwrap_or(Node::unknown_at(span)))];
        }
        _ => "--set",
    };
    argument.push_str("=", span);
    argument.push(&value);
    set_layers(flag, &argument, span)
}
