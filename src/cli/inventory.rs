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
use crate::config::{Error, Input};
use crate::config_file::Options;
use crate::finding::{Finding, Report, Severity};
use crate::query::{Changes, Coverage, CoverageCounts, Profiles, inventory, scaling_changes};
use crate::report::{self, write_json};
use crate::source::{Disk, FileSystem};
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
    let mut job = Job::new(paths, None, &request.options)?;
    let coverage = if request.all {
        Coverage::All
    } else {
        Coverage::Autoscaled
    };
    let before = match &request.new_since {
        Some(revision) => Some(read_earlier(revision, &mut job)?),
        None => None,
    };
    let (report, checkers) = job.check(&TextOverrides::new())?;
    match &before {
        Some(before) => {
            let changes = scaling_changes(before, &Profiles::of(&checkers), coverage);
            print_changes(&changes, &report, request.output)?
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

/// Surveys the earlier revision. It also takes the paths that were deleted since out of the job,
/// since their absence is a change and no mistake.
fn read_earlier(revision: &str, job: &mut Job) -> Result<Profiles, Error> {
    let mut deleted = Vec::new();
    let profiles = read_revision(revision, &job.base, &job.groups, |earlier| {
        for (checker, (_, inputs)) in earlier.iter().zip(&job.groups) {
            for input in inputs {
                let Input::Path(given) = input else { continue };
                let path = Disk.locate(&job.base, given);
                if !Disk.exists(&path) && checker.context.store.file_system().exists(&path) {
                    deleted.push(given.clone());
                }
            }
        }
        Profiles::of(earlier)
    })?;
    for (_, inputs) in &mut job.groups {
        inputs.retain(|input| !matches!(input, Input::Path(path) if deleted.contains(path)));
    }
    Ok(profiles)
}

fn print_changes(changes: &Changes, report: &Report, format: Format) -> Result<Exit, Error> {
    print(|out| match format {
        Format::Table => report::changes::write_table(changes, terminal::width(), out),
        Format::Markdown => report::changes::write_markdown(changes, out),
        Format::Csv => report::changes::write_csv(changes, out),
        Format::Json => {
            let mut json = json!(changes);
            json["not_checked"] = report.summary.not_checked.into();
            write_json(&json, out)
        }
    })
}

/// Says what may hide a workload, and gives the exit status for that. Text that yields no object
/// fails the run.
pub fn report_unread(report: &Report) -> Exit {
    let is_unread = |finding: &&Finding| {
        let resource = finding.resource.as_ref();
        finding.severity == Severity::Error && resource.is_none_or(|id| id.kind.is_empty())
    };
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
    format!(
        "{places} not checked, so workloads or autoscalers may be missing; `vpalint` says which."
    )
}
