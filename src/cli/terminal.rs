//! Standard output, standard error and the exit status.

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

/// A reader that has seen enough, as `head` has, is no error.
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

/// The columns of the terminal that standard output is. In a pipe, a row stays on one line.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// To standard error, which may be closed as well.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", visible(line));
}

pub fn complain(message: &str) {
    for (index, line) in message.lines().enumerate() {
        say(&format!(
            "{}{line}",
            if index == 0 { "vpalint: " } else { "  | " }
        ));
    }
}

/// `None` if there were none.
pub fn report_failures(
    failures: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Option<Exit> {
    failures.into_iter().fold(None, |_, (path, why)| {
        complain(&format!("{}: {}", visible(path.as_ref()), why.as_ref()));
        Some(Exit::Trouble)
    })
}
