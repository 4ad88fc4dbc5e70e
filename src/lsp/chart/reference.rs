//! Finds the expressions, such as `.Values.hpa.max`, by which a template names its chart's values.
//!
//! It follows `with`, `range`, variables, brackets, the functions that look up a key, and what an
//! `include` passes to a helper. The template may be half typed, so nothing rests on its parse.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::action::{Token, TokenKind, actions};
use crate::load::Store;
use crate::lsp::nesting::MOST_STEPS;
use crate::render::helm::Chart;
use crate::yaml::Step;

/// The deepest brackets that are followed.
const MOST_LEVELS: usize = 32;
/// The longest chain of helpers through which a value is followed.
const MOST_CALLS: usize = 3;

/// One key of an expression that names a value.
pub struct Reference {
    /// The path from `.Values`. Its last key is empty right after a dot.
    pub path: Vec<Step>,
    /// The bytes of the last key.
    pub range: Range<usize>,
    /// The key is a string, and so may have any letters.
    pub is_quoted: bool,
}

/// What an expression gives.
#[derive(Clone, Default)]
enum Held<'a> {
    #[default]
    Unknown,
    Value(Vec<Step>),
    /// A map that the template makes, with those of its entries that are values.
    Dict(Vec<(&'a str, Vec<Step>)>),
    Literal(Token<'a>),
}

/// What each helper is given, by its name. The first call that passes a value counts.
type Arguments<'a> = FxHashMap<&'a str, Held<'a>>;

/// Finds the references in the templates of one chart.
pub struct ReferenceFinder<'a> {
    arguments: Arguments<'a>,
}

impl<'a> ReferenceFinder<'a> {
    pub fn new(store: &'a Store, chart: &Chart) -> Self {
        let mut arguments = Arguments::default();
        for round in 0..MOST_CALLS {
            for template in &chart.templates {
                let text = template.text(store);
                // Only what a helper passes on depends on the earlier rounds.
                if round == 0 || text.contains("define") {
                    for (name, held) in Reader::read(text, &arguments).calls {
                        arguments.entry(name).or_insert(held);
                    }
                }
            }
        }
        ReferenceFinder { arguments }
    }

    pub fn all_in(&self, text: &'a str) -> Vec<Reference> {
        Reader::read(text, &self.arguments).references
    }
}

/// Goes through a template from its start, and keeps what the names mean at each place.
struct Reader<'r, 'a> {
    arguments: &'r Arguments<'a>,
    /// For each open block, its dot and the number of variables that were declared before it.
    blocks: Vec<(Held<'a>, usize)>,
    variables: Vec<(&'a str, Held<'a>)>,
    references: Vec<Reference>,
    calls: Vec<(&'a str, Held<'a>)>,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn read(text: &'a str, arguments: &'r Arguments<'a>) -> Self {
        let mut reader = Reader {
            arguments,
            blocks: Vec::new(),
            variables: Vec::new(),
            references: Vec::new(),
            calls: Vec::new(),
        };
        for tokens in actions(text) {
            match tokens.first().map(|token| token.text) {
                Some("end") => reader.close(),
                Some("else") => {
                    reader.close();
                    reader.open(&tokens[1..]);
                }
                Some("if" | "with" | "range" | "define" | "block") => reader.open(&tokens),
                _ => {
                    let (name, mut pipeline) = declared_name(&tokens);
                    let held = reader.pipeline(&mut pipeline, 0);
                    reader.variables.extend(name.zip(Some(held)));
                }
            }
        }
        reader
    }

    /// Opens the block of an action. Without tokens, it is that of a plain `else`.
    fn open(&mut self, tokens: &[Token<'a>]) {
        let keyword = tokens.first().map_or("if", |token| token.text);
        let (name, mut pipeline) = declared_name(tokens.get(1..).unwrap_or_default());
        let mut held = self.pipeline(&mut pipeline, 0);
        match (keyword, &mut held) {
            ("range", Held::Value(path)) => path.push(Step::Index(0)),
            ("define", Held::Literal(helper)) => {
                let argument = self.arguments.get(helper.text);
                held = argument.cloned().unwrap_or_default();
            }
            ("range" | "define" | "block", _) => held = Held::Unknown,
            _ => {}
        }
        let dot = if keyword == "if" {
            self.dot()
        } else {
            held.clone()
        };
        self.blocks.push((dot, self.variables.len()));
        let name = if keyword == "define" { Some("$") } else { name };
        self.variables.extend(name.zip(Some(held)));
    }

    fn close(&mut self) {
        if let Some((_, declared)) = self.blocks.pop() {
            self.variables.truncate(declared);
        }
    }

    fn dot(&self) -> Held<'a> {
        let dot = self.blocks.last().map(|(dot, _)| dot.clone());
        dot.unwrap_or_default()
    }

    /// Takes tokens up to a closing bracket, and gives what their commands result in.
    fn pipeline(&mut self, tokens: &mut &[Token<'a>], level: usize) -> Held<'a> {
        let mut piped = None;
        let mut operands = Vec::new();
        let mut bracket_end = None;
        while let Some(&token) = tokens.split_off_first() {
            let is_chained = bracket_end.take() == Some(token.start);
            let operand = match (token.kind, token.text) {
                (TokenKind::Sign, ")") => break,
                (TokenKind::Sign, "|") => {
                    piped = Some(self.command(std::mem::take(&mut operands), piped));
                    continue;
                }
                (TokenKind::Sign, "(") if level < MOST_LEVELS => {
                    let before = *tokens;
                    let inner = self.pipeline(tokens, level + 1);
                    let taken = &before[..before.len() - tokens.len()];
                    bracket_end = taken.last().map(|bracket| bracket.range().end);
                    inner
                }
                (TokenKind::Word, word) if word.starts_with(['.', '$']) => {
                    let start = match word.split('.').next().unwrap_or_default() {
                        "" if is_chained => operands.pop().unwrap_or_default(),
                        "" => self.dot(),
                        name => self.variable(name),
                    };
                    self.chain(start, token)
                }
                _ => Held::Literal(token),
            };
            operands.push(operand);
        }
        self.command(operands, piped)
    }

    fn variable(&self, name: &str) -> Held<'a> {
        let found = self.variables.iter().rfind(|(own, _)| *own == name);
        found.map(|(_, held)| held.clone()).unwrap_or_default()
    }

    /// Follows the keys of a word such as `$hpa.behavior.scaleUp`.
    fn chain(&mut self, start: Held<'a>, word: Token<'a>) -> Held<'a> {
        // These are the values of another chart.
        if word.text.contains(".Subcharts.") {
            return Held::Unknown;
        }
        let mut held = start.clone();
        for key in word.text.split('.').skip(1) {
            let offset = key.as_ptr().addr() - word.text.as_ptr().addr();
            let key = Token {
                text: key,
                start: word.start + offset,
                ..word
            };
            held = self.entry(held, key);
        }
        if word.text == "." { start } else { held }
    }

    /// Looks up a key, and notes the reference.
    fn entry(&mut self, map: Held<'a>, key: Token<'a>) -> Held<'a> {
        match map {
            // A chart passes its context around under any name, so only this key tells it.
            _ if key.text == "Values" => Held::Value(Vec::new()),
            Held::Value(mut path) if path.len() < MOST_STEPS => {
                path.push(Step::Key(key.text.into()));
                self.references.push(Reference {
                    path: path.clone(),
                    range: key.range(),
                    is_quoted: key.kind == TokenKind::Text,
                });
                Held::Value(path)
            }
            Held::Dict(entries) => {
                let found = entries.into_iter().find(|(own, _)| *own == key.text);
                found.map_or(Held::Unknown, |(_, path)| Held::Value(path))
            }
            _ => Held::Unknown,
        }
    }

    /// Looks up each key in turn. A number or a variable stands for an item.
    fn entries(&mut self, map: &Held<'a>, keys: &[Held<'a>]) -> Held<'a> {
        let mut held = map.clone();
        for key in keys {
            held = match (key, held) {
                (Held::Literal(key), map) if key.kind == TokenKind::Text => self.entry(map, *key),
                (_, Held::Value(mut path)) if path.len() < MOST_STEPS => {
                    let number = match key {
                        Held::Literal(number) => number.text.parse().ok(),
                        _ => None,
                    };
                    path.push(Step::Index(number.unwrap_or(0)));
                    Held::Value(path)
                }
                _ => Held::Unknown,
            };
        }
        held
    }

    fn command(&mut self, mut operands: Vec<Held<'a>>, piped: Option<Held<'a>>) -> Held<'a> {
        operands.extend(piped);
        let (function, arguments) = match operands.as_slice() {
            [only] => return only.clone(),
            [Held::Literal(function), arguments @ ..] => (function.text, arguments),
            _ => return Held::Unknown,
        };
        match (function, arguments) {
            ("index" | "get", [map, keys @ ..]) => self.entries(map, keys),
            ("dig", [keys @ .., _, map]) => self.entries(map, keys),
            ("hasKey", [map, keys @ ..]) => {
                self.entries(map, keys);
                Held::Unknown
            }
            ("default" | "required" | "deepCopy" | "mustDeepCopy", [.., last]) => last.clone(),
            ("coalesce" | "or" | "omit" | "pick", [first, ..]) => first.clone(),
            ("merge" | "mustMerge" | "mergeOverwrite" | "mustMergeOverwrite", maps) => merged(maps),
            ("dict", _) => Held::Dict(arguments.chunks(2).filter_map(dict_entry).collect()),
            ("include" | "template", [Held::Literal(helper), argument]) => {
                let has_entries = matches!(argument, Held::Dict(entries) if !entries.is_empty());
                if has_entries || matches!(argument, Held::Value(_)) {
                    self.calls.push((helper.text, argument.clone()));
                }
                Held::Unknown
            }
            _ => Held::Unknown,
        }
    }
}

