//! Decides the tests of `[ ]`, `[[ ]]` and `case`, as far as they can be decided.

use globset::{GlobBuilder, GlobMatcher};
use shuck_ast::{ConditionalBinaryOp, ConditionalExpr, ConditionalUnaryOp, Pattern, PatternPart};

use super::state::{Shell, Slot};
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;

/// What it costs to compile a pattern, in steps of a reading.
const STEPS_PER_PATTERN: usize = 50;

impl Shell<'_> {
    /// Takes the arguments of `test`.
    pub(super) fn test(&mut self, words: &[TracedText]) -> Truth {
        let texts: Vec<&str> = words.iter().map(TracedText::as_str).collect();
        match texts[..] {
            [] | ["-z"] => Truth::Known(!words.is_empty()),
            [_] => self.unknowns.is_empty(&words[0]).negated(),
            [_, "=" | "==" | "-eq", _] => self.unknowns.equals(&words[0], &words[2]),
            [_, "!=" | "-ne", _] => self.unknowns.equals(&words[0], &words[2]).negated(),
            ["!", second, ..] if second != "!" => self.test(&words[1..]).negated(),
            ["-z", _] => self.unknowns.is_empty(&words[1]),
            ["-n", _] => self.unknowns.is_empty(&words[1]).negated(),
            ["-e" | "-f" | "-d" | "-r" | "-s", _] => self.exists(&words[1]),
            [left, sign @ ("-lt" | "-le" | "-gt" | "-ge"), right] => {
                match (left.parse::<i64>(), right.parse::<i64>()) {
                    (Ok(left), Ok(right)) => Truth::Known(match sign {
                        "-lt" => left < right,
                        "-le" => left <= right,
                        "-gt" => left > right,
                        _ => left >= right,
                    }),
                    _ => self.unknowns.condition(words),
                }
            }
            _ => self.unknowns.condition(words),
        }
    }

    /// Takes the inside of `[[ ]]`.
    pub(super) fn truth_of(&mut self, expression: &ConditionalExpr) -> Truth {
        let truth = self.nested(|shell| match expression {
            ConditionalExpr::Parenthesized(inner) => shell.truth_of(&inner.expr),
            ConditionalExpr::Unary(unary) if unary.op == ConditionalUnaryOp::Not => {
                shell.truth_of(&unary.expr).negated()
            }
            ConditionalExpr::Unary(unary) => {
                let words = [shell.source(unary.op_span), shell.operand(&unary.expr)];
                shell.test(&words)
            }
            ConditionalExpr::Binary(binary) => match (binary.op, &*binary.right) {
                (ConditionalBinaryOp::And, right) => {
                    shell.truth_of(&binary.left).and(shell.truth_of(right))
                }
                (ConditionalBinaryOp::Or, right) => {
                    shell.truth_of(&binary.left).or(shell.truth_of(right))
                }
                (sign, ConditionalExpr::Pattern(pattern)) => {
                    let subject = shell.operand(&binary.left);
                    let truth = shell.matches(&subject, pattern);
                    if sign == ConditionalBinaryOp::PatternNe {
                        truth.negated()
                    } else {
                        truth
                    }
                }
                (_, right) => {
                    let left = shell.operand(&binary.left);
                    let words = [left, shell.source(binary.op_span), shell.operand(right)];
                    shell.test(&words)
                }
            },
            word => {
                let words = [shell.operand(word)];
                shell.test(&words)
            }
        });
        truth.unwrap_or(Truth::Known(false))
    }

    pub(super) fn matches(&mut self, subject: &TracedText, pattern: &Pattern) -> Truth {
        if let Some(plain) = self.plain_pattern(pattern) {
            return self.unknowns.equals(subject, &plain);
        }
        let written = self.source(pattern.span);
        if written.as_str() == "*" {
            return Truth::Known(true);
        }
        match subject
            .known()
            .and_then(|text| Some((text, self.wildcard(pattern)?)))
        {
            Some((text, wildcard)) => Truth::Known(wildcard.is_match(text)),
            None => self.unknowns.condition(&[subject.clone(), written]),
        }
    }

    /// Gives the text of a pattern that has no wildcard.
    pub(super) fn plain_pattern(&mut self, pattern: &Pattern) -> Option<TracedText> {
        let mut plain = TracedText::default();
        for part in &pattern.parts {
            plain.push(&match &part.kind {
                PatternPart::Literal(literal) => self.pattern_literal(literal, part.span),
                PatternPart::Word(word) => self.string(word),
                _ => return None,
            });
        }
        Some(plain)
    }

    /// Gives `None` if a part of the pattern is unknown.
    pub(super) fn wildcard(&mut self, pattern: &Pattern) -> Option<GlobMatcher> {
        let mut glob = String::new();
        for part in &pattern.parts {
            glob += &match &part.kind {
                PatternPart::Literal(literal) => {
                    globset::escape(self.pattern_literal(literal, part.span).known()?)
                }
                PatternPart::Word(word) => globset::escape(self.string(word).known()?),
                PatternPart::AnyString => "*".into(),
                PatternPart::AnyChar => "?".into(),
                PatternPart::CharClass(_) | PatternPart::Group { .. } => return None,
            };
        }
        if glob.len() > 256 || !self.context.spend(STEPS_PER_PATTERN) {
            return None;
        }
        let glob = GlobBuilder::new(&glob).backslash_escape(false).build();
        Some(glob.ok()?.compile_matcher())
    }

    fn operand(&mut self, expression: &ConditionalExpr) -> TracedText {
        match expression {
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => self.string(word),
            other => self.unknown_result(other.span()),
        }
    }

    /// Gives the variable that picks the values file at `path`, if it has other known values than
    /// its default. The test for the file then has an outcome for each of them.
    fn stage_in(&mut self, path: &TracedText) -> Option<String> {
        let (variable, pattern) = self.unknowns.last_variable_in(path)?;
        let pattern = self.absolute(&pattern);
        let places = &self.context.places;
        let mut stages = Vec::new();
        if !pattern.ends_with(&variable) && self.context.spend(STEPS_PER_PATTERN) {
            for mut fit in places.fits(&pattern, |file| places.holds_values(file)) {
                stages.extend(fit.values.remove(&variable));
            }
        }
        self.unknowns
            .add_stages(&variable, &stages)
            .then_some(variable)
    }

    /// A values file that the repository lacks is taken to be absent. Any other path may be made
    /// before the script runs.
    fn exists(&mut self, path: &TracedText) -> Truth {
        let absolute = self.absolute(path.as_str());
        let is_yaml = absolute.ends_with(".yaml") || absolute.ends_with(".yml");
        if is_yaml && let Some(stage) = self.stage_in(path) {
            return Truth::Open(stage);
        }
        let places = &self.context.places;
        let is_written = self.state.slots.contains_key(&Slot::File(absolute.clone()));
        if is_written || places.existing(&absolute).is_some() {
            return Truth::Known(true);
        }
        if path.known().is_none() {
            // The test is taken to pass, so that the path is used and files can be found for it.
            return match self.unknowns.cause_of(path) {
                Some(question) => Truth::Open(question.into()),
                None => Truth::Known(true),
            };
        }
        let is_ignorable = ["secret", "local", "private"]
            .iter()
            .any(|word| absolute.contains(word));
        if is_yaml && !is_ignorable && places.real(&absolute, places.top).is_some() {
            return Truth::Known(false);
        }
        self.unknowns.condition(std::slice::from_ref(path))
    }
}
