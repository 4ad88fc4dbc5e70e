//! Decides whether a document that nothing deploys is meant for a cluster.
//!
//! A whole object is meant for a cluster, unless a test only compares with it or replays it. An
//! object that lacks an essential field is a mistake, unless something shows that it is partial on
//! purpose, as a patch or a test's expectation is.
//!
//! A file's name proves nothing. Where the name is the only sign that an object is partial, the
//! object is not checked, but it is not passed over in silence either.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::file_tree::{FileTree, Folder};
use super::mentions::Mentions;
use super::store::{File, Store};
use super::test_definitions::{TestDefinitions, TestUse};
use crate::model::{ApiLifetime, Kind, Object, SERVED_APIS, Workload, group_of, is_built_in_group};
use crate::source::{FileId, KUSTOMIZATION_NAMES, Span, paths};
use crate::suggest::is_typo;
use crate::yaml::Node;

/// These words suggest a partial object, when one is in the name of a file or is the whole name of
/// its folder. `ssa` stands for server-side apply, which takes parts of objects.
const PART_WORDS: [&str; 9] = [
    "patch", "patches", "patched", "expect", "expected", "partial", "ssa", "assert", "asserts",
];
/// Tests are kept in folders with exactly these names. `test` is not among them, because it also
/// names an environment.
const TEST_FOLDERS: [&str; 7] = [
    "tests", "testdata", "e2e", "fixture", "fixtures", "kuttl", "chainsaw",
];
/// Files that a script copies to another place are kept in folders with exactly these names.
const SCAFFOLD_FOLDERS: [&str; 6] = [
    "template",
    "templates",
    "skeleton",
    "skeletons",
    "scaffold",
    "scaffolds",
];
/// Each folder inside one of these is an environment or an application, whatever it is called.
const DEPLOYED_FOLDERS: [&str; 7] = [
    "env",
    "envs",
    "environments",
    "overlays",
    "clusters",
    "stages",
    "apps",
];

/// For this many objects, only the files with their names are parsed to find a namesake. After
/// that, an index of all objects is cheaper.
const MOST_SEARCHES: usize = 16;

const IDENTITY_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];
/// Beside its `metadata`, an object of Kubernetes has nothing, or at least one of these keys.
const BODY_KEYS: &str = "addressType aggregationRule automountServiceAccountToken binaryData data
    endpoints handler imagePullSecrets immutable items provisioner roleRef rules secrets spec status
    stringData subjects subsets template type value webhooks";

/// A document that is not meant for a cluster.
pub struct PassedOver {
    pub origin: Span,
    /// The place of the value of the document's `kind`.
    pub kind: Span,
    pub is_validated: bool,
    /// Says what the document is instead, such as `a part of an object`.
    pub purpose: &'static str,
    pub proof: Proof,
}

/// What shows that a document is not meant for a cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// The document's own text shows it, or the text of another file does.
    Text,
    /// Only the document's path suggests it.
    Name,
    /// The text shows that a cluster printed the document, and its path suggests that a test only
    /// replays it.
    Recording,
}

/// Holds the objects of each kind and name, each with the size of its body. The largest is first.
type SizedObjects = FxHashMap<(String, String), Vec<(usize, Node)>>;

#[derive(Default)]
pub struct Evidence {
    /// The root of the input. The names of the folders above it say nothing about the project. It
    /// is empty for files that are checked alone.
    top: PathBuf,
    files: Vec<FileId>,
    tests: OnceLock<TestDefinitions>,
    /// How often an object's namesakes were asked for.
    searches: AtomicUsize,
    by_kind_and_name: OnceLock<SizedObjects>,
}

impl Evidence {
    pub fn new(tree: &FileTree) -> Evidence {
        Evidence {
            top: tree.root.clone(),
            files: tree
                .folders
                .iter()
                .flat_map(|folder| folder.files.iter().copied())
                .collect(),
            ..Evidence::default()
        }
    }

    /// Tells whether an answer about another file may have depended on the text of this one.
    pub fn depends_on(&self, store: &Store, file: FileId) -> bool {
        self.searches.load(Ordering::Relaxed) > 0
            || store.file(file).mentions().contains(Mentions::TEST)
    }

    /// Tells whether the folder holds the inputs of tests. Each test applies its own inputs, so
    /// they are not deployed together.
    pub fn holds_fixtures(&self, store: &Store, folder: &Folder) -> bool {
        self.is_in_folder_named(&folder.path, &TEST_FOLDERS)
            || folder
                .files
                .iter()
                .any(|id| self.tests(store).uses.contains_key(id))
            || self.tests(store).is_in_suite(&folder.path)
    }

    /// Tells whether the file is what a test expects, so that no cluster is meant to take it as it
    /// is written.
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

    /// Tells whether the directory's path suggests that its files are only a pattern for others.
    pub fn is_scaffold(&self, directory: &Path) -> bool {
        self.is_in_folder_named(directory, &SCAFFOLD_FOLDERS)
    }