/// Joins the entries of the maps that a template makes. If there are none, the first value stands
/// for all.
fn merged<'a>(maps: &[Held<'a>]) -> Held<'a> {
    let mut entries = Vec::new();
    for map in maps {
        if let Held::Dict(own) = map {
            entries.extend(own.iter().cloned());
        }
    }
    entries.truncate(MOST_STEPS);
    match maps.iter().find(|map| matches!(map, Held::Value(_))) {
        Some(value) if entries.is_empty() => value.clone(),
        _ => Held::Dict(entries),
    }
}

fn dict_entry<'a>(pair: &[Held<'a>]) -> Option<(&'a str, Vec<Step>)> {
    match pair {
        [Held::Literal(key), Held::Value(path)] => Some((key.text, path.clone())),
        _ => None,
    }
}

/// Splits off the variable that an action sets. Of a loop's two variables, that is the item.
fn declared_name<'t, 'a>(tokens: &'t [Token<'a>]) -> (Option<&'a str>, &'t [Token<'a>]) {
    let is_assignment = |token: &Token| token.is_sign(":=") || token.is_sign("=");
    match tokens.iter().position(is_assignment) {
        Some(at) => (tokens[..at].last().map(|name| name.text), &tokens[at + 1..]),
        None => (None, tokens),
    }
}
