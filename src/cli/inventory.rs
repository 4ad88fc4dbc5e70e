//! Runs `vpalint inventory`, which shows what scales what.

use super::arguments::InventoryFormat;
use super::job::Job;
use super::terminal::{self, Exit, print, report_failures, say};
use crate::check::TextOverrides;
use crate::config::Error;
use crate::finding::{Finding, Severity};
use crate::query::inventory;
use crate::report::{self, write_json};
use crate::suggest::counted;

pub fn run(job: &Job, format: InventoryFormat) -> Result<Exit, Error> {
    let (report, checkers) = job.check(&TextOverrides::new())?;
    let rows: Vec<_> = checkers.iter().flat_map(inventory).collect();
    print(|out| match format {
        InventoryFormat::Table => report::inventory::write(&rows, terminal::width(), out),
        InventoryFormat::Json => write_json(&serde_json::json!({"workloads": rows}), out),
    })?;
    // Text that yields no object may hide a row, so its errors are shown and fail the run.
    let is_unread =
        |finding: &&Finding| finding.severity == Severity::Error && finding.resource.is_none();
    let mut exit = Exit::Passed;
    for finding in report.findings.iter().filter(is_unread) {
        say(&report::line(finding));
        exit = Exit::Failed;
    }
    if report.summary.not_checked > 0 {
        let places = counted(report.summary.not_checked, "place");
        say(&format!(
            "{places} not checked, so rows may be missing; `vpalint` says which."
        ));
    }
    Ok(report_failures(&report.failures).unwrap_or(exit))
}
