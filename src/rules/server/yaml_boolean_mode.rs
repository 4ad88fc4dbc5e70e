//! Reports an unquoted mode such as `Off`, which kubectl reads as a boolean.

use crate::rules::prelude::*;
use crate::yaml::{Style, Value, resolve_plain};

pub static RULE: Rule = Rule {
    id: "yaml-boolean-mode",
    severity: Error,
    summary: "An unquoted mode such as `Off` is a boolean to kubectl",
    why: "kubectl reads YAML 1.1, in which `Off`, `off` and `no` mean false, but the API server \
          requires a string. kustomize and Flux put the word in quotes when they print it. In a \
          file that goes through one of them, the exact spelling `Off` therefore works, and is \
          only info.",
    example: &[
        VPA,
        r#"
   updatePolicy:
-    updateMode: Off
+    updateMode: "Off""#,
    ],
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    if subject.object.kind != Kind::Vpa {
        return;
    }
    let vpa = Vpa::new(subject.object);
    for node in vpa
        .mode_node()
        .into_iter()
        .chain(vpa.policies().filter_map(|policy| policy.0.get("mode")))
    {
        let value = match &node.value {
            Value::Str(word) if node.style == Style::Plain => resolve_plain(word),
            value @ Value::Bool(..) => Some(value.clone()),
            _ => None,
        };
        let Some(Value::Bool(truth, word)) = value else {
            continue;
        };
        // JSON files are skipped, because JSON has no unquoted `Off`. A file that starts with two
        // braces is a Helm template rather than JSON.
        let text = subject.store.file(node.span.file).source.text.trim_start();
        if text.starts_with('{') && !text.starts_with("{{") {
            continue;
        }
        let message = match (node.text(), word) {
            (Some(_), "Off") => "this `Off` is a string only because kustomize quotes it".into(),
            (Some(_), _) => format!("`{word}` is not a value of `{}`", node.key),
            (None, _) => format!("kubectl reads an unquoted `{word}` as the boolean {truth}"),
        };
        let help = match (truth, node.key.as_str()) {
            (false, _) if node.style == Style::Derived => {
                "Flux pastes the bare value in; write '\"Off\"', with both quotes"
            }
            (false, _) => "write \"Off\" in quotes; in a Helm template, add `| quote`",
            (true, "mode") => "write `Auto`",
            (true, _) => "write a mode such as `Recreate`",
        };
        let repair = (!truth).then(|| Repair::respell(subject.store, node, "Off"));
        let repair = if word.eq_ignore_ascii_case("off") {
            repair
        } else {
            repair.map(Repair::risky)
        };
        let draft = Draft::at(node, message)
            .help(help)
            .repair(repair)
            .lacking_quotes_if(true)
            .refused_by(ApiServer);
        out.push(draft.severity_if(node.text() == Some("Off"), Info));
    }
}
