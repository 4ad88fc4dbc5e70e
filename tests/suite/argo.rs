//! Checks what Argo CD renders.

use serde_json::{Value, json};

use crate::flux::{rendered, write_echo_chart};
use crate::support::{DEPLOYMENT, HPA, NOTHING, Repo, VPA, application, vpa, write_chart};

/// Gives an Application with these sources.
fn with_sources(sources: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web, namespace: argocd}}
spec:
  destination: {{namespace: shop, name: in-cluster}}
  sources: [{sources}]
"
    )
}

/// Renders the echo chart with these settings, beside values files that each set `last` to their
/// own name.
fn echoed(helm: &str) -> Value {
    let repo = Repo::new(&[("app.yaml", &application("web", helm))]);
    write_echo_chart(&repo, "charts/web");
    for name in ["a", "z", "web", "deep/m"] {
        repo.write(
            format!("charts/web/env/{name}.yaml"),
            format!("last: {name}"),
        );
    }
    rendered(&repo, ".", "Application", "echo")[0]["values"].take()
}

#[test]
fn value_files_take_patterns_and_variables_and_count_once() {
    let last = |files: &str| {
        echoed(&format!(
            "{{ignoreMissingValueFiles: true, valueFiles: [{files}]}}"
        ))["last"]
            .take()
    };
    assert_eq!(last("'env/*.yaml'"), "z");
    assert_eq!(last("'env/**/*.yaml'"), "deep/m");
    assert_eq!(last("'env/*.yaml', env/a.yaml"), "a");
    assert_eq!(last("env/a.yaml, env/z.yaml, ./env/a.yaml"), "z");
    assert_eq!(last("env/a.yaml, 'none/*.yaml'"), "a");
    assert_eq!(last("'/charts/web/env/${ARGOCD_APP_NAME}.yaml'"), "web");
}

#[test]
fn parameters_are_set_in_helms_order_with_the_build_environment() {
    let helm = "{parameters: [{name: a, value: '1', forceString: true}, {name: a, value: '2'}, \
                {name: b}, {name: c, value: '$ARGOCD_APP_NAMESPACE,$$5'}]}";
    assert_eq!(echoed(helm), json!({"a": "1", "b": "", "c": "shop,$5"}));
}

#[test]
fn each_form_of_remote_chart_is_supplied_with_its_own_files() {
    for source in [
        "repoURL: 'https://example.com/charts', chart: web, targetRevision: 1.x",
        "repoURL: registry.example/charts, chart: web, targetRevision: 1.0.0",
        "repoURL: 'oci://registry.example/charts/web', path: ., targetRevision: 1.0.0",
        "repoURL: 'https://example.com/other.git', path: helm/web, targetRevision: main",
    ] {
        let helm = "{valueFiles: [prod.yaml], valuesObject: {hpa: {max: 3}}}";
        let repo = Repo::new(&[
            (
                "repo/app.yaml",
                &with_sources(&format!("{{{source}, helm: {helm}}}")),
            ),
            ("supplied/web/prod.yaml", "hpa: {min: 4}"),
        ]);
        write_chart(&repo, "supplied/web", 1);
        let found = repo.found("--chart-dir supplied repo");
        assert_eq!(found, ["hpa-invalid@repo/app.yaml:6"], "{source}");
        assert_eq!(repo.not_checked("repo"), ["repo/app.yaml:6"], "{source}");
    }
}

#[test]
fn a_missing_file_is_ignored_in_a_referenced_repository_that_is_in_sight() {
    let sources = "{repoURL: 'https://example.com/charts', chart: web, helm: \
        {ignoreMissingValueFiles: true, valueFiles: [$own/repo/all.yaml, $own/repo/none.yaml]}}, \
        {repoURL: 'https://example.com/shop.git', ref: own}";
    let repo = Repo::new(&[
        ("repo/app.yaml", &with_sources(sources)),
        ("repo/all.yaml", "hpa: {min: 9, max: 3}"),
    ]);
    write_chart(&repo, "supplied/web", 1);
    assert_eq!(
        repo.found("--chart-dir supplied repo"),
        ["hpa-invalid@repo/all.yaml:1"]
    );
}

