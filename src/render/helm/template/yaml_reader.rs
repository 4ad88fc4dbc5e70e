//! Reads a template's output as YAML, and moves each node's span to the text that made it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::failure::Outcome;
use super::heap::Heap;
use super::parse::action_span;
use super::text::{Origin, Source, Text, UNKNOWN_MARK, unknown_name};
use super::value::{Data, Map, Value};
use crate::load::Store;
use crate::source::{FileId, Origin as FileOrigin, SourceFile, Span};
use crate::yaml::{self, Node, ParseError, Problem, Style, Value as Yaml};

/// The second place that has a part in a rendered value. The node's own span is the first.
#[derive(Clone, Copy, Debug)]
pub enum ValueOrigin {
    /// The node's span is in a values file, and this action renders it.
    RenderedAt {
        action: Span,
        /// The action prints a value that is no boolean without quotes, so it decides the type.
        is_bare: bool,
    },
    /// The node's span is an expression, and this text goes into it.
    MadeFrom(Span),
}

#[derive(Default)]
pub struct Documents {
    pub documents: Vec<RenderedDocument>,
    /// Each with the line of output that does not parse.
    pub errors: Vec<(ParseError, String)>,
    /// Something unknown may stand for further documents.
    pub is_incomplete: bool,
}

pub struct RenderedDocument {
    pub root: Node,
    /// Something unknown may add fields.
    pub is_uncertain: bool,
    pub repeated_keys: Vec<(Span, Span)>,
    /// By the span of a node or of its key.
    pub origins: FxHashMap<Span, ValueOrigin>,
    /// The parsed text of each `values: |` block, by that text. An Argo CD Application has one.
    pub inline_values: Vec<(String, Vec<Node>)>,
}

/// Where a stretch of output came from.
#[derive(Default)]
struct Place {
    span: Span,
    /// The style of the text at `span`, if that text is the value and not only its cause.
    style: Option<Style>,
    is_literal: bool,
    second: Option<ValueOrigin>,
    actions: Vec<Span>,
    is_unknown: bool,
    /// `Some` if it starts under an unknown condition; true if the other branch has output too.
    guard: Option<bool>,
}

struct Reader<'r, 'a> {
    store: &'r Store,
    output: Text<'a>,
    /// The output with its lines of unknown text blanked. It is what was parsed.
    parsed: SourceFile,
    /// For text that has no place of its own.
    fallback: Span,
}

impl Documents {
    /// A template's whole output, in which text such as `${VAR}` is unknown too.
    pub fn of_template(store: &Store, output: Text, fallback: Span) -> Documents {
        let (mut text, unknown_lines) = without_unknown_lines(output);
        let mut parsed = yaml::parse(FileId::default(), &text, true);
        // Helm trims each document, so a first line that is indented too far does no harm.
        let cut_short = parsed
            .errors
            .iter()
            .filter(|error| matches!(error.problem, Problem::EndsEarly(_)));
        let starts: Vec<usize> = cut_short.map(|error| error.span.start as usize).collect();
        for &start in &starts {
            let before = text[..start].trim_end();
            if before.is_empty() || before.ends_with("---") {
                let blank = before.len()..start;
                text.replace_range(blank.clone(), &"\n".repeat(blank.len()));
            }
        }
        if !starts.is_empty() {
            parsed = yaml::parse(FileId::default(), &text, true);
        }
        Documents::read(store, output, fallback, text, unknown_lines, parsed)
    }

    /// The argument of `fromYaml`, which takes the start of a document that ends early.
    pub fn of_argument(store: &Store, output: Text) -> Documents {
        let (text, unknown_lines) = without_unknown_lines(output);
        let mut parsed = yaml::parse(FileId::default(), &text, false);
        parsed
            .errors
            .retain(|error| !matches!(error.problem, Problem::EndsEarly(_)));
        Documents::read(store, output, Span::NOWHERE, text, unknown_lines, parsed)
    }

