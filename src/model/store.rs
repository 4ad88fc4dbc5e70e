//! The files of a run with their documents. Each file is parsed at most once, when first needed.

use std::sync::OnceLock;

use super::{Mentions, Object, stand_in, template};
use crate::source::{FileStore, Origin, ReadError, Span, StoredFile};
use crate::yaml::{self, Node, ParseError, Problem, Threads};

/// From this size on, a file's documents are shared out among the threads.
const LARGE_FILE_BYTES: usize = 128 << 10;

pub type Store = FileStore<Analysis>;
pub type File = StoredFile<Analysis>;

pub struct Analysis {
    mentions: Mentions,
    content: OnceLock<Content>,
}

#[derive(Default)]
pub struct Content {
    /// Every document, whether it is a manifest or not.
    pub objects: Vec<Object>,
    pub errors: Vec<ParseError>,
    /// The key that was overwritten, and the repeat.
    pub repeated_keys: Vec<(Span, Span)>,
    /// The file does not parse because something has yet to render it. It has no objects and no errors.
    pub is_template: bool,
}

impl From<Mentions> for Analysis {
    fn from(mentions: Mentions) -> Analysis {
        Analysis { mentions, content: OnceLock::new() }
    }
}

impl Store {
    /// Parses the documents inside a string, such as an inline patch.
    pub fn embedded(&self, string: &Node) -> Option<Vec<Node>> {
        yaml::parse_embedded(string, &self.file(string.span.file).source)
    }
}

impl File {
    pub fn mentions(&self) -> Mentions {
        let always =
            if self.is_named || self.is_too_large { Mentions::ALWAYS_CHECKED } else { Mentions::empty() };
        self.analysis.mentions | always
    }

    pub fn is_large(&self) -> bool {
        self.source.text.len() >= LARGE_FILE_BYTES
    }

    pub fn content(&self) -> &Content {
        self.analysis.content.get_or_init(|| self.parse(Threads::One))
    }

    /// Not to be called from a parallel loop: a thread that waits for its share of the documents
    /// could pick up a job that waits for this file.
    pub fn parse_on_all_threads(&self) {
        self.analysis.content.get_or_init(|| self.parse(Threads::All));
    }

    /// The only document, as a kustomization or a values file has.
    pub fn root(&self) -> Option<&Node> {
        self.content().objects.first().map(|object| &object.node)
    }

    fn parse(&self, threads: Threads) -> Content {
        if self.is_too_large {
            let problem = Problem::Limit(ReadError::TooLarge.to_string());
            return Content {
                errors: vec![ParseError { problem, span: Span::new(self.id, 0..0) }],
                ..Content::default()
            };
        }
        let (text, in_repository) = (&self.source.text, self.source.origin == Origin::Repository);
        let parsed = yaml::parse(self.id, text, in_repository, threads);
        let is_malformed = parsed.errors.iter().any(|error| matches!(error.problem, Problem::Syntax(_)));
        if is_malformed && in_repository && template::has_bare_action(text) {
            return Content { is_template: true, ..Content::default() };
        }
        let objects = Vec::with_capacity(parsed.documents.len());
        let mut content = Content { objects, errors: parsed.errors, ..Content::default() };
        for document in parsed.documents {
            Object::expand(&document.root, &mut content.objects);
            content.repeated_keys.extend(document.repeated_keys);
        }
        if in_repository {
            content.objects.iter_mut().for_each(stand_in::mark);
        }
        content
    }
}
