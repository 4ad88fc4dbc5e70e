"""Writes the pieces that several shapes are made of. In a text, `@` stands for a running number."""

from collections.abc import Iterable
from pathlib import Path

from workloads import DEPLOYMENT, HPA, VPA, fill, write

EVERY_KIND = ["--schema-location", "default"]
CHART = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
# This mode gives one `update-mode-auto` where it is written, which shows that the text was read.
AUTO_VPA = VPA.replace("MODE", "Auto")
# Beside an HPA this gives one `hpa-conflict`, which shows that the two were found together.
FIGHTING_VPA = VPA.replace("[memory]", "[cpu]")


def each(template: str, size: int) -> str:
    """The template once for each number."""
    return "".join(template.replace("@", str(number)) for number in range(size))


def write_each(root: Path, files: dict[str, str], size: int) -> None:
    """Writes the files once for each number, which goes into their paths too."""
    for number in range(size):
        for name, text in files.items():
            path = root / name.replace("@", str(number))
            write(path.parent, {path.name: text.replace("@", str(number))})


def joined(documents: Iterable[str], name: str = "app-@", space: str = "shop") -> str:
    return "".join(f"---\n{fill(text, name, space)}" for text in documents)


def flow(api_version: str, kind: str, name: str, body: str, space: str = "shop") -> str:
    return f"---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}, namespace: {space}}}, {body}}}\n"


def one_file(root: Path, text: str) -> Path:
    write(root, {"all.yaml": text})
    return root


def repository_with_chart(root: Path) -> None:
    """Writes the chart `web`. Each release has an HPA, and a VPA whose mode is the value `mode`."""
    vpa = VPA.replace("MODE", "{{ .Values.mode }}")
    text = joined([DEPLOYMENT.replace("  replicas: 3\n", ""), HPA, vpa], "{{ .Release.Name }}")
    write(root / "web", {"Chart.yaml": CHART, "values.yaml": "mode: Recreate\n"})
    write(root / "web/templates", {"all.yaml": text})
    (root / ".git").mkdir()


def switched(flag: str, text: str) -> str:
    return f"{{{{- if .Values.{flag} }}}}\n{text}{{{{- end }}}}\n"
