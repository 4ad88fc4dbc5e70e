//! Tests the evaluation of a CRD's CEL rules against the recorded verdicts of an API server.

use std::fs;

use crate::support::{NOTHING, Repo, findings, root, table, text};

/// Gives the sample object and its CRD in a group of their own, with one rule.
fn sample(rule: &str, group: &str) -> String {
    let rules = serde_json::json!([{"rule": rule, "message": "is false"}]);
    fs::read_to_string(root().join("testdata/cel/sample.yaml"))
        .unwrap()
        .replace("example.com", group)
        .replace("validations: []", &format!("validations: {rules}"))
}

/// Tells of each rule whether it is `true`, `false`, an `error`, `invalid` or `skipped`.
fn verdicts(rules: &[&str], release: &str, edit: impl Fn(String) -> String) -> Vec<&'static str> {
    let mut documents = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        documents.push(edit(sample(rule, &format!("rule{index}.io"))));
    }
    let repo = Repo::new(&[("a.yaml", &documents.join("---\n"))]);
    let report = repo.report(&format!(
        "--min-severity info --kubernetes-version {release} ."
    ));
    let mut verdicts = vec!["true"; rules.len()];
    for finding in findings(&report) {
        let resource = finding["resource"].to_string();
        let (_, after) = resource.split_once("rule").unwrap();
        let index: usize = after.split_once('.').unwrap().0.parse().unwrap();
        verdicts[index] = match (text(&finding["rule"]), text(&finding["message"])) {
            _ if verdicts[index] == "invalid" => "invalid",
            ("crd-invalid", _) => "invalid",
            ("cel", "is false") => "false",
            ("cel", _) if finding["rejected"] == true => "error",
            ("cel", _) => "skipped",
            _ => panic!("{finding}"),
        };
    }
    verdicts
}

fn assert_verdicts(rows: &[(&str, &str)], release: &str, edit: impl Fn(String) -> String) {
    let rules: Vec<&str> = rows.iter().map(|&(_, rule)| rule).collect();
    let mut wrong = Vec::new();
    for ((expected, rule), verdict) in rows.iter().zip(verdicts(&rules, release, edit)) {
        if verdict != *expected {
            wrong.push(format!("{verdict}, and not {expected}: {rule}"));
        }
    }
    assert_eq!(wrong, NOTHING);
}

#[test]
fn rules_get_the_verdict_of_the_server() {
    let rows = table("cel/expressions.tsv");
    let rows: Vec<(&str, &str)> = rows[1..].iter().map(|row| (&*row[0], &*row[1])).collect();
    assert!(rows.len() > 300);
    assert_verdicts(&rows, "1.34", |sample| sample);
}

/// No server of 1.35 was at hand, so these follow the source of cel-go.
#[test]
fn the_extension_for_lists_comes_with_1_35() {
    let rows = [
        ("true", "self.words.distinct() == ['b', 'a']"),
        (
            "true",
            "self.numbers.sort() == [1, 2, 3] && self.numbers.reverse() == [2, 1, 3]",
        ),
        ("true", "self.numbers.sortBy(x, -x) == [3, 2, 1]"),
        (
            "true",
            "self.numbers.slice(1, 3) == [1, 2] && lists.range(2) == [0, 1]",
        ),
        (
            "true",
            "size(self.groups.flatten()) == 6 && size(self.groups.flatten(0)) == 3",
        ),
        ("error", "self.numbers.slice(2, 4) == []"),
        ("error", "size(self.groups.flatten(-1)) == 0"),
        ("invalid", "math.abs(self.seven) == 7"),
    ];
    assert_verdicts(&rows, "1.35", |sample| sample);
}

#[test]
fn an_old_release_lacks_the_newer_libraries() {
    let rows = [
        ("invalid", "isSemver(self.word)"),
        ("invalid", "self.labels.all(k, v, k != v)"),
        (
            "true",
            "!isIP(self.word) && quantity('1').isLessThan(quantity('2'))",
        ),
    ];
    assert_verdicts(&rows, "1.31", |sample| sample);
}

#[test]
fn a_placeholder_decides_nothing_and_hides_nothing_else() {
    let rows = [
        ("skipped", "self.word == 'banana'"),
        ("skipped", "self.word == 'banana' || self.absent == ''"),
        ("skipped", "'z' in self.words"),
        ("skipped", "self.words.join() == ''"),
        ("skipped", "size(self.words.filter(w, w == 'b')) == 1"),
        (
            "true",
            "has(self.word) && size(self.words) == 3 && 'a' in self.words",
        ),
        ("true", "self.word == 'x' || self.truth"),
        ("false", "self.word == 'x' && !self.truth"),
        ("false", "self.words.all(w, w != 'a')"),
        ("false", "self.words == ['x', 'x', 'x']"),
        ("error", "self.word == self.absent"),
    ];
    assert_verdicts(&rows, "1.34", |sample| {
        sample
            .replace("word: banana", "word: ${WORD}")
            .replace("words: [b,", "words: ['${WORD}',")
    });
}

#[test]
fn a_rule_that_would_fill_the_memory_is_skipped() {
    let doubled = format!("size([self.word]{}[0]) > 0", ".map(s, s + s)".repeat(40));
    let shared = format!("[[1]]{}.all(l, l == l)", ".map(l, [l, l])".repeat(40));
    let rows = [
        ("skipped", doubled.as_str()),
        ("skipped", shared.as_str()),
        ("skipped", "size(lists.range(self.most)) > 0"),
    ];
    assert_verdicts(&rows, "1.35", |sample| sample);
}

#[test]
fn a_long_list_is_mapped_within_the_budget() {
    let numbers = format!("numbers: {:?}", Vec::from_iter(0..30_000));
    let rows = [(
        "false",
        "self.numbers.map(n, n + 1).filter(n, n > 0).size() < 30000",
    )];
    assert_verdicts(&rows, "1.34", |sample| {
        sample
            .replace("numbers: [3, 1, 2]", &numbers)
            .replace("maxItems: 5", "maxItems: 30000")
    });
}
