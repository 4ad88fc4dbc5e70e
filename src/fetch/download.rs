//! Downloads one URL with curl.
//!
//! curl follows no redirect itself. Each one is judged by the policy, and then asked for anew.

use percent_encoding::percent_decode_str;

use super::client::Client;
use super::policy::WEB;
use crate::source::{Endpoint, printable_url};

const MOST_REDIRECTS: usize = 10;

/// Lines of a curl config file that log in to one server.
#[derive(Clone, Default)]
pub struct Login(String);

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    /// The URL that answered, after all redirects.
    pub endpoint: Endpoint,
}

impl Login {
    /// Adds an option of curl, unless its value is empty.
    pub fn set(&mut self, option: &str, value: &str) {
        if !value.is_empty() {
            let value = value.replace('\\', "\\\\").replace('"', "\\\"");
            let value = value.replace('\n', "\\n").replace('\r', "\\r");
            self.0 += &format!("{option} = \"{value}\"\n");
        }
    }

    pub fn skip_certificate_check(&mut self) {
        self.0 += "insecure\n";
    }

    /// Adds the credentials that a URL holds.
    pub fn with_credentials_of(mut self, endpoint: &Endpoint) -> Login {
        let credentials = endpoint.credentials.as_deref().unwrap_or_default();
        self.set("user", &percent_decode_str(credentials).decode_utf8_lossy());
        self
    }
}

impl Reply {
    pub fn is_not_found(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    pub fn into_body(self) -> Result<Vec<u8>, String> {
        if self.status == 200 {
            return Ok(self.body);
        }
        let url = printable_url(&self.endpoint.url);
        Err(format!("{url} answers with status {}", self.status))
    }
}

/// Follows a URL to its last reply. The login goes only to the server of that first URL.
pub fn download(client: &Client, url: &str, login: &Login) -> Result<Reply, String> {
    let first = client.policy.admit(url, WEB)?;
    let login = login.clone().with_credentials_of(&first);
    let mut endpoint = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        let own_login = if endpoint.has_origin_of(&first) {
            login.clone()
        } else {
            Login::default().with_credentials_of(&endpoint)
        };
        let (reply, location) = request(client, endpoint, own_login)?;
        if location.is_empty() {
            return Ok(reply);
        }
        endpoint = client.policy.admit(&location, WEB).map_err(|why| {
            format!(
                "it redirects to {}, which is {why}",
                printable_url(&location)
            )
        })?;
    }
    Err("it redirects more than 10 times".into())
}

/// Makes one request. Gives the reply, and the URL that it redirects to or else an empty text.
fn request(client: &Client, endpoint: Endpoint, login: Login) -> Result<(Reply, String), String> {
    let mut curl = client.program("curl");
    curl.input = login.0;
    let stall = client.stall_seconds().to_string();
    curl.command
        .args([
            "--config",
            "-",
            "--silent",
            "--show-error",
            "--netrc-optional",
        ])
        // These take back what the user's .curlrc may have switched on.
        .args(["--no-location", "--no-fail", "--no-include", "--no-verbose"])
        // Without `--globoff`, brackets in a URL would stand for many URLs.
        .args(["--globoff", "--proto", "=http,https"])
        .args(["--connect-timeout", &stall, "--speed-time", &stall])
        .args(["--write-out", "%{stderr}\\n%{http_code} %{redirect_url}"])
        .args(["--", &endpoint.url]);
    let printed = curl.run()?;
    let last_line = printed.stderr.lines().last().unwrap_or_default();
    let (status, location) = last_line.split_once(' ').unwrap_or((last_line, ""));
    let status = status
        .parse()
        .map_err(|_| "`curl` told no status; version 7.63 or later is needed")?;
    let reply = Reply {
        status,
        body: printed.stdout,
        endpoint,
    };
    Ok((reply, location.into()))
}
