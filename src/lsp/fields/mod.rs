//! Describes what each field of an autoscaler does. Each kind has a table, whose rows are named by
//! the last keys of the field's path.

mod authentication;
mod hpa;
mod keda;
pub mod trigger;
mod vpa;

use super::cursor::Cursor;
use crate::model::Kind;

/// Gives the description of the field under the cursor.
pub fn describe_at(cursor: &Cursor) -> Option<String> {
    let of_field = || describe(cursor.object.kind, &cursor.path()).map(String::from);
    trigger::describe(cursor).or_else(of_field)
}

/// Gives the description of the field at `path`, whose keys are joined by dots.
pub fn describe(kind: Kind, path: &str) -> Option<&'static str> {
    let table = match kind {
        Kind::Vpa => vpa::FIELDS,
        Kind::Hpa => hpa::FIELDS,
        Kind::ScaledObject if path.contains("Config.behavior") => hpa::FIELDS,
        Kind::ScaledObject | Kind::ScaledJob => keda::FIELDS,
        Kind::TriggerAuthentication => authentication::FIELDS,
        _ => return None,
    };
    let path = whole_field(path);
    if !path.starts_with("spec.") {
        return None;
    }
    let ends_in = |field: &str| {
        path.strip_suffix(field)
            .is_some_and(|before| before.ends_with('.'))
    };
    table
        .iter()
        .find(|(field, _)| ends_in(field))
        .map(|(_, text)| *text)
}

/// Cuts a path where it enters a map of the user's own keys, or a part of Kubernetes' API.
/// Everything inside such a field gets the description of the whole field.
fn whole_field(path: &str) -> &str {
    let wholes = [
        "Allowed.",
        ".selector.",
        ".template.",
        "FailurePolicy.",
        ".successPolicy.",
        ".metadata.",
        "Params.",
    ];
    let ends = wholes
        .iter()
        .filter_map(|whole| Some(path.find(whole)? + whole.len() - 1));
    &path[..ends.min().unwrap_or(path.len())]
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::model::Kind;
    use crate::model::NEWEST_VPA;
    use crate::model::kinds_with_schemas;
    use crate::schema::newest_bundled;

    fn fields(document: &Value, schema: &Value, path: &str, found: &mut Vec<String>) {
        let schema = schema.get("items").unwrap_or(schema);
        let reference = schema["$ref"]
            .as_str()
            .or(schema["allOf"][0]["$ref"].as_str());
        let schema = reference.map_or(schema, |reference| {
            document.pointer(&reference[1..]).unwrap()
        });
        for (key, child) in schema["properties"].as_object().into_iter().flatten() {
            found.push(format!("{path}.{key}"));
            fields(document, child, &format!("{path}.{key}"), found);
        }
    }

    #[test]
    fn every_field_of_the_newest_specs_is_described() {
        let described = kinds_with_schemas().filter(|known| {
            known.kind.is_autoscaler() || known.kind == Kind::TriggerAuthentication
        });
        for known in described {
            let schema = newest_bundled(known.api_version, known.name, NEWEST_VPA).unwrap();
            let mut found = Vec::new();
            fields(&schema, &schema["properties"]["spec"], "spec", &mut found);
            assert!(found.len() > 30, "{}", known.name);
            found.retain(|path| super::describe(known.kind, path).is_none());
            assert_eq!(found, [""; 0], "{}", known.name);
        }
    }
}
