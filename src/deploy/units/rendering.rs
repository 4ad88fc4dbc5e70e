//! Renders a unit, and finishes its objects as the deploying tool would.

use super::unit::{Output, Unit, UnitInput, UnitKind};
use crate::load::{Detail, Evidence, Store};
use crate::model::{Kind, Object, argo_application};
use crate::render::kustomize::KustomizationGraph;
use crate::render::{Cause, PlainFiles, Rendered, Renderer, Unrendered, kro};
use crate::source::Span;

impl Unit {
    pub fn render(&self, store: &Store, graph: &KustomizationGraph, evidence: &Evidence) {
        self.output.get_or_init(|| {
            let mut passed_over = Vec::new();
            let mut rendered = self.with_renderer(graph, |renderer| renderer.render(store));
            match &self.kind {
                UnitKind::GitOps(source) => source.finish(&mut rendered.objects),
                UnitKind::Component => rendered
                    .objects
                    .iter_mut()
                    .for_each(|object| object.uncertain = true),
                UnitKind::LeftOut { .. } | UnitKind::Loose => rendered.objects.retain(|object| {
                    let passed = evidence.passed_over(store, object, self.is_left_out());
                    let is_kept = passed.is_none();
                    passed_over.extend(passed);
                    is_kept
                }),
                _ => {}
            }
            rendered.unrendered.extend(
                self.enclosing_chart(store)
                    .map(|span| Unrendered::new(Cause::BesideChart, span)),
            );
            let charts = rendered
                .objects
                .iter()
                .filter(|object| installs_chart(object));
            rendered.unrendered.extend(
                charts.map(|release| Unrendered::new(Cause::InstallsChart, release.node.head())),
            );
            let graphs = rendered
                .objects
                .iter()
                .filter(|object| object.kind == Kind::ResourceGraph);
            Output {
                templated: graphs
                    .map(|graph| self.part(UnitKind::Graph, kro::Graph(graph).render(store)))
                    .collect(),
                deleted: self.of_deleted(std::mem::take(&mut rendered.deleted)),
                rendered,
                passed_over,
            }
        });
    }

    /// The chart that is deployed with it: another source of its Application, or the one that it is part of.
    fn enclosing_chart(&self, store: &Store) -> Option<Span> {
        match &self.kind {
            UnitKind::GitOps(source) => source.has_chart().then_some(source.span()),
            UnitKind::Loose => {
                let templates = self
                    .directory
                    .ancestors()
                    .find(|it| it.ends_with("templates"))?;
                Some(Span::new(
                    store.find(&templates.with_file_name("Chart.yaml"))?,
                    0..0,
                ))
            }
            _ => None,
        }
    }

    /// An overlay that deletes an object may leave it without the patches that would complete it. So it is checked
    /// like a file that is left out, and never against its neighbours.
    fn of_deleted(&self, mut objects: Vec<Object>) -> Option<Box<Unit>> {
        for object in &mut objects {
            object.uncertain = true;
        }
        let kind = || UnitKind::LeftOut {
            siblings: [].into(),
            kustomization: None,
        };
        (!objects.is_empty()).then(|| {
            self.part(
                kind(),
                Rendered {
                    objects,
                    ..Rendered::default()
                },
            )
            .into()
        })
    }

    /// A unit for objects that lie within this one, and that are not applied with it.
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
            output,
            ..Unit::new(&self.directory, kind, input, self.mentions)
        }
    }
}

fn installs_chart(object: &Object) -> bool {
    object.kind == Kind::HelmRelease
        || (object.kind == Kind::ArgoApplication && argo_application::has_chart(object))
}
