//! Applies `replacements`, which copy a field of one object into fields of other objects.

use super::accumulation::Accumulation;
use super::documents::is_blank;
use super::field_path::{lookup, segments};
use super::field_spec::MAX_CREATED_LEVELS;
use super::field_writer::{FieldWriter, LARGEST_VALUE, Obstacle, delimiter};
use super::object_index::SearchKey;
use super::selection::Selection;
use super::{BuildError, identity};
use crate::model::Object;
use crate::render::{Cause, Unrendered};
use crate::yaml::Node;

const DEFAULT_PATH: &str = "metadata.name";

/// The value that a replacement copies.
struct Source {
    value: Node,
    is_secret: bool,
}

pub fn apply(all: &mut Accumulation, replacement: &Node) {
    let found = source_of(all, replacement);
    let is_refused = found.is_err() && all.unrendered.is_empty();
    let found = found.unwrap_or_else(|error| {
        all.errors.push(error);
        None
    });
    // If the source cannot be seen, as with a file of a generator, the target fields become
    // unknown.
    let source = found.unwrap_or_else(|| {
        all.unrendered
            .push(Unrendered::new(Cause::Unapplied, replacement.head()));
        Source {
            value: Node::unknown_at(replacement.head()),
            is_secret: false,
        }
    });
    for target in replacement.items_at("targets") {
        write_to_target(all, &source, target, is_refused);
    }
}

/// Writes `source` to the fields of `target`. A replacement that `is_refused` leaves names alone,
/// since an unknown name would cast doubt on its own error.
fn write_to_target(all: &mut Accumulation, source: &Source, target: &Node, is_refused: bool) {
    let Some(select) = target.get("select").map(Selection::read) else {
        let message = "this target has no `select`";
        let help = "say there which objects are to change";
        return all
            .errors
            .push(BuildError::invalid(target.head(), message, help));
    };
    let rejects: Vec<Selection> = target
        .items_at("reject")
        .iter()
        .map(Selection::read)
        .collect();
    all.errors
        .extend(rejects.iter().chain([&select]).find_map(Selection::error));
    let by_default = [Node::string(DEFAULT_PATH, target.head())];
    let written = match target.items_at("fieldPaths") {
        [] => &by_default,
        written => written,
    };
    let paths: Vec<_> = written
        .iter()
        .filter(|path| !is_refused || path.text() != Some(DEFAULT_PATH))
        .filter_map(|path| Some((path, segments(path.text()?))))
        .filter(|(_, segments)| (1..=MAX_CREATED_LEVELS).contains(&segments.len()))
        .collect();
    let is_selected = |object: &Object| {
        select.matches_any_id(object)
            && select.matches_metadata(object)
            && !rejects.iter().any(|reject| reject.rejects(object))
    };
    let writer = FieldWriter {
        value: &source.value,
        options: target.get("options"),
        is_secret: source.is_secret,
    };
    for position in all.select(|| select.search_key(), is_selected) {
        for (path, segments) in &paths {
            let outcome = all.edit(position, |object| {
                let outcome = writer.write(&mut object.node, segments);
                object.identify();
                outcome
            });
            let object = &all.objects[position];
            if let Err(obstacle) = outcome
                && !object.uncertain
                && !path.unknown
            {
                all.errors.push(describe(obstacle, object, path));
            }
        }
    }
}

fn describe(obstacle: Obstacle, object: &Object, path: &Node) -> BuildError {
    let object = object.describe();
    let (message, help) = match obstacle {
        Obstacle::NoField => (
            format!("{object} has no such field"),
            "check the path, narrow `select`, or set `options.create`",
        ),
        Obstacle::NotScalar => (
            format!("this field of {object} is a map or a list, which `delimiter` cannot split"),
            "name a string, or remove the option",
        ),
        Obstacle::Type(type_name) => (
            format!("this field of {object} is {type_name}, and the new value is not"),
            "a replacement keeps a field's type, so give the field a value of the new type",
        ),
    };
    BuildError::misfit(path.head(), message, help)
}

