//! Builds the outline's nodes, line by line. Indentation decides which node a line belongs to.

use std::ops::Range;

use crate::source::{FileId, Span};
use crate::yaml::{Node, Style, Value};

/// This character is inserted at the cursor, so that a place where nothing is typed yet has a word
/// too.
pub const CURSOR_MARK: char = '\0';
/// The deepest nesting that is read.
const MOST_LEVELS: usize = 128;

pub struct Scanner<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    /// The offset at which the document starts in its file.
    start: usize,
    /// The offset in `text` at which [`CURSOR_MARK`] was inserted, if it was.
    mark: Option<usize>,
    /// The entries and items that later lines may add to, outermost first.
    open: Vec<OpenNode>,
}

/// A map entry or a list item whose end has not been reached yet.
struct OpenNode {
    /// The column of the key or the dash. The root has no column.
    column: Option<usize>,
    is_item: bool,
    node: Node,
    children: Vec<Node>,
    has_keys: bool,
}

impl<'a> Scanner<'a> {
    /// Scans `text`, which is the document that begins at the offset `start` of its file.
    pub fn for_document(file: FileId, text: &'a str, start: usize, mark: Option<usize>) -> Self {
        Scanner {
            file,
            text,
            at: 0,
            start,
            mark,
            open: Vec::new(),
        }
    }

    /// Scans the text of a whole file, from the end of `key` on.
    pub fn after_key(text: &'a str, key: Span) -> Self {
        Scanner {
            at: key.range().end,
            ..Scanner::for_document(key.file, text, 0, None)
        }
    }

    pub fn document(&mut self) -> Node {
        self.push(None, false, Node::default());
        while self.at < self.text.len() {
            let line_start = self.at;
            self.line(line_start);
            self.at = (self.line_end() + 1).min(self.text.len());
        }
        self.close_while(|_| true);
        self.open.pop().map(finish).unwrap_or_default()
    }

    fn line(&mut self, line_start: usize) {
        self.skip_spaces();
        let mut is_after_dash = false;
        while self.rest().starts_with('-')
            && self.is_blank_at(self.at + 1)
            && self.open.len() < MOST_LEVELS
        {
            let column = Some(self.at - line_start);
            self.close_while(|open| {
                open.column > column || (open.column == column && open.is_item)
            });
            let dash = self.span(self.at..self.at + 1);
            self.push(
                column,
                true,
                Node {
                    key_span: dash,
                    span: dash,
                    ..Node::default()
                },
            );
            self.at += 1;
            is_after_dash = true;
            self.skip_spaces();
        }
        if self.rest().starts_with("{{") && !is_after_dash {
            return self.skip_action();
        }
        // A block scalar in this list is a patch, whose lines are read as those of the item.
        if is_after_dash
            && self.rest().starts_with(['|', '>'])
            && matches!(&self.open[..], [.., list, _] if list.node.key == "patchesStrategicMerge")
        {
            return;
        }
        let column = self.at - line_start;
        let Some(first) = self.value(column.saturating_sub(2), false) else {
            return;
        };
        let has_colon = !first.is_collection() && self.take_colon();
        if !has_colon && (is_after_dash || (first.is_collection() && self.open.len() == 1)) {
            return self.assign(first);
        }
        self.close_while(|open| open.column >= Some(column));
        if first.is_collection() {
            return self.assign(first);
        }
        if self.open.len() >= MOST_LEVELS {
            return;
        }
        let entry = entry_of(&first);
        // An inline patch, and a chart's values in a string, are documents of their own.
        let holds_yaml = matches!(entry.key.as_str(), "patch" | "values" | "values.yaml");
        let is_patch = entry.key == "patch";
        self.push(Some(column), false, entry);
        self.skip_spaces();
        // A patch on one line is JSON between single quotes.
        if is_patch
            && ["'[", "'{\""]
                .iter()
                .any(|start| self.rest().starts_with(start))
        {
            self.at += 1;
        }
        if has_colon && self.rest().starts_with(['|', '>']) {
            while !holds_yaml
                && self
                    .next_indentation()
                    .is_some_and(|indentation| indentation > column)
            {
                self.at = self.line_end() + 1;
            }
        } else if has_colon && let Some(value) = self.value(column, false) {
            self.assign(value);
        }
    }

