//! Tests that each cluster of a large fleet gets the findings that it would get alone, and that a
//! search which reaches its bound says so.

use crate::support::{
    DEPLOYMENT, HPA, NOTHING, Repo, VPA, findings, helm_release, text, write_chart,
};

const CLUSTERS: usize = 300;
const LIMIT_RANGE: &str = "apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: shop}
spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}
";

/// Gives a repository of many clusters. Each cluster's HPA needs the default request of that
/// cluster's LimitRange, and only the last cluster has a VPA.
fn fleet(directory_of: impl Fn(usize) -> String) -> Repo {
    let repo = Repo::new(&[]);
    for cluster in (1..=CLUSTERS).map(&directory_of) {
        repo.write(
            format!("{cluster}/app/web.yaml"),
            format!("{HPA}---\n{}", DEPLOYMENT.replace("cpu: 100m", "")),
        );
        repo.write(format!("{cluster}/policy/limits.yaml"), LIMIT_RANGE);
    }
    repo.write(format!("{}/sizing/vpa.yaml", directory_of(CLUSTERS)), VPA);
    repo
}

#[track_caller]
fn assert_as_alone(repo: &Repo, last: &str) {
    assert_eq!(
        repo.found("."),
        [format!("hpa-conflict@{last}/sizing/vpa.yaml:9")]
    );
    assert_eq!(repo.found(last), repo.found("."));
    assert_eq!(repo.not_checked("."), NOTHING);
}

#[test]
fn the_last_of_many_clusters_is_checked_like_the_first() {
    assert_as_alone(
        &fleet(|number| format!("clusters/c{number:03}")),
        "clusters/c300",
    );
    assert_as_alone(
        &fleet(|number| format!("region{}/c{number:03}", number / 100)),
        "region3/c300",
    );
    let configured = fleet(|number| format!("c{number:03}"));
    let clusters: String = (1..=CLUSTERS)
        .map(|number| format!("- [c{number:03}]\n"))
        .collect();
    configured.write(".vpalint.yaml", format!("clusters:\n{clusters}"));
    assert_as_alone(&configured, "c300");
}

/// Each VPA lies in a unit that shares no object with the other clusters' workloads, so only its
/// directory tells which cluster it is in.
#[test]
fn more_clusters_than_one_search_may_compare_are_all_checked() {
    let repo = Repo::new(&[]);
    for number in 0..1100 {
        repo.write(
            format!("clusters/c{number}/app/web.yaml"),
            format!("{HPA}---\n{DEPLOYMENT}"),
        );
        repo.write(format!("clusters/c{number}/sizing/vpa.yaml"), VPA);
    }
    assert_eq!(repo.not_checked("."), NOTHING);
    assert_eq!(repo.found(".").len(), 1100);
}

#[test]
fn a_shared_autoscaler_meets_every_variant_of_its_workload() {
    let vpa = format!(
        "{VPA}  resourcePolicy: {{containerPolicies: [{{containerName: app, controlledResources: [memory]}}]}}\n"
    );
    let repo = Repo::new(&[("shared/vpa.yaml", &vpa)]);
    for number in 1..=CLUSTERS {
        let container = if number == CLUSTERS {
            "name: apq"
        } else {
            "name: app"
        };
        let deployment = DEPLOYMENT.replace("name: app", container);
        repo.write(
            format!("clusters/c{number:03}/web.yaml"),
            format!("{HPA}  minReplicas: 2\n---\n{deployment}"),
        );
    }
    let report = repo.report(".");
    let rules: Vec<&str> = findings(&report)
        .iter()
        .map(|finding| text(&finding["rule"]))
        .collect();
    assert!(
        rules.contains(&"container-not-found") && rules.contains(&"hpa-conflict"),
        "{rules:?}"
    );
    assert_eq!(report["summary"]["not_checked"], 0);
}

