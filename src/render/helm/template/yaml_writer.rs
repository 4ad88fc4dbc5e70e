//! Implements `toYaml` and `toYamlPretty`.
//!
//! The text is the same as Helm's to the byte, and so is any checksum that a chart takes of it. No
//! YAML library writes it, because none tells which part of its text came from which value.

use std::cmp::Ordering;

use super::failure::Outcome;
use super::heap::Heap;
use super::json_writer::{json_number, object_text};
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Map, Object, Value};
use super::yaml_scalar::{ScalarWriter, is_simple_key};
use crate::go::number::format_float;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlStyle {
    /// The value passes through JSON first, as it does in Kubernetes' YAML library.
    Compact,
    /// A list is indented under its key, and no line is folded.
    Pretty,
}

struct YamlWriter<'a> {
    heap: &'a Heap,
    style: YamlStyle,
    out: TextBuilder<'a>,
    /// The text that is not yet in `out`. Between two scalars, it holds their punctuation and
    /// indentation.
    pending: String,
    column: usize,
}

/// What a value follows. The number is the indentation of the collection that holds the value.
#[derive(Clone, Copy)]
enum Slot {
    Root,
    Key(usize),
    /// A `-`, or the `?` or the `:` of a long key. A collection starts on the same line.
    Indicator(usize),
}

impl Slot {
    /// Gives the indentation of a map in this slot.
    fn indent(self) -> usize {
        match self {
            Slot::Root => 0,
            Slot::Key(outer) | Slot::Indicator(outer) => outer + 2,
        }
    }
}

pub fn to_yaml<'a>(heap: &'a Heap, value: Value<'a>, style: YamlStyle) -> Outcome<Text<'a>> {
    let mut writer = YamlWriter {
        heap,
        style,
        out: TextBuilder::new(heap),
        pending: String::new(),
        column: 0,
    };
    writer.value(value, Slot::Root, 0)?;
    Ok(writer.out.finish())
}

impl<'a> YamlWriter<'a> {
    fn value(&mut self, value: Value<'a>, slot: Slot, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        let source = value.origin.map_or(Source::Computed(None), Source::Encoded);
        match value.data {
            Data::Nil => self.word("null", source),
            Data::Bool(truth) => self.word(&truth.to_string(), source),
            Data::Int(number, _) => self.word(&number.to_string(), source),
            Data::Float(number) => self.word(&self.float(number)?, source),
            _ if value.is_nil_collection() && self.style == YamlStyle::Compact => {
                self.word("null", source)
            }
            Data::Text(text) if !text.has_unknown => self.string(text.str, source, slot),
            Data::List(items) if items.is_empty() => self.word("[]", source),
            Data::List(items) => self.list(items.items, slot, depth),
            Data::Map(map) if !map.is_open.get() && map.len() == 0 => self.word("{}", source),
            Data::Map(map) if !map.is_open.get() => self.map(map, slot, depth),
            Data::Object(Object::Bytes(_)) if self.style == YamlStyle::Pretty => {
                let unknown = Text::unknown(self.heap, to_text(self.heap, value)?.str);
                self.string(unknown.str, Source::Unknown, slot)
            }
            Data::Object(object) if let Some(text) = object_text(object) => {
                match (object, self.style) {
                    (Object::Time(_), YamlStyle::Pretty) => self.word(&text, source),
                    _ => self.string(&text, source, slot),
                }
            }
            _ => self.string(to_text(self.heap, value)?.str, Source::Unknown, slot),
        }
    }

