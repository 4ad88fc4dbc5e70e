//! Tests properties that must hold for any input, on generated and altered manifests.
//!
//! The random seed is fixed, so the cases are the same on every run.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;
use vpalint::{Config, Input, Location, Report, check};

use crate::rules::catalogue;
use crate::support::{NOTHING, Repo, findings, root, table, text};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Gives the rules' failing examples that consist of one file.
fn examples() -> Vec<String> {
    let is_plain = |rule: &&Value| {
        ![
            "yaml-syntax",
            "input-limit",
            "duplicate-key",
            "unused-silence",
        ]
        .contains(&text(&rule["id"]))
    };
    let catalogue = catalogue();
    catalogue
        .iter()
        .filter(is_plain)
        .map(|rule| text(&rule["failing"]).to_string())
        .filter(|example| !example.contains("# file"))
        .collect()
}

fn damaged() -> impl Strategy<Value = String> {
    let pieces = [
        "", "\n", "  ", "- ", ": ", "é", "𝄞", "\r", "\t", "{", "]", "\"", "&a ", "*a", "<<: ",
        "|\n", "~", "!!", "${x}", "\n---\n", "#", "-1", "1e99",
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..6_usize, select(pieces.to_vec())), 1..4);
    (select(examples()), edits).prop_map(|(mut text, edits)| {
        for (at, length, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), piece);
        }
        text
    })
}

fn report_on(bytes: &[u8]) -> Report {
    let report = check(
        &Config::default(),
        &[Input::Stream {
            name: "stdin".into(),
            bytes: bytes.into(),
        }],
    )
    .unwrap();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
    report
}

fn lies_in(text: &str, at: &Location) -> bool {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).collect();
    // A span may end between the CR and the LF of a line end, so one more column is allowed.
    let holds = |line: usize, column: usize| {
        lines
            .get(line - 1)
            .is_some_and(|content| column <= content.chars().count() + 2)
    };
    holds(at.line, at.column)
        && holds(at.end_line, at.end_column)
        && (at.line, at.column) <= (at.end_line, at.end_column)
}

/// Gives the rule, the severity and the field of each finding, and leaves out its position.
fn gist(report: &Value) -> Vec<String> {
    let mut gist: Vec<_> = findings(report)
        .iter()
        .map(|finding| {
            format!(
                "{} {} {}",
                finding["rule"], finding["severity"], finding["path"]
            )
        })
        .collect();
    gist.sort();
    gist
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_bytes_give_a_report(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        prop_assert!(!report_on(&bytes).findings.is_empty());
    }

    #[test]
    fn every_span_lies_inside_its_file(text in damaged()) {
        for finding in report_on(text.as_bytes()).findings {
            let related = finding.related.iter().map(|label| &label.location);
            let edits = finding.fix.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.location);
            prop_assert!(related.chain(edits).chain([&finding.location]).all(|at| lies_in(&text, at)), "{finding:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn neither_file_order_nor_threads_matter(texts in prop::collection::vec(select(examples()), 40)) {
        let repo = Repo::new(&[]);
        let names: Vec<String> = (0..texts.len()).map(|index| format!("d{}/{index}.yaml", index % 13)).collect();
        for (name, text) in names.iter().zip(&texts) {
            repo.write(name, text);
        }
        let backward: Vec<&str> = names.iter().rev().map(String::as_str).collect();
        let shown = |arguments: String| repo.run(&format!("-o json --min-severity info {arguments}")).stdout;
        let whole = shown("-n 1 .".into());
        prop_assert_eq!(&whole, &shown("-n 5 .".into()));
        prop_assert_eq!(&whole, &shown(format!("-n 3 {}", backward.join(" "))));
    }

    #[test]
    fn fixes_converge(text in prop_oneof![damaged(), select(examples())]) {
        let repo = Repo::new(&[("a.yaml", &text)]);
        let is_malformed = |arguments| repo.found(arguments).iter().any(|place| place.starts_with("yaml-syntax"));
        prop_assert_eq!(is_malformed("."), is_malformed("--fix --unsafe-fixes ."));
        let once = repo.read("a.yaml");
        repo.run("--fix --unsafe-fixes .");
        prop_assert_eq!(once, repo.read("a.yaml"));
    }
}

#[test]
fn an_equivalent_spelling_gives_the_same_findings() {
    // The findings on a bare `Off` and a bare `0.5` are about the spelling itself, so the examples
    // that have them are left out.
    for example in examples()
        .iter()
        .filter(|example| !example.contains(": Off") && !example.contains("0.5"))
    {
        let documents: Vec<Value> = example
            .split("---\n")
            .map(|document| serde_yaml::from_str(document).unwrap())
            .collect();
        let json = documents
            .iter()
            .map(|document| format!("{document:#}\n"))
            .collect();
        let flow = documents
            .iter()
            .map(|document| format!("---\n# flow\n{document}\n"))
            .collect();
        let gist_of =
            |text: &String| gist(&Repo::new(&[("a.yaml", text)]).report("--min-severity info ."));
        assert_eq!(
            [gist_of(&json), gist_of(&flow)],
            [gist_of(example), gist_of(example)],
            "{example}"
        );
    }
}

fn pointers(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let keys = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, child)| (key.replace('/', "~1"), child));
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (index.to_string(), item));
    for (step, child) in keys.chain(items) {
        found.push(format!("{pointer}/{step}"));
        pointers(child, &format!("{pointer}/{step}"), found);
    }
}

