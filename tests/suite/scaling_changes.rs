//! Tests `vpalint inventory --new-since`, which lists what a change does to scaling.

use serde_json::{Value, json};

use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, application, text, vpa, write_chart};

/// Gives each changed field of the only row as `field: before -> after`.
fn fields(report: &Value) -> Vec<String> {
    let [change] = &report["changes"].as_array().unwrap()[..] else {
        panic!("not one row: {report}");
    };
    let fields = change["fields"].as_array().unwrap().iter();
    fields
        .map(|field| {
            format!(
                "{}: {} -> {}",
                text(&field["field"]),
                field["before"],
                field["after"]
            )
            .replace('"', "")
        })
        .collect()
}

fn changes(repo: &Repo) -> Value {
    repo.run("inventory --new-since HEAD --output json").json()
}

fn scaled_app() -> Repo {
    Repo::new(&[("app/web.yaml", DEPLOYMENT), ("app/hpa.yaml", HPA)]).committed()
}

#[test]
fn a_new_maximum_moves_the_requested_total() {
    let repo = scaled_app();
    repo.write(
        "app/hpa.yaml",
        HPA.replace(": 10", ": 25").replace("70", "60"),
    );
    assert_eq!(
        fields(&changes(&repo)),
        [
            "maxReplicas: 10 -> 25",
            "cpu target: 70% -> 60%",
            "cpu at maximum: 1 -> 2500m"
        ]
    );
    insta::assert_snapshot!("table", repo.run("inventory --new-since HEAD").stdout);
    insta::assert_snapshot!(
        "markdown",
        repo.run("inventory --new-since HEAD -o markdown").stdout
    );
}

#[test]
fn a_vpa_is_added_in_another_directory() {
    let repo = scaled_app();
    let bounds = "  resourcePolicy: {containerPolicies: [{containerName: '*', maxAllowed: {memory: 2048Mi}}]}";
    repo.write("all-vpas/web.yaml", vpa("Initial") + bounds);
    assert_eq!(
        fields(&changes(&repo)),
        [
            "VPA mode: null -> Initial",
            "VPA controls: null -> cpu,memory",
            "VPA maxAllowed memory: null -> 2Gi"
        ]
    );
}

#[test]
fn a_removed_scaler_leaves_the_stated_replicas() {
    let repo = scaled_app();
    std::fs::remove_file(repo.path.join("app/hpa.yaml")).unwrap();
    let fields = fields(&changes(&repo));
    for field in [
        "replicas: null -> 1",
        "scaler: HPA -> null",
        "cpu at maximum: 1 -> 100m",
    ] {
        assert!(fields.contains(&field.to_string()), "{fields:?}");
    }
}

#[test]
fn another_spelling_or_place_changes_nothing() {
    let repo = scaled_app();
    std::fs::remove_dir_all(repo.path.join("app")).unwrap();
    let workload = DEPLOYMENT
        .replace("100m", "0.1")
        .replace("image: app", "image: app:2");
    repo.write(
        "moved/all.yaml",
        format!("{workload}---\n{HPA}  minReplicas: 1\n"),
    );
    assert_eq!(changes(&repo)["changes"], json!([]));
}

#[test]
fn one_edit_of_a_base_is_one_row() {
    let repo = Repo::new(&[
        ("base/web.yaml", DEPLOYMENT),
        ("base/hpa.yaml", HPA),
        ("base/kustomization.yaml", "resources: [web.yaml, hpa.yaml]"),
    ]);
    for number in 1..=40 {
        let overlay = format!(
            "resources: [../../base]\nnamePrefix: t{number}-\nnamespace: t{number}\npatches:
- target: {{kind: HorizontalPodAutoscaler}}
  patch: |
    - {{op: replace, path: /spec/maxReplicas, value: {number}}}"
        );
        repo.write(format!("tenants/t{number}/kustomization.yaml"), overlay);
    }
    let repo = repo.committed();
    repo.write("base/web.yaml", DEPLOYMENT.replace("100m", "200m"));
    let report = changes(&repo);
    assert_eq!(
        fields(&report),
        [
            "cpu request of app: 100m -> 200m",
            "cpu at minimum: 100m -> 200m",
            "cpu at maximum: 100m..4 -> 200m..8"
        ]
    );
    assert_eq!(report["changes"][0]["units"].as_array().unwrap().len(), 40);
}

