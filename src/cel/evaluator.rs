//! Evaluates expressions, within a budget, and notes the field that decided each result.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::collections::{access_member, list, map};
use super::expression::{Access, Expression, Macro, MacroKind};
use super::library;
use super::loops::{Gathered, element_at, outweighs, truth_of};
use super::place::{Key, Read, more_telling};
use super::value::{Answer, Stop, Value, error, type_named};

/// The work that one evaluator may do. A step, an item and ten bytes each cost one.
const BUDGET: usize = 2_000_000;
/// The deepest value that an expression may build. A deeper one could overflow the stack.
const MOST_NESTED: usize = 300;

#[derive(Clone)]
pub struct Evaluated {
    pub result: Answer,
    pub read: Read,
}

impl Evaluated {
    pub fn failed(stop: Stop) -> Evaluated {
        Evaluated::new(Err(stop), None)
    }

    fn new(result: Answer, read: Read) -> Evaluated {
        Evaluated { result, read }
    }
}

pub struct Evaluator {
    /// The names in scope, with the innermost last.
    names: Vec<(Arc<str>, Evaluated)>,
    /// The fields of a policy's `variables`.
    variables: FxHashMap<Arc<str>, Evaluated>,
    remaining: usize,
}

impl Default for Evaluator {
    fn default() -> Evaluator {
        Evaluator {
            names: Vec::new(),
            variables: FxHashMap::default(),
            remaining: BUDGET,
        }
    }
}

impl Evaluator {
    /// Gives a name a value for all later expressions.
    pub fn bind(&mut self, name: &str, value: &Value) {
        self.names.retain(|(bound, _)| &**bound != name);
        let evaluated = Evaluated::new(value.known(), None);
        self.names.push((name.into(), evaluated));
    }

