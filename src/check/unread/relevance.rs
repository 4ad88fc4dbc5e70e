//! Decides whether text that could not be read has anything to do with autoscalers.
//!
//! A repository holds much that is broken and harmless. The default run therefore reports only text
//! that may hold a validated object, change one, or take away the facts that the rules compare one
//! with.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deploy::{Unit, Workspace};
use crate::load::{CheckScope, File, Headers, Mentions, Store};
use crate::model::{HttpScaler, KNOWN_KINDS, Kind, KindRole, Object, Target};
use crate::render::Unrendered;
use crate::render::kustomize::names_autoscaler;
use crate::source::{FileId, is_kustomization};

pub struct Relevance<'a> {
    store: &'a Store,
    scope: &'a CheckScope,
    workspace: &'a Workspace,
    checked_units: &'a [&'a Unit],
    interests: OnceCell<Interests<'a>>,
    /// The answer of `is_related` for each file. It is kept because many overlays read the same
    /// base.
    related_files: RefCell<FxHashMap<FileId, bool>>,
    units_with_autoscalers: RefCell<FxHashMap<usize, bool>>,
}

/// What the autoscalers look for outside their own units.
#[derive(Default)]
struct Interests<'a> {
    targets: FxHashSet<&'a str>,
    namespaces: FxHashSet<Option<&'a str>>,
}

impl<'a> Relevance<'a> {
    pub fn new(
        store: &'a Store,
        scope: &'a CheckScope,
        workspace: &'a Workspace,
        checked_units: &'a [&'a Unit],
    ) -> Self {
        Relevance {
            store,
            scope,
            workspace,
            checked_units,
            interests: OnceCell::new(),
            related_files: RefCell::default(),
            units_with_autoscalers: RefCell::default(),
        }
    }

    pub fn validates_every_kind(&self) -> bool {
        self.scope.validates_every_kind
    }

    /// Tells whether the unit has an autoscaler, or would have one if all of the unit could be
    /// read.
    pub fn has_autoscaler(&self, unit: &Unit) -> bool {
        let mut known = self.units_with_autoscalers.borrow_mut();
        *known
            .entry(unit.position)
            .or_insert_with(|| self.workspace.has_or_names_autoscaler(self.store, unit))
    }

    /// Tells whether a change to the unit's objects may be a change to a validated object.
    pub fn change_matters(&self, unit: &Unit) -> bool {
        self.scope.validates_every_kind || self.has_autoscaler(unit)
    }

    /// Tells whether to report an unrendered template that declares no autoscaler itself.
    pub fn template_matters(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let text = &self.store.file(unrendered.span.file).source.text;
        if unrendered.is_change {
            self.change_matters(unit)
        } else {
            self.scope.validates_every_kind && Headers::of(text).is_manifest()
        }
    }

    /// Tells whether to report text of the unit that is malformed, unreadable or past a limit.
    pub fn broken_text_matters(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let file = self.store.file(unrendered.span.file);
        if !unit.is_applied() {
            return self.is_related(file) || (declares_context(file) && self.has_autoscaler(unit));
        }
        // One broken file fails the whole build or release.
        if self.change_matters(unit) || self.is_related(file) {
            return true;
        }
        if is_kustomization(&file.source.path) && names_autoscaler(&file.source.text) {
            return true;
        }
        let charts = || {
            unit.releases()
                .iter()
                .flat_map(|rendered| rendered.release.chart.tree())
        };
        // Broken values may be meant for the autoscalers of a dependency that is not vendored.
        let may_have_dependencies = charts().any(|chart| {
            chart
                .dependencies
                .iter()
                .any(|dependency| dependency.chart.is_none())
                || (chart.unread.is_some() && file.source.text.contains("dependencies:"))
        });
        let shapes_others = unrendered.is_change || !unit.releases().is_empty();
        let is_related = |id: FileId| self.is_related(self.store.file(id));
        may_have_dependencies
            || (shapes_others
                && self
                    .workspace
                    .files_behind(self.store, unit)
                    .into_iter()
                    .any(is_related))
    }

    /// Tells whether the file declares something that is checked, something that deploys or
    /// configures what is checked, or something that an autoscaler of another unit looks for.
    fn is_related(&self, file: &File) -> bool {
        let mut known = self.related_files.borrow_mut();
        *known
            .entry(file.id)
            .or_insert_with(|| self.declares_related_kind(file))
    }

    fn declares_related_kind(&self, file: &File) -> bool {
        let text = &file.source.text;
        let headers = Headers::of(text);
        if headers.has_kind(HttpScaler::KIND) {
            return true;
        }
        let interests = || {
            self.interests
                .get_or_init(|| Interests::of(self.checked_units))
        };
        let mut declared = KNOWN_KINDS.iter().filter(|known| headers.declares(known));
        declared.any(|known| match known.role {
            KindRole::Autoscaler | KindRole::AutoscalerPart | KindRole::Definition => true,
            KindRole::NodeProvisioning | KindRole::Stack | KindRole::Settings => true,
            // A kustomization file has the same kind as Flux's Kustomization, so only the group
            // tells them apart.
            KindRole::GitOps => headers.has_group(known.group()),
            KindRole::Workload => {
                Mentions::of(text).contains(Mentions::INSTALL)
                    || values_of(text, "name").any(|name| interests().targets.contains(name))
            }
            KindRole::Constraint => {
                let mut namespaces = values_of(text, "namespace").peekable();
                match namespaces.peek() {
                    Some(_) => namespaces
                        .any(|namespace| interests().namespaces.contains(&Some(namespace))),
                    None => interests().namespaces.contains(&None),
                }
            }
            KindRole::Storage | KindRole::Credentials | KindRole::Test => false,
        })
    }
}

impl<'a> Interests<'a> {
    fn of(units: &[&'a Unit]) -> Interests<'a> {
        let mut interests = Interests::default();
        for unit in units {
            let is_workload = |object: &&Object| object.kind == Kind::Workload;
            let own_workloads: FxHashSet<&str> = unit
                .objects()
                .iter()
                .filter(is_workload)
                .map(Object::name)
                .collect();
            for autoscaler in unit
                .objects()
                .iter()
                .filter(|object| object.kind.is_autoscaler())
            {
                interests.namespaces.insert(autoscaler.namespace());
                if let Some(target) = Target::of(autoscaler)
                    && !own_workloads.contains(target.name)
                {
                    interests.targets.insert(target.name);
                }
            }
        }
        interests
    }
}

/// Tells whether the file declares a kind that the rules compare an autoscaler with.
fn declares_context(file: &File) -> bool {
    let headers = Headers::of(&file.source.text);
    KNOWN_KINDS.iter().any(|known| {
        !matches!(known.role, KindRole::Test | KindRole::GitOps) && headers.declares(known)
    })
}

/// Lists the word after each `key:`. This works on text that does not parse.
pub fn values_of<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(key).skip(1).filter_map(|rest| {
        let value = rest
            .trim_start_matches(['"', '\''])
            .strip_prefix(':')?
            .trim_start_matches([' ', '"', '\'']);
        value
            .split(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter))
            .next()
    })
}
