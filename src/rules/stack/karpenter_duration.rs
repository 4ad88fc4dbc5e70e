//! Checks the durations in a Karpenter NodePool or NodeClaim.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "karpenter-duration",
    severity: Error,
    summary: "A Karpenter duration is not made of hours, minutes and seconds",
    why: "`consolidateAfter`, `expireAfter` and `terminationGracePeriod` take whole numbers with `h`, `m` \
          and `s`, and no days. The first two also take `Never`.",
    example: &[
        NODE_POOL,
        "
-      expireAfter: 30d
+      expireAfter: 720h",
    ],
    // This runs before the schema check, which would report the same mistakes less clearly.
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    if !matches!(subject.object.kind, Kind::NodePool | Kind::NodeClaim) {
        return;
    }
    let root = &subject.object.node;
    let validator = &mut Validator::new(subject, ApiServer, out);
    for node in ["spec", "spec.template.spec", "spec.disruption"]
        .iter()
        .flat_map(|path| root.entries_at(path))
    {
        let takes_never = match node.key.as_str() {
            "consolidateAfter" | "expireAfter" => true,
            "terminationGracePeriod" => false,
            _ => continue,
        };
        let text = node.scalar_text().unwrap_or_default();
        if units(&text).is_none() && !(takes_never && text == "Never") {
            let help = match text
                .strip_suffix('d')
                .and_then(|days| days.parse::<u32>().ok())
            {
                Some(days) => format!("write `{}h`", u64::from(days) * 24),
                None => {
                    format!(
                        "write a value such as `1h30m`{}",
                        if takes_never { ", or `Never`" } else { "" }
                    )
                }
            };
            validator.refuse(
                node,
                format!("`{text}` is not a duration that `{}` takes", node.key),
                help,
            );
        }
    }
}

/// Gives the units of a duration, such as `hm` for `1h30m`. Gives `None` unless each unit follows a
/// whole number.
pub fn units(text: &str) -> Option<String> {
    let unit = |part: &str| {
        let digits = part.strip_suffix(['h', 'm', 's'])?;
        part.chars()
            .last()
            .filter(|_| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    text.split_inclusive(['h', 'm', 's'])
        .map(unit)
        .collect::<Option<String>>()
        .filter(|units| !units.is_empty())
}
