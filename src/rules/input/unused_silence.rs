//! Reports a silencing comment or annotation that matches no finding.

use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "unused-silence",
    severity: Info,
    summary: "A silencing comment or annotation matches no finding",
    why: "A comment or annotation that silences a finding which is gone would also hide the next \
          real one. One with a misspelt rule id matches nothing, so it is reported too.",
    example: &[
        VPA,
        r#"
   updatePolicy:
-    updateMode: "Off" # vpalint: ignore[hpa-conflict]
+    updateMode: "Off""#,
    ],
    // A silence is known to be unused only after every other rule has run, so
    // `check/adjust/silence.rs` creates these findings.
    checks: &[],
};

/// Builds the finding for an unused silence. If there is no rule with the id `rule`, `mistake` says
/// what is wrong with the id.
pub fn draft(span: Span, rule: &str, mistake: Option<String>) -> Draft {
    let help = mistake.unwrap_or_else(|| "remove it".into());
    Draft::in_text(
        span,
        format!("there is no `{rule}` finding here to silence"),
    )
    .help(help)
}
