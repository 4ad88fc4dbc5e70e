//! Tests the figures, the report, and the edits to plain manifests.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{
    CPU_TARGET, REQUESTS, TARGET, assert_mentions, deployment, list, live_vpa, refusal, rightsize,
    web_dump, written,
};
use crate::support::{Repo, Save, text};

fn web(lines: &str) -> Repo {
    Repo::new(&[("web.yaml", &deployment(lines))])
}

#[test]
fn the_table_has_the_differences_the_totals_and_the_patch() {
    let repo = web(REQUESTS);
    let run = rightsize(&repo, &web_dump(TARGET), "");
    let expected = "  CONTAINER  RESOURCE  REQUEST  RECOMMENDED  DIFFERENCE     NEW REQUEST
Deployment shop/web in web.yaml, 3 replicas
  app        cpu       500m     237m         -263m (-52%)   250m
  app        memory    1Gi      363Mi        -661Mi (-64%)  384Mi

Total over replicas
  cpu     1500m -> 750m (-750m)
  memory  3Gi -> 1152Mi (-1920Mi)
2 changed, 0 kept, 0 skipped

--- a/web.yaml
+++ b/web.yaml
@@ -14,5 +14,5 @@
           image: app
           resources:
             requests:
-              cpu: 500m
-              memory: 1Gi
+              cpu: 250m
+              memory: 384Mi
";
    assert_eq!((run.status, run.stdout.as_str()), (0, expected));
    assert_eq!(repo.read("web.yaml"), deployment(REQUESTS));
}

#[test]
fn json_has_the_same_facts() {
    let report = written(&web(REQUESTS), &web_dump(TARGET), "");
    let cpu = json!({
        "unit": "web.yaml", "namespace": "shop", "kind": "Deployment", "name": "web", "container": "app",
        "resource": "cpu", "replicas": 3, "request": "500m", "recommendation": "237m",
        "difference": "-263m", "difference_percent": -52, "new_request": "250m",
        "changes_limit": false, "status": "changed", "reason": null, "file": "web.yaml", "line": 17,
    });
    assert_eq!(report["requests"][0], cpu);
    assert_eq!(report["totals"][1]["after"], "1152Mi");
    assert_eq!(report["written"], true);
}

#[test]
fn git_applies_the_whole_output_as_write_would() {
    for start in ["", "\u{feff}"] {
        let old = format!("{start}{}", deployment("").replace('\n', "\r\n"));
        let [applied, saved] = [(); 2].map(|()| Repo::new(&[("my apps/web.yaml", &old)]));
        let output = rightsize(&applied, &web_dump(TARGET), "").stdout;
        applied.write(".git/output", output);
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false", "apply", ".git/output"]);
        git.env("GIT_CEILING_DIRECTORIES", applied.path.parent().unwrap());
        assert!(
            git.current_dir(&applied.path)
                .output()
                .unwrap()
                .status
                .success()
        );
        written(&saved, &web_dump(TARGET), "");
        assert_ne!(saved.read("my apps/web.yaml"), old);
        assert_eq!(
            applied.read("my apps/web.yaml"),
            saved.read("my apps/web.yaml")
        );
    }
}

#[test]
fn figures_are_rounded_up_to_what_people_write() {
    let repo = web("resources: {requests: {cpu: 100, memory: 1Ti}}");
    for (cpu, memory, arguments, expected) in [
        ("11m", "262144k", "", ["15m", "256Mi"]),
        ("250m", "384Mi", "", ["250m", "384Mi"]),
        ("951m", "1000Mi", "", ["1", "1Gi"]),
        ("1101m", "1025Mi", "", ["1200m", "1152Mi"]),
        ("200m", "256Mi", "--headroom 25", ["250m", "320Mi"]),
        ("200m", "256Mi", "--headroom 12.5%", ["225m", "288Mi"]),
    ] {
        let dump = web_dump(&format!("{{cpu: {cpu}, memory: {memory}}}"));
        let report = rightsize(&repo, &dump, &format!("-o json {arguments}")).json();
        let figures = [0, 1].map(|row| text(&report["requests"][row]["new_request"]));
        assert_eq!(figures, expected);
    }
    for wrong in ["--headroom=-5", "--threshold NaN", "--headroom much"] {
        rightsize(&repo, &web_dump(TARGET), wrong).assert_exits_with_2("a percentage");
    }
}

