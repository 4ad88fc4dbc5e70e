//! Writes edited files as a patch that `git apply` and `patch -p1` take.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use similar::TextDiff;

use super::given_paths::real_path;
use super::terminal::say;
use crate::fix::FixedFiles;
use crate::report::visible;
use crate::source::{Disk, FileSystem, paths};

const CONTEXT_LINES: usize = 3;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Gives the patch, with the names of the files counted from `base`.
pub fn patch_of(fixed: &FixedFiles, base: &Path) -> String {
    // A patch names the target of a symbolic link, and names it only once.
    let changes: BTreeMap<_, _> = fixed
        .changes()
        .map(|(_, old, new)| (real_path(&old.path), (old, new)))
        .collect();
    let mut patch = String::new();
    for (path, (original, new)) in changes {
        let name = visible(&paths::display(&path, base));
        let [from, to] = ["a", "b"].map(|side| {
            format!(
                "{side}/{}{}",
                name.trim_start_matches('/'),
                if name.contains(' ') { "\t" } else { "" }
            )
        });
        let has_byte_order_mark = Disk
            .read(&path)
            .is_ok_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
        let prefix = if has_byte_order_mark {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        let [old, shown, new] =
            [&original.text, fixed.shown(original), new].map(|text| [prefix, text].concat());
        match unified_diff(&old, &shown, &new, [&from, &to]) {
            Some(diff) => patch += &diff,
            None => say(&format!(
                "The changes to {name} are left out, as they share a line with a Secret's value."
            )),
        }
    }
    patch
}

/// `patch` needs the exact text, but a terminal must not get raw control characters.
pub fn write_patch(patch: &str, out: &mut dyn Write) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return out.write_all(patch.as_bytes());
    }
    for line in patch.lines() {
        writeln!(out, "{}", visible(line))?;
    }
    Ok(())
}

/// Writes the diff of one file. `shown` is `old` with the values of its Secrets masked. A patch
/// cannot mask a line, so it gets fewer lines of context where they would hold such a value.
/// Gives `None` if a changed line holds one.
fn unified_diff(old: &str, shown: &str, new: &str, [from, to]: [&str; 2]) -> Option<String> {
    // The lines are split here because `patch` ends a line only at a line feed. The diff library
    // would end one at a lone carriage return too.
    let [old, shown, new] =
        [old, shown, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::from_slices(&old, &new);
    let shows_no_secret = |radius: &usize| {
        let mut lines = diff
            .grouped_ops(*radius)
            .into_iter()
            .flatten()
            .flat_map(|operation| operation.old_range());
        lines.all(|line| shown.get(line).is_none_or(|shown| *shown == old[line]))
    };
    let radius = (0..=CONTEXT_LINES).rev().find(shows_no_secret)?;
    let mut out = format!("--- {from}\n+++ {to}\n");
    for hunk in diff.unified_diff().context_radius(radius).iter_hunks() {
        out += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let ending = if change.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            out += &format!("{}{}{ending}", change.tag(), change.value());
        }
    }
    Some(out)
}
