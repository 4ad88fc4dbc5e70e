//! Sorts the arguments of a call of `helm` into its name, its chart and its values.

use crate::deploy::sources::traced_text::TracedText;
use crate::render::helm::Layer;
use crate::source::Span;

/// The flags that take a value and that change nothing in the rendered objects.
const OTHER_FLAGS_WITH_VALUES: [&str; 30] = [
    "-l",
    "-o",
    "--burst-limit",
    "--ca-file",
    "--cert-file",
    "--color",
    "--colour",
    "--content-cache",
    "--description",
    "--history-max",
    "--key-file",
    "--keyring",
    "--kube-apiserver",
    "--kube-as-group",
    "--kube-as-user",
    "--kube-ca-file",
    "--kube-tls-server-name",
    "--kube-token",
    "--kubeconfig",
    "--labels",
    "--output",
    "--output-dir",
    "--password",
    "--post-renderer-args",
    "--qps",
    "--registry-config",
    "--repository-cache",
    "--repository-config",
    "--timeout",
    "--username",
];

/// The subcommands that are followed by a further word, such as a name or a chart.
#[rustfmt::skip]
const SUBCOMMANDS: [&str; 25] = [
    "create", "del", "delete", "dep", "dependency", "diff", "get", "history", "install", "lint",
    "package", "plugin", "pull", "push", "registry", "repo", "rollback", "search", "show",
    "status", "template", "test", "uninstall", "unittest", "upgrade",
];

/// An argument after the shell has expanded it.
#[derive(Clone)]
pub struct Argument {
    pub text: TracedText,
    /// The word of the command that gave it.
    pub span: Span,
}

impl Argument {
    pub fn as_str(&self) -> &str {
        self.text.as_str()
    }

    pub fn with_text(&self, text: TracedText) -> Argument {
        let span = self.span;
        Argument { text, span }
    }
}

