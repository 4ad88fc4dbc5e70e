//! Reads the comment by which a document names its schema for an editor:
//! `# yaml-language-server: $schema=URL_OR_PATH`.

use std::path::{Path, PathBuf};

use super::fetched::is_url;
use crate::load::Store;
use crate::model::Object;
use crate::source::{SourceFile, paths};

/// The most lines above an object that are searched. Each object of a file may ask about the first
/// one, so without a bound a long header would take quadratic time.
const MOST_LINES: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Modeline {
    Url(String),
    File {
        path: PathBuf,
        /// The JSON pointer after `#`, which is empty if the whole file is the schema.
        pointer: String,
    },
}

impl Modeline {
    /// Gives the modeline above the object. A later document without one takes that of the file's
    /// first document, if both are of one kind. `base` is where a stream's paths start.
    pub fn of(store: &Store, object: &Object, base: &Path) -> Option<Modeline> {
        let file = store.file(object.origin().file);
        // A third party's comments are for its own editors.
        if store.is_fetched(file.id) {
            return None;
        }
        let above = |object: &Object| named_above(&file.source, object.origin().start as usize);
        let of_first_document = || {
            // A chart's template is no YAML, so it has no first document.
            let first = (!object.is_from_chart).then(|| file.parsed().objects.first())??;
            let is_same_kind = first.api_version() == object.api_version()
                && first.kind_name() == object.kind_name();
            above(first).filter(|_| is_same_kind)
        };
        let written = above(object).or_else(of_first_document)?;
        if written == "none" {
            return None;
        }
        if is_url(written) {
            return Some(Modeline::Url(written.into()));
        }
        let written = written.strip_prefix("file://").unwrap_or(written);
        let (path, pointer) = written.split_once('#').unwrap_or((written, ""));
        let directory = base.join(paths::directory_of(&file.source.path));
        Some(Modeline::File {
            path: paths::resolve(&directory, path),
            pointer: pointer.into(),
        })
    }
}

/// Searches the comments before the line at `start`. People write a modeline on either side of the
/// `---` that opens its document.
fn named_above(source: &SourceFile, start: usize) -> Option<&str> {
    let mut has_passed_separator = false;
    for index in (0..source.line_index(start)).rev().take(MOST_LINES) {
        let mut line = source.text[source.line_range(index)].trim();
        if let Some(rest) = line.strip_prefix("---") {
            if has_passed_separator {
                return None;
            }
            has_passed_separator = true;
            line = rest.trim_start();
        }
        if line.is_empty() {
            continue;
        }
        let comment = line.strip_prefix('#')?.trim_start();
        // The modeline above a document that is commented out belongs to that document.
        if has_passed_separator && comment.starts_with("kind:") {
            return None;
        }
        if let Some(settings) = comment.strip_prefix("yaml-language-server") {
            let settings = settings.trim_start().strip_prefix(':')?;
            let mut words = settings.split_whitespace();
            if let Some(schema) = words.find_map(|word| word.strip_prefix("$schema=")) {
                return Some(schema).filter(|schema| !schema.is_empty());
            }
        }
    }
    None
}
