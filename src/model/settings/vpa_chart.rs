//! The Helm charts that install the VPA.

use super::component::{Component, Flag, Role, version_of_tag};
use crate::config::Version;
use crate::source::Span;
use crate::yaml::{Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VpaChart {
    Fairwinds,
    Upstream,
    /// Another publisher's, of which only the flags that its values state are known.
    Other,
}

#[derive(Clone, Debug)]
pub struct VpaRelease {
    pub chart: VpaChart,
    pub chart_version: Option<Version>,
    pub name: Option<Node>,
    pub values: Node,
    /// Stands for whatever `values` leaves out, if more values come from somewhere out of sight.
    pub hidden_values: Option<Node>,
    /// Flux's patches to the chart's output, which may add flags or change images.
    pub post_renderers: Option<Node>,
}

const fn chart_release(major: u32, minor: u32, patch: u32) -> Version {
    Version {
        major,
        minor,
        patch,
    }
}

/// The first chart version with each VPA release, and the first that is too new to be known.
const FAIRWINDS_RELEASES: [(Version, Option<Version>); 6] = [
    (chart_release(0, 1, 0), Some(Version::new(0, 14))),
    (chart_release(4, 0, 0), Some(Version::new(1, 0))),
    (chart_release(4, 8, 0), Some(Version::new(1, 4))),
    (chart_release(4, 11, 0), Some(Version::new(1, 6))),
    (chart_release(5, 0, 0), Some(Version::new(1, 7))),
    (chart_release(5, 1, 0), None),
];
const UPSTREAM_RELEASES: [(Version, Option<Version>); 4] = [
    (chart_release(0, 1, 0), Some(Version::new(1, 5))),
    (chart_release(0, 8, 1), Some(Version::new(1, 6))),
    (chart_release(0, 10, 0), Some(Version::new(1, 7))),
    (chart_release(0, 12, 0), None),
];

impl VpaChart {
    /// Other publishers use the same names with other values, so the repository decides where it is
    /// in sight. Upstream's chart is the only one of its name still below 1.0.
    pub fn identify(
        name: &str,
        repository: Option<&str>,
        version: Option<Version>,
    ) -> Option<VpaChart> {
        let is_from = |publisher| repository.map(|url| url.to_lowercase().contains(publisher));
        match name {
            "vpa" if is_from("fairwinds") != Some(false) => Some(VpaChart::Fairwinds),
            "vpa" => Some(VpaChart::Other),
            "vertical-pod-autoscaler" => {
                let is_upstream =
                    is_from("kubernetes.github.io/autoscaler").max(is_from("registry.k8s.io"));
                let is_upstream = is_upstream.unwrap_or(version.is_some_and(|it| it.major == 0));
                Some(if is_upstream {
                    VpaChart::Upstream
                } else {
                    VpaChart::Other
                })
            }
            _ => None,
        }
    }

    pub fn title(self) -> &'static str {
        if self == VpaChart::Fairwinds {
            "the Fairwinds chart"
        } else {
            "the upstream chart"
        }
    }

    pub fn replicas_key(self) -> &'static str {
        if self == VpaChart::Fairwinds {
            "replicaCount"
        } else {
            "replicas"
        }
    }

    pub fn other(self) -> VpaChart {
        if self == VpaChart::Fairwinds {
            VpaChart::Upstream
        } else {
            VpaChart::Fairwinds
        }
    }
}

impl VpaRelease {
    pub fn new(chart: VpaChart, chart_version: Option<Version>, at: Span) -> Self {
        Self {
            chart,
            chart_version,
            name: None,
            values: Node::empty_map(at),
            hidden_values: None,
            post_renderers: None,
        }
    }

    /// A component's value: as written, unknown, or `None` for the chart's default.
    pub fn value(&self, role: Role, path: &str) -> Option<&Node> {
        self.values
            .get(role.values_key())
            .and_then(|values| values.at(path))
            .or(self.hidden_values.as_ref())
    }

