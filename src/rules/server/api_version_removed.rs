//! Reports an `apiVersion` under which the cluster does not serve the object's kind.

use crate::model::ApiLifetime;
use crate::rules::prelude::*;
use crate::schema::{KindMistake, Lookup, current_version, kind_mistake, removed_in};

pub static RULE: Rule = Rule {
    id: "api-version-removed",
    severity: Error,
    summary: "The cluster does not serve the kind under this `apiVersion`",
    why: "VPA 1.3 stopped serving v1beta2, Kubernetes 1.25 and 1.26 stopped serving the two HPA \
          betas, and Karpenter 1.1 stopped serving its v1beta1. If the configured release is old \
          enough to serve the version, this is a warning. A kind of the same name in another \
          vendor's API group counts as a different kind. When every kind is validated, the rule \
          also covers the other kinds of Kubernetes, but does not report those if the release in \
          `--kubernetes-version` still serves them.",
    example: &[r#"
-apiVersion: autoscaling.k8s.io/v1beta2
+apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
   targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
   updatePolicy: {updateMode: "Off"}"#],
    checks: &[
        Check::Identity(check),
        Check::Identity(check_built_in_kind),
        Check::Lookup(check_versions_of_crd),
        Check::Lookup(check_never_served),
    ],
};

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let Some(node) = object.node.get("apiVersion") else {
        return;
    };
    let Some(written) = node.as_str().filter(|text| !text.is_empty()) else {
        return;
    };
    let current = match object.kind {
        Kind::NodePool | Kind::NodeClaim | Kind::NodeClass
            if object.version() == "v1beta1" && !subject.has_crd =>
        {
            format!("{}/v1", object.group())
        }
        Kind::Hpa if written == "autoscaling/v1" => return,
        kind if kind.is_validated() => match object.near_miss() {
            Some(meant) if !meant.is_misspelt_in(written) => meant.api_version.into(),
            _ => return,
        },
        _ => return,
    };
    let is_vpa_beta = written == "autoscaling.k8s.io/v1beta2"
        && matches!(object.kind, Kind::Vpa | Kind::VpaCheckpoint);
    // The kind may be written in the wrong case, which another rule reports.
    let kind = object
        .kind
        .known()
        .map_or(object.kind_name(), |known| known.name);
    let lifetime = match object.kind {
        Kind::NodePool | Kind::NodeClaim | Kind::NodeClass => {
            ApiLifetime::of("karpenter.sh/v1beta1", "NodePool")
        }
        _ => ApiLifetime::of(written, kind),
    };
    let removed_in = lifetime.and_then(ApiLifetime::removing_release);
    let is_served = subject.cluster.still_serves(written, kind);
    let message = match &removed_in {
        None => format!("{} is not served as {written}", object.kind_name()),
        Some(release) => format!(
            "{written} {} is not served from {release} on",
            object.kind_name()
        ),
    };
    let caveat = if is_vpa_beta || written == "autoscaling/v2beta2" || removed_in.is_none() {
        ""
    } else {
        ", whose fields differ"
    };
    let repair = Repair::respell(subject.store, node, &current).filter(|_| is_vpa_beta);
    let draft = Draft::at(node, message)
        .help(format!("use `{current}`{caveat}"))
        .repair(repair);
    out.push(
        draft
            .refused_by(ApiServer)
            .severity_if(is_served, Warning)
            .keeps_value(),
    );
}

/// Reports a version of a built-in kind that Kubernetes has removed.
fn check_built_in_kind(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let is_gone = |release: &Version| {
        subject
            .cluster
            .kubernetes
            .is_none_or(|running| running >= *release)
    };
    let Some(release) = removed_in(object)
        .filter(is_gone)
        .filter(|_| subject.is_validated())
    else {
        return;
    };
    let Some(node) = object.node.get("apiVersion") else {
        return;
    };
    let written = object.api_version();
    let kind = object.kind_name();
    let help = match current_version(kind, written) {
        Some(current) => format!("use `{current}`, whose fields may differ"),
        None => "remove it, and label the namespace for Pod Security Admission instead".into(),
    };
    let draft = Draft::at(
        node,
        format!("{written} {kind} is not served from Kubernetes {release} on"),
    );
    out.push(draft.help(help).refused_by(ApiServer).keeps_value());
}

/// Reports a built-in kind under a version in which it is not known ever to have been served.
fn check_never_served(subject: &Subject, lookup: &Lookup) -> Option<Draft> {
    let object = subject.object;
    if !matches!(lookup, Lookup::Missing)
        || subject.is_newer_than_bundled_schemas()
        || removed_in(object).is_some()
    {
        return None;
    }
    let KindMistake::Version(current) = kind_mistake(object)? else {
        return None;
    };
    let message = format!(
        "{} is not served as {}",
        object.kind_name(),
        object.api_version()
    );
    let draft = Draft::at(object.node.get("apiVersion")?, message).help(format!("use `{current}`"));
    Some(draft.refused_by(ApiServer).keeps_value())
}

/// Reports a version that the kind's CRD does not serve.
fn check_versions_of_crd(subject: &Subject, lookup: &Lookup) -> Option<Draft> {
    let Lookup::NotServed(served) = lookup else {
        return None;
    };
    let object = subject.object;
    let message = format!(
        "the CRD of {} does not serve {}",
        object.kind_name(),
        object.api_version()
    );
    let help = if served.is_empty() {
        "set `served: true` in the CRD".into()
    } else {
        format!("use {}", listed(served, "or"))
    };
    Some(
        Draft::at(object.node.get("apiVersion")?, message)
            .help(help)
            .refused_by(ApiServer)
            .keeps_value(),
    )
}
