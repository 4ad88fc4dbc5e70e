//! Offers the keys and the values that a chart takes. They come from its defaults, its schema, its
//! templates, and the field that the value ends in.

use super::manifest;
use super::offer::{Offer, Role};
use crate::lsp::chart::{Manual, Usage, ValueAtCursor, named_in_templates};
use crate::lsp::cursor::Cursor;
use crate::query::{ChartValues, Navigator};
use crate::render::helm::ReleaseBasis;
use crate::yaml::{Node, Step};

/// Gives the offers for a place where values are set.
pub fn in_values(navigator: &Navigator, cursor: &Cursor, value: &ValueAtCursor) -> Vec<Offer> {
    let path = &value.path[..value.path.len() - usize::from(cursor.is_on_key)];
    let mut offers = Vec::new();
    for values in value.charts() {
        let manual = Manual::of(values, path);
        let mut own = Vec::new();
        if cursor.may_be_on_key() {
            own.extend(keys(&manual, names_in_templates(values, path)));
        }
        let fields = manual.schema_fields(&[]);
        if !cursor.is_on_key {
            own.extend(fields.iter().flat_map(|field| field.values()));
            if manual.defaults().any(|node| node.as_bool().is_some()) {
                own.extend(["true", "false"].map(|text| Offer::new(Role::Literal, text, "")));
            }
        }
        let is_list = fields.iter().any(|field| field.is_list);
        for offer in &mut own {
            offer.starts_list = is_list && !cursor.is_in_item();
        }
        offers.extend(own);
    }
    offers.extend(of_field(navigator, cursor, value));
    offers.retain(|offer| !(offer.role.is_key() && cursor.has_sibling(&offer.text)));
    offers
}

/// Gives the keys that may follow the last dot of an expression, or of a parameter's name.
pub fn in_path(value: &ValueAtCursor) -> Vec<Offer> {
    let path = &value.path[..value.path.len() - 1];
    let mut offers = Vec::new();
    for values in value.charts() {
        let others = match value.usage {
            Usage::Parameter => names_in_templates(values, path),
            _ => keys_set(value, path),
        };
        offers.extend(keys(&Manual::of(values, path), others));
    }
    if value.usage != Usage::Expression {
        return offers;
    }
    // A template reaches any other key only through `index`.
    offers.retain(|offer| {
        let is_letter = |letter: char| letter.is_alphabetic() || letter == '_';
        offer.text.starts_with(is_letter)
            && offer
                .text
                .chars()
                .all(|letter| is_letter(letter) || letter.is_numeric())
    });
    offers
}

/// Lists the keys that the releases set below `path`.
fn keys_set(value: &ValueAtCursor, path: &[Step]) -> Vec<String> {
    let mut keys = Vec::new();
    for values in &value.releases {
        for map in values.overrides(path) {
            keys.extend(map.entries().map(|entry| entry.key.to_string()));
        }
    }
    keys
}

/// Lists the keys that the templates read, and at the top the names of the subcharts.
fn names_in_templates(values: &ChartValues, path: &[Step]) -> Vec<String> {
    let mut names = values.keys_read(path);
    // Once a template may read any value, as through `tpl`, the reads name no keys.
    for (below, _) in named_in_templates(values, path) {
        if let [Step::Key(key)] = below[..]
            && !key.is_empty()
        {
            names.push(key.to_string());
        }
    }
    if path.is_empty() {
        let dependencies = values.chart.dependencies.iter();
        names.extend(dependencies.map(|dependency| dependency.key.clone()));
    }
    names
}

/// Offers the keys of the defaults, then those of the schema, and last `others`.
fn keys(manual: &Manual, others: Vec<String>) -> Vec<Offer> {
    let mut offers = Vec::new();
    for map in manual.defaults().filter(|node| node.is_map()) {
        offers.extend(map.children().iter().map(key_of_default));
    }
    for field in manual.schema_fields(&[]) {
        offers.extend(field.keys());
    }
    offers.extend(others.iter().map(|key| Offer::scalar_key(key)));
    for offer in &mut offers {
        offer.documentation = manual.describe(&[Step::Key(offer.text.as_str().into())]);
    }
    offers
}

/// The detail names only the type of the default, since the value may be meant for a Secret.
fn key_of_default(entry: &Node) -> Offer {
    let role = Role::Key {
        opens_block: entry.is_collection(),
    };
    let (_, type_name) = entry.type_name().split_once(' ').unwrap_or_default();
    Offer::new(role, entry.key.as_str(), type_name)
}

/// Gives what a manifest would be offered in the field that the value ends in.
fn of_field(navigator: &Navigator, cursor: &Cursor, value: &ValueAtCursor) -> Vec<Offer> {
    let Some(mut field) = value.field(cursor.is_on_key) else {
        return Vec::new();
    };
    // Whether a key may follow a dash depends on the text that is typed, and not on the output.
    let parent = field.nodes.len() - 2;
    field.nodes[parent].style = cursor.ancestor(1).style;
    let mut offers = manifest::offers(navigator, &field);
    offers.retain(|offer| cursor.may_be_on_key() || !offer.role.is_key());
    // A name is of no use if it has the made-up name of a guessed release in it, and it may not be
    // shown if a Secret may have supplied it.
    for release in value.releases.iter().map(ChartValues::release) {
        let is_guess = !matches!(release.basis, ReleaseBasis::Declared);
        offers.retain(|offer| {
            let is_made_up = is_guess && offer.text.contains(&release.name);
            offer.role != Role::Name || (!is_made_up && release.secret_layers.is_empty())
        });
    }
    offers
}
