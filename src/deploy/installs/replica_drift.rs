//! Works out whether Flux or Argo CD resets a `spec.replicas` that a scaler has changed.

use crate::deploy::lookup::Search;
use crate::deploy::units::Applier;
use crate::go::GoPattern;
use crate::go::glob::Glob;
use crate::model::{Kind, Object, Selector};
use crate::yaml::{Node, is_placeholder};

/// Parts of the keys of the labels and annotations that Flux and Helm add when they apply an
/// object.
const ADDED_METADATA: [&str; 3] = ["toolkit.fluxcd.io/", "meta.helm.sh/", "/managed-by"];

/// What an applier does about a `spec.replicas` that a scaler has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReplicaDrift {
    /// The applier sets the count back to the one in the manifest.
    Corrected,
    /// Flux's drift detection is off for the workload, so only a Helm upgrade sets the count back.
    ResetByUpgrade,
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
            Kind::HelmRelease if !corrects_drift(spec, workload) => ReplicaDrift::ResetByUpgrade,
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

/// Tells whether a label or an annotation with this key has one of the values, or may have.
fn is_marked(workload: &Object, key: &str, values: &[&str]) -> bool {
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
}

/// Tells whether a label or an annotation has Flux leave the workload alone once it exists.
fn is_applied_once(workload: &Object) -> bool {
    is_marked(
        workload,
        "kustomize.toolkit.fluxcd.io/ssa",
        &["ifnotpresent", "ignore"],
    ) || is_marked(
        workload,
        "kustomize.toolkit.fluxcd.io/reconcile",
        &["disabled"],
    )
}

/// Tells whether a HelmRelease undoes changes to the workload between upgrades. In the mode `warn`
/// it only reports them.
fn corrects_drift(spec: &Node, workload: &Object) -> bool {
    spec.str_at("driftDetection.mode") == Some("enabled")
        && !is_marked(
            workload,
            "helm.toolkit.fluxcd.io/driftDetection",
            &["disabled"],
        )
}

fn covers_replicas(pointer: &Node) -> bool {
    pointer
        .as_str()
        .is_none_or(|text| matches!(text, "/spec/replicas" | "/spec" | ""))
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '-'
}

/// Nearly all patterns are plain names, which need no compiling.
fn is_literal(pattern: &str) -> bool {
    pattern.chars().all(is_plain)
}

/// Gives text with which every match of a regular expression starts. It rules most names out.
fn literal_start(pattern: &str) -> &str {
    if pattern.contains('|') {
        return "";
    }
    let rest = pattern.trim_start_matches(is_plain);
    // What follows may make the last letter optional.
    &pattern[..(pattern.len() - rest.len()).saturating_sub(1)]
}

/// Tells whether one of Flux's `ignore` rules covers the workload's replica count, or may do so.
fn flux_ignores_replicas(rule: &Node, workload: &Object) -> bool {
    let target = rule.get("target");
    let condition = |key: &str| target?.str_at(key).filter(|text| !text.is_empty());
    let matches = |key: &str, actual: Option<&str>| {
        condition(key).zip(actual).is_none_or(|(pattern, actual)| {
            let fits_expression = || {
                GoPattern::of(&format!("^(?:{pattern})$"))
                    .is_ok_and(|regex| regex.is_match(actual) != Some(false))
            };
            let fits = match is_literal(pattern) {
                true => pattern == actual,
                false => actual.starts_with(literal_start(pattern)) && fits_expression(),
            };
            fits || is_placeholder(actual)
        })
    };
    let selects = |key: &str, path: &str| {
        let map = workload.node.at(path);
        let is_decided = |text: &&str| {
            !map.is_some_and(Node::holds_unknown)
                && !ADDED_METADATA.iter().any(|added| text.contains(added))
        };
        let selector = condition(key).filter(is_decided).and_then(Selector::parse);
        selector.is_none_or(|selector| selector.matches(map))
    };
    // The name comes first, since it tells most rules apart.
    matches("name", Some(workload.name()))
        && rule.items_at("paths").iter().any(covers_replicas)
        && matches("group", Some(workload.group()))
        && matches("version", Some(workload.version()))
        && matches("kind", Some(workload.kind_name()))
        && matches("namespace", workload.namespace())
        && selects("labelSelector", "metadata.labels")
        && selects("annotationSelector", "metadata.annotations")
}

/// Tells whether an entry of `ignoreDifferences` covers the workload's replica count. An entry
/// without a `group` is for the core group only.
fn argo_ignores_replicas(entry: &Node, workload: &Object) -> bool {
    let matches = |key: &str, actual: &str| match entry.get(key).map(Node::as_str) {
        None => actual.is_empty(),
        Some(None | Some("*")) => true,
        Some(Some(text)) if is_literal(text) => text == actual,
        Some(Some(glob)) => Glob::new(glob, None).is_ok_and(|parsed| parsed.is_match(actual)),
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
