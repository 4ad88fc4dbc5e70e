//! NetworkPolicies.

use super::field::Field;
use super::labels;
use super::syntax::{CIDR, PORTS, PROTOCOLS, parse_cidr, port_or_name};

pub fn network_policy(spec: Field) {
    labels::selector(spec.get("podSelector"));
    spec.get("policyTypes").at_most_items(2);
    spec.get("policyTypes")
        .items()
        .for_each(|it| _ = it.among(&["Ingress", "Egress"]));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports").items().for_each(port);
            rule.get(peers).items().for_each(peer);
        }
    }
}

fn port(entry: Field) {
    let (port, end) = (entry.get("port"), entry.get("endPort"));
    entry.get("protocol").among(PROTOCOLS);
    port_or_name(port);
    match port.int() {
        Some(first) => end.within(first.clamp(*PORTS.start(), *PORTS.end())..=*PORTS.end()),
        None if !port.is_unknown() => end.forbid("without a numeric `port`"),
        None => {}
    }
}

fn peer(peer: Field) {
    let (block, selectors) = (
        peer.get("ipBlock"),
        [peer.get("podSelector"), peer.get("namespaceSelector")],
    );
    if block.is_absent() && selectors.iter().all(|it| it.is_absent()) && peer.is_complete() {
        peer.refuse(
            "this peer selects nothing",
            "give it a `podSelector`, a `namespaceSelector` or an `ipBlock`",
        );
    }
    for selector in selectors {
        labels::selector(selector);
        selector.refuse_beside(block);
    }
    let Some(block) = block.set() else { return };
    let range = block.get("cidr").required();
    range.shaped(&CIDR);
    for exception in block.get("except").items() {
        exception.shaped(&CIDR);
        let [outer, inner] = [range, exception].map(|it| it.text().and_then(parse_cidr));
        if outer.zip(inner).is_some_and(|(outer, inner)| {
            !outer.contains(&inner) || outer.prefix_len() == inner.prefix_len()
        }) {
            let message = format!(
                "`{}` is not a smaller range inside `{}`",
                exception.written(),
                range.written()
            );
            exception.refuse_with(range, "the block", message, "narrow it, or remove it");
        }
    }
}
