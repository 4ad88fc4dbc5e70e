//! Knows which values each template function reads, and which it passes on.

use super::Walker;
use crate::render::helm::read_shape::{Shape, Shapes, text_of, without_texts};
use crate::render::helm::reads::ANY;
use crate::render::helm::template::tree::Expr;

impl<'a> Walker<'a> {
    pub(super) fn call(
        &mut self,
        name: &str,
        written: &'a [Expr],
        mut arguments: Vec<Shapes<'a>>,
    ) -> Shapes<'a> {
        let literal = |index: usize| {
            if let Some(Expr::String(text)) = written.get(index) {
                Some(&**text)
            } else {
                None
            }
        };
        let texts: Vec<Option<&'a str>> = arguments.iter().map(text_of).collect();
        let key = |index: usize| literal(index).or(texts[index]).unwrap_or(ANY);
        let count = arguments.len();
        let made = |entries: Vec<(&'a str, Shapes<'a>)>| {
            vec![Shape::Made(
                entries
                    .into_iter()
                    .filter(|(_, inner)| !inner.is_empty())
                    .collect(),
            )]
        };
        let result = match name {
            "include" if count == 2 => {
                self.include(literal(0), arguments.remove(1));
                Vec::new()
            }
            // This walk does not follow a string from the values. `unused` searches the text of
            // such strings instead.
            "tpl" if count == 2 => {
                self.read_whole(&arguments[0]);
                arguments[1]
                    .retain(|shape| !matches!(shape, Shape::Context(_)) || literal(0).is_some());
                self.read_whole(&arguments[1]);
                Vec::new()
            }
            "not" | "empty" | "eq" | "ne" | "len" | "kindIs" | "kindOf" | "typeIs" | "typeOf"
            | "typeIsLike" => Vec::new(),
            "and" | "or" | "default" | "coalesce" | "ternary" | "required" | "deepCopy"
            | "mustDeepCopy" | "omit" | "unset" | "concat" | "compact" => {
                without_texts(&arguments.concat())
            }
            "splitList" if count == 2 => {
                self.splits_text = true;
                self.read_whole(&arguments.concat());
                match texts[..] {
                    [Some(separator), Some(text)] if !separator.is_empty() => {
                        vec![Shape::Texts(text.split(separator).collect())]
                    }
                    _ => Vec::new(),
                }
            }
            "index" | "get" | "hasKey" if count > 0 => {
                let found = (1..count).fold(arguments.remove(0), |value, index| {
                    self.field(&value, key(index))
                });
                if name == "hasKey" { Vec::new() } else { found }
            }
            "dig" if count > 2 => without_texts(
                &[
                    (0..count - 2).fold(arguments.remove(count - 1), |value, index| {
                        self.field(&value, key(index))
                    }),
                    arguments.remove(count - 2),
                ]
                .concat(),
            ),
            "first" | "last" if count == 1 => self.field(&arguments[0], ANY),
            "dict" => made(
                arguments
                    .into_iter()
                    .enumerate()
                    .skip(1)
                    .step_by(2)
                    .map(|(index, inner)| (key(index - 1), inner))
                    .collect(),
            ),
            "list" | "tuple" => made(arguments.into_iter().map(|inner| (ANY, inner)).collect()),
            "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite"
                if count > 1 =>
            {
                let added = if name == "set" {
                    made(vec![(key(1), arguments.remove(count - 1))])
                } else {
                    arguments[1..].concat()
                };
                // The first argument changes in place, and whatever else holds it can then read the
                // others.
                if !matches!(written.first(), Some(Expr::Pipe(..) | Expr::Identifier(..))) {
                    self.read_whole(&added);
                    // A string that the dict holds is not certain after all, so this walk gives up.
                    self.reads.is_whole |= self.may_replace_text(name, &arguments[0], key(1));
                }
                without_texts(&[arguments.remove(0), added].concat())
            }
            _ => {
                for argument in &arguments {
                    self.read_whole(argument);
                }
                Vec::new()
            }
        };
        self.union([result])
    }

    /// Tells whether a function that changes the dict in place may replace a string in it. `key` is
    /// the one that `set` is given.
    fn may_replace_text(&mut self, function: &str, dict: &Shapes<'a>, key: &'a str) -> bool {
        if without_texts(dict) == *dict {
            return false;
        }
        match function {
            "set" => key == ANY || !self.field(dict, key).is_empty(),
            _ => function.ends_with("Overwrite"),
        }
    }
}
