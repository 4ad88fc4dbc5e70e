//! Keeps the parsed documents of each file of a run. A file is parsed at most once, when it is
//! first needed.

use std::sync::{Arc, OnceLock};

use thin_vec::ThinVec;

use super::mentions::Mentions;
use super::{abridge, stand_in, template};
use crate::model::Object;
use crate::source::{FileStore, FileType, Origin, ReadError, Span, StoredFile, Withheld};
use crate::yaml::{self, Document, Node, ParseError, ParseProblem, Threads};

/// From this size on, a file's documents are shared out among the threads.
const LARGE_FILE_BYTES: usize = 128 << 10;

pub type Store = FileStore<FileAnalysis>;
pub type File = StoredFile<FileAnalysis>;

/// What the store keeps beside the text of each file: its mentions and, once it is parsed, its
/// content.
#[derive(Clone)]
pub struct FileAnalysis {
    mentions: Mentions,
    whole: OnceLock<Arc<Content>>,
    abridged: OnceLock<Arc<Content>>,
}

/// How much of a file's objects is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Of an object that is only context, just the parts that rules read are kept.
    Abridged,
}

#[derive(Default)]
pub struct Content {
    /// Every document, whether it is a manifest or not.
    pub objects: Box<[Object]>,
    pub errors: ThinVec<ParseError>,
    /// Each pair has the place of a key that was overwritten, and the place where it is repeated.
    pub repeated_keys: ThinVec<(Span, Span)>,
    /// Some document does not parse because a tool has yet to fill it in. The file then has no
    /// errors, and only its whole documents are among `objects`.
    pub is_template: bool,
}

impl From<Mentions> for FileAnalysis {
    fn from(mentions: Mentions) -> FileAnalysis {
        FileAnalysis {
            mentions,
            whole: OnceLock::new(),
            abridged: OnceLock::new(),
        }
    }
}

impl Store {
    /// Gives the whole object as its file has it, if `object` is abridged. Otherwise it gives
    /// `object` itself.
    pub fn whole<'a>(&'a self, object: &'a Object) -> &'a Object {
        if !object.is_abridged {
            return object;
        }
        let Span { file, start, .. } = object.origin();
        let written = &*self.file(file).content().objects;
        let found = written
            .binary_search_by_key(&start, |candidate| candidate.origin().start)
            .ok();
        // An alias in a list can put the objects out of order.
        let found = found.or_else(|| {
            written
                .iter()
                .position(|candidate| candidate.origin().start == start)
        });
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

    /// Gives the content in whichever detail is already parsed. It is for a caller that reads only
    /// the errors or the names of the objects, which are the same in both.
    pub fn parsed(&self) -> &Content {
        self.analysis
            .abridged
            .get()
            .map_or_else(|| self.content(), Arc::as_ref)
    }

    /// Gives the content, and parses the file if that is needed. Do not pass `Threads::All` from a
    /// parallel loop: a thread that waits for its share of the documents could pick up a job that
    /// waits for this file.
    pub fn content_in(&self, detail: Detail, threads: Threads) -> &Content {
        let FileAnalysis {
            whole,
            abridged,
            mentions,
        } = &self.analysis;
        // A file with an install is never abridged, because the install's flags are among the
        // arguments of its containers.
        let abridges = detail == Detail::Abridged
            && whole.get().is_none()
            && !self.is_named
            && !mentions.contains(Mentions::INSTALL);
        let content = if abridges { abridged } else { whole };
        content.get_or_init(|| self.parse(abridges, threads).into())
    }

    /// Gives the first document, for a file that has only one, such as a kustomization or a values
    /// file.
    pub fn root(&self) -> Option<&Node> {
        self.content().objects.first().map(|object| &object.node)
    }

    fn parse(&self, abridges: bool, threads: Threads) -> Content {
        if self.is_too_large() {
            let problem = ParseProblem::Limit(ReadError::TooLarge.to_string());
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
        let text = &self.source.text;
        let in_repository = self.source.origin == Origin::Repository;
        let read = |document: Document, part: &mut ParsedPart| {
            let Document {
                root,
                repeated_keys,
            } = document;
            let first = part.objects.len();
            if first == 0 {
                part.objects.reserve_exact(1);
            }
            Object::expand(&root, &mut part.objects);
            // Dropping the root makes the objects the only owners of the tree, so that changing
            // them copies nothing.
            drop(root);
            for object in &mut part.objects[first..] {
                if in_repository {
                    stand_in::mark(object);
                }
                if abridges {
                    abridge::abridge(object);
                }
            }
            part.repeated_keys.extend(repeated_keys);
        };
        let (parts, mut errors) = yaml::parse_in_parts(self.id, text, in_repository, threads, read);
        let join = |mut all: ParsedPart, part: ParsedPart| {
            all.objects.extend(part.objects);
            all.repeated_keys.extend(part.repeated_keys);
            all
        };
        let ParsedPart {
            mut objects,
            repeated_keys,
        } = parts.into_iter().reduce(join).unwrap_or_default();
        let is_malformed = errors
            .iter()
            .any(|error| !matches!(error.problem, ParseProblem::Limit(_)));
        let is_template = is_malformed && in_repository && self.has_template_syntax();
        drop_cut_documents(text, &mut objects, &mut errors, is_template);
        if is_template {
            errors.clear();
            // A condition or a loop may span several documents, so two of them may never be
            // rendered together.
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

/// Leaves out each document that ends before it says what it is, because it would give a second,
/// confusing finding. Its error becomes a plain syntax error, which kubectl gives too. In a
/// template, every document that ends early is left out.
fn drop_cut_documents(
    text: &str,
    objects: &mut Vec<Object>,
    errors: &mut [ParseError],
    is_template: bool,
) {
    let mut cut = Vec::new();
    for error in errors {
        let ParseProblem::EndsEarly(why) = &error.problem else {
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
            if let Some(object) = object {
                cut.push(object.origin().start);
            }
            error.problem = ParseProblem::Syntax(why.clone());
        }
    }
    if !cut.is_empty() {
        objects.retain(|object| cut.binary_search(&object.origin().start).is_err());
    }
}

/// What one thread has read of a file.
#[derive(Default)]
struct ParsedPart {
    objects: Vec<Object>,
    repeated_keys: Vec<(Span, Span)>,
}
