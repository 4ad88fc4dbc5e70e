//! Holds the demands on the value of a parameter. None of them applies to a parameter that is not
//! set, or whose value is out of sight.

use super::case::Case;
use super::forms::Form;
use super::inputs::{Origin, Value};
use crate::rules::prelude::*;

/// KEDA rounds a target to thousandths, so one below this becomes 0.
const LEAST_TARGET: f64 = 0.0005;

impl<'a> Case<'a> {
    pub fn written(&self, name: &str) -> Option<(Origin<'a>, &'a str)> {
        match self.value(name) {
            Value::Set(origin, Some(text)) if self.applies() => Some((*origin, text)),
            _ => None,
        }
    }

    /// Reports that a value is not `what` it must be. The value is not quoted, as it may hold a
    /// login.
    fn report_value(&self, name: &str, origin: Origin, what: &str, help: String) {
        let subject = if origin.is_quotable() {
            ""
        } else {
            "the supplied "
        };
        let message = format!("{subject}`{name}` must be {what}{}", self.clause());
        self.report(origin.draft(message).help(help), &[name]);
    }

    pub fn has_form(&self, name: &str, form: Form) {
        if let Some((origin, text)) = self.written(name)
            && !(form.accepts)(text)
        {
            let help = format!("write a value such as `{}`", form.example);
            self.report_value(name, origin, form.what, help);
        }
    }

    pub fn at_least(&self, name: &str, least: u32) {
        if let Some((origin, _)) = self.written(name)
            && self
                .number(name)
                .is_some_and(|number| number < f64::from(least))
        {
            self.report_value(
                name,
                origin,
                &format!("{least} or more"),
                "raise the value".into(),
            );
        }
    }

    pub fn one_of(&self, name: &str, allowed: &[&str]) {
        if let Some((origin, text)) = self.written(name)
            && !allowed.contains(&text)
        {
            self.report_not_allowed(name, origin, text, allowed);
        }
    }

    pub fn one_of_in_any_case(&self, name: &str, allowed: &[&str]) {
        let text = self.text(name).unwrap_or_default();
        let is_allowed = allowed.iter().any(|value| value.eq_ignore_ascii_case(text));
        self.only_if(!is_allowed).one_of(name, allowed);
    }

    pub fn report_not_allowed(&self, name: &str, origin: Origin, wrong: &str, allowed: &[&str]) {
        if origin.is_quotable() {
            let draft = origin.draft(format!("`{wrong}` is not a value of `{name}`"));
            self.report(draft.help(suggest_or_list(wrong, allowed)), &[name]);
        } else {
            let help = "correct the value where it is stored".into();
            self.report_value(name, origin, &listed(allowed, "or"), help);
        }
    }

    /// Demands two lists of one length.
    pub fn same_count(&self, one: &str, other: &str, separator: char) {
        let count = |name| self.text(name).map(|text| text.split(separator).count());
        let differs = count(one)
            .zip(count(other))
            .is_some_and(|(first, second)| first != second);
        self.when_set(one)
            .when(other, differs, "has another number of items")
            .fails(&format!(
                "give both the same number of items, separated by `{separator}`"
            ));
    }

    /// Demands that the value which the scaler scales toward is above 0. Under a formula, the
    /// formula's target replaces it.
    pub fn is_target(&self, name: &str) {
        let Some((origin, _)) = self.written(name) else {
            return;
        };
        if self.inputs.has_formula
            || self
                .number(name)
                .is_none_or(|number| number >= LEAST_TARGET)
        {
            return;
        }
        let effect = if self.inputs.is_of_job {
            "this trigger starts no job"
        } else {
            "the object gets no HPA"
        };
        let draft = origin.draft(format!("the target `{name}` is not above 0, so {effect}"));
        self.report(
            draft.help("write how much of the metric one pod should handle"),
            &[name],
        );
    }
}
