//! What could not be rendered.

use std::fmt;

use crate::model::File;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unrendered {
    pub cause: Cause,
    /// The text that asks for it.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Remote,
    Missing,
    Template,
    Malformed,
    Chart,
    /// A chart that a Flux or Argo CD object installs, after the unit is built.
    Release,
    Dependency,
    /// A template that holds no workload and no autoscaler.
    Stopped,
    Plugin,
    Cycle,
    TooDeep,
    TooLarge,
    /// A patch or a replacement.
    Unapplied,
}

impl Unrendered {
    pub fn new(cause: Cause, span: Span) -> Unrendered {
        Unrendered { cause, span }
    }

    /// What is lost of a file that does not parse.
    pub fn of_file(file: &File) -> Option<Unrendered> {
        let content = file.parsed();
        let template =
            content.is_template.then(|| Unrendered::new(Cause::Template, Span::new(file.id, 0..0)));
        template.or(content.errors.first().map(|error| Unrendered::new(Cause::Malformed, error.span)))
    }

    /// Whether it may stand for any object of the unit. A missing file counts only for the objects
    /// that are listed with it.
    pub fn hides_objects(&self) -> bool {
        !matches!(self.cause, Cause::Missing | Cause::Unapplied | Cause::Stopped)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Cause::Remote => "a remote source is not fetched",
            Cause::Missing => "the path is missing or unreadable",
            Cause::Template => "a template is not rendered",
            Cause::Malformed => "the text does not parse",
            Cause::Chart | Cause::Release => "a Helm chart is not rendered",
            Cause::Dependency => "a dependency is not in the chart, or may be off",
            Cause::Stopped => "a template does not render with these values",
            Cause::Plugin => "a plugin is not run",
            Cause::Cycle => "the kustomization includes itself",
            Cause::TooDeep => "kustomizations are nested more than 64 levels deep",
            Cause::TooLarge => "the kustomization expands to more than 256 MiB",
            Cause::Unapplied => "the change does not apply",
        })
    }
}
