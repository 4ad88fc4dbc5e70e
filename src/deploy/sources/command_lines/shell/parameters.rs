//! Expands parameters, such as `$1`, `${FLAGS[@]}`, `${STAGE:-dev}` and `${file%.yaml}`.

use shuck_ast::{
    BourneParameterExpansion, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, Pattern,
    SubscriptSelector, VarRef, Word,
};

use super::state::Shell;
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

/// The longest text that a pattern is cut out of. Each of its prefixes may have to be tried.
const LONGEST_SUBJECT: usize = 512;

impl Shell<'_> {
    /// Replaces each `$NAME` and `${NAME}`, as `envsubst` and GitLab do.
    pub fn with_variables(&mut self, text: &TracedText) -> TracedText {
        let mut expanded = TracedText::default();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push(&text.narrow(before));
            let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let inner = after.strip_prefix('{').unwrap_or(after);
            let name = &inner[..inner.find(|letter| !is_name(letter)).unwrap_or(inner.len())];
            let later = if after.starts_with('{') {
                inner[name.len()..].strip_prefix('}')
            } else {
                Some(&inner[name.len()..])
            };
            let later = later.filter(|_| !name.is_empty());
            let written =
                text.narrow(&rest[before.len()..rest.len() - later.unwrap_or(after).len()]);
            match later.and(written.span()) {
                Some(span) => expanded.push(&self.variable(name, span)),
                None => expanded.push(&written),
            }
            rest = later.unwrap_or(after);
        }
        expanded.push(&text.narrow(rest));
        expanded
    }

    pub(super) fn parameter(&mut self, name: &str, span: Span) -> Vec<TracedText> {
        match name {
            "@" => self.items("@", span),
            "*" => vec![TracedText::join(&self.items("@", span), " ", span)],
            "#" => vec![self.count("@", span)],
            "?" => vec![self.unknowns.outside(&format!("? {}", span.start), span)],
            _ => vec![match name.parse::<usize>() {
                Ok(position @ 1..) => self.item("@", position - 1, span),
                _ => self.variable(name, span),
            }],
        }
    }

    pub(super) fn expansion(&mut self, parameter: &ParameterExpansion) -> Vec<TracedText> {
        let span = self.span(parameter.span);
        let ParameterExpansionSyntax::Bourne(syntax) = &parameter.syntax else {
            return vec![self.unknown_result(parameter.span)];
        };
        match syntax {
            BourneParameterExpansion::Access { reference } => self.reference(reference, span),
            BourneParameterExpansion::Length { reference } if reference.has_array_selector() => {
                vec![self.count(reference.name.as_str(), span)]
            }
            BourneParameterExpansion::Operation {
                reference,
                operator,
                operand_word_ast,
                ..
            } => self.operation(
                reference,
                operator,
                operand_word_ast.as_deref(),
                parameter.span,
            ),
            _ => vec![self.unknown_result(parameter.span)],
        }
    }

    pub(super) fn reference(&mut self, reference: &VarRef, span: Span) -> Vec<TracedText> {
        let name = reference.name.as_str();
        let Some(subscript) = &reference.subscript else {
            return self.parameter(name, span);
        };
        match subscript.selector() {
            Some(SubscriptSelector::At) => self.items(name, span),
            Some(SubscriptSelector::Star) => {
                vec![TracedText::join(&self.items(name, span), " ", span)]
            }
            None => {
                let index = self.with_variables(&self.source(subscript.span()));
                vec![match index.as_str().parse() {
                    Ok(index) => self.item(name, index, span),
                    Err(_) => self.unknowns.derived(name, &[index], span),
                }]
            }
        }
    }

    pub(super) fn operation(
        &mut self,
        reference: &VarRef,
        operator: &ParameterOp,
        operand: Option<&Word>,
        syntax: shuck_ast::Span,
    ) -> Vec<TracedText> {
        let span = self.span(syntax);
        let items = self.reference(reference, span);
        let value = TracedText::join(&items, " ", span);
        let name = reference.name.as_str();
        match operator {
            ParameterOp::Error => items,
            ParameterOp::UseDefault | ParameterOp::AssignDefault if items.len() > 1 => items,
            ParameterOp::UseDefault | ParameterOp::AssignDefault => {
                let default = operand.map(|word| self.string(word)).unwrap_or_default();
                let value = self.unknowns.or_default(value, default);
                if matches!(operator, ParameterOp::AssignDefault) {
                    self.set_variable(name, value.clone());
                }
                vec![value]
            }
            ParameterOp::UseReplacement => match (self.unknowns.is_empty(&value), operand) {
                (Truth::Known(false), Some(word)) => self.fields(word),
                (Truth::Open(question), _) => {
                    vec![self.unknowns.depending_on(&question, name, span)]
                }
                _ => Vec::new(),
            },
            _ => {
                let edit = |item: TracedText| {
                    self.edited(&item, operator, span).unwrap_or_else(|| {
                        let operation = self.source(syntax);
                        self.unknowns.derived(operation.as_str(), &[item], span)
                    })
                };
                items.into_iter().map(edit).collect()
            }
        }
    }

    /// Cuts or replaces a part of a value. Gives `None` if the result cannot be known.
    fn edited(
        &mut self,
        value: &TracedText,
        operator: &ParameterOp,
        span: Span,
    ) -> Option<TracedText> {
        let text = value.as_str();
        // A trailing slash is often cut off, and no unknown name is taken to end in one.
        if let ParameterOp::RemoveSuffixShort { pattern } = operator
            && self
                .plain_pattern(pattern)
                .is_some_and(|plain| plain.as_str() == "/")
        {
            return Some(value.narrow(text.strip_suffix('/').unwrap_or(text)));
        }
        value.known().filter(|text| text.len() <= LONGEST_SUBJECT)?;
        let mut cut = |pattern: &Pattern, is_prefix: bool, is_longest: bool| {
            let wildcard = self.wildcard(pattern)?;
            let ends = (0..=text.len()).filter_map(|end| text.split_at_checked(end));
            let mut halves: Vec<(&str, &str)> = ends.collect();
            if is_prefix == is_longest {
                halves.reverse();
            }
            let kept = halves.into_iter().find_map(|(start, end)| {
                let (removed, kept) = if is_prefix {
                    (start, end)
                } else {
                    (end, start)
                };
                wildcard.is_match(removed).then_some(kept)
            });
            Some(value.narrow(kept.unwrap_or(text)))
        };
        match operator {
            ParameterOp::RemovePrefixShort { pattern } => cut(pattern, true, false),
            ParameterOp::RemovePrefixLong { pattern } => cut(pattern, true, true),
            ParameterOp::RemoveSuffixShort { pattern } => cut(pattern, false, false),
            ParameterOp::RemoveSuffixLong { pattern } => cut(pattern, false, true),
            ParameterOp::ReplaceAll {
                pattern,
                replacement_word_ast,
                ..
            } => {
                let old = self.plain_pattern(pattern)?;
                let new = self.string(replacement_word_ast);
                let pieces = value.split(old.known().filter(|old| !old.is_empty())?);
                Some(TracedText::join(&pieces, new.as_str(), span))
            }
            ParameterOp::UpperAll => Some(TracedText::computed(&text.to_uppercase(), span)),
            ParameterOp::LowerAll => Some(TracedText::computed(&text.to_lowercase(), span)),
            _ => None,
        }
    }

    /// Finds the first item that may stand for any number of items.
    fn open_end(&self, name: &str, items: &[TracedText]) -> Option<usize> {
        items.iter().position(|item| {
            let own_name = self.unknowns.name_of(item.as_str());
            own_name == name || own_name == "@"
        })
    }

    fn item(&mut self, name: &str, index: usize, span: Span) -> TracedText {
        let items = self.items(name, span);
        if self.open_end(name, &items).is_some_and(|end| end <= index) {
            return self
                .unknowns
                .derived(&format!("{name}[{index}]"), &items, span);
        }
        items.get(index).cloned().unwrap_or_default()
    }

    fn count(&mut self, name: &str, span: Span) -> TracedText {
        let items = self.items(name, span);
        if self.open_end(name, &items).is_some() {
            return self.unknowns.derived(&format!("#{name}"), &items, span);
        }
        TracedText::computed(&items.len().to_string(), span)
    }

    /// Drops the first positional parameters, but none that stands for all the rest.
    pub(super) fn shifted(&mut self, count: usize, span: Span) -> Vec<TracedText> {
        let mut items = self.items("@", span);
        let end = self.open_end("@", &items).unwrap_or(items.len());
        items.split_off(count.min(end))
    }
}
