//! The VPA's own components, and the flags that they run with.

use crate::config::Version;
use crate::yaml::Node;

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
    /// One dash starts short flags, of which `-v` is the only one.
    pub has_one_dash: bool,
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
        if self == Role::Admission {
            "admissionController"
        } else {
            self.name()
        }
    }
}

/// The flags that are true or false. They never take the next argument as their value.
const SWITCHES: &str = "add-dir-header alsologtostderr cpu-integer-post-processor-enabled humanize-memory
    in-place-skip-disruption-budget leader-elect legacy-stderr-threshold-behavior logtostderr memory-saver
    one-output profiling prometheus-insecure register-by-url register-webhook reload-cert skip-headers
    skip-log-headers use-admission-controller-status use-external-metrics webhook-failure-policy-fail";

pub fn is_switch(name: &str) -> bool {
    SWITCHES.split_whitespace().any(|it| it == name)
}

pub fn version_of_tag(tag: &str) -> Option<Version> {
    tag.split(['-', '+', '@'])
        .next()?
        .parse()
        .ok()
        .map(Version::without_patch)
}

impl Component {
    /// One of which nothing more is known.
    pub fn hidden(role: Role) -> Component {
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

    /// The last use of a flag, which is the one that counts.
    pub fn flag(&self, name: &str) -> Option<&Flag> {
        self.flags.iter().rfind(|flag| flag.name == name)
    }

    /// A flag's value or its default; `None` if that is unknown.
    pub fn setting<'a>(&'a self, name: &str, default: &'a str) -> Option<&'a str> {
        self.flag(name)
            .map_or((!self.hides_flags).then_some(default), |flag| {
                flag.value.as_deref()
            })
    }

    /// Every `--feature-gates`, since that flag adds up.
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
            let verbosity = text
                .strip_prefix("-v")
                .filter(|it| it.parse::<u8>().is_ok())
                .map(|it| ("-v", it));
            let (name, inline) = verbosity
                .or(text.split_once('='))
                .map_or((text, None), |(name, value)| (name, Some(value)));
            let next = arguments.next_if(|next| {
                inline.is_none()
                    && !is_switch(name.trim_start_matches('-'))
                    && !next
                        .text()
                        .is_some_and(|it| it.starts_with('-') && it.parse::<f64>().is_err())
            });
            let value = next.map_or(Some(inline.unwrap_or("true").into()), |next| {
                next.scalar_text().map(String::from)
            });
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

    /// The components take `_` for `-` in a name.
    pub fn new(name: &str, value: Option<String>, node: &Node) -> Flag {
        Flag {
            name: name.trim_start_matches('-').replace('_', "-"),
            value,
            node: node.clone(),
            has_one_dash: false,
        }
    }
}
