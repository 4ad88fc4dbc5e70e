//! Tests `vpalint inventory`, which lists the autoscalers of each workload.

use crate::support::{HPA, Repo, VPA};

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
