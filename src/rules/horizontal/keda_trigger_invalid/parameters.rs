//! The parameters that a scaler needs, from a trigger's `metadata`, the environment or an authentication.

use crate::go::parse_bool;
use crate::model::{Authentication, Container, Parameter, ScalerType, Trigger};
use crate::rules::horizontal::keda_trigger_unknown_key::meant_key;
use crate::rules::prelude::*;

/// What a scaler's own code asks for beyond its schema: all the parameters of one of these sets.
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

/// A target that is needed unless `scalingModifiers` replaces it.
fn own_target(scaler: &str) -> Option<&'static str> {
    match scaler {
        "influxdb" => Some("thresholdValue"),
        "kubernetes-workload" => Some("value"),
        "metrics-api" => Some("targetValue"),
        "postgresql" => Some("targetQueryValue"),
        _ => None,
    }
}

/// Where one trigger's values can come from.
struct Sources<'a> {
    trigger: Trigger<'a>,
    scaler: &'static ScalerType,
    /// The container whose variables KEDA reads, if all of their names are known.
    container: Option<Container<'a>>,
    authentication: Option<Authentication<'a>>,
}

pub fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let (subject, object) = (&neighbours.subject, neighbours.placed.object);
    if object.uncertain || subject.schema_version().is_none() {
        return;
    }
    let container = environment(neighbours, out);
    let has_modifiers = object.node.at("spec.advanced.scalingModifiers").is_some();
    for trigger in
        Trigger::all_in(object).filter(|it| it.0.get("metadata").is_some_and(|it| !it.unknown))
    {
        let Some(scaler) = super::usable_type(subject, trigger) else {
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
            .filter(|it| it.is_required)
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
        out.extend(draft.map(|it| it.severity_if(super::is_other_release(subject), Warning)));
    }
}

/// The container from which `FromEnv` keys are read. A wrong `envSourceContainerName` is reported.
fn environment<'a>(neighbours: &Neighbours<'a>, out: &mut Drafts) -> Option<Container<'a>> {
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
                .filter(|it| it.borrowed_from().is_none())?
                .object;
            crate::model::Workload::new(neighbours.subject.store.whole(target))
                .containers()
                .collect()
        }
    };
    let named = root
        .at("spec.scaleTargetRef.envSourceContainerName")
        .or(root.at("spec.envSourceContainerName"));
    let container = match named.filter(|it| it.as_str() != Some("")) {
        None => *containers.first()?,
        Some(node) => {
            let names: Vec<&str> = containers
                .iter()
                .map(Container::name)
                .collect::<Option<_>>()?;
            let name = node.as_str().filter(|_| !names.is_empty())?;
            let Some(index) = names.iter().position(|it| *it == name) else {
                let message =
                    format!("the target has no container `{name}`, so KEDA builds no scaler");
                out.push(Draft::at(node, message).help(choice(name, &names)));
                return None;
            };
            containers[index]
        }
    };
    let is_known = container
        .0
        .items_at("env")
        .iter()
        .all(|it| it.str_at("name").is_some());
    (is_known && container.0.items_at("envFrom").is_empty()).then_some(container)
}

impl<'a> Sources<'a> {
    fn may_have(&self, parameter: &Parameter) -> bool {
        let is_defined = |variable: &Node| {
            let defines = |container: Container, name| {
                container
                    .0
                    .items_at("env")
                    .iter()
                    .any(|it| it.str_at("name") == Some(name))
            };
            self.container
                .zip(variable.as_str())
                .is_none_or(|(container, name)| defines(container, name))
        };
        let may_supply = |it: Authentication| {
            it.pod_identity().is_some() || parameter.names.iter().any(|name| it.may_supply(name))
        };
        self.trigger.value_of(parameter).is_some()
            || self.trigger.variable_of(parameter).is_some_and(is_defined)
            || (parameter.is_in_authentication
                && self.trigger.authentication_ref().is_some()
                && self.authentication.is_none_or(may_supply))
    }

    fn missing<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<&'static Parameter> {
        names
            .filter_map(|name| self.scaler.parameter(name))
            .filter(|it| !self.may_have(it))
            .collect()
    }

    /// A parameter that another setting makes necessary.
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
            .and_then(|it| it.pod_identity()?.as_str());
        match self.scaler.name {
            "kafka" | "apache-kafka" if is_on("limitToPartitionsWithLag") => Some("topic"),
            "azure-servicebus" if identity == Some("azure-workload") => Some("namespace"),
            "rabbitmq" if has("queueLength") => None,
            "rabbitmq" if has("mode") => Some("value"),
            "rabbitmq" if has("value") => Some("mode"),
            _ => None,
        }
    }

    /// Where no set is whole, this tells what the most nearly whole one lacks.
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
            gap.iter().any(|it| self.trigger.variable_of(it).is_some())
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

    /// One finding for a trigger, at the text that comes closest to giving the first parameter.
    fn describe(&self, missing: &[&Parameter]) -> Option<Draft> {
        let (first, scaler) = (missing.first()?, self.scaler.name);
        if let Some((variable, container)) = self.trigger.variable_of(first).zip(self.container) {
            let message = format!(
                "container `{}` has no variable `{}`, so the {scaler} scaler lacks `{}`",
                container.title(),
                variable.text()?,
                first.name()
            );
            let draft = Draft::at(variable, message)
                .also(container.name_node(), "KEDA reads this container");
            return Some(draft.help(
                "define the variable there, or name another container in `envSourceContainerName`",
            ));
        }
        let message = format!(
            "the {scaler} scaler needs {}",
            listed(missing.iter().map(|it| it.name()), "and")
        );
        let mut unread = self
            .trigger
            .entries()
            .filter(|it| !self.scaler.reads(&it.key));
        let slip = unread.find_map(|entry| {
            let meant = meant_key(self.trigger, self.scaler, &entry.key)?;
            missing
                .iter()
                .any(|it| it.reads(&meant))
                .then_some((entry, meant))
        });
        if let Some((entry, meant)) = slip {
            return Some(Draft::at_key(entry, message).help(format!("did you mean `{meant}`?")));
        }
        let mut ways: Vec<String> = Vec::new();
        ways.extend(first.is_in_metadata.then(|| format!("`{}`", first.name())));
        ways.extend(
            first
                .is_in_environment
                .then(|| format!("`{}FromEnv`", first.name())),
        );
        ways.extend(
            first
                .is_in_authentication
                .then(|| format!("an authentication's parameter `{}`", first.name())),
        );
        let draft = Draft::lacking(self.trigger.0.get("metadata")?, first.name(), message);
        let draft = draft.help(format!("set {}", ways.join(" or ")));
        Some(
            match self.authentication.filter(|_| first.is_in_authentication) {
                Some(it) => draft.also(
                    it.0.name_node(),
                    format!("this has no parameter `{}`", first.name()),
                ),
                None => draft,
            },
        )
    }
}
