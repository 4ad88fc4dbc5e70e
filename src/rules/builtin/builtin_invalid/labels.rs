//! Checks labels, annotations and label selectors.

use super::syntax::{CASELESS_NAME, LABEL_KEY, LABEL_VALUE};
use crate::model::MOST_ANNOTATION_BYTES;
use crate::rules::shared::validator::Field;

pub const SET_OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];

pub fn check_labels(map: Field) {
    for label in map.entries() {
        label.key_shaped(&LABEL_KEY);
        label.check_syntax(&LABEL_VALUE);
    }
}

/// Checks the metadata of a template. The rule `invalid-metadata` checks that of the object itself.
pub fn check_template_metadata(metadata: Field) {
    check_labels(metadata.get("labels"));
    let annotations = metadata.get("annotations");
    for annotation in annotations.entries() {
        annotation.key_shaped(&CASELESS_NAME);
    }
    let size: usize = annotations
        .entries()
        .map(|annotation| annotation.key().len() + annotation.text().map_or(0, str::len))
        .sum();
    if size > MOST_ANNOTATION_BYTES {
        annotations.refuse("the annotations are larger than 256 KiB", "shorten them");
    }
}

/// Checks the metadata of a template of claims, which may have only labels and annotations.
pub fn check_claim_metadata(metadata: Field) {
    check_template_metadata(metadata);
    for field in metadata.entries() {
        if !matches!(field.key(), "labels" | "annotations") && field.int() != Some(0) {
            field.optional().forbid("in the template of a claim");
        }
    }
}

pub fn check_selector(selector: Field) {
    check_labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        expression.get("key").required().check_syntax(&LABEL_KEY);
        check_operator_and_values(expression, SET_OPERATORS);
        for value in expression.get("values").items() {
            value.check_syntax(&LABEL_VALUE);
        }
    }
}

/// Checks that an expression has one of the operators, and as many values as that operator takes.
pub fn check_operator_and_values(expression: Field, operators: &[&str]) {
    let values = expression.get("values");
    match expression.get("operator").required().among(operators) {
        Some("In" | "NotIn") => {
            values.required_when("with `In` and `NotIn`");
        }
        Some("Gt" | "Lt") => values.required_when("with `Gt` and `Lt`").at_most_items(1),
        Some(_) => values.optional().forbid("with `Exists` or `DoesNotExist`"),
        None => {}
    }
}

/// Refuses each requirement of a selector that the pods' labels certainly fail.
pub fn check_selects<'a>(selector: Field<'a>, labels: Field<'a>) {
    check_has_labels(selector.get("matchLabels"), labels);
    for expression in selector.get("matchExpressions").items() {
        let Some(key) = expression.get("key").filled().and_then(Field::text) else {
            continue;
        };
        let label = labels.lookup(key);
        let values = expression.get("values");
        let is_listed = label
            .set()
            .and_then(Field::text)
            .is_some_and(|text| values.items().any(|value| value.is(text)));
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

/// Works like `check_selects`, for a selector that is a plain map of labels.
pub fn check_has_labels<'a>(wanted: Field<'a>, labels: Field<'a>) {
    for entry in wanted.entries() {
        let key = entry.key();
        let label = labels.lookup(entry.key());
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
