//! Tests the named clusters of the config file: their own settings, and the names in findings.

use serde_json::{Value, json};

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA, findings, places, text, vpa};

/// Kubernetes 1.32 stopped serving this version.
pub const FLOW_SCHEMA: &str = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
kind: FlowSchema
metadata: {name: web}
spec: {priorityLevelConfiguration: {name: workload-low}}
";

/// KEDA 2.19 removed this scaler.
pub const STAN: &str = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {name: web}
  triggers:
    - type: stan
      metadata: {natsServerMonitoringEndpoint: 'nats:8222', queueGroup: a, durableName: b, subject: c}
";

pub fn keda_install(version: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: keda, namespace: keda}}
spec:
  chart: {{spec: {{chart: keda, version: {version}, sourceRef: {{kind: HelmRepository, name: keda}}}}}}
"
    )
}

/// Writes a chart whose HPA has its minimum above its maximum from Kubernetes 1.33 on.
pub fn write_branching_chart(repo: &Repo, directory: &str) {
    repo.write(
        format!("{directory}/Chart.yaml"),
        "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    );
    let branches = r#"{{- if semverCompare ">=1.33-0" .Capabilities.KubeVersion.Version }}
  minReplicas: 20
{{- else }}
  minReplicas: 2
{{- end }}
"#;
    repo.write(
        format!("{directory}/templates/hpa.yaml"),
        format!("{HPA}{branches}"),
    );
}

/// Makes a repository whose clusters `prod` and `staging` each deploy the folder of their name, and
/// `shared`. The arguments are further keys of each entry.
pub fn two_clusters(prod: &str, staging: &str) -> Repo {
    let config = format!(
        "clusters:
  - {{name: prod, paths: [prod, shared], {prod}}}
  - {{name: staging, paths: [staging, shared], {staging}}}
"
    );
    Repo::new(&[
        (".vpalint.yaml", &config),
        ("prod/README.md", ""),
        ("staging/README.md", ""),
        ("shared/README.md", ""),
    ])
}

/// Gives `rule in cluster+cluster` for each finding.
pub fn by_cluster(report: &Value) -> Vec<String> {
    let describe = |finding: &Value| {
        let clusters = finding["clusters"].as_array().into_iter().flatten();
        let names: Vec<&str> = clusters.map(text).collect();
        format!("{} in {}", text(&finding["rule"]), names.join("+"))
    };
    findings(report).iter().map(describe).collect()
}

fn flux_kustomization(name: &str, path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  path: {path}
  sourceRef: {{kind: GitRepository, name: flux-system}}
"
    )
}

const WEB_RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}
";

const OLD: &str = "kubernetes-version: 1.30";
const NEW: &str = "kubernetes-version: 1.34";

#[test]
fn a_shared_unit_is_checked_under_the_settings_of_each_cluster() {
    for (prod, staging, expected) in [
        ("1.3", "1.6", vec!["feature-unavailable in prod"]),
        ("1.6", "1.3", vec!["feature-unavailable in staging"]),
        ("1.2", "1.3", vec!["feature-unavailable in prod+staging"]),
        ("1.6", "1.7", vec![]),
    ] {
        let repo = two_clusters(
            &format!("vpa-version: {prod}"),
            &format!("vpa-version: {staging}"),
        );
        repo.write("shared/vpa.yaml", vpa("InPlaceOrRecreate"));
        let report = repo.report(".");
        assert_eq!(by_cluster(&report), expected);
        assert_eq!(report["summary"]["autoscalers"], 1);
        assert_eq!(by_cluster(&repo.report("shared/vpa.yaml")), expected);
    }
}

