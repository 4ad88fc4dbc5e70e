//! Declares what Flux deploys: a directory for each Kustomization, and a release for each
//! HelmRelease.

mod chart_source;
mod controller;
mod helm_release;
mod kustomization;
mod substitute_from;
mod values;

use std::cell::LazyCell;

use substitute_from::VariableHolders;
pub use values::value_layers;

use super::declarations::{Declarations, DeclaringObject};
use super::place::{locate, why_absent};
use super::source::{Repository, Round, Source};
use crate::deploy::units::UnitKind;
use crate::load::{Mentions, Store};
use crate::model::Kind;
use crate::render::substitute::Variables;
use crate::yaml::Node;

pub struct Flux;

impl Source for Flux {
    fn declare_from_objects(&self, round: &Round, declarations: &mut Declarations) {
        declare_roots(round, declarations);
        if round.repository.takes_declared_releases() {
            declare_releases(round, declarations);
        }
    }
}

fn declare_roots(round: &Round, declarations: &mut Declarations) {
    let Repository {
        store,
        tree,
        finder,
        ..
    } = *round.repository;
    let ignored = LazyCell::new(|| {
        kustomization::ignored_by_repository(round.units.iter().flat_map(|unit| unit.objects()))
    });
    let may_be_patched = LazyCell::new(|| may_patch_variables(store));
    let is_strict = LazyCell::new(|| controller::has_strict_substitution(store));
    let holders = LazyCell::new(|| VariableHolders::new(round));
    for (unit, object) in round.objects_of_kind(Kind::FluxKustomization) {
        let declared_in = store.path(object.origin().file);
        let Some(place) =
            kustomization::path(object).and_then(|path| locate(store, tree, declared_in, path))
        else {
            declarations.unread.extend(why_absent(
                finder,
                tree,
                object,
                object.node.at("spec.path"),
                false,
            ));
            continue;
        };
        let mut settings = kustomization::settings(store, object, &place.directory, &ignored);
        if let Some(post_build) = object.node.at("spec.postBuild") {
            let is_complete = place.top.starts_with(&tree.root)
                && !object.uncertain
                && !post_build.unknown
                && (matches!(unit.kind, UnitKind::GitOps(_)) || !*may_be_patched);
            let mut sources = Vec::new();
            for reference in post_build.items_at("substituteFrom") {
                let data = is_complete.then(|| holders.find(unit, object, reference));
                sources.push(data.flatten().unwrap_or(Node::unknown_at(reference.head())));
            }
            settings.variables = Some(Variables {
                post_build: post_build.clone(),
                sources,
                is_complete,
                inherited: kustomization::names_referred_to(object),
                is_strict: *is_strict,
            });
        }
        let declaring = DeclaringObject {
            unit,
            object,
            generated_from: &[],
        };
        declarations.add_root("Flux Kustomization", declaring, place, settings);
    }
}

/// Tells whether some Kustomization may add variables to others with a patch, as a parent often
/// does for its children.
fn may_patch_variables(store: &Store) -> bool {
    let mut files = store
        .files()
        .filter(|file| file.mentions().contains(Mentions::GITOPS));
    files.any(|file| {
        file.source.text.contains("substituteFrom") && file.source.text.contains("patch")
    })
}

fn declare_releases(round: &Round, declarations: &mut Declarations) {
    for (unit, object) in round.objects_of_kind(Kind::HelmRelease) {
        let name = object.node.str_at("spec.chart.spec.chart");
        let name = name.or(object.node.str_at("spec.chartRef.name"));
        declarations.installed_charts.extend(name.map(String::from));
        for reference in object.node.items_at("spec.valuesFrom") {
            let store = round.repository.store;
            let file = values::generated_file(store, &round.references, unit, reference);
            declarations.given_values.extend(file.map(|(path, _)| path));
        }
        let declaring = DeclaringObject {
            unit,
            object,
            generated_from: &[],
        };
        declarations.add_releases(declaring, || {
            vec![helm_release::release(round, unit, object)]
        });
    }
}
