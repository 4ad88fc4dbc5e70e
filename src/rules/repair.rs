//! Defines [`Repair`], the automatic fix that a rule may give with a finding.

use crate::load::Store;
use crate::source::{Span, line_end};
use crate::yaml::{Node, Style, resolve_plain};

/// An automatic fix. Each edit replaces the text of a span.
pub struct Repair {
    pub title: String,
    pub is_safe: bool,
    pub edits: Vec<(Span, String)>,
    /// Why the fix cannot be made in this text, in which case it has no edits.
    pub obstacle: Option<&'static str>,
}

impl Repair {
    pub fn new(title: impl Into<String>, edits: Vec<(Span, String)>) -> Repair {
        Repair {
            title: title.into(),
            is_safe: true,
            edits,
            obstacle: None,
        }
    }

    /// `obstacle` is a clause that follows "--fix leaves it, as".
    fn impossible(obstacle: &'static str) -> Repair {
        Repair {
            obstacle: Some(obstacle),
            ..Repair::new("", Vec::new())
        }
    }

    /// Replaces a scalar with another string, in the same quotes.
    ///
    /// That is possible only if the source text is exactly that value. An anchor has other uses,
    /// and a computed value has no text of its own.
    pub fn respell(store: &Store, node: &Node, new: &str) -> Repair {
        match node.scalar_text().filter(|_| node.style != Style::Derived) {
            Some(old) => Repair::replace_keeping_quotes(store, node.span, &old, new),
            None => Repair::impossible(
                "the value is computed, or comes from an argument such as `--set`",
            ),
        }
    }

    /// Replaces the key of one of the map's entries. That is impossible if another entry has the
    /// new key in any letter case, since a repeated key would lose one of the two values.
    pub fn rename(store: &Store, map: &Node, entry: &Node, new: &str) -> Repair {
        let is_rival = |other: &Node| other.key != entry.key && other.key.eq_ignore_ascii_case(new);
        if map.children().iter().any(is_rival) {
            return Repair::impossible("the map would have that key twice");
        }
        Repair::replace_keeping_quotes(store, entry.key_span, &entry.key, new)
    }

    fn replace_keeping_quotes(store: &Store, span: Span, old: &str, new: &str) -> Repair {
        let written = store.text(span);
        let is_around = |quote: &&str| written == [quote, old, quote].concat();
        let Some(quote) = ["", "\"", "'"].into_iter().find(is_around) else {
            return Repair::impossible(
                "it edits only a plain or a quoted word, without an anchor or a tag",
            );
        };
        // Without quotes, YAML would read a word such as `Off` as something other than a string.
        let quote = if quote.is_empty() && resolve_plain(new).is_some() {
            "\""
        } else {
            quote
        };
        Repair::replace(span, [quote, new, quote].concat())
    }

    pub fn replace(span: Span, text: String) -> Repair {
        Repair::new(format!("Write `{text}`"), vec![(span, text)])
    }

    /// Adds `lines` to a map, before the entry `next`. That is possible only if that entry starts
    /// its own line or list item.
    pub fn insert(store: &Store, next: &Node, lines: &[&str]) -> Repair {
        let source = &store.file(next.key_span.file).source;
        let line = source.line_range(source.line_index(next.key_span.start as usize));
        let lead = source.text.get(line.start..next.key_span.start as usize);
        let Some(lead) = lead.filter(|lead| {
            store.text(next.key_span) == next.key.as_str()
                && lead.bytes().all(|byte| b" -".contains(&byte))
        }) else {
            return Repair::impossible("it adds no line to JSON or to a `{...}` map");
        };
        let separator = format!("{}{}", line_end(&source.text), " ".repeat(lead.len()));
        let edit = (
            Span {
                end: next.key_span.start,
                ..next.key_span
            },
            lines.join(&separator) + &separator,
        );
        let innermost = lines.last().map_or("", |line| line.trim());
        Repair::new(format!("Add `{innermost}`"), vec![edit])
    }

    pub fn is_possible(&self) -> bool {
        self.obstacle.is_none()
    }

    /// Marks the repair as unsafe, because it changes what the cluster does.
    pub fn risky(self) -> Repair {
        Repair {
            is_safe: false,
            ..self
        }
    }
}
