//! Tests that a chart sees the Kubernetes release and the APIs that its deployer hands to Helm.

use crate::support::{NOTHING, Repo, vpa};

/// Gives the findings of a chart whose template has a deprecated mode only under `condition`.
fn found(condition: &str, file: &str, deployer: &str) -> Vec<String> {
    let mode = format!("{{{{ if {condition} }}}}Auto{{{{ else }}}}Initial{{{{ end }}}}");
    let repo = Repo::new(&[
        ("charts/web/Chart.yaml", "name: web\nversion: 1.0.0\n"),
        ("charts/web/templates/vpa.yaml", &vpa(&mode)),
        (file, deployer),
    ]);
    repo.found(".")
}

#[test]
fn kustomize_a_command_line_and_terraform_may_state_them() {
    let condition = "and (eq .Capabilities.KubeVersion.Minor \"30\") \
        (.Capabilities.APIVersions.Has \"shop.example/v1\")";
    for (file, deployer) in [
        (
            "kustomization.yaml",
            "helmCharts: [{name: web, kubeVersion: v1.30.2, apiVersions: [shop.example/v1]}]\n",
        ),
        (
            "deploy.sh",
            "helm template web charts/web --kube-version 1.30 -a a/v1,shop.example/v1 | kubectl apply -f -\n",
        ),
        (
            "main.tf",
            r#"data "helm_template" "web" {
  chart        = "./charts/web"
  values       = ["team: shop"]
  kube_version = "1.30"
  api_versions = ["shop.example/v1"]
}
"#,
        ),
    ] {
        let expected = ["update-mode-auto@charts/web/templates/vpa.yaml:9"];
        assert_eq!(found(condition, file, deployer), expected, "{file}");
        for (stated, other) in [("1.30", "1.31"), ("shop.example", "other.example")] {
            let deployer = deployer.replace(stated, other);
            assert_eq!(found(condition, file, &deployer), NOTHING, "{file}");
        }
    }
}

#[test]
fn an_unknown_list_of_apis_does_not_hide_the_vpa() {
    let condition = ".Capabilities.APIVersions.Has \"autoscaling.k8s.io/v1\"";
    let script = "helm template web charts/web -a \"$APIS\" | kubectl apply -f -\n";
    assert_eq!(found(condition, "deploy.sh", script).len(), 1);
}
