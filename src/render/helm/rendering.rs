//! Renders a release: runs each template alone, and reads its output.

use std::sync::Arc;

use super::chart::{Template, declares_autoscaler};
use super::engine::{Engine, ReleaseHost};
use super::explore::Reach;
use super::release::{Basis, Release, RenderedRelease};
use super::report::{ChartFault, ChartReport, FaultKind};
use super::template::{Documents, Failure, FailureKind, Heap, Outcome, Text, action_span};
use super::values::{self, Instance};
use crate::model::{Mentions, Object, Store, autoscaler_kinds};
use crate::render::{Cause, FilesRead, Rendered, Renderer, Unrendered};
use crate::source::Span;
use crate::yaml::{Node, Problem, is_placeholder};

impl Renderer for Release {
    fn render(&self, store: &Store) -> Rendered {
        let mut run =
            Run { store, release: self, rendered: Rendered::default(), report: ChartReport::default() };
        if let Err(failure) = run.all() {
            let at = self.chart.metadata.head();
            run.report.faults.push(ChartFault::new(FaultKind::Limit, at, failure.message));
            run.rendered.unrendered.push(Unrendered::new(Cause::Chart, at));
        }
        Rendered {
            releases: vec![Arc::new(RenderedRelease { release: self.clone(), report: run.report })],
            ..run.rendered
        }
    }

    /// Templates are no YAML until they are rendered, so they are not among the files to parse and to check.
    fn add_files(&self, _: &Store, _: &mut FilesRead) {}
}

struct Run<'r> {
    store: &'r Store,
    release: &'r Release,
    rendered: Rendered,
    report: ChartReport,
}

