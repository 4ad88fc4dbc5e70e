"""Shapes of what Flux and Argo CD deploy."""

from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, kustomization, write

from shapes.parts import CHART, each, flow, joined, one_file, repository_with_chart, write_each
from shapes.run import Run, check, shape


@shape(2_000)
def flux_kustomizations(root: Path, size: int) -> Run:
    spec = "spec: {path: ./app, postBuild: {substitute: {APP: app-@}}}"
    write(root / "app", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], "${APP}")})
    write(
        root / "cluster",
        {"all.yaml": each(flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app-@", spec), size)},
    )
    (root / ".git").mkdir()
    return check(root, 2, units=size, replicas_with_scaler=1)


@shape(2_000)
def helm_releases(root: Path, size: int) -> Run:
    chart = "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}"
    release = flow(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "app-@",
        f"spec: {{{chart}, valuesFrom: [{{kind: ConfigMap, name: app-@}}]}}",
    )
    write(root / "web", {"Chart.yaml": CHART})
    write(
        root / "web/templates",
        {"all.yaml": joined([DEPLOYMENT, HPA, VPA.replace("MODE", "{{ .Values.mode }}")], "{{ .Release.Name }}")},
    )
    write(
        root / "cluster",
        {"all.yaml": each(release + flow("v1", "ConfigMap", "app-@", "data: {values.yaml: 'mode: Auto'}"), size)},
    )
    (root / ".git").mkdir()
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def applications(root: Path, size: int) -> Run:
    spec = "spec: {source: {repoURL: repo, path: apps/app-@}, destination: {name: in-cluster, namespace: shop}}"
    write(root / "cluster", {"all.yaml": each(flow("argoproj.io/v1alpha1", "Application", "app-@", spec), size)})
    for number in range(size):
        write(root / f"apps/app-{number}", {"all.yaml": joined([DEPLOYMENT, HPA, VPA], f"app-{number}")})
    (root / ".git").mkdir()
    return check(root, 2 * size, replicas_with_scaler=size)


@shape(2_000)
def ignored_differences(root: Path, size: int) -> Run:
    rules = each("{paths: [/spec/replicas], target: {kind: Deployment, name: 'other-@-.*'}}, ", size // 10)
    spec = f"spec: {{path: ./app, ignore: [{rules}]}}"
    write(root / "cluster", {"all.yaml": flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", spec)})
    write(root / "app", {"all.yaml": each(joined([DEPLOYMENT, HPA]), size)})
    (root / ".git").mkdir()
    return check(root, size, replicas_with_scaler=size)


def release_with_values_from(kind: str) -> str:
    chart = "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}"
    spec = f"spec: {{{chart}, valuesFrom: [{{kind: {kind}, name: values-@}}]}}"
    return flow("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app-@", spec)


# Without this, kustomize would not add a generated name's hash to a HelmRelease's reference.
NAME_REFERENCES = """nameReference:
- {kind: ConfigMap, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}
- {kind: Secret, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}
"""


def generated_values_in_one_root(root: Path, size: int, kind: str, source: str) -> Path:
    repository_with_chart(root)
    key = {"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[kind]
    generators = each(f"- {{name: values-@, namespace: shop, {source}}}\n", size)
    files = {
        "kustomization.yaml": f"resources: [all.yaml]\nconfigurations: [references.yaml]\n{key}:\n{generators}",
        "references.yaml": NAME_REFERENCES,
        "all.yaml": each(release_with_values_from(kind), size),
    }
    write(root / "cluster", files)
    return root / "cluster"


@shape(3_000)
def values_from_generated_files(root: Path, size: int) -> Run:
    cluster = generated_values_in_one_root(root, size, "ConfigMap", "files: [values.yaml=app-@.yaml]")
    write_each(cluster, {"app-@.yaml": "mode: Auto\n"}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(3_000)
def values_from_generated_secrets(root: Path, size: int) -> Run:
    generated_values_in_one_root(root, size, "Secret", "literals: ['values.yaml=mode: Auto']")
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def generated_values_in_many_roots(root: Path, size: int) -> Run:
    repository_with_chart(root)
    generator = "configMapGenerator: [{name: values-@, namespace: shop, files: [values.yaml]}]\n"
    files = {
        "apps/@/kustomization.yaml": f"resources: [release.yaml]\nconfigurations: [references.yaml]\n{generator}",
        "apps/@/references.yaml": NAME_REFERENCES,
        "apps/@/release.yaml": release_with_values_from("ConfigMap"),
        "apps/@/values.yaml": "mode: Auto\n",
    }
    write_each(root, files, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def generated_values_in_many_bases(root: Path, size: int) -> Run:
    write(root / "apps", {"kustomization.yaml": "resources:\n" + each("- ./@\n", size)})
    return generated_values_in_many_roots(root, size)


@shape(2_000)
def application_sets(root: Path, size: int) -> Run:
    """Each has a pattern that makes it search the whole tree."""
    repository_with_chart(root)
    generator = "{git: {repoURL: repo, files: [{path: '**/team-@/config.json'}]}}"
    source = "{repoURL: repo, path: web, helm: {valuesObject: {mode: Auto}}}"
    template = f"{{metadata: {{name: app-@}}, spec: {{destination: {{namespace: shop}}, source: {source}}}}}"
    spec = f"spec: {{generators: [{generator}], template: {template}}}"
    text = flow("argoproj.io/v1alpha1", "ApplicationSet", "set-@", spec)
    write_each(root, {"sets/@.yaml": text, "teams/team-@/config.json": "{}"}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def directories_of_an_application_set(root: Path, size: int) -> Run:
    generator = "{git: {repoURL: repo, directories: [{path: 'apps/*'}]}}"
    spec = "{destination: {namespace: shop}, source: {repoURL: repo, path: '{{path}}'}}"
    body = (
        f"spec: {{generators: [{generator}], template: {{metadata: {{name: '{{{{path.basename}}}}'}}, spec: {spec}}}}}"
    )
    one_file(root / "argo", flow("argoproj.io/v1alpha1", "ApplicationSet", "apps", body))
    write_each(root, {"apps/app-@/all.yaml": joined([DEPLOYMENT, HPA, VPA])}, size)
    (root / ".git").mkdir()
    return check(root, 2 * size, replicas_with_scaler=size)


@shape(2_000)
def flux_kustomization_for_each_app(root: Path, size: int) -> Run:
    """Each takes its variables from one ConfigMap, as home clusters do."""
    spec = "spec: {path: ./apps/@/app, postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}}"
    files = {
        "apps/@/flux.yaml": flow("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app-@", spec),
        "apps/@/app/kustomization.yaml": kustomization(["all.yaml"]),
        "apps/@/app/all.yaml": joined([DEPLOYMENT, HPA, VPA.replace("MODE", "${UPDATES}")]),
    }
    write_each(root, files, size)
    one_file(root / "apps", flow("v1", "ConfigMap", "settings", "data: {UPDATES: Auto}"))
    write(root / "apps", {"kustomization.yaml": "resources:\n- all.yaml\n" + each("- @/flux.yaml\n", size)})
    (root / ".git").mkdir()
    return check(root, 2 * size, replicas_with_scaler=size)


@shape(3_000)
def remote_charts(root: Path, size: int) -> Run:
    chart = "chart: {spec: {chart: app-@, version: 1.0.0, sourceRef: {kind: HelmRepository, name: app-@}}}"
    source = flow("source.toolkit.fluxcd.io/v1", "HelmRepository", "app-@", "spec: {url: 'https://charts.invalid/@'}")
    release = flow("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app-@", f"spec: {{{chart}}}")
    write_each(root, {"apps/@/all.yaml": source + release + joined([VPA])}, size)
    return check(root, size, options=["--min-severity", "info"], not_checked=size)


def application_set(root: Path, generator: str, name: str, cluster: str = "in-cluster") -> None:
    """Writes a set whose Applications install the chart `web` with a values file that has their name."""
    repository_with_chart(root)
    source = f"{{repoURL: repo, path: web, helm: {{valueFiles: ['../values/{name}.yaml']}}}}"
    destination = f"{{name: '{cluster}', namespace: shop}}"
    template = f"{{metadata: {{name: '{name}'}}, spec: {{destination: {destination}, source: {source}}}}}"
    spec = f"spec: {{generators: [{generator}], template: {template}}}"
    one_file(root / "argo", flow("argoproj.io/v1alpha1", "ApplicationSet", "apps", spec))


def elements(element: str, size: int) -> str:
    return f"{{list: {{elements: [{each(element + ', ', size)}]}}}}"


@shape(2_000)
def matrix_of_lists(root: Path, size: int) -> Run:
    lists = f"{elements('{app: app-@}', size // 2)}, {elements('{cluster: c@}', 2)}"
    application_set(root, f"{{matrix: {{generators: [{lists}]}}}}", "{{app}}-{{cluster}}", "{{cluster}}")
    write_each(root, {"values/app-@-c0.yaml": "mode: Auto\n", "values/app-@-c1.yaml": "mode: Auto\n"}, size // 2)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def matrix_of_clusters_and_files(root: Path, size: int) -> Run:
    """The second generator searches anew for each element of the first."""
    files = "{git: {repoURL: repo, files: [{path: 'clusters/{{cluster}}/*/config.json'}]}}"
    matrix = f"{{matrix: {{generators: [{elements('{cluster: c@}', size)}, {files}]}}}}"
    application_set(root, matrix, "{{app}}-{{cluster}}", "{{cluster}}")
    write_each(root, {"clusters/c@/web/config.json": '{"app": "web"}', "values/web-c@.yaml": "mode: Auto\n"}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def merged_lists(root: Path, size: int) -> Run:
    lists = f"{elements('{app: app-@, stage: test}', size)}, {elements('{app: app-@, stage: live}', size)}"
    application_set(root, f"{{merge: {{mergeKeys: [app], generators: [{lists}]}}}}", "{{app}}-{{stage}}")
    write_each(root, {"values/app-@-live.yaml": "mode: Auto\n"}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def files_for_unknown_clusters(root: Path, size: int) -> Run:
    """Only Argo CD knows its clusters, so each values file that fits the name gives a release."""
    application_set(root, "{clusters: {}}", "web-{{name}}", "{{name}}")
    write_each(root, {"values/web-c@.yaml": "mode: Auto\n"}, size)
    return check(root, 4, update_mode_auto=size)


@shape(3_000)
def values_from_many_sources(root: Path, size: int) -> Run:
    """One release takes values from each generated ConfigMap."""
    cluster = generated_values_in_one_root(root, size, "ConfigMap", "files: [values.yaml=app-@.yaml]")
    write_each(cluster, {"app-@.yaml": "mode: Auto\nkey@: 1\n"}, size)
    others = each("{kind: ConfigMap, name: values-@}, ", size)
    one_file(cluster, release_with_values_from("ConfigMap").replace("[", f"[{others}").replace("@", "0"))
    return check(root, 2, update_mode_auto=1)
