//! Labels, annotations and label selectors.

use super::field::Field;
use super::syntax::{CASELESS_NAME, LABEL_KEY, LABEL_VALUE};
use crate::model::MOST_ANNOTATION_BYTES;

pub const SET_OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];

pub fn labels(map: Field) {
    for label in map.entries() {
        label.key_shaped(&LABEL_KEY);
        label.shaped(&LABEL_VALUE);
    }
}

/// The metadata of a template. That of the object itself is `invalid-metadata`'s.
pub fn template_metadata(metadata: Field) {
    labels(metadata.get("labels"));
    let annotations = metadata.get("annotations");
    annotations
        .entries()
        .for_each(|it| it.key_shaped(&CASELESS_NAME));
    let size: usize = annotations
        .entries()
        .map(|it| it.key().len() + it.text().map_or(0, str::len))
        .sum();
    if size > MOST_ANNOTATION_BYTES {
        annotations.refuse("the annotations are larger than 256 KiB", "shorten them");
    }
}

pub fn selector(selector: Field) {
    labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        expression.get("key").required().shaped(&LABEL_KEY);
        operator_and_values(expression, SET_OPERATORS);
        expression
            .get("values")
            .items()
            .for_each(|it| it.shaped(&LABEL_VALUE));
    }
}

/// Each operator takes its own number of values.
pub fn operator_and_values(expression: Field, operators: &[&str]) {
    let values = expression.get("values");
    match expression.get("operator").required().among(operators) {
        Some("In" | "NotIn") => _ = values.required_when("with `In` and `NotIn`"),
        Some("Gt" | "Lt") => values.required_when("with `Gt` and `Lt`").at_most_items(1),
        Some(_) => values.optional().forbid("with `Exists` or `DoesNotExist`"),
        None => {}
    }
}

/// Refuses each requirement of a selector that the pods' labels certainly fail.
pub fn selects<'a>(selector: Field<'a>, labels: Field<'a>) {
    has_labels(selector.get("matchLabels"), labels);
    for expression in selector.get("matchExpressions").items() {
        let Some(key) = expression.get("key").filled().and_then(Field::text) else {
            continue;
        };
        let (label, values) = (labels.lookup(key), expression.get("values"));
        let is_listed = label
            .set()
            .and_then(Field::text)
            .is_some_and(|text| values.items().any(|it| it.is(text)));
        let fails = match expression.get("operator").text() {
            Some("In") => {
                values.is_filled() && values.is_complete() && !label.is_unknown() && !is_listed
            }
            Some("NotIn") => is_listed,
            Some("Exists") => label.is_absent(),
            Some("DoesNotExist") => label.is_set(),
            _ => false,
        };
        if fails {
            let message = format!(
                "the selector's expression on `{key}` does not match the template's labels"
            );
            expression.refuse_with(
                labels,
                "the pods' labels",
                message,
                "make the selector and the labels agree",
            );
        }
    }
}

/// As `selects`, for a plain map of labels.
pub fn has_labels<'a>(wanted: Field<'a>, labels: Field<'a>) {
    for entry in wanted.entries() {
        let (key, label) = (entry.key(), labels.lookup(entry.key()));
        if let Some(value) = entry
            .text()
            .filter(|value| label.is_absent() || label.is_not(value))
        {
            entry.refuse_with(
                label.set().unwrap_or(labels),
                "the pods are labelled here",
                format!("the selector asks for `{key}: {value}`, and the template's pods do not have it"),
                format!("put `{key}: {value}` in the template's `metadata.labels`, or change the selector"),
            );
        }
    }
}
