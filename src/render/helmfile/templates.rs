//! Renders a file, a part of one, or a single string as helmfile does.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::data::{TemplateData, is_boolean_word, open_map};
use super::functions::FUNCTIONS;
use super::host::HelmfileHost;
use crate::load::Store;
use crate::render::helm::template::{
    Definition, Documents, Executor, Failure, FailureKind, Heap, Parsed, Source, Text,
    UNKNOWN_MARK, action_span,
};
use crate::render::{Cause, Unrendered, load_file};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Style, Value as Yaml, is_placeholder, resolve_plain};

/// Matches a template that only prints names, as most in a release's fields do.
static PRINTS_ONLY_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[^{]|\{\{ *\.(?:Release\.[A-Za-z]+|Environment\.Name) *\}\})*$")
        .expect("the pattern is valid")
});

/// The syntax trees of files and their parts, by their start and their end. Each environment runs
/// the same templates, and each release the same helpers.
#[derive(Default)]
pub struct ParsedTemplates(DashMap<(Span, usize), Arc<Parsed>, FxBuildHasher>);

pub struct Templates<'a> {
    pub store: &'a Store,
    pub parsed: &'a ParsedTemplates,
    /// Paths in a template start here, and its `_*.tpl` helpers lie here.
    pub directory: &'a Path,
    pub data: &'a TemplateData,
}

/// What running templates showed, besides their output.
#[derive(Default)]
pub struct Observed {
    /// The helpers, and the files of `readFile`.
    pub files: Vec<FileId>,
    /// Where a template first reads a key that is not set.
    pub missing_key: Option<Unrendered>,
}

pub struct Output {
    /// A map to which something unknown may add keys is [open](super::is_open).
    pub documents: Vec<Node>,
    /// Something unknown may stand for further documents.
    pub is_incomplete: bool,
}

/// The text of a template.
#[derive(Clone, Copy)]
struct TemplateText<'t> {
    text: &'t str,
    /// Where the template is written.
    at: Span,
    /// Offsets in the text are offsets in the file.
    is_file: bool,
}

impl Templates<'_> {
    /// Renders a stretch of a file, and reads the output as YAML.
    pub fn documents(
        &self,
        file: FileId,
        range: Range<usize>,
        observed: &mut Observed,
    ) -> Result<Output, Unrendered> {
        // A comment in place of the earlier text keeps every offset, and gives no output to read.
        let padding = match range.start.checked_sub("{{/**/}}".len()) {
            Some(length) => ["{{/*", &" ".repeat(length), "*/}}"].concat(),
            None => "\n".repeat(range.start),
        };
        let text = padding + &self.store.file(file).source.text[range.clone()];
        let at = Span::new(file, range.start..range.start);
        let template = TemplateText {
            text: &text,
            at,
            is_file: true,
        };
        let read = self.run(template, observed, &|output| {
            let mut read = Documents::of_template(self.store, output, at);
            move_booleans_to_actions(output, &mut read);
            read
        })?;
        if let Some((error, _)) = read.errors.first() {
            return Err(Unrendered::from(error));
        }
        let mut documents = Vec::new();
        for document in read.documents {
            let mut root = document.root;
            if document.is_uncertain && !open_around_guards(&mut root) {
                open_map(&mut root);
            }
            documents.push(root);
        }
        Ok(Output {
            documents,
            is_incomplete: read.is_incomplete,
        })
    }

    /// Renders a string. Any other node is given as it is.
    pub fn string(&self, node: &Node, observed: &mut Observed) -> Result<Node, Unrendered> {
        let Some(text) = node.text().filter(|text| text.contains("{{")) else {
            return Ok(node.clone());
        };
        let template = TemplateText {
            text,
            at: node.span,
            is_file: false,
        };
        let rendered = self.run(template, observed, &|output| {
            if output.has_unknown && !output.str.contains(UNKNOWN_MARK) {
                return Node::unknown_at(node.span);
            }
            Node {
                unknown: is_placeholder(output.str),
                ..Node::string(output.str, printed_value(output).unwrap_or(node.span))
            }
        })?;
        Ok(Node {
            key: node.key,
            key_span: node.key_span,
            ..rendered
        })
    }

    fn run<T>(
        &self,
        template: TemplateText,
        observed: &mut Observed,
        read: &dyn Fn(Text) -> T,
    ) -> Result<T, Unrendered> {
        let parsed = self.parse(template)?;
        let helpers = self.helpers(template)?;
        observed.files.extend(helpers.iter().map(|(id, _)| *id));
        let mut attempt = |stops_at_missing_key| {
            let heap = Heap::default();
            let host = HelmfileHost::new(self.store, self.directory, stops_at_missing_key);
            let mut executor = Executor::new(&heap, &host);
            executor.functions = &FUNCTIONS;
            for (id, helper) in &helpers {
                let text = &self.store.file(*id).source.text;
                for named in &helper.definitions {
                    let definition = Definition::in_file(&heap, &named.body, *id, text);
                    executor.definitions.insert(&named.name, definition);
                }
            }
            let definition = |body| match template.is_file {
                true => Definition::in_file(&heap, body, template.at.file, template.text),
                false => Definition::in_string(body, template.text),
            };
            for named in &parsed.definitions {
                executor
                    .definitions
                    .insert(&named.name, definition(&named.body));
            }
            let needs_values = template.is_file || !PRINTS_ONLY_NAMES.is_match(template.text);
            let result = self
                .data
                .to_dot(&heap, needs_values)
                .and_then(|dot| executor.render(definition(&parsed.body), dot))
                .map(read);
            observed.files.extend(host.files_read.take());
            (result, host.lacks_key.get())
        };
        let (result, lacks_key) = attempt(false);
        // A second run, which stops where helmfile does, finds the action that reads the key.
        if lacks_key
            && let (Err(failure), _) = attempt(true)
            && observed.missing_key.is_none()
        {
            observed.missing_key = Some(self.why_stopped(&failure, template.at));
        }
        result.map_err(|failure| self.why_stopped(&failure, template.at))
    }

    fn parse(&self, template: TemplateText) -> Result<Arc<Parsed>, Unrendered> {
        // One string of a helmfile may have another text in each release.
        if !template.is_file {
            return self.parse_anew(template).map(Arc::new);
        }
        let entry = self.parsed.0.entry((template.at, template.text.len()));
        let parsed = entry.or_try_insert_with(|| self.parse_anew(template).map(Arc::new))?;
        Ok(parsed.clone())
    }

    fn parse_anew(&self, template: TemplateText) -> Result<Parsed, Unrendered> {
        FUNCTIONS.parse(template.text).map_err(|error| {
            let offset = error.offset;
            let span = match template.is_file {
                true => self.action_at(Span::new(template.at.file, offset..offset)),
                false => template.at,
            };
            if error.is_limit {
                return Unrendered::new(Cause::PastLimit, span).because(error.message);
            }
            Unrendered::new(Cause::HelmfileRefuses, span)
                .because(format!("the template does not parse: {}", error.message))
        })
    }

    /// Parses the `_*.tpl` files of the directory, if the template can call a helper.
    fn helpers(&self, template: TemplateText) -> Result<Vec<(FileId, Arc<Parsed>)>, Unrendered> {
        let mut helpers = Vec::new();
        let may_call = |word: &&str| template.text.contains(*word);
        if !["include", "template", "tpl"].iter().any(may_call) {
            return Ok(helpers);
        }
        let entries = self.store.file_system().list(self.directory);
        let mut names: Vec<_> = entries
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
            .collect();
        names.retain(|name| {
            let name = name.as_encoded_bytes();
            name.starts_with(b"_") && name.ends_with(b".tpl")
        });
        names.sort();
        for name in names {
            let id = load_file(self.store, &self.directory.join(name), template.at)?;
            let helper = TemplateText {
                text: &self.store.file(id).source.text,
                at: Span::new(id, 0..0),
                is_file: true,
            };
            helpers.push((id, self.parse(helper)?));
        }
        Ok(helpers)
    }

    /// A template that stops is no certain error, since values on helmfile's command line may take
    /// it another way.
    fn why_stopped(&self, failure: &Failure, fallback: Span) -> Unrendered {
        let cause = match failure.kind {
            FailureKind::Limit => Cause::PastLimit,
            _ => Cause::HelmfileStops,
        };
        let span = failure.stack.last().map(|&inside| self.action_at(inside));
        Unrendered::new(cause, span.unwrap_or(fallback)).because(failure.message.as_str())
    }

    fn action_at(&self, inside: Span) -> Span {
        action_span(&self.store.file(inside.file).source.text, inside)
    }
}

