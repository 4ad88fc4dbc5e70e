mod authentication;
mod formula;

use crate::go::parse_bool;
use crate::model::{Scaler, Target, built_in_workloads, is_resource_trigger};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
use crate::schema::bundled_versions;

pub static RULE: Rule = Rule {
    id: "keda-invalid",
    severity: Error,
    summary: "KEDA's webhooks refuse the object",
    why: "They check the replica counts, the length of names, fallbacks, `scalingModifiers` and its \
          formula, trigger names, pod identities and OAuth settings, and that a cpu or memory trigger has a \
          request to measure against. A formula is reported only where it is certainly refused. Fallbacks are \
          refused from KEDA 2.17 and long names from 2.20. A pause annotation that KEDA cannot read is \
          accepted, and then stops all scaling.",
    example: &[
        SCALED_OBJECT,
        r#"
-  idleReplicaCount: 2
+  idleReplicaCount: 0
   triggers:
     - {type: rabbitmq, metadata: {queueName: orders, hostFromEnv: BROKER_URL}}"#,
    ],
    checks: &[
        Check::Admission(&[Kind::ScaledObject], scaled_object),
        Check::Admission(&[Kind::ScaledObject, Kind::ScaledJob], triggers),
        Check::Admission(&[Kind::TriggerAuthentication], authentication::check),
        Check::Alone(&[Kind::ScaledObject], pause_annotations),
        Check::WithNeighbours(&[Kind::ScaledObject], requests),
        Check::WithNeighbours(&[Kind::ScaledObject], shared_hpa_name),
    ],
};

/// KEDA puts both names into a label.
const LONGEST_NAME: usize = 63;

fn scaled_object(subject: &Subject, out: &mut Drafts) {
    let Some((scaler, spec)) = Scaler::of(subject.object).zip(subject.object.node.get("spec"))
    else {
        return;
    };
    let validator = &mut Validator::new(subject, KedaWebhook, out);
    replica_counts(&scaler, spec, validator);
    let (name, own_hpa_name) = (subject.object.name_node(), scaler.configured_hpa_name());
    let is_since = |minor| {
        subject
            .cluster
            .keda
            .is_none_or(|it| it >= Version::new(2, minor))
    };
    custom_target(subject, validator);
    if subject.object.name().len() > LONGEST_NAME && !name.unknown {
        // An older webhook lets it through, and the operator then fails to put it into a label.
        let draft = Draft::at(name, "a ScaledObject's name may have at most 63 characters")
            .help("shorten it");
        if is_since(20) {
            validator.push(draft)
        } else {
            validator.out.push(draft)
        }
    } else if scaler.hpa_name().len() > LONGEST_NAME && is_since(20) {
        let message = format!(
            "the name of its HPA, `{}`, has more than 63 characters",
            scaler.hpa_name()
        );
        validator.refuse(
            own_hpa_name.unwrap_or(name),
            message,
            "shorten it, or set `advanced.horizontalPodAutoscalerConfig.name`",
        );
    }
    let modifiers = spec
        .at("advanced.scalingModifiers")
        .filter(|it| it.unknown || it.entries().any(|field| field.as_str() != Some("")));
    if let Some(fallback) = spec
        .get("fallback")
        .filter(|_| !validator.is_partial && is_since(17))
    {
        let triggers = spec.items_at("triggers");
        let is_value =
            |it: &Node| is_resource_trigger(it) || it.str_at("metricType") == Some("Value");
        if !is_since(18) && modifiers.is_none() && triggers.iter().all(is_value) {
            let message =
                "in KEDA 2.17, a fallback needs an AverageValue trigger other than cpu and memory";
            validator.refuse(fallback, message, "remove `fallback`");
        } else if modifiers.is_none() && triggers.iter().all(is_resource_trigger) {
            validator.refuse(
                fallback,
                "a fallback needs a trigger other than cpu and memory",
                "remove `fallback`",
            );
        } else if let Some(behavior) = fallback
            .get("behavior")
            .filter(|it| modifiers.is_none() && it.as_str() == Some("scalingModifiers"))
        {
            validator.refuse(
                behavior,
                "this fallback behavior needs `scalingModifiers.formula`",
                "add the formula, or choose another behavior",
            );
        }
    }
    modifiers
        .into_iter()
        .for_each(|modifiers| formula::check(modifiers, spec.items_at("triggers"), validator));
}

/// The target's `apiVersion` defaults to `apps/v1`, and the webhook looks the kind up there.
fn custom_target(subject: &Subject, validator: &mut Validator) {
    let Some(target) = Target::of(subject.object).filter(|it| it.is_literal()) else {
        return;
    };
    let is_built_in = built_in_workloads().any(|it| it.name.eq_ignore_ascii_case(target.kind))
        || !bundled_versions(target.kind).is_empty();
    if !is_built_in && target.keda_identity().0 == "apps/v1" {
        let message = format!("apps/v1 has no kind `{}`", target.kind);
        let is_slip = nearest(target.kind, built_in_workloads().map(|it| it.name));
        match is_slip.zip(target.node.get("kind")) {
            Some((meant, node)) => {
                validator.refuse(node, message, format!("did you mean `{meant}`?"))
            }
            None => validator.lacking(
                target.node,
                "apiVersion",
                message,
                "set `apiVersion` to the kind's group and version",
            ),
        }
    }
}

