//! Tests `--new-since`, which reports only the findings that a git revision does not have.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{
    HPA, NOTHING, Repo, Run, VPA, application, hpa_with_minimum, places, vpa, write_chart,
};

const CHART: (&str, &str) = ("web/Chart.yaml", "name: web\nversion: 1.0.0");

impl Repo {
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "protocol.file.allow=always",
        ]);
        // The environment is cleared, because the tests may run inside a git hook, and under any
        // user's git config.
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = git
            .args(arguments.split_whitespace())
            .current_dir(&self.path)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn committed(self) -> Repo {
        self.git("init");
        self.git("add --all");
        self.git("commit --allow-empty --message change");
        self
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path.join(from), self.path.join(to)).unwrap();
    }

    fn cloned(&self, options: &str) -> Repo {
        let clone = Repo::new(&[]);
        fs::remove_dir(clone.path.join(".git")).unwrap();
        clone.git(&format!(
            "clone {options} {} .",
            url::Url::from_file_path(&self.path).unwrap()
        ));
        clone
    }

    /// Asserts which findings are new since `HEAD`, and how many are old and how many are mended.
    #[track_caller]
    fn assert_since(&self, arguments: &str, new: &[&str], [old, mended]: [u64; 2]) {
        let report = self.report(&format!("--new-since HEAD {arguments}"));
        assert_eq!(places(&report), new);
        assert_eq!(
            [&report["summary"]["old"], &report["summary"]["mended"]],
            [old, mended]
        );
    }
}

fn named(name: &str, mode: &str) -> String {
    vpa(mode).replace("web", name)
}

#[cfg(unix)]
#[test]
fn a_finding_is_old_in_an_unchanged_file_that_a_filter_stores() {
    for start in [
        r"\000GITCRYPT\000",
        "version https://git-lfs.github.com/spec/v1",
    ] {
        let repo = Repo::new(&[
            (".gitattributes", "*.yaml filter=store\n"),
            ("store", &format!("printf '{start}'; cksum\n")),
            ("a.yaml", &named("a", "Off")),
            ("b.yaml", &named("b", "Initial")),
        ]);
        repo.git("init");
        let filter = "[filter \"store\"]\nclean = sh store\n";
        repo.write(".git/config", repo.read(".git/config") + filter);
        let repo = repo.committed();
        repo.assert_since(".", &NOTHING, [1, 0]);
        repo.write("b.yaml", named("b", "Off"));
        repo.assert_since(".", &["yaml-boolean-mode@b.yaml:9"], [1, 0]);
    }
}

#[test]
fn only_what_is_new_is_reported_and_fails() {
    let repo = Repo::new(&[
        ("a.yaml", &named("a", "Off")),
        ("b.yaml", &named("b", "Off")),
    ])
    .committed();
    let run = repo.run("--new-since HEAD .");
    assert_eq!(
        (run.status, run.stdout.trim()),
        (0, "Checked 2 resources: no new problems (2 old findings).")
    );
    assert_eq!(repo.report("--new-since HEAD .")["resources"], json!([]));
    assert!(
        !repo
            .run("--new-since HEAD -o tap .")
            .stdout
            .contains("not ok")
    );

    repo.write("b.yaml", named("b", "Initial"));
    repo.write("c.yaml", named("c", "Off"));
    repo.assert_since(".", &["yaml-boolean-mode@c.yaml:9"], [1, 1]);
    let run = repo.run("--new-since HEAD .");
    assert!(
        run.status == 1
            && run
                .stdout
                .contains("3 resources: 1 new error (1 old finding, 1 mended, "),
        "{run:?}"
    );
    assert_eq!(repo.report("--new-since HEAD .")["summary"]["invalid"], 1);
    assert!(repo.report(".")["summary"].get("old").is_none());

    assert_eq!(repo.run("--new-since HEAD --fix .").status, 0);
    assert_eq!(
        [repo.read("a.yaml"), repo.read("c.yaml")],
        [named("a", "Off"), named("c", "\"Off\"")]
    );
}

