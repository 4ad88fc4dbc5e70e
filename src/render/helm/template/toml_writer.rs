//! Implements `toToml`, with the layout of Go's `BurntSushi/toml` package.
//!
//! That package sorts keys, indents tables and uses only double quotes. The `toml` crate does none
//! of that, and a chart may take a checksum of the text.

use super::failure::{Outcome, mistake};
use super::heap::Heap;
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Object, Value};
use crate::go::number::format_float;

struct TomlWriter<'a> {
    heap: &'a Heap,
    out: TextBuilder<'a>,
    /// The keys of the open tables, quoted where they need it.
    path: Vec<String>,
    has_written: bool,
}

/// Writes the value. The message of a failure is Go's own, since Helm puts it in the output.
pub fn to_toml<'a>(heap: &'a Heap, value: Value<'a>) -> Outcome<Text<'a>> {
    let mut writer = TomlWriter {
        heap,
        out: TextBuilder::new(heap),
        path: Vec::new(),
        has_written: false,
    };
    if is_table(value) {
        writer.table_body(value, 0)?;
    } else if is_array_of_tables(value) {
        return mistake("toml: top-level values must be Go maps or structs");
    } else {
        writer.inline(value, 0)?;
    }
    Ok(writer.out.finish())
}

impl<'a> TomlWriter<'a> {
    fn table_body(&mut self, table: Value<'a>, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        for (key, value) in ordered_entries(table) {
            self.heap.spend_steps(1)?;
            if is_absent(value) {
                continue;
            }
            let indent = "  ".repeat(self.path.len());
            self.path.push(quoted_key(key));
            if is_table(value) {
                self.header(
                    self.path.len() == 1,
                    &format!("{indent}[{}]\n", self.path.join(".")),
                )?;
                self.table_body(value, depth)?;
            } else if is_array_of_tables(value) {
                for item in value.items() {
                    self.header(true, &format!("{indent}[[{}]]\n", self.path.join(".")))?;
                    self.table_body(*item, depth)?;
                }
            } else {
                self.header(false, &format!("{indent}{} = ", quoted_key(key)))?;
                self.inline(value, depth)?;
                self.out.push_syntax("\n")?;
            }
            self.path.pop();
        }
        Ok(())
    }

    /// Starts a line. No blank line goes before the first one.
    fn header(&mut self, wants_blank_line: bool, text: &str) -> Outcome<()> {
        if wants_blank_line && self.has_written {
            self.out.push_syntax("\n")?;
        }
        self.has_written = true;
        self.out.push_from(text, Source::Computed(None))
    }

    fn inline(&mut self, value: Value<'a>, depth: usize) -> Outcome<()> {
        let depth = self.heap.descend(depth)?;
        let scalar = match value.data {
            Data::Bool(truth) => truth.to_string(),
            Data::Int(number, _) => number.to_string(),
            Data::Float(number) => float(number),
            Data::Text(text) if !text.has_unknown => quoted(text.str),
            Data::Object(Object::Version(version)) => quoted(version.normalized),
            Data::Object(Object::Time(time)) => time.rfc3339(),
            Data::List(list) => {
                self.out.push_syntax("[")?;
                for (index, item) in list.iter().enumerate() {
                    if is_absent(*item) {
                        return mistake("toml: cannot encode array with nil element");
                    }
                    self.out.push_syntax(if index > 0 { ", " } else { "" })?;
                    self.inline(*item, depth)?;
                }
                return self.out.push_syntax("]");
            }
            _ if is_table(value) => return self.inline_table(value, depth),
            _ => {
                return self
                    .out
                    .push(Text::unknown(self.heap, to_text(self.heap, value)?.str));
            }
        };
        self.out.push_from(&scalar, Source::Computed(value.origin))
    }

    fn inline_table(&mut self, table: Value<'a>, depth: usize) -> Outcome<()> {
        let entries = ordered_entries(table);
        self.heap.spend_steps(entries.len())?;
        self.out.push_syntax("{")?;
        for (index, &(key, value)) in entries.iter().enumerate() {
            if !is_absent(value) {
                self.out
                    .push_from(&format!("{} = ", quoted_key(key)), Source::Computed(None))?;
                self.inline(value, depth)?;
                self.out
                    .push_syntax(if index + 1 < entries.len() { ", " } else { "" })?;
            }
        }
        self.out.push_syntax("}")
    }
}

/// Gives a table's entries with the inner tables last, since a header ends the keys above it.
fn ordered_entries<'a>(table: Value<'a>) -> Vec<(&'a str, Value<'a>)> {
    let mut entries = table.as_map().map(|map| map.entries()).unwrap_or_default();
    entries.sort_by_cached_key(|(_, value)| is_table(*value) || is_array_of_tables(*value));
    entries
}

fn is_table(value: Value) -> bool {
    value.as_map().is_some_and(|map| !map.is_open.get())
}

fn is_array_of_tables(value: Value) -> bool {
    !value.items().is_empty() && value.items().iter().all(|item| is_table(*item))
}

/// Tells whether the value is one of Go's nils, which TOML has no way to write.
fn is_absent(value: Value) -> bool {
    value.is_nil() || value.is_nil_collection()
}

fn float(number: f64) -> String {
    let text = format_float(number, 'g', None);
    if !number.is_finite() {
        text.trim_start_matches('+').to_lowercase()
    } else if text.contains(['.', 'e']) {
        text
    } else {
        text + ".0"
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', "\\u007f")
}

fn quoted_key(key: &str) -> String {
    let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if !key.is_empty() && key.bytes().all(is_bare) {
        key.into()
    } else {
        quoted(key)
    }
}
