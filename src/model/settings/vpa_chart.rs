//! Recognizes the Helm charts that install the VPA, and reads from their values how each component
//! runs.

use super::component::{Component, ComponentRole, Flag, version_of_tag};
use crate::config::Version;
use crate::source::Span;
use crate::yaml::{Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VpaChart {
    Fairwinds,
    Upstream,
    /// Another publisher's chart. Only the flags that its values state are known.
    Other,
}

#[derive(Clone, Debug)]
pub struct VpaRelease {
    pub chart: VpaChart,
    pub chart_version: Option<Version>,
    pub name: Option<Node>,
    pub values: Node,
    /// This node stands for whatever `values` leaves out, if more values come from a source that
    /// vpalint cannot read.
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

/// Each row has the first chart version that ships a VPA release, and that release. The last row
/// has the first chart version that is too new to be known.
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
    /// Recognizes a chart that installs the VPA. Other publishers use the same chart names with
    /// other values, so the repository decides if it is known. Otherwise the version does: the
    /// upstream chart is the only one of its name that is still below 1.0.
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
                let is_upstream =
                    is_upstream.unwrap_or(version.is_some_and(|version| version.major == 0));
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

    /// Gives one of a component's Helm values. It is the value as written, or an unknown node if
    /// hidden values may set it. `None` means that the chart's default holds.
    pub fn value(&self, role: ComponentRole, path: &str) -> Option<&Node> {
        self.values
            .get(role.values_key())
            .and_then(|values| values.at(path))
            .or(self.hidden_values.as_ref())
    }

    /// Reads a component from the values of another publisher's chart. Every known chart takes
    /// flags under `extraArgs` or `args`, and leaves the updater's minimum at its default.
    pub fn component_of_other_chart(&self, role: ComponentRole) -> Option<Component> {
        let of_entry = |entry: &Node| Flag::new(&entry.key, as_helm_prints(entry), entry);
        let mut flags = Vec::new();
        if role == ComponentRole::Updater
            && self.hidden_values.is_none()
            && self.post_renderers.is_none()
        {
            let stated = self.value(role, "minReplicas");
            let minimum = stated.map_or(Some("2".into()), as_helm_prints);
            flags.push(Flag::new(
                "min-replicas",
                minimum,
                &Node::unknown_at(self.values.span),
            ));
        }
        for arguments in ["args", "extraArgs"]
            .iter()
            .filter_map(|key| self.value(role, key))
        {
            flags.extend(arguments.entries().map(of_entry));
            let (listed_flags, _) = Flag::from_arguments(arguments.items().iter());
            flags.extend(listed_flags);
        }
        let enabled = self
            .value(role, "enabled")
            .map_or(Some(true), Node::as_bool);
        let component = Component {
            enabled,
            flags,
            ..Component::hidden(role)
        };
        (role == ComponentRole::Updater || component.flag("feature-gates").is_some())
            .then_some(component)
    }

    pub fn component(&self, role: ComponentRole) -> Component {
        let replicas = self.value(role, self.chart.replicas_key());
        let (flags, hides_flags) = self.flags(role);
        let default_replicas = if self.chart == VpaChart::Fairwinds {
            1
        } else {
            2
        };
        Component {
            role,
            version: self.component_version(role),
            enabled: self
                .value(role, "enabled")
                .map_or(Some(true), Node::as_bool),
            replicas: replicas.cloned(),
            replica_count: replicas.map_or(Some(default_replicas), Node::as_int),
            flags,
            hides_flags: hides_flags || self.post_renderers.is_some(),
            elects_by_values: match self.chart {
                VpaChart::Fairwinds | VpaChart::Other => Some(false),
                // If the value is not set, leader election is on whenever there are several
                // replicas.
                VpaChart::Upstream => self
                    .value(role, "leaderElection.enabled")
                    .map_or(Some(true), Node::as_bool),
            },
        }
    }

    /// Gives the VPA release that a component runs. It is unknown if a post-renderer may change
    /// the image.
    fn component_version(&self, role: ComponentRole) -> Option<Version> {
        if let Some(patches) = &self.post_renderers
            && patches.to_json().to_string().contains("image")
        {
            return None;
        }
        match self.value(role, "image.tag") {
            Some(tag) if tag.as_str() != Some("") => tag.as_str().and_then(version_of_tag),
            _ => self.app_version(),
        }
    }

    /// Gives the VPA release that this version of the chart installs by default.
    fn app_version(&self) -> Option<Version> {
        let releases = if self.chart == VpaChart::Fairwinds {
            &FAIRWINDS_RELEASES[..]
        } else {
            &UPSTREAM_RELEASES[..]
        };
        let (_, vpa_release) = releases
            .iter()
            .rfind(|(first, _)| Some(*first) <= self.chart_version)?;
        *vpa_release
    }

    /// Gives the component's flags, and tells whether it may have more that are hidden.
    fn flags(&self, role: ComponentRole) -> (Vec<Flag>, bool) {
        match (self.chart, self.value(role, "extraArgs")) {
            // Helm merges maps, so hidden values may add flags to this one. A list, in contrast,
            // replaces the list in the hidden values.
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
                if role == ComponentRole::Updater
                    && self
                        .chart_version
                        .is_none_or(|version| version >= Version::new(0, 10)) =>
            {
                let value = self.chart_version.map(|_| "true".into());
                let node = Node::unknown_at(self.values.span);
                let flag = Flag::new("in-place-skip-disruption-budget", value, &node);
                (vec![flag], false)
            }
            (_, None) => (Vec::new(), false),
        }
    }
}

/// Gives a value as a template prints it. Helm holds every number as a float, and prints a number
/// of a million or more with an exponent.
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