#[test]
fn each_cluster_takes_its_own_values() {
    let repo = Repo::new(&[]);
    write_chart(&repo, "charts/web", 2);
    for (cluster, minimum) in [("prod", 9), ("staging", 1)] {
        let values = format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: values, namespace: shop}}\ndata: {{values.yaml: 'hpa: {{min: {minimum}}}'}}"
        );
        repo.write(
            format!("clusters/{cluster}/apps/web.yaml"),
            helm_release("ConfigMap"),
        );
        repo.write(format!("clusters/{cluster}/config/values.yaml"), values);
    }
    let wrong_values = || {
        let report = repo.report(".");
        findings(&report)
            .iter()
            .map(|finding| text(&finding["related"][0]["file"]).to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(wrong_values(), ["clusters/prod/config/values.yaml"]);
    // The `clusters` of the config file win over what the folders suggest.
    repo.write(
        ".vpalint.yaml",
        "clusters: [[clusters/prod/apps, clusters/staging/config], [clusters/staging/apps]]",
    );
    assert_eq!(wrong_values(), NOTHING);
    assert_eq!(repo.not_checked("."), ["clusters/staging/apps/web.yaml:6"]);
}

fn matrix(tenants: usize, applications: usize, path: &str) -> String {
    let tenant = |number| {
        format!(
            "{{tenant: t{number}, min: '{}'}}",
            if number == tenants { 9 } else { 2 }
        )
    };
    let tenants: Vec<String> = (1..=tenants).map(tenant).collect();
    let applications: Vec<String> = (1..=applications)
        .map(|number| format!("{{app: a{number}}}"))
        .collect();
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: all, namespace: argocd}}
spec:
  generators: [{{matrix: {{generators: [{{list: {{elements: [{}]}}}}, {{list: {{elements: [{}]}}}}]}}}}]
  template:
    metadata: {{name: '{{{{tenant}}}}-{{{{app}}}}'}}
    spec:
      destination: {{namespace: '{{{{tenant}}}}', name: in-cluster}}
      source: {{{path}helm: {{parameters: [{{name: hpa.min, value: '{{{{min}}}}'}}]}}}}
",
        tenants.join(", "),
        applications.join(", ")
    )
}

#[test]
fn an_application_set_is_followed_to_its_end_or_says_where_it_stops() {
    let repo = Repo::new(&[("set.yaml", &matrix(40, 30, "path: charts/web, "))]);
    write_chart(&repo, "charts/web", 2);
    assert_eq!((repo.run(".").status, repo.not_checked(".").len()), (1, 0));
    repo.write("set.yaml", matrix(150, 150, ""));
    assert_eq!(repo.not_checked("."), ["set.yaml:3"]);
}

#[test]
fn a_search_that_reaches_its_bound_says_so() {
    let many = |template: &str, old: &str, count: usize| -> String {
        (0..count)
            .map(|number| {
                format!(
                    "---\n{}",
                    template.replace(old, &format!("name: other{number}"))
                )
            })
            .collect()
    };
    let workloads = |count| {
        many(
            &DEPLOYMENT.replace("app: web", "app: other"),
            "name: web",
            count,
        )
    };
    for (below, past) in [
        (
            many(LIMIT_RANGE, "name: defaults", 16),
            many(LIMIT_RANGE, "name: defaults", 17),
        ),
        (workloads(1000), workloads(1001)),
    ] {
        let not_checked =
            |others: &str| Repo::new(&[("a.yaml", VPA), ("b.yaml", others)]).not_checked(".");
        assert_eq!(
            (not_checked(&below), not_checked(&past)),
            (vec![], vec!["a.yaml:4".to_string()])
        );
    }
    let metric = "    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}\n";
    let with_metrics = |count| {
        Repo::new(&[("a.yaml", &format!("{HPA}{}", metric.repeat(count)))])
            .not_checked(".")
            .len()
    };
    assert_eq!([63, 64].map(with_metrics), [0, 1]);
}
