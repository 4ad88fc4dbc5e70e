//! Whether a document that nothing deploys is meant for a cluster.
//!
//! A whole object is, unless a test only compares with it. One that lacks an essential field is a mistake,
//! unless something shows that it is a part on purpose: a patch, or what a test expects to find.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::FileTree;
use super::file_tree::Folder;
use crate::model::{Kind, Mentions, Object, Store, Workload};
use crate::source::{FileId, KUSTOMIZATION_NAMES, paths};
use crate::yaml::{Node, Step};

/// A name has so many namesakes only as copies of one object.
const MOST_NAMESAKES: usize = 16;
/// In the name of a file or of its folder. `ssa` is server-side apply, which takes parts of objects.
const PART_WORDS: [&str; 7] = ["patch", "patches", "patched", "expect", "expected", "partial", "ssa"];
/// In the name of any folder above it. `test` is not among them, as it also names an environment.
const TEST_WORDS: [&str; 7] = ["tests", "testdata", "e2e", "fixture", "fixtures", "kuttl", "chainsaw"];

#[derive(Default)]
pub struct Evidence {
    /// The folders above it say nothing of the project. It is empty for files that are checked alone.
    top: PathBuf,
    files: Vec<FileId>,
    uses_in_tests: OnceLock<FxHashMap<FileId, TestUse>>,
    by_kind_and_name: OnceLock<FxHashMap<(String, String), Vec<Node>>>,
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
            files: tree.folders.iter().flat_map(|it| it.files.iter().copied()).collect(),
            ..Evidence::default()
        }
    }

    /// Whether an answer about another file may have rested on the text of this one.
    pub fn depends_on(&self, store: &Store, file: FileId) -> bool {
        self.by_kind_and_name.get().is_some() || store.file(file).mentions().contains(Mentions::TEST)
    }

    /// Whether the folder holds the inputs of tests. Each test applies its own, so they are not deployed together.
    pub fn holds_fixtures(&self, store: &Store, folder: &Folder) -> bool {
        self.is_below(&folder.path, &TEST_WORDS)
            || folder.files.iter().any(|&id| self.use_in_tests(store, id).is_some())
    }

    /// Whether no cluster is meant to take the file as it is written.
    pub fn is_expectation(&self, store: &Store, file: FileId) -> bool {
        self.use_in_tests(store, file)
            .map_or_else(|| is_called_assertion(store.path(file)), |it| it == TestUse::Expectation)
    }

    fn is_below(&self, directory: &Path, words: &[&str]) -> bool {
        paths::below(directory, &self.top).is_some_and(|it| self.top.is_absolute() && has_word(it, words))
    }

    /// What the document is, if it is no object for a cluster.
    pub fn other_purpose(&self, store: &Store, object: &Object, is_left_out: bool) -> Option<&'static str> {
        let (file, root) = (object.origin().file, &object.node);
        let lacked = lacked_essential(object);
        let is_assertion = self.is_expectation(store, file)
            || (lacked.is_some() && root.get("spec").is_none() && root.get("status").is_some());
        if is_assertion && object.is_manifest() {
            return Some("what a test expects");
        }
        let is_fragment = root.entry("$patch").is_some()
            || lacked.is_some_and(|it| self.is_fragment(store, object, is_left_out, it));
        is_fragment.then_some("a part of an object")
    }

    /// Whether the object lacks the field at `path` on purpose. `is_left_out` says that its file stands apart from
    /// those beside it, as one that a kustomization omits does.
    pub fn is_fragment(&self, store: &Store, object: &Object, is_left_out: bool, path: &str) -> bool {
        let file = store.path(object.origin().file);
        is_left_out
            || file.iter().rev().take(2).any(|name| has_word(name.as_encoded_bytes(), &PART_WORDS))
            || self.is_below(paths::directory_of(file), &["test"])
            || has_directive(&object.node)
            || KUSTOMIZATION_NAMES.iter().any(|name| store.file_system().exists(&file.with_file_name(name)))
            || self.has_whole_namesake(store, object, path)
    }

    /// A patch is much smaller than its object, and a copy with a mistake in it is not.
    fn has_whole_namesake(&self, store: &Store, object: &Object, path: &str) -> bool {
        let all = self.by_kind_and_name.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<Node>> = FxHashMap::default();
            for object in self.files.iter().flat_map(|&id| &store.file(id).content().objects) {
                let namesakes = all.entry((object.kind_name().into(), object.name().into())).or_default();
                namesakes.extend((namesakes.len() < MOST_NAMESAKES).then(|| object.node.clone()));
            }
            all
        });
        let mut namesakes = all.get(&(object.kind_name().into(), object.name().into())).into_iter().flatten();
        namesakes.any(|it| it.at(path).is_some() && body_size(it) >= 2 * body_size(&object.node))
    }

    /// A file that one test applies and another compares with counts as applied.
    fn use_in_tests(&self, store: &Store, file: FileId) -> Option<TestUse> {
        let uses = self.uses_in_tests.get_or_init(|| {
            let mut uses = FxHashMap::default();
            let files = self
                .files
                .iter()
                .map(|&id| store.file(id))
                .filter(|it| it.mentions().contains(Mentions::TEST));
            for test in files.flat_map(|it| &it.content().objects).filter(|it| it.kind == Kind::Test) {
                let directory = paths::directory_of(store.path(test.origin().file));
                test.node.visit(&mut Vec::new(), &mut |node, path| {
                    let Some(id) = node.as_str().and_then(|it| store.find(&paths::resolve(directory, it)))
                    else {
                        return;
                    };
                    let is_applied = test.group() != "cli.kyverno.io" && !is_expected(&test.node, path);
                    let found = if is_applied { TestUse::Applied } else { TestUse::Expectation };
                    uses.entry(id).and_modify(|it| *it = found.max(*it)).or_insert(found);
                });
            }
            uses
        });
        uses.get(&file).copied()
    }
}

