//! Reports the schema faults that no more specific rule reports, and documents that kubectl cannot
//! recognise as objects.

use crate::deploy::UnitKind;
use crate::model::KnownKind;
use crate::rules::prelude::*;
use crate::rules::shared::release_scope::for_releases;
use crate::rules::shared::validator::Validator;
use crate::schema::{Fault, Problem};
use crate::yaml::Step;

pub static RULE: Rule = Rule {
    id: "schema",
    severity: Error,
    summary: "A value has the wrong type or form, or a required field is missing",
    why: "The API server validates each object against the schema of its kind. This rule also \
          covers input that kubectl cannot send at all: an object whose `kind` or `apiVersion` is \
          missing or misspelt, a list inside a list, and piped input that holds no object. The schema \
          is that of the release in `--kubernetes-version` or `--keda-version`. If the installed \
          KEDA is older than a constraint of its CRDs, breaking that constraint is a warning.",
    example: &[
        VPA,
        "
   updatePolicy:
-    updateMode: recreate
+    updateMode: Recreate",
    ],
    checks: &[
        Check::Unit(check_empty_stream),
        Check::Identity(check_identity),
        Check::Schema(Claim::Fallback, describe_fault),
        Check::Admission(&[Kind::Vpa], check_boost_type),
    ],
};

fn check_empty_stream(UnitView { unit, .. }: &UnitView, out: &mut Drafts) {
    if matches!(unit.kind, UnitKind::Stream)
        && unit.objects().is_empty()
        && unit.unrendered().is_empty()
    {
        let help = "check the command before the pipe, or run `vpalint .` to check this directory";
        out.push(
            Draft::in_text(unit.start(), "the input holds no object")
                .help(help)
                .refused_by(Kubectl),
        );
    }
}

/// Checks that the document is an object with a usable `apiVersion` and `kind`.
fn check_identity(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let root = &object.node;
    let mut validator = Validator::new(subject, Kubectl, out);
    validator.is_partial = false;
    if !root.is_map() {
        return validator.refuse(
            root,
            format!("this document is {}, not an object", root.type_name()),
            "remove it, or make it a manifest",
        );
    }
    if let Some(kind) = root.get("kind").filter(|_| object.is_nested_list()) {
        return validator.refuse(
            kind,
            "kubectl takes no list inside a list",
            "move its items into the outer list",
        );
    }
    let meant = object.near_miss().filter(|_| !subject.has_crd);
    let findings_before = validator.out.len();
    for (key, value) in [
        ("apiVersion", meant.map(|known| known.api_version)),
        ("kind", meant.map(|known| known.name)),
    ] {
        let help = || {
            value.map_or(format!("set `{key}`"), |value| {
                format!("write `{key}: {value}`")
            })
        };
        match (
            root.get(key),
            root.entries()
                .find(|entry| entry.key.eq_ignore_ascii_case(key)),
        ) {
            (Some(node), _) if node.text().is_some_and(|text| !text.is_empty()) => {}
            (Some(node), _) => validator.refuse(
                node,
                format!("`{key}` must be a string that is not empty"),
                help(),
            ),
            (None, Some(miscased)) => {
                let draft = Draft::at_key(miscased, format!("the object has no `{key}`"))
                    .help(format!("did you mean `{key}`?"));
                validator.push(draft.repair(Repair::rename(subject.store, root, miscased, key)));
            }
            (None, None) => {
                validator.lacking(root, key, format!("the object has no `{key}`"), help())
            }
        }
    }
    if let Some(meant) = meant
        && validator.out.len() == findings_before
    {
        check_spelling(subject, meant, &mut validator);
    }
}

/// Reports a `kind` or an `apiVersion` that is a misspelling of the one that `meant` has.
fn check_spelling(subject: &Subject, meant: &KnownKind, validator: &mut Validator) {
    let object = subject.object;
    let root = &object.node;
    if let Some(kind) = root
        .get("kind")
        .filter(|_| object.kind_name() != meant.name)
    {
        let draft = Draft::at(
            kind,
            format!(
                "{} has no kind `{}`",
                object.api_version(),
                object.kind_name()
            ),
        );
        let repair = meant
            .name
            .eq_ignore_ascii_case(object.kind_name())
            .then(|| Repair::respell(subject.store, kind, meant.name));
        validator.push(
            draft
                .help(format!("did you mean `{}`?", meant.name))
                .repair(repair),
        );
    } else if let Some(node) = root
        .get("apiVersion")
        .filter(|_| meant.is_misspelt_in(object.api_version()))
    {
        let draft = Draft::at(
            node,
            format!("`{}` is no API group and version", object.api_version()),
        );
        validator.push(
            draft
                .help(format!("did you mean `{}`?", meant.api_version))
                .keeps_value(),
        );
    }
}

