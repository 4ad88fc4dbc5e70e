//! Unpacks a chart's `.tgz`, and finds the chart in it.

use std::path::{Path, PathBuf};

use super::chart_reader::Unusable;
use super::report::FaultKind;
use crate::source::{ArchiveError, FileSystem, MemoryFiles, paths};

/// Helm refuses a chart that has a larger file.
const MOST_FILE_BYTES: usize = 5 << 20;

/// Unpacks the archive as if it were the directory `path`. Gives the chart's folder in it, and the
/// files. `budget` is the number of bytes that may still be unpacked.
pub fn unpack_chart(
    bytes: &[u8],
    path: &Path,
    budget: &mut u64,
) -> Result<(PathBuf, MemoryFiles), Unusable> {
    let unreadable = |why: &str| Unusable::Faulty(FaultKind::Unreadable, why.into());
    let unpacked = MemoryFiles::unpack(bytes, path, budget).map_err(|error| match error {
        ArchiveError::TooLarge => Unusable::Faulty(
            FaultKind::Limit,
            "the archive unpacks to more than 100 MiB".into(),
        ),
        ArchiveError::Invalid(why) => unreadable(&why),
    })?;
    if let Some((file, _)) = unpacked
        .0
        .iter()
        .find(|(_, bytes)| bytes.len() > MOST_FILE_BYTES)
    {
        let name = paths::display(file, path);
        return Err(unreadable(&format!(
            "`{name}` is larger than the 5 MiB that Helm takes"
        )));
    }
    let folders = unpacked.list(path).unwrap_or_default();
    let top = std::iter::once(path.into())
        .chain(folders.into_iter().map(|(name, _)| path.join(name)))
        .find(|top: &PathBuf| unpacked.has_file(&top.join("Chart.yaml")))
        .ok_or_else(|| unreadable("the archive has no Chart.yaml"))?;
    Ok((top, unpacked))
}
