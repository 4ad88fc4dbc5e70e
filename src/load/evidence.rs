//! Whether a document that nothing deploys is meant for a cluster.
//!
//! A whole object is, unless a test only compares with it. One that lacks an essential field is a mistake,
//! unless something shows that it is a part on purpose: a patch, or what a test expects to find. A file's name shows
//! nothing. Where it is the only sign of a part, the object is neither checked nor passed over in silence.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file_tree::{FileTree, Folder};
use super::mentions::Mentions;
use super::store::Store;
use crate::model::{Kind, Object, Workload};
use crate::source::{FileId, KUSTOMIZATION_NAMES, Span, paths};
use crate::yaml::{Node, Step};

/// A word in the name of a file, or the whole name of its folder. `ssa` is server-side apply, which takes parts of objects.
const PART_WORDS: [&str; 9] = [
    "patch", "patches", "patched", "expect", "expected", "partial", "ssa", "assert", "asserts",
];
/// The whole names of the folders in which tests are kept. `test` is not among them, as it also names an environment.
const TEST_FOLDERS: [&str; 7] = [
    "tests", "testdata", "e2e", "fixture", "fixtures", "kuttl", "chainsaw",
];
/// Each folder in one of these is an environment or an application, whatever it is called.
const DEPLOYED_FOLDERS: [&str; 7] = [
    "env",
    "envs",
    "environments",
    "overlays",
    "clusters",
    "stages",
    "apps",
];

/// A document that is not meant for a cluster.
pub struct PassedOver {
    pub origin: Span,
    /// The value of its `kind`.
    pub kind: Span,
    pub is_validated: bool,
    /// What it is instead, such as `a part of an object`.
    pub purpose: &'static str,
    pub proof: Proof,
}

/// What shows that a document is not meant for a cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// Its own text, or that of another file.
    Text,
    /// Only its path suggests it.
    Name,
}

/// Holds the objects of each kind and name, each with the size of its body.
type SizedObjects = FxHashMap<(String, String), Vec<(usize, Node)>>;

#[derive(Default)]
pub struct Evidence {
    /// The folders above it say nothing of the project. It is empty for files that are checked alone.
    top: PathBuf,
    files: Vec<FileId>,
    tests: OnceLock<Tests>,
    /// Each object with the size of its body, the largest first.
    by_kind_and_name: OnceLock<FxHashMap<(String, String), Vec<(usize, Node)>>>,
}

/// What the test definitions in the tree say of other files.
#[derive(Default)]
struct Tests {
    uses: FxHashMap<FileId, TestUse>,
    /// The directories that hold a definition.
    directories: FxHashSet<PathBuf>,
    /// The directories below which kuttl looks for tests.
    suites: FxHashSet<PathBuf>,
}

/// What a test definition does with a file that it names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TestUse {
    /// It compares with it, judges it offline, or expects the cluster to refuse it.
    Expectation,
    Applied,
}

impl Evidence {
    pub fn new(tree: &FileTree) -> Evidence {
        Evidence {
            top: tree.root.clone(),
            files: tree
                .folders
                .iter()
                .flat_map(|it| it.files.iter().copied())
                .collect(),
            ..Evidence::default()
        }
    }

    /// Whether an answer about another file may have rested on the text of this one.
    pub fn depends_on(&self, store: &Store, file: FileId) -> bool {
        self.by_kind_and_name.get().is_some()
            || store.file(file).mentions().contains(Mentions::TEST)
    }

    /// Whether the folder holds the inputs of tests. Each test applies its own, so they are not deployed together.
    pub fn holds_fixtures(&self, store: &Store, folder: &Folder) -> bool {
        self.is_in_test_folder(&folder.path)
            || folder
                .files
                .iter()
                .any(|id| self.tests(store).uses.contains_key(id))
            || self.tests(store).is_in_suite(&folder.path)
    }

    /// Whether no cluster is meant to take the file as it is written.
    pub fn is_expectation(&self, store: &Store, file: FileId) -> bool {
        let tests = self.tests(store);
        if let Some(&named) = tests.uses.get(&file) {
            return named == TestUse::Expectation;
        }
        let path = store.path(file);
        let directory = || paths::directory_of(path);
        is_found_as_assertion(path)
            && (tests.directories.contains(directory()) || tests.is_in_suite(directory()))
    }

