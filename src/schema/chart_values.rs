//! Validates a chart's values against its `values.schema.json`, which is plain JSON Schema.

use std::collections::BTreeSet;

use jsonschema::PatternOptions;
use serde_json::Value as Json;

use super::instance::Tree;
use crate::source::Span;
use crate::yaml::Node;

/// Gives, for each fault, the JSON pointers to the value and to the keyword that it breaks. Gives
/// `None` if the schema cannot be used, for example because it has a remote `$ref`.
pub fn faults_of_values(schema: &str, values: &str) -> Option<BTreeSet<(String, String)>> {
    let schema: Json = serde_json::from_str(schema).ok()?;
    let values = Node::from_json(&serde_json::from_str(values).ok()?, Span::NOWHERE);
    let options = jsonschema::options_for::<Tree>().with_pattern_options(PatternOptions::regex());
    let validator = options.build(&schema).ok()?;
    let faults = validator.iter_errors(&values);
    Some(
        faults
            .map(|fault| {
                (
                    fault.instance_path().to_string(),
                    fault.schema_path().to_string(),
                )
            })
            .collect(),
    )
}