    fn read(
        store: &Store,
        output: Text,
        fallback: Span,
        text: String,
        unknown_lines: Vec<Range<usize>>,
        parsed: yaml::Parsed,
    ) -> Documents {
        let reader = Reader {
            store,
            output,
            parsed: SourceFile::new(Default::default(), text, FileOrigin::Stream),
            fallback,
        };
        let mut all = Documents::default();
        for error in parsed.errors {
            // The unknown text may be what the document lacks.
            match reader
                .document_at(error.span.start as usize)
                .filter(|it| reader.place(it.clone(), &[]).is_unknown)
            {
                Some(_) => all.is_incomplete = true,
                None => all.errors.push(reader.error(error)),
            }
        }
        let mut unknown_lines = unknown_lines.into_iter().peekable();
        for yaml::Document {
            root,
            repeated_keys,
        } in parsed.documents
        {
            let mut document = RenderedDocument {
                root,
                is_uncertain: false,
                repeated_keys,
                origins: FxHashMap::default(),
                inline_values: Vec::new(),
            };
            let own = reader
                .document_at(document.root.span.start as usize)
                .unwrap_or_default();
            while let Some(line) = unknown_lines.next_if(|it| it.start < own.end) {
                all.is_incomplete |= line.start < own.start || reader.column(line.start) == 0;
                document.is_uncertain |=
                    own.contains(&line.start) && !reader.mark_unknown(&mut document.root, &line, 0);
            }
            match reader.relocate_document(document) {
                Some(document) => all.documents.push(document),
                None => all.is_incomplete = true,
            }
        }
        all.is_incomplete |= unknown_lines.next().is_some();
        all
    }
}

/// A line of unknown text may be entries of a map or items of a list, so it is taken out before the parse.
fn without_unknown_lines(output: Text) -> (String, Vec<Range<usize>>) {
    let (mut text, mut lines) = (String::with_capacity(output.str.len()), Vec::new());
    if !output.has_unknown {
        return (text + output.str, lines);
    }
    for line in output.str.split_inclusive('\n') {
        let content = line.trim();
        let is_name = |it: &str| it.len() == "00000000__".len() && it.ends_with("__");
        if content
            .strip_prefix(UNKNOWN_MARK)
            .is_some_and(|it| it.split(UNKNOWN_MARK).all(is_name))
        {
            let start = text.len() + line.len() - line.trim_start().len();
            lines.push(start..start + content.len());
            // An empty line keeps every offset, and cannot change a block scalar's indentation.
            text.extend(std::iter::repeat_n('\n', line.len()));
        } else {
            text += line;
        }
    }
    (text, lines)
}

