#!/usr/bin/env python3
"""Sends seeded mutations of valid manifests to a real kube-apiserver and to vpalint.

  ci/with-apiserver.sh ci/compare_apiserver.py VPALINT VPA_CRDS KEDA_CRDS [--count N] [--seed N]
  ci/with-apiserver.sh ci/compare_apiserver.py VPALINT --areas builtin [--samples DIR] [--count N] [--seed N]
  ci/with-apiserver.sh ci/compare_apiserver.py VPALINT --areas edges

The manifests are the accepted cases of testdata/conformance, and those under each --samples, whose
CRDs lie under --crds. vpalint is given the server's release, and the verdicts must agree. No webhook
runs, so a mutant that vpalint says only a webhook refuses is counted apart. Needs PyYAML.

Built-in kinds have a run of their own. There `--count 0` sends the documents under --samples as they
are, and a refusal that depends on the cluster is counted apart. `--areas edges` holds the server to the
verdicts that testdata/builtin-edges.tsv records for its release.
"""

import argparse
import copy
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import builtin_edges
import builtin_verdicts
from plain_yaml import Loader

import yaml

CONFORMANCE = Path(__file__).resolve().parent.parent / "testdata/conformance"
GATES = "InPlace=true,CPUStartupBoost=true,PerVPAConfig=true"
VALUES: list[Any] = [
    *(None, True, False, 0, 1, -1, 2, 101, 3601, 2**31, 2**63, 0.5, 1.0, [], {}, [None], [""], [{}], {"a": "b"}),
    *("", " ", "a", "A", "a/b", "..", "%", "a.b", "-a", "é", "x" * 64, "x" * 254, "1", "-1", "0", "1.5", "1Gi", "1gb"),
    *("100m", "1e3", "10%", "5s", "1h30m", "1d", "*", "cpu", "v1", "a/b/c", "10.0.0.1", "2026-01-02T03:04:05Z"),
]
Manifest = dict[str, Any]


@dataclass
class Sample:
    area: str
    manifest: Manifest
    crds: list[Manifest]


def manifests(path: Path) -> list[Manifest]:
    files = sorted(path.rglob("*.yaml")) if path.is_dir() else [path]
    documents = [it for file in files for it in yaml.load_all(file.read_bytes(), Loader)]
    return [it for it in documents if isinstance(it, dict) and "kind" in it and "metadata" in it]


def is_crd(manifest: Manifest) -> bool:
    return bool(manifest["kind"] == "CustomResourceDefinition")


