//! Tests the fetching of charts and their dependencies, and the cache itself.

use std::fs;

use super::site::{HPA_TEMPLATE, Site, application, packed_chart};
use crate::support::{NOTHING, Run, text};

const TOO_LOW: &str = "{hpa: {min: 4, max: 3}}";

fn umbrella(repository: &str, range: &str) -> String {
    format!(
        "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n  - {{name: web, version: '{range}', repository: '{repository}'}}\n"
    )
}

#[test]
fn a_remote_chart_is_checked_once_it_is_fetched() {
    let site = Site::with_chart(TOO_LOW, &[]);
    assert!(text(&site.finding("not-checked")["help"]).contains("`vpalint fetch`"));
    let reference = "app.yaml:8:12: chart web 1.0.0 from https://charts.example";
    assert_eq!(
        site.fetch("--dry-run"),
        format!("{reference}: not cached\n1 not cached, 0 cached, 0 refused.\n")
    );
    assert_eq!(site.take_calls(), NOTHING);
    assert!(!site.repo.path.join(".git/cache").exists());

    assert_eq!(
        site.fetch(""),
        format!("{reference}: fetched as web@1.0.0\n1 fetched, 0 cached, 0 failed.\n")
    );
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:11"]);
    assert_eq!(site.found("app.yaml"), ["hpa-invalid@app.yaml:11"]);
    assert_eq!(site.report(".")["summary"]["not_checked"], 0);
    assert!(site.fetch("--dry-run").contains("cached as web@1.0.0"));
}

#[test]
fn a_fixed_version_is_fetched_once_and_a_range_each_time() {
    let site = Site::with_chart("{}", &[]);
    site.fetch("");
    site.take_calls();
    assert!(site.fetch("").ends_with("0 fetched, 1 cached, 0 failed.\n"));
    assert_eq!(site.take_calls(), NOTHING);

    site.repo.write(
        "app.yaml",
        application("https://charts.example", "1.x", "{}"),
    );
    assert!(site.fetch("").contains("web@1.0.0"));
    for version in ["1.10.0", "1.9.0", "1.11.0-rc.1", "2.0.0"] {
        site.publish(version, &packed_chart(version, 1, &[]));
    }
    assert_eq!(site.found("."), NOTHING);
    assert!(site.fetch("").contains("web@1.10.0"));
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:3"]);
}

#[test]
fn a_dependency_is_fetched_at_the_version_of_the_lock_file() {
    let lock =
        "dependencies:\n  - {name: web, version: 1.0.0, repository: 'https://charts.example'}\n";
    let site = Site::new(&[
        ("shop/Chart.yaml", &umbrella("https://charts.example", "^1")),
        ("shop/Chart.lock", lock),
        ("shop/values.yaml", "web:\n  hpa: {min: 9}\n"),
    ]);
    site.publish("1.0.0", &packed_chart("1.0.0", 5, &[]));
    site.publish("1.1.0", &packed_chart("1.1.0", 20, &[]));
    assert!(text(&site.finding("not-checked")["help"]).contains("`vpalint fetch`"));
    assert!(site.fetch("").contains("web@1.0.0"));
    assert_eq!(site.found("."), ["hpa-invalid@shop/values.yaml:2"]);

    // A lock that the entry has outgrown does not count.
    site.repo.write(
        "shop/Chart.yaml",
        umbrella("https://charts.example", "^1.1"),
    );
    assert!(site.fetch("").contains("web@1.1.0"));
    assert_eq!(site.found("."), NOTHING);
}

#[test]
fn a_dependency_that_is_switched_off_is_not_fetched() {
    let manifest = umbrella("https://charts.example", "1.0.0")
        .replace("name: web,", "name: web, condition: web.enabled,");
    let site = Site::new(&[
        ("shop/Chart.yaml", &manifest),
        ("shop/values.yaml", "web: {enabled: false}"),
    ]);
    assert_eq!(site.fetch(""), "Nothing to fetch.\n");
}

