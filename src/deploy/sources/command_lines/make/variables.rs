//! Holds the variables of a Makefile, and expands references to them and calls of functions.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use makefile_lossless::{MakefileVariant, TextPart, split_references};

use super::syntax::Assignment;
use crate::deploy::sources::command_lines::places::{last_name, parent};
use crate::deploy::sources::command_lines::shell::Shell;
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

enum Value {
    Expanded(TracedText),
    /// The text is expanded at each use.
    Deferred(TracedText),
    /// As with `Deferred`, but the environment may give another value.
    Default(TracedText),
    /// The text is added to an earlier value, if there is one.
    Appended(Option<Rc<Value>>, TracedText),
}

#[derive(Clone, Default)]
pub struct Variables {
    values: BTreeMap<String, Rc<Value>>,
    /// These lie below `values`. Each target gets a copy of the variables, and all share these.
    shared: Rc<BTreeMap<String, Rc<Value>>>,
    /// The variables that recipes get in their environment. An empty name stands for all.
    exported: Rc<BTreeSet<String>>,
    /// The variables that are being expanded, and so cannot be used.
    expanding: Vec<String>,
}

impl Variables {
    pub fn copy(&self, shell: &Shell) -> Variables {
        shell.context.spend(self.values.len() / 8);
        self.clone()
    }

    /// Makes copies cheap. Call it once, after the last branch of the Makefile.
    pub fn share(&mut self) {
        self.shared = std::mem::take(&mut self.values).into();
    }

    fn get(&self, name: &str) -> Option<&Rc<Value>> {
        self.values.get(name).or_else(|| self.shared.get(name))
    }

    pub fn set(&mut self, name: &str, value: TracedText) {
        self.values
            .insert(name.into(), Rc::new(Value::Expanded(value)));
    }

    pub fn assign(&mut self, shell: &mut Shell, assignment: &Assignment) {
        let Assignment { name, value, .. } = assignment;
        if assignment.is_exported {
            Rc::make_mut(&mut self.exported).insert(name.clone());
        }
        let earlier = self.get(name).cloned();
        let value = match assignment.operator.as_str() {
            "" => return,
            "?=" if earlier.is_some() => return,
            "?=" => Value::Default(value.clone()),
            "=" => Value::Deferred(value.clone()),
            "+=" => match earlier.as_deref() {
                Some(Value::Appended(first, added)) => {
                    let span = value.span().unwrap_or(shell.context.span);
                    shell.context.spend_on(added);
                    let added = TracedText::join(&[added.clone(), value.clone()], " ", span);
                    Value::Appended(first.clone(), added)
                }
                _ => Value::Appended(earlier, value.clone()),
            },
            "!=" => {
                let script = self.expand(shell, value);
                Value::Expanded(shell.output_of_text(&script))
            }
            _ => Value::Expanded(self.expand(shell, value)),
        };
        self.values.insert(name.clone(), Rc::new(value));
    }

    /// Makes each variable unknown that has another value in `other`, the other arm of a branch.
    pub fn join(&mut self, shell: &mut Shell, other: Variables, question: &str, span: Span) {
        let names: BTreeSet<String> = self
            .values
            .keys()
            .chain(other.values.keys())
            .cloned()
            .collect();
        for name in names {
            let both = self.values.get(&name).zip(other.values.get(&name));
            if !both.is_some_and(|(own, theirs)| Rc::ptr_eq(own, theirs)) {
                self.set(&name, shell.unknowns.depending_on(question, &name, span));
            }
        }
        Rc::make_mut(&mut self.exported).extend(other.exported.iter().cloned());
    }

    /// Gives the shell those exported variables that `script` names.
    pub fn export(&mut self, shell: &mut Shell, script: &TracedText) {
        let exports_all = self.exported.contains("");
        for name in script
            .as_str()
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        {
            if self.get(name).is_some() && (exports_all || self.exported.contains(name)) {
                let value = self.value(shell, name, script.span().unwrap_or(shell.context.span));
                shell.set_variable(name, value);
            }
        }
    }

