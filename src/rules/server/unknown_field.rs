//! Reports a key that the kind's schema does not have, and suggests what was meant.

use crate::model::{Releases, Software, newest_keda};
use crate::rules::prelude::*;
use crate::rules::shared::release_scope::for_releases;
use crate::schema::{Fault, Hint, Problem, is_native};

pub static RULE: Rule = Rule {
    id: "unknown-field",
    severity: Error,
    summary: "A key is not in the kind's schema",
    why: "kubectl asks for strict validation, so the API server refuses the object. With other \
          clients the field is dropped, and the setting silently has no effect. A top-level `sops` \
          block is not reported. The fields are those of the release in `--kubernetes-version` or \
          `--keda-version`. If that is newer than any that vpalint knows, an unknown field is only \
          a warning, unless it is a near miss of a known one. A field that the API server knows, \
          and drops because its feature gate is off by default, is info.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
-    controlledResources: [memory]
+    containerPolicies:
+      - containerName: "*"
+        controlledResources: [memory]"#,
    ],
    checks: &[
        Check::Schema(Claim::Problem, check),
        Check::Schema(Claim::Problem, check_dropped),
    ],
};

/// The most fields that the help lists. A longer list would be no help.
const MOST_LISTED: usize = 12;

fn check(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let Problem::UnknownField(hint) = &fault.problem else {
        return None;
    };
    let key = fault.field();
    let draft = Draft::at_key(
        &fault.node,
        format!("{} has no field `{key}` here", subject.object.kind_name()),
    )
    .refused_by(ApiServer);
    if let Some(scope) = fault.scope {
        return for_releases(draft, scope, subject.cluster);
    }
    let draft = match hint {
        _ if is_left_by_earlier_object(subject, fault) => {
            draft.help("it belongs to the object above this one; put `---` between the two")
        }
        Hint::Typo(meant) if fault.implied.is_empty() => draft.help(format!(
            "did you mean `{meant}`? That is set already, so merge the two"
        )),
        Hint::Typo(meant) => {
            let parent = subject
                .object
                .node
                .descend(&fault.path[..fault.path.len() - 1]);
            let repair = parent
                .filter(|_| meant.eq_ignore_ascii_case(key))
                .map(|parent| Repair::rename(subject.store, parent, &fault.node, meant));
            draft
                .help(format!("did you mean `{meant}`?"))
                .repair(repair)
        }
        Hint::Indent { parent, keys } => {
            let them = if keys.len() > 1 {
                listed(keys, "and")
            } else {
                "it".into()
            };
            draft
                .related_to(parent, "this is empty")
                .help(format!("indent {them} under `{}`", parent.key))
        }
        Hint::Advice(advice) => draft.help(advice),
        Hint::Among(known) if (1..=MOST_LISTED).contains(&known.len()) => draft.help(format!(
            "remove it; the fields here are {}",
            listed(known, "and")
        )),
        Hint::Among(_) => draft.help("remove it"),
    };
    let is_near_miss = matches!(hint, Hint::Typo(_) | Hint::Indent { .. });
    if fault.is_bundled
        && !is_near_miss
        && let Some((owner, newest)) = outgrown_release(subject)
    {
        let help = format!(
            "{} (the schema is that of {owner} {newest}, and a later release may have added the field)",
            draft.help
        );
        return Some(draft.severity(Warning).help(help));
    }
    Some(draft)
}

/// Tells whether the key is all that remains of an earlier object, which this one has overwritten
/// for lack of a `---`.
fn is_left_by_earlier_object(subject: &Subject, fault: &Fault) -> bool {
    let key = fault.node.key_span;
    let Some(kind) = subject.object.node.entry("kind") else {
        return false;
    };
    if fault.path.len() != 1 || subject.object.is_from_chart || key.file != kind.key_span.file {
        return false;
    }
    let repeated_keys = &subject.store.file(key.file).parsed().repeated_keys;
    key.start < kind.key_span.start
        && repeated_keys
            .iter()
            .any(|(_, repeat)| *repeat == kind.key_span)
}

/// Gives the newest release that the object's bundled schema describes, if the cluster runs a later
/// one.
fn outgrown_release(subject: &Subject) -> Option<(Software, Version)> {
    let object = subject.object;
    let (owner, running, newest) = if is_native(object.api_version()) {
        let newest = Software::Kubernetes.release(Releases::KNOWN.last);
        (Software::Kubernetes, subject.cluster.kubernetes?, newest)
    } else if object.group().ends_with("keda.sh") {
        (Software::Keda, subject.cluster.keda?, newest_keda())
    } else {
        return None;
    };
    (running > newest).then_some((owner, newest))
}

/// Reports a field that has no effect under the default feature gates. It is only info, because
/// nothing tells vpalint which gates the cluster turns on.
fn check_dropped(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let Problem::Dropped { gate, off_through } = &fault.problem else {
        return None;
    };
    let message = format!(
        "Kubernetes {} drops `{}` unless the feature gate {gate} is on",
        subject.cluster.kubernetes_releases(),
        fault.field()
    );
    let help = if *off_through < Releases::KNOWN.last {
        format!("turn the gate on, or upgrade to 1.{}", off_through + 1)
    } else {
        "turn the gate on, or remove the field".into()
    };
    let draft = Draft::at_key(&fault.node, message).help(help);
    Some(draft.severity(Info).keeps_value())
}
