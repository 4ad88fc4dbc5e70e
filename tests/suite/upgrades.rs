//! Tests `--upgrade-to`, which reports only what is new under later releases.

use serde_json::json;

use crate::clusters::{
    FLOW_SCHEMA, STAN, by_cluster, keda_install, two_clusters, write_branching_chart,
};
use crate::support::{NOTHING, Repo, VPA, findings, hpa_with_minimum, places, vpa};

const TO_1_33: &str = "--kubernetes-version 1.31 --upgrade-to kubernetes=1.33";

fn beta_vpa() -> String {
    VPA.replace("k8s.io/v1", "k8s.io/v1beta2")
}

/// Gives the findings that are more than info.
fn failing(repo: &Repo, arguments: &str) -> Vec<String> {
    repo.found(&format!("--min-severity warning {arguments}"))
}

#[test]
fn a_removed_api_of_any_kind_is_new_and_an_old_mistake_is_not() {
    let repo = Repo::new(&[
        ("flow.yaml", FLOW_SCHEMA),
        ("hpa.yaml", &hpa_with_minimum(20)),
    ]);
    let report = repo.report(&format!("{TO_1_33} ."));
    assert_eq!(places(&report), ["api-version-removed@flow.yaml:1"]);
    assert_eq!(
        report["summary"]["upgrade_to"],
        json!([{"product": "Kubernetes", "release": "1.33"}])
    );
    let run = repo.run(&format!("{TO_1_33},keda=2.20,vpa=1.7 ."));
    assert_eq!(run.status, 1);
    let summary = "for Kubernetes 1.33, KEDA 2.20 and VPA 1.7: 1 new error (1 old finding";
    assert!(run.stdout.contains(summary), "{run:?}");
    for (from, to) in [("1.30", "1.31"), ("1.32", "1.35")] {
        let run = repo.run(&format!(
            "--kubernetes-version {from} --upgrade-to kubernetes={to} ."
        ));
        assert_eq!(run.status, 0, "{run:?}");
    }
}

#[test]
fn a_chart_is_rendered_for_both_releases() {
    let repo = Repo::new(&[]);
    write_branching_chart(&repo, "web");
    assert_eq!(
        by_cluster(&repo.report(&format!("{TO_1_33} ."))),
        ["hpa-invalid in "]
    );
    assert_eq!(
        repo.found("--kubernetes-version 1.33 --upgrade-to kubernetes=1.34 ."),
        NOTHING
    );
}

#[test]
fn a_chart_without_autoscalers_may_refuse_the_release() {
    let repo = Repo::new(&[
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\nkubeVersion: <1.33.0\n",
        ),
        (
            "web/templates/map.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n",
        ),
    ]);
    assert_eq!(
        failing(&repo, &format!("{TO_1_33} .")),
        ["chart-render-failed@web/Chart.yaml:4"]
    );
}

#[test]
fn the_current_keda_is_the_one_that_the_repository_installs() {
    for (installed, expected) in [
        ("2.18.1", vec!["keda-trigger-invalid@scaler.yaml:7"]),
        ("2.19.0", vec![]),
    ] {
        let repo = Repo::new(&[
            ("scaler.yaml", STAN),
            ("keda.yaml", &keda_install(installed)),
        ]);
        assert_eq!(failing(&repo, "--upgrade-to keda=2.20 ."), expected);
    }
}

#[test]
fn the_install_of_the_vpa_keeps_its_flags_on_the_new_release() {
    let updater = "apiVersion: apps/v1
kind: Deployment
metadata: {name: vpa-updater, namespace: kube-system}
spec:
  template:
    spec:
      containers:
        - name: updater
          image: registry.k8s.io/autoscaling/vpa-updater:1.5.1
          args: [--feature-gates=InPlaceOrRecreate=true]
";
    let repo = Repo::new(&[("updater.yaml", updater)]);
    assert_eq!(repo.found("--upgrade-to vpa=1.6 ."), NOTHING);
    assert_eq!(
        repo.found("--upgrade-to vpa=1.7 ."),
        ["install-invalid-flag@updater.yaml:10"]
    );
}

