//! The Applications that an Argo CD ApplicationSet generates.

use std::cell::RefCell;
use std::path::Path;

use globset::GlobBuilder;
use rustc_hash::FxHashSet;
use serde_json::json;

use crate::deploy::sources::chart_finder::ChartFinder;
use crate::model::Object;
use crate::render::helm::{UNKNOWN_MARK, expand_template};
use crate::render::{Cause, Unrendered, load_parsed_file};
use crate::source::{EntryKind, FileId, LoadError, Span, paths};
use crate::yaml::{Node, is_placeholder};

/// A matrix multiplies its generators, so a small file could otherwise stand for millions.
const MOST_APPLICATIONS: usize = 20_000;

/// An Application, with the files that a generator made it from.
pub struct GeneratedApplication {
    pub object: Object,
    pub files: Vec<FileId>,
}

/// What a generator gives for one Application.
#[derive(Clone)]
struct Parameters {
    values: Node,
    /// A generator that asks the cluster or a service adds parameters that are unknown.
    is_open: bool,
    files: Vec<FileId>,
}

struct Generator<'a> {
    finder: ChartFinder<'a>,
    set: &'a Object,
    uses_go_template: bool,
    unread: RefCell<Vec<Unrendered>>,
}

/// Also gives the reason for each Application that may be missing.
pub fn applications(
    finder: ChartFinder,
    set: &Object,
) -> (Vec<GeneratedApplication>, Vec<Unrendered>) {
    let Some(template) = set.node.at("spec.template").filter(|it| it.is_map()) else {
        return Default::default();
    };
    let uses_go_template = set.node.is_true_at("spec.goTemplate");
    let generator = Generator {
        finder,
        set,
        uses_go_template,
        unread: RefCell::default(),
    };
    let generate = |parameters: Parameters| {
        let mut node = Node {
            span: set.origin(),
            ..generator.expand(template, &parameters)
        };
        node.set(Node::string("argoproj.io/v1alpha1", set.origin()).under("apiVersion"));
        node.set(Node::string("Application", set.origin()).under("kind"));
        let uncertain = set.uncertain || set.node.at("spec.templatePatch").is_some();
        GeneratedApplication {
            object: Object {
                uncertain,
                ..Object::new(node)
            },
            files: parameters.files,
        }
    };
    let all = set
        .node
        .items_at("spec.generators")
        .iter()
        .flat_map(|it| generator.generate(it, 0));
    let generated = generator.bounded(all).into_iter().map(generate).collect();
    (generated, generator.unread.into_inner())
}

