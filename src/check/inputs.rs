//! Reads the inputs, and gives each its world.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Exclusion, Texts};
use crate::config::{Config, Error, Input};
use crate::deploy::{Store, Survey, World};
use crate::model::{Crd, Object};
use crate::source::{FileId, Origin, SourceFile, paths, read_bytes};

/// One world of a run.
pub struct Part {
    pub world: World,
    /// A stream has none.
    pub survey: Option<Survey>,
    /// The files to report on; `None` for all of them.
    pub named: Option<FxHashSet<FileId>>,
}

pub struct Loader<'a> {
    pub config: &'a Config,
    pub base: &'a Path,
    pub exclusion: &'a Exclusion,
    pub on_read: &'a (dyn Fn(usize) + Sync),
    pub store: &'a mut Store,
    pub failures: &'a mut BTreeMap<PathBuf, String>,
}

#[derive(Default)]
struct Sorted {
    streams: Vec<World>,
    directories: Vec<PathBuf>,
    /// By project; `None` without context.
    files: BTreeMap<Option<PathBuf>, FxHashSet<FileId>>,
}

impl Loader<'_> {
    /// Named files are read before any walk, so that their given text is the one that counts.
    pub fn load(mut self, inputs: &[Input], texts: &Texts) -> Vec<Part> {
        texts.iter().for_each(|(path, text)| self.store.preload(path, text));
        let mut sorted = Sorted::default();
        for input in inputs {
            let (path, bytes) = match input {
                Input::Stream { name, bytes } => {
                    sorted.streams.push(World::of_stream(self.store, name, bytes));
                    continue;
                }
                Input::Path(path) => (paths::locate(self.base, path), None),
                Input::Buffer { path, bytes } => (paths::locate(self.base, path), Some(bytes.as_slice())),
            };
            let bytes = texts.get(&path).map(String::as_bytes).or(bytes);
            if let Err(error) = self.sort(&path, bytes, &mut sorted) {
                self.failures.insert(path, error.to_string());
            }
        }
        let streams = sorted.streams.into_iter().map(|world| Part { world, survey: None, named: None });
        let mut parts: Vec<Part> = streams.collect();
        for directory in sorted.directories {
            let mut survey = self.walk(&directory);
            self.failures.append(&mut survey.failures);
            parts.push(self.part(survey, None));
        }
        for (project, named) in sorted.files {
            // What cannot be read of the context is no failure of the named files.
            let mut survey = project.map(|root| self.walk(&root)).unwrap_or_default();
            named.iter().for_each(|&id| survey.include(self.store, id));
            parts.push(self.part(survey, Some(named)));
        }
        parts
    }

    fn sort(&mut self, path: &Path, bytes: Option<&[u8]>, sorted: &mut Sorted) -> io::Result<()> {
        if bytes.is_none() {
            if paths::is_descriptor(path) {
                let bytes = read_bytes(std::fs::File::open(path)?, 0)?;
                sorted.streams.push(World::of_stream(self.store, &path.to_string_lossy(), &bytes));
                return Ok(());
            }
            if path.metadata()?.is_dir() {
                sorted.directories.push(path.into());
                return Ok(());
            }
        }
        if !self.exclusion.covers(path, false) {
            let directory = paths::directory_of(path);
            let project =
                (!self.config.no_context).then(|| paths::project_root(directory).unwrap_or(directory));
            let id = self.store.load_named(path, bytes)?;
            sorted.files.entry(project.map(Into::into)).or_default().insert(id);
        }
        Ok(())
    }

    fn walk(&self, root: &Path) -> Survey {
        let is_excluded = |path: &Path, is_directory| self.exclusion.covers(path, is_directory);
        Survey::walk(self.store, root, !self.config.no_ignore, &is_excluded, self.on_read)
    }

    fn part(&self, survey: Survey, named: Option<FxHashSet<FileId>>) -> Part {
        Part { world: World::of_survey(self.store, &survey, self.config), survey: Some(survey), named }
    }
}

/// The definitions under `--crds`.
pub fn given_crds(config: &Config, base: &Path) -> Result<Vec<Object>, Error> {
    let mut crds = Vec::new();
    for given in &config.crds {
        let failed = |why: &dyn std::fmt::Display| Error::about(format!("--crds {}", given.display()), why);
        let (path, store) = (paths::locate(base, given), Store::default());
        let files = if path.is_dir() {
            let survey = Survey::walk(&store, &path, false, &|_, _| false, &|_| {});
            if let Some((path, why)) = survey.failures.first_key_value() {
                return Err(failed(&Error::about(path.display(), why)));
            }
            survey.folders.into_iter().flat_map(|folder| folder.files).collect()
        } else {
            let text = SourceFile::read_given(if given == Path::new("-") { given } else { &path });
            vec![store.add_stream(path, Some(text.map_err(|error| failed(&error))?), Origin::Stream)]
        };
        let before = crds.len();
        for file in files.into_iter().map(|id| store.file(id)) {
            if let Some(error) = file.content().errors.first() {
                let line = file.source.line_index(error.span.start as usize) + 1;
                let name = paths::display(&file.source.path, base);
                return Err(failed(&format!("{name}:{line}: {}", error.problem)));
            }
            crds.extend(file.content().objects.iter().filter(|it| Crd::of(it).is_some()).cloned());
        }
        if crds.len() == before {
            return Err(failed(&"it holds no apiextensions.k8s.io/v1 CustomResourceDefinition"));
        }
    }
    Ok(crds)
}
