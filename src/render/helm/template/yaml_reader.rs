//! Reads a template's output as YAML, and moves each node's span from the output to the template
//! text or the value that made it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::origins::{FieldId, ValueOrigin, ValueOrigins};
use super::places::{Place, PlaceFinder};
use super::text::Text;
use super::unknown::{UNKNOWN_MARK, unknown_name};
use crate::load::Store;
use crate::source::{FileId, Origin as FileOrigin, SourceFile, Span, line_start};
use crate::yaml::{self, Node, ParseError, ParseProblem, Step, Style, Value as Yaml};

#[derive(Default)]
pub struct Documents {
    pub documents: Vec<RenderedDocument>,
    /// Each syntax error, with the line of output that does not parse.
    pub errors: Vec<(ParseError, String)>,
    /// Something unknown may stand for further documents.
    pub is_incomplete: bool,
}

pub struct RenderedDocument {
    pub root: Node,
    /// Something unknown may add fields.
    pub is_uncertain: bool,
    pub repeated_keys: Vec<(Span, Span)>,
    /// The second place of each value that has one, keyed by the span of its node or of its key.
    pub origins: ValueOrigins,
    /// The text of each `values: |` block, with its parsed documents. An Argo CD Application has
    /// such a block.
    pub inline_values: Vec<(String, Vec<Node>)>,
}

struct Reader<'r, 'a> {
    store: &'r Store,
    places: PlaceFinder<'a>,
    output: Text<'a>,
    /// The text that was parsed, which is the output with its lines of unknown text blanked.
    text: &'r str,
    /// The same text with its lines, which only errors and embedded documents need.
    file: OnceCell<SourceFile>,
}

impl Documents {
    /// Reads a piece of a template's output. Text such as `${VAR}` counts as unknown there too.
    pub fn of_template(store: &Store, output: Text, fallback: Span) -> Documents {
        let (text, unknown_lines) = without_unknown_lines(output);
        let parsed = yaml::parse(FileId::default(), &text, true);
        Documents::read(store, output, fallback, &text, unknown_lines, parsed)
    }

    /// Reads the argument of `fromYaml`. If a document ends early, `fromYaml` takes the part before
    /// that point.
    pub fn of_argument(store: &Store, output: Text) -> Documents {
        let (text, unknown_lines) = without_unknown_lines(output);
        let mut parsed = yaml::parse(FileId::default(), &text, false);
        parsed
            .errors
            .retain(|error| !matches!(error.problem, ParseProblem::EndsEarly(_)));
        if let Some(last) = parsed.documents.last_mut() {
            drop_added_line_break(&mut last.root, &text);
        }
        Documents::read(store, output, Span::NOWHERE, &text, unknown_lines, parsed)
    }

    fn read(
        store: &Store,
        output: Text,
        fallback: Span,
        text: &str,
        unknown_lines: Vec<Range<usize>>,
        parsed: yaml::Parsed,
    ) -> Documents {
        let reader = Reader {
            store,
            places: PlaceFinder { output, fallback },
            output,
            text,
            file: OnceCell::new(),
        };
        let mut result = Documents::default();
        for error in parsed.errors {
            // The unknown text may be what the document lacks.
            match reader
                .document_at(error.span.start as usize)
                .filter(|range| reader.places.place(range.clone(), &[]).is_unknown)
            {
                Some(_) => result.is_incomplete = true,
                None => result.errors.push(reader.error(error)),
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
                origins: ValueOrigins::default(),
                inline_values: Vec::new(),
            };
            let own = reader
                .document_at(document.root.span.start as usize)
                .unwrap_or_default();
            while let Some(line) = unknown_lines.next_if(|line| line.start < own.end) {
                result.is_incomplete |= line.start < own.start || reader.column(line.start) == 0;
                if own.contains(&line.start) && !reader.mark_unknown(&mut document.root, &line, 0) {
                    document.is_uncertain = true;
                }
            }
            match reader.relocate_document(document) {
                Some(document) => result.documents.push(document),
                None => result.is_incomplete = true,
            }
        }
        result.is_incomplete |= unknown_lines.next().is_some();
        result
    }
}

