//! Tests that input which vpalint cannot read gives an error or a `not-checked` finding, unless the
//! input has nothing to do with autoscalers.

use crate::support::{
    DEPLOYMENT, HPA, NOTHING, Repo, VPA, application, findings, helm_release, hpa_with_minimum,
    write_chart,
};

const BROKEN: &str = "a:\n  b: 1\n c: 2\n";
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

fn with_chart(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(&[]);
    write_chart(&repo, "charts/web", 2);
    for (name, text) in files {
        repo.write(name, text);
    }
    repo
}

#[track_caller]
fn assert_error(repo: &Repo, place: &str) {
    assert_eq!(
        (repo.found("."), repo.run(".").status),
        (vec![place.to_string()], 1)
    );
}

fn packed(files: &[(String, String)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_document_that_ends_early_is_an_error() {
    let repo = Repo::new(&[("hpa.yaml", &format!(" {HPA}"))]);
    assert_error(&repo, "yaml-syntax@hpa.yaml:1");
    assert_eq!(findings(&repo.report("."))[0]["rejected"], true);
    // kubectl applies the text before the stray line, so this object is not rejected.
    let indented: String = HPA.lines().map(|line| format!("  {line}\n")).collect();
    repo.write("hpa.yaml", indented + "status: {}\n");
    assert_error(&repo, "yaml-syntax@hpa.yaml:1");
    assert_eq!(findings(&repo.report("."))[0]["rejected"], false);
    repo.write("hpa.yaml", format!("{HPA}...\n# The end.\n"));
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn helm_trims_the_indentation_of_a_templates_first_line() {
    let repo = with_chart(&[(
        "charts/web/templates/hpa.yaml",
        &format!(" {}", hpa_with_minimum(11)),
    )]);
    repo.write("charts/web/values.yaml", "");
    assert_error(&repo, "hpa-invalid@charts/web/templates/hpa.yaml:8");
}

#[test]
fn a_broken_part_of_a_release_is_an_error_at_its_line() {
    for file in [
        "Chart.yaml",
        "requirements.yaml",
        "values.yaml",
        "values-prod.yaml",
        "charts/sub/Chart.yaml",
    ] {
        let file = format!("charts/web/{file}");
        assert_error(
            &with_chart(&[(&file, BROKEN)]),
            &format!("yaml-syntax@{file}:3"),
        );
    }
    assert_error(
        &with_chart(&[("charts/web/values.yaml", "- a")]),
        "yaml-syntax@charts/web/values.yaml:1",
    );
    let helper = (
        "charts/web/templates/_helpers.tpl",
        "\n{{ define \"name\" }}{{ if }}{{ end }}",
    );
    assert_error(
        &with_chart(&[helper]),
        "chart-render-failed@charts/web/templates/_helpers.tpl:2",
    );

    let by_file = application("web", "{valueFiles: [../../prod.yaml]}");
    assert_error(
        &with_chart(&[("app.yaml", &by_file), ("prod.yaml", BROKEN)]),
        "yaml-syntax@prod.yaml:3",
    );
    let inline = application("web", &format!("{{values: {BROKEN:?}}}"));
    assert_error(
        &with_chart(&[("app.yaml", &inline)]),
        "yaml-syntax@app.yaml:6",
    );
    let overrides = ("charts/web/.argocd-source.yaml", BROKEN);
    assert_error(
        &with_chart(&[("app.yaml", &application("web", "{}")), overrides]),
        "yaml-syntax@charts/web/.argocd-source.yaml:3",
    );
}

#[test]
fn a_broken_part_of_a_root_is_an_error_at_its_line() {
    let root = |kustomization: &str, other: &str| {
        Repo::new(&[
            ("base/hpa.yaml", HPA),
            ("base/kustomization.yaml", "resources: [hpa.yaml]"),
            ("prod/kustomization.yaml", kustomization),
            ("prod/other.yaml", other),
        ])
    };
    for kustomization in [
        "resources: [../base]\n a: 1",
        "namespace: a\nresource: [../base]",
        "bases: [../base]\npatches: {}",
    ] {
        assert_error(
            &root(kustomization, ""),
            "kustomize-broken@prod/kustomization.yaml:2",
        );
    }
    for entry in [
        "patches: [{path: other.yaml}]",
        "replacements: [{path: other.yaml}]",
        "bases: [other.yaml]",
        "configurations: [other.yaml]",
    ] {
        assert_error(
            &root(&format!("resources: [../base]\n{entry}"), BROKEN),
            "yaml-syntax@prod/other.yaml:3",
        );
    }
    let inline = "resources: [../base]\npatches:\n- patch: |\n    a:\n      b: 1\n     c: 2\n";
    assert_error(
        &root(inline, ""),
        "kustomize-broken@prod/kustomization.yaml:6",
    );
}

#[test]
fn a_broken_file_is_reported_only_if_an_autoscaler_depends_on_it() {
    let broken = |text: &str| format!("{text}{BROKEN}");
    let unrelated = Repo::new(&[
        ("app/hpa.yaml", HPA),
        ("app/ci.yaml", BROKEN),
        ("app/settings.yaml", &broken(CONFIG_MAP)),
        ("other/api.yaml", &broken(&DEPLOYMENT.replace("web", "api"))),
        (
            "root/kustomization.yaml",
            &broken("resources: [settings.yaml]\n"),
        ),
        ("root/settings.yaml", CONFIG_MAP),
        ("chart/Chart.yaml", BROKEN),
        ("chart/templates/settings.yaml", CONFIG_MAP),
    ]);
    assert_eq!(
        (unrelated.found("."), unrelated.not_checked(".")),
        (vec![], vec![])
    );
    assert_eq!(unrelated.found("--schema-location default .").len(), 4);
    assert_error(
        &Repo::new(&[
            ("app/hpa.yaml", HPA),
            ("other/web.yaml", &broken(DEPLOYMENT)),
        ]),
        "yaml-syntax@other/web.yaml:11",
    );
    assert_error(
        &Repo::new(&[("web.yaml", &broken(&helm_release("Secret")))]),
        "yaml-syntax@web.yaml:9",
    );
}

#[test]
fn every_root_must_build_when_every_kind_is_validated() {
    let repo = Repo::new(&[("kustomization.yaml", "resources: [gone.yaml]")]);
    assert_eq!(
        [".", "--schema-location default ."].map(|arguments| repo.run(arguments).status),
        [0, 1]
    );
}

#[test]
fn an_archive_is_read_or_refused() {
    let source = Repo::new(&[]);
    write_chart(&source, "sub", 9);
    let files = |prefix: &str| {
        let entry = |name: &String| (name.replace("sub/", prefix), source.read(name));
        source.files().iter().map(entry).collect::<Vec<_>>()
    };
    let repo = with_chart(&[]);
    for prefix in ["sub/", "./"] {
        repo.write("charts/web/charts/sub.tgz", packed(&files(prefix)));
        for path in [".", "charts/web/charts/sub.tgz"] {
            assert!(
                repo.found(path)
                    .iter()
                    .any(|place| place.starts_with("hpa-invalid@charts/web/charts/sub.tgz/"))
            );
        }
    }
    for bytes in [packed(&files("sub/")[1..]), b"no archive".to_vec()] {
        repo.write("charts/web/charts/sub.tgz", bytes);
        assert_error(&repo, "chart-render-failed@charts/web/Chart.yaml:2");
        repo.run("charts/web/charts/sub.tgz")
            .assert_exits_with_2("no chart");
    }
}

#[test]
fn a_release_entry_must_name_a_chart() {
    with_chart(&[(".vpalint.yaml", "releases: [{chart: charts}]")])
        .run(".")
        .assert_exits_with_2("has no Chart.yaml");
}

#[test]
fn what_is_out_of_sight_is_not_checked_at_the_line_that_refers_to_it() {
    let flux = |path: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: a}}\nspec:\n  path: {path}\n"
        )
    };
    let argo = |source: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: a}}\nspec:\n  source: {source}\n"
        )
    };
    let nested: String = HPA.lines().map(|line| format!("    {line}\n")).collect();
    for (name, text, line) in [
        (
            "kustomization.yaml",
            "\nresources: [github.com/shop/base?ref=v1]".into(),
            2,
        ),
        (
            "kustomization.yaml",
            "helmCharts:\n- name: shop\n  repo: https://charts.example".into(),
            2,
        ),
        (
            "kustomization.yaml",
            "generators: ['{apiVersion: example.com/v1, kind: Tanka}']".into(),
            1,
        ),
        ("release.yaml", helm_release("Secret"), 5),
        ("flux.yaml", flux("./elsewhere"), 5),
        ("flux.yaml", flux("./${CLUSTER}"), 5),
        ("argo.yaml", argo("{path: elsewhere}"), 5),
        ("argo.yaml", argo("{chart: shop}"), 5),
        ("argo.yaml", argo("{path: ., plugin: {}}"), 5),
        (
            "Chart.yaml",
            "name: shop\nversion: 1.0.0\ndependencies:\n- name: web\n".into(),
            4,
        ),
        (
            "hpa.yaml.j2",
            format!("{{% if scale %}}\n{HPA}{{% endif %}}\n"),
            3,
        ),
        (
            "hpa.tftpl",
            format!("%{{ if scale }}\n{HPA}%{{ endif }}\n"),
            3,
        ),
        ("hpa.yaml", HPA.replace("autoscaling/v2", "${API}"), 1),
        (
            "web.jsonnet",
            "{\n  kind: 'HorizontalPodAutoscaler',\n  spec: {},\n}".into(),
            2,
        ),
        (
            "main.tf",
            "resource \"kubernetes_horizontal_pod_autoscaler_v2\" \"web\" {}".into(),
            1,
        ),
        (
            "main.tf",
            "# resource \"helm_release\" \"old\" {}\nresource \"helm_release\" \"web\" {}".into(),
            2,
        ),
        (
            "helmfile.yaml",
            "repositories: []\nreleases: [{name: web, chart: stable/web}]".into(),
            2,
        ),
        (
            "deploy.sh",
            format!("kubectl apply -f - <<END\n{HPA}END\n"),
            3,
        ),
        (
            "tasks.yaml",
            format!("- name: Scale\n  definition:\n{nested}"),
            4,
        ),
    ] {
        let repo = Repo::new(&[(name, &text)]);
        assert_eq!(repo.not_checked("."), [format!("{name}:{line}")], "{text}");
        assert_eq!(repo.not_checked(name), repo.not_checked("."), "{text}");
        assert_eq!(repo.run(".").status, 0, "{text}");
    }
}

