//! Answers what a helmfile's template asks about the files around it, and about a key that is not
//! set.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use crate::load::Store;
use crate::render::helm::template::{
    Call, ChartFile, Failure, FailureKind, Heap, Host, Outcome, Source, Text, Value,
};
use crate::source::{FileId, Span, paths};

pub struct HelmfileHost<'a> {
    store: &'a Store,
    /// Paths in the template start here.
    directory: &'a Path,
    /// A key that is not set stops the template, as it does in helmfile.
    stops_at_missing_key: bool,
    pub lacks_key: Cell<bool>,
    pub files_read: RefCell<Vec<FileId>>,
}

impl<'a> HelmfileHost<'a> {
    pub fn new(store: &'a Store, directory: &'a Path, stops_at_missing_key: bool) -> Self {
        HelmfileHost {
            store,
            directory,
            stops_at_missing_key,
            lacks_key: Cell::new(false),
            files_read: RefCell::default(),
        }
    }

    /// Gives `None` for a path that means something else on each machine, or that leaves the
    /// repository.
    fn resolve(&self, written: &str) -> Option<PathBuf> {
        let path = paths::resolve(self.directory, written);
        let is_in_sight =
            !Path::new(written).has_root() && self.store.may_read(&path, self.directory);
        is_in_sight.then_some(path)
    }

    fn read_file(&self, call: &Call<'_, 'a>, path: &Path) -> Outcome<Value<'a>> {
        // A hook or an earlier step of the pipeline may write a file that is not there.
        let Ok(id) = self.store.load(path, self.directory) else {
            return call.unknown();
        };
        self.files_read.borrow_mut().push(id);
        let file = self.store.file(id);
        if file.withheld.is_some() || file.source.text.starts_with("\0GITCRYPT\0") {
            return call.unknown();
        }
        let text = Text {
            source: call.heap.keep(Source::Literal(Span::new(id, 0..0))),
            ..Text::computed(&file.source.text)
        };
        Ok(text.into())
    }

    fn read_directory(&self, call: &Call<'_, 'a>, path: &Path) -> Outcome<Value<'a>> {
        let system = self.store.file_system();
        let Ok(mut entries) = system.list(path) else {
            return call.unknown();
        };
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        let mut items = Vec::new();
        for (name, _) in entries {
            let is_directory = system.has_directory(&path.join(&name));
            let name = call.heap.str(&name.to_string_lossy())?;
            if call.name == "readDirEntries" {
                items.push(call.dict([("Name", name.into()), ("IsDir", is_directory.into())])?);
            } else if !is_directory {
                let joined = format!("{}/{name}", call.str(0)?.trim_end_matches('/'));
                items.push(call.heap.str(joined.trim_start_matches("./"))?.into());
            }
        }
        call.items(items)
    }
}

/// What a template counts as steps for one look at the disk.
const STEPS_PER_LOOKUP: usize = 100;

impl<'a> Host<'a> for HelmfileHost<'a> {
    fn store(&self) -> &'a Store {
        self.store
    }

    fn call(&self, call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
        call.heap.spend_steps(STEPS_PER_LOOKUP)?;
        let Some(path) = self.resolve(call.str(0)?) else {
            return call.unknown();
        };
        match call.name {
            "isFile" => Ok(self.store.file_system().has_file(&path).into()),
            "isDir" => Ok(self.store.file_system().has_directory(&path).into()),
            "readFile" => self.read_file(call, &path),
            _ => self.read_directory(call, &path),
        }
    }

    /// helmfile stops at a key that is not set, unless `--state-values-set` gives it. In every run
    /// that deploys anything, the key therefore has a value that is out of sight.
    fn missing_field(&self, heap: &'a Heap, key: &str) -> Outcome<Option<Value<'a>>> {
        if self.stops_at_missing_key {
            return Failure::of(FailureKind::NotSet, format!("`{key}` is not set"));
        }
        self.lacks_key.set(true);
        Ok(Some(Value::unknown(heap, key)))
    }

    fn file(&self, _chart: usize, _name: &str) -> ChartFile {
        ChartFile::Missing
    }

    fn file_names(&self, _chart: usize) -> &'a [String] {
        &[]
    }

    fn api_versions(&self) -> &[&'a str] {
        &[]
    }

    fn may_lack_templates(&self) -> bool {
        false
    }

    fn is_exploring(&self) -> bool {
        false
    }
}
