//! Follows the statements of a script: lists, pipes, branches, loops and functions.

use std::panic::catch_unwind;
use std::rc::Rc;

use shuck_ast::{
    BinaryCommand, BinaryOp, BuiltinCommand, CaseItem, Command, CompoundCommand, ForCommand, Stmt,
    StmtSeq,
};
use shuck_parser::parser::Parser;

use super::state::{Flow, Function, Shell, Slot};
use crate::deploy::sources::command_lines::mentions::installing_lines;
use crate::deploy::sources::command_lines::unknowns::Truth;
use crate::deploy::sources::installation::not_followed;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::{FileId, Span};

const SUCCESS: Truth = Truth::Known(true);
/// The parser's own bound on its work is too low for a long script.
const PARSER_STEPS_PER_BYTE: usize = 16;

impl Shell<'_> {
    /// Follows a file that is started with unknown arguments.
    pub fn run_file(&mut self, id: FileId) {
        let span = Span::new(id, 0..0);
        let path = self
            .context
            .places
            .text_of(self.context.store.path(id), span);
        self.set_variable("0", path.clone());
        self.set_variable("BASH_SOURCE", path);
        let arguments = self.unknown_arguments(span);
        self.set(Slot::Variable("@".into()), arguments.clone());
        self.run_text(&self.context.whole_file(id));
        // Another script may call these, or this one by a name that it is given.
        self.is_uncalled = true;
        self.state.flow = Flow::Next;
        let functions = self.functions.clone();
        let mut uncalled: Vec<_> = functions.iter().collect();
        // A function mostly stands after those that it calls.
        uncalled.sort_by_key(|(_, function)| std::cmp::Reverse(function.body.span.start.offset()));
        for (name, function) in uncalled {
            let is_own = function.script.span().is_some_and(|span| span.file == id);
            if is_own && !self.called.contains(name) {
                self.in_subshell(|shell| shell.call(function, arguments.clone(), span));
            }
        }
    }

    /// Follows a script in the shell as it is.
    pub fn run_text(&mut self, text: &TracedText) {
        if !self.context.spend_on(text) {
            return;
        }
        let Some(statements) = self.parse(text.as_str()) else {
            return self.pass_over(text, "the script that holds it does not parse");
        };
        let outer = std::mem::replace(&mut self.script, Rc::new(text.clone()));
        self.run_all(&statements);
        self.script = outer;
    }

    /// Reports the releases of a script that cannot be followed.
    pub fn pass_over(&mut self, text: &TracedText, why: &str) {
        for line in installing_lines(text.as_str()) {
            let span = text.slice(line).span();
            self.unread.extend(span.map(|span| not_followed(span, why)));
        }
    }

    fn parse(&self, text: &str) -> Option<Rc<StmtSeq>> {
        let parse = || {
            let fuel = (text.len() + 100) * PARSER_STEPS_PER_BYTE;
            let result = catch_unwind(|| Parser::with_fuel(text, fuel).parse()).ok()?;
            result.is_ok().then(|| Rc::new(result.file.body))
        };
        let mut parsed = self.context.parsed.borrow_mut();
        parsed.entry(text.into()).or_insert_with(parse).clone()
    }

    pub(super) fn unknown_arguments(&mut self, span: Span) -> Vec<TracedText> {
        let names = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "@"];
        names.map(|name| self.unknowns.outside(name, span)).into()
    }

    pub(super) fn run_all(&mut self, statements: &StmtSeq) -> Truth {
        let mut status = SUCCESS;
        for statement in &statements.stmts {
            if self.state.flow != Flow::Next {
                break;
            }
            status = self.run(statement);
        }
        status
    }

    pub(super) fn call(
        &mut self,
        function: &Function,
        arguments: Vec<TracedText>,
        at: Span,
    ) -> Truth {
        // A function that calls itself is followed once.
        if self
            .running
            .iter()
            .any(|body| Rc::ptr_eq(body, &function.body))
        {
            return SUCCESS;
        }
        let before = self.snapshot();
        let outer = std::mem::replace(&mut self.script, function.script.clone());
        self.callers.push(at);
        self.running.push(function.body.clone());
        self.locals.push(vec!["@".into()]);
        self.set(Slot::Variable("@".into()), arguments.clone());
        self.run(&function.body);
        for slot in self.locals.pop().into_iter().flatten().map(Slot::Variable) {
            match before.slots.get(&slot) {
                Some(items) => self.state.slots.insert(slot, items.clone()),
                None => self.state.slots.remove(&slot),
            };
        }
        self.callers.pop();
        self.running.pop();
        let words = [vec![self.source(function.body.span)], arguments].concat();
        self.script = outer;
        if self.state.flow != Flow::Exit {
            self.state.flow = Flow::Next;
        }
        self.status_of(&words)
    }

    /// Gives the status of a program. It succeeds, unless the script asks whether it does.
    pub(super) fn status_of(&mut self, words: &[TracedText]) -> Truth {
        if self.is_condition {
            self.unknowns.condition(words)
        } else {
            SUCCESS
        }
    }

    fn run(&mut self, statement: &Stmt) -> Truth {
        let status = self.nested(|shell| {
            let was_examined = shell.is_examined;
            shell.is_examined |= statement.negated;
            let run = |shell: &mut Self| shell.run_command(&statement.command);
            let status = shell.with_redirects(&statement.redirects, run);
            shell.is_examined = was_examined;
            status
        });
        match status {
            Some(status) if statement.negated => status.negated(),
            status => status.unwrap_or(SUCCESS),
        }
    }

    fn run_command(&mut self, command: &Command) -> Truth {
        match command {
            Command::Simple(simple) => return self.run_simple(simple),
            Command::Binary(binary) => return self.run_binary(binary),
            Command::Compound(compound) => return self.run_compound(compound),
            Command::Decl(declaration) => self.declare(declaration),
            Command::Builtin(BuiltinCommand::Continue(_)) => self.state.flow = Flow::Continue,
            Command::Builtin(BuiltinCommand::Break(_)) => self.state.flow = Flow::Break,
            Command::Builtin(BuiltinCommand::Return(_)) => self.state.flow = Flow::Return,
            Command::Builtin(BuiltinCommand::Exit(_)) => self.state.flow = Flow::Exit,
            Command::Function(definition) => {
                self.context.spend_on(&self.source(definition.span));
                let function = Function {
                    body: Rc::new((*definition.body).clone()),
                    script: self.script.clone(),
                };
                for name in definition.static_names() {
                    self.functions.insert(name.to_string(), function.clone());
                }
            }
            Command::AnonymousFunction(function) => return self.run(&function.body),
        }
        SUCCESS
    }

    /// Runs `body` as something whose failure the script expects.
    pub(super) fn as_condition(&mut self, body: impl FnOnce(&mut Self) -> Truth) -> Truth {
        let before = (self.is_condition, self.is_examined);
        (self.is_condition, self.is_examined) = (true, true);
        let truth = body(self);
        (self.is_condition, self.is_examined) = before;
        truth
    }

    fn run_binary(&mut self, binary: &BinaryCommand) -> Truth {
        let BinaryCommand { left, right, .. } = binary;
        let right_text = self.source(right.span);
        let has_word = |words: &[&str]| {
            let mut own = right_text
                .as_str()
                .split(|letter: char| !letter.is_alphanumeric());
            own.any(|word| words.contains(&word))
        };
        let first = match binary.op {
            BinaryOp::Pipe | BinaryOp::PipeAll => {
                let is_applied = has_word(&["kubectl", "oc"])
                    && has_word(&["apply", "create", "replace"])
                    && !has_word(&["dry"]);
                let is_searched = has_word(&["grep", "yq", "jq", "diff", "awk", "wc"]);
                return self.run_pipe(binary, is_applied, is_searched && !is_applied);
            }
            BinaryOp::And if !has_word(&["exit", "fail", "false"]) => self.run(left),
            BinaryOp::And | BinaryOp::Or => self.as_condition(|shell| shell.run(left)),
        };
        let is_and = binary.op == BinaryOp::And;
        let mut second = SUCCESS;
        let span = self.span(binary.op_span);
        self.branch(first.clone(), span, &mut |shell, holds| {
            if holds == is_and && shell.state.flow == Flow::Next {
                second = shell.run(right);
            }
        });
        if is_and {
            first.and(second)
        } else {
            first.or(second)
        }
    }

    fn run_pipe(&mut self, pipe: &BinaryCommand, is_applied: bool, is_searched: bool) -> Truth {
        let earlier = self.invocations.len();
        let was_examined = self.is_examined;
        self.is_examined = (was_examined && !is_applied) || is_searched;
        let output = self
            .output_of(|shell| shell.in_subshell(|shell| shell.run(&pipe.left)))
            .1;
        self.is_examined = was_examined;
        for invocation in &mut self.invocations[earlier..] {
            invocation.command.is_dry &= !is_applied;
        }
        let outer = self.input.replace(output);
        self.in_subshell(|shell| shell.run(&pipe.right));
        self.input = outer;
        self.status_of(&[self.source(pipe.span)])
    }

    fn run_compound(&mut self, compound: &CompoundCommand) -> Truth {
        match compound {
            CompoundCommand::If(command) => {
                let mut arms = vec![(&command.condition, &command.then_branch)];
                arms.extend(
                    command
                        .elif_branches
                        .iter()
                        .map(|(test, body)| (test, body)),
                );
                self.run_if(&arms, command.else_branch.as_ref());
            }
            CompoundCommand::Case(command) => {
                let subject = self.string(&command.word);
                self.run_case(&subject, &command.cases);
            }
            CompoundCommand::For(command) => self.run_for(command),
            CompoundCommand::While(command) => {
                self.run_loop(Some(&command.condition), &command.body);
            }
            CompoundCommand::Until(command) => {
                self.run_loop(Some(&command.condition), &command.body);
            }
            CompoundCommand::ArithmeticFor(command) => {
                self.forget_assigned(command.init_span.unwrap_or(command.left_paren_span));
                self.run_loop(None, &command.body);
            }
            CompoundCommand::Select(command) => self.run_loop(None, &command.body),
            CompoundCommand::Subshell(body) => {
                return self.in_subshell(|shell| shell.run_all(body));
            }
            CompoundCommand::BraceGroup(body) => return self.run_all(body),
            CompoundCommand::Conditional(command) => return self.truth_of(&command.expression),
            CompoundCommand::Arithmetic(command) => {
                self.forget_assigned(command.span);
                return self.unknowns.condition(&[self.source(command.span)]);
            }
            CompoundCommand::Time(command) => {
                return command
                    .command
                    .as_ref()
                    .map_or(SUCCESS, |timed| self.run(timed));
            }
            CompoundCommand::Coproc(command) => return self.run(&command.body),
            // Only zsh has these, and the script is parsed as bash.
            CompoundCommand::Repeat(_)
            | CompoundCommand::Foreach(_)
            | CompoundCommand::Always(_) => {}
        }
        SUCCESS
    }

    fn run_if(&mut self, arms: &[(&StmtSeq, &StmtSeq)], otherwise: Option<&StmtSeq>) {
        let Some(((test, body), later)) = arms.split_first() else {
            if let Some(body) = otherwise {
                self.run_all(body);
            }
            return;
        };
        let truth = self.as_condition(|shell| shell.run_all(test));
        self.branch(truth, self.span(test.span), &mut |shell, holds| {
            if holds {
                shell.run_all(body);
            } else {
                shell.nested(|shell| shell.run_if(later, otherwise));
            }
        });
    }

    fn run_case(&mut self, subject: &TracedText, cases: &[CaseItem]) {
        let Some((case, later)) = cases.split_first() else {
            return;
        };
        let mut truth = Truth::Known(false);
        for pattern in &case.patterns {
            truth = truth.or(self.matches(subject, pattern));
        }
        self.branch(truth, self.span(case.body.span), &mut |shell, holds| {
            if holds {
                shell.run_all(&case.body);
            } else {
                shell.nested(|shell| shell.run_case(subject, later));
            }
        });
    }

    fn run_for(&mut self, command: &ForCommand) {
        let span = self.span(command.span);
        let items = match &command.words {
            Some(words) => words.iter().flat_map(|word| self.list(word)).collect(),
            None => self.items("@", span),
        };
        let name = command
            .targets
            .first()
            .and_then(|target| target.name.as_ref());
        for item in items {
            self.set_variable(name.map_or("_", |name| name.as_str()), item);
            self.run_all(&command.body);
            let flow = self.state.flow;
            if flow <= Flow::Break {
                self.state.flow = Flow::Next;
            }
            if flow >= Flow::Break {
                break;
            }
        }
    }

    /// Makes the variable unknown that an arithmetic command such as `((count += 1))` changes.
    fn forget_assigned(&mut self, expression: shuck_ast::Span) {
        let text = self.source(expression);
        let plain = text.as_str().replace("==", "").replace("<=", "");
        let plain = plain.replace(">=", "").replace("!=", "");
        let mut names = plain.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        if ["=", "++", "--"].iter().any(|sign| plain.contains(sign))
            && let Some(name) = names.find(|name| !name.is_empty())
        {
            let value = self.unknown_result(expression);
            self.set_variable(name, value);
        }
    }

    /// Gives the unknown result of a piece of syntax.
    pub(super) fn unknown_result(&mut self, syntax: shuck_ast::Span) -> TracedText {
        let source = self.source(syntax);
        self.context.spend_on(&source);
        self.unknowns.outside(source.as_str(), self.span(syntax))
    }
}
