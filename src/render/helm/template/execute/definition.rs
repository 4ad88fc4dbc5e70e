//! Describes a template that can be run: a file of a chart, a named helper, or a string for `tpl`.

use std::ops::Range;

use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::text::{Source, Text};
use crate::render::helm::template::tree::ListNode;
use crate::source::{FileId, Span};

/// A template that can be included.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub body: &'a ListNode,
    /// The whole text that the template was parsed from.
    pub(super) text: Text<'a>,
    /// This is `None` for a string that `tpl` renders.
    pub(super) file: Option<FileId>,
}

impl<'a> Definition<'a> {
    pub fn in_file(heap: &'a Heap, body: &'a ListNode, file: FileId, text: &'a str) -> Self {
        let source = heap.keep(Source::Literal(Span::new(file, 0..0)));
        Definition {
            body,
            text: Text {
                str: text,
                source,
                has_unknown: false,
            },
            file: Some(file),
        }
    }

    pub fn in_string(body: &'a ListNode, text: &'a str) -> Self {
        Definition {
            body,
            text: Text::computed(text),
            file: None,
        }
    }

    pub(super) fn position(&self, offset: usize) -> Option<Span> {
        self.span(offset..offset)
    }

    pub(super) fn span(&self, range: Range<usize>) -> Option<Span> {
        self.file.map(|file| Span::new(file, range))
    }
}
