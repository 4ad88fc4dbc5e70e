//! Tests completion, hover and definitions in inline patches.
//!
//! In the text of a document, `‸` marks the cursor.

use crate::lsp_client::Editor;
use crate::support::{DEPLOYMENT, NOTHING, VPA};

const OVERLAY: &str = "prod/kustomization.yaml";

/// Opens a repository whose base has a VPA for each of two Deployments.
fn editor() -> Editor {
    let policy = "  resourcePolicy: {containerPolicies: [{containerName: \"*\"}]}\n";
    let web = format!("{DEPLOYMENT}---\n{VPA}{policy}");
    let queue = web
        .replace("web", "queue")
        .replace("name: app", "name: worker");
    Editor::new(&[
        (
            "base/kustomization.yaml",
            "resources: [web.yaml, queue.yaml]",
        ),
        ("base/web.yaml", &web),
        ("base/queue.yaml", &queue),
    ])
}

/// Writes a list of patches, with one for the VPA `queue`.
fn patches(patch: &str) -> String {
    format!(
        "patches:\n  - target: {{kind: VerticalPodAutoscaler, name: q.*}}\n    patch: |-\n      {}",
        patch.replace('\n', "\n      ")
    )
}

fn overlay(patch: &str) -> String {
    format!("resources: [../base]\n{}", patches(patch))
}

#[test]
fn a_merge_patch_has_the_fields_of_its_target() {
    let mut editor = editor();
    let offered = editor.offered(OVERLAY, &overlay("spec:\n  upd‸"));
    assert!(offered.contains(&"updatePolicy:".into()), "{offered:?}");
    let named = "apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\nmetadata: {name: web}\nspec:\n  resourcePolicy:\n    containerPolicies:\n      - containerName: ‸";
    assert_eq!(
        editor.offered(OVERLAY, &overlay(named)),
        ["worker", "\"*\""]
    );
    let listed = format!(
        "resources: [../base]\npatchesStrategicMerge:\n  - |-\n    {}",
        named.replace('\n', "\n    ")
    );
    assert_eq!(editor.offered(OVERLAY, &listed), ["app", "\"*\""]);
}

#[test]
fn a_json_patch_has_operations_pointers_and_values() {
    let mut editor = editor();
    let mut offered = |patch: &str| editor.offered(OVERLAY, &overlay(patch));
    assert_eq!(offered("- op: add\n  ‸"), ["path: ", "value: ", "from: "]);
    assert_eq!(offered("- op: ‸")[..2], ["add", "replace"]);
    for (patch, wanted) in [
        ("- path: /spec/upd‸", "/spec/updatePolicy"),
        ("- path: ‸", "/spec"),
        (
            "- path: /spec/resourcePolicy/containerPolicies/‸",
            "/spec/resourcePolicy/containerPolicies/0/mode",
        ),
        (
            "- path: /spec/updatePolicy/updateMode\n  value: ‸",
            "\"Off\"",
        ),
        (
            "- path: /spec/resourcePolicy/containerPolicies/-\n  value:\n    ‸",
            "containerName: ",
        ),
    ] {
        let all = offered(patch);
        assert!(all.contains(&wanted.into()), "{patch}: {all:?}");
    }
    assert_eq!(offered("- path: /spec/nothing\n  value: ‸"), NOTHING);
    assert_eq!(offered("- op: add\n  value: ‸"), NOTHING);
}

#[test]
fn a_json_patch_is_described_and_followed() {
    let mut editor = editor();
    let on_pointer = overlay("- op: add\n  path: /spec/updatePolicy/upd‸ateMode\n  value: Initial");
    assert!(
        editor
            .hovered(OVERLAY, &on_pointer)
            .contains("only recommend")
    );
    let on_name = overlay(
        "- op: add\n  path: /spec/resourcePolicy/containerPolicies/-\n  value: {containerName: wor‸ker}",
    );
    assert_eq!(
        editor.places("definition", OVERLAY, &on_name),
        ["base/queue.yaml:8:32"]
    );
}

#[test]
fn a_flux_kustomization_has_the_same_patches() {
    let patch =
        "- op: add\n  path: /spec/resourcePolicy/containerPolicies/0/containerName\n  value: ‸";
    let kustomization = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: shop}}\nspec:\n  path: ./base\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  {}",
        patches(patch).replace('\n', "\n  ")
    );
    assert_eq!(
        editor().offered("cluster/shop.yaml", &kustomization),
        ["worker", "\"*\""]
    );
}

