//! Lists the API versions, fields and values that the cluster's releases deprecate.

use crate::model::{Cluster, Software, Trigger, deprecations_in, newest_keda};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "deprecated",
    severity: Info,
    summary: "The cluster's release of Kubernetes or KEDA deprecates this",
    why: "It still works, and a later release may remove it. The rule runs only with \
          `--deprecations` or `--upgrade-to`, on the kinds that are validated. If the release has \
          dropped the support for a field and still accepts it, as Kubernetes 1.31 does with a \
          `cephfs` volume, this is a warning. What the release refuses is left to other rules.",
    example: &[
        r#"
 # file: .vpalint.yaml
 deprecations: true
 keda-version: "2.17"
 # file: scaler.yaml"#,
        SCALED_OBJECT,
        r#"
   triggers:
     - type: cpu
-      metadata: {type: Utilization, value: "70"}
+      metricType: Utilization
+      metadata: {value: "70"}"#,
    ],
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    if !subject.config.reports_deprecations || !subject.is_validated() {
        return;
    }
    for deprecation in deprecations_in(subject.object) {
        let owner = deprecation.owner;
        let what = &deprecation.what;
        let since = deprecation.since;
        let Some(running) = release_of(owner, subject.cluster).filter(|release| *release >= since)
        else {
            continue;
        };
        let node = deprecation.node;
        let draft = match deprecation.removed_in {
            None => Draft::at(node, format!("{what} is deprecated since {owner} {since}")),
            Some(removal) if running < removal => Draft::at(
                node,
                format!("{what} is deprecated since {owner} {since}, and goes in {removal}"),
            ),
            Some(_) if is_refused_once_removed(subject.object, owner, node) => continue,
            Some(removal) => {
                let message = format!("{what} does not work from {owner} {removal} on");
                Draft::at(node, message).severity(Warning)
            }
        };
        out.push(draft.help(deprecation.advice));
    }
}

/// Where nothing states the release of Kubernetes, the oldest that the cluster may run counts.
fn release_of(owner: Software, cluster: &Cluster) -> Option<Version> {
    match owner {
        Software::Kubernetes => Some(owner.release(cluster.kubernetes_releases().first)),
        Software::Keda => Some(cluster.keda.unwrap_or(newest_keda())),
        Software::Vpa => Some(cluster.vpa_or_newest()),
        Software::Karpenter => None,
    }
}

/// Tells whether another rule reports the node once its support has been removed. Kubernetes goes
/// on accepting a field, and KEDA ignores a trigger's parameter unless it is known to fail on it.
fn is_refused_once_removed(object: &Object, owner: Software, node: &Node) -> bool {
    if owner != Software::Keda {
        return node.key == "apiVersion";
    }
    let has_node = |trigger: &Trigger| trigger.entries().any(|entry| std::ptr::eq(entry, node));
    let trigger = Trigger::all_in(object).find(has_node);
    let Some(scaler) = trigger.and_then(|trigger| trigger.scaler_type()) else {
        return true;
    };
    scaler.parameters().iter().any(|parameter| {
        parameter.fatal_since.is_some() && parameter.names.contains(&node.key.as_str())
    })
}