#[test]
fn a_flag_wins_over_a_cluster_and_a_cluster_over_the_top_of_the_file() {
    let repo = two_clusters("vpa-version: 1.6", "");
    let config = repo.read(".vpalint.yaml");
    repo.write(".vpalint.yaml", format!("{config}vpa-version: 1.3\n"));
    repo.write("shared/vpa.yaml", vpa("InPlaceOrRecreate"));
    assert_eq!(
        by_cluster(&repo.report(".")),
        ["feature-unavailable in staging"]
    );
    assert_eq!(repo.found("--vpa-version 1.7 ."), NOTHING);
    assert_eq!(
        by_cluster(&repo.report("--vpa-version 1.2 .")),
        ["feature-unavailable in prod+staging"]
    );
}

#[test]
fn a_cluster_adds_its_gates_to_those_at_the_top() {
    let repo = two_clusters(
        "feature-gates: {PerVPAConfig: true}",
        "feature-gates: {InPlace: false}",
    );
    let config = repo.read(".vpalint.yaml");
    repo.write(
        ".vpalint.yaml",
        format!("{config}vpa-version: 1.7\nfeature-gates: {{InPlace: true}}\n"),
    );
    repo.write("shared/vpa.yaml", vpa("InPlace"));
    assert_eq!(
        by_cluster(&repo.report(".")),
        ["feature-unavailable in staging"]
    );
}

#[test]
fn each_cluster_has_its_own_sidecars_and_minimum_of_replicas() {
    let repo = two_clusters(
        "injected-containers: [apps], min-replicas: 1",
        "min-replicas: 2",
    );
    let policy =
        "  resourcePolicy: {containerPolicies: [{containerName: apps, minAllowed: {cpu: 10m}}]}\n";
    repo.write("shared/vpa.yaml", format!("{VPA}{policy}"));
    repo.write("shared/web.yaml", format!("{DEPLOYMENT}  replicas: 1\n"));
    let mut found = by_cluster(&repo.report("."));
    found.sort();
    assert_eq!(
        found,
        [
            "container-not-found in staging",
            "replicas-below-min in staging"
        ]
    );
}

#[test]
fn a_conflict_holds_only_where_both_objects_are() {
    let repo = two_clusters("", "");
    repo.write("shared/vpa.yaml", VPA);
    repo.write("staging/hpa.yaml", HPA);
    assert_eq!(by_cluster(&repo.report(".")), ["hpa-conflict in staging"]);
    repo.write("shared/vpa.yaml", "");
    repo.write("prod/vpa.yaml", VPA);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn each_cluster_has_the_keda_that_it_installs() {
    let repo = two_clusters("", "");
    repo.write("shared/scaler.yaml", STAN);
    repo.write("prod/keda.yaml", keda_install("2.16.1"));
    repo.write("staging/keda.yaml", keda_install("2.20.0"));
    assert_eq!(
        by_cluster(&repo.report(".")),
        ["keda-trigger-invalid in staging"]
    );
    // An install in no cluster stands in for a cluster that has none of its own.
    repo.write("prod/keda.yaml", "");
    repo.write("elsewhere/keda.yaml", keda_install("2.16.1"));
    assert_eq!(
        by_cluster(&repo.report(".")),
        ["keda-trigger-invalid in staging"]
    );
}

#[test]
fn a_gate_of_the_api_server_holds_in_its_own_cluster() {
    let repo = two_clusters(NEW, NEW);
    let scaler = "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 0
  maxReplicas: 5
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}]
";
    repo.write("shared/hpa.yaml", scaler);
    repo.write("staging/kind.yaml", "featureGates: {HPAScaleToZero: true}");
    assert_eq!(by_cluster(&repo.report(".")), ["hpa-invalid in prod"]);
}

