//! Checks that each small repository in `testdata/cases` gives exactly the errors and warnings that
//! are listed for it.

use rayon::prelude::*;

use crate::support::{NOTHING, Repo, findings, table, text};

#[test]
fn each_case_gives_exactly_its_findings() {
    let rows = table("cases/expected.tsv");
    let wrong = rows[1..].par_iter().filter_map(|row| {
        let report = Repo::of_testdata(&format!("cases/{}", row[0])).report(&row[1]);
        let mut got: Vec<_> = findings(&report)
            .iter()
            .map(|finding| format!("{}@{}", text(&finding["rule"]), text(&finding["file"])))
            .collect();
        // `rule@a|b` allows either file.
        let choose = |entry: &str| {
            let (rule, files) = entry.split_once('@').unwrap();
            let mut choices = files.split('|').map(|file| format!("{rule}@{file}"));
            choices
                .find(|choice| got.contains(choice))
                .unwrap_or(entry.into())
        };
        let mut wanted: Vec<_> = row[2]
            .split(' ')
            .filter(|entry| *entry != "-")
            .map(choose)
            .collect();
        got.sort();
        wanted.sort_unstable();
        (got != wanted).then(|| format!("{}: {got:?}, not {wanted:?}", row[0]))
    });
    assert!(rows.len() > 80);
    assert_eq!(wrong.collect::<Vec<_>>(), NOTHING);
}
