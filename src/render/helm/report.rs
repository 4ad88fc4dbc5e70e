//! What rendering a release showed, besides its objects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::ValueOrigin;
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Default)]
pub struct ChartReport {
    pub faults: Vec<ChartFault>,
    /// For each object, by where it is written: the second place of each value that has two.
    pub origins: FxHashMap<Span, FxHashMap<Span, ValueOrigin>>,
    /// For each repeated key: where its object is written, the first key and the repeat.
    pub repeated_keys: Vec<(Span, Span, Span)>,
    /// The parsed text of each `values: |` block in the output, by that text.
    pub inline_values: FxHashMap<String, Vec<Node>>,
    /// Where `default` replaced a 0 in an autoscaler's template: the 0, the action and the replacement.
    pub replaced_zeros: Vec<(Span, Span, String)>,
    /// The templates that rendered an autoscaler, or that stopped or were unknown on the way to one.
    pub active_templates: FxHashSet<FileId>,
    /// Some template or value of the release names an autoscaler.
    pub names_autoscaler: bool,
    /// No template ran, since the chart's metadata or its values could not be read.
    pub is_unread: bool,
}

#[derive(Clone)]
pub struct ChartFault {
    pub kind: FaultKind,
    pub span: Span,
    pub message: String,
    /// The place in a helper where it happened, if `span` is the `include` that led there.
    pub inner: Option<Span>,
    /// The template holds an autoscaler.
    pub is_in_autoscaler: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Helm certainly stops here.
    Stops,
    /// It stopped with the values that were guessed, or for lack of an API that the cluster may serve.
    MayStop,
    /// The output is not YAML.
    Syntax,
    Limit,
    /// A path leaves the chart or the repository.
    Outside,
    /// An archive cannot be unpacked.
    Unreadable,
}

impl ChartFault {
    pub fn is_about_files(&self) -> bool {
        matches!(
            self.kind,
            FaultKind::Limit | FaultKind::Outside | FaultKind::Unreadable
        )
    }

    pub fn new(kind: FaultKind, span: Span, message: String) -> ChartFault {
        ChartFault {
            kind,
            span,
            message,
            inner: None,
            is_in_autoscaler: false,
        }
    }
}