    fn is_in_test_folder(&self, directory: &Path) -> bool {
        let Some(below) = paths::below(directory, &self.top).filter(|_| self.top.is_absolute())
        else {
            return false;
        };
        let names = || below.split(|&byte| std::path::is_separator(byte.into()));
        let mut with_parents = std::iter::once(&b""[..]).chain(names()).zip(names());
        with_parents.any(|(parent, name)| {
            is_one_of(name, &TEST_FOLDERS) && !is_one_of(parent, &DEPLOYED_FOLDERS)
        })
    }

    /// `None` if the document is an object for a cluster.
    pub fn passed_over(
        &self,
        store: &Store,
        object: &Object,
        is_left_out: bool,
    ) -> Option<PassedOver> {
        let (file, root) = (object.origin().file, &object.node);
        let lacked = lacked_essential(object);
        let is_assertion = self.is_expectation(store, file)
            || (lacked.is_some() && root.get("spec").is_none() && root.get("status").is_some());
        let (purpose, proof) = if is_assertion && object.is_manifest() {
            ("what a test expects", Proof::Text)
        } else if root.entry("$patch").is_some() {
            ("a part of an object", Proof::Text)
        } else {
            (
                "a part of an object",
                self.fragment_proof(store, object, is_left_out, lacked?)?,
            )
        };
        let kind = root.get("kind").unwrap_or(root).head();
        let is_validated = object.kind.is_validated_as(object.api_version());
        Some(PassedOver {
            origin: object.origin(),
            kind,
            is_validated,
            purpose,
            proof,
        })
    }

    /// What shows that the object lacks the field at `path` on purpose. `is_left_out` says that its file stands apart
    /// from those beside it, as one that a kustomization omits does.
    pub fn fragment_proof(
        &self,
        store: &Store,
        object: &Object,
        is_left_out: bool,
        path: &str,
    ) -> Option<Proof> {
        let file = store.path(object.origin().file);
        if is_left_out
            || has_directive(&object.node)
            || KUSTOMIZATION_NAMES
                .iter()
                .any(|name| store.file_system().exists(&file.with_file_name(name)))
            || self.has_whole_namesake(store, object, path)
        {
            return Some(Proof::Text);
        }
        let directory = paths::directory_of(file);
        let is_suggested = has_word(paths::name_of(file), &PART_WORDS)
            || is_one_of(paths::name_of(directory), &PART_WORDS)
            || (self.top.is_absolute() && directory.starts_with(self.top.join("test")));
        is_suggested.then_some(Proof::Name)
    }

    /// A patch is much smaller than its object, and a copy with a mistake in it is not.
    fn has_whole_namesake(&self, store: &Store, object: &Object, path: &str) -> bool {
        let all = self.by_kind_and_name.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for object in self
                .files
                .iter()
                .flat_map(|&id| &store.file(id).content().objects)
            {
                let namesakes = all
                    .entry((object.kind_name().into(), object.name().into()))
                    .or_default();
                namesakes.push((body_size(&object.node), object.node.clone()));
            }
            for namesakes in all.values_mut() {
                namesakes.sort_by_key(|(size, _)| Reverse(*size));
            }
            all
        });
        let least_size = 2 * body_size(&object.node);
        let namesakes = all
            .get(&(object.kind_name().into(), object.name().into()))
            .into_iter()
            .flatten();
        namesakes
            .take_while(|(size, _)| *size >= least_size)
            .any(|(_, namesake)| namesake.at(path).is_some())
    }

    fn tests(&self, store: &Store) -> &Tests {
        self.tests.get_or_init(|| {
            let mut tests = Tests::default();
            let files = self
                .files
                .iter()
                .map(|&id| store.file(id))
                .filter(|it| it.mentions().contains(Mentions::TEST));
            for definition in files
                .flat_map(|it| &it.content().objects)
                .filter(|it| it.kind == Kind::Test)
            {
                tests.add(store, definition);
            }
            tests
        })
    }
}

impl Tests {
    fn add(&mut self, store: &Store, definition: &Object) {
        let directory = paths::directory_of(store.path(definition.origin().file));
        self.directories.insert(directory.into());
        // kuttl takes these paths from wherever it is started, which is mostly here or in a folder above.
        for written in definition
            .node
            .items_at("testDirs")
            .iter()
            .filter_map(Node::as_str)
        {
            let mut candidates = directory
                .ancestors()
                .map(|start| paths::resolve(start, written));
            self.suites
                .extend(candidates.find(|suite| store.file_system().has_directory(suite)));
        }
        definition.node.visit(&mut Vec::new(), &mut |node, path| {
            let Some(id) = node
                .as_str()
                .and_then(|it| store.find(&paths::resolve(directory, it)))
            else {
                return;
            };
            let is_applied =
                definition.group() != "cli.kyverno.io" && !is_expected(&definition.node, path);
            // A file that one test applies and another compares with counts as applied.
            let found = if is_applied {
                TestUse::Applied
            } else {
                TestUse::Expectation
            };
            self.uses
                .entry(id)
                .and_modify(|it| *it = found.max(*it))
                .or_insert(found);
        });
    }

