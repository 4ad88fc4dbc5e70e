//! Finds what a chart's value does in a release, by rendering the release with another value.
//!
//! A rendered field remembers only the first value that it prints. The comparison also shows a
//! value that a template only tests, or joins to others.

use super::chart_values::{ChartValues, entry_at};
use super::probe::Probe;
use crate::model::Object;
use crate::render::helm::{Layer, render_release};
use crate::yaml::{Node, Step, Value};

/// A part of the output that would be otherwise with another value.
pub struct Effect {
    pub object: Object,
    /// This is empty if the whole object is meant.
    pub path: Vec<Step>,
    pub kind: EffectKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    Changes,
    Adds,
    LeavesOut,
}

/// Lists the effects of the scalar at `path`. Gives `None` if it is none, or if the chart takes no
/// other value there.
pub fn effects_of(values: &ChartValues, path: &[Step]) -> Option<Vec<Effect>> {
    // Helm does not merge lists, so the outermost list is set as a whole.
    let first_index = path.iter().position(|step| matches!(step, Step::Index(_)));
    let (outer, inner) = path.split_at(first_index.unwrap_or(path.len()));
    let mut whole = values.effective(outer)?.clone();
    let other = other_value(entry_at(&whole, inner)?)?;
    inner.iter().try_fold(&mut whole, Node::child_mut)?.value = other;

    let mut release = values.release().clone();
    let own = render_release(values.store, &release);
    let in_release = [values.prefix_of(outer), outer].concat();
    release.layers.push(Layer::Set(in_release, whole));
    let otherwise = render_release(values.store, &release);
    if otherwise.report.faults.len() > own.report.faults.len() {
        return None;
    }
    Some(compare_objects(own.objects, otherwise.objects))
}

fn other_value(scalar: &Node) -> Option<Value> {
    Some(match &scalar.value {
        _ if scalar.unknown => return None,
        Value::Bool(truth, _) => Value::boolean(!truth),
        Value::Int(number) => Value::Int(number.wrapping_add(1)),
        Value::Float(number) => Value::Float(number + 1.0),
        Value::Str(text) => Value::Str(format!("{}{text}", Probe::WORD).into()),
        Value::Null | Value::List(_) | Value::Map(_) => return None,
    })
}

/// Pairs the objects by the place in a template that makes them. Their names may differ.
fn compare_objects(own: Vec<Object>, mut otherwise: Vec<Object>) -> Vec<Effect> {
    let is_namesake =
        |one: &Object, other: &Object| one.origin() == other.origin() && one.name() == other.name();
    let mut pairs = Vec::new();
    for object in own {
        let position = otherwise
            .iter()
            .position(|other| is_namesake(&object, other));
        pairs.push((object, position.map(|position| otherwise.remove(position))));
    }
    let mut effects = Vec::new();
    for (object, namesake) in pairs {
        let other = namesake.or_else(|| {
            let mut origins = otherwise.iter().map(Object::origin);
            let position = origins.position(|origin| origin == object.origin())?;
            Some(otherwise.remove(position))
        });
        let mut found = Vec::new();
        match other {
            Some(other) => compare_nodes(&object.node, &other.node, &mut Vec::new(), &mut found),
            None => found.push((Vec::new(), EffectKind::Adds)),
        }
        for (path, kind) in found {
            let object = object.clone();
            effects.push(Effect { object, path, kind });
        }
    }
    for object in otherwise {
        effects.push(Effect {
            object,
            path: Vec::new(),
            kind: EffectKind::LeavesOut,
        });
    }
    effects
}

/// Adds the outermost paths at which the two differ.
fn compare_nodes(
    own: &Node,
    other: &Node,
    path: &mut Vec<Step>,
    found: &mut Vec<(Vec<Step>, EffectKind)>,
) {
    if own.is_map() && other.is_map() {
        for entry in own.entries() {
            path.push(Step::Key(entry.key));
            match other.get(&entry.key) {
                Some(theirs) => compare_nodes(entry, theirs, path, found),
                None => found.push((path.clone(), EffectKind::Adds)),
            }
            path.pop();
        }
        for entry in other
            .entries()
            .filter(|entry| own.get(&entry.key).is_none())
        {
            let missing = [path.as_slice(), &[Step::Key(entry.key)]].concat();
            found.push((missing, EffectKind::LeavesOut));
        }
    } else if own.is_list() && other.is_list() && own.children().len() == other.children().len() {
        for (index, (item, theirs)) in own.children().iter().zip(other.children()).enumerate() {
            path.push(Step::Index(index));
            compare_nodes(item, theirs, path, found);
            path.pop();
        }
    } else if !(own.unknown && other.unknown) && own.to_json() != other.to_json() {
        found.push((path.clone(), EffectKind::Changes));
    }
}
