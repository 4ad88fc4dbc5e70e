//! Tests the command line: its exit statuses, the input that it chooses, its errors for wrong
//! calls, and kubeconform's spellings.

use crate::support::{HPA, NOTHING, Repo, VPA, places, vpa};

#[test]
fn the_exit_status_follows_fail_on() {
    let repo = Repo::new(&[("vpa.yaml", VPA), ("hpa.yaml", HPA)]);
    assert_eq!(repo.run(".").status, 0);
    assert_eq!(repo.run("--fail-on warning .").status, 1);
    repo.write("vpa.yaml", vpa("Off"));
    assert_eq!(repo.run(".").status, 1);
}

#[test]
fn what_is_hidden_is_counted_and_what_fails_is_shown() {
    let repo = Repo::new(&[("vpa.yaml", VPA)]);
    assert_eq!(
        repo.run(".").stdout,
        "Checked 1 resource: no problems (1 hidden by --min-severity).\n"
    );
    assert_eq!(
        repo.found("--fail-on info ."),
        ["target-not-found@vpa.yaml:7"]
    );
}

#[test]
fn with_no_path_it_reads_a_pipe_or_else_the_directory() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("Off"))]);
    assert_eq!(repo.found(""), ["yaml-boolean-mode@vpa.yaml:9"]);
    assert_eq!(
        places(&repo.pipe("-o json", vpa("Auto")).json()),
        ["update-mode-auto@stdin:9"]
    );
    let empty = repo.pipe("", "");
    assert!(
        empty.status == 1 && empty.stdout.contains("vpalint ."),
        "{empty:?}"
    );
}

#[test]
fn a_run_without_an_autoscaler_says_so() {
    let repo = Repo::new(&[("values.yaml", "a: [\n"), ("package.json", "{}")]);
    assert_eq!(repo.run(".").stdout, "No autoscaler found.\n");
    assert_eq!(repo.run("-o json .").stderr, "No autoscaler found.\n");
}

#[test]
fn a_missing_path_is_trouble_and_the_rest_is_checked() {
    let run = Repo::new(&[("vpa.yaml", &vpa("Off"))]).run("-o json gone.yaml vpa.yaml");
    run.assert_exits_with_2("gone.yaml");
    assert_eq!(places(&run.json()), ["yaml-boolean-mode@vpa.yaml:9"]);
}

#[test]
fn wrong_calls_name_their_cause() {
    let repo = Repo::new(&[("vpa.yaml", VPA)]);
    repo.run("--vpa-version 1.8 .")
        .assert_exits_with_2("1.0 to 1.7");
    repo.run("--feature-gates Inplace=true .")
        .assert_exits_with_2("did you mean `InPlace`?");
    repo.run("--feature-gates InPlace .")
        .assert_exits_with_2("Name=true");
    repo.run("--schema-location https://example.com/x.json .")
        .assert_exits_with_2("vpalint fetch");
    repo.run("--crds vpa.yaml .")
        .assert_exits_with_2("holds no");
    repo.run("--ignore-filename-pattern ( .")
        .assert_exits_with_2("unclosed group");
    repo.run("--vpa-version 1.4 inventory")
        .assert_exits_with_2("options go after the command");
    repo.run("--unsafe-fixes .")
        .assert_exits_with_2("--fix or --diff");
}

#[test]
fn gitignore_holds_unless_turned_off() {
    let repo = Repo::new(&[(".gitignore", "build/\n"), ("build/vpa.yaml", &vpa("Off"))]);
    assert_eq!(repo.found("."), NOTHING);
    assert_eq!(repo.found("--no-ignore .").len(), 1);
    assert_eq!(repo.found("build/vpa.yaml").len(), 1);
}

#[test]
fn stdin_filename_checks_a_buffer_within_its_project() {
    let repo = Repo::new(&[("vpa.yaml", &vpa("\"Off\"")), ("hpa.yaml", HPA)]);
    assert_eq!(
        places(&repo.pipe("-o json --stdin-filename vpa.yaml", VPA).json()),
        ["hpa-conflict@vpa.yaml:9"]
    );
}

#[test]
fn a_kubeconform_command_line_works() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";
    let repo = Repo::new(&[
        ("a.yaml", &vpa("Initial")),
        ("b.yaml", secret),
        ("c.yaml", widget),
        ("d.yaml", &vpa("x")),
    ]);
    let common = "-strict -summary=true -debug=false -n 2 -cache /none -insecure-skip-tls-verify \
                  -kubernetes-version master -schema-location default -output=text";
    let summary = |more: &str| {
        repo.run(&format!("{common} {more} ."))
            .stdout
            .lines()
            .last()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        summary(""),
        "Summary: 4 resources found in 4 files - Valid: 2, Invalid: 1, Errors: 1, Skipped: 0"
    );
    assert_eq!(
        summary("-ignore-missing-schemas -skip v1/Secret,Job -ignore-filename-pattern ^d"),
        "Summary: 3 resources found in 3 files - Valid: 1, Invalid: 0, Errors: 0, Skipped: 2"
    );
    assert!(summary("-reject Secret").contains("Errors: 2"));
    assert!(
        repo.run(&format!("{common} -verbose b.yaml"))
            .stdout
            .starts_with("b.yaml - Secret a is valid\n")
    );
    assert_eq!(
        repo.found("-schema-location default -exit-on-error ."),
        ["missing-schema@c.yaml:2"]
    );
    assert!(
        repo.pipe(common, secret)
            .stdout
            .starts_with("Summary: 1 resource found parsing stdin - Valid: 1,")
    );
}

#[test]
fn completions_and_the_man_page_cover_the_options() {
    for command in ["completions bash", "completions fish", "man"] {
        assert!(
            Repo::new(&[])
                .run(command)
                .stdout
                .replace('\\', "")
                .contains("write-baseline"),
            "{command}"
        );
    }
}

#[test]
fn what_is_hidden_is_counted_as_it_would_be_listed() {
    for case in ["cases/layout", "cases/workload", "example"] {
        let repo = Repo::of_testdata(case);
        let hidden = repo.report(".");
        let listed = repo.report("--min-severity info .");
        let info = crate::support::findings(&listed)
            .iter()
            .filter(|finding| finding["severity"] == "info" && finding["rule"] != "not-checked")
            .count();
        assert!(info > 0 && hidden["summary"]["hidden"] == info, "{case}");
        assert_eq!(hidden["summary"]["valid"], listed["summary"]["valid"]);
    }
}

#[test]
fn a_word_that_is_neither_a_path_nor_a_command_gets_a_suggestion() {
    let repo = Repo::new(&[("rule/vpa.yaml", VPA)]);
    for (word, meant) in [
        ("inventroy", "inventory"),
        ("rightsize", "vpa rightsize"),
        ("check .", "PATH"),
    ] {
        let run = repo.run(word);
        assert_eq!(run.status, 2);
        assert!(
            run.stderr
                .contains(&format!("did you mean `vpalint {meant}`?")),
            "{run:?}"
        );
    }
    assert!(!repo.run("rule").stderr.contains("did you mean"));
}
