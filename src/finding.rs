//! Defines what a run gives back. The serialized names are those of the `--output json` report.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::source::SourceFile;

/// How bad a finding is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing
    Info,
    /// Accepted, and probably harmful
    Warning,
    /// Refused, or can never work as written
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Severity::Info => "info",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

/// Who would refuse an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Refuser {
    Kubectl,
    ApiServer,
    VpaWebhook,
    KedaWebhook,
}

impl fmt::Display for Refuser {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Refuser::Kubectl => "kubectl",
            Refuser::ApiServer => "the API server",
            Refuser::VpaWebhook => "the VPA admission webhook",
            Refuser::KedaWebhook => "KEDA's admission webhook",
        })
    }
}

/// A stretch of source text. Lines and columns start at 1, columns count characters, and the end
/// is exclusive.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// `file` is a Helm template, and the position counts in its output.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rendered: bool,
    /// The path of `file` from the top of its repository, as a code host names it.
    #[serde(skip)]
    pub(crate) repository_file: String,
    #[serde(skip)]
    pub(crate) source: Arc<SourceFile>,
    /// The text of `source` with asterisks for the values of its Secrets, if it has any. In that
    /// case only this text may be shown.
    #[serde(skip)]
    pub(crate) masked: Option<Arc<SourceFile>>,
    #[serde(skip)]
    pub(crate) range: Range<usize>,
}

/// Another place that has a part in a finding.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

/// The object that a finding is about, as rendered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourceId {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// A change to the source that removes a finding.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    /// This is false when the fix changes what the cluster does.
    pub safe: bool,
    pub edits: Vec<Edit>,
}

/// Text to put in place of a location.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edit {
    #[serde(flatten)]
    pub location: Location,
    pub text: String,
}

/// One mistake.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// kubectl, the API server or a webhook would refuse the object.
    pub rejected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected_by: Option<Refuser>,
    pub message: String,
    pub help: String,
    /// The text to change.
    #[serde(flatten)]
    pub location: Location,
    /// A few words about the text at `location`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// The field, such as `spec.updatePolicy.updateMode`.
    pub path: String,
    pub resource: Option<ResourceId>,
    pub related: Vec<Related>,
    /// The kustomize, Flux and Argo CD roots, and the releases of charts, in which the finding
    /// holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    /// The names of the config file's clusters in which the finding holds, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// The object as its own file names it, whichever overlays rename it.
    #[serde(skip)]
    pub(crate) source_resource_name: String,
    /// The template that rendered the object.
    #[serde(skip)]
    pub(crate) template: Option<std::path::PathBuf>,
    /// The same field as `path`, written as a JSON pointer.
    #[serde(skip)]
    pub(crate) pointer: String,
    /// The one change that settles this finding and all findings like it.
    #[serde(skip)]
    pub(crate) common_remedy: Option<String>,
    /// If the finding points at an overlay that made a base wrong, this is the text and the field
    /// in that base.
    #[serde(skip)]
    pub(crate) in_base: Option<(Location, String)>,
    /// The numbers that an error's labels point at in all its roots, sorted. They are kept because
    /// the message often has none of them.
    #[serde(skip)]
    pub(crate) numbers: Vec<String>,
}

impl Finding {
    pub(crate) fn is_not_checked(&self) -> bool {
        self.rule == "not-checked"
    }

    /// Gives `path` without its indices, which shift when an item is added.
    pub(crate) fn stable_path(&self) -> String {
        let is_index = |piece: &&str| piece.bytes().all(|byte| byte.is_ascii_digit());
        self.path
            .split(['[', ']'])
            .filter(|piece| !is_index(piece))
            .collect()
    }

    pub(crate) fn sort_key(&self) -> impl Ord + '_ {
        let related = self
            .related
            .first()
            .map(|related| related.location.sort_key());
        (self.location.sort_key(), self.rule, &self.message, related)
    }
}

