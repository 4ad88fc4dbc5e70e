//! Writes a changed text back the way its file was saved.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::source::{Disk, FileSystem, SourceFile, paths};

const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

pub fn save(original: &SourceFile, text: &str) -> io::Result<()> {
    let bytes = Disk
        .read(&original.path)
        .map_err(|error| io::Error::other(error.to_string()))?;
    match SourceFile::decode(&bytes) {
        // A link to it was mended just before.
        Ok(now) if now == text => Ok(()),
        Ok(now) if now == original.text && encoded_like(&bytes, &now) == bytes => {
            write_atomically(&original.path, &encoded_like(&bytes, text))
        }
        Ok(now) if now == original.text => Err(io::Error::other("it is not valid UTF-16")),
        _ => Err(io::Error::other("it changed while it was being checked")),
    }
}

/// In the encoding and with the byte order mark of `old`.
fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(old).unwrap_or((UTF_8, 0));
    let (mark, body) = old.split_at(mark_length);
    let mut bytes = mark.to_vec();
    if encoding != UTF_8 {
        let unit = if encoding == UTF_16BE {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        };
        bytes.extend(text.encode_utf16().flat_map(unit));
        return bytes;
    }
    // Bytes that were no text, such as a Latin-1 accent in a comment, go back where they stood.
    let mut replaced = body.utf8_chunks().flat_map(|chunk| {
        chunk
            .valid()
            .matches(REPLACEMENT)
            .map(str::as_bytes)
            .chain(Some(chunk.invalid()).filter(|it| !it.is_empty()))
    });
    for piece in text.split(REPLACEMENT) {
        bytes.extend(
            piece
                .as_bytes()
                .iter()
                .chain(replaced.next().unwrap_or_default()),
        );
    }
    bytes
}

/// A reader, or a crash, sees the old content or the new. A link stays a link.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(old) = fs::metadata(path) else {
        return fs::write(path, bytes);
    };
    if !old.is_file() {
        return fs::write(path, bytes);
    }
    // Replacing a file takes only the right to write its directory.
    fs::File::options().write(true).open(path)?;
    let path = fs::canonicalize(path)?;
    let mut file = tempfile::Builder::new()
        .prefix(".vpalint-")
        .tempfile_in(paths::directory_of(&path))?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only root needs to.
        let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
    }
    file.as_file().set_permissions(old.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}