#[test]
fn a_difference_under_the_threshold_stays() {
    for (target, arguments, status) in [
        ("451m", "", "kept"),
        ("549m", "", "kept"),
        ("450m", "", "changed"),
        ("550m", "", "changed"),
        ("400m", "--threshold 25", "kept"),
        ("470m", "--threshold 0", "changed"),
        ("490m", "--threshold 0", "kept"),
    ] {
        let dump = web_dump(&format!("{{cpu: {target}}}"));
        let report = written(&web(REQUESTS), &dump, arguments);
        assert_eq!(report["requests"][0]["status"], status, "{target}");
    }
}

#[test]
fn an_edit_keeps_the_way_that_the_value_is_written() {
    for (old, target, new) in [
        ("'500m'  # measured", "237m", "'250m'  # measured"),
        ("\"1\"", "237m", "\"250m\""),
        ("0.50", "237m", "250m"),
        ("1", "1950m", "2"),
        ("500m", "1950m", "\"2\""),
        ("&small 500m", "237m", "&small 250m"),
    ] {
        let lines = |value| format!("resources:\n  requests:\n    cpu: {value}");
        let repo = web(&lines(old));
        written(&repo, &web_dump(&format!("{{cpu: {target}}}")), "");
        assert_eq!(repo.read("web.yaml"), deployment(&lines(new)));
    }
}

#[test]
fn every_other_byte_stays_in_each_encoding() {
    let utf16 = |text: &str| {
        let units = format!("\u{feff}{text}");
        units.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let latin1 = |text: &str| [b"# caf\xe9\n", text.as_bytes()].concat();
    let unended = |text: &str| text.trim_end().into();
    let forms: [Save; 4] = [&utf16, &crlf, &latin1, &unended];
    for save in forms {
        let repo = Repo::new(&[]);
        repo.write(
            "web.yaml",
            save(&deployment("resources:\n  requests:\n    cpu: 500m")),
        );
        written(&repo, &web_dump(TARGET), "");
        let new = deployment("resources:\n  requests:\n    cpu: 250m\n    memory: 384Mi");
        assert_eq!(fs::read(repo.path.join("web.yaml")).unwrap(), save(&new));
    }
}

#[test]
fn a_missing_request_is_added() {
    let block = "resources:\n  requests:\n    cpu: 250m\n    memory: 384Mi";
    let flow = "requests: {cpu: 250m, memory: 384Mi}";
    for (old, new) in [
        ("", block.to_string()),
        ("resources: {}", block.into()),
        ("resources:", block.into()),
        (
            "resources: {} # none",
            format!("resources: {{{flow}}} # none"),
        ),
        (
            "args:\n- |\n  # run\n  serve\n# The end.",
            format!("args:\n- |\n  # run\n  serve\n{block}\n# The end."),
        ),
        (
            "resources: {limits: {ephemeral-storage: 1Gi}}",
            format!("resources: {{{flow}, limits: {{ephemeral-storage: 1Gi}}}}"),
        ),
    ] {
        let repo = web(old);
        written(&repo, &web_dump(TARGET), "");
        assert_eq!(repo.read("web.yaml"), deployment(&new));
    }
}

#[test]
fn a_json_manifest_stays_json() {
    let manifest = |requests| {
        let container = json!({"name": "app", "resources": {"requests": requests}});
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
            "spec": {"template": {"spec": {"containers": [container]}}},
        })
    };
    let repo = Repo::new(&[("web.json", &format!("{:#}", manifest(json!({"cpu": 1}))))]);
    written(&repo, &web_dump(TARGET), "");
    let new: serde_json::Value = serde_json::from_str(&repo.read("web.json")).unwrap();
    assert_eq!(new, manifest(json!({"cpu": "250m", "memory": "384Mi"})));
}

