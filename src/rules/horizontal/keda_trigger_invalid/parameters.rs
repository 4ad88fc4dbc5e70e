//! Checks that a trigger has the parameters that its scaler needs.
//!
//! A parameter can come from the trigger's `metadata`, from a container's environment, or from an
//! authentication.

use crate::go::parse_bool;
use crate::model::{Authentication, Container, Parameter, ScalerType, Trigger};
use crate::rules::prelude::*;
use crate::rules::shared::keda_triggers::{is_other_release, meant_key, usable_type};

/// Gives the sets of parameters that a scaler's own code asks for beyond its schema. A trigger
/// needs all the parameters of one set.
fn alternatives(scaler: &str) -> &'static [&'static [&'static str]] {
    match scaler {
        "azure-servicebus" => &[&["queueName"], &["topicName", "subscriptionName"]],
        "couchdb" => &[
            &["connectionString"],
            &["host", "port", "username", "password", "dbName"],
        ],
        "mongodb" => &[&["connectionString"], &["host", "username", "password"]],
        "mssql" => &[&["connectionString"], &["host"]],
        "postgresql" => &[
            &["connection"],
            &["host", "port", "userName", "dbName", "sslmode"],
        ],
        redis if redis.starts_with("redis") => &[&["address"], &["host", "port"]],
        _ => &[],
    }
}

/// Gives the parameter that holds a scaler's target value, where it is needed unless
/// `scalingModifiers` replaces it.
fn own_target(scaler: &str) -> Option<&'static str> {
    match scaler {
        "influxdb" => Some("thresholdValue"),
        "kubernetes-workload" => Some("value"),
        "metrics-api" => Some("targetValue"),
        "postgresql" => Some("targetQueryValue"),
        _ => None,
    }
}

/// The places from which one trigger's parameters can come.
struct Sources<'a> {
    trigger: Trigger<'a>,
    scaler: &'static ScalerType,
    /// The container whose variables KEDA reads, if all of their names are known.
    container: Option<Container<'a>>,
    authentication: Option<Authentication<'a>>,
}

pub fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let subject = &neighbours.subject;
    let object = neighbours.placed.object;
    if object.uncertain || subject.schema_version().is_none() {
        return;
    }
    let container = environment_container(neighbours, out);
    let has_modifiers = object.node.at("spec.advanced.scalingModifiers").is_some();
    for trigger in Trigger::all_in(object).filter(|trigger| {
        trigger
            .0
            .get("metadata")
            .is_some_and(|metadata| !metadata.unknown)
    }) {
        let Some(scaler) = usable_type(subject, trigger) else {
            continue;
        };
        let authentication = trigger.authentication().and_then(|(kind, name)| {
            Some(Authentication(
                neighbours
                    .lookup
                    .authentication(neighbours.placed, kind, name)?
                    .object,
            ))
        });
        let sources = Sources {
            trigger,
            scaler,
            container,
            authentication,
        };
        let required = scaler
            .parameters()
            .iter()
            .filter(|parameter| parameter.is_required)
            .map(Parameter::name);
        let needed = required
            .chain(own_target(scaler.name).filter(|_| !has_modifiers))
            .chain(sources.implied());
        let missing: Vec<&Parameter> = sources.missing(needed);
        let draft = if missing.is_empty() {
            sources.without_alternative()
        } else {
            sources.describe(&missing)
        };
        if let Some(draft) = draft {
            out.push(draft.severity_if(is_other_release(subject), Warning));
        }
    }
}

/// Gives the container from which KEDA reads the `FromEnv` keys, if the names of all its variables
/// are known. It also reports an `envSourceContainerName` that names no container.
fn environment_container<'a>(
    neighbours: &Neighbours<'a>,
    out: &mut Drafts,
) -> Option<Container<'a>> {
    let root = &neighbours.placed.object.node;
    let containers: Vec<Container> = match neighbours.placed.object.kind {
        Kind::ScaledJob => root
            .items_at("spec.jobTargetRef.template.spec.containers")
            .iter()
            .map(Container)
            .collect(),
        // KEDA reads the target itself, and not the Deployment that a Rollout borrows from.
        _ => {
            let target = neighbours
                .workload
                .filter(|workload| workload.referenced_deployment().is_none())?
                .object;
            crate::model::Workload::new(neighbours.subject.store.whole(target))
                .containers()
                .collect()
        }
    };
    let named = root
        .at("spec.scaleTargetRef.envSourceContainerName")
        .or(root.at("spec.envSourceContainerName"));
    let container = match named.filter(|name| name.as_str() != Some("")) {
        None => *containers.first()?,
        Some(node) => {
            let names: Vec<&str> = containers
                .iter()
                .map(Container::name)
                .collect::<Option<_>>()?;
            let name = node.as_str().filter(|_| !names.is_empty())?;
            let Some(index) = names.iter().position(|other| *other == name) else {
                let message =
                    format!("the target has no container `{name}`, so KEDA builds no scaler");
                out.push(Draft::at(node, message).help(suggest_or_list(name, &names)));
                return None;
            };
            containers[index]
        }
    };
    let is_known = container
        .0
        .items_at("env")
        .iter()
        .all(|entry| entry.str_at("name").is_some());
    (is_known && container.0.items_at("envFrom").is_empty()).then_some(container)
}

