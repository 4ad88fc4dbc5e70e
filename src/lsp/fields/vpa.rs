//! Describes each field of a VPA.

pub const FIELDS: &[(&str, &str)] = &[
    (
        "targetRef",
        "The workload whose pods are sized. It must be the topmost controller, in the VPA's namespace.",
    ),
    (
        "targetRef.apiVersion",
        "Ignored for the built-in workloads. For any other kind, its group is used to find the scale \
         subresource.",
    ),
    (
        "targetRef.kind",
        "A built-in workload, in its exact case, or a kind whose scale subresource gives a selector.",
    ),
    (
        "targetRef.name",
        "The workload's exact name. kustomize does not add `namePrefix` or `nameSuffix` here.",
    ),
    (
        "updatePolicy",
        "Whether and how recommendations reach the pods. Without it, pods are evicted and recreated.",
    ),
    (
        "updateMode",
        "- `\"Off\"`: only recommend. It needs its quotes.\n- `Initial`: set requests when a pod is \
         created.\n- `Recreate`: also evict pods that are far from the recommendation.\n- \
         `InPlaceOrRecreate`: resize running pods, and evict where that fails (VPA 1.4).\n- `InPlace`: \
         resize running pods, and never evict (VPA 1.7, behind a gate).\n- `Auto`: a deprecated name for \
         `Recreate`.",
    ),
    (
        "minReplicas",
        "No pod is evicted while fewer than this many are alive. It replaces the updater's \
         `--min-replicas`, which is 2 by default, and scales nothing.",
    ),
    (
        "evictionRequirements",
        "Conditions that must all hold before a pod is evicted.",
    ),
    (
        "evictionRequirements.resources",
        "The condition holds if it does for any one of these resources.",
    ),
    (
        "changeRequirement",
        "`TargetHigherThanRequests` evicts only to grow a pod, and `TargetLowerThanRequests` only to shrink \
         it.",
    ),
    (
        "evictAfterOOMSeconds",
        "A container that runs out of memory this soon after starting makes its pod due for an update. \
         Needs VPA 1.7 and the `PerVPAConfig` gate.",
    ),
    (
        "resourcePolicy",
        "Limits on the recommendations, for each container.",
    ),
    (
        "containerPolicies",
        "A container takes the entry with its name, or else the `*` entry. Entries are never merged.",
    ),
    (
        "containerName",
        "A container's exact name, or `\"*\"` for those without an entry. Patterns do not work.",
    ),
    (
        "containerPolicies.mode",
        "`\"Off\"` leaves this container alone, and `Auto` sizes it.",
    ),
    (
        "minAllowed",
        "The least that is recommended. A bound does not choose which resources are controlled.",
    ),
    (
        "maxAllowed",
        "The most that is recommended as a request. A limit keeps its ratio to the request, so it can end \
         up higher.",
    ),
    (
        "controlledResources",
        "Which of `cpu` and `memory` are sized; both by default. Leave out any that an HPA scales on.",
    ),
    (
        "controlledValues",
        "`RequestsAndLimits`, the default, moves each limit in proportion to its request. `RequestsOnly` \
         keeps the limit, which then caps the request.",
    ),
    (
        "oomBumpUpRatio",
        "The factor by which memory is raised after an out-of-memory kill; at least 1. Needs VPA 1.6 and \
         the `PerVPAConfig` gate.",
    ),
    (
        "oomMinBumpUp",
        "The least that memory is raised after an out-of-memory kill. Needs VPA 1.6 and the `PerVPAConfig` \
         gate.",
    ),
    (
        "memoryAggregationIntervalSeconds",
        "The length of each window from which one memory peak is taken. Needs VPA 1.7 and the \
         `PerVPAConfig` gate.",
    ),
    (
        "memoryAggregationIntervalCount",
        "How many windows of memory peaks are kept. Needs VPA 1.7 and the `PerVPAConfig` gate.",
    ),
    (
        "recommenders",
        "The recommender that serves this VPA; at most one. Without it, the default one does.",
    ),
    (
        "recommenders.name",
        "Must equal the `--recommender-name` of a running recommender, or nothing is recommended.",
    ),
    (
        "startupBoost",
        "Extra cpu while a pod starts. A container's own boost replaces the VPA's. Needs VPA 1.7 and the \
         `CPUStartupBoost` gate.",
    ),
    (
        "startupBoost.cpu",
        "How much extra cpu a starting pod gets, and for how long.",
    ),
    (
        "cpu.type",
        "`Factor` multiplies the cpu request by `factor`, and `Quantity` adds `quantity` to it.",
    ),
    (
        "cpu.factor",
        "What the cpu request is multiplied by during the boost; at least 1.",
    ),
    (
        "cpu.quantity",
        "The cpu that is added to the request during the boost.",
    ),
    (
        "cpu.durationSeconds",
        "How long the boost lasts after the pod is ready.",
    ),
];