impl Run<'_> {
    fn all(&mut self) -> Outcome<()> {
        let (store, release, heap) = (self.store, self.release, Heap::default());
        let names_one = |id| {
            let file = store.file(id);
            file.mentions().contains(Mentions::AUTOSCALER)
                && autoscaler_kinds().any(|it| file.source.text.contains(it.name))
        };
        self.report.names_autoscaler = release.file_ids().any(names_one);
        self.report.faults.extend(release.chart.tree().iter().flat_map(|it| it.faults.iter().cloned()));
        if !self.has_sound_values() {
            return Ok(());
        }
        let (root, values) = values::resolve(&heap, store, release)?;
        self.note_missing(&root);
        let host = ReleaseHost::new(store, release);
        let mut engine = Engine::new(&heap, &host, release, &root, values)?;
        let mut outputs = Vec::new();
        for index in 0..engine.jobs.len() {
            let (template, instance) = (engine.jobs[index].template, engine.jobs[index].instance);
            if let Err((offset, why)) = template.parsed(store) {
                let stack = vec![Span::new(template.file, *offset..*offset)];
                let failure = Failure {
                    kind: FailureKind::Mistake,
                    message: format!("the template does not parse: {why}"),
                    stack,
                };
                self.stopped(template, &failure, declares_autoscaler(template.text(store)), true);
            }
            let Some(output) =
                (self.is_run(template) && !instance.is_uncertain).then(|| engine.run(index)).flatten()
            else {
                continue;
            };
            let observed = std::mem::take(&mut engine.executor.observed);
            for (path, action) in observed.outside_paths {
                let at = self.action(action.unwrap_or(Span::new(template.file, 0..0)));
                self.report.faults.push(ChartFault::new(
                    FaultKind::Outside,
                    at,
                    format!("`{path}` leaves the chart, so `.Files` does not give it"),
                ));
            }
            match output {
                Ok(text) if !template.is_notes() => outputs.push((template, text, observed.replaced_zeros)),
                Ok(_) => {}
                Err(failure) => {
                    let is_in_autoscaler = Reach::new(&engine.executor).has_autoscaler(template, store);
                    self.stopped(template, &failure, is_in_autoscaler, !observed.assumes_missing_api);
                }
            }
        }
        // Helm runs the templates backwards, and applies their objects in the order of their names.
        for (template, text, zeros) in outputs.into_iter().rev() {
            if self.read_output(template, text) {
                let zeros = zeros.into_iter().filter_map(|it| {
                    Some((
                        it.value,
                        action_span(&store.file(it.action?.file).source.text, it.action?),
                        it.replacement,
                    ))
                });
                self.report.replaced_zeros.extend(zeros);
            }
        }
        Ok(())
    }

    /// What is explored needs only its own template and the workloads, and only a declared release answers for its notes.
    fn is_run(&self, template: &Template) -> bool {
        match self.release.basis {
            _ if template.is_partial() => false,
            Basis::Declared => true,
            Basis::Guessed { .. } => !template.is_notes(),
            Basis::Explored { template: explored, .. } => {
                template.file == explored || self.may_hold_workload(template)
            }
        }
    }

    /// A template that states no kind takes it from a helper or a value.
    fn may_hold_workload(&self, template: &Template) -> bool {
        let file = self.store.file(template.file);
        !template.is_notes()
            && (file.mentions().contains(Mentions::WORKLOAD) || !file.source.text.contains("kind:"))
    }

    fn has_sound_values(&mut self) -> bool {
        let files = self.release.chart.tree().into_iter().filter_map(|it| it.values);
        let layers = self
            .release
            .layers
            .iter()
            .filter(|it| matches!(it, super::layer::Layer::File(_)))
            .map(|it| it.file());
        let Some(broken) = files.chain(layers).find_map(|id| Unrendered::of_file(self.store.file(id))) else {
            return true;
        };
        // A values file that is itself a template is rendered by some other tool first.
        for error in self.store.file(broken.span.file).content().errors.iter().take(1) {
            let kind =
                if matches!(error.problem, Problem::Limit(_)) { FaultKind::Limit } else { FaultKind::Syntax };
            let fault =
                ChartFault::new(kind, error.span, format!("the values do not parse: {}", error.problem));
            self.report.faults.push(ChartFault { is_in_autoscaler: self.report.names_autoscaler, ..fault });
        }
        self.report.active_templates.extend(self.release.chart.file_ids());
        self.rendered.unrendered.push(broken);
        false
    }

    fn note_missing(&mut self, instance: &Instance) {
        let uncertain = instance.is_uncertain.then(|| instance.chart.metadata.head());
        let places = instance.missing.iter().map(|it| it.entry.head()).chain(uncertain);
        self.rendered.unrendered.extend(places.map(|at| Unrendered::new(Cause::Dependency, at)));
        instance.subcharts.iter().for_each(|it| self.note_missing(it));
    }

    fn action(&self, inside: Span) -> Span {
        action_span(&self.store.file(inside.file).source.text, inside)
    }

    fn stopped(
        &mut self,
        template: &Template,
        failure: &Failure,
        is_in_autoscaler: bool,
        is_cluster_known: bool,
    ) {
        let is_set_elsewhere = |files: &[_], key| {
            files.iter().any(|&id| self.store.file(id).source.text.contains(&format!("{key}:")))
        };
        let kind = match (&failure.kind, &self.release.basis) {
            (FailureKind::Limit, _) => FaultKind::Limit,
            _ if !is_cluster_known => FaultKind::MayStop,
            (_, Basis::Declared) => FaultKind::Stops,
            (FailureKind::NilPointer(key), Basis::Guessed { other_files })
                if is_set_elsewhere(other_files, key) =>
            {
                FaultKind::MayStop
            }
            (FailureKind::Deliberate | FailureKind::NotSet, _) => FaultKind::MayStop,
            _ if is_in_autoscaler => FaultKind::Stops,
            _ => FaultKind::MayStop,
        };
        let [inner, outer] =
            [failure.stack.first(), failure.stack.last()].map(|it| it.map(|&at| self.action(at)));
        let span = outer.unwrap_or(Span::new(template.file, 0..0));
        let fault = ChartFault::new(kind, span, failure.message.clone());
        self.report.faults.push(ChartFault {
            inner: inner.filter(|it| *it != span),
            is_in_autoscaler,
            ..fault
        });
        self.report.active_templates.insert(template.file);
        self.not_rendered(template, span, is_in_autoscaler);
    }

    fn not_rendered(&mut self, template: &Template, span: Span, is_in_autoscaler: bool) {
        let cause = if is_in_autoscaler || self.may_hold_workload(template) {
            Cause::Template
        } else {
            Cause::Stopped
        };
        self.rendered.unrendered.push(Unrendered::new(cause, span));
    }

    /// True if the output holds an autoscaler.
    fn read_output(&mut self, template: &Template, text: Text) -> bool {
        if text.str.trim().is_empty() {
            return false;
        }
        let (start, first) = (Span::new(template.file, 0..0), self.rendered.objects.len());
        let read = Documents::read(self.store, text, start, true);
        for document in read.documents {
            let (before, origin) = (self.rendered.objects.len(), document.root.span);
            Object::expand(&document.root, &mut self.rendered.objects);
            for object in &mut self.rendered.objects[before..] {
                // Helm unpacks a list itself.
                (object.uncertain, object.in_list, object.node.span) = (document.is_uncertain, false, origin);
                object.is_from_chart = true;
                set_default_namespace(object, self.release.namespace.as_deref());
            }
            self.report.origins.entry(origin).or_default().extend(document.origins);
            self.report
                .repeated_keys
                .extend(document.repeated_keys.into_iter().map(|(first, repeat)| (origin, first, repeat)));
            self.report.inline_values.extend(document.inline_values);
        }
        let has_autoscaler = self.rendered.objects[first..].iter().any(|it| it.kind.is_autoscaler());
        let is_in_autoscaler = has_autoscaler || declares_autoscaler(text.str);
        if read.is_incomplete || !read.errors.is_empty() {
            self.not_rendered(template, start, is_in_autoscaler);
        }
        for (error, line) in read.errors.into_iter().take(1) {
            let kind =
                if matches!(error.problem, Problem::Limit(_)) { FaultKind::Limit } else { FaultKind::Syntax };
            let fault = ChartFault::new(
                kind,
                error.span,
                format!("the output is not YAML at `{line}`: {}", error.problem),
            );
            self.report.faults.push(ChartFault { is_in_autoscaler, ..fault });
        }
        self.report.active_templates.extend(is_in_autoscaler.then_some(template.file));
        has_autoscaler
    }
}

/// The template is where a namespace of its own would have to be written.
fn set_default_namespace(object: &mut Object, namespace: Option<&str>) {
    if let Some(namespace) = namespace.filter(|_| object.namespace().is_none() && !object.is_cluster_scoped())
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        let node = Node { unknown: is_placeholder(namespace), ..Node::string(namespace, metadata.key_span) };
        metadata.set(node.under("namespace"));
    }
}
