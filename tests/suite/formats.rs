//! Tests the report formats that `--output` chooses. The Markdown format has its tests in
//! `markdown.rs`.

use crate::support::{HPA, Repo, VPA, vpa};

#[test]
fn each_format_is_pinned() {
    let repo = Repo::of_testdata("example");
    for format in ["pretty", "text", "json", "junit", "tap", "github", "gitlab"] {
        insta::assert_snapshot!(format, repo.run(&format!("--output {format} .")).stdout);
    }
    insta::assert_snapshot!(
        "sarif",
        format!(
            "{:#}",
            repo.run("--output sarif .").json()["runs"][0]["results"]
        )
    );
}

#[test]
fn fingerprints_survive_moved_lines_and_differ_between_findings() {
    let repo = Repo::new(&[
        ("vpa.yaml", VPA),
        ("a.yaml", HPA),
        ("b.yaml", &HPA.replacen("name: web", "name: b", 1)),
    ]);
    let fingerprints = || {
        let issues = repo.run("--output gitlab .").json();
        issues
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["fingerprint"].to_string())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = fingerprints();
    repo.write("vpa.yaml", format!("# moved\n{VPA}"));
    assert_eq!((before.len(), &before), (3, &fingerprints()));
}

#[test]
fn a_warning_fails_its_test_case_only_under_fail_on() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("Auto"))]);
    assert!(!repo.run("-o tap .").stdout.contains("not ok"));
    assert!(
        repo.run("-o tap --fail-on warning .")
            .stdout
            .contains("not ok 1")
    );
    assert!(
        repo.run("-o junit --fail-on warning .")
            .stdout
            .contains("<failure")
    );
}

#[test]
fn colour_is_for_terminals() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("Auto"))]);
    assert!(!repo.run(".").stdout.contains('\u{1b}'));
    assert!(repo.run("--color always .").stdout.contains('\u{1b}'));
}

#[test]
fn a_long_line_is_shown_only_around_its_label() {
    let json: serde_json::Value =
        serde_yaml::from_str(&vpa("Auto").replace("web", &"w".repeat(250))).unwrap();
    let shown = Repo::new(&[("vpa.json", &json.to_string())])
        .run(".")
        .stdout;
    assert!(
        shown.contains("\"Auto\"") && shown.lines().all(|line| line.len() < 200),
        "{shown}"
    );
}

#[cfg(unix)]
#[test]
fn hostile_names_and_values_stay_text() {
    let value = r#""\e[2J\n::error::x\r]]><a> ##[error] # TODO \0\u202e\x9b\uffff""#;
    let manifest = vpa(value).replace("name: web", &format!("name: {value}"));
    let repo = Repo::new(&[
        ("::stop-commands::\u{1b}[2J\n<&.yaml", &manifest),
        ("raw.yaml", &vpa("\u{1b}[2J")),
    ]);
    for format in ["pretty", "text", "junit", "tap", "github"] {
        let run = repo.run(&format!("--verbose --output {format} ."));
        let shown = run.stdout + &run.stderr;
        assert!(shown.contains("[2J"), "{format}: {shown}");
        assert!(
            !shown.contains(['\u{1b}', '\r', '\0', '\u{202e}', '\u{9b}', '\u{ffff}']),
            "{format}: {shown}"
        );
        assert!(!shown.contains("##["), "{format}: {shown}");
        let is_own = |line: &str| format == "github" && line.starts_with("::error file=");
        assert!(
            shown
                .lines()
                .all(|line| !line.trim_start().starts_with("::") || is_own(line)),
            "{format}: {shown}"
        );
        assert!(format != "junit" || !shown.contains("<a>"), "{shown}");
        assert!(
            format != "tap"
                || !shown
                    .lines()
                    .any(|line| line.starts_with("not ok") && line.contains(" # TODO")),
            "{shown}"
        );
    }
    for format in ["json", "sarif", "gitlab"] {
        let run = repo.run(&format!("--output {format} ."));
        assert!(run.json().to_string().contains(r"\u001b[2J"), "{format}");
        assert!(
            !run.stdout.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !run.stdout.contains("##["),
            "{format}"
        );
    }
    assert!(!repo.run("inventory .").stdout.contains('\u{1b}'));
}

#[test]
fn code_hosts_get_paths_from_the_top_of_the_repository() {
    let repo = Repo::new(&[("apps/web/vpa.yaml", &crate::support::vpa("Auto"))]);
    for format in ["github", "gitlab", "sarif"] {
        let from = |directory| {
            repo.command(&format!("-o {format} ."))
                .current_dir(repo.path.join(directory))
                .output()
        };
        let [top, below] = [".", "apps/web"]
            .map(|directory| String::from_utf8(from(directory).unwrap().stdout).unwrap());
        assert!(
            below.contains("apps/web/vpa.yaml") && (format == "github" || top == below),
            "{below}"
        );
    }
}

#[test]
fn sarif_keeps_the_gravest_results_that_code_scanning_takes() {
    let repo = Repo::new(&[("z.yaml", &crate::support::vpa("'{0}'"))]);
    let needless = "# vpalint: ignore[hpa-conflict]\na: 1\n".repeat(1000);
    for file in 0..25 {
        repo.write(
            format!("{file}.yaml"),
            format!("{}---\n{needless}", crate::support::DEPLOYMENT),
        );
    }
    let report = repo.run("--output sarif --min-severity info .").json();
    let run = &report["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert_eq!(results[0]["level"], "error");
    assert!(
        results[0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("{{0}}")
    );
    let note = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(note.as_str().unwrap().contains("are left out"), "{note}");
}