fn describe_fault(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let node = &fault.node;
    let field = fault.field();
    let written = node.scalar_text().unwrap_or_default();
    let draft = match &fault.problem {
        Problem::Type(wanted) => {
            let wanted = wanted.join(" or ");
            let help = match (wanted.as_str(), node.text()) {
                ("a string", None) if !node.is_collection() && !node.is_null() => {
                    format!("quote it: \"{written}\"")
                }
                ("an integer", Some(text)) if text.parse::<i64>().is_ok() => {
                    "remove the quotes".into()
                }
                ("a list", _) => "put `- ` before each item".into(),
                _ => format!("write {wanted}"),
            };
            let what = if node.key.is_empty() && !fault.path.is_empty() {
                "an item of "
            } else {
                ""
            };
            Draft::at(
                node,
                format!(
                    "{what}`{field}` must be {wanted}, and this is {}",
                    node.type_name()
                ),
            )
            .help(help)
            .lacking_quotes_if(wanted == "a string" && fault.advice.is_none())
        }
        Problem::Enum(options) => {
            let options: Vec<&str> = options.iter().map(String::as_str).collect();
            let same = options
                .iter()
                .find(|option| option.eq_ignore_ascii_case(&written));
            let draft = Draft::at(node, format!("`{written}` is not a value of `{field}`"))
                .help(suggest_or_list(&written, &options));
            draft.repair(same.map(|meant| Repair::respell(subject.store, node, meant)))
        }
        Problem::Missing(key) if !subject.object.uncertain => {
            let place = if fault.path.is_empty() {
                "the object".into()
            } else {
                format!("`{field}`")
            };
            Draft::lacking(node, key, format!("{place} needs `{key}`")).help(format!("add `{key}`"))
        }
        Problem::Must(demand) | Problem::Undecodable(demand) => {
            Draft::at(node, format!("`{field}` must {demand}")).help("correct the value")
        }
        Problem::Repeat { by, earlier } => {
            let message = format!("`{field}` must differ from the earlier items{by}");
            let mut draft = Draft::at(node, message).help("correct the value");
            draft.related.push((*earlier, "also here".into()));
            draft
        }
        Problem::PatternSkipped { pattern, why } => {
            let draft = Draft::at(
                node,
                format!("`{field}` was not checked against `{pattern}`: {why}"),
            );
            return Some(draft.help("simplify the schema's pattern").severity(Info));
        }
        _ => return None,
    };
    let draft = match &fault.advice {
        Some(advice) => draft.help(advice),
        None => draft,
    };
    let draft = match fault.scope {
        Some(scope) => for_releases(draft, scope, subject.cluster)?,
        None => draft,
    };
    // The API server drops `status` without reading it, but a webhook still decodes it.
    let is_in_status = matches!(fault.path.first(), Some(Step::Key(key)) if key == "status");
    let is_decoded_late = matches!(fault.problem, Problem::Undecodable(_))
        || (is_in_status && !subject.object.in_list);
    Some(draft.refused_by(match subject.object.kind {
        Kind::Vpa if is_decoded_late => VpaWebhook,
        Kind::ScaledObject | Kind::ScaledJob | Kind::TriggerAuthentication if is_decoded_late => {
            KedaWebhook
        }
        _ => ApiServer,
    }))
}

/// Checks that a startup boost has the field that its `type` calls for, and not the other one. The
/// CRD states this in CEL, which the bundled schema leaves out.
fn check_boost_type(subject: &Subject, out: &mut Drafts) {
    let mut validator = Validator::new(subject, ApiServer, out);
    for cpu in Vpa::new(subject.object)
        .boosts()
        .filter_map(|boost| boost.get("cpu"))
    {
        let Some(stated) = cpu.str_at("type") else {
            continue;
        };
        for (name, key) in [("Factor", "factor"), ("Quantity", "quantity")] {
            match (cpu.get(key), stated == name) {
                (None, true) => validator.lacking(
                    cpu,
                    key,
                    format!("a boost of type {name} needs `{key}`"),
                    format!("add `{key}`"),
                ),
                (Some(node), false) => validator.refuse(
                    node,
                    format!("a boost of type {stated} takes no `{key}`"),
                    format!("remove it, or write `type: {name}`"),
                ),
                _ => {}
            }
        }
    }
}
