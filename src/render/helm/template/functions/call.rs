//! Describes one call of a template function, and converts its arguments as Go would.

use crate::load::Store;
use crate::model::group_of;
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::go_types::{IntType, ListType};
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::print::to_text;
use crate::render::helm::template::text::{Origin, Source, Text};
use crate::render::helm::template::tree::ListNode;
use crate::render::helm::template::value::{Data, List, Map, Object, Value};
use crate::source::Span;

/// What templates may know of their release.
pub trait Host<'a> {
    fn store(&self) -> &'a Store;
    /// Reads a file of a chart. `chart` is the number in
    /// [`Object::Files`](crate::render::helm::template::Object).
    fn file(&self, chart: usize, name: &str) -> ChartFile;
    fn file_names(&self, chart: usize) -> &'a [String];
    fn api_versions(&self) -> &[&'a str];
    /// Tells whether part of the chart, such as a dependency, is missing. A template that is not
    /// defined may then be one of its helpers.
    fn may_lack_templates(&self) -> bool;
    /// Tells whether this run searches for the values that switch on an autoscaler.
    fn is_exploring(&self) -> bool;

    /// Runs a function that needs what only the host knows, such as helmfile's `readFile`.
    fn call(&self, call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
        call.unknown()
    }

    /// Gives what stands for a key that a map lacks, or `None` if that is nil, as it is in Helm.
    fn missing_field(&self, _heap: &'a Heap, _key: &str) -> Outcome<Option<Value<'a>>> {
        Ok(None)
    }

    /// Gives the host for values that live in a scratch heap. Without one, a long loop frees no
    /// memory.
    fn shortened<'s>(&'s self) -> Option<&'s dyn Host<'s>> {
        None
    }
}

pub enum ChartFile {
    Text(String),
    Missing,
    /// The file is not text, or it is a link to another part of the repository.
    Unknown,
    /// The path leaves the chart.
    Outside,
}

/// What one template's run showed, besides its output.
#[derive(Default)]
pub struct Observations<'a> {
    pub replaced_zeros: Vec<ReplacedZero>,
    /// The values that decided a condition. They are collected only while exploring.
    pub switches: Vec<Switch<'a>>,
    /// Paths that `.Files` refused, each with its action.
    pub outside_paths: Vec<(String, Option<Span>)>,
    /// The template asked for an API that is not Kubernetes' own, and was told that the cluster
    /// lacks it.
    pub assumes_missing_api: bool,
    /// The template compared the assumed release of Kubernetes, and a later one would give another
    /// answer.
    pub assumes_old_release: bool,
    /// How often the template called `derivePassword`.
    pub derived_passwords: usize,
    /// The regular expressions that the template compiled.
    pub patterns: rustc_hash::FxHashSet<&'a str>,
}

/// A place where `default` replaced a 0 that a values file states.
pub struct ReplacedZero {
    pub value: Span,
    pub replacement: String,
    pub action: Option<Span>,
}

/// A value that decided a condition.
pub struct Switch<'a> {
    pub origin: &'a Origin<'a>,
    /// The branch that was not taken.
    pub skipped: Option<&'a ListNode>,
}

/// How an argument is written in the template, which decides what Go converts it to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    /// A number, which takes the type of its parameter if it fits.
    Constant,
    /// A field of a map, such as `.Values.labels`. If that is not set, Go does not take it for an
    /// empty map, as it does with any other nil.
    Field,
    Other,
}

pub struct Call<'c, 'a> {
    pub name: &'c str,
    pub arguments: &'c [Value<'a>],
    /// How the leading arguments are written. This leaves out one that is piped in.
    pub written: &'c [Written],
    pub heap: &'a Heap,
    pub host: &'a dyn Host<'a>,
    pub observed: &'c mut Observations<'a>,
    /// The call runs under a condition whose outcome is unknown.
    pub is_guarded: bool,
}

