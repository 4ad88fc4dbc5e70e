//! Words a finding about something that only some releases of Kubernetes or KEDA take.

use crate::model::{Cluster, Releases, Software, newest_keda};
use crate::rules::prelude::*;
use crate::schema::{ReleaseCause, ReleaseScope};

/// Makes the finding about a schema fault name the releases in which it holds, and grades it by
/// those that the cluster may run.
pub fn for_releases(draft: Draft, scope: ReleaseScope, cluster: &Cluster) -> Option<Draft> {
    let ReleaseScope {
        owner,
        cause,
        releases,
    } = scope;
    match (cause, owner) {
        (ReleaseCause::ExistsIn, _) => {
            let draft = draft.help(availability(owner, releases));
            lacking_in_cluster(draft, owner, releases, cluster)
        }
        (ReleaseCause::HoldsIn, Software::Kubernetes) => draft.only_in(releases, cluster),
        (ReleaseCause::HoldsIn, _) => match cluster.keda {
            Some(installed) if installed < owner.release(releases.first) => {
                let message = format!(
                    "{}; KEDA {installed} accepts it, and {} will not",
                    draft.message,
                    owner.release(releases.first)
                );
                let draft = Draft { message, ..draft };
                Some(draft.severity(Warning).discards_value())
            }
            _ => Some(draft),
        },
    }
}

/// Limits a finding to the cluster's releases that lack what only `releases` of `owner` have. Gives
/// `None` if none lacks it.
pub fn lacking_in_cluster(
    draft: Draft,
    owner: Software,
    releases: Releases,
    cluster: &Cluster,
) -> Option<Draft> {
    let running = match owner {
        Software::Keda => cluster.keda.unwrap_or_else(newest_keda),
        _ => match cluster.kubernetes {
            Some(stated) => stated,
            None => return draft.only_outside(releases, cluster),
        },
    };
    if (owner.release(releases.first)..=owner.release(releases.last)).contains(&running) {
        return None;
    }
    let message = format!("{} (on {owner} {running})", draft.message);
    Some(Draft { message, ..draft })
}

/// Says which releases have something, as the help of a finding about its use in another.
pub fn availability(owner: Software, releases: Releases) -> String {
    let first = owner.release(releases.first);
    let last = owner.release(releases.last);
    if releases.last == u32::MAX {
        format!("it needs {owner} {first} or later")
    } else if releases.first == 0 {
        format!("replace it; {owner} {last} was the last release to have it")
    } else if first == last {
        format!("replace it; only {owner} {first} has it")
    } else {
        format!("replace it; only {owner} {first} to {last} have it")
    }
}
