//! Checks that the ways in which large inputs are kept fast give the results of the plain ways.
//!
//! `ci/benchmark.py` measures the time itself.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{Repo, VPA, findings, helm_release, text, write_chart};

const WORKLOAD: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {a0: 5}}
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: app
          image: app
          args: [serve]
          env: [{name: V0, value: "5"}, {name: V1, value: text}, {name: V2, value: 5}]
          ports: [{containerPort: 80}]
"#;

/// Each is the pod spec of a strategic-merge patch, in which `@` stands for a small number.
const PLAIN_MERGES: [&str; 9] = [
    "{containers: [{name: app, env: [{name: V@, value: word@}]}]}",
    "{containers: [{name: app, env: [{name: V@, value: @}, {name: W@, value: '@'}]}]}",
    "{containers: [{name: app, env: [{name: V@, value: 'word'}]}]}",
    "{containers: [{name: app, env: []}]}",
    "{containers: [{name: app, args: [a@]}]}",
    "{containers: [{name: app, ports: [{containerPort: 8@, protocol: UDP}]}]}",
    "{containers: [{name: s@, image: sidecar, ports: [{containerPort: 9@}]}]}",
    "{containers: [{name: s@, env: [{name: V@, value: a}]}], volumes: [{name: v@}]}",
    "{volumes: [{name: v@, emptyDir: {}}]}",
];

const ODD_MERGES: [&str; 9] = [
    "{containers: [{name: app, env: [{name: V@, $patch: replace, value: new}]}]}",
    "{containers: [{name: s@, $patch: delete}], volumes: null}",
    "{containers: [{name: app, env: [{value: nameless}]}]}",
    "{containers: [{name: app, ports: [{containerPort: 80, protocol: TCP}]}]}",
    "{containers: [{name: app, env: [{name: V@, $patch: delete}]}]}",
    "{containers: [{name: app, env: [{name: V@, value: null}]}]}",
    "{containers: [{name: app, env: [{name: D, value: a}, {name: D, value: b@}]}]}",
    "{volumes: [{$patch: replace}, {name: only@}]}",
    "{containers: [{name: app, image: {wrong: type}}]}",
];

const OPERATIONS: [&str; 11] = [
    "{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: V@}}",
    "{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: J@}}",
    "{op: add, path: /metadata/annotations/a@, value: text}",
    "{op: add, path: /metadata/annotations/a@, value: @}",
    "{op: add, path: /spec/template/spec/containers/0/args/-, value: last@}",
    "{op: add, path: /spec/template/spec/containers/0/args/0, value: first@}",
    "{op: add, path: /spec/template/spec/containers/0, value: {name: j@, args: []}}",
    "{op: remove, path: /spec/template/spec/containers/0/args/@}",
    "{op: copy, from: /spec/template/spec/containers/0/args, path: /spec/copy@}",
    "{op: replace, path: /spec/replicas, value: @}",
    "{op: add, path: /metadata/labels, value: {tier: t@}}",
];

const ANNOTATING: &str =
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {a@: merged}}}";

fn merge_patch(pod: &str) -> String {
    let head = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web}";
    format!("{{{head}, spec: {{template: {{spec: {pod}}}}}}}")
}

fn entry(patch: &str, number: usize) -> Value {
    json!({"target": {"kind": "Deployment"}, "patch": patch.replace('@', &number.to_string())})
}

/// Gives series of patches that are mostly merges, mixed, or mostly JSON patches.
fn patch_series() -> impl Strategy<Value = Vec<Value>> {
    let mix = |merges: u32, operations: u32| {
        let patch = prop_oneof![
            merges => prop::sample::select(&PLAIN_MERGES[..]).prop_map(merge_patch),
            2 => Just(ANNOTATING.to_string()),
            4 => prop::sample::select(&ODD_MERGES[..]).prop_map(merge_patch),
            operations => prop::sample::select(&OPERATIONS[..]).prop_map(|one| format!("- {one}")),
        ];
        let numbered = (patch, 0..4usize).prop_map(|(patch, number)| entry(&patch, number));
        prop::collection::vec(numbered, 17..40)
    };
    prop_oneof![mix(30, 1), mix(20, 20), mix(1, 30)]
}

/// Gives the rendered objects, and the messages of the findings.
fn outcome(repo: &Repo) -> (Value, Vec<String>) {
    repo.write("0/all.yaml", format!("{WORKLOAD}---\n{VPA}"));
    let report = repo.report(".");
    let mut messages: Vec<String> = findings(&report)
        .iter()
        .map(|finding| text(&finding["message"]).into())
        .collect();
    messages.sort();
    messages.dedup();
    (repo.run("render .").json(), messages)
}