impl<'a> Call<'_, 'a> {
    pub fn value(&self, index: usize) -> Outcome<Value<'a>> {
        let too_few = || mistake(format!("`{}` is given too few arguments", self.name));
        self.arguments.get(index).copied().map_or_else(too_few, Ok)
    }

    pub fn wrong_type<T>(&self, value: Value, wanted: &str) -> Outcome<T> {
        let kind = if value.is_nil() {
            FailureKind::NotSet
        } else {
            FailureKind::Mistake
        };
        Failure::of(
            kind,
            format!(
                "`{}` needs {wanted}, and the value is {}",
                self.name,
                value.describe()
            ),
        )
    }

    pub fn text(&self, index: usize) -> Outcome<Text<'a>> {
        let value = self.value(index)?;
        match value.data {
            Data::Text(_) | Data::Unknown(_) => to_text(self.heap, value),
            _ => self.wrong_type(value, "a string"),
        }
    }

    pub fn str(&self, index: usize) -> Outcome<&'a str> {
        Ok(self.text(index)?.str)
    }

    /// Reads an argument for a parameter of Go's type `int`, which does not accept a float.
    pub fn int(&self, index: usize) -> Outcome<i64> {
        match self.value(index)? {
            Value {
                data: Data::Int(number, _),
                ..
            } => Ok(number),
            value => self.wrong_type(value, "an integer"),
        }
    }

    /// Gives the items of an argument that must be a list of any type.
    pub fn list(&self, index: usize) -> Outcome<&'a [Value<'a>]> {
        let value = self.value(index)?;
        let list = match value.data {
            Data::List(_) => value,
            Data::Object(Object::ApiVersions) => {
                self.items(self.host.api_versions().iter().map(|&api| api.into()))?
            }
            Data::Object(Object::Bytes(bytes)) => self.items(
                bytes
                    .bytes()
                    .map(|byte| Data::Int(byte.into(), IntType::Uint8).into()),
            )?,
            _ => return self.wrong_type(value, "a list"),
        };
        Ok(list.items())
    }

    pub fn map(&self, index: usize) -> Outcome<&'a Map<'a>> {
        let value = self.value(index)?;
        value
            .as_map()
            .map_or_else(|| self.wrong_type(value, "a map"), Ok)
    }

    /// Tells whether the cluster serves an API, and notes where the answer is an assumption.
    pub fn is_served(&mut self, api: &str) -> bool {
        let is_served = self.host.api_versions().contains(&api);
        self.observed.assumes_missing_api |= !is_served && group_of(api).contains('.');
        is_served
    }

    pub fn has_unknown(&self) -> bool {
        self.arguments.iter().any(Value::is_unknown)
    }

    /// Gives an unknown result for this call. Equal calls give the same unknown value.
    pub fn unknown(&self) -> Outcome<Value<'a>> {
        let is_scalar = |argument: &&Value| !matches!(argument.data, Data::Map(_) | Data::List(_));
        let texts = self
            .arguments
            .iter()
            .filter(is_scalar)
            .map(|argument| Ok(to_text(self.heap, *argument)?.str));
        Ok(Value::unknown(
            self.heap,
            (self.name, texts.collect::<Outcome<Vec<_>>>()?),
        ))
    }

    /// Gives the answer, or an unknown result if there is none.
    pub fn boolean(&self, answer: Option<bool>) -> Outcome<Value<'a>> {
        answer.map_or_else(|| self.unknown(), |truth| Ok(truth.into()))
    }

    /// Makes the result of a function that works on its last argument.
    pub fn string(&self, result: &str) -> Outcome<Value<'a>> {
        self.string_from(self.arguments.last().copied().unwrap_or_default(), result)
    }

    /// Makes a string of the bytes. A Go string may hold any, and one that is not UTF-8 is unknown.
    pub fn bytes(&self, result: &[u8]) -> Outcome<Value<'a>> {
        str::from_utf8(result).map_or_else(|_| self.unknown(), |text| self.string(text))
    }

    /// Makes a string that was computed from `input`. If it did not change, it keeps its source.
    pub fn string_from(&self, input: Value<'a>, result: &str) -> Outcome<Value<'a>> {
        if input.as_str() == Some(result) {
            return Ok(input);
        }
        let source = self.heap.keep(Source::Computed(input.origin));
        Ok(Text {
            str: self.heap.str(result)?,
            source,
            has_unknown: false,
        }
        .into())
    }

    pub fn items(&self, items: impl IntoIterator<Item = Value<'a>>) -> Outcome<Value<'a>> {
        self.typed_items(ListType::Any, items)
    }

    /// Makes a list. Each item is counted as it comes, so there may be any number of them.
    pub fn typed_items(
        &self,
        go_type: ListType,
        items: impl IntoIterator<Item = Value<'a>>,
    ) -> Outcome<Value<'a>> {
        let mut collected = Vec::new();
        for item in items {
            self.heap.spend_bytes(size_of::<Value>())?;
            collected.push(item);
        }
        Ok(List::new(self.heap.arena.alloc_slice_copy(&collected), go_type).into())
    }

    pub fn dict(
        &self,
        entries: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Outcome<Value<'a>> {
        Ok(Map::of(self.heap, entries)?.into())
    }

    /// Converts any value to a string as Sprig does, which takes a file's bytes for text.
    pub fn stringified(&self, value: Value<'a>) -> Outcome<Text<'a>> {
        match value.data {
            Data::Object(Object::Bytes(bytes)) => Ok(Text::computed(bytes)),
            _ => to_text(self.heap, value),
        }
    }

    /// Prints any value as Go's `%v` does.
    pub fn printed(&self, value: Value<'a>) -> Outcome<&'a str> {
        Ok(to_text(self.heap, value)?.str)
    }
}
