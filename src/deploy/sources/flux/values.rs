//! Puts the values of a HelmRelease in the order in which Flux merges them.

use std::path::PathBuf;

use crate::deploy::lookup::References;
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::deploy::sources::source::Round;
use crate::deploy::units::Unit;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::{Layer, Release};
use crate::render::{Cause, kustomize};
use crate::source::{Span, paths};
use crate::yaml::{Node, Step, Style, Value, decode_base64};

/// A layer of values, and whether it comes from a Secret.
struct ReferencedLayer {
    layer: Layer,
    is_secret: bool,
}

/// Adds the layers of `valuesFrom` and `values` to the release.
pub fn add_layers(round: &Round, unit: &Unit, helm_release: &Object, release: &mut Release) {
    let finder = round.repository.finder;
    for referenced in ordered_layers(finder, &round.references, unit, helm_release) {
        if referenced.is_secret {
            release.secret_layers.push(release.layers.len());
        }
        release.layers.push(referenced.layer);
    }
}

/// Gives the values of a HelmRelease, whose chart may be out of sight.
pub fn value_layers(
    finder: ChartFinder,
    references: &References,
    unit: &Unit,
    helm_release: &Object,
) -> Vec<Layer> {
    let ordered = ordered_layers(finder, references, unit, helm_release);
    ordered
        .into_iter()
        .map(|referenced| referenced.layer)
        .collect()
}

/// Flux merges the inline values last. But a `targetPath` can write into the inline values
/// themselves, and then it wins.
fn ordered_layers(
    finder: ChartFinder,
    references: &References,
    unit: &Unit,
    helm_release: &Object,
) -> Vec<ReferencedLayer> {
    let inline = helm_release.node.at("spec.values");
    let mut below_inline: Vec<ReferencedLayer> = Vec::new();
    let mut above_inline = Vec::new();
    let mut is_first_target = true;
    for reference in helm_release.node.items_at("spec.valuesFrom") {
        let is_secret = reference.str_at("kind") == Some("Secret");
        for mut layer in referenced_layers(finder, references, unit, helm_release, reference) {
            let mut wins = Some(false);
            if let (Layer::Set(path, _), Some(inline)) = (&layer, inline) {
                let earlier = is_first_target.then_some(&below_inline[..]);
                wins = writes_into_inline(finder, path, inline, earlier);
                is_first_target = false;
            }
            if let (Layer::Set(_, value), None) = (&mut layer, wins) {
                *value = Node::unknown_at(reference.head());
            }
            let side = if wins == Some(false) {
                &mut below_inline
            } else {
                &mut above_inline
            };
            side.push(ReferencedLayer { layer, is_secret });
        }
    }
    let inline = inline.map(|values| ReferencedLayer {
        layer: Layer::of_values(values.clone()),
        is_secret: false,
    });
    below_inline
        .into_iter()
        .chain(inline)
        .chain(above_inline)
        .collect()
}

/// Tells whether setting `path` changes the inline values in place. Gives `None` if that depends on
/// values that are out of sight.
///
/// Before Flux sets a path, it merges the inline values into those that it has so far. That merge
/// copies a map which both sides have, and shares every other map and every list. `earlier` is
/// `None` once such a merge has happened, because both sides then have all maps.
fn writes_into_inline(
    finder: ChartFinder,
    path: &[Step],
    inline: &Node,
    earlier: Option<&[ReferencedLayer]>,
) -> Option<bool> {
    let mut is_in_doubt = false;
    for length in 1..path.len() {
        let prefix = &path[..length];
        let Some(parent) = inline.descend(prefix) else {
            break;
        };
        if parent.is_list() && parent.child(&path[length]).is_some() {
            return Some(true);
        }
        let has_map = |referenced: &ReferencedLayer| {
            let maps = referenced.layer.maps(finder.store);
            maps.iter()
                .any(|values| values.descend(prefix).is_some_and(Node::is_map))
        };
        let is_hidden = |referenced: &ReferencedLayer| matches!(referenced.layer, Layer::Hidden(_));
        if let Some(earlier) = earlier.filter(|_| parent.is_map())
            && !earlier.iter().any(has_map)
        {
            if !earlier.iter().any(is_hidden) {
                return Some(true);
            }
            is_in_doubt = inline.descend(path).is_some();
        }
    }
    (!is_in_doubt).then_some(false)
}

