//! Runs `vpalint vpa rightsize`, which brings the recommendations of live VPAs back to the files.
//! The doc comments of the options are the `--help` text.

use std::path::PathBuf;

use clap::Args;

use super::terminal::Exit;
use crate::config::Error;
use crate::config_file::Options;

#[derive(Args)]
pub struct Rightsize {
    /// The output of `kubectl get vpa -A -o yaml` or `-o json`; - is standard input
    #[arg(long, value_name = "DUMP")]
    from: PathBuf,
    /// The files and directories whose requests are meant [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(request: &Rightsize) -> Result<Exit, Error> {
    Err(Error::about(request.from.display(), "cannot be read yet"))
}
