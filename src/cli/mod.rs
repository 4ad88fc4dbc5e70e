//! Runs the command line. This module is public only for the binary's sake, and is no part of the
//! library's API.

mod arguments;
mod fetch;
mod fixing;
mod given_paths;
mod go_flags;
mod hook;
mod inventory;
mod job;
mod lint;
mod new_since;
mod patch;
mod progress;
mod render;
mod rightsize;
mod schema_generate;
mod subtraction;
mod terminal;
mod threads;
mod upgrade;
mod vpa_generate;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command, RulesFormat, VpaCommand};
use clap::{CommandFactory, Parser};
use job::Job;
use terminal::{Exit, print, print_error, print_text};

use crate::config::Error;
use crate::report::{reference, write_json};
use crate::source::{Disk, FileSystem};
use crate::suggest::nearest;
use crate::{lsp, rules};

pub fn main() -> ExitCode {
    // A panic in a parser or a rule is caught and reported as an error of its file, so Rust's own
    // message is silenced.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let arguments = Arguments::parse_from(go_flags::with_two_dashes(std::env::args_os()));
    let crashed = |_| {
        Err(Error(
            "internal error; please report it, with the output under RUST_BACKTRACE=1".into(),
        ))
    };
    let exit = std::panic::catch_unwind(|| run(arguments))
        .unwrap_or_else(crashed)
        .unwrap_or_else(|error| {
            print_error(&error.to_string());
            Exit::Trouble
        });
    ExitCode::from(exit as u8)
}

fn run(arguments: Arguments) -> Result<Exit, Error> {
    threads::prepare(arguments.lint.threads.map_or(0, usize::from))?;
    if let Some(word) = arguments
        .lint
        .paths
        .first()
        .filter(|path| !Disk.exists(path))
    {
        check_for_command(&word.to_string_lossy())?;
    }
    let Some(command) = arguments.command else {
        return lint::run(&arguments.lint);
    };
    threads::start();
    match command {
        Command::Rules {
            output: RulesFormat::Text,
        } => print_text(&reference::list()),
        Command::Rules {
            output: RulesFormat::Markdown,
        } => print_text(&reference::markdown()),
        Command::Rules {
            output: RulesFormat::Json,
        } => print(|out| write_json(&reference::json(), out)),
        Command::Explain { rule } => {
            print_text(&reference::explanation(rules::named(&rule).map_err(Error)?))
        }
        Command::Inventory(request) => inventory::run(&request),
        Command::Render { paths, options } => render::run(Job::new(&paths, None, &options)?),
        Command::Vpa(VpaCommand::Generate(request)) => vpa_generate::run(&request),
        Command::Vpa(VpaCommand::Rightsize(request)) => rightsize::run(&request),
        Command::Fetch(request) => fetch::run(&request),
        Command::Schema(arguments::SchemaCommand::Generate(request)) => {
            schema_generate::run(&request)
        }
        Command::Lsp { options, .. } => {
            let base = crate::Config::default().base()?;
            let configure = |directory: &_| {
                options.settings(options.config_path(directory, &base).as_deref(), &base)
            };
            Ok(if lsp::serve(&configure) {
                Exit::Passed
            } else {
                Exit::Failed
            })
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "vpalint", &mut script);
            print(|out| out.write_all(&script))
        }
        Command::Man => print(|out| clap_mangen::Man::new(Arguments::command()).render(out)),
    }
}

/// Looks at a first argument that is no path, and says which command may have been meant.
fn check_for_command(word: &str) -> Result<(), Error> {
    let program = Arguments::command();
    let commands = program.get_subcommands().map(clap::Command::get_name);
    let meant = match word {
        "check" | "lint" | "validate" => "PATH".into(),
        "generate" | "rightsize" => format!("vpa {word}"),
        "version" => "--version".into(),
        _ => match nearest(word, commands) {
            Some(command) if command == word => {
                return Err(Error(format!(
                    "options go after the command: `vpalint {word} [OPTIONS]`"
                )));
            }
            Some(command) => command.into(),
            None => return Ok(()),
        },
    };
    print_error(&format!(
        "`{word}` is no command; did you mean `vpalint {meant}`?"
    ));
    Ok(())
}