/// Gives the values that an entry of `valuesFrom` refers to. They are hidden if its ConfigMap or
/// Secret is out of sight or encrypted.
fn referenced_layers(
    finder: ChartFinder,
    references: &References,
    unit: &Unit,
    helm_release: &Object,
    reference: &Node,
) -> Vec<Layer> {
    let named_at = reference.get("name").unwrap_or(reference).head();
    let has_placeholder = |key| reference.get(key).is_some_and(|node| node.unknown);
    if has_placeholder("targetPath") {
        return vec![Layer::hidden(Cause::Placeholder, named_at)];
    }
    let text = |key| {
        let written = reference.get(key).and_then(Node::text);
        written.filter(|text| !text.is_empty())
    };
    let kind = text("kind").unwrap_or_default();
    let name = text("name").unwrap_or_default();
    let key = values_key(reference);
    let holder = references
        .find(unit, helm_release.namespace(), kind, name)
        .filter(|holder| !holder.uncertain);
    if reference.is_true_at("optional")
        && !has_placeholder("valuesKey")
        && holder.as_ref().is_some_and(|holder| lacks_key(holder, key))
    {
        return Vec::new();
    }
    let literal = || {
        let generators = references.generators(unit, kind, name).into_iter();
        generators
            .flat_map(kustomize::literals)
            .filter(|literal| literal.key == key)
            .last()
    };
    let value = holder
        .and_then(|holder| held_value(&holder, key))
        .or_else(literal);
    match (text("targetPath"), value) {
        (Some(path), Some(value)) => {
            vec![single_value(path, &value, reference.is_true_at("literal"))]
        }
        (Some(path), None) => vec![Layer::set(path, &Node::unknown_at(reference.head()), true)],
        (None, Some(text)) if !text.text().is_some_and(|text| text.starts_with("ENC[")) => {
            finder.inline_values(&text)
        }
        (None, _) => match generated_file(finder.store, references, unit, reference) {
            Some((path, listed_at)) => vec![Layer::of_path(finder.store, &path, listed_at)],
            None => vec![Layer::hidden(Cause::HiddenValues, named_at)],
        },
    }
}

/// Tells whether a ConfigMap or a Secret certainly lacks the key. One with no data at all may be
/// filled by a controller.
fn lacks_key(holder: &Object, key: &str) -> bool {
    let maps = ["data", "stringData"].map(|field| holder.node.get(field));
    let maps = || maps.iter().flatten();
    maps().any(|data| data.entries().next().is_some()) && maps().all(|data| data.get(key).is_none())
}

fn held_value(holder: &Object, key: &str) -> Option<Node> {
    let under = |field| holder.node.get(field)?.get(key);
    if holder.kind_name() != "Secret" {
        return under("data").cloned();
    }
    if let Some(plain) = under("stringData") {
        return Some(plain.clone());
    }
    let encoded = under("data")?;
    let bytes = decode_base64(encoded.as_str()?)?;
    Some(Node::string(String::from_utf8(bytes).ok()?, encoded.span))
}

/// Makes the layer for an entry with a `targetPath`. A literal value, or one in quotes, stays a
/// string.
fn single_value(path: &str, value: &Node, is_literal: bool) -> Layer {
    const QUOTES: [char; 2] = ['"', '\''];
    let Some(text) = value.as_str() else {
        return Layer::set(path, value, !is_literal);
    };
    if is_literal {
        return match Layer::set(path, &Node::string("", value.span), false) {
            Layer::Set(steps, _) => Layer::Set(steps, value.clone()),
            refused => refused,
        };
    }
    let is_in = |quote: char| text.starts_with(quote) && text.ends_with(quote);
    if !QUOTES.into_iter().any(is_in) {
        return Layer::set(path, value, true);
    }
    let unquoted = Node {
        value: Value::Str(text.trim_matches(QUOTES).into()),
        style: Style::Derived,
        ..value.clone()
    };
    Layer::set(path, &unquoted, false)
}

/// Finds the file from which one of the unit's kustomizations generates what an entry of
/// `valuesFrom` refers to. Also gives the place that names the file.
pub fn generated_file(
    store: &Store,
    references: &References,
    unit: &Unit,
    reference: &Node,
) -> Option<(PathBuf, Span)> {
    let kind = reference.str_at("kind")?;
    let name = reference.str_at("name")?;
    let key = values_key(reference);
    let generators = references.generators(unit, kind, name).into_iter();
    let mut files = generators
        .flat_map(|generator| generator.items_at("files"))
        .rev();
    files.find_map(|entry| {
        let (own_key, path) = kustomize::file_source(entry)?;
        let directory = paths::directory_of(store.path(entry.span.file));
        (own_key == key).then(|| (paths::resolve(directory, path), entry.span))
    })
}

fn values_key(reference: &Node) -> &str {
    let written = reference.get("valuesKey").and_then(Node::text);
    written
        .filter(|key| !key.is_empty())
        .unwrap_or("values.yaml")
}
