//! Reads an expression such as `.Values.hpa.max` in a template that may be half typed.
//!
//! It follows `with`, `range` and variables, as long as each is given a plain path.

use std::ops::Range;

use crate::lsp::nesting::MOST_STEPS;
use crate::yaml::Step;

/// An expression that names a value, up to the key under the cursor.
pub struct Reference {
    /// The path from `.Values`. Its last key is empty right after a dot.
    pub path: Vec<Step>,
    /// The bytes of the last key.
    pub range: Range<usize>,
}

/// The path of the value that the dot or a variable holds. It is `None` for anything else.
type Held = Option<Vec<Step>>;

/// What the names mean at one place of a template.
#[derive(Default)]
struct Scope<'a> {
    /// For each open block, its dot and the number of variables that were declared before it.
    blocks: Vec<(Held, usize)>,
    variables: Vec<(&'a str, Held)>,
}

/// Gives the start of the action that `offset` is in.
pub fn open_action(text: &str, offset: usize) -> Option<usize> {
    let start = text[..offset].rfind("{{")?;
    (!text[start..offset].contains("}}")).then_some(start)
}

pub fn at(text: &str, offset: usize) -> Option<Reference> {
    let action = open_action(text, offset)?;
    let is_in_key = |letter: char| letter.is_alphanumeric() || letter == '_';
    let before = text[..offset]
        .trim_end_matches(|letter: char| is_in_key(letter) || matches!(letter, '.' | '$'));
    // After a bracket, the keys count from the result of some other expression.
    if before.ends_with(')') {
        return None;
    }
    let end = text.len() - text[offset..].trim_start_matches(is_in_key).len();
    let (parent, key) = text[before.len()..end].rsplit_once('.')?;
    let mut path = Scope::after(&text[..action]).resolve(parent)?;
    path.push(Step::Key(key.into()));
    Some(Reference {
        path,
        range: end - key.len()..end,
    })
}

impl<'a> Scope<'a> {
    fn after(text: &'a str) -> Scope<'a> {
        let mut scope = Scope::default();
        for piece in text.split("{{").skip(1) {
            let action = piece.split("}}").next().unwrap_or_default();
            let words: Vec<&str> = action.trim_matches('-').split_whitespace().collect();
            match words.as_slice() {
                ["end"] => scope.close(),
                ["else", rest @ ..] => {
                    scope.close();
                    scope.open(rest);
                }
                ["if" | "with" | "range" | "define" | "block", ..] => scope.open(&words),
                [name, ":=" | "=", pipeline @ ..] => {
                    let held = scope.evaluate(pipeline);
                    scope.variables.push((*name, held));
                }
                _ => {}
            }
        }
        scope
    }

    /// Opens the block of an action. Without words, it is that of a plain `else`.
    fn open(&mut self, words: &[&'a str]) {
        let (keyword, rest) = words.split_first().unwrap_or((&"if", words));
        let declaration = rest.iter().position(|word| *word == ":=");
        let names = &rest[..declaration.unwrap_or(0)];
        let mut held = self.evaluate(&rest[declaration.map_or(0, |at| at + 1)..]);
        if *keyword == "range"
            && let Some(path) = &mut held
        {
            path.push(Step::Index(0));
        }
        let dot = match *keyword {
            "if" => self.dot(),
            "with" | "range" => held.clone(),
            _ => None,
        };
        self.blocks.push((dot, self.variables.len()));
        if let Some(&name) = names.last() {
            self.variables.push((name, held));
        }
    }

    fn close(&mut self) {
        if let Some((_, declared)) = self.blocks.pop() {
            self.variables.truncate(declared);
        }
    }

    fn dot(&self) -> Held {
        self.blocks.last()?.0.clone()
    }

    fn evaluate(&self, pipeline: &[&str]) -> Held {
        match pipeline {
            ["."] => self.dot(),
            [expression] | [expression, "|", "default", _] => self.resolve(expression),
            _ => None,
        }
    }

    /// Follows an expression such as `$.Values.hpa` or `$hpa.max`. An empty one is the dot.
    fn resolve(&self, expression: &str) -> Held {
        let pieces: Vec<&str> = expression.split('.').collect();
        let (&start, mut keys) = pieces.split_first()?;
        let mut path = match keys.iter().position(|key| *key == "Values") {
            // These are the values of another chart.
            Some(_) if keys.contains(&"Subcharts") => return None,
            Some(at) => {
                keys = &keys[at + 1..];
                Vec::new()
            }
            None if start.is_empty() => self.dot()?,
            None => {
                let (_, held) = self.variables.iter().rfind(|(name, _)| *name == start)?;
                held.clone()?
            }
        };
        path.extend(keys.iter().map(|&key| Step::Key(key.into())));
        (path.len() < MOST_STEPS).then_some(path)
    }
}
