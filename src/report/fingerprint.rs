//! Computes the fingerprints that let a code host follow a finding from commit to commit.

use rustc_hash::FxHashMap;

use super::View;
use crate::finding::Finding;

/// Lists the shown findings, each with its fingerprint. Like a baseline entry, a fingerprint holds
/// no line number and no message.
pub fn fingerprinted<'a>(view: &View<'a>) -> impl Iterator<Item = (&'a Finding, String)> {
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    view.shown().map(move |finding| {
        let identity = [
            finding.rule,
            &finding.location.repository_file,
            &finding.source_resource_name,
            &finding.stable_path(),
        ]
        .join("\0");
        let occurrence = seen
            .entry(identity.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        let hash = sha1_smol::Sha1::from(format!("{identity}\0{occurrence}"));
        (finding, hash.digest().to_string())
    })
}