def recorded_samples(areas: list[str]) -> Iterator[Sample]:
    with (CONFORMANCE / "verdicts.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for number, row in enumerate(rows):
        area = row["case"].split("/")[0]
        if row["verdict"] == "accept" and area in areas:
            # A group of its own, since many cases define the same kind.
            text = json.dumps(manifests(CONFORMANCE / row["case"]))
            found = json.loads(text.replace("example.com", f"c{number}.example.com"))
            crds = [it for it in found if is_crd(it) and area != "crd"]
            wanted = [it for it in found if it not in crds and it["apiVersion"] not in ("v1", "apps/v1")]
            yield from (Sample(area, it, crds) for it in wanted)


def given_samples(samples: list[Path], definitions: list[Path]) -> Iterator[Sample]:
    crds = [it for path in definitions for it in manifests(path) if is_crd(it)]
    for manifest in (it for path in samples for it in manifests(path)):
        key = (manifest["apiVersion"].split("/")[0], manifest["kind"])
        own = [it for it in crds if (it["spec"]["group"], it["spec"]["names"]["kind"]) == key]
        if own:
            yield Sample(key[0], manifest, own[:1])


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutate(manifest: Manifest, donor: Manifest, rng: random.Random) -> Manifest:
    mutant = copy.deepcopy(manifest)
    for _ in range(rng.choice([1, 1, 2])):
        own = [(it, key) for it, key in places(mutant) if it is not mutant or key not in ("apiVersion", "kind")]
        if not own:
            break
        parent, key = rng.choice(own)
        source, name = rng.choice(list(places(donor)))
        move = rng.choice(["replace", "replace", "replace", "delete", "repeat", "borrow", "graft"])
        if move == "delete":
            del parent[key]
        elif move == "repeat" and isinstance(parent, list):
            parent.append(copy.deepcopy(parent[key]))
        elif move == "borrow":
            parent[key] = copy.deepcopy(source[name])
        elif move == "graft":
            twins: list[Any] = [
                it for it, _ in own if isinstance(it, dict) and isinstance(source, dict) and it.keys() & source.keys()
            ]
            if twins and name not in ("apiVersion", "kind", "namespace"):
                rng.choice(twins)[name] = copy.deepcopy(source[name])
        else:
            parent[key] = copy.deepcopy(rng.choice(VALUES))
    if isinstance(mutant.get("metadata"), dict):
        mutant["metadata"].pop("namespace", None)  # The server has only its default one.
    return mutant


def kubectl(arguments: str, documents: list[Manifest]) -> subprocess.CompletedProcess[str]:
    text = "\n".join(json.dumps(it) for it in documents)
    return subprocess.run(["kubectl", *arguments.split()], input=text, capture_output=True, text=True, check=False)


def refusals(vpalint: str, release: str, mutant: Manifest, crds: list[Manifest]) -> list[dict[str, Any]]:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write("\n".join(json.dumps(it) for it in crds))
        file.flush()
        command = [
            vpalint,
            "-o",
            "json",
            "--vpa-version",
            "1.7",
            "--kubernetes-version",
            release,
            "--feature-gates",
            GATES,
            *["--crds", file.name] * bool(crds),
            "-",
        ]
        run = subprocess.run(command, input=json.dumps(mutant), capture_output=True, text=True, check=False)
    if run.returncode > 1:
        sys.exit(f"{run.stderr}{json.dumps(mutant)}")
    return [it for it in json.loads(run.stdout)["findings"] if it["rejected"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vpalint", type=os.path.abspath)
    parser.add_argument("bundled", type=Path, nargs="*")
    parser.add_argument("--areas", default="vpa,hpa,keda,custom", help="of the conformance cases; crd is one too")
    parser.add_argument("--samples", type=Path, action="append", default=[])
    parser.add_argument("--crds", type=Path, action="append", default=[])
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.areas == "builtin":
        recorded = [CONFORMANCE / "builtin", CONFORMANCE.parent / "mutation-seeds.yaml"] if options.count else []
        return builtin_verdicts.run(options.vpalint, recorded + options.samples, options.count, options.seed)
    if options.areas == "edges":
        return builtin_edges.run(CONFORMANCE.parent)
    if len(options.bundled) != 2:
        parser.error("give the CRDs of the VPA and of KEDA")

    release = builtin_verdicts.Server().release
    samples = [*recorded_samples(options.areas.split(",")), *given_samples(options.samples, options.crds)]
    kubectl("create -f -", [it for path in options.bundled for it in manifests(path)]).check_returncode()
    # An older server refuses the CRDs that use newer features, and their samples are left out.
    crds = {it["metadata"]["name"]: it for sample in samples for it in sample.crds}
    created = kubectl("create -o name -f -", list(crds.values())).stdout
    names = {line.split("/")[-1] for line in created.splitlines()}
    kubectl("wait --for condition=established crd --all", []).check_returncode()
    areas: dict[str, list[Sample]] = {}
    for sample in samples:
        if all(it["metadata"]["name"] in names for it in sample.crds):
            areas.setdefault(sample.area, []).append(sample)

    rng, tally = random.Random(options.seed), Counter[str]()
    for _ in range(options.count):
        area = areas[rng.choice(sorted(areas))]
        sample = rng.choice(area)
        donor = rng.choice([it for it in area if it.manifest["kind"] == sample.manifest["kind"]])
        mutant = mutate(sample.manifest, donor.manifest, rng)
        theirs = kubectl("apply --dry-run=server --validate=strict -f -", [mutant])
        ours = refusals(options.vpalint, release, mutant, sample.crds)
        by_server = [it for it in ours if not it["rejected_by"].endswith("webhook")]
        if ours and not by_server:
            # A webhook runs before the server validates, so either may be the one to refuse.
            tally["refused by both" if theirs.returncode else "left to a webhook"] += 1
        elif bool(by_server) == bool(theirs.returncode):
            tally["refused by both" if by_server else "accepted by both"] += 1
        else:
            tally["disagree"] += 1
            said = f"vpalint: {by_server[0]['message']}" if by_server else f"server: {theirs.stderr.strip()[-400:]}"
            print(f"{said}\n  {json.dumps(mutant)}", flush=True)
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.items()))
    print(f"{options.count} mutants on {release}: {outcomes}")
    return int(tally["disagree"] > 0)


if __name__ == "__main__":
    sys.exit(main())
