#!/usr/bin/env python3
"""Compare the releases that vpalint reads from helmfiles with what the real helmfile deploys.

  ci/compare_helmfile.py VPALINT DIRECTORY... [--at-least PERCENT] [--environment NAME]... [--values-only]

Each directory holds a helmfile.yaml, a helmfile.yaml.gotmpl or a helmfile.d. Both tools get the same
copy, from which all is removed that would run a program or open a connection: hooks, repositories,
secrets, post-renderers, `exec`, `ref+` values and remote files. An empty chart stands in for each
remote one. Every chart gets a template that prints its merged values.

A release agrees when both tools give it, in the same environment and namespace, with the same values,
autoscalers, workloads and budgets. A field that vpalint calls unknown is counted apart.
Needs helmfile, helm and PyYAML.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare_helm import KINDS, SERVED, UNKNOWN, Fields, Loader, flatten, read

import yaml

DUMP = """apiVersion: compare.example/v1
kind: MergedValues
metadata:
  name: {{ .Release.Name }}
{{- if eq .Template.BasePath (printf "%s/templates" .Chart.Name) }}
release: {{ .Release.Name | quote }}
releaseNamespace: {{ .Release.Namespace | quote }}
values: {{ toYaml .Values | nindent 2 }}
{{- end }}
"""
TOP_LEVEL_KEY = re.compile(r"(?m)^(releases|helmfiles|bases|environments|repositories|templates|helmDefaults|hooks):")
REMOVED_KEY = re.compile(r"^( *(?:- )?)(hooks|repositories|secrets|postRenderer|postRendererArgs|helmBinary):")
REMOTE_ITEM = re.compile(r"^ *- +(path: *)?[\"']?(\w+::)?\w+://")
CHART_LINE = re.compile(r"^( *(?:- )?chart: *)[\"']?([^\s\"'].*?)[\"']?( +#.*)?$")
RUNS_PROGRAM = re.compile(r"(?<![\w.$\"-])(exec|envExec|fetchSecretValue|expandSecretRefs|getHostByName)(?=[\s)}])")
ENVIRONMENT_IN_TITLE = re.compile(r"\(release .*?, environment ([^,)]+)")

# A release is known by its namespace and name.
Releases = dict[str, Fields]


def without_outside_parts(text: str, directory: Path, stand_in: Path) -> str:
    """Takes out of a helmfile what would run a program or need the network."""
    kept: list[str] = []
    removed_at = None
    for line in text.splitlines():
        content = line.lstrip()
        indent = len(line) - len(content)
        if content.startswith(("{{", "#")) and not re.match(r"\{\{.*\}\}.*:", content) or not content:
            # The actions of a removed block stay, since they may open or close one outside it.
            kept.append(line)
            continue
        if removed_at is not None and (indent > removed_at or indent == removed_at and content.startswith("- ")):
            continue
        removed_at = None
        if key := REMOVED_KEY.match(line):
            removed_at = len(key[1])
            kept += [key[1].rstrip()] if "-" in key[1] else []
        elif REMOTE_ITEM.match(line):
            removed_at = indent + 1
        elif (chart := CHART_LINE.match(line)) and not chart[2].startswith(".") and not (directory / chart[2]).exists():
            kept.append(f"{chart[1]}{stand_in}")
        else:
            kept.append(line)
    return "\n".join(kept) + "\n"


def prepare_chart(chart: Path, by_name: dict[str, Path], depth: int = 0) -> None:
    """Vendors the dependencies that the repository has, and drops the others."""
    for leftover in ("values.schema.json", "Chart.lock", "requirements.yaml", "requirements.lock"):
        (chart / leftover).unlink(missing_ok=True)
    manifest = read(chart / "Chart.yaml")
    kept = []
    for dependency in manifest.get("dependencies") or []:
        name = dependency["name"]
        vendored = (chart / "charts" / name).is_dir() or any(chart.glob(f"charts/{name}-*.tgz"))
        if not vendored and name in by_name and by_name[name] != chart and depth < 3:
            shutil.copytree(by_name[name], chart / "charts" / name)
            prepare_chart(chart / "charts" / name, by_name, depth + 1)
            vendored = True
        if vendored:
            kept.append(dependency | {"version": ">=0.0.0-0", "repository": ""})
    (chart / "Chart.yaml").write_text(yaml.safe_dump(manifest | {"dependencies": kept}))


def prepare(directory: Path, copy: Path, values_only: bool) -> None:
    shutil.copytree(directory, copy, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
    (copy / ".git").mkdir()
    stand_in = copy / "stand-in"
    stand_in.mkdir()
    (stand_in / "Chart.yaml").write_text("apiVersion: v2\nname: stand-in\nversion: 1.0.0\n")
    charts = sorted(path.parent for path in copy.rglob("Chart.yaml"))
    by_name = {str(read(chart / "Chart.yaml").get("name")): chart for chart in charts}
    for chart in charts:
        prepare_chart(chart, by_name)
    for chart in charts:
        if values_only:
            shutil.rmtree(chart / "templates", ignore_errors=True)
        (chart / "templates").mkdir(exist_ok=True)
        (chart / "templates/merged-values.yaml").write_text(DUMP)
    for path in copy.rglob("*"):
        is_in_chart = any(chart / "templates" in path.parents for chart in charts)
        if path.suffix not in (".yaml", ".yml", ".gotmpl", ".tpl") or not path.is_file() or is_in_chart:
            continue
        text = path.read_text(errors="replace").replace("ref+", "ref-")
        text = re.sub(r"(?s)\{\{.*?\}\}", lambda action: RUNS_PROGRAM.sub("print", action[0]), text)
        if TOP_LEVEL_KEY.search(text) or path.stem == "kustomization":
            text = without_outside_parts(text, path.parent, stand_in)
        # A chart's address can also come from a value, or stand inside braces.
        path.write_text(re.sub(r"\b(oci://|git::|s3::|gcs::)", "removed-", text))


def add_release(releases: Releases, objects: list[Any]) -> None:
    objects = [item for item in objects if isinstance(item, dict)]
    dump = next((item for item in objects if item.get("kind") == "MergedValues" and "release" in item), None)
    if dump is None:
        return
    found = dict(flatten(dump.get("values"), "values"))
    for item in objects:
        metadata = item.get("metadata") or {}
        if item.get("kind") in KINDS and "helm.sh/hook" not in (metadata.get("annotations") or {}):
            found |= dict(flatten(item, f"{item['kind']}/{metadata.get('name')}"))
    releases[f"{dump['releaseNamespace']}/{dump['release']}"] = {
        path: value for path, value in found.items() if not path.endswith(".metadata.namespace")
    }


def helmfile(copy: Path, environment: str, work: Path) -> Releases | str:
    """Gives the releases, or helmfile's last words if it stops."""
    texts = " ".join(path.read_text(errors="replace") for path in copy.rglob("*.gotmpl") if path.is_file())
    variables = dict.fromkeys(re.findall(r'requiredEnv +"(\w+)"', texts), "7")
    variables |= {"PATH": os.environ["PATH"], "HOME": str(work), "HELMFILE_UPGRADE_NOTICE_DISABLED": "1"}
    output = Path(tempfile.mkdtemp(dir=work))
    command = ["helmfile", "--environment", environment, "template", "--skip-deps", "--skip-refresh"]
    command += ["--concurrency=1", "--kube-version=1.34.0", f"--args=--api-versions={','.join(SERVED)}"]
    command += ["--output-dir", str(output), "--output-dir-template"]
    command += ["{{ .OutputDir }}/{{ .State.AbsPathSHA1 }}-{{ .Release.Namespace }}-{{ .Release.Name }}"]
    run = subprocess.run(command, cwd=copy, env=variables, capture_output=True, check=False, text=True, timeout=300)
    if run.returncode and "no releases found" not in run.stderr:
        return " ".join(run.stderr.split())[-300:]
    releases: Releases = {}
    for folder in output.iterdir():
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        add_release(releases, [item for path in files for item in yaml.load_all(path.read_bytes(), Loader)])
    return releases


