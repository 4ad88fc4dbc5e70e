//! Advises `vpalint fetch` for exactly those gaps that it would close.

use crate::render::{Cause, Unrendered};
use crate::rules::input::not_checked::Gap;
use crate::source::{Endpoint, Scheme};

/// Gives the gap with `vpalint fetch` as its remedy, if that command would follow the reference.
pub fn with_fetch_remedy(gap: Gap, unrendered: &Unrendered) -> Gap {
    let url = unrendered.wanted.as_ref().and_then(|remote| remote.url());
    let Some(endpoint) = url.and_then(|url| Endpoint::parse(&url).ok()) else {
        return gap;
    };
    let is_for_git = unrendered
        .wanted
        .as_ref()
        .is_some_and(|remote| remote.may_be_in_git());
    if endpoint.scheme == Scheme::Ssh && !is_for_git {
        return gap;
    }
    let remedy = match unrendered.cause {
        _ if endpoint.why_guarded().is_some() => {
            "run `vpalint fetch`, with --allow-host if you trust the host"
        }
        Cause::RemoteChart => "run `vpalint fetch`, or name a copy of the chart with --chart-dir",
        Cause::Dependency => "run `vpalint fetch` or `helm dependency build`, or use --chart-dir",
        _ => "run `vpalint fetch`",
    };
    Gap { remedy, ..gap }
}
