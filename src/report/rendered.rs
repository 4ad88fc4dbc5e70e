//! Writes the objects of each unit as the JSON that `vpalint render` prints.
//!
//! The CRDs of one chart can take megabytes, so each object goes from its tree straight to text.
//! The layout is that of the other JSON reports, with sorted keys.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::visible::escaped_json;
use crate::model::Object;
use crate::render::helm::UNKNOWN_MARK;
use crate::yaml::{Node, Value};

/// Text is passed on once it has this size, so that one small buffer serves for all of it.
const BUFFER_BYTES: usize = 64 << 10;

pub fn write_rendered(
    units: &BTreeMap<String, Vec<Cow<Object>>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = JsonWriter {
        out,
        buffer: String::new(),
        line_start: "\n".into(),
    };
    writer.collection(['{', '}'], units, |writer, (title, objects)| {
        writer.key(title);
        writer.collection(['[', ']'], objects, |writer, object| {
            writer.node(&object.node)
        })
    })?;
    writeln!(writer.out, "{}", writer.buffer)
}

struct JsonWriter<'a> {
    out: &'a mut dyn Write,
    buffer: String,
    /// A line break with the current indentation.
    line_start: String,
}

impl JsonWriter<'_> {
    /// Writes `<unknown>` in place of masked and unknown values. A placeholder such as `${VAR}` is
    /// shown as it is written.
    fn node(&mut self, node: &Node) -> io::Result<()> {
        match &node.value {
            Value::Map(_) => return self.map(node),
            Value::List(items) => return self.collection(['[', ']'], items.iter(), Self::node),
            Value::Str(text) if node.is_masked() || text.contains(UNKNOWN_MARK) => {
                self.string("<unknown>")
            }
            Value::Str(text) => self.string(text),
            _ => self.buffer += &node.to_json().to_string(),
        }
        Ok(())
    }

    fn map(&mut self, map: &Node) -> io::Result<()> {
        // Of two entries with one key, the later is kept.
        let mut entries: Vec<&Node> = map.entries().collect();
        entries.reverse();
        entries.sort_by_key(|entry| entry.key.as_str());
        entries.dedup_by_key(|entry| entry.key);
        self.collection(['{', '}'], entries, |writer, entry| {
            writer.key(&entry.key);
            writer.node(entry)
        })
    }

    fn collection<T>(
        &mut self,
        [open, close]: [char; 2],
        members: impl IntoIterator<Item = T>,
        write_member: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let outer_length = self.line_start.len();
        let mut is_empty = true;
        self.buffer.push(open);
        self.line_start += "  ";
        for member in members {
            if !is_empty {
                self.buffer.push(',');
            }
            is_empty = false;
            self.buffer += &self.line_start;
            write_member(self, member)?;
            if self.buffer.len() >= BUFFER_BYTES {
                self.out.write_all(self.buffer.as_bytes())?;
                self.buffer.clear();
            }
        }
        self.line_start.truncate(outer_length);
        if !is_empty {
            self.buffer += &self.line_start;
        }
        self.buffer.push(close);
        Ok(())
    }

    fn key(&mut self, key: &str) {
        self.string(key);
        self.buffer += ": ";
    }

    fn string(&mut self, text: &str) {
        let is_plain =
            |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\' | b'[');
        if text.bytes().all(is_plain) {
            self.buffer.extend(["\"", text, "\""]);
        } else {
            let json = serde_json::to_string(text).expect("every string has a form in JSON");
            self.buffer += &escaped_json(&json);
        }
    }
}