def vpalint(binary: Path, copy: Path) -> dict[str, Releases]:
    """Gives the releases of each environment."""
    command = [str(binary), "render", ".", "--kubernetes-version", "1.34.0"]
    run = subprocess.run(command, cwd=copy, capture_output=True, check=False, env={"PATH": ""}, timeout=120)
    environments: dict[str, Releases] = {}
    for title, objects in json.loads(run.stdout).items():
        if "(release " in title:
            named = ENVIRONMENT_IN_TITLE.search(title)
            add_release(environments.setdefault(named[1] if named else "default", {}), objects)
    return environments


def is_unknown(ours: Fields, path: str) -> bool:
    """Tells whether the field, or a map or a list above it, is unknown or is masked as a secret."""
    kind = path.partition("/")[0]
    if f"{kind}/{UNKNOWN}.kind" in ours and (UNKNOWN in path or path not in ours):
        # An object whose name is unknown cannot be paired with helmfile's.
        return True
    ends = [found.start() for found in re.finditer(r"[.\[]", path)]
    return any(ours.get(path[:end]) in (UNKNOWN, "<secret>") for end in [*ends, len(path)])


def differences(ours: Fields, theirs: Fields, counts: Counter[str]) -> Iterator[str]:
    for path in sorted(theirs.keys() | ours.keys()):
        counts["fields"] += path in theirs
        if is_unknown(ours, path):
            counts["unknown fields"] += path in theirs
        elif ours.get(path) != theirs.get(path):
            yield f"{path}: vpalint {ours.get(path)!r:.60}, helmfile {theirs.get(path)!r:.60}"


