//! Finds keys in a trigger's `metadata` that its scaler never reads.

use rustc_hash::FxHashSet;

use crate::model::{ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;
use crate::rules::shared::keda_triggers::{like_key, meant_key};
use crate::yaml::is_placeholder;

pub static RULE: Rule = Rule {
    id: "keda-trigger-unknown-key",
    severity: Warning,
    summary: "A trigger's `metadata` has a key that its scaler never reads",
    why: "KEDA silently ignores such a key, and uses the default. The finding is a warning if the key is a \
          misspelling of one that the scaler reads, or if it belongs on the trigger or in `spec`, as \
          `pollingInterval` does. Any other key is info, since old examples are full of keys that KEDA has \
          dropped. Where the scaler reads the setting under a like name, as `metricStat` for `statistic`, \
          the help gives that name. An external scaler takes every key.",
    example: &[
        SCALED_OBJECT,
        r#"
   triggers:
     - type: kafka
       metadata:
         bootstrapServers: kafka:9092
         consumerGroup: web
-        lagTreshold: "50"
+        lagThreshold: "50""#,
    ],
    // This runs in the same stage as keda-trigger-invalid, so that a misspelt required key gets
    // only that rule's error.
    checks: &[Check::WithNeighbours(
        &[Kind::ScaledObject, Kind::ScaledJob],
        |neighbours, out| check(&neighbours.subject, out),
    )],
};

const FIELDS_OF_SPEC: [&str; 7] = [
    "cooldownPeriod",
    "idleReplicaCount",
    "initialCooldownPeriod",
    "maxReplicaCount",
    "minReplicaCount",
    "pollingInterval",
    "restoreToOriginalReplicaCount",
];
const FIELDS_OF_TRIGGER: [&str; 3] = ["authenticationRef", "metricType", "useCachedMetrics"];

fn check(subject: &Subject, out: &mut Drafts) {
    for trigger in Trigger::all_in(subject.object) {
        let Some(scaler) = trigger
            .scaler_type()
            .filter(|scaler| !scaler.parameters().is_empty())
        else {
            continue;
        };
        let is_unread = |entry: &&Node| {
            !scaler.reads(&entry.key) && !entry.is_masked() && !is_placeholder(&entry.key)
        };
        let mut new_keys = FxHashSet::default();
        for entry in trigger.entries().filter(is_unread) {
            out.extend(report_unread_key(
                subject,
                trigger,
                scaler,
                entry,
                &mut new_keys,
            ));
        }
    }
}

/// `new_keys` holds the keys that earlier fixes write into this trigger, so that none is written
/// twice.
fn report_unread_key(
    subject: &Subject,
    trigger: Trigger,
    scaler: &ScalerType,
    entry: &Node,
    new_keys: &mut FxHashSet<String>,
) -> Option<Draft> {
    let key = entry.key.as_str();
    let draft = Draft::at_key(
        entry,
        format!("the {} scaler does not read `{key}`", scaler.name),
    );
    let is_set = |parent: Option<&Node>| parent.is_some_and(|parent| parent.get(key).is_some());
    let root = &subject.object.node;
    let is_job = subject.object.kind == Kind::ScaledJob;
    if FIELDS_OF_SPEC.contains(&key) {
        let place = if key.starts_with("restore") {
            "spec.advanced"
        } else {
            "spec"
        };
        return Some(
            draft
                .help(format!("move it to `{place}`"))
                .severity_if(is_set(root.at(place)), Info),
        );
    }
    if FIELDS_OF_TRIGGER.contains(&key) {
        let is_default = key == "metricType" && (is_job || entry.as_str() == Some("AverageValue"));
        let draft = draft.help("move it up, beside the trigger's `type`");
        return Some(draft.severity_if(is_set(Some(trigger.0)) || is_default, Info));
    }
    let Some(meant) = meant_key(trigger, scaler, key) else {
        return Some(draft.help(advice(trigger, scaler, key)).severity(Info));
    };
    let is_newer_release = subject
        .cluster
        .keda
        .is_some_and(|keda| keda > newest_keda());
    let metadata = trigger.0.get("metadata")?;
    let repair = new_keys
        .insert(meant.to_string())
        .then(|| Repair::rename(subject.store, metadata, entry, &meant).risky());
    let draft = draft
        .help(format!("did you mean `{meant}`?"))
        .repair(repair)
        .severity_if(is_newer_release, Info);
    Some(draft)
}

/// Says where the setting under an unread key belongs. Removing the key is the last resort,
/// because the scaler would go on with a default that the author did not want.
fn advice(trigger: Trigger, scaler: &ScalerType, key: &str) -> String {
    let stem = key.strip_suffix("FromEnv").unwrap_or(key);
    if let Some(parameter) = scaler.parameter(stem) {
        return if trigger.value_of(parameter).is_some() || trigger.variable_of(parameter).is_some()
        {
            "remove it".into()
        } else if parameter.may_come_from_authentication() {
            "supply it through `authenticationRef`".into()
        } else if parameter.is_in_metadata() {
            format!("write the value itself under `{stem}`")
        } else {
            format!("name a variable that holds it in `{stem}FromEnv`")
        };
    }
    if let Some(like) = like_key(trigger, scaler, key) {
        return format!("rename it to `{like}`");
    }
    match key {
        "minReplicas" | "minReplica" => "write it as `spec.minReplicaCount`".into(),
        "maxReplicas" | "maxReplica" => "write it as `spec.maxReplicaCount`".into(),
        "cooldown" => "write it as `spec.cooldownPeriod`".into(),
        _ => "remove it".into(),
    }
}