#[test]
fn what_holds_no_autoscaler_gets_no_finding() {
    let repo = Repo::new(&[
        ("README.md", HPA),
        (
            "web.yaml.j2",
            &format!("{{% if web %}}\n{DEPLOYMENT}{{% endif %}}\n"),
        ),
        ("old.tf", "/*\nresource \"helm_release\" \"old\" {}\n*/"),
        ("page.tmpl", "<p>{{ .kind }}: {{ .metadata }}</p>"),
        (
            "rbac.jsonnet",
            "// kind: 'HorizontalPodAutoscaler', spec: {}\n{ resources: ['horizontalpodautoscalers'] }",
        ),
        (
            "app/kustomization.yaml",
            "resources: [secret.yaml]\ngenerators: [sops.yaml]",
        ),
        (
            "app/sops.yaml",
            "{apiVersion: viaduct.ai/v1, kind: ksops, files: [a.enc.yaml]}",
        ),
        (".gitignore", "secret.yaml"),
        (
            "policy.yaml",
            "apiVersion: example.com/v1\nkind: Policy\nspec:\n  match:\n    kind: HorizontalPodAutoscaler\n",
        ),
    ]);
    assert_eq!(repo.run(".").stdout, "No autoscaler found.\n");
}

#[test]
fn values_that_are_out_of_sight_are_not_checked() {
    assert_eq!(
        with_chart(&[("web.yaml", &helm_release("Secret"))]).not_checked("."),
        ["web.yaml:6"]
    );
    let absent = application("web", "{valueFiles: [prod.yaml]}");
    assert_eq!(
        with_chart(&[("web.yaml", &absent)]).not_checked("."),
        ["web.yaml:6"]
    );
    let optional = application(
        "web",
        "{valueFiles: [prod.yaml], ignoreMissingValueFiles: true}",
    );
    assert_eq!(
        with_chart(&[("web.yaml", &optional)]).not_checked("."),
        NOTHING
    );
}

