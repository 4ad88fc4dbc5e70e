//! Tests where the request of a chart's workload is written.

use super::{
    CPU_TARGET, TARGET, assert_mentions, deployment, flux_kustomization, refusal, web_dump, written,
};
use crate::support::{Repo, application, helm_release};

const DEFAULTS: &str = "resources:\n  requests:\n    cpu: 500m\n";
const FROM_VALUES: &str = "resources: {{- toYaml .Values.resources | nindent 12 }}";
const NEW_VALUES: &str = "resources:\n  requests:\n    cpu: 250m\n";

fn chart(container_lines: &str, defaults: &str) -> Repo {
    Repo::new(&[
        (
            "charts/web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        ("charts/web/values.yaml", defaults),
        (
            "charts/web/templates/web.yaml",
            &deployment(container_lines),
        ),
    ])
}

fn release_with(lines: &str) -> String {
    let without_values = helm_release("ConfigMap");
    without_values
        .split("  valuesFrom")
        .next()
        .unwrap()
        .to_string()
        + lines
}

#[test]
fn a_chart_without_other_values_is_edited_itself() {
    let repo = chart(FROM_VALUES, DEFAULTS);
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_eq!(repo.read("charts/web/values.yaml"), NEW_VALUES);
    let literal = chart("resources:\n  requests:\n    cpu: 500m", "");
    written(&literal, &web_dump(CPU_TARGET), "");
    assert_eq!(
        literal.read("charts/web/templates/web.yaml"),
        deployment(NEW_VALUES)
    );
}

#[test]
fn inline_values_are_edited_in_their_declaration() {
    for declaration in [
        release_with("  values:\n    resources:\n      requests: {cpu: 900m}\n"),
        application(
            "web",
            "{valuesObject: {resources: {requests: {cpu: 900m}}}}",
        ),
        application(
            "web",
            "{parameters: [{name: resources.requests.cpu, value: 900m}]}",
        ),
        application("web", "{values: \"resources: {requests: {cpu: 900m}}\"}"),
        helm_release("ConfigMap")
            + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: values, namespace: shop}
data:\n  values.yaml: |\n    resources:\n      requests:\n        cpu: 900m\n",
    ] {
        let repo = chart(FROM_VALUES, DEFAULTS);
        repo.write("apps/web.yaml", &declaration);
        written(&repo, &web_dump(CPU_TARGET), "");
        assert_eq!(
            repo.read("apps/web.yaml"),
            declaration.replace("900m", "250m")
        );
        assert_eq!(repo.read("charts/web/values.yaml"), DEFAULTS);
    }
}

#[test]
fn a_default_is_overridden_in_the_values_of_the_chosen_destination() {
    for own in ["", "# Production.\n", "replicas: 2\n"] {
        let repo = chart(FROM_VALUES, DEFAULTS);
        for name in ["prod", "lab"] {
            let app = application(name, &format!("{{valueFiles: [values.yaml, {name}.yaml]}}"));
            repo.write(format!("apps/{name}.yaml"), app.replace("in-cluster", name));
            repo.write(format!("charts/web/{name}.yaml"), own);
        }
        assert_mentions(&refusal(&repo, &web_dump(CPU_TARGET), ""), &["ambiguous"]);
        written(&repo, &web_dump(CPU_TARGET), "--cluster prod");
        assert_eq!(
            repo.read("charts/web/prod.yaml"),
            format!("{own}{NEW_VALUES}")
        );
        assert_eq!(repo.read("charts/web/lab.yaml"), own);
        assert_eq!(repo.read("charts/web/values.yaml"), DEFAULTS);
    }
}

#[test]
fn a_remote_chart_gets_values_in_its_release() {
    let repo = chart(
        &FROM_VALUES.replace("Values.", "Values.server."),
        "server:\n  resources: {}\n",
    );
    let release = release_with("")
        .replace("charts/web", "web, version: 1.0.0")
        .replace("GitRepository", "HelmRepository");
    repo.write("apps/web.yaml", &release);
    written(&repo, &web_dump(TARGET), "--chart-dir charts");
    let values = "  values:
    server:
      resources:
        requests:
          cpu: 250m
          memory: 384Mi\n";
    assert_eq!(repo.read("apps/web.yaml"), release + values);
    assert_eq!(
        repo.read("charts/web/values.yaml"),
        "server:\n  resources: {}\n"
    );
}

#[test]
fn a_value_that_feeds_the_request_and_the_limit_moves_both() {
    let lines = "resources:\n  requests:\n    cpu: {{ .Values.cpu }}\n  limits:\n    cpu: {{ .Values.cpu | quote }}";
    let repo = chart(lines, "cpu: 500m\n");
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_eq!(repo.read("charts/web/values.yaml"), "cpu: 250m\n");
}

#[test]
fn a_value_that_changes_anything_else_stays() {
    let dump = web_dump(CPU_TARGET);
    let env = "env: [{name: CPU, value: {{ .Values.resources.requests.cpu }} }]";
    let repo = chart(&format!("{env}\n{FROM_VALUES}"), DEFAULTS);
    assert_mentions(&refusal(&repo, &dump, ""), &["env[0].value"]);

    let repo = chart(FROM_VALUES, DEFAULTS);
    let worker = deployment(FROM_VALUES).replace("web", "worker");
    repo.write("charts/web/templates/worker.yaml", worker);
    assert_mentions(
        &refusal(&repo, &dump, ""),
        &["also feeds Deployment shop/worker"],
    );

    let repo = chart(FROM_VALUES, DEFAULTS);
    let schema = r#"{"properties": {"resources": {"const": {"requests": {"cpu": "500m"}}}}}"#;
    repo.write("charts/web/values.schema.json", schema);
    assert_mentions(&refusal(&repo, &dump, ""), &["values.schema.json"]);
}

