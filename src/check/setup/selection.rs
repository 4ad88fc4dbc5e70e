//! Selects which units of an input are examined, and which of their findings are reported.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::inputs::InputView;
use super::reach::Reach;
use crate::deploy::{Unit, UnitKind, UnitObject, Workspace};
use crate::load::{CheckScope, File, Store};
use crate::model::Object;
use crate::render::Cause;
use crate::source::FileId;

#[derive(Default)]
pub struct Selection<'a> {
    /// The units to examine, rendered and in the workspace's order.
    pub units: Vec<&'a Unit>,
    named: Option<Arc<FxHashSet<FileId>>>,
    /// For each unit of the workspace, this tells whether a named file is one of its kustomizations
    /// or patches.
    is_instructed: Vec<bool>,
    /// For each unit of the workspace, this tells whether it reads a named file in any way.
    is_reader: Vec<bool>,
}

impl<'a> Selection<'a> {
    pub fn new(store: &'a Store, scope: &CheckScope, input: &InputView<'a>) -> Self {
        let workspace = input.workspace;
        let Some(named) = &input.named else {
            let units = workspace.render_where(store, |unit| scope.may_report_on(unit.mentions));
            return Selection {
                units,
                ..Selection::default()
            };
        };
        let named = &with_reading_charts(store, workspace, named);
        let mut selection = Selection {
            units: Vec::new(),
            named: Some(named.clone()),
            is_reader: workspace.readers(named, false),
            is_instructed: workspace.readers(named, !input.reports_whole_readers),
        };
        for &position in &input.unaffected {
            selection.is_reader[position] = false;
            selection.is_instructed[position] = false;
        }
        let readers = workspace.render_where(store, |unit| selection.is_reader[unit.position]);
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
            selection.units = workspace.render_where(store, |unit| {
                selection.is_reader[unit.position] || scope.may_report_on(unit.mentions)
            });
            return selection;
        }
        let reach = Reach::of(store, &readers, |placed| selection.may_show(placed));
        let is_reader = &selection.is_reader;
        let is_candidate = reach.candidates(store, scope, workspace, is_reader);
        let mut units = workspace.render_where(store, |unit| {
            is_reader[unit.position] || is_candidate[unit.position]
        });
        units.retain(|unit| is_reader[unit.position] || reach.touches(unit));
        selection.units = units;
        selection
    }

    /// Tells for each unit whether it reads a named file. Gives `None` if all files are checked.
    pub fn readers(&self) -> Option<&[bool]> {
        self.named.as_ref().map(|_| self.is_reader.as_slice())
    }

    /// Tells whether a finding may be reported because it has a label on the object.
    pub fn may_show(&self, placed: &UnitObject) -> bool {
        let UnitObject { object, unit, .. } = *placed;
        // Only in a loose file is all of an object written where it starts.
        self.reports(Some(unit), [object.origin().file].into_iter())
            || (self.is_reader[unit.position] && !matches!(unit.kind, UnitKind::Loose))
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