/// The parser ends every text with a line break, as kubectl does. `fromYaml` does not, which shows
/// in a block scalar that runs to the end of the text.
fn drop_added_line_break(root: &mut Node, text: &str) {
    let last_line = text.rsplit('\n').next().unwrap_or_default().trim_start();
    let mut last = root;
    while !last.children().is_empty() {
        let index = last.children().len() - 1;
        last = &mut last.children_mut()[index];
    }
    if let Yaml::Str(scalar) = &mut last.value
        && !last_line.is_empty()
        && scalar
            .strip_suffix('\n')
            .is_some_and(|rest| rest.ends_with(last_line))
    {
        scalar.pop();
    }
}

/// Blanks each line that is only unknown text, and gives the new text with the ranges of those
/// lines. Such a line may stand for entries of a map or items of a list, so it cannot be parsed.
fn without_unknown_lines(output: Text<'_>) -> (Cow<'_, str>, Vec<Range<usize>>) {
    let mut lines = Vec::new();
    if !output.has_unknown {
        return (output.str.into(), lines);
    }
    let mut text = String::with_capacity(output.str.len());
    for line in output.str.split_inclusive('\n') {
        let content = line.trim();
        let is_name = |suffix: &str| suffix.len() == "00000000__".len() && suffix.ends_with("__");
        if content
            .strip_prefix(UNKNOWN_MARK)
            .is_some_and(|rest| rest.split(UNKNOWN_MARK).all(is_name))
        {
            let start = text.len() + line.len() - line.trim_start().len();
            lines.push(start..start + content.len());
            // An empty line keeps every offset, and cannot change a block scalar's indentation.
            text.extend(std::iter::repeat_n('\n', line.len()));
        } else {
            text += line;
        }
    }
    (text.into(), lines)
}

impl Reader<'_, '_> {
    fn file(&self) -> &SourceFile {
        self.file.get_or_init(|| {
            SourceFile::new(Default::default(), self.text.into(), FileOrigin::Stream)
        })
    }

    fn column(&self, offset: usize) -> usize {
        offset - line_start(self.output.str, offset)
    }

    /// Gives the range between the `---` separators around `offset`. Gives `None` if the output
    /// holds nothing unknown.
    fn document_at(&self, offset: usize) -> Option<Range<usize>> {
        if !self.output.has_unknown {
            return None;
        }
        let text = self.output.str;
        Some(
            text[..offset].rfind("\n---").unwrap_or(0)
                ..text[offset..]
                    .find("\n---")
                    .map_or(text.len(), |at| offset + at),
        )
    }

    fn error(&self, error: ParseError) -> (ParseError, String) {
        // An unclosed bracket is noticed at the end of the output, which is often the blank line
        // after an `end`. The last text before it is nearer to the mistake.
        let last = self.output.str.trim_end().len().saturating_sub(1);
        let at = (error.span.start as usize).min(last);
        let line = self.file().line_range(self.file().line_index(at));
        let end = self.output.str.ceil_char_boundary(at + 1);
        let place = self
            .places
            .place(self.output.str.floor_char_boundary(at)..end, &[]);
        let span = match place.second {
            Some(ValueOrigin::RenderedAt { action, .. }) => action,
            Some(ValueOrigin::MadeFrom(_)) | None => place.span,
        };
        (ParseError { span, ..error }, self.text[line].trim().into())
    }

