use crate::model::is_built_in_group;
use crate::model::names::*;
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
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

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    if !object.is_manifest() || object.is_nested_list() || !(subject.is_validated() || subject.is_in_stream())
    {
        return;
    }
    let mut validator = Validator::new(subject, ApiServer, out);
    let Some(metadata) = object.node.get("metadata") else {
        if !object.node.entries().any(|it| crate::suggest::is_typo(&it.key, "metadata")) {
            validator.lacking(&object.node, "metadata", "the object has no name", "add `metadata.name`");
        }
        return;
    };
    if !metadata.is_map() {
        return;
    }
    name(subject, metadata, &mut validator);
    if !subject.is_validated() {
        return;
    }
    let is_namespace = |it: &str| it.is_empty() || is_dns_label(it);
    let namespace = metadata.get("namespace").filter(|_| {
        object.kind.is_autoscaler()
            || !(object.is_cluster_scoped() || object.kind_name().starts_with("Cluster"))
    });
    validator.shaped(namespace, "a namespace name", is_namespace, LABEL_SYNTAX);
    for label in metadata.entries_at("labels") {
        entry(label, "label", &label.key, &mut validator);
        validator.shaped(Some(label), "a label value", is_label_value, VALUE_SYNTAX);
    }
    for annotation in metadata.entries_at("annotations") {
        entry(annotation, "annotation", &annotation.key.to_lowercase(), &mut validator);
    }
    let size = |annotations: &Node| {
        annotations.entries().map(|it| it.key.len() + it.text().map_or(0, str::len)).sum::<usize>()
    };
    if let Some(annotations) = metadata.get("annotations").filter(|it| size(it) > MOST_ANNOTATION_BYTES) {
        validator.refuse(annotations, "the annotations are larger than 256 KiB", "shorten them");
    }
    for finalizer in metadata.items_at("finalizers") {
        validator.shaped(Some(finalizer), "a finalizer name", is_qualified_name, VALUE_SYNTAX);
    }
    let owners = metadata.items_at("ownerReferences");
    for owner in owners.iter().filter(|owner| owner.is_map()) {
        ["apiVersion", "kind", "name", "uid"].iter().for_each(|key| _ = validator.required(owner, key));
    }
    if let Some(second) = owners.iter().filter(|owner| owner.is_true_at("controller")).nth(1) {
        validator.refuse(
            second,
            "only one owner may be the controller",
            "keep `controller: true` on one of them",
        );
    }
}

fn name(subject: &Subject, metadata: &Node, validator: &mut Validator) {
    let object = subject.object;
    if metadata.is_blank_at("name") {
        let is_misspelt =
            metadata.entries().any(|it| it.key != "name" && crate::suggest::is_typo(&it.key, "name"));
        // `kubectl create` takes a generated name, which no autoscaler is applied with.
        if (metadata.is_blank_at("generateName") || object.kind.is_validated())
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
    // Built-in kinds each have a syntax of their own, and this one is common to all.
    if object.kind.is_validated()
        || (subject.is_validated() && !is_built_in_group(object.group()))
        || subject.has_crd
    {
        validator.shaped(
            metadata.get("name"),
            "an object name",
            |it| it.is_empty() || is_dns_subdomain(it),
            SUBDOMAIN_SYNTAX,
        );
        let is_prefix = |it: &str| {
            it.is_empty()
                || is_dns_subdomain(&it.strip_suffix('-').map_or(it.into(), |stem| format!("{stem}a")))
        };
        validator.shaped(
            metadata.get("generateName"),
            "the start of an object name",
            is_prefix,
            SUBDOMAIN_SYNTAX,
        );
    } else if subject.is_validated() {
        validator.shaped(metadata.get("name"), "an object name", is_path_segment, "leave out `/` and `%`");
    }
}

fn entry(node: &Node, what: &str, key: &str, validator: &mut Validator) {
    if !is_qualified_name(key) && !is_placeholder(&node.key) {
        let help = format!("{VALUE_SYNTAX}, after an optional DNS name and `/`");
        validator.push(Draft::at_key(node, format!("`{}` is not a valid {what} key", node.key)).help(help));
    } else if node.text().is_none() && !node.unknown {
        let help = node.scalar_text().map_or("write a string".into(), |text| format!("quote it: \"{text}\""));
        let draft = Draft::at(
            node,
            format!("the {what} `{}` must be a string, and this is {}", node.key, node.type_name()),
        );
        validator.push(draft.help(help).lacking_quotes_if(true));
    }
}
