//! Follows one simple command: a builtin, a function, `helm`, or a program that wraps `helm`.

use shuck_ast::SimpleCommand;

use super::state::{Flow, Shell, Slot};
use crate::deploy::sources::command_lines::helm_command::{Argument, HelmCommand};
use crate::deploy::sources::command_lines::invocation::Invocation;
use crate::deploy::sources::command_lines::places::last_name;
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

/// The programs that run the command which their arguments hold.
const WRAPPERS: [&str; 30] = [
    "asdf",
    "aws-vault",
    "bundle",
    "chamber",
    "command",
    "devbox",
    "direnv",
    "doas",
    "docker",
    "doppler",
    "env",
    "exec",
    "go",
    "k0s",
    "kubectl",
    "microk8s",
    "minikube",
    "mise",
    "nice",
    "nix",
    "nohup",
    "op",
    "podman",
    "retry",
    "run",
    "stdbuf",
    "sudo",
    "time",
    "timeout",
    "xargs",
];

impl Shell<'_> {
    pub(super) fn run_simple(&mut self, command: &SimpleCommand) -> Truth {
        let mut arguments = Vec::new();
        for word in [&command.name].into_iter().chain(&command.args) {
            let span = self.span(word.span);
            arguments.extend(
                self.fields(word)
                    .into_iter()
                    .map(|text| Argument { text, span }),
            );
        }
        if arguments.first().is_none_or(|name| name.text.is_empty()) {
            for assignment in &command.assignments {
                self.assign(assignment);
            }
            return self.status_of(&[self.source(command.span)]);
        }
        if command.assignments.is_empty() {
            return self.run_arguments(&arguments);
        }
        let before = self.snapshot();
        for assignment in &command.assignments {
            self.assign(assignment);
        }
        let status = self.run_arguments(&arguments);
        for assignment in &command.assignments {
            let slot = Slot::Variable(assignment.target.name.to_string());
            match before.slots.get(&slot) {
                Some(items) => self.state.slots.insert(slot, items.clone()),
                None => self.state.slots.remove(&slot),
            };
        }
        status
    }

    fn run_arguments(&mut self, arguments: &[Argument]) -> Truth {
        let words: Vec<TracedText> = arguments.iter().map(|word| word.text.clone()).collect();
        let span = arguments[0].span;
        let program = words[0].as_str();
        // A function named `helm` mostly runs the real one in a container.
        let is_helm = self.is_helm(&words[0]);
        if let Some(function) = self.functions.get(program).cloned()
            && program != "helm"
        {
            self.called.insert(program.into());
            return self.call(&function, words[1..].to_vec(), span);
        }
        if let Some(status) = self.run_builtin(&words, span) {
            return status;
        }
        if is_helm {
            self.run_helm(arguments);
        } else {
            self.run_program(arguments, &words);
        }
        self.print(&words, span);
        self.status_of(&words)
    }

    fn run_builtin(&mut self, words: &[TracedText], span: Span) -> Option<Truth> {
        let rest = &words[1..];
        let mut operands = rest.iter().filter(|word| !word.as_str().starts_with('-'));
        match words[0].as_str() {
            "[" => return Some(self.test(&rest[..rest.len().saturating_sub(1)])),
            "test" => return Some(self.test(rest)),
            "false" => return Some(Truth::Known(false)),
            ":" | "true" | "trap" | "shopt" => {}
            "cd" | "pushd" => {
                let mut stack = self.items("DIRSTACK", span);
                let here = self.variable("PWD", span);
                let earlier = self.variable("OLDPWD", span);
                match operands.next() {
                    Some(path) => self.change_directory(path),
                    None => self.set_variable("PWD", earlier),
                }
                self.set_variable("OLDPWD", here.clone());
                if words[0].as_str() == "pushd" {
                    stack.push(here);
                    self.set(Slot::Variable("DIRSTACK".into()), stack);
                }
            }
            "popd" => {
                let mut stack = self.items("DIRSTACK", span);
                self.set_variable("PWD", stack.pop()?);
                self.set(Slot::Variable("DIRSTACK".into()), stack);
            }
            "shift" => {
                let count = operands
                    .next()
                    .and_then(|count| count.as_str().parse().ok());
                let shifted = self.shifted(count.unwrap_or(1), span);
                self.set(Slot::Variable("@".into()), shifted);
            }
            "set" => match rest.first().map(TracedText::as_str) {
                Some("--") => self.set(Slot::Variable("@".into()), rest[1..].to_vec()),
                Some("+e") => self.is_lenient = true,
                Some("-e") => self.is_lenient = false,
                _ => {}
            },
            "unset" => {
                for name in operands {
                    self.set(Slot::Variable(name.as_str().into()), Vec::new());
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" | "let" => {
                for word in operands {
                    let name = word.as_str().split(['=', '+']).next().unwrap_or_default();
                    let value = self.unknowns.outside(name, span);
                    self.set_variable(name, value);
                }
                return Some(self.unknowns.condition(words));
            }
            "eval" => self.run_text(&TracedText::join(rest, " ", span)),
            "source" | "." => self.run_sourced(operands.next()?, span),
            _ => return None,
        }
        Some(Truth::Known(true))
    }

    fn run_sourced(&mut self, path: &TracedText, span: Span) {
        let absolute = self.absolute(path.as_str());
        // A file of settings, such as `.env`, differs from machine to machine and holds passwords.
        let is_script = absolute.ends_with(".sh") || absolute.ends_with(".bash");
        let Some(id) = is_script
            .then(|| self.context.places.load(&absolute))
            .flatten()
        else {
            return self.forget_numbers(span);
        };
        if self.callers.contains(&span) {
            return;
        }
        self.sources.push(id);
        self.callers.push(span);
        let outer = self.variable("BASH_SOURCE", span);
        self.set_variable("BASH_SOURCE", TracedText::computed(&absolute, span));
        self.run_text(&self.context.whole_file(id));
        self.set_variable("BASH_SOURCE", outer);
        self.callers.pop();
        if self.state.flow == Flow::Return {
            self.state.flow = Flow::Next;
        }
    }

    fn run_program(&mut self, arguments: &[Argument], words: &[TracedText]) {
        let span = arguments[0].span;
        let name = last_name(&words[0]);
        let rest = &words[1..];
        let has = |test: fn(&str) -> bool| rest.iter().any(|word| test(word.as_str()));
        let edits_in_place = |flag: &str| {
            matches!(flag, "--inplace" | "--in-place" | "-pi" | "-ri" | "-Ei")
                || flag.starts_with("-i")
        };
        match name.as_str() {
            "sed" | "gsed" | "yq" | "perl" if has(edits_in_place) => {
                for path in rest.iter().filter(|word| !word.as_str().starts_with('-')) {
                    let edited = self.unknowns.outside(&format!("edit {}", span.start), span);
                    self.write(path, edited, false, span);
                }
            }
            "cp" | "mv" => {
                if let [.., from, to] = rest {
                    let content = self.content(from, span);
                    self.write(to, content, false, span);
                }
            }
            "tee" => {
                if let Some((path, input)) = rest.last().zip(self.input.clone()) {
                    self.write(path, input, has(|flag| flag == "-a"), span);
                }
            }
            "sh" | "bash" | "ssh" | "su" => {
                let is_script = |word: &&TracedText| word.as_str().contains("helm ");
                let input = self.input.clone();
                match rest.iter().chain(&input).find(is_script) {
                    Some(script) => self.in_subshell(|shell| shell.run_text(script)),
                    None => self.run_wrapped(arguments),
                }
            }
            // A program whose name is unknown is often `sudo` or nothing.
            program if WRAPPERS.contains(&program) || name.is_mark() => self.run_wrapped(arguments),
            _ => {}
        }
    }

    fn run_wrapped(&mut self, arguments: &[Argument]) {
        let starts_command = |pair: &[Argument]| {
            let is_shell = matches!(pair[0].as_str(), "sh" | "bash") && pair[1].as_str() == "-c";
            is_shell || (self.is_helm(&pair[0].text) && !self.is_helm(&pair[1].text))
        };
        let Some(position) = arguments[1..].windows(2).position(starts_command) else {
            return;
        };
        let mut wrapped = arguments[position + 1..].to_vec();
        if arguments[0].as_str() == "xargs" {
            let span = arguments[0].span;
            let text = self.unknowns.outside("@", span);
            wrapped.push(Argument { text, span });
        }
        self.nested(|shell| shell.run_arguments(&wrapped));
    }

    /// Accepts `helm`, `helm3`, `bin/helm-v4`, the image `alpine/helm:3`, and `$HELM_BIN`.
    fn is_helm(&self, program: &TracedText) -> bool {
        let name = last_name(program);
        if name.is_mark() {
            let variable = self.unknowns.name_of(name.as_str()).to_lowercase();
            let mut words = variable.split(|letter: char| !letter.is_alphabetic());
            return words.any(|word| word == "helm");
        }
        let Some(suffix) = name.as_str().strip_prefix("helm") else {
            return false;
        };
        let version = suffix.trim_start_matches(['-', 'v']);
        matches!(suffix, "" | ".exe")
            || version.starts_with(|letter: char| letter.is_ascii_digit() || ":_".contains(letter))
    }

    fn run_helm(&mut self, arguments: &[Argument]) {
        let span = arguments[0].span;
        let mut command = HelmCommand::new(&arguments[1..]);
        if let Some((name, url)) = command.added_repository() {
            self.repositories.push((name.into(), url.into()));
        }
        let asks_for_help = |word: &Argument| matches!(word.as_str(), "--help" | "-h");
        // A test may give values that are meant to fail, or that only show one template's output.
        let is_test = command.is_dry && (self.is_examined || self.is_lenient);
        if !command.makes_release() || is_test || arguments.iter().any(asks_for_help) {
            return;
        }
        let stated = |slot| self.text_in(&slot).map(|text| Argument { text, span });
        command.namespace =
            (command.namespace).or_else(|| stated(Slot::Environment("HELM_NAMESPACE".into())));
        let mut invocation = Invocation {
            span,
            callers: self.callers.clone(),
            arguments: arguments[1..].to_vec(),
            command,
            directory: self.variable("PWD", span),
            checkout: self.checkout.clone(),
            written: Default::default(),
            changed_defaults: Vec::new(),
            sources: self.sources.clone(),
            is_uncalled: self.is_uncalled,
            open_stage: self.open_stage.clone(),
        };
        for file in &invocation.command.values_files {
            let path = invocation.absolute(file.as_str());
            let text = if path == "-" {
                Some((self.input.clone()).unwrap_or_else(|| self.unknowns.outside("-", file.span)))
            } else {
                let slot = Slot::File(self.absolute(file.as_str()));
                self.text_in(&slot)
            };
            invocation.written.extend(text.map(|text| (path, text)));
        }
        for (slot, items) in &self.state.slots {
            if let Slot::File(path) = slot
                && path.ends_with("/values.yaml")
            {
                let changed_at = items.first().and_then(TracedText::span).unwrap_or(span);
                let path = invocation.absolute(path);
                invocation.changed_defaults.push((path, changed_at));
            }
        }
        self.context
            .spend(arguments.len() + self.state.slots.len() / 8);
        self.invocations.push(invocation);
    }
}
