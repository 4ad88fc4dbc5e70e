//! Selects which units of an input are examined, and which of their findings are reported.

use std::sync::Arc;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::inputs::InputView;
use crate::deploy::{Unit, UnitKind, Workspace};
use crate::load::{CheckScope, File, Mentions, Store};
use crate::model::{Kind, KindRole, Object, Target, Trigger};
use crate::render::Cause;
use crate::source::FileId;

/// The most names and namespaces that all files are searched for. More would make the search slow.
const MOST_SEARCHED_NAMES: usize = 32;

pub struct Selection<'a> {
    /// The units to examine, rendered and in the workspace's order.
    pub units: Vec<&'a Unit>,
    named: Option<Arc<FxHashSet<FileId>>>,
    /// For each unit of the workspace, this tells whether a named file is one of its kustomizations
    /// or patches.
    is_instructed: Vec<bool>,
}

impl<'a> Selection<'a> {
    pub fn new(store: &Store, scope: &CheckScope, input: &InputView<'a>) -> Self {
        let workspace = input.workspace;
        let Some(named) = &input.named else {
            let units = workspace.render_where(store, |unit| scope.may_report_on(unit.mentions));
            return Selection {
                units,
                named: None,
                is_instructed: Vec::new(),
            };
        };
        let named = &with_reading_charts(store, workspace, named);
        let reads_named = workspace.readers(named, false);
        let is_instructed = workspace.readers(named, !input.reports_whole_readers);
        let readers = workspace.render_where(store, |unit| reads_named[unit.position]);
        // Nothing tells which autoscalers a broken file has to do with, so all units that may be
        // reported on are examined.
        let is_broken = |unit: &&Unit| {
            unit.unrendered()
                .iter()
                .any(|unrendered| unrendered.is_broken())
        };
        // The same holds for the objects that an admission policy refuses.
        let names_policy = |&id: &FileId| {
            let text = &store.file(id).source.text;
            text.contains("ValidatingAdmissionPolicy")
        };
        if readers.iter().any(is_broken) || named.iter().any(names_policy) {
            let units = workspace.render_where(store, |unit| {
                reads_named[unit.position] || scope.may_report_on(unit.mentions)
            });
            return Selection {
                units,
                named: Some(named.clone()),
                is_instructed,
            };
        }
        let is_only_charts = readers.iter().all(|unit| {
            matches!(unit.kind, UnitKind::Release(_))
                || !unit.objects().iter().any(Object::is_manifest)
        });
        let reach = Reach::of(&readers);
        let mentions_names = reach
            .files_that_mention_names(store)
            .filter(|_| scope.uses_prefilter)
            .map(|files| workspace.readers(&files, false));
        let may_matter = |unit: &Unit| {
            let is_unrelated = mentions_names
                .as_ref()
                .is_some_and(|is_reader| !is_reader[unit.position]);
            // Flux and a chart can make names that are in no file, so a search cannot rule them
            // out. A chart that nothing places has names of its own.
            let is_declared = match &unit.kind {
                UnitKind::Release(release) if release.is_unplaced() && is_only_charts => {
                    return false;
                }
                UnitKind::Release(release) => !release.is_unplaced(),
                kind => matches!(kind, UnitKind::GitOps(_)),
            };
            let is_far = is_unrelated && !reach.is_beside(unit) && !is_declared;
            reach.is_relevant && unit.mentions.intersects(Mentions::REPORTED) && !is_far
        };
        let mut units =
            workspace.render_where(store, |unit| reads_named[unit.position] || may_matter(unit));
        units.retain(|unit| reads_named[unit.position] || reach.touches(unit));
        Selection {
            units,
            named: Some(named.clone()),
            is_instructed,
        }
    }

    /// Gives the units in `examined`, and those with an unrendered part that might hold an
    /// autoscaler.
    pub fn with_broken_roots(
        &self,
        store: &Store,
        scope: &CheckScope,
        workspace: &'a Workspace,
        examined: &[&'a Unit],
    ) -> Vec<&'a Unit> {
        let mut units = workspace.render_where(store, |unit| {
            matches!(unit.kind, UnitKind::Root | UnitKind::GitOps(_)) && self.named.is_none()
        });
        units.retain(|unit| {
            unit.unrendered().iter().any(|unrendered| {
                !matches!(unrendered.cause, Cause::BesideChart | Cause::InstallsChart)
            })
        });
        let hides_checked_text = |unit: &&Unit| {
            let mut files = unit
                .unrendered()
                .iter()
                .map(|part| store.file(part.span.file));
            !unit.releases().is_empty()
                || !unit.passed_over().is_empty()
                || files.any(|file| scope.counts_as_template(file) || scope.checks_text(file, &[]))
        };
        units.extend(
            self.units
                .iter()
                .copied()
                .filter(hides_checked_text)
                .chain(examined.iter().copied()),
        );
        units.sort_by_key(|unit| unit.position);
        units.dedup_by_key(|unit| unit.position);
        units
    }

