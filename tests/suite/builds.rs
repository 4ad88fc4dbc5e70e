//! Tests what kustomize, Flux and Argo CD build from a directory, and which line a finding in the
//! result points at.

use serde_json::json;

use crate::support::{HPA, NOTHING, Repo, VPA, findings, text};

const BOUNDS: &str = "  resourcePolicy:
    containerPolicies:
      - containerName: app
        minAllowed: {cpu: 100m}
        maxAllowed: {cpu: 1}
";

fn overlay(base: &str, kustomization: &str) -> Repo {
    Repo::new(&[
        ("base/a.yaml", base),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        (
            "prod/kustomization.yaml",
            &format!("resources: [../base]\n{kustomization}"),
        ),
    ])
}

fn json_patch(operation: &str) -> String {
    format!("patches:\n  - target: {{name: web}}\n    patch: |\n      - {operation}\n")
}

fn flux(spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: a}}\nspec: {{path: app, {spec}}}\n"
    )
}

#[test]
fn each_way_to_break_a_build_is_found() {
    for (kustomization, message) in [
        ("components: [gone]".into(), "this path does not exist"),
        (
            "patches: [{path: gone.yaml}]".into(),
            "this path does not exist",
        ),
        (
            "configMapGenerator: [{name: a, files: [gone.txt]}]".into(),
            "this path does not exist",
        ),
        (
            "configMapGenerator: [{name: a, behavior: merge}]".into(),
            "there is no ConfigMap a",
        ),
        (
            "replicas: [{name: api, count: 2}]".into(),
            "there is no workload api",
        ),
        ("bases: [../base]".into(), "a second time"),
        ("namespaces: shop".into(), "no such key"),
        (
            "patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: a}}'}]".into(),
            "there is no Service a",
        ),
        (json_patch("{op: remove, path: /spec/gone}"), "does not fit"),
    ] {
        let report = overlay(VPA, &kustomization).report(".");
        let [finding] = findings(&report) else {
            panic!("{kustomization}: {report}")
        };
        assert!(
            finding["rule"] == "kustomize-broken" && text(&finding["message"]).contains(message),
            "{finding}"
        );
    }
}

#[test]
fn a_build_is_not_called_broken_where_something_may_supply_the_rest() {
    let of_service = "patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: a}}'}]";
    let of_generated = "configMapGenerator: [{name: a}]\npatches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}'}]";
    for kustomization in [
        "secretGenerator: [{name: a, envs: [local.env]}]",
        "bases: [../vendor/base]",
        &format!("bases: ['https://example.com/a.yaml']\n{of_service}"),
        of_generated,
        &json_patch("{op: remove, path: /spec/gone}").replace("web", "other"),
    ] {
        let repo = overlay(VPA, kustomization);
        repo.write(".gitignore", "*.env");
        repo.write(".gitmodules", "[submodule \"v\"]\n\tpath = vendor\n");
        assert_eq!(repo.found("."), NOTHING, "{kustomization}");
    }
    assert_eq!(
        overlay("kind: Service", "components: [gone]").found("."),
        NOTHING
    );
}

#[test]
fn additions_to_one_collection_keep_their_order() {
    let list = "/spec/resourcePolicy/containerPolicies";
    let rendered = |places: [&str; 3]| {
        let add =
            |at: &str| format!("{{op: add, path: {list}/{at}, value: {{containerName: c{at}x}}}}");
        let labels = ["a, value: one", "b, value: two", "a, value: three"]
            .map(|label| format!("{{op: add, path: /metadata/labels/{label}}}"));
        let all = [places.map(add), labels].concat().join(", ");
        let patch = format!(
            "patches: [{{target: {{name: web}}, patch: '[{{op: add, path: /metadata/labels, value: {{}}}}, {all}]'}}]"
        );
        overlay(&format!("{VPA}{BOUNDS}"), &patch)
    };
    let object = &rendered(["-", "0", "3"]).run("render prod").json()["prod"][0];
    let policies = object.pointer(list).unwrap().as_array().unwrap();
    let names: Vec<&str> = policies
        .iter()
        .map(|policy| text(&policy["containerName"]))
        .collect();
    assert_eq!(names, ["c0x", "app", "c-x", "c3x"]);
    assert_eq!(
        object["metadata"]["labels"],
        json!({"a": "three", "b": "two"})
    );
    assert_eq!(
        rendered(["-", "0", "4"]).found("prod"),
        ["kustomize-broken@prod/kustomization.yaml:2"]
    );
}

#[test]
fn a_replacement_reads_what_a_generator_makes() {
    let replacement = "replacements:
  - source: {kind: ConfigMap, name: sizes, fieldPath: data.most}
    targets: [{select: {name: web}, fieldPaths: [spec.maxReplicas]}]";
    let repo = overlay(
        HPA,
        &format!("configMapGenerator: [{{name: sizes, literals: [most=4]}}]\n{replacement}"),
    );
    assert_eq!(
        repo.run("render prod").json()["prod"][0]["spec"]["maxReplicas"],
        4
    );
    let repo = overlay(
        HPA,
        &format!("configMapGenerator: [{{name: sizes, envs: [a.env]}}]\n{replacement}"),
    );
    repo.write("prod/a.env", "# sizes\r\nmost=0\r\n");
    assert_eq!(repo.found("."), ["hpa-invalid@prod/a.env:2"]);
}

