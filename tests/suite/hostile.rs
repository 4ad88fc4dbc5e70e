//! Tests input that exceeds a limit or is made to hang vpalint. The other files of the repository
//! must still be checked.

use crate::support::{Repo, VPA, vpa};

fn repo() -> Repo {
    Repo::new(&[("z/vpa.yaml", &vpa("Off").replace("shop", "other"))])
}

#[track_caller]
fn assert_rules(repo: &Repo, wanted: &[&str]) {
    let found = repo.found(".");
    assert_eq!(
        found.last().map(String::as_str),
        Some("yaml-boolean-mode@z/vpa.yaml:9")
    );
    let mut rules: Vec<_> = found[..found.len() - 1]
        .iter()
        .map(|place| place.split('@').next().unwrap())
        .collect();
    rules.dedup();
    assert_eq!(rules, wanted);
}

#[test]
fn a_file_past_the_size_limit() {
    let repo = repo();
    std::fs::File::create(repo.path.join("a.yaml"))
        .unwrap()
        .set_len((256 << 20) + 1)
        .unwrap();
    assert_rules(&repo, &["input-limit"]);
}

#[test]
fn nesting_past_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (name, text, rule) in [
        (
            "a.yaml",
            format!("{VPA}x: {}", nested(255)),
            "unknown-field",
        ),
        (
            "a.yaml",
            format!("{VPA}x: {}", nested(100_000)),
            "input-limit",
        ),
        (
            "a.json",
            format!(r#"{{"kind": "ScaledObject", "x": {}}}"#, nested(100_000)),
            "input-limit",
        ),
    ] {
        let repo = repo();
        repo.write(name, text);
        assert_rules(&repo, &[rule]);
    }
}

fn chain(repo: &Repo, levels: usize, resources: impl Fn(usize) -> String) {
    for level in 0..levels {
        repo.write(format!("k{level}/kustomization.yaml"), resources(level + 1));
    }
    repo.write(
        format!("k{levels}/kustomization.yaml"),
        "resources: [vpa.yaml]",
    );
    repo.write(format!("k{levels}/vpa.yaml"), VPA);
}

#[test]
fn kustomizations_past_the_level_limit() {
    for (levels, wanted) in [
        (63, &[][..]),
        (64, &["input-limit"]),
        (500, &["input-limit"]),
    ] {
        let repo = repo();
        chain(&repo, levels, |next| format!("resources: [../k{next}]"));
        assert_rules(&repo, wanted);
    }
}

#[test]
fn diamonds_that_double_at_each_level() {
    let repo = repo();
    chain(&repo, 50, |next| {
        format!("resources: [../k{next}, ../k{next}]")
    });
    repo.write(".vpalint.yaml", "rules: {kustomize-broken: off}");
    assert_rules(&repo, &["input-limit"]);
}

#[test]
fn a_cycle_of_kustomizations_loses_nothing() {
    let repo = repo();
    repo.write("a/kustomization.yaml", "resources: [../b, .]");
    repo.write("b/kustomization.yaml", "resources: [../a, vpa.yaml]");
    repo.write("b/vpa.yaml", vpa("Auto"));
    assert_rules(&repo, &["kustomize-broken", "update-mode-auto"]);
}

#[test]
fn a_costly_cel_rule_or_pattern() {
    let crd = crate::rules::catalogue()
        .into_iter()
        .find(|rule| rule["id"] == "cel")
        .unwrap();
    let list = format!("{:?}", (0..100).collect::<Vec<_>>());
    let nested = ["a", "b", "c", "d", "e", "f"]
        .iter()
        .fold("true".into(), |inner: String, variable| {
            format!("{list}.all({variable}, {inner})")
        });
    let costly =
        crate::support::text(&crd["passing"]).replace("self % 2 == 1", &format!("'{nested}'"));
    let pattern = "            text: {type: string, pattern: '^(a+)+$'}\n            replicas:\n";
    let repo = repo();
    repo.write(
        "a.yaml",
        costly.replacen("            replicas:\n", pattern, 1)
            + &format!("text: {}b\n", "a".repeat(5000)),
    );
    assert_rules(&repo, &["schema"]);
}

#[cfg(target_os = "linux")]
#[test]
fn link_loops_fifos_and_names_that_are_not_text() {
    use std::os::unix::ffi::OsStrExt;
    let repo = repo();
    repo.write(
        "a/kustomization.yaml",
        "resources: [pipe.yaml, loop, self.yaml]",
    );
    std::os::unix::fs::symlink(".", repo.path.join("a/loop")).unwrap();
    std::os::unix::fs::symlink("self.yaml", repo.path.join("a/self.yaml")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(repo.path.join("a/pipe.yaml"))
            .status()
            .unwrap()
            .success()
    );
    repo.write(std::ffi::OsStr::from_bytes(b"b/caf\xe9.yaml"), vpa("Auto"));
    assert_rules(&repo, &["update-mode-auto"]);
    repo.run("a/pipe.yaml")
        .assert_exits_with_2("not a regular file");
}

#[test]
fn a_closed_output_pipe_keeps_the_exit_status() {
    let repo = repo();
    repo.write(
        "a.yaml",
        (0..500)
            .map(|number| vpa("Off").replace("web", &format!("web{number}")) + "---\n")
            .collect::<String>(),
    );
    for format in ["pretty", "json", "junit"] {
        let mut child = repo.command(&format!("-o {format} .")).spawn().unwrap();
        // Dropping the reading end closes the pipe.
        child.stdout = None;
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    }
}

#[test]
fn a_map_of_very_many_unknown_keys() {
    let keys: String = (0..20_000)
        .map(|number| format!("k{number}: 1\n"))
        .collect();
    assert_eq!(
        Repo::new(&[("a.yaml", &format!("{VPA}{keys}"))])
            .found(".")
            .len(),
        1000
    );
}

#[test]
fn a_schema_branch_that_is_no_schema() {
    let crd = crate::rules::catalogue()
        .into_iter()
        .find(|rule| rule["id"] == "cel")
        .unwrap();
    for place in ["        openAPIV3Schema:\n", "            replicas:\n"] {
        let indent = " ".repeat(place.len() - place.trim_start().len() + 2);
        let repo = repo();
        let branch = format!("{place}{indent}oneOf: [{{properties: {{replicas: b}}}}]\n");
        repo.write(
            "a.yaml",
            crate::support::text(&crd["passing"]).replacen(place, &branch, 1),
        );
        assert_rules(&repo, &["schema"]);
    }
}

#[test]
fn aliases_are_limited_by_their_bytes_too() {
    let text = format!(
        "{VPA}a: &a {}\nb: [{}]\n",
        "x".repeat(1 << 20),
        "*a, ".repeat(17)
    );
    let report = Repo::new(&[("a.yaml", &text)]).report(".");
    assert_eq!(report["findings"][0]["rule"], "input-limit");
}
