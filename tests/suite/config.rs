//! Tests `.vpalint.yaml`: how it is found, what its keys do, and how its mistakes are reported.

use serde_json::Value;

use crate::support::{HPA, NOTHING, Repo, VPA, findings, root, vpa};

#[test]
fn it_is_found_above_each_path_and_flags_win() {
    let manifest = vpa("InPlaceOrRecreate");
    let repo = Repo::new(&[
        ("old/.vpalint.yaml", "vpa-version: 1.3"),
        ("old/a/vpa.yaml", &manifest),
        ("new/vpa.yaml", &manifest),
    ]);
    let report = repo.report("old/a new");
    assert_eq!(
        crate::support::places(&report),
        ["feature-unavailable@old/a/vpa.yaml:9"]
    );
    assert_eq!(
        (&report["summary"]["valid"], &report["summary"]["invalid"]),
        (&1.into(), &1.into())
    );
    assert_eq!(
        report["resources"][0]["msg"],
        report["findings"][0]["message"]
    );
    assert_eq!(repo.found("--vpa-version 1.7 old"), NOTHING);
    assert_eq!(repo.found("--config old/.vpalint.yaml new").len(), 1);
}

#[test]
fn severities_go_by_rule_and_by_path() {
    let config = "rules: {update-mode-auto: error}\noverrides:\n  - {paths: [dev/], rules: {update-mode-auto: off}}\nexclude: [vendor]";
    let auto = vpa("Auto");
    let repo = Repo::new(&[
        (".vpalint.yaml", config),
        ("prod/a.yaml", &auto),
        ("dev/a.yaml", &auto),
        ("vendor/a.yaml", &auto),
    ]);
    assert_eq!(repo.found("."), ["update-mode-auto@prod/a.yaml:9"]);
    assert_eq!(repo.run(".").status, 1);
    assert_eq!(repo.found("vendor/a.yaml dev/a.yaml"), NOTHING);
}

#[test]
fn a_refusal_stays_an_error() {
    let repo = Repo::new(&[
        (".vpalint.yaml", "rules: {yaml-boolean-mode: info}"),
        ("a.yaml", &vpa("Off")),
    ]);
    assert_eq!(findings(&repo.report("."))[0]["severity"], "error");
}

#[test]
fn clusters_replace_the_guess() {
    let repo = Repo::new(&[("a/vpa.yaml", VPA), ("b/hpa.yaml", HPA)]);
    assert_eq!(repo.found(".").len(), 1);
    repo.write(".vpalint.yaml", "clusters: [[a], [b]]");
    assert_eq!(repo.found("."), NOTHING);
    repo.write(".vpalint.yaml", "clusters: [[a, b]]");
    assert_eq!(repo.found(".").len(), 1);
}

#[test]
fn a_mistake_has_a_position_and_a_suggestion() {
    let mistakes = [
        (
            "skip: []\nexlude: [a]",
            ".vpalint.yaml:2:1: unknown field `exlude`; did you mean `exclude`?",
        ),
        (
            "rules:\n  hpa-conflcit: off",
            ":2:3: rules: there is no rule `hpa-conflcit`; did you mean `hpa-conflict`?",
        ),
        (
            "rules:\n  schema: warnign",
            ":2:11: rules.schema: `warnign` is no severity; did you mean `warning`?",
        ),
        (
            "vpa-version: 1.10",
            ":1:14: vpa-version: this vpalint knows VPA 1.0 to 1.7, and not 1.10",
        ),
        ("fail-on: eror", "did you mean `error`?"),
        ("exclude: [../a]", "leaves the config file"),
        ("version: 2", "reads format version 1"),
        ("exclude: ['a[']", ":1:11: exclude[0]"),
        ("clusters: [[nowhere]]", "`nowhere` does not exist"),
        ("a: [", ".vpalint.yaml:"),
    ];
    for (config, message) in mistakes {
        Repo::new(&[(".vpalint.yaml", config)])
            .run(".")
            .assert_exits_with_2(message);
    }
    assert_eq!(
        Repo::new(&[(".vpalint.yaml", "# nothing yet\n")])
            .run(".")
            .status,
        0
    );
}

