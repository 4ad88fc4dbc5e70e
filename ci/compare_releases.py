#!/usr/bin/env python3
"""Compares what vpalint knows of one Kubernetes release with a real kube-apiserver of that release.

  with-apiserver.sh compare_releases.py VPALINT

It sets each field of each bundled type once, and compares who calls it unknown. It also compares the served
kinds, a chart's .Capabilities, and the defaults of the feature gates that drop fields. It prints each
difference, and exits 1 if there is one.
"""

import http.client
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HISTORY = "x-vpalint-releases"
KINDS = "x-kubernetes-group-version-kind"
SAMPLES = {"string": "", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
TEXT_SAMPLES = {"date-time": "2020-01-01T00:00:00.000000Z", "go-quantity": "1"}
CAPABILITIES = (
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: "<{{ join " " .Capabilities.APIVersions }}>"\n'
)


class Server:
    def __init__(self) -> None:
        context = ssl.create_default_context(cafile=os.environ["APISERVER_CA"])
        address = os.environ["APISERVER_URL"].removeprefix("https://")
        self.connection = http.client.HTTPSConnection(address, context=context)
        self.minor = int(json.loads(self.ask("/version"))["minor"])
        groups = json.loads(self.ask("/apis"))["groups"]
        self.urls: dict[str, str] = {}  # where to create each group/version/Kind
        self.apis: set[str] = set()
        for version in ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])]:
            base = "/api/v1" if version == "v1" else f"/apis/{version}"
            self.apis.add(version)
            for resource in json.loads(self.ask(base))["resources"]:
                self.apis.add(f"{version}/{resource['kind']}")
                if "/" not in resource["name"] and "create" in resource["verbs"]:
                    scope = "/namespaces/default" if resource["namespaced"] else ""
                    self.urls[f"{version}/{resource['kind']}"] = f"{base}{scope}/{resource['name']}"

    def ask(self, path: str, body: Json | None = None) -> str:
        headers = {"Authorization": f"Bearer {os.environ['APISERVER_TOKEN']}", "Content-Type": "application/json"}
        self.connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
        return self.connection.getresponse().read().decode()

    def lacks_a_field(self, manifest: Json) -> bool:
        url = self.urls[f"{manifest['apiVersion']}/{manifest['kind']}"]
        return "strict decoding error" in self.ask(f"{url}?dryRun=All&fieldValidation=Strict", manifest)


def bundled() -> Iterator[tuple[Json, Json]]:
    """Gives an empty object of each built-in kind, with its schema."""
    for file in sorted(Path(__file__).parent.parent.glob("schemas/*/*.json")):
        schema = json.loads(file.read_text())
        for kind in schema.get(KINDS, []):
            api_version = f"{kind['group']}/{kind['version']}".removeprefix("/")
            yield {"apiVersion": api_version, "kind": kind["kind"], "metadata": {"name": "a"}}, schema


def resolve(field: Json, root: Json) -> tuple[str, Json]:
    name = field.get("allOf", [field])[0].get("$ref", "").rpartition("/")[2]
    return name, root["definitions"].get(name, field)


def sample(schema: Json) -> Any:
    type_name = schema.get("type", "object")
    return TEXT_SAMPLES.get(schema.get("format", ""), SAMPLES[type_name if isinstance(type_name, str) else "integer"])


def one_per_field(empty: Json, root: Json, seen: set[str]) -> Iterator[tuple[str, Json]]:
    """Gives a manifest for each field of each type that is not in `seen`. A step of None enters a list."""
    pending: deque[tuple[str, Json, list[str | None]]] = deque([(empty["kind"], root, [])])
    while pending:
        name, schema, path = pending.popleft()
        if "items" in schema:
            pending.append((*resolve(schema["items"], root), [*path, None]))
        elif isinstance(schema.get("additionalProperties"), dict):
            pending.append((*resolve(schema["additionalProperties"], root), [*path, "a"]))
        elif (identity := f"{name} {sorted(schema.get('properties', []))}") not in seen:
            seen.add(identity)
            for key, field in schema.get("properties", {}).items():
                if path or key not in empty:
                    pending.append((*resolve(field, root), [*path, key]))
                    value = sample(resolve(field, root)[1])
                    for step in reversed([*path, key]):
                        value = [value] if step is None else {step: value}
                    yield f"{name}.{key}", empty | value


