//! Embeds `schemas/` as a table sorted by path, and says how to link the binary.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schemas");
    let target = env::var("TARGET")?;
    if target.ends_with("-linux-gnu")
        && !env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"))
    {
        // At a fixed address, the loader need not patch a megabyte of time zone and Unicode tables.
        // That took a third of a run on one file.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // Aligned like this, the kernel maps the program in fewer and larger steps.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,max-page-size=0x200000,-z,separate-code");
        // Loading the unwinder as a shared library takes a tenth of a run on one file.
        if let Some(archive) = static_unwinder().filter(|_| env::var("HOST").is_ok_and(|it| it == target)) {
            println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{archive},--no-whole-archive");
        }
    } else if target.ends_with("-msvc") {
        // As much as other systems give the main thread, for deep documents.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("schemas");
    let mut files = Vec::new();
    collect(&root, "", &mut files)?;
    files.sort();
    let mut table = String::from("&[\n");
    for (name, path) in files {
        writeln!(table, "({name:?}, include_str!({path:?})),")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("schemas.rs"), table + "]")?)
}

fn static_unwinder() -> Option<String> {
    let output = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim().to_string();
    (Path::new(&path).is_file() && !path.contains(',')).then_some(path)
}

fn collect(directory: &Path, prefix: &str, files: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), &format!("{name}/"), files)?;
        } else if name.ends_with(".json") {
            files.push((name, entry.path()));
        }
    }
    Ok(())
}
