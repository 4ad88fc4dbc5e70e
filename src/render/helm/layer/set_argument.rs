//! Reads the argument of `--set` and of its relatives, with the grammar of Helm's `strvals`.

use std::ops::Range;

use crate::render::helm::template::UNKNOWN_MARK;
use crate::render::{Cause, Unrendered};
use crate::source::Span;
use crate::yaml::{Node, Step, Style, Value};

/// The largest list index in a path. Helm allows more, but no real list is this long, and every
/// item before the index has to be created.
const LARGEST_INDEX: usize = 1000;
/// The most keys and indexes in a path. Helm allows 31 keys.
const MOST_STEPS: usize = 64;
const MOST_KEYS: usize = 31;

/// How a flag reads its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SetFlag {
    Json,
    /// This is `--set`, whose text may become a number, a boolean or null.
    Typed,
    String,
    Literal,
}

/// Tells where a range of an argument is written, and how.
pub type Locate<'a> = &'a dyn Fn(Range<usize>) -> (Span, Style);

pub struct SetArgument<'a> {
    flag: SetFlag,
    text: &'a str,
    locate: Locate<'a>,
    position: usize,
}

impl<'a> SetArgument<'a> {
    pub fn new(flag: SetFlag, text: &'a str, locate: Locate<'a>) -> Self {
        SetArgument {
            flag,
            text,
            locate,
            position: 0,
        }
    }

    /// Gives each path with its value. An empty path stands for a JSON object, which is merged as a
    /// values file is.
    pub fn assignments(mut self) -> Result<Vec<(Vec<Step>, Node)>, Unrendered> {
        if self.flag == SetFlag::Json && self.text.trim_start().starts_with('{') {
            let object = self.json()?;
            if !self.rest().is_empty() {
                return Err(self.refusal("text follows the JSON object"));
            }
            return Ok(vec![(Vec::new(), object)]);
        }
        let mut assignments = Vec::new();
        while !self.rest().is_empty() {
            let start = self.position;
            let Some(path) = self.path()? else { break };
            let key_span = (self.locate)(start..self.position - 1).0;
            let value = match self.flag {
                SetFlag::Json => self.json()?,
                SetFlag::Literal => self.scalar(&[]).0,
                _ => self.value(&[','])?,
            };
            assignments.extend(self.assignment(path, Node { key_span, ..value })?);
        }
        Ok(assignments)
    }

    /// Reads `PATH=VALUE` as one assignment, in which a comma outside a list is a part of the value.
    pub fn only_assignment(mut self) -> Result<Option<(Vec<Step>, Node)>, Unrendered> {
        let Some(path) = self.path()? else {
            return Ok(None);
        };
        let value = self.value(&[])?;
        self.assignment(path, value)
    }

    fn assignment(
        &self,
        mut path: Vec<Step>,
        value: Node,
    ) -> Result<Option<(Vec<Step>, Node)>, Unrendered> {
        let find_key = |test: fn(&str) -> bool| {
            path.iter()
                .position(|step| matches!(step, Step::Key(key) if test(key)))
        };
        // Helm drops the value of an empty key.
        if find_key(str::is_empty).is_some() {
            return Ok(None);
        }
        match find_key(|key| key.contains(UNKNOWN_MARK)) {
            None => Ok(Some((path, value))),
            Some(0) => Err(self.unknown()),
            // An unknown key may be any key of its map.
            Some(position) => {
                path.truncate(position);
                Ok(Some((path, Node::unknown_at(value.key_span))))
            }
        }
    }

    /// Reads a path and the `=` after it. Gives `None` if the text ends after a dot or an index,
    /// which Helm passes over.
    fn path(&mut self) -> Result<Option<Vec<Step>>, Unrendered> {
        let stops: &[char] = if self.flag == SetFlag::Literal {
            &['=', '[', '.']
        } else {
            &['=', '[', '.', ',']
        };
        let mut path = Vec::new();
        for _ in 0..MOST_KEYS {
            let (key, mut stop) = self.until(stops);
            match stop {
                None if key.is_empty() => return Ok(None),
                None | Some(',') => return Err(self.refusal("a key has no value")),
                Some(_) => path.push(Step::Key(key.as_str().into())),
            }
            while stop == Some('[') {
                path.push(Step::Index(self.index()?));
                if path.len() > MOST_STEPS {
                    return Err(self.past_bound());
                }
                let stray;
                (stray, stop) = self.until(&['=', '[', '.']);
                if !stray.is_empty() {
                    return Err(self.refusal("text follows an index"));
                }
            }
            match stop {
                Some('=') => return Ok(Some(path)),
                Some(_) => {}
                None => return Ok(None),
            }
        }
        Err(self.past_bound())
    }

    fn index(&mut self) -> Result<usize, Unrendered> {
        let (digits, stop) = self.until(&[']']);
        match digits.parse() {
            Ok(index) if index > LARGEST_INDEX => Err(self.past_bound()),
            Ok(index) if stop.is_some() => Ok(index),
            _ => Err(self.refusal("an index is no number in brackets")),
        }
    }