#[test]
fn a_template_that_no_guess_renders_is_not_checked() {
    let repo = with_chart(&[]);
    let template = repo.read("charts/web/templates/hpa.yaml");
    repo.write(
        "charts/web/templates/hpa.yaml",
        template.replace(".Values.hpa.max", "required \"no top\" .Values.top"),
    );
    assert_eq!(repo.not_checked("."), ["charts/web/templates/hpa.yaml:9"]);
    repo.write("charts/web/values-prod.yaml", "top: 9");
    assert_eq!(repo.not_checked("."), NOTHING);
}

#[test]
fn whole_documents_are_checked_in_any_template() {
    let wrong = hpa_with_minimum(11);
    for name in ["web.tmpl", "web.yaml.tpl", "web.yml.J2", "web.yaml.in"] {
        assert_error(
            &Repo::new(&[(name, &wrong)]),
            &format!("hpa-invalid@{name}:8"),
        );
    }
    let repo = Repo::new(&[(
        "all.yaml",
        &format!("{wrong}---\n{}", VPA.replace("Recreate", "{{ mode }}")),
    )]);
    assert_error(&repo, "hpa-invalid@all.yaml:8");
    assert_eq!(repo.not_checked("."), ["all.yaml:15"]);
}

#[test]
fn alternatives_in_templates_do_not_meet() {
    let other = HPA.replacen("name: web", "name: other", 1);
    let branches =
        format!("{{% if a %}}\n---\n{HPA}---\n{{% else %}}\n---\n{other}---\n{{% endif %}}\n");
    assert_eq!(Repo::new(&[("hpa.yaml.j2", &branches)]).found("."), NOTHING);
    assert_eq!(
        Repo::new(&[("hpa.yaml.tmpl", HPA), ("hpa.yaml", &other)]).found("."),
        NOTHING
    );
    assert_eq!(
        Repo::new(&[("hpa.tmpl", HPA), ("vpa.tmpl", VPA)]).found("."),
        ["hpa-conflict@vpa.tmpl:9"]
    );
}

