//! Tests the fetching of what a kustomization names by a URL.

use super::site::Site;
use crate::support::{HPA, NOTHING, hpa_with_minimum, text};

const BASE: (&str, &str) = ("deploy/base/kustomization.yaml", "resources: [hpa.yaml]\n");

fn listing(url: &str) -> Site {
    Site::new(&[("kustomization.yaml", &format!("resources:\n  - '{url}'\n"))])
}

#[test]
fn every_form_of_a_base_is_split_as_kustomize_splits_it() {
    let forms = [
        (
            "github.com/o/r/a/b?ref=v1",
            "base https://github.com/o/r//a/b at v1",
        ),
        ("github.com:o/r", "base https://github.com/o/r"),
        (
            "https://github.com/o/r.git/a?version=v2&timeout=9",
            "base https://github.com/o/r.git//a at v2",
        ),
        (
            "git::https://git.example/g/sub/r//a?version=1&ref=x/y",
            "base https://git.example/g/sub/r//a at x/y",
        ),
        ("ssh://git@github.com/o/r/a", "base git@github.com:o/r//a"),
        (
            "git@git.example:g/sub/r.git/a",
            "base git@git.example:g/sub/r.git//a",
        ),
        (
            "ssh://git@git.example:2222/o/r//a",
            "base ssh://git@git.example:2222/o/r//a",
        ),
        (
            "https://dev.example/o/p/_git/r/a",
            "base https://dev.example/o/p/_git/r//a",
        ),
        (
            "https://github.com/o/r/releases/download/v1/all.yaml",
            "resource https://github.com/o/r/releases/download/v1/all.yaml",
        ),
    ];
    for (written, meant) in forms {
        let output = listing(written).fetch("--dry-run");
        assert!(
            output.starts_with(&format!("kustomization.yaml:2:5: {meant}: not cached")),
            "{output}"
        );
    }
}

#[test]
fn a_base_is_fetched_at_a_tag_a_commit_a_range_or_a_branch() {
    let site = Site::new(&[]);
    let first = site.push(
        "shop",
        &[BASE, ("deploy/base/hpa.yaml", &hpa_with_minimum(20))],
    );
    site.git("shop", "tag --annotate --message one v1.0.0");
    site.push("shop", &[("deploy/base/hpa.yaml", HPA)]);
    let use_base = |url: String| {
        site.repo
            .write("kustomization.yaml", format!("resources:\n  - {url}\n"));
        site.fetch("");
        site.found(".")
    };
    for revision in ["v1.0.0", &first, &first[..8], "refs/tags/v1.0.0", "1.x"] {
        let found = use_base(format!(
            "git@git.example:team/shop//deploy/base?ref={revision}"
        ));
        assert_eq!(found, ["hpa-invalid@kustomization.yaml:2"], "{revision}");
    }
    use_base("https://git.example/team/shop//deploy/base?ref=v1.0.0".into());
    assert_eq!(
        site.finding("hpa-invalid")["related"][0]["file"],
        "shop@v1.0.0/deploy/base/hpa.yaml"
    );
    site.take_calls();
    site.fetch("");
    assert_eq!(site.take_calls(), NOTHING);

    // Without a marker, the URL is first tried as a file.
    assert_eq!(
        use_base("https://git.example/team/shop/deploy/base?ref=main".into()),
        NOTHING
    );
    site.push("shop", &[("deploy/base/hpa.yaml", &hpa_with_minimum(30))]);
    assert_eq!(site.found("."), NOTHING);
    site.fetch("");
    assert_eq!(site.found("."), ["hpa-invalid@kustomization.yaml:2"]);
}

#[test]
fn an_overlay_is_blamed_for_what_it_patches_into_a_base() {
    let kustomization = "resources:
  - https://git.example/team/shop//deploy/base
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: '- {op: add, path: /spec/minReplicas, value: 20}'
";
    let site = Site::new(&[("kustomization.yaml", kustomization)]);
    site.push("shop", &[BASE, ("deploy/base/hpa.yaml", HPA)]);
    site.fetch("");
    assert_eq!(site.found("."), ["hpa-invalid@kustomization.yaml:5"]);
}

#[test]
fn files_patches_and_components_are_fetched() {
    let kustomization = "resources:
  - https://files.example/hpa.yaml
patches:
  - path: https://files.example/patch.yaml
components:
  - https://git.example/team/parts//named
";
    let patch = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web, namespace: shop}\nspec: {minReplicas: 3}\n";
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {part: named}\n";
    let site = Site::new(&[("kustomization.yaml", kustomization)]);
    site.served.write("files.example/hpa.yaml", HPA);
    site.served.write("files.example/patch.yaml", patch);
    site.push("parts", &[("named/kustomization.yaml", component)]);
    assert!(site.fetch("").ends_with("3 fetched, 0 cached, 0 failed.\n"));
    let rendered = site.run("render .").json();
    assert_eq!(rendered["."][0]["spec"]["minReplicas"], 3);
    assert_eq!(rendered["."][0]["metadata"]["annotations"]["part"], "named");
    assert_eq!(site.report(".")["summary"]["not_checked"], 0);
}