/// Gives what the replacement copies, or `None` if that is not known.
fn source_of(all: &mut Accumulation, replacement: &Node) -> Result<Option<Source>, BuildError> {
    let has_targets = !replacement.items_at("targets").is_empty();
    let source = match (replacement.get("source"), replacement.get("sourceValue")) {
        _ if replacement.unknown => return Ok(None),
        (Some(source), None) if has_targets => source,
        (None, Some(literal)) if has_targets => {
            return Ok(Some(Source {
                value: literal.clone(),
                is_secret: false,
            }));
        }
        _ => {
            return Err(BuildError::invalid(
                replacement.head(),
                "a replacement needs `targets`, and either `source` or `sourceValue`",
                "add what is missing, or remove the second source",
            ));
        }
    };
    let Some(object) = source_object(all, source)? else {
        return Ok(None);
    };
    let path = source.get("fieldPath");
    let path_text = path.and_then(Node::text).filter(|text| !text.is_empty());
    let found = lookup(&object.node, &segments(path_text.unwrap_or(DEFAULT_PATH)));
    let Some(value) = found.filter(|value| !is_blank(value)) else {
        if source.holds_unknown() {
            return Ok(None);
        }
        let message = format!("{} has no value at this path", object.describe());
        let span = path.unwrap_or(source).head();
        return Err(BuildError::misfit(span, message, "check the path"));
    };
    if !fits_budget(&value, &mut { LARGEST_VALUE }) {
        return Ok(None);
    }
    let value = match delimiter(source.get("options")) {
        None => value.into_owned(),
        Some(_) if value.unknown => return Ok(None),
        Some((delimiter, index)) => part_of(&value, delimiter, index).ok_or_else(|| {
            BuildError::misfit(
                source.get("options").unwrap_or(source).head(),
                format!("the value in {} has no part {index}", object.describe()),
                "check `delimiter` and `index`, which counts from 0",
            )
        })?,
    };
    Ok(Some(Source {
        value,
        is_secret: object.kind_name() == "Secret",
    }))
}

/// Finds the one object that `source` names. Unlike a target, it takes no regular expressions.
fn source_object<'a>(
    all: &'a mut Accumulation,
    source: &Node,
) -> Result<Option<&'a Object>, BuildError> {
    let text = |key| source.get(key)?.text().filter(|text| !text.is_empty());
    let agrees = |key, actual: &str| text(key).is_none_or(|wanted| wanted == actual);
    let is_named = |object: &Object| {
        // kustomize forgets here that the object's current id may be cluster-scoped.
        let current = identity::Id {
            namespace: object.namespace().unwrap_or("default"),
            ..identity::current_id(object)
        };
        identity::former_ids(object).chain([current]).any(|id| {
            agrees("kind", id.kind) && agrees("name", id.name) && agrees("namespace", id.namespace)
        }) && agrees("group", object.group())
            && agrees("version", object.version())
    };
    let search_key = || Some(SearchKey::id(text("name")?, text("namespace")));
    let (message, help) = match all.select(search_key, is_named)[..] {
        [position] => return Ok(Some(&all.objects[position]).filter(|object| !object.uncertain)),
        _ if source.holds_unknown() || !all.is_certain() => return Ok(None),
        [] => (
            "this source names no object",
            "check its name, namespace and kind, none of which is a pattern here",
        ),
        _ => (
            "this source fits several objects",
            "add the `kind`, `name` or `namespace` that tells them apart",
        ),
    };
    Err(BuildError::misfit(source.head(), message, help))
}

fn part_of(value: &Node, delimiter: &str, index: i64) -> Option<Node> {
    let text = value.scalar_text()?;
    let part = text.split(delimiter).nth(usize::try_from(index).ok()?)?;
    Some(Node::string(part, value.span))
}

/// Tells whether the size of `node` is below `budget`, and subtracts that size from the budget.
fn fits_budget(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(16 + node.text().map_or(0, str::len));
    *budget > 0
        && node
            .children()
            .iter()
            .all(|child| fits_budget(child, budget))
}