#[test]
fn a_deleted_autoscaler_is_checked_unless_another_overlay_has_it() {
    let overlay = |patch: &str| {
        format!(
            "resources: [../base]\npatches:\n- target: {{kind: HorizontalPodAutoscaler}}\n  patch: '{patch}'"
        )
    };
    let repo = Repo::new(&[
        ("base/hpa.yaml", &hpa_with_minimum(11)),
        ("base/kustomization.yaml", "resources: [hpa.yaml]"),
        (
            "laptop/kustomization.yaml",
            &overlay("{$patch: delete, kind: HorizontalPodAutoscaler, metadata: {name: web}}"),
        ),
    ]);
    assert_error(&repo, "hpa-invalid@base/hpa.yaml:8");
    repo.write(
        "prod/kustomization.yaml",
        overlay("- {op: replace, path: /spec/maxReplicas, value: 20}"),
    );
    for path in [".", "laptop/kustomization.yaml", "base/hpa.yaml"] {
        assert_eq!(repo.found(path), NOTHING);
    }
}

#[test]
fn the_summary_never_hides_what_is_not_checked() {
    let repo = Repo::new(&[(
        "kustomization.yaml",
        "resources: [https://example.com/a, https://example.com/b]",
    )]);
    let line = "a remote base or file is not fetched (kustomization.yaml:1 and 1 more); run `vpalint fetch`";
    assert_eq!(
        repo.run(".").stdout,
        format!("not checked: {line}\nNo autoscaler in sight. 2 places not checked.\n")
    );
    assert!(
        repo.run("--output markdown .")
            .stdout
            .contains("- Not checked: a remote base or file is not fetched (`kust")
    );
    for format in ["text", "json", "sarif", "junit", "tap", "github", "gitlab"] {
        assert!(
            repo.run(&format!("--output {format} ."))
                .stderr
                .ends_with("2 places not checked.\n"),
            "{format}"
        );
    }
    repo.run("--write-baseline baseline.json .");
    assert_eq!(
        repo.report("--baseline baseline.json .")["summary"]["not_checked"],
        2
    );
    repo.write(".vpalint.yaml", "rules: {not-checked: error}");
    assert_eq!(repo.run(".").status, 1);
}

#[test]
fn a_path_that_does_not_exist_leaves_no_clean_verdict() {
    let run = Repo::new(&[("hpa.yaml", HPA)]).run("check .");
    run.assert_exits_with_2("check");
    assert!(
        run.stdout.ends_with("1 path not checked.\n") && !run.stdout.contains("no problems"),
        "{run:?}"
    );
}

#[test]
fn node_pools_are_autoscalers() {
    let pool = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: general}\nspec:\n  template:\n    spec:\n      \
                requirements: []\n      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}\n";
    assert!(
        !Repo::new(&[("pool.yaml", pool)])
            .run(".")
            .stdout
            .contains("No autoscaler")
    );
}

