//! Decides whether a file or an object is checked, and how deeply.
//!
//! This is the only place that decides it. The answer comes from the table of kinds and the config.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::declarations;
use super::headers::Headers;
use super::mentions::{Mentions, has_manifest_key};
use super::store::{File, Store};
use crate::config::Config;
use crate::model::{Crd, Kind, KindRole, Object, kinds_with_schemas, validated_kinds};
use crate::source::{FileSystem, Origin, Span};

#[derive(Clone)]
pub struct CheckScope {
    /// A schema location is given, which widens the run to every kind.
    pub validates_every_kind: bool,
    /// The group and kind of each CRD under `--crds`.
    given_kinds: Vec<(String, String)>,
    skipped_kinds: Vec<String>,
    prohibited_kinds: Vec<String>,
    /// Files are parsed only if their words call for it. This is off only in the test that compares
    /// the reports with and without it.
    pub uses_prefilter: bool,
    /// Objects that are only context may lose the parts that no rule reads.
    pub abridges: bool,
}

/// How deeply one object is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValidationLevel {
    /// Rules about other objects read this object, but no rule reports on it.
    Context,
    /// `--skip` names the object's kind.
    Skipped,
    /// Rules report on the object, but no schema applies to it.
    Rules,
    /// The object is validated against its schema, and rules report on it.
    Schema,
}

/// What an object's unit says about it.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    /// The object is piped in, so it is certainly meant for a cluster.
    pub is_in_stream: bool,
    /// The object is in a kustomize Component that nothing uses, so it may be only a part of an
    /// object.
    pub is_in_unused_component: bool,
    /// The object is rendered only so that an explored autoscaler finds its target.
    pub is_background: bool,
    /// A CRD in the object's unit defines its kind.
    pub has_crd: bool,
}

impl CheckScope {
    /// `given_crds` are the CRDs that `--crds` names.
    pub fn new(config: &Config, given_crds: &[Object]) -> CheckScope {
        CheckScope {
            validates_every_kind: !config.schema_locations.is_empty(),
            given_kinds: given_crds
                .iter()
                .filter_map(Crd::of)
                .map(|crd| (crd.group().into(), crd.kind().into()))
                .collect(),
            skipped_kinds: config.skip_kinds.clone(),
            prohibited_kinds: config.reject_kinds.clone(),
            uses_prefilter: true,
            abridges: !config.keeps_whole_objects,
        }
    }

    pub fn new_store(&self, file_system: Arc<dyn FileSystem>) -> Store {
        if self.uses_prefilter {
            Store::new(file_system, |text| Mentions::of(text).into())
        } else {
            Store::new(file_system, |_| Mentions::ANY_WORD.into())
        }
    }

    /// Tells whether a walk keeps a file with this text.
    pub fn may_hold_manifest(text: &str) -> bool {
        has_manifest_key(text)
    }

    /// Tells whether the config names kinds that the table of kinds has no words for. If it does,
    /// no parse can be put off.
    pub fn parses_every_file(&self) -> bool {
        self.validates_every_kind
            || !self.given_kinds.is_empty()
            || !self.prohibited_kinds.is_empty()
    }

    /// Tells whether files with these mentions may hold something that a rule reports on.
    pub fn may_report_on(&self, mentions: Mentions) -> bool {
        self.parses_every_file() || mentions.intersects(Mentions::REPORTED | Mentions::UNREAD)
    }

    pub fn level(&self, object: &Object, placement: Placement) -> ValidationLevel {
        let has = |key| {
            object
                .node
                .get(key)
                .is_some_and(|value| !value.is_collection())
        };
        let is_near_miss = || object.kind == Kind::Other && object.near_miss().is_some();
        let is_any_kind = self.validates_every_kind && !placement.is_in_unused_component;
        let level = if placement.is_background {
            ValidationLevel::Context
        } else if object.is_nested_list() {
            let holds_validated =
                || validated_kinds().any(|known| holds_kind(&object.node, known.name));
            if placement.is_in_stream || is_any_kind || holds_validated() {
                ValidationLevel::Rules
            } else {
                ValidationLevel::Context
            }
        } else if object.kind.is_validated_as(object.api_version())
            || placement.has_crd
            || self.is_given(object.group(), object.kind_name())
            || (is_any_kind && object.is_manifest() && !is_near_miss())
        {
            ValidationLevel::Schema
        } else if object.kind.role().is_some_and(KindRole::is_stack)
            || placement.is_in_stream
            || (is_any_kind
                && object.node.at("metadata.name").is_some()
                && has("kind") != has("apiVersion"))
            || self.prohibits(object)
            || is_near_miss()
        {
            ValidationLevel::Rules
        } else {
            ValidationLevel::Context
        };
        let is_skipped =
            level != ValidationLevel::Context && self.skips(object) && !self.prohibits(object);
        if is_skipped {
            ValidationLevel::Skipped
        } else {
            level
        }
    }

    /// Tells whether a chart that does not render is reported.
    pub fn checks_chart(&self, names_autoscaler: bool) -> bool {
        names_autoscaler || self.validates_every_kind
    }

    pub fn skips(&self, object: &Object) -> bool {
        object.is_among(&self.skipped_kinds)
    }

    pub fn prohibits(&self, object: &Object) -> bool {
        object.is_among(&self.prohibited_kinds)
    }

    fn is_given(&self, group: &str, kind: &str) -> bool {
        self.given_kinds
            .iter()
            .any(|(given_group, name)| given_group == group && name == kind)
    }

    /// Tells whether a file that does not parse is reported. `crds` are the CRDs in the file's
    /// units.
    pub fn checks_text(&self, file: &File, crds: &[Crd]) -> bool {
        if file.source.origin != Origin::Repository || file.is_too_large() {
            return true;
        }
        let headers = Headers::of(&file.source.text);
        let is_declared =
            |group: &str, kind: &str| headers.has_kind(kind) && headers.has_group(group);
        validated_kinds()
            .any(|known| headers.has_kind(known.name) || headers.has_group(known.group()))
            || kinds_with_schemas().any(|known| is_declared(known.group(), known.name))
            || (self.validates_every_kind && headers.is_manifest())
            || self
                .given_kinds
                .iter()
                .any(|(group, kind)| is_declared(group, kind))
            || crds.iter().any(|crd| is_declared(crd.group(), crd.kind()))
    }

    /// Tells whether the summary counts a file as an unrendered template that names an autoscaler.
    pub fn counts_as_template(&self, file: &File) -> bool {
        file.parsed().is_template && !templated_autoscalers(file).is_empty()
    }
}

/// Gives the places where a template declares an autoscaler, apart from those in documents that
/// parse whole.
pub fn templated_autoscalers(file: &File) -> Vec<Span> {
    let kinds = file
        .parsed()
        .objects
        .iter()
        .filter_map(|object| object.node.get("kind"));
    // The value ends before its closing quote, if it has one.
    let whole: FxHashSet<u32> = kinds
        .flat_map(|kind| [kind.span.end, kind.span.end.saturating_sub(1)])
        .collect();
    let declared = declarations::autoscalers(&file.source.text)
        .into_iter()
        .map(|range| Span::new(file.id, range));
    declared.filter(|span| !whole.contains(&span.end)).collect()
}

fn holds_kind(list: &crate::yaml::Node, kind: &str) -> bool {
    list.str_at("kind")
        .is_some_and(|name| name.starts_with(kind))
        || list
            .entry("items")
            .is_some_and(|items| items.children().iter().any(|item| holds_kind(item, kind)))
}