#[test]
fn a_chart_is_rendered_for_the_kubernetes_of_each_cluster() {
    let embedding = "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: web}]";
    let deployments: [&[(&str, &str)]; 3] = [
        &[("shared/web.yaml", WEB_RELEASE)],
        &[("shared/kustomization.yaml", embedding)],
        &[
            ("base/kustomization.yaml", embedding),
            ("prod/kustomization.yaml", "resources: [../base]"),
            ("staging/kustomization.yaml", "resources: [../base]"),
        ],
    ];
    for files in deployments {
        for (prod, staging, expected) in [
            (OLD, NEW, vec!["hpa-invalid in staging"]),
            (NEW, OLD, vec!["hpa-invalid in prod"]),
            (
                NEW,
                "kubernetes-version: 1.33",
                vec!["hpa-invalid in prod+staging"],
            ),
            (OLD, OLD, vec![]),
        ] {
            let repo = two_clusters(prod, staging);
            write_branching_chart(&repo, "charts/web");
            for (name, text) in files {
                repo.write(name, text);
            }
            assert_eq!(by_cluster(&repo.report(".")), expected, "{files:?}");
        }
    }
}

#[test]
fn what_flux_deploys_in_a_cluster_belongs_to_it() {
    let repo = two_clusters(OLD, NEW);
    write_branching_chart(&repo, "charts/web");
    repo.write("apps/web.yaml", flux_kustomization("web", "./web"));
    repo.write("web/release.yaml", WEB_RELEASE);
    repo.write("prod/apps.yaml", flux_kustomization("apps", "./apps"));
    assert_eq!(repo.found("."), NOTHING);
    repo.write("staging/apps.yaml", flux_kustomization("apps", "./apps"));
    assert_eq!(by_cluster(&repo.report(".")), ["hpa-invalid in staging"]);
}

#[test]
fn a_patch_of_one_cluster_does_not_reach_the_other() {
    let repo = two_clusters("", "");
    repo.write("shared/hpa.yaml", HPA);
    let patch = r#"  patches:
    - target: {kind: HorizontalPodAutoscaler}
      patch: '[{"op": "add", "path": "/spec/minReplicas", "value": 20}]'
"#;
    let deployment = flux_kustomization("shared", "./shared");
    repo.write("prod/shared.yaml", format!("{deployment}{patch}"));
    repo.write("staging/shared.yaml", &deployment);
    assert_eq!(by_cluster(&repo.report(".")), ["hpa-invalid in prod"]);
}

#[test]
fn a_listed_folder_is_checked_although_only_another_cluster_declares_it() {
    let repo = two_clusters("vpa-version: 1.6", "vpa-version: 1.3");
    repo.write("shared/vpa.yaml", vpa("InPlaceOrRecreate"));
    repo.write("prod/shared.yaml", flux_kustomization("shared", "./shared"));
    assert_eq!(
        by_cluster(&repo.report(".")),
        ["feature-unavailable in staging"]
    );
}

#[test]
fn an_application_goes_to_the_cluster_that_its_destination_names() {
    let repo = two_clusters(OLD, NEW);
    write_branching_chart(&repo, "charts/web");
    for (destination, expected) in [
        ("prod", vec![]),
        ("staging", vec!["hpa-invalid in staging"]),
    ] {
        let application = crate::support::application("web", "{}");
        repo.write(
            "shared/web.yaml",
            application.replace("in-cluster", destination),
        );
        assert_eq!(by_cluster(&repo.report(".")), expected);
    }
}

#[test]
fn lists_and_maps_stand_side_by_side() {
    let config = "vpa-version: 1.3
clusters:
  - [old, shared]
  - {name: new, paths: [new, shared], vpa-version: 1.6}
";
    let repo = Repo::new(&[(".vpalint.yaml", config)]);
    for folder in ["new", "old", "outside", "shared"] {
        let manifest = vpa("InPlaceOrRecreate").replace("web", folder);
        repo.write(format!("{folder}/vpa.yaml"), manifest);
    }
    let report = repo.report(".");
    assert_eq!(
        places(&report),
        ["old", "outside", "shared"].map(|name| format!("feature-unavailable@{name}/vpa.yaml:9"))
    );
    let has_clusters = |finding: &Value| finding.get("clusters").is_some();
    assert!(!findings(&report).iter().any(has_clusters));
}

