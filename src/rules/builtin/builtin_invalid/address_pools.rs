//! Checks ServiceCIDRs and IPAddresses, from which Services get their cluster IPs.

use super::addresses::{check_one_of_each_family, parse_cidr, parse_ip};
use super::syntax::{DNS_NAME, PATH_SEGMENT};
use crate::rules::shared::validator::{Field, Syntax, syntax};

const CANONICAL_CIDR: Syntax = syntax(
    "an address range in its shortest form",
    |text| {
        parse_cidr(text).is_some_and(|range| {
            range.trunc().to_string() == text && range.addr().to_canonical() == range.addr()
        })
    },
    "write the first address and the prefix length, such as `10.96.0.0/16` or `2001:db8::/112`",
);
const CANONICAL_IP: Syntax = syntax(
    "an IP address in its shortest form",
    |text| parse_ip(text).is_some_and(|ip| ip.to_canonical().to_string() == text),
    "name the object after its address, such as `10.96.0.5` or `2001:db8::5`",
);

pub fn check_service_cidr(spec: Field) {
    let ranges = spec.get("cidrs").required();
    check_one_of_each_family(ranges);
    for range in ranges.items() {
        range.check_syntax(&CANONICAL_CIDR);
    }
}

pub fn check_ip_address(root: Field) {
    let name = root.at("metadata.name").optional();
    name.check_syntax(&CANONICAL_IP);
    let parent = root.at("spec.parentRef").required();
    parent.get("group").optional().check_syntax(&DNS_NAME);
    parent.get("namespace").check_syntax(&PATH_SEGMENT);
    for key in ["resource", "name"] {
        parent.get(key).required().check_syntax(&PATH_SEGMENT);
    }
}
