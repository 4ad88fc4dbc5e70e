//! Collects the findings about one object, and records who refuses the object because of them.

use crate::finding::Refuser;
use crate::model::Releases;
use crate::rules::prelude::*;

pub struct Validator<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub out: &'a mut Drafts,
    pub refuser: Refuser,
    /// Something that vpalint cannot see may supply a field that the object lacks.
    pub is_partial: bool,
}

impl<'a> Validator<'a> {
    pub fn new(subject: &'a Subject<'a>, refuser: Refuser, out: &'a mut Drafts) -> Self {
        Validator {
            subject,
            out,
            refuser,
            is_partial: subject.object.uncertain,
        }
    }

    pub fn push(&mut self, draft: Draft) {
        self.out.push(draft.refused_by(self.refuser));
    }

    /// Runs checks that only these Kubernetes releases make.
    pub fn only_in(&mut self, releases: Releases, check: impl FnOnce(&mut Self)) {
        let before = self.out.len();
        check(self);
        for draft in self.out.split_off(before) {
            self.out
                .extend(draft.only_in(releases, self.subject.cluster));
        }
    }

    /// Reports a node, unless its value is unknown.
    pub fn refuse(&mut self, node: &Node, message: impl Into<String>, help: impl Into<String>) {
        if !node.unknown {
            self.push(Draft::at(node, message).help(help));
        }
    }

    /// Reports that `parent` lacks `key`, unless the key may be there out of vpalint's sight.
    pub fn lacking(
        &mut self,
        parent: &Node,
        key: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        if !parent.unknown && !self.is_partial {
            self.push(Draft::lacking(parent, key, message).help(help));
        }
    }
}
