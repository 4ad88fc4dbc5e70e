//! `toYaml`. Go's emitter is a port of libyaml's, so the text is the same to the byte, and so is its checksum.

use std::cmp::Ordering;

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};

use super::failure::{Outcome, mistake};
use super::heap::Heap;
use super::print::{float_text, to_text};
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Value};
use crate::source::Span;
use crate::yaml::{self, Node, resolve_plain};

struct Writer<'a> {
    heap: &'a Heap,
    events: Vec<Event>,
    /// One for each key, scalar and empty collection, in the order of the text.
    sources: Vec<Source<'a>>,
}

pub fn to_yaml<'a>(heap: &'a Heap, value: Value<'a>) -> Outcome<Text<'a>> {
    let start = vec![
        Event::stream_start(Encoding::Utf8),
        Event::document_start(None, &[], true),
    ];
    let mut writer = Writer {
        heap,
        events: start,
        sources: Vec::new(),
    };
    writer.value(value, 0)?;
    let mut bytes = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output_string(&mut bytes);
    emitter.set_unicode(true);
    for event in writer.events.into_iter().chain([Event::document_end(true)]) {
        emitter
            .emit(event)
            .or_else(|error| mistake(error.to_string()))?;
    }
    drop(emitter);
    let written = String::from_utf8_lossy(&bytes);
    let text = written
        .strip_suffix("\n...\n")
        .or(written.strip_suffix('\n'))
        .unwrap_or(&written);

    // The emitter tells no positions, so they are read back from its text.
    let mut spans = Vec::new();
    match &writer.sources[..] {
        [_] => spans.push(Span::new(Default::default(), 0..text.len())),
        _ => yaml::parse(Default::default(), text, false)
            .documents
            .iter()
            .for_each(|it| leaves(&it.root, &mut spans)),
    }
    let (mut out, mut copied) = (TextBuilder::new(heap), 0);
    for (span, source) in spans.into_iter().zip(writer.sources) {
        out.push_syntax(&text[copied..span.start as usize])?;
        out.push_from(&text[span.range()], source)?;
        copied = span.end as usize;
    }
    out.push_syntax(&text[copied..])?;
    Ok(out.finish())
}

fn leaves(node: &Node, spans: &mut Vec<Span>) {
    if node.children().is_empty() {
        spans.push(node.span);
    }
    for child in node.children() {
        spans.extend(node.is_map().then_some(child.key_span));
        leaves(child, spans);
    }
}

impl<'a> Writer<'a> {
    fn value(&mut self, value: Value<'a>, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        let source = value.origin.map_or(Source::Computed(None), Source::Encoded);
        self.heap.spend_bytes(size_of::<Event>() + 2 * depth)?;
        match value.data {
            Data::Nil => self.scalar("null", ScalarStyle::Plain, source),
            Data::Bool(truth) => self.scalar(&truth.to_string(), ScalarStyle::Plain, source),
            Data::Int(number) => self.scalar(&number.to_string(), ScalarStyle::Plain, source),
            // The value passes through JSON, where a whole float has no exponent.
            Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e19 => {
                self.scalar(&number.to_string(), ScalarStyle::Plain, source)
            }
            Data::Float(number) => self.scalar(&float_text(number), ScalarStyle::Plain, source),
            Data::Text(text) if !text.has_unknown => self.string(text.str, source, depth),
            Data::List(items) => {
                self.sources.extend(items.is_empty().then_some(source));
                self.events.push(Event::sequence_start(
                    None,
                    None,
                    true,
                    SequenceStyle::Block,
                ));
                items.iter().try_for_each(|item| self.value(*item, depth))?;
                self.events.push(Event::sequence_end());
                Ok(())
            }
            Data::Map(map) if !map.is_open.get() => {
                let mut entries = map.entries();
                // The order is not total, which `sort_by` does not allow. The keys start out nearly sorted.
                for end in 1..entries.len() {
                    let shift = entries[..end]
                        .iter()
                        .rev()
                        .take_while(|it| natural_order(it.0, entries[end].0).is_gt())
                        .count();
                    self.heap.spend_steps(shift)?;
                    entries[end - shift..=end].rotate_right(1);
                }
                self.sources.extend(entries.is_empty().then_some(source));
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

/// `12:30`, which YAML 1.1 reads as a number.
fn is_base_60(text: &str) -> bool {
    let mut parts = text
        .trim_start_matches(['+', '-'])
        .split('.')
        .next()
        .unwrap_or(text)
        .split(':');
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let is_minutes =
        |part: &str| is_number(part) && (part.len() == 1 || (part.len() == 2 && part < "60"));
    text.contains(':')
        && parts.next().is_some_and(is_number)
        && parts.clone().next().is_some()
        && parts.all(is_minutes)
}

/// Go sorts keys with digits by their number, and all that is no letter before the letters.
fn natural_order(a: &str, b: &str) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    let start = a[..at]
        .trim_end_matches(|it: char| it.is_ascii_digit())
        .len();
    let number = |text: &str| {
        let digits = &text[start
            ..text[at..]
                .find(|it: char| !it.is_ascii_digit())
                .map_or(text.len(), |end| at + end)];
        (digits.parse::<u128>().unwrap_or(0), digits.len())
    };
    (number(a), x).cmp(&(number(b), y))
}