    fn list(&mut self, items: &[Value<'a>], slot: Slot, depth: usize) -> Outcome<()> {
        let indent = match slot {
            Slot::Key(outer) if self.style == YamlStyle::Compact => outer,
            _ => slot.indent(),
        };
        for (index, item) in items.iter().enumerate() {
            self.move_to(indent, index > 0 || matches!(slot, Slot::Key(_)));
            self.indicator('-');
            self.value(*item, Slot::Indicator(indent), depth)?;
        }
        Ok(())
    }

    fn map(&mut self, map: &Map<'a>, slot: Slot, depth: usize) -> Outcome<()> {
        let indent = slot.indent();
        for (index, (key, item)) in self.sorted_entries(map)?.into_iter().enumerate() {
            let source = item.origin.map_or(Source::Computed(None), Source::Key);
            self.move_to(indent, index > 0 || matches!(slot, Slot::Key(_)));
            let item_slot = if is_simple_key(key) {
                self.scalar(key, source, indent, false)?;
                Slot::Key(indent)
            } else {
                self.indicator('?');
                self.string(key, source, Slot::Indicator(indent))?;
                self.move_to(indent, true);
                Slot::Indicator(indent)
            };
            self.indicator(':');
            self.value(item, item_slot, depth)?;
        }
        Ok(())
    }

    /// This is an insertion sort, because `sort_by` needs a total order and Go's is not one. The
    /// keys start out nearly sorted.
    fn sorted_entries(&self, map: &Map<'a>) -> Outcome<Vec<(&'a str, Value<'a>)>> {
        let mut entries = map.entries();
        for end in 1..entries.len() {
            let shift = entries[..end]
                .iter()
                .rev()
                .take_while(|earlier| natural_order(earlier.0, entries[end].0, self.style).is_gt())
                .count();
            self.heap.spend_steps(shift)?;
            entries[end - shift..=end].rotate_right(1);
        }
        Ok(entries)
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

    fn move_to(&mut self, indent: usize, needs_new_line: bool) {
        if needs_new_line && self.column > 0 {
            self.pending.push('\n');
            self.column = 0;
        }
        self.pending
            .extend(std::iter::repeat_n(' ', indent - self.column));
        self.column = indent;
    }

    fn indicator(&mut self, indicator: char) {
        self.pending.push(indicator);
        self.column += 1;
    }

    /// Writes the space that follows an indicator. The root follows nothing.
    fn separate(&mut self) {
        if self.column > 0 {
            self.indicator(' ');
        }
    }

    fn write_pending(&mut self) -> Outcome<()> {
        self.out.push_syntax(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    /// Writes a value that is no string, and so needs no quotes.
    fn word(&mut self, word: &str, source: Source<'a>) -> Outcome<()> {
        self.separate();
        self.write_pending()?;
        self.column += word.len();
        self.out.push_from(word, source)
    }

    fn string(&mut self, text: &str, source: Source<'a>, slot: Slot) -> Outcome<()> {
        let indent = slot.indent().max(2);
        // Each line is indented, and a long one may be folded at each space.
        let most_lines = memchr::memchr2_iter(b'\n', b' ', text.as_bytes()).count();
        self.heap.spend_bytes(indent * most_lines)?;
        self.separate();
        self.scalar(text, source, indent, self.style == YamlStyle::Compact)
    }

    fn scalar(
        &mut self,
        text: &str,
        source: Source<'a>,
        indent: usize,
        may_fold: bool,
    ) -> Outcome<()> {
        self.write_pending()?;
        let mut scalar = ScalarWriter {
            out: &mut self.pending,
            column: self.column,
            indent,
            may_fold,
        };
        scalar.write(text);
        self.column = scalar.column;
        // Helm trims the last line break of the whole text, so one is written only if more follows.
        let length = self.pending.len() - usize::from(self.pending.ends_with('\n'));
        self.out.push_from(&self.pending[..length], source)?;
        self.pending.drain(..length);
        Ok(())
    }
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

#[cfg(test)]
mod tests {
    use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::yaml::resolve_plain;

    #[derive(Clone, Debug)]
    enum Sample {
        Text(String),
        List(Vec<Sample>),
        Map(Vec<(String, Sample)>),
    }

    fn texts() -> impl Strategy<Value = String> {
        const PIECES: &[&str] = &[
            "a", "a", "word", "é", " ", " ", "  ", "\n", "\n", ":", "#", "-", "---", "?", "'",
            "\"", "\\", "{", "|", "true", "\t", "\r", "\0", "\x1b", "\x7f", "\u{85}", "\u{a0}",
            "\u{2028}", "\u{feff}",
        ];
        let pieces = prop_oneof![
            4 => select(PIECES),
            1 => Just("a sentence that is long enough to take a line past its width"),
        ];
        prop::collection::vec(pieces, 0..7).prop_map(|pieces| pieces.concat())
    }

    fn samples() -> impl Strategy<Value = Sample> {
        texts()
            .prop_map(Sample::Text)
            .prop_recursive(4, 12, 3, |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..3).prop_map(Sample::List),
                    prop::collection::vec((texts(), inner), 0..3).prop_map(Sample::Map),
                ]
            })
    }

    fn to_value<'a>(heap: &'a Heap, sample: &Sample) -> Outcome<Value<'a>> {
        Ok(match sample {
            Sample::Text(text) => heap.str(text)?.into(),
            Sample::List(items) => {
                let mut values = Vec::new();
                for item in items {
                    values.push(to_value(heap, item)?);
                }
                heap.slice::<Value>(&values)?.into()
            }
            Sample::Map(entries) => {
                let map = Map::new(heap)?;
                for (key, item) in entries {
                    map.set(heap, heap.str(key)?, to_value(heap, item)?)?;
                }
                map.into()
            }
        })
    }

    fn add_events(value: Value, events: &mut Vec<Event>) {
        match value.data {
            Data::List(items) => {
                let style = SequenceStyle::Block;
                events.push(Event::sequence_start(None, None, true, style));
                for item in items {
                    add_events(*item, events);
                }
                events.push(Event::sequence_end());
            }
            Data::Map(map) => {
                events.push(Event::mapping_start(None, None, true, MappingStyle::Block));
                let mut entries = map.entries();
                entries.sort_by(|left, right| natural_order(left.0, right.0, YamlStyle::Compact));
                for (key, item) in entries {
                    add_events(key.into(), events);
                    add_events(item, events);
                }
                events.push(Event::mapping_end());
            }
            _ => {
                let text = value.as_str().unwrap();
                let style = match text {
                    _ if text.contains('\n') => ScalarStyle::Literal,
                    _ if resolve_plain(text).is_some() => ScalarStyle::DoubleQuoted,
                    _ => ScalarStyle::Plain,
                };
                events.push(Event::scalar(None, None, text, true, true, style));
            }
        }
    }

    fn by_libyaml(value: Value) -> String {
        let mut events = vec![
            Event::stream_start(Encoding::Utf8),
            Event::document_start(None, &[], true),
        ];
        add_events(value, &mut events);
        events.push(Event::document_end(true));
        let mut bytes = Vec::new();
        // The emitter borrows `bytes` until the end of this block.
        {
            let mut emitter = Emitter::new();
            emitter.set_output_string(&mut bytes);
            emitter.set_unicode(true);
            for event in events {
                emitter.emit(event).unwrap();
            }
        }
        let text = String::from_utf8(bytes).unwrap();
        text.strip_suffix('\n').unwrap_or(&text).into()
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]
        /// Go's emitter is a port of libyaml's too.
        #[test]
        fn it_writes_what_libyaml_writes(sample in samples()) {
            let heap = Heap::default();
            let value = to_value(&heap, &sample).ok().unwrap();
            let written = to_yaml(&heap, value, YamlStyle::Compact).ok().unwrap();
            prop_assert_eq!(written.str, by_libyaml(value));
        }
    }
}
