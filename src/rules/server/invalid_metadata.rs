//! Reports `metadata` that the API server refuses: names, namespaces, labels, annotations,
//! finalizers and owner references.

use crate::model::names::*;
use crate::model::{BuiltIn, KindRole, Releases, has_cluster_prefix};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
use crate::schema::{current_version, is_native};
use crate::suggest::is_typo;
use crate::yaml::is_placeholder;

pub static RULE: Rule = Rule {
    id: "invalid-metadata",
    severity: Error,
    summary: "A name, namespace, label or annotation breaks the API server's syntax",
    why: "No JSON Schema states these rules, and the API server applies them to every object. A label or an \
          annotation must also be a string, so `1.2` and `true` need quotes.",
    example: &[r#"
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
-metadata: {name: Web_VPA}
+metadata: {name: web-vpa}
 spec:
   targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
   updatePolicy: {updateMode: "Off"}"#],
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    if !object.is_manifest()
        || object.is_nested_list()
        || !(subject.is_validated() || subject.is_in_stream())
    {
        return;
    }
    let mut validator = Validator::new(subject, ApiServer, out);
    let Some(metadata) = object.node.get("metadata") else {
        // The config files of kind, Skaffold and Talos also have `apiVersion` and `kind`, but they
        // need no metadata.
        let is_for_cluster = subject.is_in_stream()
            || subject.has_crd
            || object.kind.is_validated()
            || (is_native(object.api_version())
                && current_version(object.kind_name(), "").is_some());
        if is_for_cluster
            && !object
                .node
                .entries()
                .any(|entry| is_typo(&entry.key, "metadata"))
        {
            validator.lacking(
                &object.node,
                "metadata",
                "the object has no name",
                "add `metadata.name`",
            );
        }
        return;
    };
    if !metadata.is_map() {
        return;
    }
    check_name(subject, metadata, &mut validator);
    if !subject.is_validated() {
        return;
    }
    let is_namespace = |namespace: &str| namespace.is_empty() || is_dns_label(namespace);
    let namespace = metadata
        .get("namespace")
        .filter(|_| keeps_namespace(object));
    validator.check_syntax(namespace, "a namespace name", is_namespace, LABEL_SYNTAX);
    check_labels_and_annotations(metadata, &mut validator);
    check_finalizers(metadata, &mut validator);
    check_owners(metadata, &mut validator);
}

/// Tells whether the server reads the object's namespace. It clears that of a cluster-wide object.
fn keeps_namespace(object: &Object) -> bool {
    let is_stack = object.kind.role().is_some_and(KindRole::is_stack);
    !(object.is_cluster_scoped() || is_stack || has_cluster_prefix(object.kind_name()))
}

fn check_labels_and_annotations(metadata: &Node, validator: &mut Validator) {
    for label in metadata.entries_at("labels") {
        check_label_or_annotation(label, "label", &label.key, validator);
        validator.check_syntax(Some(label), "a label value", is_label_value, VALUE_SYNTAX);
    }
    for annotation in metadata.entries_at("annotations") {
        check_label_or_annotation(
            annotation,
            "annotation",
            &annotation.key.to_lowercase(),
            validator,
        );
    }
    let size = |annotations: &Node| {
        annotations
            .entries()
            .map(|annotation| annotation.key.len() + annotation.text().map_or(0, str::len))
            .sum::<usize>()
    };
    if let Some(annotations) = metadata
        .get("annotations")
        .filter(|annotations| size(annotations) > MOST_ANNOTATION_BYTES)
    {
        validator.refuse(
            annotations,
            "the annotations are larger than 256 KiB",
            "shorten them",
        );
    }
}

fn check_finalizers(metadata: &Node, validator: &mut Validator) {
    for finalizer in metadata.items_at("finalizers") {
        validator.check_syntax(
            Some(finalizer),
            "a finalizer name",
            is_qualified_name,
            VALUE_SYNTAX,
        );
    }
    let finalizer = |name| {
        metadata
            .items_at("finalizers")
            .iter()
            .find(|finalizer| finalizer.as_str() == Some(name))
    };
    if let Some(second) = finalizer("orphan").and(finalizer("foregroundDeletion")) {
        validator.refuse(
            second,
            "dependents cannot be both orphaned and deleted first",
            "keep one of the two finalizers",
        );
    }
}

fn check_owners(metadata: &Node, validator: &mut Validator) {
    let owners = metadata.items_at("ownerReferences");
    for owner in owners
        .iter()
        .filter(|owner| owner.is_map() || owner.is_null())
    {
        let has_version = |api_version: &str| {
            api_version.is_empty()
                || (api_version.matches('/').count() < 2 && !api_version.ends_with('/'))
        };
        validator.check_syntax(
            owner.get("apiVersion"),
            "a group and a version",
            has_version,
            "write `group/version`",
        );
        for key in ["apiVersion", "kind", "name", "uid"] {
            validator.required(owner, key);
        }
    }
    if let Some(second) = owners
        .iter()
        .filter(|owner| owner.is_true_at("controller"))
        .nth(1)
    {
        validator.refuse(
            second,
            "only one owner may be the controller",
            "keep `controller: true` on one of them",
        );
    }
}

fn check_name(subject: &Subject, metadata: &Node, validator: &mut Validator) {
    let object = subject.object;
    if metadata.is_blank_at("name") {
        let is_misspelt = metadata
            .entries()
            .any(|entry| entry.key != "name" && is_typo(&entry.key, "name"));
        // `kubectl create` accepts `generateName` in place of a name. That is usual for an object
        // that runs once, such as a Job, but not for a long-lived one.
        let built_in = BuiltIn::of(object.api_version(), object.kind_name())
            .filter(|_| subject.is_validated());
        let is_long_lived =
            object.kind.is_validated() || built_in.is_some_and(|kind| !kind.is_short_lived());
        if (metadata.is_blank_at("generateName") || is_long_lived)
            && !(is_misspelt && subject.is_validated())
        {
            validator.lacking(
                metadata,
                "name",
                "the object has no name",
                "add `metadata.name`; `kubectl apply` cannot use `generateName`",
            );
        }
    }
    if subject.is_validated() {
        let (is_name, help) = name_syntax(subject);
        validator.check_syntax(
            metadata.get("name"),
            "an object name",
            |name| name.is_empty() || is_name(name),
            help,
        );
        let is_prefix = |prefix: &str| prefix.is_empty() || is_name_prefix(prefix, is_name);
        validator.check_syntax(
            metadata.get("generateName"),
            "the start of an object name",
            is_prefix,
            help,
        );
        check_service_name(subject, metadata, validator);
    }
}

/// The releases in which the name of a Service must start with a letter.
const NEEDS_LETTERED_SERVICE: Releases = Releases::through(35);

/// Reports a Service's name that only some of the cluster's possible releases refuse.
fn check_service_name(subject: &Subject, metadata: &Node, validator: &mut Validator) {
    let object = subject.object;
    if object.kind_name() == "Service"
        && object.api_version() == "v1"
        && !NEEDS_LETTERED_SERVICE.covers(subject.cluster.kubernetes_releases())
        && let Some(name) = metadata.get("name")
        && name
            .as_str()
            .is_some_and(|name| is_dns_label(name) && !is_lettered_label(name))
        && let Some(draft) = Draft::at(name, "the name of a Service must start with a letter")
            .help(LETTERED_LABEL_SYNTAX)
            .only_in(NEEDS_LETTERED_SERVICE, subject.cluster)
    {
        validator.push(draft);
    }
}

/// Gives the test that the object's name must pass, and the help for a name that fails it.
fn name_syntax(subject: &Subject) -> (fn(&str) -> bool, &'static str) {
    let object = subject.object;
    let loosest = (is_path_segment as fn(&str) -> bool, "leave out `/` and `%`");
    match object.kind_name() {
        "Service"
            if object.api_version() == "v1"
                && NEEDS_LETTERED_SERVICE.covers(subject.cluster.kubernetes_releases()) =>
        {
            (is_lettered_label, LETTERED_LABEL_SYNTAX)
        }
        "Service" | "Namespace" if object.api_version() == "v1" => (is_dns_label, LABEL_SYNTAX),
        "Event" if object.api_version() == "v1" => loosest,
        "StatefulSet" if object.api_version() == "apps/v1" => (is_dns_label, LABEL_SYNTAX),
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "CertificateSigningRequest"
        | "APIService"
        | "IPAddress"
        | "ClusterTrustBundle"
            if is_native(object.api_version()) =>
        {
            loosest
        }
        _ => (is_dns_subdomain, SUBDOMAIN_SYNTAX),
    }
}

/// Checks that the key is a qualified name and that the value is a string.
fn check_label_or_annotation(node: &Node, what: &str, key: &str, validator: &mut Validator) {
    if !is_qualified_name(key) && !is_placeholder(&node.key) {
        let help = format!("{VALUE_SYNTAX}, after an optional DNS name and `/`");
        validator.push(
            Draft::at_key(node, format!("`{}` is not a valid {what} key", node.key)).help(help),
        );
    } else if node.text().is_none() && !node.unknown {
        let help = node.scalar_text().map_or("write a string".into(), |text| {
            format!("quote it: \"{text}\"")
        });
        let draft = Draft::at(
            node,
            format!(
                "the {what} `{}` must be a string, and this is {}",
                node.key,
                node.type_name()
            ),
        );
        validator.push(draft.help(help).lacking_quotes_if(true));
    }
}
