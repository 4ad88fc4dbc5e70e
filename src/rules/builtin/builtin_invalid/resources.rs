//! Checks requests and limits, and the names of resources.

use rustc_hash::FxHashMap;

use super::pod_parts::Pod;
use super::syntax::DNS_LABEL;
use crate::model::{Quantity, is_qualified_name};
use crate::rules::shared::validator::{Field, Syntax, syntax};

pub const CONTAINER_RESOURCE: Syntax = syntax(
    "a resource of a container",
    |name| match name {
        "cpu" | "memory" | "ephemeral-storage" => true,
        _ if name.contains('/') => {
            is_qualified_name(name) && (is_native(name) || is_extended(name))
        }
        _ => is_qualified_name(name) && is_huge_pages(name),
    },
    "use `cpu`, `memory`, `ephemeral-storage`, `hugepages-SIZE`, or a name with a domain such as `nvidia.com/gpu`",
);
const POD_RESOURCE: Syntax = syntax(
    "a resource of a whole pod",
    |name| matches!(name, "cpu" | "memory") || (is_qualified_name(name) && is_huge_pages(name)),
    "use `cpu`, `memory` or `hugepages-SIZE`",
);

/// The kinds of object that a quota counts by a plain name.
pub const COUNTED: &[&str] = &[
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Tells whether the name is that of an extended resource, such as a GPU. It must stay valid with
/// `requests.` before it, so that a quota can name it.
pub fn is_extended(name: &str) -> bool {
    !is_native(name)
        && !name.starts_with("requests.")
        && is_qualified_name(&format!("requests.{name}"))
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

/// Tells whether a request for this resource may be below its limit.
pub fn may_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// Checks the value of an entry in a map of resources.
pub fn check_amount(entry: Field) {
    let name = entry.key();
    // Parsing a quantity is slow, so it is skipped for a string with no minus sign.
    let has_sign = entry
        .text()
        .is_none_or(|text| text.trim_start().starts_with('-'));
    if has_sign
        && entry
            .quantity()
            .is_some_and(|quantity| quantity.is_negative())
    {
        entry.refuse(format!("`{name}` cannot be negative"), "write zero or more");
    } else if (COUNTED.contains(&name) || is_extended(name))
        && entry.millis().is_some_and(|millis| millis % 1000 != 0)
    {
        entry.refuse(
            format!("`{name}` is counted in whole units"),
            "write an integer",
        );
    }
}

pub fn check_container<'a>(pod: &Pod<'a>, resources: Field<'a>) {
    check_requirements(resources, &CONTAINER_RESOURCE);
    // This maps each claim to those of its requests that the container has named so far. An empty
    // name stands for all the requests of the claim.
    let mut used = FxHashMap::<&str, Vec<(Field, &str)>>::default();
    for claim in resources.get("claims").since(34).items() {
        let name = claim.get("name").required();
        let request = claim.get("request");
        pod.resource_claims
            .resolve(name, "resource claim", "resourceClaims");
        request.optional().check_syntax(&DNS_LABEL);
        let Some((text, request)) = name.text().zip(request.text()) else {
            continue;
        };
        let earlier = used.entry(text).or_default();
        if let Some(&(other, _)) = earlier.iter().find(|(_, earlier_request)| {
            *earlier_request == request || earlier_request.is_empty() || request.is_empty()
        }) {
            name.refuse_with(
                other,
                "also here",
                format!("the claim `{text}` is used twice"),
                "name each claim, or each of its requests, once",
            );
        }
        earlier.push((name, request));
    }
}

pub fn check_overhead(overhead: Field) {
    for entry in overhead.entries() {
        check_resource(entry, &CONTAINER_RESOURCE);
    }
    refuse_lone_huge_pages(overhead.entries(), overhead);
}

fn check_resource(entry: Field, names: &Syntax) {
    entry.key_shaped(names);
    check_amount(entry);
    if let Some(size) = entry.key().strip_prefix("hugepages-")
        && let Some(millis) = entry.millis()
    {
        let page = Quantity::parse(size)
            .and_then(|quantity| quantity.millis())
            .filter(|millis| *millis > 0 && millis % 1000 == 0);
        if page.is_none_or(|page| (millis + 999) / 1000 % (page / 1000) != 0) {
            entry.refuse(
                format!("this is no whole number of pages of `{size}`"),
                "write a multiple of the page size",
            );
        }
    }
}

fn refuse_lone_huge_pages<'a>(mut entries: impl Iterator<Item = Field<'a>> + Clone, holder: Field) {
    if let Some(pages) = entries.clone().find(|entry| is_huge_pages(entry.key()))
        && !entries.any(|entry| matches!(entry.key(), "cpu" | "memory"))
        && holder.is_complete()
    {
        pages.refuse_key(
            "huge pages cannot be the only resource",
            "also set `cpu` or `memory`",
        );
    }
}

