//! Holds what the policies of one input share: the objects that they refer to, and their compiled
//! expressions.

use std::ops::Range;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxHashSet;

use super::binding_index::BindingIndex;
use crate::cel::{Expression, compile};
use crate::deploy::{ClusterObjects, KindHolders, Namesake, Unit, UnitObject, Wanted};
use crate::load::{Store, for_each_scalar, secret_text};
use crate::model::{Crd, group_of};
use crate::rules::prelude::*;
use crate::schema::Schemas;
use crate::source::FileId;

pub const GROUP: &str = "admissionregistration.k8s.io";
pub const POLICY: &str = "ValidatingAdmissionPolicy";
pub const BINDING: &str = "ValidatingAdmissionPolicyBinding";
pub const MUTATING_POLICY: &str = "MutatingAdmissionPolicy";
const CRD_KIND: &str = "CustomResourceDefinition";

/// Asks for all the objects of a kind that has no namespace.
pub fn all_of(kind: &str) -> Wanted<'_> {
    Wanted {
        kind,
        namespace: None,
        name: None,
    }
}

pub struct Catalog<'a> {
    pub objects: ClusterObjects<'a>,
    pub(super) bindings: BindingIndex<'a>,
    pub schemas: &'a Schemas,
    pub store: &'a Store,
    /// Each expression by its text, or else the reason why it does not parse.
    expressions: DashMap<&'a str, Arc<Result<Expression, String>>>,
    /// The text of Secrets' values in each file, sorted.
    secret_ranges: DashMap<FileId, Arc<[Range<usize>]>>,
}

impl<'a> Catalog<'a> {
    /// Gathers the policies and what they refer to, from the units for which `is_near` holds. Gives
    /// `None` if there is no binding.
    pub fn new(
        mut objects: ClusterObjects<'a>,
        holders: &KindHolders<'a>,
        schemas: &'a Schemas,
        store: &'a Store,
        is_near: impl Fn(&Unit) -> bool,
    ) -> Option<Catalog<'a>> {
        let policy_kinds = FxHashSet::from_iter([POLICY, BINDING, MUTATING_POLICY]);
        objects.add(&policy_kinds, holders, &is_near);
        let bindings = objects.anywhere(all_of(BINDING));
        if bindings.is_empty() {
            return None;
        }
        let mut kinds = FxHashSet::from_iter(["Namespace", "LimitRange"]);
        let policies = objects.anywhere(all_of(POLICY));
        for policy in &policies {
            let kind = policy.node.str_at("spec.paramKind.kind");
            if let Some(kind) = kind.filter(|kind| !policy_kinds.contains(kind)) {
                kinds.extend([kind, CRD_KIND]);
            }
        }
        objects.add(&kinds, holders, &is_near);
        Some(Catalog {
            objects,
            bindings: BindingIndex::new(&policies, &bindings),
            schemas,
            store,
            expressions: DashMap::new(),
            secret_ranges: DashMap::new(),
        })
    }

    /// Finds the CRD of a kind in the cluster of `from`, or else under `--crds`.
    pub fn crd_of(
        &self,
        from: UnitObject<'a>,
        api_version: &str,
        kind: &'a str,
    ) -> Option<Crd<'a>> {
        let wanted = Wanted {
            name: Some(kind),
            ..all_of(CRD_KIND)
        };
        let deployed = self.objects.find(from, wanted).into_values().flatten();
        // A repository's copy of an autoscaler's CRD says less than the stated release does.
        let deployed = deployed
            .filter(|_| !Kind::of(api_version, kind).is_validated())
            .filter_map(|found| Crd::of(found.object));
        let mut crds = deployed.chain(self.schemas.given_crds());
        crds.find(|crd| crd.group() == group_of(api_version) && crd.kind() == kind)
    }

    pub fn compiled(&self, text: &'a str) -> Arc<Result<Expression, String>> {
        if let Some(known) = self.expressions.get(text) {
            return known.clone();
        }
        let entry = self.expressions.entry(text);
        entry.or_insert_with(|| Arc::new(compile(text))).clone()
    }

    /// Tells whether a value of the object may come from a Secret. An expression can cut such a
    /// value up, so that no search would find it in a message.
    pub fn may_hold_secret(&self, Namesake { object, unit }: Namesake) -> bool {
        let mut releases = unit.into_iter().flat_map(Unit::releases);
        if object.kind == Kind::Secret
            || releases.any(|rendered| !rendered.release.secret_layers.is_empty())
        {
            return true;
        }
        let mut is_secret = false;
        for_each_scalar(&object.node, &mut |scalar| {
            if !scalar.span.is_nowhere() {
                let ranges = self.secret_ranges_of(scalar.span.file);
                let text = scalar.span.range();
                let before = &ranges[..ranges.partition_point(|range| range.start < text.end)];
                is_secret |= before.last().is_some_and(|range| range.end > text.start);
            }
        });
        is_secret
    }

    fn secret_ranges_of(&self, file: FileId) -> Arc<[Range<usize>]> {
        if let Some(known) = self.secret_ranges.get(&file) {
            return known.clone();
        }
        let mut ranges = secret_text::ranges_in(self.store.file(file));
        ranges.sort_by_key(|range| (range.start, range.end));
        self.secret_ranges
            .entry(file)
            .or_insert(ranges.into())
            .clone()
    }
}
