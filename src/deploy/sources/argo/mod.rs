//! Declares what Argo CD deploys: a directory or a release for each source of each Application.

mod application_set;
mod chart_source;
mod directory;
mod environment;
mod file_search;
mod generator;
mod generators;
mod git_generator;
mod kustomize_options;
mod parameters;
mod release;
mod unknown_path;
mod value_files;

pub use release::value_layers;

use std::sync::LazyLock;

use environment::BuildEnvironment;
use file_search::FileSearch;

use super::declarations::{Declarations, DeclaringObject};
use super::place::{locate, why_absent};
use super::source::{Repository, Round, Source};
use crate::deploy::units::Unit;
use crate::model::{Kind, argo_application};
use crate::render::{Cause, Unrendered};

pub struct ArgoCd;

impl Source for ArgoCd {
    fn declare_from_objects(&self, round: &Round, declarations: &mut Declarations) {
        let repository = round.repository;
        let has_new_globbing =
            LazyLock::new(|| git_generator::enables_new_globbing(repository.store));
        let files = FileSearch::new(repository.store.file_system());
        let declare = |unit: &Unit, declarations: &mut Declarations| {
            declare_unit(
                repository,
                unit,
                &files,
                &|| *has_new_globbing,
                declarations,
            );
        };
        round
            .argo_declarations
            .add_all(round.units, declarations, declare);
    }
}

fn declare_unit(
    repository: &Repository,
    unit: &Unit,
    files: &FileSearch,
    has_new_globbing: &dyn Fn() -> bool,
    declarations: &mut Declarations,
) {
    let of_kind = |kind| {
        unit.objects()
            .iter()
            .filter(move |object| object.kind == kind)
    };
    for object in of_kind(Kind::ArgoApplication) {
        let declaring = DeclaringObject {
            unit,
            object,
            generated_from: &[],
        };
        declare_application(repository, declaring, declarations);
    }
    for set in of_kind(Kind::ArgoApplicationSet) {
        let (applications, unread) =
            application_set::applications(repository.finder, files, set, has_new_globbing);
        declarations.unread.extend(unread);
        for application in &applications {
            let declaring = DeclaringObject {
                unit,
                object: &application.object,
                generated_from: &application.files,
            };
            declare_application(repository, declaring, declarations);
        }
    }
}

fn declare_application(
    repository: &Repository,
    declaring: DeclaringObject,
    declarations: &mut Declarations,
) {
    let Repository {
        store,
        tree,
        finder,
        ..
    } = *repository;
    let application = declaring.object;
    let declared_in = store.path(application.origin().file);
    for (position, source) in directory::numbered_sources(application) {
        let path = source.get("path");
        if let Some(plugin) = source.get("plugin") {
            declarations
                .unread
                .push(Unrendered::new(Cause::Plugin, plugin.key_span));
        } else if chart_source::is_package(source) {
            continue;
        } else if let Some(place) =
            directory::path(source).and_then(|path| locate(store, tree, declared_in, path))
        {
            match directory::settings(store, application, source, &place.directory) {
                Ok(Some(mut settings)) => {
                    settings.source_position = position;
                    declarations.add_root("Argo CD Application", declaring, place, settings);
                }
                Ok(None) => {}
                Err(unrendered) => declarations.unread.push(unrendered),
            }
        } else if repository.takes_declared_releases()
            && chart_source::may_be_remote_chart(finder, application, source)
        {
            continue;
        } else if path
            .is_some_and(|path| path.unknown || !argo_application::has_settings_for(source, "helm"))
        {
            declarations
                .unread
                .extend(why_absent(finder, tree, application, path, true));
        }
    }
    if repository.takes_declared_releases() {
        for source in argo_application::sources(application) {
            let name = source.str_at("chart").map(String::from);
            declarations.installed_charts.extend(name);
            let environment = BuildEnvironment {
                application,
                source,
            };
            let files = value_files::referenced_paths(finder, environment);
            declarations.given_values.extend(files);
        }
        declarations.add_releases(declaring, || {
            release::releases(finder, declaring.unit, application)
        });
    }
}
