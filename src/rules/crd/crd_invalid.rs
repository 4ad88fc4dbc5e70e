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
    why: "It checks the names, the versions and the conversion, and that each schema is structural: every \
          field has a type, defaults are valid, and list and map markers fit. The types and the estimated \
          cost of CEL rules are not checked here.",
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
    let (object, validator) = (subject.object, &mut Validator::new(subject, ApiServer, out));
    let Some(spec) = validator.required(&object.node, "spec") else {
        return;
    };
    let [group, scope, names] =
        ["group", "scope", "names"].map(|key| validator.required(spec, key));
    validator.shaped(
        group,
        "a domain with a dot",
        |it| is_dns_subdomain(it) && it.contains('.'),
        "use a domain that you own, such as `example.com`",
    );
    validator.among(scope, &["Namespaced", "Cluster"]);
    names
        .into_iter()
        .for_each(|names| check_names(names, validator));
    if let Some((plural, group)) = spec.str_at("names.plural").zip(spec.str_at("group")) {
        let wanted = format!("{plural}.{group}");
        validator.shaped(
            object.node.at("metadata.name"),
            "the plural and the group",
            |it| it == wanted,
            &format!("write `{wanted}`"),
        );
    }
    if let Some(group) = group.filter(|it| it.as_str().is_some_and(is_protected)) {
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
            approval => validator.shaped(
                approval,
                "an approval",
                |it| {
                    it.starts_with("unapproved")
                        || url::Url::parse(it).is_ok_and(|url| url.has_host())
                },
                &help,
            ),
        }
    }
    if let Some(flag) = spec
        .get("preserveUnknownFields")
        .filter(|it| it.as_bool() == Some(true))
    {
        validator.refuse(
            flag,
            "`preserveUnknownFields` cannot be true",
            "set `x-kubernetes-preserve-unknown-fields` in the schema",
        );
    }
    validator
        .required(spec, "versions")
        .into_iter()
        .for_each(|list| versions::check(list, validator));
    spec.get("conversion")
        .into_iter()
        .for_each(|node| conversion::check(node, validator));
}

fn is_protected(group: &str) -> bool {
    ["k8s.io", "kubernetes.io"].iter().any(|domain| {
        group
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    })
}

fn check_names(names: &Node, validator: &mut Validator) {
    let [plural, kind] = ["plural", "kind"].map(|key| validator.required(names, key));
    let given = |key| names.get(key).filter(|it| it.as_str() != Some(""));
    for name in plural
        .into_iter()
        .chain(given("singular"))
        .chain(names.items_at("shortNames"))
        .chain(names.items_at("categories"))
    {
        validator.shaped(
            Some(name),
            "a resource name",
            is_lettered_label,
            LETTERED_LABEL_SYNTAX,
        );
    }
    for name in [kind, given("listKind")] {
        validator.shaped(
            name,
            "a kind",
            |it| is_lettered_label(&it.to_lowercase()),
            "use letters and digits, starting with a letter",
        );
    }
    if let Some(list_kind) = given("listKind").filter(|it| it.as_str() == names.str_at("kind")) {
        validator.refuse(
            list_kind,
            "`listKind` may not equal `kind`",
            "remove it, or add `List`",
        );
    }
}
