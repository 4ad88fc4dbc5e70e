//! Turns values into text and into YAML nodes, and fills in Terraform's templates.

use std::collections::BTreeSet;

use hcl_edit::template::{Directive, Element, Strip, Template};

use super::module::Module;
use super::value::{Kind, Value};
use crate::deploy::sources::traced_text::{TracedText, mark_for};
use crate::source::Span;
use crate::yaml::{self, Node, Style};

impl Module<'_> {
    pub fn fill(&mut self, template: &Template) -> TracedText {
        self.fill_between(template, false, false)
    }

    /// Converts a value to a string, as an interpolation does. An unknown value gives a mark.
    pub fn text_of(&mut self, value: &Value) -> TracedText {
        let span = value.span;
        let known = match &value.kind {
            Kind::Text(text) => Some(TracedText::clone(text)),
            Kind::Bool(_) | Kind::Number(_) => value
                .known_text()
                .map(|text| TracedText::computed(&text, span)),
            // Any other file may hold a key, which must not get into a finding.
            Kind::File(path)
                if [".yaml", ".yml"]
                    .iter()
                    .any(|part| path.to_string_lossy().contains(part)) =>
            {
                self.load(path).map(|id| {
                    let length = self.store.file(id).source.text.len();
                    TracedText::written(self.store, Span::new(id, 0..length))
                })
            }
            Kind::Json(inner) if !inner.is_unknown() => {
                Some(TracedText::computed(&self.json_of(inner).to_string(), span))
            }
            Kind::Yaml(inner) if !inner.is_unknown() => {
                let text = serde_yaml::to_string(&self.json_of(inner)).ok();
                text.map(|text| TracedText::computed(&text, span))
            }
            _ => None,
        };
        known.unwrap_or_else(|| self.mark(span))
    }

    /// Gives the tree that Helm reads from the value's YAML.
    pub fn node_of(&mut self, value: &Value) -> Node {
        let span = value.span;
        let mut node = match &value.kind {
            Kind::Null => Node::derived(yaml::Value::Null, span),
            Kind::Bool(truth) => Node::derived(yaml::Value::boolean(*truth), span),
            Kind::Number(number) => Node::derived(yaml::Value::number(*number), span),
            Kind::List(items) | Kind::Set(items) => {
                let items = items.iter().map(|item| self.node_of(item));
                Node::derived(yaml::Value::List(items.collect()), span)
            }
            Kind::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, entry)| self.node_of(entry).under(key));
                Node::derived(yaml::Value::Map(entries.collect()), span)
            }
            Kind::Unknown | Kind::Failed => Node::unknown_at(span),
            Kind::Text(_) | Kind::File(_) | Kind::Yaml(_) | Kind::Json(_) => {
                let text = self.text_of(value);
                let is_written = text
                    .locate(0..text.len())
                    .is_some_and(|(_, is_written)| is_written);
                Node {
                    unknown: text.known().is_none(),
                    style: if is_written {
                        Style::Delimited
                    } else {
                        Style::Derived
                    },
                    ..Node::string(text.as_str(), span)
                }
            }
        };
        node.key_span = value.key_span;
        node
    }

    fn json_of(&mut self, value: &Value) -> serde_json::Value {
        match &value.kind {
            Kind::List(items) | Kind::Set(items) => {
                items.iter().map(|item| self.json_of(item)).collect()
            }
            Kind::Map(entries) => entries
                .iter()
                .map(|(key, entry)| (key, self.json_of(entry)))
                .collect(),
            Kind::Unknown | Kind::Failed => self.mark(value.span).as_str().into(),
            _ => self.node_of(value).to_json(),
        }
    }

    /// Equal expressions get equal marks, so that two uses of one unknown name still match.
    fn mark(&self, span: Span) -> TracedText {
        TracedText::computed(&mark_for(self.store.text(span)), span)
    }

    /// The flags say whether a `~` strips the white space at the template's start and at its end.
    fn fill_between(
        &mut self,
        template: &Template,
        strips_start: bool,
        strips_end: bool,
    ) -> TracedText {
        let elements: Vec<&Element> = template.iter().collect();
        let mut filled = TracedText::default();
        for (index, element) in elements.iter().enumerate() {
            let part = match element {
                Element::Literal(literal) => {
                    let before = index
                        .checked_sub(1)
                        .map(|index| outer_strips(elements[index]).1);
                    let after = elements.get(index + 1).map(|next| outer_strips(next).0);
                    let text =
                        TracedText::unquoted(self.store, literal.value(), self.span(literal));
                    let kept = stripped(
                        text.as_str(),
                        before.is_some_and(Strip::strip_end) || (index == 0 && strips_start),
                        after.map_or(strips_end, Strip::strip_start),
                    );
                    text.narrow(kept)
                }
                Element::Interpolation(interpolation) => {
                    let value = self.evaluate(&interpolation.expr);
                    self.text_of(&value)
                }
                Element::Directive(directive) => {
                    let text = self.nested(|module| Some(module.directive(directive)));
                    text.unwrap_or_else(|| self.mark(self.span(*element)))
                }
            };
            self.spend(part.weight());
            filled.push(&part);
        }
        filled
    }

    fn directive(&mut self, directive: &Directive) -> TracedText {
        let arm = |module: &mut Self, body: &Template, opener: Strip, closer: Strip| {
            module.fill_between(body, opener.strip_end(), closer.strip_start())
        };
        match directive {
            Directive::If(choice) => {
                let head = &choice.if_expr;
                let end = choice.endif_expr.strip;
                let test = self.evaluate(&head.cond_expr);
                let mut arms = Vec::new();
                if test.as_bool() != Some(false) {
                    let closer = choice.else_expr.as_ref().map_or(end, |other| other.strip);
                    arms.push(arm(self, &head.template, head.strip, closer));
                }
                if let Some(other) = choice
                    .else_expr
                    .as_ref()
                    .filter(|_| test.as_bool() != Some(true))
                {
                    arms.push(arm(self, &other.template, other.strip, end));
                }
                match test.as_bool() {
                    Some(_) => arms.pop().unwrap_or_default(),
                    None => self.in_place_of(&arms, self.span(&head.cond_expr)),
                }
            }
            Directive::For(each) => {
                let head = &each.for_expr;
                let rounds = self.rounds(
                    head.key_var.as_ref(),
                    &head.value_var,
                    &head.collection_expr,
                );
                let is_known = rounds.is_some();
                let span = self.span(&head.collection_expr);
                let names = head.key_var.iter().chain([&head.value_var]);
                let unknown_round = names
                    .map(|name| (name.as_str().into(), Value::unknown(span)))
                    .collect();
                let mut texts = Vec::new();
                for round in rounds.unwrap_or(vec![unknown_round]) {
                    if self.spend(1) {
                        texts.push(self.with(round, |module| {
                            arm(module, &head.template, head.strip, each.endfor_expr.strip)
                        }));
                    }
                }
                if is_known {
                    TracedText::join(&texts, "", span)
                } else {
                    self.in_place_of(&texts, span)
                }
            }
        }
    }

    /// Gives the unknown text that stands for any of `arms`. If they are entries of a map, each of
    /// their keys gets an unknown value. Other whole lines give a mark at their least indentation,
    /// which makes the map or the list around them unknown.
    fn in_place_of(&self, arms: &[TracedText], span: Span) -> TracedText {
        let mark = self.mark(span);
        if !arms.iter().any(|arm| arm.as_str().contains('\n')) {
            return mark;
        }
        let width = |line: &str| line.len() - line.trim_start().len();
        let is_entry = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
        let entries = || arms.iter().map(|arm| arm.as_str().lines().filter(is_entry));
        let least = entries().flatten().map(width).min().unwrap_or(0);
        let starts_with_key =
            entries().all(|mut lines| lines.next().is_none_or(|first| width(first) == least));
        let outermost = entries().flatten().filter(|line| width(line) == least);
        let keys: Option<BTreeSet<&str>> = outermost.map(key_of).collect();
        let indentation = " ".repeat(least);
        let mark = mark.as_str();
        let lines: Vec<String> = match keys.filter(|_| starts_with_key) {
            Some(keys) => keys
                .iter()
                .map(|key| format!("{indentation}{key}: {mark}"))
                .collect(),
            None => vec![format!("{indentation}{mark}")],
        };
        TracedText::computed(&format!("\n{}\n", lines.join("\n")), span)
    }
}

/// Gives the key if the line is an entry of a YAML map.
fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.trim().split_once(':')?;
    let is_key = !key.contains(' ') && (rest.is_empty() || rest.starts_with(' '));
    is_key.then_some(key)
}

/// Gives the strip markers of an element's first and last pair of braces.
fn outer_strips(element: &Element) -> (Strip, Strip) {
    match element {
        Element::Literal(_) => (Strip::None, Strip::None),
        Element::Interpolation(interpolation) => (interpolation.strip, interpolation.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(each) => (each.for_expr.strip, each.endfor_expr.strip),
        },
    }
}

/// HCL reads each line as a token of its own, so a `~` strips no further than one line.
fn stripped(mut text: &str, strips_start: bool, strips_end: bool) -> &str {
    if strips_start {
        let line = text.split_inclusive('\n').next().unwrap_or_default();
        text = &text[line.len() - line.trim_start().len()..];
    }
    if strips_end {
        let line = text.split_inclusive('\n').next_back().unwrap_or_default();
        text = &text[..text.len() - (line.len() - line.trim_end().len())];
    }
    text
}
