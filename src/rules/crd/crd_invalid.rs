//! Repeats the API server's validation of a CustomResourceDefinition.
//!
//! This file checks the group and the names. The submodules check the versions, their schemas and
//! the conversion.

mod cel_rules;
mod conversion;
mod extensions;
mod structural;
mod versions;

use crate::model::{LETTERED_LABEL_SYNTAX, is_dns_subdomain, is_lettered_label};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "crd-invalid",
    severity: Error,
    summary: "The API server refuses the CustomResourceDefinition",
    why: "The API server checks a CRD's names, versions and conversion. It also checks that each \
          schema is structural: every field has a type, defaults are valid, and markers such as \
          `x-kubernetes-list-type` fit the field that they are on. A CEL rule must parse, and may \
          use only the fields that the schema declares and the functions that the Kubernetes \
          release has. vpalint does not estimate a rule's cost, and finds only a few of its type \
          errors.",
    example: &[
        CRD,
        "
             spec:
+              type: object
               properties:
                 replicas: {type: integer}",
    ],
    checks: &[Check::Admission(&[Kind::Crd], check)],
};

const APPROVAL: &str = "api-approved.kubernetes.io";

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let validator = &mut Validator::new(subject, ApiServer, out);
    let Some(spec) = validator.required(&object.node, "spec") else {
        return;
    };
    let [group, scope, names] =
        ["group", "scope", "names"].map(|key| validator.required(spec, key));
    validator.check_syntax(
        group,
        "a domain with a dot",
        |group| is_dns_subdomain(group) && group.contains('.'),
        "use a domain that you own, such as `example.com`",
    );
    validator.among(scope, &["Namespaced", "Cluster"]);
    if let Some(names) = names {
        check_names(names, validator);
    }
    if let Some((plural, group)) = spec.str_at("names.plural").zip(spec.str_at("group")) {
        let wanted = format!("{plural}.{group}");
        validator.check_syntax(
            object.node.at("metadata.name"),
            "the plural and the group",
            |name| name == wanted,
            &format!("write `{wanted}`"),
        );
    }
    if let Some(group) = group.filter(|group| group.as_str().is_some_and(is_protected)) {
        let help = format!(
            "set the annotation `{APPROVAL}` to the URL of the approval, or to a reason that starts with \
             `unapproved`"
        );
        match object.annotation(APPROVAL) {
            None if !validator.is_partial => validator.refuse(
                group,
                "this group is reserved for the Kubernetes project",
                help,
            ),
            approval => validator.check_syntax(
                approval,
                "an approval",
                |text| {
                    text.starts_with("unapproved")
                        || url::Url::parse(text).is_ok_and(|url| url.has_host())
                },
                &help,
            ),
        }
    }
    if let Some(flag) = spec
        .get("preserveUnknownFields")
        .filter(|flag| flag.as_bool() == Some(true))
    {
        validator.refuse(
            flag,
            "`preserveUnknownFields` cannot be true",
            "set `x-kubernetes-preserve-unknown-fields` in the schema",
        );
    }
    if let Some(list) = validator.required(spec, "versions") {
        versions::check(list, validator);
    }
    validator.check_fields(&object.node, |root| {
        conversion::check(root.at("spec.conversion"))
    });
}

/// Tells whether the group is reserved for the Kubernetes project, so that it needs an approval.
fn is_protected(group: &str) -> bool {
    ["k8s.io", "kubernetes.io"].iter().any(|domain| {
        group
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    })
}

fn check_names(names: &Node, validator: &mut Validator) {
    let [plural, kind] = ["plural", "kind"].map(|key| validator.required(names, key));
    let given = |key| names.get(key).filter(|name| name.as_str() != Some(""));
    for name in plural
        .into_iter()
        .chain(given("singular"))
        .chain(names.items_at("shortNames"))
        .chain(names.items_at("categories"))
    {
        validator.check_syntax(
            Some(name),
            "a resource name",
            is_lettered_label,
            LETTERED_LABEL_SYNTAX,
        );
    }
    for name in [kind, given("listKind")] {
        validator.check_syntax(
            name,
            "a kind",
            |kind| is_lettered_label(&kind.to_lowercase()),
            "use letters and digits, starting with a letter",
        );
    }
    if let Some(list_kind) =
        given("listKind").filter(|list_kind| list_kind.as_str() == names.str_at("kind"))
    {
        validator.refuse(
            list_kind,
            "`listKind` may not equal `kind`",
            "remove it, or add `List`",
        );
    }
}
