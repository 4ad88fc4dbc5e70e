//! Checks `scalingModifiers`, whose formula is written in the expr language.
//!
//! The webhook runs the formula with -1 for each trigger. The `expr` crate does not know the whole
//! language, so its verdict counts only for a formula that stays within plain arithmetic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use regex::Regex;

use crate::model::is_resource_trigger;
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

/// The parser recurses, and backtracks at each bracket, so it is not given a formula beyond these
/// two limits.
const LONGEST_FORMULA: usize = 2000;
const MOST_BRACKETS: usize = 10;

/// These words may stand in a formula without being the name of a trigger.
const RESERVED_WORDS: [&str; 17] = [
    "true",
    "false",
    "nil",
    "and",
    "or",
    "not",
    "in",
    "let",
    "if",
    "else",
    "matches",
    "contains",
    "startsWith",
    "endsWith",
    "env",
    "_",
    "xor",
];

pub fn check(modifiers: &Node, triggers: &[Node], validator: &mut Validator) {
    let Some(formula) = validator.required(modifiers, "formula") else {
        return;
    };
    let target = validator.required(modifiers, "target");
    // Go also parses hexadecimal floats, which Rust does not, so those get the benefit of the
    // doubt. KEDA refuses a target that is `<= 0`, which NaN is not.
    let is_positive = |text: &str| {
        text.parse::<f64>()
            .map_or(text.contains(['x', 'X']), |number| {
                number > 0.0 || number.is_nan()
            })
    };
    validator.check_syntax(
        target,
        "a positive number",
        is_positive,
        "write a plain decimal such as \"0.5\"",
    );
    if let Some(metric_type) = modifiers
        .get("metricType")
        .filter(|metric_type| metric_type.as_str() == Some("Utilization"))
    {
        validator.refuse(
            metric_type,
            "a formula's metric cannot be a Utilization",
            "use `AverageValue` or `Value`",
        );
    }
    let named = triggers
        .iter()
        .filter(|trigger| !is_resource_trigger(trigger))
        .filter_map(|trigger| trigger.get("name"));
    if let Some(names) = named
        .map(Node::as_str)
        .collect::<Option<Vec<_>>>()
        .filter(|_| !validator.is_partial)
        && let Some((message, help)) = formula.as_str().and_then(|text| refusal(text, &names))
    {
        validator.refuse(formula, message, help);
    }
}

/// Gives a message and a help text if the webhook certainly refuses the formula. `names` are those
/// of the triggers that the formula may use.
fn refusal(text: &str, names: &[&str]) -> Option<(String, String)> {
    // This finds each name, with the `.` or `#` before it and the `(` after it. A name with either
    // is a member or a function, and no trigger.
    static NAME: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)([.#]?)\b([A-Za-z_]\w*)\s*(\(?)").ok());
    // Strings, closures, placeholders and comments can hold words that are no names.
    if text.len() > LONGEST_FORMULA
        || !text.is_ascii()
        || text.contains(['"', '\'', '`', '{', '$'])
        || text.contains("//")
        || text.contains("/*")
    {
        return None;
    }
    let words: Vec<[&str; 3]> = NAME
        .as_ref()?
        .captures_iter(text)
        .map(|captures| captures.extract().1)
        .collect();
    let declared: Vec<&str> = words
        .windows(2)
        .filter(|pair| pair[0][1] == "let")
        .map(|pair| pair[1][1])
        .collect();
    let is_undefined = |[prefix, name, call]: &&[&str; 3]| {
        prefix.is_empty()
            && call.is_empty()
            && ![&RESERVED_WORDS[..], &declared, names]
                .concat()
                .contains(name)
    };
    if let Some([_, name, _]) = words.iter().find(is_undefined) {
        let help = if names.is_empty() {
            "give the trigger a `name`; cpu and memory triggers cannot take part".into()
        } else {
            suggest_or_list(name, names)
        };
        return Some((
            format!("`{name}` in the formula is not the name of a trigger that it may use"),
            help,
        ));
    }
    let is_arithmetic = words
        .iter()
        .all(|[prefix, name, _]| prefix.is_empty() && names.contains(name))
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_ \n.+-*/()<>=".contains(&byte))
        && text.matches('(').count() <= MOST_BRACKETS
        && !text.contains("..");
    if !is_arithmetic {
        return None;
    }
    // Each operand is replaced by a number that KEDA's expr and the crate both read. Which number
    // does not matter, since only the type of the result counts.
    static OPERAND: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)\.?\d[\w.]*([eE][+-]\d+)?|[A-Za-z_]\w*").ok());
    let plain = OPERAND.as_ref()?.replace_all(text, " 1.5 ");
    // The crate panics on some formulas, and then nothing is concluded.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        expr::compile(&plain).map(|_| expr::eval(&plain, &expr::Context::default()))
    }))
    .ok()?;
    match outcome {
        Err(_) => Some((
            "the formula does not parse".into(),
            "check its operators and brackets".into(),
        )),
        Ok(Ok(expr::Value::Bool(_))) => Some((
            "the formula gives a boolean, and KEDA needs a number".into(),
            "write `condition ? a : b`".into(),
        )),
        Ok(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::refusal;

    #[test]
    fn only_what_is_certainly_refused_is_reported() {
        let names = ["rps", "lag"];
        for formula in [
            "(rps + lag) / 2",
            "-rps * .5 + 1e3 - +lag",
            "rps ** 2",
            "max(rps, lag)",
            "rps > 2 ? lag : 1",
            "let x = rps; x * 2",
            "rps ?? lag",
            "count([rps, lag], {# > 1})",
        ] {
            assert_eq!(refusal(formula, &names), None, "{formula}");
        }
        for formula in [
            "rps + * lag",
            "(rps + lag",
            "rps lag",
            "rps > lag",
            "rps + load",
            "max(rps, lags)",
        ] {
            assert!(refusal(formula, &names).is_some(), "{formula}");
        }
    }
}
