//! Finds the value of each parameter of one trigger, as KEDA would.
//!
//! A value comes from the trigger's `metadata`, from a container's variable or from an
//! authentication. Each parameter has its own order of these sources, and the first value that is
//! not empty wins.

use super::environment::Environment;
use super::stored::{self, Content, Gap};
use crate::deploy::UnitObject;
use crate::model::{
    Authentication, Parameter, ParameterSource, ScalerType, Supplier, Trigger, newest_keda,
};
use crate::rules::prelude::*;
use crate::suggest::is_typo;

pub enum Value<'a> {
    /// Nothing supplies the parameter. There may be a reference that fails to.
    Absent(Option<(Origin<'a>, Gap<'a>)>),
    /// Something supplies the parameter. The text is `None` if it is out of sight.
    Set(Origin<'a>, Option<String>),
    /// It is unknown even whether the parameter is set.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub source: ParameterSource,
    /// The node of the trigger that holds the value or leads to it.
    pub node: &'a Node,
    /// The item of the authentication that supplies the value.
    pub supplier: Option<&'a Node>,
}

#[derive(Clone, Copy)]
pub enum Identity<'a> {
    None,
    /// The authentication has a pod identity, whose provider is in the node.
    Provider(&'a Node),
    Unknown,
}

/// All that KEDA hands to one scaler.
pub struct Inputs<'a> {
    pub trigger: Trigger<'a>,
    pub scaler: &'static ScalerType,
    /// The stated release of KEDA, or else the newest.
    pub release: Version,
    pub authentication: Option<Authentication<'a>>,
    pub identity: Identity<'a>,
    /// One value for each of the scaler's parameters, in their order.
    pub values: Vec<Value<'a>>,
    /// The object has `scalingModifiers`, whose target replaces that of each trigger.
    pub has_formula: bool,
    pub is_of_job: bool,
}

/// The places from which one trigger's parameters can come.
struct Sources<'s, 'a> {
    neighbours: &'s Neighbours<'a>,
    environment: Option<&'s Environment<'a>>,
    trigger: Trigger<'a>,
    has_reference: bool,
    authentication: Option<UnitObject<'a>>,
}

pub fn container_name(object: &Object) -> Option<&Node> {
    let root = &object.node;
    root.at("spec.scaleTargetRef.envSourceContainerName")
        .or(root.at("spec.envSourceContainerName"))
}

/// Finds the trigger's authentication. Two of one name in a directory are alternatives, and it is
/// unknown which of them is applied.
fn find_authentication<'a>(
    neighbours: &Neighbours<'a>,
    trigger: Trigger<'a>,
) -> Option<UnitObject<'a>> {
    let (kind, name) = trigger.authentication()?;
    let lookup = neighbours.lookup;
    let found = lookup.authentication(neighbours.placed, kind, name)?;
    let second = lookup
        .referenced(neighbours.placed, Kind::TriggerAuthentication, name)
        .nth(1);
    second
        .is_none_or(|other| !other.is_in_unit_of(&found))
        .then_some(found)
}

/// Tells whether an `authenticationRef` is misspelt or at the wrong depth. Another rule reports
/// that, and the login that it would supply is unknown.
fn has_stray_reference(object: &Object, trigger: Trigger) -> bool {
    let mut nearby = trigger
        .entries()
        .chain(trigger.0.entries())
        .chain(object.node.entries_at("spec"));
    nearby.any(|entry| entry.is_masked() && is_typo(&entry.key, "authenticationRef"))
}

impl<'a> Inputs<'a> {
    pub fn new(
        neighbours: &Neighbours<'a>,
        environment: Option<&Environment<'a>>,
        trigger: Trigger<'a>,
        scaler: &'static ScalerType,
    ) -> Self {
        let object = neighbours.placed.object;
        let release = neighbours.subject.cluster.keda.unwrap_or(newest_keda());
        let placed = find_authentication(neighbours, trigger);
        let has_reference =
            trigger.authentication_ref().is_some() || has_stray_reference(object, trigger);
        let sources = Sources {
            neighbours,
            environment,
            trigger,
            has_reference,
            authentication: placed,
        };
        let authentication = placed.map(|placed| Authentication(placed.object));
        let identity = match authentication {
            _ if object.uncertain => Identity::Unknown,
            None if !has_reference => Identity::None,
            Some(known) if !known.0.uncertain => match known.pod_identity() {
                None => Identity::None,
                Some(provider) if provider.unknown => Identity::Unknown,
                Some(provider) => Identity::Provider(provider),
            },
            _ => Identity::Unknown,
        };
        let values = scaler
            .parameters()
            .iter()
            .map(|parameter| sources.value(parameter, release));
        Inputs {
            trigger,
            scaler,
            release,
            authentication,
            identity,
            values: values.collect(),
            has_formula: object.uncertain
                || object.node.at("spec.advanced.scalingModifiers").is_some(),
            is_of_job: object.kind == Kind::ScaledJob,
        }
    }
}

