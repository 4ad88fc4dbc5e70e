//! Renders a release: runs each template on its own, and reads its output as Kubernetes objects.
//!
//! A template that stops is recorded as a fault, and the other templates still run.

use rustc_hash::FxHashMap;

use super::autoscaler_search::AutoscalerSearch;
use super::chart::{Template, declares_autoscaler};
use super::engine::{Engine, ReleaseHost};
use super::helm_version::HelmVersion;
use super::helm3::{self, Helm4Outputs};
use super::instance::Instance;
use super::layer::{Layer, why_no_values};
use super::manifests::{read_manifests, unreadable_head};
use super::release::{Release, ReleaseBasis};
use super::report::{ChartFault, ChartReport, FaultKind};
use super::template::{
    Documents, Failure, FailureKind, Heap, Outcome, SyntaxError, Text, Value, action_span,
};
use super::values::{self, Resolved};
use crate::load::{Mentions, Store, declarations};
use crate::model::{KNOWN_KINDS, KindRole, KnownKind, Object, autoscaler_kinds};
use crate::render::{Cause, Unrendered};
use crate::source::Span;
use crate::yaml::{Node, ParseProblem, is_placeholder};

/// What rendering one release gives.
pub struct ReleaseOutput {
    pub objects: Vec<Object>,
    pub unrendered: Vec<Unrendered>,
    pub report: ChartReport,
}

pub fn render_release(store: &Store, release: &Release) -> ReleaseOutput {
    let mut run = ReleaseRendering {
        store,
        release,
        objects: Vec::new(),
        unrendered: Vec::new(),
        report: ChartReport::default(),
    };
    if let Err(failure) = run.render_templates() {
        let at = release.chart.metadata.head();
        run.report
            .faults
            .push(ChartFault::new(FaultKind::Limit, at, failure.message));
        run.unrendered.push(Unrendered::new(Cause::BesideChart, at));
    }
    ReleaseOutput {
        objects: run.objects,
        unrendered: run.unrendered,
        report: run.report,
    }
}

struct ReleaseRendering<'r> {
    store: &'r Store,
    release: &'r Release,
    objects: Vec<Object>,
    unrendered: Vec<Unrendered>,
    report: ChartReport,
}

/// What one template gave.
struct TemplateRun<'a> {
    name: &'a str,
    template: &'a Template,
    output: Outcome<Text<'a>>,
    /// These have the form of `ChartReport::replaced_zeros`.
    replaced_zeros: Vec<(Span, Span, String)>,
    is_in_autoscaler: bool,
    /// The template was told of an API or of Kubernetes' release what the cluster may not bear out.
    rests_on_assumption: bool,
}

