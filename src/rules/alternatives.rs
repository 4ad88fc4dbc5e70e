//! Tells whether two loose files of one folder are alternatives, of which a user applies one.
//!
//! The loose files of a folder count as one unit. Only what contradicts that parts them, since
//! neither a file's name nor a comment says what is applied.

use crate::deploy::{ObjectLookup, Search, UnitKind, UnitObject, is_folder_of_samples};
use crate::model::{Kind, Scaler, Target};
use crate::source::FileId;

/// Drops the other autoscalers of the target that are alternatives to `placed`.
pub fn drop_from<'a>(
    partners: &mut Vec<UnitObject<'a>>,
    placed: UnitObject<'a>,
    target: Target<'a>,
    lookup: &ObjectLookup<'a>,
) {
    let is_in_other_file =
        |other: &UnitObject| other.is_in_unit_of(&placed) && file_of(other) != file_of(&placed);
    if !matches!(placed.unit.kind, UnitKind::Loose) || !partners.iter().any(is_in_other_file) {
        return;
    }
    if is_folder_of_samples(&placed.unit.directory) && has_rival_scalers(partners, placed) {
        return partners.retain(|other| !is_in_other_file(other));
    }
    // Two files that each define the workload would overwrite each other, as two overlays would.
    let mut defining = Vec::new();
    let named = lookup.named_in_unit(placed, target.name);
    for &workload in named.iter().take(Search::Related.bound()) {
        if workload.object.kind == Kind::Workload
            && target.has_kind(workload.object.kind_name())
            && lookup.are_together(placed, workload)
        {
            defining.push(file_of(&workload));
        }
    }
    if defining.contains(&file_of(&placed)) {
        partners.retain(|other| !(is_in_other_file(other) && defining.contains(&file_of(other))));
    }
}

/// Tells whether two files hold a horizontal scaler for the target. No cluster can use both, so the
/// folder offers a choice.
fn has_rival_scalers(partners: &[UnitObject], placed: UnitObject) -> bool {
    let all = partners.iter().chain([&placed]);
    let scalers =
        all.filter(|other| other.is_in_unit_of(&placed) && Scaler::of(other.object).is_some());
    let mut files = scalers.map(file_of);
    let first = files.next();
    files.any(|file| Some(file) != first)
}

fn file_of(placed: &UnitObject) -> FileId {
    placed.object.origin().file
}
