//! Tests which CRD a custom resource is held to when every kind is validated.

use crate::support::{NOTHING, Repo, findings, text};

const EVERY_KIND: &str = "--schema-location default";

/// Gives the CRD of `Cache`, whose `spec.size` has this type.
pub fn crd(size_type: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: caches.shop.example}}
spec:
  group: shop.example
  scope: Namespaced
  names: {{kind: Cache, plural: caches}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {{type: {size_type}}}
"
    )
}

/// Gives a `Cache` whose kind is on line 2, and whose size is on line 4.
pub fn cache(size: &str) -> String {
    format!(
        "apiVersion: shop.example/v1\nkind: Cache\nmetadata: {{name: web, namespace: shop}}\n\
         spec: {{size: {size}}}\n"
    )
}

fn found(repo: &Repo, path: &str) -> Vec<String> {
    repo.found(&format!("{EVERY_KIND} {path}"))
}

fn write_operator_chart(repo: &Repo, directory: &str, crd_path: &str) {
    let name = directory.rsplit('/').next().unwrap();
    let manifest = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
    repo.write(format!("{directory}/Chart.yaml"), manifest);
    repo.write(format!("{directory}/{crd_path}"), crd("integer"));
}

fn helm_release(more: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: operator, namespace: system}}
spec:
  chart: {{spec: {{chart: operator, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: shop}}}}}}
  {more}
"
    )
}

/// Checks the folder `repo`, with the charts beside it standing in for remote ones.
fn found_with_charts(repo: &Repo) -> Vec<String> {
    found(
        repo,
        "--skip HelmRelease,Application --chart-dir charts repo",
    )
}

#[test]
fn a_crd_of_another_unit_holds_only_when_every_kind_is_validated() {
    let repo = Repo::new(&[
        ("infra/crd.yaml", &crd("integer")),
        ("apps/a.yaml", &cache("big")),
    ]);
    assert_eq!(repo.found("."), NOTHING);
    for path in [".", "apps/a.yaml"] {
        let report = repo.report(&format!("{EVERY_KIND} {path}"));
        let [finding] = findings(&report) else {
            panic!("{report}")
        };
        assert_eq!(finding["rejected"], true);
        assert!(text(&finding["message"]).ends_with("(by the CRD in infra/crd.yaml)"));
    }
    // A directory is a world of its own.
    assert_eq!(found(&repo, "apps"), ["missing-schema@apps/a.yaml:2"]);
    repo.write("apps/a.yaml", cache("3"));
    assert_eq!(
        repo.report(&format!("{EVERY_KIND} ."))["summary"]["valid"],
        2
    );
}

#[test]
fn each_cluster_folder_has_its_own_crd() {
    let repo = Repo::new(&[
        ("prod/crds/crd.yaml", &crd("integer")),
        ("prod/apps/a.yaml", &cache("big")),
        ("staging/crds/crd.yaml", &crd("string")),
        ("staging/apps/a.yaml", &cache("big")),
    ]);
    assert_eq!(found(&repo, "."), ["schema@prod/apps/a.yaml:4"]);
    std::fs::remove_file(repo.path.join("staging/crds/crd.yaml")).unwrap();
    assert_eq!(
        found(&repo, "."),
        [
            "schema@prod/apps/a.yaml:4",
            "missing-schema@staging/apps/a.yaml:2"
        ]
    );
}

#[test]
fn an_object_must_suit_one_possible_crd_and_that_of_every_stated_cluster() {
    let repo = Repo::new(&[
        ("infra/prod/crd.yaml", &crd("integer")),
        ("infra/staging/crd.yaml", &crd("string")),
        ("apps/a.yaml", &cache("big")),
    ]);
    assert_eq!(found(&repo, "."), NOTHING);
    repo.write(
        ".vpalint.yaml",
        "clusters: [[infra/staging, apps], [infra/prod, apps]]",
    );
    assert_eq!(found(&repo, "."), ["schema@apps/a.yaml:4"]);
    repo.write(
        ".vpalint.yaml",
        "clusters: [{name: staging, paths: [infra/staging, apps]}, {name: prod, paths: [infra/prod, apps]}]",
    );
    let report = repo.report(&format!("{EVERY_KIND} ."));
    assert_eq!(
        findings(&report)[0]["clusters"],
        serde_json::json!(["prod"])
    );
    repo.write(".vpalint.yaml", "clusters: []");
    repo.write("apps/a.yaml", cache("[]"));
    assert_eq!(found(&repo, "."), ["schema@apps/a.yaml:4"]);
}

#[test]
fn what_flux_deploys_from_one_folder_is_in_one_cluster() {
    let repo = Repo::new(&[]);
    for (cluster, size_type) in [("prod", "integer"), ("staging", "string")] {
        for part in ["infra", "apps"] {
            let declaration = format!(
                "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                 metadata: {{name: {part}, namespace: flux-system}}\nspec: {{path: ./{part}/{cluster}}}\n"
            );
            repo.write(format!("clusters/{cluster}/{part}.yaml"), declaration);
        }
        repo.write(format!("infra/{cluster}/crd.yaml"), crd(size_type));
        repo.write(format!("apps/{cluster}/a.yaml"), cache("big"));
    }
    assert_eq!(
        found(&repo, "--skip Kustomization ."),
        ["schema@apps/prod/a.yaml:4"]
    );
}

