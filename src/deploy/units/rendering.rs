//! Renders a unit, and finishes its objects as the deploying tool would.

use super::applier::{Applier, is_skipped_hook};
use super::unit::{Output, Unit, UnitInput, UnitKind};
use crate::load::{Detail, Evidence, Store};
use crate::model::{Kind, Object, argo_application};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{Cause, PlainFiles, Rendered, Renderer, Unrendered, kro};
use crate::source::Span;

impl Unit {
    pub fn render(&self, store: &Store, graph: &KustomizationGraph, evidence: &Evidence) {
        self.output
            .get_or_init(|| self.make_output(store, graph, evidence));
    }

    fn make_output(
        &self,
        store: &Store,
        graph: &KustomizationGraph,
        evidence: &Evidence,
    ) -> Output {
        let mut rendered = self.with_renderer(graph, |renderer| renderer.render(store));
        let mut passed_over = Vec::new();
        match &self.kind {
            UnitKind::GitOps(root) => root.finish(&mut rendered),
            UnitKind::Component => {
                // Whoever uses the Component may patch any of its objects.
                for object in &mut rendered.objects {
                    object.uncertain = true;
                }
            }
            UnitKind::LeftOut { .. } | UnitKind::Loose => rendered.objects.retain(|object| {
                let passed = evidence.passed_over(store, object, self.is_left_out());
                let is_kept = passed.is_none();
                passed_over.extend(passed);
                is_kept
            }),
            _ => {}
        }
        if Applier::of(self).is_some_and(|applier| applier.is_argo()) {
            rendered.objects.retain(|object| !is_skipped_hook(object));
        }
        if let Some(chart) = self.enclosing_chart(store) {
            rendered
                .unrendered
                .push(Unrendered::new(Cause::BesideChart, chart));
        }
        let mut templated = Vec::new();
        for object in &rendered.objects {
            if installs_chart(object) {
                rendered
                    .unrendered
                    .push(Unrendered::new(Cause::InstallsChart, object.node.head()));
            } else if object.kind == Kind::ResourceGraph {
                templated.push(self.part(UnitKind::Graph, kro::Graph(object).render(store)));
            }
        }
        let deleted = self.of_deleted(std::mem::take(&mut rendered.deleted).into());
        Output {
            rendered,
            passed_over: passed_over.into(),
            templated: templated.into(),
            deleted,
        }
    }

    /// Finds a chart that is deployed with the unit: another source of the same Application, or the
    /// chart whose `templates` folder holds the unit.
    fn enclosing_chart(&self, store: &Store) -> Option<Span> {
        match &self.kind {
            UnitKind::GitOps(root) => root.has_chart().then_some(root.span()),
            UnitKind::Loose => {
                let templates = self
                    .directory
                    .ancestors()
                    .find(|ancestor| ancestor.ends_with("templates"))?;
                Some(Span::new(
                    store.find(&templates.with_file_name("Chart.yaml"))?,
                    0..0,
                ))
            }
            _ => None,
        }
    }

    /// Makes a unit of the autoscalers that an overlay deletes. The overlay may have left them
    /// without the patches that would complete them, so they are checked like a file that is left
    /// out, and never against their neighbours.
    fn of_deleted(&self, mut objects: Vec<Object>) -> Option<Box<Unit>> {
        if objects.is_empty() {
            return None;
        }
        for object in &mut objects {
            object.uncertain = true;
        }
        let kind = UnitKind::LeftOut {
            siblings: [].into(),
            kustomization: None,
        };
        let rendered = Rendered {
            objects,
            ..Rendered::default()
        };
        Some(Box::new(self.part(kind, rendered)))
    }

    /// Makes a unit for objects that lie within this one, and that are not applied with it.
    fn part(&self, kind: UnitKind, rendered: Rendered) -> Unit {
        let input = UnitInput::Files(PlainFiles {
            files: Vec::new(),
            parses_all: true,
            detail: Detail::Whole,
        });
        let output = Output {
            rendered,
            ..Output::default()
        }
        .into();
        Unit {
            position: self.position,
            clusters: self.clusters.clone(),
            output,
            ..Unit::new(&self.directory, kind, input, self.mentions)
        }
    }
}

fn installs_chart(object: &Object) -> bool {
    object.kind == Kind::HelmRelease
        || (object.kind == Kind::ArgoApplication && argo_application::has_chart(object))
}
