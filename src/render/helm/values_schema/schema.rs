//! Reads a `values.schema.json`, and finds the mistakes for which Helm refuses the schema itself.

use jsonschema::error::ValidationErrorKind;
use serde::Deserialize;
use serde_json::Value as Json;

use super::dialect::{Dialect, subschemas};
use super::references::{self, Targets, follow_pointer};
use crate::go::GoPattern;
use crate::load::File;
use crate::source::Span;
use crate::yaml::Node;

pub struct ValuesSchema {
    pub root: Node,
    pub(super) dialect: Dialect,
    pub(super) targets: Targets,
}

pub enum SchemaError {
    /// Helm refuses every release of the chart, for this reason.
    Refused(Span, String),
    /// The meaning of the schema lies in a remote document.
    Remote(Span),
    /// The schema is too large or too deep to read.
    PastBound(Span),
}

impl ValuesSchema {
    pub fn read(file: &File) -> Result<ValuesSchema, SchemaError> {
        let start = Span::new(file.id, 0..0);
        if file.is_too_large() {
            return Err(SchemaError::PastBound(start));
        }
        let json = parse_json(file)?;
        let root = file.root().ok_or(SchemaError::PastBound(start))?;
        let dialect = Dialect::of(root)
            .ok_or_else(|| SchemaError::Remote(root.entry("$schema").unwrap_or(root).key_span))?;
        check_keywords(&json, root, dialect)?;
        check_patterns(root)?;
        let targets = references::resolve(root, dialect).map_err(|reference| {
            SchemaError::Refused(reference, "this reference leads nowhere".into())
        })?;
        Ok(ValuesSchema {
            root: root.clone(),
            dialect,
            targets,
        })
    }
}

fn parse_json(file: &File) -> Result<Json, SchemaError> {
    let text = &file.source.text;
    let mut reader = serde_json::Deserializer::from_str(text);
    let parsed = Json::deserialize(&mut reader).and_then(|json| reader.end().map(|()| json));
    parsed.map_err(|error| {
        let lines_before = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let line_start: usize = lines_before.map(str::len).sum();
        let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let span = Span::new(file.id, at..at);
        let message = error.to_string();
        let why = message.split(" at line ").next().unwrap_or_default();
        if why.starts_with("recursion limit") {
            SchemaError::PastBound(span)
        } else {
            SchemaError::Refused(span, format!("it is not JSON: {why}"))
        }
    })
}

/// Checks the schema against the schema of its draft.
fn check_keywords(json: &Json, root: &Node, dialect: Dialect) -> Result<(), SchemaError> {
    let draft = match dialect {
        Dialect::Draft4 => jsonschema::draft4::meta::validator(),
        Dialect::Draft6 => jsonschema::draft6::meta::validator(),
        Dialect::Draft7 => jsonschema::draft7::meta::validator(),
        Dialect::Draft2019 => jsonschema::draft201909::meta::validator(),
        Dialect::Draft2020 => jsonschema::draft202012::meta::validator(),
    };
    if draft.is_valid(json) {
        return Ok(());
    }
    let Some(pointer) = draft.iter_errors(json).find_map(|error| mistake_in(&error)) else {
        return Ok(());
    };
    let keyword = follow_pointer(root, &pointer).unwrap_or(root);
    let why = "its draft of JSON Schema does not allow this value here";
    Err(SchemaError::Refused(keyword.head(), why.into()))
}

/// Gives the JSON pointer to what is wrong. A format does not count, since the crate holds patterns
/// and addresses to other rules than Go does.
fn mistake_in(error: &jsonschema::ValidationError) -> Option<String> {
    match error.kind() {
        ValidationErrorKind::Format { .. } => None,
        ValidationErrorKind::PropertyNames { error } => mistake_in(error),
        ValidationErrorKind::AnyOf { context } => {
            let of_branches: Option<Vec<String>> = context
                .iter()
                .map(|errors| errors.iter().find_map(mistake_in))
                .collect();
            of_branches?.into_iter().max_by_key(String::len)
        }
        _ => Some(error.instance_path().to_string()),
    }
}

fn check_patterns(schema: &Node) -> Result<(), SchemaError> {
    let of_values = schema
        .entry("pattern")
        .and_then(|node| Some((node.text()?, node.span)));
    let of_keys = schema
        .entry("patternProperties")
        .map_or(&[][..], Node::children);
    let of_keys = of_keys
        .iter()
        .map(|entry| (entry.key.as_str(), entry.key_span));
    for (pattern, span) in of_keys.chain(of_values) {
        if let Err(why) = GoPattern::of(pattern) {
            let why = format!("Go cannot compile this pattern: {why}");
            return Err(SchemaError::Refused(span, why));
        }
    }
    for inner in schema.children().iter().flat_map(subschemas) {
        check_patterns(inner)?;
    }
    Ok(())
}
