//! Tests `--fix`, `--unsafe-fixes` and `--diff`: what they change, and how they write files.

use std::fs;

use rayon::prelude::*;

use crate::rules::catalogue;
use crate::support::{HPA, NOTHING, Repo, Save, VPA, findings, text, vpa};

fn untidy() -> String {
    let policy = "  resourcePolicy:\n    containerpolicies:\n      - {containerName: é, mode: off, minAllowed: {cpu: 0.5}} # café\n";
    vpa("'auto'").replace("k8s.io/v1", "k8s.io/v1beta2") + policy
}

fn tidy() -> String {
    let policy = "  resourcePolicy:\n    containerPolicies:\n      - {containerName: é, mode: \"Off\", minAllowed: {cpu: \"0.5\"}} # café\n";
    vpa("'Recreate'") + policy
}

#[test]
fn safe_fixes_change_only_their_span_in_any_encoding() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect()
    };
    let forms: [Save; 5] = [
        &|text| text.into(),
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
        &|text| text.chars().map(|character| character as u8).collect(),
    ];
    for save in forms {
        let repo = Repo::new(&[]);
        repo.write("vpa.yaml", save(&untidy()));
        assert_eq!(repo.run("--fix .").status, 0);
        assert_eq!(fs::read(repo.path.join("vpa.yaml")).unwrap(), save(&tidy()));
        assert_eq!(repo.run("--fix .").stderr, "");
    }
}

#[test]
fn diff_changes_nothing() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("Off"))]);
    let run = repo.run("--diff .");
    assert!(
        run.stdout.starts_with("--- a/vpa.yaml\n+++ b/vpa.yaml\n"),
        "{run:?}"
    );
    assert!(
        run.stdout
            .ends_with("-    updateMode: Off\n+    updateMode: \"Off\"\n"),
        "{run:?}"
    );
    assert_eq!((run.status, repo.read("vpa.yaml")), (1, vpa("Off")));
}

#[test]
fn a_diff_counts_lines_as_patch_does() {
    let manifest = format!("# a\r# b\n{}", vpa("Off").trim_end());
    let diff = Repo::new(&[("vpa.yaml", &manifest)]).run("--diff .").stdout;
    let ending = "\n\\ No newline at end of file\n";
    assert!(diff.contains("\n@@ -7,4 +7,4 @@\n"), "{diff}");
    assert!(
        diff.ends_with(&format!("Off{ending}+    updateMode: \"Off\"{ending}")),
        "{diff}"
    );
}

#[test]
fn an_unsafe_fix_waits_to_be_asked() {
    let repo = Repo::new(&[("vpa.yaml", VPA), ("hpa.yaml", HPA)]);
    assert_eq!(repo.found("--fix ."), ["hpa-conflict@vpa.yaml:9"]);
    assert_eq!(repo.found("--fix --unsafe-fixes ."), NOTHING);
    assert!(
        repo.read("vpa.yaml")
            .contains("controlledResources: [memory]")
    );
}

#[test]
fn each_fix_removes_its_finding_and_brings_no_error() {
    let fixed = |rule: serde_json::Value| {
        let repo = Repo::of_text(text(&rule["failing"]));
        let is_own = |finding: &&serde_json::Value| finding["rule"] == rule["id"];
        findings(&repo.report("--min-severity info ."))
            .iter()
            .filter(is_own)
            .find(|finding| finding["fix"].is_object())?;
        let left = repo.report("--fix --unsafe-fixes --min-severity info .");
        assert!(
            !findings(&left)
                .iter()
                .any(|finding| is_own(&finding) || finding["severity"] == "error"),
            "{left:#}"
        );
        Some(text(&rule["id"]).to_string())
    };
    let fixable: Vec<_> = catalogue().into_par_iter().filter_map(fixed).collect();
    let wanted = "schema yaml-boolean-mode quantity-unquoted-float api-version-removed target-kind-case \
                  unsupported-resource update-mode-auto keda-trigger-unknown-key replicas-with-scaler hpa-conflict keda-conflict crd-prunes-field crd-untyped-preserve";
    assert_eq!(fixable.join(" "), wanted);
}

#[test]
fn a_base_outside_the_given_path_is_left_alone() {
    let repo = Repo::new(&[
        ("base/vpa.yaml", &vpa("Auto")),
        ("base/kustomization.yaml", "resources: [vpa.yaml]"),
        ("prod/kustomization.yaml", "resources: [../base]"),
    ]);
    assert_eq!(
        repo.found("--fix prod"),
        ["update-mode-auto@base/vpa.yaml:9"]
    );
    repo.pipe("--fix -", VPA)
        .assert_exits_with_2("standard input");
}

#[cfg(unix)]
#[test]
fn permissions_and_links_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let repo = Repo::new(&[("outside/vpa.yaml", &vpa("Auto")), ("inside/.keep", "")]);
    let target = repo.path.join("outside/vpa.yaml");
    let link = repo.path.join("inside/vpa.yaml");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    repo.run("--fix inside");
    assert_eq!(repo.read("outside/vpa.yaml"), vpa("Auto"));
    assert_eq!(repo.run("--fix .").status, 0);
    assert_eq!(repo.read("outside/vpa.yaml"), VPA);
    assert!(link.is_symlink());
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

