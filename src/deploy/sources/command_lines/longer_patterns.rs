//! Leaves out the files that fit a path only because its variable takes in too much of a name.
//!
//! `values-$STAGE.yaml` also fits `values-live-eu.yaml`. A script that names `values-$STAGE-eu.yaml`
//! shows that this file belongs to the stage `live`, and that there is no stage `live-eu`.

use rustc_hash::FxHashSet;

use super::places::Fit;
use crate::render::helm::marks_in;

/// `path` is the text that the files fit, with a mark for each variable.
pub fn without_longer_patterns(mut fits: Vec<Fit>, path: &str, script: &str) -> Vec<Fit> {
    let Some(last_mark) = marks_in(path).last() else {
        return fits;
    };
    let tail = &path[last_mark.end..];
    let variable = &path[last_mark];
    let values = fits.iter().filter_map(|fit| fit.values.get(variable));
    let values: FxHashSet<String> = values.cloned().collect();
    let is_too_long = |value: &String| {
        value.match_indices(['-', '_', '.']).any(|(start, _)| {
            let (stem, ending) = value.split_at(start);
            values.contains(stem) && follows_variable(script, &format!("{ending}{tail}"))
        })
    };
    fits.retain(|fit| !fit.values.get(variable).is_some_and(is_too_long));
    fits
}

/// Tells whether the script has `text` right after a variable, in any of the ways to write one.
fn follows_variable(script: &str, text: &str) -> bool {
    script.match_indices(text).any(|(start, _)| {
        let before = &script[..start];
        let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        before.ends_with(['}', ')', '>']) || before.trim_end_matches(is_of_name).ends_with('$')
    })
}
