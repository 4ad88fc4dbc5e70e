//! Tests runs that name only some files, as a pre-commit hook does.
//!
//! Such a run must report everything that a run on the whole repository says about those files.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use crate::rules::catalogue;
use crate::support::{
    DEPLOYMENT, HPA, NOTHING, Repo, VPA, findings, helm_release, table, text, write_chart,
};

/// Lists the findings that a run on one file misses, although a run on the whole repository gives
/// them a label in that file.
pub fn lost_by_naming(repo: &Repo) -> Vec<String> {
    let whole = repo.report("--min-severity info .");
    let mut by_file: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    for finding in findings(&whole) {
        for label in finding["related"]
            .as_array()
            .unwrap()
            .iter()
            .chain([finding])
        {
            by_file
                .entry(text(&label["file"]))
                .or_default()
                .push(finding);
        }
    }
    let mut lost = Vec::new();
    for (file, expected) in by_file {
        let alone = repo.report(&format!("--min-severity info {file}"));
        for finding in expected {
            let is_same = |other: &Value| {
                ["rule", "file", "line", "severity"]
                    .iter()
                    .all(|key| other[key] == finding[key])
            };
            if !findings(&alone).iter().any(is_same) {
                lost.push(format!("{file} lacks {finding}"));
            }
        }
    }
    lost
}

#[test]
fn naming_a_file_loses_no_finding_with_a_label_in_it() {
    let cases = table("cases/expected.tsv");
    let mut names: Vec<String> = cases[1..]
        .iter()
        .map(|row| format!("cases/{}", row[0]))
        .collect();
    names.extend(["example", "kustomize", "charts"].map(String::from));
    let of_testdata = names.par_iter().flat_map(|name| {
        lost_by_naming(&Repo::of_testdata(name))
            .into_iter()
            .map(|lost| format!("{name}: {lost}"))
            .collect::<Vec<_>>()
    });
    assert_eq!(of_testdata.collect::<Vec<_>>(), NOTHING);
    let of_rules = catalogue()
        .into_par_iter()
        .flat_map(|rule| lost_by_naming(&Repo::of_text(text(&rule["failing"]))));
    assert_eq!(of_rules.collect::<Vec<_>>(), NOTHING);
}

/// Lists the files in which a run on the file alone has other errors or warnings than a run on the
/// whole repository.
fn changed_by_naming(repo: &Repo) -> Vec<String> {
    let in_file = |report: &Value, file: &str| -> Vec<String> {
        // A named template that is off in every release is switched on, and checked too.
        let is_compared = |finding: &&Value| {
            finding["file"] == file && !text(&finding["help"]).contains("switches it on")
        };
        let compared = findings(report).iter().filter(is_compared);
        compared
            .map(|finding| {
                format!(
                    "{} {} {}",
                    finding["line"], finding["rule"], finding["message"]
                )
            })
            .collect()
    };
    let whole = repo.report(".");
    let mut files = repo.files();
    files.retain(|file| !file.starts_with(".git/") && !file.ends_with(".tgz"));
    let difference = |file: &String| {
        let alone = in_file(&repo.report(file), file);
        let expected = in_file(&whole, file);
        (alone != expected).then(|| format!("{file} has {alone:?}, and not {expected:?}"))
    };
    files.par_iter().filter_map(difference).collect()
}

#[test]
fn naming_any_file_gives_just_the_findings_that_a_whole_run_has_in_it() {
    let cases = table("cases/expected.tsv");
    let of_cases = cases[1..].iter().map(|row| format!("cases/{}", row[0]));
    let others = ["example", "kustomize", "charts", "helmfile", "every-input"].map(String::from);
    let names: BTreeSet<String> = of_cases.chain(others).collect();
    let changed = names.par_iter().flat_map_iter(|name| {
        let changed = changed_by_naming(&Repo::of_testdata(name));
        changed
            .into_iter()
            .map(move |file| format!("{name}/{file}"))
    });
    assert_eq!(changed.collect::<Vec<_>>(), NOTHING);
}

