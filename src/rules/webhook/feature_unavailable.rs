//! Reports a field that needs a newer VPA, or a feature gate of the VPA or Karpenter that is off.

use crate::model::{ComponentRole, Feature, Setting};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "feature-unavailable",
    severity: Error,
    summary: "A field needs a newer VPA, or a feature gate that is off",
    why: "`InPlace`, `startupBoost` and the per-VPA tuning fields each need a feature gate that is \
          off by default. This is an error if the VPA's version or gates are known, from a flag, \
          the config file or an install in the input, and a warning if they are not. It is info if \
          the input has an install whose flags cannot be seen. The updater and the recommender \
          have gates of their own, and each ignores a feature whose gate it lacks. \
          Likewise, Karpenter ignores a NodePool with `replicas` unless its `StaticCapacity` gate is \
          on. That is reported only if the input installs Karpenter, with all its values in sight.",
    example: &[
        VPA,
        "
   updatePolicy:
-    updateMode: InPlace
+    updateMode: InPlaceOrRecreate",
    ],
    checks: &[
        Check::Identity(check),
        Check::WithNeighbours(&[Kind::NodePool], check_static_pool),
    ],
};

fn check_static_pool(neighbours: &Neighbours, out: &mut Drafts) {
    let pool = neighbours.placed;
    if let Some(replicas) = pool.object.node.at("spec.replicas")
        && replicas.as_int().is_some()
        && let Some(install) = neighbours.add_ons.static_capacity_off(pool.unit)
    {
        let message = "`replicas` needs Karpenter's feature gate StaticCapacity, which is off, so \
                       this pool launches no node";
        let enable =
            "set `settings.featureGates.staticCapacity: true` in Karpenter's chart, from 1.8 on";
        let mut draft = Draft::at_key(replicas, message)
            .help(format!("{enable}, or remove `replicas`"))
            .with_common_remedy(enable);
        draft
            .related
            .push((install, "this leaves the gate off".into()));
        out.push(draft);
    }
}

fn check(subject: &Subject, out: &mut Drafts) {
    if subject.object.kind != Kind::Vpa {
        return;
    }
    let version = subject.cluster.vpa_or_newest();
    for Feature {
        node,
        name,
        since,
        gate,
        actor,
    } in Feature::used_by(&Vpa::new(subject.object))
    {
        let draft = |message| {
            if node.key == name {
                Draft::at_key(node, message)
            } else {
                Draft::at(node, message)
            }
        };
        let enable = || {
            format!(
                "pass `--feature-gates={}=true` to {}",
                gate.name, gate.components
            )
        };
        let undeclared = || {
            let help = format!("{}, and to vpalint to say that it is on", enable());
            draft(format!(
                "`{name}` needs the feature gate {}, which is off by default",
                gate.name
            ))
            .with_common_remedy(&help)
            .help(help)
        };
        out.push(match subject.cluster.gate(gate, ComponentRole::Admission) {
            _ if version < since => draft(format!(
                "`{name}` needs VPA {since}, and the cluster runs {version}"
            ))
            .help("upgrade the VPA and its CRDs, or do without it")
            .with_common_remedy(format!("upgrade the VPA and its CRDs to {since}"))
            .refused_by(ApiServer),
            Setting::Known(false) => draft(format!(
                "`{name}` needs the feature gate {}, which is off",
                gate.name
            ))
            .help(format!("{}, or do without it", enable()))
            .with_common_remedy(enable())
            .refused_by(VpaWebhook),
            _ if subject.cluster.installs_without(gate, actor) => {
                let message = format!(
                    "`{name}` is ignored by the {}, which runs without the feature gate {}",
                    actor.name(),
                    gate.name
                );
                // Without the gate, the other features fall back to something that still works.
                draft(message)
                    .help(enable())
                    .with_common_remedy(enable())
                    .severity_if(name != "InPlace", Warning)
                    .keeps_value()
            }
            Setting::Known(true) => continue,
            Setting::Unstated => undeclared().severity(Warning),
            Setting::Unknown => undeclared().severity(Info),
        });
    }
}
