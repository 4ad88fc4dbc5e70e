//! Records why some part of the input gave no objects or no values.
//!
//! Every reader gives its value or an [`Unrendered`]. `check/unread.rs` handles each [`Cause`], so
//! a new cause does not compile until the report has a place for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::load::{File, Store};
use crate::source::{
    FileId, Language, LoadError, Remote, Span, Untracked, Withheld, why_untracked,
};
use crate::yaml::{ParseError, ParseProblem, is_placeholder};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unrendered {
    pub cause: Cause,
    /// The text that is broken, or that refers to something which vpalint cannot see.
    pub span: Span,
    /// What the parser, the system or the template said.
    pub detail: Option<Arc<str>>,
    /// The unrendered part is a patch, a kustomization or a layer of values, which changes objects
    /// that are written elsewhere.
    pub is_change: bool,
    /// What `vpalint fetch` must bring for the part to be rendered.
    pub wanted: Option<Arc<Remote>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    // With the causes in this group, the input's own tool would refuse it.
    Malformed,
    /// A chart's template does not parse.
    MalformedTemplate,
    /// helmfile cannot read one of its files, or one of its templates does not parse.
    HelmfileRefuses,
    /// A file cannot be opened, or an archive cannot be unpacked.
    Unreadable,
    Missing,
    Cycle,
    /// A patch or a replacement finds nothing to change.
    Unapplied,
    /// The input is past a limit of size or depth.
    PastLimit,

    // With the causes in this group, the content is out of vpalint's sight.
    /// A base or a patch is given as a URL.
    Remote,
    RemoteChart,
    /// A dependency of a chart is not vendored.
    Dependency,
    /// A chart only pins a dependency, and nothing in sight installs that. The detail is the entry
    /// of `releases` that would.
    OnlyPinned,
    /// The condition of a subchart is unknown.
    UnknownSubchart,
    /// Flux or Argo CD deploys a path that this repository does not have.
    OtherRepository,
    /// A directory exists, but lies outside the paths that are checked.
    NotGiven,
    /// A file lies outside the git repository.
    Outside,
    /// A path is absent because git ignores it.
    Ignored,
    /// git-crypt has not unlocked the file.
    Encrypted,
    /// A path is absent because its submodule is not checked out.
    Submodule,
    /// A path, a switch or a whole object's identity is a placeholder.
    Placeholder,
    /// Values are encrypted, or only the cluster has them.
    HiddenValues,
    /// A file outside any chart is a template that some tool has yet to fill in.
    Template,
    Program(Language),
    /// A script or a tool installs a release that cannot be followed.
    OtherInstaller,
    /// A part of a helmfile depends on a variable, a command or a secret, or is of a kind that
    /// vpalint does not read.
    HelmfileUnknown,
    /// helmfile stops with the values in sight, but its command line may give others.
    HelmfileStops,
    /// An autoscaler is written inside another object, and a controller or a playbook creates it.
    Embedded,
    Plugin,
    /// A plugin makes only Secrets and ConfigMaps.
    DataPlugin,
    /// More was declared than one run follows.
    PastBound,
    /// A chart's template for an autoscaler, or for a release, stopped or depends on something
    /// unknown.
    UnknownAutoscaler,
    /// A template that may hold a workload stopped, or depends on something unknown.
    UnknownWorkload,
    /// Any other template stopped, or depends on something unknown.
    UnknownOther,

    /// A chart is deployed with the unit, and may hold any object. That chart is accounted for
    /// separately.
    BesideChart,
    /// One of the unit's objects installs a chart after the unit is built. As with `BesideChart`,
    /// the chart may hold any object, and is accounted for separately.
    InstallsChart,
}

impl Unrendered {
    pub fn new(cause: Cause, span: Span) -> Unrendered {
        Unrendered {
            cause,
            span,
            detail: None,
            is_change: false,
            wanted: None,
        }
    }

    pub fn because(self, detail: impl Into<Arc<str>>) -> Unrendered {
        Unrendered {
            detail: Some(detail.into()),
            ..self
        }
    }

    pub fn into_change(self) -> Unrendered {
        Unrendered {
            is_change: true,
            ..self
        }
    }

