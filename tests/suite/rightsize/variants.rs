//! Tests the choice among overlays and clusters, and that no line of another is edited.

use super::{
    CPU_TARGET, REQUESTS, assert_mentions, deployment, flux_kustomization, list, live_vpa, refusal,
    rightsize, web_dump, written,
};
use crate::support::{HPA, Repo};

const OVERLAY: &str = "resources: [../base]\n";
const PATCHED: &str = "resources: [../base]
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests/cpu
        value: 900m
";

fn overlays(prod: &str, staging: &str) -> Repo {
    Repo::new(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", &deployment(REQUESTS)),
        ("prod/kustomization.yaml", prod),
        ("staging/kustomization.yaml", staging),
    ])
}

#[test]
fn a_vpa_that_fits_several_overlays_is_refused_by_name() {
    let repo = overlays(PATCHED, OVERLAY);
    let dump = web_dump(CPU_TARGET);
    assert_mentions(
        &refusal(&repo, &dump, ""),
        &["ambiguous", "`prod` and `staging`"],
    );
    assert_eq!(rightsize(&repo, &dump, "base").status, 1);
}

#[test]
fn the_patch_of_the_chosen_overlay_is_edited() {
    let clusters = "clusters:\n  - {name: eu, paths: [prod]}\n  - {name: lab, paths: [staging]}\n";
    for choice in ["prod", "prod/kustomization.yaml", "--cluster eu"] {
        let repo = overlays(PATCHED, OVERLAY);
        repo.write(
            "staging/kustomization.yaml",
            "resources: [../base, hpa.yaml]\n",
        );
        repo.write("staging/hpa.yaml", HPA);
        repo.write(".vpalint.yaml", clusters);
        written(&repo, &web_dump(CPU_TARGET), choice);
        assert_eq!(
            repo.read("prod/kustomization.yaml"),
            PATCHED.replace("900m", "250m")
        );
        assert_eq!(repo.read("base/web.yaml"), deployment(REQUESTS));
        let wrong = rightsize(&repo, &web_dump(CPU_TARGET), "--cluster us");
        wrong.assert_exits_with_2("`eu` or `lab`");
    }
}

#[test]
fn a_base_is_edited_only_if_no_other_overlay_shows_it() {
    let dump = web_dump(CPU_TARGET);
    let shared = overlays(OVERLAY, OVERLAY);
    for arguments in ["prod", "."] {
        shared.write(".vpalint.yaml", "exclude: [staging]\n");
        let reason = refusal(&shared, &dump, arguments);
        assert_mentions(
            &reason,
            &["shop/web in staging", "prod needs a value of its own"],
        );
    }
    let report = written(&shared, &dump, "--undeployed staging");
    assert_eq!(report["summary"]["changed"], 1);
    let overridden = overlays(OVERLAY, PATCHED);
    written(&overridden, &dump, "prod");
    assert_mentions(&overridden.read("base/web.yaml"), &["cpu: 250m"]);
}

#[test]
fn a_base_is_edited_if_the_dump_covers_each_overlay_and_they_agree() {
    let [prod, staging] = ["prod", "staging"].map(|name| format!("{OVERLAY}namespace: {name}\n"));
    let repo = overlays(&prod, &staging);
    let vpa = |workload, target| live_vpa(workload, &[("app", target)]);
    let dump = |target| list(&(vpa("prod/web", CPU_TARGET) + &vpa("staging/web", target)));
    assert_mentions(&refusal(&repo, &dump("{cpu: 50m}"), ""), &["differ"]);
    assert_eq!(
        written(&repo, &dump(CPU_TARGET), "")["summary"]["changed"],
        2
    );
}

#[test]
fn a_missing_request_goes_into_the_overlays_own_patch() {
    let repo = overlays(
        &format!("{OVERLAY}patches: [{{path: web.yaml}}]\n"),
        OVERLAY,
    );
    repo.write("base/web.yaml", deployment(""));
    repo.write("prod/web.yaml", deployment(""));
    written(&repo, &web_dump(CPU_TARGET), "prod");
    let added = deployment("resources:\n  requests:\n    cpu: 250m");
    assert_eq!(repo.read("prod/web.yaml"), added);
    assert_eq!(repo.read("base/web.yaml"), deployment(""));
}