#[test]
fn a_warning_that_becomes_an_error_is_new() {
    let repo = Repo::new(&[("vpa.yaml", &beta_vpa())]);
    assert_eq!(
        repo.found("--vpa-version 1.1 --upgrade-to vpa=1.2 ."),
        NOTHING
    );
    let report = repo.report("--vpa-version 1.2 --upgrade-to vpa=1.3 .");
    assert_eq!(places(&report), ["api-version-removed@vpa.yaml:1"]);
    assert_eq!(findings(&report)[0]["severity"], "error");
}

#[test]
fn what_the_upgrade_mends_is_counted() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("InPlaceOrRecreate"))]);
    let mended = |options| repo.report(&format!("{options} --upgrade-to vpa=1.6 ."));
    assert_eq!(mended("--vpa-version 1.3")["summary"]["mended"], 1);
    assert_eq!(mended("")["summary"]["mended"], 0);
}

#[test]
fn without_a_current_release_every_change_counts() {
    let cron_job = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: nightly}\n";
    let repo = Repo::new(&[
        ("cron.yaml", cron_job),
        ("flow.yaml", FLOW_SCHEMA),
        ("hpa.yaml", &hpa_with_minimum(20).replace("web", "other")),
        ("scaler.yaml", STAN),
    ]);
    let arguments = "--upgrade-to kubernetes=1.35 --upgrade-to keda=2.20 .";
    assert_eq!(
        failing(&repo, arguments),
        [
            "api-version-removed@cron.yaml:1",
            "api-version-removed@flow.yaml:1",
            "keda-trigger-invalid@scaler.yaml:7"
        ]
    );
    let notes = repo.run(arguments).stderr;
    assert!(
        notes.contains("Nothing states the Kubernetes release"),
        "{notes}"
    );
    assert!(notes.contains("since 2.12 counts as new"), "{notes}");
}

#[test]
fn each_cluster_starts_from_its_own_release() {
    let repo = two_clusters("kubernetes-version: 1.31", "kubernetes-version: 1.32");
    repo.write("staging/flow.yaml", FLOW_SCHEMA);
    let found = || by_cluster(&repo.report("--upgrade-to kubernetes=1.33 ."));
    assert_eq!(found(), NOTHING);
    repo.write("shared/flow.yaml", FLOW_SCHEMA.replace("web", "shared"));
    assert_eq!(found(), ["api-version-removed in prod+staging"]);
}

#[test]
fn a_cluster_that_is_ahead_stays_unless_all_go_back() {
    let repo = two_clusters("vpa-version: 1.2", "vpa-version: 1.6");
    repo.write("staging/vpa.yaml", vpa("InPlaceOrRecreate"));
    let run = repo.run("--upgrade-to vpa=1.3 .");
    assert_eq!(run.status, 0, "{run:?}");
    assert!(
        run.stderr
            .contains("runs in `staging`, and is taken to stay"),
        "{run:?}"
    );
    let run = repo.run("--upgrade-to vpa=1.1 .");
    assert_eq!(run.status, 1, "{run:?}");
    assert!(
        run.stderr.contains("a downgrade for `prod` and `staging`"),
        "{run:?}"
    );
}

#[test]
fn with_a_revision_only_what_the_change_adds_to_the_upgrade_is_new() {
    let repo = Repo::new(&[("old.yaml", FLOW_SCHEMA)]).committed();
    repo.write("new.yaml", FLOW_SCHEMA.replace("web", "new"));
    repo.write("hpa.yaml", hpa_with_minimum(20));
    let report = repo.report(&format!("{TO_1_33} --new-since HEAD ."));
    assert_eq!(places(&report), ["api-version-removed@new.yaml:1"]);
    assert_eq!(report["summary"]["old"], 2);
}

#[test]
fn a_baseline_hides_a_new_finding() {
    let repo = Repo::new(&[("vpa.yaml", &beta_vpa())]);
    repo.run("--vpa-version 1.3 --write-baseline known.json .");
    let upgrade = "--vpa-version 1.2 --upgrade-to vpa=1.3 .";
    assert_eq!(repo.found(upgrade).len(), 1);
    assert_eq!(
        repo.found(&format!("--baseline known.json {upgrade}")),
        NOTHING
    );
}

#[test]
fn only_new_findings_are_fixed() {
    let old = vpa("Off").replace("web", "other");
    let repo = Repo::new(&[("new.yaml", &beta_vpa()), ("old.yaml", &old)]);
    let run = repo.run("--vpa-version 1.2 --upgrade-to vpa=1.3 --fix .");
    assert_eq!(run.status, 0, "{run:?}");
    assert_eq!(
        (repo.read("new.yaml"), repo.read("old.yaml")),
        (VPA.into(), old)
    );
}