def refused(vpalint: str, server: Server, manifests: list[Json], rule: str) -> set[int]:
    """Gives the indexes of the manifests that vpalint says the server refuses, by this rule."""
    stream = "".join(f"--- \n{json.dumps(manifest)}\n" for manifest in manifests)
    options = ["--output", "json", "--schema-location", "default", "--kubernetes-version", f"1.{server.minor}"]
    run = subprocess.run([vpalint, *options, "-"], input=stream, capture_output=True, text=True, check=False)
    findings = json.loads(run.stdout)["findings"]
    return {finding["line"] // 2 - 1 for finding in findings if finding["rule"] == rule and finding["rejected"]}


def compare_fields(vpalint: str, server: Server) -> dict[str, bool]:
    seen: set[str] = set()
    served = [(empty, root) for empty, root in bundled() if f"{empty['apiVersion']}/{empty['kind']}" in server.urls]
    cases = [case for empty, root in served for case in one_per_field(empty, root, seen)]
    unknown = refused(vpalint, server, [manifest for _, manifest in cases], "unknown-field")
    return {
        f"{name} in {manifest['apiVersion']}": server.lacks_a_field(manifest) == (index in unknown)
        for index, (name, manifest) in enumerate(cases)
    }


def compare_kinds(vpalint: str, server: Server) -> dict[str, bool]:
    # Discovery lists these under the group of the resource that they are a subresource of.
    manifests = [empty for empty, _ in bundled() if empty["kind"] not in ("Eviction", "Scale", "TokenRequest")]
    unserved = refused(vpalint, server, manifests, "api-version-removed")
    names = [f"{manifest['apiVersion']}/{manifest['kind']}" for manifest in manifests]
    return {name: (name in server.apis) != (index in unserved) for index, name in enumerate(names)}


def compare_capabilities(vpalint: str, server: Server) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as chart:
        Path(chart, "templates").mkdir()
        Path(chart, "Chart.yaml").write_text("{apiVersion: v2, name: a, version: 1.0.0}")
        Path(chart, "templates/a.yaml").write_text(CAPABILITIES)
        command = [vpalint, "render", "--kubernetes-version", f"1.{server.minor}", chart]
        printed = re.split("[<>]", subprocess.check_output(command, text=True))[1].split()
    listed = {api for api in printed if "keda.sh/" not in api and not api.startswith("autoscaling.k8s.io/")}
    return {api: api in listed and api in server.apis for api in listed | server.apis}


def compare_gates(_: str, server: Server) -> dict[str, bool]:
    states = dict(re.findall(r'kubernetes_feature_enabled\{name="(\w+)".* (\d)', server.ask("/metrics")))
    definitions = [definition for _, root in bundled() for definition in root["definitions"].values()]
    gates = [gate for definition in definitions for gate in definition.get(HISTORY, {}).get("gates", {}).values()]
    return {
        gate["name"]: (states[gate["name"]] == "0") == (server.minor <= gate["off_through"])
        for gate in gates
        if gate["name"] in states
    }


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    server = Server()
    status = 0
    for compare in [compare_fields, compare_kinds, compare_capabilities, compare_gates]:
        agreements = compare(sys.argv[1], server)
        for name in sorted(name for name, agrees in agreements.items() if not agrees):
            print(f"differs: {name}")
            status = 1
        subject = compare.__name__.removeprefix("compare_")
        print(f"1.{server.minor} {subject}: {sum(agreements.values())} of {len(agreements)} agree")
    return status


if __name__ == "__main__":
    sys.exit(main())
