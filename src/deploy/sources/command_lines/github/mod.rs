//! Reads the steps of GitHub's workflows and composite actions.

mod expression;

use std::path::Path;

use super::matrix::{self, Row};
use super::mentions::names_helm;
use super::places::{TOP, absolute};
use super::shell::{Context, Shell};
use super::unknowns::Truth;
use super::variants::Found;
use crate::deploy::sources::installation::not_followed;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::paths;
use crate::yaml::Node;
use expression::Scope;

/// A job or a step that uses a reusable workflow or an action of the same repository.
struct Call<'a> {
    workflow: &'a Node,
    job: &'a Node,
    user: &'a Node,
    row: Row,
}

pub fn read<'a>(context: &'a Context<'a>, root: &'a Node, found: &mut Found) {
    let calls = calls_of(context);
    let mut calls: Vec<Option<&Call>> = calls.iter().map(Some).collect();
    let is_started_alone = |event: &Node| event.key != "workflow_call";
    if calls.is_empty() || events(root).any(is_started_alone) {
        calls.push(None);
    }
    for job in root.entries_at("jobs").chain(root.entry("runs")) {
        if !any_text(job, &names_helm) {
            continue;
        }
        for &call in &calls {
            for row in rows(context, job) {
                let mut labels = call.map_or(Vec::new(), |call| matrix::labels(&call.row));
                labels.extend(matrix::labels(&row));
                found.add_job(context, &labels, &|shell| {
                    run_job(shell, root, job, &row, call)
                });
            }
        }
    }
}

fn run_job(shell: &mut Shell, workflow: &Node, job: &Node, row: &Row, call: Option<&Call>) {
    let span = shell.context.span;
    shell.set_variable("PWD", TracedText::computed(TOP, span));
    shell.set_environment("GITHUB_WORKSPACE", TracedText::computed(TOP, span));
    let folder = paths::directory_of(shell.context.store.path(span.file));
    shell.set_environment(
        "GITHUB_ACTION_PATH",
        shell.context.places.text_of(folder, span),
    );
    let mut scope = Scope::new(workflow, declared_inputs(workflow), row);
    if let Some(call) = call {
        shell.sources.push(call.user.span.file);
        let outer = Scope::new(call.workflow, declared_inputs(call.workflow), &call.row);
        // An action sees the variables of its caller, and a reusable workflow does not.
        if job.key == "runs" {
            set_environment(shell, &outer, &[call.workflow, call.job, call.user]);
        }
        let given = call.user.entries_at("with");
        let given = given.map(|input| (input.key.to_string(), outer.text(shell, input)));
        scope.given = Some(given.collect());
    }
    if scope.condition(shell, job) == Truth::Known(false) {
        return;
    }
    set_environment(shell, &scope, &[workflow, job]);
    let mut holders = [job, workflow].into_iter();
    let directory = holders.find_map(|holder| holder.at("defaults.run.working-directory"));
    for step in job.items_at("steps").iter().filter(|step| step.is_map()) {
        let truth = scope.condition(shell, step);
        shell.branch(truth, step.head(), &mut |shell, holds| {
            if holds {
                shell.in_subshell(|shell| run_step(shell, &scope, step, directory));
            }
        });
    }
}

fn set_environment(shell: &mut Shell, scope: &Scope, holders: &[&Node]) {
    for variable in holders.iter().flat_map(|holder| holder.entries_at("env")) {
        let value = scope.text(shell, variable);
        shell.set_environment(&variable.key, value);
    }
}

fn run_step(shell: &mut Shell, scope: &Scope, step: &Node, job_directory: Option<&Node>) {
    for variable in step.entries_at("env") {
        let value = scope.text(shell, variable);
        shell.set_variable(&variable.key, value);
    }
    if let Some(uses) = step.get("uses") {
        return use_action(shell, scope, step, uses);
    }
    let Some(script) = step.get("run") else {
        return;
    };
    if let Some(directory) = step.get("working-directory").or(job_directory) {
        let directory = scope.text(shell, directory);
        shell.change_directory(&directory);
    }
    let script = scope.text(shell, script);
    if step
        .str_at("shell")
        .is_some_and(|program| !program.contains("bash") && program != "sh")
    {
        return shell.pass_over(&script, "its step is no shell script");
    }
    shell.is_examined = step.get("continue-on-error").is_some();
    shell.run_text(&script);
}

