//! Tests each rule on the failing and the passing example that `vpalint explain` shows, and on the
//! small variations of the failing one in `testdata/near-misses.yaml`.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{NOTHING, Repo, findings, root, text};

pub fn catalogue() -> Vec<Value> {
    serde_json::from_value(Repo::new(&[]).run("rules --output json").json()).unwrap()
}

/// Gives the highest severity of the rule's findings on the files, or `quiet` if it has none.
fn highest_severity(rule: &Value, files: &str) -> &'static str {
    let report = Repo::of_text(files).report("--min-severity info .");
    let has = |severity: &&str| {
        findings(&report)
            .iter()
            .any(|finding| finding["rule"] == rule["id"] && finding["severity"] == *severity)
    };
    ["error", "warning", "info"]
        .into_iter()
        .find(has)
        .unwrap_or("quiet")
}

#[test]
fn each_failing_example_has_its_pinned_excerpt() {
    let excerpt = |rule: &Value| {
        let shown = Repo::of_text(text(&rule["failing"]))
            .run("--min-severity info .")
            .stdout;
        let is_own = |block: &&str| {
            block
                .lines()
                .next()
                .unwrap()
                .contains(&format!("[{}]", text(&rule["id"])))
        };
        let own: Vec<_> = shown.split("\n\n").filter(is_own).collect();
        assert!(
            !own.is_empty(),
            "{} is quiet on its example:\n{shown}",
            rule["id"]
        );
        own.join("\n\n")
    };
    insta::assert_snapshot!(
        "excerpts",
        catalogue()
            .par_iter()
            .map(excerpt)
            .collect::<Vec<_>>()
            .join("\n\n")
    );
}

#[test]
fn each_passing_example_is_clean() {
    let complaints = |rule: Value| {
        let report = Repo::of_text(text(&rule["passing"])).report("--min-severity info .");
        let counts =
            |finding: &&Value| finding["rule"] == rule["id"] || finding["severity"] != "info";
        findings(&report)
            .iter()
            .filter(counts)
            .map(|finding| format!("{}: {}", rule["id"], finding["message"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        catalogue()
            .into_par_iter()
            .flat_map(complaints)
            .collect::<Vec<_>>(),
        NOTHING
    );
}

#[test]
fn near_misses_are_told_apart() {
    let table = fs::read_to_string(root().join("testdata/near-misses.yaml")).unwrap();
    let table: BTreeMap<String, Vec<Vec<String>>> = serde_yaml::from_str(&table).unwrap();
    let catalogue = catalogue();
    let wrong = table.par_iter().flat_map_iter(|(id, cases)| {
        let rule = catalogue.iter().find(|rule| rule["id"] == **id).unwrap();
        cases.iter().filter_map(move |case| {
            let change = |files: String, pair: &[String]| match pair[0].as_str() {
                "$" => format!("{files}{}\n", pair[1]),
                old if files.contains(old) => files.replacen(old, &pair[1], 1),
                old => panic!("the example of {id} has no `{old}`"),
            };
            let files = case[1..]
                .chunks(2)
                .fold(text(&rule["failing"]).to_string(), change);
            // Text that does not parse would make any rule quiet, so it must not count as a pass.
            let is_broken = id != "yaml-syntax"
                && highest_severity(&serde_json::json!({"id": "yaml-syntax"}), &files) != "quiet";
            let got = if is_broken {
                "broken"
            } else {
                highest_severity(rule, &files)
            };
            (got != case[0]).then(|| format!("{id} says {got} on {case:?}"))
        })
    });
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn explain_shows_both_examples_and_suggests_an_id() {
    let repo = Repo::new(&[]);
    insta::assert_snapshot!("explain", repo.run("explain yaml-boolean-mode").stdout);
    repo.run("explain hpa-conflcit")
        .assert_exits_with_2("did you mean `hpa-conflict`?");
}
