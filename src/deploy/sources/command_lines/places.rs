//! Relates the paths in a script to the files of the repository.
//!
//! Within a reading, every absolute path starts at one of two made-up roots. Where the repository
//! is checked out then has no bearing on how a word is split or compared.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::deploy::sources::path_pattern::{PathPattern, find_matches, pieces_of};
use crate::deploy::sources::traced_text::TracedText;
use crate::load::{Headers, Store};
use crate::render::helm::UNKNOWN_MARK;
use crate::render::helm::marks_in;
use crate::source::{FileId, Span, paths};

/// The top of the repository.
pub const TOP: &str = "/vpalint.top";
/// The directory that a script is started in. It may be the script's own, or any above it.
pub const START: &str = "/vpalint.start";

pub struct Places<'a> {
    store: &'a Store,
    file: &'a Path,
    pub top: &'a Path,
    /// The directories that `START` may be, the nearest first.
    pub starts: Vec<&'a Path>,
}

/// A path that fits a pattern, with the value that this gives each mark.
pub struct Fit {
    pub path: PathBuf,
    pub values: BTreeMap<String, String>,
}

impl<'a> Places<'a> {
    /// `input` is the directory that is checked.
    pub fn new(store: &'a Store, id: FileId, input: &'a Path) -> Places<'a> {
        let file = store.path(id);
        let directory = paths::directory_of(file);
        let is_settings =
            |folder: &&Path| folder.ends_with(".github") || folder.ends_with(".circleci");
        let top = (directory
            .ancestors()
            .find(is_settings)
            .map(paths::directory_of))
        .or_else(|| store.file_system().checkout_root(directory))
        .or(Some(input).filter(|input| directory.starts_with(input)))
        .unwrap_or(directory);
        let starts = directory
            .ancestors()
            .take_while(|above| above.starts_with(top));
        Places {
            store,
            file,
            top,
            starts: starts.collect(),
        }
    }

    /// Tells whether the script belongs to a test, whose values no real cluster may be meant to get.
    pub fn is_in_test(&self) -> bool {
        let path = paths::display(self.file, self.top);
        let mut words = path.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| matches!(word, "test" | "tests" | "e2e"))
    }

    /// Writes a real path as a script sees it.
    pub fn text_of(&self, path: &Path, cause: Span) -> TracedText {
        let text = format!("{TOP}/{}", paths::display(path, self.top));
        TracedText::computed(&normalized(&text), cause)
    }

    /// Gives the real path for an absolute one, if `START` is `start`. Gives `None` for a path that
    /// does not start in the repository.
    pub fn real(&self, path: &str, start: &Path) -> Option<PathBuf> {
        let (base, rest) = self.split(path, start)?;
        Some(paths::resolve(base, rest))
    }

    /// Gives the real path if something is there that the script may refer to.
    pub fn existing(&self, path: &str) -> Option<PathBuf> {
        let mut candidates = self
            .starts
            .iter()
            .filter_map(|start| self.real(path, start));
        candidates.find(|real| self.has(real))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.store.file_system().exists(path) && self.store.may_read(path, self.file)
    }

    /// Tells whether the file may be given with `-f`. A chart's own files and a manifest are not.
    pub fn holds_values(&self, path: &Path) -> bool {
        let is_values = |id| !Headers::of(&self.store.file(id).source.text).is_manifest();
        let is_default =
            paths::name_of(path) == b"values.yaml" && self.has(&path.with_file_name("Chart.yaml"));
        !is_default
            && !path.ends_with("Chart.yaml")
            && self.store.load(path, self.file).is_ok_and(is_values)
    }

    pub fn load(&self, path: &str) -> Option<FileId> {
        self.store.load(&self.existing(path)?, self.file).ok()
    }

    /// Finds the paths that fit, where each mark stands for a part of one name.
    pub fn fits(&self, path: &str, is_wanted: impl Fn(&Path) -> bool) -> Vec<Fit> {
        for start in &self.starts {
            let Some((base, rest)) = self.split(path, start) else {
                break;
            };
            let pattern = PathPattern::new(base, &pieces_of(rest, marks_in(rest)));
            // If the search is given up, the path stays unknown, and its release says so.
            let matches = find_matches(self.store, self.file, &[pattern]).unwrap_or_default();
            let mut fits = Vec::new();
            for mut found in matches {
                if let Some(path) = found.paths.pop().filter(|path| is_wanted(path)) {
                    let values = found.variables;
                    fits.push(Fit { path, values });
                }
            }
            if !fits.is_empty() || !path.starts_with(START) {
                return fits;
            }
        }
        Vec::new()
    }

    fn split<'p>(&'p self, path: &'p str, start: &'p Path) -> Option<(&'p Path, &'p str)> {
        let (base, rest) = match path.strip_prefix(TOP) {
            Some(rest) => (self.top, rest),
            None => (start, path.strip_prefix(START)?),
        };
        Some((base, rest.trim_start_matches('/')))
    }
}

/// Makes `path` absolute, unless it starts outside the repository.
pub fn absolute(directory: &str, path: &str) -> String {
    if path.starts_with(['/', '~']) || path.contains("://") {
        return normalized(path);
    }
    normalized(&format!("{directory}/{path}"))
}

/// Removes `.` and `..` as far as that needs no knowledge of the disk.
fn normalized(path: &str) -> String {
    if path.contains("://") {
        return path.into();
    }
    let mut names: Vec<&str> = Vec::new();
    for (index, name) in path.split('/').enumerate() {
        let is_plain = |last: &&str| *last != ".." && !last.contains(UNKNOWN_MARK);
        match name {
            "" | "." if index > 0 => {}
            ".." if names.len() > 2 && names.last().is_some_and(is_plain) => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// Does what `dirname` does.
pub fn parent(path: &TracedText, cause: Span) -> TracedText {
    let trimmed = path.as_str().trim_end_matches('/');
    match trimmed.rsplit_once('/') {
        _ if trimmed == TOP || trimmed == START || trimmed.ends_with("/..") => {
            TracedText::computed(&format!("{trimmed}/.."), cause)
        }
        Some((directory, _)) => path.narrow(directory),
        None => TracedText::computed(".", cause),
    }
}

/// Does what `basename` does.
pub fn last_name(path: &TracedText) -> TracedText {
    let trimmed = path.as_str().trim_end_matches('/');
    path.narrow(trimmed.rsplit('/').next().unwrap_or(trimmed))
}
