//! Runs `curl`, `git` or `helm` within limits of time and size.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::entries::folder_size;
use crate::source::printable_url;

/// The largest index, chart or file. The largest public index has about a quarter of this.
const MOST_OUTPUT_BYTES: u64 = 128 << 20;
/// The most that a program may write into its folder, as git does with a repository.
pub const MOST_FOLDER_BYTES: u64 = 1 << 30;
const MOST_COMPLAINT_BYTES: u64 = 64 << 10;
/// How many lines of a program's complaint are passed on.
const COMPLAINT_LINES: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long to wait for the end of standard error, which a child of the program may keep open.
const COMPLAINT_WAIT: Duration = Duration::from_secs(5);

pub struct Program<'a> {
    pub command: Command,
    /// The text for standard input. Logins go there, since other users can see arguments.
    pub input: String,
    pub time_limit: Duration,
    /// The folder that the program writes to.
    pub folder: Option<&'a Path>,
}

pub struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl<'a> Program<'a> {
    pub fn new(name: &str, time_limit: Duration) -> Program<'a> {
        Program {
            command: Command::new(name),
            input: String::new(),
            time_limit,
            folder: None,
        }
    }

    /// Gives what the program printed. The error is fit to be shown: it holds no credentials.
    pub fn run(mut self) -> Result<Printed, String> {
        let name = self.command.get_program().to_string_lossy().into_owned();
        let spawned = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = spawned.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("this needs `{name}`, which is not on PATH"),
            _ => format!("cannot run `{name}`: {error}"),
        })?;
        if let Some(mut stdin) = child.stdin.take() {
            // A program that ends without reading its input says why itself.
            stdin.write_all(self.input.as_bytes()).ok();
        }
        let stdout = collect(child.stdout.take(), MOST_OUTPUT_BYTES + 1);
        let stderr = collect(child.stderr.take(), MOST_COMPLAINT_BYTES);
        let status = self.wait(&mut child).map_err(|why| {
            // The program may have ended by itself in the meantime.
            child.kill().ok();
            child.wait().ok();
            format!("`{name}` {why}")
        })?;
        let stdout = stdout
            .recv_timeout(self.time_limit)
            .map_err(|_| format!("`{name}` left its output open"))?;
        if stdout.len() as u64 > MOST_OUTPUT_BYTES {
            return Err("the reply is larger than 128 MiB".into());
        }
        let stderr = stderr.recv_timeout(COMPLAINT_WAIT).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        if status.success() {
            Ok(Printed { stdout, stderr })
        } else {
            Err(complaint(&name, status, &stderr))
        }
    }

    fn wait(&self, child: &mut Child) -> Result<ExitStatus, String> {
        let start = Instant::now();
        loop {
            let ended = child.wait_timeout(POLL_INTERVAL);
            if let Some(status) = ended.map_err(|error| format!("was lost: {error}"))? {
                return Ok(status);
            }
            if start.elapsed() > self.time_limit {
                let seconds = self.time_limit.as_secs();
                return Err(format!("took more than {seconds} s; --timeout allows more"));
            }
            if self
                .folder
                .is_some_and(|folder| folder_size(folder) > MOST_FOLDER_BYTES)
            {
                return Err("downloaded more than 1 GiB".into());
            }
        }
    }
}

/// Reads a pipe on a thread of its own. The pipe is closed at the limit, which ends a program that
/// would write without end.
fn collect(pipe: Option<impl Read + Send + 'static>, limit: u64) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if pipe.is_some_and(|pipe| pipe.take(limit).read_to_end(&mut bytes).is_ok()) {
            // Nobody listens if the program was stopped.
            sender.send(bytes).ok();
        }
    });
    receiver
}

fn complaint(name: &str, status: ExitStatus, stderr: &str) -> String {
    let lines = stderr.lines().filter(|line| !line.trim().is_empty());
    // curl is told to print the status of the reply, which is no part of its complaint.
    let lines = lines.filter(|line| !line.starts_with(|first: char| first.is_ascii_digit()));
    let mut words = Vec::new();
    for word in lines.take(COMPLAINT_LINES).flat_map(str::split_whitespace) {
        words.push(if word.contains("://") {
            printable_url(word)
        } else {
            word.into()
        });
    }
    if words.is_empty() {
        format!("`{name}` failed with {status}")
    } else {
        format!("`{name}` failed: {}", words.join(" "))
    }
}
