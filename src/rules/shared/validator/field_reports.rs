//! Reports a finding at a field, whether the field is written or absent.

use super::constraints::Violation;
use super::field::{Field, State};
use crate::model::Releases;
use crate::rules::prelude::*;

impl Field<'_> {
    /// Starts a finding at the field. Gives `None` if the field is unknown.
    fn draft(self, message: impl Into<String>) -> Option<Draft> {
        match self.state {
            State::Set => Some(Draft::at(self.node, message)),
            State::Absent(key) => Some(Draft::lacking(self.node, key, message)),
            State::Unknown => None,
        }
    }

    /// Records a finding, and leaves the value readable. Other rules then report the same whether
    /// this finding's rule runs or not.
    fn push(self, draft: Draft) {
        self.record(draft.keeps_value());
    }

    /// Records a finding for the releases in which it holds.
    fn record(self, draft: Draft) {
        let Some(releases) = self.releases else {
            return;
        };
        let cluster = self.findings.subject.cluster;
        let draft = match releases.shared_with(Releases::since(self.refused_since)) {
            Some(refusing) => draft.only_in(refusing, cluster),
            None => {
                let message = format!(
                    "{}; Kubernetes {releases} stores the object, but it cannot work",
                    draft.message
                );
                Some(Draft { message, ..draft }.severity(Warning))
            }
        };
        self.findings.drafts.borrow_mut().extend(draft);
    }

    #[cold]
    pub fn refuse(self, message: impl Into<String>, help: impl Into<String>) {
        if let Some(draft) = self.draft(message) {
            self.push(draft.help(help));
        }
    }

    /// Refuses the field, and also points at `other` with the label `role`.
    #[cold]
    pub fn refuse_with(
        self,
        other: Self,
        role: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let Some(mut draft) = self.draft(message) else {
            return;
        };
        if let Some(node) = other.node() {
            draft = draft.related_to(node, role);
        }
        self.push(draft.help(help));
    }

    /// Refuses the field's key. It does so even if the value is unknown, since the key is known.
    #[cold]
    pub fn refuse_key(self, message: impl Into<String>, help: impl Into<String>) {
        self.push(Draft::at_key(self.node, message).help(help));
    }

    /// Refuses a string that is not one of the options, with a fix if only its case is wrong.
    #[cold]
    pub(super) fn refuse_choice(self, text: &str, options: &[&str], violation: Violation) {
        let subject = self.findings.subject;
        let repair = options
            .iter()
            .find(|option| option.eq_ignore_ascii_case(text))
            .map(|meant| Repair::respell(subject.store, self.node, meant));
        let draft = Draft::at(self.node, violation.message).repair(repair);
        let help = violation.help;
        let newest = Releases::KNOWN.last;
        let may_be_newer = subject.cluster.is_past_known_releases()
            && nearest(text, options.iter().copied()).is_none();
        let draft = if may_be_newer {
            draft.severity(Warning).help(format!(
                "{help}, unless a release after 1.{newest} added it"
            ))
        } else {
            draft.help(help)
        };
        // What a misspelt value means is unknown, so this does not keep the value as `push` does.
        self.record(draft);
    }
}
