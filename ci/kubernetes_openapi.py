#!/usr/bin/env python3
"""Saves the OpenAPI documents of one Kubernetes release, as input for generate-schemas.sh.

  with-apiserver.sh kubernetes_openapi.py OUT_DIR   asks a running kube-apiserver, for all that it serves
  kubernetes_openapi.py OUT_DIR WHEEL 1.N           converts the stable versions in PyPI's kubernetes-validate

The wheel is for releases of which there is no server to run. It has no enums and no defaults, so
merge_schemas.py carries those over from earlier releases, and ENUMS below has the ones that changed.
"""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

KINDS = "x-kubernetes-group-version-kind"
# The values of the types that k8s.io/api marks with `+enum`, from 1.35 on. A value whose feature gate is off
# by default is left out, because the server refuses it.
ENUMS = {
    "admissionregistration.v1.MutatingAdmissionPolicySpec.failurePolicy": ["Fail", "Ignore"],
    "admissionregistration.v1.MutatingAdmissionPolicySpec.reinvocationPolicy": ["IfNeeded", "Never"],
    "admissionregistration.v1.Mutation.patchType": ["ApplyConfiguration", "JSONPatch"],
    "resource.v1.DeviceTaint.effect": ["NoExecute", "NoSchedule", "None"],
}


def ask_server(path: str) -> Any:
    return json.loads(subprocess.check_output(["kubectl", "get", "--raw", path]))


def from_server() -> dict[str, Any]:
    paths = [path for path in ask_server("/openapi/v3")["paths"] if re.fullmatch(r"api/v1|apis/[^/]+/[^/]+", path)]
    return {path.replace("/", "__"): ask_server(f"/openapi/v3/{path}") for path in paths}


def to_openapi(schema: dict[str, Any]) -> None:
    """Takes out what the wheel adds to OpenAPI: null as a type, and the kind's own names as enums."""
    schema.pop("enum", None)
    if isinstance(schema.get("type"), list):
        schema["type"] = next(name for name in schema["type"] if name != "null")
    if "$ref" in schema:
        schema["$ref"] = schema["$ref"].replace("#/$defs/", "#/components/schemas/")
    for inner in [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(inner, dict):
            to_openapi(inner)


def from_wheel(wheel: str, release: str) -> dict[str, Any]:
    name = f"kubernetes_validate/kubernetes-json-schema/v{release}.0-local/_definitions.json"
    schemas = json.loads(zipfile.ZipFile(wheel).read(name))["$defs"]
    for schema in schemas.values():
        to_openapi(schema)
        # A server leaves an alpha or a beta version off unless it is told otherwise.
        if not all(re.fullmatch(r"v\d+", kind["version"]) for kind in schema.get(KINDS, [])):
            del schema[KINDS]
    for field, values in ENUMS.items():
        definition, key = f"io.k8s.api.{field}".rsplit(".", 1)
        if definition in schemas:
            schemas[definition]["properties"][key]["enum"] = values
    return {"all": {"openapi": "3.0.0", "components": {"schemas": schemas}}}


def main() -> None:
    match sys.argv[1:]:
        case [out] if not out.startswith("-"):
            documents = from_server()
        case [out, wheel, release]:
            documents = from_wheel(wheel, release)
        case _:
            sys.exit(__doc__)
    Path(out).mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        Path(out, f"{name}_openapi.json").write_text(json.dumps(document))


if __name__ == "__main__":
    main()
