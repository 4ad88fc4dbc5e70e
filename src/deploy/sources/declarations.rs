//! Collects what the sources declare: kustomize roots, Helm releases, and what is out of sight.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::place::Place;
use crate::deploy::units::{DeployedRelease, GitOpsRoot, RootSettings, Unit, UnitKind};
use crate::model::Object;
use crate::render::helm::Release;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span};

/// The most releases that one input may declare. Charts that render Applications could multiply
/// them without end.
const MOST_RELEASES: usize = 20_000;

#[derive(Clone, Default)]
pub struct Declarations {
    /// The directories that a tool deploys. Each becomes a unit.
    pub roots: Vec<GitOpsRoot>,
    /// The releases of local charts. Each becomes a unit.
    pub releases: Vec<DeployedRelease>,
    /// The releases that are rendered as a part of a kustomization, and so get no unit of their
    /// own.
    pub embedded_releases: Vec<Release>,
    /// The releases of charts that are out of sight, each as the position and the name of its
    /// declaration.
    pub remote_releases: FxHashSet<(Span, String)>,
    /// The values files of releases whose chart may be out of sight. No guess uses these files.
    pub given_values: Vec<PathBuf>,
    /// The names of the remote charts that something installs, whether they are in sight or not.
    pub installed_charts: FxHashSet<String>,
    /// The files that a tool reads as its settings, as values or as patches. They are no manifests,
    /// whatever they hold. Only `declare_from_files` adds to this.
    pub files_of_tools: FxHashSet<FileId>,
    /// The files that give values to a chart that is out of sight, each with a file that declares
    /// such a release. Only `declare_from_files` adds to this.
    pub values_of_unseen_charts: FxHashMap<FileId, FileId>,
    /// Why a declaration gives no unit.
    pub unread: Vec<Unrendered>,
    /// The paths that the user named and that cannot be read, each with the reason.
    pub failures: BTreeMap<PathBuf, String>,
    /// How many releases were declared before these. They count towards the bound.
    earlier_releases: usize,
}

/// A Kubernetes object that deploys something, such as a HelmRelease.
#[derive(Clone, Copy)]
pub struct DeclaringObject<'a> {
    /// The unit that renders the object.
    pub unit: &'a Unit,
    pub object: &'a Object,
    /// The files that an ApplicationSet's generator made the object from.
    pub generated_from: &'a [FileId],
}

impl Declarations {
    /// Starts the declarations of one unit's objects, which are then given to [`Self::append`].
    pub fn continuation(&self) -> Declarations {
        Declarations {
            earlier_releases: self.releases.len(),
            ..Declarations::default()
        }
    }

    /// Adds what one unit's objects declare.
    pub fn append(&mut self, later: Declarations) {
        // Every field is named, so that a new one cannot be lost here.
        let Declarations {
            roots,
            releases,
            embedded_releases,
            remote_releases,
            given_values,
            installed_charts,
            files_of_tools,
            values_of_unseen_charts,
            unread,
            failures,
            earlier_releases: _,
        } = later;
        self.roots.extend(roots);
        for release in releases {
            if !release.declared_at.is_some_and(|at| self.is_past_bound(at)) {
                self.releases.push(release);
            }
        }
        self.embedded_releases.extend(embedded_releases);
        self.remote_releases.extend(remote_releases);
        self.given_values.extend(given_values);
        self.installed_charts.extend(installed_charts);
        self.files_of_tools.extend(files_of_tools);
        self.values_of_unseen_charts.extend(values_of_unseen_charts);
        self.unread.extend(unread);
        self.failures.extend(failures);
    }

    /// Adds a directory that an object deploys. `tool` starts its title, as in `Flux Kustomization
    /// flux-system/web`.
    pub fn add_root(
        &mut self,
        tool: &str,
        declaring: DeclaringObject,
        place: Place,
        mut settings: RootSettings,
    ) {
        self.unread.append(&mut settings.unread);
        settings.overrides.extend(declaring.generated_from);
        self.roots.push(GitOpsRoot {
            title: format!("{tool} {}", declaring.object.qualified_name()),
            declared_by: declaring.object.clone(),
            directory: place.directory,
            top: place.top,
            destination: declaring.unit.destination_of(declaring.object),
            clusters: declaring.unit.clusters_handed_to(declaring.object),
            settings,
        });
    }

    /// Adds the releases of one object, and the reason for each that cannot be made. `make` loads
    /// charts, so it is not called once the bound on releases is reached.
    pub fn add_releases(
        &mut self,
        declaring: DeclaringObject,
        make: impl FnOnce() -> Vec<Result<DeployedRelease, Unrendered>>,
    ) {
        let object = declaring.object;
        if self.is_past_bound(object.name_node().head()) {
            return;
        }
        for outcome in make() {
            match outcome {
                Ok(release) => self.add_release(declaring, release),
                Err(unrendered) => {
                    if unrendered.cause == Cause::RemoteChart {
                        self.remote_releases
                            .insert((object.origin(), object.name().into()));
                    }
                    self.unread.push(unrendered);
                }
            }
        }
    }

    /// Adds the release that the text at `declared_at` installs, in a file that is no Kubernetes
    /// object, or the reason why it cannot be made. `values` are the files that give it values.
    pub fn add_installed(
        &mut self,
        declared_at: Span,
        name: &str,
        values: &[FileId],
        make: impl FnOnce() -> Result<DeployedRelease, Unrendered>,
    ) {
        if self.is_past_bound(declared_at) {
            return;
        }
        match make() {
            Ok(mut deployed) => {
                deployed.declared_at = Some(declared_at);
                self.releases.push(deployed);
            }
            Err(unrendered) => {
                if unrendered.cause == Cause::RemoteChart {
                    self.remote_releases.insert((declared_at, name.into()));
                }
                // Values that are written in the declaring file belong to one release each.
                for &id in values.iter().filter(|id| **id != declared_at.file) {
                    self.values_of_unseen_charts
                        .entry(id)
                        .or_insert(declared_at.file);
                }
                self.unread.push(unrendered);
            }
        }
    }

    /// Tells whether no further release is taken. If so, it reports the one at `declared_at`.
    fn is_past_bound(&mut self, declared_at: Span) -> bool {
        let is_past = self.earlier_releases + self.releases.len() >= MOST_RELEASES;
        if is_past {
            let unrendered = Unrendered::new(Cause::PastBound, declared_at);
            self.unread
                .push(unrendered.because("the input declares more than 20,000 releases"));
        }
        is_past
    }

    fn add_release(&mut self, declaring: DeclaringObject, mut deployed: DeployedRelease) {
        // A release that a guessed release declares is no more certain than that guess.
        if let UnitKind::Release(parent) = &declaring.unit.kind {
            deployed.guesses = parent.guesses.clone();
            deployed.release.basis = parent.release.basis.clone();
        }
        deployed.destination = declaring.unit.destination_of(declaring.object);
        deployed.clusters = declaring.unit.clusters_handed_to(declaring.object);
        deployed.declaring_files.extend(declaring.generated_from);
        deployed.directory = declaring.unit.directory.clone();
        deployed.declared_at = Some(declaring.object.name_node().head());
        deployed.declared_by = Some(declaring.object.clone());
        self.releases.push(deployed);
    }
}
