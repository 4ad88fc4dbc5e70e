//! Loads the inputs once, and reports on them as often as they change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::check::finalize::{Secrets, finalize_findings, summarize};
use crate::check::fixes::proof;
use crate::check::given_policies;
use crate::check::hits::RawResults;
use crate::check::run::{Pass, notes};
use crate::check::setup::{Context, LoadedInput, Loader, TextOverrides};
use crate::config::{Config, Error, Input};
use crate::deploy::{Unit, plan_with_memory};
use crate::finding::{Report, ResourceId};
use crate::source::{Disk, FileSystem, ProgressCallback, is_kustomization, paths};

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
/// Fails if a setting is unusable, such as a schema location that was never fetched.
pub fn check(config: &Config, inputs: &[Input]) -> Result<Report, Error> {
    Ok(Checker::load(config, inputs, &TextOverrides::new(), &|_, _| {})?.report())
}

/// The loaded inputs of a run, from which a report can be made any number of times.
pub struct Checker {
    pub context: Context,
    pub inputs: Vec<LoadedInput>,
    /// The paths that could not be read, each with the reason.
    failures: BTreeMap<PathBuf, String>,
    /// The named files that the config leaves out.
    excluded: BTreeSet<String>,
}

impl Checker {
    pub fn load(
        config: &Config,
        inputs: &[Input],
        texts: &TextOverrides,
        on_read: ProgressCallback,
    ) -> Result<Checker, Error> {
        Ok(Checker::in_context(
            Context::new(Arc::new(Disk), config)?,
            inputs,
            texts,
            on_read,
        ))
    }

    /// Loads the inputs from the given file system instead of the disk.
    pub fn load_from(
        files: Arc<dyn FileSystem>,
        config: &Config,
        inputs: &[Input],
        texts: &TextOverrides,
    ) -> Result<Checker, Error> {
        Ok(Checker::in_context(
            Context::new(files, config)?,
            inputs,
            texts,
            &|_, _| {},
        ))
    }

    pub(super) fn in_context(
        mut context: Context,
        inputs: &[Input],
        texts: &TextOverrides,
        on_read: ProgressCallback,
    ) -> Checker {
        let mut failures = BTreeMap::new();
        let mut excluded = BTreeSet::new();
        let loader = Loader {
            context: &mut context,
            on_read,
            failures: &mut failures,
            excluded: &mut excluded,
        };
        let inputs = loader.load(inputs, texts);
        failures.extend(given_policies::refused_files(&context, check));
        Checker {
            context,
            inputs,
            failures,
            excluded,
        }
    }

    /// Replaces the text of a named file, and keeps the work that does not depend on that file.
    pub fn edit(&mut self, path: &Path, text: &str) {
        let Context {
            store,
            scope,
            config,
            ..
        } = &mut self.context;
        let Some(id) = store.find(path) else { return };
        let mentions = store.file(id).mentions();
        let is_loaded = store.load_named(path, Some(text.as_bytes())).is_ok();
        let keeps_units =
            is_loaded && store.file(id).mentions() == mentions && !is_kustomization(path);
        for input in &mut self.inputs {
            let Some(tree) = &input.tree else { continue };
            let keeps_plan = keeps_units
                && !input.memory.depends_on(store, id)
                && input.workspace.forget(store, id);
            if !keeps_plan {
                input.memory.forget(store, id);
                input.workspace = plan_with_memory(store, scope, tree, config, &mut input.memory);
            }
        }
    }

    /// Runs the rules over every input, and turns their hits into a report.
    pub fn report(&self) -> Report {
        let context = &self.context;
        let mut results = RawResults::default();
        for input in &self.inputs {
            let first_new = results.hits.len();
            Pass::new(context, input.view()).record(&mut results);
            proof::withhold_unproven(context, input, &mut results.hits[first_new..]);
        }
        let failures = self
            .failures()
            .chain(std::mem::take(&mut results.failures))
            .collect();
        let mut notes = std::mem::take(&mut results.notes);
        let mut passed_over = std::mem::take(&mut results.passed_over);
        if !self.excluded.is_empty() {
            passed_over.push(notes::passed_over_line(&self.excluded, "it is excluded"));
        }
        passed_over.extend(given_policies::notes(context));
        if context.config.verbose {
            notes.extend(notes::skipped_template_notes(context, &results.files));
        }
        let mut secrets = if results.hits.is_empty() {
            Secrets::new(&context.store)
        } else {
            Secrets::of_units(&context.store, self.units())
        };
        let findings = finalize_findings(context, &results, &mut secrets);
        let concealed_ids = self.concealed_ids(&mut secrets);
        let mut report = Report {
            notes,
            passed_over,
            ..summarize(context, &results, findings, failures)
        };
        for resource in &mut report.resources {
            if let Some(id) = concealed_ids.get(&resource.id) {
                resource.id = id.clone();
            }
        }
        report
    }

    fn units(&self) -> impl Iterator<Item = &Unit> {
        self.inputs.iter().flat_map(|input| &input.workspace.units)
    }

    /// Maps the ids of objects to the ids that may be printed, since a release may take an object's
    /// name from a Secret.
    fn concealed_ids(&self, secrets: &mut Secrets) -> FxHashMap<ResourceId, ResourceId> {
        let mut concealed_ids = FxHashMap::default();
        for unit in self.units() {
            let reads_secret = unit
                .releases()
                .iter()
                .any(|rendered| !rendered.release.secret_layers.is_empty());
            if !reads_secret {
                continue;
            }
            for object in unit.objects() {
                let mut id = object.id();
                secrets.conceal_id(&mut id, unit);
                concealed_ids.insert(object.id(), id);
            }
        }
        concealed_ids
    }

    /// Lists the name of every root, spelled as in a finding.
    pub fn roots(&self) -> impl Iterator<Item = String> {
        self.units()
            .filter(|unit| unit.is_root())
            .map(|unit| unit.title(&self.context.base))
    }

    /// Lists the paths that could not be checked, each with the reason.
    pub fn failures(&self) -> impl Iterator<Item = (String, String)> {
        let chart_failures = self
            .inputs
            .iter()
            .flat_map(|input| &input.workspace.failures);
        let mut unfetched = self.context.schemas.unfetched();
        // `vpalint fetch` gives its own account of what it could not bring.
        if self.context.config.settled_remotes.is_some() {
            unfetched.clear();
        }
        let unfetched = unfetched.into_iter().map(|remote| {
            let why = "it is not in the cache; run `vpalint fetch` with the same --schema-location";
            (remote.describe(), why.to_string())
        });
        self.failures
            .iter()
            .chain(chart_failures)
            .map(|(path, why)| (paths::display(path, &self.context.base), why.clone()))
            .chain(unfetched)
    }
}
