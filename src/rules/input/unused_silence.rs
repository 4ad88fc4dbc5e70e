use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "unused-silence",
    severity: Info,
    summary: "A silencing comment or annotation matches no finding",
    why: "A silence that has outlived its finding would hide the next real one. A misspelt rule id ends up \
          here too.",
    example: &[
        VPA,
        r#"
   updatePolicy:
-    updateMode: "Off" # vpalint: ignore[hpa-conflict]
+    updateMode: "Off""#,
    ],
    // It can only be told once every other rule has run.
    checks: &[],
};

/// `mistake` says what is wrong with the rule id, if there is no such rule.
pub fn draft(span: Span, rule: &str, mistake: Option<String>) -> Draft {
    let help = mistake.unwrap_or_else(|| "remove it".into());
    Draft::in_text(
        span,
        format!("there is no `{rule}` finding here to silence"),
    )
    .help(help)
}
