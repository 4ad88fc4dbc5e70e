"""Compares vpalint with a real kube-apiserver on built-in kinds, for compare_apiserver.py."""

import http.client
import json
import os
import random
import re
import ssl
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from builtin_mutants import Manifest, Mutator
from plain_yaml import Loader

import yaml

# Refusals that another cluster would not give: its ranges, its IP families, and the objects that it holds.
OF_THE_CLUSTER = re.compile(
    "is forbidden: |failed to allocate|not in the valid range|already allocated|not configured|resourceVersion should"
)
OF_OTHER_AREAS = ("CustomResourceDefinition", "HorizontalPodAutoscaler")
NOT_SERVED = "not served"
BATCH = 250


class Server:
    """kubectl takes a tenth of a second for each object, so it only confirms the disagreements."""

    def __init__(self) -> None:
        context = ssl.create_default_context(cafile=os.environ["APISERVER_CA"])
        self.link = http.client.HTTPSConnection(os.environ["APISERVER_URL"].removeprefix("https://"), context=context)
        self.resources: dict[str, dict[str, Any]] = {}
        version = self.call("GET", "/version")[1]
        self.release = f"{version['major']}.{version['minor']}"
        self.groups = {"", "extensions", *(it["name"] for it in self.call("GET", "/apis")[1]["groups"])}
        # No controller runs to make it, and a Pod needs it.
        self.call("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "default"}})

    def call(self, method: str, path: str, body: Any = None) -> tuple[int, Any]:
        headers = {"Authorization": f"Bearer {os.environ['APISERVER_TOKEN']}", "Content-Type": "application/json"}
        self.link.request(method, path, body and json.dumps(body), headers)
        response = self.link.getresponse()
        text = response.read()
        return response.status, json.loads(text) if text.startswith(b"{") else {}

    def refusal(self, manifest: Manifest) -> str:
        """Empty if a dry run of its creation passes."""
        version, sent = manifest["apiVersion"], in_default_namespace(manifest)
        base = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if version not in self.resources:
            listed = self.call("GET", base)[1].get("resources", [])
            self.resources[version] = {it["kind"]: it for it in listed if "/" not in it["name"]}
        if not (resource := self.resources[version].get(manifest["kind"])):
            return NOT_SERVED
        path = f"{base}{'/namespaces/default' * resource['namespaced']}/{resource['name']}"
        try:
            status, answer = self.call("POST", f"{path}?dryRun=All&fieldValidation=Strict", without_nulls(sent))
        except http.client.RemoteDisconnected:
            # The server closes the connection when its validation panics.
            self.link.close()
            return "the server gave no answer"
        # A name is found to be taken only after validation.
        return "" if status < 300 or answer.get("reason") == "AlreadyExists" else str(answer.get("message", status))


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(it) for key, it in value.items() if it is not None}
    return [without_nulls(it) for it in value] if isinstance(value, list) else value


def in_default_namespace(manifest: Manifest) -> Manifest:
    metadata = manifest.get("metadata")
    namespace = metadata.get("namespace") if isinstance(metadata, dict) else None
    if isinstance(namespace, str) and re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
        return {**manifest, "metadata": {**manifest["metadata"], "namespace": "default"}}
    return manifest


def kubectl_refusal(manifest: Manifest) -> str:
    command = ["kubectl", "apply", "--dry-run=server", "--validate=strict", "-f", "-"]
    text = json.dumps(in_default_namespace(manifest))
    run = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if not run.returncode and manifest["kind"] == "Service":
        # A dry run allocates no node port, so it takes any number for one.
        run = subprocess.run(["kubectl", "create", "-f", "-"], input=text, capture_output=True, text=True, check=False)
        if not run.returncode:
            subprocess.run(["kubectl", "delete", "--wait=false", "-f", "-"], input=text.encode(), capture_output=True)
    return run.stderr.strip() if run.returncode else ""