#[derive(Clone, Default)]
pub struct HelmCommand {
    /// The arguments that are no flags, from the subcommand on.
    operands: Vec<Argument>,
    pub name: Option<Argument>,
    pub chart: Option<Argument>,
    pub namespace: Option<Argument>,
    pub repository: Option<Argument>,
    pub version: Option<Argument>,
    pub context: Option<Argument>,
    pub post_renderer: Option<Argument>,
    pub kube_version: Option<Argument>,
    pub api_versions: Vec<String>,
    pub values_files: Vec<Argument>,
    pub settings: Vec<(&'static str, Argument)>,
    /// The flag that keeps the values which the release has in the cluster.
    pub reused_values: Option<Span>,
    /// A word that may stand for any further flags.
    pub unknown_flags: Option<Span>,
    pub skips_schema_validation: bool,
    pub skips_crds: bool,
    /// The command only prints the objects.
    pub is_dry: bool,
    /// The command prints only some templates, so it may lack the values for the others.
    pub is_partial: bool,
}

impl HelmCommand {
    /// Takes the arguments after the program's name.
    pub fn new(arguments: &[Argument]) -> HelmCommand {
        let mut command = HelmCommand::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let word = argument.as_str();
            if !word.starts_with('-') {
                command.operands.push(argument.clone());
                continue;
            }
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) if word.starts_with("--") => (flag, Some(value)),
                None if word.starts_with("--") => (word, None),
                _ => match word.split_at_checked(2) {
                    Some((flag, "")) => (flag, None),
                    Some((flag, value)) => (flag, Some(value.trim_start_matches('='))),
                    None => (word, None),
                },
            };
            let attached = attached.map(|value| argument.with_text(argument.text.narrow(value)));
            command.add_flag(flag, argument, attached, &mut rest);
        }
        // The plugin helm-secrets passes its arguments on to Helm.
        if command.subcommand() == "secrets" {
            command.operands.remove(0);
        }
        // Unknown words before the subcommand hold global flags, as in `helm $CONTEXT upgrade`.
        let is_known = |operand: &Argument| !operand.text.is_mark();
        if let Some(position) = command.operands.iter().position(is_known)
            && position > 0
            && SUBCOMMANDS.contains(&command.operands[position].as_str())
        {
            command.unknown_flags = Some(command.operands[0].span);
            command.operands.drain(..position);
        }
        if command.makes_release() {
            command.is_dry |= command.subcommand() == "template";
            command.find_name_and_chart();
        }
        command
    }

    pub fn makes_release(&self) -> bool {
        // Few other subcommands take values, or both a name and a chart. `"$@"` is one word in the
        // script, however many operands it stands for.
        let words = self.operands.chunk_by(|one, next| one.span == next.span);
        let has_parts_of_release =
            !self.values_files.is_empty() || !self.settings.is_empty() || words.count() > 2;
        matches!(self.subcommand(), "install" | "upgrade" | "template")
            || (self.has_unknown_subcommand() && has_parts_of_release)
    }

    pub fn has_unknown_subcommand(&self) -> bool {
        let first = self.operands.first();
        first.is_some_and(|operand| operand.text.is_mark())
    }

    /// Gives the name and the URL if the command is `helm repo add`.
    pub fn added_repository(&self) -> Option<(&str, &str)> {
        match &self.operands[..] {
            [_, add, name, url, ..] if self.subcommand() == "repo" && add.as_str() == "add" => {
                Some((name.as_str(), url.as_str()))
            }
            _ => None,
        }
    }

    /// Lists all that decides which release the command makes. A flag such as `--wait` does not.
    pub fn essentials(&self) -> Vec<String> {
        let named = [
            &self.name,
            &self.chart,
            &self.namespace,
            &self.repository,
            &self.version,
            &self.context,
            &self.post_renderer,
            &self.kube_version,
        ];
        let mut parts = Vec::new();
        for argument in named {
            parts.push(argument.as_ref().map_or("", Argument::as_str).into());
        }
        parts.extend(self.values_files.iter().map(|file| file.as_str().into()));
        parts.push(self.api_versions.join(","));
        for (flag, setting) in &self.settings {
            parts.push(format!("{flag} {}", setting.as_str()));
        }
        let switches = [
            self.reused_values.is_some(),
            self.unknown_flags.is_some(),
            self.skips_schema_validation,
            self.skips_crds,
            self.is_dry,
            self.is_partial,
        ];
        parts.extend(switches.map(|is_on| is_on.to_string()));
        parts
    }

    fn subcommand(&self) -> &str {
        self.operands.first().map_or("", Argument::as_str)
    }

    fn add_flag(
        &mut self,
        flag: &str,
        argument: &Argument,
        attached: Option<Argument>,
        rest: &mut std::slice::Iter<Argument>,
    ) {
        let is_on = !matches!(
            attached.as_ref().map(Argument::as_str),
            Some("false" | "none")
        );
        let value = || attached.or_else(|| rest.next().cloned());
        if let Some(set_flag) = Layer::SET_FLAGS.into_iter().find(|own| *own == flag) {
            self.settings.extend(value().map(|value| (set_flag, value)));
            return;
        }
        match flag {
            "-f" | "--values" => {
                if let Some(list) = value() {
                    let paths = list
                        .text
                        .split(",")
                        .into_iter()
                        .filter(|path| !path.is_empty());
                    self.values_files
                        .extend(paths.map(|path| list.with_text(path)));
                }
            }
            "-n" | "--namespace" => self.namespace = value(),
            "--name" | "--name-template" => self.name = value(),
            "--repo" => self.repository = value(),
            "--version" => self.version = value(),
            "--kube-context" => self.context = value(),
            "--kube-version" => self.kube_version = value(),
            "-a" | "--api-versions" => {
                if let Some(list) = value() {
                    self.api_versions
                        .extend(list.as_str().split(',').map(String::from));
                }
            }
            "--post-renderer" => self.post_renderer = value(),
            "--reuse-values" | "--reset-then-reuse-values" => {
                self.reused_values = is_on.then_some(argument.span);
            }
            "-s" | "--show-only" => self.is_partial = value().is_some(),
            "--skip-schema-validation" => self.skips_schema_validation = is_on,
            "--skip-crds" => self.skips_crds = is_on,
            "--dry-run" => self.is_dry = is_on,
            _ if OTHER_FLAGS_WITH_VALUES.contains(&flag) => {
                value();
            }
            _ if argument.text.narrow(flag).known().is_none() => {
                self.unknown_flags = Some(argument.span);
            }
            _ => {}
        }
    }

    /// Helm takes a name and a chart, so any further operand is an unknown word that holds flags.
    fn find_name_and_chart(&mut self) {
        let mut operands = self.operands[1..].to_vec();
        operands.retain(|operand| !operand.text.is_empty());
        let is_path =
            |operand: &Argument| operand.as_str().contains('/') || operand.as_str() == ".";
        let wanted = if operands.first().is_some_and(is_path) {
            1
        } else {
            2
        };
        while operands.len() > wanted {
            let unknown = operands.iter().rposition(|operand| operand.text.is_mark());
            let removed = operands.remove(unknown.unwrap_or(operands.len() - 1));
            self.unknown_flags = Some(removed.span);
        }
        self.chart = operands.pop();
        self.name = operands.pop().or(self.name.take());
    }
}
