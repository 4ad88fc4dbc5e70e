//! The pipeline: inputs to worlds, worlds to hits, hits to a report.

mod clusters;
mod exclusion;
mod focus;
mod hit;
mod inputs;
mod inventory;
mod judge;
mod ledger;
mod notes;
mod pass;
mod pins;
mod silence;
mod stages;
mod tally;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use inventory::{Horizontal, Row, Vertical};

use crate::config::{Config, Error, Input};
use crate::deploy::{Store, Unit, World};
use crate::finding::Report;
use crate::schema::Schemas;
use crate::source::{is_kustomization, paths};
use exclusion::Exclusion;
use inputs::{Loader, Part};
use ledger::Ledger;
use pass::Pass;

/// Checks files, directories and streams.
///
/// A path that cannot be read is listed in [`Report::failures`], and the others are still checked.
///
/// ```
/// use vpalint::{Config, Input, check};
///
/// let manifest = "
/// apiVersion: autoscaling.k8s.io/v1
/// kind: VerticalPodAutoscaler
/// metadata: {name: web}
/// spec:
///   targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
///   updatePolicy: {updateMode: Off}";
/// let input = Input::Stream { name: "stdin".into(), bytes: manifest.into() };
/// let report = check(&Config::default(), &[input])?;
/// let refusal = report.findings.iter().find(|finding| finding.rejected);
/// assert_eq!(refusal.map(|finding| finding.rule), Some("yaml-boolean-mode"));
/// # Ok::<(), vpalint::Error>(())
/// ```
///
/// # Errors
///
/// A setting is unusable, such as a schema location that is a URL.
pub fn check(config: &Config, inputs: &[Input]) -> Result<Report, Error> {
    Ok(Checker::load(config, inputs, &Texts::new(), &|_| {})?.report())
}

/// Text that stands in for files on the disk, by absolute path.
pub type Texts = BTreeMap<PathBuf, String>;

/// Inputs that are read, and can be checked again after an edit.
pub struct Checker {
    config: Config,
    base: PathBuf,
    exclusion: Exclusion,
    schemas: Schemas,
    store: Store,
    parts: Vec<Part>,
    failures: BTreeMap<PathBuf, String>,
}

impl Checker {
    /// `on_read` hears how many more files were read.
    pub fn load(
        config: &Config,
        inputs: &[Input],
        texts: &Texts,
        on_read: &(dyn Fn(usize) + Sync),
    ) -> Result<Checker, Error> {
        let base = config.base()?;
        let located = |paths: &Vec<PathBuf>| paths.iter().map(|path| paths::locate(&base, path)).collect();
        let config = &Config { clusters: config.clusters.iter().map(located).collect(), ..config.clone() };
        let exclusion = Exclusion::new(config, &base)?;
        let schemas = Schemas::new(config, &base, inputs::given_crds(config, &base)?)?;
        let (mut store, mut failures) = (Store::default(), BTreeMap::new());
        let loader = Loader {
            config,
            base: &base,
            exclusion: &exclusion,
            on_read,
            store: &mut store,
            failures: &mut failures,
        };
        let parts = loader.load(inputs, texts);
        Ok(Checker { config: config.clone(), base, exclusion, schemas, store, parts, failures })
    }

    /// Gives a named file new text, and keeps all that does not depend on it.
    pub fn edit(&mut self, path: &Path, text: &str) {
        let Some(id) = self.store.find(path) else { return };
        let mentions = self.store.file(id).mentions;
        let is_loaded = self.store.load_named(path, Some(text.as_bytes())).is_ok();
        let keeps_units = is_loaded && self.store.file(id).mentions == mentions && !is_kustomization(path);
        for part in &mut self.parts {
            if let Some(survey) = &part.survey
                && !(keeps_units && part.world.forget(id))
            {
                part.world = World::of_survey(&self.store, survey, &self.config);
            }
        }
    }

    pub fn report(&self) -> Report {
        let mut ledger = Ledger::default();
        for part in &self.parts {
            Pass::new(self, part).record(&mut ledger);
        }
        let failures = self.failures().chain(std::mem::take(&mut ledger.failures)).collect();
        let mut notes = std::mem::take(&mut ledger.notes);
        if self.config.verbose {
            notes.extend(notes::of_templates(self, &ledger.files));
        }
        let verdict = judge::judge(self, &ledger);
        Report { notes, ..tally::tally(self, &ledger, verdict, failures) }
    }

    /// Each autoscaled workload, by unit.
    pub fn inventory(&self) -> Vec<Row> {
        self.parts.iter().flat_map(|part| inventory::rows(&Pass::new(self, part))).collect()
    }

    /// Every kustomize, Flux and Argo CD root, rendered.
    pub fn roots(&self) -> impl Iterator<Item = (String, &Unit)> {
        let roots = self.parts.iter().flat_map(|part| part.world.render_where(&self.store, Unit::is_root));
        roots.map(|unit| (unit.title(&self.base), unit))
    }

    /// The paths that could not be checked, each with the reason.
    fn failures(&self) -> impl Iterator<Item = (String, String)> {
        let of_charts = self.parts.iter().flat_map(|part| &part.world.failures);
        self.failures
            .iter()
            .chain(of_charts)
            .map(|(path, why)| (paths::display(path, &self.base), why.clone()))
    }
}