#[test]
fn a_source_can_state_the_capabilities_of_its_cluster() {
    let capabilities = |helm: &str| {
        let template = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
seen:
  - {{ .Capabilities.KubeVersion.Minor }}
  - {{ .Capabilities.APIVersions.Has "autoscaling/v2" }}
  - {{ .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}
  - {{ .Capabilities.APIVersions.Has "example.com/v1" }}
"#;
        let repo = Repo::new(&[
            ("app.yaml", &application("web", helm)),
            ("charts/web/templates/seen.yaml", template),
        ]);
        write_echo_chart(&repo, "charts/web");
        rendered(&repo, ".", "Application", "seen")[0]["seen"].take()
    };
    let version = capabilities("{kubeVersion: v1.22.3-eks}");
    assert_eq!(
        version.as_array().unwrap()[..3],
        [json!(22), json!(true), json!(true)]
    );
    let apis = capabilities("{apiVersions: [example.com/v1]}");
    assert_eq!(
        apis.as_array().unwrap()[1..],
        [json!(true), json!(false), json!(true)]
    );
}

#[test]
fn the_last_source_that_renders_an_object_wins() {
    let found = |sources: &str| {
        let repo = Repo::new(&[
            ("app.yaml", &with_sources(sources)),
            ("on/hpa.yaml", HPA),
            ("on/vpa.yaml", VPA),
            ("off/vpa.yaml", &vpa("'Off'")),
        ]);
        repo.found(".")
    };
    assert_eq!(found("{path: ./on}, {path: ./off}"), NOTHING);
    assert_eq!(
        found("{path: ./off}, {path: ./on}"),
        ["hpa-conflict@on/vpa.yaml:9"]
    );
}

#[test]
fn only_what_argo_cd_applies_can_conflict() {
    let conflicts = |directory: &str, annotations: &str| {
        let annotated = format!("  annotations: {{{annotations}}}\nspec:");
        let repo = Repo::new(&[
            (
                "app.yaml",
                &with_sources(&format!("{{path: web, directory: {{{directory}}}}}")),
            ),
            ("web/hpa.yaml", HPA),
            ("web/vpa.yaml", &VPA.replace("spec:", &annotated)),
        ]);
        !repo.found(".").is_empty()
    };
    assert!(!conflicts("", "argocd.argoproj.io/hook: Skip"));
    assert!(!conflicts("", "helm.sh/hook: test"));
    assert!(conflicts("", "argocd.argoproj.io/hook: 'Skip,PostSync'"));
    assert!(conflicts("", "helm.sh/hook: post-install"));
    assert!(!conflicts("exclude: '{vpa,other}.yaml'", ""));
    assert!(conflicts("exclude: '**/vpa.yaml'", ""));
}

#[test]
fn kustomize_options_edit_the_kustomization() {
    let options = "{replicas: [{name: web, count: '3'}], images: ['app=*:2'], \
                   commonLabels: {of: $ARGOCD_APP_NAME}, labelWithoutSelector: true}";
    let kustomization = "resources: [web.yaml]\nimages: [{name: app, newName: shop, newTag: '1'}]";
    let repo = Repo::new(&[
        (
            "app.yaml",
            &with_sources(&format!("{{path: web, kustomize: {options}}}")),
        ),
        ("web/kustomization.yaml", kustomization),
        ("web/web.yaml", DEPLOYMENT),
    ]);
    let deployment = &rendered(&repo, ".", "Application", "web")[0];
    assert_eq!(deployment["spec"]["replicas"], 3);
    assert_eq!(deployment["metadata"]["labels"], json!({"of": "web"}));
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["image"],
        "shop:2"
    );
}

/// Gives the sorted values of the releases of an ApplicationSet. `values` is their template.
fn generated(fields: &str, values: &str) -> Value {
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: all}}
spec:
  {fields}
  template:
    metadata: {{name: {values:?}}}
    spec:
      source: {{path: charts/web, helm: {{valuesObject: {{seen: {values:?}}}}}}}
