//! Tests which objects are deployed together as a unit, and which line a finding in a unit points
//! at.

use serde_json::json;

use crate::support::{HPA, NOTHING, Repo, VPA, places, vpa};

#[test]
fn a_finding_in_a_base_is_reported_once_with_its_roots() {
    let repo = Repo::new(&[
        ("base/vpa.yaml", &vpa("Sometimes")),
        ("base/kustomization.yaml", "resources: [vpa.yaml]"),
        ("a/kustomization.yaml", "resources: [../base]\nnamespace: a"),
        ("b/kustomization.yaml", "resources: [../base]\nnamespace: b"),
    ]);
    let report = repo.report(".");
    assert_eq!(places(&report), ["schema@base/vpa.yaml:9"]);
    assert_eq!(
        (
            &report["findings"][0]["roots"],
            &report["summary"]["invalid"]
        ),
        (&json!(["a", "b"]), &json!(1))
    );
}

#[test]
fn a_value_from_an_inline_patch_is_found_and_fixed_there() {
    let kustomization = "resources: [vpa.yaml]\npatches:\n  - target: {name: web}\n    patch: |\n      - op: replace\n        \
                         path: /spec/updatePolicy/updateMode\n        value: Auto\n";
    let repo = Repo::new(&[("vpa.yaml", VPA), ("kustomization.yaml", kustomization)]);
    let finding = &repo.report(".")["findings"][0];
    assert_eq!(
        [&finding["line"], &finding["column"], &finding["path"]],
        [
            &json!(7),
            &json!(16),
            &json!("spec.updatePolicy.updateMode")
        ]
    );
    repo.run("--fix .");
    assert_eq!(
        repo.read("kustomization.yaml"),
        kustomization.replace("Auto", "Recreate")
    );
}

#[test]
fn flux_substitutes_and_places_what_it_deploys() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: web}\n\
                spec:\n  path: ./apps/web\n  targetNamespace: shop\n  postBuild: {substitute: {MODE: Recreate}}\n";
    let manifest = vpa("${MODE:=Initial}").replace("  namespace: shop\n", "");
    let repo = Repo::new(&[
        ("cluster/web.yaml", flux),
        ("apps/web/vpa.yaml", &manifest),
        ("scalers/hpa.yaml", HPA),
    ]);
    let report = repo.report(".");
    assert_eq!(report["findings"][0]["rule"], "hpa-conflict", "{report:#}");
    assert_eq!(report["findings"][0]["resource"]["namespace"], "shop");
}

#[test]
fn a_named_file_has_its_project_as_context() {
    let repo = Repo::new(&[("a/vpa.yaml", &vpa("Auto")), ("b/hpa.yaml", HPA)]);
    assert_eq!(repo.found("b/hpa.yaml"), ["hpa-conflict@a/vpa.yaml:9"]);
    assert_eq!(repo.found("--no-context b/hpa.yaml"), NOTHING);
    assert_eq!(repo.found("b"), NOTHING);
}

#[test]
fn verbose_says_what_is_unknown_and_skipped() {
    let repo = Repo::new(&[
        (
            "app/kustomization.yaml",
            "resources: [vpa.yaml, 'https://example.com/base']",
        ),
        ("app/vpa.yaml", VPA),
        (
            "chart/vpa.yaml",
            &format!("{{{{ if .Values.on }}}}\n{VPA}{{{{ end }}}}\n"),
        ),
    ]);
    insta::assert_snapshot!("verbose", repo.run("--verbose .").stderr);
}

#[test]
fn helm_output_names_its_template() {
    let output = format!(
        "---\n# Source: web/templates/hpa.yaml\n{HPA}---\n# Source: web/templates/vpa.yaml\n{VPA}"
    );
    let report = Repo::new(&[]).pipe("-o json", output).json();
    assert_eq!(places(&report), ["hpa-conflict@web/templates/vpa.yaml:9"]);
    assert_eq!(report["findings"][0]["rendered"], true);
}

