//! Adds labels and annotations to objects, and to their pod templates and selectors where a step
//! asks for that.

use std::borrow::Cow;

use super::accumulation::Accumulation;
use super::field_spec::{FieldSpec, Holds};
use super::scalars::as_string;
use crate::yaml::Node;

/// The fields to which a step adds its labels or annotations.
#[derive(Clone, Copy)]
pub enum Reach {
    /// The step changes only the fields that it lists.
    Listed,
    Metadata,
    Templates,
    /// The step changes selectors as well as templates.
    Selectors,
    CommonLabels,
    CommonAnnotations,
}

pub fn apply(all: &mut Accumulation, pairs: &Node, reach: Reach, listed: &[FieldSpec]) {
    let entries: Vec<Node> = pairs.children().iter().map(as_entry).collect();
    if entries.is_empty() {
        return;
    }
    let add = &mut |map: &mut Node| {
        if map.is_null() {
            map.assign(Node::empty_map(pairs.head()));
        }
        map.set_all(&entries);
    };
    let specs = fields(all, reach, listed);
    for object in &mut all.objects {
        for spec in specs.iter() {
            all.errors
                .extend(spec.edit(object, pairs.head(), Holds::Map, add));
        }
    }
}

/// Gives a pair as Go reads it into a map of strings, in which null is the empty string.
fn as_entry(pair: &Node) -> Node {
    if pair.is_null() {
        return Node::string("", pair.key_span).under(&pair.key);
    }
    as_string(pair).unwrap_or_else(|| pair.clone())
}

fn fields<'a>(
    all: &mut Accumulation,
    reach: Reach,
    listed: &'a [FieldSpec],
) -> Cow<'a, [FieldSpec]> {
    let configured = |key| all.configurations.fields(key);
    let metadata = || Cow::Owned(vec![FieldSpec::new("", "metadata/labels").creating()]);
    let by_default = match reach {
        Reach::Listed => return listed.into(),
        Reach::CommonLabels => return configured("commonLabels"),
        Reach::CommonAnnotations => return configured("commonAnnotations"),
        Reach::Metadata => metadata(),
        Reach::Templates => configured("templateLabels"),
        Reach::Selectors => configured("commonLabels"),
    };
    let of_all_labels = configured("labels");
    if listed.is_empty() && of_all_labels.is_empty() {
        return by_default;
    }
    let mut specs = listed.to_vec();
    for added in of_all_labels.iter().chain(by_default.iter()) {
        match specs.iter().find(|spec| added.covers(spec)) {
            Some(spec) => all.errors.extend(added.conflict_with(spec)),
            None => specs.push(added.clone()),
        }
    }
    specs.into()
}
