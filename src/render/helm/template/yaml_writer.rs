//! Implements `toYaml`.
//!
//! Go's YAML emitter and the one used here are both ports of libyaml's. The text is therefore the
//! same as Helm's to the byte, and so is any checksum that a chart takes of it.

use std::cmp::Ordering;

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};

use super::failure::{Outcome, mistake};
use super::heap::Heap;
use super::print::{float_text, to_text};
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Value};
use crate::source::Span;
use crate::yaml::{self, Node, resolve_plain};

struct EventWriter<'a> {
    heap: &'a Heap,
    events: Vec<Event>,
    /// The source of each key, scalar and empty collection, in the order of the text.
    sources: Vec<Source<'a>>,
}

pub fn to_yaml<'a>(heap: &'a Heap, value: Value<'a>) -> Outcome<Text<'a>> {
    let start = vec![
        Event::stream_start(Encoding::Utf8),
        Event::document_start(None, &[], true),
    ];
    let mut writer = EventWriter {
        heap,
        events: start,
        sources: Vec::new(),
    };
    writer.value(value, 0)?;
    let bytes = emit(writer.events)?;
    let written = String::from_utf8_lossy(&bytes);
    let text = written
        .strip_suffix("\n...\n")
        .or(written.strip_suffix('\n'))
        .unwrap_or(&written);

    // The emitter reports no positions, so they are found by parsing its text again.
    let mut spans = Vec::new();
    match &writer.sources[..] {
        [_] => spans.push(Span::new(Default::default(), 0..text.len())),
        _ => {
            for document in &yaml::parse(Default::default(), text, false).documents {
                collect_leaf_spans(&document.root, &mut spans);
            }
        }
    }
    let mut out = TextBuilder::new(heap);
    let mut copied = 0;
    for (span, source) in spans.into_iter().zip(writer.sources) {
        out.push_syntax(&text[copied..span.start as usize])?;
        out.push_from(&text[span.range()], source)?;
        copied = span.end as usize;
    }
    out.push_syntax(&text[copied..])?;
    Ok(out.finish())
}

fn emit(events: Vec<Event>) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    // The emitter borrows `bytes` until the end of this block.
    {
        let mut emitter = Emitter::new();
        emitter.set_output_string(&mut bytes);
        emitter.set_unicode(true);
        for event in events.into_iter().chain([Event::document_end(true)]) {
            emitter
                .emit(event)
                .or_else(|error| mistake(error.to_string()))?;
        }
    }
    Ok(bytes)
}

fn collect_leaf_spans(node: &Node, spans: &mut Vec<Span>) {
    if node.children().is_empty() {
        spans.push(node.span);
    }
    for child in node.children() {
        if node.is_map() {
            spans.push(child.key_span);
        }
        collect_leaf_spans(child, spans);
    }
}

impl<'a> EventWriter<'a> {
    fn value(&mut self, value: Value<'a>, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        let source = value.origin.map_or(Source::Computed(None), Source::Encoded);
        self.heap.spend_bytes(size_of::<Event>() + 2 * depth)?;
        match value.data {
            Data::Nil => self.scalar("null", ScalarStyle::Plain, source),
            Data::Bool(truth) => self.scalar(&truth.to_string(), ScalarStyle::Plain, source),
            Data::Int(number, _) => self.scalar(&number.to_string(), ScalarStyle::Plain, source),
            // The value passes through JSON, where a whole float has no exponent.
            Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e19 => {
                self.scalar(&number.to_string(), ScalarStyle::Plain, source)
            }
            Data::Float(number) => self.scalar(&float_text(number), ScalarStyle::Plain, source),
            Data::Text(text) if !text.has_unknown => self.string(text.str, source, depth),
            Data::List(items) => {
                if items.is_empty() {
                    self.sources.push(source);
                }
                self.events.push(Event::sequence_start(
                    None,
                    None,
                    true,
                    SequenceStyle::Block,
                ));
                for item in items {
                    self.value(*item, depth)?;
                }
                self.events.push(Event::sequence_end());
                Ok(())
            }
            Data::Map(map) if !map.is_open.get() => {
                let mut entries = map.entries();
                // This is an insertion sort, because `sort_by` needs a total order and Go's is not
                // one. The keys start out nearly sorted.
                for end in 1..entries.len() {
                    let shift = entries[..end]
                        .iter()
                        .rev()
                        .take_while(|earlier| natural_order(earlier.0, entries[end].0).is_gt())
                        .count();
                    self.heap.spend_steps(shift)?;
                    entries[end - shift..=end].rotate_right(1);
                }
                if entries.is_empty() {
                    self.sources.push(source);
                }
                self.events
                    .push(Event::mapping_start(None, None, true, MappingStyle::Block));
                for (key, item) in entries {
                    self.string(
                        key,
                        item.origin.map_or(Source::Computed(None), Source::Key),
                        depth,
                    )?;
                    self.value(item, depth)?;
                }
                self.events.push(Event::mapping_end());
                Ok(())
            }
            _ => self.string(to_text(self.heap, value)?.str, Source::Unknown, depth),
        }
    }

    fn string(&mut self, text: &str, source: Source<'a>, depth: usize) -> Outcome<()> {
        // Each line is indented, and a long one may be folded at each space.
        self.heap
            .spend_bytes(2 * depth * memchr::memchr2_iter(b'\n', b' ', text.as_bytes()).count())?;
        let style = match text {
            _ if text.contains('\n') => ScalarStyle::Literal,
            _ if text == "<<"
                || resolve_plain(text).is_some()
                || yaml::is_timestamp(text)
                || is_base_60(text) =>
            {
                ScalarStyle::DoubleQuoted
            }
            _ => ScalarStyle::Plain,
        };
        self.scalar(text, style, source)
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, source: Source<'a>) -> Outcome<()> {
        self.heap.spend_bytes(text.len())?;
        self.events
            .push(Event::scalar(None, None, text, true, true, style));
        self.sources.push(source);
        Ok(())
    }
}

/// Tells whether the text is like `12:30`, which YAML 1.1 reads as a number in base 60.
fn is_base_60(text: &str) -> bool {
    let mut parts = text
        .trim_start_matches(['+', '-'])
        .split('.')
        .next()
        .unwrap_or(text)
        .split(':');
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_minutes =
        |part: &str| is_number(part) && (part.len() == 1 || (part.len() == 2 && part < "60"));
    text.contains(':')
        && parts.next().is_some_and(is_number)
        && parts.clone().next().is_some()
        && parts.all(is_minutes)
}

/// Orders keys as Go's YAML library does. Runs of digits compare by their number, and anything that
/// is not a letter comes before the letters.
fn natural_order(left: &str, right: &str) -> Ordering {
    let mut pairs = left.char_indices().zip(right.chars());
    let Some(((at, left_char), right_char)) = pairs.find(|((_, one), other)| one != other) else {
        return left.len().cmp(&right.len());
    };
    if left_char.is_alphabetic() || right_char.is_alphabetic() {
        return (left_char.is_alphabetic(), left_char)
            .cmp(&(right_char.is_alphabetic(), right_char));
    }
    let start = left[..at]
        .trim_end_matches(|character: char| character.is_ascii_digit())
        .len();
    let number = |text: &str| {
        let digits = &text[start
            ..text[at..]
                .find(|character: char| !character.is_ascii_digit())
                .map_or(text.len(), |end| at + end)];
        (digits.parse::<u128>().unwrap_or(0), digits.len())
    };
    (number(left), left_char).cmp(&(number(right), right_char))
}
