#!/usr/bin/env python3
"""Records what a release of vpalint does, for tests/suite/promises.rs to hold every later one to.

  record_release.py VPALINT OUT

The calls run in a git repository that is made of testdata/releases/repository, the failing examples of the release's
rules, and files that the release itself writes. The script stops if the release has a command, a flag or a config key
that no call uses.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).parent.parent / "testdata/releases/repository"
FORMATS = ["pretty", "text", "json", "sarif", "junit", "tap", "github", "gitlab", "markdown"]

# The files that these calls write become part of the repository, so later releases must read them.
WRITERS = [
    "--write-baseline baseline.json *",
    "--write-baseline partial-baseline.json hpa-conflict",
    "--write-baseline every-kind-baseline.json --schema-location default *",
    "schema generate custom/crd.yaml --out schemas",
]

# This edit is not committed. It mends one finding and adds another, for `--new-since`.
UNCOMMITTED = ("min-replicas-positive/example.yaml", "update-mode-required/example.yaml")

# A call may end in `< FILE`, which is then its standard input. `*` stands for each top directory, so that the examples
# are not compared with each other. The calls that change files stand last.
CALLS = [
    *(f"--output {name} overlays" for name in FORMATS),
    *(f"--output {name} min-exceeds-max" for name in FORMATS),
    "-o json --min-severity info *",
    "-o gitlab --min-severity info *",
    "-o json --verbose overlays",
    "-o json --baseline baseline.json --min-severity info *",
    "-o json --baseline every-kind-baseline.json --schema-location default --min-severity info *",
    "-o json --config every-key.yaml *",
    "-o json --min-severity info silenced",
    "-o json --new-since HEAD min-replicas-positive min-exceeds-max",
    "-o json --fail-on warning --color never --no-ignore -n 1 hpa-conflict",
    "-o json --fail-on info update-mode-implicit",
    "-o json overlays/prod/kustomization.yaml",
    "-o json --no-context --threads 2 min-exceeds-max/example.yaml",
    "-o json --vpa-version 1.4 --feature-gates InPlaceOrRecreate=true --min-replicas 1 feature-unavailable",
    "-o json --keda-version 2.20 --kubernetes-version 1.34 keda-invalid hpa-invalid",
    "-o json --kubernetes-version master hpa-invalid",
    "-o json --schema-location default --ignore-missing-schemas --skip Secret --reject Deployment target-mismatch",
    "-o json --schema-location schemas custom/objects",
    "-o json --schema-location schemas/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json custom/objects",
    "-o json --crds custom/crd.yaml --ignore-filename-pattern nothing custom/objects",
    "-strict -summary -exit-on-error -output json -cache c -debug -insecure-skip-tls-verify schema",
    "-summary -output text schema",
    "-o json - < yaml-boolean-mode/example.yaml",
    "-o json < yaml-boolean-mode/example.yaml",
    "-o json -",
    "-o json --stdin-filename schema/example.yaml < min-exceeds-max/example.yaml",
    "-o json --helm schema",
    "-o json --helm-values stages/live.yaml charts",
    "-o json --no-charts chart-render-failed",
    "-o json --config no-charts.yaml chart-render-failed",
    "-o json charts",
    "-o json --explore-charts charts",
    "-o json flux",
    "-o json --chart-dir copies flux",
    "inventory overlays",
    "inventory --output json overlays keda-conflict",
    "render overlays charts/till",
    "rules",
    "rules --output json",
    "rules --output markdown",
    "explain hpa-conflict",
    "schema generate --check --out schemas custom/crd.yaml",
    "schema generate --check --out absent custom/crd.yaml",
    "lsp < lsp-session.txt",
    *(f"completions {shell}" for shell in ["bash", "zsh", "fish", "powershell", "elvish"]),
    "man",
    "help",
    "--help",
    "--version",
    "-v",
    "--no-such-flag",
    "explain no-such-rule",
    "--config stages/live.yaml .",
    "--baseline no-such-file .",
    "--new-since no-such-revision .",
    "--write-baseline every-key.yaml .",
    "-o json no-such-path schema",
    "--diff --unsafe-fixes hpa-conflict",
    "--write-baseline other.json schema",
    "schema generate --facts-only --out facts < custom/crd.yaml",
    "-o json --fix yaml-boolean-mode update-mode-auto quantity-unquoted-float",
    "-o json --fix --unsafe-fixes hpa-conflict target-kind-case",
]

# The values of these fields are wording, which a later release may improve, or depend on the list of rules.
UNPROMISED = {"message", "help", "label", "msg", "title", "description", "tool", "ruleIndex"}

# These starts of lines are what other programs read in the formats that are not JSON.
LINE_START = re.compile(
    r"""^(?:
        \S+:\d+:\d+:\ \w+\[[\w-]+\]:          # text
      | Summary:\ .*                          # kubeconform's summary
      | (?:error|warning|note)\[[\w-]+\]:     # pretty
      | TAP\ version\ \d+ | (?:not\ )?ok\ \d+\ -\ \S+ | 1\.\.\d+
      | ::\w+\ file=.*?::                     # github
      | \ *<(?:testsuites|testsuite|testcase|failure)\b
      | (?:---|\+\+\+)\ \S+ | @@\ .*          # a diff
      | UNIT\ .*                              # the inventory's heading
    )""",
    re.MULTILINE | re.VERBOSE,
)


def expand(root: Path, arguments: str) -> str:
    directories = sorted(path.name for path in root.iterdir() if path.is_dir() and path.name != ".git")
    return arguments.replace("*", " ".join(directories))


def run(vpalint: str, root: Path, arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    text = (root / stdin).read_bytes().decode() if stdin else ""
    return subprocess.run([vpalint, *arguments.split()], cwd=root, input=text, capture_output=True, text=True)


def read_files(root: Path) -> dict[str, str]:
    paths = [path for path in sorted(root.rglob("*")) if path.is_file() and ".git" not in path.relative_to(root).parts]
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in paths}


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def examples(rules: list[dict[str, str]]) -> dict[str, str]:
    files: dict[str, str] = {}
    for rule in rules:
        for file in f"example.yaml\n{rule['failing']}".split("# file: "):
            name, text = file.split("\n", 1)
            if text.strip():
                files[f"{rule['id']}/{name}"] = text
    return files


def lsp_session() -> str:
    """Gives the messages of an editor that starts the server and stops it."""
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def fields(value: Any, path: str = "") -> set[str]:
    """Lists each field as `path: type`."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return set() if value is None else {f"{path}: {({str: 'string', bool: 'boolean'}).get(type(value), 'number')}"}