fn in_one_series(patches: &[Value]) -> Repo {
    let root = json!({"resources": ["0/all.yaml"], "patches": patches});
    Repo::new(&[("kustomization.yaml", &root.to_string())])
}

/// Each patch is in an overlay of its own, which starts from the finished objects of the one before.
fn one_by_one(patches: &[Value]) -> Repo {
    let repo = Repo::new(&[("0/kustomization.yaml", "resources: [all.yaml]")]);
    for (number, patch) in patches.iter().enumerate() {
        let overlay = json!({"resources": [format!("../{number}")], "patches": [patch]});
        let path = format!("{}/kustomization.yaml", number + 1);
        repo.write(path, overlay.to_string());
    }
    let root = json!({"resources": [patches.len().to_string()]});
    repo.write("kustomization.yaml", root.to_string());
    repo
}

/// Each patch is in a Component of its own, and every tenth Component does more than patch.
fn in_components(patches: &[Value]) -> Repo {
    let names: Vec<String> = (0..patches.len()).map(|at| format!("c{at}")).collect();
    let root = json!({"resources": ["0/all.yaml"], "components": names});
    let repo = Repo::new(&[("kustomization.yaml", &root.to_string())]);
    for (number, patch) in patches.iter().enumerate() {
        let mut component = json!({"kind": "Component", "patches": [patch]});
        if number % 10 == 9 {
            component["images"] = json!([{"name": "unused", "newTag": "v2"}]);
        }
        let path = format!("c{number}/kustomization.yaml");
        repo.write(path, component.to_string());
    }
    repo
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_long_series_of_patches_gives_what_they_give_one_by_one(patches in patch_series()) {
        let wanted = outcome(&one_by_one(&patches));
        prop_assert_eq!(&outcome(&in_one_series(&patches)), &wanted);
        prop_assert_eq!(&outcome(&in_components(&patches)), &wanted);
    }
}

#[test]
fn each_merge_puts_its_items_before_those_of_earlier_patches() {
    let patch = merge_patch("{containers: [{name: app, env: [{name: N@, value: a}]}]}");
    let patches: Vec<Value> = (0..20).map(|number| entry(&patch, number)).collect();
    let (rendered, _) = outcome(&in_one_series(&patches));
    let container = &rendered["."][0]["spec"]["template"]["spec"]["containers"][0];
    let variables = container["env"].as_array().unwrap().iter();
    let names: Vec<&str> = variables.map(|variable| text(&variable["name"])).collect();
    let mut wanted: Vec<String> = (0..20).rev().map(|number| format!("N{number}")).collect();
    wanted.extend(["V0", "V1", "V2"].map(String::from));
    assert_eq!(names, wanted);
}

#[test]
fn a_patch_selects_by_the_annotation_that_a_long_series_has_added() {
    let mut patches: Vec<Value> = (0..20).map(|number| entry(ANNOTATING, number)).collect();
    patches.push(json!({
        "target": {"annotationSelector": "a19=merged"},
        "patch": "- {op: replace, path: /spec/replicas, value: 7}",
    }));
    let (rendered, _) = outcome(&in_one_series(&patches));
    assert_eq!(rendered["."][0]["spec"]["replicas"], 7);
}

#[test]
fn each_release_gets_the_values_of_its_own_generator() {
    let release = |name: &str, kind: &str| {
        helm_release(kind)
            .replace("name: web", &format!("name: {name}"))
            .replace("name: values", &format!("name: {name}"))
    };
    let kustomization = "resources: [releases.yaml]
namespace: shop
configMapGenerator:
  - {name: one, files: [values.yaml=good.yaml]}
  - {name: two, files: [values.yaml=good.yaml]}
  - {name: two, behavior: replace, files: [values.yaml=bad.yaml]}
secretGenerator:
  - {name: one, files: [values.yaml=unused.yaml]}
";
    let releases = [release("one", "ConfigMap"), release("two", "ConfigMap")].join("---\n");
    let repo = Repo::new(&[
        ("cluster/kustomization.yaml", kustomization),
        ("cluster/releases.yaml", &releases),
        ("cluster/good.yaml", "hpa: {max: 7}\n"),
        ("cluster/bad.yaml", "hpa: {max: 1}\n"),
        ("cluster/unused.yaml", "hpa: {max: 1}\n"),
    ]);
    write_chart(&repo, "charts/web", 2);
    assert_eq!(repo.found("."), ["hpa-invalid@cluster/bad.yaml:1"]);
}
