"""Shapes of Helm charts: many of them, and large ones."""

from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, write

from shapes.parts import CHART, FIGHTING_VPA, each, joined, repository_with_chart, switched, write_each
from shapes.run import Run, check, shape


@shape(2_000)
def values_in_a_range(root: Path, size: int) -> Run:
    body = joined([DEPLOYMENT, HPA, VPA.replace("MODE", "{{ $app.vpa.mode }}")], "{{ $name }}")
    write(
        root, {"Chart.yaml": CHART, "values.yaml": "apps:\n" + each("  app-@: {vpa: {mode: Auto, unused: 1}}\n", size)}
    )
    write(root / "templates", {"all.yaml": f"{{{{ range $name, $app := .Values.apps }}}}\n{body}{{{{ end }}}}\n"})
    return check(root, 2 * size, update_mode_auto=size, chart_value_unused=size)


@shape(2_000)
def templates(root: Path, size: int) -> Run:
    write(root, {"Chart.yaml": CHART, "values.yaml": each("app@: {vpa: {mode: Auto, unused: 1}}\n", size)})
    text = joined([DEPLOYMENT, VPA.replace("MODE", "{{ .Values.app@.vpa.mode }}")])
    write(root / "templates", {f"{number}.yaml": text.replace("@", str(number)) for number in range(size)})
    return check(root, size, update_mode_auto=size, chart_value_unused=size)


@shape(2_000)
def charts(root: Path, size: int) -> Run:
    for number in range(size):
        write(root / str(number), {"Chart.yaml": CHART})
        write(
            root / f"{number}/templates", {"all.yaml": joined([DEPLOYMENT, HPA, FIGHTING_VPA], "{{ .Release.Name }}")}
        )
    return check(root, 2 * size, hpa_conflict=size)


@shape(2_000)
def charts_with_unused_values(root: Path, size: int) -> Run:
    for number in range(size):
        write(root / str(number), {"Chart.yaml": CHART, "values.yaml": "autoscaling: {enabled: true}\n"})
        write(root / f"{number}/templates", {"all.yaml": joined([DEPLOYMENT], "web")})
    return check(root, 0, chart_value_unused=size)


EXPLORE = ["--explore-charts"]
# The misspelt key is the template's own fault, so each explored template gives one `unknown-field`.
MISSPELT_HPA = HPA.replace("minReplicas", "minReplica")


@shape(1_000)
def switches_in_one_chart(root: Path, size: int) -> Run:
    write(root, {"Chart.yaml": CHART, "values.yaml": each("app@: {autoscaling: {enabled: false}}\n", size)})
    files = {
        "templates/deployment-@.yaml": joined([DEPLOYMENT]),
        "templates/hpa-@.yaml": switched("app@.autoscaling.enabled", joined([MISSPELT_HPA])),
    }
    write_each(root, files, size)
    return check(root, 0, invalid=size, options=EXPLORE, unknown_field=size)


@shape(2_000)
def switches_in_many_charts(root: Path, size: int) -> Run:
    files = {
        "@/Chart.yaml": CHART,
        "@/values.yaml": "autoscaling: {enabled: false}\n",
        "@/templates/deployment.yaml": joined([DEPLOYMENT]),
        "@/templates/hpa.yaml": switched("autoscaling.enabled", joined([MISSPELT_HPA])),
    }
    write_each(root, files, size)
    return check(root, 0, invalid=size, options=EXPLORE, unknown_field=size)


@shape(2_000)
def guessed_releases(root: Path, size: int) -> Run:
    repository_with_chart(root)
    write_each(root, {"web/values-stage@.yaml": "mode: Auto\n"}, size)
    return check(root, 2, update_mode_auto=size)


@shape(2_000)
def values_beside_charts(root: Path, size: int) -> Run:
    files = {
        "charts/app-@/Chart.yaml": CHART.replace("web", "app-@"),
        "charts/app-@/values.yaml": "mode: Recreate\n",
        "charts/app-@/templates/all.yaml": joined([DEPLOYMENT, VPA.replace("MODE", "{{ .Values.mode }}")]),
        "envs/prod/app-@.yaml": "mode: Auto\n",
    }
    write_each(root, files, size)
    (root / ".git").mkdir()
    return check(root, size, update_mode_auto=size)


