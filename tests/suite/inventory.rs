//! Tests `vpalint inventory`, which lists the autoscalers of each workload.

use crate::support::{DEPLOYMENT, HPA, Repo, VPA};

#[test]
fn it_says_what_scales_what_in_each_unit() {
    let repo = Repo::of_testdata("example");
    insta::assert_snapshot!("table", repo.run("inventory .").stdout);
    insta::assert_snapshot!(
        "json",
        repo.run("inventory --output json apps/web/prod").stdout
    );
}

#[test]
fn autoscalers_of_different_units_share_one_row() {
    let rows = Repo::new(&[("a/hpa.yaml", HPA), ("b/vpa.yaml", VPA)])
        .run("inventory -o json .")
        .json();
    assert_eq!(rows["workloads"].as_array().unwrap().len(), 1);
    assert_eq!(
        rows["workloads"][0]["collides_on"],
        serde_json::json!(["cpu"])
    );
}

#[test]
fn input_that_cannot_be_read_fails() {
    for input in ["", "kind: ["] {
        assert_eq!(Repo::new(&[]).pipe("inventory", input).status, 1);
    }
}

#[test]
fn a_scaled_job_has_a_row() {
    let job = "apiVersion: keda.sh/v1alpha1\nkind: ScaledJob\nmetadata: {name: mail}
spec: {maxReplicaCount: 5, triggers: [{type: cron, metadata: {}}]}";
    let table = Repo::new(&[("job.yaml", job)]).run("inventory .").stdout;
    assert!(
        table.contains("ScaledJob mail") && table.contains("KEDA 0..5  cron"),
        "{table}"
    );
}

#[test]
fn a_release_has_a_row_in_each_cluster() {
    let repo = Repo::new(&[]);
    crate::support::write_chart(&repo, "charts/web", 1);
    for (cluster, maximum) in [("eu", 7), ("us", 9)] {
        let helm = format!("{{valuesObject: {{hpa: {{max: {maximum}}}}}}}");
        let application = crate::support::application("web", &helm).replace("in-cluster", cluster);
        repo.write(format!("{cluster}/app.yaml"), application);
    }
    let table = repo.run("inventory --output json .").stdout;
    assert!(table.contains("web) #2"), "{table}");
    assert_eq!(table.matches("HorizontalPodAutoscaler").count(), 2);
}

#[test]
fn all_adds_the_workloads_without_an_autoscaler() {
    let worker = DEPLOYMENT
        .replace("web", "worker")
        .replace("{cpu: 100m}", "{cpu: '0.5', memory: 1024Mi}");
    let replica_set = DEPLOYMENT.replace("kind: Deployment", "kind: ReplicaSet").replace(
        "{name: web,",
        "{name: web-1, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}],",
    );
    let patch =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: other}\nspec: {replicas: 2}";
    let repo = Repo::new(&[
        ("a/web.yaml", DEPLOYMENT),
        ("a/replica-set.yaml", &replica_set),
        ("b/hpa.yaml", HPA),
        ("c/worker.yaml", &worker),
        ("d/patch.yaml", patch),
    ]);
    insta::assert_snapshot!("all", repo.run("inventory --all .").stdout);
    let report = repo.run("inventory --all -o json .").json();
    assert_eq!(
        report["workloads"][1]["requests"],
        serde_json::json!({"cpu": "500m", "memory": "1Gi"})
    );
    assert_eq!(report["coverage"]["workloads"], 2);
    assert_eq!(report["coverage"]["autoscaled"], 1);
}

#[test]
fn a_piped_table_is_narrow_and_keeps_each_name_whole() {
    let unit =
        "clusters/production/europe-west/tenants/checkout/apps/payments-gateway/overlays/blue";
    let name = "payments-gateway-settlement-worker";
    let repo = Repo::new(&[(
        &format!("{unit}/all.yaml"),
        &format!("{HPA}---\n{VPA}").replace("web", name),
    )]);
    let table = repo.run("inventory .").stdout;
    assert!(table.lines().all(|line| line.len() <= 120), "{table}");
    assert!(table.contains(unit) && table.contains(name), "{table}");
}

#[test]
fn text_never_becomes_a_formula() {
    let hpa = HPA.replace("name: web}", "name: '=1+1;@SUM(A1)'}");
    let table = Repo::new(&[("-a/hpa.yaml", &hpa)])
        .run("inventory -o csv .")
        .stdout;
    assert_eq!(
        table.lines().nth(1),
        Some("'-a,,shop,Deployment,'=1+1;'@SUM(A1),,,,HorizontalPodAutoscaler,1,10,cpu,,,,")
    );
}

#[test]
fn releases_with_one_title_are_told_apart_by_their_values_files() {
    let repo = Repo::new(&[]);
    crate::support::write_chart(&repo, "charts/web", 1);
    for cluster in ["eu", "us"] {
        repo.write(format!("charts/web/{cluster}.yaml"), "hpa: {max: 7}\n");
        let helm = format!("{{valueFiles: [values.yaml, {cluster}.yaml]}}");
        let application = crate::support::application("web", &helm).replace("in-cluster", cluster);
        repo.write(format!("{cluster}/app.yaml"), application);
    }
    let table = repo.run("inventory .").stdout;
    assert!(
        table.contains("web) with eu.yaml") && table.contains("web) with us.yaml"),
        "{table}"
    );
}

#[test]
fn the_bounds_of_an_ignored_policy_are_not_listed() {
    let policies = "  resourcePolicy:
    containerPolicies:
      - {containerName: app, maxAllowed: {memory: 1Gi}}
      - {containerName: app, maxAllowed: {cpu: 111m}}
      - {containerName: '*', maxAllowed: {cpu: 222m}}
      - {containerName: '*', maxAllowed: {cpu: 333m}}
";
    let vpa = format!("{}{policies}", crate::support::VPA);
    let repo = Repo::new(&[("vpa.yaml", &vpa)]);
    let rows = repo.run("inventory --output json .").stdout;
    assert_eq!(
        ["1Gi", "111m", "222m", "333m"].map(|bound| rows.contains(bound)),
        [true, false, false, true]
    );
}
