//! Tests the text that a person, a script or an operator turns into objects at a later time.

use crate::support::{HPA, NOTHING, Repo, application};

const EVERY_KIND: &str = "--schema-location default --ignore-missing-schemas .";

fn service(port: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: web}}\nspec:\n  ports: [{{port: {port}}}]\n"
    )
}

#[test]
fn a_word_to_replace_is_no_error_in_a_file_that_nothing_deploys() {
    let found = |port: &str| Repo::new(&[("service.yaml", &service(port))]).found(EVERY_KIND);
    assert_eq!(found("PORT"), NOTHING);
    assert_eq!(found("WEB_PORT"), NOTHING);
    for mistake in ["HTTP", "port", "EXPORTER"] {
        assert_eq!(found(mistake), ["schema@service.yaml:5"], "{mistake}");
    }
}

#[test]
fn a_word_to_replace_is_an_error_if_it_is_deployed_or_in_an_autoscaler() {
    let repo = Repo::new(&[("service.yaml", &service("PORT"))]);
    let piped = repo.pipe("--schema-location default -", service("PORT"));
    assert!(piped.stdout.contains("error[schema]"), "{piped:?}");
    repo.write("kustomization.yaml", "resources: [service.yaml]\n");
    assert_eq!(repo.found(EVERY_KIND), ["schema@service.yaml:5"]);

    let hpa = HPA.replace("maxReplicas: 10", "maxReplicas: MAX_REPLICAS");
    let repo = Repo::new(&[("hpa.yaml", &hpa)]);
    assert_eq!(repo.found("."), ["schema@hpa.yaml:8"]);
}

#[test]
fn an_unused_patch_for_a_removed_api_is_no_object() {
    let patch = "apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: web, annotations: {team: shop}}
";
    let removed = ["api-version-removed@tls.yaml:1"];
    let repo = Repo::new(&[("tls.yaml", patch), ("service.yaml", &service("80"))]);
    assert_eq!(repo.found(EVERY_KIND), removed);
    repo.write("kustomization.yaml", "resources: [service.yaml]\n");
    assert_eq!(repo.found(EVERY_KIND), NOTHING);
    let backend = "spec: {backend: {serviceName: web, servicePort: 80}}\n";
    repo.write("tls.yaml", format!("{patch}{backend}"));
    assert_eq!(repo.found(EVERY_KIND), removed);
}

#[test]
fn a_scaffold_may_name_a_base_that_lies_beside_its_copies() {
    let repo_with = |directory: &str, resource: &str| {
        let repo = Repo::new(&[]);
        let kustomization = format!("resources: [{resource}]\n");
        repo.write(format!("{directory}/kustomization.yaml"), kustomization);
        repo
    };
    let scaffold = repo_with("templates/web", "../base");
    assert_eq!(scaffold.found(EVERY_KIND), NOTHING);
    assert_eq!(
        scaffold.not_checked(EVERY_KIND),
        ["templates/web/kustomization.yaml:1"]
    );
    let with_sibling = repo_with("templates/web", "../base, ../web/extra");
    assert_eq!(with_sibling.found(EVERY_KIND), NOTHING);
    let deployer = application("web", "null").replace("charts/web", "templates/web");
    scaffold.write("application.yaml", deployer.replace(", helm: null", ""));
    assert_eq!(
        scaffold.found(EVERY_KIND),
        ["kustomize-broken@templates/web/kustomization.yaml:1"]
    );
    for (directory, resource) in [("templates/web", "hpa.yaml"), ("apps/templates", "../base")] {
        assert_eq!(
            repo_with(directory, resource).found(EVERY_KIND),
            [format!("kustomize-broken@{directory}/kustomization.yaml:1")]
        );
    }
}

#[test]
fn settings_from_which_an_operator_makes_an_autoscaler_are_mentioned() {
    let not_checked = |kind: &str, spec: &str| {
        let head = format!("apiVersion: example.com/v1\nkind: {kind}\nmetadata: {{name: web}}");
        Repo::new(&[("web.yaml", &format!("{head}\nspec:\n  {spec}\n"))]).not_checked(".")
    };
    for spec in [
        "autoscaler: {maxReplicas: 3}",
        "proxy: {horizontalPodAutoscalers: {front: {spec: {maxReplicas: 3}}}}",
        "gateways: [{k8s: {hpaSpec: {maxReplicas: 3}}}]",
        "predictor: {kedaSpec: {maxReplicaCount: 3}}",
        "tiers: [{autoScaling: {enabled: true, maxReplicas: '${MAX}'}}]",
    ] {
        assert_eq!(not_checked("Gateway", spec), ["web.yaml:5"], "{spec}");
    }
    for spec in [
        "autoscaling: {enabled: false, maxReplicas: 3}",
        "{autoscalerOptions: {idleSeconds: 60}, workers: {maxReplicas: 3}}",
        "autoscaler: {maxReplicas: {type: integer}}",
    ] {
        assert_eq!(not_checked("Gateway", spec), NOTHING, "{spec}");
    }
    assert_eq!(
        not_checked("MachinePool", "autoscaling: {maxReplicas: 3}"),
        NOTHING
    );
}

#[test]
fn an_application_in_jsonnet_is_mentioned() {
    let program = "function(name) {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: name },
}
";
    let not_checked = |program: &str| Repo::new(&[("app.libsonnet", program)]).not_checked(".");
    assert_eq!(not_checked(program), ["app.libsonnet:3"]);
    for (from, to) in [("argoproj.io", "app.k8s.io"), ("Application", "AppProject")] {
        assert_eq!(not_checked(&program.replace(from, to)), NOTHING, "{to}");
    }
}

#[test]
fn what_a_test_has_recorded_from_a_cluster_is_mentioned_and_not_checked() {
    let written = "apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
";
    let recorded = written.replace(
        "{name: web}",
        "{name: web, uid: 5fac, resourceVersion: '7'}",
    );
    let repo = Repo::new(&[("api/testdata/hpa.yaml", &recorded)]);
    assert_eq!(repo.found("."), NOTHING);
    assert_eq!(repo.not_checked("."), ["api/testdata/hpa.yaml:2"]);

    repo.write("api/testdata/kustomization.yaml", "resources: [hpa.yaml]\n");
    assert_eq!(
        repo.found("."),
        ["api-version-removed@api/testdata/hpa.yaml:1"]
    );
    for (path, text) in [
        ("backup/hpa.yaml", &*recorded),
        ("testdata/hpa.yaml", written),
    ] {
        let expected = [format!("api-version-removed@{path}:1")];
        assert_eq!(Repo::new(&[(path, text)]).found("."), expected);
    }
}

#[test]
fn a_recording_is_checked_if_a_test_applies_it() {
    let test = "apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: restore}
spec: {steps: [{try: [{apply: {file: service.yaml}}]}]}
";
    let recorded = service("0").replace(
        "{name: web}",
        "{name: web, uid: 5fac, resourceVersion: '7'}",
    );
    let repo = Repo::new(&[("tests/service.yaml", &recorded)]);
    assert_eq!(repo.found(EVERY_KIND), NOTHING);
    repo.write("tests/chainsaw-test.yaml", test);
    assert_eq!(
        repo.found(EVERY_KIND),
        ["builtin-invalid@tests/service.yaml:5"]
    );
}
