//! Holds the tree of a release's charts, each with its default values.

use super::chart::{Chart, Dependency};
use super::template::Map;
use crate::yaml::Node;

/// A chart at one place in the tree of subcharts. A chart with several aliases has several
/// instances.
pub struct Instance<'a> {
    pub chart: &'a Chart,
    /// The chart's name at this place, under which its parent holds its values.
    pub name: &'a str,
    /// The name that the chart gets when Helm processes the dependencies of its parent.
    pub alias: &'a str,
    pub defaults: &'a Map<'a>,
    pub subcharts: Vec<Instance<'a>>,
    /// The entries of the chart's `dependencies` that are switched on, or may be.
    pub requirements: Vec<&'a Node>,
    /// The dependencies that are switched on, or may be, but whose chart was not found.
    pub missing: Vec<&'a Dependency>,
    /// Helm has applied the aliases and the conditions of the chart's dependencies.
    pub is_processed: bool,
    /// An unknown value decides whether this chart is switched on.
    pub is_uncertain: bool,
}

impl<'a> Instance<'a> {
    pub fn subchart(&self, name: &str) -> Option<&Instance<'a>> {
        self.subcharts.iter().find(|subchart| subchart.name == name)
    }

    /// Gives the name by which one of the chart's `requirements` goes.
    pub fn name_of(&self, requirement: &'a Node) -> &'a str {
        let alias = requirement
            .str_at("alias")
            .filter(|alias| self.is_processed && !alias.is_empty());
        alias.or(requirement.str_at("name")).unwrap_or_default()
    }
}