    /// Marks as unknown the value to which an unknown line belongs. Gives false if that would lose
    /// too much, in which case the whole object must count as uncertain.
    fn mark_unknown(&self, node: &mut Node, line: &Range<usize>, depth: usize) -> bool {
        let indent = self.column(line.start);
        let before = node
            .children()
            .partition_point(|child| (child.key_span.start as usize) < line.start);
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

    /// Moves the spans of a whole document. Gives `None` if it is unknown whether the document is
    /// rendered at all.
    fn relocate_document(&self, mut document: RenderedDocument) -> Option<RenderedDocument> {
        let mut root = std::mem::take(&mut document.root);
        let first = self
            .places
            .place(root.entry("kind").unwrap_or(&root).key_span.range(), &[]);
        if first.guard.is_some() || (first.is_unknown && !root.is_collection()) {
            return None;
        }
        let start = self.places.place(root.key_span.range(), &[]);
        for (dropped, winning) in std::mem::take(&mut document.repeated_keys) {
            let dropped = self.places.key_place(dropped);
            let winning = self.places.key_place(winning);
            if dropped.is_unknown || winning.is_unknown {
                continue;
            }
            document.repeated_keys.push((dropped.span, winning.span));
            if let Some(origin) = dropped.second {
                document
                    .origins
                    .add(dropped.span, FieldId::default(), origin);
            }
        }
        self.relocate(&mut root, FieldId::default(), None, &[], &mut document);
        // The root points at the template that renders the document, even if a helper writes the
        // text. That is what tells this document from others.
        root.span = start.actions.first().copied().unwrap_or(root.key_span);
        Some(RenderedDocument { root, ..document })
    }

    /// Moves the spans of a node and of all below it. `outer` holds the actions that the nearest
    /// key came through.
    fn relocate(
        &self,
        node: &mut Node,
        field: FieldId,
        key: Option<Place>,
        outer: &[Span],
        document: &mut RenderedDocument,
    ) {
        let start = key.unwrap_or_else(|| self.places.key_place(node.key_span));
        let actions = if node.key.is_empty() && !node.is_map() {
            outer
        } else {
            &start.actions[..]
        };
        // An item of a list has no key, so its start is a part of its value.
        if let Some(origin) = start
            .second
            .filter(|_| !node.key.is_empty() || node.is_collection())
        {
            document.origins.add(start.span, field, origin);
        }
        if start.guard.is_some() {
            document.is_uncertain |= start.guard == Some(true) && !node.key.is_empty();
            return node.assign(Node::unknown_at(start.span));
        }
        if node.key == "values" && node.style == Style::Literal {
            let mut roots = yaml::parse_embedded(node, self.file()).unwrap_or_default();
            for root in &mut roots {
                self.relocate(root, field, None, actions, document);
            }
            if let Some(text) = node.text()
                && !roots.is_empty()
            {
                document.inline_values.push((text.into(), roots));
            }
        }
        let written = node.span.range();
        node.key_span = start.span;
        node.span = start.span;
        if node.is_collection() {
            let is_map = node.is_map();
            for (index, child) in node.children_mut().iter_mut().enumerate() {
                let key = is_map.then(|| self.places.key_place(child.key_span));
                if key
                    .as_ref()
                    .is_some_and(|place| place.is_unknown && place.guard.is_none())
                    && !yaml::is_placeholder(&child.key)
                {
                    child.key = unknown_name(child.key.as_str()).into();
                }
                let step = if is_map {
                    Step::Key(child.key)
                } else {
                    Step::Index(index)
                };
                self.relocate(child, field.below(&step), key, actions, document);
            }
            return;
        }
        if written.is_empty() {
            node.span.start = node.span.end;
            return;
        }
        let place = self.places.place(written.clone(), actions);
        let second = place.second.map(|second| match second {
            ValueOrigin::RenderedAt {
                action,
                is_bare,
                identity,
            } => {
                let is_boolean = || {
                    yaml::resolve_plain(self.store.text(place.span))
                        .is_some_and(|scalar| matches!(scalar, Yaml::Bool(..)))
                };
                ValueOrigin::RenderedAt {
                    action,
                    is_bare: is_bare && node.style == Style::Plain && !is_boolean(),
                    identity,
                }
            }
            other => other,
        });
        if let Some(origin) = second {
            document.origins.add(place.span, field, origin);
        }
        node.span = place.span;
        if node.key.is_empty() {
            node.key_span = place.span;
        }
        if !place.is_literal || node.style == Style::Literal {
            node.style = place
                .style
                .filter(|style| *style != Style::Literal)
                .unwrap_or(Style::Derived);
        }
        if place.is_unknown && !node.unknown {
            node.unknown = true;
            if !node.text().is_some_and(yaml::is_placeholder) {
                node.value = Yaml::Str(unknown_name(&self.output.str[written]).into());
            }
        }
    }
}
