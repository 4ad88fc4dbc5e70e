//! Implements `toYaml` and `toYamlPretty`.
//!
//! Go's YAML emitter and the one used here are both ports of libyaml's. The text is therefore the
//! same as Helm's to the byte, and so is any checksum that a chart takes of it.

use std::cmp::Ordering;
use std::ops::Range;

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};

use super::failure::{Outcome, mistake};
use super::heap::Heap;
use super::json_writer::{json_number, object_text};
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Object, Value};
use crate::go::number::format_float;
use crate::source::Span;
use crate::yaml::{self, Node, resolve_plain};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlStyle {
    /// The value passes through JSON first, as it does in Kubernetes' YAML library.
    Compact,
    /// A list is indented under its key, and no line is folded.
    Pretty,
}

struct EventWriter<'a> {
    heap: &'a Heap,
    style: YamlStyle,
    /// How many of the open lists are to be indented. The emitter cannot do that itself.
    indented_lists: usize,
    /// Some string went through [`with_stand_ins`].
    has_stand_ins: bool,
    events: Vec<Event>,
    /// The source of each key, scalar and empty collection, in the order of the text, with the
    /// number of indented lists around it.
    sources: Vec<(Source<'a>, usize)>,
}

pub fn to_yaml<'a>(heap: &'a Heap, value: Value<'a>, style: YamlStyle) -> Outcome<Text<'a>> {
    let start = vec![
        Event::stream_start(Encoding::Utf8),
        Event::document_start(None, &[], true),
    ];
    let mut writer = EventWriter {
        heap,
        style,
        indented_lists: 0,
        has_stand_ins: false,
        events: start,
        sources: Vec::new(),
    };
    writer.value(value, 0)?;
    let bytes = emit(writer.events, style)?;
    let mut written = String::from_utf8_lossy(&bytes);
    if writer.has_stand_ins {
        written = written.replace(r"\x1C", r"\U00").into();
    }
    let text = written
        .strip_suffix("\n...\n")
        .or(written.strip_suffix('\n'))
        .unwrap_or(&written);

    // The emitter reports no positions, so they are found by parsing its text again.
    let mut spans = Vec::new();
    match &writer.sources[..] {
        [(_, 0)] => spans.push(Span::new(Default::default(), 0..text.len())),
        _ => {
            // The parser would merge what is under the key `<<`, so it gets another key as long.
            let unmerged = text.replace("<<:", "<_:");
            for document in &yaml::parse(Default::default(), &unmerged, false).documents {
                collect_leaf_spans(&document.root, &mut spans);
            }
        }
    }
    let mut out = TextBuilder::new(heap);
    let mut copied = 0;
    for (span, (source, levels)) in spans.into_iter().zip(writer.sources) {
        let start = (span.start as usize).clamp(copied, text.len());
        let end = (span.end as usize).clamp(start, text.len());
        push_indented(&mut out, text, copied..start, Source::Syntax, levels)?;
        push_indented(&mut out, text, start..end, source, levels)?;
        copied = end;
    }
    out.push_syntax(&text[copied..])?;
    Ok(out.finish())
}

/// Copies a range of the text, and indents each line that starts in it and is not empty.
fn push_indented<'a>(
    out: &mut TextBuilder<'a>,
    text: &str,
    range: Range<usize>,
    source: Source<'a>,
    levels: usize,
) -> Outcome<()> {
    if levels == 0 {
        return out.push_from(&text[range], source);
    }
    let mut starts_line = text[..range.start].ends_with('\n');
    for line in text[range].split_inclusive('\n') {
        if starts_line && line != "\n" {
            out.push_syntax(&"  ".repeat(levels))?;
        }
        out.push_from(line, source)?;
        starts_line = true;
    }
    Ok(())
}

