#!/usr/bin/env python3
"""Records what a release of vpalint does, for tests/suite/promises.rs to hold every later one to.

  record_release.py VPALINT CONFIG OUT

CONFIG is a config file with every key that the release knows. The repository is made of its rules' failing examples.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FORMATS = ["pretty", "text", "json", "sarif", "junit", "tap", "github", "gitlab"]
# Each is a command line, and the file on its standard input.
CALLS = [
    *((f"--output {name} hpa-conflict", None) for name in FORMATS),
    *((f"--output {name} --min-severity info --verbose .", None) for name in ["json", "sarif", "gitlab"]),
    ("-o json --baseline baseline.json --min-severity info .", None),
    ("-o json --config every-key.yaml .", None),
    ("-o json --fail-on warning --color never --no-ignore -n 1 hpa-conflict", None),
    ("-o json --no-context --threads 2 min-exceeds-max/example.yaml", None),
    ("-o json --vpa-version 1.4 --feature-gates InPlaceOrRecreate=true --min-replicas 1 feature-unavailable", None),
    ("-o json --keda-version 2.20 --kubernetes-version 1.34 keda-invalid hpa-invalid", None),
    (
        "-o json --schema-location default --ignore-missing-schemas --skip Secret --reject Deployment target-mismatch",
        None,
    ),
    ("-o json --crds crd-prunes-field --ignore-filename-pattern nothing crd-prunes-field", None),
    ("-strict -summary -exit-on-error -output json -cache c -debug -insecure-skip-tls-verify schema", None),
    ("-o json -", "yaml-boolean-mode/example.yaml"),
    ("-o json --stdin-filename schema/example.yaml", "min-exceeds-max/example.yaml"),
    ("-o json --helm --helm-values every-key.yaml schema", None),
    ("--diff --unsafe-fixes hpa-conflict", None),
    ("--write-baseline other.json schema", None),
    ("inventory --output json hpa-conflict", None),
    ("rules --output json", None),
    ("explain hpa-conflict", None),
    ("schema generate --facts-only --out generated crd-prunes-field", None),
    ("schema generate --facts-only --check --out absent crd-prunes-field", None),
    ("completions bash", None),
    ("man", None),
    ("--version", None),
    ("--help", None),
    ("--no-such-flag", None),
    ("no-such-path", None),
    ("--fix -o json yaml-boolean-mode", None),
]


def run(vpalint: str, root: Path, arguments: str, stdin: str | None = None) -> subprocess.CompletedProcess[str]:
    text = (root / stdin).read_text() if stdin else ""
    return subprocess.run([vpalint, *arguments.split()], cwd=root, input=text, capture_output=True, text=True)


def examples(rules: list[dict[str, str]]) -> dict[str, str]:
    files: dict[str, str] = {}
    for rule in rules:
        for file in f"example.yaml\n{rule['failing']}".split("# file: "):
            name, text = file.split("\n", 1)
            files |= {f"{rule['id']}/{name}": text} if text.strip() else {}
    return files


def fields(value: Any, path: str = "") -> set[str]:
    """Each field as `path: type`."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return set() if value is None else {f"{path}: {({str: 'string', bool: 'boolean'}).get(type(value), 'number')}"}


def record(vpalint: str, root: Path, arguments: str, stdin: str | None) -> dict[str, Any]:
    done = run(vpalint, root, arguments, stdin)
    call: dict[str, Any] = {"arguments": arguments, "stdin": stdin, "status": done.returncode}
    if done.stdout.startswith(("{", "[")):
        report = json.loads(done.stdout)
        call["fields"] = sorted(fields(report))
        if "findings" in report:
            call["findings"] = [f"{it['severity']} {it['rule']}@{it['file']}" for it in report["findings"]]
            call["baselined"] = report["summary"]["baselined"]
    return call


def main() -> int:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    vpalint, config, out = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]), Path(sys.argv[3])
    with tempfile.TemporaryDirectory() as work:
        root = Path(work)
        (root / ".git").mkdir()
        rules = json.loads(run(vpalint, root, "rules --output json").stdout)
        files = examples(rules) | {"every-key.yaml": config.read_text()}
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        for name, path in {"baseline.json": ".", "partial-baseline.json": "hpa-conflict"}.items():
            run(vpalint, root, f"--write-baseline {name} {path}").check_returncode()
            files[name] = (root / name).read_text()
        flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", run(vpalint, root, "--help").stdout, re.MULTILINE))
        if uncalled := flags - {word.lstrip("-") for arguments, _ in CALLS for word in arguments.split()}:
            sys.exit(f"add a call with {sorted(uncalled)}")
        calls = [record(vpalint, root, *call) for call in CALLS]
    recording = {"rules": [it["id"] for it in rules], "files": files, "calls": calls}
    out.write_text(json.dumps(recording, indent=1) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