    /// Every known chart takes flags under `extraArgs` or `args`, and leaves the updater's minimum at its default.
    pub fn component_of_other_chart(&self, role: Role) -> Option<Component> {
        let of_entry = |entry: &Node| Flag::new(&entry.key, as_helm_prints(entry), entry);
        let mut flags = Vec::new();
        if role == Role::Updater && self.hidden_values.is_none() && self.post_renderers.is_none() {
            let stated = self.value(role, "minReplicas");
            let minimum = stated.map_or(Some("2".into()), as_helm_prints);
            flags.push(Flag::new(
                "min-replicas",
                minimum,
                &Node::masked(self.values.span),
            ));
        }
        for arguments in ["args", "extraArgs"]
            .iter()
            .filter_map(|key| self.value(role, key))
        {
            flags.extend(
                arguments
                    .entries()
                    .map(of_entry)
                    .chain(Flag::from_arguments(arguments.items().iter()).0),
            );
        }
        let enabled = self
            .value(role, "enabled")
            .map_or(Some(true), Node::as_bool);
        let component = Component {
            enabled,
            flags,
            ..Component::hidden(role)
        };
        (role == Role::Updater || component.flag("feature-gates").is_some()).then_some(component)
    }

    pub fn component(&self, role: Role) -> Component {
        let replicas = self.value(role, self.chart.replicas_key());
        let (flags, hides_flags) = self.flags(role);
        Component {
            role,
            version: match self
                .value(role, "image.tag")
                .filter(|tag| tag.as_str() != Some(""))
            {
                _ if self
                    .post_renderers
                    .as_ref()
                    .is_some_and(|it| it.to_json().to_string().contains("image")) =>
                {
                    None
                }
                Some(tag) => tag.as_str().and_then(version_of_tag),
                None => self.app_version(),
            },
            enabled: self
                .value(role, "enabled")
                .map_or(Some(true), Node::as_bool),
            replicas: replicas.cloned(),
            replica_count: replicas.map_or(
                Some(if self.chart == VpaChart::Fairwinds {
                    1
                } else {
                    2
                }),
                Node::as_int,
            ),
            flags,
            hides_flags: hides_flags || self.post_renderers.is_some(),
            elects_by_values: match self.chart {
                VpaChart::Fairwinds | VpaChart::Other => Some(false),
                // Left unset, it is on whenever there are several replicas.
                VpaChart::Upstream => self
                    .value(role, "leaderElection.enabled")
                    .map_or(Some(true), Node::as_bool),
            },
        }
    }

    fn app_version(&self) -> Option<Version> {
        let releases = if self.chart == VpaChart::Fairwinds {
            &FAIRWINDS_RELEASES[..]
        } else {
            &UPSTREAM_RELEASES[..]
        };
        releases
            .iter()
            .rfind(|(first, _)| Some(*first) <= self.chart_version)?
            .1
    }

    fn flags(&self, role: Role) -> (Vec<Flag>, bool) {
        match (self.chart, self.value(role, "extraArgs")) {
            // Maps merge, so hidden values may add to this one; a list replaces theirs.
            (VpaChart::Fairwinds, Some(map)) if map.is_map() => {
                let flag = |entry: &Node| Flag::new(&entry.key, as_helm_prints(entry), entry);
                (
                    map.entries().map(flag).collect(),
                    self.hidden_values.is_some(),
                )
            }
            (VpaChart::Upstream, Some(list)) if list.is_list() => {
                Flag::from_arguments(list.items().iter())
            }
            (_, Some(_)) => (Vec::new(), true),
            (VpaChart::Upstream, None)
                if role == Role::Updater
                    && self
                        .chart_version
                        .is_none_or(|it| it >= Version::new(0, 10)) =>
            {
                let value = self.chart_version.map(|_| "true".into());
                (
                    vec![Flag::new(
                        "in-place-skip-disruption-budget",
                        value,
                        &Node::masked(self.values.span),
                    )],
                    false,
                )
            }
            (_, None) => (Vec::new(), false),
        }
    }
}

/// Helm holds every number as a float, and prints one from a million up with an exponent.
fn as_helm_prints(value: &Node) -> Option<String> {
    match value.value {
        Value::Int(number) if number.unsigned_abs() >= 1_000_000 => {
            Some(format!("{:e}", number as f64))
        }
        Value::Bool(truth, _) => Some(truth.to_string()),
        _ => value
            .scalar_text()
            .filter(|_| !value.unknown)
            .map(String::from),
    }
}