impl<'a> Sources<'_, 'a> {
    fn value(&self, parameter: &Parameter, release: Version) -> Value<'a> {
        let mut supplied = Vec::new();
        let mut gap = None;
        for &source in &parameter.sources {
            for name in &parameter.names {
                match self.value_in(source, name) {
                    Value::Absent(found) => gap = gap.or(found),
                    value => supplied.push(value),
                }
            }
        }
        let is_read = parameter.since.is_none_or(|added| added <= release);
        // Older releases try the sources in other orders.
        let has_known_order = parameter
            .settled_in
            .is_none_or(|settled| settled <= release);
        let set = supplied
            .iter()
            .filter(|value| matches!(value, Value::Set(..)));
        let is_ambiguous = set.count() > 1 && !has_known_order;
        match supplied.into_iter().next() {
            None if self.neighbours.placed.object.uncertain => Value::Unknown,
            None => Value::Absent(gap),
            Some(value) if is_read && !is_ambiguous => value,
            Some(_) => Value::Unknown,
        }
    }

    fn value_in(&self, source: ParameterSource, name: &str) -> Value<'a> {
        let node = match source {
            ParameterSource::Metadata => {
                // Another rule reports a key that stands beside `metadata` and belongs in it.
                let stray = || self.trigger.0.get(name).filter(|node| node.is_masked());
                self.trigger.setting(name).or_else(stray)
            }
            ParameterSource::Environment => self.trigger.setting(&format!("{name}FromEnv")),
            // An authentication that is not in the repository may well be in the cluster.
            ParameterSource::Authentication
                if self.has_reference && self.authentication.is_none() =>
            {
                return Value::Unknown;
            }
            ParameterSource::Authentication => self.trigger.0.at("authenticationRef.name"),
        };
        let Some(node) = node else {
            return Value::Absent(None);
        };
        let Some(text) = node.as_str() else {
            return Value::Unknown;
        };
        let origin = Origin {
            source,
            node,
            supplier: None,
        };
        match source {
            ParameterSource::Metadata => Value::Set(origin, Some(text.trim().into())),
            ParameterSource::Environment => {
                let container = container_name(self.neighbours.placed.object);
                origin.with(self.variable(container, Some(text)))
            }
            ParameterSource::Authentication => self.supplied_value(origin, name),
        }
    }

    fn supplied_value(&self, origin: Origin<'a>, name: &str) -> Value<'a> {
        let Some(placed) = self.authentication else {
            return Value::Absent(None);
        };
        let authentication = Authentication(placed.object);
        let (item, content) = match authentication.supplier_of(name) {
            None => return Value::Absent(None),
            Some(Supplier::Unknown) => return Value::Unknown,
            Some(Supplier::Variable(item)) => (
                item,
                self.variable(item.get("containerName"), item.str_at("name")),
            ),
            // A cluster-wide authentication reads from KEDA's own namespace, which is unknown.
            Some(Supplier::Key(kind, item)) if !authentication.is_cluster_wide() => {
                (item, stored::follow(self.neighbours, placed, kind, item))
            }
            Some(Supplier::Key(_, item) | Supplier::Other(item)) => (item, Content::OutOfSight),
        };
        let supplier = item.get("parameter").or(Some(item));
        Origin { supplier, ..origin }.with(content)
    }

    fn variable(&self, container: Option<&Node>, name: Option<&str>) -> Content<'a> {
        match self.environment.zip(name) {
            Some((environment, name)) => environment.variable(self.neighbours, container, name),
            None => Content::OutOfSight,
        }
    }
}

impl<'a> Origin<'a> {
    fn with(self, content: Content<'a>) -> Value<'a> {
        match content {
            Content::Text(text) => Value::Set(self, Some(text)),
            Content::OutOfSight => Value::Set(self, None),
            Content::Missing(gap) => Value::Absent(Some((self, gap))),
        }
    }

    /// Only a value that the trigger itself holds may be quoted, since any other may be a Secret's.
    pub fn is_quotable(&self) -> bool {
        self.source == ParameterSource::Metadata
    }

    /// Starts a finding about the value.
    pub fn draft(&self, message: String) -> Draft {
        let draft = Draft::at(self.node, message);
        match self.supplier {
            Some(supplier) => draft.related_to(supplier, "the authentication supplies it here"),
            None => draft,
        }
    }
}