#[test]
fn a_computed_request_stays_and_its_key_is_named() {
    let dump = web_dump(CPU_TARGET);
    let product = "resources:\n  requests:\n    cpu: {{ mul .Values.workers 100 }}m";
    assert_mentions(
        &refusal(&chart(product, "workers: 5\n"), &dump, ""),
        &["computed"],
    );

    let preset =
        "{{- $small := dict \"requests\" (dict \"cpu\" \"500m\") \"limits\" (dict \"cpu\" \"2\") }}
resources: {{- .Values.resources | default $small | toYaml | nindent 12 }}";
    let repo = chart(preset, "resources: {}\n");
    repo.write(
        "apps/web.yaml",
        application("web", "{valueFiles: [prod.yaml]}"),
    );
    repo.write("charts/web/prod.yaml", "replicas: 2\n");
    let advice = "`resources.requests.cpu: 250m` in charts/web/prod.yaml";
    assert_mentions(&refusal(&repo, &dump, ""), &["resources.limits", advice]);
}

#[test]
fn values_that_an_unfetched_chart_also_reads_stay() {
    let repo = chart(FROM_VALUES, "resources: {}\n");
    repo.write("common.yaml", DEFAULTS);
    let remote = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: cache}
spec:
  sources:
    - {repoURL: https://example.com/shop.git, ref: values}
    - repoURL: https://charts.example.com
      chart: cache
      helm: {valueFiles: [$values/common.yaml]}\n";
    repo.write("apps/cache.yaml", remote);
    repo.write(
        "apps/web.yaml",
        application("web", "{valueFiles: [../../common.yaml]}"),
    );
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_eq!(repo.read("common.yaml"), DEFAULTS);
    let inline = "valuesObject: {resources: {requests: {cpu: 250m}}}";
    assert_mentions(&repo.read("apps/web.yaml"), &[inline]);
}

#[test]
fn a_request_from_a_secret_is_neither_shown_nor_edited() {
    let repo = chart(FROM_VALUES, DEFAULTS);
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: values, namespace: shop}
stringData:\n  values.yaml: |\n    resources: {requests: {cpu: 777m}}\n";
    repo.write("apps/web.yaml", helm_release("Secret") + secret);
    assert_mentions(&refusal(&repo, &web_dump(CPU_TARGET), ""), &["Secret"]);
    let run = super::rightsize(&repo, &web_dump(CPU_TARGET), "");
    assert!(!run.stdout.contains("777"), "{}", run.stdout);
}

#[test]
fn a_release_that_flux_patches_is_edited_in_the_patch_of_its_cluster() {
    let sync = |field: &str| {
        flux_kustomization("apps")
            + &format!(
                "  patches:
    - target: {{kind: HelmRelease}}
      patch: |
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {{name: web}}
        spec: {{{field}}}\n"
            )
    };
    let own = |cpu| {
        sync(&format!(
            "values: {{resources: {{requests: {{cpu: {cpu}}}}}}}"
        ))
    };
    let repo = chart(FROM_VALUES, DEFAULTS);
    let release = release_with("  values: {resources: {requests: {cpu: 900m}}}\n");
    repo.write("apps/web.yaml", &release);
    repo.write("clusters/prod/apps.yaml", own("700m"));
    repo.write("clusters/lab/apps.yaml", sync("timeout: 5m"));
    written(&repo, &web_dump(CPU_TARGET), "clusters/prod");
    assert_eq!(repo.read("clusters/prod/apps.yaml"), own("250m"));
    written(&repo, &web_dump("{cpu: 50m}"), "clusters/lab");
    assert_eq!(repo.read("apps/web.yaml"), release.replace("900m", "50m"));
}

#[test]
fn a_container_that_the_values_define_gets_its_request_there() {
    let repo = chart("", "containers: {}\n");
    let template = deployment("")
        .split("        - name: app")
        .next()
        .unwrap()
        .to_string()
        + "        {{- range $name, $own := .Values.containers }}
        - name: {{ $name }}
          image: {{ $own.image }}
          resources: {{ toJson $own.resources }}
        {{- end }}\n";
    repo.write("charts/web/templates/web.yaml", template);
    let remote_schema = r#"{"$ref": "https://example.com/values.schema.json"}"#;
    repo.write("charts/web/values.schema.json", remote_schema);
    let release = release_with("  values:\n    containers:\n      app:\n        image: app\n");
    repo.write("apps/web.yaml", &release);
    written(&repo, &web_dump(CPU_TARGET), "");
    let added = "        resources:\n          requests:\n            cpu: 250m\n";
    assert_eq!(repo.read("apps/web.yaml"), release + added);
}

#[test]
fn a_chart_that_kustomize_renders_gets_the_key_in_its_inline_values() {
    let repo = chart(FROM_VALUES, DEFAULTS);
    let kustomization = "namePrefix: eu-
helmCharts:
  - name: web
    releaseName: web
    valuesInline:
      replicas: 2\n";
    repo.write("kustomization.yaml", kustomization);
    let dump = web_dump(CPU_TARGET).replace("name: web}", "name: eu-web}");
    written(&repo, &dump, "");
    let added = "      resources:\n        requests:\n          cpu: 250m\n";
    assert_eq!(
        repo.read("kustomization.yaml"),
        [kustomization, added].concat()
    );
}
