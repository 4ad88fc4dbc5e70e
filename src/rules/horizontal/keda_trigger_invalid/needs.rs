//! Holds the demands that a trigger has certain parameters, and words what it lacks.

use super::case::Case;
use super::inputs::Value;
use crate::model::Parameter;
use crate::rules::prelude::*;
use crate::rules::shared::keda_triggers::{like_key, meant_key};
use crate::rules::shared::like_names::like_parameter;

impl Case<'_> {
    pub fn needs(&self, names: &[&str]) {
        let missing = self.missing(names);
        if self.applies() && !missing.is_empty() {
            self.report_missing(&missing, &listed(&missing, "and"), "");
        }
    }

    /// Demands all the parameters of at least one set. If the trigger has begun a set, the finding
    /// says what that set lacks. Otherwise it lists all the sets.
    pub fn needs_one_of(&self, sets: &[&[&str]]) {
        self.needs_one_of_or(sets, "");
    }

    /// Does the same as `needs_one_of`, and ends the help with another way out.
    pub fn needs_one_of_or(&self, sets: &[&[&str]], other_way: &str) {
        let gaps: Vec<Vec<&str>> = sets.iter().map(|set| self.missing(set)).collect();
        if !self.applies() || gaps.iter().any(Vec::is_empty) {
            return;
        }
        let is_attempted =
            |name: &&str| matches!(self.value(name), Value::Set(..) | Value::Absent(Some(_)));
        if let Some(begun) = sets.iter().position(|set| set.iter().any(is_attempted)) {
            return self.report_missing(&gaps[begun], &listed(&gaps[begun], "and"), other_way);
        }
        let renames = self.renames();
        let is_misnamed = |gap: &&Vec<&str>| {
            gap.iter()
                .any(|name| self.misnamed_key(&renames, name).is_some())
        };
        let closest = gaps.iter().find(is_misnamed).unwrap_or(&gaps[0]);
        let choices: Vec<String> = sets.iter().map(|set| listed(*set, "and")).collect();
        let mut wanted = choices.join(", or else ");
        if choices.len() > 1 && !self.clause().is_empty() {
            wanted.push(',');
        }
        self.report_missing(closest, &wanted, other_way);
    }

    /// Demands either all of the parameters or none.
    pub fn together(&self, names: &[&str]) {
        for name in names {
            self.when_set(name).needs(names);
        }
    }

    fn missing<'n>(&self, names: &[&'n str]) -> Vec<&'n str> {
        names
            .iter()
            .copied()
            .filter(|name| self.is_absent(name))
            .collect()
    }

    /// Writes one finding for all the missing parameters. It points at the text that comes closest
    /// to giving one of them. After one such error no other follows, since a trigger that is only
    /// begun would get several.
    fn report_missing(&self, missing: &[&str], wanted: &str, other_way: &str) {
        if self.found.borrow().is_incomplete {
            return;
        }
        let draft = self.broken_reference(missing).unwrap_or_else(|| {
            let message = format!(
                "the {} scaler needs {wanted}{}",
                self.inputs.scaler.name,
                self.clause()
            );
            let mut draft = self.describe(missing, message);
            if !other_way.is_empty() && !draft.help.ends_with('?') {
                draft.help += &format!("; or {other_way}");
            }
            draft
        });
        self.report(draft, missing);
        let mut found = self.found.borrow_mut();
        found.is_incomplete = found
            .drafts
            .last()
            .is_some_and(|draft| draft.severity.is_none());
    }

    /// Reports the variable or the key that was meant to supply a missing parameter.
    fn broken_reference(&self, missing: &[&str]) -> Option<Draft> {
        let references = missing.iter().filter_map(|name| match self.value(name) {
            Value::Absent(Some((origin, gap))) => Some((name, origin, gap)),
            _ => None,
        });
        let (name, origin, gap) = references.min_by_key(|(_, _, gap)| gap.is_blank)?;
        let message = format!(
            "{}, so the {} scaler lacks `{name}`",
            gap.cause, self.inputs.scaler.name
        );
        let draft = origin.draft(message).related_to(gap.holder, gap.label);
        Some(
            draft
                .help(gap.help.as_str())
                .severity_if(gap.is_blank, Warning),
        )
    }

    fn describe(&self, missing: &[&str], message: String) -> Draft {
        let renames = self.renames();
        let misnamed = missing
            .iter()
            .find_map(|name| self.misnamed_key(&renames, name));
        let mut steps = Vec::new();
        if !renames.is_empty() {
            let pairs: Vec<String> = renames
                .iter()
                .map(|(entry, meant)| format!("`{}` to `{meant}`", entry.key))
                .collect();
            steps.push(format!("rename {}", pairs.join(", ")));
        }
        let mut unsupplied = missing
            .iter()
            .filter(|name| self.misnamed_key(&renames, name).is_none());
        let other = unsupplied.next().and_then(|name| self.parameter(name));
        let mut draft = match misnamed {
            Some(entry) => Draft::at_key(entry, message),
            None => Draft::lacking(self.metadata_node(), missing[0], message),
        };
        let Some(parameter) = other else {
            return match &renames[..] {
                [(_, meant)] => draft.help(format!("did you mean `{meant}`?")),
                _ => draft.help(steps.concat()),
            };
        };
        if let Some(listed) = self.misnamed_parameter(parameter) {
            draft = draft.related_to(listed, "the scaler does not read this parameter");
            steps.push(format!(
                "rename the authentication's parameter to `{}`",
                parameter.name()
            ));
        } else {
            if let Some(authentication) = self.inputs.authentication
                && parameter.may_come_from_authentication()
            {
                let label = format!("this has no parameter `{}`", parameter.name());
                draft = draft.related_to(authentication.0.name_node(), label);
            }
            steps.push(format!("set {}", ways_to_set(parameter)));
        }
        draft.help(steps.join("; "))
    }

    /// Gives the keys of `metadata` that the scaler reads under another name, each with that name.
    fn renames(&self) -> Vec<(&Node, String)> {
        let trigger = self.inputs.trigger;
        let scaler = self.inputs.scaler;
        let mut renames = Vec::new();
        for entry in trigger.entries().filter(|entry| !scaler.reads(&entry.key)) {
            let meant = meant_key(trigger, scaler, &entry.key)
                .or_else(|| like_key(trigger, scaler, &entry.key));
            if let Some(meant) =
                meant.filter(|meant| renames.iter().all(|(_, taken)| taken != meant))
            {
                renames.push((entry, meant));
            }
        }
        renames
    }

    /// Finds the key of `metadata` that was meant to set a parameter.
    fn misnamed_key<'n>(&self, renames: &[(&'n Node, String)], name: &str) -> Option<&'n Node> {
        let parameter = self.parameter(name)?;
        renames
            .iter()
            .find(|(_, meant)| parameter.reads(meant))
            .map(|(entry, _)| *entry)
    }

    /// Finds the parameter of the authentication that was meant to be this one.
    fn misnamed_parameter(&self, parameter: &Parameter) -> Option<&Node> {
        let is_meant = |name: &str| {
            self.inputs.scaler.parameter(name).is_none()
                && (nearest(name, parameter.names.iter().copied()).is_some()
                    || like_parameter(name, &[parameter]).is_some())
        };
        let authentication = self
            .inputs
            .authentication
            .filter(|_| parameter.may_come_from_authentication())?;
        authentication
            .parameters()
            .find(|listed| listed.as_str().is_some_and(is_meant))
    }
}

fn ways_to_set(parameter: &Parameter) -> String {
    let name = parameter.name();
    let mut ways = Vec::new();
    if parameter.is_in_metadata() {
        ways.push(format!("`{name}`"));
    }
    if parameter.may_come_from_environment() {
        ways.push(format!("`{name}FromEnv`"));
    }
    if parameter.may_come_from_authentication() {
        ways.push(format!("an authentication's parameter `{name}`"));
    }
    ways.join(" or ")
}