"
    );
    let repo = Repo::new(&[
        ("set.yaml", &set),
        ("envs/config.json", r#"{"zones": ["top"]}"#),
        ("envs/_Prod/config.json", r#"{"zones": ["a", "b"]}"#),
        ("envs/_Prod/base/notes.txt", ""),
    ]);
    write_echo_chart(&repo, "charts/web");
    let mut objects = rendered(&repo, ".", "Application", "echo");
    let mut seen: Vec<_> = objects
        .iter_mut()
        .map(|object| object["values"]["seen"].take())
        .collect();
    seen.sort_by_key(Value::to_string);
    seen.into()
}

fn with_go(generators: &str, values: &str) -> Value {
    generated(
        &format!("goTemplate: true\n  generators: [{generators}]"),
        values,
    )
}

#[test]
fn a_list_has_both_forms_of_elements_and_a_selector() {
    let list = "{list: {elements: [{a: p}, {a: q}], elementsYaml: '[{a: r}]'}, \
                selector: {matchExpressions: [{key: a, operator: NotIn, values: [q]}]}}";
    assert_eq!(with_go(list, "x{{ .a }}"), json!(["xp", "xr"]));
    assert_eq!(
        generated(&format!("generators: [{list}]"), "x{{a}}"),
        json!(["xp", "xr"])
    );
}

#[test]
fn the_git_generator_matches_directories_and_files_differently() {
    let directories = "{git: {directories: [{path: 'envs/**'}]}}";
    assert_eq!(
        with_go(directories, "{{ .path.basenameNormalized }}"),
        json!(["prod"])
    );
    let files = "generators: [{git: {files: [{path: 'envs/**/config.json'}], pathParamPrefix: p, \
                 values: {zone: '{{zones.1}}'}}}]";
    assert_eq!(
        generated(files, "{{p.path[0]}}-{{values.zone}}"),
        json!(["envs-b"])
    );
}

#[test]
fn a_matrix_merges_maps_and_feeds_its_second_generator() {
    let matrix = "{matrix: {generators: [{list: {elements: [{v: {a: first}, all: [{v: {a: x, b: p}}, \
                  {v: {b: q}}]}]}}, {list: {elementsYaml: '{{ .all | toJson }}'}}]}}";
    assert_eq!(
        with_go(matrix, "{{ .v.a }}-{{ .v.b }}"),
        json!(["first-p", "first-q"])
    );
}

#[test]
fn a_merge_overrides_by_key_and_adds_nothing() {
    let merge = |base: &str| {
        format!(
            "{{merge: {{mergeKeys: [name], generators: [{base}, {{list: {{elements: \
             [{{name: a, values: {{size: big}}}}, {{name: c, values: {{size: big}}}}]}}}}]}}}}"
        )
    };
    let known = "{list: {elements: [{name: a, values: {size: s}}, {name: b, values: {size: s}}]}}";
    let template = "{{ .name }}-{{ .values.size }}";
    assert_eq!(with_go(&merge(known), template), json!(["a-big", "b-s"]));
    // Every cluster may have an override, so the default may never be used.
    let of_clusters = with_go(
        &merge("{clusters: {values: {size: s}}}"),
        "{{ .values.size }}",
    );
    let sizes = of_clusters.as_array().unwrap();
    assert!(
        sizes.contains(&json!("big")) && !sizes.contains(&json!("s")),
        "{sizes:?}"
    );
}

#[test]
fn a_generators_template_and_the_template_patch_override_the_sets() {
    let own = "{list: {elements: [{a: p}], template: {spec: {source: {path: '', helm: \
               {valuesObject: {seen: 'own-{{ .a }}'}}}}}}}";
    assert_eq!(with_go(own, "x{{ .a }}"), json!(["own-p"]));
    let patched = r#"goTemplate: true
  generators: [{list: {elements: [{a: p}, {a: q}]}}]
  templatePatch: |
    {{- if eq .a "q" }}
    spec: {source: {helm: {valuesObject: {seen: patched}}}}
    {{- end }}"#;
    assert_eq!(generated(patched, "x{{ .a }}"), json!(["patched", "xp"]));
}

#[test]
fn a_path_of_another_repository_is_a_release_if_it_turns_out_to_be_a_chart() {
    let source = "{repoURL: 'https://example.com/other.git', path: helm/web}";
    let repo = Repo::new(&[("repo/app.yaml", &with_sources(source))]);
    write_chart(&repo, "supplied/web", 9);
    assert_eq!(repo.not_checked("repo"), ["repo/app.yaml:6"]);
    assert_eq!(repo.not_checked("--chart-dir supplied repo"), NOTHING);
    assert_eq!(repo.run("--chart-dir supplied repo").status, 1);
    repo.write("supplied/web/kustomization.yaml", "resources: []");
    assert_eq!(
        repo.not_checked("--chart-dir supplied repo"),
        ["repo/app.yaml:6"]
    );
}

#[test]
fn a_value_that_a_template_patch_copies_is_found_where_it_is_written() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  goTemplate: true
  generators: [{git: {files: [{path: 'envs/*.yaml'}]}}]
  template: {metadata: {name: web}, spec: {source: {path: charts/web}}}
  templatePatch: 'spec: {source: {helm: {valuesObject: {{ toJson .values }}}}}'
";
    let values = "values:\n  hpa:\n    min: 9\n    max: 3\n";
    let repo = Repo::new(&[("set.yaml", set), ("envs/prod.yaml", values)]);
    write_chart(&repo, "charts/web", 1);
    assert_eq!(repo.found("."), ["hpa-invalid@envs/prod.yaml:4"]);
}

