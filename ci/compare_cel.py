#!/usr/bin/env python3
"""Runs the CEL rules of testdata/cel/expressions.tsv on a real API server and in vpalint.

  ci/with-apiserver.sh ci/compare_cel.py VPALINT... [--record]

Prints each rule on which they differ, and exits with 1 if there is one. `--record` writes the
server's verdicts into the table, so a new row may start with any verdict.
"""

import argparse
import copy
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from apiserver_client import Answer, Manifest, call, create

import yaml

DATA = Path(__file__).parent.parent / "testdata/cel"
SAMPLE = list(yaml.safe_load_all((DATA / "sample.yaml").read_text()))


def samples(rules: list[str], group: str) -> tuple[Manifest, Manifest]:
    """Gives the CRD with these rules, each with its index as its message, and the object."""
    crd, instance = copy.deepcopy(SAMPLE)
    crd["metadata"]["name"] = f"samples.{group}"
    crd["spec"]["group"] = group
    instance["apiVersion"] = f"{group}/v1"
    spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["x-kubernetes-validations"] = [{"rule": rule, "message": f"#{index}#"} for index, rule in enumerate(rules)]
    return crd, instance


def causes(answer: Answer) -> list[Manifest]:
    return [] if answer.is_accepted else answer.body["details"]["causes"]


def server_verdicts(rules: list[str]) -> dict[str, str]:
    """Tells of each rule whether it is `true`, `false`, an `error`, `invalid`, or too `costly` for a CRD."""
    verdicts = dict.fromkeys(rules, "true")
    for cause in causes(create(samples(rules, "example.com")[0], dry_run=True)):
        if index := re.search(r"validations\[(\d+)\]", cause["field"]):
            verdicts[rules[int(index[1])]] = "costly" if "cost" in cause["message"] else "invalid"
    valid = [rule for rule in rules if verdicts[rule] == "true"]
    # The server limits the estimated cost of all the rules of one CRD.
    batches = [valid[start : start + 20] for start in range(0, len(valid), 20)]
    pairs = [samples(batch, f"batch{number}.example.com") for number, batch in enumerate(batches)]
    for crd, _ in pairs:
        assert create(crd).is_accepted
    for batch, (_, instance) in zip(batches, pairs, strict=True):
        while not call("GET", f"/apis/{instance['apiVersion']}").is_accepted:
            time.sleep(0.2)
        for cause in causes(create(instance, dry_run=True)):
            index = re.search(r"#(\d+)#", cause["message"])
            assert index, cause
            is_error = re.search("evaluating rule|for rule", cause["message"])
            verdicts[batch[int(index[1])]] = "error" if is_error else "false"
    return verdicts


def own_verdicts(binary: str, rules: list[str]) -> dict[str, str]:
    documents = [part for index, rule in enumerate(rules) for part in samples([rule], f"rule{index}.example.com")]
    command = [binary, "--output=json", "--min-severity=info", "--kubernetes-version=1.34", "-"]
    stream = "\n---\n".join(json.dumps(document, ensure_ascii=False) for document in documents)
    run = subprocess.run(command, input="---\n" + stream, capture_output=True, text=True, check=False)
    verdicts = dict.fromkeys(rules, "true")
    for finding in json.loads(run.stdout)["findings"]:
        index = re.search(r"rule(\d+)\.", json.dumps(finding["resource"]))
        assert index, finding
        rule = rules[int(index[1])]
        if finding["rule"] == "crd-invalid":
            verdicts[rule] = "invalid"
        elif finding["rule"] == "cel" and verdicts[rule] != "invalid":
            refusal = "false" if finding["message"] == "#0#" else "error"
            verdicts[rule] = refusal if finding["rejected"] else "skipped"
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binaries", nargs="+")
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    table = DATA / "expressions.tsv"
    head, *rows = table.read_text().splitlines()
    rules = [row.split("\t")[1] for row in rows]
    expected = server_verdicts(rules)
    if arguments.record:
        table.write_text(head + "\n" + "".join(f"{expected[rule]}\t{rule}\n" for rule in rules))
    differences = 0
    for binary in arguments.binaries:
        tally: Counter[str] = Counter()
        for rule, verdict in own_verdicts(binary, rules).items():
            is_same = verdict == expected[rule]
            tally["the same" if is_same else f"{verdict} for {expected[rule]}"] += 1
            if not is_same:
                differences += 1
                print(f"server {expected[rule]}, vpalint {verdict}: {rule}")
        print(binary, dict(tally))
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
