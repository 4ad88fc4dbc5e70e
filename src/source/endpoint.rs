//! Reads where a URL leads, and separates the credentials that it may hold.
//!
//! Programs are given the URL as it is rewritten here, and never as the repository wrote it. The
//! host that is judged is therefore the host that is reached.

use std::ops::Range;

use url::{Host, Url};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Https,
    Http,
    Oci,
    /// This is also the scheme of git's short form, `git@host:path`.
    Ssh,
}

#[derive(Clone)]
pub struct Endpoint {
    pub scheme: Scheme,
    /// The name or the address, in lower case.
    pub host: String,
    pub port: Option<u16>,
    /// The URL without credentials. The user of ssh is no secret, and stays.
    pub url: String,
    /// The `user:password` of the URL, still percent-encoded.
    pub credentials: Option<String>,
    is_address: bool,
}

impl Endpoint {
    /// Fails with the reason why the URL is not followed. That reason never quotes credentials.
    pub fn parse(text: &str) -> Result<Endpoint, String> {
        if text.contains(|letter: char| letter.is_control() || letter == '\\') {
            return Err("the URL holds a backslash or a control character".into());
        }
        if !text.contains("://") {
            return Endpoint::of_short_ssh(text);
        }
        let mut url = Url::parse(text).map_err(|error| format!("it is no URL: {error}"))?;
        let scheme = match url.scheme() {
            "https" => Scheme::Https,
            "http" => Scheme::Http,
            "oci" => Scheme::Oci,
            "ssh" => Scheme::Ssh,
            other => {
                return Err(format!(
                    "only https, oci and git over ssh are followed, and not `{other}`"
                ));
            }
        };
        let (host, is_address) = parse_host(url.host_str().unwrap_or_default())?;
        let user = url.username().to_string();
        let mut credentials = None;
        if scheme == Scheme::Ssh {
            if !user.is_empty() && !is_plain_word(&user) {
                return Err("the user of ssh is no plain name".into());
            }
        } else if !user.is_empty() || url.password().is_some() {
            credentials = Some(format!("{user}:{}", url.password().unwrap_or_default()));
            // These two setters fail only for a URL without a host.
            url.set_username("").ok();
        }
        url.set_password(None).ok();
        url.set_fragment(None);
        Ok(Endpoint {
            scheme,
            host,
            port: url.port_or_known_default(),
            url: url.into(),
            credentials,
            is_address,
        })
    }

    fn of_short_ssh(text: &str) -> Result<Endpoint, String> {
        let invalid = || "it is neither a URL nor of the form `user@host:path`".to_string();
        let (user, rest) = text.split_once('@').ok_or_else(invalid)?;
        let (host, path) = rest.split_once(':').ok_or_else(invalid)?;
        if !is_plain_word(user) || path.is_empty() || path.starts_with(['-', ':']) {
            return Err(invalid());
        }
        let (host, is_address) = parse_host(host)?;
        Ok(Endpoint {
            scheme: Scheme::Ssh,
            url: format!("{user}@{host}:{path}"),
            host,
            port: None,
            credentials: None,
            is_address,
        })
    }

    /// Tells why only `--allow-host` lets this be fetched, or gives `None` if it needs no option.
    pub fn why_guarded(&self) -> Option<&'static str> {
        if self.host == "localhost" || self.host.ends_with(".localhost") {
            Some("the host is this machine")
        } else if self.is_address {
            Some("the host is an address and not a name")
        } else if self.scheme == Scheme::Http {
            Some("plain http is not encrypted")
        } else {
            None
        }
    }

    pub fn has_origin_of(&self, other: &Endpoint) -> bool {
        (self.scheme, &self.host, self.port) == (other.scheme, &other.host, other.port)
    }
}

/// Gives the host in its usual spelling, and tells whether it is an address. An address has many
/// spellings, such as `0x7f.1`.
fn parse_host(written: &str) -> Result<(String, bool), String> {
    match Host::parse(written) {
        Ok(Host::Domain(name)) if is_plain_word(&name) && !written.contains('%') => {
            Ok((name.trim_end_matches('.').into(), false))
        }
        Ok(address @ (Host::Ipv4(_) | Host::Ipv6(_))) => Ok((address.to_string(), true)),
        _ => Err("the host is no valid name".into()),
    }
}

/// Tells whether a program would take the text for neither an option nor shell syntax.
fn is_plain_word(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    !text.is_empty() && !text.starts_with('-') && text.chars().all(is_plain)
}

/// Finds the `user:password` of each URL in a text. It needs no URL to be valid, since a malformed
/// one is quoted in its error.
pub fn credential_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut word_end = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), "://") {
        if at < word_end {
            continue;
        }
        let start = at + "://".len();
        let mut words = text[start..].split(|letter: char| {
            letter.is_whitespace() || matches!(letter, '"' | '\'' | '`' | ',')
        });
        let rest = words.next().unwrap_or_default();
        word_end = start + rest.len();
        let authority = rest.split('/').next().unwrap_or_default();
        // What follows a colon is a password with a slash in it, unless it is a port.
        let has_open_password = !authority.starts_with('[')
            && authority
                .split_once(':')
                .is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()));
        let end = match authority.rfind('@') {
            None if has_open_password => rest.rfind('@'),
            end => end,
        };
        if let Some(end) = end
            && &rest[..end] != "git"
        {
            ranges.push(start..start + end);
        }
    }
    ranges
}

/// Takes the credentials out of each URL in a text.
pub fn without_credentials(text: &str) -> String {
    let mut kept = String::new();
    let mut next = 0;
    for range in credential_ranges(text) {
        kept += &text[next..range.start];
        next = range.end + "@".len();
    }
    kept + &text[next..]
}

/// Gives a URL as it may be printed: without credentials, and without its query, which may hold a
/// token.
pub fn printable_url(url: &str) -> String {
    // A space would end the search for the credentials too early.
    let url = without_credentials(&url.replace(char::is_whitespace, "%20"));
    url.split(['?', '#']).next().unwrap_or_default().into()
}
