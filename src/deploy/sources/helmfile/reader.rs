//! Reads the files that a helmfile refers to, and keeps account of them and of what is out of
//! sight.

use std::cell::Cell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::Glob;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::parts::{FixedParts, Parts};
use crate::load::Store;
use crate::render::helmfile::{Observed, Output, TemplateData, Templates};
use crate::render::{Cause, Unrendered, find_fetched_file, load_file};
use crate::source::{FileId, LoadError, Span, paths};
use crate::yaml::Node;

/// How many steps one helmfile may take, in all its environments. A file or a release is one step.
/// Helmfiles that include each other several times could multiply them without end.
pub const MOST_STEPS: usize = 200_000;
/// A template that runs into a limit takes as long as this many files.
const STEPS_OF_A_RUNAWAY: usize = 20_000;
/// A file counts one more step for each this many bytes.
const BYTES_PER_STEP: usize = 16 << 10;

/// Reads one helmfile, and all that it includes, under one environment's name.
pub struct Reader<'a> {
    pub store: &'a Store,
    pub environment_name: &'a str,
    pub steps_left: Cell<usize>,
    pub parts: &'a Parts,
    /// The fixed parts that this reading has found, and that are not yet among `parts`.
    pub new_parts: FixedParts,
    pub unread: Vec<Unrendered>,
    /// The files that shape what is being read. Whoever finishes a helmfile or a release takes its
    /// files off again.
    pub shaping_files: IndexSet<FileId, FxBuildHasher>,
    pub all_files: FxHashSet<FileId>,
    /// Each environment that was met, with the helmfile that defines it.
    pub environments: IndexSet<(String, FileId), FxBuildHasher>,
    /// The paths and patterns that led to no file.
    pub unmatched: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    pub fn new(
        store: &'a Store,
        environment_name: &'a str,
        steps_left: usize,
        parts: &'a Parts,
    ) -> Self {
        Reader {
            store,
            environment_name,
            steps_left: Cell::new(steps_left),
            parts,
            new_parts: FixedParts::default(),
            unread: Vec::new(),
            shaping_files: IndexSet::default(),
            all_files: FxHashSet::default(),
            environments: IndexSet::default(),
            unmatched: Vec::new(),
        }
    }

    pub fn spend(&self, steps: usize, at: Span) -> Result<(), Unrendered> {
        self.steps_left
            .set(self.steps_left.get().saturating_sub(steps));
        if self.is_exhausted() {
            let why = "a helmfile leads to more files and releases than one run follows";
            return Err(Unrendered::new(Cause::PastBound, at).because(why));
        }
        Ok(())
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn note(&mut self, file: FileId) {
        self.shaping_files.insert(file);
        self.all_files.insert(file);
    }

    /// Loads the file at a path that `named` leads to.
    pub fn load(&mut self, path: &Path, named: &Node) -> Result<FileId, Unrendered> {
        let id = load_file(self.store, path, named.span)?;
        self.note(id);
        let size = self.store.file(id).source.text.len();
        self.spend(1 + size / BYTES_PER_STEP, named.span)?;
        Ok(id)
    }

    /// Gives the paths that `named` matches, sorted. `handler` is the `missingFileHandler`, which
    /// says whether it may match none.
    pub fn find(
        &mut self,
        directory: &Path,
        named: &Node,
        handler: Option<&Node>,
    ) -> Result<Vec<PathBuf>, Unrendered> {
        self.spend(1, named.head())?;
        let Some(pattern) = named.as_str() else {
            return Err(Unrendered::new(Cause::HelmfileUnknown, named.head()));
        };
        // helmfile takes a URL with `@` for a path in a repository or an archive.
        if pattern.starts_with("http") && is_remote(pattern) && !pattern.contains('@') {
            return Ok(vec![find_fetched_file(self.store, pattern, named.span)?]);
        }
        if is_remote(pattern) {
            return Err(Unrendered::new(Cause::Remote, named.span));
        }
        let path = paths::resolve(directory, pattern);
        if !self.store.may_read(&path, directory) {
            return Err(Unrendered::new(Cause::Outside, named.span));
        }
        let found = self.expand(directory, pattern, named.span)?;
        if !found.is_empty() {
            return Ok(found);
        }
        let why = Unrendered::of_reference(self.store, &path, named.span, LoadError::Missing);
        self.unmatched.push(path);
        let is_optional = matches!(
            handler.and_then(Node::as_str),
            Some("Warn" | "Info" | "Debug")
        );
        if is_optional && matches!(why.cause, Cause::Missing | Cause::Ignored) {
            return Ok(Vec::new());
        }
        Err(why)
    }

    /// Expands a pattern as Go's `filepath.Glob` does, in which no wildcard matches a `/`.
    pub fn expand(
        &self,
        directory: &Path,
        pattern: &str,
        at: Span,
    ) -> Result<Vec<PathBuf>, Unrendered> {
        let system = self.store.file_system();
        let mut found = vec![directory.to_path_buf()];
        for component in Path::new(pattern).components() {
            let text = component.as_os_str().to_string_lossy();
            if !text.contains(['*', '?', '[']) {
                for path in &mut found {
                    *path = paths::resolve(path, component);
                }
                continue;
            }
            // Go has no `{a,b}`, so a brace stands for itself.
            let Ok(glob) = Glob::new(&text.replace('{', "[{]").replace('}', "[}]")) else {
                return Ok(Vec::new());
            };
            let matcher = glob.compile_matcher();
            for folder in std::mem::take(&mut found) {
                self.spend(1, at)?;
                if !self.store.may_read(&folder, directory) {
                    continue;
                }
                for (name, _) in system.list(&folder).unwrap_or_default() {
                    if matcher.is_match(&name) {
                        found.push(folder.join(name));
                    }
                }
            }
        }
        found.retain(|path| system.exists(path));
        found.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        Ok(found)
    }

    /// Gives the documents of a file of values or patches. A `.gotmpl` file is rendered first.
    pub fn documents(&mut self, id: FileId, data: &TemplateData) -> Result<Vec<Node>, Unrendered> {
        let file = self.store.file(id);
        if !is_template(&file.source.path) {
            return self.plain_documents(id);
        }
        let directory = paths::directory_of(&file.source.path);
        let mut output = self.render(id, 0..file.source.text.len(), directory, data)?;
        if output.is_incomplete {
            output.documents = vec![Node::unknown_at(Span::new(id, 0..0))];
        }
        Ok(output.documents)
    }

    pub fn plain_documents(&self, id: FileId) -> Result<Vec<Node>, Unrendered> {
        let file = self.store.file(id);
        if let Some(why) = Unrendered::of_file(file) {
            return Err(why);
        }
        let objects = file.content().objects.iter();
        Ok(objects.map(|object| object.node.clone()).collect())
    }

    pub fn render(
        &mut self,
        id: FileId,
        range: Range<usize>,
        directory: &Path,
        data: &TemplateData,
    ) -> Result<Output, Unrendered> {
        let file = self.store.file(id);
        if (file.withheld.is_some() || file.source.text.starts_with('\0'))
            && let Some(why) = Unrendered::of_file(file)
        {
            return Err(why);
        }
        self.spend(range.end / BYTES_PER_STEP, Span::new(id, 0..0))?;
        self.run(directory, data, |templates, observed| {
            templates.documents(id, range, observed)
        })
    }

    /// Renders a string of a release. It is unknown if its template stops.
    pub fn render_string(&mut self, node: &Node, directory: &Path, data: &TemplateData) -> Node {
        let rendered = self.spend(0, node.span).and_then(|()| {
            self.run(directory, data, |templates, observed| {
                templates.string(node, observed)
            })
        });
        rendered.unwrap_or_else(|why| {
            self.unread.push(why);
            Node {
                key: node.key,
                ..Node::unknown_at(node.span)
            }
        })
    }

    fn run<T>(
        &mut self,
        directory: &Path,
        data: &TemplateData,
        render: impl FnOnce(&Templates, &mut Observed) -> Result<T, Unrendered>,
    ) -> Result<T, Unrendered> {
        let templates = Templates {
            store: self.store,
            parsed: &self.parts.parsed,
            directory,
            data,
        };
        let mut observed = Observed::default();
        let result = render(&templates, &mut observed);
        // A manifest that `readFile` takes in is still a manifest, so it is not among `all_files`.
        self.shaping_files.extend(observed.files);
        if let Some(why) = observed.missing_key {
            self.unread.push(self.in_environment(why));
        }
        match result {
            Err(why) if why.cause == Cause::PastLimit => {
                self.spend(STEPS_OF_A_RUNAWAY, why.span)?;
                Err(why)
            }
            Err(why) if why.cause == Cause::HelmfileStops => Err(self.in_environment(why)),
            result => result,
        }
    }

    pub fn in_environment(&self, why: Unrendered) -> Unrendered {
        let detail = why.detail.as_deref().unwrap_or_default();
        let detail = format!("in the environment `{}`, {detail}", self.environment_name);
        why.because(detail)
    }
}

pub fn is_template(path: &Path) -> bool {
    paths::name_of(path).ends_with(b".gotmpl")
}

/// Tells whether helmfile would download what the path names.
pub fn is_remote(path: &str) -> bool {
    path.contains("://") || path.contains("::")
}

/// Makes every value of a secrets file unknown. SOPS leaves the keys readable, so they still tell
/// which values the file cannot change.
pub fn masked_secrets(document: &Node) -> Node {
    let mut document = document.clone();
    document.remove("sops");
    // SOPS puts a file whose format it does not know under this one key.
    let is_opaque = matches!(document.children(), [only] if only.key == "data" && !only.is_map());
    if is_opaque || !document.is_map() {
        return Node::unknown_at(document.head());
    }
    let mut mask = |scalar: &Node| Some(Node::unknown_at(scalar.key_span));
    document.rewrite(&mut mask).unwrap_or(document)
}