    fn is_in_folder_named(&self, directory: &Path, folders: &[&str]) -> bool {
        let Some(below) = paths::below(directory, &self.top).filter(|_| self.top.is_absolute())
        else {
            return false;
        };
        let names = || below.split(|&byte| std::path::is_separator(byte.into()));
        let mut with_parents = std::iter::once(&b""[..]).chain(names()).zip(names());
        with_parents
            .any(|(parent, name)| is_one_of(name, folders) && !is_one_of(parent, &DEPLOYED_FOLDERS))
    }

    /// Tells why a document is not meant for a cluster. Gives `None` if it is meant for one.
    pub fn passed_over(
        &self,
        store: &Store,
        object: &Object,
        is_left_out: bool,
    ) -> Option<PassedOver> {
        let file = object.origin().file;
        let root = &object.node;
        let missing_field = missing_essential_field(object);
        let is_assertion = self.is_expectation(store, file)
            || (missing_field.is_some()
                && root.get("spec").is_none()
                && root.get("status").is_some());
        let (purpose, proof) = if is_assertion && object.is_manifest() {
            ("what a test expects", Proof::Text)
        } else if has_no_api(object) || borrows_metadata(object) {
            ("a tool's config", Proof::Text)
        } else if is_data_of_chart(store, object) {
            ("a chart's data", Proof::Text)
        } else if self.is_recording(store, object) {
            ("what a test has recorded from a cluster", Proof::Recording)
        } else if root.entry("$patch").is_some() {
            ("a part of an object", Proof::Text)
        } else {
            let proof = self.fragment_proof(store, object, is_left_out, missing_field?)?;
            ("a part of an object", proof)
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

    /// Tells whether the object is the API server's answer, kept as the data of a test. Only the
    /// server writes these two fields. A file that a test's definition names is applied after all.
    fn is_recording(&self, store: &Store, object: &Object) -> bool {
        let file = object.origin().file;
        ["metadata.uid", "metadata.resourceVersion"]
            .iter()
            .all(|path| !object.node.is_blank_at(path))
            && self.is_in_folder_named(paths::directory_of(store.path(file)), &TEST_FOLDERS)
            && !self.tests(store).uses.contains_key(&file)
    }

    /// Gives what shows that the object lacks the field at `path` on purpose. `is_left_out` says
    /// that the object's file stands apart from those beside it, as a file that a kustomization
    /// omits does.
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

    /// Tells whether an object of the same kind and name has the field at `path`, and is at least
    /// twice as large. A patch is much smaller than its object, but a copy with a mistake in it is
    /// not.
    fn has_whole_namesake(&self, store: &Store, object: &Object, path: &str) -> bool {
        // A chart's values may have a `kind` and no name, and every file contains the empty name.
        if object.name().is_empty() {
            return false;
        }
        let files = self.files.iter().map(|&id| store.file(id));
        let searched;
        let all = if self.searches.fetch_add(1, Ordering::Relaxed) < MOST_SEARCHES {
            let may_have_namesake = |file: &&File| {
                let text = &file.source.text;
                text.contains(object.name()) && text.contains(object.kind_name())
            };
            searched = sized_objects(files.filter(may_have_namesake));
            &searched
        } else {
            self.by_kind_and_name.get_or_init(|| sized_objects(files))
        };
        let least_size = 2 * body_size(&object.node);
        let namesakes = all
            .get(&(object.kind_name().into(), object.name().into()))
            .into_iter()
            .flatten();
        namesakes
            .take_while(|(size, _)| *size >= least_size)
            .any(|(_, namesake)| namesake.at(path).is_some())
    }

    fn tests(&self, store: &Store) -> &TestDefinitions {
        self.tests
            .get_or_init(|| TestDefinitions::read(store, &self.files))
    }
}

fn sized_objects<'a>(files: impl Iterator<Item = &'a File>) -> SizedObjects {
    let mut all = SizedObjects::default();
    for object in files.flat_map(|file| &file.content().objects) {
        let namesakes = all
            .entry((object.kind_name().into(), object.name().into()))
            .or_default();
        namesakes.push((body_size(&object.node), object.node.clone()));
    }
    for namesakes in all.values_mut() {
        namesakes.sort_by_key(|(size, _)| Reverse(*size));
    }
    all
}

/// Tells whether no cluster can serve the document's `apiVersion`, such as a bare `v1alpha1` or
/// `skaffold/v4`. Only Kubernetes' own groups have no dot. If the kind is one of Kubernetes, the
/// `apiVersion` is a mistake instead.
fn has_no_api(object: &Object) -> bool {
    let api_version = object.api_version();
    let group = object.group();
    let version = object.version().trim_start_matches('v');
    if object.kind != Kind::Other
        || api_version == "v1"
        || group.contains('.')
        || !version.starts_with(|first: char| first.is_ascii_digit())
        || !object.is_manifest()
    {
        return false;
    }
    let is_related = |api: &str| {
        (!group.is_empty() && group_of(api) == group)
            || api
                .rsplit_once('/')
                .is_some_and(|(_, kind)| is_typo(object.kind_name(), kind))
    };
    !SERVED_APIS.lines().any(is_related)
        && ApiLifetime::of(api_version, object.kind_name()).is_none()
        && object.near_miss().is_none()
}

/// Tells whether the document only borrows `metadata` and one of `apiVersion` and `kind`, as the
/// config of OpenShift's installer does. An object that has lost its `kind` still has an object's
/// body.
fn borrows_metadata(object: &Object) -> bool {
    let root = &object.node;
    if object.kind != Kind::Other
        || object.api_version().is_empty() == object.kind_name().is_empty()
        || root.get("metadata").is_none()
        || object.near_miss().is_some()
    {
        return false;
    }
    let is_of_object = |key: &str| {
        let mut keys = BODY_KEYS.split_whitespace().chain(IDENTITY_KEYS);
        keys.any(|known| is_typo(key, known))
    };
    let mut body = root
        .entries()
        .filter(|entry| !IDENTITY_KEYS.contains(&entry.key.as_str()))
        .peekable();
    body.peek().is_some() && !body.any(|entry| is_of_object(&entry.key))
}

/// Tells whether the document has no `apiVersion`, has a kind that Kubernetes does not know, and
/// lies in a chart. Templates read such files with `.Files`, as they do a dashboard of Perses.
fn is_data_of_chart(store: &Store, object: &Object) -> bool {
    let has_kind = |api: &str| {
        api.rsplit_once('/')
            .is_some_and(|(_, kind)| is_typo(object.kind_name(), kind))
    };
    let mut folders = store.path(object.origin().file).ancestors().skip(1);
    object.api_version().is_empty()
        && object.kind == Kind::Other
        && object.near_miss().is_none()
        && !SERVED_APIS.lines().any(has_kind)
        && folders.any(|folder| store.find(&folder.join("Chart.yaml")).is_some())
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

/// Tells whether a test tool finds the file as an assertion by its name. Within a test, kuttl
/// treats `01-assert.yaml` and `01-errors.yaml` as outcomes. Chainsaw's tests often name their
/// assertions by a pattern.
fn is_found_as_assertion(file: &Path) -> bool {
    let name = paths::name_of(file);
    let mut words = words_of(name).skip_while(|word| word.iter().all(u8::is_ascii_digit));
    has_word(name, &["assert", "asserts"])
        || words
            .next()
            .is_some_and(|first| is_one_of(first, &["errors"]))
}

/// Tells whether the node has, at any depth, a key that only a patch or a test has, such as
/// `$patch`, `(length(x))` or `=(x)`.
fn has_directive(node: &Node) -> bool {
    let is_directive =
        |key: &str| key == "$patch" || key.starts_with("$setElementOrder") || key.ends_with(')');
    node.children()
        .iter()
        .any(|child| is_directive(&child.key) || has_directive(child))
}

/// Counts the values in an object, without those under the keys that every object has.
fn body_size(root: &Node) -> usize {
    fn size(node: &Node) -> usize {
        if node.is_collection() {
            node.children().iter().map(size).sum()
        } else {
            1
        }
    }
    root.entries()
        .filter(|entry| !IDENTITY_KEYS.contains(&entry.key.as_str()))
        .map(size)
        .sum()
}

/// Gives the path of an essential field that the object lacks. Only the kinds that rules read have
/// such fields, and those of a removed API, for which no schema can tell.
fn missing_essential_field(object: &Object) -> Option<&'static str> {
    let lacks = |path: &&str| object.node.at(path).is_none();
    match object.kind {
        // A target under a wrong key is still there, so it does not count as missing.
        kind if kind.is_autoscaler() => {
            let is_reference = |entry: &Node| {
                let key = entry.key.to_ascii_lowercase();
                key.ends_with("ref") || (key.contains("target") && entry.is_map())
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
        Kind::Workload if is_built_in_group(object.group()) => {
            let workload = Workload::new(object);
            let template = if workload.kind() == "CronJob" {
                "spec.jobTemplate"
            } else {
                "spec.template"
            };
            let has_images = object.is_abridged
                || workload
                    .containers()
                    .all(|container| container.0.get("image").is_some());
            let needs_selector = !workload.is_job() && object.api_version() == "apps/v1";
            let is_whole = (workload.template.is_some() && has_images)
                || object.node.at(template).is_some_and(|node| node.unknown);
            if !is_whole {
                Some(template)
            } else if needs_selector && lacks(&"spec.selector") {
                Some("spec.selector")
            } else {
                None
            }
        }
        _ => {
            let is_identity = |entry: &Node| IDENTITY_KEYS.contains(&entry.key.as_str());
            let is_removed = || {
                ApiLifetime::of(object.api_version(), object.kind_name())
                    .is_some_and(|lifetime| lifetime.removed_in().is_some())
            };
            let is_bare = !object.is_abridged && object.node.entries().all(is_identity);
            (is_bare && is_removed()).then_some("spec")
        }
    }
}
