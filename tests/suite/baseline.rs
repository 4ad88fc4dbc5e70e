//! Tests `--baseline` and `--write-baseline`, which hide the findings that a repository already
//! has.

use crate::support::{HPA, NOTHING, Repo, Run, VPA, vpa, write_chart};

#[test]
fn entries_survive_moved_lines_and_let_new_findings_through() {
    let repo = Repo::new(&[("apps/vpa.yaml", &vpa("Auto")), ("ci/.keep", "")]);
    assert_eq!(repo.run("--write-baseline ci/baseline.json .").status, 0);
    repo.write("apps/vpa.yaml", format!("# moved\n\n{}", vpa("Auto")));
    assert_eq!(repo.found("--baseline ci/baseline.json ."), NOTHING);

    let mut from_below = repo.command("--fail-on info --baseline ../ci/baseline.json vpa.yaml");
    assert_eq!(
        Run::of(
            from_below
                .current_dir(repo.path.join("apps"))
                .output()
                .unwrap()
        )
        .status,
        0
    );

    repo.write(
        "apps/vpa.yaml",
        format!("{}---\n{}", vpa("Auto").replace("web", "api"), vpa("Auto")),
    );
    assert_eq!(
        repo.found("--baseline ci/baseline.json ."),
        ["update-mode-auto@apps/vpa.yaml:9"]
    );
}

/// This baseline is in format version 1, which every later release must be able to read.
const VERSION_1: &str = r#"{"version": 1, "findings": [{"file": "vpa.yaml", "rule": "hpa-conflict",
  "resource": "VerticalPodAutoscaler/shop/web", "path": "spec.updatePolicy.updateMode", "count": 1}]}"#;

#[test]
fn an_entry_covers_only_as_many_findings_as_it_counts() {
    let repo = Repo::new(&[
        ("vpa.yaml", VPA),
        ("hpa.yaml", HPA),
        ("baseline.json", VERSION_1),
    ]);
    assert_eq!(
        repo.report("--baseline baseline.json .")["summary"]["baselined"],
        1
    );
    assert_eq!(repo.found("--baseline baseline.json ."), NOTHING);
    repo.write("second.yaml", HPA.replacen("name: web", "name: second", 1));
    assert!(
        repo.found("--baseline baseline.json .")
            .contains(&"hpa-conflict@vpa.yaml:9".into())
    );
}

#[test]
fn an_unusable_baseline_is_trouble() {
    let repo = Repo::new(&[("newer.json", r#"{"version": 2}"#), ("other.json", "[]")]);
    repo.run("--baseline newer.json .")
        .assert_exits_with_2("format version 2");
    repo.run("--baseline other.json .")
        .assert_exits_with_2("other.json");
    repo.run("--baseline gone.json .")
        .assert_exits_with_2("gone.json");
}

#[test]
fn a_file_that_is_no_baseline_is_not_replaced() {
    let repo = Repo::new(&[("a.yaml", VPA), ("b.yaml", VPA), ("empty.json", "")]);
    repo.run("--write-baseline a.yaml b.yaml")
        .assert_exits_with_2("it is no baseline");
    assert_eq!(repo.read("a.yaml"), VPA);
    for _ in 0..2 {
        assert_eq!(repo.run("--write-baseline empty.json .").status, 0);
    }
}

#[test]
fn an_entry_for_a_guessed_release_holds_once_the_release_is_declared() {
    let repo = Repo::new(&[]);
    write_chart(&repo, "chart", 9);
    repo.run("--write-baseline baseline.json .");
    repo.write("deploy.sh", "helm install web ./chart --namespace shop\n");
    assert_eq!(repo.found("."), ["hpa-invalid@chart/values.yaml:4"]);
    assert_eq!(repo.found("--baseline baseline.json ."), NOTHING);

    // An entry for a declared release does not pass to another release.
    repo.run("--write-baseline baseline.json .");
    repo.write("deploy.sh", "helm install api ./chart --namespace shop\n");
    assert_eq!(
        repo.found("--baseline baseline.json ."),
        ["hpa-invalid@chart/values.yaml:4"]
    );
}