fn emit(events: Vec<Event>, style: YamlStyle) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    // The emitter borrows `bytes` until the end of this block.
    {
        let mut emitter = Emitter::new();
        emitter.set_output_string(&mut bytes);
        emitter.set_unicode(true);
        if style == YamlStyle::Pretty {
            emitter.set_width(-1);
        }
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
            Data::Float(number) => self.scalar(&self.float(number)?, ScalarStyle::Plain, source),
            _ if value.is_nil_collection() && self.style == YamlStyle::Compact => {
                self.scalar("null", ScalarStyle::Plain, source)
            }
            Data::Text(text) if !text.has_unknown => self.string(text.str, source, depth),
            Data::List(items) => {
                if items.is_empty() {
                    self.sources.push((source, self.indented_lists));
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
                        .take_while(|earlier| {
                            natural_order(earlier.0, entries[end].0, self.style).is_gt()
                        })
                        .count();
                    self.heap.spend_steps(shift)?;
                    entries[end - shift..=end].rotate_right(1);
                }
                if entries.is_empty() {
                    self.sources.push((source, self.indented_lists));
                }
                self.events
                    .push(Event::mapping_start(None, None, true, MappingStyle::Block));
                for (key, item) in entries {
                    self.string(
                        key,
                        item.origin.map_or(Source::Computed(None), Source::Key),
                        depth,
                    )?;
                    let is_indented = self.style == YamlStyle::Pretty && !item.items().is_empty();
                    self.indented_lists += usize::from(is_indented);
                    self.value(item, depth)?;
                    self.indented_lists -= usize::from(is_indented);
                }
                self.events.push(Event::mapping_end());
                Ok(())
            }
            Data::Object(Object::Bytes(_)) if self.style == YamlStyle::Pretty => {
                let unknown = Text::unknown(self.heap, to_text(self.heap, value)?.str);
                self.string(unknown.str, Source::Unknown, depth)
            }
            Data::Object(object) if let Some(text) = object_text(object) => {
                match (object, self.style) {
                    (Object::Time(_), YamlStyle::Pretty) => {
                        self.scalar(&text, ScalarStyle::Plain, source)
                    }
                    _ => self.string(&text, source, depth),
                }
            }
            _ => self.string(to_text(self.heap, value)?.str, Source::Unknown, depth),
        }
    }

    fn float(&self, number: f64) -> Outcome<String> {
        if self.style == YamlStyle::Compact {
            // JSON writes a whole float without an exponent, and it is then read as an integer.
            let json = json_number(number)?;
            if let Ok(whole) = json.parse::<i128>()
                && (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&whole)
            {
                return Ok(whole.to_string());
            }
        }
        let text = format_float(number, 'g', None);
        Ok(match text.as_str() {
            "+Inf" => ".inf".into(),
            "-Inf" => "-.inf".into(),
            "NaN" => ".nan".into(),
            _ => text,
        })
    }

    fn string(&mut self, text: &str, source: Source<'a>, depth: usize) -> Outcome<()> {
        // Each line is indented, and a long one may be folded at each space.
        self.heap
            .spend_bytes(2 * depth * memchr::memchr2_iter(b'\n', b' ', text.as_bytes()).count())?;
        let style = match text {
            _ if text.contains('\n') => ScalarStyle::Literal,
            _ if resolve_plain(text).is_some() || yaml::is_timestamp(text) || is_base_60(text) => {
                ScalarStyle::DoubleQuoted
            }
            _ => ScalarStyle::Plain,
        };
        if !text.bytes().any(|byte| byte >= 0xf0) {
            return self.scalar(text, style, source);
        }
        self.has_stand_ins = true;
        self.scalar(&with_stand_ins(text), style, source)
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, source: Source<'a>) -> Outcome<()> {
        self.heap.spend_bytes(text.len())?;
        self.events
            .push(Event::scalar(None, None, text, true, true, style));
        self.sources.push((source, self.indented_lists));
        Ok(())
    }
}

/// Go escapes each character of four bytes, such as an emoji, and the emitter here does not. This
/// replaces each by a control character and its number. The emitter escapes that to the same width
/// as Go's escape, so it also folds the line where Go does.
fn with_stand_ins(text: &str) -> String {
    let mut replaced = String::new();
    for character in text.chars() {
        match character.len_utf8() {
            4 => replaced += &format!("\x1c{:06X}", u32::from(character)),
            _ => replaced.push(character),
        }
    }
    replaced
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
/// is not a letter comes before the letters. The version behind `toYamlPretty` turns that round
/// after a digit.
fn natural_order(left: &str, right: &str, style: YamlStyle) -> Ordering {
    let mut pairs = left.char_indices().zip(right.chars());
    let Some(((at, left_char), right_char)) = pairs.find(|((_, one), other)| one != other) else {
        return left.len().cmp(&right.len());
    };
    let follows_digit = left[..at].ends_with(|character: char| character.is_ascii_digit());
    if style == YamlStyle::Pretty
        && follows_digit
        && left_char.is_alphabetic() != right_char.is_alphabetic()
    {
        return right_char.is_alphabetic().cmp(&left_char.is_alphabetic());
    }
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
