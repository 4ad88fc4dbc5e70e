//! Reads the tasks of a Taskfile.

use std::collections::BTreeMap;

use super::places::START;
use super::shell::{Context, Shell};
use super::variants::Found;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::{Span, paths};
use crate::yaml::Node;

type Variables = BTreeMap<String, TracedText>;

pub fn read<'a>(context: &'a Context<'a>, root: &Node, found: &mut Found) {
    let calls = root.entries_at("tasks").flat_map(steps);
    let called: Vec<&str> = calls.filter_map(|call| call.str_at("task")).collect();
    for task in root
        .entries_at("tasks")
        .take_while(|_| context.spend(called.len()))
    {
        found.add_job(context, &[], &|shell| {
            shell.is_uncalled = called.contains(&task.key.as_str());
            let mut variables = Variables::new();
            let folder = paths::directory_of(context.store.path(context.span.file));
            variables.insert(
                "TASKFILE_DIR".into(),
                context.places.text_of(folder, context.span),
            );
            for name in ["ROOT_DIR", "USER_WORKING_DIR"] {
                variables.insert(name.into(), TracedText::computed(START, context.span));
            }
            add_variables(shell, root, &mut variables);
            set_environment(shell, root, &variables);
            run_task(shell, root, task, variables);
        });
    }
}

/// Lists the dependencies and the commands of a task, which may be written in a short form.
fn steps(task: &Node) -> Vec<&Node> {
    if task.is_list() {
        return task.children().iter().collect();
    }
    if !task.is_map() {
        return vec![task];
    }
    let dependencies = task.items_at("deps").iter().filter(|entry| entry.is_map());
    dependencies
        .chain(task.items_at("cmds"))
        .chain(task.entry("cmd"))
        .collect()
}

fn run_task(shell: &mut Shell, root: &Node, task: &Node, given: Variables) {
    let mut variables = given.clone();
    add_variables(shell, task, &mut variables);
    for step in steps(task) {
        let Some(list) = step.entry("for") else {
            run_step(shell, root, task, step, &given, &variables);
            continue;
        };
        let items = match list.str_at("var") {
            Some(name) => value_of(shell, name, list.head(), &variables).words(),
            None if list.is_list() => list
                .children()
                .iter()
                .map(|item| text(shell, item, &variables))
                .collect(),
            None => vec![shell.unknowns.outside("ITEM", list.head())],
        };
        for item in items {
            variables.insert(list.str_at("as").unwrap_or("ITEM").into(), item);
            run_step(shell, root, task, step, &given, &variables);
        }
    }
}

/// `given` are the variables that the task was called with, and `variables` include its own.
fn run_step(
    shell: &mut Shell,
    root: &Node,
    task: &Node,
    step: &Node,
    given: &Variables,
    variables: &Variables,
) {
    if !shell.context.spend(variables.len()) {
        return;
    }
    if let Some(name) = step.str_at("task") {
        let callee = root.get("tasks").and_then(|tasks| tasks.entry(name));
        if let Some(callee) = callee.filter(|_| !shell.callers.contains(&step.span)) {
            let mut inner = given.clone();
            for variable in step.entries_at("vars") {
                inner.insert(variable.key.to_string(), value(shell, variable, variables));
            }
            shell.callers.push(step.span);
            shell.nested(|shell| run_task(shell, root, callee, inner));
            shell.callers.pop();
        }
        return;
    }
    shell.in_subshell(|shell| {
        set_environment(shell, task, variables);
        if let Some(directory) = task.entry("dir") {
            let directory = text(shell, directory, variables);
            shell.change_directory(&directory);
        }
        shell.is_examined = step.entry("ignore_error").is_some();
        let script = text(shell, step.entry("cmd").unwrap_or(step), variables);
        shell.run_text(&script);
    });
}

fn add_variables(shell: &mut Shell, holder: &Node, variables: &mut Variables) {
    for variable in holder.entries_at("vars") {
        let value = value(shell, variable, variables);
        variables.insert(variable.key.to_string(), value);
    }
}

fn set_environment(shell: &mut Shell, holder: &Node, variables: &Variables) {
    for variable in holder.entries_at("env") {
        let value = value(shell, variable, variables);
        shell.set_variable(&variable.key, value);
    }
}

fn value(shell: &mut Shell, variable: &Node, variables: &Variables) -> TracedText {
    match variable.entry("sh") {
        Some(script) => {
            let script = text(shell, script, variables);
            shell.output_of_text(&script)
        }
        None if variable.is_collection() => shell.unknowns.outside(&variable.key, variable.head()),
        None => text(shell, variable, variables),
    }
}

fn value_of(shell: &mut Shell, name: &str, span: Span, variables: &Variables) -> TracedText {
    match variables.get(name) {
        Some(value) if shell.context.spend_on(value) => value.clone().shared(),
        _ => shell.variable(name, span),
    }
}

/// Fills in the actions of a Go template. A whole block, such as an `if`, is one unknown value.
fn text(shell: &mut Shell, scalar: &Node, variables: &Variables) -> TracedText {
    let written = TracedText::of_scalar(shell.context.store, scalar);
    shell.context.spend_on(&written);
    let mut filled = TracedText::default();
    let mut depth = 0_usize;
    let mut rest = written.as_str();
    while let Some((before, opened)) = rest.split_once("{{")
        && let Some((action, after)) = opened.split_once("}}")
    {
        let action = written.narrow(action.trim_matches(['-', ' ']));
        let span = action.span().unwrap_or(scalar.span);
        if depth == 0 {
            filled.push(&written.narrow(before));
            let known = action_value(shell, &action, span, variables);
            filled.push(&known.unwrap_or_else(|| shell.unknowns.outside(action.as_str(), span)));
        } else {
            shell.pass_over(
                &written.narrow(before),
                "a template decides whether it runs",
            );
        }
        match action.as_str().split(' ').next() {
            Some("if" | "range" | "with") => depth += 1,
            Some("end") => depth = depth.saturating_sub(1),
            _ => {}
        }
        rest = after;
    }
    filled.push(&written.narrow(rest));
    filled
}

/// Evaluates a variable, with or without a default. Gives `None` for any other action.
fn action_value(
    shell: &mut Shell,
    action: &TracedText,
    span: Span,
    variables: &Variables,
) -> Option<TracedText> {
    let words = action.words();
    let mut operand = |word: &TracedText| match word.as_str().strip_prefix('.') {
        Some(name) => Some(value_of(shell, name, span, variables)),
        None if word.as_str().parse::<i64>().is_ok() => Some(word.clone()),
        None => Some(word.narrow(word.as_str().strip_prefix('"')?.strip_suffix('"')?)),
    };
    let (value, default) = match words.iter().map(TracedText::as_str).collect::<Vec<_>>()[..] {
        [_] => return operand(&words[0]),
        [_, "|", "default", _] => (operand(&words[0])?, operand(&words[3])?),
        ["default", _, _] => (operand(&words[2])?, operand(&words[1])?),
        _ => return None,
    };
    Some(shell.unknowns.or_default(value, default))
}
