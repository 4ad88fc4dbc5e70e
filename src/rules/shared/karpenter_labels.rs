//! Knows the node labels that Karpenter sets, in the domains that it keeps for itself.

use crate::suggest::nearest;

pub const DOMAIN: &str = "karpenter.sh";
pub const AWS_DOMAIN: &str = "karpenter.k8s.aws";
pub const NODE_POOL_LABEL: &str = "karpenter.sh/nodepool";
pub const CAPACITY_TYPE_LABEL: &str = "karpenter.sh/capacity-type";

/// The labels of `AWS_DOMAIN`, without that domain.
const AWS_NAMES: [&str; 29] = [
    "capacity-reservation-id",
    "capacity-reservation-interruptible",
    "capacity-reservation-type",
    "ec2nodeclass",
    "instance-accelerator-count",
    "instance-accelerator-manufacturer",
    "instance-accelerator-name",
    "instance-capability-flex",
    "instance-category",
    "instance-cpu",
    "instance-cpu-manufacturer",
    "instance-cpu-sustained-clock-speed-mhz",
    "instance-ebs-bandwidth",
    "instance-encryption-in-transit-supported",
    "instance-family",
    "instance-generation",
    "instance-gpu-count",
    "instance-gpu-manufacturer",
    "instance-gpu-memory",
    "instance-gpu-name",
    "instance-hypervisor",
    "instance-local-nvme",
    "instance-memory",
    "instance-network-bandwidth",
    "instance-nitro-enclaves-supported",
    "instance-size",
    "instance-tenancy",
    "placement-group-id",
    "placement-group-partition",
];

/// Tells whether a pool or a pod may ask for this label of Karpenter's.
pub fn is_well_known(key: &str) -> bool {
    match key.split_once('/') {
        Some((AWS_DOMAIN, name)) => AWS_NAMES.contains(&name),
        _ => [NODE_POOL_LABEL, CAPACITY_TYPE_LABEL].contains(&key),
    }
}

/// Gives the well-known label that `key` is probably a slip for.
pub fn meant_label(key: &str) -> Option<String> {
    let (_, name) = key.split_once('/')?;
    if let Some(meant) = nearest(name, ["nodepool", "capacity-type"]) {
        return Some(format!("{DOMAIN}/{meant}"));
    }
    nearest(name, AWS_NAMES).map(|meant| format!("{AWS_DOMAIN}/{meant}"))
}
