//! Runs an ApplicationSet's git generator, which makes an Application for each directory or file
//! that a pattern matches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::file_search::PatternKind;
use super::generator::Generator;
use super::parameters::Parameters;
use crate::load::Store;
use crate::render::{Cause, Unrendered, load_parsed_file};
use crate::source::Span;
use crate::yaml::Node;

/// The longest name that Argo CD's `normalize` gives.
const LONGEST_NAME: usize = 253;

impl Generator<'_> {
    pub fn git(&self, settings: &Node, outer: &Parameters) -> Vec<Parameters> {
        let is_files = settings.items_at("directories").is_empty();
        let Some(patterns) = settings.get(if is_files { "files" } else { "directories" }) else {
            return vec![Parameters::unknown(settings.head())];
        };
        let patterns = self.expand(patterns, outer);
        let Some((top, names)) = self.search(&patterns, is_files) else {
            return Vec::new();
        };
        let prefix = settings.get("pathParamPrefix");
        let prefix = prefix.map(|prefix| self.expand(prefix, outer));
        let prefix = prefix.as_ref().and_then(Node::as_str).unwrap_or_default();
        let at = settings.head();
        let of_path = |name: &String| {
            let mut all = if is_files {
                self.parameters_in(&top.join(name), at)
            } else {
                vec![Parameters::known(Node::empty_map(at))]
            };
            let of_path = self.path_parameters(name, is_files, prefix, at);
            for parameters in &mut all {
                parameters.values.set_all(of_path.children());
                self.add_values(settings, outer, parameters);
            }
            all
        };
        self.bounded(names.iter().flat_map(of_path))
    }

    /// Gives the top of the repository, and the paths from there that the patterns select. If they
    /// match nothing, it reports that another repository is meant.
    fn search(&self, patterns: &Node, is_files: bool) -> Option<(PathBuf, BTreeSet<String>)> {
        let (excluded, included): (Vec<_>, Vec<_>) = patterns
            .items()
            .iter()
            .partition(|entry| entry.is_true_at("exclude"));
        let matches = |entries: &[&Node], top: &Path| -> BTreeSet<String> {
            entries
                .iter()
                .filter_map(|entry| entry.str_at("path"))
                .flat_map(|pattern| self.matching(top, pattern, is_files))
                .collect()
        };
        // Without a checkout, a pattern that starts with a wildcard could search the whole disk.
        let is_anchored = |entry: &&Node| !entry.str_at("path").unwrap_or("*").starts_with('*');
        let system = self.finder.store.file_system();
        for top in self.finder.tops(self.set) {
            if system.checkout_root(&top).is_none() && !included.iter().all(is_anchored) {
                continue;
            }
            let names = matches(&included, &top);
            if !names.is_empty() {
                let kept = &names - &matches(&excluded, &top);
                return Some((top, kept));
            }
        }
        let first = included.first().and_then(|entry| entry.get("path"));
        let pattern = first.unwrap_or(patterns);
        let cause = if pattern.unknown {
            Cause::Placeholder
        } else {
            Cause::OtherRepository
        };
        self.report(Unrendered::new(cause, pattern.head()));
        None
    }

    fn matching(&self, top: &Path, pattern: &str, is_files: bool) -> Vec<String> {
        let kind = if !is_files {
            PatternKind::Directories
        } else if (self.has_new_globbing)() {
            PatternKind::DoubleStarFiles
        } else {
            PatternKind::GitFiles
        };
        self.files
            .matching(top, pattern, kind)
            .unwrap_or_else(|why| {
                let named_at = self.set.name_node().head();
                self.report(Unrendered::new(Cause::Unreadable, named_at).because(why));
                Vec::new()
            })
    }

    /// Reads a file that holds one map of parameters, or a list of them.
    fn parameters_in(&self, path: &Path, named_at: Span) -> Vec<Parameters> {
        let file = match load_parsed_file(self.finder.store, path, named_at) {
            Ok(file) => file,
            Err(unrendered) => {
                self.report(unrendered.into_change());
                return Vec::new();
            }
        };
        let empty = Node::empty_map(named_at);
        let content = file.root().filter(|root| !root.is_null()).unwrap_or(&empty);
        let maps = if content.is_list() {
            content.items()
        } else {
            std::slice::from_ref(content)
        };
        let of_map = |map: &Node| Parameters {
            files: vec![file.id],
            ..self.parameters(map)
        };
        maps.iter().filter(|map| map.is_map()).map(of_map).collect()
    }

    /// Gives the parameters that describe the path `name`.
    fn path_parameters(&self, name: &str, is_file: bool, prefix: &str, at: Span) -> Node {
        let (directory, file) = if is_file {
            name.rsplit_once('/').unwrap_or((".", name))
        } else {
            (name, "")
        };
        let segments: Vec<&str> = directory.split('/').collect();
        let base = segments.last().copied().unwrap_or_default();
        let mut fields = vec![
            ("basename", base.to_string()),
            ("basenameNormalized", normalized(base)),
        ];
        if is_file {
            fields.push(("filename", file.into()));
            fields.push(("filenameNormalized", normalized(file)));
        }
        let mut all = json!({});
        if self.uses_go_template {
            all["path"] = json!({"path": directory, "segments": segments});
            for (key, value) in fields {
                all["path"][key] = value.into();
            }
            if !prefix.is_empty() {
                all = json!({prefix: all});
            }
        } else {
            let path = match prefix {
                "" => "path".to_string(),
                _ => format!("{prefix}.path"),
            };
            all[&path] = directory.into();
            for (key, value) in fields {
                all[format!("{path}.{key}")] = value.into();
            }
            for (index, segment) in segments.into_iter().enumerate() {
                all[format!("{path}[{index}]")] = segment.into();
            }
        }
        Node::from_json(&all, at)
    }
}

/// Makes a DNS name of a text.
fn normalized(text: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
    let mut name = text.to_lowercase().replace(is_foreign, "-");
    name.truncate(LONGEST_NAME);
    name.trim_matches(['-', '.']).into()
}

/// Tells whether the repository turns on Argo CD's newer patterns for the files of a git generator.
/// The setting can be a key of a ConfigMap, a flag or a variable of the environment.
pub fn enables_new_globbing(store: &Store) -> bool {
    const SPELLINGS: [&str; 3] = [
        "enable.new.git.file.globbing",
        "enable-new-git-file-globbing",
        "ENABLE_NEW_GIT_FILE_GLOBBING",
    ];
    fn enables(node: &Node) -> bool {
        let names_it = |text: &str| SPELLINGS.iter().any(|spelling| text.ends_with(spelling));
        let is_on = |value: &Node| value.scalar_text().is_some_and(|text| text == "true");
        let is_flag =
            |text: &str| text.starts_with("--") && names_it(text.trim_end_matches("=true"));
        (names_it(&node.key) && is_on(node))
            || node.text().is_some_and(is_flag)
            || (node.str_at("name").is_some_and(names_it) && node.get("value").is_some_and(is_on))
            || node.children().iter().any(enables)
    }
    let mut files = store.files().filter(|file| {
        let text = &file.source.text;
        SPELLINGS.iter().any(|spelling| text.contains(spelling))
    });
    files.any(|file| {
        let documents = &file.content().objects;
        documents.iter().any(|document| enables(&document.node))
    })
}
