"""Creates objects on the server that ci/with-apiserver.sh starts. The comparisons of CEL and of policies import it."""

import functools
import http.client
import json
import os
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

Manifest = dict[str, Any]


@dataclass
class Answer:
    is_accepted: bool
    body: Manifest
    warnings: list[str]


@functools.cache
def connection() -> http.client.HTTPSConnection:
    context = ssl.create_default_context(cafile=os.environ["APISERVER_CA"])
    return http.client.HTTPSConnection(urlsplit(os.environ["APISERVER_URL"]).netloc, context=context)


def call(method: str, path: str, body: Manifest | None = None) -> Answer:
    headers = {"Authorization": f"Bearer {os.environ['APISERVER_TOKEN']}", "Content-Type": "application/json"}
    connection().request(method, path, None if body is None else json.dumps(body), headers)
    response = connection().getresponse()
    text = response.read()
    is_json = response.headers.get_content_type() == "application/json"
    return Answer(response.status < 300, json.loads(text) if is_json else {}, response.headers.get_all("Warning") or [])


@functools.cache
def resource_of(prefix: str, kind: str) -> Manifest | None:
    resources = call("GET", prefix).body.get("resources", [])
    return next((found for found in resources if found["kind"] == kind and "/" not in found["name"]), None)


def create(manifest: Manifest, *, dry_run: bool = False) -> Answer:
    prefix = "/api/v1" if manifest["apiVersion"] == "v1" else f"/apis/{manifest['apiVersion']}"
    resource = resource_of(prefix, manifest["kind"])
    if resource is None:
        return Answer(False, {"message": "the server has no such kind"}, [])
    if resource["namespaced"]:
        prefix += f"/namespaces/{manifest['metadata'].get('namespace', 'default')}"
    query = "fieldValidation=Strict" + "&dryRun=All" * dry_run
    return call("POST", f"{prefix}/{resource['name']}?{query}", manifest)
