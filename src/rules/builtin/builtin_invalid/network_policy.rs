//! Checks the ports and peers of NetworkPolicies.

use super::addresses::{check_cidr, parse_cidr};
use super::labels;
use super::syntax::{PORTS, PROTOCOLS, check_port_or_name};
use crate::rules::shared::validator::Field;

pub fn check_network_policy(spec: Field) {
    labels::check_selector(spec.get("podSelector"));
    spec.get("policyTypes").at_most_items(2);
    for policy_type in spec.get("policyTypes").items() {
        policy_type.among(&["Ingress", "Egress"]);
    }
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            for entry in rule.get("ports").items() {
                check_port(entry);
            }
            for peer in rule.get(peers).items() {
                check_peer(peer);
            }
        }
    }
}

fn check_port(entry: Field) {
    let port = entry.get("port");
    let end = entry.get("endPort");
    entry.get("protocol").among(PROTOCOLS);
    check_port_or_name(port);
    match port.int() {
        Some(first) => end.within(first.clamp(*PORTS.start(), *PORTS.end())..=*PORTS.end()),
        None if !port.is_unknown() => end.forbid("without a numeric `port`"),
        None => {}
    }
}

fn check_peer(peer: Field) {
    let block = peer.get("ipBlock");
    let selectors = [peer.get("podSelector"), peer.get("namespaceSelector")];
    if block.is_absent()
        && selectors.iter().all(|selector| selector.is_absent())
        && peer.is_complete()
    {
        peer.refuse(
            "this peer selects nothing",
            "give it a `podSelector`, a `namespaceSelector` or an `ipBlock`",
        );
    }
    for selector in selectors {
        labels::check_selector(selector);
        selector.refuse_beside(block);
    }
    let Some(block) = block.set() else { return };
    let range = block.get("cidr").required();
    check_cidr(range);
    for exception in block.get("except").items() {
        check_cidr(exception);
        let [outer, inner] = [range, exception].map(|cidr| cidr.text().and_then(parse_cidr));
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
