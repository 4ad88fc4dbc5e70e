//! Tests how vpalint reads the cluster's settings from a repository, and how it groups the findings
//! that one setting causes.

use crate::clusters::STAN;
use crate::support::{HPA, NOTHING, Repo, vpa};

fn component(role: &str, version: &str, arguments: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {role}}}, spec: {{template: {{spec: \
         {{containers: [{{image: 'a/vpa-{role}:{version}', args: [{arguments}]}}]}}}}}}}}\n"
    )
}

#[test]
fn flags_are_read_as_the_components_read_them() {
    for (version, arguments, is_wrong) in [
        ("1.7.1", "-v=4, -v4, -v, '4', --leader-elect, extra", false),
        ("1.2.0", "--leader-elect=true", false),
        ("1.1.2", "--leader-elect=true", true),
        ("1.4.1", "--no-such-flag", true),
        ("latest", "--no-such-flag", false),
        ("1.5.1", "--feature-gates=InPlaceOrRecreate=false", false),
    ] {
        let found = Repo::new(&[("a.yaml", &component("updater", version, arguments))]).found(".");
        assert_eq!(found.len(), usize::from(is_wrong), "{version} {arguments}");
    }
}

#[test]
fn the_gate_for_no_replicas_is_found_in_the_nodes_config() {
    let hpa = HPA.split("  metrics").next().unwrap().to_string()
        + "  minReplicas: 0\n  metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]";
    for (name, text, warnings) in [
        ("setup.sh", "gates=\"HPAScaleToZero=true\"", 0),
        ("talos.yaml.j2", "feature-gates: HPAScaleToZero=true", 0),
        ("nodes.yaml", "featureGates: {\"HPAScaleToZero\": true}", 0),
        ("nodes.yaml", "# feature-gates: HPAScaleToZero=true", 1),
        (
            "nodes.yaml",
            "feature-gates: HPAScaleToZero=false,Other=true",
            1,
        ),
    ] {
        assert_eq!(
            Repo::new(&[("hpa.yaml", &hpa), (name, text)])
                .found(".")
                .len(),
            warnings,
            "{text}"
        );
    }
}

#[test]
fn the_release_of_keda_is_that_of_its_chart() {
    let scaled = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: a}\nspec:\n  scaleTargetRef: {name: a}\n  \
                  minReplicaCount: 1\n  triggers: [{type: cpu, metadata: {type: Utilization, value: '50'}}]";
    let status = |version: &str| {
        let release = format!(
            "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: keda}}, \
             spec: {{chart: {{spec: {{chart: keda, version: '{version}'}}}}}}}}"
        );
        let repo = Repo::new(&[("app/a.yaml", scaled), ("keda/a.yaml", &release)]);
        (repo.found(".").len(), repo.run(".").status)
    };
    assert_eq!(
        ["2.16.1", "2.x", "2.18.0"].map(status),
        [(0, 0), (1, 0), (1, 1)]
    );
}

#[test]
fn a_kustomization_installs_keda_by_its_chart_or_by_a_subchart() {
    let stack = "helmCharts: [{name: stack}]
# file: keda/charts/stack/Chart.yaml
{apiVersion: v2, name: stack, version: 1.0.0}
# file: keda/charts/stack/charts/keda/Chart.yaml
{apiVersion: v2, name: keda, version: 1.0.0}
# file: keda/charts/stack/charts/keda/values.yaml
{repository: kedacore/keda, tag: VERSION}
# file: keda/charts/stack/charts/keda/templates/operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec: {template: {spec: {containers: [{name: a, image: '{{ .Values.repository }}:{{ .Values.tag }}'}]}}}
";
    let remote = "helmCharts: [{name: keda, repo: 'https://example.com', version: VERSION}]";
    for install in [stack, remote] {
        let status = |version: &str| {
            let install = install.replace("VERSION", version);
            let files = format!("{STAN}# file: keda/kustomization.yaml\n{install}");
            Repo::of_text(&files).run(".").status
        };
        assert_eq!(["2.18.0", "2.19.0"].map(status), [0, 1], "{install}");
    }
}

#[test]
fn a_limit_that_the_installed_keda_lacks_is_a_warning() {
    let status = |version: &str, field: &str| {
        let job = format!(
            "{{apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {{name: a}}, spec: {{{field}, \
             jobTargetRef: {{template: {{spec: {{containers: [{{name: a}}]}}}}}}, \
             triggers: [{{type: external, metadata: {{scalerAddress: a}}}}]}}}}"
        );
        let repo = Repo::of_text(&job);
        let arguments = format!("--keda-version {version} .");
        (repo.found(&arguments).len(), repo.run(&arguments).status)
    };
    assert_eq!(status("2.16", "rollout: {strategy: default}"), (1, 0));
    assert_eq!(status("2.20", "rollout: {strategy: default}"), (1, 1));
    assert_eq!(status("2.16", "pollingInterval: 99999999999"), (1, 1));
    assert_eq!(status("2.16", "pollingInterval: soon"), (1, 1));
}

#[test]
fn any_chart_of_the_vpa_states_the_updaters_minimum() {
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 1}}";
    for (updater, warnings) in [
        ("extraArgs: {min-replicas: '1'}", 0),
        ("args: [--min-replicas=1]", 0),
        ("replicas: 1", 1),
    ] {
        let release = format!(
            "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: vpa}}, spec: {{chart: \
             {{spec: {{chart: vertical-pod-autoscaler, version: 11.1.1}}}}, values: {{updater: {{{updater}}}}}}}}}"
        );
        let repo = Repo::new(&[
            ("app/a.yaml", deployment),
            ("app/b.yaml", &vpa("Recreate")),
            ("vpa/a.yaml", &release),
        ]);
        assert_eq!(repo.found(".").len(), warnings, "{updater}");
    }
}

#[test]
fn one_setting_is_one_entry_and_machine_formats_keep_all() {
    let repo = Repo::new(&[]);
    for number in 0..5 {
        repo.write(
            format!("{number}.yaml"),
            vpa("InPlace").replace("web", &format!("web-{number}")),
        );
    }
    assert_eq!(repo.found(".").len(), 5);
    insta::assert_snapshot!("one_cause", repo.run(".").stdout);
    assert_eq!(repo.found("--feature-gates InPlace=true ."), NOTHING);
}

#[test]
fn shared_text_is_one_entry() {
    let repo = Repo::new(&[
        ("shared/vpa.yaml", &vpa("Recreate")),
        ("shared/kustomization.yaml", "resources: [vpa.yaml]"),
    ]);
    for app in ["a", "b", "c", "d"] {
        repo.write(format!("{app}/hpa.yaml"), HPA);
        repo.write(
            format!("{app}/kustomization.yaml"),
            "resources: [hpa.yaml, ../shared]",
        );
    }
    let shown = repo.run(".").stdout;
    assert_eq!(
        (repo.found(".").len(), shown.matches("warning[").count()),
        (4, 1)
    );
    assert!(
        shown.contains("d/hpa.yaml:11:24")
            && shown.contains("to settle all 4, change shared/vpa.yaml:9:17"),
        "{shown}"
    );
}
