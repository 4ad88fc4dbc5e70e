//! Expands the `${NAME}` references in one text, by the grammar of Flux's `envsubst`.

use super::operators::{self, DEFAULTS};
use super::variables::{Definition, Variables};
use crate::yaml::Node;

/// Longer values stay unknown, so that variables cannot multiply the input.
const LONGEST_VALUE: usize = 4096;
const MOST_NESTED_REFERENCES: usize = 8;
/// The operators that give no default. Where one starts with another, the longer comes first.
const OPERATORS: [&str; 13] = [
    ",,", "^^", ",", "^", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":",
];

pub struct Expansion<'a> {
    /// The expanded text. A reference whose value is not known stays as it is written.
    pub text: String,
    /// The variable that supplies the whole text, if one does.
    pub variable: Option<&'a Node>,
    /// The names that have neither a value nor a default.
    pub undefined: Vec<String>,
}

/// What a reference or an argument stands for.
#[derive(Default)]
struct Piece<'a> {
    /// This is `None` if the value is not known.
    text: Option<String>,
    variable: Option<&'a Node>,
}

struct Scanner<'a, 't> {
    variables: &'a Variables,
    rest: &'t str,
    undefined: Vec<String>,
}

pub fn expand<'a>(variables: &'a Variables, written: &str) -> Expansion<'a> {
    let mut scanner = Scanner {
        variables,
        rest: written,
        undefined: Vec::new(),
    };
    let mut text = String::new();
    let mut variable = None;
    while let Some(dollar) = scanner.rest.find('$') {
        text += &scanner.rest[..dollar];
        let start = &scanner.rest[dollar..];
        scanner.rest = start;
        if !scanner.take("${") {
            text.push('$');
            scanner.rest = start.strip_prefix("$$").unwrap_or(&start[1..]);
            continue;
        }
        // What Flux cannot parse stays as it is written, and so stays unknown.
        let piece = scanner.reference(0).unwrap_or_default();
        let reference = &start[..start.len() - scanner.rest.len()];
        let has_room = text.len() < written.len() + LONGEST_VALUE;
        match piece.text.filter(|_| has_room) {
            Some(value) => text += &value,
            None => text += reference,
        }
        variable = piece.variable.filter(|_| reference.len() == written.len());
    }
    Expansion {
        text: text + scanner.rest,
        variable,
        undefined: scanner.undefined,
    }
}

impl<'a, 't> Scanner<'a, 't> {
    /// Moves past `token`, if it comes next.
    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Reads a reference from after its `${` to after its `}`. Gives `None` if it does not parse.
    fn reference(&mut self, depth: usize) -> Option<Piece<'a>> {
        let asks_length = self.take("#");
        let end = self
            .rest
            .find(|letter: char| !letter.is_alphanumeric() && letter != '_')?;
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        if name.is_empty() || depth > MOST_NESTED_REFERENCES {
            return None;
        }
        let (operator, arguments) = if asks_length {
            ("#", Vec::new())
        } else {
            let mut all = DEFAULTS.into_iter().chain(OPERATORS);
            let operator = all.find(|operator| self.take(operator)).unwrap_or_default();
            (operator, self.arguments(operator, depth)?)
        };
        self.take("}")
            .then(|| self.evaluate(name, operator, arguments))
    }

    fn arguments(&mut self, operator: &str, depth: usize) -> Option<Vec<Piece<'a>>> {
        let mut arguments = Vec::new();
        match operator {
            _ if DEFAULTS.contains(&operator) => {
                while !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", false, depth)?);
                }
            }
            "#" | "##" | "%" | "%%" => arguments.push(self.argument("}", false, depth)?),
            ":" => {
                arguments.push(self.argument(":}", false, depth)?);
                if self.take(":") {
                    arguments.push(self.argument("}", false, depth)?);
                }
            }
            "/" | "//" | "/#" | "/%" => {
                arguments.push(self.argument("/", true, depth)?);
                if !self.take("/") {
                    return None;
                }
                if !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", true, depth)?);
                }
            }
            _ => {}
        }
        Some(arguments)
    }

    /// Reads one nested reference, or the text up to one of the letters of `stops`.
    fn argument(&mut self, stops: &str, has_escapes: bool, depth: usize) -> Option<Piece<'a>> {
        if self.take("${") {
            return self.reference(depth + 1);
        }
        let mut text = String::new();
        while !self.rest.starts_with("${") {
            let escape = ["\\/", "\\\\", "$$"]
                .into_iter()
                .find(|escape| has_escapes && self.take(escape));
            if let Some(escape) = escape {
                text += &escape[1..];
                continue;
            }
            let letter = self.rest.chars().next()?;
            if stops.contains(letter) {
                break;
            }
            text.push(letter);
            self.rest = &self.rest[letter.len_utf8()..];
        }
        (!text.is_empty()).then_some(Piece {
            text: Some(text),
            variable: None,
        })
    }

    fn evaluate(&mut self, name: &'t str, operator: &str, arguments: Vec<Piece<'a>>) -> Piece<'a> {
        let has_default = DEFAULTS.contains(&operator);
        let variable = match self.variables.definition(name) {
            Definition::Value(variable) => Some(variable),
            Definition::Undefined | Definition::Absent if has_default => None,
            Definition::Undefined => {
                self.undefined.push(name.into());
                if self.variables.is_strict == Some(true) {
                    return Piece::default();
                }
                None
            }
            Definition::Absent | Definition::Unknown => return Piece::default(),
        };
        let value = variable.and_then(Node::scalar_text).unwrap_or_default();
        let value = value.replace('\n', "");
        if value.len() > LONGEST_VALUE {
            return Piece::default();
        }
        if operator.is_empty() || (has_default && !value.is_empty()) {
            return Piece {
                text: Some(value),
                variable,
            };
        }
        // An operator would work on a placeholder's own text, and not on what that stands for.
        if variable.is_some_and(|variable| variable.unknown) {
            return Piece::default();
        }
        let supplier = match &arguments[..] {
            [only] if has_default => only.variable,
            _ => None,
        };
        let texts: Option<Vec<String>> = arguments.into_iter().map(|piece| piece.text).collect();
        let text = texts
            .filter(|texts| texts.iter().map(String::len).sum::<usize>() <= LONGEST_VALUE)
            .and_then(|texts| operators::apply(operator, &value, &texts));
        Piece {
            text: text.filter(|text| text.len() <= LONGEST_VALUE),
            variable: supplier,
        }
    }
}
