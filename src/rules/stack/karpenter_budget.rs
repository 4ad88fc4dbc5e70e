//! Checks the disruption budgets of a Karpenter NodePool.

use super::karpenter_duration::units;
use crate::go::{CRON_NICKNAMES, is_cron_schedule};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "karpenter-budget",
    severity: Error,
    summary: "A NodePool's disruption budget is malformed",
    why: "`nodes` is a count or a percentage, written in quotes. `schedule` and `duration` must be \
          set together. The schedule is a cron expression of five fields, or a word such as \
          `@daily`. The duration is in hours and minutes, such as `1h30m`. The API server only \
          counts a schedule's fields, so it accepts an hour of 24. Karpenter cannot parse such a \
          schedule, and then blocks all disruption of the pool.",
    example: &[
        NODE_POOL,
        r#"
   disruption:
     consolidateAfter: 1m
     budgets:
-      - {nodes: "0", schedule: 0 24 * * mon-fri, duration: 8h}
+      - {nodes: "0", schedule: 0 0 * * mon-fri, duration: 8h}"#,
    ],
    // This runs before the schema check, which would report the same mistakes less clearly.
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    if subject.object.kind != Kind::NodePool {
        return;
    }
    let validator = &mut Validator::new(subject, ApiServer, out);
    for budget in subject.object.node.items_at("spec.disruption.budgets") {
        if let Some(number) = budget.get("nodes").filter(|nodes| nodes.text().is_none()) {
            validator.refuse(number, "`nodes` must be a string", "quote it");
        }
        validator.check_syntax(
            budget.get("nodes"),
            "a count or a percentage up to 100%",
            is_share,
            "write a value such as \"5\" or \"10%\"",
        );
        let schedule = budget.get("schedule");
        let duration = budget.get("duration");
        if schedule.is_some() != duration.is_some() {
            let missing = if schedule.is_some() {
                "duration"
            } else {
                "schedule"
            };
            validator.lacking(
                budget,
                missing,
                "a budget takes `schedule` and `duration` only together",
                format!("add `{missing}`"),
            );
        }
        let is_window = |text: &str| {
            matches!(
                units(text.strip_suffix("0s").unwrap_or(text)).as_deref(),
                Some("h" | "m" | "hm")
            )
        };
        if let Some(node) = duration.filter(|node| !node.as_str().is_some_and(is_window)) {
            validator.refuse(
                node,
                "a budget's duration is in hours and minutes",
                "write a value such as `8h` or `1h30m`",
            );
        }
        if let Some(node) = schedule
            && let Some(text) = node.as_str()
            && !is_schedule(text)
        {
            let draft = Draft::at(
                node,
                format!("Karpenter cannot parse the schedule `{text}`"),
            );
            let draft = draft.help(
                "write minute, hour (0-23), day, month and weekday (0-6) in UTC, or a nickname such as \
                 `@daily`",
            );
            let passes_pattern = text.matches(char::is_whitespace).count() >= 4
                || CRON_NICKNAMES
                    .iter()
                    .any(|nickname| text.starts_with(nickname));
            // The API server accepts a schedule that passes the CRD's pattern, so that finding
            // names no refuser.
            if passes_pattern {
                validator.out.push(draft)
            } else {
                validator.push(draft)
            }
        }
    }
}

fn is_share(text: &str) -> bool {
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    text.strip_suffix('%').map_or(is_number(text), |digits| {
        digits == "100" || (is_number(digits) && digits.len() <= 2)
    })
}

fn is_schedule(text: &str) -> bool {
    CRON_NICKNAMES.contains(&text.trim()) || is_cron_schedule(text)
}