impl Reader<'_, '_> {
    fn column(&self, offset: usize) -> usize {
        offset - self.output.str[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The text between the separators around `offset`; `None` if the output holds nothing unknown.
    fn document_at(&self, offset: usize) -> Option<Range<usize>> {
        let text = Some(self.output.str).filter(|_| self.output.has_unknown)?;
        Some(
            text[..offset].rfind("\n---").unwrap_or(0)
                ..text[offset..]
                    .find("\n---")
                    .map_or(text.len(), |at| offset + at),
        )
    }

    fn error(&self, error: ParseError) -> (ParseError, String) {
        let line = self
            .parsed
            .line_range(self.parsed.line_index(error.span.start as usize));
        let at = (error.span.start as usize).min(self.output.str.len().saturating_sub(1));
        let end = self.output.str.ceil_char_boundary(at + 1);
        let place = self.place(self.output.str.floor_char_boundary(at)..end, &[]);
        let span = match place.second {
            Some(ValueOrigin::RenderedAt { action, .. }) => action,
            Some(ValueOrigin::MadeFrom(_)) | None => place.span,
        };
        (
            ParseError { span, ..error },
            self.parsed.text[line].trim().into(),
        )
    }

    /// Marks the value to which an unknown line belongs. False if that would lose too much, so that the
    /// whole object must count as uncertain.
    fn mark_unknown(&self, node: &mut Node, line: &Range<usize>, depth: usize) -> bool {
        let indent = self.column(line.start);
        let before = node
            .children()
            .partition_point(|it| (it.key_span.start as usize) < line.start);
        let holds_line = |child: &Node| {
            let column = self.column(child.key_span.start as usize);
            if node.is_list() {
                column <= indent
            } else {
                column < indent || (column == indent && child.is_null())
            }
        };
        if let Some(index) = before
            .checked_sub(1)
            .filter(|&index| holds_line(&node.children()[index]))
        {
            return self.mark_unknown(&mut node.children_mut()[index], line, depth + 1);
        }
        let unknown = Node {
            unknown: true,
            ..Node::string(
                &self.output.str[line.clone()],
                Span::new(FileId::default(), line.clone()),
            )
        };
        let holds_identity = depth == 0
            || node.key.is_empty()
            || matches!(node.key.as_str(), "metadata" | "spec" | "template");
        if node.is_list() {
            node.edit_children(|items| items.insert(before, unknown));
        } else if node.is_map() && holds_identity {
            return false;
        } else {
            node.assign(Node {
                key_span: node.key_span,
                ..unknown
            });
        }
        true
    }

    /// `None` if it is unknown whether the document is there at all.
    fn relocate_document(&self, mut document: RenderedDocument) -> Option<RenderedDocument> {
        let mut root = std::mem::take(&mut document.root);
        let first = self.place(root.entry("kind").unwrap_or(&root).key_span.range(), &[]);
        if first.guard.is_some() || (first.is_unknown && !root.is_collection()) {
            return None;
        }
        let start = self.place(root.key_span.range(), &[]);
        let known = |span: Span| {
            Some(self.key_place(span))
                .filter(|it| !it.is_unknown)
                .map(|it| it.span)
        };
        document.repeated_keys = document
            .repeated_keys
            .iter()
            .filter_map(|&(a, b)| known(a).zip(known(b)))
            .collect();
        self.relocate(&mut root, None, &[], &mut document);
        // The template that renders the document tells it from others, whichever helper writes it.
        root.span = start
            .actions
            .first()
            .map_or(root.key_span, |&at| self.action(at));
        Some(RenderedDocument { root, ..document })
    }

    /// `outer` are the actions that the nearest key came through.
    fn relocate(
        &self,
        node: &mut Node,
        key: Option<Place>,
        outer: &[Span],
        document: &mut RenderedDocument,
    ) {
        let start = key.unwrap_or_else(|| self.key_place(node.key_span));
        let actions = if node.key.is_empty() && !node.is_map() {
            outer
        } else {
            &start.actions
        };
        document
            .origins
            .extend(start.second.map(|it| (start.span, it)));
        if start.guard.is_some() {
            document.is_uncertain |= start.guard == Some(true) && !node.key.is_empty();
            return node.assign(Node::masked(start.span));
        }
        if node.key == "values" && node.style == Style::Literal {
            let mut roots = yaml::parse_embedded(node, &self.parsed).unwrap_or_default();
            roots
                .iter_mut()
                .for_each(|root| self.relocate(root, None, actions, document));
            document.inline_values.extend(
                node.text()
                    .filter(|_| !roots.is_empty())
                    .map(|text| (text.into(), roots)),
            );
        }
        let written = node.span.range();
        (node.key_span, node.span) = (start.span, start.span);
        if node.is_collection() {
            let is_map = node.is_map();
            for child in node.children_mut() {
                let key = is_map.then(|| self.key_place(child.key_span));
                if key
                    .as_ref()
                    .is_some_and(|it| it.is_unknown && it.guard.is_none())
                    && !yaml::is_placeholder(&child.key)
                {
                    child.key = unknown_name(child.key.as_str()).into();
                }
                self.relocate(child, key, actions, document);
            }
            return;
        }
        if written.is_empty() {
            node.span.start = node.span.end;
            return;
        }
        let place = self.place(written.clone(), actions);
        let second = place.second.map(|second| match second {
            ValueOrigin::RenderedAt { action, is_bare } => {
                let is_boolean = yaml::resolve_plain(self.store.text(place.span))
                    .is_some_and(|it| matches!(it, Yaml::Bool(..)));
                ValueOrigin::RenderedAt {
                    action,
                    is_bare: is_bare && node.style == Style::Plain && !is_boolean,
                }
            }
            other => other,
        });
        document.origins.extend(second.map(|it| (place.span, it)));
        node.span = place.span;
        if node.key.is_empty() {
            node.key_span = place.span;
        }
        if !place.is_literal || node.style == Style::Literal {
            node.style = place
                .style
                .filter(|it| *it != Style::Literal)
                .unwrap_or(Style::Derived);
        }
        if place.is_unknown && !node.unknown {
            node.unknown = true;
            if !node.text().is_some_and(yaml::is_placeholder) {
                node.value = Yaml::Str(unknown_name(&self.output.str[written]).into());
            }
        }
    }

    /// A key belongs to the innermost template that writes it.
    fn key_place(&self, key: Span) -> Place {
        self.place_of(key.range(), None)
    }

    fn place(&self, range: Range<usize>, key_actions: &[Span]) -> Place {
        self.place_of(range, Some(key_actions))
    }

    /// A value belongs to the template that writes its key, so a name from a helper points at the `include`.
    fn place_of(&self, range: Range<usize>, key_actions: Option<&[Span]>) -> Place {
        let mut place = Place {
            span: self.fallback,
            ..Place::default()
        };
        let mut ends: [Option<(Source, Vec<Span>)>; 2] = [None, None];
        let mut input = None;
        self.output.visit(range.clone(), &mut |leaf| {
            place.is_unknown |= leaf.guard.is_some() || matches!(leaf.source, Source::Unknown);
            place.guard = if leaf.range.start == 0 {
                leaf.guard
            } else {
                place.guard
            };
            let text = self
                .output
                .str
                .get(range.start + leaf.range.start..range.start + leaf.range.end)
                .unwrap_or_default();
            let is_syntax = matches!(leaf.source, Source::Syntax)
                || text.bytes().all(|it| b"\"' \n".contains(&it));
            if let Source::Value(it) | Source::Encoded(it) | Source::Computed(Some(it)) =
                leaf.source
            {
                input = input.or(Some(it.value));
            }
            if !is_syntax
                || leaf.range.len() == range.len()
                || (leaf.range.end == range.len() && ends[0].is_none())
            {
                ends[usize::from(ends[0].is_some())] = Some((leaf.source, leaf.actions.to_vec()));
            }
        });
        let [Some((first, actions)), last] = ends else {
            return place;
        };
        let shared = |other: &[Span]| {
            actions
                .iter()
                .zip(other)
                .take_while(|(a, b)| a == b)
                .count()
        };
        let depth = key_actions
            .map_or(actions.len(), shared)
            .min(last.as_ref().map_or(usize::MAX, |(_, it)| shared(it)));
        let at_depth = |source: Source, actions: &[Span]| match (actions.get(depth), source) {
            (None, Source::Literal(span)) => span,
            (action, _) => action
                .or(actions.last())
                .map_or(self.fallback, |&at| self.action(at)),
        };
        place.span = at_depth(first, &actions);
        let action = place.span;
        match (first, last) {
            (Source::Value(origin) | Source::Encoded(origin), None) => {
                (place.span, place.style) = (origin.value, Some(origin.style));
                place.second = Some(ValueOrigin::RenderedAt {
                    action,
                    is_bare: matches!(first, Source::Value(_)),
                });
            }
            (Source::Key(origin), None) => {
                place.span = origin.key;
                place.second = Some(ValueOrigin::RenderedAt {
                    action,
                    is_bare: false,
                });
            }
            (Source::Literal(_), None) if depth == actions.len() => place.is_literal = true,
            (Source::Literal(span), None) => place.second = Some(ValueOrigin::MadeFrom(span)),
            (_, last) => {
                let end = last.map(|(source, actions)| at_depth(source, &actions));
                let is_close = |end: &Span| {
                    end.file == action.file
                        && (action.end..action.end + LONGEST_LABEL).contains(&end.end)
                };
                place.span.end = end.filter(is_close).map_or(action.end, |it| it.end);
                place.second = input.map(ValueOrigin::MadeFrom);
            }
        }
        Place { actions, ..place }
    }

    fn action(&self, inside: Span) -> Span {
        action_span(&self.store.file(inside.file).source.text, inside)
    }
}

/// A value from several actions gets one label for all of them if they are this close, in bytes.
const LONGEST_LABEL: u32 = 200;

/// A tree as Helm holds it, with every number a float. `is_unknown` says which placeholders are unknown.
pub fn from_node<'a>(
    heap: &'a Heap,
    node: &Node,
    is_unknown: &dyn Fn(&Node) -> bool,
) -> Outcome<Value<'a>> {
    heap.spend_bytes(size_of::<Origin>() + size_of::<Source>())?;
    let origin = heap.keep(Origin {
        value: node.head(),
        key: node.key_span,
        style: node.style,
        ..Origin::NOWHERE
    });
    let data = match &node.value {
        _ if node.is_masked() => Value::unknown(heap, node.span).data,
        Yaml::Str(text) if node.unknown && is_unknown(node) => Data::Unknown(heap.str(text)?),
        Yaml::Str(text) => return Ok(Value::written(heap, heap.str(text)?, origin)),
        Yaml::Null => Data::Nil,
        Yaml::Bool(truth, _) => Data::Bool(*truth),
        Yaml::Int(number) => Data::Float(*number as f64),
        Yaml::Float(number) => Data::Float(*number),
        Yaml::List(items) => {
            let items: Vec<_> = items
                .iter()
                .map(|it| from_node(heap, it, is_unknown))
                .collect::<Outcome<_>>()?;
            Data::List(heap.slice(&items)?)
        }
        Yaml::Map(entries) => {
            let entry = |it: &Node| Ok((heap.str(&it.key)?, from_node(heap, it, is_unknown)?));
            Data::Map(Map::of(
                heap,
                entries.iter().map(entry).collect::<Outcome<Vec<_>>>()?,
            )?)
        }
    };
    Ok(Value {
        data,
        origin: Some(origin),
    })
}