#[test]
fn every_format_with_roots_names_the_clusters() {
    let repo = two_clusters("", "");
    repo.write("shared/vpa.yaml", vpa("Off"));
    let printed = |format| repo.run(&format!("--output {format} .")).stdout;
    assert!(printed("pretty").contains("note: in the clusters prod, staging\n"));
    assert!(printed("markdown").contains("  - clusters: `prod`, `staging`\n"));
    let sarif = repo.run("--output sarif .").json();
    assert_eq!(
        sarif["runs"][0]["results"][0]["properties"]["clusters"],
        json!(["prod", "staging"])
    );
}

#[test]
fn an_old_finding_is_new_once_it_reaches_another_cluster() {
    let repo = two_clusters("", "");
    repo.write("shared/scaler.yaml", STAN);
    repo.write("prod/keda.yaml", keda_install("2.16.1"));
    repo.write("staging/keda.yaml", keda_install("2.20.0"));
    let repo = repo.committed();
    assert_eq!(repo.found("--new-since HEAD ."), NOTHING);
    repo.write("prod/keda.yaml", keda_install("2.20.0"));
    assert_eq!(
        by_cluster(&repo.report("--new-since HEAD .")),
        ["keda-trigger-invalid in prod+staging"]
    );
}

#[test]
fn a_bad_entry_is_refused_with_its_cause() {
    for (entries, cause) in [
        (
            "{name: a, paths: [.]}, {name: a, paths: [.]}",
            "two clusters are named `a`",
        ),
        (
            "{name: a, paths: [.], keda-verison: 2.20}",
            ":1:34: clusters[0]: unknown field `keda-verison`; did you mean `keda-version`?",
        ),
        (
            "{name: a, paths: [.], fail-on: info}",
            "unknown field `fail-on`",
        ),
        ("{name: a, paths: [.], vpa-version: 1.10}", "and not 1.10"),
        ("{paths: [.]}", "missing field `name`"),
        ("{name: '', paths: [.]}", "`name` is empty"),
        ("{name: a, paths: []}", "`a` has no `paths`"),
        ("{name: a, paths: [nowhere]}", "`nowhere` does not exist"),
        ("prod", "a list of paths, or a map with `name` and `paths`"),
    ] {
        Repo::new(&[(".vpalint.yaml", &format!("clusters: [{entries}]"))])
            .run(".")
            .assert_exits_with_2(cause);
    }
}

#[test]
fn verbose_lists_the_clusters_of_a_unit() {
    let repo = two_clusters("", "");
    repo.write("shared/vpa.yaml", VPA);
    let notes = repo.run("--verbose .").stderr;
    assert!(notes.contains("  in `prod` and `staging`\n"), "{notes}");
}

#[test]
fn a_chart_source_in_no_cluster_serves_every_cluster() {
    let repo = two_clusters("", "");
    write_branching_chart(&repo, "copies/keda");
    repo.write(
        "copies/keda/Chart.yaml",
        "apiVersion: v2\nname: keda\nversion: 2.20.0\n",
    );
    let source = "apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: keda, namespace: keda}
spec: {url: 'oci://example.com/keda', ref: {tag: 2.20.0}}
";
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: keda, namespace: keda}
spec: {chartRef: {kind: OCIRepository, name: keda}}
";
    repo.write("bootstrap/source.yaml", source);
    repo.write("prod/release.yaml", release);
    assert_eq!(
        by_cluster(&repo.report("--chart-dir copies .")),
        ["hpa-invalid in prod"]
    );
}

#[test]
fn every_format_names_the_cluster() {
    let config = "clusters: [{name: europe, paths: [.], kubernetes-version: v1.33.4-eks-a737599}]";
    let repo = Repo::new(&[(".vpalint.yaml", config), ("vpa.yaml", &vpa("Never"))]);
    for format in [
        "pretty", "text", "json", "sarif", "junit", "tap", "github", "gitlab", "markdown",
    ] {
        let run = repo.run(&format!("--output {format} ."));
        assert!(run.stdout.contains("europe"), "{run:?}");
    }
}
