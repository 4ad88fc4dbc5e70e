//! Reports a bound or a startup boost that is not a whole number of millicores or bytes.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "quantity-precision",
    severity: Error,
    summary: "A bound is not whole millicores or whole bytes",
    why: "`1.2Gi` is 1288490188.8 bytes, and `512m` of memory is half a byte. A Pod accepts both \
          quantities, but the VPA's webhook refuses them.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        maxAllowed: {memory: 1.2Gi}
+        maxAllowed: {memory: 1229Mi}"#,
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    let bounds = vpa
        .policies()
        .flat_map(ContainerPolicy::bounds)
        .filter_map(|(_, node)| Some((node, Resource::named(&node.key)?)));
    let boosts = vpa
        .boosts()
        .filter_map(|boost| Some((boost.at("cpu.quantity")?, Resource::Cpu)));
    for (node, resource) in bounds.chain(boosts) {
        let (exponent, unit) = if resource == Resource::Cpu {
            (-3, "millicores")
        } else {
            (0, "bytes")
        };
        let Some(quantity) =
            Quantity::of(node).filter(|quantity| !quantity.is_multiple_of_ten_to(exponent))
        else {
            continue;
        };
        let written = node.scalar_text().unwrap_or_default();
        let help = match (resource, Quantity::split(&written), quantity.millis()) {
            (Resource::Memory, (number, "m"), _) => {
                format!("`m` means thousandths of a byte; did you mean `{number}Mi`?")
            }
            (_, _, Some(millis)) => format!("write `{}`", resource.amount(millis)),
            _ => "round it".into(),
        };
        out.push(
            Draft::at(node, format!("`{written}` is not a whole number of {unit}")).help(help),
        );
    }
}