/// This config file has every key that format version 1 was released with. Every later release must
/// be able to read it.
const VERSION_1: &str = "
version: 1
vpa-version: 1.6
feature-gates: {PerVPAConfig: true}
min-replicas: 1
in-place-skip-disruption-budget: true
recommenders: [default]
keda-version: 2.17
kubernetes-version: '1.30'
injected-containers: [mesh]
clusters: [[apps]]
exclude: [vendor/]
schema-locations: [default]
crds: []
ignore-missing-schemas: true
skip: [Secret]
reject: [Pod]
rules: {update-mode-auto: 'off'}
overrides: [{paths: [apps/], rules: {hpa-conflict: error}}]
baseline: baseline.json
fail-on: warning
min-severity: error
";

#[test]
fn the_json_schema_and_the_reader_know_the_same_keys() {
    let baseline = r#"{"version": 1, "findings": []}"#;
    let repo = Repo::new(&[
        (".vpalint.yaml", VERSION_1),
        ("baseline.json", baseline),
        ("apps/a.yaml", VPA),
        ("apps/b.yaml", HPA),
    ]);
    assert_eq!(repo.found("."), ["hpa-conflict@apps/a.yaml:9"]);

    let schema: Value =
        serde_json::from_slice(&std::fs::read(root().join("docs/vpalint.schema.json")).unwrap())
            .unwrap();
    let config: Value = serde_yaml::from_str(VERSION_1).unwrap();
    jsonschema::validate(&schema, &config).unwrap();
    repo.write(".vpalint.yaml", "zzzzzzzz: 1");
    let complaint = repo.run(".").stderr;
    let mut known: Vec<&str> = complaint.split('`').skip(3).step_by(2).collect();
    known.sort_unstable();
    assert_eq!(
        schema["properties"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        known
    );
    let released = config.as_object().unwrap();
    known.retain(|key| !released.contains_key(*key));
    assert_eq!(
        known,
        [
            "chart-dirs",
            "charts",
            "deprecations",
            "explore-charts",
            "policies",
            "releases"
        ]
    );
}

#[test]
fn a_base_under_two_configs_keeps_the_graver_severity_and_counts_once() {
    let strict = "rules: {update-mode-auto: error}";
    for (config_of_a, config_of_b) in [("version: 1", strict), (strict, "version: 1")] {
        let repo = Repo::new(&[
            ("base/vpa.yaml", &vpa("Auto")),
            ("base/kustomization.yaml", "resources: [vpa.yaml]"),
            ("a/kustomization.yaml", "resources: [../base]"),
            ("b/kustomization.yaml", "resources: [../base]"),
            ("a/.vpalint.yaml", config_of_a),
            ("b/.vpalint.yaml", config_of_b),
        ]);
        let report = repo.report("a b");
        assert_eq!(
            findings(&report)
                .iter()
                .map(|finding| &finding["severity"])
                .collect::<Vec<_>>(),
            ["error"]
        );
        let counts =
            ["valid", "invalid", "files", "autoscalers"].map(|key| &report["summary"][key]);
        assert_eq!(counts, [0, 1, 1, 1]);
        assert_eq!(repo.run("a b").status, 1);
    }
}

#[test]
fn a_config_file_with_the_short_extension_is_pointed_out() {
    let repo = Repo::new(&[(".vpalint.yml", "rules: {}\n"), ("vpa.yaml", VPA)]);
    let note = ".vpalint.yml is not read; rename it to .vpalint.yaml.\n";
    assert_eq!(repo.run(".").stderr, note);
    repo.write(".vpalint.yaml", "rules: {}\n");
    assert_eq!(repo.run(".").stderr, "");
}
