//! Works out whether Flux or Argo CD resets a `spec.replicas` that a scaler has changed.

use crate::deploy::lookup::Search;
use crate::deploy::units::Applier;
use crate::go::GoPattern;
use crate::model::{Kind, Object};
use crate::yaml::Node;

/// What an applier does about a `spec.replicas` that a scaler has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReplicaDrift {
    /// The applier sets the count back to the one in the manifest.
    Corrected,
    /// A changed count is no reason to apply, but an apply for another reason still resets it.
    Overlooked,
    /// The applier leaves the count alone, or may do so.
    Kept,
    /// The applier has too many rules on what to ignore to search them all.
    NotSearched,
}

impl ReplicaDrift {
    /// `is_ignored_everywhere` tells whether Argo CD's own settings ignore replica counts.
    pub fn of(
        applier: Applier,
        workload: &Object,
        is_ignored_everywhere: impl Fn() -> bool,
    ) -> ReplicaDrift {
        let root = &applier.0.node;
        let spec = root
            .at("spec.template.spec")
            .or(root.get("spec"))
            .unwrap_or(root);
        let rules = spec.items_at(match applier.0.kind {
            Kind::HelmRelease => "driftDetection.ignore",
            Kind::FluxKustomization => "ignore",
            _ => "ignoreDifferences",
        });
        let flux_ignores = || {
            rules
                .iter()
                .any(|rule| flux_ignores_replicas(rule, workload))
        };
        match applier.0.kind {
            _ if applier.0.uncertain => ReplicaDrift::Kept,
            _ if rules.len() > Search::IgnoreRules.bound() => ReplicaDrift::NotSearched,
            Kind::HelmRelease if flux_ignores() => ReplicaDrift::Overlooked,
            Kind::FluxKustomization if flux_ignores() || is_applied_once(workload) => {
                ReplicaDrift::Kept
            }
            _ if applier.is_argo() => {
                let respects = |option: &Node| {
                    option
                        .as_str()
                        .is_none_or(|text| text == "RespectIgnoreDifferences=true")
                };
                if !rules
                    .iter()
                    .any(|rule| argo_ignores_replicas(rule, workload))
                    && !is_ignored_everywhere()
                {
                    ReplicaDrift::Corrected
                } else if spec.items_at("syncPolicy.syncOptions").iter().any(respects) {
                    ReplicaDrift::Kept
                } else {
                    ReplicaDrift::Overlooked
                }
            }
            _ => ReplicaDrift::Corrected,
        }
    }
}

/// Tells whether a label or an annotation has Flux leave the workload alone once it exists.
fn is_applied_once(workload: &Object) -> bool {
    let says = |key: &str, values: &[&str]| {
        let mut maps = ["metadata.annotations", "metadata.labels"]
            .into_iter()
            .filter_map(|path| workload.node.at(path));
        maps.any(|map| {
            map.get(key).is_some_and(|value| {
                value
                    .as_str()
                    .is_none_or(|text| values.contains(&&*text.to_lowercase()))
            })
        })
    };
    says(
        "kustomize.toolkit.fluxcd.io/ssa",
        &["ifnotpresent", "ignore"],
    ) || says("kustomize.toolkit.fluxcd.io/reconcile", &["disabled"])
}

fn covers_replicas(pointer: &Node) -> bool {
    pointer
        .as_str()
        .is_none_or(|text| matches!(text, "/spec/replicas" | "/spec" | ""))
}

/// Nearly all patterns are plain names, which need no compiling.
fn is_literal(pattern: &str) -> bool {
    pattern
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn flux_ignores_replicas(rule: &Node, workload: &Object) -> bool {
    let matches = |key: &str, actual: &str| {
        let pattern = rule
            .get("target")
            .and_then(|target| target.str_at(key))
            .filter(|written| !written.is_empty());
        pattern.is_none_or(|written| {
            if is_literal(written) {
                return written == actual;
            }
            GoPattern::of(&format!("^(?:{written})$"))
                .is_ok_and(|regex| regex.is_match(actual) != Some(false))
        })
    };
    rule.items_at("paths").iter().any(covers_replicas)
        && matches("kind", workload.kind_name())
        && matches("name", workload.name())
}

/// Tells whether an entry of `ignoreDifferences` covers the workload's replica count. An entry
/// without a `group` is for the core group only.
fn argo_ignores_replicas(entry: &Node, workload: &Object) -> bool {
    let matches = |key: &str, actual: &str| match entry.get(key).map(Node::as_str) {
        None => actual.is_empty(),
        Some(None | Some("*")) => true,
        Some(Some(text)) if is_literal(text) => text == actual,
        Some(Some(glob)) => {
            globset::Glob::new(glob).is_ok_and(|parsed| parsed.compile_matcher().is_match(actual))
        }
    };
    let equals = |key: &str, actual: Option<&str>| {
        entry
            .str_at(key)
            .filter(|wanted| !wanted.is_empty())
            .zip(actual)
            .is_none_or(|(wanted, found)| wanted == found)
    };
    let lists = |key: &str, word: &str| {
        entry
            .items_at(key)
            .iter()
            .any(|item| item.as_str().is_none_or(|text| text.contains(word)))
    };
    let covers = entry.items_at("jsonPointers").iter().any(covers_replicas)
        || lists("jqPathExpressions", "replicas")
        || lists("managedFieldsManagers", "kube-controller-manager");
    equals("name", workload.name_node().as_str())
        && equals("namespace", workload.namespace())
        && covers
        && matches("group", workload.group())
        && matches("kind", workload.kind_name())
}