def our_refusals(vpalint: str, release: str, batch: list[Manifest]) -> dict[int, str]:
    """By index. Each object is one line of the input."""
    command = [vpalint, "-o", "json", "--kubernetes-version", release, "--schema-location", "default", "-"]
    run = subprocess.run(command, input="\n".join(map(json.dumps, batch)), capture_output=True, text=True, check=False)
    if run.returncode > 1:
        sys.exit(run.stderr)
    refused = [it for it in json.loads(run.stdout)["findings"] if it["rejected"]]
    return {it["line"] - 1: f"{it['path']}: {it['message']}" for it in refused}


def documents(paths: list[Path], server: Server) -> Iterator[Manifest]:
    """Each distinct document of a built-in group. Templates and other text that is no YAML are passed over."""
    seen = set()
    for file in (it for path in paths for it in ([path] if path.is_file() else sorted(path.rglob("*.y*ml")))):
        try:
            texts = [json.dumps(it) for it in yaml.load_all(file.read_bytes(), Loader) if isinstance(it, dict)]
        except (yaml.YAMLError, OSError, TypeError, ValueError):
            continue
        for text in texts:
            found = json.loads(text)
            version, kind = found.get("apiVersion"), found.get("kind")
            is_named = isinstance(version, str) and isinstance(kind, str) and "metadata" in found
            match = is_named and kind.isalnum() and re.fullmatch(r"(?:([a-z0-9.]+)/)?v\w+", str(version))
            if match and (match[1] or "") in server.groups and not kind.endswith("List") and text not in seen:
                seen.add(text)
                yield found


def compare(vpalint: str, release: str, judged: list[tuple[Manifest, str]]) -> Counter[str]:
    tally = Counter[str]()
    for start in range(0, len(judged), BATCH):
        batch = judged[start : start + BATCH]
        refusals = our_refusals(vpalint, release, [in_default_namespace(manifest) for manifest, _ in batch])
        for index, (manifest, theirs) in enumerate(batch):
            ours, text = refusals.get(index, ""), json.dumps(manifest)
            if theirs and not ours and ("sops" in manifest or theirs == NOT_SERVED):
                # SOPS takes its block out before the server sees it, and a kind with no schema gets no verdict.
                tally["encrypted" if "sops" in manifest else "without a schema"] += 1
                continue
            if bool(ours) != bool(theirs) and not OF_THE_CLUSTER.search(theirs):
                theirs = kubectl_refusal(manifest)
            if bool(ours) == bool(theirs):
                tally["refused by both" if ours else "accepted by both"] += 1
            elif OF_THE_CLUSTER.search(theirs):
                tally["left to the cluster"] += 1
            else:
                tally["wrongly refused" if ours else "missed"] += 1
                print(f"vpalint: {ours}" if ours else f"server: {theirs[-400:]}", f"\n  {text}", flush=True)
    return tally


def mutants(samples: list[Manifest], server: Server, count: int, seed: int) -> Iterator[tuple[Manifest, str]]:
    pools: dict[str, list[Manifest]] = {}
    for sample in samples:
        if sample["kind"] not in OF_OTHER_AREAS and not server.refusal(sample):
            pools.setdefault(sample["kind"], []).append(sample)
    rng = random.Random(seed)
    mutator = Mutator([it for pool in pools.values() for it in pool], rng)
    # A kind with pods has far more rules than one without.
    weights = [4 if '"containers"' in json.dumps(pool[0]) or kind == "Service" else 1 for kind, pool in pools.items()]
    for pool in rng.choices(list(pools.values()), weights, k=count):
        mutant = mutator.mutate(rng.choice(pool))
        refusal = server.refusal(mutant)
        # What is accepted is mutated further, which reaches rules that take several fields.
        if not refusal and isinstance(mutant.get("metadata"), dict) and mutant["metadata"].get("name"):
            pool.append(mutant)
        yield mutant, refusal


def run(vpalint: str, paths: list[Path], count: int, seed: int) -> int:
    """With a count of zero, the documents are sent as they are."""
    server = Server()
    samples = list(documents(paths, server))
    judged = list(mutants(samples, server, count, seed)) if count else [(it, server.refusal(it)) for it in samples]
    tally = compare(vpalint, server.release, judged)
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in sorted(tally.items()))
    print(f"{len(judged)} {'mutants' if count else 'documents'} on {server.release}: {outcomes}")
    return int(tally["wrongly refused"] + tally["missed"] > 0)