    /// Tells whether all findings of the unit are reported, because a named file is one of its
    /// kustomizations or patches.
    pub fn is_instructed(&self, unit: &Unit) -> bool {
        self.is_instructed.get(unit.position) == Some(&true)
    }

    /// Tells whether the report should include something of `unit` that is written in `files`.
    pub fn reports(&self, unit: Option<&Unit>, mut files: impl Iterator<Item = FileId>) -> bool {
        self.named.as_ref().is_none_or(|named| {
            files.any(|file| named.contains(&file))
                || unit.is_some_and(|unit| self.is_instructed(unit))
        })
    }
}

/// Gives the named files, and the `Chart.yaml` of each chart that may read one of them through
/// `.Files`. If one gives values to a chart that is out of sight, the file that says so is added too.
fn with_reading_charts(
    store: &Store,
    workspace: &Workspace,
    named: &Arc<FxHashSet<FileId>>,
) -> Arc<FxHashSet<FileId>> {
    let is_data = |file: &&File| {
        !file.parsed().is_template && !file.parsed().objects.iter().any(Object::is_manifest)
    };
    let files = named.iter().map(|&id| store.file(id)).filter(is_data);
    let unused = files.filter(|file| workspace.releases_reading(file.id).is_empty());
    let mut with_charts = named.clone();
    for id in named.iter() {
        if let Some(&declaring) = workspace.values_of_unseen_charts.get(id) {
            Arc::make_mut(&mut with_charts).insert(declaring);
        }
    }
    for directory in unused.flat_map(|file| file.source.path.ancestors().skip(1)) {
        let Some(chart) = store.find(&directory.join("Chart.yaml")) else {
            continue;
        };
        let mut files = workspace
            .releases_reading(chart)
            .iter()
            .take(1)
            .flat_map(|rendered| rendered.release.chart.file_ids());
        if files.any(|id| store.file(id).source.text.contains(".Files")) {
            Arc::make_mut(&mut with_charts).insert(chart);
        }
    }
    with_charts
}

/// The names, namespaces and directories of the units that read a named file. Another unit must
/// share one of them to have a finding with a label in that file.
struct Reach<'a> {
    is_relevant: bool,
    has_stack: bool,
    namespaces: FxHashSet<Option<&'a str>>,
    names: FxHashSet<&'a str>,
    directories: FxHashSet<&'a std::ffi::OsStr>,
}

impl<'a> Reach<'a> {
    fn of(units: &[&'a Unit]) -> Self {
        let objects = || {
            units
                .iter()
                .flat_map(|unit| unit.objects())
                .filter(|object| object.is_manifest())
        };
        Reach {
            is_relevant: objects().next().is_some(),
            has_stack: objects().any(|object| {
                object.kind == Kind::Crd
                    || object.kind.role().is_some_and(KindRole::is_stack)
                    || object.group() == "kro.run"
            }),
            namespaces: objects().map(Object::namespace).collect(),
            names: objects().map(Object::name).collect(),
            directories: units
                .iter()
                .map(|unit| unit.directory.as_os_str())
                .collect(),
        }
    }

    /// Finds the files that contain one of the names or namespaces, so that the other files need
    /// not be parsed. Gives `None` if no search can tell, or if the search would be slow.
    fn files_that_mention_names(&self, store: &Store) -> Option<FxHashSet<FileId>> {
        let words = self
            .namespaces
            .iter()
            .copied()
            .chain(self.names.iter().map(|&name| Some(name)));
        let finders: Vec<Finder> = words
            .map(|word| word.map(Finder::new))
            .collect::<Option<_>>()?;
        let mentions_one = |file: &&File| {
            finders
                .iter()
                .any(|finder| finder.find(file.source.text.as_bytes()).is_some())
        };
        if finders.len() > MOST_SEARCHED_NAMES {
            return None;
        }
        let files = store.par_files().filter(mentions_one);
        Some(files.map(|file| file.id).collect())
    }

    fn is_beside(&self, unit: &Unit) -> bool {
        (self.has_stack && unit.mentions.contains(Mentions::STACK))
            || self.directories.contains(unit.directory.as_os_str())
    }

    /// Tells whether a rendered unit may have a finding with a label in a named file.
    fn touches(&self, unit: &Unit) -> bool {
        let is_near = |autoscaler: &Object| {
            self.namespaces.contains(&autoscaler.namespace())
                || Target::of(autoscaler).is_some_and(|target| self.names.contains(target.name))
                || Trigger::all_in(autoscaler).any(|trigger| {
                    trigger
                        .authentication()
                        .is_some_and(|(_, name)| self.names.contains(name))
                })
        };
        self.is_beside(unit)
            || unit
                .objects()
                .iter()
                .filter(|object| object.kind.is_autoscaler())
                .any(is_near)
    }
}
