//! Advises on a value of the wrong type, where the schema shows what was meant.

use super::fit::{field_of, fits};
use super::home::{absent_places, advice, keys_of};
use super::search::find_home_above;
use crate::go::parse_duration;
use crate::model::{Quantity, is_label_value, is_qualified_name};
use crate::schema::fault::{Fault, Problem};
use crate::schema::shape::{Shape, Shapes};
use crate::suggest::listed;
use crate::yaml::{Node, Step};

/// A lone string in place of a map is meant for the first of these fields that the map has.
const MAIN_TEXTS: [&str; 5] = ["updateMode", "provider", "strategy", "name", "type"];
/// The same holds for a lone number and these fields.
const MAIN_NUMBERS: [&str; 4] = ["containerPort", "port", "replicas", "averageUtilization"];
/// The most fields that the advice lists. A longer list would be no help.
const MOST_LISTED: usize = 8;

/// Adds advice to the fault if its value stands at the wrong depth or has the wrong form.
pub fn explain(shapes: &Shapes, root: &Node, fault: &mut Fault) {
    if matches!(fault.problem, Problem::Enum(_))
        && keys_of(&fault.path).ends_with(&["containerPolicies", "[]", "mode"])
        && let Some(mode @ ("Initial" | "Recreate" | "InPlaceOrRecreate" | "InPlace")) =
            fault.node.as_str()
    {
        let text = format!("write it as `updateMode: {mode}` under `spec.updatePolicy`");
        fault.advice = Some(text);
        return;
    }
    let is_type = matches!(fault.problem, Problem::Type(_));
    if !is_type && !matches!(fault.problem, Problem::Must(_)) {
        return;
    }
    let Some((_, parent_path)) = fault.path.split_last() else {
        return;
    };
    let value = &fault.node;
    let is_in_open_map = shapes
        .at(parent_path)
        .is_some_and(|parent| parent.values.is_some());
    if is_in_open_map
        && let Some((home, field)) = find_home_above(shapes, root, &fault.path, value)
        && is_misplaced(parent_path, value, field, is_type)
    {
        let homes = [home];
        fault.advice = advice(&fault.path, &homes);
        fault.implied = absent_places(root, &homes);
    } else if is_in_open_map
        && value.is_map()
        && matches!(value.key.as_str(), "matchLabels" | "requests" | "limits")
    {
        let text = format!("move its entries up, in place of `{}`", value.key);
        fault.advice = Some(text);
    } else if is_type && let Some(field) = shapes.at(&fault.path) {
        fault.advice = right_form(shapes, field, fault.field(), value);
    }
}

/// Tells whether an entry of a map that takes any key is meant for the field of its name above. A
/// label such as `replicas: 3` only lacks its quotes, whatever it is called.
fn is_misplaced(map: &[Step], value: &Node, field: &Shape, has_wrong_type: bool) -> bool {
    let is_in_trigger = keys_of(map).ends_with(&["triggers", "[]", "metadata"]);
    value.is_collection() || !has_wrong_type || (is_in_trigger && field.type_name != "string")
}

fn right_form(shapes: &Shapes, field: &Shape, name: &str, value: &Node) -> Option<String> {
    match field.type_name.as_str() {
        "object" if value.is_list() => map_for_list(shapes, field, value),
        "object" => map_for_scalar(shapes, field, value),
        "array" => {
            let item = &shapes[field.items?];
            let has = |name| field_of(shapes, item, name).is_some();
            (value.is_map() && has("name") && has("value") && !fits(shapes, item, value))
                .then(|| "write each entry as an item: `- {name: KEY, value: VALUE}`".into())
        }
        _ if value.is_list() => {
            let [item] = value.items() else { return None };
            fits(shapes, field, item).then(|| "write the one value alone, with no list".into())
        }
        "integer" => integer_for_text(name, value.text()?),
        _ => None,
    }
}

fn map_for_list(shapes: &Shapes, field: &Shape, list: &Node) -> Option<String> {
    let mut takers = Vec::new();
    for (name, &index) in &field.properties {
        if shapes[index].items.is_some() && fits(shapes, &shapes[index], list) {
            takers.push(name.as_str());
        }
    }
    let first = list.items().first()?;
    match takers[..] {
        _ if fits(shapes, field, first) => Some("remove the `- ` before its keys".into()),
        [name] => Some(format!("put the list under `{name}`")),
        _ => None,
    }
}

fn map_for_scalar(shapes: &Shapes, field: &Shape, value: &Node) -> Option<String> {
    let has = |name: &&str| field_of(shapes, field, name).is_some();
    let labels = value.text().and_then(as_label_map);
    if has(&"matchLabels") {
        let labels = labels.as_deref().unwrap_or("{KEY: VALUE}");
        return Some(format!("write a map: `{{matchLabels: {labels}}}`"));
    }
    if let Some(values) = field.values {
        // Only a map of quantities has values without a single type.
        let is_amount = shapes[values].type_name.is_empty() && Quantity::of(value).is_some();
        return if is_amount {
            Some("write a map, with this value under `cpu` or `memory`".into())
        } else {
            Some("write a map, with a line `KEY: VALUE` for each entry".into())
        };
    }
    let main_fields: &[&str] = match value.as_int() {
        Some(_) => &MAIN_NUMBERS,
        None => &MAIN_TEXTS,
    };
    if let Some(main) = main_fields.iter().copied().find(has) {
        return Some(format!("write a map, with this value under `{main}`"));
    }
    let mut names: Vec<&str> = field.properties.keys().map(|name| name.as_str()).collect();
    names.sort_unstable();
    (1..=MOST_LISTED)
        .contains(&names.len())
        .then(|| format!("write a map; its fields are {}", listed(names, "and")))
}

/// Rewrites a selector as kubectl takes it, such as `app=web,tier=front`, to a YAML map.
fn as_label_map(text: &str) -> Option<String> {
    let mut entries = Vec::new();
    for requirement in text.split(',') {
        let (key, value) = requirement.split_once('=')?;
        let key = key.trim();
        let value = value.trim_start_matches('=').trim();
        if !is_qualified_name(key) || !is_label_value(value) {
            return None;
        }
        entries.push(format!("{key}: \"{value}\""));
    }
    Some(format!("{{{}}}", entries.join(", ")))
}

/// Advises on a percentage or a duration in a field that takes a bare number.
fn integer_for_text(name: &str, text: &str) -> Option<String> {
    if let Some(percent) = text.strip_suffix('%') {
        let percent: u32 = percent.parse().ok()?;
        return Some(format!("write `{percent}`, without the `%`"));
    }
    let counts_seconds = ["Seconds", "Period", "Interval"]
        .iter()
        .any(|suffix| name.ends_with(suffix));
    let seconds = parse_duration(text).filter(|seconds| seconds.fract() == 0.0 && text != "0")?;
    counts_seconds.then(|| format!("write it in seconds: `{seconds}`"))
}