/// Whether the step of a test at `path` states an outcome, and does not just apply a file.
fn is_expected(test: &Node, path: &[Step]) -> bool {
    let states_outcome =
        |key: &str| ["assert", "error", "patch", "cases"].iter().any(|it| key.starts_with(it));
    let step = path.split_last().and_then(|(_, parent)| test.descend(parent));
    path.iter().any(|it| matches!(it, Step::Key(key) if states_outcome(key)))
        || step.is_some_and(|it| it.get("expect").is_some())
}

fn has_word(name: &[u8], words: &[&str]) -> bool {
    let mut own = name.split(|byte| matches!(byte, b'-' | b'_' | b'.' | b'/' | b'\\'));
    own.any(|word| words.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
}

/// Test tools also find their assertions by name, as `01-assert.yaml` and `01-errors.yaml`.
fn is_called_assertion(file: &Path) -> bool {
    let name = paths::name_of(file);
    let is_numbered = name.first().is_some_and(u8::is_ascii_digit);
    has_word(name, &["assert", "asserts"]) || (is_numbered && has_word(name, &["errors"]))
}

/// A key that only a patch or a test has: `$patch`, `(length(x))` or `=(x)`.
fn has_directive(node: &Node) -> bool {
    let is_one = |key: &str| key == "$patch" || key.starts_with("$setElementOrder") || key.ends_with(')');
    node.children().iter().any(|child| is_one(&child.key) || has_directive(child))
}

/// The count of values, without those that every object has.
fn body_size(root: &Node) -> usize {
    fn size(node: &Node) -> usize {
        if node.is_collection() { node.children().iter().map(size).sum() } else { 1 }
    }
    root.entries().filter(|it| !matches!(it.key.as_str(), "apiVersion" | "kind" | "metadata")).map(size).sum()
}

/// A field without which an object of a kind that rules read is not whole.
fn lacked_essential(object: &Object) -> Option<&'static str> {
    let lacks = |path: &&str| object.node.at(path).is_none();
    match object.kind {
        // Under a wrong key, the target is still there.
        kind if kind.is_autoscaler() => {
            let is_reference = |it: &Node| it.key.to_ascii_lowercase().ends_with("ref");
            let field = match kind {
                Kind::Vpa => "spec.targetRef",
                Kind::ScaledJob => "spec.jobTargetRef",
                _ => "spec.scaleTargetRef",
            };
            (!object.node.entries_at("spec").any(is_reference) && lacks(&field)).then_some(field)
        }
        Kind::Crd => ["spec.names", "spec.group", "spec.scope"].iter().all(lacks).then_some("spec.names"),
        Kind::Workload if object.kind_name() != "Rollout" => {
            let workload = Workload::new(object);
            let template = if workload.kind() == "CronJob" { "spec.jobTemplate" } else { "spec.template" };
            let has_images =
                object.is_abridged || workload.containers().all(|it| it.0.get("image").is_some());
            let needs_selector = !workload.is_job() && object.api_version() == "apps/v1";
            let is_whole = (workload.template.is_some() && has_images)
                || object.node.at(template).is_some_and(|it| it.unknown);
            (!is_whole).then_some(template).or(Some("spec.selector").filter(|it| needs_selector && lacks(it)))
        }
        _ => None,
    }
}
