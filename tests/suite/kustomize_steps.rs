//! Checks kustomize's transformers and patches, against what the real kustomize printed.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{NOTHING, Repo, findings, root, text};

const BASE: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxSurge: "25%", maxUnavailable: 25%}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: shop/web:1
          env: [{name: PEER, value: $(PEER)}]
          envFrom: [{configMapRef: {name: sizes}}]
          ports: [{containerPort: 80, protocol: TCP}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: tuner}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy: {updateMode: "Off"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, labels: {tier: front}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: default}]
"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    steps: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    gives: BTreeMap<String, Value>,
    fails: Option<String>,
    at: Option<String>,
}

fn overlay(steps: &str) -> Repo {
    Repo::new(&[
        ("base/objects.yaml", BASE),
        ("base/kustomization.yaml", "resources: [objects.yaml]"),
        (
            "prod/kustomization.yaml",
            &format!("resources: [../base]\n{steps}"),
        ),
    ])
}

/// Gives the place and the message of each `kustomize-broken` finding.
fn refusals(repo: &Repo) -> Vec<String> {
    let report = repo.report(".");
    findings(&report)
        .iter()
        .filter(|finding| finding["rule"] == "kustomize-broken")
        .map(|finding| {
            let message = text(&finding["message"]);
            format!("{}:{}: {message}", text(&finding["file"]), finding["line"])
        })
        .collect()
}

/// Gives the value at a path such as `Deployment/spec/replicas` in what `prod` builds.
fn built(repo: &Repo, path: &str) -> Value {
    let (kind, pointer) = path.split_at(path.find('/').unwrap());
    let units = repo.run("render prod").json();
    let mut objects = units["prod"].as_array().unwrap().iter();
    let object = objects.find(|object| object["kind"] == kind).unwrap();
    object.pointer(pointer).cloned().unwrap_or_default()
}

#[test]
fn each_overlay_gives_the_values_or_the_failure_of_kustomize() {
    let table = fs::read_to_string(root().join("testdata/kustomize-steps.yaml")).unwrap();
    for case in serde_yaml::from_str::<Vec<Case>>(&table).unwrap() {
        let repo = overlay(&case.steps);
        for (name, content) in &case.files {
            repo.write(name, content);
        }
        let found = refusals(&repo);
        match &case.fails {
            Some(message) => {
                let place = case.at.as_deref().unwrap_or("prod/kustomization.yaml:2");
                let is_wanted = |one: &String| one.starts_with(place) && one.contains(message);
                assert!(
                    found.len() == 1 && is_wanted(&found[0]),
                    "{}: {found:?}",
                    case.name
                );
            }
            None => assert_eq!(found, NOTHING, "{}", case.name),
        }
        for (path, value) in &case.gives {
            assert_eq!(&built(&repo, path), value, "{}: {path}", case.name);
        }
    }
}

#[test]
fn what_is_not_read_is_unknown() {
    let name = "Deployment/spec/template/spec/containers/0/envFrom/0/configMapRef/name";
    let repo = overlay("configMapGenerator: [{name: sizes, files: [a.txt]}]");
    repo.write("prod/a.txt", "a");
    assert_eq!(built(&repo, name), "<unknown>");

    let repo = overlay(
        "commonAnnotations: {limits: 'most: 1'}
replacements: [{sourceValue: '2', targets: [{select: {name: web}, fieldPaths: [metadata.annotations.limits.most]}]}]",
    );
    assert_eq!(
        built(&repo, "Deployment/metadata/annotations/limits"),
        "<unknown>"
    );
}

#[test]
fn a_secret_is_not_copied_into_other_text() {
    let repo = overlay(
        r#"bases: [secret.yaml]
commonAnnotations: {login: '{"word": "a"}'}
vars: [{name: PEER, objref: {apiVersion: v1, kind: Secret, name: login}, fieldref: {fieldPath: stringData.word}}]
replacements:
  - source: {kind: Secret, fieldPath: stringData.word}
    targets: [{select: {kind: Deployment}, fieldPaths: [metadata.annotations.login.word]}]"#,
    );
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: sesame}}";
    repo.write("prod/secret.yaml", secret);
    assert_eq!(refusals(&repo), NOTHING);
    assert!(!repo.run("render prod").stdout.contains("sesame"));
}

#[test]
fn a_step_is_not_refused_where_something_out_of_sight_may_make_it_fit() {
    let replacement = "replacements: [{source: {kind: Service}, targets: [{select: {name: web}, fieldPaths: [spec.gone]}]}]";
    assert!(!refusals(&overlay(replacement)).is_empty());
    for steps in [
        &format!("bases: ['https://example.com/a.yaml']\n{replacement}"),
        "replicas: [{name: web, count: '${COUNT}'}]",
        "replacements: [{sourceValue: '${COUNT}', targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]",
        "labels: [{pairs: {a: b}, includeVolumeClaimTemplates: true}]",
    ] {
        assert_eq!(refusals(&overlay(steps)), NOTHING, "{steps}");
    }
}

#[test]
fn copies_that_a_plugin_may_have_renamed_are_no_repeats() {
    let repo = overlay("bases: [../copy]");
    repo.write("copy/kustomization.yaml", "resources: [../base]");
    assert_eq!(refusals(&repo).len(), 1);
    repo.write(
        "copy/kustomization.yaml",
        "resources: [../base]\ntransformers: ['{apiVersion: shop/v1, kind: Rename, metadata: {name: a}}']",
    );
    let found = repo.found(".");
    assert!(
        found
            .iter()
            .all(|place| place.starts_with("hpa-missing-request")),
        "{found:?}"
    );
}

#[test]
fn flux_mends_the_types_in_the_kustomization_of_its_root() {
    let repo = overlay("images: [{name: shop/web, newTag: 2}]");
    assert_eq!(refusals(&repo).len(), 1);
    repo.write(
        "flux.yaml",
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: prod}}",
    );
    assert_eq!(refusals(&repo), NOTHING);
}

/// With more than a few namesakes, the renderer finds the right one through an index.
#[test]
fn each_copy_of_a_base_refers_to_its_own_objects() {
    let copies: Vec<String> = (0..60).map(|number| format!("c{number}")).collect();
    let repo = overlay("");
    let all = format!("namePrefix: all-\nresources: [{}]", copies.join(", "));
    repo.write("prod/kustomization.yaml", all);
    let keys = ["namePrefix", "nameSuffix", "namespace"]
        .into_iter()
        .cycle();
    for (copy, key) in copies.iter().zip(keys) {
        let namespace = if key == "namespace" {
            ""
        } else {
            &format!("namespace: {}", key.to_lowercase())
        };
        let steps = format!("resources: [../../base]\n{key}: {copy}\n{namespace}");
        repo.write(format!("prod/{copy}/kustomization.yaml"), steps);
    }
    let units = repo.run("render prod").json();
    let objects = units["prod"].as_array().unwrap();
    let scalers = objects
        .iter()
        .filter(|object| object["kind"] == "HorizontalPodAutoscaler");
    assert_eq!(scalers.clone().count(), 60);
    for scaler in scalers {
        assert_eq!(
            scaler["spec"]["scaleTargetRef"]["name"],
            scaler["metadata"]["name"]
        );
    }
}