#[test]
fn a_fix_reaches_the_values_in_an_application_and_render_shows_no_login() {
    let application = crate::support::application("web", "{valuesObject: {mode: Auto}}")
        .replace("https://", "https://user:hunter2@");
    let repo = Repo::new(&[
        ("app.yaml", &application),
        (
            "charts/web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        (
            "charts/web/templates/vpa.yaml",
            &crate::support::vpa("{{ .Values.mode }}"),
        ),
    ]);
    let rendered = repo.run("render .").stdout;
    assert!(rendered.contains("https://example.com") && !rendered.contains("hunter2"));
    repo.run("--fix .");
    assert_eq!(
        repo.read("app.yaml"),
        application.replace("Auto", "Recreate")
    );
}

#[test]
fn values_below_a_folder_that_the_cluster_names_are_found() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web}
spec:
  generators: [{clusters: {}}]
  template:
    metadata: {name: 'web-{{name}}'}
    spec:
      destination: {name: '{{name}}', namespace: web}
      sources:
        - {repoURL: '{{metadata.annotations.repo}}', ref: values}
        - repoURL: https://charts.example.com
          chart: web
          targetRevision: 1.0.0
          helm:
            releaseName: web
            ignoreMissingValueFiles: true
            valueFiles:
              - $values/{{metadata.annotations.base}}addons/web.yaml
              - $values/{{metadata.annotations.base}}{{metadata.labels.stage}}/web.yaml
              - $values/{{metadata.annotations.base}}clusters/{{name}}/web.yaml
";
    let repo = Repo::new(&[
        ("repo/.git/HEAD", ""),
        ("repo/set.yaml", set),
        ("repo/gitops/addons/web.yaml", "hpa: {min: 9, max: 7}"),
    ]);
    write_chart(&repo, "supplied/web", 1);
    let arguments = "--chart-dir supplied repo";
    assert_eq!(
        repo.found(arguments),
        ["hpa-invalid@repo/gitops/addons/web.yaml:1"]
    );
    // Some cluster may mend the bounds, and nothing says whether there is another.
    repo.write("repo/gitops/clusters/eu/web.yaml", "hpa: {max: 20}");
    assert_eq!(repo.found(arguments), NOTHING);
    assert_eq!(repo.not_checked(arguments), ["repo/set.yaml:21"]);
}