fn use_action(shell: &mut Shell, scope: &Scope, step: &Node, uses: &Node) {
    let action = uses.text().unwrap_or_default().to_lowercase();
    if action.starts_with("actions/checkout@") {
        if let (Some(path), None) = (step.at("with.path"), step.at("with.repository")) {
            shell.checkout = Some(absolute(TOP, scope.text(shell, path).as_str()));
        }
        return;
    }
    if action.starts_with("./") {
        return;
    }
    let has_input = |word: &str| {
        let mut inputs = step.entries_at("with");
        inputs.any(|input| input.key.to_lowercase().contains(word))
    };
    let is_bake = action.starts_with("azure/k8s-bake");
    let is_install = ["namespace", "release", "value"].into_iter().any(has_input)
        && action.contains("helm")
        && !action.contains("releaser");
    if has_input("chart") && (is_bake || is_install) {
        shell
            .unread
            .push(not_followed(uses.span, "an action installs it"));
    }
    // Many actions run a script that they are given, in a container or on another machine.
    for key in ["run", "script", "command", "exec", "inlineScript"] {
        if let Some(input) = step.get("with").and_then(|inputs| inputs.entry(key)) {
            let script = scope.text(shell, input);
            if script.as_str().contains("helm ") && !action.starts_with("actions/github-script") {
                shell.run_text(&script);
            }
        }
    }
}

/// YAML reads the key `on` as `true`.
fn events(workflow: &Node) -> impl Iterator<Item = &Node> {
    let events = workflow.entry("on").or(workflow.entry("true"));
    events.map_or(&[][..], Node::children).iter()
}

fn declared_inputs(workflow: &Node) -> Vec<&Node> {
    let holders = events(workflow).chain([workflow]);
    holders
        .flat_map(|holder| holder.entries_at("inputs"))
        .collect()
}

fn any_text(node: &Node, test: &dyn Fn(&str) -> bool) -> bool {
    node.text().is_some_and(test) || node.children().iter().any(|child| any_text(child, test))
}

/// Expands a job's matrix. An entry of `include` adds to each row that it does not contradict, or
/// else is a row of its own.
fn rows(context: &Context, job: &Node) -> Vec<Row> {
    let Some(matrix) = job.at("strategy.matrix").filter(|matrix| matrix.is_map()) else {
        return vec![Row::new()];
    };
    let is_axis = |entry: &&Node| entry.key != "include" && entry.key != "exclude";
    let axes = matrix.entries().filter(is_axis).count();
    let mut rows = matrix::product(context, matrix.entries().filter(is_axis));
    matrix::exclude(&mut rows, matrix);
    rows.retain(|row| !row.is_empty());
    let combinations = rows.len();
    for included in matrix
        .items_at("include")
        .iter()
        .filter(|entry| entry.is_map())
    {
        let mut is_added = false;
        for row in &mut rows[..combinations] {
            let agrees = |value: &Node| {
                matrix::value_in(&row[..axes], &value.key)
                    .is_none_or(|own| matrix::is_part_of(value, own))
            };
            if context.spend(1) && included.entries().all(agrees) {
                is_added = true;
                for value in included.entries() {
                    match row.iter().position(|own| own.key == value.key) {
                        Some(position) if position < axes => {}
                        Some(position) => row[position] = value.clone(),
                        None => row.push(value.clone()),
                    }
                }
            }
        }
        if !is_added {
            rows.push(included.entries().cloned().collect());
        }
    }
    if rows.is_empty() {
        rows.push(Row::new());
    }
    rows
}

/// Finds where the repository's workflows use the file that is being read.
fn calls_of<'a>(context: &Context<'a>) -> Vec<Call<'a>> {
    let Context { store, places, .. } = context;
    let own = &store.file(context.span.file).source;
    let is_action = own.path.file_stem().is_some_and(|stem| stem == "action");
    if !is_action && !own.text.contains("workflow_call") {
        return Vec::new();
    }
    let target = if is_action {
        paths::directory_of(&own.path)
    } else {
        &own.path
    };
    let is_use = |user: &&Node| {
        let path = user.str_at("uses").filter(|path| path.starts_with("./"));
        path.is_some_and(|path| paths::resolve(places.top, Path::new(path)) == target)
    };
    let folder = places.top.join(".github/workflows");
    let mut names = store.file_system().list(&folder).unwrap_or_default();
    names.sort_by(|one, other| one.0.cmp(&other.0));
    let mut calls = Vec::new();
    for (name, _) in names {
        let Ok(id) = store.load(&folder.join(name), &own.path) else {
            continue;
        };
        let file = store.file(id);
        let Some(workflow) = file
            .source
            .text
            .contains("./")
            .then(|| file.root())
            .flatten()
        else {
            continue;
        };
        for job in workflow.entries_at("jobs") {
            for user in [job]
                .into_iter()
                .chain(job.items_at("steps"))
                .filter(is_use)
            {
                let call = |row| Call {
                    workflow,
                    job,
                    user,
                    row,
                };
                calls.extend(rows(context, job).into_iter().map(call));
            }
        }
    }
    calls
}