    pub fn value(&mut self, shell: &mut Shell, name: &str, span: Span) -> TracedText {
        let value = self.get(name).cloned();
        let Some(value) = value.filter(|_| !self.expanding.iter().any(|outer| outer == name))
        else {
            return shell.variable(name, span);
        };
        self.expanding.push(name.into());
        let text = self.evaluate(shell, name, &value, span);
        self.expanding.pop();
        text.shared()
    }

    fn evaluate(&mut self, shell: &mut Shell, name: &str, value: &Value, span: Span) -> TracedText {
        match value {
            Value::Expanded(text) if shell.context.spend_on(text) => text.clone(),
            Value::Expanded(_) => TracedText::default(),
            Value::Deferred(text) => self.expand(shell, text),
            Value::Default(text) => {
                let default = self.expand(shell, text);
                let given = shell.unknowns.outside(name, span);
                // `ARGS ?=` is there only for the caller to fill in.
                if default.is_empty() {
                    return given;
                }
                shell.unknowns.or_default(given, default)
            }
            Value::Appended(first, added) => {
                let first = first
                    .as_ref()
                    .map(|first| self.evaluate(shell, name, first, span));
                let parts = [first.unwrap_or_default(), self.expand(shell, added)];
                TracedText::join(&parts, " ", span).trim()
            }
        }
    }

    pub fn expand(&mut self, shell: &mut Shell, text: &TracedText) -> TracedText {
        let mut expanded = TracedText::default();
        if !shell.context.spend_on(text) {
            return expanded;
        }
        for part in split_references(text.as_str(), MakefileVariant::GNUMake) {
            expanded.push(&match part {
                TextPart::Literal(range) => text.slice(range),
                TextPart::EscapedDollar(range) => text.slice(range.start + 1..range.end),
                TextPart::Reference { range, .. } => {
                    let whole = text.slice(range);
                    let span = whole.span().unwrap_or(shell.context.span);
                    let inner = whole.as_str().get(1..).unwrap_or_default();
                    let bare = inner
                        .strip_prefix(['(', '{'])
                        .and_then(|rest| rest.strip_suffix([')', '}']));
                    let inner = whole.narrow(bare.unwrap_or(inner));
                    let value = shell
                        .nested(|shell| self.reference(shell, &inner, span))
                        .flatten();
                    value.unwrap_or_else(|| shell.unknowns.outside(whole.as_str(), span))
                }
                _ => TracedText::default(),
            });
        }
        expanded
    }

    /// Takes the inside of `$(...)`. Gives `None` if its value cannot be known.
    fn reference(
        &mut self,
        shell: &mut Shell,
        inner: &TracedText,
        span: Span,
    ) -> Option<TracedText> {
        match inner.as_str().split_once([' ', '\t']) {
            Some((function, rest)) if !function.contains(['$', ':']) => {
                let rest = TracedText::join(&inner.narrow(rest).split("\\\n"), " ", span).trim();
                self.call(shell, function, &rest, span)
            }
            _ => {
                let name = self.expand(shell, inner);
                Some(match name.known() {
                    Some(known) => self.value(shell, known, span),
                    None => shell.unknowns.derived(inner.as_str(), &[name], span),
                })
            }
        }
    }

    fn call(
        &mut self,
        shell: &mut Shell,
        function: &str,
        rest: &TracedText,
        span: Span,
    ) -> Option<TracedText> {
        let written = arguments(rest);
        match (function, &written[..]) {
            ("info" | "warning" | "error", _) => Some(TracedText::default()),
            ("shell", _) => {
                let script = self.expand(shell, rest);
                Some(TracedText::join(
                    &shell.output_of_text(&script).words(),
                    " ",
                    span,
                ))
            }
            ("eval", _) => {
                let (name, value) = self.expand(shell, rest).split_once("=")?;
                self.set(
                    name.as_str().trim_end_matches([':', '?', ' ']),
                    value.trim(),
                );
                Some(TracedText::default())
            }
            ("if", [test, arms @ ..]) => {
                let test = self.expand(shell, test).trim();
                Some(match shell.unknowns.is_empty(&test) {
                    Truth::Known(is_empty) => {
                        let arm = arms.get(usize::from(is_empty));
                        arm.map(|arm| self.expand(shell, arm)).unwrap_or_default()
                    }
                    Truth::Open(question) => shell.unknowns.depending_on(&question, "if", span),
                })
            }
            ("foreach", [name, list, body @ ..]) => {
                let body = TracedText::join(body, ",", span);
                let mut inner = self.copy(shell);
                let mut results = Vec::new();
                for word in self.expand(shell, list).words() {
                    inner.set(name.as_str().trim(), word);
                    results.push(inner.expand(shell, &body));
                }
                Some(TracedText::join(&results, " ", span))
            }
            _ => {
                let values: Vec<_> = written
                    .iter()
                    .map(|text| self.expand(shell, text))
                    .collect();
                let known = self.apply(shell, function, &values, span);
                Some(known.unwrap_or_else(|| shell.unknowns.derived(function, &values, span)))
            }
        }
    }

