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
                || ["chart/", "horizontal/", "unseen/"]
                    .iter()
                    .any(|it| row[0].starts_with(it))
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
        let mut wanted: Vec<_> = row[2]
            .split(' ')
            .filter(|it| *it != "-")
            .map(choose)
            .collect();
        got.sort();
        wanted.sort_unstable();
        (got != wanted).then(|| format!("{}: {got:?}, not {wanted:?}", row[0]))
    });
    assert!(rows.len() > 80);
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}
