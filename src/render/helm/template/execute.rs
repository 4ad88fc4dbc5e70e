//! Runs a parsed template.

use gotmpl::parse::{
    BranchNode, CommandNode, Expr, ListNode, Node, Number, PipeNode, Pos, SmolStr,
};
use rustc_hash::FxHashMap;

use super::failure::{Failure, FailureKind, Outcome, mistake};
use super::functions::{self, Call, Host, Observations, Switch};
use super::heap::Heap;
use super::parse::Parsed;
use super::print::to_text;
use super::text::{Source, Text, TextBuilder};
use super::value::{Data, Map, Object, Value};
use crate::source::{FileId, Span};

/// What Go prints for nil. Helm takes it out of a file's output and of the result of `tpl`.
const NO_VALUE: &str = "<no value>";
/// Under more unknown conditions than this, nothing is run. A helper that recurses on an unknown value ends here.
const MOST_GUARDS: usize = 8;

/// A template that can be included.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub body: &'a ListNode,
    /// All of the text that it was parsed from.
    text: Text<'a>,
    /// `None` for a string that `tpl` renders.
    file: Option<FileId>,
}

impl<'a> Definition<'a> {
    pub fn in_file(heap: &'a Heap, body: &'a ListNode, file: FileId, text: &'a str) -> Self {
        let source = heap.keep(Source::Literal(Span::new(file, 0..0)));
        Definition {
            body,
            text: Text {
                str: text,
                source,
                has_unknown: false,
            },
            file: Some(file),
        }
    }

    pub fn in_string(body: &'a ListNode, text: &'a str) -> Self {
        Definition {
            body,
            text: Text::computed(text),
            file: None,
        }
    }

    fn position(&self, pos: Pos) -> Option<Span> {
        self.file
            .map(|file| Span::new(file, pos.offset..pos.offset))
    }
}

pub struct Executor<'a> {
    heap: &'a Heap,
    host: &'a dyn Host<'a>,
    pub definitions: FxHashMap<&'a str, Definition<'a>>,
    pub observed: Observations<'a>,
    /// Those of every running template, the innermost last.
    variables: Vec<(&'a str, Value<'a>)>,
    depth: usize,
    /// For each unknown condition that is open, how many variables were declared outside it.
    guards: Vec<usize>,
}

