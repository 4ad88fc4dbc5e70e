//! Describes one template function, and checks its arguments as Go does before it calls one.

use super::call::{Call, Written};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::{IntType, MapType};
use crate::render::helm::template::value::{Data, Map, Object, Value};

pub type Implementation = for<'c, 'a> fn(&mut Call<'c, 'a>) -> Outcome<Value<'a>>;

/// The Go type of a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Any,
    Bool,
    /// `int`, which takes neither an `int64` nor a float.
    Int,
    Float,
    Str,
    /// `map[string]any`.
    Dict,
    Time,
}

#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub other_names: &'static [&'static str],
    parameters: &'static [Parameter],
    /// The type of any further arguments.
    rest: Option<Parameter>,
    takes_unknowns: bool,
    implementation: Implementation,
}

impl Function {
    /// Describes a function whose result is unknown if an argument is. `implementation` gets only
    /// known arguments, of the right number and types.
    pub const fn new(
        name: &'static str,
        parameters: &'static [Parameter],
        implementation: Implementation,
    ) -> Function {
        Function {
            name,
            other_names: &[],
            parameters,
            rest: None,
            takes_unknowns: false,
            implementation,
        }
    }

    /// Describes a function whose result cannot be known offline.
    pub const fn unknown(name: &'static str, parameters: &'static [Parameter]) -> Function {
        Function::new(name, parameters, |call| call.unknown())
    }

    /// Gives the function further names. Most of Sprig's `must` forms are such names, since they
    /// differ only in the wording of their failures.
    pub const fn also(mut self, names: &'static [&'static str]) -> Function {
        self.other_names = names;
        self
    }

    /// Lets the function take any number of further arguments.
    pub const fn variadic(mut self, rest: Parameter) -> Function {
        self.rest = Some(rest);
        self
    }

    /// Lets unknown arguments reach the implementation, which works out what follows from them.
    pub const fn taking_unknowns(mut self) -> Function {
        self.takes_unknowns = true;
        self
    }

    pub fn call<'a>(&self, call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
        self.check_count(call.name, call.arguments.len())?;
        let mut converted = Vec::new();
        let mut steps = 0;
        for (index, argument) in call.arguments.iter().enumerate() {
            steps += cost(argument);
            let parameter = self.parameters.get(index).copied().or(self.rest);
            if let Some(data) = convert(call, index, parameter.unwrap_or(Parameter::Any))? {
                if converted.is_empty() {
                    converted.extend(call.arguments);
                }
                converted[index] = Value { data, ..*argument };
            }
        }
        call.heap.spend_steps(steps)?;
        if !self.takes_unknowns && call.arguments.iter().any(is_or_lists_unknown) {
            return call.unknown();
        }
        if converted.is_empty() {
            return (self.implementation)(call);
        }
        (self.implementation)(&mut Call {
            arguments: &converted,
            observed: call.observed,
            ..*call
        })
    }

    fn check_count(&self, name: &str, given: usize) -> Outcome<()> {
        let wanted = self.parameters.len();
        let at_least = match self.rest {
            Some(_) if given >= wanted => return Ok(()),
            None if given == wanted => return Ok(()),
            Some(_) => "at least ",
            None => "",
        };
        mistake(format!(
            "`{name}` takes {at_least}{}, and is given {given}",
            crate::suggest::counted(wanted, "argument")
        ))
    }
}

/// Checks an argument against its parameter. Gives what it turns into, if Go converts it.
fn convert<'a>(
    call: &Call<'_, 'a>,
    index: usize,
    parameter: Parameter,
) -> Outcome<Option<Data<'a>>> {
    let argument = call.arguments[index];
    let written = call.written.get(index).copied().unwrap_or(Written::Other);
    let wanted = match (parameter, argument.data) {
        (Parameter::Any, _)
        | (Parameter::Bool, Data::Bool(_))
        | (Parameter::Float, Data::Float(_))
        | (Parameter::Int, Data::Int(_, IntType::Int))
        | (Parameter::Time, Data::Object(Object::Time(_)))
        | (Parameter::Str, Data::Text(_)) => return Ok(None),
        _ if argument.is_unknown() => return Ok(None),
        (Parameter::Int, Data::Float(number))
            if written == Written::Constant && (number as i64) as f64 == number =>
        {
            return Ok(Some(Value::from(number as i64).data));
        }
        (Parameter::Float, Data::Int(number, _)) if written == Written::Constant => {
            return Ok(Some(Data::Float(number as f64)));
        }
        (Parameter::Dict, Data::Map(map)) if map.go_type != MapType::Strings => return Ok(None),
        (Parameter::Dict, Data::Nil) if written != Written::Field => {
            let nil_map = Map::new(call.heap)?.typed(call.heap, MapType::Nil);
            return Ok(Some(Data::Map(nil_map)));
        }
        (Parameter::Int, Data::Int(_, int_type)) => {
            return mistake(format!(
                "`{}` needs an `int`, and the value has the type `{}`; pass it through `int`",
                call.name,
                int_type.name()
            ));
        }
        (Parameter::Dict, Data::Map(_)) => "a map that can hold any value, not only strings",
        (Parameter::Bool, _) => "a boolean",
        (Parameter::Int, _) => "an integer",
        (Parameter::Float, _) => "a float",
        (Parameter::Str, _) => "a string",
        (Parameter::Dict, _) => "a map",
        (Parameter::Time, _) => "a time",
    };
    call.wrong_type(argument, wanted)
}

fn is_or_lists_unknown(value: &Value) -> bool {
    match value.data {
        Data::List(list) => list.iter().any(Value::is_unknown),
        _ => value.is_unknown(),
    }
}

/// Gives the steps to count for an argument, since a function may go through all of it.
fn cost(value: &Value) -> usize {
    match value.data {
        Data::Text(text) => text.str.len() >> 10,
        Data::Object(Object::Bytes(bytes)) => bytes.len() >> 10,
        Data::List(list) => list.len() >> 6,
        _ => 0,
    }
}
