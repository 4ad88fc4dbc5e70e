//! Runs an ApplicationSet's git generator, which makes an Application for each directory or file
//! that a pattern matches.

use std::path::Path;

use globset::GlobBuilder;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::generator::{Generator, Parameters};
use crate::render::{Cause, Unrendered, load_parsed_file};
use crate::source::{EntryKind, LoadError, Span, paths};
use crate::yaml::Node;

impl Generator<'_> {
    pub fn git(&self, git: &Node) -> Vec<Parameters> {
        let is_files = git.get("files").is_some();
        let (excluded, included): (Vec<_>, Vec<_>) = git
            .items_at(if is_files { "files" } else { "directories" })
            .iter()
            .partition(|entry| entry.is_true_at("exclude"));
        let matches = |entries: &[&Node], top: &Path| -> Vec<String> {
            entries
                .iter()
                .filter_map(|entry| entry.str_at("path"))
                .flat_map(|pattern| self.matching(top, pattern, is_files))
                .collect()
        };
        let tops = self.finder.tops(self.set);
        // Without a checkout, the search could go through the whole disk.
        let is_anchored = |top: &Path| {
            self.finder.store.file_system().checkout_root(top).is_some()
                || included
                    .iter()
                    .all(|entry| !entry.str_at("path").unwrap_or("*").starts_with('*'))
        };
        let found = tops
            .iter()
            .filter(|top| is_anchored(top))
            .map(|top| (top, matches(&included, top)))
            .find(|(_, names)| !names.is_empty());
        let Some((top, mut names)) = found else {
            let pattern = included
                .first()
                .and_then(|entry| entry.get("path"))
                .unwrap_or(git);
            let cause = if pattern.unknown {
                Cause::Placeholder
            } else {
                Cause::OtherRepository
            };
            self.unread
                .borrow_mut()
                .push(Unrendered::new(cause, pattern.head()));
            return Vec::new();
        };
        let excluded: FxHashSet<String> = matches(&excluded, top).into_iter().collect();
        names.retain(|name| !excluded.contains(name));
        names.sort();
        names.dedup();
        let of_path = |name: &String| {
            let file =
                is_files.then(|| load_parsed_file(self.finder.store, &top.join(name), git.head()));
            let file = match file.transpose() {
                Ok(file) => file,
                Err(unrendered) => {
                    self.unread.borrow_mut().push(unrendered.into_change());
                    return Vec::new();
                }
            };
            let files = Vec::from_iter(file.map(|file| file.id));
            let content = file.and_then(|file| file.root());
            let maps = content.map_or(vec![Node::empty_map(git.head())], |document| {
                if document.is_list() {
                    document.items().to_vec()
                } else {
                    vec![document.clone()]
                }
            });
            let with_path = |mut values: Node| {
                let path = self.path_parameters(name, is_files, git.head());
                let prefixed = git
                    .str_at("pathParamPrefix")
                    .map(|prefix| Node::from_json(&json!({prefix: path.to_json()}), git.head()));
                for entry in prefixed.as_ref().unwrap_or(&path).children() {
                    values.set(entry.clone());
                }
                let own = git.get("values").map(|written| {
                    self.expand(
                        written,
                        &Parameters {
                            values: values.clone(),
                            has_unknown: false,
                            files: Vec::new(),
                        },
                    )
                });
                if let Some(own) = own {
                    values.set(own);
                }
                Parameters {
                    values,
                    has_unknown: false,
                    files: files.clone(),
                }
            };
            maps.into_iter()
                .filter(Node::is_map)
                .map(with_path)
                .collect::<Vec<_>>()
        };
        self.bounded(names.iter().flat_map(of_path))
    }

    /// Lists the files or the directories below `top` that a pattern names. For files, `*` also
    /// matches `/`.
    fn matching(&self, top: &Path, pattern: &str, is_files: bool) -> Vec<String> {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let Ok(glob) = GlobBuilder::new(pattern)
            .literal_separator(!is_files)
            .build()
            .map(|glob| glob.compile_matcher())
        else {
            return Vec::new();
        };
        let fixed = pattern
            .split(['*', '?', '[', '{'])
            .next()
            .and_then(|prefix| prefix.rsplit_once('/'))
            .map_or("", |(directory, _)| directory);
        let mut pending = vec![paths::resolve(top, fixed)];
        let mut found = Vec::new();
        let store = self.finder.store;
        // The walk follows no link, so only its start can lead outside.
        pending.retain(|start| {
            start.starts_with(top) && store.may_read(start, store.path(self.set.origin().file))
        });
        while let Some(directory) = pending.pop() {
            let entries = store
                .file_system()
                .list(&directory)
                .unwrap_or_else(|error| {
                    if let LoadError::Unreadable(why) = error.into() {
                        let unrendered =
                            Unrendered::new(Cause::Unreadable, self.set.name_node().head());
                        let name = paths::display(&directory, top);
                        self.unread
                            .borrow_mut()
                            .push(unrendered.because(format!("`{name}`: {why}")));
                    }
                    Vec::new()
                });
            for (name, kind) in entries {
                let path = directory.join(&name);
                let is_directory = kind == EntryKind::Directory;
                let relative = paths::display(&path, top);
                let may_go_deeper = is_files
                    || pattern.contains("**")
                    || relative.matches('/').count() < pattern.matches('/').count();
                if is_directory && name.as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                if is_directory != is_files && glob.is_match(&relative) {
                    found.push(relative);
                }
                if is_directory && may_go_deeper {
                    pending.push(path);
                }
            }
        }
        found
    }

    fn path_parameters(&self, name: &str, is_file: bool, at: Span) -> Node {
        let (directory, file) = if is_file {
            name.rsplit_once('/').unwrap_or((".", name))
        } else {
            (name, "")
        };
        let segments: Vec<&str> = directory.split('/').collect();
        let base = segments.last().copied().unwrap_or_default();
        let normalized = |text: &str| {
            text.to_lowercase().replace(
                |character: char| !character.is_ascii_alphanumeric() && !".-".contains(character),
                "-",
            )
        };
        let path = json!({
            "path": directory, "basename": base, "basenameNormalized": normalized(base), "segments": segments,
            "filename": file, "filenameNormalized": normalized(file),
        });
        Node::from_json(&json!({"path": path}), at)
    }
}
