//! Defines a new request for one container of one rendered workload.

use super::figures::written;
use crate::deploy::UnitObject;
use crate::model::{Container, Resource};
use crate::yaml::{Node, Step};

pub struct Change<'a> {
    /// The position of the row that reports the change.
    pub row: usize,
    /// The object that holds the pod template.
    pub placed: UnitObject<'a>,
    pub container: Container<'a>,
    /// The path from the object to the container.
    pub container_path: Vec<Step>,
    pub resource: Resource,
    pub amount: i128,
    /// The maps under `resources` that get the amount: `requests`, `limits` or both.
    pub sections: &'static [&'static str],
}

impl<'a> Change<'a> {
    pub fn figure(&self) -> String {
        written(self.resource, self.amount)
    }

    pub fn moves_limit(&self) -> bool {
        self.sections.contains(&"limits")
    }

    /// Gives the value that a section has before the change.
    pub fn old_value(&self, section: &str) -> Option<&'a Node> {
        self.container.0.descend(&self.keys(section))
    }

    /// Gives the path from the container to the value in a section.
    pub fn keys(&self, section: &str) -> [Step; 3] {
        ["resources", section, self.resource.name()].map(|key| Step::Key(key.into()))
    }
}
