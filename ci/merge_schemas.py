#!/usr/bin/env python3
"""Merges the generated schemas of consecutive releases into one set. generate-schemas.sh calls it.

  merge_schemas.py OUT_DIR RELEASE_DIR...

Each RELEASE_DIR is named like kubernetes-1.29 or keda-2.12.1, and holds what `vpalint schema generate` wrote.
A merged schema has every field, enum value and required name of any release, and the newest limits. Where
releases differ, it says so under `x-vpalint-releases`, which schemas/README.md describes.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
ByRelease = dict[int, Schema]  # by minor number, oldest first

HISTORY = "x-vpalint-releases"
LIMITS = {"enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "x-kubernetes-list-type"}
# The fields that kube-apiserver decodes and then drops while their feature gate is off. Each gate has the
# last release in which it is off by default, and its fields as definition.field.
GATES = {
    "AtomicWriteVolumeUserFields": (
        37,
        "ClusterTrustBundleProjection.user ConfigMapVolumeSource.defaultUser DownwardAPIVolumeFile.user "
        "DownwardAPIVolumeSource.defaultUser KeyToPath.user PodCertificateProjection.user "
        "ProjectedVolumeSource.defaultUser SecretVolumeSource.defaultUser ServiceAccountTokenProjection.user",
    ),
    "ClusterTrustBundleProjection": (36, "VolumeProjection.clusterTrustBundle"),
    "ContainerRestartRules": (34, "Container.restartPolicyRules"),
    "ContainerStopSignals": (37, "Lifecycle.stopSignal"),
    "CoordinatedLeaderElection": (37, "LeaseSpec.preferredHolder LeaseSpec.strategy"),
    "CustomResourceFieldSelectors": (30, "CustomResourceDefinitionVersion.selectableFields"),
    "DRAConsumableCapacity": (
        35,
        "Device.allowMultipleAllocations DeviceCapacity.requestPolicy DeviceConstraint.distinctAttribute "
        "DeviceSubRequest.capacity ExactDeviceRequest.capacity",
    ),
    "DRADerivedAttributes": (37, "DeviceSubRequest.derivedAttributes ExactDeviceRequest.derivedAttributes"),
    "DRADeviceBindingConditions": (35, "Device.bindingConditions Device.bindingFailureConditions Device.bindsToNode"),
    "DRADeviceCompatibilityGroups": (37, "DeviceCounterConsumption.compatibilityGroups"),
    "DRADeviceTaints": (35, "Device.taints DeviceSubRequest.tolerations ExactDeviceRequest.tolerations"),
    "DRAExtendedResource": (35, "DeviceClassSpec.extendedResourceName"),
    "DRAListTypeAttributes": (
        37,
        "DeviceAttribute.bools DeviceAttribute.ints DeviceAttribute.strings DeviceAttribute.versions",
    ),
    "DRANodeAllocatableResources": (37, "Device.nodeAllocatableResourceMappings Device.nodeAllocatableResources"),
    "DRAOptionalNodeOperations": (37, "ResourceSliceSpec.skipNodeOperations"),
    "DRAPartitionableDevices": (
        35,
        "Device.allNodes Device.consumesCounters Device.nodeName Device.nodeSelector "
        "ResourceSliceSpec.perDeviceNodeSelection ResourceSliceSpec.sharedCounters",
    ),
    "DRAPartitionableDevicesType": (37, "ResourceSliceSpec.partitionTypeAttribute"),
    "DynamicResourceAllocation": (33, "PodSpec.resourceClaims ResourceRequirements.claims"),
    "EmptyDirVolumeMode": (37, "EmptyDirVolumeSource.mode"),
    "EnvFiles": (34, "EnvVarSource.fileKeyRef"),
    "EvictionRequestAPI": (37, "PodSpec.evictionResponders"),
    "GRPCContainerProbeTLS": (37, "GRPCAction.mode"),
    "GenericWorkload": (37, "PodSpec.schedulingGroup PodSpec.workloadRef"),
    "H2CContainerProbe": (37, "HTTPGetAction.protocol"),
    "HPAConfigurableTolerance": (34, "HPAScalingRules.tolerance"),
    "HostnameOverride": (34, "PodSpec.hostnameOverride"),
    "ImageVolume": (34, "Volume.image"),
    "InPlacePodVerticalScaling": (32, "Container.resizePolicy"),
    "InPlacePodVerticalScalingSchedulerPreemption": (37, "NodeSpec.podPreemptionPolicy"),
    "JobManagedBy": (31, "JobSpec.managedBy"),
    "JobSuccessPolicy": (30, "JobSpec.successPolicy"),
    "MatchLabelKeysInPodAffinity": (30, "PodAffinityTerm.matchLabelKeys PodAffinityTerm.mismatchLabelKeys"),
    "MaxUnavailableStatefulSet": (36, "RollingUpdateStatefulSetStrategy.maxUnavailable"),
    "MutableCSINodeAllocatableCount": (34, "CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds"),
    "PodCertificateRequest": (36, "VolumeProjection.podCertificate"),
    "PodLevelResources": (33, "PodSpec.resources"),
    "PodLifecycleSleepAction": (29, "LifecycleHandler.sleep"),
    "PreferSameTrafficDistribution": (33, "EndpointHints.forNodes"),
    "ProcMountType": (32, "SecurityContext.procMount"),
    "RecursiveReadOnlyMounts": (30, "VolumeMount.recursiveReadOnly"),
    "SELinuxChangePolicy": (32, "PodSecurityContext.seLinuxChangePolicy"),
    "ServiceTrafficDistribution": (30, "ServiceSpec.trafficDistribution"),
    "SupplementalGroupsPolicy": (32, "PodSecurityContext.supplementalGroupsPolicy"),
    "UserNamespacesSupport": (32, "PodSpec.hostUsers"),
    "VolumeAttributesClass": (
        33,
        "PersistentVolumeClaimSpec.volumeAttributesClassName PersistentVolumeSpec.volumeAttributesClassName",
    ),
    "VolumeBindMountOptions": (37, "VolumeMount.bindMountOptions"),
    "VolumeLimitScaling": (36, "CSIDriverSpec.preventPodSchedulingIfMissing"),
    "WorkloadWithJob": (37, "JobSpec.scheduling"),
}


def lifetime(having: Iterable[int], among: Iterable[int]) -> list[int | None] | None:
    """Gives the first and the last release that has something. An end that is also the end of `among` is open."""
    having, among = list(having), list(among)
    if having == among:
        return None
    if having != [minor for minor in among if having[0] <= minor <= having[-1]]:
        sys.exit(f"something is in releases {having}, and a lifetime cannot have a gap")
    return [having[0] if having[0] != among[0] else None, having[-1] if having[-1] != among[-1] else None]


def part(releases: ByRelease, key: str) -> dict[int, Any]:
    return {minor: schema[key] for minor, schema in releases.items() if key in schema}


def lifetimes(names: dict[int, Any]) -> dict[str, list[int | None] | None]:
    """Takes the names that each release lists, and gives each name's lifetime, in the newest release's order."""
    every = dict.fromkeys(name for listed in reversed(names.values()) for name in listed)
    return {name: lifetime((minor for minor in names if name in names[minor]), names) for name in every}


def merge(releases: ByRelease, is_crd: bool) -> Schema:
    # A CRD is the validation itself. Kubernetes' OpenAPI only describes it, and a release whose document lacks
    # an enum or a default still has it.
    merged: Schema = {}
    for schema in [releases[max(releases)]] if is_crd else releases.values():
        merged |= schema
    if "$ref" in merged:
        merged.pop("allOf", None)  # In a server's document, this wraps the same reference.
    history: Schema = {}
    if is_crd:
        for keyword in LIMITS & merged.keys():
            values = part(releases, keyword)
            same = [minor for minor in values if keyword == "enum" or values[minor] == merged[keyword]]
            if merged[keyword] != "atomic":
                history.setdefault("limits", {})[keyword] = lifetime(same, releases)
    if "enum" in merged:
        history["enum"] = lifetimes(part(releases, "enum"))
        merged["enum"] = list(history["enum"])
    if required := lifetimes({minor: schema.get("required", []) for minor, schema in releases.items()}):
        history["required"] = required
        merged["required"] = list(required)
    for keyword in ["items", "additionalProperties"]:
        if isinstance(merged.get(keyword), dict):
            merged[keyword] = merge(part(releases, keyword), is_crd)
    for keyword in ["properties", "definitions"]:
        named = {minor: schema.get(keyword, {}) for minor, schema in releases.items()}
        if names := dict.fromkeys(name for listed in named.values() for name in listed):
            merged[keyword] = {name: merge(part(named, name), is_crd) for name in names}
            if keyword == "properties":
                history[keyword] = lifetimes(named)
    for section, entries in history.items():
        if limited := {name: span for name, span in entries.items() if span}:
            merged.setdefault(HISTORY, {})[section] = limited
    return merged


def mark_gates(schemas: list[Schema]) -> None:
    for gate, (last_off, fields) in GATES.items():
        for name, field in (text.split(".") for text in fields.split()):
            found = [schema["definitions"][name] for schema in schemas if name in schema["definitions"]]
            found = [definition for definition in found if field in definition["properties"]]
            if not found:
                sys.exit(f"no schema has {name}.{field}")
            for definition in found:
                gates = definition.setdefault(HISTORY, {}).setdefault("gates", {})
                gates[field] = {"name": gate, "off_through": last_off}


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    out, *paths = map(Path, sys.argv[1:])
    directories = dict(sorted((int(path.name.split(".")[1]), path) for path in paths))
    is_crd = not paths[0].name.startswith("kubernetes-")
    files: dict[Path, ByRelease] = defaultdict(dict)
    for minor, directory in directories.items():
        for file in directory.glob("*/*.json"):
            files[file.relative_to(directory)][minor] = json.loads(file.read_text())
    merged = {name: merge(releases, is_crd) for name, releases in files.items()}
    if not is_crd:
        mark_gates(list(merged.values()))
    for name, schema in merged.items():
        if served := lifetime(files[name], directories):
            schema.setdefault(HISTORY, {})["served"] = served
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(json.dumps(schema, separators=(",", ":"), sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
