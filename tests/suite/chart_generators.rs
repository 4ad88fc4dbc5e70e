//! Tests the charts that a kustomization inflates with a `HelmChartInflationGenerator`.

use crate::lsp_client::Editor;
use crate::support::{NOTHING, Repo, findings, text, write_chart};

const GENERATOR: &str = "apiVersion: builtin
kind: HelmChartInflationGenerator
metadata: {name: inflate}
name: web
releaseName: shop
";

fn repo_with(generator: &str) -> Repo {
    let repo = Repo::new(&[
        ("app/kustomization.yaml", "generators: [charts.yaml]\n"),
        ("app/charts.yaml", generator),
        ("app/none.yaml", "hpa: {max: 0}\n"),
    ]);
    write_chart(&repo, "app/charts/web", 1);
    repo
}

#[test]
fn the_values_of_a_generator_are_checked_where_they_are_written() {
    assert_eq!(repo_with(GENERATOR).not_checked("."), NOTHING);
    for (values, place) in [
        ("valuesInline: {hpa: {max: 0}}", "app/charts.yaml:6"),
        ("additionalValuesFiles: [none.yaml]", "app/none.yaml:1"),
    ] {
        let repo = repo_with(&format!("{GENERATOR}{values}\n"));
        let expected = [format!("hpa-invalid@{place}")];
        assert_eq!(repo.found("."), expected);
        assert_eq!(repo.found("app/charts.yaml"), expected);
    }
}

#[test]
fn a_generator_has_its_own_chart_home_and_may_be_inline() {
    let generator = format!("{GENERATOR}chartHome: vendor\n").replace('\n', "\n    ");
    let kustomization =
        format!("helmGlobals: {{chartHome: other}}\ngenerators:\n  - |\n    {generator}");
    let repo = Repo::new(&[("kustomization.yaml", &kustomization)]);
    write_chart(&repo, "vendor/web", 2);
    write_chart(&repo, "other/web", 3);
    let objects = &repo.run("render .").json()["."];
    assert_eq!(objects[0]["metadata"]["name"], "shop");
    assert_eq!(objects[0]["spec"]["minReplicas"], 2);
}

#[test]
fn a_remote_chart_is_to_be_fetched_and_a_plugin_beside_it_is_still_reported() {
    let remote = GENERATOR.replace("name: web", "name: cache\nrepo: https://charts.example.com");
    let plugin = "apiVersion: example.com/v1\nkind: Maker\nmetadata: {name: more}\n";
    let report = repo_with(&format!("{remote}---\n{plugin}")).report("--min-severity info .");
    let remedies: Vec<&str> = findings(&report)
        .iter()
        .filter(|finding| finding["rule"] == "not-checked")
        .map(|finding| text(&finding["help"]))
        .collect();
    assert_eq!(
        remedies,
        [
            "run `vpalint fetch`, or name a copy of the chart with --chart-dir",
            "pipe the build to vpalint"
        ]
    );
}

#[test]
fn the_editor_follows_an_edit_to_a_generator() {
    let mut editor = Editor::of(repo_with(GENERATOR));
    editor.open("app/charts.yaml", GENERATOR);
    assert!(!editor.rules("app/charts.yaml").contains("hpa-invalid"));
    let edited = format!("{GENERATOR}valuesInline: {{hpa: {{max: 0}}}}\n");
    editor.change("app/charts.yaml", &edited);
    assert!(editor.rules("app/charts.yaml").contains("hpa-invalid"));
}
