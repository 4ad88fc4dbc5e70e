//! Keeps track of what one reading of a script does not know, and of what it was told to assume.
//!
//! Each unknown value is a mark in the text. A question is named by a mark too: that of a variable,
//! or one that stands for the outcome of a condition. `variants.rs` reads the script again for
//! each answer.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::sources::traced_text::{TracedText, mark_for};
use crate::render::helm::marks_in;
use crate::source::Span;

/// The value that is assumed for a condition which holds.
const HOLDS: &str = "true";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Answer {
    Is(String),
    /// The value is none of those that the script compares it with.
    Other,
}

pub type Assumptions = BTreeMap<String, Answer>;

#[derive(Clone, PartialEq, Eq)]
pub enum Truth {
    Known(bool),
    /// The answer to this question would help to tell.
    Open(String),
}

impl Truth {
    pub fn negated(self) -> Truth {
        match self {
            Truth::Known(holds) => Truth::Known(!holds),
            open => open,
        }
    }

    pub fn and(self, other: Truth) -> Truth {
        match (self, other) {
            (Truth::Known(true), other) | (_, other @ Truth::Known(false)) => other,
            (own, _) => own,
        }
    }

    pub fn or(self, other: Truth) -> Truth {
        self.negated().and(other.negated()).negated()
    }
}

#[derive(Default)]
pub struct Unknowns {
    assumptions: Assumptions,
    /// What the script calls each mark.
    names: FxHashMap<String, String>,
    /// The question that decides each value which differs between two branches.
    causes: FxHashMap<String, String>,
    /// The values that each variable is compared with.
    compared: FxHashMap<String, Vec<String>>,
    /// The variable that each default stands in for, by the place of the default.
    defaulted: FxHashMap<Span, String>,
    defaults: FxHashMap<String, String>,
    /// The only values that some variables can have.
    choices: FxHashMap<String, Vec<String>>,
    /// The variables that pick a values file whose presence the script tests.
    stages: FxHashSet<String>,
    /// The marks that stand for an empty text or for plain flags, such as `--debug`, by a branch.
    flag_choices: FxHashSet<String>,
    /// The places at which an assumed value was put in.
    assumed_at: FxHashSet<Span>,
}

impl Unknowns {
    pub fn new(assumptions: Assumptions) -> Unknowns {
        Unknowns {
            assumptions,
            ..Unknowns::default()
        }
    }

    /// Gives the value of something outside the script, such as a variable of the environment.
    pub fn outside(&mut self, name: &str, span: Span) -> TracedText {
        self.named(mark_for(name), name, span)
    }

    /// Gives the result of an operation that cannot be carried out on `inputs`.
    pub fn derived(&mut self, name: &str, inputs: &[TracedText], span: Span) -> TracedText {
        let texts: Vec<&str> = inputs.iter().map(TracedText::as_str).collect();
        let mark = mark_for((name, texts));
        if let Some(question) = inputs.iter().find_map(|input| self.cause_of(input)) {
            self.causes.insert(mark.clone(), question.into());
        }
        self.named(mark, name, span)
    }

    /// Gives the value of `name` where it depends on the answer to `question`.
    pub fn depending_on(&mut self, question: &str, name: &str, span: Span) -> TracedText {
        let mark = mark_for((name, question, span.start));
        self.causes.insert(mark.clone(), question.into());
        self.named(mark, name, span)
    }

    /// Tells whether the text is empty or plain flags, whichever way the branches went.
    pub fn is_flags(&self, text: &TracedText) -> bool {
        let is_plain = |known: &str| known.is_empty() || known.trim_start().starts_with("--");
        text.known().is_some_and(is_plain) || self.flag_choices.contains(text.as_str())
    }

    pub fn note_choice_of_flags(&mut self, mark: &TracedText) {
        self.flag_choices.insert(mark.as_str().into());
    }

    pub fn limit_to(&mut self, variable: &TracedText, choices: Vec<String>) {
        self.choices.insert(variable.as_str().into(), choices);
    }

