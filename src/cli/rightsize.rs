//! Runs `vpalint vpa rightsize`, which brings the recommendations of live VPAs back to the files.
//! The doc comments of the options are the `--help` text.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::given_paths::name_of_input;
use super::job::Job;
use super::patch::{patch_of, write_patch};
use super::terminal::{self, Exit, print, report_failures, say};
use crate::config::Error;
use crate::config_file::Options;
use crate::fix::{self, FixedFiles};
use crate::query::{Dump, DumpScope, Margins, Percent, RowStatus, rightsize};
use crate::report::{self, write_json};
use crate::source::Disk;
use crate::suggest::counted;

#[derive(Args)]
#[command(
    after_help = "Exit status: 0 even if requests are skipped, 1 if a VPA fits several workloads, 2 for a \
                  wrong call, a bad dump or a file that cannot be written."
)]
pub struct Rightsize {
    /// The output of `kubectl get vpa -A -o yaml` or `-o json`; - is standard input
    #[arg(long, value_name = "DUMP")]
    from: PathBuf,
    /// The files and directories that the dump's cluster deploys
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The dump's cluster: a name under `clusters` in the config, or a Flux or Argo CD destination
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// A path that no cluster deploys, such as an archive, whose overlays then do not count
    #[arg(long, value_name = "PATH")]
    undeployed: Vec<PathBuf>,
    /// Add this much to each recommendation
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    headroom: Percent,
    /// Leave a request alone if it would move by less than this
    #[arg(long, value_name = "PERCENT", default_value = "10")]
    threshold: Percent,
    /// Apply the patch
    #[arg(long)]
    write: bool,
    /// The report's format
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: RightsizeFormat,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum RightsizeFormat {
    #[value(aliases = ["pretty", "text"])]
    Table,
    Json,
}

pub fn run(request: &Rightsize) -> Result<Exit, Error> {
    if request.paths.iter().any(|path| path == Path::new("-")) {
        return Err(Error(
            "standard input is no file to edit; give it as the dump, with `--from -`".into(),
        ));
    }
    let job = Job::new(&request.paths, None, &request.options)?;
    let [(settings, _)] = &job.groups[..] else {
        return Err(Error(
            "the paths have different config files; run the command once for each".into(),
        ));
    };
    let scope = DumpScope {
        paths: &request.paths,
        cluster: request.cluster.as_deref(),
        undeployed: &request.undeployed,
        dump_file: &request.from,
    };
    let margins = Margins {
        headroom: request.headroom,
        threshold: request.threshold,
    };
    let dump = read_dump(&request.from)?;
    let result = rightsize(Arc::new(Disk), &settings.config, &dump, &scope, margins)?;
    let edited = FixedFiles::of_edits(&result.edits);
    // A patch cannot name a file above the directory in which it is applied.
    let is_near = edited.texts.keys().all(|path| path.starts_with(&job.base));
    let patch = patch_of(&edited, if is_near { &job.base } else { &result.root });

    let mut failures = Vec::new();
    for (name, original, text) in edited.changes().filter(|_| request.write) {
        if let Err(error) = fix::save(original, text) {
            failures.push((name, format!("not written: {error}")));
        }
    }
    print(|out| match request.output {
        RightsizeFormat::Json => {
            let is_written = request.write && failures.is_empty();
            write_json(&report::rightsize::json(&result, &patch, is_written), out)
        }
        RightsizeFormat::Table => {
            report::rightsize::write(&result, terminal::width(), out)?;
            if !patch.is_empty() {
                writeln!(out)?;
            }
            write_patch(&patch, out)
        }
    })?;
    if let Some(exit) = report_failures(failures) {
        return Ok(exit);
    }
    let requests = counted(result.count(RowStatus::Changed), "request");
    let files = counted(edited.texts.len(), "file");
    say(&match (edited.texts.is_empty(), request.write) {
        (true, _) => "Nothing to change.".into(),
        (false, true) => format!("Changed {requests} in {files}."),
        (false, false) => format!("Would change {requests} in {files}; --write does."),
    });
    Ok(if result.is_ambiguous {
        Exit::Failed
    } else {
        Exit::Passed
    })
}

fn read_dump(path: &Path) -> Result<Dump, Error> {
    let name = name_of_input(path);
    let text = Disk::read_given_text(path).map_err(|error| Error::about(&name, error))?;
    Dump::parse(&name, text)
}
