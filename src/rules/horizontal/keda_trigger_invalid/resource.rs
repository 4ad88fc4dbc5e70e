//! Checks the triggers on cpu and memory, which KEDA hands to the HPA.

use crate::model::{Target, Trigger, is_resource_trigger};
use crate::rules::prelude::*;
use crate::schema::{Fault, Problem};
use crate::yaml::Step;

/// Writes the message for the schema fault of a `metadata` value that is not a string, such as
/// `value: 70`.
pub fn word_unquoted_value(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let ([trigger @ .., Step::Key(parent), Step::Key(key)], Problem::Type(_)) =
        (&fault.path[..], &fault.problem)
    else {
        return None;
    };
    let is_trigger = subject.object.kind == Kind::ScaledObject
        && parent == "metadata"
        && is_resource_trigger(subject.object.node.descend(trigger)?);
    let written = fault.node.scalar_text().filter(|_| is_trigger)?;
    let draft = Draft::at(&fault.node, format!("a trigger's `{key}` must be a string"));
    Some(
        draft
            .help(format!("quote it: \"{written}\""))
            .lacking_quotes_if(true)
            .refused_by(ApiServer),
    )
}

/// Reports what KEDA's webhook refuses in these triggers.
pub fn check_refused(subject: &Subject, out: &mut Drafts) {
    let Some(spec) = subject.object.node.get("spec") else {
        return;
    };
    let triggers = spec.items_at("triggers");
    let cached = triggers
        .iter()
        .filter(|trigger| is_resource_trigger(trigger))
        .filter_map(|trigger| trigger.get("useCachedMetrics"));
    for node in cached.filter(|flag| flag.as_bool() == Some(true)) {
        out.push(
            Draft::at(node, "a cpu or memory trigger cannot use cached metrics")
                .help("remove `useCachedMetrics`")
                .refused_by(KedaWebhook),
        );
    }
    if Target::of(subject.object).is_some_and(|target| target.is_inspected_by_keda())
        && !subject.object.uncertain
        && !triggers.is_empty()
        && triggers.iter().all(is_resource_trigger)
        && spec
            .get("minReplicaCount")
            .is_none_or(|min| min.as_int() == Some(0))
    {
        let draft = Draft::lacking(
            spec,
            "minReplicaCount",
            "with only cpu and memory triggers, a workload cannot scale to zero",
        );
        out.push(
            draft
                .help("set `minReplicaCount` to 1 or more, or add a trigger of another type")
                .refused_by(KedaWebhook)
                .keeps_value(),
        );
    }
}

/// Reports what the webhook accepts in these triggers, but KEDA then fails on or drops.
pub fn check_accepted(subject: &Subject, out: &mut Drafts) {
    let root = &subject.object.node;
    for trigger in root
        .items_at("spec.triggers")
        .iter()
        .filter(|trigger| is_resource_trigger(trigger) && !subject.object.uncertain)
    {
        let legacy = trigger
            .at("metadata.type")
            .filter(|node| node.as_str() != Some(""));
        if let Some(node) = legacy
            && !node.unknown
            && subject
                .cluster
                .keda
                .is_none_or(|keda| keda >= Version::new(2, 18))
        {
            let draft = Draft::at_key(
                node,
                "from KEDA 2.18 on, a trigger with `metadata.type` fails",
            )
            .help("use the trigger's own `metricType`");
            out.push(draft.severity_if(subject.cluster.keda.is_none(), Warning));
        }
        let help = "write `metricType: Utilization` or `AverageValue`";
        let Some(metric_type) = legacy.or(trigger.get("metricType")) else {
            out.push(
                Draft::lacking(
                    trigger,
                    "metricType",
                    "this trigger has no `metricType`, so KEDA creates no HPA",
                )
                .help(help),
            );
            continue;
        };
        match (metric_type.as_str(), Trigger(trigger).text("value")) {
            (Some("Utilization"), Some((node, text))) if text.parse::<i32>().is_err() => {
                out.push(
                    Draft::at(
                        node,
                        format!("a utilization is a whole number of percent, and `{text}` is not"),
                    )
                    .help("write digits only, such as \"70\""),
                );
            }
            (Some("AverageValue"), Some((node, text))) if Quantity::parse(text).is_none() => {
                let draft = Draft::at(
                    node,
                    format!("`{text}` is not a quantity, and KEDA's operator crashes on it"),
                );
                out.push(draft.help("write a value such as `500m` or `512Mi`"));
            }
            (Some("Utilization" | "AverageValue"), Some((node, text)))
                if Quantity::parse(text).is_some_and(|quantity| !quantity.is_positive()) =>
            {
                let draft = Draft::at(
                    node,
                    "the API server refuses the HPA that KEDA builds, as its target is not positive",
                );
                out.push(draft.help("raise the value"));
            }
            (Some("Utilization" | "AverageValue") | None, _) => {}
            (Some(other), _) => out.push(
                Draft::at(
                    metric_type,
                    format!("a cpu or memory trigger cannot have the type `{other}`"),
                )
                .help(help),
            ),
        }
        if let Some(container) = trigger
            .at("metadata.containerName")
            .filter(|node| node.as_str().is_some_and(|name| !name.is_empty()))
            && let Some(formula) = root.at("spec.advanced.scalingModifiers.formula")
        {
            let draft = Draft::at(
                container,
                "with `scalingModifiers`, KEDA drops a metric that names a container",
            )
            .related_to(formula, "the formula");
            out.push(draft.help("remove `containerName`").severity(Warning));
        }
    }
}
