//! Tests `vpalint vpa generate`, which makes a VPA for each workload that has none.

use serde_json::Value;

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA, application, text, write_chart};

/// Gives `unit: VPA -> target` for each VPA as it is rendered.
fn rendered_vpas(repo: &Repo) -> Vec<String> {
    let units = repo.run("render .").json();
    let mut vpas = Vec::new();
    for (unit, objects) in units.as_object().unwrap() {
        let is_vpa = |object: &&Value| object["kind"] == "VerticalPodAutoscaler";
        for vpa in objects.as_array().unwrap().iter().filter(is_vpa) {
            let target = text(&vpa["spec"]["targetRef"]["name"]);
            vpas.push(format!(
                "{unit}: {} -> {target}",
                text(&vpa["metadata"]["name"])
            ));
        }
    }
    vpas.sort();
    vpas
}

/// Writes the VPAs, and asserts that they pass and that a second run adds nothing.
#[track_caller]
fn write(repo: &Repo, arguments: &str) -> String {
    let command = format!("vpa generate --write {arguments}");
    let run = repo.run(&command);
    assert_eq!(run.status, 0, "{run:?}");
    assert_eq!(repo.found("."), NOTHING);
    let files = repo.files();
    assert!(repo.run(&command).stderr.contains("Wrote 0 VPAs"));
    assert_eq!(repo.files(), files);
    run.stderr
}

fn base_with_overlays(staging: &str, prod: &str) -> Repo {
    Repo::new(&[
        ("base/web.yaml", DEPLOYMENT),
        (
            "base/kustomization.yaml",
            "resources:\n  - web.yaml # The app.\n",
        ),
        (
            "staging/kustomization.yaml",
            &format!("resources:\n- ../base\n{staging}"),
        ),
        (
            "prod/kustomization.yaml",
            &format!("resources:\n- ../base\n{prod}"),
        ),
    ])
}

#[test]
fn it_leaves_out_what_a_scaler_measures() {
    let repo = Repo::new(&[("web.yaml", DEPLOYMENT), ("hpa.yaml", HPA)]);
    insta::assert_snapshot!("printed", repo.run("vpa generate .").stdout);
    let both = format!(
        "{HPA}    - {{type: Resource, resource: {{name: memory, target: {{type: AverageValue, averageValue: 1Gi}}}}}}"
    );
    repo.write("hpa.yaml", both);
    let run = repo.run("vpa generate .");
    assert_eq!(run.stdout, "");
    assert!(
        run.stderr.contains("measures both cpu and memory"),
        "{run:?}"
    );
}

#[test]
fn a_vpa_in_another_directory_counts() {
    let repo = Repo::new(&[("a/web.yaml", DEPLOYMENT), ("b/vpa.yaml", VPA)]);
    assert_eq!(repo.run("vpa generate .").stdout, "");
}

#[test]
fn it_skips_where_a_vpa_cannot_work() {
    let cron_job = "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: report}
spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: app}]}}}}}";
    let single = DEPLOYMENT.replace("spec:\n  selector", "spec:\n  replicas: 1\n  selector");
    let unnamed = DEPLOYMENT.replace("{name: web,", "{name: '${APP}',");
    let repo = Repo::new(&[
        ("a/report.yaml", cron_job),
        ("b/web.yaml", &single),
        ("c/web.yaml", &unnamed),
    ]);
    let run = repo.run("vpa generate --mode Recreate .");
    assert_eq!(run.stdout, "");
    for reason in [
        "`cronjob-no-pod-labels`",
        "`replicas-below-min`",
        "is a placeholder",
    ] {
        assert!(run.stderr.contains(reason), "{run:?}");
    }
    assert_eq!(
        repo.run("vpa generate .")
            .stdout
            .matches("targetRef")
            .count(),
        1
    );
}

