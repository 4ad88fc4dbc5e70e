//! Reads the logins that `helm repo add` has stored, so that curl can use them.

use std::path::Path;

use serde::Deserialize;

use super::client::Client;
use super::download::Login;
use crate::source::{Disk, Endpoint, FileSystem};

#[derive(Default, Deserialize)]
pub struct HelmLogins {
    repositories: Option<Vec<StoredRepository>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredRepository {
    url: String,
    username: String,
    password: String,
    #[serde(rename = "caFile")]
    ca_file: String,
    #[serde(rename = "certFile")]
    cert_file: String,
    #[serde(rename = "keyFile")]
    key_file: String,
    insecure_skip_tls_verify: bool,
    pass_credentials_all: bool,
}

impl HelmLogins {
    /// Asks helm where its file is. Without helm or without that file, there are no logins.
    pub fn read(client: &Client) -> HelmLogins {
        let mut helm = client.program("helm");
        helm.command.args(["env", "HELM_REPOSITORY_CONFIG"]);
        let read = || {
            let path = String::from_utf8(helm.run().ok()?.stdout).ok()?;
            let text = Disk.read_text(Path::new(path.trim())).ok()?;
            serde_yaml::from_str(&text).ok()
        };
        read().unwrap_or_default()
    }

    /// Gives the login for a request to `target` on behalf of a repository. As in Helm, another
    /// server gets it only if the user has asked for that.
    pub fn login(&self, repository: &Endpoint, target: &Endpoint) -> Login {
        let is_meant = |stored: &&StoredRepository| {
            Endpoint::parse(&stored.url).is_ok_and(|endpoint| {
                endpoint.url.trim_end_matches('/') == repository.url.trim_end_matches('/')
            })
        };
        let stored = self.repositories.iter().flatten().find(is_meant);
        let mut login = Login::default();
        if !target.has_origin_of(repository)
            && !stored.is_some_and(|stored| stored.pass_credentials_all)
        {
            return login;
        }
        if let Some(stored) = stored {
            if !stored.username.is_empty() {
                login.set("user", &format!("{}:{}", stored.username, stored.password));
            }
            login.set("cacert", &stored.ca_file);
            login.set("cert", &stored.cert_file);
            login.set("key", &stored.key_file);
            if stored.insecure_skip_tls_verify {
                login.skip_certificate_check();
            }
        }
        login.with_credentials_of(repository)
    }
}
