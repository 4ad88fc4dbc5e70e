#!/usr/bin/env python3
"""Times the check of one named file, and of an edit in the editor, against a whole run on real repositories.

  named_files.py VPALINT REPOSITORY... [--files COUNT] [--at-most PERCENT]

It takes a seeded sample of the YAML files and templates that speak of scaling. Each is named once, given to
`--hook` once, and edited once in `vpalint lsp`, with a whole run in between. A share is the median over the files,
with their range. Each repository must be a git clone.

A named file must have the errors and warnings that the whole run has in it, and an edit must give the
diagnostics that a fresh start gives. A repository whose whole run takes under 100 ms is not held to the target.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from editing import Editor

SCALING = re.compile(rb"autoscal|ScaledObject|replicas|replicaCount", re.IGNORECASE)
FAST_ENOUGH_SECONDS = 0.1


def check(vpalint: str, repository: Path, *arguments: str) -> tuple[float, list[Any]]:
    start = time.perf_counter()
    run = subprocess.run([vpalint, "--output", "json", *arguments], cwd=repository, capture_output=True, check=False)
    return time.perf_counter() - start, json.loads(run.stdout)["findings"]


def labelled_in(findings: list[Any], name: str) -> set[tuple[str, int, str, str]]:
    """Leaves out a template that is off in every release, since only naming it switches it on."""
    return {
        (finding["file"], finding["line"], finding["rule"], finding["message"])
        for finding in findings
        if any(label["file"] == name for label in [finding, *finding["related"]])
        and "switches it on" not in finding["help"]
    }


def edit(vpalint: str, file: Path) -> float:
    """Gives the seconds from an edit that moves every line to its diagnostics."""
    saved = file.read_text()
    with Editor(vpalint) as editor:
        editor.write(file, saved)
        start = time.perf_counter()
        editor.write(file, f"# An edit.\n{saved}")
        seconds = time.perf_counter() - start
        after_edit = dict(editor.diagnostics)
        # A save makes the server read everything again.
        editor.send("textDocument/didSave", {"textDocument": {"uri": file.as_uri()}})
        editor.ask("unknown", {})
        if editor.diagnostics != after_edit:
            sys.exit(f"an edit of {file} gives other diagnostics than a fresh start")
    return seconds


def summary(seconds: list[float], whole: float) -> str:
    middle = statistics.median(seconds)
    return f"{middle * 1e3:.0f} ms, {middle / whole:.0%} ({min(seconds) / whole:.0%} to {max(seconds) / whole:.0%})"


def measure(vpalint: str, repository: Path, count: int) -> tuple[float, float]:
    """Prints the figures of one repository. Gives the median seconds of a whole run and of a named file."""
    files = sorted(path for path in repository.rglob("*.y*ml") if path.is_file() and SCALING.search(path.read_bytes()))
    whole, named, hooked, edited = [], [], [], []
    for file in random.Random(1).sample(files, min(count, len(files))):
        name = file.relative_to(repository).as_posix()
        whole_seconds, every = check(vpalint, repository, ".")
        named_seconds, found = check(vpalint, repository, name)
        if differences := labelled_in(every, name) ^ labelled_in(found, name):
            sys.exit(f"naming {file} changes {sorted(differences)}")
        whole.append(whole_seconds)
        named.append(named_seconds)
        hooked.append(check(vpalint, repository, "--hook", name)[0])
        edited.append(edit(vpalint, file))
    middle = statistics.median(whole)
    print(f"{repository}: a whole run takes {middle * 1e3:.0f} ms ({min(whole) * 1e3:.0f} to {max(whole) * 1e3:.0f})")
    print(f"  a named file  {summary(named, middle)}")
    print(f"  with --hook   {summary(hooked, middle)}")
    print(f"  an edit       {summary(edited, middle)}")
    return middle, statistics.median(named)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vpalint", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--files", type=int, default=9, metavar="COUNT")
    parser.add_argument("--at-most", type=float, default=30, metavar="PERCENT")
    arguments = parser.parse_args()
    misses = []
    for repository in arguments.repositories:
        whole, named = measure(str(arguments.vpalint.resolve()), repository.resolve(), arguments.files)
        if whole >= FAST_ENOUGH_SECONDS and 100 * named / whole > arguments.at_most:
            misses.append(repository.name)
    if misses:
        print(f"a named file takes more than {arguments.at_most:g}% of a whole run in {', '.join(misses)}")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
