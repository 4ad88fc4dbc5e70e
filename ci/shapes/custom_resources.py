"""Shapes of CRDs that the repository deploys, and of their resources."""

from pathlib import Path

from shapes.parts import EVERY_KIND, each, flow, one_file, write_each
from shapes.run import Run, check, shape


def crd(spec_schema: str, number: str = "@") -> str:
    schema = f"{{type: object, properties: {{spec: {spec_schema}}}}}"
    version = f"{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}"
    names = f"{{kind: Thing{number}, plural: things{number}}}"
    spec = f"spec: {{group: example.com, scope: Namespaced, names: {names}, versions: [{version}]}}"
    return flow("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"things{number}.example.com", spec)


@shape(2_000)
def custom_resources(root: Path, size: int) -> Run:
    """One CRD for every ten, each with a pattern in CEL."""
    rule = """{rule: 'self.matches(r"^[\\p{L}\\p{N}]{1,63}$")'}"""
    definition = crd(f"{{type: string, maxLength: 63, x-kubernetes-validations: [{rule}]}}")
    things = "".join(
        flow("example.com/v1", "Thing@", f"thing-{number}", f"spec: web{'' if number else '!'}") for number in range(10)
    )
    one_file(root, each(definition + things, size // 10))
    return check(root, size, invalid=size // 10, cel=size // 10)


@shape(20_000)
def items_that_cel_maps(root: Path, size: int) -> Run:
    rule = "{rule: 'self.map(item, item + 1).size() == 0'}"
    definition = crd(
        f"{{type: array, maxItems: 20000, items: {{type: integer}}, x-kubernetes-validations: [{rule}]}}", ""
    )
    one_file(root, definition + flow("example.com/v1", "Thing", "web", f"spec: [{each('@, ', size)}]"))
    return check(root, 1, invalid=1, cel=1)


@shape(2_000)
def crds_apart_from_their_resources(root: Path, size: int) -> Run:
    files = {
        "operators/@/crd.yaml": crd("{type: integer}"),
        "apps/@/thing.yaml": flow("example.com/v1", "Thing@", "web", "spec: text"),
    }
    write_each(root, files, size)
    return check(root, size, invalid=size, options=EVERY_KIND, schema=size)


@shape(1_000)
def crd_in_each_cluster(root: Path, size: int) -> Run:
    files = {
        "clusters/c@/operator/crd.yaml": crd("{type: integer, maximum: @}", ""),
        "clusters/c@/apps/thing.yaml": flow("example.com/v1", "Thing", "web", "spec: text"),
    }
    write_each(root, files, size)
    return check(root, size, invalid=size, options=EVERY_KIND, schema=size)


@shape(5_000)
def fields_of_one_crd(root: Path, size: int) -> Run:
    definition = crd(
        f"{{type: object, properties: {{last: {{type: integer}}, {each('field@: {type: integer}, ', size)}}}}}", ""
    )
    one_file(
        root, definition + flow("example.com/v1", "Thing", "web", f"spec: {{last: a, {each('field@: 1, ', size)}}}")
    )
    return check(root, 1, invalid=1, schema=1)
