//! Tests the comments and annotations that silence a finding.

use crate::support::{HPA, NOTHING, Repo, VPA, vpa};

fn found(manifest: &str) -> Vec<String> {
    let mut found =
        Repo::new(&[("vpa.yaml", manifest), ("hpa.yaml", HPA)]).found("--min-severity info .");
    found.retain(|place| !place.starts_with("target-not-found"));
    found
}

#[test]
fn a_comment_silences_its_line_or_the_next() {
    assert_eq!(
        found(&vpa("Recreate # vpalint: ignore[hpa-conflict] on purpose")),
        NOTHING
    );
    let above =
        "    # vpalint: ignore[hpa-conflict, update-mode-auto]\n    # on purpose\n    updateMode";
    assert_eq!(
        found(&vpa("Auto").replace("    updateMode", above)),
        NOTHING
    );
    assert_eq!(
        found(&vpa("Auto # vpalint: ignore[hpa-conflict]")),
        ["update-mode-auto@vpa.yaml:9"]
    );
}

#[test]
fn a_comment_after_other_text_stays_on_its_line() {
    let manifest = VPA.replace(
        "updatePolicy:",
        "updatePolicy: # vpalint: ignore[hpa-conflict]",
    );
    assert_eq!(
        found(&manifest),
        ["unused-silence@vpa.yaml:8", "hpa-conflict@vpa.yaml:9"]
    );
}

#[test]
fn an_annotation_survives_rendering_and_holds_for_its_own_root() {
    let repo = Repo::new(&[
        ("base/all.yaml", &format!("{VPA}---\n{HPA}")),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        (
            "dev/kustomization.yaml",
            "resources: [../base]\ncommonAnnotations: {vpalint/ignore: hpa-conflict}",
        ),
    ]);
    let report = repo.report("--min-severity info .");
    assert_eq!(
        crate::support::places(&report),
        ["target-not-found@base/all.yaml:7"]
    );
    assert_eq!(report["summary"]["silenced"], 1);
    repo.write("prod/kustomization.yaml", "resources: [../base]");
    assert_eq!(
        repo.report(".")["findings"][0]["roots"],
        serde_json::json!(["prod"])
    );
}

#[test]
fn an_annotation_that_matches_nothing_is_info() {
    let manifest = vpa("\"Off\"").replace(
        "metadata:",
        "metadata:\n  annotations: {vpalint/ignore: hpa-conflict}",
    );
    assert_eq!(found(&manifest), ["unused-silence@vpa.yaml:4"]);
}
