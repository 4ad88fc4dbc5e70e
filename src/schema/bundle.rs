//! Looks up the schemas that are bundled in the binary. A schema stays unparsed text until an
//! object of its kind is checked.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::config::Version;
use crate::model::{NEWEST_VPA, group_of};

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/schemas.rs"));

/// Gives the directory and the name of a kind's file, as in `apps/deployment_v1.json`. As in
/// kubeconform, the core group's directory is its version.
pub fn file_name(api_version: &str, kind: &str) -> (String, String) {
    let (directory, version) = api_version
        .split_once('/')
        .unwrap_or((api_version, api_version));
    (
        directory.into(),
        format!("{}_{version}.json", kind.to_lowercase()),
    )
}

fn file(path: &str) -> Option<&'static str> {
    FILES
        .binary_search_by_key(&path, |(name, _)| name)
        .ok()
        .map(|index| FILES[index].1)
}

/// Finds the text of a kind's schema. A schema that a later VPA release changed lies in
/// `until-<its last release>/`.
pub fn find(api_version: &str, kind: &str, vpa: Version) -> Option<&'static str> {
    let (directory, name) = file_name(api_version, kind);
    let mut older = (vpa.minor..NEWEST_VPA.minor)
        .filter_map(|minor| file(&format!("{directory}/until-1.{minor}/{name}")));
    older
        .next()
        .or_else(|| file(&format!("{directory}/{name}")))
}

/// Lists every `apiVersion` under which a kind is bundled.
pub fn bundled_versions(kind: &str) -> Vec<String> {
    let prefix = format!("{}_", kind.to_lowercase());
    let api_version = |path: &str| {
        let (directory, name) = path.split_once('/')?;
        let version = name.strip_prefix(&prefix)?.strip_suffix(".json")?;
        Some(if directory == version {
            version.into()
        } else {
            format!("{directory}/{version}")
        })
    };
    FILES
        .iter()
        .filter_map(|(path, _)| api_version(path))
        .collect()
}

static BUNDLED_GROUPS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let groups = FILES.iter().filter_map(|(path, _)| path.split('/').next());
    groups.collect()
});

/// Tells whether the group's kinds are defined by Go code in the API server, and not by CRDs.
pub fn is_native(api_version: &str) -> bool {
    let group = group_of(api_version);
    !group.contains('.')
        || (!matches!(
            group,
            "autoscaling.k8s.io"
                | "keda.sh"
                | "eventing.keda.sh"
                | "karpenter.sh"
                | "karpenter.k8s.aws"
        ) && BUNDLED_GROUPS.contains(group))
}