    /// Sets `variables.NAME`. An error in it counts only for the expressions that read it.
    pub fn define_variable(&mut self, name: &str, evaluated: Evaluated) {
        self.variables.insert(name.into(), evaluated);
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Evaluated {
        if let Err(stop) = self.charge(1) {
            return Evaluated::failed(stop);
        }
        let evaluated = match expression {
            Expression::Literal(value) => Evaluated::new(Ok(value.clone()), None),
            Expression::Name(name) => self.look_up(name),
            Expression::Member {
                operand,
                key,
                access,
            } => match self.variable(expression, *access) {
                Some(variable) => variable,
                None => self.member(operand, key, *access),
            },
            Expression::List(items) => self.strictly(expression, |_, values| list(items, values)),
            Expression::Map(entries) => self.strictly(expression, |_, values| map(entries, values)),
            Expression::Logical { decisive, operands } => {
                self.first_decisive(*decisive, None, |evaluator, position| {
                    Some(evaluator.evaluate(operands.get(position)?))
                })
            }
            Expression::Conditional(operands) => self.conditional(operands),
            Expression::Call {
                function,
                arguments,
            } => match (function.as_str(), &arguments[..]) {
                ("or" | "orValue", [first, second]) => self.fall_back(function, first, second),
                _ => self.strictly(expression, |evaluator, values| {
                    evaluator.charge(library::cost(function, &values))?;
                    library::call(function, &values)
                }),
            },
            Expression::Macro(call) => self.run_macro(call),
        };
        match &evaluated.result {
            Ok(value) if value.extent().depth > MOST_NESTED => Evaluated::failed(Stop::TooCostly),
            _ => evaluated,
        }
    }

    fn charge(&mut self, cost: usize) -> Result<(), Stop> {
        self.remaining = self.remaining.saturating_sub(cost);
        match self.remaining {
            0 => Err(Stop::TooCostly),
            _ => Ok(()),
        }
    }

    fn bound(&self, name: &str) -> Option<&Evaluated> {
        let found = self.names.iter().rfind(|(bound, _)| &**bound == name);
        found.map(|(_, evaluated)| evaluated)
    }

    fn look_up(&self, name: &str) -> Evaluated {
        self.bound(name).cloned().unwrap_or_else(|| {
            let undeclared = || Stop::Unsupported(format!("`{name}` is not defined"));
            Evaluated::new(type_named(name).ok_or_else(undeclared), None)
        })
    }

    /// Gives `None` unless the expression reads a field of a policy's `variables`.
    fn variable(&self, expression: &Expression, access: Access) -> Option<Evaluated> {
        let (Expression::Name(name), field) = expression.as_field()? else {
            return None;
        };
        if &**name != "variables" || self.bound(name).is_some() {
            return None;
        }
        let Evaluated { result, read } = self.variables.get(field)?.clone();
        let result = result.map(|value| match access {
            Access::Required => value,
            Access::Optional => Value::optional(Some(value)),
            Access::Presence => true.into(),
        });
        Some(Evaluated::new(result, read))
    }

    /// Evaluates all operands, and gives their values to `apply`. An error in one of them is the
    /// result even if another is unknown.
    fn strictly(
        &mut self,
        expression: &Expression,
        apply: impl FnOnce(&mut Evaluator, Vec<Value>) -> Answer,
    ) -> Evaluated {
        let mut values = Vec::new();
        let mut read = None;
        let mut undecided = None;
        for operand in expression.operands() {
            let evaluated = self.evaluate(operand);
            match evaluated.result {
                Ok(value) => values.push(value),
                Err(Stop::Error(_) | Stop::TooCostly) => return evaluated,
                Err(stop) => undecided = undecided.or(Some(stop)),
            }
            read = more_telling(read, evaluated.read);
        }
        match undecided {
            Some(stop) => Evaluated::new(Err(stop), read),
            None => Evaluated::new(apply(self, values), read),
        }
    }

    fn member(&mut self, operand: &Expression, key: &Expression, mut access: Access) -> Evaluated {
        let outer = self.evaluate(operand);
        let Ok(mut container) = outer.result.clone() else {
            return outer;
        };
        let inner = self.evaluate(key);
        let Ok(key) = &inner.result else {
            return inner;
        };
        // After one `.?`, the rest of a chain of members is optional too.
        if let Value::Optional(held) = container.clone() {
            container = held.as_deref().cloned().unwrap_or(Value::Null);
            if access == Access::Required {
                access = Access::Optional;
            }
        }
        let read = match container.place().zip(key.as_key()) {
            Some((place, key)) => Some(place.child(key)),
            None => more_telling(outer.read, inner.read.clone()),
        };
        let result = self
            .charge(key.extent().weight)
            .and_then(|()| access_member(&container, key, access));
        Evaluated::new(result, read)
    }

    /// Evaluates the operands of `&&`, `||`, `all` or `exists` until one is `decisive`. Such an
    /// operand decides even if an earlier one has no value. `range` is the field looped over.
    fn first_decisive(
        &mut self,
        decisive: bool,
        range: Read,
        mut operand_at: impl FnMut(&mut Evaluator, usize) -> Option<Evaluated>,
    ) -> Evaluated {
        let mut read = None;
        let mut failed: Option<(Stop, Read)> = None;
        let mut position = 0;
        while let Some(operand) = operand_at(self, position) {
            position += 1;
            match operand.result.and_then(truth_of) {
                Ok(truth) if truth == decisive => {
                    return Evaluated::new(Ok(truth.into()), operand.read.or(range));
                }
                // In `exempt || rule`, the last operand is the one that the object must meet.
                Ok(_)
                    if decisive && operand.read.as_ref().is_some_and(|place| place.is_content) =>
                {
                    read = operand.read;
                }
                Ok(_) => read = more_telling(read, operand.read),
                Err(Stop::TooCostly) => return Evaluated::failed(Stop::TooCostly),
                Err(stop) => {
                    if failed
                        .as_ref()
                        .is_none_or(|(kept, _)| outweighs(&stop, kept))
                    {
                        failed = Some((stop, operand.read));
                    }
                }
            }
        }
        match failed {
            Some((stop, read)) => Evaluated::new(Err(stop), read),
            None => Evaluated::new(Ok((!decisive).into()), range.or(read)),
        }
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expression; 3]) -> Evaluated {
        let Evaluated { result, read } = self.evaluate(condition);
        let chosen = match result.and_then(truth_of) {
            Ok(truth) => self.evaluate(if truth { then } else { otherwise }),
            Err(stop) => return Evaluated::new(Err(stop), read),
        };
        Evaluated::new(chosen.result, chosen.read.or(read))
    }

    /// Evaluates `or` and `orValue`, which look at their argument only if they need it.
    fn fall_back(&mut self, function: &str, first: &Expression, second: &Expression) -> Evaluated {
        let Evaluated { result, read } = self.evaluate(first);
        let result = match result {
            Ok(Value::Optional(None)) => {
                let fallback = self.evaluate(second);
                return Evaluated::new(fallback.result, more_telling(read, fallback.read));
            }
            Ok(Value::Optional(Some(held))) if function == "orValue" => held.known(),
            Ok(Value::Optional(_)) | Err(_) => result,
            Ok(_) => Err(error(format!("`{function}` needs an optional"))),
        };
        Evaluated::new(result, read)
    }