#[test]
fn a_finding_points_at_the_overlay_that_made_the_base_wrong() {
    let base = format!("{VPA}{BOUNDS}");
    let raises = json_patch(
        "{op: add, path: /spec/resourcePolicy/containerPolicies/0/minAllowed/cpu, value: 2}",
    );
    for (kustomization, wanted) in [
        (raises.clone(), "min-exceeds-max@prod/kustomization.yaml:5"),
        (
            json_patch("{op: remove, path: /spec/updatePolicy/updateMode}"),
            "update-mode-required@prod/kustomization.yaml:5",
        ),
        (
            "namePrefix: Prod_".into(),
            "invalid-metadata@prod/kustomization.yaml:2",
        ),
    ] {
        assert_eq!(overlay(&base, &kustomization).found("."), [wanted]);
    }
    assert_eq!(
        overlay(&base.replace("100m", "3"), &raises).found("."),
        ["min-exceeds-max@base/a.yaml:14"]
    );

    // The finding points at the overlay, but a silence or a baseline entry for the base's line
    // still hides it.
    let silenced = base.replace("{cpu: 1}", "{cpu: 1} # vpalint: ignore[min-exceeds-max]");
    assert_eq!(overlay(&silenced, &raises).found("."), NOTHING);
    let repo = overlay(&base.replace("100m", "3"), &raises);
    repo.run("--write-baseline baseline.json .");
    repo.write("base/a.yaml", &base);
    assert_eq!(repo.found("--baseline baseline.json ."), NOTHING);
}

#[test]
fn flux_labels_only_the_objects_and_merges_images() {
    let deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{image: web}]}}}}";
    let repo = Repo::new(&[
        (
            "flux.yaml",
            &flux("commonMetadata: {labels: {a: b}}, images: [{name: web, newTag: '2'}]"),
        ),
        ("app/a.yaml", deployment),
        (
            "app/kustomization.yaml",
            "resources: [a.yaml]\nimages: [{name: web, newName: shop/web}]",
        ),
    ]);
    let rendered = &repo.run("render .").json()["app (Flux Kustomization a)"][0];
    assert_eq!(rendered["metadata"]["labels"], json!({"a": "b"}));
    assert_eq!(
        rendered["spec"],
        json!({"template": {"spec": {"containers": [{"image": "shop/web:2"}]}}})
    );
}

#[test]
fn flux_leaves_out_what_its_source_ignores() {
    let repo = Repo::new(&[
        ("flux.yaml", &flux("sourceRef: {name: a}")),
        ("app/a.yaml", VPA),
        ("app/old/b.yaml", HPA),
    ]);
    assert_eq!(repo.found(".").len(), 1);
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: a}\nspec: {ignore: old/}";
    repo.write("source.yaml", source);
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn a_variable_is_undefined_only_where_nothing_can_add_it() {
    let hpa = HPA.replace("maxReplicas: 10", "maxReplicas: ${MAX}");
    let repo = Repo::new(&[
        ("flux.yaml", &flux("postBuild: {substitute: {A: b}}")),
        ("app/a.yaml", &hpa),
    ]);
    assert_eq!(repo.found("."), ["schema@app/a.yaml:8"]);
    repo.write(
        "parent.yaml",
        flux("patches: [{patch: 'spec: {postBuild: {substituteFrom: []}}'}]")
            .replace("app", "other"),
    );
    assert_eq!(repo.found("."), NOTHING);
}

#[test]
fn an_application_set_places_each_directory() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all}
spec:
  generators: [{git: {directories: [{path: 'apps/*'}]}}]
  template:
    metadata: {name: '{{path.basename}}'}
    spec: {source: {path: '{{path}}'}, destination: {namespace: '{{path.basename}}'}}";
    let [vpa, hpa] = [VPA, HPA].map(|manifest| manifest.replace("  namespace: shop\n", ""));
    let repo = Repo::new(&[("apps/a/vpa.yaml", &vpa), ("apps/b/hpa.yaml", &hpa)]);
    assert_eq!(repo.found(".").len(), 1);
    repo.write("set.yaml", set);
    assert_eq!(repo.found("."), NOTHING);
}

/// With more than a few objects and steps, the renderer finds each step's objects through an index.
#[test]
fn many_steps_find_objects_that_earlier_ones_changed() {
    let each = |text: &str| {
        (0..40)
            .map(|number| text.replace('#', &number.to_string()))
            .collect::<String>()
    };
    let workloads = each(
        "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a#, labels: {tier: l#}}, \
         spec: {template: {spec: {containers: [{name: app, image: i#}]}}}}\n",
    );
    let renames = each(
        "- {target: {labelSelector: tier=l#}, patch: '- {op: replace, path: /metadata/name, value: b#}'}\n",
    );
    let deletion = "- {target: {name: 'b1.'}, patch: '{kind: Deployment, metadata: {name: x}, $patch: delete}'}\n";
    let replicas = each("- {name: b#, count: #}\n");
    let images = each("- {name: i#, newName: j#}\n- {name: j#, newTag: t}\n");
    let text = format!(
        "resources: [all.yaml]\npatches:\n{renames}{deletion}replicas:\n{replicas}images:\n{images}"
    );
    let rendered = Repo::new(&[("all.yaml", &workloads), ("kustomization.yaml", &text)])
        .run("render .")
        .json();
    let objects = rendered["."].as_array().unwrap();
    assert_eq!(objects.len(), 30);
    for (object, number) in objects.iter().zip((0..10).chain(20..40)) {
        assert_eq!(object["metadata"]["name"], format!("b{number}"));
        assert_eq!(object["spec"]["replicas"], number);
        assert_eq!(
            object["spec"]["template"]["spec"]["containers"][0]["image"],
            format!("j{number}:t")
        );
    }
}
