//! Finds the files that fit paths with variables in them, such as `envs/{env}/{name}.yaml`.
//!
//! A variable stands for a part of one file's or folder's name, and has one value in all the paths
//! that are matched together.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::load::Store;
use crate::source::paths;

/// The most comparisons of a name with a piece in one search. Several variables in one name can be
/// split in very many ways.
const MOST_STEPS: usize = 2_000_000;
/// The most pieces in all the paths of one search. Each piece takes a level of the stack.
const MOST_PIECES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// The text may hold slashes.
    Text(String),
    Variable(String),
}

pub struct PathPattern {
    /// The directory that the path starts from.
    base: PathBuf,
    /// The pieces of each name between two slashes.
    names: Vec<Vec<Piece>>,
}

/// One set of existing paths that fits.
#[derive(Clone, Default)]
pub struct PathMatch {
    /// One path for each pattern, in the same order.
    pub paths: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
}

/// The search was given up, because the patterns can be matched in too many ways.
pub struct TooManyMatches;

/// Splits a text at its variables, which are at the given ranges. Each is named by its own text.
pub fn pieces_of(text: &str, variables: impl Iterator<Item = Range<usize>>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut end = 0;
    for range in variables {
        pieces.push(Piece::Text(text[end..range.start].into()));
        end = range.end;
        pieces.push(Piece::Variable(text[range].into()));
    }
    pieces.push(Piece::Text(text[end..].into()));
    pieces
}

impl PathPattern {
    pub fn new(base: &Path, pieces: &[Piece]) -> PathPattern {
        let mut names = Vec::new();
        let mut name = Vec::new();
        for piece in pieces {
            let Piece::Text(text) = piece else {
                name.push(piece.clone());
                continue;
            };
            for (index, part) in text.split('/').enumerate() {
                if index > 0 {
                    names.push(std::mem::take(&mut name));
                }
                name.push(Piece::Text(part.into()));
            }
        }
        names.push(name);
        PathPattern {
            base: base.into(),
            names,
        }
    }
}

/// Gives each set of paths that fits the patterns, sorted. Only those directories are listed that
/// the file at `from` may refer to.
pub fn find_matches(
    store: &Store,
    from: &Path,
    patterns: &[PathPattern],
) -> Result<Vec<PathMatch>, TooManyMatches> {
    let names = patterns.iter().flat_map(|pattern| &pattern.names);
    if names.map(Vec::len).sum::<usize>() > MOST_PIECES {
        return Err(TooManyMatches);
    }
    let mut search = Search {
        store,
        from,
        steps: 0,
    };
    let mut matches = vec![PathMatch::default()];
    for pattern in patterns {
        for partial in &mut matches {
            partial.paths.push(pattern.base.clone());
        }
        for name in &pattern.names {
            let mut longer = Vec::new();
            for partial in &matches {
                search.descend(partial, name, &mut longer)?;
            }
            matches = longer;
        }
        matches.retain(|found| store.file_system().exists(found.last_path()));
    }
    let mut seen = FxHashSet::default();
    matches.retain(|found| seen.insert(found.paths.clone()));
    matches.sort_by(|one, other| one.paths.cmp(&other.paths));
    Ok(matches)
}

impl PathMatch {
    /// Writes the pieces with each variable's value. Gives `None` if a variable has none.
    pub fn fill(&self, pieces: &[Piece]) -> Option<String> {
        pieces
            .iter()
            .map(|piece| text_of(piece, &self.variables))
            .collect()
    }

    fn last_path(&self) -> &Path {
        self.paths.last().map_or(Path::new(""), PathBuf::as_path)
    }

    /// Copies the match with `name` added to its last path.
    fn with_name(&self, name: &str, variables: BTreeMap<String, String>) -> PathMatch {
        let mut paths = self.paths.clone();
        if let Some(last) = paths.last_mut() {
            *last = paths::resolve(last, name);
        }
        PathMatch { paths, variables }
    }
}

fn text_of<'a>(piece: &'a Piece, variables: &'a BTreeMap<String, String>) -> Option<&'a str> {
    match piece {
        Piece::Text(text) => Some(text),
        Piece::Variable(name) => variables.get(name).map(String::as_str),
    }
}

struct Search<'a> {
    store: &'a Store,
    from: &'a Path,
    steps: usize,
}

impl Search<'_> {
    /// Adds to `longer` each way in which the last path of `partial` can go on with `name`.
    fn descend(
        &mut self,
        partial: &PathMatch,
        name: &[Piece],
        longer: &mut Vec<PathMatch>,
    ) -> Result<(), TooManyMatches> {
        if let Some(known) = partial.fill(name) {
            longer.push(partial.with_name(&known, partial.variables.clone()));
            return Ok(());
        }
        let directory = partial.last_path();
        if !self.store.may_read(directory, self.from) {
            return Ok(());
        }
        // A path that is no directory has no entry that could fit.
        let entries = self.store.file_system().list(directory).unwrap_or_default();
        for (entry, _) in entries {
            // As in a shell, no variable stands for a hidden name such as `.git`.
            let is_hidden = entry.as_encoded_bytes().starts_with(b".")
                && !matches!(name.first(), Some(Piece::Text(text)) if text.starts_with('.'));
            let Some(entry) = entry.to_str().filter(|_| !is_hidden) else {
                continue;
            };
            let mut splits = Vec::new();
            self.split(entry, name, &mut partial.variables.clone(), &mut splits)?;
            for variables in splits {
                longer.push(partial.with_name(entry, variables));
            }
        }
        Ok(())
    }

    /// Adds to `splits` the variables' values for each way in which `text` fits `pieces`. An earlier
    /// variable takes the longest text first, so `{name}-{env}` reads `my-app-prod` as `my-app`.
    fn split(
        &mut self,
        text: &str,
        pieces: &[Piece],
        variables: &mut BTreeMap<String, String>,
        splits: &mut Vec<BTreeMap<String, String>>,
    ) -> Result<(), TooManyMatches> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Err(TooManyMatches);
        }
        let Some((first, others)) = pieces.split_first() else {
            if text.is_empty() {
                splits.push(variables.clone());
            }
            return Ok(());
        };
        if let Some(known) = text_of(first, variables) {
            return match text.strip_prefix(known) {
                Some(rest) => self.split(rest, others, variables, splits),
                None => Ok(()),
            };
        }
        if let Piece::Variable(name) = first {
            let ends = (1..=text.len()).filter(|&end| text.is_char_boundary(end));
            for end in ends.rev() {
                variables.insert(name.clone(), text[..end].into());
                self.split(&text[end..], others, variables, splits)?;
            }
            variables.remove(name);
        }
        Ok(())
    }
}