fn check_requirements(resources: Field, names: &Syntax) {
    let requests = resources.get("requests");
    let limits = resources.get("limits");
    let entries = requests.entries().chain(limits.entries());
    for entry in entries.clone() {
        check_resource(entry, names);
    }
    refuse_lone_huge_pages(entries, resources);
    for request in requests.entries() {
        let name = request.key();
        let limit = limits.lookup(request.key());
        if may_overcommit(name) {
            check_not_above(request, "request", limit, "limit");
        } else if limit.is_absent() {
            request.refuse(
                format!("a request for `{name}` needs an equal limit"),
                "set the same under `limits`",
            );
        } else if differ(request, limit) {
            let message = format!("the request for `{name}` must equal its limit");
            request.refuse_with(
                limit,
                "the limit",
                message,
                "write the same value, or only the limit",
            );
        }
    }
}

/// Tells whether both quantities are known and differ.
pub fn differ(one: Field, other: Field) -> bool {
    one.millis()
        .zip(other.millis())
        .is_some_and(|(one, other)| one != other)
}

/// Refuses `low` if it is above `high`. The roles are what the message calls the two values.
pub fn check_not_above<'a>(low: Field<'a>, low_role: &str, high: Field<'a>, high_role: &str) {
    if !is_plainly_within(low, high)
        && let Some(high_millis) = high.millis()
        && let Some(low_millis) = low.millis()
        && low_millis > high_millis
    {
        let name = low.key();
        let written = low.written();
        let most = high.written();
        low.refuse_with(
            high,
            &format!("the {high_role}"),
            format!("the {name} {low_role} of {written} is above the {high_role} of {most}"),
            format!("lower the {low_role}, or raise the {high_role}"),
        );
    }
}

/// Tells whether both values are integers of one unit, and `low` is at most `high`. Most pairs are
/// like that, and so need no exact arithmetic.
fn is_plainly_within(low: Field, high: Field) -> bool {
    let [low, high] = [low, high].map(|field| {
        let (number, unit) =
            Quantity::split(field.set()?.text().filter(|text| !text.starts_with('-'))?);
        Some((number.parse::<u64>().ok()?, unit))
    });
    low.zip(high)
        .is_some_and(|((low, unit), (high, other))| unit == other && low <= high)
}

pub fn check_pod<'a>(pod: &Pod<'a>, resources: Field<'a>) {
    resources.get("claims").forbid("for a whole pod");
    check_requirements(resources, &POD_RESOURCE);
    for limit in resources.get("limits").entries() {
        for container in pod.spec.get("containers").items() {
            check_not_above(
                container.at("resources.limits").get(limit.key()),
                "limit",
                limit,
                "pod's limit",
            );
        }
    }
    // A Pod object with a limit and no request gets the requests of its containers, so the limit
    // must cover them.
    let is_default =
        |limit: &Field| pod.is_standalone && resources.get("requests").get(limit.key()).is_absent();
    for bound in resources
        .get("requests")
        .entries()
        .chain(resources.get("limits").entries().filter(is_default))
    {
        if bound
            .millis()
            .is_some_and(|most| peak_request(pod, bound.key()) > most)
        {
            let message = format!(
                "the containers together request more `{}` than this",
                bound.key()
            );
            bound.refuse(message, "raise it, or lower the containers' requests");
        }
    }
}

/// Gives the most that the containers request at one time, in thousandths. An unknown request
/// counts as zero.
fn peak_request<'a>(pod: &Pod<'a>, name: &'a str) -> i128 {
    let request = |container: Field<'a>| {
        let stated = container.at("resources.requests").get(name);
        let is_default = pod.is_standalone && stated.is_absent();
        let amount = if is_default {
            container.at("resources.limits").get(name)
        } else {
            stated
        };
        amount.millis().unwrap_or(0)
    };
    let mut sidecars = 0_i128;
    let mut peak = 0;
    for init in pod.spec.get("initContainers").items() {
        let running = sidecars.saturating_add(request(init));
        peak = peak.max(running);
        if init.get("restartPolicy").is("Always") {
            sidecars = running;
        }
    }
    let regular = pod.spec.get("containers").items().map(request);
    peak.max(regular.fold(sidecars, i128::saturating_add))
}