impl Location {
    /// Gives the file's text as it may be shown, with the values of its Secrets masked.
    pub(crate) fn shown(&self) -> &Arc<SourceFile> {
        self.masked.as_ref().unwrap_or(&self.source)
    }

    fn sort_key(&self) -> (&str, usize, usize, &std::ffi::OsStr) {
        // The path breaks ties, since two file names that are not UTF-8 can look the same.
        (
            &self.file,
            self.line,
            self.column,
            self.source.path.as_os_str(),
        )
    }
}

/// Prints only the position. The file's text is left out, since it may hold a Secret.
impl fmt::Debug for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self}-{}:{}", self.end_line, self.end_column)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The outcome for a resource. These are kubeconform's four outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Status {
    #[serde(rename = "statusSkipped")]
    Skipped,
    #[serde(rename = "statusValid")]
    Valid,
    #[serde(rename = "statusInvalid")]
    Invalid,
    /// The resource could not be checked: it is unreadable, unparsable or without a schema.
    #[serde(rename = "statusError")]
    Error,
}

/// The outcome for one object, or for text that yielded none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    pub file: String,
    pub id: ResourceId,
    pub status: Status,
    /// Indices into [`Report::findings`].
    pub findings: Vec<usize>,
    /// The byte at which the resource starts in its file.
    pub(crate) offset: u32,
    /// A chart rendered the object. One template can make several objects, which only their names
    /// tell apart.
    pub(crate) is_from_chart: bool,
}

impl Resource {
    pub(crate) fn sort_key(&self) -> (&str, u32, &ResourceId) {
        (&self.file, self.offset, &self.id)
    }
}

/// Counts of resources by status, and of what the report leaves out.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub valid: usize,
    pub invalid: usize,
    pub errors: usize,
    pub skipped: usize,
    /// Files that hold a counted resource.
    pub files: usize,
    /// VPAs, HPAs, ScaledObjects, ScaledJobs and NodePools.
    pub autoscalers: usize,
    /// The `not-checked` findings, whether they are shown or not.
    pub not_checked: usize,
    /// Unrendered templates that name an autoscaler; they count as skipped too.
    pub templates: usize,
    /// Releases whose chart is neither in the input nor under `--chart-dir`.
    #[serde(skip_serializing_if = "is_zero")]
    pub remote_releases: usize,
    /// Charts with an autoscaler that no release switches on.
    #[serde(skip_serializing_if = "is_zero")]
    pub dormant_charts: usize,
    /// Findings removed by a comment or an annotation.
    pub silenced: usize,
    /// Findings removed by the baseline.
    pub baselined: usize,
    /// With `--new-since` or `--upgrade-to`: findings removed because they were there before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<usize>,
    /// With `--new-since` or `--upgrade-to`: the earlier findings that are gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mended: Option<usize>,
    /// The releases that `--upgrade-to` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) upgrade_to: Vec<TargetRelease>,
}

/// A release to upgrade to, such as that of Kubernetes 1.35.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TargetRelease {
    pub product: &'static str,
    pub release: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The result of [`check`](crate::check).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The findings of every severity, sorted by file and position.
    pub findings: Vec<Finding>,
    /// The invalid and the unchecked resources, or all resources with
    /// [`Config::verbose`](crate::Config).
    pub resources: Vec<Resource>,
    pub summary: Summary,
    /// Paths that could not be checked, each with the reason. The rest was checked all the same.
    pub failures: BTreeMap<String, String>,
    /// With `verbose`, these name the units, and what was skipped or left unknown.
    pub notes: Vec<String>,
    /// One sentence for each reason why named files had no part in the check.
    pub passed_over: Vec<String>,
    /// How many findings of severity `info` were counted but not listed.
    pub(crate) only_counted: usize,
    /// The `not-checked` findings. Neither a baseline nor `--new-since` takes them out of this
    /// list.
    pub(crate) not_checked: Vec<Finding>,
}
