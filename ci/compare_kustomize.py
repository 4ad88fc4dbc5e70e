#!/usr/bin/env python3
"""Compares what vpalint renders with what the real kustomize builds.

  compare_kustomize.py VPALINT [--failures] DIRECTORY...

Every root that kustomize builds offline must give the same objects, except where vpalint says that
a value is unknown, and must not be called broken. With --failures, a root that kustomize refuses
must be called broken too. Needs `kustomize` on PATH, and PyYAML.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from plain_yaml import Loader

import yaml

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
INCLUDING_KEYS = ("resources", "bases", "components", "transformers", "generators", "validators")
PLUGIN_KEYS = INCLUDING_KEYS[3:]
# The values of these keys are data, in which a URL is not followed.
DATA_KEYS = {
    *("commonannotations", "commonlabels", "annotations", "labels"),
    *("literals", "images", "patch", "jsonop", "sourcevalue"),
}
ADDRESS = re.compile(r"^[\w:+]+://|^[\w.-]+@|^(git::)?github\.com", re.IGNORECASE)
# vpalint leaves these names as they are written, since it finds a generator's values by them.
FLUX_REFERENCE = re.compile(r"\.(valuesFrom|substituteFrom)\.\d+\.name$")
UNKNOWN = "<unknown>"


class Verdict(NamedTuple):
    outcome: Literal["same", "unknown", "different"]
    details: list[str]


def names_address(value: Any) -> bool:
    """Whether kustomize may take some text in a kustomization or a plugin's config for an address."""
    if isinstance(value, dict):
        return any(names_address(child) for key, child in value.items() if str(key).lower() not in DATA_KEYS)
    if isinstance(value, list):
        return any(names_address(child) for child in value)
    # An entry of a generator's `files` may have a key before its path.
    return isinstance(value, str) and any(ADDRESS.search(part.strip()) for part in value.split("=", 1))


def documents(text: str | bytes) -> list[Any]:
    return list(yaml.load_all(text, Loader))


def is_local(root: Path, seen: set[tuple[Path, bool]], holds_plugins: bool = False) -> bool:
    """Whether kustomize can build the root, or refuse it, without fetching anything."""
    path = next((root / name for name in NAMES if (root / name).is_file()), None)
    if path is None or (root.resolve(), holds_plugins) in seen:
        return True
    seen.add((root.resolve(), holds_plugins))
    recipe = next(iter(documents(path.read_bytes())), None)
    if not isinstance(recipe, dict):
        return True
    recipe = {str(key).lower(): value for key, value in recipe.items()}
    if names_address(recipe) or any(key.startswith("helm") for key in recipe):
        return False
    for key in INCLUDING_KEYS:
        is_plugin = holds_plugins or key in PLUGIN_KEYS
        entries = recipe.get(key)
        for entry in map(str, entries if isinstance(entries, list) else []):
            if "\n" in entry or "{" in entry:
                if names_address(documents(entry)):
                    return False
            elif (root / entry).is_file():
                if is_plugin and names_address(documents((root / entry).read_bytes())):
                    return False
            elif not is_local(root / entry, seen, is_plugin):
                return False
    return True


def built(root: Path) -> list[dict[str, Any]] | str | None:
    """Gives kustomize's objects or its error, or None if it might need the network."""
    try:
        if not is_local(root, set()):
            return None
    except yaml.YAMLError:
        return None
    kustomize = shutil.which("kustomize") or sys.exit("kustomize is not on PATH")
    command = [kustomize, "build", "--load-restrictor", "LoadRestrictionsNone", str(root)]
    # Without a PATH, kustomize finds no git to clone with.
    run = subprocess.run(command, capture_output=True, check=False, env={"PATH": ""})
    if run.returncode:
        lines = run.stderr.decode(errors="replace").splitlines()
        return " ".join(line for line in lines if not line.startswith("# Warning"))
    return documents(run.stdout)


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and value:
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, f"{path}.{key}")
    elif value not in (None, {}, []) and not FLUX_REFERENCE.search(path):
        yield path, value


def fields(objects: list[dict[str, Any]]) -> dict[str, Any]:
    """Gives each scalar under its object and path, except for kinds that may be generated."""
    found: dict[str, Any] = {}
    for manifest in objects:
        # The config of a built-in transformer is no object for a cluster.
        is_object = manifest.get("apiVersion") not in (None, "", "builtin")
        if is_object and manifest.get("kind") not in ("ConfigMap", "Secret"):
            metadata = manifest.get("metadata") or {}
            title = f"{manifest['apiVersion']} {manifest.get('kind')} {metadata.get('namespace') or ''}/"
            found.update(leaves(manifest, f"{title}{metadata.get('name')} "))
    return found


def compare(vpalint: str, root: Path, theirs: list[dict[str, Any]] | str) -> Verdict | None:
    """Judges vpalint on one root. Gives None if vpalint does not build it on its own."""

    def run(*arguments: str) -> Any:
        return json.loads(subprocess.run([vpalint, *arguments, "."], cwd=root, capture_output=True, check=False).stdout)

    units = run("render")
    if "." not in units:  # A component, or a root that Flux inside it deploys with changes.
        return None
    # Below the root there may be other roots, whose findings do not count.
    findings = run("--output", "json", "--schema-location", "default", "--min-severity", "info")["findings"]
    findings = [finding for finding in findings if "." in finding.get("roots", ["."])]
    refusals = [finding["message"] for finding in findings if "`kustomize build` fails" in finding["message"]]
    rules = {finding["rule"] for finding in findings}
    if isinstance(theirs, str):
        if refusals or "yaml-syntax" in rules:
            return Verdict("same", [])
        return Verdict("unknown" if "not-checked" in rules else "different", [f"kustomize fails: {theirs[-300:]}"])
    if refusals:
        return Verdict("different", [f"kustomize builds it, and vpalint says: {refusals[0]}"])
    ours, expected = fields(units["."]), fields(theirs)
    wrong = sorted(path for path in ours.keys() | expected.keys() if ours.get(path) != expected.get(path))
    if not wrong:
        return Verdict("same", [])
    unknown = tuple(f"{path}." for path, value in ours.items() if value == UNKNOWN)
    known = [path for path in wrong if not f"{path}.".startswith(unknown)]
    details = [f"{path}: vpalint {ours.get(path)!r}, kustomize {expected.get(path)!r}" for path in known or wrong]
    return Verdict("different" if known and "not-checked" not in rules else "unknown", details)


def summary(outcomes: Counter[str]) -> str:
    return ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("same", "unknown", "different"))


def main() -> int:
    arguments = [argument for argument in sys.argv[1:] if argument != "--failures"]
    if len(arguments) < 2:
        sys.exit(__doc__)
    vpalint = os.path.abspath(arguments[0])
    outcomes: Counter[str] = Counter()
    left_out = 0
    for directory in arguments[1:]:
        for root in sorted({path.parent for name in NAMES for path in Path(directory).rglob(name)}):
            theirs = built(root)
            is_judged = isinstance(theirs, list) or "--failures" in sys.argv
            verdict = compare(vpalint, root, theirs) if theirs is not None and is_judged else None
            if verdict is None:
                left_out += 1
                continue
            outcomes[verdict.outcome] += 1
            for detail in verdict.details[:5]:
                print(f"{root}: {verdict.outcome}: {detail}")
    print(f"{outcomes.total()} roots compared: {summary(outcomes)}; {left_out} left out")
    return int(outcomes["different"] > 0 or outcomes.total() == 0)


if __name__ == "__main__":
    sys.exit(main())