#[test]
fn helm_pulls_from_a_registry() {
    let site = Site::new(&[(
        "shop/Chart.yaml",
        &umbrella("oci://registry.example/charts", "1.0.0"),
    )]);
    site.served
        .write("registry.example/charts/web", packed_chart("1.0.0", 1, &[]));
    site.fetch("");
    let calls = site.take_calls();
    assert!(
        calls[0].ends_with(" --version=1.0.0 -- oci://registry.example/charts/web"),
        "{calls:?}"
    );
    assert_eq!(site.found("."), ["hpa-invalid@shop/Chart.yaml:5"]);
}

#[test]
fn fetching_goes_on_until_nothing_new_is_named() {
    let in_git = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: shop}
  source:
    repoURL: https://git.example/team/charts
    path: helm/shop
    targetRevision: main
    helm: {valueFiles: [../../env/prod.yaml]}
";
    let site = Site::new(&[("app.yaml", in_git)]);
    site.push(
        "charts",
        &[
            (
                "helm/shop/Chart.yaml",
                &umbrella("https://charts.example", "1.0.0"),
            ),
            ("env/prod.yaml", "web: {hpa: {min: 9}}"),
        ],
    );
    site.publish("1.0.0", &packed_chart("1.0.0", 5, &[]));
    let output = site.fetch("");
    assert!(
        output.ends_with("2 fetched, 0 cached, 0 failed.\n"),
        "{output}"
    );
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:3"]);
}

#[test]
fn helm_charts_of_a_kustomization_and_their_values_are_fetched() {
    let kustomization = "helmCharts:
  - name: web
    repo: https://charts.example
    version: 1.0.0
    valuesFile: https://files.example/values.yaml
";
    let site = Site::new(&[("kustomization.yaml", kustomization)]);
    site.publish("1.0.0", &packed_chart("1.0.0", 5, &[]));
    site.served
        .write("files.example/values.yaml", "hpa: {min: 9}\n");
    site.fetch("");
    let finding = site.finding("hpa-invalid");
    assert_eq!(finding["file"], "kustomization.yaml");
    assert!(
        finding["related"]
            .to_string()
            .contains("\"files.example/values.yaml\""),
        "{finding}"
    );
}

#[test]
fn one_failure_loses_nothing_else() {
    let site = Site::with_chart(TOO_LOW, &[]);
    let missing = application("https://charts.example", "7.0.0", "{}");
    site.repo.write(
        "other.yaml",
        missing.replace("{name: web,", "{name: other,"),
    );
    site.run("fetch").assert_exits_with_2(
        "other.yaml:8:12: chart web 7.0.0 from https://charts.example: the index has no version",
    );
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:11"]);
}

#[test]
fn a_bad_archive_leaves_no_entry() {
    let site = Site::with_chart("{}", &[]);
    site.served.write(
        "charts.example/web-1.0.0.tgz",
        packed_chart("1.0.0", 6, &[]),
    );
    site.run("fetch")
        .assert_exits_with_2("does not have the digest");
    assert_eq!(site.cached_files(), NOTHING);

    let site = Site::with_chart("{}", &[("../../../escaped", "x")]);
    site.run("fetch").assert_exits_with_2("leaves the archive");
    assert_eq!(site.cached_files(), NOTHING);
}

#[test]
fn a_damaged_cache_counts_as_empty_and_is_filled_again() {
    let site = Site::with_chart(TOO_LOW, &[]);
    site.fetch("");
    let cache = site.repo.path.join(".git/cache/vpalint-cache-v1");
    fs::remove_dir_all(cache.join("contents")).unwrap();
    assert_eq!(site.report(".")["summary"]["not_checked"], 1);
    site.fetch("");
    for record in fs::read_dir(cache.join("records")).unwrap() {
        fs::write(
            record.unwrap().path(),
            "{\"path\": \"../../..\", \"is_fixed\": true}",
        )
        .unwrap();
    }
    assert_eq!(site.report(".")["summary"]["not_checked"], 1);
    site.fetch("");
    assert_eq!(site.found("."), ["hpa-invalid@app.yaml:11"]);
}

