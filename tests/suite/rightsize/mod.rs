//! Tests `vpalint vpa rightsize`. This file holds the manifests and dumps that the tests share.

mod charts;
mod dumps;
mod manifests;
mod skips;
mod variants;

use serde_json::Value;

use crate::support::{Repo, Run, text};

/// Gives the Deployment shop/web, whose container `app` ends with these lines.
fn deployment(lines: &str) -> String {
    let indented: String = lines
        .lines()
        .map(|line| format!("          {line}\n"))
        .collect();
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 3
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
        - name: app
          image: app
{indented}"
    )
}

const REQUESTS: &str = "resources:\n  requests:\n    cpu: 500m\n    memory: 1Gi";
/// These round up to 250m and 384Mi.
const TARGET: &str = "{cpu: 237m, memory: \"380000000\"}";
const CPU_TARGET: &str = "{cpu: 237m}";

/// Gives a VPA for a Deployment such as `shop/web`, as an item of a list.
fn live_vpa(workload: &str, targets: &[(&str, &str)]) -> String {
    let (namespace, name) = workload.split_once('/').unwrap();
    let mut item = format!(
        "- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    name: goldilocks-{name}
    namespace: {namespace}
  spec:
    targetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}
  status:
    conditions:
    - {{status: \"True\", type: RecommendationProvided}}
    recommendation:
      containerRecommendations:
"
    );
    for (container, target) in targets {
        item += &format!("      - containerName: {container}\n        target: {target}\n");
    }
    item
}

/// Wraps items as kubectl does.
fn list(items: &str) -> String {
    format!("apiVersion: v1\nitems:\n{items}kind: List\nmetadata:\n  resourceVersion: \"\"\n")
}

fn web_dump(target: &str) -> String {
    list(&live_vpa("shop/web", &[("app", target)]))
}

fn rightsize(repo: &Repo, dump: &str, arguments: &str) -> Run {
    repo.pipe(&format!("vpa rightsize --from - {arguments}"), dump)
}

/// Runs with `--write`, and gives the report. A second run must then change nothing.
#[track_caller]
fn written(repo: &Repo, dump: &str, arguments: &str) -> Value {
    let arguments = format!("--write -o json {arguments}");
    let report = rightsize(repo, dump, &arguments).json();
    assert_eq!(rightsize(repo, dump, &arguments).json()["patch"], "");
    report
}

/// Runs with `--write`, asserts that no file has changed, and gives the first reason.
#[track_caller]
fn refusal(repo: &Repo, dump: &str, arguments: &str) -> String {
    let contents = || Vec::from_iter(repo.files().iter().map(|name| repo.read(name)));
    let before = contents();
    let report = rightsize(repo, dump, &format!("--write -o json {arguments}")).json();
    assert_eq!(contents(), before, "{report:#}");
    text(&report["requests"][0]["reason"]).into()
}

#[track_caller]
fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in: {text}");
    }
}

/// Gives a Flux Kustomization that deploys a path.
fn flux_kustomization(path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec:
  path: ./{path}
  sourceRef: {{kind: GitRepository, name: flux-system}}
"
    )
}