    /// Tells why some or all of `file` gives no objects. Gives `None` if all of it parses.
    pub fn of_file(file: &File) -> Option<Unrendered> {
        let content = file.parsed();
        let start = Span::new(file.id, 0..0);
        if file.withheld == Some(Withheld::Outside) {
            return Some(Unrendered::new(Cause::Outside, start));
        }
        if file.source.text.starts_with("\0GITCRYPT\0") {
            return Some(Unrendered::new(Cause::Encrypted, start));
        }
        if content.is_template {
            return Some(Unrendered::new(Cause::Template, start));
        }
        content.errors.first().map(Unrendered::from)
    }

    /// Tells why there is no file to read at `path`, which the text at `named_at` refers to.
    pub fn of_reference(
        store: &Store,
        path: &Path,
        named_at: Span,
        error: LoadError,
    ) -> Unrendered {
        let cause = match error {
            LoadError::Unreadable(why) => {
                return Unrendered::new(Cause::Unreadable, named_at).because(why);
            }
            LoadError::Outside => Cause::Outside,
            LoadError::Missing => {
                match why_untracked(store.file_system(), path, store.path(named_at.file)) {
                    Some(Untracked::Ignored) => Cause::Ignored,
                    Some(Untracked::InSubmodule) => Cause::Submodule,
                    Some(Untracked::Outside) => Cause::Outside,
                    None => Cause::Missing,
                }
            }
        };
        Unrendered::new(cause, named_at)
    }

    /// Tells whether the cause is text that does not parse.
    pub fn is_broken(&self) -> bool {
        matches!(
            self.cause,
            Cause::Malformed | Cause::MalformedTemplate | Cause::HelmfileRefuses | Cause::PastLimit
        )
    }

    /// Tells whether the cause is a path that is not there or cannot be read.
    pub fn is_absent(&self) -> bool {
        matches!(
            self.cause,
            Cause::Missing | Cause::Ignored | Cause::Submodule | Cause::Outside | Cause::Unreadable
        )
    }

    /// Tells whether the unrendered part may stand for any object of the unit. A missing file
    /// counts only for the objects that are listed with it.
    pub fn hides_objects(&self) -> bool {
        !self.is_absent() && !matches!(self.cause, Cause::Unapplied | Cause::UnknownOther)
    }
}

impl From<&ParseError> for Unrendered {
    fn from(error: &ParseError) -> Unrendered {
        let cause = if matches!(error.problem, ParseProblem::Limit(_)) {
            Cause::PastLimit
        } else {
            Cause::Malformed
        };
        Unrendered::new(cause, error.span).because(error.problem.to_string())
    }
}

/// Loads the file that the text at `named_at` refers to.
pub fn load_file(store: &Store, path: &Path, named_at: Span) -> Result<FileId, Unrendered> {
    store
        .load(path, store.path(named_at.file))
        .map_err(|error| Unrendered::of_reference(store, path, named_at, error))
}

/// Loads a file as [`load_file`] does, but also fails unless all of the file parses.
pub fn load_parsed_file<'a>(
    store: &'a Store,
    path: &Path,
    named_at: Span,
) -> Result<&'a File, Unrendered> {
    let file = store.file(load_file(store, path, named_at)?);
    Unrendered::of_file(file).map_or(Ok(file), Err)
}

/// Gives the path of the copy of what the text at `named_at` refers to. Without a copy, the error
/// has the given cause, and tells `fetch` what to bring if that is known.
pub fn find_fetched(
    store: &Store,
    remote: Remote,
    cause: Cause,
    named_at: Span,
) -> Result<PathBuf, Unrendered> {
    let unrendered = Unrendered::new(cause, named_at);
    if remote.url().is_none() || remote.identity().lines().any(is_placeholder) {
        return Err(unrendered);
    }
    store.fetched(&remote, named_at).ok_or(Unrendered {
        wanted: Some(Arc::new(remote)),
        ..unrendered
    })
}

/// Gives the path of the copy of a patch or a values file.
pub fn find_fetched_file(store: &Store, url: &str, named_at: Span) -> Result<PathBuf, Unrendered> {
    find_fetched(store, Remote::File(url.into()), Cause::Remote, named_at)
}
