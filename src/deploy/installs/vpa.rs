//! Finds where the repository installs the VPA. An install tells which release runs, and with which
//! flags and feature gates.

use super::vpa_release::{ChartSources, of_argo, of_flux, of_kustomize, of_umbrella};
use crate::deploy::units::{Unit, UnitKind, Workspace};
use crate::load::Store;
use crate::model::{Install, Kind, Object, VpaChart, VpaRelease, argo_application};
use crate::render::Cause;

/// Gives every install of the VPA, with the unit that holds it.
pub fn vpa_installs<'a>(store: &Store, workspace: &'a Workspace) -> Vec<(&'a Unit, Install)> {
    let units = &workspace.units_with_installs(store);
    let is_source = |object: &&Object| object.group() == "source.toolkit.fluxcd.io";
    let mut sources = ChartSources::default();
    for source in units
        .iter()
        .flat_map(|unit| unit.objects())
        .filter(is_source)
    {
        let id = (source.kind_name(), source.name());
        sources.entry(id).or_insert(&source.node);
    }
    let mut found = Vec::new();
    // The values of an umbrella chart, a HelmRelease or an Application say more than the
    // Deployments that they render.
    let is_known_by_values = |unit: &Unit| {
        let mut charts = unit
            .release()
            .into_iter()
            .flat_map(|deployed| deployed.release.chart.tree());
        let is_declared = unit.release().is_some_and(|deployed| {
            deployed
                .declared_by
                .as_ref()
                .is_some_and(|declaration| declaration.node.at("spec.source.path").is_none())
        });
        charts.any(|chart| {
            !of_umbrella(store, chart.metadata.span.file).is_empty()
                || (is_declared
                    && VpaChart::identify(chart.name(), None, chart.version().parse().ok())
                        .is_some_and(|known| known != VpaChart::Other))
        })
    };
    for &unit in units
        .iter()
        .filter(|unit| !unit.is_explored() && !is_known_by_values(unit))
    {
        let mut installs = Vec::new();
        for object in unit.objects() {
            let of_object = |release: VpaRelease| Install::from_release(release, Some(object));
            match object.kind {
                // A file that names one of the VPA's images is never abridged.
                Kind::Workload if !object.is_abridged => {
                    installs.extend(Install::from_deployment(object))
                }
                Kind::VpaController => installs.extend(Install::from_controller(object)),
                Kind::HelmRelease => installs.extend(of_flux(object, &sources).map(of_object)),
                Kind::ArgoApplication => installs.extend(
                    argo_application::sources(object)
                        .filter_map(|source| of_argo(store, source))
                        .map(of_object),
                ),
                _ => {}
            }
        }
        let templates = unit.unrendered().iter().filter(|unrendered| {
            matches!(
                unrendered.cause,
                Cause::Template | Cause::UnknownAutoscaler | Cause::UnknownWorkload
            )
        });
        installs.extend(templates.filter_map(|unrendered| {
            Install::from_template(&store.file(unrendered.span.file).source.text)
        }));
        let mut releases: Vec<_> = unit
            .helm_charts()
            .iter()
            .filter_map(|entry| of_kustomize(store, entry))
            .collect();
        if let UnitKind::Chart(chart) = &unit.kind {
            releases.extend(of_umbrella(store, *chart));
        }
        installs.extend(
            releases
                .into_iter()
                .map(|release| Install::from_release(release, None)),
        );
        found.extend(installs.into_iter().map(|install| (unit, install)));
    }
    found
}