#[test]
fn a_default_of_a_chart_reaches_only_the_clusters_that_keep_it() {
    let repo = Repo::new(&[]);
    write_chart(&repo, "charts/web", 1);
    for (cluster, helm) in [
        ("eu", "{}"),
        ("us", "{}"),
        ("asia", "{valuesObject: {hpa: {min: 2}}}"),
    ] {
        repo.write(
            format!("{cluster}/app.yaml"),
            application("web", helm).replace("in-cluster", cluster),
        );
    }
    let repo = repo.committed();
    write_chart(&repo, "charts/web", 3);
    let report = changes(&repo);
    assert_eq!(fields(&report), ["minReplicas: 1 -> 3"]);
    assert_eq!(report["changes"][0]["clusters"], json!(["eu", "us"]));
}

#[test]
fn a_trigger_shows_its_target_and_never_its_login() {
    let scaler = |length: u32, password: &str| {
        format!(
            "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: web}}\nspec:
  scaleTargetRef: {{name: web}}
  triggers: [{{type: redis, metadata: {{listLength: '{length}', password: '{password}'}}}}]"
        )
    };
    let repo = Repo::new(&[("scaler.yaml", &scaler(5, "1234"))]).committed();
    repo.write("scaler.yaml", scaler(50, "5678"));
    assert_eq!(
        fields(&changes(&repo)),
        ["redis trigger listLength: 5 -> 50"]
    );
}

#[test]
fn a_workload_without_an_autoscaler_needs_all() {
    let repo = Repo::new(&[("web.yaml", DEPLOYMENT)]).committed();
    repo.write("web.yaml", DEPLOYMENT.replace("100m", "1"));
    assert_eq!(changes(&repo)["changes"], json!([]));
    assert_eq!(changes(&repo)["without_autoscaler"], 1);
    let all = repo.run("inventory --all --new-since HEAD -o json").json();
    assert_eq!(fields(&all)[0], "cpu request of app: 100m -> 1");
}

#[test]
fn a_broken_file_removes_no_workload() {
    let repo = scaled_app();
    repo.write("app/hpa.yaml", HPA.replace("spec:", "spec: ["));
    let run = repo.run("inventory --new-since HEAD -o json");
    assert_eq!(run.status, 1, "{run:?}");
    assert_eq!(run.json()["changes"], json!([]));
    assert_eq!(run.json()["not_compared"], 1);
    repo.run("inventory --new-since nowhere")
        .assert_exits_with_2("no such commit");
}

#[test]
fn text_stays_text_in_markdown() {
    let repo = Repo::new(&[("README.md", "")]).committed();
    repo.write(
        "hpa.yaml",
        HPA.replace("name: web}", "name: 'a|b`<img>@me'}"),
    );
    let markdown = repo.run("inventory --new-since HEAD -o markdown").stdout;
    let events = pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES);
    let mut codes = Vec::new();
    let mut tags = Vec::new();
    for event in events {
        match event {
            pulldown_cmark::Event::Code(code) => codes.push(code.to_string()),
            pulldown_cmark::Event::InlineHtml(tag) if &*tag != "<br>" => tags.push(tag.to_string()),
            _ => {}
        }
    }
    assert_eq!(codes[0], "Deployment shop/a|b`<img>@me");
    assert_eq!(tags, NOTHING);
}

#[test]
fn a_given_path_may_have_been_deleted() {
    let repo = scaled_app();
    std::fs::remove_dir_all(repo.path.join("app")).unwrap();
    let run = repo.run("inventory --new-since HEAD -o json app");
    assert_eq!(run.status, 0, "{run:?}");
    assert_eq!(run.json()["changes"][0]["change"], "removed");
    assert_eq!(repo.run("inventory --new-since HEAD typo").status, 2);
}

#[test]
fn each_name_stands_beside_its_own_overlay() {
    let repo = Repo::new(&[
        ("base/all.yaml", HPA),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        ("a/kustomization.yaml", "resources: [../base]\nnamespace: z"),
        ("z/kustomization.yaml", "resources: [../base]\nnamespace: a"),
    ])
    .committed();
    repo.write("base/all.yaml", HPA.replace(": 10", ": 25"));
    let table = repo.run("inventory --new-since HEAD").stdout;
    assert!(
        table.contains("a/web  z") && table.contains("z/web  a"),
        "{table}"
    );
}