/// One running template.
#[derive(Clone, Copy)]
struct Frame<'a> {
    template: Definition<'a>,
    /// The index of its `$`.
    first_variable: usize,
    dot: Value<'a>,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Executor<'a> {
    pub fn new(heap: &'a Heap, host: &'a dyn Host<'a>) -> Self {
        let (definitions, observed) = Default::default();
        Executor {
            heap,
            host,
            definitions,
            observed,
            variables: Vec::new(),
            depth: 0,
            guards: Vec::new(),
        }
    }

    /// Renders one file of a chart.
    pub fn render(&mut self, template: Definition<'a>, dot: Value<'a>) -> Outcome<Text<'a>> {
        (self.depth, self.observed) = Default::default();
        self.variables.clear();
        self.guards.clear();
        let output = self.run(template, dot)?;
        self.without_no_value(output)
    }

    fn run(&mut self, template: Definition<'a>, dot: Value<'a>) -> Outcome<Text<'a>> {
        let frame = Frame {
            template,
            first_variable: self.variables.len(),
            dot,
        };
        let mut out = TextBuilder::new(self.heap);
        self.variables.push(("$", dot));
        let flow = self.block(frame, template.body, &mut out);
        self.variables.truncate(frame.first_variable);
        flow.map(|_| out.finish())
    }

    fn without_no_value(&self, text: Text<'a>) -> Outcome<Text<'a>> {
        if !text.str.contains(NO_VALUE) {
            return Ok(text);
        }
        let mut out = TextBuilder::new(self.heap);
        text.str
            .split(NO_VALUE)
            .try_for_each(|part| out.push(text.part(self.heap, part)))?;
        Ok(out.finish())
    }

    fn block(
        &mut self,
        frame: Frame<'a>,
        list: &'a ListNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let (outer_depth, outer_variables) = (self.depth, self.variables.len());
        // An `else if` is a block inside a block, and a long chain of them is no recursion.
        self.depth = if matches!(list.nodes[..], [Node::If(_)]) {
            self.depth
        } else {
            self.heap.descend(self.depth)?
        };
        let mut flow = Ok(Flow::Next);
        for node in &list.nodes {
            flow = self.node(frame, node, out);
            if !matches!(flow, Ok(Flow::Next)) {
                break;
            }
        }
        self.depth = outer_depth;
        self.variables.truncate(outer_variables);
        flow
    }

    fn node(
        &mut self,
        frame: Frame<'a>,
        node: &'a Node,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let template = frame.template;
        match node {
            Node::Text(literal) => {
                // The position is that before trimming.
                let rest = template
                    .text
                    .str
                    .get(literal.pos.offset..)
                    .unwrap_or_default();
                let rest = if rest.starts_with(&*literal.text) {
                    rest
                } else {
                    rest.trim_start()
                };
                out.push(
                    template
                        .text
                        .part(self.heap, rest.get(..literal.text.len()).unwrap_or(rest)),
                )?;
            }
            Node::Action(action) => {
                let value = self.pipeline_at(frame, &action.pipe)?;
                if action.pipe.decl.is_empty() {
                    let text = if value.is_nil() {
                        Ok(Text::computed(NO_VALUE))
                    } else {
                        to_text(self.heap, value)
                    };
                    let written =
                        text.and_then(|text| self.write(template.position(action.pos), text, out));
                    written.map_err(|failure| at(failure, template.position(action.pos)))?;
                }
            }
            Node::Template(call) => {
                let dot = call
                    .pipe
                    .as_ref()
                    .map(|pipe| self.pipeline_at(frame, pipe))
                    .transpose()?
                    .unwrap_or_default();
                let position = template.position(call.pos);
                let text = self
                    .include(&call.name, dot)
                    .map_err(|failure| at(failure, position))?;
                self.write(position, text, out)?;
            }
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                let outer = self.variables.len();
                let flow = match node {
                    Node::Range(_) => self.range(frame, branch, out),
                    _ => self.condition(frame, branch, matches!(node, Node::With(_)), out),
                };
                self.variables.truncate(outer);
                return flow.map_err(|it| {
                    if it.stack.is_empty() {
                        at(it, template.position(branch.pos))
                    } else {
                        it
                    }
                });
            }
            Node::List(list) => return self.block(frame, list, out),
            Node::Define(_) => {}
            Node::Break(_) => return Ok(Flow::Break),
            Node::Continue(_) => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn write(
        &self,
        action: Option<Span>,
        text: Text<'a>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<()> {
        let source = action.map_or(text.source, |at| {
            self.heap.keep(Source::Action(at, text.source))
        });
        out.push(Text { source, ..text })
    }

    /// `if` and `with`
    fn condition(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        moves_dot: bool,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let earlier_switches = self.observed.switches.len();
        let value = self.pipeline_at(frame, &branch.pipe)?;
        let inner = Frame {
            dot: if moves_dot { value } else { frame.dot },
            ..frame
        };
        let Some(truth) = value.truth() else {
            return self.guarded((inner, frame), branch, out);
        };
        let (taken, skipped) = if truth {
            (Some(&branch.body), branch.else_body.as_ref())
        } else {
            (branch.else_body.as_ref(), Some(&branch.body))
        };
        if self.host.is_exploring() {
            self.observe_switch(value, skipped, earlier_switches);
        }
        taken.map_or(Ok(Flow::Next), |list| {
            self.block(if truth { inner } else { frame }, list, out)
        })
    }

    /// Notes the value that decided a condition. If a helper decided it, those of the helper's conditions count.
    fn observe_switch(&mut self, value: Value<'a>, skipped: Option<&'a ListNode>, earlier: usize) {
        let switches = &mut self.observed.switches;
        switches.extend(
            value
                .origin
                .filter(|it| it.path.is_some())
                .map(|origin| Switch {
                    origin,
                    skipped: None,
                }),
        );
        switches[earlier..]
            .iter_mut()
            .for_each(|switch| switch.skipped = skipped);
    }

    /// Runs both branches of an unknown condition, and writes the first that has output as guarded text.
    fn guarded(
        &mut self,
        frames: (Frame<'a>, Frame<'a>),
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let mut outputs = Vec::new();
        for (frame, list) in [
            (frames.0, Some(&branch.body)),
            (frames.1, branch.else_body.as_ref()),
        ] {
            let Some(list) = list else { continue };
            let mut inner = TextBuilder::new(self.heap);
            self.guards.push(self.variables.len());
            let flow = if self.guards.len() > MOST_GUARDS {
                mistake("")
            } else {
                self.block(frame, list, &mut inner)
            };
            self.guards.pop();
            match flow {
                Err(failure) if failure.kind == FailureKind::Limit => return Err(failure),
                // The cluster may never take a branch that stops on purpose.
                Err(failure) if failure.kind == FailureKind::Deliberate => {}
                Err(_) => outputs.push(Text::unknown(
                    self.heap,
                    frame.template.position(branch.pos),
                )),
                Ok(_) => outputs.push(inner.finish()),
            }
        }
        let mut written = outputs.iter().filter(|it| !it.str.trim().is_empty());
        match written.next() {
            Some(text) => {
                let source = self
                    .heap
                    .keep(Source::Guarded(text.source, written.next().is_some()));
                out.push(Text {
                    str: text.str,
                    source,
                    has_unknown: true,
                })?;
            }
            None => outputs.first().map_or(Ok(()), |blank| out.push(*blank))?,
        }
        Ok(Flow::Next)
    }

    fn range(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let position = frame.template.position(branch.pos);
        let value = self
            .commands(frame, &branch.pipe.commands)
            .map_err(|failure| at(failure, position))?;
        let numbered = |(index, item)| (Value::from(index as i64), item);
        let items: Vec<(Value, Value)> = match value.data {
            Data::Nil => Vec::new(),
            _ if value.is_unknown() => Vec::new(),
            Data::List(items) => items.iter().copied().enumerate().map(numbered).collect(),
            Data::Map(map) => map
                .entries()
                .into_iter()
                .map(|(key, item)| (self.key(key, item), item))
                .collect(),
            Data::Int(count) => {
                self.heap.spend_steps(count.max(0) as usize)?;
                (0..count)
                    .map(|index| (index.into(), index.into()))
                    .collect()
            }
            Data::Object(Object::Files(chart, names)) => {
                functions::file_entries(self.heap, self.host, chart, names)?
            }
            Data::Object(Object::ApiVersions) => self
                .host
                .api_versions()
                .iter()
                .map(|&it| it.into())
                .enumerate()
                .map(numbered)
                .collect(),
            _ => return mistake(format!("`range` cannot go over {}", value.describe())),
        };
        self.heap.spend_steps(items.len())?;
        let outer = self.variables.len();
        for &(key, item) in &items {
            self.bind(frame, &branch.pipe, &[key, item])?;
            let flow = self.block(Frame { dot: item, ..frame }, &branch.body, out)?;
            self.variables.truncate(outer);
            if flow == Flow::Break {
                return Ok(Flow::Next);
            }
        }
        if value.is_unknown() || value.as_map().is_some_and(|it| it.is_open.get()) {
            let item = Value::unknown(self.heap, position);
            self.bind(frame, &branch.pipe, &[item, item])?;
            return self.guarded((Frame { dot: item, ..frame }, frame), branch, out);
        }
        branch
            .else_body
            .as_ref()
            .filter(|_| items.is_empty())
            .map_or(Ok(Flow::Next), |list| self.block(frame, list, out))
    }

    /// A map's key as a string that knows where it is written.
    fn key(&self, key: &'a str, item: Value<'a>) -> Value<'a> {
        let source = item.origin.map_or(Source::Computed(None), Source::Key);
        Text {
            str: key,
            source: self.heap.keep(source),
            has_unknown: key.contains(super::text::UNKNOWN_MARK),
        }
        .into()
    }

    /// Gives the pipeline's variables the last of `values`.
    fn bind(&mut self, frame: Frame<'a>, pipe: &'a PipeNode, values: &[Value<'a>]) -> Outcome<()> {
        for (name, &value) in pipe
            .decl
            .iter()
            .zip(&values[values.len().saturating_sub(pipe.decl.len())..])
        {
            if !pipe.is_assign {
                self.variables.push((name, value));
                continue;
            }
            let index = self.variable(frame, name)?;
            let is_uncertain = self.guards.last().is_some_and(|&outside| index < outside);
            self.variables[index].1 = if is_uncertain {
                Value::unknown(self.heap, frame.template.position(pipe.pos))
            } else {
                value
            };
        }
        Ok(())
    }

    fn variable(&self, frame: Frame<'a>, name: &str) -> Outcome<usize> {
        let own = &self.variables[frame.first_variable..];
        self.heap.spend_steps(own.len() >> 6)?;
        let found = own.iter().rposition(|(it, _)| *it == name);
        found.map_or_else(
            || mistake(format!("the variable `{name}` is not defined")),
            |it| Ok(frame.first_variable + it),
        )
    }

    fn pipeline_at(&mut self, frame: Frame<'a>, pipe: &'a PipeNode) -> Outcome<Value<'a>> {
        let position = frame.template.position(pipe.pos);
        let earlier_zeros = self.observed.replaced_zeros.len();
        let value = self
            .commands(frame, &pipe.commands)
            .and_then(|value| self.bind(frame, pipe, &[value]).map(|()| value));
        self.observed.replaced_zeros[earlier_zeros..]
            .iter_mut()
            .for_each(|zero| zero.action = zero.action.or(position));
        self.observed
            .outside_paths
            .iter_mut()
            .for_each(|(_, action)| *action = action.or(position));
        value.map_err(|failure| at(failure, position))
    }

    fn commands(&mut self, frame: Frame<'a>, commands: &'a [CommandNode]) -> Outcome<Value<'a>> {
        let mut piped = None;
        for command in commands {
            let Some((first, rest)) = command.args.split_first() else {
                continue;
            };
            piped = Some(self.expression(frame, first, rest, piped)?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn expression(
        &mut self,
        frame: Frame<'a>,
        expression: &'a Expr,
        arguments: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        self.heap.spend_steps(1)?;
        let (receiver, fields): (_, &[SmolStr]) = match expression {
            Expr::Identifier(_, name) => return self.call(frame, name, arguments, piped),
            Expr::Dot(_) => (frame.dot, &[]),
            Expr::Field(_, fields) => (frame.dot, fields),
            Expr::Variable(_, name, fields) => {
                (self.variables[self.variable(frame, name)?].1, fields)
            }
            Expr::Chain(_, inner, fields) => (self.expression(frame, inner, &[], None)?, fields),
            Expr::Pipe(_, pipe) => {
                self.depth = self.heap.descend(self.depth)?;
                let value = self.commands(frame, &pipe.commands);
                self.depth -= 1;
                (value?, &[])
            }
            Expr::String(_, text) => ((&**text).into(), &[]),
            Expr::Number(_, Number::Int(number)) => ((*number).into(), &[]),
            Expr::Number(_, Number::Uint(number)) => ((*number as f64).into(), &[]),
            Expr::Number(_, Number::Float(number)) => ((*number).into(), &[]),
            Expr::Bool(_, truth) => ((*truth).into(), &[]),
            Expr::Nil(_) => (Value::default(), &[]),
        };
        let arguments = self.arguments(frame, arguments, piped)?;
        if fields.is_empty() && !arguments.is_empty() {
            return mistake("a value that is no function is given an argument");
        }
        self.fields(receiver, fields, &arguments)
    }

    fn arguments(
        &mut self,
        frame: Frame<'a>,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Vec<Value<'a>>> {
        written
            .iter()
            .map(|it| self.expression(frame, it, &[], None))
            .chain(piped.map(Ok))
            .collect()
    }

    /// Go gives nil for a field of a variable that is nil, and fails on a field of a field that is.
    fn fields(
        &mut self,
        mut value: Value<'a>,
        fields: &'a [SmolStr],
        arguments: &[Value<'a>],
    ) -> Outcome<Value<'a>> {
        for (index, field) in fields.iter().enumerate().filter({
            let is_nil = value.is_nil();
            move |_| !is_nil
        }) {
            let arguments = if index + 1 == fields.len() {
                arguments
            } else {
                &[]
            };
            value = match value.data {
                _ if value.is_unknown() => {
                    Value::unknown(self.heap, (to_text(self.heap, value)?.str, field))
                }
                Data::Map(map) if field == "AsMap" && map.get(field).is_none() => value,
                Data::Map(_) if !arguments.is_empty() => {
                    return mistake(format!(
                        "`.{field}` is no function, and is given an argument"
                    ));
                }
                Data::Map(map) => value.entry(self.heap, map, field),
                Data::Object(object) => {
                    functions::method(&mut self.call_of(field, arguments), object)?
                }
                Data::Nil => {
                    let (parent, key) = (fields[..index].join("."), fields[index - 1].to_string());
                    return Failure::of(
                        FailureKind::NilPointer(key),
                        format!("`.{parent}` is not set, so it has no `{field}`"),
                    );
                }
                _ if field == "String" => to_text(self.heap, value)?.into(),
                _ => {
                    return mistake(format!(
                        "`.{field}` is read from {}, which has no fields",
                        value.describe()
                    ));
                }
            };
        }
        Ok(value)
    }

    fn call_of<'c>(&'c mut self, name: &'c str, arguments: &'c [Value<'a>]) -> Call<'c, 'a> {
        Call {
            name,
            arguments,
            heap: self.heap,
            host: self.host,
            observed: &mut self.observed,
            is_guarded: !self.guards.is_empty(),
        }
    }

    fn call(
        &mut self,
        frame: Frame<'a>,
        name: &'a str,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        if name == "and" || name == "or" {
            return self.short_circuit(frame, name == "or", written, piped);
        }
        let arguments = self.arguments(frame, written, piped)?;
        match (name, &arguments[..]) {
            ("include" | "tpl", [first, _])
                if first.is_unknown() && (name == "include" || first.as_str().is_none()) =>
            {
                Ok(Value::unknown(
                    self.heap,
                    (name, to_text(self.heap, *first)?.str),
                ))
            }
            (
                "include",
                [
                    Value {
                        data: Data::Text(name),
                        ..
                    },
                    dot,
                ],
            ) => Ok(self.include(name.str, *dot)?.into()),
            (
                "tpl",
                [
                    value @ Value {
                        data: Data::Text(text),
                        ..
                    },
                    dot,
                ],
            ) => {
                if text.str.contains("{{") {
                    Ok(self.tpl(*text, *dot)?.into())
                } else {
                    Ok(*value)
                }
            }
            (
                "tpl",
                [
                    Value {
                        data: Data::Nil, ..
                    },
                    _,
                ],
            ) => Failure::of(
                FailureKind::NotSet,
                "`tpl` needs a string, and the value is not set",
            ),
            ("include" | "tpl", _) => mistake(format!("`{name}` needs a string and a context")),
            _ => functions::call(&mut self.call_of(name, &arguments)),
        }
    }

    /// `and` and `or`. What follows an unknown operand may not be run, so its mistakes do not count.
    fn short_circuit(
        &mut self,
        frame: Frame<'a>,
        stops_at: bool,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        let (mut last, mut unknown) = (Value::default(), None);
        for operand in written.iter().map(Some).chain(piped.map(|_| None)) {
            last = match operand.map_or(Ok(piped.unwrap_or_default()), |it| {
                self.expression(frame, it, &[], None)
            }) {
                Err(failure) if unknown.is_some() && failure.kind != FailureKind::Limit => break,
                value => value?,
            };
            match last.truth() {
                None => unknown = unknown.or(Some(last)),
                // A boolean is only a condition, and another value may be a fallback for the unknown one.
                Some(truth)
                    if truth == stops_at && (!stops_at || matches!(last.data, Data::Bool(_))) =>
                {
                    return Ok(last);
                }
                Some(truth) if truth == stops_at => break,
                Some(_) if stops_at && self.host.is_exploring() => {
                    self.observe_switch(last, None, self.observed.switches.len())
                }
                Some(_) => {}
            }
        }
        match unknown {
            Some(first) => Ok(Value::unknown(
                self.heap,
                (stops_at, to_text(self.heap, first)?.str),
            )),
            None => Ok(last),
        }
    }

    fn include(&mut self, name: &str, dot: Value<'a>) -> Outcome<Text<'a>> {
        match self.definitions.get(name) {
            Some(&template) => self.run(template, dot),
            None if self.host.may_lack_templates() => {
                Ok(Text::unknown(self.heap, (name, fingerprint(dot))))
            }
            None => mistake(format!("no template is named `{name}`")),
        }
    }

    fn tpl(&mut self, text: Text<'a>, dot: Value<'a>) -> Outcome<Text<'a>> {
        // A parsed template takes far more memory than its text.
        self.heap
            .spend_bytes(text.str.len() + 1024 * text.str.matches("{{").count())?;
        let parsed = match Parsed::new(text.str) {
            Ok(parsed) => self.heap.keep_parsed(parsed),
            Err(_) if text.has_unknown => return Ok(Text::unknown(self.heap, text.str)),
            Err((_, why)) => return mistake(format!("the string for `tpl` does not parse: {why}")),
        };
        let definition = |body| Definition {
            body,
            text,
            file: None,
        };
        let own = parsed.definitions.iter();
        let replaced: Vec<_> = own
            .map(|it| {
                (
                    it.name.as_str(),
                    self.definitions.insert(&it.name, definition(&it.body)),
                )
            })
            .collect();
        let output = self.run(definition(&parsed.body), dot);
        for (name, outer) in replaced.into_iter().rev() {
            match outer {
                Some(outer) => self.definitions.insert(name, outer),
                None => self.definitions.remove(name),
            };
        }
        self.without_no_value(output?)
    }
}

fn at(mut failure: Box<Failure>, action: Option<Span>) -> Box<Failure> {
    failure.stack.extend(action);
    failure
}

/// What tells two calls of a missing helper apart: the plain values that they are given.
fn fingerprint<'a>(dot: Value<'a>) -> Vec<Option<&'a str>> {
    let entries = dot.as_map().map(Map::entries).unwrap_or_default();
    let items = if let Data::List(items) = dot.data {
        items
    } else {
        &[]
    };
    entries
        .iter()
        .map(|(_, it)| it)
        .chain(items)
        .chain([&dot])
        .take(16)
        .map(Value::as_str)
        .collect()
}