    pub fn may_have(&self, variable: &str, value: &String) -> bool {
        let choices = self.choices.get(variable);
        choices.is_none_or(|choices| choices.contains(value))
    }

    /// Gives `default` in the place of a value that is empty, or that nothing in sight sets.
    pub fn or_default(&mut self, value: TracedText, default: TracedText) -> TracedText {
        if value.is_empty() {
            return default;
        }
        let is_set = self.assumptions.get(value.as_str()) == Some(&Answer::Other);
        if !value.is_mark() || is_set || self.cause_of(&value).is_some() {
            return value;
        }
        if let (Some(text), [(_, span)]) = (default.known(), &Vec::from_iter(default.parts())[..]) {
            self.defaulted.insert(*span, value.as_str().into());
            self.defaults.insert(value.as_str().into(), text.into());
        }
        default
    }

    pub fn is_empty(&mut self, text: &TracedText) -> Truth {
        self.equals(text, &TracedText::default())
    }

    pub fn equals(&mut self, one: &TracedText, other: &TracedText) -> Truth {
        if let Some(question) = self.cause_of(one).or(self.cause_of(other)) {
            return Truth::Open(question.into());
        }
        for (side, opposite) in [(one, other), (other, one)] {
            let Some((variable, value)) = self.variable_of(side).zip(opposite.known()) else {
                continue;
            };
            // A variable with a default is never empty.
            if side.is_mark() || !value.is_empty() {
                return self.ask(variable, value);
            }
        }
        let is_text = |text: &TracedText| text.marks().map(str::len).sum::<usize>() < text.len();
        let is_plain = one.known().and(other.known()).is_some()
            || (one.is_empty() && is_text(other))
            || (other.is_empty() && is_text(one));
        if is_plain || one.as_str() == other.as_str() {
            return Truth::Known(one.as_str() == other.as_str());
        }
        self.condition(&[one.clone(), other.clone()])
    }

    /// Gives the outcome of a test that cannot be carried out. Equal words have equal outcomes.
    pub fn condition(&mut self, words: &[TracedText]) -> Truth {
        if let Some(question) = words.iter().find_map(|word| self.cause_of(word)) {
            return Truth::Open(question.into());
        }
        let texts: Vec<&str> = words.iter().map(TracedText::as_str).collect();
        self.ask(mark_for(texts), HOLDS)
    }

    /// Gives the question on which some part of the text depends.
    pub fn cause_of(&self, text: &TracedText) -> Option<&str> {
        let cause = text.marks().find_map(|mark| self.causes.get(mark));
        cause.map(String::as_str)
    }

    /// Lists the answers to a question. The first is the one that holds if nobody asks for more.
    pub fn answers(&self, question: &str) -> Vec<Answer> {
        let compared = self.compared.get(question).map_or(&[][..], Vec::as_slice);
        let empty = compared.iter().find(|value| value.is_empty());
        let default = self.defaults.get(question);
        let usual = default.or(empty);
        let others = compared.iter().filter(|value| Some(*value) != usual);
        let values = usual.into_iter().chain(others).cloned();
        let mut answers: Vec<Answer> = values.map(Answer::Is).collect();
        match (default, usual) {
            (Some(_), _) => {}
            (None, Some(_)) => answers.push(Answer::Other),
            (None, None) => answers.insert(0, Answer::Other),
        }
        answers
    }

    /// Gives the text with a variable's mark in the place of each default.
    pub fn without_defaults(&self, text: &TracedText) -> String {
        let part = |(range, span)| match self.defaulted.get(&span) {
            Some(variable) => variable.as_str(),
            None => &text.as_str()[range],
        };
        text.parts().map(part).collect()
    }

