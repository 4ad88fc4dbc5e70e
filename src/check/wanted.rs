//! Lists what a check could not see and `vpalint fetch` can bring.

use std::collections::BTreeMap;

use super::checker::Checker;
use super::hits::RawResults;
use super::run::Pass;
use crate::deploy::Workspace;
use crate::load::Mentions;
use crate::render::Unrendered;
use crate::source::Remote;

impl Checker {
    /// Gives each remote thing that the cache lacks, with the first place that names it.
    ///
    /// Only the units as they are finally planned count. An earlier round of planning may name a
    /// version that a patch replaces, and that need not even exist.
    pub fn wanted(&self) -> BTreeMap<Remote, String> {
        let context = &self.context;
        let store = &context.store;
        let mut places = BTreeMap::new();
        for input in &self.inputs {
            // The rules decide which units are rendered as context, and which schemas are needed.
            Pass::new(context, input.view()).record(&mut RawResults::default());
            let workspace = &input.workspace;
            workspace.render_where(store, |unit| unit.mentions.contains(Mentions::UNREAD));
            for unrendered in all_unrendered(workspace) {
                let Some(remote) = &unrendered.wanted else {
                    continue;
                };
                let span = store.referrer_in_repository(unrendered.span, &[]);
                let span = span.unwrap_or(unrendered.span);
                if context.exclusion.covers(store.path(span.file), false) {
                    continue;
                }
                let location = context.locate(span);
                let place = (location.file, location.line, location.column);
                let first = places.entry(Remote::clone(remote)).or_insert(place.clone());
                *first = place.min(first.clone());
            }
        }
        let mut wanted = BTreeMap::new();
        for (remote, (file, line, column)) in places {
            wanted.insert(remote, format!("{file}:{line}:{column}"));
        }
        for remote in context.schemas.unfetched() {
            wanted.insert(remote, "--schema-location".into());
        }
        wanted
    }
}

fn all_unrendered(workspace: &Workspace) -> Vec<&Unrendered> {
    let mut all: Vec<&Unrendered> = workspace.unread.iter().collect();
    for unit in workspace.units.iter().filter(|unit| unit.is_rendered()) {
        all.extend(unit.unrendered());
        for rendered in unit.releases() {
            all.extend(rendered.release.hidden_layers());
        }
    }
    all
}
