//! Lists the APIs that templates see in `.Capabilities.APIVersions`.
//!
//! They are those that the cluster's release of Kubernetes serves by default, with those of the VPA
//! and KEDA added.

use super::release::Release;
use crate::config::Version;
use crate::model::{Releases, SERVED_APIS, served_kinds};

/// The release that a chart is rendered for if nothing states one.
pub const ASSUMED_KUBERNETES: Version = Version::new(1, Releases::CURRENT.first);

pub fn api_versions(release: &Release) -> Vec<&str> {
    if release.stated_api_versions.is_empty() {
        return served_by(release.kubernetes);
    }
    // Helm's own list has the groups of Kubernetes itself, and no kinds.
    let is_built_in = |api: &&str| {
        !api.contains(char::is_uppercase)
            && !api.starts_with("autoscaling.k8s.io/")
            && !api.contains("keda.sh/")
    };
    let stated = release.stated_api_versions.iter().map(String::as_str);
    let mut listed: Vec<&str> = SERVED_APIS.lines().filter(is_built_in).collect();
    listed.extend(stated);
    listed
}

fn served_by(kubernetes: Option<Version>) -> Vec<&'static str> {
    let release = Releases::of_kubernetes(kubernetes.unwrap_or(ASSUMED_KUBERNETES));
    let mut listed = Vec::new();
    let mut last_version = "";
    for served in served_kinds(release) {
        if served.api_version != last_version {
            last_version = served.api_version;
            listed.push(served.api_version);
        }
        listed.push(served.with_kind.as_str());
    }
    listed
}
