//! Writes to standard output and standard error, and defines the exit status.

use std::io::{self, IsTerminal, Write};

use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};

use crate::config::Error;
use crate::report::visible;

pub enum Exit {
    Passed = 0,
    Failed = 1,
    Trouble = 2,
}

pub fn print_text(text: &str) -> Result<Exit, Error> {
    print(|out| out.write_all(text.as_bytes()))
}

pub fn print(
    write: impl FnOnce(&mut BufferedStandardStream) -> io::Result<()>,
) -> Result<Exit, Error> {
    print_in(clap::ColorChoice::Never, write)
}

/// Writes to standard output. A broken pipe is no error, since a reader such as `head` may have
/// seen enough.
pub fn print_in(
    color: clap::ColorChoice,
    write: impl FnOnce(&mut BufferedStandardStream) -> io::Result<()>,
) -> Result<Exit, Error> {
    let mut out = BufferedStandardStream::stdout(match color {
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Auto if io::stdout().is_terminal() => ColorChoice::Auto,
        _ => ColorChoice::Never,
    });
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::about("cannot write the output", error))
        }
        _ => Ok(Exit::Passed),
    }
}

/// Gives the width of the terminal on standard output. Gives `None` for a pipe, where a row stays
/// on one line.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Writes a line to standard error. A failure is ignored, since standard error may be closed as
/// well.
pub fn say(line: &str) {
    writeln!(io::stderr(), "{}", visible(line)).ok();
}

pub fn print_error(message: &str) {
    for (index, line) in message.lines().enumerate() {
        say(&format!(
            "{}{line}",
            if index == 0 { "vpalint: " } else { "  | " }
        ));
    }
}

/// Prints each path that could not be checked, and gives the exit status for that. Gives `None` if
/// there were no failures.
pub fn report_failures(
    failures: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Option<Exit> {
    let mut exit = None;
    for (path, why) in failures {
        print_error(&format!("{}: {}", visible(path.as_ref()), why.as_ref()));
        exit = Some(Exit::Trouble);
    }
    exit
}
