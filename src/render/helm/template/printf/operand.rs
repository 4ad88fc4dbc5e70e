//! Writes one operand of a format. A directive applies to each item of a list or a map.

use super::directive::Directive;
use super::scalars;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::go_types::{IntType, MapType};
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::print::{to_text, write_quoted};
use crate::render::helm::template::text::{Source, Text, TextBuilder};
use crate::render::helm::template::value::{Data, Object, Value};

pub struct OperandWriter<'a> {
    pub heap: &'a Heap,
    pub out: TextBuilder<'a>,
}

impl<'a> OperandWriter<'a> {
    pub fn write(&mut self, directive: Directive, value: Value<'a>, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        let verb = directive.verb;
        self.heap
            .spend_bytes(directive.width + directive.precision.unwrap_or(0))?;
        let has_address = matches!(value.data, Data::List(_) | Data::Map(_) | Data::Object(_));
        let written = match value.data {
            Data::Unknown(_) if verb == 'q' => {
                return self.string(directive, to_text(self.heap, value)?);
            }
            Data::Unknown(name) if verb != 'T' => return self.out.push_from(name, Source::Unknown),
            Data::Unknown(_) => return self.unknown(directive, value),
            Data::Nil => matches!(verb, 'v' | 'T').then(|| "<nil>".to_string()),
            _ if verb == 'T' => {
                return self.string(
                    Directive {
                        verb: 's',
                        ..directive
                    },
                    Text::computed(value.type_name()),
                );
            }
            _ if verb == 'p' && has_address => return self.unknown(directive, value),
            _ if verb == 'p' || verb == 'w' => None,
            Data::Bool(truth) => matches!(verb, 'v' | 't').then(|| truth.to_string()),
            Data::Int(number, int_type) => scalars::integer(directive, number, int_type),
            Data::Float(_) if directive.precision > Some(scalars::MOST_DECIMALS) => {
                return self.unknown(directive, value);
            }
            Data::Float(number) => scalars::float(directive, number),
            Data::Text(text) if "vsqxX".contains(verb) => return self.string(directive, text),
            Data::Text(_) => None,
            Data::List(_) | Data::Map(_) | Data::Object(_) => {
                return self.composite(directive, value, depth);
            }
        };
        let Some(written) = written else {
            self.out
                .push_from(&format!("%!{verb}("), Source::Computed(None))?;
            self.write_with_type(
                Directive {
                    verb: 'v',
                    ..directive
                },
                value,
                depth,
            )?;
            return self.out.push_syntax(")");
        };
        let is_as_written =
            "vdtg".contains(verb) && directive.precision.is_none() && !value.is_nil();
        let source = match value.origin {
            Some(origin) if is_as_written => Source::Value(origin),
            origin => Source::Computed(origin),
        };
        // A number has its own zeros, which go after its sign.
        let is_number =
            matches!(value.data, Data::Int(..) | Data::Float(_)) && !"cq".contains(verb);
        let directive = Directive {
            zero: directive.zero && !is_number,
            ..directive
        };
        self.padded(directive, self.text_from(&written, source)?)
    }

    /// Writes a value with its type, such as `float64=3`, as Go does when it does not fit the format.
    pub fn write_with_type(
        &mut self,
        directive: Directive,
        value: Value<'a>,
        depth: usize,
    ) -> Outcome<()> {
        if value.is_nil() {
            return self.out.push_syntax("<nil>");
        }
        self.out.push_syntax(&format!("{}=", value.type_name()))?;
        self.write(directive, value, depth)
    }