#[test]
fn a_finding_that_moved_is_old() {
    let repo = Repo::new(&[
        ("old/a.yaml", &named("a", "Off")),
        ("b.yaml", &named("b", "Initial")),
        ("c.yaml", &named("c", "Off")),
    ]);
    let repo = repo.committed();
    repo.rename("old", "new");
    repo.rename("new/a.yaml", "new/A.YML");
    repo.write(
        "new/A.YML",
        format!("# moved down\n{}", named("a", "Off")).replace('\n', "\r\n"),
    );
    for path in ["new", "new/A.YML"] {
        repo.assert_since(path, &[], [1, 0]);
    }
    repo.write(
        "b.yaml",
        [named("b", "Initial"), named("c", "Off")].join("---\n"),
    );
    repo.write("c.yaml", "");
    repo.assert_since(".", &[], [2, 0]);
    repo.write("new/A.YML", named("a", "Off"));
    let repo = repo.committed();
    repo.write("new/A.YML", named("renamed", "Off"));
    repo.assert_since(".", &[], [2, 0]);
}

#[test]
fn a_finding_in_a_patch_stays_old_when_its_object_is_renamed() {
    let repo = Repo::of_testdata("example").committed();
    for file in ["apps/web/base/vpa.yaml", "apps/web/prod/resize.yaml"] {
        repo.write(file, repo.read(file).replacen("name: web", "name: site", 1));
    }
    repo.assert_since(".", &[], [2, 0]);
}

#[test]
fn a_test_assertion_has_no_findings_until_it_becomes_a_manifest() {
    let step = (
        "00-step.yaml",
        "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n",
    );
    let repo = Repo::new(&[step, ("01-assert.yaml", &vpa("Never"))]).committed();
    repo.assert_since(".", &[], [0, 0]);
    repo.rename("01-assert.yaml", "vpa.yaml");
    repo.assert_since(".", &["schema@vpa.yaml:9"], [0, 0]);
}

#[test]
fn a_copy_another_value_and_the_same_mistake_elsewhere_are_new() {
    let repo = Repo::new(&[
        ("staging/vpa.yaml", &vpa("Sometimes")),
        ("prod/vpa.yaml", VPA),
    ])
    .committed();
    repo.write("dev/vpa.yaml", vpa("Sometimes"));
    repo.assert_since(".", &["schema@dev/vpa.yaml:9"], [1, 0]);
    fs::remove_dir_all(repo.path.join("dev")).unwrap();
    repo.write("staging/vpa.yaml", vpa("Never"));
    repo.assert_since(".", &["schema@staging/vpa.yaml:9"], [0, 1]);
    repo.write("staging/vpa.yaml", VPA);
    repo.write("prod/vpa.yaml", vpa("Sometimes"));
    repo.assert_since(".", &["schema@prod/vpa.yaml:9"], [0, 1]);
}

#[test]
fn a_patch_makes_a_finding_in_an_untouched_file() {
    let overlay = |metric: &str| {
        format!(
            "resources: [../base]\npatches:\n  - target: {{kind: HorizontalPodAutoscaler}}\n    patch: '- {{op: replace, path: /spec/metrics/0/resource/name, value: {metric}}}'"
        )
    };
    let memory_only = format!(
        "{VPA}  resourcePolicy: {{containerPolicies: [{{containerName: '*', controlledResources: [memory]}}]}}"
    );
    let repo = Repo::new(&[
        ("base/kustomization.yaml", "resources: [vpa.yaml, hpa.yaml]"),
        ("base/vpa.yaml", &memory_only),
        ("base/hpa.yaml", HPA),
        ("prod/kustomization.yaml", &overlay("cpu")),
        ("staging/kustomization.yaml", &overlay("cpu")),
    ]);
    let repo = repo.committed();
    repo.write("staging/kustomization.yaml", overlay("memory"));
    let new = repo.found("--new-since HEAD .");
    assert!(
        matches!(&new[..], [only] if only.starts_with("hpa-conflict@base/vpa.yaml")),
        "{new:?}"
    );

    let repo = repo.committed();
    repo.write(
        "dev/kustomization.yaml",
        overlay("memory") + "\nnamespace: dev",
    );
    repo.assert_since(".", &[], [1, 0]);
    repo.write("prod/kustomization.yaml", overlay("memory"));
    repo.assert_since(".", &[&new[0]], [0, 0]);
}

