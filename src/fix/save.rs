//! Writes a changed text back to its file, in the encoding that the file was saved in.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::source::{Disk, FileSystem, SourceFile, paths};

const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

/// Replaces the file's content with `text`. Fails if the file has changed since it was read.
pub fn save(original: &SourceFile, text: &str) -> io::Result<()> {
    let bytes = Disk
        .read(&original.path)
        .map_err(|error| io::Error::other(error.to_string()))?;
    match SourceFile::decode(&bytes) {
        // The file already has the new text if a link to it was saved just before.
        Ok(current) if current == text => Ok(()),
        Ok(current) if current == original.text && encoded_like(&bytes, &current) == bytes => {
            write_atomically(&original.path, &encoded_like(&bytes, text))
        }
        Ok(current) if current == original.text => Err(io::Error::other("it is not valid UTF-16")),
        _ => Err(io::Error::other("it changed while it was being checked")),
    }
}

/// Writes a new file. Fails if anything is at the path, even a broken link.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    fs::File::create_new(path)?.write_all(text.as_bytes())
}

/// Encodes the text in the encoding of `old`, and with its byte order mark.
fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(old).unwrap_or((UTF_8, 0));
    let (mark, body) = old.split_at(mark_length);
    let mut bytes = mark.to_vec();
    if encoding != UTF_8 {
        let unit_to_bytes = if encoding == UTF_16BE {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        };
        bytes.extend(text.encode_utf16().flat_map(unit_to_bytes));
        return bytes;
    }
    // Bytes that were not valid UTF-8, such as a Latin-1 accent in a comment, go back where they
    // stood.
    let mut replaced = body.utf8_chunks().flat_map(|chunk| {
        chunk
            .valid()
            .matches(REPLACEMENT)
            .map(str::as_bytes)
            .chain(Some(chunk.invalid()).filter(|invalid| !invalid.is_empty()))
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

/// Writes a file so that either the old content or the new is there, for any reader and after any
/// crash. A symbolic link stays a link.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(old) = fs::metadata(path) else {
        return fs::write(path, bytes);
    };
    if !old.is_file() {
        return fs::write(path, bytes);
    }
    // Replacing a file takes only the right to write its directory, so this checks the right to
    // write the file itself.
    fs::File::options().write(true).open(path)?;
    let path = fs::canonicalize(path)?;
    let mut file = tempfile::Builder::new()
        .prefix(".vpalint-")
        .tempfile_in(paths::directory_of(&path))?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // A failure is ignored: only root may give a file away, and only root needs to.
        let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
    }
    file.as_file().set_permissions(old.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