    /// kuttl takes each folder in a suite's directory for one test.
    fn is_in_suite(&self, directory: &Path) -> bool {
        !self.suites.is_empty() && self.suites.contains(paths::directory_of(directory))
    }
}

/// Whether the step of a test at `path` states an outcome, and does not just apply a file.
fn is_expected(test: &Node, path: &[Step]) -> bool {
    let states_outcome = |key: &str| {
        ["assert", "error", "patch", "cases"]
            .iter()
            .any(|it| key.starts_with(it))
    };
    let step = path
        .split_last()
        .and_then(|(_, parent)| test.descend(parent));
    path.iter()
        .any(|it| matches!(it, Step::Key(key) if states_outcome(key)))
        || step.is_some_and(|it| it.get("expect").is_some())
}

fn is_one_of(name: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
}

fn words_of(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| matches!(byte, b'-' | b'_' | b'.'))
}

fn has_word(name: &[u8], words: &[&str]) -> bool {
    words_of(name).any(|word| is_one_of(word, words))
}

/// Within a test, kuttl takes `01-assert.yaml` and `01-errors.yaml` for outcomes. Chainsaw's tests often name their
/// assertions by a pattern.
fn is_found_as_assertion(file: &Path) -> bool {
    let name = paths::name_of(file);
    let mut words = words_of(name).skip_while(|word| word.iter().all(u8::is_ascii_digit));
    has_word(name, &["assert", "asserts"])
        || words
            .next()
            .is_some_and(|first| is_one_of(first, &["errors"]))
}

/// A key that only a patch or a test has: `$patch`, `(length(x))` or `=(x)`.
fn has_directive(node: &Node) -> bool {
    let is_one =
        |key: &str| key == "$patch" || key.starts_with("$setElementOrder") || key.ends_with(')');
    node.children()
        .iter()
        .any(|child| is_one(&child.key) || has_directive(child))
}

/// The count of values, without those that every object has.
fn body_size(root: &Node) -> usize {
    fn size(node: &Node) -> usize {
        if node.is_collection() {
            node.children().iter().map(size).sum()
        } else {
            1
        }
    }
    root.entries()
        .filter(|it| !matches!(it.key.as_str(), "apiVersion" | "kind" | "metadata"))
        .map(size)
        .sum()
}

/// A field without which an object of a kind that rules read is not whole.
fn lacked_essential(object: &Object) -> Option<&'static str> {
    let lacks = |path: &&str| object.node.at(path).is_none();
    match object.kind {
        // Under a wrong key, the target is still there.
        kind if kind.is_autoscaler() => {
            let is_reference = |it: &Node| {
                let key = it.key.to_ascii_lowercase();
                key.ends_with("ref") || (key.contains("target") && it.is_map())
            };
            let field = match kind {
                Kind::Vpa => "spec.targetRef",
                Kind::ScaledJob => "spec.jobTargetRef",
                _ => "spec.scaleTargetRef",
            };
            (!object.node.entries_at("spec").any(is_reference) && lacks(&field)).then_some(field)
        }
        Kind::Crd => ["spec.names", "spec.group", "spec.scope"]
            .iter()
            .all(lacks)
            .then_some("spec.names"),
        Kind::Workload if object.kind_name() != "Rollout" => {
            let workload = Workload::new(object);
            let template = if workload.kind() == "CronJob" {
                "spec.jobTemplate"
            } else {
                "spec.template"
            };
            let has_images =
                object.is_abridged || workload.containers().all(|it| it.0.get("image").is_some());
            let needs_selector = !workload.is_job() && object.api_version() == "apps/v1";
            let is_whole = (workload.template.is_some() && has_images)
                || object.node.at(template).is_some_and(|it| it.unknown);
            (!is_whole)
                .then_some(template)
                .or(Some("spec.selector").filter(|it| needs_selector && lacks(it)))
        }
        _ => None,
    }
}
