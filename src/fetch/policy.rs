//! Decides which URLs may be contacted. Every URL passes here before a program gets it, whether the
//! repository, an index, a redirect or a `.gitmodules` names it.

use crate::source::{Endpoint, Scheme};

/// The hosts of the command line, each as `HOST` or `HOST:PORT`.
#[derive(Clone)]
pub struct HostPolicy {
    pub allowed: Vec<String>,
    /// If this is not empty, every other host is refused.
    pub only: Vec<String>,
}

pub const WEB: &[Scheme] = &[Scheme::Https, Scheme::Http];
pub const GIT: &[Scheme] = &[Scheme::Https, Scheme::Http, Scheme::Ssh];
pub const OCI: &[Scheme] = &[Scheme::Oci];

impl HostPolicy {
    /// Reads a URL that must have one of `schemes`. The error says why it is refused.
    pub fn admit(&self, url: &str, schemes: &[Scheme]) -> Result<Endpoint, String> {
        let endpoint = Endpoint::parse(url).map_err(|why| format!("refused: {why}"))?;
        let host = &endpoint.host;
        if !schemes.contains(&endpoint.scheme) {
            return Err("refused: the URL's scheme cannot serve this".into());
        }
        if !self.only.is_empty() && !is_listed(&self.only, &endpoint) {
            return Err(format!("refused: no --only-host names {host}"));
        }
        match endpoint.why_guarded() {
            Some(why) if !self.allows(&endpoint) => Err(format!(
                "refused: {why}; if you trust it, add `--allow-host {host}`"
            )),
            _ => Ok(endpoint),
        }
    }

    pub fn allows(&self, endpoint: &Endpoint) -> bool {
        is_listed(&self.allowed, endpoint)
    }
}

fn is_listed(hosts: &[String], endpoint: &Endpoint) -> bool {
    let default_port = if endpoint.scheme == Scheme::Ssh {
        22
    } else {
        443
    };
    let with_port = format!(
        "{}:{}",
        endpoint.host,
        endpoint.port.unwrap_or(default_port)
    );
    hosts.iter().any(|host| {
        host.eq_ignore_ascii_case(&endpoint.host) || host.eq_ignore_ascii_case(&with_port)
    })
}