    /// Reads a scalar, or a collection in brackets whose lines are indented past `column`. Anchors
    /// and tags are skipped.
    fn value(&mut self, column: usize, is_in_flow: bool) -> Option<Node> {
        while self.rest().starts_with(['&', '!']) {
            self.at += self
                .rest()
                .find(char::is_whitespace)
                .unwrap_or(self.rest().len());
            self.skip_spaces();
        }
        if self.rest().starts_with(['{', '[']) && !self.rest().starts_with("{{") {
            let is_whole_document = self.open.len() == 1;
            return Some(self.flow((!is_whole_document).then_some(column), 0));
        }
        self.scalar(is_in_flow)
    }

    /// Reads a map or a list that is written in brackets, which YAML calls flow style.
    fn flow(&mut self, column: Option<usize>, depth: usize) -> Node {
        let start = self.at;
        let is_map = self.rest().starts_with('{');
        let mut children: Vec<Node> = Vec::new();
        let mut awaits_value = false;
        self.at += 1;
        loop {
            self.skip_spaces();
            let Some(next) = self.rest().chars().next() else {
                break;
            };
            let mut word = match next {
                // A bracket that is still open ends where its block does.
                '\n' | '\r' | '#'
                    if self
                        .next_indentation()
                        .is_none_or(|indentation| Some(indentation) <= column) =>
                {
                    break;
                }
                '\n' | '\r' | '#' => {
                    self.at = self.line_end() + 1;
                    continue;
                }
                '}' | ']' => {
                    self.at += 1;
                    break;
                }
                '{' | '[' if !self.rest().starts_with("{{") && depth < MOST_LEVELS => {
                    self.flow(column, depth + 1)
                }
                _ => match self.scalar(true) {
                    Some(word) => word,
                    None => {
                        self.at += next.len_utf8();
                        awaits_value = false;
                        continue;
                    }
                },
            };
            let has_colon = !word.is_collection() && self.take_colon();
            match children.last_mut() {
                Some(entry) if awaits_value && !has_colon => {
                    entry.value = word.value;
                    entry.span = word.span;
                    entry.style = word.style;
                }
                _ if is_map => children.push(entry_of(&word)),
                _ => {
                    word.key_span = word.span;
                    children.push(word);
                }
            }
            awaits_value = has_colon;
        }
        let value = if is_map {
            Value::Map(children.into())
        } else {
            Value::List(children.into())
        };
        Node {
            value,
            span: self.span(start..self.at),
            style: Style::Delimited,
            ..Node::default()
        }
    }

    pub fn scalar(&mut self, is_in_flow: bool) -> Option<Node> {
        let start = self.at;
        let quote = self
            .rest()
            .chars()
            .next()
            .filter(|character| matches!(character, '"' | '\''));
        self.at += usize::from(quote.is_some());
        let mut end = self.at;
        let mut is_closed = false;
        while let Some(next) = self
            .rest()
            .chars()
            .next()
            .filter(|character| !matches!(character, '\n' | '\r'))
        {
            let is_comment = next == '#' && (self.at == start || self.at > end);
            let ends_plain = is_comment
                || (next == ':' && self.is_blank_at(self.at + 1))
                || (is_in_flow && matches!(next, ',' | '[' | ']' | '{' | '}'));
            if self.rest().starts_with("{{") {
                self.skip_action();
            } else if quote.is_none() && ends_plain {
                break;
            } else {
                let is_escape = quote == Some('"')
                    && ["\\\"", "\\\\"]
                        .iter()
                        .any(|escape| self.rest().starts_with(escape));
                self.at += next.len_utf8() + usize::from(is_escape);
                is_closed = Some(next) == quote;
            }
            if !matches!(next, ' ' | '\t') {
                end = self.at;
            }
            if is_closed {
                break;
            }
        }
        // A string without its closing quote ends at the cursor. Otherwise it would take the rest
        // of the line with it.
        if let Some(mark) = self
            .mark
            .filter(|mark| quote.is_some() && !is_closed && (start..end).contains(mark))
        {
            end = mark + 1;
            self.at = end;
        }
        let inner = &self.text[start + usize::from(quote.is_some())..end - usize::from(is_closed)];
        let value = Value::Str(inner.replace(CURSOR_MARK, "").into());
        let span = self.span(start..end);
        let style = if quote.is_some() {
            Style::Delimited
        } else {
            Style::Plain
        };
        (end > start).then(|| Node {
            value,
            span,
            style,
            ..Node::default()
        })
    }

