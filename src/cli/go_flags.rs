//! Accepts options in Go's spelling, with one dash, so that a kubeconform command line works.

use std::ffi::OsString;

use clap::CommandFactory;

use super::arguments::Arguments;
use crate::go::parse_bool;

/// Rewrites the arguments for clap. `-strict` becomes `--strict`, `-summary=true` becomes
/// `--summary`, and `-summary=false` is removed.
pub fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let command = std::cell::LazyCell::new(Arguments::command);
    let mut is_past_options = false;
    let respell = |argument: OsString| {
        is_past_options |= argument == "--";
        // Go takes one dash or two alike, and lets a switch have a value, as in `--summary=false`.
        let is_go_style =
            |text: &&str| text.starts_with('-') && (!text.starts_with("--") || text.contains('='));
        let Some(text) = argument
            .to_str()
            .filter(is_go_style)
            .filter(|_| !is_past_options)
        else {
            // `-n`, the number of threads, has no long name, and Go accepts it with two dashes too.
            return Some(if argument == "--n" && !is_past_options {
                "-n".into()
            } else {
                argument
            });
        };
        let bare = text.trim_start_matches('-');
        let (name, value) = bare
            .split_once('=')
            .map_or((bare, None), |(name, value)| (name, Some(value)));
        match command
            .get_arguments()
            .find(|option| option.get_long() == Some(name))
        {
            Some(option)
                if !option.get_action().takes_values() && value.and_then(parse_bool).is_some() =>
            {
                (value.and_then(parse_bool) == Some(true)).then(|| format!("--{name}").into())
            }
            Some(_) => Some(format!("--{bare}").into()),
            None if name == "help" => Some("--help".into()),
            None if name == "n" => Some(format!("-{bare}").into()),
            None => Some(argument),
        }
    };
    arguments.filter_map(respell).collect()
}
