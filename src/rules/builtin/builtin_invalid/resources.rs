//! Requests and limits, and the names of resources.

use rustc_hash::FxHashMap;

use super::field::{Field, Syntax, syntax};
use super::pod_parts::Pod;
use super::syntax::DNS_LABEL;
use crate::model::{Quantity, is_qualified_name};

pub const CONTAINER_RESOURCE: Syntax = syntax(
    "a resource of a container",
    |it| match it {
        "cpu" | "memory" | "ephemeral-storage" => true,
        _ if it.contains('/') => is_qualified_name(it) && (is_native(it) || is_extended(it)),
        _ => is_qualified_name(it) && is_huge_pages(it),
    },
    "use `cpu`, `memory`, `ephemeral-storage`, `hugepages-SIZE`, or a name with a domain such as `nvidia.com/gpu`",
);
const POD_RESOURCE: Syntax = syntax(
    "a resource of a whole pod",
    |it| matches!(it, "cpu" | "memory") || (is_qualified_name(it) && is_huge_pages(it)),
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

/// A device or the like. A quota must be able to name it with `requests.` before it.
fn is_extended(name: &str) -> bool {
    !is_native(name)
        && !name.starts_with("requests.")
        && is_qualified_name(&format!("requests.{name}"))
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

/// Whether a request may be below its limit.
pub fn may_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// The value of an entry in a map of resources.
pub fn amount(entry: Field) {
    let name = entry.key();
    // Parsing is the dear part, and a value without a sign is not negative.
    let has_sign = entry
        .text()
        .is_none_or(|text| text.trim_start().starts_with('-'));
    if has_sign && entry.quantity().is_some_and(|it| it.is_negative()) {
        entry.refuse(format!("`{name}` cannot be negative"), "write zero or more");
    } else if (COUNTED.contains(&name) || is_extended(name))
        && entry.millis().is_some_and(|it| it % 1000 != 0)
    {
        entry.refuse(
            format!("`{name}` is counted in whole units"),
            "write an integer",
        );
    }
}

pub fn of_container<'a>(pod: &Pod<'a>, resources: Field<'a>) {
    requirements(resources, &CONTAINER_RESOURCE);
    // For each claim, the requests of it that are named. An empty one stands for all.
    let mut used = FxHashMap::<&str, Vec<&str>>::default();
    for claim in resources.get("claims").items() {
        let (name, request) = (claim.get("name").required(), claim.get("request"));
        pod.resource_claims
            .resolve(name, "resource claim", "resourceClaims");
        request.optional().shaped(&DNS_LABEL);
        let Some((text, request)) = name.text().zip(request.text()) else {
            continue;
        };
        let earlier = used.entry(text).or_default();
        if earlier
            .iter()
            .any(|it| *it == request || it.is_empty() || request.is_empty())
        {
            name.refuse(
                format!("the claim `{text}` is used twice"),
                "name each claim, or each of its requests, once",
            );
        }
        earlier.push(request);
    }
}

pub fn overhead(overhead: Field) {
    overhead
        .entries()
        .for_each(|it| resource(it, &CONTAINER_RESOURCE));
    huge_pages_need_company(overhead.entries(), overhead);
}

fn resource(entry: Field, names: &Syntax) {
    entry.key_shaped(names);
    amount(entry);
    if let Some((size, millis)) = entry
        .key()
        .strip_prefix("hugepages-")
        .and_then(|it| Some((it, entry.millis()?)))
    {
        let page = Quantity::parse(size)
            .and_then(|it| it.millis())
            .filter(|it| *it > 0 && it % 1000 == 0);
        if page.is_none_or(|page| (millis + 999) / 1000 % (page / 1000) != 0) {
            entry.refuse(
                format!("this is no whole number of pages of `{size}`"),
                "write a multiple of the page size",
            );
        }
    }
}

fn huge_pages_need_company<'a>(
    mut entries: impl Iterator<Item = Field<'a>> + Clone,
    holder: Field,
) {
    if let Some(pages) = entries.clone().find(|it| is_huge_pages(it.key()))
        && !entries.any(|it| matches!(it.key(), "cpu" | "memory"))
        && holder.is_complete()
    {
        pages.refuse_key(
            "huge pages cannot be the only resource",
            "also set `cpu` or `memory`",
        );
    }
}

fn requirements(resources: Field, names: &Syntax) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    let entries = requests.entries().chain(limits.entries());
    entries.clone().for_each(|it| resource(it, names));
    huge_pages_need_company(entries, resources);
    for request in requests.entries() {
        let (name, limit) = (request.key(), limits.lookup(request.key()));
        if may_overcommit(name) {
            not_above(request, "request", limit, "limit");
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

pub fn differ(a: Field, b: Field) -> bool {
    a.millis().zip(b.millis()).is_some_and(|(a, b)| a != b)
}

/// Each value comes with what a message calls it.
pub fn not_above<'a>(low: Field<'a>, low_role: &str, high: Field<'a>, high_role: &str) {
    if !is_plainly_within(low, high)
        && high
            .millis()
            .is_some_and(|most| low.millis().is_some_and(|it| it > most))
    {
        let (name, written, most) = (low.key(), low.written(), high.written());
        low.refuse_with(
            high,
            &format!("the {high_role}"),
            format!("the {name} {low_role} of {written} is above the {high_role} of {most}"),
            format!("lower the {low_role}, or raise the {high_role}"),
        );
    }
}

/// Most pairs are two integers of one unit, which need no exact arithmetic.
fn is_plainly_within(low: Field, high: Field) -> bool {
    let [low, high] = [low, high].map(|it| {
        let (number, unit) = Quantity::split(it.set()?.text().filter(|it| !it.starts_with('-'))?);
        Some((number.parse::<u64>().ok()?, unit))
    });
    low.zip(high)
        .is_some_and(|((low, unit), (high, other))| unit == other && low <= high)
}

pub fn of_pod<'a>(pod: &Pod<'a>, resources: Field<'a>) {
    resources.get("claims").forbid("for a whole pod");
    requirements(resources, &POD_RESOURCE);
    for limit in resources.get("limits").entries() {
        for container in pod.spec.get("containers").items() {
            not_above(
                container.at("resources.limits").get(limit.key()),
                "limit",
                limit,
                "pod's limit",
            );
        }
    }
    // A Pod that has only a limit requests what its containers do.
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

/// The most that the containers request at one time, in thousandths. What is unknown counts as nothing.
fn peak_request<'a>(pod: &Pod<'a>, name: &'a str) -> i128 {
    let request = |container: Field<'a>| {
        let stated = container.at("resources.requests").get(name);
        let is_default = pod.is_standalone && stated.is_absent();
        if is_default {
            container.at("resources.limits").get(name)
        } else {
            stated
        }
        .millis()
        .unwrap_or(0)
    };
    let (mut sidecars, mut peak) = (0_i128, 0);
    for init in pod.spec.get("initContainers").items() {
        let running = sidecars.saturating_add(request(init));
        peak = peak.max(running);
        if init.get("restartPolicy").is("Always") {
            sidecars = running;
        }
    }
    peak.max(
        pod.spec
            .get("containers")
            .items()
            .map(request)
            .fold(sidecars, i128::saturating_add),
    )
}
