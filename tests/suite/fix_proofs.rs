//! Tests that a fix is kept only if it changes nothing else, and that otherwise its finding says
//! what the fix would break.

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, findings, text, vpa};

/// Gives a chart with one VPA template, in which `rest` is the text after `updateMode:`.
fn vpa_chart(rest: &str, values: &str) -> Repo {
    let template = format!(
        "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\nmetadata: {{name: web}}\nspec:\n  \
         targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}\n  updatePolicy:\n    updateMode: {rest}\n"
    );
    Repo::new(&[
        ("Chart.yaml", "name: web\nversion: 1.0.0"),
        ("values.yaml", values),
        ("templates/vpa.yaml", &template),
    ])
}

fn overlay(kind: &str, operation: &str) -> String {
    format!(
        "resources: [../base]\npatches:\n- target: {{kind: {kind}}}\n  patch: '[{operation}]'\n"
    )
}

#[track_caller]
fn assert_withheld(repo: &Repo, path: &str, reason: &str) {
    let before: Vec<String> = repo.files().iter().map(|name| repo.read(name)).collect();
    let report = repo.report(&format!("--fix --unsafe-fixes --min-severity info {path}"));
    assert_eq!(
        repo.files()
            .iter()
            .map(|name| repo.read(name))
            .collect::<Vec<_>>(),
        before
    );
    let helps: Vec<&str> = findings(&report)
        .iter()
        .map(|finding| text(&finding["help"]))
        .collect();
    assert!(
        helps
            .iter()
            .any(|help| help.ends_with(&format!("(--fix leaves it, as {reason})"))),
        "{helps:?}"
    );
}

#[test]
fn a_key_that_an_overlay_removes_is_not_renamed() {
    let repo = Repo::new(&[
        ("base/hpa.yaml", &format!("{HPA}  minreplicas: 2\n")),
        ("base/kustomization.yaml", "resources: [hpa.yaml]"),
        ("dev/kustomization.yaml", "resources: [../base]"),
        (
            "prod/kustomization.yaml",
            &overlay(
                "HorizontalPodAutoscaler",
                "{op: remove, path: /spec/minreplicas}",
            ),
        ),
    ]);
    for path in [".", "base", "base/hpa.yaml", "--no-context base/hpa.yaml"] {
        assert_withheld(&repo, path, "it would break the build in prod");
    }
    let merge_patch =
        "{kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {minreplicas: null}}";
    repo.write(
        "prod/kustomization.yaml",
        overlay("HorizontalPodAutoscaler", "").replace("'[]'", &format!("'{merge_patch}'")),
    );
    assert_withheld(
        &repo,
        ".",
        "it would also change `spec.minReplicas` of HorizontalPodAutoscaler shop/web in prod",
    );
    repo.write("prod/kustomization.yaml", "resources: [../base]");
    assert_eq!(repo.found("--fix ."), NOTHING);
}

#[test]
fn replicas_stay_where_an_overlay_has_no_scaler() {
    let repo = Repo::new(&[
        ("base/web.yaml", &format!("{DEPLOYMENT}  replicas: 3\n")),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("prod/kustomization.yaml", "resources: [../base, hpa.yaml]"),
        ("prod/hpa.yaml", HPA),
        ("staging/kustomization.yaml", "resources: [../base]"),
    ]);
    assert_withheld(
        &repo,
        ".",
        "it would also change `spec.replicas` of Deployment shop/web in staging",
    );
    repo.write(
        "staging/kustomization.yaml",
        "resources: [../base, hpa.yaml]",
    );
    repo.write("staging/hpa.yaml", HPA);
    repo.run("--fix --unsafe-fixes .");
    assert_eq!(repo.read("base/web.yaml"), DEPLOYMENT);
}

