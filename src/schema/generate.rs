//! Generates schema files from CRDs and OpenAPI documents.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::keywords::{self, Keywords};
use super::{bundle, references};
use crate::model::{Crd, Object, is_dns_subdomain};
use crate::source::FileId;
use crate::yaml;

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
const KINDS: &str = "x-kubernetes-group-version-kind";

/// Each file's text, by its path below the output directory.
pub type Files = BTreeMap<String, String>;

/// Generates a file for each kind that the text defines. Descriptions are always left out. With
/// `facts_only`, CEL rules and examples are left out too, and the JSON is compact.
pub fn from_text(text: &str, facts_only: bool) -> Result<Files, String> {
    let parsed = yaml::parse(FileId::default(), text, false);
    if let Some(error) = parsed.errors.first() {
        let line = text[..error.span.start as usize].matches('\n').count() + 1;
        return Err(format!("line {line}: {}", error.problem));
    }
    let mut objects = Vec::new();
    for document in &parsed.documents {
        Object::expand(&document.root, &mut objects);
    }
    let mut schemas = Vec::new();
    for object in &objects {
        match Crd::of(object) {
            Some(crd) => schemas.extend(of_crd(crd)),
            None if object.node.get("openapi").is_some() => {
                schemas.extend(of_openapi(&object.node.to_json())?)
            }
            None => {}
        }
    }
    schemas
        .into_iter()
        .map(|(api_version, kind, schema)| to_file(&api_version, &kind, schema, facts_only))
        .collect()
}

/// Lists the `apiVersion`, the kind and the schema of each served version. A version that is not
/// served gets no file, so that its objects do not pass.
fn of_crd(crd: Crd<'_>) -> impl Iterator<Item = (String, String, Value)> {
    crd.served_versions().filter_map(move |version| {
        Some((
            format!("{}/{}", crd.group(), version.str_at("name")?),
            crd.kind().into(),
            Crd::schema_of(version)?.to_json(),
        ))
    })
}

fn of_openapi(document: &Value) -> Result<Vec<(String, String, Value)>, String> {
    let fetch = |_: &Path, pointer: &str| {
        let schema = document
            .pointer(pointer)
            .ok_or(format!("`$ref` to `#{pointer}`, which does not exist"))?;
        Ok(match pointer.rsplit('.').next() {
            Some("Quantity") => json!({"type": ["string", "number"], "format": "go-quantity"}),
            Some("IntOrString") => json!({"type": ["integer", "string"], "format": "int32"}),
            Some("RawExtension") => json!({}),
            _ => schema.clone(),
        })
    };
    let mut found = Vec::new();
    for schema in document["components"]["schemas"]
        .as_object()
        .into_iter()
        .flat_map(Keywords::values)
    {
        // A schema without ObjectMeta describes a list or an option, and never a manifest.
        let is_object = schema["properties"]["metadata"]
            .to_string()
            .contains("ObjectMeta");
        if is_object && let Some([id]) = schema[KINDS].as_array().map(Vec::as_slice) {
            let text = |key: &str| id[key].as_str().unwrap_or_default();
            let api_version = format!("{}/{}", text("group"), text("version"))
                .trim_start_matches('/')
                .to_string();
            found.push((
                api_version,
                text("kind").into(),
                references::standalone(schema.clone(), Path::new(""), fetch)?,
            ));
        }
    }
    Ok(found)
}

/// Gives the path and the text of a schema's file.
fn to_file(
    api_version: &str,
    kind: &str,
    mut schema: Value,
    facts_only: bool,
) -> Result<(String, String), String> {
    let (directory, name) = bundle::file_name(api_version, kind);
    if !is_dns_subdomain(&directory) || name.contains(['/', '\\']) || kind.is_empty() {
        return Err(format!("`{api_version}` and `{kind}` make no file name"));
    }
    let is_native = bundle::is_native(api_version);
    keywords::visit(&mut schema, &mut |keywords| {
        keywords.retain(|keyword, value| match keyword.as_str() {
            "description" => false,
            "title"
            | "example"
            | "externalDocs"
            | "x-kubernetes-validations"
            | "x-kubernetes-patch-strategy"
            | "x-kubernetes-patch-merge-key" => !facts_only,
            // In a native kind these defaults are only Go's zero values, which the server does not
            // fill in.
            "default" => {
                !is_native || ![json!({}), json!(""), json!(0), json!(false)].contains(value)
            }
            _ => true,
        });
        if let Some([Value::Object(only)]) = keywords
            .get("allOf")
            .and_then(Value::as_array)
            .map(Vec::as_slice)
            && keywords.len() == 1
            && only.contains_key("$ref")
        {
            *keywords = only.clone();
        }
    });
    schema["$schema"] = DRAFT.into();
    let text = if facts_only {
        format!("{schema}\n")
    } else {
        format!("{schema:#}\n")
    };
    Ok((format!("{directory}/{name}"), text))
}
