#!/usr/bin/env python3
"""Rewrites schemas/keda-triggers.tsv for a KEDA release.

  generate_keda_triggers.py KEDA_CLONE TAG

The `keda:` tags of each scaler's struct give its parameters, and the earlier tags of the clone give their history.

A scaler type's line has its name, and the releases that added, deprecated and removed it. Each indented row below it
is one parameter:

  names       the name, and then its aliases
  sources     where KEDA looks, in order: m (metadata), e (a variable, through NAMEFromEnv), a (the authentication)
  need        `required`, `target` (the value that the HPA scales toward), or both
  type        integer, number, boolean or duration
  default
  allowed     the values of an enum
  added       the first release that reads it
  settled     the first release whose tag says what this row says
  deprecated  the first release that calls it deprecated
  fatal       the first release that fails if it is set

A `-` stands for none, or for a release before the oldest one that is compared.
"""

import io
import re
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

OLDEST_MINOR = 8
SOURCES = {"triggerMetadata": "m", "resolvedEnv": "e", "authParams": "a"}
GO_TYPES = {"int": "integer", "uint": "integer", "float": "number", "bool": "boolean", "time.Duration": "duration"}
# These scalers choose their target among several parameters.
CHOOSING_TARGET = "rabbitmq|solace-.*"
AWS = (
    "identityOwner:m awsEndpoint:m awsRoleArn:a awsAccessKeyID:ame awsAccessKeyId:a awsSecretAccessKey:ae "
    "awsSessionToken:a"
)
GCP = "GoogleApplicationCredentials:a credentialsFromEnv:m credentialsFromEnvFile:m"
# The parameters that code reads without a tag, with their sources, by a pattern for the type. `*` ends a prefix.
UNTAGGED = {
    "azure-eventhub": "storageEndpointSuffix:m",
    "azure-.*": "cloud:m endpointSuffix:m activeDirectoryEndpoint:m",
    "prometheus": f"cloud:m azureManagedPrometheusResourceURL:m {AWS} {GCP}",
    "aws-.*|kafka|apache-kafka": AWS,
    "gcp-.*": GCP,
    "datadog": "type:m",
    "openstack-metric": "authURL:a userID:a password:a appCredentialSecret:a",
    "pulsar": "oauthTokenURI:m scope:m clientID:m EndpointParams:m",
    "external|external-push|external-mock": "*:m",
}


@dataclass
class Parameter:
    names: list[str]
    sources: str
    is_required: bool = False
    value_type: str = "-"
    allowed: str = "-"
    default: str = field(default="-", compare=False)
    go_field: str = field(default="", compare=False)
    is_deprecated: bool = field(default=False, compare=False)
    is_fatal: bool = field(default=False, compare=False)


class Release:
    """The source of the scalers at one tag."""

    def __init__(self, clone: str, tag: str) -> None:
        command = ["git", "-C", clone, "archive", tag, "pkg/scalers", "pkg/scaling"]
        archive = subprocess.run(command, capture_output=True, check=True).stdout
        self.files: dict[str, str] = {}
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                if re.search(r"(?<!_test)\.go$", member.name) and (content := tar.extractfile(member)):
                    self.files[member.name] = content.read().decode()
        everything = "\n".join(self.files.values())
        self.constructors = dict(re.findall(r'case "([\w-]+)":\s*(?://.*\s*)*return scalers\.(\w+)', everything))
        self.constants = re.findall(r'^\s*(?:const )?(\w+)\s*(?:\w+\s*)?= "(\w+)"', everything, re.MULTILINE)

    def source(self, scaler: str) -> str:
        """The file that holds the scaler's constructor."""
        if scaler not in self.constructors:
            return ""
        return next(text for text in self.files.values() if f"\nfunc {self.constructors[scaler]}(" in text)

    def package(self, name: str) -> str:
        folder = Path("pkg/scalers") / name
        return "\n".join(text for path, text in self.files.items() if Path(path).parent == folder)


def structs(source: str) -> dict[str, str]:
    return dict(re.findall(r"^type (\w+) struct \{(.*?)^\}", source, re.MULTILINE | re.DOTALL))


def read_struct(release: Release, package: str, name: str, is_optional: bool) -> list[Parameter]:
    """The parameters of a struct, and then those of the structs in it."""
    own: list[Parameter] = []
    nested: list[Parameter] = []
    body = structs_of(release, package).get(name, "")
    for declaration, tag in re.findall(r'^\t([^`\n/]+)`[^`]*keda:"([^"]*)"', body, re.MULTILINE):
        go_field, go_type = declaration.split()[0], declaration.split()[-1].lstrip("*")
        options = {key.strip(): value.strip() for key, _, value in (part.partition("=") for part in tag.split(","))}
        may_be_absent = is_optional or "optional" in options
        if "name" not in options:
            other_package, _, struct = go_type.rpartition(".")
            nested += read_struct(release, other_package or package, struct, may_be_absent)
            continue
        announced = options.get("deprecatedAnnounce", "")
        parameter = Parameter(
            names=options["name"].split(";"),
            sources="".join(SOURCES[source.strip()] for source in options.get("order", "").split(";") if source),
            is_required=not (may_be_absent or options.get("default") or "deprecated" in options),
            value_type=GO_TYPES.get(go_type.rstrip("0123456789"), "-"),
            allowed=options.get("enum", "-").replace(";", "|"),
            default=options.get("default") or "-",
            go_field=go_field,
            is_deprecated="deprecated" in options or (announced != "" and not announced.startswith("This scaler")),
            is_fatal="deprecated" in options,
        )
        own.append(parameter)
    return own + nested