impl Generator<'_> {
    fn bounded(&self, mut all: impl Iterator<Item = Parameters>) -> Vec<Parameters> {
        let first = all.by_ref().take(MOST_APPLICATIONS).collect();
        if all.next().is_some() {
            let unrendered = Unrendered::new(Cause::PastBound, self.set.name_node().head());
            self.unread
                .borrow_mut()
                .push(unrendered.because("the set makes more than 20,000 Applications"));
        }
        first
    }

    fn generate(&self, generator: &Node, level: usize) -> Vec<Parameters> {
        let closed = |values: &Node| Parameters {
            values: values.clone(),
            is_open: false,
            files: Vec::new(),
        };
        // A generator's own template or selector would change or drop some Applications.
        let is_plain = generator.get("selector").is_none()
            && generator.entries().all(|it| it.get("template").is_none());
        match (
            generator.at("list.elements"),
            generator.get("git"),
            generator.items_at("matrix.generators"),
        ) {
            (Some(elements), ..)
                if is_plain
                    && elements.items().iter().all(Node::is_map)
                    && !elements.items().is_empty() =>
            {
                elements.items().iter().map(closed).collect()
            }
            (_, Some(git), _) if is_plain => self.git(git),
            (.., [first, second]) if is_plain && level < 2 => {
                let pairs = self
                    .generate(first, level + 1)
                    .into_iter()
                    .flat_map(|outer| {
                        let inner = self.generate(&self.expand_known(second, &outer), level + 1);
                        inner.into_iter().map(move |mut inner| {
                            outer
                                .values
                                .children()
                                .iter()
                                .for_each(|entry| inner.values.set(entry.clone()));
                            inner.files.extend(&outer.files);
                            Parameters {
                                is_open: inner.is_open || outer.is_open,
                                ..inner
                            }
                        })
                    });
                self.bounded(pairs)
            }
            _ => vec![Parameters {
                values: Node::empty_map(generator.head()),
                is_open: true,
                files: Vec::new(),
            }],
        }
    }

    fn git(&self, git: &Node) -> Vec<Parameters> {
        let is_files = git.get("files").is_some();
        let (excluded, included): (Vec<_>, Vec<_>) = git
            .items_at(if is_files { "files" } else { "directories" })
            .iter()
            .partition(|it| it.is_true_at("exclude"));
        let matches = |entries: &[&Node], top: &Path| -> Vec<String> {
            entries
                .iter()
                .filter_map(|it| it.str_at("path"))
                .flat_map(|pattern| self.matching(top, pattern, is_files))
                .collect()
        };
        let tops = self.finder.tops(self.set);
        // Without a checkout, the search could go through the whole disk.
        let is_anchored = |top: &Path| {
            self.finder.store.file_system().checkout_root(top).is_some()
                || included
                    .iter()
                    .all(|it| !it.str_at("path").unwrap_or("*").starts_with('*'))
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
        names.retain(|it| !excluded.contains(it));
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
            let maps = content.map_or(vec![Node::empty_map(git.head())], |it| {
                if it.is_list() {
                    it.items().to_vec()
                } else {
                    vec![it.clone()]
                }
            });
            let with_path = |mut values: Node| {
                let path = self.path_parameters(name, is_files, git.head());
                let prefixed = git
                    .str_at("pathParamPrefix")
                    .map(|prefix| Node::from_json(&json!({prefix: path.to_json()}), git.head()));
                prefixed
                    .as_ref()
                    .unwrap_or(&path)
                    .children()
                    .iter()
                    .for_each(|entry| values.set(entry.clone()));
                let own = git.get("values").map(|it| {
                    self.expand(
                        it,
                        &Parameters {
                            values: values.clone(),
                            is_open: false,
                            files: Vec::new(),
                        },
                    )
                });
                own.into_iter().for_each(|own| values.set(own));
                Parameters {
                    values,
                    is_open: false,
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

    /// The files or the directories below `top` that a pattern names. For files, `*` also matches `/`.
    fn matching(&self, top: &Path, pattern: &str, is_files: bool) -> Vec<String> {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        let Ok(glob) = GlobBuilder::new(pattern)
            .literal_separator(!is_files)
            .build()
            .map(|it| it.compile_matcher())
        else {
            return Vec::new();
        };
        let fixed = pattern
            .split(['*', '?', '[', '{'])
            .next()
            .and_then(|it| it.rsplit_once('/'))
            .map_or("", |(it, _)| it);
        let (mut pending, mut found) = (vec![paths::resolve(top, fixed)], Vec::new());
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
                let (path, is_directory) = (directory.join(&name), kind == EntryKind::Directory);
                let relative = paths::display(&path, top);
                let may_go_deeper = is_files
                    || pattern.contains("**")
                    || relative.matches('/').count() < pattern.matches('/').count();
                if !name.as_encoded_bytes().starts_with(b".") || !is_directory {
                    found.extend(
                        (is_directory != is_files && glob.is_match(&relative)).then_some(relative),
                    );
                    pending.extend((is_directory && may_go_deeper).then_some(path));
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
                |it: char| !it.is_ascii_alphanumeric() && !".-".contains(it),
                "-",
            )
        };
        let path = json!({
            "path": directory, "basename": base, "basenameNormalized": normalized(base), "segments": segments,
            "filename": file, "filenameNormalized": normalized(file),
        });
        Node::from_json(&json!({"path": path}), at)
    }

    /// Fills in the template. What cannot be filled in becomes unknown.
    fn expand(&self, template: &Node, parameters: &Parameters) -> Node {
        self.rewrite(template, parameters, |written| {
            Some(format!(
                "{UNKNOWN_MARK}{:08x}__",
                adler2::adler32_slice(written.as_bytes())
            ))
        })
    }

    /// For the second generator of a matrix, which may also use parameters of its own.
    fn expand_known(&self, template: &Node, parameters: &Parameters) -> Node {
        self.rewrite(template, parameters, |_| None)
    }

    fn rewrite(
        &self,
        template: &Node,
        parameters: &Parameters,
        otherwise: fn(&str) -> Option<String>,
    ) -> Node {
        let expand = &mut |scalar: &Node| {
            let written = scalar.text().filter(|it| it.contains("{{"))?;
            let text = match self.uses_go_template {
                true => expand_template(
                    self.finder.store,
                    scalar,
                    &parameters.values,
                    parameters.is_open,
                )
                .or_else(|| otherwise(written))?,
                false => substitute(written, parameters, otherwise),
            };
            Some(Node {
                unknown: is_placeholder(&text),
                ..Node::string(text, scalar.span)
            })
        };
        template.rewrite(expand).unwrap_or_else(|| template.clone())
    }
}

/// Without `goTemplate`, each `{{name}}` is replaced, and one that names no parameter stays.
fn substitute(
    written: &str,
    parameters: &Parameters,
    otherwise: fn(&str) -> Option<String>,
) -> String {
    let (mut text, mut rest) = (String::new(), written);
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        let (name, values) = (tag.trim(), &parameters.values);
        let segment = name
            .strip_suffix(']')
            .and_then(|it| it.rsplit_once('['))
            .and_then(|(path, index)| {
                values
                    .at(path)?
                    .items_at("segments")
                    .get(index.parse::<usize>().ok()?)
            });
        let found = segment
            .or(values.get(name))
            .or(values.at(name))
            .and_then(|it| {
                if it.is_map() {
                    it.get("path")
                } else {
                    Some(it)
                }
            });
        let unknown = || {
            otherwise(name)
                .filter(|_| parameters.is_open)
                .unwrap_or(format!("{{{{{tag}}}}}"))
        };
        text.extend([
            before.into(),
            found
                .and_then(Node::scalar_text)
                .map_or_else(unknown, String::from),
        ]);
        rest = after;
    }
    text + rest
}
