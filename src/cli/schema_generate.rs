//! Runs `vpalint schema generate`, which writes JSON Schemas from CRDs and OpenAPI documents. The
//! doc comments of the options are the `--help` text.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;

use super::given_paths::name_of_input;
use super::terminal::{Exit, say};
use crate::config::Error;
use crate::fix::write_atomically;
use crate::schema::generate::{self, Files};
use crate::source::{Disk, FileSystem, Listing, Walk, paths};
use crate::suggest::counted;

#[derive(Args)]
pub struct SchemaGenerate {
    /// CRD files, OpenAPI v3 documents or directories of them; - or none is standard input
    #[arg(value_name = "CRD_OR_OPENAPI")]
    inputs: Vec<PathBuf>,
    /// Where the schemas go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and fail if a file in DIR is missing or stale
    #[arg(long)]
    check: bool,
    /// Write compact JSON without CEL rules and examples, as in the bundled schemas
    #[arg(long)]
    facts_only: bool,
}

pub fn run(request: &SchemaGenerate) -> Result<Exit, Error> {
    let stdin = [PathBuf::from("-")];
    let mut files = Files::new();
    let inputs = if request.inputs.is_empty() {
        &stdin
    } else {
        request.inputs.as_slice()
    };
    for input in inputs {
        let mut found = Files::new();
        for path in files_in(input)? {
            let text = Disk::read_given_text(&path)
                .map_err(|error| Error::about(name_of_input(&path), error))?;
            let schemas = generate::from_text(&text, request.facts_only);
            found.extend(schemas.map_err(|why| Error::about(name_of_input(&path), why))?);
        }
        if found.is_empty() {
            let why = "it holds no apiextensions.k8s.io/v1 CustomResourceDefinition and no OpenAPI v3 kind";
            return Err(Error::about(name_of_input(input), why));
        }
        files.extend(found);
    }
    // Files are compared line by line, since a checkout may have given them other line endings.
    let is_current = |path: &Path, json: &str| {
        Disk.read_text(path)
            .is_ok_and(|old| old.lines().eq(json.lines()))
    };
    let all = files
        .iter()
        .map(|(name, json)| (request.out.join(name), json));
    let stale: Vec<_> = all.filter(|(path, json)| !is_current(path, json)).collect();
    if request.check {
        for (path, _) in &stale {
            say(&format!("{} is missing or stale", path.display()));
        }
        return Ok(if stale.is_empty() {
            Exit::Passed
        } else {
            Exit::Failed
        });
    }
    for (path, json) in &stale {
        let written = fs::create_dir_all(paths::directory_of(path))
            .and_then(|()| write_atomically(path, json.as_bytes()));
        written.map_err(|error| Error::about(path.display(), error))?;
    }
    say(&format!(
        "{} in {}, {} of them written.",
        counted(files.len(), "schema"),
        request.out.display(),
        stale.len()
    ));
    Ok(Exit::Passed)
}

fn files_in(input: &Path) -> Result<Vec<PathBuf>, Error> {
    if !Disk.has_directory(input) {
        return Ok(vec![input.into()]);
    }
    let listings = Mutex::new(Vec::new());
    let visit = |directory: PathBuf, listing: std::io::Result<Listing>| {
        listings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((directory, listing.map(|listing| listing.files)))
    };
    Walk {
        file_system: &Disk,
        use_gitignore: false,
        is_excluded: &|_, _| false,
        visit: &visit,
    }
    .run(input);
    let mut found = Vec::new();
    for (directory, files) in listings
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
    {
        found.extend(files.map_err(|error| Error::about(directory.display(), error))?);
    }
    found.sort();
    Ok(found)
}