/// A limit on file size kills the writer in the middle of its write. If the signal is ignored, the
/// write fails instead, as it does on a full disk.
#[cfg(unix)]
#[test]
fn a_failed_or_killed_write_leaves_the_old_file_whole() {
    let manifest = vpa("Auto") + &"# padding\n".repeat(1000);
    for (signal, status) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        let repo = Repo::new(&[("vpa.yaml", &manifest)]);
        let script = format!("{signal} ulimit -c 0; ulimit -f 1; exec \"$0\" --fix .");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_vpalint")])
            .current_dir(&repo.path)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), status);
        assert_eq!(repo.read("vpa.yaml"), manifest);
    }
}

#[test]
fn a_fix_that_a_patch_may_depend_on_is_withheld() {
    let base = vpa("Auto").replace("k8s.io/v1", "k8s.io/v1beta2");
    let fixed = |patch: &str| {
        let repo = Repo::new(&[
            ("base/vpa.yaml", &base),
            ("base/kustomization.yaml", "resources: [vpa.yaml]"),
            ("dev/kustomization.yaml", "resources: [../base]"),
            (
                "prod/kustomization.yaml",
                &format!("resources: [../base]\npatches: [{patch}]"),
            ),
        ]);
        repo.run("--fix .");
        repo.read("base/vpa.yaml")
    };
    let label = "{op: add, path: /metadata/labels, value: {}}";
    let test = "{op: test, path: /spec/updatePolicy/updateMode, value: Auto}";
    assert_eq!(
        fixed(&format!("{{target: {{name: web}}, patch: '[{label}]'}}")),
        VPA
    );
    assert_eq!(
        fixed(&format!(
            "{{target: {{version: v1beta2}}, patch: '[{label}]'}}"
        )),
        base.replace(": Auto", ": Recreate")
    );
    assert_eq!(
        fixed(&format!("{{target: {{name: web}}, patch: '[{test}]'}}")),
        vpa("Auto")
    );
}

#[test]
fn two_spellings_of_one_key_are_not_made_a_duplicate() {
    let manifest = VPA.replace(
        "updateMode: Recreate",
        "updatemode: Initial\n    UpdateMode: Initial",
    );
    let repo = Repo::new(&[("vpa.yaml", &manifest)]);
    assert_eq!(
        (repo.run("--fix .").status, repo.read("vpa.yaml")),
        (1, manifest)
    );
}

#[test]
fn a_diff_keeps_the_byte_order_mark_and_ends_a_name_with_a_space() {
    let repo = Repo::new(&[(
        "a b.yaml",
        &format!("\u{feff}{}", VPA.replace("k8s.io/v1", "k8s.io/v1beta2")),
    )]);
    let diff = repo.run("--diff .").stdout;
    assert!(
        diff.starts_with("--- a/a b.yaml\t\n") && diff.contains("\n+\u{feff}apiVersion"),
        "{diff}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_in_bytes_that_are_no_text_are_both_fixed() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Repo::new(&[]);
    for (name, target) in [(b"v\xfe.yaml", "web"), (b"v\xff.yaml", "api")] {
        repo.write(
            std::ffi::OsStr::from_bytes(name),
            crate::support::vpa("Off").replace("web", target),
        );
    }
    assert_eq!((repo.run(".").status, repo.run("--fix .").status), (1, 0));
}

#[test]
fn a_fix_that_the_text_does_not_allow_is_explained() {
    let template = vpa("{{ .Values.mode | quote }}").replace("web", "api");
    let repo = Repo::new(&[
        ("anchored.yaml", &vpa("&mode Auto")),
        (
            "api/Chart.yaml",
            "apiVersion: v2\nname: api\nversion: 1.0.0\n",
        ),
        ("api/values.yaml", "mode: Initial\n"),
        ("api/templates/vpa.yaml", &template),
        ("deploy.sh", "helm install api ./api --set mode=Auto\n"),
    ]);
    let fixed = repo.run("--fix .").stdout;
    for obstacle in ["without an anchor or a tag)", "such as `--set`)"] {
        assert!(fixed.contains(obstacle), "{fixed}");
    }
    assert!(!repo.run(".").stdout.contains("--fix leaves it"));
}

#[test]
fn no_fix_writes_a_key_twice() {
    let bounds = "  resourcePolicy:
    containerPolicies:
      - containerName: '*'
        minAllowed: {CPU: 1, cpu: 2}
        maxAllowed: {Memory: 1Gi, MEMORY: 2Gi}
";
    let scaler = "apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api}
spec:
  scaleTargetRef: {name: api}
  triggers:
    - type: prometheus
      metadata: {serverAddress: 'http://a', query: up, threshold: '1', activationTreshold: '1', activationThreshhold: '2'}
";
    let sized = format!("{VPA}{bounds}");
    let repo = Repo::new(&[("vpa.yaml", &sized), ("scaler.yaml", scaler)]);
    repo.run("--fix --unsafe-fixes .");
    assert_eq!(repo.read("vpa.yaml"), sized);
    assert_eq!(
        repo.read("scaler.yaml"),
        scaler.replace("Treshold", "Threshold")
    );
}
