//! Checks the keywords that judge one value by themselves, such as `type`, `enum` and `minimum`.
//!
//! A message states the rule and never the value, which may be a Secret's.

use bigdecimal::{BigDecimal, Zero};
use rustc_hash::FxHashSet;

use super::chart_value::{ChartValue, Content, number_of};
use super::formats;
use crate::go::GoPattern;
use crate::suggest::{counted, listed};
use crate::yaml::Node;

/// The most members of an `enum` that a message lists.
const MOST_LISTED: usize = 12;

pub enum Answer {
    Holds,
    Undecided,
    /// The text continues a sentence that starts with the value's path.
    Fails(String),
}

fn require(holds: Option<bool>, demand: impl FnOnce() -> String) -> Answer {
    match holds {
        Some(true) => Answer::Holds,
        Some(false) => Answer::Fails(format!("must {}", demand())),
        None => Answer::Undecided,
    }
}

/// Any keyword that is not checked here holds.
pub fn check(schema: &Node, keyword: &Node, value: &ChartValue) -> Answer {
    match (keyword.key.as_str(), &value.content) {
        ("type", _) => check_type(keyword, value),
        ("enum", _) => check_among(keyword.children(), value),
        ("const", _) => check_among(std::slice::from_ref(keyword), value),
        (_, Content::Number(number)) => check_number(schema, keyword, *number),
        ("minLength" | "maxLength", Content::Text(text)) => {
            check_count(keyword, text.chars().count(), false, "character")
        }
        ("minItems" | "maxItems", Content::List(items)) => {
            check_count(keyword, items.len(), value.is_open, "item")
        }
        ("minProperties" | "maxProperties", Content::Map(entries)) => {
            check_count(keyword, entries.len(), value.is_open, "key")
        }
        ("pattern", Content::Text(text)) => {
            let pattern = keyword.text().unwrap_or_default();
            require(matches(pattern, text), || format!("match `{pattern}`"))
        }
        ("format", Content::Text(text)) => {
            let format = keyword.text().unwrap_or_default();
            require(formats::accepts(format, text), || {
                format!("have the format `{format}`")
            })
        }
        ("uniqueItems", Content::List(items)) if keyword.as_bool() == Some(true) => {
            let mut seen = FxHashSet::default();
            let mut known = items.iter().filter(|item| item.is_wholly_known());
            let holds = if known.all(|item| seen.insert(item.identity())) {
                value.is_wholly_known().then_some(true)
            } else {
                Some(false)
            };
            require(holds, || "not repeat an item".into())
        }
        _ => Answer::Holds,
    }
}

pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    GoPattern::of(pattern).ok()?.is_match(text)
}

fn check_type(keyword: &Node, value: &ChartValue) -> Answer {
    let actual = match &value.content {
        Content::Unknown => return Answer::Undecided,
        Content::Null => "null",
        Content::Bool(_) => "boolean",
        Content::Number(number) if number.fract() == 0.0 => "integer",
        Content::Number(_) => "number",
        Content::Text(_) => "string",
        Content::List(_) => "array",
        Content::Map(_) => "object",
    };
    let allowed = || {
        std::iter::once(keyword)
            .chain(keyword.children())
            .filter_map(Node::text)
    };
    let holds = allowed().any(|name| name == actual || (name == "number" && actual == "integer"));
    require(Some(holds), || {
        let words: Vec<&str> = allowed().map(describe_type).collect();
        format!(
            "be {}, and it is {}",
            words.join(" or "),
            describe_type(actual)
        )
    })
}

/// Names a type of JSON Schema in the words of a values file.
fn describe_type(name: &str) -> &str {
    match name {
        "boolean" => "a boolean",
        "integer" => "an integer",
        "number" => "a number",
        "string" => "a string",
        "array" => "a list",
        "object" => "a map",
        other => other,
    }
}

fn check_among(constants: &[Node], value: &ChartValue) -> Answer {
    let holds = if value.is_wholly_known() {
        Some(constants.iter().any(|constant| value.equals(constant)))
    } else {
        // Only a list or a map can be partly known, and no scalar equals it.
        (!constants.iter().any(Node::is_collection)).then_some(false)
    };
    require(holds, || match constants.len() {
        1..=MOST_LISTED => format!("be {}", listed(constants.iter().map(Node::to_json), "or")),
        _ => "be one of the values that the schema lists".into(),
    })
}

fn check_number(schema: &Node, keyword: &Node, number: f64) -> Answer {
    let Some(limit) = number_of(keyword) else {
        return Answer::Holds;
    };
    // Draft 4 makes a bound exclusive with a boolean beside it.
    let (holds, relation) = match keyword.key.as_str() {
        "minimum" if !schema.is_true_at("exclusiveMinimum") => (number >= limit, "at least"),
        "maximum" if !schema.is_true_at("exclusiveMaximum") => (number <= limit, "at most"),
        "minimum" | "exclusiveMinimum" => (number > limit, "above"),
        "maximum" | "exclusiveMaximum" => (number < limit, "below"),
        "multipleOf" => {
            return require(is_multiple(number, limit), || {
                format!("be a multiple of {limit}")
            });
        }
        _ => return Answer::Holds,
    };
    require(Some(holds), || format!("be {relation} {limit}"))
}

/// Helm divides the decimal numbers exactly, so 0.3 is a multiple of 0.1.
fn is_multiple(number: f64, step: f64) -> Option<bool> {
    let decimal = |float: f64| float.to_string().parse::<BigDecimal>().ok();
    let step = decimal(step).filter(|step| !step.is_zero())?;
    Some((decimal(number)? % step).is_zero())
}

fn check_count(keyword: &Node, count: usize, may_have_more: bool, noun: &str) -> Answer {
    let Some(limit) = number_of(keyword).map(|limit| limit as usize) else {
        return Answer::Holds;
    };
    if keyword.key.starts_with("min") {
        let holds = (count >= limit || !may_have_more).then_some(count >= limit);
        require(holds, || format!("have at least {}", counted(limit, noun)))
    } else {
        let holds = (count > limit || !may_have_more).then_some(count <= limit);
        require(holds, || format!("have at most {}", counted(limit, noun)))
    }
}