    fn run_macro(&mut self, call: &Macro) -> Evaluated {
        let range = self.evaluate(&call.range);
        let Ok(collection) = range.result.clone() else {
            return range;
        };
        let is_for_optional = matches!(call.kind, MacroKind::OptMap | MacroKind::OptFlatMap);
        match (call.kind, &collection) {
            (MacroKind::Bind, _) => self.evaluate_with(call, vec![range], &call.body),
            (_, Value::Optional(None)) if is_for_optional => range,
            (_, Value::Optional(Some(held))) if is_for_optional => {
                let variable = Evaluated::new(held.known(), range.read);
                let mut body = self.evaluate_with(call, vec![variable], &call.body);
                if call.kind == MacroKind::OptMap {
                    body.result = body.result.map(|value| Value::optional(Some(value)));
                }
                body
            }
            (MacroKind::All | MacroKind::Exists, Value::List(_) | Value::Map(_)) => {
                let decisive = call.kind == MacroKind::Exists;
                self.first_decisive(decisive, range.read.clone(), |evaluator, position| {
                    let element = element_at(&collection, position)?;
                    evaluator.turn(call, &range, element)
                })
            }
            (_, Value::List(_) | Value::Map(_)) if !is_for_optional => {
                self.gather(call, &range, &collection)
            }
            (_, other) => {
                let why = format!("a macro cannot go through {}", other.type_name());
                Evaluated::new(Err(error(why)), range.read)
            }
        }
    }

    fn gather(&mut self, call: &Macro, range: &Evaluated, collection: &Value) -> Evaluated {
        let mut gathered = Gathered::new(call.kind);
        let mut first_read = None;
        let mut position = 0;
        while let Some((key, element)) = element_at(collection, position) {
            position += 1;
            let Some(body) = self.turn(call, range, (key.clone(), element)) else {
                continue;
            };
            let copied = match (call.kind, &body.result) {
                (MacroKind::TransformMapEntry, Ok(entries)) => entries.extent().weight,
                _ => 1,
            };
            let added = self
                .charge(copied)
                .and_then(|()| gathered.add(key, element, body.result));
            match added {
                Ok(true) => first_read = first_read.or(body.read),
                Ok(false) => {}
                Err(stop) => return Evaluated::new(Err(stop), body.read),
            }
        }
        Evaluated::new(gathered.finish(), first_read.or(range.read.clone()))
    }

    /// Evaluates a macro's body for one element. Gives `None` if the macro's filter rejects it.
    fn turn(
        &mut self,
        call: &Macro,
        range: &Evaluated,
        (key, element): (Key, &Value),
    ) -> Option<Evaluated> {
        if !matches!(element, Value::Gap) {
            return self.turn_of_present(call, range, key, element);
        }
        if !matches!(key, Key::String(_)) {
            return Some(Evaluated::failed(
                self.charge(1).err().unwrap_or(Stop::Unknown),
            ));
        }
        // An entry that may be absent does no harm if it would change nothing.
        let turn = self.turn_of_present(call, range, key, element)?;
        match (call.kind, &turn.result) {
            (MacroKind::All, Ok(Value::Bool(true)))
            | (MacroKind::Exists | MacroKind::ExistsOne, Ok(Value::Bool(false)))
            | (_, Err(Stop::TooCostly)) => Some(turn),
            _ => Some(Evaluated::failed(Stop::Unknown)),
        }
    }

    fn turn_of_present(
        &mut self,
        call: &Macro,
        range: &Evaluated,
        key: Key,
        element: &Value,
    ) -> Option<Evaluated> {
        let collection = range.result.as_ref().ok();
        let read = match (element.place(), collection.and_then(Value::place)) {
            (Some(own), _) => Some(own.clone()),
            (None, Some(outer)) => Some(outer.child(key.clone())),
            (None, None) => range.read.clone(),
        };
        let key = Evaluated::new(Ok(Value::from(&key)), read.clone());
        let value = Evaluated::new(element.known(), read);
        let variables = match (call.variables.len(), collection) {
            (2, _) => vec![key, value],
            (_, Some(Value::Map(_))) => vec![key],
            _ => vec![value],
        };
        let mut filter_read = None;
        if let Some(filter) = &call.filter {
            let Evaluated { result, read } = self.evaluate_with(call, variables.clone(), filter);
            match result.and_then(truth_of) {
                Ok(true) => filter_read = read,
                Ok(false) => return None,
                Err(stop) => return Some(Evaluated::new(Err(stop), read)),
            }
        }
        let body = self.evaluate_with(call, variables, &call.body);
        let read = more_telling(filter_read, body.read);
        Some(Evaluated::new(body.result, read))
    }

    /// Evaluates an expression in which the macro's variables have these values.
    fn evaluate_with(
        &mut self,
        call: &Macro,
        values: Vec<Evaluated>,
        expression: &Expression,
    ) -> Evaluated {
        let outer_count = self.names.len();
        self.names
            .extend(call.variables.iter().cloned().zip(values));
        let evaluated = self.evaluate(expression);
        self.names.truncate(outer_count);
        evaluated
    }
}