/// Gives the place of the value that the output consists of, if it is just one value.
fn printed_value(output: Text) -> Option<Span> {
    let mut place = None;
    output.visit(0..output.str.len(), &mut |leaf| {
        if let Source::Value(origin) = leaf.source
            && leaf.range.len() == output.str.len()
        {
            place = Some(origin.value);
        }
    });
    place
}

/// Gives the action that prints each value that reads as a boolean, by the span of that value.
fn actions_printing_booleans(output: Text) -> FxHashMap<Span, Span> {
    let mut actions = FxHashMap::default();
    let mut start = 0;
    for word in output.str.split([' ', '\n', '\r', ',', '}', ']']) {
        if matches!(resolve_plain(word), Some(Yaml::Bool(..))) {
            output.visit(start..start + word.len(), &mut |leaf| {
                if let (Source::Value(origin), Some(action)) = (leaf.source, leaf.actions.last()) {
                    actions.entry(origin.value).or_insert(*action);
                }
            });
        }
        start += word.len() + 1;
    }
    actions
}

/// Moves each `Off` or `yes` that an action prints without quotes to that action. It is a string
/// where it is written, so only the action makes a boolean of it.
fn move_booleans_to_actions(output: Text, read: &mut Documents) {
    let actions = LazyCell::new(|| actions_printing_booleans(output));
    let mut at_action = |node: &Node| {
        if !is_boolean_word(node) {
            return None;
        }
        Some(Node {
            span: *actions.get(&node.span)?,
            style: Style::Delimited,
            ..node.clone()
        })
    };
    for document in &mut read.documents {
        if let Some(moved) = document.root.rewrite(&mut at_action) {
            document.root = moved;
        }
    }
}

/// Opens each map that has an entry under an unknown condition, because the `else` may write other
/// keys there. Tells whether there is any such map.
fn open_around_guards(node: &mut Node) -> bool {
    let has_guard = node.is_map() && node.children().iter().any(Node::is_masked);
    let mut has_inner_guard = false;
    for child in node.children_mut() {
        has_inner_guard |= open_around_guards(child);
    }
    if has_guard {
        open_map(node);
    }
    has_guard || has_inner_guard
}