#[test]
fn standard_input_is_checked_under_both_releases() {
    let repo = Repo::new(&[]);
    let stream = format!("{FLOW_SCHEMA}---\n{}", hpa_with_minimum(20));
    let paths: &[&str] = if cfg!(unix) {
        &["-", "/dev/stdin"]
    } else {
        &["-"]
    };
    for path in paths {
        let report = repo
            .pipe(&format!("{TO_1_33} --output json {path}"), &stream)
            .json();
        assert_eq!(by_cluster(&report), ["api-version-removed in "]);
        assert_eq!(report["summary"]["old"], 1);
    }
}

#[test]
fn input_that_is_already_broken_is_named() {
    let repo = Repo::new(&[("flow.yaml", &format!("{FLOW_SCHEMA}status: [\n"))]);
    let run = repo.run(&format!("{TO_1_33} ."));
    assert_eq!(run.status, 0);
    assert!(run.stderr.contains("already broken in 1 place"), "{run:?}");
}

#[test]
fn a_wrong_target_is_refused() {
    let repo = Repo::new(&[]);
    for (value, cause) in [
        ("1.35", "such as kubernetes=1.35"),
        ("kubernets=1.35", "did you mean `kubernetes`?"),
        ("kubernetes=latest", "`latest` is not a version"),
        ("kubernetes=1.99", "and not 1.99"),
        ("keda=3.0", "and not 3.0"),
        ("keda=2.5", "and not 2.5"),
        ("vpa=1.10", "and not 1.10"),
        ("vpa=1.6,vpa=1.7", "`vpa` is given twice"),
        ("vpa=1.7 --write-baseline known.json", "cannot be used with"),
    ] {
        repo.run(&format!("--upgrade-to {value} ."))
            .assert_exits_with_2(cause);
    }
}

#[test]
fn what_becomes_deprecated_is_shown_and_does_not_fail() {
    let service = "apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
  externalIPs: [192.0.2.1]
";
    let repo = Repo::new(&[
        (".vpalint.yaml", "min-severity: warning"),
        ("scaler.yaml", STAN),
        ("service.yaml", service),
    ]);
    let arguments =
        "--kubernetes-version 1.35 --keda-version 2.16 --upgrade-to kubernetes=1.36,keda=2.17 .";
    assert_eq!(
        repo.found(arguments),
        ["deprecated@scaler.yaml:7", "deprecated@service.yaml:6"]
    );
    assert_eq!(repo.run(arguments).status, 0);
    assert_eq!(repo.run(&format!("--fail-on info {arguments}")).status, 1);
    assert_eq!(failing(&repo, arguments), NOTHING);
    for (from, to) in [("1.34", "1.35"), ("1.36", "1.37")] {
        let arguments = format!("--kubernetes-version {from} --upgrade-to kubernetes={to} .");
        assert_eq!(repo.found(&arguments), NOTHING);
    }
}

#[test]
fn a_field_that_is_accepted_and_stops_working_is_a_warning() {
    let pod = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app, image: app}]
  volumes: [{name: data, cephfs: {monitors: [ceph]}}]
";
    let repo = Repo::new(&[("pod.yaml", pod)]);
    assert_eq!(
        repo.found("--kubernetes-version 1.29 --upgrade-to kubernetes=1.30 ."),
        NOTHING
    );
    assert_eq!(
        failing(
            &repo,
            "--kubernetes-version 1.30 --upgrade-to kubernetes=1.31 ."
        ),
        ["deprecated@pod.yaml:6"]
    );
}

#[test]
fn without_a_current_release_a_field_that_the_target_lacks_is_new() {
    let hpa = hpa_with_minimum(1) + "  behavior: {scaleUp: {tolerance: 50m}}\n";
    let repo = Repo::new(&[("hpa.yaml", &hpa)]);
    assert_eq!(
        failing(&repo, "--upgrade-to kubernetes=1.32 ."),
        ["unknown-field@hpa.yaml:13"]
    );
    assert_eq!(failing(&repo, "--upgrade-to kubernetes=1.35 ."), NOTHING);
}
