//! Tests where the findings in a fetched chart point, and how grave they are.

use super::site::{HPA_TEMPLATE, Site, application};
use crate::lsp_client::Editor;
use crate::support::{DEPLOYMENT, NOTHING, VPA, text, vpa};

#[test]
fn a_finding_points_at_the_value_and_names_the_chart_with_its_version() {
    for values in ["{hpa: {min: 9}}", "{hpa: {max: 1}}"] {
        let site = Site::with_chart(values, &[]);
        site.fetch("");
        assert_eq!(site.found("."), ["hpa-invalid@app.yaml:11"]);
        let finding = site.finding("hpa-invalid");
        assert!(
            finding["related"]
                .to_string()
                .contains("\"web@1.0.0/values.yaml\""),
            "{finding}"
        );
    }
}

#[test]
fn what_the_cluster_refuses_stays_an_error_at_the_release() {
    let broken = HPA_TEMPLATE.replace(
        "  minReplicas",
        "  minReplica: 1\n  behaviour: {}\n  minReplicas",
    );
    let site = Site::with_chart("{}", &[("templates/hpa.yaml", &broken)]);
    site.fetch("");
    assert_eq!(
        site.found("."),
        ["unknown-field@app.yaml:3", "unknown-field@app.yaml:3"]
    );
    assert_eq!(
        site.finding("unknown-field")["related"][0]["file"],
        "web@1.0.0/templates/hpa.yaml"
    );

    let site = Site::with_chart(
        "{}",
        &[(
            "templates/hpa.yaml",
            &HPA_TEMPLATE.replace("{{- end }}", ""),
        )],
    );
    site.fetch("");
    assert_eq!(site.found("."), ["chart-render-failed@app.yaml:3"]);
}

#[test]
fn a_flaw_of_the_chart_is_info_unless_a_value_caused_it() {
    let template = vpa("{{ .Values.mode | default \"Auto\" }}");
    let files = [("templates/hpa.yaml", template.as_str())];
    let site = Site::with_chart("{}", &files);
    site.fetch("");
    assert_eq!(site.found("."), NOTHING);
    let finding = site.finding("update-mode-auto");
    assert_eq!(
        (text(&finding["severity"]), text(&finding["file"])),
        ("info", "app.yaml")
    );

    site.repo.write(
        "app.yaml",
        application("https://charts.example", "1.0.0", "{mode: Auto}"),
    );
    assert_eq!(site.found("."), ["update-mode-auto@app.yaml:11"]);
}

#[test]
fn a_conflict_counts_if_the_release_switched_it_on() {
    let switched = format!("{{{{- if .Values.vpa }}}}\n{VPA}{{{{- end }}}}\n");
    for (template, values, severity) in [
        (switched.as_str(), "{vpa: true}", "warning"),
        (VPA, "{}", "info"),
    ] {
        let site = Site::with_chart(
            values,
            &[
                ("templates/vpa.yaml", template),
                ("templates/web.yaml", DEPLOYMENT),
            ],
        );
        site.fetch("");
        let finding = site.finding("hpa-conflict");
        assert_eq!(
            (text(&finding["severity"]), text(&finding["file"])),
            (severity, "app.yaml")
        );
    }
}

#[test]
fn nothing_in_the_cache_is_fixed_or_blamed_for_its_comments() {
    let template = format!("{}# vpalint: ignore[hpa-conflict]\n", vpa("Off"));
    let site = Site::with_chart("{}", &[("templates/hpa.yaml", &template)]);
    site.fetch("");
    assert!(site.finding("yaml-boolean-mode")["fix"].is_null());
    site.run("--fix --unsafe-fixes .");
    assert_eq!(site.found("."), ["yaml-boolean-mode@app.yaml:3"]);
    assert!(
        !site
            .run("--min-severity info .")
            .stdout
            .contains("unused-silence")
    );
}

#[test]
fn no_output_depends_on_where_the_cache_lies() {
    let site = Site::with_chart("{hpa: {min: 9}}", &[("templates/vpa.yaml", &vpa("Off"))]);
    site.repo.write(".vpalint.yaml", "exclude: [kept]\n");
    let outside = format!("{}/elsewhere", site.served.path.display());
    let mut outputs = Vec::new();
    for directory in [outside.as_str(), "kept"] {
        site.fetch(&format!("--cache-dir {directory}"));
        let mut output = String::new();
        for command in [
            "--verbose",
            "-o sarif",
            "-o gitlab",
            "-o json --no-ignore",
            "inventory",
            "render",
            "--write-baseline .git/baseline",
        ] {
            output += &site
                .run(&format!("{command} --cache-dir {directory} ."))
                .stdout;
        }
        outputs.push(output + &site.repo.read(".git/baseline"));
    }
    assert_eq!(outputs[0], outputs[1]);
    assert!(
        outputs[0].contains("web@1.0.0/templates/vpa.yaml")
            && !outputs[0].contains("vpalint-cache")
    );
}

#[test]
fn an_application_that_a_fetched_chart_renders_finds_its_path_in_the_repository() {
    let child = crate::support::application("child", "{}");
    let site = Site::with_chart("{}", &[("templates/hpa.yaml", &child)]);
    crate::support::write_chart(&site.repo, "charts/web", 1);
    site.repo.write(
        "charts/web/Chart.yaml",
        "apiVersion: v2\nname: own\nversion: 1.0.0\n",
    );
    site.fetch("");
    let rendered = site.run("render .").stdout;
    assert!(
        rendered.contains("charts/web (Application argocd/child)"),
        "{rendered}"
    );
}

#[test]
fn the_editor_reads_the_cache_and_follows_an_edit() {
    let site = Site::with_chart("{hpa: {min: 9}}", &[]);
    site.fetch("");
    let written = site.repo.read("app.yaml");
    let mut editor = Editor::of(site.repo);
    editor.open("app.yaml", &written);
    assert_eq!(editor.rules("app.yaml"), "hpa-invalid");
    editor.change(
        "app.yaml",
        &application("https://charts.example", "1.0.0", "{}"),
    );
    assert_eq!(editor.rules("app.yaml"), "");
}