impl ReleaseRendering<'_> {
    fn render_templates(&mut self) -> Outcome<()> {
        let store = self.store;
        let release = self.release;
        let heap = Heap::default();
        let names_autoscaler = |id| {
            let file = store.file(id);
            file.mentions().contains(Mentions::AUTOSCALER)
                && autoscaler_kinds().any(|kind| file.source.text.contains(kind.name))
        };
        self.report.names_autoscaler = release.file_ids().any(names_autoscaler);
        self.report.faults.extend(
            release
                .chart
                .tree()
                .iter()
                .flat_map(|chart| chart.faults.iter().cloned()),
        );
        if let Some(unrendered) = self.why_unread() {
            self.report.is_unread = true;
            self.report
                .active_templates
                .extend(release.chart.file_ids());
            self.unrendered.push(unrendered);
            return Ok(());
        }
        let metadata = &release.chart.metadata;
        if let Some(key) = ["name", "version"]
            .into_iter()
            .find(|key| metadata.get(key).is_none())
        {
            let unrendered = Unrendered::new(Cause::Malformed, metadata.head());
            self.unrendered.push(
                unrendered
                    .because(format!("Helm needs the chart's `{key}`"))
                    .into_change(),
            );
        }
        let resolved = values::resolve(&heap, store, release, HelmVersion::Four)?;
        self.note_charts(&resolved.root);
        if let Some((subchart, values)) = resolved.mismatch {
            self.report_mismatch(subchart, values);
        }
        let host = ReleaseHost::new(store, release);
        let mut engine = Engine::new(&heap, &host, release, &resolved)?;
        let runs = self.run_templates(&mut engine);
        let of_helm3 = self.helm3_outputs(&resolved, &runs);
        // Where guessed values stop another template, they are not meant to be used alone.
        let lacks_values = runs
            .iter()
            .any(|run| run.output.is_err() && !run.template.is_notes());
        // Helm runs the templates backwards, and applies their objects in the order of their names.
        for run in runs.iter().rev() {
            let other = of_helm3.get(run.name);
            match &run.output {
                Ok(_) if run.template.is_notes() => {}
                Ok(text) => {
                    if self.read_output(&heap, run.template, *text, other) {
                        self.report
                            .replaced_zeros
                            .extend_from_slice(&run.replaced_zeros);
                    }
                }
                Err(failure) => {
                    let is_certain = !run.rests_on_assumption && other.is_none();
                    self.report_failure(run, failure, is_certain, lacks_values);
                }
            }
        }
        Ok(())
    }

    fn run_templates<'a>(&mut self, engine: &mut Engine<'a>) -> Vec<TemplateRun<'a>> {
        let store = self.store;
        let mut runs = Vec::new();
        for index in 0..engine.jobs.len() {
            let template = engine.jobs[index].template;
            let instance = engine.jobs[index].instance;
            if let Err(error) = template.parsed(store) {
                self.report_parse_error(template, error);
            }
            if !self.should_run(template) || instance.is_uncertain {
                continue;
            }
            let Some(output) = engine.run(index) else {
                continue;
            };
            let observed = std::mem::take(&mut engine.executor.observed);
            for (path, action) in observed.outside_paths {
                let at = self.whole_action(action.unwrap_or(Span::new(template.file, 0..0)));
                self.report.faults.push(ChartFault::new(
                    FaultKind::Outside,
                    at,
                    format!("`{path}` leaves the chart, so `.Files` does not give it"),
                ));
            }
            let is_in_autoscaler = match &output {
                Ok(text) => declares_autoscaler(text.str),
                Err(_) => AutoscalerSearch::new(&engine.executor).has_autoscaler(template, store),
            };
            let zeros = observed.replaced_zeros.into_iter().filter_map(|zero| {
                Some((
                    zero.value,
                    self.whole_action(zero.action?),
                    zero.replacement,
                ))
            });
            let stated = self.release.stated_kube_version.or(self.release.kubernetes);
            runs.push(TemplateRun {
                name: engine.jobs[index].name,
                template,
                output,
                replaced_zeros: zeros.collect(),
                is_in_autoscaler,
                rests_on_assumption: observed.assumes_missing_api
                    || (observed.assumes_old_release && stated.is_none()),
            });
        }
        runs
    }

    /// Asks what Helm 3 makes of the templates that render an autoscaler or stop.
    fn helm3_outputs(
        &self,
        resolved: &Resolved,
        runs: &[TemplateRun],
    ) -> FxHashMap<String, Documents> {
        let mut outputs = Helm4Outputs::default();
        for run in runs {
            match &run.output {
                Ok(text) if run.is_in_autoscaler => outputs.insert(run.name, Some(text.str)),
                Err(failure) if failure.kind != FailureKind::Limit => {
                    outputs.insert(run.name, None)
                }
                _ => None,
            };
        }
        let may_differ = || {
            resolved.differs_in_helm3 || helm3::asks_for_version(self.store, &self.release.chart)
        };
        if outputs.is_empty() || !may_differ() {
            return FxHashMap::default();
        }
        helm3::other_outputs(self.store, self.release, &outputs)
    }

    fn report_mismatch(&mut self, subchart: &str, values: Value) {
        let written = values
            .origin
            .map(|origin| origin.key)
            .filter(|span| !span.is_nowhere());
        let span = written.unwrap_or(self.release.chart.name_span());
        let message = format!(
            "the values of the subchart `{subchart}` must be a map, and they are {}",
            values.describe()
        );
        self.report
            .faults
            .push(ChartFault::new(FaultKind::Stops, span, message));
    }

    /// Tells whether the template has to run. An explored release needs only the templates that it
    /// switches on, and the workloads.
    fn should_run(&self, template: &Template) -> bool {
        match &self.release.basis {
            _ if template.is_partial() => false,
            ReleaseBasis::Declared | ReleaseBasis::Guessed { .. } => true,
            ReleaseBasis::Explored { switches } => {
                switches.contains_key(&template.file) || self.may_hold_workload(template)
            }
        }
    }

    /// Tells whether the template may render a workload. One that states no `kind` may, since it
    /// takes its kind from a helper or a value.
    fn may_hold_workload(&self, template: &Template) -> bool {
        let file = self.store.file(template.file);
        !template.is_notes()
            && (file.mentions().contains(Mentions::WORKLOAD) || !file.source.text.contains("kind:"))
    }

    /// Gives the reason if no template can run. Either Helm would refuse the release, or some other
    /// tool fills in one of its files first.
    fn why_unread(&self) -> Option<Unrendered> {
        let charts = self.release.chart.tree();
        let layers = self
            .release
            .layers
            .iter()
            .filter(|layer| matches!(layer, Layer::File(_)))
            .map(Layer::file);
        let mut values = charts.iter().filter_map(|chart| chart.values).chain(layers);
        let of_chart = charts.iter().find_map(|chart| chart.unread.clone());
        of_chart.or_else(|| values.find_map(|id| why_no_values(self.store, id)))
    }

    /// Records which charts of the tree are switched on, and which are missing or in doubt.
    fn note_charts(&mut self, instance: &Instance) {
        for dependency in &instance.missing {
            self.unrendered.extend(dependency.why_missing.clone());
        }
        if instance.is_uncertain {
            self.unrendered.push(Unrendered::new(
                Cause::UnknownSubchart,
                instance.chart.metadata.head(),
            ));
        } else {
            let chart_file = instance.chart.metadata.span.file;
            self.report.enabled_charts.push(chart_file);
        }
        for subchart in &instance.subcharts {
            self.note_charts(subchart);
        }
    }

    /// Records a template that does not parse. Helm parses every template before it runs any, so no
    /// choice of values avoids this fault.
    fn report_parse_error(&mut self, template: &Template, error: &SyntaxError) {
        let span = self.whole_action(Span::new(template.file, error.offset..error.offset));
        let (kind, cause, message) = if error.is_limit {
            (FaultKind::Limit, Cause::PastLimit, error.message.clone())
        } else {
            (
                FaultKind::Stops,
                Cause::MalformedTemplate,
                format!("the template does not parse: {}", error.message),
            )
        };
        self.unrendered
            .push(Unrendered::new(cause, span).because(message.as_str()));
        let is_in_autoscaler = declares_autoscaler(template.text(self.store));
        self.report.faults.push(ChartFault {
            is_in_autoscaler,
            ..ChartFault::new(kind, span, message)
        });
        self.report.active_templates.insert(template.file);
    }

    fn whole_action(&self, inside: Span) -> Span {
        action_span(&self.store.file(inside.file).source.text, inside)
    }

    /// Records a template that stopped, and judges whether Helm would certainly stop there too.
    /// `is_certain` says that it stops in every cluster and under each version of Helm.
    fn report_failure(
        &mut self,
        run: &TemplateRun,
        failure: &Failure,
        is_certain: bool,
        lacks_values: bool,
    ) {
        let template = run.template;
        let is_in_autoscaler = run.is_in_autoscaler;
        let is_set_elsewhere = |files: &[_], key| {
            files
                .iter()
                .any(|&id| self.store.file(id).source.text.contains(&format!("{key}:")))
        };
        let kind = match (&failure.kind, &self.release.basis) {
            (FailureKind::Limit, _) => FaultKind::Limit,
            _ if !is_certain => FaultKind::MayStop,
            (_, ReleaseBasis::Declared) => FaultKind::Stops,
            (FailureKind::NilPointer(key), ReleaseBasis::Guessed { other_files })
                if is_set_elsewhere(other_files, key) =>
            {
                FaultKind::MayStop
            }
            (FailureKind::Deliberate | FailureKind::NotSet, _) => FaultKind::MayStop,
            _ if is_in_autoscaler || (template.is_notes() && !lacks_values) => FaultKind::Stops,
            _ => FaultKind::MayStop,
        };
        let [inner, outer] = [failure.stack.first(), failure.stack.last()]
            .map(|position| position.map(|&at| self.whole_action(at)));
        let span = outer.unwrap_or(Span::new(template.file, 0..0));
        let fault = ChartFault::new(kind, span, failure.message.clone());
        self.report.faults.push(ChartFault {
            inner: inner.filter(|inner| *inner != span),
            is_in_autoscaler,
            ..fault
        });
        self.report.active_templates.insert(template.file);
        // `NOTES.txt` renders no object, so none is lost when it stops.
        if !template.is_notes() {
            let unrendered =
                Unrendered::new(self.unrendered_cause(template, is_in_autoscaler), span);
            self.unrendered
                .push(unrendered.because(failure.message.as_str()));
        }
    }

    /// Chooses the cause to report for a template that gave no objects, by the kinds that it may
    /// hold.
    fn unrendered_cause(&self, template: &Template, is_in_autoscaler: bool) -> Cause {
        let text = template.text(self.store);
        let declares = |known: &KnownKind| declarations::of_kind(text, known.name).next().is_some();
        let mut gitops_kinds = KNOWN_KINDS
            .iter()
            .filter(|known| known.role == KindRole::GitOps);
        if is_in_autoscaler
            || !declarations::autoscalers(text).is_empty()
            || gitops_kinds.any(declares)
        {
            Cause::UnknownAutoscaler
        } else if self.may_hold_workload(template) {
            Cause::UnknownWorkload
        } else {
            Cause::UnknownOther
        }
    }

    /// Helm reads the head of each document. The schema reports such a mistake in an autoscaler.
    fn check_head(&mut self, root: &Node) {
        if let Some((node, needed)) = unreadable_head(root)
            && !autoscaler_kinds().any(|kind| root.str_at("kind") == Some(kind.name))
        {
            let message = format!("Helm needs {needed}, and this is {}", node.type_name());
            self.report
                .faults
                .push(ChartFault::new(FaultKind::Syntax, node.head(), message));
        }
    }

    /// Parses a template's output and adds its objects. Tells whether one of them is an autoscaler.
    fn read_output<'a>(
        &mut self,
        heap: &'a Heap,
        template: &Template,
        text: Text<'a>,
        of_helm3: Option<&Documents>,
    ) -> bool {
        if text.str.trim().is_empty() {
            return false;
        }
        let start = Span::new(template.file, 0..0);
        let first = self.objects.len();
        let mut read = read_manifests(heap, self.store, text, start);
        for document in read.documents {
            self.check_head(&document.root);
            let before = self.objects.len();
            let origin = document.root.span;
            Object::expand(&document.root, &mut self.objects);
            for object in &mut self.objects[before..] {
                // Helm unpacks a list itself.
                object.in_list = false;
                object.uncertain = document.is_uncertain;
                object.node.span = origin;
                object.is_from_chart = true;
            }
            self.report
                .origins
                .entry(origin)
                .or_default()
                .extend(document.origins);
            self.report.repeated_keys.extend(
                document
                    .repeated_keys
                    .into_iter()
                    .map(|(first, repeat)| (origin, first, repeat)),
            );
            self.report.inline_values.extend(document.inline_values);
        }
        if let Some(other) = of_helm3 {
            let mut objects = self.objects.split_off(first);
            read.is_incomplete |= !helm3::keep_common(&mut objects, other);
            self.objects.extend(objects);
            if other.errors.is_empty() && !read.errors.is_empty() {
                read.errors.clear();
                read.is_incomplete = true;
            }
        }
        for object in &mut self.objects[first..] {
            set_default_namespace(object, self.release.namespace.as_deref());
        }
        let has_autoscaler = self.objects[first..]
            .iter()
            .any(|object| object.kind.is_autoscaler());
        let is_in_autoscaler = has_autoscaler || declares_autoscaler(text.str);
        if read.is_incomplete {
            let declared = declarations::autoscalers(template.text(self.store))
                .into_iter()
                .next();
            let span = declared.map_or(start, |kind| Span::new(template.file, kind));
            self.unrendered.push(Unrendered::new(
                self.unrendered_cause(template, is_in_autoscaler),
                span,
            ));
        }
        if let Some((error, line)) = read.errors.into_iter().next() {
            let kind = if matches!(error.problem, ParseProblem::Limit(_)) {
                FaultKind::Limit
            } else {
                FaultKind::Syntax
            };
            // The line could hold a Secret's value.
            let is_secret = text.str.contains("Secret") || !self.release.secret_layers.is_empty();
            let place = if is_secret {
                String::new()
            } else {
                format!(" at `{line}`")
            };
            let message = format!("the output is not YAML{place}: {}", error.problem);
            // Text without an action is the same under all values.
            let is_certain = !template.text(self.store).contains("{{");
            let cause = if is_certain {
                Cause::Malformed
            } else {
                self.unrendered_cause(template, is_in_autoscaler)
            };
            self.unrendered
                .push(Unrendered::new(cause, error.span).because(message.as_str()));
            self.report.faults.push(ChartFault {
                is_in_autoscaler,
                ..ChartFault::new(kind, error.span, message)
            });
        }
        if is_in_autoscaler {
            self.report.active_templates.insert(template.file);
        }
        has_autoscaler
    }
}

/// Gives the release's namespace to an object that has none. The new node points at the template's
/// `metadata` key, since a namespace of the object's own would have to be written there.
fn set_default_namespace(object: &mut Object, namespace: Option<&str>) {
    if let Some(namespace) =
        namespace.filter(|_| object.namespace().is_none() && !object.is_cluster_scoped())
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        let node = Node {
            unknown: is_placeholder(namespace),
            ..Node::string(namespace, metadata.key_span)
        };
        metadata.set(node.under("namespace"));
    }
}