    /// Applies a function whose arguments are all expanded first.
    fn apply(
        &mut self,
        shell: &mut Shell,
        function: &str,
        values: &[TracedText],
        span: Span,
    ) -> Option<TracedText> {
        let words = values.last()?.words();
        let glued = |one: &TracedText, other: &TracedText| {
            TracedText::join(&[one.clone(), other.clone()], "", span)
        };
        let results: Vec<TracedText> = match (function, values) {
            ("call", [name, given @ ..]) => {
                let mut inner = self.copy(shell);
                for position in 0..given.len().max(9) {
                    let value = given.get(position).cloned().unwrap_or_default();
                    inner.set(&(position + 1).to_string(), value);
                }
                return Some(inner.value(shell, name.known()?.trim(), span));
            }
            ("or", [value, default]) => {
                return Some(shell.unknowns.or_default(value.trim(), default.trim()));
            }
            ("strip", [_]) => words,
            ("firstword", [_]) => words.into_iter().take(1).collect(),
            ("lastword", [_]) => words.into_iter().rev().take(1).collect(),
            ("addprefix", [prefix, _]) => words.iter().map(|word| glued(prefix, word)).collect(),
            ("addsuffix", [suffix, _]) => words.iter().map(|word| glued(word, suffix)).collect(),
            _ if words.iter().any(TracedText::is_mark) => return None,
            ("notdir", [_]) => words.iter().map(last_name).collect(),
            ("dir", [_]) => {
                let slash = TracedText::computed("/", span);
                words
                    .iter()
                    .map(|word| glued(&parent(word, span), &slash))
                    .collect()
            }
            ("abspath" | "realpath", [_]) => {
                let absolute =
                    |word: &TracedText| TracedText::computed(&shell.absolute(word.as_str()), span);
                words.iter().map(absolute).collect()
            }
            ("subst", [old, new, text]) => {
                let old = old.known().filter(|old| !old.is_empty())?;
                return Some(TracedText::join(&text.split(old), new.as_str(), span));
            }
            ("patsubst", [old, new, _]) => {
                let (prefix, suffix) = old.known()?.split_once('%')?;
                let (before, after) = new.split_once("%")?;
                let replaced = |word: &TracedText| match word
                    .as_str()
                    .strip_prefix(prefix)
                    .and_then(|rest| rest.strip_suffix(suffix))
                {
                    Some(stem) => glued(&glued(&before, &word.narrow(stem)), &after),
                    None => word.clone(),
                };
                words.iter().map(replaced).collect()
            }
            ("wildcard", [_]) => {
                let mut paths: Vec<_> = words
                    .iter()
                    .flat_map(|word| shell.glob(word, span))
                    .collect();
                paths.retain(|path| {
                    let absolute = shell.absolute(path.as_str());
                    path.known().is_none() || shell.context.places.existing(&absolute).is_some()
                });
                paths
            }
            _ => return None,
        };
        Some(TracedText::join(&results, " ", span))
    }
}

/// Splits at each comma that is outside all parentheses.
pub fn arguments(text: &TracedText) -> Vec<TracedText> {
    let mut depth = 0;
    let is_separator = |letter: char| {
        match letter {
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0
    };
    text.as_str()
        .split(is_separator)
        .map(|argument| text.narrow(argument))
        .collect()
}
