//! Tests that a typing mistake, here called a slip, cannot hide a finding.
//!
//! Breaking a file does not solve a problem in it. So a repository that has a finding must not pass
//! in silence after a slip in one of its files.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;

use crate::hooks::lost_by_naming;
use crate::support::{NOTHING, Repo, findings, table};

/// A slip has a description, and a function that damages one line. The line that the function is
/// given includes its line feed.
type Slip = (&'static str, fn(&str) -> String);

const SLIPS_IN_YAML: [Slip; 12] = [
    ("a colon in a plain value", |line| {
        format!("{}: see: above\n", line.trim_end())
    }),
    ("a merge conflict", |line| {
        format!("<<<<<<< HEAD\n{line}=======\n{line}>>>>>>> main\n")
    }),
    ("one space too many", |line| format!(" {line}")),
    ("one space too few", |line| line.replacen(' ', "", 1)),
    ("a tab", |line| format!("\t{}", line.trim_start())),
    ("an open quote", |line| line.replacen(": ", ": \"", 1)),
    ("an open bracket", |line| line.replacen(": ", ": [", 1)),
    ("a lost colon", |line| line.replacen(':', "", 1)),
    ("an alias with no anchor", |line| {
        format!(
            "{line}{}<<: *defaults\n",
            &line[..line.len() - line.trim_start().len()]
        )
    }),
    ("a line of a diff", |line| {
        format!("+{line}-{line}@@ -1 +1 @@\n")
    }),
    ("a terminal's escape", |line| format!("\u{1b}[0m{line}")),
    ("text after a separator", |line| format!("--- {line}")),
];

const SLIPS_IN_A_TEMPLATE: [Slip; 4] = [
    ("an `if` with no `end`", |line| {
        format!("{{{{- if .Values.more }}}}\n{line}")
    }),
    ("an `end` too many", |line| {
        format!("{line}{{{{- end }}}}\n{{{{- end }}}}\n{{{{- end }}}}\n{{{{- end }}}}\n")
    }),
    ("an open action", |line| {
        format!("{line}{{{{ .Values.more }}\n")
    }),
    ("an open string", |line| {
        format!("{line}{{{{ include \"name . }}}}\n")
    }),
];

/// Each file gets this many slips. A hash of the file's name chooses the slips and their lines.
const TRIALS_PER_FILE: usize = 2;

fn parses(text: &str) -> bool {
    let is_sound = |document: &str| {
        serde_yaml::Deserializer::from_str(document)
            .take(2)
            .all(|deserializer| serde_yaml::Value::deserialize(deserializer).is_ok())
    };
    !text.lines().any(|line| line.starts_with("--- ")) && text.split("\n---\n").all(is_sound)
}

/// Makes one slip in a file, and gives a description of the slip and the damaged text. Gives `None`
/// if the slip does not break the file.
fn with_slip(name: &str, text: &str, trial: usize) -> Option<(String, String)> {
    let number = |purpose: &str| FxBuildHasher.hash_one((name, trial, purpose)) as usize >> 8;
    let is_template = name.contains("templates/") && text.contains("{{");
    let slips = if is_template {
        &SLIPS_IN_A_TEMPLATE[..]
    } else {
        &SLIPS_IN_YAML
    };
    let (slip, make) = slips[number("slip") % slips.len()];
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let line = number("line").checked_rem(lines.len())?;
    lines[line] = make(&lines[line]);
    let broken = lines.concat();
    (is_template || (parses(text) && !parses(&broken)))
        .then(|| (format!("{slip} at line {}", line + 1), broken))
}

fn reports_a_problem(repo: &Repo, arguments: &str) -> bool {
    let run = repo.run(&format!("--output json --min-severity info {arguments}"));
    let is_heard = |finding: &serde_json::Value| {
        finding["severity"] != "info" || finding["rule"] == "not-checked"
    };
    run.status == 2 || findings(&run.json()).iter().any(is_heard)
}

#[test]
fn no_slip_makes_a_finding_vanish_in_silence() {
    let trials_per_file =
        std::env::var("SABOTAGE_TRIALS").map_or(TRIALS_PER_FILE, |count| count.parse().unwrap());
    let rows = table("cases/expected.tsv");
    let outcomes = rows[1..]
        .par_iter()
        .filter(|row| row[2] != "-")
        .flat_map(|row| {
            let repo = Repo::of_testdata(&format!("cases/{}", row[0]));
            let mut outcomes = Vec::new();
            for file in repo
                .files()
                .iter()
                .filter(|file| file.ends_with(".yaml") || file.ends_with(".tpl"))
            {
                let Ok(original) = std::fs::read_to_string(repo.path.join(file)) else {
                    continue;
                };
                let name = format!("{}/{file}", row[0]);
                for trial in 0..trials_per_file {
                    let Some((slip, broken)) = with_slip(&name, &original, trial) else {
                        continue;
                    };
                    repo.write(file, broken);
                    let mut faults = Vec::new();
                    if !reports_a_problem(&repo, &row[1]) {
                        faults.push("it passes in silence".to_string());
                    }
                    // A hook is given only the broken file, and must report what a run on the whole
                    // repository reports.
                    if trial == 0 && !file.ends_with(".vpalint.yaml") {
                        faults.extend(lost_by_naming(&repo));
                    }
                    outcomes.push(
                        faults
                            .iter()
                            .map(|fault| format!("{name}, {slip}: {fault}"))
                            .collect::<Vec<_>>(),
                    );
                }
                repo.write(file, original);
            }
            outcomes
        });
    let outcomes: Vec<Vec<String>> = outcomes.collect();
    assert!(outcomes.len() > 400, "{}", outcomes.len());
    assert!(
        outcomes.concat() == NOTHING,
        "of {}:\n{}",
        outcomes.len(),
        outcomes.concat().join("\n")
    );
}
