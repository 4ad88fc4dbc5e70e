//! Reports the calls of `helm` in a language that vpalint does not follow, such as PowerShell or a
//! Jenkinsfile, and reads each call that stands on its own.
//!
//! The text around a call is not read, so every variable is unknown and the release is a guess.

use std::ops::Range;

use super::mentions::installing_lines;
use super::shell::{Context, Shell};
use super::variants::Found;
use crate::deploy::sources::installation::not_followed;
use crate::deploy::sources::traced_text::TracedText;
use crate::load::declarations::uncommented;
use crate::source::Span;
use crate::yaml::Node;

/// What may stand before a call on its line, each with the quote that then ends the call.
const OPENERS: [(&str, &str); 12] = [
    ("", ""),
    ("@", ""),
    ("&", ""),
    ("sudo", ""),
    ("sh '", "'"),
    ("sh('", "'"),
    ("sh \"", "\""),
    ("sh(\"", "\""),
    ("sh '''", "'''"),
    ("sh('''", "'''"),
    ("sh \"\"\"", "\"\"\""),
    ("sh(\"\"\"", "\"\"\""),
];

/// The brackets of an expression that the tool fills in before the shell sees the command.
const EXPRESSIONS: [[&str; 2]; 4] = [["${{", "}}"], ["{{", "}}"], ["${", "}"], ["$(", ")"]];

/// The keys under which CI systems, Ansible and a pod hold their commands.
#[rustfmt::skip]
const SCRIPT_KEYS: [&str; 16] = [
    "script", "scripts", "run", "cmd", "cmds", "command", "commands", "args",
    "shell", "sh", "bash", "pwsh", "powershell", "inlineScript", "ansible.builtin.shell",
    "ansible.builtin.command",
];

/// The words with which a pipeline has a ready-made step run Helm: the task of Azure Pipelines, and
/// the builder of Cloud Build.
pub const HELM_STEPS: [&str; 3] = ["HelmDeploy@", "$PROJECT_ID/helm", "${PROJECT_ID}/helm"];

/// The most bytes of one call, with its continued lines.
const LONGEST_CALL: usize = 8192;

/// Reads a program's text, or one script of a YAML file. `tool` names the language.
pub fn read_text<'a>(context: &'a Context<'a>, text: &TracedText, tool: &str, found: &mut Found) {
    for words in installing_lines(text.as_str()) {
        let Some(span) = text.slice(words.clone()).span() else {
            continue;
        };
        found.unread.push(not_followed(span, tool));
        if let Some(call) = extent_of_call(text.as_str(), words.start) {
            let call = text.slice(call);
            let mut own = Found::default();
            own.add_job(context, &[], &|shell| {
                let command = as_shell(shell, &call, span);
                shell.run_text(&command);
            });
            found.guesses.append(&mut own.variants);
        }
    }
}

/// Reads the scripts of a YAML file. With `is_script`, any string below `node` may be one.
pub fn read_yaml<'a>(
    context: &'a Context<'a>,
    node: &Node,
    is_script: bool,
    tool: &str,
    found: &mut Found,
) {
    if node.text().is_some_and(|text| text.contains("helm")) && is_script {
        let script = TracedText::of_scalar(context.store, node);
        if context.spend_on(&script) {
            read_text(context, &script, tool, found);
        }
    }
    for child in node.children() {
        let key = child.key.as_str();
        if !key.to_lowercase().ends_with("name") && key != "description" {
            let is_script = is_script || SCRIPT_KEYS.contains(&key);
            read_yaml(context, child, is_script, tool, found);
        }
    }
}

pub fn report_ready_made_steps(context: &Context, found: &mut Found) {
    let id = context.span.file;
    for word in HELM_STEPS {
        for step in uncommented(&context.store.file(id).source.text, word) {
            let why = "a step of a pipeline runs Helm";
            found.unread.push(not_followed(Span::new(id, step), why));
        }
    }
}

/// Finds where the call at `start` ends. Gives `None` if it is only a part of an expression, to
/// which the program may add flags.
fn extent_of_call(text: &str, start: usize) -> Option<Range<usize>> {
    let before = &text[text.floor_char_boundary(start.saturating_sub(LONGEST_CALL))..start];
    let opener = before.rsplit('\n').next()?.trim();
    let (_, quote) = OPENERS.iter().find(|(known, _)| *known == opener)?;
    let mut end = start;
    for line in text[start..text.floor_char_boundary(start + LONGEST_CALL)].split_inclusive('\n') {
        end += line.len();
        if !line.trim_end().ends_with(['\\', '`', '^']) {
            break;
        }
    }
    let whole = text[start..end].trim_end();
    let call = match whole.split_once(quote).filter(|_| !quote.is_empty()) {
        Some((call, rest)) if rest.trim_matches([')', ';', ' ', '}']).is_empty() => call,
        None if quote.is_empty() => whole,
        _ => return None,
    };
    // Each language has its own escapes, so a call with one may mean something else to the shell.
    let has_escape = ["\\\"", "\\'", "\\$", "`\"", "`$"]
        .iter()
        .any(|escape| call.contains(escape));
    (!has_escape && end - start < LONGEST_CALL).then_some(start..start + call.len())
}

/// Writes a call as one line of a shell script.
fn as_shell(shell: &mut Shell, call: &TracedText, span: Span) -> TracedText {
    let mut lines = call.split("\n");
    for line in &mut lines {
        *line = line.narrow(line.as_str().trim_end().trim_end_matches(['\\', '`', '^']));
    }
    let mut command = TracedText::join(&lines, " ", span);
    for brackets in EXPRESSIONS {
        command = command.fill_in(brackets, |name, span| {
            shell.unknowns.outside(name.as_str(), span)
        });
    }
    // On Windows a backslash separates folders. In `a\.b` it keeps a dot in a key.
    let mut pieces = command.split("\\").into_iter();
    let mut portable = pieces.next().unwrap_or_default();
    for piece in pieces {
        let is_folder = piece.as_str().starts_with("..") || !piece.as_str().starts_with(['.', ',']);
        portable.push_str(if is_folder { "/" } else { "\\" }, span);
        portable.push(&piece);
    }
    portable
}
