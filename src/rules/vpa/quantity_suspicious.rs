//! Reports a VPA bound or a scaler's `averageValue` whose unit or sign is probably a mistake.

use crate::model::Scaler;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "quantity-suspicious",
    severity: Warning,
    summary: "A bound or a target has an unlikely unit or sign",
    why: "`512` and `2000m` of memory are only a few bytes, and `100` of cpu is a hundred cores, \
          yet the webhook accepts them all. A `maxAllowed` of 0 means no cap. The finding is an \
          error if a VPA that applies its recommendations would cap a container at less than 1Mi, \
          or below zero. The same mistakes in an `averageValue` hold an HPA or a ScaledObject at \
          its maximum, or keep that metric from ever adding a pod.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        minAllowed: {memory: 512}
+        minAllowed: {memory: 512Mi}"#,
    ],
    checks: &[
        Check::VpaAlone(check),
        Check::Alone(SCALERS, check_average_values),
    ],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    for (policy, (bound, node)) in vpa
        .policies()
        .flat_map(|policy| policy.bounds().map(move |bound| (policy, bound)))
    {
        let Some((resource, quantity)) = Resource::named(&node.key).zip(Quantity::of(node)) else {
            continue;
        };
        let written = node.scalar_text().unwrap_or_default();
        let (number, suffix) = Quantity::split(&written);
        let has_byte_unit = suffix.ends_with('i') || matches!(suffix, "M" | "G" | "T");
        let (meaning, help, is_fatal): (String, String, _) = match (resource, bound) {
            _ if quantity.is_negative() => (
                "is negative".into(),
                "write a positive quantity".into(),
                true,
            ),
            (_, Bound::Max) if quantity.is_zero() => (
                "means no cap".into(),
                "write the cap, or remove the entry".into(),
                false,
            ),
            (Resource::Memory, _)
                if quantity.is_positive() && quantity < Quantity::from(1 << 20) =>
            {
                let bytes = counted(quantity.scaled(0).unwrap_or(0) as usize, "byte");
                (
                    format!("is {bytes}"),
                    format!("did you mean `{number}Mi`?"),
                    true,
                )
            }
            (Resource::Cpu, _) if has_byte_unit && !quantity.is_zero() => (
                "is in a unit for bytes".into(),
                format!("did you mean `{number}m`?"),
                false,
            ),
            (Resource::Cpu, Bound::Min) if quantity >= Quantity::from(100) => (
                "counts whole cores".into(),
                format!("did you mean `{number}m`?"),
                false,
            ),
            _ => continue,
        };
        let is_applied = bound == Bound::Max && vpa.mode.applies() && policy.controls(resource);
        let draft = Draft::at(
            node,
            format!("`{}.{resource}: {written}` {meaning}", bound.field()),
        )
        .help(help);
        out.push(
            draft
                .severity_if(is_fatal && is_applied, Error)
                .discards_value(),
        );
    }
}

fn check_average_values(subject: &Subject, out: &mut Drafts) {
    let Some(scaler) = Scaler::of(subject.object) else {
        return;
    };
    for metric in scaler.metrics(subject.cluster.keda) {
        let Some((node, quantity)) = metric
            .average_value
            .and_then(|node| Some((node, Quantity::of(node)?)))
        else {
            continue;
        };
        let written = node.scalar_text().unwrap_or_default();
        let (number, suffix) = Quantity::split(&written);
        let (meaning, unit, effect) = match metric.resource {
            _ if !quantity.is_positive() => continue,
            Resource::Memory if quantity < Quantity::from(1 << 20) => (
                counted(quantity.scaled(0).unwrap_or(0) as usize, "byte"),
                "Mi",
                format!("holds {} at its maximum", scaler.describe()),
            ),
            // Such a number is as likely to be a percentage in the wrong field as millicores
            // without their unit.
            Resource::Cpu if quantity >= Quantity::from(50) => (
                counted(quantity.scaled(0).unwrap_or(0) as usize, "core"),
                "m",
                format!("is too high to make {} add one", scaler.describe()),
            ),
            _ => continue,
        };
        let message = format!("a target of `{written}` is {meaning} for each pod, which {effect}");
        let field = if scaler.is_keda() {
            "metricType: Utilization"
        } else {
            "averageUtilization"
        };
        let may_be_percent = suffix.is_empty() && quantity <= Quantity::from(100);
        let percent = if may_be_percent {
            format!(" A percentage needs `{field}`")
        } else {
            String::new()
        };
        out.push(Draft::at(node, message).help(format!("did you mean `{number}{unit}`?{percent}")));
    }
}
