//! Makes a schema stand alone: all that it refers to moves under its own `definitions`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::keywords::{self, Keywords};
use crate::source::{FileSystem, paths};

pub const DEFINITIONS: &str = "#/definitions/";

fn read_document(files: &dyn FileSystem, path: &Path) -> Result<Value, String> {
    let text = files.read_text(path).map_err(|error| error.to_string())?;
    serde_json::from_str(&text).map_err(|error| format!("invalid JSON: {error}"))
}

/// Loads a schema file, with the local files that it refers to.
pub fn load(files: &dyn FileSystem, path: &Path) -> Result<Value, String> {
    let document = read_document(files, path)?;
    let mut documents: BTreeMap<PathBuf, Value> = BTreeMap::new();
    standalone(document, path, |file, pointer| {
        if !documents.contains_key(file) {
            let document = if files.has_file(file) {
                read_document(files, file)
            } else {
                Err("no such file".into())
            };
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

/// `fetch` gives the schema at a JSON pointer in a file.
pub fn standalone(
    mut root: Value,
    path: &Path,
    mut fetch: impl FnMut(&Path, &str) -> Result<Value, String>,
) -> Result<Value, String> {
    let mut hoister = Hoister::default();
    hoister.redirect(&mut root, path)?;
    let mut definitions = Keywords::new();
    while let Some((name, file, pointer)) = hoister.pending.pop() {
        let mut schema = fetch(&file, &pointer)?;
        hoister.redirect(&mut schema, &file)?;
        definitions.insert(name, schema);
    }
    if let Some(name) = definitions
        .keys()
        .find(|name| is_circular(&definitions, name, &mut Vec::new(), &mut 1000))
    {
        return Err(format!("the `$ref` to `{name}` leads back to itself"));
    }
    if let Some(root) = root.as_object_mut().filter(|_| !definitions.is_empty()) {
        root.insert("definitions".into(), definitions.into());
    }
    Ok(root)
}

#[derive(Default)]
struct Hoister {
    names: BTreeMap<(PathBuf, String), String>,
    pending: Vec<(String, PathBuf, String)>,
}

impl Hoister {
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

/// Whether validating would come back to a definition without stepping into the value. Running out
/// of `budget` counts too, since validating would be as endless.
fn is_circular<'a>(
    definitions: &'a Keywords,
    name: &'a str,
    open: &mut Vec<&'a str>,
    budget: &mut usize,
) -> bool {
    fn in_place<'a>(schema: &'a Value, names: &mut Vec<&'a str>) {
        names.extend(
            schema
                .get("$ref")
                .and_then(Value::as_str)
                .and_then(|it| it.strip_prefix(DEFINITIONS)),
        );
        let nested = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]
            .iter()
            .filter_map(|keyword| schema.get(keyword));
        nested
            .chain(schema.as_array().into_iter().flatten())
            .for_each(|it| in_place(it, names));
    }
    *budget = budget.saturating_sub(1);
    if open.contains(&name) || *budget == 0 {
        return true;
    }
    let mut names = Vec::new();
    definitions
        .get(name)
        .into_iter()
        .for_each(|schema| in_place(schema, &mut names));
    open.push(name);
    let found = names
        .into_iter()
        .any(|next| is_circular(definitions, next, open, budget));
    open.pop();
    found
}