/// Looking up any key in an unknown value gives the unknown value again. So this test also catches
/// code that would descend into a placeholder forever.
#[test]
fn a_placeholder_anywhere_brings_no_refusal() {
    use rayon::prelude::*;
    let is_refused = |documents: &Value| {
        let mut config = Config::default();
        config.no_context = true;
        let bytes = documents
            .as_array()
            .unwrap()
            .iter()
            .map(|document| format!("{document}\n"))
            .collect::<String>()
            .into();
        let report = check(
            &config,
            &[Input::Buffer {
                path: root().join("a.json"),
                bytes,
            }],
        )
        .unwrap();
        assert!(report.failures.is_empty(), "{documents}");
        report
            .findings
            .into_iter()
            .find(|finding| finding.rejected)
            .map(|finding| finding.message)
    };
    let rows = table("conformance/verdicts.tsv");
    let wrong = rows[1..]
        .par_iter()
        .enumerate()
        .filter(|(_, row)| !row[0].starts_with("yaml/"))
        .flat_map_iter(|(number, row)| {
            let text =
                std::fs::read_to_string(root().join("testdata/conformance").join(&row[0])).unwrap();
            let documents: Value = text
                .split("---\n")
                .filter_map(|document| serde_yaml::from_str::<Value>(document).ok())
                .collect();
            let was_refused = is_refused(&documents).is_some();
            let mut all = Vec::new();
            pointers(&documents, "", &mut all);
            // In a KEDA case, the earlier objects may be what makes the last one acceptable, and
            // they can do that only while their values are known. So only the last one is changed.
            let last = format!("/{}/", documents.as_array().unwrap().len() - 1);
            all.retain(|pointer| !row[0].starts_with("keda/") || pointer.starts_with(&last));
            all.into_iter()
                .skip(number % STRIDE)
                .step_by(STRIDE)
                .filter_map(move |pointer| {
                    let mut changed = documents.clone();
                    *changed.pointer_mut(&pointer)? = "${VALUE}".into();
                    is_refused(&changed)
                        .filter(|_| !was_refused)
                        .map(|message| format!("{} {pointer}: {message}", row[0]))
                })
        });
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}

/// Only one in this many values of each case is replaced by a placeholder, to keep the test quick.
const STRIDE: usize = 11;
