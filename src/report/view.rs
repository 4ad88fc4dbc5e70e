//! Defines the view of a report that every format starts from, and the helpers that formats share.

use std::io;

use super::visible;
use crate::finding::{Finding, Report, Severity};
use crate::suggest::first_names;

/// The most roots or clusters that one finding names.
pub const MOST_NAMES: usize = 5;

/// A report, and how much of it to show.
pub struct View<'a> {
    pub report: &'a Report,
    pub min_severity: Severity,
    pub fail_on: Severity,
    pub is_verbose: bool,
    /// If set, the `text` format ends with kubeconform's summary line.
    pub has_summary_line: bool,
    pub is_stdin: bool,
}

impl<'a> View<'a> {
    pub fn fails(&self) -> bool {
        self.report
            .findings
            .iter()
            .any(|finding| finding.severity >= self.fail_on)
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = &'a Finding> + Clone {
        self.report
            .findings
            .iter()
            .filter(|finding| finding.severity >= self.min_severity)
    }

    pub(super) fn hidden(&self) -> usize {
        // The summary has its own count of `not-checked` findings, so they are left out here.
        let is_hidden =
            |finding: &&Finding| finding.severity < self.min_severity && !finding.is_not_checked();
        self.report.only_counted + self.report.findings.iter().filter(is_hidden).count()
    }
}

pub fn clusters_phrase(finding: &Finding) -> Option<String> {
    match finding.clusters.as_slice() {
        [] => None,
        [only] => Some(format!("in the cluster {only}")),
        all => Some(format!("in the clusters {}", first_names(all, MOST_NAMES))),
    }
}

/// Gives the message with the clusters in which it holds, if the config names any.
pub fn message_with_clusters(finding: &Finding) -> String {
    match clusters_phrase(finding) {
        Some(clusters) => format!("{} ({clusters})", finding.message),
        None => finding.message.clone(),
    }
}

/// Gives `message; help`, or only the message if the finding has no help.
pub fn message_with_help(finding: &Finding) -> String {
    let message = message_with_clusters(finding);
    if finding.help.is_empty() {
        message
    } else {
        format!("{message}; {}", finding.help)
    }
}

pub fn write_json(value: &impl serde::Serialize, out: &mut dyn io::Write) -> io::Result<()> {
    writeln!(
        out,
        "{}",
        visible::escaped_json(&serde_json::to_string_pretty(value)?)
    )
}
