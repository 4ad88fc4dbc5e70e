//! Who applies a workload, and whether it then leaves the replica count alone.

use super::{Search, Unit, UnitKind};
use crate::model::{GoPattern, Kind, Object, Store};
use crate::yaml::Node;

/// The start of the keys of `argocd-cm` that change how Argo CD compares objects.
const CUSTOMIZATIONS: &str = "resource.customizations";

/// The Flux or Argo CD object that applies a unit again and again.
#[derive(Clone, Copy)]
pub struct Applier<'a>(pub &'a Object);

/// What an applier does about a `spec.replicas` that a scaler has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReplicaDrift {
    Corrected,
    /// It is no reason to apply, and an apply for another reason still resets it.
    Overlooked,
    Kept,
    /// It has too many rules on what to ignore.
    NotSearched,
}

impl<'a> Applier<'a> {
    pub fn of(unit: &'a Unit) -> Option<Applier<'a>> {
        match &unit.kind {
            UnitKind::GitOps(source) => Some(Applier(&source.declared_by)),
            UnitKind::Release(release) => release.declared_by.as_ref().map(Applier),
            _ => None,
        }
    }

    pub fn is_argo(&self) -> bool {
        matches!(self.0.kind, Kind::ArgoApplication | Kind::ArgoApplicationSet)
    }

    pub fn tool(&self) -> &'static str {
        if self.is_argo() { "Argo CD" } else { "Flux" }
    }

    /// `is_ignored_everywhere` tells whether Argo CD's own settings ignore replica counts.
    pub fn replica_drift(&self, workload: &Object, is_ignored_everywhere: impl Fn() -> bool) -> ReplicaDrift {
        let root = &self.0.node;
        let spec = root.at("spec.template.spec").or(root.get("spec")).unwrap_or(root);
        let rules = spec.items_at(match self.0.kind {
            Kind::HelmRelease => "driftDetection.ignore",
            Kind::FluxKustomization => "ignore",
            _ => "ignoreDifferences",
        });
        let flux_ignores = || rules.iter().any(|rule| flux_ignores_replicas(rule, workload));
        match self.0.kind {
            _ if self.0.uncertain => ReplicaDrift::Kept,
            _ if rules.len() > Search::IgnoreRules.bound() => ReplicaDrift::NotSearched,
            Kind::HelmRelease if flux_ignores() => ReplicaDrift::Overlooked,
            Kind::FluxKustomization if flux_ignores() || is_applied_once(workload) => ReplicaDrift::Kept,
            _ if self.is_argo() => {
                let respects = |it: &Node| it.as_str().is_none_or(|it| it == "RespectIgnoreDifferences=true");
                if !rules.iter().any(|it| argo_ignores_replicas(it, workload)) && !is_ignored_everywhere() {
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

/// Whether `argocd-cm` ignores replica counts. Its text may be a ConfigMap, a patch or a chart's values.
pub(super) fn argo_ignores_replicas_everywhere(store: &Store) -> bool {
    let files = store.files().filter(|file| file.source.text.contains(CUSTOMIZATIONS));
    files.flat_map(|file| &file.content().objects).any(|document| customizes_replicas(&document.node))
}

fn customizes_replicas(node: &Node) -> bool {
    let is_setting = node.key.starts_with(CUSTOMIZATIONS)
        // An operation of a JSON patch names the setting in its path.
        || node.str_at("path").is_some_and(|path| path.contains(CUSTOMIZATIONS))
        // An inline patch or inline values have it as text.
        || node.text().is_some_and(|text| without_comments(text).any(|line| line.contains(CUSTOMIZATIONS) && line.contains(':')));
    if is_setting { names_replicas(node) } else { node.children().iter().any(customizes_replicas) }
}

fn names_replicas(node: &Node) -> bool {
    let names_them = |line: &str| {
        ["/spec/replicas", ".spec.replicas", "kube-controller-manager"].iter().any(|it| line.contains(it))
    };
    node.text().is_some_and(|text| without_comments(text).any(names_them))
        || node.children().iter().any(names_replicas)
}

/// The lines of YAML that a string holds.
fn without_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split('#').next())
}

fn is_applied_once(workload: &Object) -> bool {
    let says = |key: &str, values: &[&str]| {
        let mut maps =
            ["metadata.annotations", "metadata.labels"].into_iter().filter_map(|it| workload.node.at(it));
        maps.any(|map| {
            map.get(key).is_some_and(|it| it.as_str().is_none_or(|it| values.contains(&&*it.to_lowercase())))
        })
    };
    says("kustomize.toolkit.fluxcd.io/ssa", &["ifnotpresent", "ignore"])
        || says("kustomize.toolkit.fluxcd.io/reconcile", &["disabled"])
}

fn covers_replicas(pointer: &Node) -> bool {
    pointer.as_str().is_none_or(|it| matches!(it, "/spec/replicas" | "/spec" | ""))
}

/// Nearly all patterns are plain names, which need no compiling.
fn is_literal(pattern: &str) -> bool {
    pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn flux_ignores_replicas(rule: &Node, workload: &Object) -> bool {
    let matches = |key: &str, actual: &str| {
        let pattern = rule.get("target").and_then(|target| target.str_at(key)).filter(|it| !it.is_empty());
        pattern.is_none_or(|it| match is_literal(it) {
            true => it == actual,
            false => GoPattern::of(&format!("^(?:{it})$")).is_ok_and(|it| it.is_match(actual) != Some(false)),
        })
    };
    rule.items_at("paths").iter().any(covers_replicas)
        && matches("kind", workload.kind_name())
        && matches("name", workload.name())
}

/// An entry without a `group` is for the core group only.
fn argo_ignores_replicas(entry: &Node, workload: &Object) -> bool {
    let matches = |key: &str, actual: &str| match entry.get(key).map(Node::as_str) {
        None => actual.is_empty(),
        Some(None | Some("*")) => true,
        Some(Some(text)) if is_literal(text) => text == actual,
        Some(Some(glob)) => globset::Glob::new(glob).is_ok_and(|it| it.compile_matcher().is_match(actual)),
    };
    let equals = |key: &str, actual: Option<&str>| {
        entry.str_at(key).filter(|it| !it.is_empty()).zip(actual).is_none_or(|(wanted, it)| wanted == it)
    };
    let lists = |key: &str, word: &str| {
        entry.items_at(key).iter().any(|it| it.as_str().is_none_or(|it| it.contains(word)))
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
