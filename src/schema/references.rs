//! Makes a schema stand alone, by moving all that it refers to under its own `definitions`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

use super::keywords::{self, Keywords};
use crate::source::{FileSystem, paths, printable_url};

pub const DEFINITIONS: &str = "#/definitions/";

pub fn read_document(files: &dyn FileSystem, path: &Path) -> Result<Value, String> {
    let text = files.read_text(path).map_err(|error| error.to_string())?;
    serde_json::from_str(&text).map_err(|error| format!("invalid JSON: {error}"))
}

/// Loads the schema at a JSON pointer in a file, with the local files that it refers to. `may_read`
/// says which files those may be.
pub fn load(
    files: &dyn FileSystem,
    path: &Path,
    pointer: &str,
    may_read: impl Fn(&Path) -> bool,
) -> Result<Value, String> {
    load_with(path, pointer, |file| {
        if as_url(file).is_some() {
            Err("vpalint opens no connection; save that schema beside this one".into())
        } else if !may_read(file) {
            Err("it lies outside the repository".into())
        } else if files.has_file(file) {
            read_document(files, file).map(Some)
        } else {
            Err("no such file".into())
        }
    })
}

/// Loads a schema as [`load`] does. `read` gives the document at a path or a URL, or `None` if it
/// has yet to be fetched. Loading then goes on, so that one pass names all that is missing.
pub fn load_with(
    path: &Path,
    pointer: &str,
    mut read: impl FnMut(&Path) -> Result<Option<Value>, String>,
) -> Result<Value, String> {
    let part_of = |document: &Option<Value>, pointer: &str| match document {
        Some(document) => document.pointer(pointer).cloned(),
        None => Some(Value::Bool(true)),
    };
    let document = read(path)?;
    let root = part_of(&document, pointer).ok_or(format!("it has no `#{pointer}`"))?;
    let mut documents = BTreeMap::from([(path.to_path_buf(), document)]);
    standalone(root, path, |file, pointer| {
        if !documents.contains_key(file) {
            let name = printable_url(&file.to_string_lossy());
            let document = read(file).map_err(|why| format!("`$ref` to {name}: {why}"))?;
            documents.insert(file.into(), document);
        }
        part_of(&documents[file], pointer)
            .ok_or(format!("`$ref` to `#{pointer}`, which does not exist"))
    })
}

/// Gives the URL that stands in the place of a document's path, if one does.
pub fn as_url(file: &Path) -> Option<Url> {
    Url::parse(file.to_str().filter(|text| text.contains("://"))?).ok()
}

/// Finds the document that a `$ref` in `file` names. A path in a fetched schema stays on its
/// server, and so never leads to the disk.
fn referenced_document(file: &Path, written: &str) -> Result<PathBuf, String> {
    let written = written.strip_prefix("file://").unwrap_or(written);
    if written.is_empty() {
        return Ok(file.into());
    }
    if written.contains("://") {
        return Ok(written.into());
    }
    let Some(base) = as_url(file) else {
        return Ok(paths::resolve(paths::directory_of(file), written));
    };
    let mut url = base
        .join(written)
        .map_err(|error| format!("`$ref` to {written}: {error}"))?;
    // The query may choose a branch or hold a token, and is meant for no other server.
    if url.query().is_none() && url.origin() == base.origin() {
        url.set_query(base.query());
    }
    Ok(String::from(url).into())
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
            match referenced_document(file, other) {
                Ok(target) => {
                    *reference = format!("{DEFINITIONS}{}", self.name_of(target, pointer.into()));
                }
                Err(why) => outcome = Err(why),
            }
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
