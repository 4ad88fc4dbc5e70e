"""Shapes of helmfiles: environments, releases, and helmfiles that include others."""

from pathlib import Path

from workloads import write

from shapes.parts import each, repository_with_chart, write_each
from shapes.run import Run, check, shape

RELEASE = "- {name: app-@, namespace: shop, chart: ./web, values: [{mode: Auto}]}\n"


@shape(2_000)
def helmfile_releases(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write(root, {"helmfile.yaml": "releases:\n" + each(RELEASE, size)})
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def helmfile_environments(root: Path, size: int) -> Run:
    repository_with_chart(root)
    environments = "environments:\n" + each("  stage-@: {values: [stages/@.yaml]}\n", size)
    releases = "releases: [{name: web, namespace: shop, chart: ./web, values: [web.yaml.gotmpl]}]\n"
    write(
        root,
        {"helmfile.yaml.gotmpl": f"{environments}---\n{releases}", "web.yaml.gotmpl": "mode: {{ .Values.mode }}\n"},
    )
    write_each(root, {"stages/@.yaml": "mode: Auto\n"}, size)
    return check(root, 2, update_mode_auto=size)


@shape(1_000)
def helmfile_releases_from_state_values(root: Path, size: int) -> Run:
    """The environment has a section for each release, and each release's template reads its own."""
    repository_with_chart(root)
    release = "- {name: {{ $name }}, namespace: shop, chart: ./web, values: [web.yaml.gotmpl]}"
    releases = f"releases:\n{{{{ range $name, $_ := .Values.apps }}}}\n{release}\n{{{{ end }}}}\n"
    files = {
        "helmfile.yaml.gotmpl": f"environments: {{live: {{values: [live.yaml]}}}}\n---\n{releases}",
        "live.yaml": "apps:\n" + each("  app-@: {mode: Auto}\n", size),
        "web.yaml.gotmpl": "mode: {{ (index .Values.apps .Release.Name).mode }}\n",
    }
    write(root, files)
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def nested_helmfiles(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write(root, {"helmfile.yaml": "helmfiles: ['apps/*/helmfile.yaml']\n"})
    write_each(root, {"apps/@/helmfile.yaml": "releases:\n" + RELEASE.replace("./web", "../../web")}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(2_000)
def separate_helmfiles(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write_each(root, {"apps/@/helmfile.yaml": "releases:\n" + RELEASE.replace("./web", "../../web")}, size)
    return check(root, 2 * size, update_mode_auto=size)
