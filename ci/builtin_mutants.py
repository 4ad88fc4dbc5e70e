"""Mutations that keep a built-in object well typed, so that they reach the server's own validation."""

import copy
import functools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"
BOUNDS = [0, 1, 2, 30, 100, 255, 511, 600, 30000, 65535, 86400, 100000, 10**9, 2**31 - 1]
QUANTITIES = ["0", "-1", "1", "2", "1m", "1500m", "100u", "1Mi", "3Mi", "1Gi", "1G", "1e3", 0.5, 3]
WORDS = [
    *("", " ", "a", "A", "web", "1a", "a-", "a--b", "a_b", "a.b", "a/b", "a=b", "é", "/", "/a", "/a//b", "..", "../a"),
    *("..a", "*", "*.a.b", "80", "0%", "100%", "101%", "None", "Always", "Never", "cpu", "memory", "example.com/a"),
    *("10.0.0.9", "127.0.0.1", "::1", "10.0.0.0/8", "10.1.0.0/16", "0", "0,2-3", "metadata.name", "limits.cpu", "YQ=="),
    *("x" * length for length in (15, 16, 52, 53, 63, 64, 253, 254)),
]
KEYS = ["cpu", "memory", "storage", "pods", "requests.cpu", "hugepages-2Mi", "example.com/gpu", "app", "a b", "a/b/c"]
# The server sets these, or compares them with what it has stored.
NOT_ADDED = {"apiVersion", "kind", "status", "resourceVersion", "managedFields", "namespace", "uid"}
Manifest = dict[str, Any]
Schema = dict[str, Any]


@functools.cache
def schema_of(api_version: str, kind: str) -> Schema:
    directory, version = api_version.split("/")[0], api_version.split("/")[-1]
    path = SCHEMAS / directory / f"{kind.lower()}_{version}.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}


def resolve(schema: Schema, root: Schema) -> Schema:
    while reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        schema = root["definitions"][reference.split("/")[-1]]
    return schema


def places(value: Any, schema: Schema, root: Schema, name: str = "") -> Iterator[tuple[Any, Any, Schema, str]]:
    """Each parent and key, with the schema and the field name of the value there."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        if name or key not in ("apiVersion", "kind", "status"):
            inner = schema.get("properties", {}).get(key) or schema.get("items") or schema.get("additionalProperties")
            own, field = resolve(inner or {}, root), str(key) if key in schema.get("properties", {}) else f"{name}[]"
            yield value, key, own, field
            yield from places(value[key], own, root, field)


class Mutator:
    def __init__(self, samples: list[Manifest], rng: random.Random) -> None:
        self.rng = rng
        # The values that real manifests give to each field.
        self.seen: dict[tuple[str, str], dict[str, Any]] = {}
        for sample in samples:
            root = schema_of(sample["apiVersion"], sample["kind"])
            for parent, key, schema, field in places(sample, root, root):
                if len(text := json.dumps(parent[key])) < 1500:
                    self.seen.setdefault(self.slot(field, schema), {})[text] = parent[key]

    @staticmethod
    def slot(field: str, schema: Schema) -> tuple[str, str]:
        return field, str([schema.get("type"), *schema.get("properties", {})])

    def value(self, field: str, schema: Schema, root: Schema) -> Any:
        rng, schema = self.rng, resolve(schema, root)
        kind = rng.choice(schema["type"]) if isinstance(schema.get("type"), list) else schema.get("type")
        if (known := self.seen.get(self.slot(field, schema))) and rng.random() < 0.5:
            return copy.deepcopy(rng.choice(list(known.values())))
        if "enum" in schema and rng.random() < 0.85:
            return rng.choice(schema["enum"])
        if schema.get("format") == "go-quantity":
            return rng.choice(QUANTITIES)
        if kind == "integer":
            return rng.choice(BOUNDS[: rng.choice([3, len(BOUNDS)])]) + rng.choice([-1, 0, 0, 1])
        if kind == "boolean":
            return rng.random() < 0.5
        if kind == "array":
            return [self.value(f"{field}[]", schema["items"], root) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        if kind == "object":
            made: Manifest = {}
            for key in schema.get("required", []):
                if rng.random() < 0.9:
                    made[key] = self.value(key, schema["properties"][key], root)
            for _ in range(rng.choice([0, 1, 1, 2])):
                self.add(made, field, schema, root)
            return made
        return rng.choice(WORDS) if rng.random() < 0.6 else "web"

    def add(self, target: Manifest, field: str, schema: Schema, root: Schema) -> None:
        is_whole = field in ("", "metadata") or "status" in schema.get("properties", {})
        if keys := [it for it in schema.get("properties", {}) if not (is_whole and it in NOT_ADDED)]:
            key = self.rng.choice(keys)
            target[key] = self.value(key, schema["properties"][key], root)
        elif isinstance(schema.get("additionalProperties"), dict):
            target[self.rng.choice(KEYS)] = self.value(f"{field}[]", schema["additionalProperties"], root)

    def mutate(self, manifest: Manifest) -> Manifest:
        rng, mutant = self.rng, copy.deepcopy(manifest)
        root = schema_of(mutant["apiVersion"], mutant["kind"])
        for _ in range(rng.choice([1, 1, 2])):
            every = list(places(mutant, root, root))
            # Labels and annotations are most of a small object, and have few rules.
            body = list(places({**mutant, "metadata": {}}, root, root))
            body = [(mutant, *it[1:]) if it[0] is body[0][0] else it for it in body if it[1] != "metadata"]
            pool = body if body and rng.random() < 0.85 else every
            if not pool:
                break
            move = rng.choice(["add", "add", "add", "replace", "replace", "delete", "repeat", "twin", "nudge", "odd"])
            wanted = {"add": dict, "repeat": list, "twin": (str, int), "nudge": (str, int)}.get(move, object)
            fitting = [it for it in pool if isinstance(it[0][it[1]], wanted)]  # type: ignore[arg-type]
            if not fitting or (move == "add" and rng.random() < 0.05):
                self.add(mutant, "", root, root)
                continue
            parent, key, schema, field = rng.choice(fitting)
            old = parent[key]
            if move == "add":
                self.add(old, field, schema, root)
            elif move == "delete":
                del parent[key]
            elif move == "repeat":
                old.extend(copy.deepcopy(old[-1:]))
            elif move == "twin":
                # A name or a number that the object already has elsewhere.
                parent[key] = rng.choice([it[0][it[1]] for it in every if it[3] == field])
            elif move == "nudge":
                # A reference that dangles, or a number just past its neighbour.
                parent[key] = old + rng.choice(["x", "0", "-"]) if isinstance(old, str) else old + rng.choice([-1, 1])
            elif move == "odd":
                parent[key] = rng.choice([None, "", 0, [], {}, [None], [{}], True, "1", 1.5, 2**31])
            else:
                parent[key] = self.value(field, schema, root)
        return mutant