#[test]
fn a_value_that_something_else_reads_is_left_alone() {
    let with = |name: &str, text: &str| {
        let repo = vpa_chart("{{ .Values.mode | quote }}", "mode: Auto");
        repo.write(name, text);
        repo
    };
    let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";
    let guarded = format!("{{{{- if eq .Values.mode \"Auto\" }}}}\n{settings}{{{{- end }}}}\n");
    assert_withheld(
        &with("templates/settings.yaml", &guarded),
        ".",
        "it would also remove ConfigMap settings in .",
    );
    let printed = format!("{settings}data: {{mode: {{{{ .Values.mode }}}}}}\n");
    assert_withheld(
        &with("templates/settings.yaml", &printed),
        ".",
        "it would also change `data.mode` of ConfigMap settings in .",
    );
    let schema = |modes: &str| format!(r#"{{"properties": {{"mode": {{"enum": [{modes}]}}}}}}"#);
    assert_withheld(
        &with("values.schema.json", &schema(r#""Auto""#)),
        ".",
        "it would cause `chart-render-failed` in .",
    );
    let repo = with("values.schema.json", &schema(r#""Auto", "Recreate""#));
    repo.run("--fix .");
    assert_eq!(repo.read("values.yaml"), "mode: Recreate");
}

#[test]
fn an_action_that_prints_other_things_too_is_not_quoted() {
    let repo = vpa_chart(
        r#"{{ printf "%s\n    minReplicas: 1" .Values.mode }}"#,
        "mode: 'Off'",
    );
    let template = repo.read("templates/vpa.yaml");
    assert_eq!(repo.found("--fix .").len(), 1);
    assert_eq!(repo.read("templates/vpa.yaml"), template);

    let repo = vpa_chart("{{ .Values.mode }}", "mode: 'Off'");
    repo.write(
        "values-prod.yaml",
        "mode: \"Recreate\\n    minReplicas: 1\"",
    );
    assert_withheld(
        &repo,
        ".",
        "it would cause `schema` in . (values-prod.yaml)",
    );
    repo.write("values-prod.yaml", "mode: Recreate");
    assert_eq!(repo.found("--fix ."), NOTHING);
}

#[test]
fn one_harmful_fix_holds_back_no_other() {
    let repo = Repo::new(&[
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        (
            "prod/kustomization.yaml",
            &overlay(
                "VerticalPodAutoscaler, name: web7",
                "{op: test, path: /spec/updatePolicy/updateMode, value: Auto}",
            ),
        ),
    ]);
    let named = |number: usize, mode: &str| {
        format!("---\n{}", vpa(mode).replace("web", &format!("web{number}")))
    };
    repo.write(
        "base/all.yaml",
        (0..40)
            .map(|number| named(number, "Auto"))
            .collect::<String>(),
    );
    repo.run("--fix .");
    let fixed: String = (0..40)
        .map(|number| named(number, if number == 7 { "Auto" } else { "Recreate" }))
        .collect();
    assert_eq!(repo.read("base/all.yaml"), fixed);
}

#[test]
fn a_value_that_the_notes_or_an_unknown_depend_on_is_left_alone() {
    let repo = vpa_chart("{{ .Values.mode | quote }}", "mode: Auto");
    repo.write(
        "templates/NOTES.txt",
        r#"{{ if ne .Values.mode "Auto" }}{{ fail "no such mode" }}{{ end }}"#,
    );
    assert_withheld(&repo, ".", "it would make a template fail in .");
    repo.write("templates/NOTES.txt", "");
    let random = r#"{{ printf "%s-%s" .Values.mode (randAlpha 3) }}"#;
    repo.write(
        "templates/settings.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  b: {random}\n"),
    );
    assert_withheld(
        &repo,
        ".",
        "it would also change `data.b` of ConfigMap a in .",
    );
}

#[test]
fn an_overlay_counts_even_if_it_is_excluded_or_reads_through_a_link() {
    let prod = overlay(
        "HorizontalPodAutoscaler",
        "{op: remove, path: /spec/minreplicas}",
    );
    let repo = Repo::new(&[
        ("base/hpa.yaml", &format!("{HPA}  minreplicas: 2\n")),
        ("base/kustomization.yaml", "resources: [hpa.yaml]"),
        ("dev/kustomization.yaml", "resources: [../base]"),
        ("prod/kustomization.yaml", &prod),
        (".vpalint.yaml", "exclude: [prod/]"),
    ]);
    assert_withheld(&repo, ".", "it would break the build in prod");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../base/hpa.yaml", repo.path.join("prod/hpa.yaml")).unwrap();
        repo.write(
            "prod/kustomization.yaml",
            prod.replace("../base", "hpa.yaml"),
        );
        assert_withheld(&repo, ".", "it would break the build in prod");
    }
}

#[test]
fn each_of_many_harmful_fixes_says_what_it_would_break() {
    let test = "{op: test, path: /spec/updatePolicy/updateMode, value: Auto}";
    let all: String = (0..200)
        .map(|number| {
            format!(
                "---\n{}",
                vpa("Auto").replace("web", &format!("web{number}"))
            )
        })
        .collect();
    let repo = Repo::new(&[
        ("base/all.yaml", &all),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        (
            "prod/kustomization.yaml",
            &overlay("VerticalPodAutoscaler", test),
        ),
    ]);
    let report = repo.report(".");
    assert_eq!(
        findings(&report)
            .iter()
            .filter(|finding| text(&finding["help"]).contains("break the build"))
            .count(),
        200
    );
}
