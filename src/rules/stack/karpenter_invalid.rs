//! Repeats the CEL rules in Karpenter's CRDs, for runs that do not have those CRDs, and the
//! validation that its controller makes of a NodePool.

mod kubelet;
mod node_class;
mod node_pool;
mod runtime;
mod selectors;

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "karpenter-invalid",
    severity: Error,
    summary: "Karpenter's CRDs or its controller refuse the object",
    why: "Karpenter's CRDs have CEL rules. They check the values of each requirement, and reserve \
          some labels and tags. In a pool that sets `replicas`, they forbid `weight` and any limit \
          but `nodes`. In a node class they check the role, the AMI, the selectors, the volumes, \
          the network interfaces and the kubelet's settings. If the input has its own copy of \
          those CRDs, that copy's rules apply instead. The API server accepts a pool with a \
          repeated taint, a malformed label or only capacity types that do not exist, but \
          Karpenter never makes that pool ready. A wrong capacity type beside a real one is a \
          warning.",
    example: &["
 apiVersion: karpenter.sh/v1
 kind: NodePool
 metadata: {name: general}
 spec:
   template:
     spec:
       nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}
       requirements:
-        - {key: karpenter.sh/capacity-type, operator: In, values: []}
+        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}"],
    checks: &[Check::Admission(
        &[Kind::NodePool, Kind::NodeClaim, Kind::NodeClass],
        check,
    )],
};

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let Some(spec) = object.node.get("spec").filter(|_| object.version() == "v1") else {
        return;
    };
    // A CRD in the input has the CEL rules of its own release, which apply in place of these
    // checks.
    if !subject.has_crd {
        let validator = &mut Validator::new(subject, ApiServer, out);
        match object.kind {
            Kind::NodeClass => node_class::check(spec, validator),
            Kind::NodePool => node_pool::check_pool(spec, validator),
            _ => node_pool::check_claim(spec, validator),
        }
    }
    // The controller sees only what the API server has accepted.
    if object.kind == Kind::NodePool && out.is_empty() {
        runtime::check(spec, out);
    }
}
