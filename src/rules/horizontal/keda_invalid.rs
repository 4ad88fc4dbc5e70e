//! Repeats the checks of KEDA's admission webhooks, and checks the annotations that pause a
//! ScaledObject.

mod authentication;
mod formula;
mod older_limits;

use crate::finding::Refuser;
use crate::go::parse_bool;
use crate::model::{Scaler, Target, built_in_workloads, is_resource_trigger};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
use crate::schema::bundled_versions;

pub static RULE: Rule = Rule {
    id: "keda-invalid",
    severity: Error,
    summary: "KEDA's webhooks or its operator refuse the object",
    why: "KEDA's webhooks check the replica counts, the length of names, fallbacks, \
          `scalingModifiers` and its formula, trigger names, pod identities and OAuth settings. \
          They also check that a cpu or memory trigger has a request to measure against, and that \
          a target of a custom kind has an `apiVersion`. A formula is reported only if it is \
          certain to be refused, and a fallback only from KEDA 2.17 on. Some mistakes pass the \
          webhooks and then stop the operator. Before 2.20 that holds for replica counts that are \
          out of order, and for a name of more than 63 characters. In every release it holds for a \
          count that KEDA cannot read, as in `autoscaling.keda.sh/paused-replicas: none`. KEDA \
          takes a `paused` annotation that is no boolean for true, which is a warning.",
    example: &[
        SCALED_OBJECT,
        r#"
-  idleReplicaCount: 2
+  idleReplicaCount: 0
   triggers:
     - {type: rabbitmq, metadata: {queueName: orders, hostFromEnv: BROKER_URL}}"#,
    ],
    checks: &[
        Check::Schema(Claim::Field, older_limits::check),
        Check::Admission(&[Kind::ScaledObject], check_scaled_object),
        Check::Admission(&[Kind::ScaledObject, Kind::ScaledJob], check_triggers),
        Check::Admission(&[Kind::TriggerAuthentication], authentication::check),
        Check::Alone(&[Kind::ScaledObject], check_pause_annotations),
        Check::WithNeighbours(&[Kind::ScaledObject], check_requests),
        Check::WithNeighbours(&[Kind::ScaledObject], check_shared_hpa_name),
    ],
};

/// KEDA puts the names of the ScaledObject and of its HPA into labels, which limits their length.
const LONGEST_NAME: usize = 63;

fn check_scaled_object(subject: &Subject, out: &mut Drafts) {
    let Some((scaler, spec)) = Scaler::of(subject.object).zip(subject.object.node.get("spec"))
    else {
        return;
    };
    let validator = &mut Validator::new(subject, KedaWebhook, out);
    check_replica_counts(subject, &scaler, spec, validator);
    check_custom_target(subject, validator);
    check_name_lengths(subject, &scaler, validator);
    let modifiers = spec.at("advanced.scalingModifiers").filter(|modifiers| {
        modifiers.unknown || modifiers.entries().any(|field| field.as_str() != Some(""))
    });
    check_fallback(subject, spec, modifiers, validator);
    if let Some(modifiers) = modifiers {
        formula::check(modifiers, spec.items_at("triggers"), validator);
    }
}

/// Tells whether KEDA is release 2.`minor` or later, which is assumed if no release is stated.
fn is_since(subject: &Subject, minor: u32) -> bool {
    subject
        .cluster
        .keda
        .is_none_or(|keda| keda >= Version::new(2, minor))
}

/// Records who refuses the object from KEDA 2.`minor` on. An older release admits it, and its
/// operator then fails on it.
fn refused_since(subject: &Subject, minor: u32, refuser: Refuser, draft: Draft) -> Draft {
    if is_since(subject, minor) {
        draft.refused_by(refuser)
    } else {
        draft
    }
}