    /// Gives the last variable in a path that nothing has decided yet, and the path with that
    /// variable's mark in the place of its default.
    pub fn last_variable_in(&self, path: &TracedText) -> Option<(String, String)> {
        let text = path.as_str();
        let defaults = path.parts().filter_map(|(range, span)| {
            let variable = self.defaulted.get(&span)?;
            Some((range, variable.as_str()))
        });
        let marks = marks_in(text).map(|range| (range.clone(), &text[range]));
        let (range, variable) = defaults.chain(marks).max_by_key(|(range, _)| range.start)?;
        let is_open = !self.assumptions.contains_key(variable) && self.cause_of(path).is_none();
        let pattern = [&text[..range.start], variable, &text[range.end..]].concat();
        is_open.then(|| (variable.into(), pattern))
    }

    /// Adds the stages that have a file to the answers for a variable. Tells whether it is worth
    /// asking about, which a variable without a default is only if the script names its values.
    pub fn add_stages(&mut self, variable: &str, stages: &[String]) -> bool {
        let default = self.defaults.get(variable);
        let compared = self.compared.entry(variable.into()).or_default();
        let is_other = |value: &String| !value.is_empty() && Some(value) != default;
        if !compared.iter().any(is_other) && (default.is_none() || !stages.iter().any(is_other)) {
            return false;
        }
        for stage in stages {
            if !compared.contains(stage) {
                compared.push(stage.clone());
            }
        }
        self.stages.insert(variable.into());
        true
    }

    pub fn is_stage(&self, variable: &str) -> bool {
        self.stages.contains(variable)
    }

    pub fn default_of(&self, variable: &str) -> Option<&str> {
        self.defaults.get(variable).map(String::as_str)
    }

    /// Tells whether the assumptions give some variable another value than its default.
    pub fn leaves_default(&self, assumptions: &Assumptions) -> bool {
        assumptions.iter().any(|(variable, answer)| {
            let default = self.defaults.get(variable);
            default.is_some_and(|default| *answer != Answer::Is(default.clone()))
        })
    }

    /// Lists the variables whose defaults are a part of the text.
    pub fn defaults_in<'a>(&'a self, text: &'a TracedText) -> impl Iterator<Item = &'a String> {
        text.parts()
            .filter_map(|(_, span)| self.defaulted.get(&span))
    }

    pub fn holds_assumed(&self, text: &TracedText) -> bool {
        text.parts()
            .any(|(_, span)| self.assumed_at.contains(&span))
    }

    pub fn name_of(&self, mark: &str) -> &str {
        self.names.get(mark).map_or("", String::as_str)
    }

    /// Lists the values that are assumed for variables.
    pub fn assumed_values(&self) -> impl Iterator<Item = &str> {
        self.assumptions.iter().filter_map(|assumed| match assumed {
            (mark, Answer::Is(value)) if self.names.contains_key(mark) && !value.is_empty() => {
                Some(value.as_str())
            }
            _ => None,
        })
    }

    fn named(&mut self, mark: String, name: &str, span: Span) -> TracedText {
        let value = match self.assumptions.get(&mark) {
            // A script tests for an empty value in order to do without it. Where it uses the value
            // all the same, it counts on getting one.
            Some(Answer::Is(value)) if !value.is_empty() => {
                self.assumed_at.insert(span);
                TracedText::computed(value, span)
            }
            _ => TracedText::computed(&mark, span),
        };
        self.names.entry(mark).or_insert_with(|| name.into());
        value
    }

    /// Gives the variable if the text is nothing but its mark or its default.
    fn variable_of(&self, text: &TracedText) -> Option<String> {
        let variable = self.without_defaults(text);
        let is_mark = marks_in(&variable).next() == Some(0..variable.len());
        is_mark.then_some(variable)
    }

    fn ask(&mut self, question: String, value: &str) -> Truth {
        if let Some(answer) = self.assumptions.get(&question) {
            return Truth::Known(matches!(answer, Answer::Is(assumed) if assumed == value));
        }
        let compared = self.compared.entry(question.clone()).or_default();
        if !compared.iter().any(|known| known == value) {
            compared.push(value.into());
        }
        Truth::Open(question)
    }
}
