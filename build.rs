//! Embeds `schemas/` as a table sorted by path, and sets the stack size on Windows.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schemas");
    if env::var("TARGET")?.ends_with("-msvc") {
        // Deep documents need as much stack as other systems give the main thread.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("schemas");
    let mut files = Vec::new();
    collect(&root, "", &mut files)?;
    files.sort();
    let mut table = String::from("&[\n");
    for name in files {
        // The table holds no absolute path, since Cargo may reuse it for a checkout elsewhere.
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/schemas/{name}\")");
        writeln!(table, "({name:?}, include_str!({path})),")?;
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("schemas.rs"),
        table + "]",
    )?)
}

fn collect(directory: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), &format!("{name}/"), files)?;
        } else if name.ends_with(".json") {
            files.push(name);
        }
    }
    Ok(())
}
