//! Holds what the rendering of a release showed besides its objects, such as faults and the origins
//! of values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::ValueOrigins;
use crate::source::{FileId, Span};
use crate::yaml::Node;

#[derive(Default)]
pub struct ChartReport {
    pub faults: Vec<ChartFault>,
    /// The second place of each value that has two, such as a values line and the action that
    /// prints it. The key is the span of the object.
    pub origins: FxHashMap<Span, ValueOrigins>,
    /// Each repeated key as three spans: its object, the first key and the repeat.
    pub repeated_keys: Vec<(Span, Span, Span)>,
    /// The parsed documents of each `values: |` block in the output, keyed by the block's text.
    pub inline_values: FxHashMap<String, Vec<Node>>,
    /// Each place where `default` replaced a 0 in an autoscaler's template. An item holds the span
    /// of the 0, the span of the action, and the replacement.
    pub replaced_zeros: Vec<(Span, Span, String)>,
    /// The templates that rendered an autoscaler. It also holds those that may have been about to,
    /// but stopped or met an unknown value.
    pub active_templates: FxHashSet<FileId>,
    /// The `Chart.yaml` of the chart, and of each subchart that is certainly switched on.
    pub enabled_charts: Vec<FileId>,
    /// Some template or value of the release names an autoscaler.
    pub names_autoscaler: bool,
    /// No template ran, since the chart's metadata or its values could not be read.
    pub is_unread: bool,
}

/// Something that is wrong with a chart's files, or that went wrong while a template ran.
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
    /// The template stopped, but perhaps only because the values were guessed, or for lack of an
    /// API that the cluster may serve.
    MayStop,
    /// The output is not YAML.
    Syntax,
    /// The chart is past one of vpalint's limits.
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
