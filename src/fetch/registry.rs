//! Pulls a chart from an OCI registry with helm, which has the user's logins.

use super::chart_archive::add_chart;
use super::client::Client;
use super::policy::OCI;
use crate::source::{CacheRecord, Disk, FileSystem};

/// What Go says when a server answers a TLS handshake in plain text.
const PLAIN_HTTP_COMPLAINT: &str = "HTTP response to HTTPS client";

pub fn fetch(
    client: &Client,
    url: &str,
    version: Option<&str>,
    digest: Option<&str>,
) -> Result<CacheRecord, String> {
    let (bytes, _) = pull(client, url, version, digest)?;
    Ok(CacheRecord {
        path: Some(add_chart(&client.entries, &bytes)?),
        is_fixed: digest.is_some() || version.is_some_and(is_one_version),
    })
}

/// Tells whether the text is a whole version such as `1.2.3`, and not a range such as `1.2`.
pub fn is_one_version(text: &str) -> bool {
    semver::Version::parse(text.strip_prefix('v').unwrap_or(text)).is_ok()
}

/// Gives the chart's archive, and the digest of its manifest if helm has printed it. helm verifies
/// the manifest against `digest`, and the archive against the manifest.
pub fn pull(
    client: &Client,
    url: &str,
    version: Option<&str>,
    digest: Option<&str>,
) -> Result<(Vec<u8>, Option<String>), String> {
    let endpoint = client.policy.admit(url, OCI)?;
    let scratch = client.entries.scratch()?;
    let run = |options: &[&str]| {
        let mut helm = client.program("helm");
        helm.folder = Some(scratch.path());
        helm.command.arg("pull").args(options);
        helm.command.arg("--destination").arg(scratch.path());
        // A digest alone says what is meant, as it does for Flux.
        let reference = match digest {
            Some(digest) => format!("{}@{digest}", endpoint.url),
            None => {
                helm.command
                    .args(version.map(|version| format!("--version={version}")));
                endpoint.url.clone()
            }
        };
        helm.command.args(["--", &reference]);
        helm.run()
    };
    let printed = match run(&[]) {
        Err(why) if why.contains(PLAIN_HTTP_COMPLAINT) && client.policy.allows(&endpoint) => {
            run(&["--plain-http"])
        }
        outcome => outcome,
    }?;
    let said = String::from_utf8_lossy(&printed.stdout) + printed.stderr.as_str();
    let pulled_digest = said.lines().find_map(|line| line.strip_prefix("Digest: "));
    if digest.is_some() && pulled_digest.is_some() && digest != pulled_digest {
        return Err("the chart does not have the digest that the repository states".into());
    }
    let files = Disk.list(scratch.path()).unwrap_or_default();
    let (name, _) = files.first().ok_or("`helm pull` wrote no archive")?;
    let bytes = Disk.read(&scratch.path().join(name));
    let bytes = bytes.map_err(|error| error.to_string())?;
    Ok((bytes, pulled_digest.map(String::from)))
}
