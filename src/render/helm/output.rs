//! Splits the output of `helm template` into one file for each template.
//!
//! Helm starts each template's output with a `# Source:` comment that names the template.

use std::path::PathBuf;

use crate::load::Store;
use crate::source::{FileId, Origin, SourceFile};

const SOURCE_COMMENT: &str = "# Source: ";

/// Adds each section of the text to the store, and gives the files in order. The first holds what
/// comes before any `# Source:` comment. `locate` turns a template's name into its path.
pub fn split(
    store: &Store,
    name: &str,
    bytes: &[u8],
    locate: impl Fn(String) -> PathBuf,
) -> Vec<FileId> {
    let Ok(text) = SourceFile::decode(bytes) else {
        return vec![store.add_stream(name.into(), None, Origin::Stream)];
    };
    let opens_document = |at: usize| {
        at == 0
            || ["---\n", "---\r\n"].iter().any(|line| {
                text[..at]
                    .strip_suffix(line)
                    .is_some_and(|before| before.is_empty() || before.ends_with('\n'))
            })
    };
    let mut starts: Vec<usize> = memchr::memmem::find_iter(text.as_bytes(), SOURCE_COMMENT)
        .filter(|&at| opens_document(at))
        .collect();
    let Some(&first) = starts.first() else {
        return vec![store.add_stream(name.into(), Some(text), Origin::Stream)];
    };
    starts.push(text.len());
    let mut files = vec![store.add_stream(name.into(), Some(text[..first].into()), Origin::Stream)];
    for range in starts.windows(2) {
        let section = &text[range[0] + SOURCE_COMMENT.len()..range[1]];
        let (template, output) = section.split_once('\n').unwrap_or((section, ""));
        files.push(store.add_stream(
            locate(template.trim().into()),
            Some(output.into()),
            Origin::Template,
        ));
    }
    files
}
