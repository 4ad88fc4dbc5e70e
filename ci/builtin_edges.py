"""Holds a real kube-apiserver to the verdicts in builtin-edges.tsv, for compare_apiserver.py."""

import copy
import csv
import json
from pathlib import Path
from typing import Any

from builtin_mutants import Manifest
from builtin_verdicts import Server
from plain_yaml import Loader

import yaml


def edited(seed: Manifest, path: str, value: Any) -> Manifest:
    """Sets the value at a path such as `spec/ports/0/name`, and makes the maps on the way. None removes it."""
    manifest = copy.deepcopy(seed)
    *steps, key = path.split("/")
    parent: Any = manifest
    for step in steps:
        parent = parent[int(step)] if isinstance(parent, list) else parent.setdefault(step, {})
    parent[int(key) if isinstance(parent, list) else key] = value
    return manifest


def run(testdata: Path) -> int:
    server = Server()
    documents = yaml.load_all((testdata / "mutation-seeds.yaml").read_bytes(), Loader)
    seeds = {f"{it['kind']}/{it['metadata']['name']}": it for it in documents}
    with (testdata / "builtin-edges.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    column = int(server.release.split(".")[1]) - 29
    wrong = 0
    for row in rows:
        refusal = server.refusal(edited(seeds[row["seed"]], row["path"], json.loads(row["value"])))
        if bool(refusal) != (row["1.29-1.37"][column] == "x"):
            wrong += 1
            print(f"{row['seed']} {row['path']} {row['value']}\n  server: {refusal or 'accepted'}")
    print(f"{len(rows)} edges on {server.release}: {wrong} differ from the record")
    return int(wrong > 0)
