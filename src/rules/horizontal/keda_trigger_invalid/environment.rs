//! Reads the variables of a target's containers as KEDA does: from the pod template, and from the
//! Secrets and ConfigMaps that the template names.

use super::stored::{self, Content, Gap};
use crate::deploy::UnitObject;
use crate::model::{Container, Workload};
use crate::rules::prelude::*;

pub struct Environment<'a> {
    /// The object that holds the pod template.
    owner: UnitObject<'a>,
    containers: Vec<Container<'a>>,
}

impl<'a> Environment<'a> {
    /// Gives `None` if the pod template is out of sight.
    pub fn of(neighbours: &Neighbours<'a>) -> Option<Self> {
        let placed = neighbours.placed;
        if placed.object.kind == Kind::ScaledJob {
            let items = placed
                .object
                .node
                .items_at("spec.jobTargetRef.template.spec.containers");
            let containers = items.iter().map(Container).collect();
            return (!placed.object.uncertain).then_some(Environment {
                owner: placed,
                containers,
            });
        }
        // KEDA reads the target itself, and not the Deployment that a Rollout borrows from.
        let workload = neighbours
            .workload
            .filter(|workload| workload.referenced_deployment().is_none())?;
        let whole = neighbours.subject.store.whole(workload.object);
        Some(Environment {
            owner: neighbours.found?,
            containers: Workload::new(whole).containers().collect(),
        })
    }

    /// Gives the container that `name` names. With no name, KEDA takes the first.
    fn container(&self, name: Option<&Node>) -> Option<Container<'a>> {
        let mut containers = self.containers.iter().copied();
        match name.map_or(Some(""), Node::as_str)? {
            "" => containers.next(),
            name => containers.find(|container| container.name() == Some(name)),
        }
    }

    /// Reports an `envSourceContainerName` that names no container.
    pub fn check_container_name(&self, node: &Node) -> Option<Draft> {
        let names: Option<Vec<&str>> = self.containers.iter().map(Container::name).collect();
        let names = names.filter(|names| !names.is_empty())?;
        let name = node
            .as_str()
            .filter(|name| !name.is_empty() && !names.contains(name))?;
        let message = format!("the target has no container `{name}`, so KEDA builds no scaler");
        Some(Draft::at(node, message).help(suggest_or_list(name, &names)))
    }

    /// Reads a variable of the container that `container_name` names.
    pub fn variable(
        &self,
        neighbours: &Neighbours<'a>,
        container_name: Option<&Node>,
        name: &str,
    ) -> Content<'a> {
        let Some(container) = self.container(container_name) else {
            return Content::OutOfSight;
        };
        let gap = |problem: &str, help: &str, is_blank| Gap {
            cause: format!(
                "container `{}` has {problem} variable `{name}`",
                container.title()
            ),
            help: help.into(),
            holder: container.name_node(),
            label: "KEDA reads this container",
            is_blank,
        };
        // A later definition wins, and `env` wins over `envFrom`.
        for entry in container.0.items_at("env").iter().rev() {
            match entry.str_at("name") {
                None => return Content::OutOfSight,
                Some(defined) if defined != name => {}
                Some(_) => {
                    return self.read(neighbours, entry, || {
                        gap("an empty", "give it a value", true)
                    });
                }
            }
        }
        for source in container.0.items_at("envFrom").iter().rev() {
            if let Some(content) = self.import(neighbours, source, name) {
                return content;
            }
        }
        let help =
            "define the variable there, or name another container in `envSourceContainerName`";
        Content::Missing(gap("no", help, false))
    }

    /// Reads an item of `env`.
    fn read(
        &self,
        neighbours: &Neighbours<'a>,
        entry: &Node,
        blank: impl FnOnce() -> Gap<'a>,
    ) -> Content<'a> {
        if !entry.is_blank_at("value") || entry.get("valueFrom").is_none() {
            return match entry.str_at("value") {
                Some(text) => stored::content_of(text, self.owner.object, blank),
                None => Content::OutOfSight,
            };
        }
        for (kind, path) in [
            ("Secret", "valueFrom.secretKeyRef"),
            ("ConfigMap", "valueFrom.configMapKeyRef"),
        ] {
            if let Some(reference) = entry.at(path) {
                return stored::follow(neighbours, self.owner, kind, reference);
            }
        }
        Content::OutOfSight
    }

    /// Reads a variable from an item of `envFrom`. Gives `None` if that does not define it.
    fn import(
        &self,
        neighbours: &Neighbours<'a>,
        source: &Node,
        name: &str,
    ) -> Option<Content<'a>> {
        let holder = [("ConfigMap", "configMapRef"), ("Secret", "secretRef")]
            .into_iter()
            .find_map(|(kind, field)| {
                stored::holder(neighbours, self.owner, kind, source.get(field)?)
            });
        match holder.zip(source.get("prefix").map_or(Some(""), Node::as_str)) {
            Some((holder, prefix)) => stored::read(holder, name.strip_prefix(prefix)?),
            None => Some(Content::OutOfSight),
        }
    }
}
