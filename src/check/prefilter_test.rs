//! The word prefilter only puts off a parse: the report is the same without it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::checker::Checker;
use crate::check::setup::{Context, Texts};
use crate::config::{Config, Input};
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

/// The documents of one rule's example and one more, edited and spread over a few directories.
fn repositories() -> impl Strategy<Value = BTreeMap<PathBuf, String>> {
    let is_plain = |text: &String| !text.contains("# file") && !text.contains("&a [");
    let examples: Vec<String> = rules::all()
        .map(|rule| rule.example_text(Side::Failing))
        .filter(is_plain)
        .collect();
    let choices = prop::collection::vec((0..2_usize, select(EDITS.to_vec())), 8);
    (select(examples), select(WORDLESS.to_vec()), choices).prop_map(|(example, extra, choices)| {
        let documents = example
            .split("---\n")
            .chain([extra])
            .zip(choices)
            .enumerate();
        let files = documents.map(|(index, (text, (directory, (old, new))))| {
            (
                format!("/repo/d{directory}/{index}.yaml").into(),
                text.replacen(old, new, 1),
            )
        });
        files
            .chain([("/repo/.git/HEAD".into(), String::new())])
            .collect()
    })
}

fn report(files: Arc<dyn FileSystem>, path: PathBuf, uses_prefilter: bool) -> String {
    let config = Config {
        list_all_resources: true,
        ..Config::default()
    };
    let mut context = Context::new(files.clone(), &config).unwrap();
    context.scope.uses_prefilter = uses_prefilter;
    context.scope.abridges = uses_prefilter;
    context.store = context.scope.new_store(files);
    let report =
        Checker::in_context(context, &[Input::Path(path)], &Texts::new(), &|_, _| {}).report();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
    format!(
        "{:#}\n{:#?}\n{:?}",
        serde_json::json!(report.findings),
        report.resources,
        report.summary
    )
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn the_report_is_the_same_without_the_prefilter(files in repositories(), named in any::<Option<Index>>()) {
        let paths: Vec<_> = files.keys().skip(1).cloned().collect();
        let path = named.map_or("/repo".into(), |index| index.get(&paths).clone());
        let files = Arc::new(MemoryFiles(files.into_iter().map(|(path, text)| (path, text.into())).collect()));
        prop_assert_eq!(report(files.clone(), path.clone(), true), report(files, path, false));
    }
}
