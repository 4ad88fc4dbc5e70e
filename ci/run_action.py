#!/usr/bin/env python3
"""Runs the steps of action.yml as a Linux runner with an empty cache would.

  run_action.py ACTION_DIR RUNNER_TEMP REPOSITORY [INPUT=VALUE ...]

The job summary is written to RUNNER_TEMP/summary.
"""

import os
import platform
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import yaml


def holds(condition: str, context: dict[str, str]) -> bool:
    """Knows only `name == 'text'` and `name != 'text'`, joined by `&&`."""
    terms = (term.split(" ") for term in condition.split(" && "))
    return all((context[name] == text.strip("'")) == (operator == "==") for name, operator, text in terms)


def main() -> int:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    directory, temporary = Path(sys.argv[1]), Path(sys.argv[2])
    action = yaml.safe_load((directory / "action.yml").read_text())
    inputs = {name: it["default"] for name, it in action["inputs"].items()}
    inputs |= dict(given.split("=", 1) for given in sys.argv[4:])
    context = defaultdict(str, {f"inputs.{name}": value for name, value in inputs.items()})
    context["github.action_repository"] = sys.argv[3]
    temporary.mkdir()
    outputs = temporary / "outputs"
    runner = os.environ | {
        "GITHUB_ACTION_PATH": str(directory),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary"),
        "RUNNER_TEMP": str(temporary),
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": {"x86_64": "X64", "aarch64": "ARM64"}[platform.machine()],
    }
    for step in action["runs"]["steps"]:
        if "run" not in step or ("if" in step and not holds(step["if"], context)):
            continue
        own = {name: context[re.sub(r"^\$\{\{ | }}$", "", text)] for name, text in step.get("env", {}).items()}
        outputs.write_text("")
        if status := subprocess.call(["bash", "-eo", "pipefail", "-c", step["run"]], env=runner | own):
            return status
        for name, value in (line.split("=", 1) for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return 0


if __name__ == "__main__":
    sys.exit(main())
