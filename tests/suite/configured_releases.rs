//! Checks the config's `releases`, and the guesses that they replace.

use crate::support::{NOTHING, Repo, findings, text, write_chart};

const TOO_HIGH: &str = "hpa: {min: 9, max: 7}\n";

fn units(repo: &Repo) -> Vec<String> {
    let rendered = repo.run("render .").json();
    rendered.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn placeholders_give_a_release_for_each_set_of_files_that_fits() {
    let repo = Repo::new(&[
        (
            ".vpalint.yaml",
            "releases:
  - chart: charts/web
    values: ['commons/{env}.yaml', 'services/{name}/{env}/values.yaml']
    name: '{name}'
    namespace: 'shop-{env}'
",
        ),
        ("commons/dev.yaml", "hpa: {max: 20}\n"),
        ("commons/prod.yaml", "hpa: {max: 6}\n"),
        ("services/cart/dev/values.yaml", "hpa: {min: 9}\n"),
        ("services/cart/prod/values.yaml", "hpa: {min: 2}\n"),
        ("services/till/prod/values.yaml", TOO_HIGH),
        ("services/till/test/values.yaml", TOO_HIGH),
        ("services/.old/prod/values.yaml", TOO_HIGH),
    ]);
    write_chart(&repo, "charts/web", 1);
    let report = repo.report(".");
    let [finding] = findings(&report) else {
        panic!("{report}");
    };
    assert_eq!(finding["file"], "services/till/prod/values.yaml");
    assert_eq!(finding["resource"]["name"], "till");
    assert_eq!(report["summary"]["valid"], 2);
    assert!(
        units(&repo)
            .iter()
            .any(|unit| unit.contains("env=prod, name=till"))
    );
    // `services/till/test` has no file in `commons`.
    assert_eq!(repo.not_checked("."), [".vpalint.yaml:2"]);
    assert_eq!(repo.found("services/cart"), NOTHING);
    assert_eq!(repo.found("services/till/prod/values.yaml").len(), 1);
}

#[test]
fn two_placeholders_in_one_name_are_split_as_the_other_paths_need() {
    let repo = Repo::new(&[
        (
            ".vpalint.yaml",
            "releases: [{chart: charts/web, values: ['apps/{name}-{env}.yaml', 'envs/{env}.yaml'], name: '{name}'}]",
        ),
        ("apps/my-till-eu-west.yaml", TOO_HIGH),
        ("envs/eu-west.yaml", "hpa: {max: 6}\n"),
    ]);
    write_chart(&repo, "charts/web", 1);
    let report = repo.report(".");
    assert_eq!(findings(&report)[0]["resource"]["name"], "my-till");
}

#[test]
fn a_name_that_really_has_braces_is_no_placeholder() {
    let repo = Repo::new(&[
        (
            ".vpalint.yaml",
            "releases: [{chart: charts/web, values: ['{env}/a.yaml']}]",
        ),
        ("{env}/a.yaml", "hpa: {min: 2}\n"),
        ("other/a.yaml", TOO_HIGH),
    ]);
    write_chart(&repo, "charts/web", 1);
    assert_eq!(repo.found("."), NOTHING);
    assert_eq!(repo.report(".")["summary"]["valid"], 1);
}

#[test]
fn an_entry_that_gives_no_release_says_so() {
    let repo = Repo::new(&[]);
    write_chart(&repo, "charts/web", 1);
    let configure = |entry: &str| repo.write(".vpalint.yaml", format!("releases:\n  - {entry}\n"));
    configure("{chart: charts/web, values: ['envs/{env}.yaml']}");
    assert_eq!(repo.not_checked("."), [".vpalint.yaml:2"]);
    configure("{chart: charts/web, name: '{name}'}");
    repo.run(".")
        .assert_exits_with_2("has the placeholder `{name}`");
    configure("{chart: charts/web, version: 1.0.0}");
    repo.run(".").assert_exits_with_2("no `repository`");
    configure("{chart: web, repository: stable}");
    repo.run(".").assert_exits_with_2("must be a URL");
}

const PINS: &str = "apiVersion: v2
name: pins
version: 1.0.0
dependencies:
  - {name: web, version: 1.0.0, repository: 'https://user:hunter2@example.org/charts'}
";

#[test]
fn a_chart_that_only_pins_shows_the_entry_that_settles_it() {
    let repo = Repo::new(&[
        ("repo/dev/Chart.yaml", PINS),
        (
            "repo/dev/values-web.yaml",
            "hpa: {enabled: true, min: 9, max: 7}\n",
        ),
    ]);
    write_chart(&repo, "supplied/web", 1);
    // The dependency is in sight, and its defaults still say nothing about the real releases.
    let report = repo.report("--min-severity info --chart-dir supplied repo");
    let [finding] = findings(&report) else {
        panic!("{report}");
    };
    assert_eq!(finding["rule"], "not-checked");
    let entry = text(&finding["help"]).split('`').nth(1).unwrap();
    assert!(!entry.contains("hunter2"), "{entry}");

    let entry = entry.replace("FILE, ...", "dev/values-web.yaml");
    repo.write("repo/.vpalint.yaml", format!("releases:\n  - {entry}\n"));
    assert_eq!(repo.not_checked("repo"), ["repo/.vpalint.yaml:2"]);
    assert_eq!(
        repo.found("--chart-dir supplied repo"),
        ["hpa-invalid@repo/dev/values-web.yaml:1"]
    );
    assert_eq!(repo.not_checked("--chart-dir supplied repo"), NOTHING);
}

#[test]
fn an_umbrella_chart_with_values_under_the_dependency_is_still_guessed() {
    let repo = Repo::new(&[
        ("repo/dev/Chart.yaml", PINS),
        (
            "repo/dev/values-web.yaml",
            "web:\n  hpa: {min: 9, max: 7}\n",
        ),
    ]);
    write_chart(&repo, "supplied/web", 1);
    assert_eq!(
        repo.found("--chart-dir supplied repo"),
        ["hpa-invalid@repo/dev/values-web.yaml:2"]
    );
}

#[test]
fn values_beside_a_chart_are_guessed_only_for_the_one_chart_that_they_fit() {
    let repo = Repo::new(&[
        ("deploy/values-live.yaml", TOO_HIGH),
        ("deploy/envs/eu/values.yaml", TOO_HIGH),
        (
            "deploy/values-redis.yaml",
            "hpa: {min: 9, max: 7}\nsentinel: {}\nauth: {}\n",
        ),
        ("deploy/notes.yaml", TOO_HIGH),
    ]);
    write_chart(&repo, "deploy/web", 1);
    assert_eq!(
        repo.found("."),
        [
            "hpa-invalid@deploy/envs/eu/values.yaml:1",
            "hpa-invalid@deploy/values-live.yaml:1"
        ]
    );
    assert_eq!(repo.found("deploy/web"), NOTHING);

    write_chart(&repo, "deploy/api", 1);
    repo.write(
        "deploy/api/Chart.yaml",
        "apiVersion: v2\nname: api\nversion: 1.0.0\n",
    );
    assert_eq!(repo.found("."), NOTHING);
    repo.write("deploy/values-api.yaml", TOO_HIGH);
    assert_eq!(repo.found("."), ["hpa-invalid@deploy/values-api.yaml:1"]);
}

#[test]
fn a_file_that_is_given_to_one_chart_is_not_guessed_for_another() {
    let repo = Repo::new(&[("charts/web/values-other.yaml", TOO_HIGH)]);
    write_chart(&repo, "charts/web", 1);
    assert_eq!(repo.found(".").len(), 1);
    repo.write(
        ".vpalint.yaml",
        "releases: [{chart: 'oci://example.org/other', values: [charts/web/values-other.yaml]}]",
    );
    assert_eq!(repo.found("."), NOTHING);
}

fn with_switch_off(releases: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(files);
    write_chart(&repo, "charts/web", 1);
    repo.write(
        "charts/web/values.yaml",
        "hpa: {enabled: false, min: 1, max: 5}\n",
    );
    repo.write(".vpalint.yaml", format!("releases: {releases}"));
    repo
}

const BOUNDS: (&str, &str) = ("bounds.yaml", "hpa:\n  min: 2\n  max: 8\n");

#[test]
fn bounds_without_their_switch_have_no_effect() {
    let release = "[{chart: charts/web, values: [bounds.yaml]}]";
    let repo = with_switch_off(release, &[BOUNDS]);
    assert_eq!(repo.found("."), ["chart-value-unused@bounds.yaml:2"]);
    for quiet in ["hpa: {enabled: false, min: 2}", "hpa: {min: 1, max: 5}"] {
        repo.write("bounds.yaml", quiet);
        assert_eq!(repo.found("."), NOTHING, "{quiet}");
    }
}

#[test]
fn bounds_that_another_release_switches_on_are_of_use() {
    let releases = "[{chart: charts/web, values: [bounds.yaml], namespace: dev}, \
                    {chart: charts/web, values: [bounds.yaml, on.yaml], namespace: prod}]";
    let repo = with_switch_off(releases, &[BOUNDS, ("on.yaml", "hpa: {enabled: true}")]);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_bound_that_the_chart_uses_without_the_switch_is_of_use() {
    let repo = with_switch_off("[{chart: charts/web, values: [bounds.yaml]}]", &[BOUNDS]);
    for expression in [".Values.hpa.min", "add .Values.hpa.min 1"] {
        let deployment = crate::support::DEPLOYMENT.replacen(
            "spec:\n",
            &format!("spec:\n  replicas: {{{{ {expression} }}}}\n"),
            1,
        );
        repo.write("charts/web/templates/deployment.yaml", deployment);
        assert_eq!(repo.found("."), NOTHING, "{expression}");
    }
}

#[test]
fn an_umbrella_chart_may_forget_the_switch_of_its_subchart() {
    let repo = with_switch_off(
        "[{chart: .}]",
        &[
            ("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
            ("values.yaml", "web:\n  hpa: {max: 8}\n"),
            ("on.yaml", "web:\n  hpa: {enabled: true}\n"),
        ],
    );
    assert_eq!(repo.found("."), ["chart-value-unused@values.yaml:2"]);
    repo.write(
        ".vpalint.yaml",
        "releases: [{chart: .}, {chart: ., values: [on.yaml]}]",
    );
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_folder_of_values_may_lie_beside_the_folder_of_charts() {
    let repo = Repo::new(&[("values/live.yaml", TOO_HIGH)]);
    write_chart(&repo, "charts/web", 1);
    assert_eq!(repo.found("."), ["hpa-invalid@values/live.yaml:1"]);
    repo.write("values/live.yaml", "hpa:\n  min: a: b\n");
    assert_eq!(repo.found("."), ["yaml-syntax@values/live.yaml:2"]);
    repo.write("values/live.yaml", "hpa:\nnote: see: above\n  min: 2\n");
    assert_eq!(repo.found("."), ["yaml-syntax@values/live.yaml:2"]);
}
