//! Reads the jobs of a CircleCI config, with the parameters that its workflows give them.

use std::collections::BTreeMap;

use super::matrix::{self, Row};
use super::places::TOP;
use super::shell::{Context, Shell};
use super::variants::Found;
use crate::deploy::sources::installation::not_followed;
use crate::deploy::sources::traced_text::TracedText;
use crate::yaml::Node;

type Parameters = BTreeMap<String, TracedText>;

pub fn read<'a>(context: &'a Context<'a>, root: &Node, found: &mut Found) {
    for job in root.entries_at("jobs") {
        // Each use has the arguments that a workflow gives, and the labels of its matrix row.
        let mut uses: Vec<(Row, Vec<String>)> = Vec::new();
        let listed = root
            .entries_at("workflows")
            .flat_map(|workflow| workflow.items_at("jobs"));
        for entry in listed.take_while(|_| context.spend(1)) {
            if entry.text() == Some(job.key.as_str()) {
                uses.push(Default::default());
            }
            let Some(arguments) = entry.entry(&job.key) else {
                continue;
            };
            let mut rows = matrix::product(context, arguments.entries_at("matrix.parameters"));
            matrix::exclude(&mut rows, arguments.get("matrix").unwrap_or(arguments));
            for row in rows {
                let labels = matrix::labels(&row);
                uses.push((
                    row.into_iter()
                        .chain(arguments.entries().cloned())
                        .collect(),
                    labels,
                ));
            }
        }
        if uses.is_empty() {
            uses.push(Default::default());
        }
        for (arguments, labels) in uses {
            found.add_job(context, &labels, &|shell| {
                run_job(shell, root, job, &arguments)
            });
        }
    }
}

fn run_job(shell: &mut Shell, root: &Node, job: &Node, arguments: &[Node]) {
    shell.set_variable("PWD", TracedText::computed(TOP, shell.context.span));
    let mut outer = Parameters::new();
    for argument in arguments {
        let value = TracedText::of_scalar(shell.context.store, argument);
        outer.insert(format!("matrix.{}", argument.key), value);
    }
    let parameters = parameters_of(shell, job, arguments, &outer);
    let executor = job
        .str_at("executor")
        .and_then(|name| root.get("executors")?.entry(name));
    for holder in executor.into_iter().chain([job]) {
        for variable in holder.entries_at("environment") {
            let value = text(shell, variable, &parameters);
            shell.set_environment(&variable.key, value);
        }
    }
    run_steps(shell, root, job, &parameters);
}

/// Gives the parameters of a job or a command. `outer` are those of its caller.
fn parameters_of(
    shell: &mut Shell,
    callee: &Node,
    arguments: &[Node],
    outer: &Parameters,
) -> Parameters {
    let mut parameters = Parameters::new();
    for declared in callee.entries_at("parameters") {
        if let Some(value) = matrix::value_in(arguments, &declared.key).or(declared.get("default"))
        {
            parameters.insert(
                format!("parameters.{}", declared.key),
                text(shell, value, outer),
            );
        }
    }
    parameters
}

fn run_steps(shell: &mut Shell, root: &Node, holder: &Node, parameters: &Parameters) {
    for entry in holder.items_at("steps") {
        let step = entry.children().first().unwrap_or(entry);
        let name = if entry.is_map() {
            step.key.as_str()
        } else {
            entry.text().unwrap_or_default()
        };
        let command = root
            .get("commands")
            .and_then(|commands| commands.entry(name));
        shell.nested(|shell| match (name, command) {
            ("run", _) => shell.in_subshell(|shell| run_script(shell, step, parameters)),
            ("when" | "unless", _) if step.is_map() => {
                let test = text(shell, step.get("condition").unwrap_or(step), parameters);
                let truth = if test.known().is_some_and(|known| !known.is_empty()) {
                    shell
                        .unknowns
                        .equals(&test, &TracedText::computed("false", step.head()))
                        .negated()
                } else {
                    shell.unknowns.condition(&[test])
                };
                shell.branch(truth, step.head(), &mut |shell, holds| {
                    if holds == (name == "when") {
                        run_steps(shell, root, step, parameters);
                    }
                });
            }
            (_, Some(command)) if command.is_map() => {
                let inner = parameters_of(shell, command, step.children(), parameters);
                shell.callers.push(step.head());
                run_steps(shell, root, command, &inner);
                shell.callers.pop();
            }
            _ if name.contains("helm") && name.ends_with("chart") => {
                shell
                    .unread
                    .push(not_followed(step.head(), "an orb installs it"));
            }
            _ => {}
        });
    }
}

fn run_script(shell: &mut Shell, step: &Node, parameters: &Parameters) {
    for variable in step.entries_at("environment") {
        let value = text(shell, variable, parameters);
        shell.set_variable(&variable.key, value);
    }
    if let Some(directory) = step.entry("working_directory") {
        let directory = text(shell, directory, parameters);
        shell.change_directory(&directory);
    }
    let script = text(shell, step.entry("command").unwrap_or(step), parameters);
    shell.run_text(&script);
}

/// Fills in each `<< parameters.name >>`. A heredoc is written `\<<`.
fn text(shell: &mut Shell, scalar: &Node, parameters: &Parameters) -> TracedText {
    let written = TracedText::of_scalar(shell.context.store, scalar);
    shell.context.spend_on(&written);
    let mut fill = |name: &TracedText, span| match parameters.get(name.as_str()) {
        Some(value) => value.clone().shared(),
        None => shell.unknowns.outside(name.as_str(), span),
    };
    let pieces = written.split("\\<<");
    let filled: Vec<_> = pieces
        .iter()
        .map(|piece| piece.fill_in(["<<", ">>"], &mut fill))
        .collect();
    TracedText::join(&filled, "<<", scalar.span)
}