def promised_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: promised_values(inner) for key, inner in value.items() if key not in UNPROMISED}
    if isinstance(value, list):
        return [promised_values(item) for item in value]
    return value


def record(vpalint: str, root: Path, line: str) -> dict[str, Any]:
    arguments, _, stdin = expand(root, line).partition(" < ")
    before = read_files(root)
    done = run(vpalint, root, arguments, stdin)
    call: dict[str, Any] = {"arguments": arguments, "stdin": stdin or None, "status": done.returncode}
    call["written"] = {name: text for name, text in read_files(root).items() if before.get(name) != text}
    if not done.stdout.startswith(("{", "[")):
        call["line_starts"] = LINE_START.findall(done.stdout)
        return call
    report = json.loads(done.stdout)
    call["fields"] = sorted(fields(report))
    # The list of rules is wording throughout, and their ids are recorded apart.
    if not arguments.startswith("rules"):
        call["values"] = promised_values(report)
    if "findings" in report:
        call["findings"] = [f"{found['severity']} {found['rule']}@{found['file']}" for found in report["findings"]]
        call["baselined"] = report["summary"]["baselined"]
    return call


def unused(vpalint: str, root: Path, command: str = "") -> set[str]:
    """Lists the subcommands and the flags of a command that no call uses."""
    usage = run(vpalint, root, f"{command} --help").stdout
    words = {word.lstrip("-") for line in CALLS for word in line.split()}
    names = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", usage, re.MULTILINE)) - words
    commands = usage.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  ([a-z]+) ", commands, re.MULTILINE):
        if name not in words:
            names.add(name)
        elif name != "help":
            names |= unused(vpalint, root, f"{command} {name}")
    return names


def unused_keys(vpalint: str, root: Path) -> set[str]:
    """Lists the config keys that every-key.yaml lacks. The error for an unknown key names them all."""
    error = run(vpalint, root, "--config stages/live.yaml .").stderr
    known = set(re.findall(r"`([a-z-]+)`", error.partition("expected")[2]))
    if not known:
        sys.exit(f"found no list of config keys in: {error}")
    return known - set(re.findall(r"^([a-z-]+):", (root / "every-key.yaml").read_text(), re.MULTILINE))


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    vpalint = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as work:
        root = Path(work)
        git = ["git", "-C", work, "-c", "user.name=vpalint", "-c", "user.email=vpalint@example.com"]
        subprocess.run([*git, "init", "--quiet"], check=True)
        rules = json.loads(run(vpalint, root, "rules --output json").stdout)
        write_files(root, examples(rules) | read_files(REPOSITORY) | {"lsp-session.txt": lsp_session()})
        if missing := unused(vpalint, root) | unused_keys(vpalint, root):
            sys.exit(f"add a call or a config key for {sorted(missing)}")

        changed, source = UNCOMMITTED
        committed = {changed: (root / changed).read_text()}
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", "Start"], check=True)
        write_files(root, {changed: (root / source).read_text()})
        for arguments in WRITERS:
            run(vpalint, root, expand(root, arguments)).check_returncode()
        files = read_files(root)
        calls = [record(vpalint, root, line) for line in CALLS]

    # One line for each file and each call keeps the recording small, and still lets it be searched.
    lines = [f'{{"rules": {json.dumps([rule["id"] for rule in rules])},', f'"committed": {json.dumps(committed)},']
    lines += ['"files": {', ",\n".join(f"{json.dumps(name)}: {json.dumps(text)}" for name, text in files.items())]
    lines += ['}, "calls": [', ",\n".join(json.dumps(call) for call in calls), "]}\n"]
    Path(sys.argv[2]).write_text("\n".join(lines))
    return 0


if __name__ == "__main__":
    sys.exit(main())