#[test]
fn a_request_that_equals_its_limit_keeps_that() {
    for old in [
        "resources: {requests: {cpu: 500m}, limits: {cpu: 500m}}",
        "resources: {requests: &same {cpu: 500m}, limits: *same}",
        "resources: {limits: {cpu: 500m, memory: 1Gi}}",
    ] {
        let repo = web(old);
        let report = written(&repo, &web_dump(CPU_TARGET), "");
        assert_eq!(
            repo.read("web.yaml"),
            deployment(&old.replace("500m", "250m"))
        );
        assert_eq!(report["requests"][0]["changes_limit"], true);
    }
    let repo = web("resources: {requests: {cpu: 500m}, limits: {cpu: 1}}");
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_mentions(&repo.read("web.yaml"), &["{cpu: 250m}, limits: {cpu: 1}"]);
}

#[test]
fn a_limit_that_is_only_a_ceiling_stays_and_gets_a_request() {
    let repo = web("resources:\n  limits:\n    cpu: 500m");
    assert_mentions(&refusal(&repo, &web_dump("{cpu: 1}"), ""), &["its limit"]);
    written(&repo, &web_dump(CPU_TARGET), "");
    let new = "resources:\n  limits:\n    cpu: 500m\n  requests:\n    cpu: 250m";
    assert_eq!(repo.read("web.yaml"), deployment(new));
}

#[test]
fn an_anchor_is_edited_only_if_all_of_its_containers_agree() {
    let manifest = deployment("resources: &small {requests: {cpu: 500m}}")
        + "        - {name: proxy, image: proxy, resources: *small}\n";
    let repo = Repo::new(&[("web.yaml", &manifest)]);
    let dump = |proxy| {
        list(&live_vpa(
            "shop/web",
            &[("app", CPU_TARGET), ("proxy", proxy)],
        ))
    };
    assert_mentions(
        &refusal(&repo, &web_dump(CPU_TARGET), ""),
        &["containers[1]"],
    );
    assert_mentions(&refusal(&repo, &dump("{cpu: 50m}"), ""), &["differ"]);
    assert_mentions(
        &refusal(&repo, &dump("{cpu: 500m}"), ""),
        &["containers[1]"],
    );
    written(&repo, &dump("{cpu: 240m}"), "");
    assert_eq!(repo.read("web.yaml"), manifest.replace("500m", "250m"));
}

#[test]
fn sidecars_are_sized_and_init_containers_are_not() {
    let manifest = deployment(REQUESTS)
        + "      initContainers:
        - {name: migrate, resources: {requests: {cpu: 900m}}}
        - {name: logs, restartPolicy: Always, resources: {requests: {cpu: 800m}}}\n";
    let repo = Repo::new(&[("web.yaml", &manifest)]);
    let targets = ["migrate", "logs", "istio-proxy"].map(|name| (name, CPU_TARGET));
    let report = written(&repo, &list(&live_vpa("shop/web", &targets)), "");
    assert_eq!(repo.read("web.yaml"), manifest.replace("800m", "250m"));
    assert_mentions(&report.to_string(), &["init container", "inject"]);
}

#[test]
fn a_rollout_is_sized_in_the_deployment_that_it_refers_to() {
    let rollout = "apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, namespace: shop}
spec: {replicas: 7, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n";
    let repo = web(REQUESTS);
    repo.write("rollout.yaml", rollout);
    let report = written(
        &repo,
        &web_dump(CPU_TARGET).replace("Deployment", "Rollout"),
        "",
    );
    assert_eq!(report["requests"][0]["replicas"], 7);
    assert_mentions(&repo.read("web.yaml"), &["cpu: 250m"]);
}

#[test]
fn a_patch_shows_no_secret_and_names_stay_text() {
    let secret = "---\nkind: Secret\nstringData: {key: hunter2222}\napiVersion: v1\n";
    let repo = Repo::new(&[("web.yaml", &(deployment(REQUESTS) + secret))]);
    let targets = [("app", TARGET), ("\"\\e[31m\\n::error::x\"", TARGET)];
    let run = rightsize(&repo, &list(&live_vpa("shop/web", &targets)), "");
    assert_mentions(&run.stdout, &["+              memory: 384Mi", "[31m"]);
    for hidden in ["hunter2222", "\u{1b}", "\n::"] {
        assert!(!run.stdout.contains(hidden), "{}", run.stdout);
    }
}
