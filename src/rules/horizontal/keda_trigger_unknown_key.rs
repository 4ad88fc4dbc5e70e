use crate::model::{ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "keda-trigger-unknown-key",
    severity: Warning,
    summary: "A trigger's `metadata` has a key that its scaler never reads",
    why: "KEDA ignores such a key without a word, and uses the default. It is a warning where the key is a \
          slip for one that is read, or belongs on the trigger or in `spec`. Any other is info, since old \
          examples are full of keys that KEDA has dropped. An external scaler takes every key.",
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
    // In the stage of keda-trigger-invalid, whose error at a misspelt required key then stands alone.
    checks: &[Check::WithNeighbours(
        &[Kind::ScaledObject, Kind::ScaledJob],
        |it, out| check(&it.subject, out),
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
            .filter(|it| !it.parameters().is_empty())
        else {
            continue;
        };
        let is_unread = |it: &&Node| {
            !scaler.reads(&it.key) && !it.is_masked() && !crate::yaml::is_placeholder(&it.key)
        };
        out.extend(
            trigger
                .entries()
                .filter(is_unread)
                .filter_map(|entry| unread(subject, trigger, scaler, entry)),
        );
    }
}

fn unread(subject: &Subject, trigger: Trigger, scaler: &ScalerType, entry: &Node) -> Option<Draft> {
    let key = entry.key.as_str();
    let draft = Draft::at_key(
        entry,
        format!("the {} scaler does not read `{key}`", scaler.name),
    );
    let is_set = |parent: Option<&Node>| parent.is_some_and(|it| it.get(key).is_some());
    let (root, is_job) = (&subject.object.node, subject.object.kind == Kind::ScaledJob);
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
        let is_secret = scaler
            .parameters()
            .iter()
            .any(|it| it.is_in_authentication && it.names.contains(&key));
        let help = if is_secret {
            "supply it through `authenticationRef`"
        } else {
            "remove it"
        };
        return Some(draft.help(help).severity(Info));
    };
    let is_other_release = subject.cluster.keda.is_some_and(|it| it > newest_keda());
    let repair = Repair::rename(subject.store, entry, &meant).map(Repair::risky);
    let draft = draft
        .help(format!("did you mean `{meant}`?"))
        .repair(repair)
        .severity_if(is_other_release, Info);
    Some(draft)
}

/// The key that an unread one is a slip for, unless the trigger has that one too.
pub fn meant_key(trigger: Trigger, scaler: &ScalerType, key: &str) -> Option<String> {
    let unset = scaler.parameters().iter().filter(|it| {
        it.fatal_since.is_none() && trigger.value_of(it).or(trigger.variable_of(it)).is_none()
    });
    let keys: Vec<String> = unset.flat_map(|it| it.keys()).collect();
    // `host` and `port` are a slip apart as `hostFromEnv` and `portFromEnv`.
    let stem = |key: &'_ str| key.strip_suffix("FromEnv").map(String::from);
    let meant = nearest(key, keys.iter().map(String::as_str))?;
    let is_close = stem(key)
        .zip(stem(meant))
        .is_none_or(|(a, b)| crate::suggest::is_typo(&a, &b));
    is_close.then(|| meant.into())
}
