//! Reads the test definitions of tools such as Chainsaw, kuttl and Kyverno, to learn which files a
//! test applies and which it only compares with.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::Mentions;
use super::store::Store;
use crate::model::{Kind, Object};
use crate::source::{FileId, paths};
use crate::yaml::{Node, Step};

/// What the test definitions in the tree say about other files.
#[derive(Default)]
pub struct TestDefinitions {
    pub uses: FxHashMap<FileId, TestUse>,
    /// The directories that hold a definition.
    pub directories: FxHashSet<PathBuf>,
    /// The directories below which kuttl looks for tests.
    suites: FxHashSet<PathBuf>,
}

/// What a test definition does with a file that it names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestUse {
    /// The test compares with the file, judges it offline, or expects the cluster to refuse it.
    Expectation,
    Applied,
}

impl TestDefinitions {
    pub fn read(store: &Store, files: &[FileId]) -> TestDefinitions {
        let mut tests = TestDefinitions::default();
        for &id in files {
            let file = store.file(id);
            if !file.mentions().contains(Mentions::TEST) {
                continue;
            }
            for object in &file.content().objects {
                if object.kind == Kind::Test {
                    tests.add(store, object);
                }
            }
        }
        tests
    }

    fn add(&mut self, store: &Store, definition: &Object) {
        let directory = paths::directory_of(store.path(definition.origin().file));
        self.directories.insert(directory.into());
        // kuttl resolves these paths from wherever it is started, which is usually this folder or
        // one above it.
        for written in definition
            .node
            .items_at("testDirs")
            .iter()
            .filter_map(Node::as_str)
        {
            let mut candidates = directory
                .ancestors()
                .map(|start| paths::resolve(start, written));
            if let Some(suite) = candidates.find(|suite| store.file_system().has_directory(suite)) {
                self.suites.insert(suite);
            }
        }
        definition.node.visit(&mut Vec::new(), &mut |node, path| {
            let Some(id) = node
                .as_str()
                .and_then(|written| store.find(&paths::resolve(directory, written)))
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
                .and_modify(|earlier| *earlier = found.max(*earlier))
                .or_insert(found);
        });
    }

    /// Tells whether the directory is a test of a suite. kuttl treats each folder in a suite's
    /// directory as one test.
    pub fn is_in_suite(&self, directory: &Path) -> bool {
        !self.suites.is_empty() && self.suites.contains(paths::directory_of(directory))
    }
}

/// Tells whether the step of a test at `path` states an outcome, and does not just apply a file.
fn is_expected(test: &Node, path: &[Step]) -> bool {
    let states_outcome = |key: &str| {
        ["assert", "error", "patch", "cases"]
            .iter()
            .any(|prefix| key.starts_with(prefix))
    };
    let step = path
        .split_last()
        .and_then(|(_, parent)| test.descend(parent));
    path.iter()
        .any(|step| matches!(step, Step::Key(key) if states_outcome(key)))
        || step.is_some_and(|step| step.get("expect").is_some())
}