@cache
def structs_of(release: Release, package: str) -> dict[str, str]:
    return structs(release.package(package))


@cache
def tagged_parameters(release: Release, scaler: str) -> list[Parameter]:
    tagged = {name: body for name, body in structs(release.source(scaler)).items() if 'keda:"' in body}
    outermost = [name for name in tagged if not any(re.search(rf"\b{name}\b", body) for body in tagged.values())]
    return [parameter for name in outermost for parameter in read_struct(release, "", name, False)]


@cache
def words(release: Release, scaler: str) -> set[str]:
    """Every name that the scaler may read, by a tag or in code. A helper package's names all count."""
    source = release.source(scaler)
    identifiers = set(re.findall(r"\w+", source))
    for package in re.findall(r'keda/v2/pkg/scalers/(\w+)"', source):
        source += release.package(package)
    for family in ("redis", "aws", "gcp"):
        if scaler.startswith(family):
            source += "".join(text for path, text in release.files.items() if path.startswith(f"pkg/scalers/{family}_"))
    found = set(re.findall(r'"(\w+?)(?:FromEnv)?"', source)) | set(re.findall(r'"(\w+)"', source))
    found |= {value for constant, value in release.constants if constant in identifiers}
    return found | {name for parameter in tagged_parameters(release, scaler) for name in parameter.names}


def all_parameters(release: Release, scaler: str) -> list[Parameter]:
    parameters = list(tagged_parameters(release, scaler))
    for pattern, entries in UNTAGGED.items():
        for entry in entries.split() if re.fullmatch(pattern, scaler) else []:
            name, sources = entry.split(":")
            known = next((parameter for parameter in parameters if name in parameter.names), None)
            if known is None:
                parameters.append(Parameter([name], sources))
            elif sources not in known.sources:
                known.sources += sources
    return parameters


def since(releases: dict[int, Release], holds: Callable[[Release], bool]) -> str:
    """The release from which something holds without a break until the last one."""
    start = "-"
    for minor in sorted(releases, reverse=True):
        if not holds(releases[minor]):
            break
        start = f"2.{minor}"
    return start


def parameter_row(releases: dict[int, Release], scaler: str, parameter: Parameter) -> list[str]:
    name = parameter.names[0]
    source = releases[max(releases)].source(scaler)
    is_target = re.search(rf"GetMetricTarget\w*\(.*s\.metadata\.{parameter.go_field}\)", source) is not None
    needs = ["required"] * parameter.is_required + ["target"] * (is_target and not re.match(CHOOSING_TARGET, scaler))

    def namesakes(release: Release) -> list[Parameter]:
        tagged = tagged_parameters(release, scaler)
        return [other for other in tagged if other.names[0] == name and other.sources == parameter.sources]

    def is_deprecated(release: Release) -> bool:
        in_a_log = re.search(rf"\b{re.escape(name)}( field)? is deprecated", release.source(scaler))
        return in_a_log is not None or any(other.is_deprecated for other in namesakes(release))

    added = since(releases, lambda release: any(alias in words(release, scaler) for alias in parameter.names))
    return [
        "",
        "|".join(parameter.names),
        parameter.sources,
        "|".join(needs) or "-",
        parameter.value_type,
        parameter.default,
        parameter.allowed,
        "-" if added == f"2.{min(releases)}" else added,
        since(releases, lambda release: parameter in tagged_parameters(release, scaler)),
        next((f"2.{minor}" for minor, release in releases.items() if is_deprecated(release)), "-"),
        since(releases, lambda release: any(other.is_fatal for other in namesakes(release))),
    ]


def scaler_rows(all_releases: dict[int, Release], scaler: str) -> list[list[str]]:
    releases = {minor: release for minor, release in all_releases.items() if scaler in release.constructors}
    is_removed = max(releases) < max(all_releases)
    announcement = re.compile(r"This scaler is deprecated|The \w+ scaler .*is DEPRECATED")
    heading = [
        scaler,
        f"2.{min(releases)}" if min(releases) > OLDEST_MINOR else "-",
        since(releases, lambda release: announcement.search(release.source(scaler)) is not None),
        f"2.{max(releases) + 1}" if is_removed else "-",
    ]
    parameters = [] if is_removed else all_parameters(releases[max(releases)], scaler)
    return [heading, *(parameter_row(releases, scaler, parameter) for parameter in parameters)]


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    clone, tag = sys.argv[1:]
    newest = int(tag.split(".")[1])
    tags = {minor: f"v2.{minor}.0" for minor in range(OLDEST_MINOR, newest)} | {newest: tag}
    releases = {minor: Release(clone, name) for minor, name in tags.items()}
    rows = [[f"# KEDA 2.{newest}"]]
    for scaler in sorted({name for release in releases.values() for name in release.constructors}):
        rows += scaler_rows(releases, scaler)
    output = Path(__file__).resolve().parent.parent / "schemas/keda-triggers.tsv"
    output.write_text("".join("\t".join(row) + "\n" for row in rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