    /// Skips a template action, `{{ ... }}`. An action that is still open ends at the next action,
    /// or else with its line.
    fn skip_action(&mut self) {
        let inside = &self.rest()[2..];
        let inside = &inside[..inside.find("{{").unwrap_or(inside.len())];
        let on_this_line = || inside.find(['\n', '\r']).unwrap_or(inside.len());
        self.at += 2 + inside.find("}}").map_or_else(on_this_line, |at| at + 2);
    }

    pub fn take_colon(&mut self) -> bool {
        self.skip_spaces();
        let has_colon = self.rest().starts_with(':');
        self.at += usize::from(has_colon);
        has_colon
    }

    /// Gives the indentation of the next line, or `None` on the last line. A line that is blank or
    /// closes a bracket counts as endlessly indented, so that it ends no block.
    fn next_indentation(&self) -> Option<usize> {
        let line = self.text.get(self.line_end() + 1..)?;
        let content = line.trim_start_matches([' ', '\t']);
        Some(if content.starts_with(['\n', '\r', '}', ']']) {
            usize::MAX
        } else {
            line.len() - content.len()
        })
    }

    fn push(&mut self, column: Option<usize>, is_item: bool, node: Node) {
        self.open.push(OpenNode {
            column,
            is_item,
            node,
            children: Vec::new(),
            has_keys: false,
        });
    }

    /// Sets the value of the innermost open node.
    fn assign(&mut self, value: Node) {
        if let Some(OpenNode { node, .. }) = self.open.last_mut() {
            node.value = value.value;
            node.span = value.span;
            node.style = value.style;
        }
    }

    /// Moves each innermost open node into its parent, for as long as `is_done` holds. The root
    /// stays open.
    fn close_while(&mut self, is_done: impl Fn(&OpenNode) -> bool) {
        while let Some(done) = self
            .open
            .pop_if(|open| open.column.is_some() && is_done(open))
        {
            if let Some(parent) = self.open.last_mut() {
                parent.has_keys |= !done.is_item;
                parent.children.push(finish(done));
            }
        }
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn line_end(&self) -> usize {
        self.at + self.rest().find(['\n', '\r']).unwrap_or(self.rest().len())
    }

    pub fn skip_spaces(&mut self) {
        self.at = self.text.len() - self.rest().trim_start_matches([' ', '\t']).len();
    }

    /// Tells whether whitespace or the end of the text is at `at`. The cursor counts as a space,
    /// since a value may be asked for right after its colon.
    fn is_blank_at(&self, at: usize) -> bool {
        self.text[at..]
            .chars()
            .next()
            .is_none_or(|character| character.is_whitespace() || character == CURSOR_MARK)
    }

    /// Converts a range of the scanned text to a span of the file, which has no cursor mark.
    fn span(&self, range: Range<usize>) -> Span {
        let in_file =
            |at: usize| self.start + at - usize::from(self.mark.is_some_and(|mark| mark < at));
        Span::new(self.file, in_file(range.start)..in_file(range.end))
    }
}

fn entry_of(word: &Node) -> Node {
    let key = word.text().unwrap_or_default().into();
    Node {
        key,
        key_span: word.span,
        span: word.span,
        ..Node::default()
    }
}

/// Turns the children of a node into its value, unless the node has a value already.
fn finish(open: OpenNode) -> Node {
    let OpenNode {
        mut node,
        children,
        has_keys,
        ..
    } = open;
    if node.is_null()
        && let Some(first) = children.first()
        && let Some(last) = children.last()
    {
        node.span = Span {
            start: first.key_span.start,
            end: last.span.end,
            ..last.span
        };
        node.style = Style::Plain;
        node.value = if has_keys {
            Value::Map(children.into())
        } else {
            Value::List(children.into())
        };
    }
    node
}
