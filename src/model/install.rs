//! The VPA's own components, and the flags that they run with.

use super::{Kind, Object, Release, Workload};
use crate::config::Version;
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Install {
    /// The HelmRelease, Application or Deployment; a kustomization or Chart.yaml is none.
    pub object: Option<Object>,
    /// `None` for a plain Deployment, which holds one component and says nothing of the others.
    pub release: Option<Release>,
    pub components: Vec<Component>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Recommender,
    Updater,
    Admission,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub role: Role,
    pub version: Option<Version>,
    pub enabled: Option<bool>,
    /// The text that sets the count, where the default does not.
    pub replicas: Option<Node>,
    pub replica_count: Option<i64>,
    pub flags: Vec<Flag>,
    /// It may have flags that are out of sight.
    pub hides_flags: bool,
    /// What the chart's own leader election values say; `Some(false)` where it has none.
    pub elects_by_values: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Flag {
    pub name: String,
    /// `None` for a placeholder.
    pub value: Option<String>,
    pub node: Node,
}

/// Go's `strconv.ParseBool`.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

impl Role {
    pub const ALL: [Role; 3] = [Role::Recommender, Role::Updater, Role::Admission];

    pub fn name(self) -> &'static str {
        match self {
            Role::Recommender => "recommender",
            Role::Updater => "updater",
            Role::Admission => "admission-controller",
        }
    }

    pub fn values_key(self) -> &'static str {
        if self == Role::Admission { "admissionController" } else { self.name() }
    }
}

impl Install {
    pub fn component(&self, role: Role) -> Option<&Component> {
        self.components.iter().find(|component| component.role == role)
    }

    /// The components that are not certainly off.
    pub fn running(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(|component| component.enabled != Some(false))
    }

    /// The value that turns a component off, unless another install in `all` runs one. Another
    /// overlay of the same object does not count.
    pub fn switched_off(&self, role: Role, all: &[&Install]) -> Option<&Node> {
        let name = |install: &Install| install.object.as_ref().map(|it| it.name().to_string());
        let is_supplied =
            all.iter().any(|other| name(other) != name(self) && other.running().any(|it| it.role == role));
        self.release.as_ref()?.value(role, "enabled").filter(|it| it.as_bool() == Some(false) && !is_supplied)
    }

    /// The components whose images an unrendered template names. Nothing else is known of them.
    pub fn from_template(text: &str) -> Option<Install> {
        let runs = |role: &Role| {
            let image = format!("vpa-{}", role.name());
            text.lines().any(|line| line.contains("image:") && line.contains(&image))
        };
        let hidden = |role| Component {
            role,
            version: None,
            enabled: None,
            replicas: None,
            replica_count: None,
            flags: Vec::new(),
            hides_flags: true,
            elects_by_values: None,
        };
        let components: Vec<_> = Role::ALL.into_iter().filter(runs).map(hidden).collect();
        (!components.is_empty()).then_some(Install { object: None, release: None, components })
    }

    /// A Deployment that runs one of the three images.
    pub fn from_deployment(object: &Object) -> Option<Install> {
        let workload = (object.kind == Kind::Workload).then(|| Workload::new(object))?;
        let component = workload.containers().find_map(|container| {
            let image = container.0.get("image")?.text()?.split('@').next()?.rsplit('/').next()?;
            let (name, tag) = image.split_once(':').unwrap_or((image, ""));
            let name = name.strip_prefix("vpa-")?.trim_end_matches("-amd64").trim_end_matches("-arm64");
            let role = Role::ALL.into_iter().find(|role| role.name() == name)?;
            let (flags, hides_flags) = Flag::from_arguments(
                container.0.items_at("command").iter().chain(container.0.items_at("args")),
            );
            Some(Component {
                role,
                version: version_of_tag(tag),
                enabled: Some(true),
                replicas: workload.replicas().cloned(),
                replica_count: workload.replicas().map_or(Some(1), Node::as_int),
                flags,
                hides_flags: hides_flags || object.uncertain,
                elects_by_values: Some(false),
            })
        })?;
        Some(Install { object: Some(object.clone()), release: None, components: vec![component] })
    }
}

pub(super) fn version_of_tag(tag: &str) -> Option<Version> {
    tag.split(['-', '+', '@']).next()?.parse().ok().map(Version::without_patch)
}

impl Component {
    /// The last use of a flag, which is the one that counts.
    pub fn flag(&self, name: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.name == name)
    }

    /// A flag's value or its default; `None` if that is unknown.
    pub fn setting<'a>(&'a self, name: &str, default: &'a str) -> Option<&'a str> {
        self.flag(name).map_or((!self.hides_flags).then_some(default), |flag| flag.value.as_deref())
    }

    /// Every `--feature-gates`, since that flag adds up.
    pub fn gates(&self) -> Option<String> {
        self.setting("feature-gates", "")?;
        let values =
            self.flags.iter().filter(|flag| flag.name == "feature-gates").map(|flag| flag.value.as_deref());
        Some(values.collect::<Option<Vec<_>>>()?.join(","))
    }
}

impl Flag {
    /// Reads `--name=value`, `--name value` and `--name`; also says whether some are unknown.
    pub fn from_arguments<'a>(arguments: impl Iterator<Item = &'a Node>) -> (Vec<Flag>, bool) {
        let (mut flags, mut hides_flags) = (Vec::new(), false);
        let mut arguments = arguments.peekable();
        while let Some(argument) = arguments.next() {
            let Some(text) = argument.text().filter(|text| text.starts_with('-')) else {
                hides_flags |= argument.unknown;
                continue;
            };
            // What follows is a shell's script.
            if matches!(text, "-c" | "-ec") {
                return (flags, true);
            }
            let (name, inline) =
                text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let next = arguments.next_if(|next| {
                inline.is_none()
                    && !next.text().is_some_and(|it| it.starts_with('-') && it.parse::<f64>().is_err())
            });
            let value = next
                .map_or(Some(inline.unwrap_or("true").into()), |next| next.scalar_text().map(String::from));
            let node = next.unwrap_or(argument);
            if argument.unknown && name.contains(['$', '{']) {
                hides_flags = true;
            } else {
                flags.push(Flag::new(name, value.filter(|_| !node.unknown), node));
            }
        }
        (flags, hides_flags)
    }

    /// The components take `_` for `-` in a name.
    pub fn new(name: &str, value: Option<String>, node: &Node) -> Flag {
        Flag { name: name.trim_start_matches('-').replace('_', "-"), value, node: node.clone() }
    }
}
