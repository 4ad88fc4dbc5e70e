//! Expands the words of a command into its arguments, and carries out assignments.

use shuck_ast::{
    ArrayElem, Assignment, AssignmentValue, DeclClause, DeclOperand, HeredocBody, HeredocBodyMode,
    HeredocBodyPart, LiteralText, StmtSeq, Word, WordPart, WordPartNode,
};

use super::state::{Shell, Slot};
use crate::deploy::sources::traced_text::{TracedText, mark_for};
use crate::source::Span;

/// Where a part of a word stands, which decides what a backslash escapes and whether it is split.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    /// The word is not in quotes, but stays whole, as the value of an assignment does.
    Whole,
    Double,
    Heredoc,
}

#[derive(Default)]
struct Fields {
    done: Vec<TracedText>,
    current: Option<TracedText>,
}

impl Fields {
    fn push(&mut self, text: &TracedText) {
        self.current.get_or_insert_default().push(text);
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_split(&mut self, text: &TracedText) {
        for (index, word) in text.as_str().split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.end();
            }
            if !word.is_empty() {
                self.push(&text.narrow(word));
            }
        }
    }
}

impl Shell<'_> {
    pub(super) fn fields(&mut self, word: &Word) -> Vec<TracedText> {
        self.expand(word, Quoting::None)
    }

    pub(super) fn string(&mut self, word: &Word) -> TracedText {
        let fields = self.expand(word, Quoting::Whole);
        TracedText::join(&fields, " ", self.span(word.span))
    }

    /// Expands a word of a loop or an array, where `{a,b}` and `*` stand for several items.
    pub(super) fn list(&mut self, word: &Word) -> Vec<TracedText> {
        let mut fields = self.fields(word);
        let span = self.span(word.span);
        if word.has_active_brace_expansion() {
            fields = fields
                .iter()
                .flat_map(|field| self.braces(field, span))
                .collect();
        }
        if word.is_fully_quoted() {
            return fields;
        }
        fields
            .iter()
            .flat_map(|field| self.glob(field, span))
            .collect()
    }

    /// Lists the paths that fit a pattern with `*`. Without any, each `*` is an unknown text.
    pub fn glob(&mut self, pattern: &TracedText, span: Span) -> Vec<TracedText> {
        if !pattern.as_str().contains('*') {
            return vec![pattern.clone()];
        }
        let pieces = pattern.split("*");
        let fill = |star: &mut dyn FnMut(usize) -> TracedText| {
            let mut path = pieces[0].clone();
            for (index, piece) in pieces[1..].iter().enumerate() {
                path.push(&star(index));
                path.push(piece);
            }
            path
        };
        let mut found = Vec::new();
        if pattern.known().is_some() {
            let marked = fill(&mut |index| TracedText::computed(&mark_for(index), span));
            let path = self.absolute(marked.as_str());
            let system = self.context.store.file_system();
            let wants_folders = pattern.as_str().ends_with('/');
            let places = &self.context.places;
            for fit in places.fits(&path, |path| !wants_folders || system.has_directory(path)) {
                let value = |index| fit.values.get(&mark_for(index)).map_or("", String::as_str);
                found.push(fill(&mut |index| TracedText::computed(value(index), span)));
            }
        }
        if found.is_empty() || !self.context.spend(found.len() * 16) {
            let name = |index| format!("{} {index}", pattern.as_str());
            return vec![fill(&mut |index| self.unknowns.outside(&name(index), span))];
        }
        found
    }

    fn braces(&mut self, text: &TracedText, span: Span) -> Vec<TracedText> {
        let Some((before, opened)) = text.split_once("{") else {
            return vec![text.clone()];
        };
        let Some((inside, after)) = opened.split_once("}") else {
            return vec![text.clone()];
        };
        if !inside.as_str().contains(',') || opened.as_str().contains('{') {
            return vec![self.unknowns.outside(text.as_str(), span)];
        }
        let whole = |choice| TracedText::join(&[before.clone(), choice, after.clone()], "", span);
        let choices = inside.split(",").into_iter();
        choices
            .take_while(|_| self.context.spend_on(text))
            .map(whole)
            .collect()
    }

    fn expand(&mut self, word: &Word, quoting: Quoting) -> Vec<TracedText> {
        let mut fields = Fields::default();
        self.nested(|shell| shell.add_parts(&word.parts, quoting, &mut fields));
        fields.end();
        fields.done
    }

    fn add_parts(&mut self, parts: &[WordPartNode], quoting: Quoting, fields: &mut Fields) {
        for part in parts {
            let span = self.span(part.span);
            let items = match &part.kind {
                WordPart::Literal(literal) => {
                    fields.push(&self.literal(literal, part.span, quoting));
                    continue;
                }
                WordPart::SingleQuoted { value, .. } => {
                    fields.push(&if value.is_source_backed() {
                        self.source(value.span())
                    } else {
                        let cooked = value.slice(self.script.as_str());
                        TracedText::unquoted(self.context.store, cooked, span)
                    });
                    continue;
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    if parts.is_empty() {
                        fields.push(&TracedText::default());
                    }
                    self.add_parts(parts, Quoting::Double, fields);
                    continue;
                }
                WordPart::Variable(name) => self.parameter(name.as_str(), span),
                WordPart::Parameter(parameter) => self.expansion(parameter),
                WordPart::ArrayAccess(reference) => self.reference(reference, span),
                WordPart::ParameterExpansion {
                    reference,
                    operator,
                    operand_word_ast,
                    ..
                } => self.operation(reference, operator, operand_word_ast.as_deref(), part.span),
                WordPart::CommandSubstitution { body, .. } => vec![self.substitution(body)],
                WordPart::ProcessSubstitution { body, .. } => {
                    let path = format!("/dev/fd/{}", span.start);
                    let run = |shell: &mut Self| shell.in_subshell(|shell| shell.run_all(body));
                    let output = self.output_of(run).1;
                    self.set(Slot::File(path.clone()), vec![output]);
                    vec![TracedText::computed(&path, span)]
                }
                _ => vec![self.unknown_result(part.span)],
            };
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    fields.end();
                }
                if quoting == Quoting::None {
                    fields.push_split(item);
                } else {
                    fields.push(item);
                }
            }
        }
    }

    /// Gives literal text without its escapes.
    fn literal(
        &self,
        literal: &LiteralText,
        syntax: shuck_ast::Span,
        quoting: Quoting,
    ) -> TracedText {
        let source = self.source(syntax);
        if let LiteralText::Owned(text) = literal
            && **text != *source.as_str()
        {
            return TracedText::unquoted(self.context.store, text, self.span(syntax));
        }
        let is_escaped = |letter: char| match quoting {
            Quoting::None | Quoting::Whole => true,
            Quoting::Double => "$`\\\n\"".contains(letter),
            Quoting::Heredoc => "$`\\\n".contains(letter),
        };
        let mut text = TracedText::default();
        let mut copied = 0;
        let mut letters = source.as_str().char_indices();
        while let Some((offset, letter)) = letters.next() {
            if letter == '\\'
                && let Some((next_offset, next)) = letters.next()
                && is_escaped(next)
            {
                text.push(&source.slice(copied..offset));
                copied = next_offset + usize::from(next == '\n');
            }
        }
        text.push(&source.slice(copied..source.len()));
        text
    }

    pub(super) fn pattern_literal(
        &self,
        literal: &LiteralText,
        syntax: shuck_ast::Span,
    ) -> TracedText {
        self.literal(literal, syntax, Quoting::Whole)
    }

    fn substitution(&mut self, body: &StmtSeq) -> TracedText {
        let was_examined = std::mem::replace(&mut self.is_examined, true);
        let output = self
            .output_of(|shell| shell.in_subshell(|shell| shell.run_all(body)))
            .1;
        self.is_examined = was_examined;
        output.narrow(output.as_str().trim_end_matches('\n'))
    }

    pub(super) fn heredoc(&mut self, body: &HeredocBody, strips_tabs: bool) -> TracedText {
        let mut text = TracedText::default();
        for part in &body.parts {
            let span = self.span(part.span);
            let items = match &part.kind {
                _ if body.mode == HeredocBodyMode::Literal => vec![self.source(part.span)],
                HeredocBodyPart::Literal(literal) => {
                    vec![self.literal(literal, part.span, Quoting::Heredoc)]
                }
                HeredocBodyPart::Variable(name) => self.parameter(name.as_str(), span),
                HeredocBodyPart::Parameter(parameter) => self.expansion(parameter),
                HeredocBodyPart::CommandSubstitution { body, .. } => vec![self.substitution(body)],
                HeredocBodyPart::ArithmeticExpansion { .. } => vec![self.unknown_result(part.span)],
            };
            text.push(&TracedText::join(&items, " ", span));
        }
        if !strips_tabs {
            return text;
        }
        let lines = text.as_str().split('\n');
        let lines: Vec<_> = lines
            .map(|line| text.narrow(line.trim_start_matches('\t')))
            .collect();
        TracedText::join(&lines, "\n", self.span(body.span))
    }

    pub(super) fn declare(&mut self, declaration: &DeclClause) {
        let is_local = matches!(
            declaration.variant.as_str(),
            "local" | "declare" | "typeset"
        );
        for operand in &declaration.operands {
            let name = match operand {
                DeclOperand::Assignment(assignment) => {
                    self.assign(assignment);
                    &assignment.target.name
                }
                DeclOperand::Name(reference) if is_local => {
                    self.set(Slot::Variable(reference.name.to_string()), Vec::new());
                    &reference.name
                }
                _ => continue,
            };
            if is_local && let Some(locals) = self.locals.last_mut() {
                locals.push(name.to_string());
            }
        }
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        let name = assignment.target.name.as_str();
        let slot = Slot::Variable(name.into());
        let span = self.span(assignment.span);
        let mut items = Vec::new();
        if assignment.append && self.state.slots.contains_key(&slot) {
            items = self.items(name, span);
        }
        match &assignment.value {
            _ if assignment.target.subscript.is_some() => {
                items = vec![self.unknown_result(assignment.span)];
            }
            AssignmentValue::Scalar(word) => {
                let value = self.string(word);
                match items.first_mut() {
                    Some(first) => first.push(&value),
                    None => items.push(value),
                }
            }
            AssignmentValue::Compound(array) => {
                for element in &array.elements {
                    let ArrayElem::Sequential(value) = element else {
                        items = vec![self.unknown_result(assignment.span)];
                        break;
                    };
                    items.extend(self.list(&value.word));
                }
            }
        }
        self.set(slot, items);
    }
}
