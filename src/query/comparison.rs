//! Tells the findings that a change adds from those that were there before it.
//!
//! Each earlier finding answers for at most one of today's, so a copy of an old mistake is new.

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

/// Where two findings must be to be one, from the closest match to the loosest.
#[derive(Clone, Copy)]
enum Place {
    SameFile,
    /// As when a value moves from a base to a patch.
    SameRoots,
    /// The object left one file and arrived in another, or its file was renamed.
    MovedObject,
    /// The object got another name or namespace.
    RenamedObject,
}

/// What they must have in common besides the rule and the field. A message names other objects, which
/// may be renamed, and a text may be written in another way.
#[derive(Clone, Copy)]
enum Evidence {
    Message,
    Text,
}

/// For each of today's findings, the index of the earlier one that it is.
pub fn pair_findings(earlier: &Snapshot, today: &Snapshot) -> Vec<Option<usize>> {
    let (left, arrived) = (displaced(earlier, today), displaced(today, earlier));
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
            for (index, finding) in earlier
                .report
                .findings
                .iter()
                .enumerate()
                .filter(|(it, _)| !is_taken[*it])
            {
                if let Some(key) = key(finding, left[index], place, evidence) {
                    waiting.entry(key).or_default().push_back(index);
                }
            }
            for (index, pair) in pairs
                .iter_mut()
                .enumerate()
                .filter(|(_, pair)| pair.is_none())
            {
                *pair = key(
                    &today.report.findings[index],
                    arrived[index],
                    place,
                    evidence,
                )
                .and_then(|key| waiting.get_mut(&key)?.pop_front());
                pair.iter().for_each(|&earlier| is_taken[earlier] = true);
            }
        }
    }
    pairs
}

fn key(
    finding: &Finding,
    is_displaced: bool,
    place: Place,
    evidence: Evidence,
) -> Option<[String; 5]> {
    let (file, object) = (&finding.location.file, finding.written_as.as_str());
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
            text.split(|it: char| it.is_whitespace() || it == '"' || it == '\'')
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

/// For each finding of `own`, whether `other` lacks its file, or lacks its object where `own` has that.
fn displaced(own: &Snapshot, other: &Snapshot) -> Vec<bool> {
    let lacks_file = |finding: &Finding| {
        // A chart's archive is the file that its templates are in.
        let path = &finding.location.source.path;
        let archive = path
            .ancestors()
            .filter(|it| it.extension().is_some_and(|it| it == "tgz"))
            .last();
        !other.files.exists(archive.unwrap_or(path))
    };
    let mut is_displaced: Vec<bool> = own.report.findings.iter().map(lacks_file).collect();
    let there: FxHashSet<_> = other.report.resources.iter().map(identity).collect();
    // A finding may be in another file than its object, such as a patch or a values file.
    let gone = own
        .report
        .resources
        .iter()
        .filter(|it| !it.id.kind.is_empty() && !there.contains(&identity(it)));
    gone.flat_map(|it| &it.findings)
        .for_each(|&index| is_displaced[index] = true);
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

/// Whether a finding is graver than it was, has another wrong number, or has reached one of the `earlier_roots` that was free of it.
pub fn has_worsened(earlier: &Finding, today: &Finding, earlier_roots: &BTreeSet<String>) -> bool {
    let was_free =
        |root: &String| earlier_roots.contains(root) && earlier.roots.binary_search(root).is_err();
    // Both lists are sorted, and each earlier number answers for one of today's.
    let mut unmatched = earlier.numbers.iter();
    let has_new_number = today.severity == earlier.severity
        && !today
            .numbers
            .iter()
            .all(|number| unmatched.any(|earlier| earlier == number));
    today.severity > earlier.severity || has_new_number || today.roots.iter().any(was_free)
}

/// Keeps the findings with a true entry, and counts the resources anew. The report must list them all.
pub fn keep_findings(report: &mut Report, is_kept: &[bool]) {
    let moved_to: Vec<usize> = is_kept
        .iter()
        .scan(0, |next, &kept| {
            Some(std::mem::replace(next, *next + usize::from(kept)))
        })
        .collect();
    let mut verdicts = is_kept.iter();
    report.findings.retain(|_| verdicts.next() == Some(&true));
    report.resources.retain_mut(|resource| {
        if resource.findings.is_empty() {
            return true;
        }
        resource.findings = resource
            .findings
            .iter()
            .filter(|&&it| is_kept[it])
            .map(|&it| moved_to[it])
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