    fn text_from(&self, written: &str, source: Source<'a>) -> Outcome<Text<'a>> {
        Ok(Text {
            str: self.heap.str(written)?,
            source: self.heap.keep(source),
            has_unknown: false,
        })
    }

    fn unknown(&mut self, directive: Directive, value: Value<'a>) -> Outcome<()> {
        let text = to_text(self.heap, value)?;
        self.out
            .push(Text::unknown(self.heap, (directive.verb, text.str)))
    }

    fn padded(&mut self, directive: Directive, text: Text<'a>) -> Outcome<()> {
        if directive.width == 0 || text.has_unknown {
            return self.out.push(text);
        }
        let missing = directive.width.saturating_sub(text.str.chars().count());
        let padding = if directive.pads_with_zeros() {
            "0"
        } else {
            " "
        }
        .repeat(missing);
        if directive.minus {
            self.out.push(text)?;
            return self.out.push_syntax(&padding);
        }
        self.out.push_syntax(&padding)?;
        self.out.push(text)
    }

    fn string(&mut self, directive: Directive, mut text: Text<'a>) -> Outcome<()> {
        if matches!(directive.verb, 'x' | 'X') {
            if text.has_unknown {
                return self.unknown(directive, text.into());
            }
            self.heap.spend_bytes(text.str.len())?;
            let digits = scalars::hexadecimal(directive, text.str.as_bytes());
            return self.padded(directive, self.text_from(&digits, Source::Computed(None))?);
        }
        // An unknown name is not cut, so that it still matches its other uses.
        if let Some(precision) = directive.precision.filter(|_| !text.has_unknown)
            && let Some((end, _)) = text.str.char_indices().nth(precision)
        {
            text = self.text_from(&text.str[..end], Source::Computed(None))?;
        }
        if directive.verb != 'q' && !directive.is_go_syntax {
            return self.padded(directive, text);
        }
        let needs_escape = |character: char| {
            matches!(character, '`' | '\u{feff}')
                || (character.is_ascii_control() && character != '\t')
        };
        let mut quoted = TextBuilder::new(self.heap);
        if directive.sharp && !text.str.contains(needs_escape) {
            quoted.push_syntax("`")?;
            quoted.push(text)?;
            quoted.push_syntax("`")?;
        } else {
            write_quoted(self.heap, &mut quoted, text, directive.plus)?;
        }
        self.padded(directive, quoted.finish())
    }

    fn composite(&mut self, directive: Directive, value: Value<'a>, depth: usize) -> Outcome<()> {
        let takes_text = "vsqxX".contains(directive.verb) && !directive.is_go_syntax;
        let mut entries: Vec<(Option<&'a str>, Value<'a>)> = Vec::new();
        let is_nil = match value.data {
            Data::List(list) => {
                entries.extend(list.iter().map(|item| (None, *item)));
                list.is_nil
            }
            Data::Map(map) if !map.is_open.get() && map.printed.get().is_none() => {
                entries.extend(
                    map.entries()
                        .into_iter()
                        .map(|(key, item)| (Some(key), item)),
                );
                map.go_type == MapType::Nil
            }
            Data::Object(Object::Bytes(bytes)) if takes_text && directive.verb != 'v' => {
                return self.string(directive, Text::computed(bytes));
            }
            Data::Object(Object::Bytes(bytes)) if !directive.is_go_syntax => {
                self.heap.spend_steps(bytes.len())?;
                let number = |byte: u8| Value::from(Data::Int(byte.into(), IntType::Uint8));
                entries.extend(bytes.bytes().map(|byte| (None, number(byte))));
                false
            }
            // What is left has a `String` method, or prints as unknown.
            _ if takes_text => return self.string(directive, to_text(self.heap, value)?),
            _ => return self.unknown(directive, value),
        };
        let [open, separator, close, nil] = if directive.is_go_syntax {
            self.out
                .push_from(value.type_name(), Source::Computed(value.origin))?;
            if is_nil {
                return self.out.push_syntax("(nil)");
            }
            ["{", ", ", "}", "interface {}(nil)"]
        } else if value.as_map().is_some() {
            self.out.push_from("map", Source::Computed(value.origin))?;
            ["[", " ", "]", "<nil>"]
        } else {
            ["[", " ", "]", "<nil>"]
        };
        self.out.push_syntax(open)?;
        for (index, (key, item)) in entries.into_iter().enumerate() {
            self.out
                .push_syntax(if index > 0 { separator } else { "" })?;
            if let Some(key) = key {
                self.write(directive, key.into(), depth)?;
                self.out.push_syntax(":")?;
            }
            if item.is_nil() {
                self.out.push_from(nil, Source::Computed(None))?;
            } else {
                self.write(directive, item, depth)?;
            }
        }
        self.out.push_syntax(close)
    }
}