#[test]
fn a_git_generators_file_gets_the_findings_of_its_own_application() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all, namespace: argocd}
spec:
  generators: [{git: {repoURL: https://example.com/shop.git, files: [{path: 'config/*.json'}]}}]
  template:
    metadata: {name: '{{name}}'}
    spec:
      destination: {namespace: '{{name}}', name: in-cluster}
      source: {path: charts/web, helm: {parameters: [{name: hpa.min, value: '{{min}}'}]}}
";
    let repo = Repo::new(&[
        ("set.yaml", set),
        ("config/prod.json", r#"{"name": "prod", "min": "9"}"#),
        ("config/dev.json", r#"{"name": "dev", "min": "1"}"#),
    ]);
    write_chart(&repo, "charts/web", 2);
    assert_eq!(repo.found("config/prod.json"), repo.found("."));
    assert_eq!(
        (repo.found(".").len(), repo.found("config/dev.json").len()),
        (1, 0)
    );
}

#[test]
fn a_kustomization_gets_the_findings_of_the_releases_that_it_shapes() {
    let overlay = "resources: [../base]\nnamespace: shop\nconfigMapGenerator: [{name: values, files: [values.yaml]}]";
    let repo = Repo::new(&[
        ("base/web.yaml", &helm_release("ConfigMap")),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("prod/kustomization.yaml", overlay),
        ("prod/values.yaml", "hpa: {min: 9}"),
        ("staging/kustomization.yaml", overlay),
        ("staging/values.yaml", "hpa: {min: 1}"),
    ]);
    write_chart(&repo, "charts/web", 2);
    let statuses = ["base", "prod", "staging"]
        .map(|name| repo.run(&format!("{name}/kustomization.yaml")).status);
    assert_eq!(statuses, [1, 1, 0]);
}

#[test]
fn a_named_object_says_that_its_neighbour_is_broken() {
    let repo = Repo::new(&[
        ("a/hpa.yaml", HPA),
        ("b/vpa.yaml", &format!(" {VPA}")),
        ("c/api.yaml", &HPA.replace("web", "api")),
    ]);
    assert_eq!(repo.not_checked("a/hpa.yaml"), ["a/hpa.yaml:4"]);
    assert_eq!(repo.not_checked("c/api.yaml"), NOTHING);
}

#[test]
fn a_commit_that_only_deletes_a_file_is_checked() {
    let defaults = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: defaults, namespace: shop}\n\
                    spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}\n";
    let repo = Repo::new(&[
        ("app/hpa.yaml", HPA),
        ("app/web.yaml", &DEPLOYMENT.replace("cpu: 100m", "")),
        ("policy/limits.yaml", defaults),
        (
            "old/vpa.yaml",
            &VPA.replace("Recreate", "Never").replace("web", "old"),
        ),
        ("README.md", "A shop."),
    ])
    .committed();
    let hook = |paths: &str| repo.run(&format!("--hook --fail-on warning --output text {paths}"));
    assert_eq!((hook("").status, hook("").stderr.as_str()), (0, ""));
    repo.git("rm README.md");
    assert_eq!(hook("").status, 0);
    repo.write("policy/limits.yaml", defaults.replace("cpu", "memory"));
    assert_eq!(hook("policy/limits.yaml").status, 1);
    repo.git("rm --force policy/limits.yaml");
    for paths in ["", "app/web.yaml"] {
        let run = hook(paths);
        assert!(
            run.status == 1
                && run.stdout.contains("hpa-missing-request")
                && !run.stdout.contains("old/"),
            "{run:?}"
        );
    }
}

#[test]
fn a_commit_is_not_blamed_for_old_findings_in_other_files() {
    let vpa = VPA.replace("Recreate", "Auto");
    for inner_config in ["README.md", "scaling/.vpalint.yaml"] {
        let repo = Repo::new(&[
            ("app/web.yaml", DEPLOYMENT),
            ("app/hpa.yaml", HPA),
            ("scaling/vpa.yaml", &vpa),
            (inner_config, "version: 1\n"),
            ("other/api.yaml", &DEPLOYMENT.replace("web", "api")),
        ])
        .committed();
        assert!(repo.found(".").concat().contains("hpa-conflict"));
        repo.write("other/api.yaml", DEPLOYMENT.replace("web", "search"));
        let run = repo.run("--hook --fail-on warning --output text other/api.yaml");
        assert_eq!((run.status, run.stdout.as_str()), (0, ""), "{inner_config}");
    }
}

#[test]
fn a_named_file_that_is_passed_over_says_why() {
    let repo = Repo::new(&[
        (".vpalint.yaml", "exclude: [vendor/]"),
        ("vendor/vpa.yaml", VPA),
        ("ci.yaml", "jobs: {}"),
        ("notes.yaml", "a: b: c"),
        ("patch.yaml", &format!("$patch: delete\n{HPA}")),
        ("web.yaml", DEPLOYMENT),
    ]);
    assert_eq!(
        repo.run("vendor/vpa.yaml ci.yaml notes.yaml patch.yaml web.yaml")
            .stderr,
        "Passed over notes.yaml: it does not parse, and is no manifest.\n\
         Passed over ci.yaml: it holds no Kubernetes object.\n\
         Passed over patch.yaml: it is a part of an object.\n\
         Passed over vendor/vpa.yaml: it is excluded.\n"
    );
    assert_eq!(
        (
            repo.not_checked("patch.yaml").len(),
            repo.not_checked(".").len()
        ),
        (1, 0)
    );
    assert_eq!(repo.run(".").stderr, "");
}

#[test]
fn the_config_and_a_charts_data_get_the_findings_that_they_cause() {
    let repo = Repo::new(&[
        (
            ".vpalint.yaml",
            "releases: [{chart: web, values: [prod.yaml]}]",
        ),
        ("prod.yaml", "hpa: {min: 9}"),
    ]);
    write_chart(&repo, "web", 2);
    assert_eq!(repo.run(".vpalint.yaml").status, 1);
    let repo = Repo::new(&[("web/minimum.txt", "9"), ("notes.txt", "9")]);
    write_chart(&repo, "web", 2);
    let template = repo
        .read("web/templates/hpa.yaml")
        .replace(".Values.hpa.min", ".Files.Get \"minimum.txt\"");
    repo.write("web/templates/hpa.yaml", template);
    assert_eq!(
        ["web/minimum.txt", "notes.txt"].map(|file| repo.run(file).status),
        [1, 0]
    );
}