#[test]
fn a_repository_that_names_nothing_remote_makes_no_cache() {
    let site = Site::new(&[("hpa.yaml", crate::support::HPA)]);
    assert_eq!(site.fetch(""), "Nothing to fetch.\n");
    assert_eq!(site.run(".").status, 0);
    assert!(!site.repo.path.join(".git/cache").exists());
}

#[test]
fn the_chart_dir_comes_before_the_cache_and_says_when_it_does_not_fit() {
    let site = Site::with_chart("{}", &[]);
    let supplied = format!("--chart-dir {}/copies", site.served.path.display());
    site.served
        .write("copies/web-0.9.0.tgz", packed_chart("0.9.0", 1, &[]));
    let report = site.report(&format!("--min-severity info {supplied} ."));
    let message = text(&report["findings"][0]["message"]);
    assert!(
        message.ends_with("--chart-dir has web `0.9.0`, which does not fit `1.0.0`"),
        "{message}"
    );

    site.fetch("");
    assert_eq!(site.found(&format!("{supplied} .")), NOTHING);
    site.served
        .write("copies/web-1.0.0.tgz", packed_chart("1.0.0", 1, &[]));
    assert_eq!(site.found(&format!("{supplied} .")).len(), 1);
    assert_eq!(site.fetch(&supplied), "Nothing to fetch.\n");
}

#[test]
fn a_fetched_chart_reads_nothing_outside_its_entry() {
    let site = Site::new(&[(
        "app.yaml",
        &application("https://charts.example", "1.0.0", "{}"),
    )]);
    site.served.write(
        "private/Chart.yaml",
        "apiVersion: v2\nname: private\nversion: 1.0.0\n",
    );
    site.served.write(
        "private/values.yaml",
        "hpa: {enabled: true, min: 77, max: 1}",
    );
    site.served
        .write("private/templates/hpa.yaml", HPA_TEMPLATE);
    let private = site.served.path.join("private");
    let manifest = format!(
        "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies:\n  - {{name: private, version: 1.0.0, repository: 'file://{}'}}\n",
        private.display()
    );
    site.publish(
        "1.0.0",
        &packed_chart("1.0.0", 5, &[("Chart.yaml", &manifest)]),
    );
    site.fetch("");
    let rendered = site.run("render .").stdout;
    assert!(
        rendered.contains("\"maxReplicas\": 5") && !rendered.contains(": 77"),
        "{rendered}"
    );
}

#[test]
fn a_missing_program_is_named() {
    let site = Site::with_chart("{}", &[]);
    let output = site.command("fetch").env("PATH", &site.repo.path).output();
    Run::of(output.unwrap()).assert_exits_with_2("needs `curl`, which is not on PATH");
}

#[test]
fn new_since_checks_each_side_with_the_version_that_it_names() {
    let mut site = Site::with_chart("{hpa: {min: 9}}", &[]);
    site.publish("2.0.0", &packed_chart("2.0.0", 5, &[]));
    site.publish("3.0.0", &packed_chart("3.0.0", 20, &[]));
    site.repo = site.repo.committed();
    let bump = |version| {
        let text = application("https://charts.example", version, "{hpa: {min: 9}}");
        site.repo.write("app.yaml", text);
    };
    bump("2.0.0");
    site.fetch("");
    assert_eq!(
        site.found("--new-since HEAD ."),
        ["hpa-invalid@app.yaml:11"]
    );
    let run = site.run("--new-since HEAD .");
    assert!(
        format!("{}{}", run.stdout, run.stderr).contains("vpalint fetch --new-since HEAD"),
        "{run:?}"
    );

    assert!(
        site.fetch("--new-since HEAD")
            .contains("HEAD:app.yaml:8:12: chart web 1.0.0")
    );
    assert_eq!(site.found("--new-since HEAD ."), NOTHING);
    bump("3.0.0");
    site.fetch("");
    assert_eq!(site.report("--new-since HEAD .")["summary"]["mended"], 1);
}
