//! Checks that vpalint accepts and rejects the same objects as a real cluster.
//!
//! The verdicts of the cluster are recorded in `testdata/conformance`.

use std::fs;

use rayon::prelude::*;
use vpalint::{Config, Input, Version, check};

use crate::support::{NOTHING, root, table};

fn verdict(config: &Config, input: Input) -> &'static str {
    let report = check(config, &[input]).unwrap();
    assert!(report.failures.is_empty(), "{:?}", report.failures);
    if report.findings.iter().any(|finding| finding.rejected) {
        "reject"
    } else if report.summary.skipped > 0 {
        // vpalint does not know whether the cluster would accept an object that it skipped.
        "skip"
    } else {
        "accept"
    }
}

fn stream(case: &str) -> Input {
    Input::Stream {
        name: "stdin".into(),
        bytes: fs::read(root().join("testdata/conformance").join(case)).unwrap(),
    }
}

#[test]
fn every_recorded_verdict_is_matched() {
    let rows = table("conformance/verdicts.tsv");
    let is_wrong = |row: &&Vec<String>| {
        let [case, input, gates, wanted, ..] = row.as_slice() else {
            panic!("{row:?}")
        };
        let mut config = Config::default();
        config.vpa_version = Some("1.7".parse().unwrap());
        config.kubernetes_version = Some("1.34.3".parse().unwrap());
        config.feature_gates = gates
            .split(',')
            .filter(|gate| *gate != "-")
            .map(|gate| (gate.into(), true))
            .collect();
        config.no_context = true;
        if case.starts_with("builtin/") {
            config.schema_locations = vec!["default".into()];
        }
        let file = Input::Path(root().join("testdata/conformance").join(case));
        verdict(&config, stream(case)) != wanted
            || (input == "any" && verdict(&config, file) != wanted)
    };
    assert!(rows.len() > 1000);
    assert_eq!(
        rows[1..]
            .par_iter()
            .filter(is_wrong)
            .map(|row| &row[0])
            .collect::<Vec<_>>(),
        NOTHING
    );
}

/// Replays a table that has a row for each manifest and a column for each release, and names the
/// cells that get another verdict.
fn wrong_verdicts(rows: &[Vec<String>], set_release: fn(&mut Config, Version)) -> Vec<String> {
    let wrong = rows[1..].par_iter().flat_map_iter(|row| {
        let is_wrong = move |(version, wanted): &(&String, &String)| {
            let mut config = Config::default();
            set_release(&mut config, version.parse().unwrap());
            // A dash stands where no verdict is recorded.
            *wanted != "-" && verdict(&config, stream(&row[0])) != *wanted
        };
        rows[0]
            .iter()
            .zip(row)
            .skip(1)
            .filter(is_wrong)
            .map(|(version, _)| format!("{} on {version}", row[0]))
    });
    wrong.collect()
}

#[test]
fn each_vpa_release_gives_its_own_verdict() {
    let rows = table("conformance/vpa-versions.tsv");
    let wrong = wrong_verdicts(&rows, |config, version| config.vpa_version = Some(version));
    assert!(rows.len() > 160);
    assert_eq!(wrong, NOTHING);
}

#[test]
fn each_kubernetes_release_gives_its_own_verdict() {
    let rows = table("conformance/kubernetes-versions.tsv");
    let wrong = wrong_verdicts(&rows, |config, version| {
        config.kubernetes_version = Some(version);
        config.schema_locations = vec!["default".into()];
    });
    assert!(rows.len() > 70);
    assert_eq!(wrong, NOTHING);
}

#[test]
fn the_seeds_of_the_mutants_are_accepted() {
    let mut config = Config::default();
    config.schema_locations = vec!["default".into()];
    assert_eq!(verdict(&config, stream("../mutation-seeds.yaml")), "accept");
}
