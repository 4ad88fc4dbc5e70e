//! Implements the functions that arrange text.
//!
//! Each part of their result keeps its source, whether it is known or not.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Any, Int, Str};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::ListType;
use crate::render::helm::template::print::{print, to_text, write_quoted};
use crate::render::helm::template::printf::printf;
use crate::render::helm::template::text::{Text, TextBuilder};
use crate::render::helm::template::value::{Data, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("printf", &[Str], |call| {
        Ok(printf(call.heap, call.text(0)?, &call.arguments[1..])?.into())
    })
    .variadic(Any)
    .taking_unknowns(),
    Function::new("print", &[], |call| {
        Ok(print(call.heap, call.arguments, false)?.finish().into())
    })
    .variadic(Any)
    .taking_unknowns(),
    Function::new("println", &[], println)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("toString", &[Any], to_string).taking_unknowns(),
    Function::new("toStrings", &[Any], to_strings).taking_unknowns(),
    Function::new("sortAlpha", &[Any], sort_alpha),
    Function::new("join", &[Str, Any], join).taking_unknowns(),
    Function::new("cat", &[], |call| spaced(call, ""))
        .variadic(Any)
        .taking_unknowns(),
    Function::new("squote", &[], |call| spaced(call, "'"))
        .variadic(Any)
        .taking_unknowns(),
    Function::new("quote", &[], quote)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("indent", &[Int, Str], |call| indent(call, false)).taking_unknowns(),
    Function::new("nindent", &[Int, Str], |call| indent(call, true)).taking_unknowns(),
    Function::new("trim", &[Str], |call| trimmed(call, |text, _| text.trim())).taking_unknowns(),
    Function::new("trimAll", &[Str, Str], |call| {
        call.heap
            .spend_steps((call.str(0)?.len() * call.str(1)?.len()) >> 12)?;
        trimmed(call, |text, set| {
            text.trim_matches(|letter: char| set.contains(letter))
        })
    })
    .also(&["trimall"])
    .taking_unknowns(),
    Function::new("trimPrefix", &[Str, Str], |call| {
        trimmed(call, |text, prefix| {
            text.strip_prefix(prefix).unwrap_or(text)
        })
    })
    .taking_unknowns(),
    Function::new("trimSuffix", &[Str, Str], |call| {
        trimmed(call, |text, suffix| {
            text.strip_suffix(suffix).unwrap_or(text)
        })
    })
    .taking_unknowns(),
];

fn println<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut out = print(call.heap, call.arguments, true)?;
    out.push_syntax("\n")?;
    Ok(out.finish().into())
}

fn to_string<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    if matches!(value.data, Data::Unknown(_)) {
        return Ok(value);
    }
    Ok(Value {
        data: Data::Text(call.stringified(value)?),
        ..value
    })
}

/// Gives an argument's items as text, without the nil ones. Any other value is a list of one item.
fn strings<'a>(call: &Call<'_, 'a>, index: usize) -> Outcome<Vec<Text<'a>>> {
    let value = call.value(index)?;
    let single = [value];
    let items = match value.data {
        Data::List(_) | Data::Object(Object::ApiVersions | Object::Bytes(_)) => call.list(index)?,
        _ => &single[..],
    };
    let present = items.iter().filter(|item| !item.is_nil());
    present.map(|item| call.stringified(*item)).collect()
}

fn to_strings<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    match value.data {
        _ if value.is_unknown() => call.unknown(),
        Data::List(list) if list.go_type == ListType::Strings => Ok(value),
        _ => call.typed_items(
            ListType::Strings,
            strings(call, 0)?.into_iter().map(Value::from),
        ),
    }
}

fn sort_alpha<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    let mut texts = match value.data {
        Data::List(list) if list.is_nil && list.go_type == ListType::Strings => return Ok(value),
        Data::Nil => vec![call.stringified(value)?],
        _ => strings(call, 0)?,
    };
    call.heap
        .spend_steps(texts.iter().map(|text| text.str.len() >> 10).sum())?;
    texts.sort_by_key(|text| text.str);
    call.typed_items(ListType::Strings, texts.into_iter().map(Value::from))
}

fn join<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let separator = call.text(0)?;
    let mut out = TextBuilder::new(call.heap);
    for (index, item) in strings(call, 1)?.into_iter().enumerate() {
        if index > 0 {
            out.push(separator)?;
        }
        out.push(item)?;
    }
    Ok(out.finish().into())
}

/// Prints each argument that is not nil between two of `quote`, with spaces between them.
fn spaced<'a>(call: &Call<'_, 'a>, quote: &str) -> Outcome<Value<'a>> {
    let mut out = TextBuilder::new(call.heap);
    for (index, value) in call
        .arguments
        .iter()
        .filter(|value| !value.is_nil())
        .enumerate()
    {
        out.push_syntax(if index > 0 { " " } else { "" })?;
        out.push_syntax(quote)?;
        out.push(to_text(call.heap, *value)?)?;
        out.push_syntax(quote)?;
    }
    Ok(out.finish().into())
}

fn quote<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let mut out = TextBuilder::new(call.heap);
    for (index, value) in call
        .arguments
        .iter()
        .filter(|value| !value.is_nil())
        .enumerate()
    {
        out.push_syntax(if index > 0 { " " } else { "" })?;
        write_quoted(call.heap, &mut out, call.stringified(*value)?, false)?;
    }
    Ok(out.finish().into())
}

fn indent<'a>(call: &Call<'_, 'a>, starts_new_line: bool) -> Outcome<Value<'a>> {
    if call.value(0)?.is_unknown() {
        return call.unknown();
    }
    let Ok(width) = usize::try_from(call.int(0)?) else {
        return mistake("the indentation is negative");
    };
    call.heap.spend_bytes(width)?;
    let padding = format!("\n{}", " ".repeat(width));
    let text = call.text(1)?;
    let mut out = TextBuilder::new(call.heap);
    for (index, line) in text.str.split('\n').enumerate() {
        out.push_syntax(&padding[usize::from(index == 0 && !starts_new_line)..])?;
        out.push(text.part(call.heap, line))?;
    }
    Ok(out.finish().into())
}

/// Shortens the last argument with `cut`, which also gets the first.
fn trimmed<'a>(
    call: &Call<'_, 'a>,
    cut: impl Fn(&'a str, &'a str) -> &'a str,
) -> Outcome<Value<'a>> {
    let last = call.arguments.len() - 1;
    if call.arguments[..last].iter().any(Value::is_unknown) {
        return call.unknown();
    }
    let text = call.text(last)?;
    match cut(text.str, call.str(0)?) {
        same if same.len() == text.str.len() => call.value(last),
        shorter => Ok(text.part(call.heap, shorter).into()),
    }
}
