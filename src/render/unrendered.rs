//! Why something gave no objects or no values.
//!
//! Every reader gives its value or an [`Unrendered`]. `check/unread.rs` answers for each [`Cause`], so a new cause
//! does not compile until the report has a place for it.

use std::path::Path;
use std::sync::Arc;

use crate::load::{File, Store};
use crate::source::{FileId, Language, LoadError, Span, Untracked, Withheld, why_untracked};
use crate::yaml::{ParseError, Problem};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unrendered {
    pub cause: Cause,
    /// The text that is broken, or that refers to what is out of sight.
    pub span: Span,
    /// What the parser, the system or the template said.
    pub detail: Option<Arc<str>>,
    /// It is a patch, a kustomization or a layer of values, which changes objects that are written elsewhere.
    pub is_change: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    // The input's own tool would refuse it.
    Malformed,
    /// A chart's template does not parse.
    MalformedTemplate,
    /// A file cannot be opened, or an archive cannot be unpacked.
    Unreadable,
    Missing,
    Cycle,
    /// A patch or a replacement finds nothing to change.
    Unapplied,
    /// The input is past a limit of size or depth.
    PastLimit,

    // It is out of sight.
    /// A base or a patch that is given as a URL.
    Remote,
    RemoteChart,
    /// A dependency of a chart that is not vendored.
    Dependency,
    /// A subchart whose condition is unknown.
    UnknownSubchart,
    /// A path that Flux or Argo CD deploys, and that this repository does not have.
    OtherRepository,
    /// A directory that exists, and lies outside the paths that are checked.
    NotGiven,
    /// A file outside the git repository.
    Outside,
    /// It is absent because git ignores it.
    Ignored,
    /// git-crypt has not unlocked it.
    Encrypted,
    /// It is absent because its submodule is not checked out.
    Submodule,
    /// A path, a switch or a whole object's identity that is a placeholder.
    Placeholder,
    /// Values that are encrypted, or that only the cluster has.
    HiddenValues,
    /// A file outside any chart that some tool has yet to fill in.
    Template,
    Program(Language),
    /// A release that helmfile or Terraform installs.
    OtherInstaller,
    /// An autoscaler inside another object, which a controller or a playbook creates.
    Embedded,
    Plugin,
    /// A plugin that makes only Secrets and ConfigMaps.
    DataPlugin,
    /// More was declared than one run follows.
    PastBound,
    /// A chart's template for an autoscaler, or for a release, stopped or depends on something unknown.
    UnknownAutoscaler,
    /// The same for a template that may hold a workload.
    UnknownWorkload,
    /// The same for any other template.
    UnknownOther,

    /// A chart is deployed with the unit, and may hold any object. That chart has an answer of its own.
    BesideChart,
    /// The same for a chart that one of the unit's objects installs, after the unit is built.
    InstallsChart,
}

impl Unrendered {
    pub fn new(cause: Cause, span: Span) -> Unrendered {
        Unrendered {
            cause,
            span,
            detail: None,
            is_change: false,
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

    /// What is lost of a file that does not parse.
    pub fn of_file(file: &File) -> Option<Unrendered> {
        let (content, start) = (file.parsed(), Span::new(file.id, 0..0));
        if file.withheld == Some(Withheld::Outside) {
            return Some(Unrendered::new(Cause::Outside, start));
        }
        if file.source.text.starts_with("\0GITCRYPT\0") {
            return Some(Unrendered::new(Cause::Encrypted, start));
        }
        let template = content
            .is_template
            .then(|| Unrendered::new(Cause::Template, start));
        template.or_else(|| content.errors.first().map(Unrendered::from))
    }

    /// Why the text at `named_at` gives no file at `path`.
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

    /// Whether its text does not parse.
    pub fn is_broken(&self) -> bool {
        matches!(
            self.cause,
            Cause::Malformed | Cause::MalformedTemplate | Cause::PastLimit
        )
    }

    /// Whether the path that it refers to is not there.
    pub fn is_absent(&self) -> bool {
        matches!(
            self.cause,
            Cause::Missing | Cause::Ignored | Cause::Submodule | Cause::Outside | Cause::Unreadable
        )
    }

    /// Whether it may stand for any object of the unit. A missing file counts only for the objects
    /// that are listed with it.
    pub fn hides_objects(&self) -> bool {
        !self.is_absent() && !matches!(self.cause, Cause::Unapplied | Cause::UnknownOther)
    }
}

impl From<&ParseError> for Unrendered {
    fn from(error: &ParseError) -> Unrendered {
        let cause = if matches!(error.problem, Problem::Limit(_)) {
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

/// Like [`load_file`], for a file that is of use only if all of it parses.
pub fn load_parsed_file<'a>(
    store: &'a Store,
    path: &Path,
    named_at: Span,
) -> Result<&'a File, Unrendered> {
    let file = store.file(load_file(store, path, named_at)?);
    Unrendered::of_file(file).map_or(Ok(file), Err)
}