fn pause_annotations(subject: &Subject, out: &mut Drafts) {
    for node in subject.object.node.entries_at("metadata.annotations") {
        let Some((key, text)) = node
            .key
            .strip_prefix("autoscaling.keda.sh/")
            .zip(node.as_str())
        else {
            continue;
        };
        match key {
            "paused-replicas" if !text.parse::<i32>().is_ok_and(|count| count >= 0) => {
                let draft = Draft::at(
                    node,
                    format!("`{text}` is not a replica count, so KEDA fails on this object"),
                );
                out.push(draft.help(
                    "write the count to hold, or pause with `autoscaling.keda.sh/paused: \"true\"`",
                ));
            }
            "paused" | "paused-scale-in" | "paused-scale-out" if parse_bool(text).is_none() => {
                let draft = Draft::at(
                    node,
                    format!("KEDA takes `{text}` for true, as it is no boolean"),
                );
                out.push(draft.help("write \"true\" or \"false\"").severity(Warning));
            }
            _ => {}
        }
    }
}

fn replica_counts(scaler: &Scaler, spec: &Node, validator: &mut Validator) {
    let min = spec.get("minReplicaCount");
    if let Some(min) = min.filter(|it| {
        it.as_int()
            .zip(scaler.max_replicas())
            .is_some_and(|(min, max)| min > max)
    }) {
        let draft = Draft::at(
            min,
            format!(
                "`minReplicaCount` is above the maximum of {}",
                scaler.max_replicas().unwrap_or(0)
            ),
        );
        // The CRD says this in CEL, so the webhook never sees it.
        validator.out.push(
            draft
                .help("lower it, or raise `maxReplicaCount`")
                .refused_by(ApiServer),
        );
    }
    let floor = if min.is_none() && !validator.is_partial {
        Some(0)
    } else {
        min.and(scaler.min_replicas())
    };
    if let Some(idle) = spec.get("idleReplicaCount").filter(|it| {
        it.as_int()
            .zip(floor)
            .is_some_and(|(idle, floor)| idle >= floor)
    }) {
        validator.refuse(
            idle,
            "`idleReplicaCount` must be below `minReplicaCount`",
            "raise `minReplicaCount`, or remove `idleReplicaCount`",
        );
    }
}

fn triggers(subject: &Subject, out: &mut Drafts) {
    let validator = &mut Validator::new(subject, KedaWebhook, out);
    let triggers = subject.object.node.items_at("spec.triggers");
    validator.distinct(
        triggers.iter().filter_map(|trigger| trigger.get("name")),
        "trigger name",
    );
    for cached in triggers
        .iter()
        .filter(|it| it.str_at("type") == Some("cron"))
        .filter_map(|it| it.get("useCachedMetrics"))
    {
        if cached.as_bool() == Some(true) {
            validator.refuse(
                cached,
                "a cron trigger cannot use cached metrics",
                "remove `useCachedMetrics`",
            );
        }
    }
}

fn requests(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(workload) = neighbours.workload.filter(|_| {
        neighbours
            .target
            .is_some_and(|it| it.is_inspected_by_keda())
    }) else {
        return;
    };
    for trigger in neighbours.placed.object.node.items_at("spec.triggers") {
        let Some((node, resource)) = trigger
            .get("type")
            .zip(trigger.str_at("type").and_then(Resource::named))
        else {
            continue;
        };
        let named = trigger
            .at("metadata.containerName")
            .filter(|it| it.as_str() != Some(""));
        let is_set = |amount: Option<&Node>| {
            amount.is_some_and(|it| Quantity::of(it).is_none_or(|quantity| quantity.is_positive()))
        };
        let mut counted = workload.containers().filter(|it| {
            named.is_none_or(|name| name.as_str().is_some() && name.as_str() == it.name())
        });
        if let Some(container) =
            counted.find(|it| !is_set(it.request(resource)) && !is_set(it.limit(resource)))
            && !neighbours.has_default_request(resource)
        {
            let draft = Draft::at(
                node,
                format!(
                    "a {resource} trigger needs a {resource} request on container `{}`",
                    container.title()
                ),
            );
            let help = "add the request, or name another container in `metadata.containerName`";
            out.push(
                draft
                    .also(
                        container.name_node(),
                        format!("no {resource} request or limit"),
                    )
                    .help(help)
                    .refused_by(KedaWebhook),
            );
        }
    }
}

fn shared_hpa_name(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(own) = Scaler::of(neighbours.placed.object).filter(|it| !it.object.uncertain) else {
        return;
    };
    let mut others = neighbours
        .lookup
        .with_same_hpa(neighbours.placed)
        .filter(|it| it.is_before(&neighbours.placed) && !it.object.uncertain);
    if let Some(other) = others.find(|it| it.object.name() != own.object.name()) {
        let message = format!(
            "ScaledObject \"{}\" already has the HPA `{}`",
            other.object.name(),
            own.hpa_name()
        );
        let draft = Draft::at(
            own.configured_hpa_name().unwrap_or(own.object.name_node()),
            message,
        );
        out.push(
            draft
                .also(other.object.name_node(), "the other one")
                .help("give each HPA its own name")
                .refused_by(KedaWebhook),
        );
    }
}