impl<'a> Sources<'a> {
    /// Tells whether any source supplies the parameter, or may do so out of vpalint's sight.
    fn may_have(&self, parameter: &Parameter) -> bool {
        let is_defined = |variable: &Node| {
            let defines = |container: Container, name| {
                container
                    .0
                    .items_at("env")
                    .iter()
                    .any(|entry| entry.str_at("name") == Some(name))
            };
            self.container
                .zip(variable.as_str())
                .is_none_or(|(container, name)| defines(container, name))
        };
        let may_supply = |authentication: Authentication| {
            authentication.pod_identity().is_some()
                || parameter
                    .names
                    .iter()
                    .any(|name| authentication.may_supply(name))
        };
        self.trigger.value_of(parameter).is_some()
            || self.trigger.variable_of(parameter).is_some_and(is_defined)
            || (parameter.may_come_from_authentication
                && self.trigger.authentication_ref().is_some()
                && self.authentication.is_none_or(may_supply))
    }

    fn missing<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<&'static Parameter> {
        names
            .filter_map(|name| self.scaler.parameter(name))
            .filter(|parameter| !self.may_have(parameter))
            .collect()
    }

    /// Gives a parameter that another setting of the trigger makes necessary.
    fn implied(&self) -> Option<&'static str> {
        let has = |key| self.trigger.setting(key).is_some();
        let is_on = |key| {
            self.trigger
                .text(key)
                .and_then(|(_, text)| parse_bool(text))
                == Some(true)
        };
        let identity = self
            .authentication
            .and_then(|authentication| authentication.pod_identity()?.as_str());
        match self.scaler.name {
            "kafka" | "apache-kafka" if is_on("limitToPartitionsWithLag") => Some("topic"),
            "azure-servicebus" if identity == Some("azure-workload") => Some("namespace"),
            "rabbitmq" if has("queueLength") => None,
            "rabbitmq" if has("mode") => Some("value"),
            "rabbitmq" if has("value") => Some("mode"),
            _ => None,
        }
    }

    /// Reports a trigger that completes none of its scaler's alternative sets of parameters. If the
    /// trigger has begun a set, the finding says what that set lacks. Otherwise it lists all the
    /// sets.
    fn without_alternative(&self) -> Option<Draft> {
        let sets = alternatives(self.scaler.name);
        let gaps: Vec<Vec<&Parameter>> = sets
            .iter()
            .map(|set| self.missing(set.iter().copied()))
            .collect();
        if gaps.is_empty() || gaps.iter().any(Vec::is_empty) {
            return None;
        }
        let is_begun = |(set, gap): &(&&[&str], &Vec<&Parameter>)| {
            gap.iter()
                .any(|parameter| self.trigger.variable_of(parameter).is_some())
                || (gap.len() < set.len()
                    && self.authentication.is_some() == self.trigger.authentication_ref().is_some())
        };
        if let Some((_, gap)) = sets.iter().zip(&gaps).find(is_begun) {
            return self.describe(gap);
        }
        let choices: Vec<String> = sets.iter().map(|set| listed(*set, "and")).collect();
        let draft = self.describe(&gaps[0])?;
        let message = format!(
            "the {} scaler needs {}",
            self.scaler.name,
            choices.join(", or else ")
        );
        Some(Draft { message, ..draft })
    }

    /// Writes one finding for all the missing parameters. It points at the text that comes closest
    /// to giving the first of them.
    fn describe(&self, missing: &[&Parameter]) -> Option<Draft> {
        let first = missing.first()?;
        let scaler = self.scaler.name;
        if let Some((variable, container)) = self.trigger.variable_of(first).zip(self.container) {
            let message = format!(
                "container `{}` has no variable `{}`, so the {scaler} scaler lacks `{}`",
                container.title(),
                variable.text()?,
                first.name()
            );
            let draft = Draft::at(variable, message)
                .related_to(container.name_node(), "KEDA reads this container");
            return Some(draft.help(
                "define the variable there, or name another container in `envSourceContainerName`",
            ));
        }
        let message = format!(
            "the {scaler} scaler needs {}",
            listed(missing.iter().map(|parameter| parameter.name()), "and")
        );
        let mut unread = self
            .trigger
            .entries()
            .filter(|entry| !self.scaler.reads(&entry.key));
        let slip = unread.find_map(|entry| {
            let meant = meant_key(self.trigger, self.scaler, &entry.key)?;
            missing
                .iter()
                .any(|parameter| parameter.reads(&meant))
                .then_some((entry, meant))
        });
        if let Some((entry, meant)) = slip {
            return Some(Draft::at_key(entry, message).help(format!("did you mean `{meant}`?")));
        }
        let mut ways: Vec<String> = Vec::new();
        if first.is_in_metadata {
            ways.push(format!("`{}`", first.name()));
        }
        if first.may_come_from_environment {
            ways.push(format!("`{}FromEnv`", first.name()));
        }
        if first.may_come_from_authentication {
            ways.push(format!("an authentication's parameter `{}`", first.name()));
        }
        let draft = Draft::lacking(self.trigger.0.get("metadata")?, first.name(), message);
        let draft = draft.help(format!("set {}", ways.join(" or ")));
        if first.may_come_from_authentication
            && let Some(authentication) = self.authentication
        {
            let label = format!("this has no parameter `{}`", first.name());
            return Some(draft.related_to(authentication.0.name_node(), label));
        }
        Some(draft)
    }
}