#[test]
fn it_targets_the_topmost_owner() {
    let replica_set = |name: &str| {
        let owner = "ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]";
        let workload = DEPLOYMENT.replace("kind: Deployment", "kind: ReplicaSet");
        workload.replace("{name: web,", &format!("{{name: {name}, {owner},"))
    };
    let dump = [replica_set("web-1"), replica_set("web-2")].join("---\n");
    let repo = Repo::new(&[]);
    let printed = repo.pipe("vpa generate", &dump).stdout;
    assert_eq!(
        printed.matches("kind: Deployment\n    name: web\n").count(),
        1,
        "{printed}"
    );
    assert!(!printed.contains("ReplicaSet"));
    assert_eq!(
        repo.pipe("vpa generate", format!("{dump}---\n{printed}"))
            .stdout,
        ""
    );

    let rollout =
        "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: canary, namespace: shop}
spec: {selector: {matchLabels: {app: web}}, workloadRef: {kind: Deployment, name: web}}";
    let printed = repo
        .pipe("vpa generate", format!("{DEPLOYMENT}---\n{rollout}"))
        .stdout;
    assert!(
        printed.contains("kind: Rollout") && !printed.contains("Deployment"),
        "{printed}"
    );
}

#[test]
fn it_goes_into_the_base_and_is_listed_there() {
    let repo = base_with_overlays("namespace: staging", "namespace: prod");
    write(&repo, ".");
    assert_eq!(
        repo.read("base/kustomization.yaml"),
        "resources:\n  - web.yaml # The app.\n  - web-vpa.yaml\n"
    );
    assert_eq!(
        rendered_vpas(&repo),
        ["prod: web -> web", "staging: web -> web"]
    );
}

#[test]
fn overlays_rename_its_target_even_if_only_the_base_is_given() {
    let repo = base_with_overlays("nameSuffix: -test", "namePrefix: eu-");
    write(&repo, "base");
    assert_eq!(
        rendered_vpas(&repo),
        ["prod: eu-web -> eu-web", "staging: web-test -> web-test"]
    );
    assert!(
        repo.read("base/kustomization.yaml")
            .ends_with("configurations:\n  - vpa-name-reference.yaml\n")
    );
}

#[test]
fn it_goes_into_an_overlay_if_another_has_its_own_or_lacks_the_workload() {
    let deletion = "patches:\n- patch: |\n    $patch: delete\n    apiVersion: apps/v1\n    kind: Deployment\n    metadata: {name: web, namespace: shop}";
    for prod in ["- vpa.yaml", deletion] {
        let repo = base_with_overlays("namePrefix: test-", prod);
        if prod != deletion {
            repo.write("prod/vpa.yaml", VPA);
        }
        write(&repo, ".");
        assert!(repo.files().contains(&"staging/web-vpa.yaml".to_string()));
        assert_eq!(
            rendered_vpas(&repo).last().unwrap(),
            "staging: test-web -> test-web"
        );
    }
}

#[test]
fn it_writes_only_below_the_given_path() {
    let repo = base_with_overlays("", "");
    write(&repo, "prod");
    assert_eq!(rendered_vpas(&repo), ["prod: web -> web"]);
}

#[test]
fn it_replaces_no_file_and_keeps_the_form_of_the_list() {
    for (before, after) in [
        (
            "resources: [web.yaml]",
            "resources: [web.yaml, \"web-vpa-2.yaml\"]",
        ),
        (
            "\u{feff}resources:\r\n- \"web.yaml\"\r\nnamespace: a",
            "\u{feff}resources:\r\n- \"web.yaml\"\r\n- web-vpa-2.yaml\r\nnamespace: a",
        ),
        (
            "resources:\n    -   web.yaml",
            "resources:\n    -   web.yaml\n    -   web-vpa-2.yaml",
        ),
    ] {
        let repo = Repo::new(&[
            ("web.yaml", DEPLOYMENT),
            ("web-vpa.yaml", "# Notes."),
            ("kustomization.yaml", before),
        ]);
        write(&repo, ".");
        assert_eq!(repo.read("web-vpa.yaml"), "# Notes.");
        assert_eq!(repo.read("kustomization.yaml"), after);
    }
}

