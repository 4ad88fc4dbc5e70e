//! Tests that the word prefilter and abridging only save work, so that a report is the same without
//! them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::checker::Checker;
use crate::check::setup::{Context, TextOverrides};
use crate::config::{Config, Input};
use crate::finding::{Finding, Report};
use crate::rules::{self, Side};
use crate::source::{FileSystem, MemoryFiles};

/// Objects that none of the table's words is in, and text that does not parse.
const WORDLESS: [&str; 6] = [
    "apiVersion: example.com/v1\nkind: Database\nmetadata: {name: web}\n",
    "apiVersion: v1\nkind: ScaldObject\nmetadata: {name: web}\nspec: {}\n",
    "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: web}\n",
    "apiVersion: v1\nkind: Service\nmetadata: {name: web} # vpalint: ignore[schema]\n",
    "apiVersion: v1\nkind: Service\nmetadata: [\n",
    "apiVersion: v1\nkind: Service\n{% if a %}\n",
];

/// Other spellings and slips, each of which hides a word or changes a kind.
const EDITS: [(&str, &str); 12] = [
    ("", ""),
    ("", ""),
    ("kind: Deployment, name", "kind: Database, name"),
    ("kind: Deployment, name", "kind: ReplicaSet, name"),
    ("kind: Deployment\n", "kind: \"Deplo\\x79ment\"\n"),
    ("kind: Deployment\n", "kind:\n  Deployment\n"),
    ("kind: PodDisruptionBudget", "kind: &a PodDisruptionBudget"),
    ("kind: LimitRange", "\"kind\" : !!binary TGltaXRSYW5nZQ=="),
    (
        "autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler",
        "v1\nkind: VerticalPodAutscaler",
    ),
    (
        "image: web",
        "image: 'vpa-updater:1.5.0'\n          args: [--min-replicas=9]",
    ),
    ("metadata: {name: web}", "metadata: {name: web, name: web}"),
    ("metadata: {name: web}", "metadata: {name: web-app}"),
];

/// Where one document goes, and how it is changed on the way.
type Placement = (usize, usize, (&'static str, &'static str));

/// Makes small repositories from one rule's failing example and one more document.
///
/// Each document goes to one of two files in one of three directories, so some objects share a
/// file, some share only a directory, and some meet across directories. A directory may also get a
/// kustomization that lists its files.
fn repositories() -> impl Strategy<Value = BTreeMap<PathBuf, String>> {
    let is_plain = |text: &String| !text.contains("# file") && !text.contains("&a [");
    let examples: Vec<String> = rules::all()
        .map(|rule| rule.example_text(Side::Failing))
        .filter(is_plain)
        .collect();
    let placements = prop::collection::vec((0..3_usize, 0..2_usize, select(EDITS.to_vec())), 8);
    let has_kustomization = prop::array::uniform3(prop::bool::weighted(0.25));
    (
        select(examples),
        select(WORDLESS.to_vec()),
        placements,
        has_kustomization,
    )
        .prop_map(|(example, extra, placements, has_kustomization)| {
            let mut files = spread(example.split("---\n").chain([extra]), placements);
            for directory in (0..3).filter(|&directory| has_kustomization[directory]) {
                add_kustomization(&mut files, Path::new(&format!("/repo/d{directory}")));
            }
            files.insert("/repo/.git/HEAD".into(), String::new());
            files
        })
}

fn spread<'a>(
    documents: impl Iterator<Item = &'a str>,
    placements: Vec<Placement>,
) -> BTreeMap<PathBuf, String> {
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    for (document, (directory, file, (old, new))) in documents.zip(placements) {
        let text = files
            .entry(format!("/repo/d{directory}/{file}.yaml").into())
            .or_default();
        text.push_str("---\n");
        text.push_str(&document.replacen(old, new, 1));
    }
    files
}

fn add_kustomization(files: &mut BTreeMap<PathBuf, String>, directory: &Path) {
    let names: Vec<_> = files
        .keys()
        .filter_map(|path| path.strip_prefix(directory).ok()?.to_str())
        .collect();
    let text = format!("namespace: shop\nresources: [{}]\n", names.join(", "));
    files.insert(directory.join("kustomization.yaml"), text);
}

fn report(files: &BTreeMap<PathBuf, String>, path: PathBuf, uses_prefilter: bool) -> Report {
    let contents = files
        .iter()
        .map(|(path, text)| (path.clone(), text.clone().into()));
    let files: Arc<dyn FileSystem> = Arc::new(MemoryFiles(contents.collect()));
    let config = Config {
        list_all_resources: true,
        ..Config::default()
    };
    let mut context = Context::new(files.clone(), &config).unwrap();
    context.scope.uses_prefilter = uses_prefilter;
    context.scope.abridges = uses_prefilter;
    context.store = context.scope.new_store(files);
    let report = Checker::in_context(
        context,
        &[Input::Path(path)],
        &TextOverrides::new(),
        &|_, _| {},
    )
    .report();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
    report
}

fn as_text(report: Report) -> String {
    format!(
        "{:#}\n{:#?}\n{:?}",
        serde_json::json!(report.findings),
        report.resources,
        report.summary
    )
}

/// The prefilter can only go wrong where a finding depends on another file, so enough cases must
/// have such a finding.
#[test]
fn many_cases_have_a_finding_that_spans_files() {
    let mut runner = TestRunner::deterministic();
    let strategy = repositories();
    let mut spanning = 0;
    for _ in 0..300 {
        let files = strategy.new_tree(&mut runner).unwrap().current();
        let findings = report(&files, "/repo".into(), true).findings;
        let spans_files = |finding: &Finding| {
            finding
                .related
                .iter()
                .any(|related| related.location.file != finding.location.file)
        };
        spanning += usize::from(findings.iter().any(spans_files));
    }
    assert!(spanning >= 15, "only {spanning} of 300 cases");
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn the_report_is_the_same_without_the_prefilter(
        files in repositories(),
        named in any::<Option<Index>>(),
    ) {
        let paths: Vec<_> = files.keys().skip(1).cloned().collect();
        let path: PathBuf = named.map_or("/repo".into(), |index| index.get(&paths).clone());
        let with_prefilter = as_text(report(&files, path.clone(), true));
        prop_assert_eq!(with_prefilter, as_text(report(&files, path, false)));
    }
}