#[test]
fn a_manifest_without_a_namespace_fits_one_namespace_only() {
    let manifest = deployment(REQUESTS).replace("  namespace: shop\n", "");
    let repo = Repo::new(&[("web.yaml", &manifest)]);
    let both = ["shop/web", "lab/web"].map(|name| live_vpa(name, &[("app", CPU_TARGET)]));
    assert_mentions(
        &refusal(&repo, &list(&both.concat()), ""),
        &["`lab` and `shop`"],
    );
    assert_eq!(
        written(&repo, &web_dump(CPU_TARGET), "")["summary"]["changed"],
        1
    );
}

#[test]
fn a_path_within_a_unit_takes_only_its_own_workloads() {
    let api = deployment(REQUESTS).replace("web", "api");
    let repo = Repo::new(&[("web.yaml", &deployment(REQUESTS)), ("api.yaml", &api)]);
    let both = ["shop/web", "shop/api"].map(|name| live_vpa(name, &[("app", CPU_TARGET)]));
    let report = written(&repo, &list(&both.concat()), "web.yaml");
    assert_eq!(report["summary"]["changed"], 1);
    assert_eq!(repo.read("api.yaml"), api);
}

#[test]
fn what_two_flux_clusters_deploy_is_not_edited_for_one() {
    let repo = Repo::new(&[
        ("clusters/prod/apps.yaml", &flux_kustomization("apps")),
        ("apps/kustomization.yaml", "resources: [sync.yaml]\n"),
        (
            "apps/sync.yaml",
            &flux_kustomization("web").replace("name: apps", "name: web"),
        ),
        ("web/web.yaml", &deployment(REQUESTS)),
    ]);
    let report = rightsize(&repo, &web_dump(CPU_TARGET), "-o json clusters/prod").json();
    assert_eq!(report["summary"]["changed"], 1);
    repo.write("clusters/lab/apps.yaml", flux_kustomization("apps"));
    let reason = refusal(&repo, &web_dump(CPU_TARGET), "clusters/prod");
    assert_mentions(&reason, &["clusters/lab/apps.yaml", "same lines"]);
}

#[test]
fn a_flux_variable_is_edited_where_it_is_set() {
    let sync = flux_kustomization("web") + "  postBuild: {substitute: {CPU: 500m}}\n";
    let manifest = deployment("resources:\n  requests:\n    cpu: ${CPU}");
    let repo = Repo::new(&[("cluster/apps.yaml", &sync), ("web/web.yaml", &manifest)]);
    written(&repo, &web_dump(CPU_TARGET), "");
    assert_eq!(repo.read("cluster/apps.yaml"), sync.replace("500m", "250m"));
}

#[test]
fn an_application_set_for_unknown_clusters_is_not_edited() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web}
spec:
  generators: [{clusters: {}}]
  template:
    metadata: {name: 'web-{{name}}'}
    spec:
      destination: {server: '{{server}}', namespace: shop}
      source: {repoURL: https://example.com/shop.git, path: web}\n";
    let repo = Repo::new(&[
        ("argo/set.yaml", set),
        ("web/web.yaml", &deployment(REQUESTS)),
    ]);
    assert_mentions(
        &refusal(&repo, &web_dump(CPU_TARGET), ""),
        &["only it can list"],
    );
}

#[cfg(unix)]
#[test]
fn a_link_from_another_cluster_counts_as_sharing() {
    let repo = Repo::new(&[
        ("prod/web.yaml", &deployment(REQUESTS)),
        ("lab/notes.txt", ""),
    ]);
    std::os::unix::fs::symlink("../prod/web.yaml", repo.path.join("lab/web.yaml")).unwrap();
    assert_mentions(&refusal(&repo, &web_dump(CPU_TARGET), "prod"), &["in lab"]);
}

#[test]
fn a_file_that_its_kustomization_leaves_out_is_edited_once_it_is_named() {
    let repo = Repo::new(&[
        ("kustomization.yaml", "resources: []\n"),
        ("web.yaml", &deployment(REQUESTS)),
    ]);
    let dump = web_dump(CPU_TARGET);
    assert_mentions(&refusal(&repo, &dump, ""), &["web.yaml, which nothing"]);
    assert_eq!(written(&repo, &dump, "web.yaml")["summary"]["changed"], 1);
}