#[test]
fn a_json_patch_in_its_own_file_has_the_target_that_lists_it() {
    let mut editor = editor();
    let entry = "{path: size.yaml, target: {kind: VerticalPodAutoscaler, name: queue}}";
    let kustomization = format!("resources: [../base]\npatches: [{entry}]\n");
    editor.repo.write(OVERLAY, kustomization);
    let operation =
        "- op: add\n  path: /spec/resourcePolicy/containerPolicies/0/containerName\n  value: ‸";
    assert_eq!(
        editor.offered("prod/size.yaml", operation),
        ["worker", "\"*\""]
    );
    let on_pointer = "- op: remove\n  path: /spec/updatePolicy/upd‸ateMode\n";
    let hover = editor.hovered("prod/size.yaml", on_pointer);
    assert!(hover.contains("only recommend"), "{hover}");
    assert_eq!(editor.offered("other/size.yaml", operation), NOTHING);
}

#[test]
fn a_custom_resource_has_the_fields_of_another_units_crd_or_of_its_modeline() {
    let crd = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {depth: {type: integer}}}}}}
";
    let schema = r#"{"properties": {"spec": {"properties": {"shards": {"type": "integer"}}}}}"#;
    let mut editor = Editor::new(&[
        ("platform/crd.yaml", crd),
        ("topic.json", schema),
        (".vpalint.yaml", "schema-locations: [modeline]"),
    ]);
    let queue = "apiVersion: shop.example/v1\nkind: Queue\nmetadata: {name: a}\nspec:\n  ‸";
    assert_eq!(editor.offered("apps/queue.yaml", queue), ["depth: "]);
    let topic = queue.replace("Queue", "Topic");
    assert_eq!(editor.offered("apps/topic.yaml", &topic), NOTHING);
    let commented = format!("---\n# yaml-language-server: $schema=../topic.json\n{topic}");
    assert_eq!(editor.offered("apps/topic.yaml", &commented), ["shards: "]);
}

#[test]
fn a_field_of_a_patch_leads_to_the_field_that_it_changes() {
    let mut editor = editor();
    let base = editor.repo.read("base/queue.yaml");
    let place = |key: &str| {
        let mut lines = base.lines().zip(1..);
        let (line, number) = lines.find(|(line, _)| line.contains(key)).unwrap();
        format!("base/queue.yaml:{number}:{}", line.find(key).unwrap() + 1)
    };
    for (patch, key) in [
        (
            "- {op: add, path: /spec/updatePolicy/updateM‸ode, value: Initial}",
            "updateMode",
        ),
        (
            "- {op: add, path: /spec/updatePolicy/minRe‸plicas, value: 1}",
            "updatePolicy",
        ),
        (
            "kind: VerticalPodAutoscaler\nmetadata: {name: any}\nspec: {updatePolicy: {upd‸ateMode: Initial}}",
            "updateMode",
        ),
    ] {
        assert_eq!(
            editor.places("definition", OVERLAY, &overlay(patch)),
            [place(key)],
            "{patch}"
        );
    }
    let on_target = overlay("[]").replace("name: q", "name: q‸");
    assert_eq!(
        editor.places("definition", OVERLAY, &on_target),
        [place("kind: Vertical")]
    );
    let in_base = base.replace("updateMode", "upd‸ateMode");
    assert_eq!(
        editor.places("definition", "base/queue.yaml", &in_base),
        NOTHING
    );
}

#[test]
fn a_target_is_completed_from_the_objects_of_the_base() {
    let mut editor = editor();
    let mut offered = |target: &str| {
        let text = format!(
            "resources: [../base]\nnamePrefix: shop-\npatches:\n  - patch: '[]'\n    target:\n      {target}"
        );
        editor.offered(OVERLAY, &text)
    };
    assert_eq!(offered("kind: ‸"), ["Deployment", "VerticalPodAutoscaler"]);
    assert_eq!(offered("kind: Deployment\n      name: ‸"), ["web", "queue"]);
    assert_eq!(offered("kind: Deployment\n      ‸")[0], "name: ");
}

#[test]
fn a_patch_may_be_json_between_single_quotes() {
    let patch = r#"'[{"op": "add", "path": "/spec/updatePolicy/updateMode", "value": "‸"}]'"#;
    let text = overlay("").replace("|-", patch);
    let offered = editor().offered(OVERLAY, &text);
    assert!(offered.contains(&"\"Initial\"".into()), "{offered:?}");
}
