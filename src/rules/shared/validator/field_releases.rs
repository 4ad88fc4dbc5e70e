//! Limits the checks on a field to the Kubernetes releases that make them.
//!
//! A limit holds for the field and for all that is inside it. `policy.since(33).among(POLICIES)`
//! is quiet on 1.32, which drops the field unread, and an error on 1.33. If the cluster may run
//! either, it is a warning that names the releases.

use super::field::Field;
use crate::model::Releases;

impl Field<'_> {
    /// Makes later checks hold from Kubernetes 1.`minor` on.
    pub fn since(self, minor: u32) -> Self {
        self.only_in(Releases::since(minor))
    }

    /// Makes later checks hold up to and including Kubernetes 1.`minor`.
    pub fn through(self, minor: u32) -> Self {
        self.only_in(Releases::through(minor))
    }

    /// Makes later checks give only warnings up to and including Kubernetes 1.`minor`. Those
    /// servers store the object, and it fails later, as when its pods are refused.
    pub fn tolerated_through(self, minor: u32) -> Self {
        Field {
            refused_since: self.refused_since.max(minor + 1),
            ..self
        }
    }

    /// Refuses the field's value in the releases before Kubernetes 1.`minor`, which added it.
    pub fn value_added_in(self, minor: u32) {
        self.through(minor - 1).refuse(
            format!("`{}` is too new a value of `{}`", self.written(), self.key),
            format!("choose another value, or use Kubernetes 1.{minor} or later"),
        );
    }

    fn only_in(self, releases: Releases) -> Self {
        let releases = self.releases.and_then(|own| own.shared_with(releases));
        let field = Field { releases, ..self };
        if releases.is_some() {
            field
        } else {
            field.unknown()
        }
    }
}
