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
