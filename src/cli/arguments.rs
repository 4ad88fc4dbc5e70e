//! Declares the commands, and the options of a check's output. The doc comments in this file are
//! the `--help` text.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser, Subcommand, ValueEnum};

use super::fetch::Fetch;
use super::inventory::Inventory;
use super::rightsize::Rightsize;
use super::schema_generate::SchemaGenerate;
use super::upgrade::Targets;
use super::vpa_generate::VpaGenerate;
use crate::config_file::Options;
use crate::finding::Severity;
use crate::report::Format;

#[derive(Parser)]
#[command(
    name = "vpalint",
    version,
    about,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    disable_version_flag = true,
    max_term_width = 110,
    after_help = "Exit status: 0 if no finding reaches --fail-on, 1 if one does, 2 for a wrong call, an \
                  unreadable path or a bad config.\nkubeconform's one-dash spellings, such as -summary, \
                  work too."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the version
    #[arg(short = 'V', short_alias = 'v', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    pub lint: Lint,
}

#[derive(Args)]
pub struct Lint {
    /// Files and directories; - is standard input [default: piped input, else .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Check standard input as the content of this file, within its project
    #[arg(long, value_name = "FILE")]
    pub stdin_filename: Option<PathBuf>,
    /// The report's format
    #[arg(long, short, value_name = "FORMAT", default_value = "pretty")]
    pub output: Format,
    /// The least severity that makes the run fail [default: error]
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<Severity>,
    /// The least severity that is shown [default: warning]
    #[arg(long, value_name = "SEVERITY")]
    pub min_severity: Option<Severity>,
    /// Report and fail only on the findings that this git revision does not have
    #[arg(long, value_name = "REV", conflicts_with_all = ["write_baseline", "helm"])]
    pub new_since: Option<String>,
    /// Report and fail only on what is new under these releases; any of the three may be left out
    #[arg(
        long,
        value_name = "kubernetes=1.N,keda=2.N,vpa=1.N",
        conflicts_with = "write_baseline"
    )]
    pub upgrade_to: Vec<Targets>,
    /// The paths are the files of a commit, perhaps none; also check what it causes in other files
    #[arg(long, conflicts_with_all = ["write_baseline", "stdin_filename"])]
    pub hook: bool,
    /// When to colour the output; auto respects NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Also show the units, what was skipped or left unknown, and the valid resources
    #[arg(long)]
    pub verbose: bool,
    /// End text output with kubeconform's summary line
    #[arg(long)]
    pub summary: bool,
    /// Report only up to the first finding that makes the run fail
    #[arg(long)]
    pub exit_on_error: bool,
    /// The number of threads [default: one for each core]
    #[arg(short = 'n', long, value_name = "COUNT")]
    pub threads: Option<u16>,

    /// Apply the safe fixes, and report what is left
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Print the fixes as a diff, and change nothing
    #[arg(long, help_heading = "Fixes")]
    pub diff: bool,
    /// Also take the fixes that change what the cluster does
    #[arg(long, help_heading = "Fixes")]
    pub unsafe_fixes: bool,
    /// Record today's findings for --baseline, and pass
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fix", "diff"], help_heading = "Fixes")]
    pub write_baseline: Option<PathBuf>,

    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    ignored: Ignored,
}

/// Accepted so that a kubeconform command line works unchanged.
#[derive(Args)]
#[command(about = None, long_about = None)]
struct Ignored {
    #[arg(long, hide = true)]
    cache: Option<PathBuf>,
    #[arg(long, hide = true)]
    debug: bool,
    #[arg(long, hide = true)]
    insecure_skip_tls_verify: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the rules
    Rules {
        /// The list's format
        #[arg(long, short, value_name = "FORMAT", default_value = "text")]
        output: RulesFormat,
    },
    /// Say why a rule matters, with a failing and a passing example
    Explain {
        /// A rule id, such as hpa-conflict
        rule: String,
    },
    /// Show what scales what
    Inventory(Inventory),
    /// Generate VPAs, and bring their recommendations back to git
    #[command(subcommand)]
    Vpa(VpaCommand),
    /// Download the remote charts, bases and schemas that the checks need
    Fetch(Fetch),
    /// Work with schema files
    #[command(subcommand)]
    Schema(SchemaCommand),
    /// Serve an editor over standard input and output
    Lsp {
        /// Some clients always pass it.
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the objects of each unit as JSON
    Render {
        /// Files and directories; - is standard input [default: piped input, else .]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Subcommand)]
pub enum VpaCommand {
    /// Print a VPA for each workload that has none
    Generate(VpaGenerate),
    /// Set the requests in the files to what the live VPAs recommend
    Rightsize(Rightsize),
}

#[derive(Subcommand)]
pub enum SchemaCommand {
    /// Write JSON Schemas as DIR/group/kind_version.json
    Generate(SchemaGenerate),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RulesFormat {
    Text,
    Json,
    Markdown,
}