#[test]
fn two_kinds_of_one_name_get_two_names() {
    let daemons = DEPLOYMENT
        .replace("Deployment", "DaemonSet")
        .replace("app: web", "app: agent");
    let repo = Repo::new(&[("all.yaml", &format!("{DEPLOYMENT}---\n{daemons}"))]);
    write(&repo, ".");
    assert_eq!(
        rendered_vpas(&repo),
        [".: web-daemonset -> web", ".: web-deployment -> web"]
    );
}

fn chart_with_workload() -> Repo {
    let repo = Repo::new(&[("charts/web/templates/web.yaml", DEPLOYMENT)]);
    write_chart(&repo, "charts/web", 1);
    repo
}

#[test]
fn a_chart_names_its_own_switch() {
    let repo = chart_with_workload();
    repo.write("app.yaml", application("web", "{}"));
    assert!(
        repo.run("vpa generate .")
            .stdout
            .contains("controlledResources: [memory]")
    );
    assert!(write(&repo, ".").contains("add its VPA to the chart's templates"));
    let template = format!("{{{{- if (.Values.sizing).enabled }}}}\n{VPA}{{{{- end }}}}");
    repo.write("charts/web/templates/vpa.yaml", template);
    repo.write(
        "charts/web/values.yaml",
        repo.read("charts/web/values.yaml") + "sizing: {enabled: false}",
    );
    let run = repo.run("vpa generate .");
    assert_eq!(run.stdout, "");
    assert!(run.stderr.contains("set `sizing.enabled=true`"), "{run:?}");
}

#[test]
fn a_helm_release_gets_it_beside_itself() {
    let repo = chart_with_workload();
    let release =
        crate::support::helm_release("ConfigMap").replace("  valuesFrom", "  # valuesFrom");
    repo.write("apps/release.yaml", release);
    repo.write("apps/kustomization.yaml", "resources:\n- release.yaml\n");
    write(&repo, ".");
    assert_eq!(rendered_vpas(&repo), ["apps: web -> web"]);
}

#[test]
fn nothing_is_written_beside_a_broken_autoscaler() {
    let repo = Repo::new(&[
        ("web.yaml", DEPLOYMENT),
        ("vpa.yaml", &VPA.replace("spec:", "spec: [")),
    ]);
    assert_eq!(repo.run("vpa generate --write .").status, 1);
    assert_eq!(repo.files(), ["vpa.yaml", "web.yaml"]);
    repo.pipe("vpa generate --write -", DEPLOYMENT)
        .assert_exits_with_2("standard input");
}

#[test]
fn a_vpa_that_would_break_the_build_costs_no_other_its_place() {
    let only_workloads = "apiVersion: builtin\nkind: SuffixTransformer\nmetadata: {name: mirror}
suffix: -mirror\nfieldSpecs: [{path: metadata/name, kind: Deployment}]";
    let mirror = "resources: [../base]\ntransformers: [suffix.yaml]\ncommonLabels: {app: mirror}";
    let repo = Repo::new(&[
        ("base/web.yaml", DEPLOYMENT),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("mirror/suffix.yaml", only_workloads),
        ("mirror/kustomization.yaml", mirror),
        ("worker/worker.yaml", &DEPLOYMENT.replace("web", "worker")),
        ("worker/kustomization.yaml", "resources: [worker.yaml]"),
        (
            "all/kustomization.yaml",
            "resources: [../base, ../mirror, ../worker]",
        ),
    ]);
    assert!(write(&repo, ".").contains("Wrote 3 VPAs"));
    assert!(repo.files().contains(&"worker/worker-vpa.yaml".to_string()));
}

#[test]
fn a_dump_that_is_cut_short_fails() {
    let cut = "apiVersion: v1\nitems:\n- apiVersion: apps/v1\n  kind: Deployment\n  metadata:\n    name: web\n";
    assert_eq!(Repo::new(&[]).pipe("vpa generate", cut).status, 1);
}

#[test]
fn a_workload_without_a_name_is_skipped_as_such() {
    let unnamed = DEPLOYMENT.replace("{name: web,", "{generateName: web-,");
    let said = Repo::of_text(&unnamed).run("vpa generate .").stderr;
    let line = "Skipped Deployment shop/<unnamed> in .: it has no `metadata.name`";
    assert!(said.contains(line), "{said}");
}