def compare(label: str, ours: Releases, theirs: Releases, counts: Counter[str]) -> None:
    for name in sorted(ours.keys() | theirs.keys()):
        if UNKNOWN in name:
            continue
        # A release whose namespace is unknown can be found by its name alone.
        own = ours.get(name, ours.get(f"{UNKNOWN}/{name.partition('/')[2]}"))
        if own is None or name not in theirs:
            found = [f"only {'helmfile' if own is None else 'vpalint'} has it"]
        else:
            found = list(differences(own, theirs[name], counts))
        if found:
            print(f"{label}, {name}: {found[0]} ({len(found)} in all)", flush=True)
        counts["releases"] += 1
        counts["agreed"] += not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--at-least", type=float, default=100, metavar="PERCENT")
    parser.add_argument("--environment", action="append", metavar="NAME", help="in place of those that vpalint finds")
    parser.add_argument("--values-only", action="store_true", help="drop the charts' own templates")
    args = parser.parse_args()

    counts: Counter[str] = Counter()
    for directory in args.directories:
        with tempfile.TemporaryDirectory() as work:
            copy = Path(work, "repository").resolve()
            prepare(directory, copy, args.values_only)
            ours = vpalint(args.binary.resolve(), copy)
            for environment in args.environment or list(ours) or ["default"]:
                theirs = helmfile(copy, environment, Path(work))
                if isinstance(theirs, str):
                    print(f"{directory}, {environment}: helmfile stops: {theirs}", flush=True)
                    counts["stopped"] += 1
                else:
                    compare(f"{directory}, {environment}", ours.get(environment, {}), theirs, counts)
    if not counts["releases"]:
        parser.error("helmfile rendered no release")
    share = 100 * counts["agreed"] / counts["releases"]
    print(
        f"{counts['agreed']}/{counts['releases']} releases agree ({share:.1f}%); "
        f"{counts['unknown fields']} of {counts['fields']} fields are unknown; "
        f"helmfile stopped in {counts['stopped']} environments"
    )
    return int(share < args.at_least or (counts["stopped"] > 0 and args.at_least == 100))


if __name__ == "__main__":
    sys.exit(main())
