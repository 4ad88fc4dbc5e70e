#!/usr/bin/env python3
"""Rewrites schemas/keda-triggers.tsv for a KEDA release.

  generate_keda_triggers.py KEDA_CLONE TAG [SCALERS_SCHEMA]

KEDA's scaler schema gives each trigger's parameters, and is read from the tag unless a file is named. It
calls every value a string and splits aliases, so types and aliases come from the struct tags at that tag.
The earlier tags say which release added or removed a trigger type. The tables below correct the rest.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

OLDEST_MINOR = 8
SOURCES = {"m": "metadataVariableReadable", "e": "envVariableReadable", "a": "triggerAuthenticationVariableReadable"}
GO_TYPES = {"int": "integer", "uint": "integer", "float": "number", "bool": "boolean", "time.Duration": "duration"}
# The schema loses that Redis's connection struct is optional as a whole.
REQUIRED_ONLY = {"redis": {"listName", "stream"}}
AUTHENTICATION = "authModes authMode apiKey method keyParamName"
AWS = "identityOwner awsAccessKeyID awsAccessKeyIDFromEnv awsSecretAccessKeyFromEnv awsRoleArn awsEndpoint"
GCP = "credentialsFromEnv credentialsFromEnvFile"
# Keys that are read outside the scaler's own struct, by a pattern for the trigger type. `*` ends a prefix.
UNLISTED = {
    "prometheus|loki|metrics-api|pulsar|arangodb|predictkube": AUTHENTICATION,
    "azure-eventhub": "connectionFromEnv storageConnectionFromEnv consumerGroup storageAccountName blobContainer "
    "eventHubNamespace eventHubNamespaceFromEnv eventHubName eventHubNameFromEnv checkpointStrategy "
    "storageEndpointSuffix",
    "azure-.*": "cloud endpointSuffix activeDirectoryEndpoint",
    "prometheus": f"cloud azureManagedPrometheusResourceURL {AWS} {GCP}",
    "aws-.*|kafka|apache-kafka": AWS,
    "gcp-.*": GCP,
    "datadog": "type",
    "sumologic": "query.*",
    "pulsar": "oauthTokenURI scope clientID EndpointParams",
    "external|external-push|external-mock": "*",
}


@dataclass
class Field:
    names: list[str]
    kind: str
    is_metadata: bool


def show(clone: str, tag: str, path: str) -> str:
    run = subprocess.run(["git", "-C", clone, "show", f"{tag}:{path}"], capture_output=True, text=True, check=False)
    return run.stdout


def constructors(clone: str, tag: str) -> dict[str, str]:
    """The function that builds each trigger type."""
    text = show(clone, tag, "pkg/scaling/scalers_builder.go") or show(clone, tag, "pkg/scaling/scale_handler.go")
    return dict(re.findall(r'case "([\w-]+)":\s*(?://.*\s*)*return scalers\.(\w+)', text))


def fields(source: str) -> list[Field]:
    found = []
    for go_type, tag in re.findall(r'^\s*\w+\s+\*?([\w.\[\]]+)\s+`[^`]*keda:"([^"]*)"', source, re.MULTILINE):
        if names := re.search(r"name=([\w;]+)", tag):
            kind = GO_TYPES.get(go_type.rstrip("0123456789"), "-")
            found.append(Field(names[1].split(";"), kind, "triggerMetadata" in tag))
    return found


def removed_in(clone: str, tags: dict[int, str], path: str, name: str) -> str:
    """The first release that fails on a parameter."""
    pattern = re.compile(rf'name={name}\b[^"]*\bdeprecated\b')
    return next(f"2.{minor}" for minor, tag in tags.items() if pattern.search(show(clone, tag, path)))


def main() -> int:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    clone, tag = sys.argv[1:3]
    schema = Path(sys.argv[3]).read_text() if sys.argv[3:] else show(clone, tag, "schema/generated/scalers-schema.json")
    parameters = {scaler["type"]: scaler["parameters"] or [] for scaler in json.loads(schema)["scalers"]}
    newest = int(tag.split(".")[1])
    tags = {minor: f"v2.{minor}.0" for minor in range(OLDEST_MINOR, newest)} | {newest: tag}
    types = {minor: constructors(clone, it) for minor, it in tags.items()}
    if not all(types.values()):
        sys.exit(f"{clone} lacks one of the tags {', '.join(tags.values())}")

    rows = []
    for name in sorted({name for known in types.values() for name in known}):
        minors = [minor for minor, known in types.items() if name in known]
        since = f"2.{minors[0]}" if minors[0] > OLDEST_MINOR else "-"
        rows.append([name, since, f"2.{minors[-1] + 1}" if minors[-1] < newest else "-"])
        if name not in types[newest]:
            continue
        search = ["git", "-C", clone, "grep", "-l", f"^func {types[newest][name]}(", tag, "--", "pkg/scalers"]
        path = subprocess.run(search, capture_output=True, text=True, check=True).stdout.split(":")[1].strip()
        family = name.split("-")[0]
        shared = show(clone, tag, "pkg/scalers/redis_scaler.go") if family == "redis" else ""
        tagged = fields(show(clone, tag, path) + shared)
        # The schema lists the parameters of one struct under only the first type that uses it.
        twin = "redis-streams" if name.endswith("streams") else "redis"
        for parameter in parameters.get(name) or (parameters[twin] if family == "redis" else []):
            key = parameter["name"]
            sources = "".join(letter for letter, flag in SOURCES.items() if parameter.get(flag))
            own = [it for it in tagged if key in it.names and it.is_metadata == ("m" in sources)]
            kinds = {it.kind for it in own}
            is_required = not parameter.get("optional") and "default" not in parameter
            state = "required" if is_required and key in REQUIRED_ONLY.get(family, {key}) else "-"
            row = [
                "",
                "|".join(own[0].names if own else [key]),
                sources,
                removed_in(clone, tags, path, key) if parameter.get("deprecated") else state,
                kinds.pop() if len(kinds) == 1 else "-",
                "|".join(parameter.get("allowedValue", ["-"])),
            ]
            if row not in rows[max(at for at, it in enumerate(rows) if it[0]) :]:
                rows.append(row)
        for pattern, keys in UNLISTED.items():
            rows += [["", key, "m", "-", "-", "-"] for key in keys.split() if re.fullmatch(pattern, name)]
    output = Path(__file__).resolve().parent.parent / "schemas/keda-triggers.tsv"
    output.write_text("".join("\t".join(row) + "\n" for row in [[f"# KEDA 2.{newest}"], *rows]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