#[test]
fn the_crd_of_a_test_holds_for_nothing_outside_it() {
    for folder in ["tests/crds", "test/crds", "e2e/root"] {
        let repo = Repo::new(&[("apps/a.yaml", &cache("big"))]);
        repo.write(format!("{folder}/crd.yaml"), crd("integer"));
        repo.write("e2e/root/kustomization.yaml", "resources: [crd.yaml]");
        repo.write("e2e/root/crd.yaml", crd("integer"));
        assert_eq!(
            found(&repo, "."),
            ["missing-schema@apps/a.yaml:2"],
            "{folder}"
        );
    }
    let environment = Repo::new(&[
        ("envs/test/crds/crd.yaml", &crd("integer")),
        ("envs/test/apps/a.yaml", &cache("big")),
    ]);
    assert_eq!(found(&environment, "."), ["schema@envs/test/apps/a.yaml:4"]);
}

#[test]
fn a_chart_brings_the_crds_of_its_folder_and_of_its_templates() {
    for crd_path in ["crds/deep/cache.YML", "templates/crd.yaml"] {
        let repo = Repo::new(&[
            ("repo/infra/operator.yaml", &helm_release("")),
            ("repo/apps/a.yaml", &cache("big")),
        ]);
        write_operator_chart(&repo, "charts/operator", crd_path);
        assert_eq!(
            found_with_charts(&repo),
            ["schema@repo/apps/a.yaml:4"],
            "{crd_path}"
        );
    }
}

#[test]
fn a_release_that_skips_its_crds_brings_none() {
    let repo = Repo::new(&[("repo/apps/a.yaml", &cache("big"))]);
    write_operator_chart(&repo, "charts/operator", "crds/cache.yaml");
    let application = |helm: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: operator}}\n\
             spec: {{source: {{repoURL: 'https://charts.example', chart: operator, helm: {helm}}}}}"
        )
    };
    let kustomization = |flag: &str| {
        format!(
            "helmCharts: [{{name: operator, repo: 'https://charts.example', includeCRDs: {flag}}}]"
        )
    };
    let script =
        |flag: &str| format!("helm install operator operator --repo https://charts.example {flag}");
    let declarations = [
        (
            "a.yaml",
            helm_release("install: {crds: Skip}"),
            helm_release("install: {crds: Create}"),
        ),
        (
            "a.yaml",
            application("{skipCrds: true}"),
            application("{skipCrds: false}"),
        ),
        (
            "kustomization.yaml",
            kustomization("false"),
            kustomization("true"),
        ),
        ("install.sh", script("--skip-crds"), script("")),
    ];
    for (name, skipping, installing) in declarations {
        let path = format!("repo/infra/{name}");
        repo.write(&path, &skipping);
        assert_eq!(
            found_with_charts(&repo),
            ["missing-schema@repo/apps/a.yaml:2"],
            "{skipping}"
        );
        repo.write(&path, &installing);
        assert_eq!(
            found_with_charts(&repo),
            ["schema@repo/apps/a.yaml:4"],
            "{installing}"
        );
        std::fs::remove_file(repo.path.join(path)).unwrap();
    }
}

#[test]
fn a_subchart_brings_its_crds_only_while_it_is_switched_on() {
    let repo = Repo::new(&[
        (
            "shop/Chart.yaml",
            "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
             dependencies: [{name: operator, version: 1.0.0, condition: operator.enabled}]",
        ),
        ("shop/values.yaml", "operator: {enabled: true}"),
        ("shop/templates/a.yaml", &cache("big")),
    ]);
    write_operator_chart(&repo, "shop/charts/operator", "crds/cache.yaml");
    assert_eq!(found(&repo, "."), ["schema@shop/templates/a.yaml:4"]);
    repo.write("shop/values.yaml", "operator: {enabled: false}");
    assert_eq!(
        found(&repo, "."),
        ["missing-schema@shop/templates/a.yaml:2"]
    );
}

#[test]
fn a_deployed_crd_comes_before_a_schema_file_unless_it_is_unusable() {
    let repo = Repo::new(&[
        ("infra/crd.yaml", &crd("string")),
        ("apps/a.yaml", &cache("big")),
        (
            "s/cache.json",
            r#"{"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}}"#,
        ),
    ]);
    let arguments = "--schema-location s/{{.ResourceKind}}.json .";
    assert_eq!(repo.found(arguments), NOTHING);
    repo.write("infra/crd.yaml", crd("'${TYPE}'"));
    assert_eq!(repo.found(arguments), ["schema@apps/a.yaml:4"]);
}

/// The expected verdicts are those of kube-apiserver 1.34.
#[test]
fn a_scale_subresource_bounds_the_fields_that_it_names() {
    let is_refused = |subresources: &str, fields: &str| {
        let scale = "scale: {specReplicasPath: .spec.pool.count, statusReplicasPath: .status.count, \
                     labelSelectorPath: .status.selector}";
        let definition = crd("string");
        let (head, _) = definition.split_once("          properties:").unwrap();
        let manifests = format!(
            "{head}          x-kubernetes-preserve-unknown-fields: true\n      \
             subresources: {{{scale}, {subresources}}}\n---\n{}",
            cache("a").replace("spec: {size: a}", fields)
        );
        Repo::new(&[]).pipe("-", manifests).status == 1
    };
    for count in ["0", "2147483647", "2.0", "null"] {
        assert!(
            !is_refused("", &format!("spec: {{pool: {{count: {count}}}}}")),
            "{count}"
        );
    }
    for count in ["-1", "2147483648", "1.5", "'3'"] {
        assert!(
            is_refused("", &format!("spec: {{pool: {{count: {count}}}}}")),
            "{count}"
        );
    }
    assert!(is_refused("", "spec: {pool: 3}"));
    for status in ["status: {count: -1}", "status: {selector: {app: web}}"] {
        assert!(is_refused("", status), "{status}");
        assert!(!is_refused("status: {}", status), "{status}");
    }
}
