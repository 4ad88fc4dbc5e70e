//! Finds scaled workloads whose pods share a claim that only one node or one pod can use.

use crate::model::Workload;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "single-node-volume",
    severity: Warning,
    summary: "A scaler may run several pods that mount a claim for one node",
    why: "A ReadWriteOnce volume attaches to one node, so a pod on another node never starts. A \
          ReadWriteOncePod volume admits only one pod. The rule is quiet for `volumeClaimTemplates`, which \
          give each pod its own claim. For ReadWriteOnce, it is also quiet if affinity or a local volume \
          keeps the pods on one node, or if the volume is a file share.",
    example: &[
        HPA,
        NEXT,
        DEPLOYMENT,
        "
           resources: {requests: {cpu: 100m}}
           volumeMounts: [{name: data, mountPath: /data}]
       volumes:
         - {name: data, persistentVolumeClaim: {claimName: data}}",
        NEXT,
        "
 apiVersion: v1
 kind: PersistentVolumeClaim
 metadata: {name: data}
 spec:
-  accessModes: [ReadWriteOnce]
+  accessModes: [ReadWriteMany]",
    ],
    checks: &[Check::WithNeighbours(SCALERS, |neighbours, out| {
        out.extend(check(neighbours))
    })],
};

const HOSTNAME: &str = "kubernetes.io/hostname";
/// A storage class with one of these words in its name has volumes that pull all pods to their
/// node, or that need no attaching.
const CLASSES_WITHOUT_ATTACHING: [&str; 7] = [
    "local",
    "hostpath",
    "host-path",
    "lvm",
    "nfs",
    "efs",
    "manual",
];

fn check(neighbours: &Neighbours) -> Option<Draft> {
    let scaler = neighbours.first_scaler()?;
    let workload = neighbours.workload?;
    let found = neighbours.found?;
    let maximum = scaler.max_replicas().filter(|&count| count > 1)?;
    workload.mounted_claims().find_map(|name| {
        let claim = neighbours
            .lookup
            .referenced(found, Kind::Claim, name.as_str()?)
            .next()?
            .object;
        let modes = claim.node.items_at("spec.accessModes");
        let mode = modes.first().filter(|_| !claim.uncertain)?;
        let is_only = |name: &str| modes.iter().all(|mode| mode.as_str() == Some(name));
        let limit = if is_only("ReadWriteOncePod") {
            "only one pod can use"
        } else if is_only("ReadWriteOnce")
            && !is_tied_to_a_node(&workload)
            && !needs_no_attaching(claim)
        {
            "only one node can attach"
        } else {
            return None;
        };
        let message = format!(
            "{} may run {maximum} pods of {}, which share the claim `{}` that {limit}",
            scaler.describe(),
            workload.describe(),
            claim.name()
        );
        let draft = Draft::at(
            scaler
                .max_replicas_node()
                .unwrap_or(scaler.object.name_node()),
            message,
        );
        let help = "use ReadWriteMany, give each pod a claim with a StatefulSet's \
                    `volumeClaimTemplates`, or cap the scaler at 1";
        Some(
            draft
                .related_to(name, "each pod mounts it")
                .related_to(mode, "the claim's access mode")
                .help(help),
        )
    })
}

fn needs_no_attaching(claim: &Object) -> bool {
    let is_such = |class: &str| {
        class.is_empty()
            || CLASSES_WITHOUT_ATTACHING
                .iter()
                .any(|word| class.contains(word))
    };
    claim
        .node
        .at("spec.storageClassName")
        .is_some_and(|class| class.as_str().is_none_or(is_such))
}

/// Tells whether a node name, a node selector or an affinity may keep all the pods on one node.
fn is_tied_to_a_node(workload: &Workload) -> bool {
    let required = |kind: &str| {
        workload
            .pod_field("affinity")?
            .get(kind)?
            .get("requiredDuringSchedulingIgnoredDuringExecution")
    };
    let names_one_node = |term: &Node| {
        let mut expressions = term
            .items_at("matchExpressions")
            .iter()
            .chain(term.items_at("matchFields"));
        expressions.any(|expression| {
            expression
                .str_at("key")
                .is_none_or(|key| key == HOSTNAME || key == "metadata.name")
                && expression
                    .str_at("operator")
                    .is_none_or(|operator| operator == "In")
                && expression.items_at("values").len() == 1
        })
    };
    let shares_a_node = |term: &Node| term.str_at("topologyKey").is_none_or(|key| key == HOSTNAME);
    workload.pod_field("nodeName").is_some()
        || workload
            .pod_field("nodeSelector")
            .is_some_and(|selector| selector.get(HOSTNAME).is_some())
        || required("nodeAffinity").is_some_and(|affinity| {
            affinity
                .items_at("nodeSelectorTerms")
                .iter()
                .all(names_one_node)
        })
        || required("podAffinity").is_some_and(|terms| terms.items().iter().any(shares_a_node))
}
