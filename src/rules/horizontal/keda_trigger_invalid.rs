mod parameters;
mod resource;
mod values;

use crate::model::{ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;
use crate::suggest::differs_by_affix;

pub static RULE: Rule = Rule {
    id: "keda-trigger-invalid",
    severity: Error,
    summary: "A trigger cannot work",
    why: "No webhook reads a trigger's `metadata`, and one bad trigger stops all the scalers of its object. \
          Checked are the type, required parameters, numbers, enums, cron schedules and time zones. A \
          parameter may come from a container's variable or from an authentication. A cpu or memory trigger \
          needs a `metricType`, and alone a `minReplicaCount`. What depends on KEDA's release is a warning \
          until `keda-version` is set, and so is all that the bundled release says about another one.",
    example: &[
        SCALED_OBJECT,
        r#"
   triggers:
     - type: cpu
+      metricType: Utilization
       metadata: {value: "70"}"#,
    ],
    checks: &[
        Check::Schema(Claim::Field, resource::unquoted),
        Check::Admission(&[Kind::ScaledObject, Kind::ScaledJob], resource::refused),
        Check::Alone(&[Kind::ScaledObject], resource::accepted),
        Check::Alone(&[Kind::ScaledObject, Kind::ScaledJob], other_triggers),
        Check::WithNeighbours(&[Kind::ScaledObject, Kind::ScaledJob], parameters::check),
    ],
};

/// These scalers never look at `metricType`.
const IGNORING_METRIC_TYPE: [&str; 3] = ["pulsar", "splunk-observability", "external-mock"];

fn other_triggers(subject: &Subject, out: &mut Drafts) {
    let triggers = Trigger::all_in(subject.object).filter(|_| subject.schema_version().is_some());
    for trigger in triggers.filter(|it| it.resource().is_none()) {
        let Some(scaler) = usable_type(subject, trigger) else {
            out.extend(unusable_type(subject, trigger));
            continue;
        };
        let drafts = values::check(subject, trigger, scaler).into_iter();
        let is_unsure = |it: &Draft| it.severity.is_none() && is_other_release(subject);
        out.extend(drafts.map(|it| {
            if is_unsure(&it) {
                it.severity(Warning)
            } else {
                it
            }
        }));
        if let Some(node) = trigger
            .0
            .get("metricType")
            .filter(|_| subject.object.kind == Kind::ScaledObject)
            && let Some(written) = node
                .as_str()
                .filter(|it| !matches!(*it, "" | "AverageValue" | "Value"))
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

/// Whether the stated release of KEDA is not the one that the bundled facts describe.
fn is_other_release(subject: &Subject) -> bool {
    subject.cluster.keda.is_some_and(|it| it != newest_keda())
}

fn usable_type(subject: &Subject, trigger: Trigger) -> Option<&'static ScalerType> {
    let keda = subject.cluster.keda.unwrap_or(newest_keda());
    trigger.scaler_type().filter(|it| {
        it.since.is_none_or(|it| it <= keda) && it.removed_in.is_none_or(|it| keda < it)
    })
}

fn unusable_type(subject: &Subject, trigger: Trigger) -> Option<Draft> {
    let (node, name) = trigger
        .0
        .get("type")
        .zip(trigger.type_name().filter(|it| !it.is_empty()))?;
    let keda = subject.cluster.keda;
    if let Some(scaler) = trigger.scaler_type() {
        let draft = match scaler
            .removed_in
            .filter(|&it| keda.is_none_or(|keda| keda >= it))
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
    let names = || ScalerType::all().iter().map(|it| it.name);
    // A longer name, as `redis-streams` is to `redis`, may well be a scaler of a later release.
    let is_cut_short = |it: &&str| it.len() > name.len() && differs_by_affix(name, it);
    let meant = nearest(name, names()).or_else(|| names().find(is_cut_short));
    let draft = Draft::at(
        node,
        format!(
            "KEDA {} has no scaler `{name}`",
            keda.map_or(newest_keda(), |it| it.min(newest_keda()))
        ),
    );
    Some(match meant {
        Some(meant) => draft.help(format!("did you mean `{meant}`?")),
        None => draft
            .help("check the name, unless a later release has added it")
            .severity_if(keda.is_none_or(|it| it > newest_keda()), Warning),
    })
}
