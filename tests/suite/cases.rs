//! Small repositories with the exact errors and warnings that they should give.

use rayon::prelude::*;

use crate::support::{NOTHING, Repo, findings, table, text};

/// The cases about the VPA set replica counts and budgets with no thought of these rules.
const OF_SCALER_CASES: [&str; 2] = ["replicas-with-scaler", "pdb-blocks-drain"];

#[test]
fn each_case_gives_exactly_its_findings() {
    let rows = table("cases/expected.tsv");
    let wrong = rows[1..].par_iter().filter_map(|row| {
        let report = Repo::of_testdata(&format!("cases/{}", row[0])).report(&row[1]);
        let is_judged = |rule: &str| {
            !OF_SCALER_CASES.contains(&rule)
                || ["chart/", "horizontal/"].iter().any(|it| row[0].starts_with(it))
        };
        let mut got: Vec<_> = findings(&report)
            .iter()
            .filter(|it| is_judged(text(&it["rule"])))
            .map(|it| format!("{}@{}", text(&it["rule"]), text(&it["file"])))
            .collect();
        // `rule@a|b` allows either file.
        let choose = |entry: &str| {
            let (rule, files) = entry.split_once('@').unwrap();
            let mut choices = files.split('|').map(|file| format!("{rule}@{file}"));
            choices.find(|it| got.contains(it)).unwrap_or(entry.into())
        };
        let mut wanted: Vec<_> = row[2].split(' ').filter(|it| *it != "-").map(choose).collect();
        got.sort();
        wanted.sort_unstable();
        (got != wanted).then(|| format!("{}: {got:?}, not {wanted:?}", row[0]))
    });
    assert!(rows.len() > 80);
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}

/// A hook that is given one file must see what a whole run says about it.
#[test]
fn a_named_file_gets_every_finding_with_a_label_in_it() {
    let rows = table("cases/expected.tsv");
    rows[1..].par_iter().filter(|row| row[1] == ".").for_each(|row| {
        let repo = Repo::of_testdata(&format!("cases/{}", row[0]));
        for finding in findings(&repo.report("--min-severity info .")) {
            for label in finding["related"].as_array().unwrap().iter().chain([finding]) {
                let alone = repo.report(&format!("--min-severity info {}", text(&label["file"])));
                let is_same = |it: &serde_json::Value| {
                    ["rule", "file", "line", "severity"].iter().all(|key| it[key] == finding[key])
                };
                assert!(
                    findings(&alone).iter().any(is_same),
                    "{}: {} lacks {finding}",
                    row[0],
                    label["file"]
                );
            }
        }
    });
}