    /// Reads a list in braces, or else a scalar that ends at one of `stops`.
    fn value(&mut self, stops: &[char]) -> Result<Node, Unrendered> {
        let start = self.position;
        if !self.skip('{') {
            return Ok(self.scalar(stops).0);
        }
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.scalar(&[',', '}']);
            items.push(item);
            match stop {
                Some('}') => break,
                Some(_) => {}
                None => return Err(self.refusal("a list does not end with `}`")),
            }
        }
        let span = (self.locate)(start..self.position).0;
        self.skip(',');
        Ok(Node::derived(Value::List(items.into()), span))
    }

    fn scalar(&mut self, stops: &[char]) -> (Node, Option<char>) {
        let start = self.position;
        let (text, stop) = self.until(stops);
        let (span, style) = (self.locate)(start..self.position - usize::from(stop.is_some()));
        let typed = (self.flag == SetFlag::Typed).then(|| typed_value(&text));
        let node = match typed.flatten() {
            Some(value) => Node::derived(value, span),
            None => Node {
                style,
                unknown: text.contains(UNKNOWN_MARK),
                ..Node::string(text, span)
            },
        };
        (node, stop)
    }

    /// Reads one JSON value, and the comma after it. No value at all is null.
    fn json(&mut self) -> Result<Node, Unrendered> {
        self.skip_spaces();
        let start = self.position;
        let mut json = serde_json::Value::Null;
        if !self.rest().is_empty() && !self.rest().starts_with(',') {
            let mut values = serde_json::Deserializer::from_str(self.rest()).into_iter();
            let Some(Ok(first)) = values.next() else {
                return self.unknown_json();
            };
            json = first;
            self.position += values.byte_offset();
        }
        let node = Node::from_json(&json, (self.locate)(start..self.position).0);
        self.skip_spaces();
        self.skip(',');
        let rewritten = node.rewrite(&mut |scalar| match &scalar.value {
            // Go reads every number in JSON as a float.
            Value::Int(number) => Some(Node::derived(Value::Float(*number as f64), scalar.span)),
            Value::Str(text) if text.contains(UNKNOWN_MARK) => Some(Node {
                unknown: true,
                ..scalar.clone()
            }),
            _ => None,
        });
        Ok(rewritten.unwrap_or(node))
    }

    /// Takes the rest of the text for one unknown value, if an unknown part keeps it from being
    /// JSON and no further assignment can follow.
    fn unknown_json(&mut self) -> Result<Node, Unrendered> {
        if !self.rest().contains(UNKNOWN_MARK) || self.rest().contains('=') {
            return Err(self.refusal("a value is no JSON"));
        }
        let span = (self.locate)(self.position..self.text.len()).0;
        self.position = self.text.len();
        Ok(Node::unknown_at(span))
    }

    /// Reads up to and including the first of `stops` that no backslash escapes.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let mut text = String::new();
        while let Some(letter) = self.next_letter() {
            if stops.contains(&letter) {
                return (text, Some(letter));
            }
            if letter == '\\' && self.flag != SetFlag::Literal {
                text.extend(self.next_letter());
            } else {
                text.push(letter);
            }
        }
        (text, None)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn next_letter(&mut self) -> Option<char> {
        let letter = self.rest().chars().next()?;
        self.position += letter.len_utf8();
        Some(letter)
    }

    fn skip(&mut self, letter: char) -> bool {
        self.rest().starts_with(letter) && self.next_letter().is_some()
    }

    fn skip_spaces(&mut self) {
        self.position = self.text.len() - self.rest().trim_start().len();
    }

    fn span(&self) -> Span {
        (self.locate)(0..self.text.len()).0
    }

    fn unknown(&self) -> Unrendered {
        Unrendered::new(Cause::HiddenValues, self.span())
    }

    /// An unknown part may hold what the text seems to lack, so it gets no reason.
    fn refusal(&self, why: &str) -> Unrendered {
        if self.text.contains(UNKNOWN_MARK) {
            return self.unknown();
        }
        self.unknown()
            .because(format!("Helm refuses this setting, since {why}"))
    }

    fn past_bound(&self) -> Unrendered {
        Unrendered::new(Cause::PastBound, self.span())
            .because("a path has more than 31 keys or 64 steps, or an index above 1,000")
    }
}

/// Gives the value that `--set` makes of the text, or `None` if the text stays a string.
fn typed_value(text: &str) -> Option<Value> {
    match text.to_ascii_lowercase().as_str() {
        "true" => Some(Value::boolean(true)),
        "false" => Some(Value::boolean(false)),
        "null" => Some(Value::Null),
        digits if digits.starts_with('0') && digits != "0" => None,
        digits => digits.parse().ok().map(Value::Int),
    }
}
