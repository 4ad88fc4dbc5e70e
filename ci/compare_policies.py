#!/usr/bin/env python3
"""Runs admission policies on a real API server and in vpalint.

  ci/with-apiserver.sh ci/compare_policies.py VPALINT CLUSTER.yaml OBJECTS.yaml [--record FILE]

CLUSTER.yaml has the policies, their bindings and what they refer to. Each object of OBJECTS.yaml is
created as a dry run, and needs a name of its own. Prints each pair of an object and a policy on
which the two differ, and exits with 1 if vpalint refuses what the server takes, or passes in
silence what the server refuses. `--record` writes the server's verdicts to a table.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from apiserver_client import Manifest, create
from plain_yaml import Loader

import yaml

# The server drops the warnings of a request beyond about this many characters.
MOST_WARNING_TEXT = 3800
Names = dict[str, set[str]]


def manifests(path: Path) -> list[Manifest]:
    return [document for document in yaml.load_all(path.read_text(), Loader) if document]


def install(cluster: list[Manifest]) -> list[str]:
    """Creates the objects, with each binding set to warn so that all refusals show. Gives the policies' names."""
    policies = [found["metadata"]["name"] for found in cluster if found["kind"] == "ValidatingAdmissionPolicy"]
    for number, manifest in enumerate(cluster):
        spec = manifest.get("spec", {})
        if manifest["kind"] == "ValidatingAdmissionPolicy":
            manifest["metadata"]["name"] = str(policies.index(manifest["metadata"]["name"]))
            spec["validations"] = [{"expression": old["expression"], "message": "no"} for old in spec["validations"]]
        elif manifest["kind"] == "ValidatingAdmissionPolicyBinding":
            manifest["metadata"]["name"] = str(number)
            spec.update(policyName=str(policies.index(spec["policyName"])), validationActions=["Warn"])
        answer = create(manifest)
        assert answer.is_accepted, answer.body
        if manifest["kind"] == "CustomResourceDefinition":
            time.sleep(1)
    # The server looks for the kinds of parameters only every 30 seconds.
    time.sleep(35)
    return policies


def server_refusals(policies: list[str], objects: list[Manifest]) -> Names:
    """Gives the refusing policies by the object's name, for the objects that the server takes otherwise."""
    refusals = {}
    for manifest in objects:
        answer = create(manifest, dry_run=True)
        text = "".join(answer.warnings)
        if answer.is_accepted and len(text) < MOST_WARNING_TEXT:
            numbers = re.findall(r"ValidatingAdmissionPolicy '(\d+)'", text)
            refusals[manifest["metadata"]["name"]] = {policies[int(number)] for number in numbers}
    return refusals


def own_verdicts(binary: str, cluster: Path, objects: list[Manifest]) -> tuple[Names, Names]:
    """Gives by the object's name the policies that refuse it, and those that are not checked."""
    text = cluster.read_text()
    policy_at_line = {}
    for node in yaml.compose_all(text, Loader):
        manifest = yaml.load(yaml.serialize(node), Loader) or {}
        name = manifest.get("spec", {}).get("policyName") or manifest.get("metadata", {}).get("name")
        policy_at_line.update(dict.fromkeys(range(node.start_mark.line + 1, node.end_mark.line + 2), name))
    crds = [found for found in manifests(cluster) if found["kind"] == "CustomResourceDefinition"]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump_all(crds + objects, file)
        options = ["--output=json", "--min-severity=info", "--schema-location=default", "--kubernetes-version=1.34"]
        command = [binary, *options, "--no-context", f"--policies={cluster}", file.name]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    refused: Names = defaultdict(set)
    undecided: Names = defaultdict(set)
    for finding in json.loads(run.stdout)["findings"]:
        if finding["rule"] == "admission-policy":
            refused[finding["resource"]["name"]].add(policy_at_line[finding["related"][0]["line"]])
        elif finding["rule"] == "not-checked" and "admission policy" in finding["message"]:
            undecided[finding["resource"]["name"]].add(policy_at_line[finding["line"]])
    return refused, undecided


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("cluster", type=Path)
    parser.add_argument("objects", type=Path)
    parser.add_argument("--record", type=Path)
    arguments = parser.parse_args()
    objects = manifests(arguments.objects)
    policies = install(manifests(arguments.cluster))
    expected = server_refusals(policies, objects)
    if arguments.record:
        rows = [f"{name}\t{' '.join(sorted(refusing)) or '-'}\n" for name, refusing in expected.items()]
        arguments.record.write_text("object\trefused by\n" + "".join(rows))
    refused, undecided = own_verdicts(arguments.binary, arguments.cluster, objects)
    # One finding stands for all the objects on which a policy is not checked.
    unchecked = set().union(*undecided.values())
    tally: Counter[str] = Counter()
    for name, refusing in expected.items():
        tally["refused by both"] += len(refusing & refused[name])
        missed = refusing - refused[name]
        differences = {
            "false alarm": refused[name] - refusing,
            "missed": missed - unchecked,
            "refused and not checked": missed & unchecked,
        }
        for outcome, names in differences.items():
            tally[outcome] += len(names)
            for policy in sorted(names):
                print(f"{outcome}: {name} by {policy}")
    print(f"{len(policies)} policies, {len(expected)} of {len(objects)} objects: {dict(tally)}")
    return int(tally["false alarm"] + tally["missed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
