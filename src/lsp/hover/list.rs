//! Writes the lists of a hover, and keeps them short.

use std::collections::{BTreeMap, BTreeSet};

use crate::suggest;

/// The most items that one list shows. A base may have hundreds of overlays.
const MOST_LISTED: usize = 8;

/// The lines of a list, each with the roots or the releases in which it holds.
pub type RootsByLine = BTreeMap<String, BTreeSet<String>>;

pub fn titled(title: &str, roots_by_line: RootsByLine) -> String {
    let lines = roots_by_line.into_iter().map(|(line, roots)| {
        if roots.is_empty() {
            line
        } else {
            format!("{line}, in {}", shortened(roots.into_iter()).join(", "))
        }
    });
    format!("**{title}**\n\n- {}", shortened(lines).join("\n- "))
}

/// Keeps the first [`MOST_LISTED`] items, and adds one that counts the rest.
pub fn shortened(all: impl Iterator<Item = String>) -> Vec<String> {
    suggest::shortened(all, MOST_LISTED)
}
