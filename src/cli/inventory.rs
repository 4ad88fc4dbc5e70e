//! Runs `vpalint inventory`, which shows what scales what, or what a change does to that. The doc
//! comments of the options are the `--help` text.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::job::Job;
use super::new_since::read_revision;
use super::terminal::{self, Exit, print, report_failures, say};
use crate::check::{Checker, TextOverrides};
use crate::config::Error;
use crate::config_file::Options;
use crate::finding::{Finding, Report, Severity};
use crate::query::{Coverage, CoverageCounts, Profiles, inventory, scaling_changes};
use crate::report::{self, write_json};
use crate::suggest::counted;

#[derive(Args)]
pub struct Inventory {
    /// Files and directories; - is standard input [default: piped input, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The inventory's format
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Format,
    /// Also list the workloads that have no autoscaler
    #[arg(long)]
    all: bool,
    /// List only how scaling has changed since this git revision
    #[arg(long, value_name = "REV", conflicts_with = "helm")]
    new_since: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(aliases = ["pretty", "text"])]
    Table,
    Json,
    Markdown,
    Csv,
}

pub fn run(request: &Inventory) -> Result<Exit, Error> {
    // Standard input has no history, and a CI job often leaves it open.
    let paths = match &request.new_since {
        Some(_) if request.paths.is_empty() => &[".".into()],
        _ => &request.paths[..],
    };
    let job = Job::new(paths, None, &request.options)?;
    let coverage = if request.all {
        Coverage::All
    } else {
        Coverage::Autoscaled
    };
    let (report, checkers) = job.check(&TextOverrides::new())?;
    match &request.new_since {
        Some(revision) => {
            let before = read_revision(revision, &job.base, &job.groups, Profiles::of)?;
            print_changes(&before, &checkers, coverage, request.output)?
        }
        None => print_rows(&checkers, coverage, request.output)?,
    };
    if request.output == Format::Markdown && report.summary.not_checked > 0 {
        print(|out| writeln!(out, "\n{}", not_checked_note(&report)))?;
    }
    Ok(report_unread(&report))
}

fn print_rows(checkers: &[Checker], coverage: Coverage, format: Format) -> Result<Exit, Error> {
    let rows: Vec<_> = checkers
        .iter()
        .flat_map(|checker| inventory(checker, coverage))
        .collect();
    print(|out| match format {
        Format::Table => report::inventory::write_table(&rows, coverage, terminal::width(), out),
        Format::Markdown => report::inventory::write_markdown(&rows, coverage, out),
        Format::Csv => report::inventory::write_csv(&rows, out),
        Format::Json if coverage == Coverage::All => write_json(
            &json!({"workloads": rows, "coverage": CoverageCounts::of(&rows)}),
            out,
        ),
        Format::Json => write_json(&json!({"workloads": rows}), out),
    })
}

fn print_changes(
    before: &Profiles,
    checkers: &[Checker],
    coverage: Coverage,
    format: Format,
) -> Result<Exit, Error> {
    let after = Profiles::of(checkers);
    let changes = scaling_changes(before, &after, coverage);
    print(|out| match format {
        Format::Table => report::changes::write_table(&changes, terminal::width(), out),
        Format::Markdown => report::changes::write_markdown(&changes, out),
        Format::Csv => report::changes::write_csv(&changes, out),
        Format::Json => write_json(&changes, out),
    })
}

/// Says what may hide a workload, and gives the exit status for that. Text that yields no object
/// fails the run.
pub fn report_unread(report: &Report) -> Exit {
    let is_unread =
        |finding: &&Finding| finding.severity == Severity::Error && finding.resource.is_none();
    let mut exit = Exit::Passed;
    for finding in report.findings.iter().filter(is_unread) {
        say(&report::line(finding));
        exit = Exit::Failed;
    }
    if report.summary.not_checked > 0 {
        say(&not_checked_note(report));
    }
    report_failures(&report.failures).unwrap_or(exit)
}

fn not_checked_note(report: &Report) -> String {
    let places = counted(report.summary.not_checked, "place");
    format!("{places} not checked, so rows may be missing; `vpalint` says which.")
}