@shape(500)
def subcharts(root: Path, size: int) -> Run:
    """A chart may have at most 512."""
    dependencies = "dependencies:\n" + each("- {name: app-@, version: 1.0.0, condition: app-@.enabled}\n", size)
    write(root, {"Chart.yaml": CHART + dependencies, "values.yaml": each("app-@: {enabled: true, mode: Auto}\n", size)})
    files = {
        "charts/app-@/Chart.yaml": CHART.replace("web", "app-@"),
        "charts/app-@/values.yaml": "mode: Recreate\n",
        "charts/app-@/templates/all.yaml": joined([DEPLOYMENT, VPA.replace("MODE", "{{ .Values.mode }}")]),
    }
    write_each(root, files, size)
    return check(root, size, update_mode_auto=size)


@shape(2_000)
def listed_releases(root: Path, size: int) -> Run:
    repository_with_chart(root)
    entry = "{chart: web, values: ['services/{service}/{env}.yaml'], name: '{service}', namespace: '{env}'}"
    write(root, {".vpalint.yaml": f"releases: [{entry}]\n"})
    write_each(root, {"services/app-@/prod.yaml": "mode: Auto\n"}, size)
    return check(root, 2 * size, update_mode_auto=size)


@shape(1_000)
def switches_that_exclude_each_other(root: Path, size: int) -> Run:
    values = each("  app@: {hpa: {enabled: false}, vpa: {enabled: false}}\n", size // 2)
    write(root, {"Chart.yaml": CHART, "values.yaml": f"apps:\n{values}"})
    vpa = joined([VPA.replace("updatePolicy", "updatePolicies")])
    files = {
        "templates/deployment-@.yaml": joined([DEPLOYMENT]),
        "templates/hpa-@.yaml": switched("apps.app@.hpa.enabled", joined([MISSPELT_HPA])),
        "templates/vpa-@.yaml": switched("apps.app@.vpa.enabled | and (not .Values.apps.app@.hpa.enabled)", vpa),
    }
    write_each(root, files, size // 2)
    return check(root, 0, invalid=size, options=EXPLORE, unknown_field=size)


@shape(500)
def switches_in_subcharts(root: Path, size: int) -> Run:
    dependencies = "dependencies:\n" + each("- {name: app-@, version: 1.0.0, condition: app-@.enabled}\n", size)
    write(root, {"Chart.yaml": CHART + dependencies, "values.yaml": each("app-@: {enabled: false}\n", size)})
    files = {
        "charts/app-@/Chart.yaml": CHART.replace("web", "app-@"),
        "charts/app-@/values.yaml": "autoscaling: {enabled: false}\n",
        "charts/app-@/templates/deployment.yaml": joined([DEPLOYMENT]),
        "charts/app-@/templates/hpa.yaml": switched("autoscaling.enabled", joined([MISSPELT_HPA])),
    }
    write_each(root, files, size)
    return check(root, 0, invalid=size, options=EXPLORE, unknown_field=size)


@shape(1_000)
def charts_on_one_library(root: Path, size: int) -> Run:
    helper = '{{ define "app" }}\n' + joined(
        [DEPLOYMENT, VPA.replace("MODE", "{{ .Values.mode }}")], "{{ .Chart.Name }}"
    )
    write(root / "common", {"Chart.yaml": CHART.replace("web", "common") + "type: library\n"})
    write(root / "common/templates", {"_app.tpl": helper + "{{ end }}\n"})
    dependency = "dependencies: [{name: common, version: 1.0.0, repository: 'file://../common'}]\n"
    files = {
        "app-@/Chart.yaml": CHART.replace("web", "app-@") + dependency,
        "app-@/values.yaml": "mode: Auto\n",
        "app-@/templates/all.yaml": '{{ include "app" . }}\n',
    }
    write_each(root, files, size)
    (root / ".git").mkdir()
    return check(root, size, update_mode_auto=size)
