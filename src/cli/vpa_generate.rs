//! Runs `vpalint vpa generate`, which makes a VPA for each workload that has none. The doc comments
//! of the options are the `--help` text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use indexmap::{IndexMap, IndexSet};

use super::given_paths::{is_within, real_path};
use super::inventory::report_unread;
use super::job::Job;
use super::terminal::{Exit, print_text, report_failures, say};
use crate::check::{Checker, TextOverrides};
use crate::config::{Error, Input};
use crate::config_file::{Options, Settings};
use crate::fix;
use crate::query::{GeneratedFiles, Mode, Skipped, generate_files, generate_manifests};
use crate::source::{Disk, FileSystem, WithUnsaved, paths};
use crate::suggest::{counted, first_names};

/// The most units that one line about a skipped workload names.
const MOST_UNITS: usize = 3;

#[derive(Args)]
pub struct VpaGenerate {
    /// Files and directories; - is standard input [default: piped input, else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The updateMode of the new VPAs
    #[arg(long, default_value = "Off", ignore_case = true)]
    mode: Mode,
    /// Put each VPA beside its workload, and list it in the kustomization
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(request: &VpaGenerate) -> Result<Exit, Error> {
    let paths = match &request.paths[..] {
        [] if request.write => &[".".into()],
        given => given,
    };
    let job = Job::new(paths, None, &request.options)?;
    let (report, checkers) = job.check(&TextOverrides::new())?;
    if !request.write {
        let (manifests, skipped) = generate_manifests(&checkers, request.mode);
        print_text(&manifests.join("---\n"))?;
        say_skipped(&skipped);
        say(&format!("Generated {}.", counted(manifests.len(), "VPA")));
        return Ok(report_unread(&report));
    }
    // Text that cannot be read may hold a workload's VPA or its HPA.
    if let exit @ (Exit::Failed | Exit::Trouble) = report_unread(&report) {
        say(
            "Nothing was written, since some input could not be read. Correct it, or name other paths.",
        );
        return Ok(exit);
    }
    let mut count = 0;
    for ((settings, inputs), checker) in job.groups.iter().zip(checkers) {
        let generated = plan(&job.base, settings, inputs, checker, request.mode)?;
        say_skipped(&generated.skipped);
        if let Err(failure) = save(&generated, &job.base) {
            return Ok(report_failures([failure]).unwrap_or(Exit::Trouble));
        }
        count += generated.vpa_count;
    }
    say(&format!("Wrote {}.", counted(count, "VPA")));
    Ok(Exit::Passed)
}

/// Plans the files for the given paths, within the whole projects that hold them. `checker`
/// has loaded only the given paths.
fn plan(
    base: &Path,
    settings: &Settings,
    inputs: &[Input],
    checker: Checker,
    mode: Mode,
) -> Result<GeneratedFiles, Error> {
    let mut given = BTreeSet::new();
    let mut beside_given_files = BTreeSet::new();
    let mut projects = BTreeSet::new();
    let mut are_whole_projects = true;
    for input in inputs {
        let path = match input {
            Input::Path(path) if !paths::is_descriptor(path) => Disk.locate(base, path),
            _ => {
                return Err(Error(
                    "standard input has no place to write to; name a path, such as `.`".into(),
                ));
            }
        };
        let mut directory = path.as_path();
        if !Disk.has_directory(&path) {
            directory = paths::directory_of(&path);
            beside_given_files.insert(real_path(directory));
        }
        let project = Disk.project_root(directory).unwrap_or(directory);
        are_whole_projects &= project == path;
        projects.insert(project.to_path_buf());
        given.insert(real_path(&path));
    }
    let is_given = |path: &Path| is_within(&given, path);
    let may_write_in = |directory: &Path| {
        is_given(directory) || beside_given_files.contains(&real_path(directory))
    };
    let config = settings.clone().into_config()?;
    let projects: Vec<Input> = projects.into_iter().map(Input::Path).collect();
    let load = |texts: &TextOverrides| {
        Checker::load_from(Arc::new(WithUnsaved::new(texts)), &config, &projects, texts)
    };
    let checker = if are_whole_projects && projects.len() == inputs.len() {
        checker
    } else {
        load(&TextOverrides::new())?
    };
    generate_files(&checker, mode, &is_given, &may_write_in, &load)
}

/// Writes the new files, and then lists them. Gives the first file that fails, with the reason.
fn save(generated: &GeneratedFiles, base: &Path) -> Result<(), (String, String)> {
    let finish =
        |verb: &str, path: &Path, result: std::io::Result<()>| -> Result<(), (String, String)> {
            let name = paths::display(path, base);
            result.map_err(|error| (name.clone(), format!("not written: {error}")))?;
            say(&format!("{verb} {name}"));
            Ok(())
        };
    for (path, text) in &generated.new_files {
        finish("Created", path, fix::create(path, text))?;
    }
    for (original, text) in &generated.kustomizations {
        finish("Changed", &original.path, fix::save(original, text))?;
    }
    Ok(())
}

fn say_skipped(skipped: &[Skipped]) {
    let mut units_by_line: IndexMap<_, IndexSet<&str>> = IndexMap::new();
    for Skipped {
        workload,
        unit,
        reason,
    } in skipped
    {
        units_by_line
            .entry((workload, reason))
            .or_default()
            .insert(unit);
    }
    units_by_line.sort_keys();
    for ((workload, reason), units) in units_by_line {
        let names = first_names(units, MOST_UNITS);
        say(&format!("Skipped {workload} in {names}: {reason}"));
    }
}