fn check_name_lengths(subject: &Subject, scaler: &Scaler, validator: &mut Validator) {
    let name = subject.object.name_node();
    let own_hpa_name = scaler.configured_hpa_name();
    if subject.object.name().len() > LONGEST_NAME && !name.unknown {
        // Before KEDA 2.20 the webhook accepts the name, and the operator then fails to put it into
        // a label.
        let draft = Draft::at(name, "a ScaledObject's name may have at most 63 characters")
            .help("shorten it");
        let draft = refused_since(subject, 20, KedaWebhook, draft);
        validator.out.push(draft);
    } else if scaler.hpa_name().len() > LONGEST_NAME && is_since(subject, 20) {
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
}

fn check_fallback(
    subject: &Subject,
    spec: &Node,
    modifiers: Option<&Node>,
    validator: &mut Validator,
) {
    let Some(fallback) = spec.get("fallback") else {
        return;
    };
    if validator.is_partial || !is_since(subject, 17) {
        return;
    }
    if let Some(modifiers) = modifiers {
        if !is_since(subject, 18) && modifiers.str_at("metricType") == Some("Value") {
            let message = "in KEDA 2.17, a fallback needs a formula of type AverageValue";
            validator.refuse(fallback, message, "remove `fallback`");
        }
        return;
    }
    let triggers = spec.items_at("triggers");
    let is_value = |trigger: &Node| {
        is_resource_trigger(trigger) || trigger.str_at("metricType") == Some("Value")
    };
    if !is_since(subject, 18) && triggers.iter().all(is_value) {
        let message =
            "in KEDA 2.17, a fallback needs an AverageValue trigger other than cpu and memory";
        validator.refuse(fallback, message, "remove `fallback`");
    } else if triggers.iter().all(is_resource_trigger) {
        validator.refuse(
            fallback,
            "a fallback needs a trigger other than cpu and memory",
            "remove `fallback`",
        );
    } else if let Some(behavior) = fallback.get("behavior")
        && behavior.as_str() == Some("scalingModifiers")
    {
        validator.refuse(
            behavior,
            "this fallback behavior needs `scalingModifiers.formula`",
            "add the formula, or choose another behavior",
        );
    }
}

/// Refuses a target whose kind is not in `apps/v1`. The target's `apiVersion` defaults to that, and
/// the webhook looks the kind up there.
fn check_custom_target(subject: &Subject, validator: &mut Validator) {
    let Some(target) = Target::of(subject.object).filter(|target| target.is_literal()) else {
        return;
    };
    let is_built_in = built_in_workloads()
        .any(|workload| workload.name.eq_ignore_ascii_case(target.kind))
        || !bundled_versions(target.kind).is_empty();
    if !is_built_in && target.keda_identity().0 == "apps/v1" {
        let message = format!("apps/v1 has no kind `{}`", target.kind);
        let similar_kind = nearest(
            target.kind,
            built_in_workloads().map(|workload| workload.name),
        );
        match similar_kind.zip(target.node.get("kind")) {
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

fn check_pause_annotations(subject: &Subject, out: &mut Drafts) {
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

fn check_replica_counts(
    subject: &Subject,
    scaler: &Scaler,
    spec: &Node,
    validator: &mut Validator,
) {
    let min = spec.get("minReplicaCount");
    if let Some(min) = min
        && let Some(min_count) = min.as_int()
        && scaler
            .max_replicas()
            .is_some_and(|max_count| min_count > max_count)
    {
        let draft = Draft::at(
            min,
            format!(
                "`minReplicaCount` is above the maximum of {}",
                scaler.max_replicas().unwrap_or(0)
            ),
        );
        // A CEL rule in the CRD checks this, so the API server refuses the object before the
        // webhook sees it.
        let draft = draft.help("lower it, or raise `maxReplicaCount`");
        let draft = refused_since(subject, 20, ApiServer, draft);
        validator.out.push(draft);
    }
    let floor = if min.is_none() && !validator.is_partial {
        Some(0)
    } else {
        min.and(scaler.min_replicas())
    };
    if let Some(idle) = spec.get("idleReplicaCount")
        && let Some(idle_count) = idle.as_int()
        && floor.is_some_and(|floor| idle_count >= floor)
    {
        let draft = Draft::at(idle, "`idleReplicaCount` must be below `minReplicaCount`")
            .help("raise `minReplicaCount`, or remove `idleReplicaCount`");
        let draft = refused_since(subject, 20, KedaWebhook, draft);
        validator.out.push(draft);
    }
}

fn check_triggers(subject: &Subject, out: &mut Drafts) {
    // KEDA 2.14 added the webhook for ScaledJobs.
    if subject.object.kind == Kind::ScaledJob && !is_since(subject, 14) {
        return;
    }
    let validator = &mut Validator::new(subject, KedaWebhook, out);
    let triggers = subject.object.node.items_at("spec.triggers");
    validator.distinct(
        triggers.iter().filter_map(|trigger| trigger.get("name")),
        "trigger name",
    );
    for cached in triggers
        .iter()
        .filter(|trigger| trigger.str_at("type") == Some("cron"))
        .filter_map(|trigger| trigger.get("useCachedMetrics"))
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

/// Refuses a cpu or memory trigger if a container that it measures has no request or limit.
fn check_requests(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(workload) = neighbours.workload.filter(|_| {
        neighbours
            .target
            .is_some_and(|target| target.is_inspected_by_keda())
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
            .filter(|name| name.as_str() != Some(""));
        let is_set = |amount: Option<&Node>| {
            amount.is_some_and(|node| {
                Quantity::of(node).is_none_or(|quantity| quantity.is_positive())
            })
        };
        let mut counted = workload.containers().filter(|container| {
            named.is_none_or(|name| name.as_str().is_some() && name.as_str() == container.name())
        });
        if let Some(container) = counted.find(|container| {
            !is_set(container.request(resource)) && !is_set(container.limit(resource))
        }) && !neighbours.has_default_request(resource)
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
                    .related_to(
                        container.name_node(),
                        format!("no {resource} request or limit"),
                    )
                    .help(help)
                    .refused_by(KedaWebhook),
            );
        }
    }
}

/// Refuses a ScaledObject whose HPA would have the same name as that of an earlier one.
fn check_shared_hpa_name(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(own) = Scaler::of(neighbours.placed.object).filter(|scaler| !scaler.object.uncertain)
    else {
        return;
    };
    let mut others = neighbours
        .lookup
        .with_same_hpa(neighbours.placed)
        .filter(|other| other.is_before(&neighbours.placed) && !other.object.uncertain);
    if let Some(other) = others.find(|other| other.object.name() != own.object.name()) {
        let message = format!(
            "ScaledObject \"{}\" already has the HPA `{}`",
            other.object.name(),
            own.hpa_name()
        );
        let draft = Draft::at(
            own.configured_hpa_name().unwrap_or(own.object.name_node()),
            message,
        );
        let draft = draft
            .related_to(other.object.name_node(), "the other one")
            .help("give each HPA its own name");
        out.push(refused_since(&neighbours.subject, 16, KedaWebhook, draft));
    }
}
