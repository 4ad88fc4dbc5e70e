//! Loads the inputs once, and reports on them as often as they change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::check::finalize::{Secrets, finalize_findings, summarize};
use crate::check::fixes::proof;
use crate::check::hits::RawResults;
use crate::check::run::{Pass, notes};
use crate::check::setup::{Context, LoadedInput, Loader, Texts};
use crate::config::{Config, Error, Input};
use crate::deploy::plan_workspace;
use crate::finding::Report;
use crate::source::{Disk, FileSystem, OnRead, is_kustomization, paths};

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
    Ok(Checker::load(config, inputs, &Texts::new(), &|_, _| {})?.report())
}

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
        texts: &Texts,
        on_read: OnRead,
    ) -> Result<Checker, Error> {
        Ok(Checker::in_context(
            Context::new(Arc::new(Disk), config)?,
            inputs,
            texts,
            on_read,
        ))
    }

    /// Reads the inputs from another place than the disk.
    pub fn load_from(
        files: Arc<dyn FileSystem>,
        config: &Config,
        inputs: &[Input],
        texts: &Texts,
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
        texts: &Texts,
        on_read: OnRead,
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
        Checker {
            context,
            inputs,
            failures,
            excluded,
        }
    }

    /// Gives a named file new text, and keeps all that does not depend on it.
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
            if let Some(tree) = &input.tree
                && !(keeps_units && input.workspace.forget(store, id))
            {
                input.workspace = plan_workspace(store, scope, tree, config);
            }
        }
    }

    pub fn report(&self) -> Report {
        let (context, mut results) = (&self.context, RawResults::default());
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
        if context.config.verbose {
            notes.extend(notes::of_templates(context, &results.files));
        }
        let units = || self.inputs.iter().flat_map(|input| &input.workspace.units);
        let mut secrets = match results.hits.is_empty() {
            true => Secrets::new(&context.store),
            false => Secrets::of_units(&context.store, units()),
        };
        let findings = finalize_findings(context, &results, &mut secrets);
        // A release may take an object's name from a Secret.
        let mut concealed_ids = FxHashMap::default();
        for unit in units().filter(|unit| {
            unit.releases()
                .iter()
                .any(|it| !it.release.secret_layers.is_empty())
        }) {
            for object in unit.objects() {
                let mut id = object.id();
                secrets.conceal_id(&mut id, unit);
                concealed_ids.insert(object.id(), id);
            }
        }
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

    /// The name of every root, as a finding would give it.
    pub fn roots(&self) -> impl Iterator<Item = String> {
        let units = self.inputs.iter().flat_map(|input| &input.workspace.units);
        units
            .filter(|unit| unit.is_root())
            .map(|unit| unit.title(&self.context.base))
    }

    /// The paths that could not be checked, each with the reason.
    pub fn failures(&self) -> impl Iterator<Item = (String, String)> {
        let of_charts = self
            .inputs
            .iter()
            .flat_map(|input| &input.workspace.failures);
        self.failures
            .iter()
            .chain(of_charts)
            .map(|(path, why)| (paths::display(path, &self.context.base), why.clone()))
    }
}