#[test]
fn a_comment_or_an_ignored_file_states_no_setting() {
    let zero = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:\n  minReplicas: 0\n  \
                maxReplicas: 5\n  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  metrics:\n  \
                - {type: External, external: {metric: {name: jobs}, target: {type: Value, value: '1'}}}\n";
    let is_reported = |script: &str, ignored: &str| {
        !Repo::new(&[
            ("hpa.yaml", zero),
            ("up.sh", script),
            (".gitignore", ignored),
        ])
        .found(".")
        .is_empty()
    };
    let gate = "k3s --kube-apiserver-arg=feature-gates=HPAScaleToZero=true";
    assert_eq!(
        [
            is_reported(gate, ""),
            is_reported(&format!("# {gate}"), ""),
            is_reported(gate, "up.sh")
        ],
        [false, true, true]
    );

    let app = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n\
               spec: {source: {path: web}, syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}}\n";
    let web = format!("{HPA}---\n{DEPLOYMENT}  replicas: 3\n");
    let is_reported = |data: &str| {
        let settings = format!("{CONFIG_MAP}data:\n  {data}\n");
        !Repo::new(&[
            ("argo/app.yaml", app),
            ("argo/cm.yaml", &settings),
            ("web/web.yaml", &web),
        ])
        .found(".")
        .is_empty()
    };
    let key = "resource.customizations.ignoreDifferences.all";
    assert!(!is_reported(&format!(
        "{key}: |\n    jsonPointers: [/spec/replicas]"
    )));
    assert!(is_reported(&format!(
        "{key}: |\n    jsonPointers: [] # /spec/replicas"
    )));
    assert!(is_reported(&format!("# {key}: /spec/replicas")));
}

#[test]
fn an_autoscaler_that_the_next_object_swallows_is_an_error() {
    let joined = format!("{HPA}{CONFIG_MAP}");
    assert_error(
        &Repo::new(&[("all.yaml", &joined)]),
        "duplicate-key@all.yaml:13",
    );
    assert_error(
        &with_chart(&[("charts/web/templates/all.yaml", &joined)]),
        "duplicate-key@charts/web/templates/all.yaml:13",
    );
    assert_eq!(
        Repo::new(&[("hpa.yaml", HPA), ("all.yaml", &CONFIG_MAP.repeat(2))]).found("."),
        NOTHING
    );
}

#[test]
fn a_patch_that_names_no_object_breaks_the_build() {
    for (patch, place) in [
        (
            "{patch: '[{op: remove, path: /spec/metrics}]'}",
            "kustomization.yaml:2",
        ),
        ("{pth: patch.yaml}", "kustomization.yaml:2"),
        ("{path: patch.yaml}", "patch.yaml:1"),
    ] {
        let kustomization = format!("resources: [hpa.yaml]\npatches: [{patch}]");
        let repo = Repo::new(&[
            ("hpa.yaml", HPA),
            ("kustomization.yaml", &kustomization),
            ("patch.yaml", "metadata: {name: web}"),
        ]);
        assert_eq!(repo.found("."), [format!("kustomize-broken@{place}")]);
    }
}

#[test]
fn a_committed_file_is_checked_even_if_git_would_ignore_it() {
    let wrong = hpa_with_minimum(11);
    let repo = Repo::new(&[
        (".gitignore", "build/"),
        ("build/kept/hpa.yaml", &wrong),
        ("build/hpa.yaml", &wrong),
    ])
    .committed();
    assert_eq!(repo.found("."), NOTHING);
    repo.git("add --force build/kept/hpa.yaml");
    assert_error(&repo, "hpa-invalid@build/kept/hpa.yaml:8");
    assert_eq!(repo.committed().found("--new-since HEAD ."), NOTHING);
}

#[test]
fn values_that_helm_cannot_take_are_an_error() {
    let release = helm_release("Secret").replace(
        "valuesFrom: [{kind: Secret, name: values}]",
        "values: 'hpa: {}'",
    );
    assert_error(
        &with_chart(&[("web.yaml", &release)]),
        "yaml-syntax@web.yaml:6",
    );
    assert_error(
        &with_chart(&[("charts/web/Chart.yaml", "name: web")]),
        "yaml-syntax@charts/web/Chart.yaml:1",
    );
}

#[test]
fn a_value_that_only_the_cluster_knows_is_not_checked() {
    let from_file = application(
        "web",
        "{fileParameters: [{name: hpa.min, path: minimum.txt}]}",
    );
    assert_eq!(
        with_chart(&[("web.yaml", &from_file)])
            .not_checked(".")
            .len(),
        1
    );
}

#[test]
fn text_that_a_tool_has_yet_to_unlock_or_fill_in_is_no_error() {
    for text in ["\0GITCRYPT\0\u{1}:[", "hpa:\n  min: @@MINIMUM@@\n"] {
        let repo = with_chart(&[("charts/web/values-prod.yaml", text)]);
        assert_eq!(
            (repo.found("."), repo.not_checked(".")),
            (vec![], vec!["charts/web/values-prod.yaml:1".into()])
        );
    }
    let locked = [
        ("hpa.yaml", HPA),
        ("secret.yaml", "\0GITCRYPT\0"),
        ("kustomization.yaml", "resources: [hpa.yaml, secret.yaml]"),
    ];
    let repo = Repo::new(&locked);
    assert_eq!((repo.found("."), repo.not_checked(".")), (vec![], vec![]));
}
