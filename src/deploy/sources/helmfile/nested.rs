//! Follows a helmfile's `helmfiles`, and collects the releases of them all.

use std::path::{Path, PathBuf};

use super::environment::{Environment, ValuesList};
use super::fields::as_boolean;
use super::reader::Reader;
use super::release::{self, Owner, PlannedRelease};
use super::state::{self, Setting, State};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, paths};
use crate::yaml::Node;

/// How deep helmfiles may include each other.
const MOST_LEVELS: usize = 16;
/// Putting a helmfile together takes as long as reading this many files.
const STEPS_PER_HELMFILE: usize = 20;

struct Walk<'r, 'a> {
    reader: &'r mut Reader<'a>,
    /// The helmfiles that are being read, the outermost first.
    ancestors: Vec<FileId>,
    /// Helm keeps a repository once it is added, so a helmfile can use those of an earlier one.
    repositories: Vec<Node>,
    releases: Vec<PlannedRelease>,
}

/// What a helmfile hands to one that it includes.
#[derive(Default)]
struct Inclusion<'a> {
    values: Option<Node>,
    selectors: &'a [Node],
    /// The keys under `inherits`.
    inherits: &'a [Node],
    parent: Option<&'a State>,
}

/// Gives the releases of a helmfile and of all that it includes. Gives `None` if helmfile passes
/// over it in this environment.
pub fn releases_of(reader: &mut Reader, helmfile: FileId) -> Option<Vec<PlannedRelease>> {
    reader.note(helmfile);
    let mut walk = Walk {
        reader,
        ancestors: Vec::new(),
        repositories: Vec::new(),
        releases: Vec::new(),
    };
    walk.visit(helmfile, &Inclusion::default())
        .then_some(walk.releases)
}

impl Walk<'_, '_> {
    /// Adds the releases of one helmfile. Gives false if it lacks the environment.
    fn visit(&mut self, helmfile: FileId, inclusion: &Inclusion) -> bool {
        let directory = paths::directory_of(self.reader.store.path(helmfile));
        let inherited_from = |key: &str| {
            let is_named = |named: &Node| named.as_str() == Some(key);
            inclusion
                .parent
                .filter(|_| inclusion.inherits.iter().any(is_named))
        };
        let setting = Setting {
            helmfile,
            directory,
            inherited: inherited_from("environments").map(|parent| &parent.environment),
            overrides: inclusion.values.as_ref(),
        };
        let mut state = match state::read(self.reader, setting) {
            Ok(Some(state)) => state,
            Ok(None) => return false,
            Err(why) => {
                self.reader.unread.push(why);
                return true;
            }
        };
        for key in ["templates", "helmDefaults", "commonLabels"] {
            if let Some(inherited) = inherited_from(key).and_then(|parent| parent.spec.get(key)) {
                let mut both = inherited.clone();
                both.set_all(state.spec.get(key).map_or(&[], Node::children));
                state.spec.set(both);
            }
        }
        self.repositories
            .extend_from_slice(state.spec.items_at("repositories"));
        self.ancestors.push(helmfile);
        for entry in state.spec.items_at("helmfiles") {
            let outer_files = self.reader.shaping_files.len();
            if let Err(why) = self.include(entry, &state, directory, inclusion.selectors) {
                self.reader.unread.push(why);
            }
            self.reader.shaping_files.truncate(outer_files);
        }
        self.ancestors.pop();
        let owner = Owner {
            helmfile,
            directory,
            spec: &state.spec,
            environment: &state.environment,
            data: state.environment.template_data(),
            repositories: &self.repositories,
            selectors: inclusion.selectors,
        };
        for written in state.spec.items_at("releases") {
            match release::plan(self.reader, &owner, written) {
                Ok(release) => self.releases.extend(release),
                Err(why) => self.reader.unread.push(why),
            }
            if self.reader.is_exhausted() {
                break;
            }
        }
        true
    }

    /// Visits the helmfiles that one entry of `helmfiles` names.
    fn include(
        &mut self,
        entry: &Node,
        parent: &State,
        directory: &Path,
        outer_selectors: &[Node],
    ) -> Result<(), Unrendered> {
        let named = entry.get("path").unwrap_or(entry);
        let handler = parent.spec.get("missingFileHandler");
        let found = self.reader.find(directory, named, handler)?;
        let entries = entry.items_at("values");
        let values = (!entries.is_empty()).then(|| {
            let context = Environment::new(self.reader.environment_name);
            ValuesList::new(entries, directory).read(self.reader, &context)
        });
        let keeps_selectors = entry.get("selectorsInherited").and_then(as_boolean) == Some(true);
        let selectors = entry.get("selectors").filter(|_| !keeps_selectors);
        let inclusion = Inclusion {
            values,
            selectors: selectors.map_or(outer_selectors, Node::items),
            inherits: entry.items_at("inherits"),
            parent: Some(parent),
        };
        for path in self.with_directories_listed(found, named)? {
            let outer_files = self.reader.shaping_files.len();
            let visited = self.reader.load(&path, named).and_then(|helmfile| {
                self.check_depth(helmfile, named)?;
                self.reader.spend(STEPS_PER_HELMFILE, named.span)?;
                self.visit(helmfile, &inclusion);
                Ok(())
            });
            self.reader.unread.extend(visited.err());
            self.reader.shaping_files.truncate(outer_files);
        }
        Ok(())
    }

    fn check_depth(&self, helmfile: FileId, named: &Node) -> Result<(), Unrendered> {
        // A helmfile may include an ancestor with other values, so a cycle is no certain error.
        let why = if self.ancestors.contains(&helmfile) {
            "helmfiles include each other in a circle"
        } else if self.ancestors.len() >= MOST_LEVELS {
            "helmfiles include each other more than 16 levels deep"
        } else {
            return Ok(());
        };
        Err(Unrendered::new(Cause::PastBound, named.span).because(why))
    }

    /// Replaces each directory with the YAML files in it, as helmfile does with `helmfile.d`.
    fn with_directories_listed(
        &self,
        found: Vec<PathBuf>,
        named: &Node,
    ) -> Result<Vec<PathBuf>, Unrendered> {
        let mut files = Vec::new();
        for path in found {
            if !self.reader.store.file_system().has_directory(&path) {
                files.push(path);
                continue;
            }
            for pattern in ["*.y*ml", "*.y*ml.gotmpl"] {
                files.extend(self.reader.expand(&path, pattern, named.span)?);
            }
        }
        Ok(files)
    }
}
