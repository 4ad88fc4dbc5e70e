//! Makes a schema stand alone, by moving all that it refers to under its own `definitions`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::keywords::{self, Keywords};
use crate::source::{FileSystem, paths};

pub const DEFINITIONS: &str = "#/definitions/";

pub fn read_document(files: &dyn FileSystem, path: &Path) -> Result<Value, String> {
    let text = files.read_text(path).map_err(|error| error.to_string())?;
    serde_json::from_str(&text).map_err(|error| format!("invalid JSON: {error}"))
}

/// Loads a schema file, with the local files that it refers to.
pub fn load(files: &dyn FileSystem, path: &Path) -> Result<Value, String> {
    load_with(path, |file| {
        if files.has_file(file) {
            read_document(files, file)
        } else {
            Err("no such file".into())
        }
    })
}

/// Loads a schema as [`load`] does. `read` gives the document at a path.
pub fn load_with(
    path: &Path,
    mut read: impl FnMut(&Path) -> Result<Value, String>,
) -> Result<Value, String> {
    let document = read(path)?;
    let mut documents: BTreeMap<PathBuf, Value> = BTreeMap::new();
    standalone(document, path, |file, pointer| {
        if !documents.contains_key(file) {
            let document = read(file);
            documents.insert(
                file.into(),
                document.map_err(|why| format!("`$ref` to {}: {why}", file.display()))?,
            );
        }
        documents[file]
            .pointer(pointer)
            .cloned()
            .ok_or(format!("`$ref` to `#{pointer}`, which does not exist"))
    })
}

/// Copies every schema that `root` refers to into its `definitions`. `fetch` gives the schema at a
/// JSON pointer in a file.
pub fn standalone(
    mut root: Value,
    path: &Path,
    mut fetch: impl FnMut(&Path, &str) -> Result<Value, String>,
) -> Result<Value, String> {
    let mut collector = DefinitionCollector::default();
    collector.redirect(&mut root, path)?;
    let mut definitions = Keywords::new();
    while let Some((name, file, pointer)) = collector.pending.pop() {
        let mut schema = fetch(&file, &pointer)?;
        collector.redirect(&mut schema, &file)?;
        definitions.insert(name, schema);
    }
    if let Some(name) = definitions
        .keys()
        .find(|name| is_circular(&definitions, name, &mut Vec::new(), &mut 1000))
    {
        return Err(format!("the `$ref` to `{name}` leads back to itself"));
    }
    if !definitions.is_empty()
        && let Some(root) = root.as_object_mut()
    {
        root.insert("definitions".into(), definitions.into());
    }
    Ok(root)
}

#[derive(Default)]
struct DefinitionCollector {
    /// The name of the definition for each file and JSON pointer.
    names: BTreeMap<(PathBuf, String), String>,
    /// The name, the file and the pointer of each definition that has not been fetched yet.
    pending: Vec<(String, PathBuf, String)>,
}

impl DefinitionCollector {
    /// Points each `$ref` in the schema at a local definition, and queues the target to be fetched.
    fn redirect(&mut self, schema: &mut Value, file: &Path) -> Result<(), String> {
        let mut outcome = Ok(());
        keywords::visit(schema, &mut |keywords| {
            keywords.retain(|keyword, _| {
                !matches!(keyword.as_str(), "definitions" | "$defs" | "$id" | "id")
            });
            let Some(Value::String(reference)) = keywords.get_mut("$ref") else {
                return;
            };
            let (other, pointer) = reference.split_once('#').unwrap_or((reference, ""));
            let other = other.strip_prefix("file://").unwrap_or(other);
            if other.contains("://") {
                outcome = Err(format!(
                    "`$ref` to {other}: vpalint opens no connection; save that schema beside this one"
                ));
                return;
            }
            let target = if other.is_empty() {
                file.into()
            } else {
                paths::resolve(paths::directory_of(file), other)
            };
            *reference = format!("{DEFINITIONS}{}", self.name_of(target, pointer.into()));
        });
        outcome
    }

    fn name_of(&mut self, file: PathBuf, pointer: String) -> String {
        let key = (file, pointer);
        if let Some(name) = self.names.get(&key) {
            return name.clone();
        }
        let last = key.1.rsplit(['/', '.']).next().unwrap_or_default();
        let mut name: String = last.chars().filter(char::is_ascii_alphanumeric).collect();
        if name.is_empty() || self.names.values().any(|taken| *taken == name) {
            name += &format!("_{}", self.names.len());
        }
        self.pending
            .push((name.clone(), key.0.clone(), key.1.clone()));
        self.names.insert(key, name.clone());
        name
    }
}

/// Tells whether validating would come back to a definition without stepping into the value.
/// Running out of `budget` counts too, since validating would be just as endless.
fn is_circular<'a>(
    definitions: &'a Keywords,
    name: &'a str,
    open: &mut Vec<&'a str>,
    budget: &mut usize,
) -> bool {
    fn same_value_references<'a>(schema: &'a Value, names: &mut Vec<&'a str>) {
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str)
            && let Some(name) = reference.strip_prefix(DEFINITIONS)
        {
            names.push(name);
        }
        let nested = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]
            .iter()
            .filter_map(|keyword| schema.get(keyword));
        for inner in nested.chain(schema.as_array().into_iter().flatten()) {
            same_value_references(inner, names);
        }
    }
    *budget = budget.saturating_sub(1);
    if open.contains(&name) || *budget == 0 {
        return true;
    }
    let mut names = Vec::new();
    if let Some(schema) = definitions.get(name) {
        same_value_references(schema, &mut names);
    }
    open.push(name);
    let found = names
        .into_iter()
        .any(|next| is_circular(definitions, next, open, budget));
    open.pop();
    found
}
