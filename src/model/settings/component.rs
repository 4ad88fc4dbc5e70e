//! Describes the VPA's three components, and parses the flags that they run with.

use crate::config::Version;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentRole {
    Recommender,
    Updater,
    Admission,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub role: ComponentRole,
    pub version: Option<Version>,
    pub enabled: Option<bool>,
    /// The node that sets the replica count, or `None` if the default holds.
    pub replicas: Option<Node>,
    pub replica_count: Option<i64>,
    pub flags: Vec<Flag>,
    /// The component may have more flags, which vpalint cannot see.
    pub hides_flags: bool,
    /// Tells whether the chart's own values turn leader election on. It is `Some(false)` if the
    /// chart has no such values.
    pub elects_by_values: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Flag {
    pub name: String,
    /// The value is `None` if it is a placeholder.
    pub value: Option<String>,
    pub node: Node,
    /// The flag is written with one dash by mistake. One dash starts a short flag, and `-v` is the
    /// only short flag.
    pub has_one_dash: bool,
}

impl ComponentRole {
    pub const ALL: [ComponentRole; 3] = [
        ComponentRole::Recommender,
        ComponentRole::Updater,
        ComponentRole::Admission,
    ];

    pub fn name(self) -> &'static str {
        match self {
            ComponentRole::Recommender => "recommender",
            ComponentRole::Updater => "updater",
            ComponentRole::Admission => "admission-controller",
        }
    }

    pub fn values_key(self) -> &'static str {
        if self == ComponentRole::Admission {
            "admissionController"
        } else {
            self.name()
        }
    }
}

/// These flags are either true or false. They never take the next argument as their value.
const SWITCHES: &str = "add-dir-header alsologtostderr cpu-integer-post-processor-enabled humanize-memory
    in-place-skip-disruption-budget leader-elect legacy-stderr-threshold-behavior logtostderr memory-saver
    one-output profiling prometheus-insecure register-by-url register-webhook reload-cert skip-headers
    skip-log-headers use-admission-controller-status use-external-metrics webhook-failure-policy-fail";

pub fn is_switch(name: &str) -> bool {
    SWITCHES.split_whitespace().any(|switch| switch == name)
}

pub fn version_of_tag(tag: &str) -> Option<Version> {
    tag.split(['-', '+', '@'])
        .next()?
        .parse()
        .ok()
        .map(Version::without_patch)
}

impl Component {
    /// Makes a component of which only the role is known.
    pub fn hidden(role: ComponentRole) -> Component {
        Component {
            role,
            version: None,
            enabled: None,
            replicas: None,
            replica_count: None,
            flags: Vec::new(),
            hides_flags: true,
            elects_by_values: None,
        }
    }

    /// Gives the last use of a flag, which is the one that counts.
    pub fn flag(&self, name: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.name == name)
    }

    /// Gives a flag's value, or `default` if the flag is not set. Gives `None` if the value is
    /// unknown.
    pub fn setting<'a>(&'a self, name: &str, default: &'a str) -> Option<&'a str> {
        match self.flag(name) {
            Some(flag) => flag.value.as_deref(),
            None if self.hides_flags => None,
            None => Some(default),
        }
    }

    /// Joins the values of every `--feature-gates`, because the uses of that flag add up. Gives
    /// `None` if they are unknown.
    pub fn gates(&self) -> Option<String> {
        self.setting("feature-gates", "")?;
        let values = self
            .flags
            .iter()
            .filter(|flag| flag.name == "feature-gates")
            .map(|flag| flag.value.as_deref());
        Some(values.collect::<Option<Vec<_>>>()?.join(","))
    }
}

impl Flag {
    /// Parses the forms `--name=value`, `--name value` and `--name`. It also tells whether some
    /// flags are unknown.
    pub fn from_arguments<'a>(arguments: impl Iterator<Item = &'a Node>) -> (Vec<Flag>, bool) {
        let mut flags = Vec::new();
        let mut hides_flags = false;
        let mut arguments = arguments.peekable();
        while let Some(argument) = arguments.next() {
            let Some(text) = argument.text().filter(|text| text.starts_with('-')) else {
                hides_flags |= argument.unknown;
                continue;
            };
            // The arguments that follow are a shell script, whose flags are not read.
            if matches!(text, "-c" | "-ec") {
                return (flags, true);
            }
            let verbosity = text
                .strip_prefix("-v")
                .filter(|level| level.parse::<u8>().is_ok())
                .map(|level| ("-v", level));
            let (name, inline) = match verbosity.or(text.split_once('=')) {
                Some((name, value)) => (name, Some(value)),
                None => (text, None),
            };
            let next = arguments.next_if(|next| {
                inline.is_none()
                    && !is_switch(name.trim_start_matches('-'))
                    && !next
                        .text()
                        .is_some_and(|word| word.starts_with('-') && word.parse::<f64>().is_err())
            });
            let value = match next {
                Some(next) => next.scalar_text().map(String::from),
                None => Some(inline.unwrap_or("true").into()),
            };
            let node = next.unwrap_or(argument);
            if argument.unknown && name.contains(['$', '{']) {
                hides_flags = true;
            } else {
                let has_one_dash = !name.starts_with("--") && name != "-v";
                flags.push(Flag {
                    has_one_dash,
                    ..Flag::new(name, value.filter(|_| !node.unknown), node)
                });
            }
        }
        (flags, hides_flags)
    }

    /// Makes a flag with its name in the standard spelling. The components accept `_` for `-` in a
    /// name.
    pub fn new(name: &str, value: Option<String>, node: &Node) -> Flag {
        Flag {
            name: name.trim_start_matches('-').replace('_', "-"),
            value,
            node: node.clone(),
            has_one_dash: false,
        }
    }
}
