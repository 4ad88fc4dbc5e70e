//! The files of a run with their documents. Each file is parsed at most once, when first needed.

use std::sync::{Arc, OnceLock};

use super::mentions::Mentions;
use super::{abridge, stand_in, template};
use crate::model::Object;
use crate::source::{FileStore, FileType, Origin, ReadError, Span, StoredFile, Withheld};
use crate::yaml::{self, Document, Node, ParseError, Problem, Threads};

/// From this size on, a file's documents are shared out among the threads.
const LARGE_FILE_BYTES: usize = 128 << 10;

pub type Store = FileStore<Analysis>;
pub type File = StoredFile<Analysis>;

#[derive(Clone)]
pub struct Analysis {
    mentions: Mentions,
    whole: OnceLock<Arc<Content>>,
    abridged: OnceLock<Arc<Content>>,
}

/// How much of a file's objects is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// What rules read of the objects that are only context.
    Abridged,
}

#[derive(Default)]
pub struct Content {
    /// Every document, whether it is a manifest or not.
    pub objects: Box<[Object]>,
    pub errors: Box<[ParseError]>,
    /// The key that was overwritten, and the repeat.
    pub repeated_keys: Box<[(Span, Span)]>,
    /// Some document does not parse because a tool has yet to fill it in. The file then has no errors, and only
    /// its whole documents are among `objects`.
    pub is_template: bool,
}

impl From<Mentions> for Analysis {
    fn from(mentions: Mentions) -> Analysis {
        Analysis {
            mentions,
            whole: OnceLock::new(),
            abridged: OnceLock::new(),
        }
    }
}

impl Store {
    /// The object as its file has it, if it is abridged.
    pub fn whole<'a>(&'a self, object: &'a Object) -> &'a Object {
        let Span { file, start, .. } = object.origin();
        let written = if object.is_abridged {
            &*self.file(file).content().objects
        } else {
            &[]
        };
        let found = written
            .binary_search_by_key(&start, |it| it.origin().start)
            .ok();
        // An alias in a list can put the objects out of order.
        let found = found.or_else(|| written.iter().position(|it| it.origin().start == start));
        found.map_or(object, |index| &written[index])
    }

    /// Parses the documents inside a string, such as an inline patch.
    pub fn embedded(&self, string: &Node) -> Result<Vec<Node>, ParseError> {
        yaml::parse_embedded(string, &self.file(string.span.file).source)
    }
}

impl File {
    pub fn mentions(&self) -> Mentions {
        let besides_words = match self.withheld {
            Some(Withheld::TooLarge) => Mentions::ALWAYS_CHECKED,
            Some(Withheld::Outside) => Mentions::UNREAD,
            None if self.is_named => Mentions::ALWAYS_CHECKED,
            None => Mentions::empty(),
        };
        self.analysis.mentions | besides_words
    }

    pub fn is_large(&self) -> bool {
        self.source.text.len() >= LARGE_FILE_BYTES
    }

    pub fn content(&self) -> &Content {
        self.content_in(Detail::Whole, Threads::One)
    }

    /// For a reader of its errors or of its objects' names, to whom either detail is the same.
    pub fn parsed(&self) -> &Content {
        self.analysis
            .abridged
            .get()
            .map_or_else(|| self.content(), Arc::as_ref)
    }

    /// `Threads::All` is not for a parallel loop: a thread that waits for its share of the documents
    /// could pick up a job that waits for this file.
    pub fn content_in(&self, detail: Detail, threads: Threads) -> &Content {
        let Analysis {
            whole,
            abridged,
            mentions,
        } = &self.analysis;
        // An install's flags are among its containers' arguments.
        let abridges = detail == Detail::Abridged
            && whole.get().is_none()
            && !self.is_named
            && !mentions.contains(Mentions::INSTALL);
        if abridges { abridged } else { whole }.get_or_init(|| self.parse(abridges, threads).into())
    }

    /// The only document, as a kustomization or a values file has.
    pub fn root(&self) -> Option<&Node> {
        self.content().objects.first().map(|object| &object.node)
    }

    fn parse(&self, abridges: bool, threads: Threads) -> Content {
        if self.is_too_large() {
            let problem = Problem::Limit(ReadError::TooLarge.to_string());
            let errors = [ParseError {
                problem,
                span: Span::new(self.id, 0..0),
            }]
            .into();
            return Content {
                errors,
                ..Content::default()
            };
        }
        let (text, in_repository) = (&self.source.text, self.source.origin == Origin::Repository);
        let read = |Document {
                        root,
                        repeated_keys,
                    },
                    part: &mut Part| {
            let first = part.objects.len();
            part.objects.reserve_exact(usize::from(first == 0));
            Object::expand(&root, &mut part.objects);
            // Its objects are now the only owners of the tree, so changing them copies nothing.
            drop(root);
            part.objects[first..]
                .iter_mut()
                .filter(|_| in_repository)
                .for_each(stand_in::mark);
            part.objects[first..]
                .iter_mut()
                .filter(|_| abridges)
                .for_each(abridge::abridge);
            part.repeated_keys.extend(repeated_keys);
        };
        let (parts, mut errors) = yaml::parse_in_parts(self.id, text, in_repository, threads, read);
        let join = |mut all: Part, part: Part| {
            all.objects.extend(part.objects);
            all.repeated_keys.extend(part.repeated_keys);
            all
        };
        let Part {
            mut objects,
            repeated_keys,
        } = parts.into_iter().reduce(join).unwrap_or_default();
        let is_malformed = errors
            .iter()
            .any(|error| !matches!(error.problem, Problem::Limit(_)));
        let is_template = is_malformed && in_repository && self.has_template_syntax();
        drop_cut_documents(text, &mut objects, &mut errors, is_template);
        if is_template {
            errors.clear();
            // A condition or a loop may span several documents, so that two of them never meet.
            let has_branches = template::has_control_flow(text);
            for object in &mut objects {
                object.uncertain = has_branches;
            }
        }
        Content {
            objects: objects.into(),
            errors: errors.into(),
            repeated_keys: repeated_keys.into(),
            is_template,
        }
    }

    fn has_template_syntax(&self) -> bool {
        let text = &self.source.text;
        template::has_bare_action(text)
            || (FileType::of(&self.source.path) == Some(FileType::Template)
                && template::has_any_markup(text))
    }
}

/// A document that ends before it says what it is would give a second, confusing finding. So it is left out, and
/// its error is then one that kubectl gives too. In a template, no document that ends early is whole.
fn drop_cut_documents(
    text: &str,
    objects: &mut Vec<Object>,
    errors: &mut [ParseError],
    is_template: bool,
) {
    let mut cut = Vec::new();
    for error in errors {
        let Problem::EndsEarly(why) = &error.problem else {
            continue;
        };
        let position = objects.partition_point(|object| object.origin().start <= error.span.start);
        let is_in_same_document = |object: &&Object| {
            text.get(object.origin().start as usize..error.span.start as usize)
                .is_some_and(|between| !between.contains("\n---"))
        };
        let object = objects[..position].last().filter(is_in_same_document);
        if is_template
            || !object.is_some_and(|object| object.is_manifest() && !object.name().is_empty())
        {
            cut.extend(object.map(|object| object.origin().start));
            error.problem = Problem::Syntax(why.clone());
        }
    }
    if !cut.is_empty() {
        objects.retain(|object| cut.binary_search(&object.origin().start).is_err());
    }
}

/// What one thread has read of a file.
#[derive(Default)]
struct Part {
    objects: Vec<Object>,
    repeated_keys: Vec<(Span, Span)>,
}