#[test]
fn a_missing_helm_is_a_clear_error() {
    let repo = Repo::new(&[(
        "web/Chart.yaml",
        "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    )]);
    let output = repo.command("--helm .").env("PATH", "").output().unwrap();
    crate::support::Run::of(output).assert_exits_with_2("--helm needs `helm` on PATH");
}

#[test]
fn a_patch_that_nothing_lists_is_no_object() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: apps.example.com}\n\
               spec: {conversion: {strategy: Webhook}}\n";
    let hpa = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec: {minReplicas: 2}\n";
    assert_eq!(
        Repo::new(&[
            ("crd/patches/webhook.yaml", crd),
            ("ops/hpa-patch.yaml", hpa)
        ])
        .found("."),
        NOTHING
    );
    assert_eq!(
        Repo::new(&[("dispatch/crd.yaml", crd), ("ops/hpa.yaml", hpa)]).report(".")["summary"]["invalid"],
        2
    );
}

#[test]
fn verbose_names_a_root_that_renders_nothing() {
    let notes = Repo::new(&[("prod/kustomization.yaml", "resources: [../bsae]")])
        .run("--verbose .")
        .stderr;
    assert!(
        notes.contains("prod/kustomization.yaml:1:13: a file that is referred to is not there"),
        "{notes}"
    );
}

#[cfg(unix)]
#[test]
fn an_overlay_behind_a_link_finds_its_base() {
    let repo = Repo::new(&[
        ("real/base/vpa.yaml", &vpa("Auto")),
        ("real/base/kustomization.yaml", "resources: [vpa.yaml]"),
        ("real/app/kustomization.yaml", "resources: [../base]"),
    ]);
    std::os::unix::fs::symlink("real/app", repo.path.join("link")).unwrap();
    for path in ["link", "link/../base", "link/kustomization.yaml"] {
        assert_eq!(
            repo.found(path),
            ["update-mode-auto@real/base/vpa.yaml:9"],
            "{path}"
        );
    }
}

#[test]
fn a_base_under_two_configs_is_reported_once() {
    let repo = Repo::new(&[
        ("base/vpa.yaml", &vpa("Auto")),
        ("base/kustomization.yaml", "resources: [vpa.yaml]"),
        ("a/kustomization.yaml", "resources: [../base]"),
        ("a/.vpalint.yaml", ""),
        ("b/kustomization.yaml", "resources: [../base]"),
    ]);
    assert_eq!(repo.found("a b"), ["update-mode-auto@base/vpa.yaml:9"]);
}

#[test]
fn argo_applies_its_kustomize_options() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:\n  source:\n    path: app\n    \
                       kustomize: {images: ['web=shop/web:2'], commonLabels: {team: a}, labelWithoutSelector: true}\n";
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{image: 'web:1'}]}}}";
    let repo = Repo::new(&[
        ("argo.yaml", application),
        ("app/a.yaml", deployment),
        ("app/kustomization.yaml", "resources: [a.yaml]"),
    ]);
    let rendered = &repo.run("render .").json()["app (Argo CD Application a)"][0];
    assert_eq!(rendered["metadata"]["labels"], json!({"team": "a"}));
    assert_eq!(
        rendered["spec"],
        json!({"template": {"spec": {"containers": [{"image": "shop/web:2"}]}}})
    );
}

#[test]
fn a_shared_vpa_is_checked_against_each_variant_of_its_workload() {
    let deployment = |replicas: u8| {
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, namespace: shop}}, spec: {{replicas: {replicas}}}}}"
        )
    };
    let scaler = HPA.replace(
        "Utilization, averageUtilization: 70",
        "AverageValue, averageValue: 70m",
    );
    for (dev, prod) in [(1, 3), (3, 1), (1, 1)] {
        let repo = Repo::new(&[
            ("shared/vpa.yaml", VPA),
            ("app/dev/a.yaml", &deployment(dev)),
            ("app/prod/a.yaml", &deployment(prod)),
        ]);
        assert_eq!(repo.found("."), ["replicas-below-min@shared/vpa.yaml:9"]);
        repo.write("app/prod/hpa.yaml", &scaler);
        assert_eq!(repo.found(".").len(), usize::from(dev == 1));
    }
}

#[test]
fn one_name_in_many_namespaces_meets_only_its_own() {
    let tenant = |number: usize| {
        let scaler = if number == 25 { HPA } else { "" };
        format!("{VPA}---\n{scaler}---\n").replace("shop", &format!("tenant-{number}"))
    };
    let text: String = (0..40).map(tenant).collect();
    assert_eq!(Repo::new(&[("all.yaml", &text)]).found(".").len(), 1);
    let anywhere = HPA.replace("  namespace: shop\n", "");
    let found = Repo::new(&[("all.yaml", &(text + &anywhere))]).found(".");
    assert_eq!(
        found
            .iter()
            .filter(|place| place.starts_with("hpa-conflict"))
            .count(),
        41
    );
}