#[test]
fn a_values_file_makes_a_finding_in_an_untouched_template() {
    let template = vpa("{{ .Values.mode }}");
    let repo = Repo::new(&[
        CHART,
        ("web/values.yaml", "mode: Initial"),
        ("web/templates/vpa.yaml", &template),
    ])
    .committed();
    repo.write("off.yaml", "mode: \"Off\"");
    repo.assert_since(
        "--helm-values off.yaml web",
        &["yaml-boolean-mode@web/templates/vpa.yaml:9"],
        [0, 0],
    );
    repo.rename("off.yaml", "web/values.yaml");
    repo.assert_since(".", &["yaml-boolean-mode@web/templates/vpa.yaml:9"], [0, 0]);
    let repo = repo.committed();
    repo.rename("web", "chart");
    repo.assert_since(".", &[], [1, 0]);
}

#[test]
fn todays_settings_hold_for_both_sides() {
    let repo = Repo::new(&[("a.yaml", &vpa("Auto")), ("b.yaml", &named("b", "Off"))]).committed();
    repo.write("schemas/README", "");
    repo.write(CHART.0, CHART.1);
    let config =
        "rules: {update-mode-auto: error}\nschema-locations: [schemas]\nreleases: [{chart: web}]\n";
    repo.write(".vpalint.yaml", config);
    repo.assert_since(".", &[], [2, 0]);
    repo.run("--write-baseline known.json a.yaml");
    repo.assert_since("--baseline known.json .", &[], [1, 0]);
    let baselined = |arguments| repo.report(arguments)["summary"]["baselined"].clone();
    assert_eq!(
        baselined("--new-since HEAD --baseline known.json ."),
        baselined("--baseline known.json .")
    );
}

#[test]
fn ignored_files_and_submodules_are_on_both_sides() {
    let base = Repo::new(&[("vpa.yaml", &named("a", "Off"))]).committed();
    let repo = Repo::new(&[
        (".gitignore", "vendor"),
        ("app/vendor/vpa.yaml", &named("b", "Never")),
        ("app/kustomization.yaml", "resources: [vendor/vpa.yaml]"),
    ]);
    let repo = repo.committed();
    repo.git(&format!(
        "submodule add {} base",
        url::Url::from_file_path(&base.path).unwrap()
    ));
    let repo = repo.committed();
    repo.write("base/other.yaml", named("c", "Off"));
    repo.assert_since(".", &["yaml-boolean-mode@base/other.yaml:9"], [2, 0]);
}

#[cfg(unix)]
#[test]
fn links_and_odd_names_are_read_as_on_the_disk() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Repo::new(&[
        (
            "app/kustomization.yaml",
            "resources: [base, loop]\nnamespace: other",
        ),
        ("shared/kustomization.yaml", "resources: [vpa.txt]"),
        ("shared/vpa.txt", &vpa("Never")),
        ("data/b.txt", &named("b", "Off")),
    ]);
    for (target, link) in [
        ("../shared", "app/base"),
        ("loop", "app/loop"),
        ("../data/b.txt", "app/b.yaml"),
        ("absent", "c.yaml"),
    ] {
        std::os::unix::fs::symlink(target, repo.path.join(link)).unwrap();
    }
    let odd: &[u8] = if cfg!(target_os = "linux") {
        b"app/a \"\t\n\xff.yaml"
    } else {
        b"app/a \"\t\n.yaml"
    };
    repo.write(std::ffi::OsStr::from_bytes(odd), named("c", "Off"));
    let repo = repo.committed();
    let all = repo.found("app").len() as u64;
    assert!(all >= 3);
    repo.assert_since("app", &[], [all, 0]);
}

#[test]
fn the_checkout_and_the_index_are_left_alone() {
    let repo =
        Repo::new(&[("apps/a.yaml", &vpa("Off")), ("b.yaml", &named("b", "Off"))]).committed();
    repo.write("apps/a.yaml", vpa("Off"));
    let state = || {
        let files = ignore::WalkBuilder::new(&repo.path)
            .standard_filters(false)
            .sort_by_file_path(Ord::cmp)
            .build();
        files
            .map(Result::unwrap)
            .map(|entry| {
                (
                    entry.metadata().unwrap().modified().unwrap(),
                    entry.into_path(),
                )
            })
            .collect::<Vec<_>>()
    };
    let before = state();
    // git runs a hook with `GIT_DIR` set, so this run sets it too.
    let mut command = repo.command("--new-since HEAD -o json .");
    let output = command
        .current_dir(repo.path.join("apps"))
        .env("GIT_DIR", ".git")
        .output()
        .unwrap();
    assert_eq!(Run::of(output).json()["summary"]["old"], 1);
    assert_eq!(state(), before);
}

