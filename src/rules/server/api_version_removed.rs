//! Reports an `apiVersion` under which the cluster does not serve the object's kind.

use crate::model::{ApiLifetime, Releases, Software, group_of, served_kinds};
use crate::rules::prelude::*;
use crate::rules::shared::release_scope::{availability, lacking_in_cluster};
use crate::schema::{KindMistake, Lookup, current_version, kind_mistake, removed_in};

pub static RULE: Rule = Rule {
    id: "api-version-removed",
    severity: Error,
    summary: "The cluster does not serve the kind under this `apiVersion`",
    why: "VPA 1.3 stopped serving v1beta2, Kubernetes 1.25 and 1.26 stopped serving the two HPA \
          betas, and Karpenter 1.1 stopped serving its v1beta1. If the configured release is old \
          enough to serve the version, this is a warning. A kind of the same name in another \
          vendor's API group counts as a different kind. When every kind is validated, the rule \
          also covers the other kinds of Kubernetes: a version that the release in \
          `--kubernetes-version` has removed, does not have yet, or leaves off by default.",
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
        Check::Identity(check_lifetime),
        Check::Lookup(check_versions_of_crd),
        Check::Lookup(check_never_served),
        Check::Lookup(check_opt_in),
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
    let repair = is_vpa_beta.then(|| Repair::respell(subject.store, node, &current));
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

/// Reports a version that the cluster's release of Kubernetes or KEDA has removed, or does not have
/// yet.
fn check_lifetime(subject: &Subject, out: &mut Drafts) {
    if subject.is_validated() && !subject.has_crd {
        out.extend(outside_lifetime(subject));
    }
}

fn outside_lifetime(subject: &Subject) -> Option<Draft> {
    let object = subject.object;
    let written = object.api_version();
    let kind = object.kind_name();
    let lifetime = ApiLifetime::of(written, kind)?;
    let node = object.node.get("apiVersion")?;
    let releases = lifetime.releases();
    let running = subject.cluster.kubernetes_releases();
    let draft = match lifetime.software {
        // `check` reports the old versions of these kinds.
        _ if object.kind.is_validated() && lifetime.removed_in().is_some() => return None,
        Software::Vpa | Software::Karpenter => return None,
        Software::Kubernetes if running.first > releases.last => {
            let release = lifetime.removing_release()?;
            let help = match current_version(kind, written) {
                Some(current) => format!("use `{current}`, whose fields may differ"),
                None if kind == "PodSecurityPolicy" => {
                    "remove it, and label the namespace for Pod Security Admission instead".into()
                }
                None => "remove it".into(),
            };
            let message = format!("{written} {kind} is not served from {release} on");
            Draft::at(node, message).help(help)
        }
        // `check_opt_in` reports this, which says more than that some releases lack it.
        Software::Kubernetes if lifetime.is_opt_in && running.last >= releases.first => {
            return None;
        }
        Software::Kubernetes if releases.covers(running) => return None,
        owner @ (Software::Kubernetes | Software::Keda) => {
            let mut help = availability(owner, Releases::since(releases.first));
            if let Some(older) = served_version(subject).filter(|older| *older != written) {
                help += &format!("; until then use `{older}`, whose fields may differ");
            }
            let draft = Draft::at(node, format!("{written} {kind} is not served yet")).help(help);
            lacking_in_cluster(draft, owner, releases, subject.cluster)?
        }
    };
    Some(draft.refused_by(ApiServer).keeps_value())
}

/// Finds a version of the object's group that serves its kind in every release that the cluster may
/// run.
fn served_version(subject: &Subject) -> Option<&'static str> {
    let object = subject.object;
    served_kinds(subject.cluster.kubernetes_releases())
        .filter(|served| served.kind == object.kind_name())
        .map(|served| served.api_version)
        .filter(|version| group_of(version) == object.group())
        .last()
}

/// Reports an alpha or a beta version that the API server serves only if it is told to. A schema
/// for it under `--schema-location` says that it is.
fn check_opt_in(subject: &Subject, lookup: &Lookup) -> Option<Draft> {
    let object = subject.object;
    let written = object.api_version();
    let kind = object.kind_name();
    let lifetime = ApiLifetime::of(written, kind).filter(|lifetime| lifetime.is_opt_in)?;
    let cluster = subject.cluster;
    cluster
        .kubernetes_releases()
        .shared_with(lifetime.releases())?;
    let may_skip = subject.config.ignore_missing_schemas;
    if !matches!(lookup, Lookup::Missing) || (may_skip && cluster.kubernetes.is_none()) {
        return None;
    }
    let if_enabled = format!("give its schema with `--schema-location`, or add `--skip {kind}`");
    let help = match served_version(subject) {
        Some(served) => {
            format!("use `{served}`; if the cluster turns this version on, {if_enabled}")
        }
        None => format!("if the cluster turns it on, {if_enabled}"),
    };
    let message = format!(
        "{written} {kind} is not served unless the API server's `--runtime-config` turns it on"
    );
    let draft = Draft::at(object.node.get("apiVersion")?, message)
        .help(help)
        .severity_if(may_skip, Warning)
        .keeps_value();
    // As with a feature gate, stating the release makes its defaults count as known.
    Some(match cluster.kubernetes {
        Some(_) => draft.refused_by(ApiServer),
        None => draft,
    })
}

/// Reports a built-in kind under a version in which it is not known ever to have been served.
fn check_never_served(subject: &Subject, lookup: &Lookup) -> Option<Draft> {
    let object = subject.object;
    if !matches!(lookup, Lookup::Missing)
        || subject.cluster.is_past_known_releases()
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
