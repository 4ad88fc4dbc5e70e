//! Describes each field of a ScaledObject and a ScaledJob.

pub const FIELDS: &[(&str, &str)] = &[
    (
        "scaleTargetRef",
        "The workload that is scaled, in the same namespace. KEDA makes an HPA for it, so it must have no \
         other.",
    ),
    (
        "scaleTargetRef.apiVersion",
        "`apps/v1` by default. A custom kind needs its own.",
    ),
    (
        "scaleTargetRef.kind",
        "`Deployment` by default. Any kind with a scale subresource will do.",
    ),
    (
        "scaleTargetRef.name",
        "The workload's exact name. kustomize does not add `namePrefix` or `nameSuffix` here.",
    ),
    (
        "envSourceContainerName",
        "The container whose variables the `...FromEnv` keys name; the first by default.",
    ),
    (
        "pollingInterval",
        "The seconds between two looks at the triggers; 30 by default. Once a workload runs, its HPA asks \
         at its own pace.",
    ),
    (
        "cooldownPeriod",
        "The seconds after the last active trigger until the workload goes to zero; 300 by default. It \
         does not slow other scaling down.",
    ),
    (
        "initialCooldownPeriod",
        "The seconds after this object's creation in which the workload does not go to zero; 0 by \
         default.",
    ),
    (
        "idleReplicaCount",
        "The replicas while no trigger is active. It must be below `minReplicaCount`, and only 0 works \
         well with an HPA.",
    ),
    (
        "minReplicaCount",
        "The fewest replicas, or Jobs; 0 by default. A cpu or memory trigger alone cannot wake a workload \
         from 0.",
    ),
    (
        "maxReplicaCount",
        "The most replicas, or Jobs at a time; 100 by default.",
    ),
    (
        "fallback",
        "What to do while a trigger cannot be read. It does not apply to cpu and memory triggers.",
    ),
    (
        "failureThreshold",
        "How many failures in a row start the fallback.",
    ),
    (
        "fallback.replicas",
        "The replica count during the fallback.",
    ),
    (
        "fallback.behavior",
        "- `static`, the default: use `replicas`.\n- `currentReplicas`: keep the present count.\n- \
         `currentReplicasIfHigher`, `currentReplicasIfLower`: the higher or the lower of the two.\n- \
         `scalingModifiers`: leave it to the formula.",
    ),
    (
        "advanced",
        "Settings for the HPA that KEDA makes, and for combining triggers.",
    ),
    (
        "restoreToOriginalReplicaCount",
        "When this object is deleted, the workload gets back the count that it had before. By default it \
         keeps its last one.",
    ),
    (
        "horizontalPodAutoscalerConfig",
        "Settings that KEDA copies into its HPA.",
    ),
    (
        "horizontalPodAutoscalerConfig.name",
        "The HPA's name; `keda-hpa-` and this object's name by default.",
    ),
    (
        "scalingModifiers",
        "Combines the triggers into one metric. Without it, the trigger that asks for the most replicas \
         wins.",
    ),
    (
        "formula",
        "An expression over the triggers' names that gives one number, such as `(queue + lag) / 2`.",
    ),
    (
        "scalingModifiers.target",
        "The level at which the formula's result is held, as a string. A formula needs it.",
    ),
    (
        "activationTarget",
        "The formula's result above which the workload leaves zero, as a string; 0 by default.",
    ),
    (
        "scalingModifiers.metricType",
        "`AverageValue`, the default, divides the result among the pods, and `Value` does not.",
    ),
    (
        "triggers",
        "The sources of load. The workload is active while any of them is.",
    ),
    (
        "triggers.type",
        "Which of KEDA's scalers reads the source. It decides the keys of `metadata`.",
    ),
    (
        "triggers.name",
        "What a formula, and KEDA's own metrics, call this trigger. It must be unique in the object.",
    ),
    (
        "triggers.metadata",
        "The scaler's settings. Every value is a string, so numbers and booleans need quotes.",
    ),
    (
        "triggers.metricType",
        "`AverageValue`, the default, divides the metric among the pods, and `Value` does not. A cpu or \
         memory trigger must state `Utilization` or `AverageValue`.",
    ),
    (
        "useCachedMetrics",
        "The HPA gets the value of the last poll, and the source is not asked again. Not for cpu, memory \
         and cron.",
    ),
    (
        "authenticationRef",
        "The object that supplies this trigger's credentials.",
    ),
    (
        "authenticationRef.name",
        "The name of a TriggerAuthentication in the same namespace, or of a ClusterTriggerAuthentication.",
    ),
    (
        "authenticationRef.kind",
        "`TriggerAuthentication` by default.",
    ),
    ("jobTargetRef", "The spec of each Job that KEDA creates."),
    ("jobTargetRef.template", "The pod that each Job runs."),
    (
        "activeDeadlineSeconds",
        "How long a Job may run before it is failed.",
    ),
    (
        "backoffLimit",
        "How many retries a Job gets before it is failed; 6 by default.",
    ),
    (
        "backoffLimitPerIndex",
        "How many retries each index of an `Indexed` Job gets.",
    ),
    (
        "completionMode",
        "`Indexed` gives each pod a number of its own, and `NonIndexed`, the default, does not.",
    ),
    ("completions", "How many pods of one Job must succeed."),
    (
        "managedBy",
        "The controller that runs the Jobs in place of Kubernetes' own.",
    ),
    (
        "manualSelector",
        "Lets `selector` replace the one that Kubernetes makes for each Job.",
    ),
    (
        "maxFailedIndexes",
        "How many indexes may fail before the whole Job does.",
    ),
    (
        "parallelism",
        "How many pods of one Job run at a time. The number of Jobs is up to KEDA.",
    ),
    (
        "podFailurePolicy",
        "Which failures of a pod count as a retry, are ignored, or fail the Job at once.",
    ),
    (
        "podReplacementPolicy",
        "Whether a pod is replaced as soon as it is terminating, or only when it has failed.",
    ),
    (
        "jobTargetRef.selector",
        "The labels of a Job's pods. Leave it out, so that each Job gets its own.",
    ),
    (
        "successPolicy",
        "When an `Indexed` Job counts as done before all its indexes are.",
    ),
    ("suspend", "The Jobs are created, and start no pods."),
    (
        "ttlSecondsAfterFinished",
        "How long a finished Job stays before Kubernetes deletes it.",
    ),
    (
        "successfulJobsHistoryLimit",
        "How many Jobs that succeeded are kept; 100 by default.",
    ),
    (
        "failedJobsHistoryLimit",
        "How many Jobs that failed are kept; 100 by default.",
    ),
    (
        "rollout",
        "What happens to running Jobs when this object changes.",
    ),
    (
        "rollout.strategy",
        "`gradual` lets running Jobs finish. Otherwise they are deleted and made anew.",
    ),
    (
        "propagationPolicy",
        "Whether a deleted Job goes before its pods (`background`, the default) or after them \
         (`foreground`).",
    ),
    (
        "rolloutStrategy",
        "A deprecated name for `rollout.strategy`.",
    ),
    (
        "scalingStrategy",
        "How the length of the queue becomes a number of new Jobs.",
    ),
    (
        "scalingStrategy.strategy",
        "- `default`: what the queue asks for, less the running Jobs.\n- `accurate`: for a queue that \
         does not count the messages in work.\n- `eager`: fill every free place up to \
         `maxReplicaCount`.\n- `custom`: use the two `customScaling` settings.",
    ),
    (
        "customScalingQueueLengthDeduction",
        "A number that the `custom` strategy subtracts from what the queue asks for.",
    ),
    (
        "customScalingRunningJobPercentage",
        "The share of the running Jobs that the `custom` strategy subtracts, as a string such as \
         `\"0.5\"`.",
    ),
    (
        "pendingPodConditions",
        "A Job counts as pending until its pod has all of these conditions.",
    ),
    (
        "multipleScalersCalculation",
        "How the active triggers are combined; `max` by default.",
    ),
];
