//! Finds KEDA triggers that cannot work.
//!
//! This file checks a trigger's type, and `resource.rs` the triggers on cpu and memory. For the
//! rest, `parameters.rs` is the place to start: it finds each parameter's value as KEDA would, and
//! holds the values to the table of scalers and to the checks in `scalers/`.

mod case;
mod environment;
mod forms;
mod inputs;
mod needs;
mod parameters;
mod query;
mod resource;
mod scalers;
mod stored;
mod values;

use crate::model::{ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;
use crate::rules::shared::keda_triggers::usable_type;
use crate::suggest::differs_by_affix;

pub static RULE: Rule = Rule {
    id: "keda-trigger-invalid",
    severity: Error,
    summary: "A trigger cannot work",
    why: "No webhook reads a trigger's `metadata`, so the object is accepted and fails later. If KEDA cannot \
          build one trigger, it builds none of the object's scalers. That happens with an unknown type, a \
          missing or malformed parameter, two settings that conflict, or a login that lacks a part. The \
          API server refuses the HPA for a target of 0 or less. A wrong time zone or a query whose brackets \
          do not pair fails only its own trigger: the others can still add pods, but the HPA removes none. \
          A parameter may come from a container's variable or from an authentication, and the rule reads \
          the Secrets and ConfigMaps beside them. It never prints such a value, and concludes nothing from \
          an authentication that is out of sight. A cpu or memory trigger needs a `metricType`. If there \
          is no trigger of another type, the object also needs a `minReplicaCount`. A finding is a warning \
          if it rests on an empty or unseen value, on a KEDA release that you have not stated, or on a check \
          that the stated release is not known to make.",
    example: &[
        SCALED_OBJECT,
        r#"
   triggers:
     - type: cpu
+      metricType: Utilization
       metadata: {value: "70"}"#,
    ],
    checks: &[
        Check::Schema(Claim::Field, resource::word_unquoted_value),
        Check::Admission(
            &[Kind::ScaledObject, Kind::ScaledJob],
            resource::check_refused,
        ),
        Check::Alone(&[Kind::ScaledObject], resource::check_accepted),
        Check::Alone(&[Kind::ScaledObject, Kind::ScaledJob], check_other_triggers),
        Check::WithNeighbours(&[Kind::ScaledObject, Kind::ScaledJob], parameters::check),
    ],
};

/// These scalers never look at `metricType`.
const IGNORING_METRIC_TYPE: [&str; 3] = ["pulsar", "splunk-observability", "external-mock"];

/// Checks the `type` and the `metricType` of each trigger that is not on cpu or memory.
fn check_other_triggers(subject: &Subject, out: &mut Drafts) {
    if subject.schema_version().is_none() {
        return;
    }
    for trigger in Trigger::all_in(subject.object).filter(|trigger| trigger.resource().is_none()) {
        let Some(scaler) = usable_type(subject, trigger) else {
            out.extend(unusable_type(subject, trigger));
            continue;
        };
        if subject.object.kind == Kind::ScaledObject
            && let Some(node) = trigger.0.get("metricType")
            && let Some(written) = node
                .as_str()
                .filter(|text| !matches!(*text, "" | "AverageValue" | "Value"))
            && !IGNORING_METRIC_TYPE.contains(&scaler.name)
        {
            let draft = Draft::at(
                node,
                format!("a {} trigger cannot have the type `{written}`", scaler.name),
            );
            out.push(
                draft.help(
                    "write `AverageValue` or `Value`; only cpu and memory have a utilization",
                ),
            );
        }
    }
}

/// Reports a trigger whose scaler is removed, is not added yet, or is in no known release.
fn unusable_type(subject: &Subject, trigger: Trigger) -> Option<Draft> {
    let (node, name) = trigger
        .0
        .get("type")
        .zip(trigger.type_name().filter(|name| !name.is_empty()))?;
    let keda = subject.cluster.keda;
    if let Some(scaler) = trigger.scaler_type() {
        let draft = match scaler
            .removed_in
            .filter(|&release| keda.is_none_or(|keda| keda >= release))
        {
            Some(release) => Draft::at(node, format!("KEDA {release} removed the {name} scaler"))
                .help("use another scaler"),
            None => Draft::at(
                node,
                format!("the {name} scaler needs KEDA {}", scaler.since?),
            )
            .help("upgrade KEDA"),
        };
        return Some(draft.severity_if(keda.is_none(), Warning));
    }
    let names = || ScalerType::all().iter().map(|scaler| scaler.name);
    // Only a name that is cut short counts as a slip. One that is longer than a known name, as
    // `redis-streams` is longer than `redis`, may well be a scaler of a later release.
    let is_cut_short = |known: &&str| known.len() > name.len() && differs_by_affix(name, known);
    let meant = nearest(name, names()).or_else(|| names().find(is_cut_short));
    let draft = Draft::at(
        node,
        format!(
            "KEDA {} has no scaler `{name}`",
            keda.map_or(newest_keda(), |stated| stated.min(newest_keda()))
        ),
    );
    Some(match meant {
        Some(meant) => draft.help(format!("did you mean `{meant}`?")),
        None => draft
            .help("check the name, unless a later release has added it")
            .severity_if(keda.is_none_or(|stated| stated > newest_keda()), Warning),
    })
}