#[test]
fn what_cannot_be_compared_exits_2_and_says_what_to_do() {
    let repo = Repo::new(&[("a.yaml", VPA)]);
    repo.run("--new-since HEAD .")
        .assert_exits_with_2("run it in a clone");
    let repo = repo.committed();
    repo.write("a.yaml", vpa("Initial"));
    let repo = repo.committed();
    for revision in [
        "nowhere",
        "HEAD~2",
        "HEAD:a.yaml",
        "HEAD~1..HEAD",
        "^HEAD",
        "--output=x",
        "",
    ] {
        repo.run(&format!("--new-since={revision} ."))
            .assert_exits_with_2("git knows no such commit");
    }
    assert_eq!(repo.found("--new-since :/change ."), NOTHING);
    repo.cloned("--depth 1")
        .run("--new-since HEAD~1 .")
        .assert_exits_with_2("git fetch --unshallow");
    repo.git("config uploadpack.allowFilter true");
    let partial = repo.cloned("--filter blob:none");
    partial
        .run("--new-since HEAD~1 .")
        .assert_exits_with_2("run `git diff --stat HEAD~1`");
    partial.git("diff --stat HEAD~1");
    assert_eq!(partial.found("--new-since HEAD~1 ."), NOTHING);
    repo.pipe("--new-since HEAD", VPA)
        .assert_exits_with_2("standard input has no history");
    repo.run("--new-since HEAD --helm .")
        .assert_exits_with_2("cannot be used with");
    let without_git = repo
        .command("--new-since HEAD .")
        .env("PATH", "")
        .output()
        .unwrap();
    Run::of(without_git).assert_exits_with_2("cannot run `git`");
}

#[test]
fn another_wrong_number_is_new() {
    let with_minimum = |name, minimum| {
        application(
            name,
            &format!("{{parameters: [{{name: hpa.min, value: '{minimum}'}}]}}"),
        )
    };
    let repo = Repo::new(&[
        ("apps/a.yaml", &with_minimum("a", 9)),
        (
            "plain/hpa.yaml",
            &hpa_with_minimum(11).replace("web", "api"),
        ),
    ]);
    write_chart(&repo, "charts/web", 2);
    let repo = repo.committed();
    repo.assert_since(".", &[], [2, 0]);
    for minimum in [9, 50] {
        repo.write(
            "apps/b.yaml",
            with_minimum("b", minimum).replace("shop", "other"),
        );
        assert_eq!(repo.run("--new-since HEAD .").status, 1);
    }
    fs::remove_file(repo.path.join("apps/b.yaml")).unwrap();
    repo.write("plain/hpa.yaml", hpa_with_minimum(99).replace("web", "api"));
    assert_eq!(repo.run("--new-since HEAD .").status, 1);
}

#[test]
fn a_moved_submodule_keeps_its_findings_old() {
    let library = Repo::new(&[("vpa.yaml", &vpa("Never"))]).committed();
    let repo = Repo::new(&[]).committed();
    repo.git(&format!(
        "submodule add {} library",
        url::Url::from_file_path(&library.path).unwrap()
    ));
    let repo = repo.committed();
    repo.git("mv library vendored");
    repo.assert_since(".", &[], [1, 0]);
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_mended() {
    let repo = Repo::new(&[("mine/hpa.yaml", HPA), ("theirs/vpa.yaml", &vpa("Never"))]).committed();
    repo.git("sparse-checkout set mine");
    repo.assert_since(".", &[], [0, 0]);
    repo.write("mine/copy.yaml", vpa("Never"));
    repo.assert_since(".", &["schema@mine/copy.yaml:9"], [0, 0]);
}

#[test]
fn what_was_out_of_sight_before_is_still_counted() {
    let repo = Repo::new(&[(
        "kustomization.yaml",
        "resources: [https://example.com/base]",
    )])
    .committed();
    assert_eq!(
        repo.report("--new-since HEAD .")["summary"]["not_checked"],
        1
    );
}

#[test]
fn another_missing_path_is_new() {
    let repo = Repo::new(&[
        ("hpa.yaml", HPA),
        ("kustomization.yaml", "resources: [hpa.yaml, a.yaml]"),
    ])
    .committed();
    repo.write("kustomization.yaml", "resources: [hpa.yaml, b.yaml]");
    repo.assert_since(".", &["kustomize-broken@kustomization.yaml:1"], [0, 1]);
}
