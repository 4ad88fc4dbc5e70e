//! Follows a loop with an unknown number of rounds, which often reads the script's options.
//!
//! The body is followed once, and whatever it changes is unknown afterwards. Only an option that
//! sets fixed values, as `--live) STAGE=live` does, is kept, as one answer to a question.

use std::collections::BTreeSet;
use std::rc::Rc;

use shuck_ast::StmtSeq;

use super::state::{Settings, Shell, Slot, State};
use crate::deploy::sources::traced_text::TracedText;
use crate::source::Span;

/// A variable with one of these values is a switch, which the script's own conditions ask about.
const SWITCH_VALUES: [&str; 7] = ["", "0", "1", "true", "false", "yes", "no"];

impl Shell<'_> {
    pub(super) fn run_loop(&mut self, test: Option<&StmtSeq>, body: &StmtSeq) {
        let span = self.span(body.span);
        let before = self.snapshot();
        let outer_options = self.options.replace(Vec::new());
        if let Some(test) = test {
            self.as_condition(|shell| shell.run_all(test));
        }
        self.run_all(body);
        self.state.flow = before.flow;
        let mut options = std::mem::replace(&mut self.options, outer_options).unwrap_or_default();
        let changed = self.changed_since(&before);
        for option in &mut options {
            option.retain(|(slot, _)| changed.contains(slot));
        }
        options.retain(|option| values_of(option).any(|value| !SWITCH_VALUES.contains(&value)));
        for slot in &changed {
            let is_set = |option: &Settings| option.iter().any(|(own, _)| own == slot);
            if !self.holds_flags(&before, slot) || !self.holds_flags(&self.state, slot) {
                let value = self.value_after_loop(slot, &before, body);
                self.set(slot.clone(), vec![value]);
            } else if options.iter().any(is_set) {
                // An option that only adds a flag leads to one variant with it, and one without.
                let earlier = before.slots[slot].clone();
                self.state.slots.insert(slot.clone(), earlier);
            }
        }
        self.choose_option(&options, &changed, span);
    }

    /// A plain earlier value counts as a default.
    fn value_after_loop(&mut self, slot: &Slot, before: &State, body: &StmtSeq) -> TracedText {
        let span = self.span(body.span);
        match (slot, before.slots.get(slot).map(|items| &items[..])) {
            (Slot::Variable(name), Some([earlier]))
                if earlier.words().len() == 1
                    && earlier.known().is_some_and(|text| !text.starts_with('-')) =>
            {
                let given = self.unknowns.outside(name, span);
                self.unknowns.or_default(given, earlier.clone())
            }
            (Slot::Variable(name) | Slot::Environment(name), _) => {
                self.unknowns.outside(name, span)
            }
            (Slot::File(_) | Slot::Output, _) => self.unknown_result(body.span),
        }
    }

    /// Asks which option is given. They are tried one at a time.
    fn choose_option(&mut self, options: &[Settings], changed: &BTreeSet<Slot>, span: Span) {
        let question = format!("option {}", span.start);
        let given = self.unknowns.outside(&question, span);
        for option in options {
            let answer = Vec::from_iter(values_of(option)).join(" ");
            let answer = TracedText::computed(answer.trim(), span);
            let truth = self.unknowns.equals(&given, &answer);
            self.branch(truth, span, &mut |shell, holds| {
                if !holds {
                    return;
                }
                // Whoever picks another stage may also replace the numbers that suit the usual one.
                if given.known().is_some() {
                    shell.forget_numbers_in(changed, span);
                }
                shell.state.slots.extend(option.iter().cloned());
            });
        }
    }
}

fn values_of(option: &[(Slot, Rc<[TracedText]>)]) -> impl Iterator<Item = &str> {
    let items = option.iter().flat_map(|(_, items)| items.iter());
    items.map(TracedText::as_str)
}