#[test]
fn each_overlay_of_a_base_gets_its_own_finding() {
    let overlay = "resources:\n  - https://git.example/team/shop//deploy/base\n";
    let site = Site::new(&[
        ("one/kustomization.yaml", overlay),
        ("two/kustomization.yaml", overlay),
    ]);
    let outer = (
        "deploy/base/kustomization.yaml",
        "resources: ['https://files.example/hpa.yaml']",
    );
    site.push("shop", &[outer]);
    site.served
        .write("files.example/hpa.yaml", hpa_with_minimum(20));
    site.fetch("");
    assert_eq!(
        site.found("."),
        [
            "hpa-invalid@one/kustomization.yaml:2",
            "hpa-invalid@two/kustomization.yaml:2"
        ]
    );
    assert_eq!(
        site.found("two/kustomization.yaml"),
        ["hpa-invalid@two/kustomization.yaml:2"]
    );
}

#[test]
fn bases_that_name_each_other_end_as_a_cycle() {
    let site = listing("https://git.example/team/one//a");
    site.push(
        "one",
        &[
            (
                "a/kustomization.yaml",
                "resources: [hpa.yaml, 'https://git.example/team/two//b']",
            ),
            ("a/hpa.yaml", HPA),
        ],
    );
    site.push(
        "two",
        &[(
            "b/kustomization.yaml",
            "resources: ['https://git.example/team/one//a']",
        )],
    );
    site.fetch("");
    assert_eq!(site.found("."), ["kustomize-broken@kustomization.yaml:2"]);
}

#[test]
fn a_base_reaches_nothing_outside_its_entry() {
    let site = listing("https://git.example/team/shop//base");
    let private = site.served.path.join("private.yaml");
    site.served
        .write("private.yaml", HPA.replace("web", "private"));
    let resources = format!(
        "resources: [inside.yaml, link.yaml, chain/private.yaml, '{}']",
        private.display()
    );
    site.push(
        "shop",
        &[("base/kustomization.yaml", &resources), ("hpa.yaml", HPA)],
    );
    let folder = site.served.path.join("git.example/team/shop/base");
    let links = [
        ("inside.yaml", "../hpa.yaml"),
        ("link.yaml", private.to_str().unwrap()),
        ("up", ".."),
        ("chain", "up/.."),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, folder.join(name)).unwrap();
    }
    site.push("shop", &[]);
    site.fetch("");
    let rendered = site.run("render .").stdout;
    assert!(
        rendered.contains("\"web\"") && !rendered.contains("private"),
        "{rendered}"
    );
    let files = site.cached_files();
    let base = site.repo.path.join(&files[0]).with_file_name("");
    assert!(
        base.join("up").is_symlink()
            && !base.join("chain").is_symlink()
            && !base.join("link.yaml").is_symlink()
    );
}

#[test]
fn submodules_are_fetched_under_the_same_policy() {
    let site = listing("https://git.example/team/shop//base");
    let commit = site.push("parts", &[("hpa.yaml", &hpa_with_minimum(20))]);
    site.push(
        "shop",
        &[("base/kustomization.yaml", "resources: [parts/hpa.yaml]")],
    );
    let declare = |url: &str| {
        site.git(
            "shop",
            &format!("update-index --add --cacheinfo 160000,{commit},base/parts"),
        );
        site.push(
            "shop",
            &[(
                ".gitmodules",
                &format!("[submodule \"parts\"]\npath = base/parts\nurl = {url}\n"),
            )],
        );
    };
    declare("https://other.example/parts");
    site.run("fetch --only-host git.example")
        .assert_exits_with_2("the submodule `base/parts`: refused");
    assert!(!site.take_calls().concat().contains("other.example"));
    assert_eq!(site.cached_files(), NOTHING);

    declare("../parts");
    site.fetch("--only-host git.example");
    assert_eq!(site.found("."), ["hpa-invalid@kustomization.yaml:2"]);
}

#[test]
fn a_path_or_a_revision_that_is_not_there_is_a_failure() {
    let failures = [
        ("//nowhere", "has no `nowhere`"),
        ("//deploy/base?ref=gone", "no branch or tag `gone`"),
    ];
    for (end, complaint) in failures {
        let site = listing(&format!("https://git.example/team/shop{end}"));
        site.push("shop", &[BASE]);
        site.run("fetch").assert_exits_with_2(complaint);
        assert!(text(&site.finding("not-checked")["message"]).contains("not fetched"));
    }
}
