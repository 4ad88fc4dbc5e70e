//! Verifies a packed chart, and unpacks it into the cache.

use std::path::Path;

use serde::Deserialize;

use super::entries::{Entries, write_file};
use crate::source::{ArchiveError, FileSystem, MAX_UNPACKED_BYTES, MemoryFiles, paths, sha256_hex};

#[derive(Deserialize)]
struct ChartIdentity {
    name: String,
    version: String,
}

/// Tells whether a digest, with or without `sha256:`, is that of the bytes.
pub fn has_digest(bytes: &[u8], digest: &str) -> bool {
    let stated = digest.strip_prefix("sha256:").unwrap_or(digest);
    stated.eq_ignore_ascii_case(&sha256_hex(bytes))
}

/// Adds the chart to the cache as `NAME@VERSION`, and gives its path there. The archive is unpacked
/// in memory, where a path that leaves it is an error and links are left out.
pub fn add_chart(entries: &Entries, bytes: &[u8]) -> Result<String, String> {
    let root = Path::new("/archive");
    let mut budget = MAX_UNPACKED_BYTES;
    let files = MemoryFiles::unpack(bytes, root, &mut budget).map_err(|error| match error {
        ArchiveError::TooLarge => "the archive unpacks to more than 100 MiB".into(),
        ArchiveError::Invalid(why) => format!("the archive cannot be unpacked: {why}"),
    })?;
    let is_manifest = |path: &&std::path::PathBuf| {
        path.ends_with("Chart.yaml") && path.ancestors().nth(2) == Some(root)
    };
    let manifest = files.0.keys().find(is_manifest);
    let manifest = manifest.ok_or("the archive has no folder with a Chart.yaml")?;
    let text = files
        .read_text(manifest)
        .map_err(|error| error.to_string())?;
    let ChartIdentity { name, version } = serde_yaml::from_str(&text)
        .map_err(|error| format!("the archive's Chart.yaml cannot be read: {error}"))?;
    let folder = paths::directory_of(manifest);
    entries.add(&sha256_hex(bytes), &format!("{name}@{version}"), |top| {
        for (path, content) in &files.0 {
            // Helm takes all that an archive holds, and would apply .helmignore to a folder.
            if let Ok(relative) = path.strip_prefix(folder)
                && relative != Path::new(".helmignore")
            {
                write_file(&top.join(relative), content)?;
            }
        }
        Ok(())
    })
}
