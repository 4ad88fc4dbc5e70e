//! Tells the findings that a change adds from those that were there before it.
//!
//! Each earlier finding is paired with at most one of today's findings, so a copy of an old mistake
//! counts as new.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{recount, status_for};
use crate::finding::{Finding, Report, Resource, Status};
use crate::source::FileSystem;

/// The report on one state of the files. It must list all its resources.
pub struct Snapshot<'a> {
    pub report: &'a Report,
    pub files: &'a dyn FileSystem,
}

/// Where two findings must be to count as the same, from the closest match to the loosest.
#[derive(Clone, Copy)]
enum Place {
    SameFile,
    /// The findings hold in the same roots, as when a value moves from a base to a patch.
    SameRoots,
    /// The object left one file and arrived in another, or its file was renamed.
    MovedObject,
    /// The object got another name or namespace.
    RenamedObject,
}

/// What two findings must have in common besides the rule and the field. Both are tried, because a
/// message names other objects, which may be renamed, and a text may be written in another way.
#[derive(Clone, Copy)]
enum Evidence {
    Message,
    Text,
}

/// Gives, for each of today's findings, the index of the same finding in the earlier report.
pub fn pair_findings(earlier: &Snapshot, today: &Snapshot) -> Vec<Option<usize>> {
    let left = displaced(earlier, today);
    let arrived = displaced(today, earlier);
    let mut pairs = vec![None; today.report.findings.len()];
    let mut is_taken = vec![false; earlier.report.findings.len()];
    for place in [
        Place::SameFile,
        Place::SameRoots,
        Place::MovedObject,
        Place::RenamedObject,
    ] {
        for evidence in [Evidence::Message, Evidence::Text] {
            let mut waiting: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
            for (index, finding) in earlier.report.findings.iter().enumerate() {
                if !is_taken[index]
                    && let Some(key) = pairing_key(finding, left[index], place, evidence)
                {
                    waiting.entry(key).or_default().push_back(index);
                }
            }
            for (index, finding) in today.report.findings.iter().enumerate() {
                if pairs[index].is_none()
                    && let Some(key) = pairing_key(finding, arrived[index], place, evidence)
                    && let Some(partner) = waiting.get_mut(&key).and_then(VecDeque::pop_front)
                {
                    pairs[index] = Some(partner);
                    is_taken[partner] = true;
                }
            }
        }
    }
    pairs
}

/// Gives the key that two findings must share to be paired, or `None` if the finding cannot be
/// paired by this place and evidence.
fn pairing_key(
    finding: &Finding,
    is_displaced: bool,
    place: Place,
    evidence: Evidence,
) -> Option<[String; 5]> {
    let file = &finding.location.file;
    let object = finding.source_resource_name.as_str();
    let (place, object) = match place {
        Place::SameFile => (file.clone(), object),
        Place::SameRoots if !finding.roots.is_empty() => (finding.roots.join("\0"), object),
        Place::MovedObject if is_displaced => (String::new(), object),
        Place::RenamedObject if is_displaced => (file.clone(), object.split('/').next()?),
        _ => return None,
    };
    let evidence = match evidence {
        // Without an object, the message alone does not tell which path or line is meant.
        Evidence::Message if finding.resource.is_none() => return None,
        Evidence::Message => finding.message.clone(),
        Evidence::Text => {
            let text = finding
                .location
                .source
                .text
                .get(finding.location.range.clone())?;
            text.split(|letter: char| letter.is_whitespace() || letter == '"' || letter == '\'')
                .collect()
        }
    };
    Some([
        finding.rule.into(),
        finding.stable_path(),
        place,
        object.into(),
        evidence,
    ])
}

/// Tells for each finding of `own` whether it is displaced: `other` lacks its file, or lacks its
/// object in the file where `own` has that object.
fn displaced(own: &Snapshot, other: &Snapshot) -> Vec<bool> {
    let lacks_file = |finding: &Finding| {
        // A chart's archive is the file that its templates are in.
        let path = &finding.location.source.path;
        let archive = path
            .ancestors()
            .filter(|ancestor| {
                ancestor
                    .extension()
                    .is_some_and(|extension| extension == "tgz")
            })
            .last();
        !other.files.exists(archive.unwrap_or(path))
    };
    let mut is_displaced: Vec<bool> = own.report.findings.iter().map(lacks_file).collect();
    let other_resources: FxHashSet<_> = other.report.resources.iter().map(identity).collect();
    // A finding may be in another file than its object, such as a patch or a values file.
    let gone = own.report.resources.iter().filter(|resource| {
        !resource.id.kind.is_empty() && !other_resources.contains(&identity(resource))
    });
    for resource in gone {
        for &index in &resource.findings {
            is_displaced[index] = true;
        }
    }
    is_displaced
}

fn identity(resource: &Resource) -> [&str; 4] {
    [
        &resource.file,
        &resource.id.kind,
        &resource.id.namespace,
        &resource.id.name,
    ]
}

/// Tells whether a finding is graver than it was, has another wrong number, or has reached a
/// cluster or one of the `earlier_roots` that was free of it.
pub fn has_worsened(earlier: &Finding, today: &Finding, earlier_roots: &BTreeSet<String>) -> bool {
    let was_free =
        |root: &String| earlier_roots.contains(root) && earlier.roots.binary_search(root).is_err();
    // Both lists are sorted, and each earlier number is paired with at most one of today's.
    let mut unmatched = earlier.numbers.iter();
    let has_new_number = today.severity == earlier.severity
        && !today
            .numbers
            .iter()
            .all(|number| unmatched.any(|earlier| earlier == number));
    // A root that is added on top of an old mistake brings it to that root's clusters.
    let is_added = |root: &String| !earlier_roots.contains(root);
    let is_new_cluster = |name: &String| earlier.clusters.binary_search(name).is_err();
    let has_reached_cluster =
        today.clusters.iter().any(is_new_cluster) && !today.roots.iter().any(is_added);
    today.severity > earlier.severity
        || has_new_number
        || has_reached_cluster
        || today.roots.iter().any(was_free)
}

/// Keeps the findings whose entry in `is_kept` is true, and counts the resources anew. The report
/// must list all its resources.
pub fn keep_findings(report: &mut Report, is_kept: &[bool]) {
    let mut moved_to = Vec::with_capacity(is_kept.len());
    let mut next_index = 0;
    for &kept in is_kept {
        moved_to.push(next_index);
        next_index += usize::from(kept);
    }
    let mut verdicts = is_kept.iter();
    report.findings.retain(|_| verdicts.next() == Some(&true));
    report.resources.retain_mut(|resource| {
        if resource.findings.is_empty() {
            return true;
        }
        resource.findings = resource
            .findings
            .iter()
            .filter(|&&index| is_kept[index])
            .map(|&index| moved_to[index])
            .collect();
        let gravest = resource
            .findings
            .iter()
            .map(|&index| status_for(&report.findings[index]))
            .max();
        resource.status = gravest.unwrap_or(resource.status.min(Status::Valid));
        // Text that yields no object is listed only for its findings.
        !resource.findings.is_empty() || !resource.id.kind.is_empty()
    });
    report.summary = recount(&report.resources, std::mem::take(&mut report.summary));
}
