//! Evaluates GitHub's expressions, such as `${{ matrix.stage == 'live' && 'big' || 'small' }}`.

use std::collections::BTreeMap;

use crate::deploy::sources::command_lines::matrix::value_in;
use crate::deploy::sources::command_lines::shell::Shell;
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;
use crate::yaml::Node;

const BRACES: [&str; 2] = ["${{", "}}"];

/// What the expressions of one job can refer to.
pub struct Scope<'a> {
    workflow: &'a Node,
    declared_inputs: Vec<&'a Node>,
    row: &'a [Node],
    /// The inputs that a caller gives. Without a caller, a person may give any.
    pub given: Option<BTreeMap<String, TracedText>>,
}

impl<'a> Scope<'a> {
    pub fn new(workflow: &'a Node, declared_inputs: Vec<&'a Node>, row: &'a [Node]) -> Scope<'a> {
        Scope {
            workflow,
            declared_inputs,
            row,
            given: None,
        }
    }

    /// Gives a scalar's text with each expression filled in.
    pub fn text(&self, shell: &mut Shell, scalar: &Node) -> TracedText {
        let written = TracedText::of_scalar(shell.context.store, scalar);
        shell.context.spend_on(&written);
        written.fill_in(BRACES, |expression, span| {
            self.value(shell, expression, span).shared()
        })
    }

    /// Tells whether a job or a step runs.
    pub fn condition(&self, shell: &mut Shell, holder: &Node) -> Truth {
        let Some(condition) = holder.entry("if") else {
            return Truth::Known(true);
        };
        let written = TracedText::of_scalar(shell.context.store, condition);
        let bare = written.fill_in(BRACES, |expression, _| expression.clone());
        self.truth(shell, &bare.trim(), condition.span)
    }

    fn truth(&self, shell: &mut Shell, expression: &TracedText, span: Span) -> Truth {
        let truth = shell.nested(|shell| {
            if let Some([left, right]) = split_at(expression, "||") {
                return self
                    .truth(shell, &left, span)
                    .or(self.truth(shell, &right, span));
            }
            if let Some([left, right]) = split_at(expression, "&&") {
                return self
                    .truth(shell, &left, span)
                    .and(self.truth(shell, &right, span));
            }
            for sign in ["==", "!="] {
                if let Some(sides) = split_at(expression, sign) {
                    let [left, right] = sides.map(|side| self.value(shell, &side, span));
                    let truth = match left.known().zip(right.known()) {
                        Some((one, other)) if one != other && one.eq_ignore_ascii_case(other) => {
                            Truth::Known(true)
                        }
                        _ => shell.unknowns.equals(&left, &right),
                    };
                    return if sign == "==" { truth } else { truth.negated() };
                }
            }
            if let Some(negated) = expression.as_str().strip_prefix('!') {
                return self
                    .truth(shell, &expression.narrow(negated.trim()), span)
                    .negated();
            }
            if let Some(inner) = inside(expression, "(") {
                return self.truth(shell, &inner, span);
            }
            let value = self.value(shell, expression, span);
            match value.known() {
                Some("true" | "false") => shell
                    .unknowns
                    .equals(&value, &TracedText::computed("true", span)),
                Some(text) => Truth::Known(!matches!(text, "" | "0")),
                None => shell.unknowns.is_empty(&value).negated(),
            }
        });
        truth.unwrap_or(Truth::Known(false))
    }

    fn value(&self, shell: &mut Shell, expression: &TracedText, span: Span) -> TracedText {
        shell.context.spend_on(expression);
        let value = shell
            .nested(|shell| self.operation(shell, expression, span))
            .flatten();
        value.unwrap_or_else(|| shell.unknowns.outside(expression.as_str(), span))
    }

    /// Gives `None` for an expression whose value only the run knows.
    fn operation(
        &self,
        shell: &mut Shell,
        expression: &TracedText,
        span: Span,
    ) -> Option<TracedText> {
        let text = expression.as_str();
        let mut choose = |test: &TracedText,
                          when_true: Option<&TracedText>,
                          when_false: Option<&TracedText>| {
            let chosen = match self.truth(shell, test, span) {
                Truth::Known(holds) => {
                    if holds {
                        when_true
                    } else {
                        when_false
                    }
                }
                Truth::Open(question) => return shell.unknowns.depending_on(&question, text, span),
            };
            match chosen {
                Some(operand) => self.value(shell, operand, span),
                None => TracedText::computed("false", span),
            }
        };
        if let Some([left, right]) = split_at(expression, "||") {
            return Some(choose(&left, Some(&left), Some(&right)));
        }
        if let Some([left, right]) = split_at(expression, "&&") {
            return Some(choose(&left, Some(&right), None));
        }
        if text.starts_with('!')
            || split_at(expression, "==")
                .or(split_at(expression, "!="))
                .is_some()
        {
            return Some(choose(
                expression,
                Some(&TracedText::computed("true", span)),
                None,
            ));
        }
        if let Some(inner) = inside(expression, "(") {
            return Some(self.value(shell, &inner, span));
        }
        if let Some(arguments) = inside(expression, "format(") {
            return Some(self.format(shell, arguments, span));
        }
        if let Some(quoted) = text
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
        {
            return Some(TracedText::join(
                &expression.narrow(quoted).split("''"),
                "'",
                span,
            ));
        }
        if matches!(text, "true" | "false") || text.parse::<i64>().is_ok() {
            return Some(expression.clone());
        }
        let path = text
            .strip_prefix("github.event.")
            .filter(|path| path.starts_with("inputs."));
        let is_path = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
        match path
            .unwrap_or(text)
            .split_once('.')
            .filter(|_| text.chars().all(is_path))?
        {
            ("env", name) => Some(shell.variable(name, span)),
            ("inputs", name) => Some(self.input(shell, name, span)),
            ("matrix", path) => self.matrix_value(shell, path),
            ("needs", path) => self.job_output(shell, path),
            ("github", "workspace") => Some(shell.variable("GITHUB_WORKSPACE", span)),
            ("github", "action_path") => Some(shell.variable("GITHUB_ACTION_PATH", span)),
            _ => None,
        }
    }

    fn format(&self, shell: &mut Shell, arguments: TracedText, span: Span) -> TracedText {
        let mut values = Vec::new();
        let mut rest = arguments;
        while let Some([first, later]) =
            split_at(&rest, ",").filter(|_| shell.context.spend_on(&rest))
        {
            values.push(self.value(shell, &first, span));
            rest = later;
        }
        values.push(self.value(shell, &rest, span));
        values[0].fill_in(["{", "}"], |index, span| {
            let value = index
                .as_str()
                .parse()
                .ok()
                .and_then(|index: usize| values[1..].get(index));
            value
                .cloned()
                .unwrap_or_else(|| shell.unknowns.derived("format", &values, span))
        })
    }

    fn matrix_value(&self, shell: &mut Shell, path: &str) -> Option<TracedText> {
        let mut keys = path.split('.');
        let mut value = value_in(self.row, keys.next()?);
        for key in keys {
            match value {
                // The matrix is made at run time.
                Some(node) if node.unknown => return None,
                _ => value = value.and_then(|node| node.entry(key)),
            }
        }
        match value {
            Some(node) if !node.is_collection() => Some(self.text(shell, node)),
            None if !self.row.is_empty() => Some(TracedText::default()),
            _ => None,
        }
    }

    /// Gives an output of another job, such as `setup.outputs.stage`, if it is written out.
    fn job_output(&self, shell: &Shell, path: &str) -> Option<TracedText> {
        let (job, name) = path.split_once(".outputs.")?;
        let output = self
            .workflow
            .get("jobs")?
            .get(job)?
            .get("outputs")?
            .get(name)?;
        let written = TracedText::of_scalar(shell.context.store, output);
        (!output.is_collection() && !written.as_str().contains(BRACES[0])).then_some(written)
    }

    fn input(&self, shell: &mut Shell, name: &str, span: Span) -> TracedText {
        if let Some(value) = self.given.as_ref().and_then(|given| given.get(name)) {
            return value.clone();
        }
        let declared = self
            .declared_inputs
            .iter()
            .filter(|input| input.key == name);
        let default = declared.clone().find_map(|input| input.get("default"));
        let default = default.map(|default| self.text(shell, default));
        if self.given.is_some() {
            return default.unwrap_or_default();
        }
        let value = shell.unknowns.outside(&format!("inputs.{name}"), span);
        let options = declared.flat_map(|input| input.items_at("options"));
        let choices: Vec<String> = options
            .filter_map(Node::scalar_text)
            .map(String::from)
            .collect();
        if value.is_mark() && !choices.is_empty() {
            shell.unknowns.limit_to(&value, choices);
        }
        match default {
            Some(default) => shell.unknowns.or_default(value, default),
            None => value,
        }
    }
}

/// Splits at the first `sign` that is outside all quotes and parentheses.
fn split_at(expression: &TracedText, sign: &str) -> Option<[TracedText; 2]> {
    let text = expression.as_str();
    let mut depth = 0;
    let mut is_quoted = false;
    for (offset, letter) in text.char_indices() {
        match letter {
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth == 0 && text[offset..].starts_with(sign) => {
                let sides = [&text[..offset], &text[offset + sign.len()..]];
                return Some(sides.map(|side| expression.narrow(side.trim())));
            }
            _ => {}
        }
    }
    None
}

fn inside(expression: &TracedText, opener: &str) -> Option<TracedText> {
    let inner = expression
        .as_str()
        .strip_prefix(opener)?
        .strip_suffix(')')?;
    Some(expression.narrow(inner.trim()))
}
