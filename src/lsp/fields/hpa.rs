//! Describes each field of an HPA. A ScaledObject has the same `behavior`, and shares those rows.

pub const FIELDS: &[(&str, &str)] = &[
    (
        "scaleTargetRef",
        "The workload whose replica count is set. It must be in the HPA's namespace, and have a scale \
         subresource.",
    ),
    (
        "scaleTargetRef.apiVersion",
        "Its group tells which API has the kind. Left out, it means the core group, where a Deployment is \
         not found.",
    ),
    (
        "scaleTargetRef.kind",
        "Such as `Deployment` or `StatefulSet`. A DaemonSet has no replica count, and cannot be a target.",
    ),
    (
        "scaleTargetRef.name",
        "The workload's exact name. kustomize adds `namePrefix` and `nameSuffix` here too.",
    ),
    (
        "minReplicas",
        "The fewest replicas; 1 by default. 0 needs the `HPAScaleToZero` gate and an `Object` or \
         `External` metric.",
    ),
    (
        "maxReplicas",
        "The most replicas. It must be at least `minReplicas`.",
    ),
    (
        "targetCPUUtilizationPercentage",
        "The cpu usage to hold, as a percentage of the pods' requests; 80 by default.",
    ),
    (
        "metrics",
        "Each metric asks for a replica count, and the highest wins. Without any, the HPA holds cpu at \
         80% of requests.",
    ),
    (
        "metrics.type",
        "Which of the entry's other keys holds the metric.\n\n- `Resource`: cpu or memory of whole \
         pods.\n- `ContainerResource`: the same, of one container.\n- `Pods`: a custom metric of each \
         pod.\n- `Object`: a custom metric of another object.\n- `External`: a metric from outside the \
         cluster.",
    ),
    (
        "resource",
        "The cpu or memory of the pods, summed over their containers.",
    ),
    (
        "resource.name",
        "`cpu` or `memory`. For a `Utilization` target, every container needs a request for it.",
    ),
    (
        "containerResource",
        "The cpu or memory of one container, so that sidecars do not blur it.",
    ),
    (
        "containerResource.name",
        "`cpu` or `memory`. For a `Utilization` target, the container needs a request for it.",
    ),
    ("containerResource.container", "The container's exact name."),
    (
        "pods",
        "A custom metric that each pod reports, averaged over the pods. It needs a metrics adapter.",
    ),
    (
        "object",
        "A custom metric of one other object, such as an Ingress. It needs a metrics adapter.",
    ),
    (
        "describedObject",
        "The object that the metric is about, in the HPA's namespace.",
    ),
    (
        "describedObject.apiVersion",
        "The group and version of the object that the metric is about.",
    ),
    (
        "describedObject.kind",
        "The kind of the object that the metric is about.",
    ),
    (
        "describedObject.name",
        "The name of the object that the metric is about.",
    ),
    (
        "external",
        "A metric from outside the cluster, such as the length of a queue. It needs a metrics adapter.",
    ),
    ("metric", "Which metric the adapter is asked for."),
    (
        "metric.name",
        "The name under which the adapter serves the metric.",
    ),
    (
        "metric.selector",
        "Labels that narrow the metric to some of its series.",
    ),
    (
        "target",
        "The level to hold. The replica count is multiplied by the current level over this one.",
    ),
    (
        "target.type",
        "- `Utilization`: a percentage of requests, in `averageUtilization`.\n- `AverageValue`: an amount \
         for each pod, in `averageValue`.\n- `Value`: a total, in `value`.",
    ),
    (
        "averageUtilization",
        "Usage as a percentage of requests, over all pods. A VPA that sizes the same resource moves those \
         requests.",
    ),
    (
        "averageValue",
        "The amount for each pod, as a quantity. Requests have no part in it.",
    ),
    (
        "target.value",
        "The total, as a quantity. It is not divided among the pods.",
    ),
    (
        "behavior",
        "How fast the replica count may change, in each direction.",
    ),
    (
        "scaleUp",
        "By default there is no wait, and every 15 seconds the count may double or grow by 4 pods, \
         whichever is more.",
    ),
    (
        "scaleDown",
        "By default the highest count asked for in the last 5 minutes holds, and then all surplus pods \
         may go at once.",
    ),
    (
        "stabilizationWindowSeconds",
        "The count moves only as far as every recommendation of this many past seconds agrees; 0 to 3600.",
    ),
    (
        "selectPolicy",
        "`Max`, the default, takes the policy that allows the largest change, and `Min` the smallest. \
         `Disabled` stops scaling in this direction.",
    ),
    (
        "policies",
        "Limits on the change within a period. They replace the default ones.",
    ),
    (
        "policies.type",
        "Whether `value` counts `Pods`, or is a `Percent` of the replicas at the start of the period.",
    ),
    (
        "policies.value",
        "The largest change within the period; above 0.",
    ),
    ("periodSeconds", "The length of the period; 1 to 1800."),
    (
        "tolerance",
        "How far a metric may be from its target before anything is scaled, such as `0.05` for 5%. It \
         replaces the cluster's 10%, and needs the `HPAConfigurableTolerance` gate.",
    ),
];
