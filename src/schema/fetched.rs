//! Reads the schemas of a location that is a URL from the cache that `vpalint fetch` fills.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::references;
use crate::config::Error;
use crate::source::{Cache, Cached, FileSystem, Remote, printable_url};

pub struct FetchedSchemas {
    cache: Cache,
    /// What was asked for and never fetched.
    unfetched: Mutex<BTreeSet<Remote>>,
}

/// What a location has for a kind.
pub enum Offer {
    /// A schema or the reason why it cannot be used, with the name of its file.
    Schema(Result<Value, String>, String),
    Nothing,
    /// The cache does not know what the server has.
    Unfetched,
}

impl FetchedSchemas {
    /// Fails on a location that was never fetched, unless this run is the one that fetches.
    pub fn new(cache: Cache, locations: &[String]) -> Result<FetchedSchemas, Error> {
        let schemas = FetchedSchemas {
            cache,
            unfetched: Mutex::default(),
        };
        for url in locations.iter().filter(|text| is_url(text)) {
            let remote = Remote::SchemaLocation(url.clone());
            let is_new = matches!(schemas.find(remote.clone()), Cached::Unknown);
            if is_new && schemas.cache.settled.is_none() {
                return Err(Error(format!(
                    "{} is a URL, and a check opens no connection. Run `vpalint fetch` with the \
                     same --schema-location first, or write the schemas with `vpalint schema \
                     generate CRD... --out DIR`; `default` has the built-in kinds",
                    remote.describe()
                )));
            }
        }
        Ok(schemas)
    }

    pub fn unfetched(&self) -> BTreeSet<Remote> {
        self.unfetched
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn find(&self, remote: Remote) -> Cached {
        let found = self.cache.find(&remote);
        if let Cached::Unknown = found {
            let mut unfetched = self
                .unfetched
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            unfetched.insert(remote);
        }
        found
    }

    /// Gives the schema at the first of the URLs that has one. A URL may end in a JSON pointer.
    pub fn offer(&self, files: &dyn FileSystem, urls: &[String]) -> Offer {
        for written in urls {
            let (url, pointer) = written.split_once('#').unwrap_or((written, ""));
            match self.find(Remote::Schema(url.into())) {
                Cached::At(_) => return self.load(files, url, pointer),
                Cached::Absent => {}
                Cached::Unknown => return Offer::Unfetched,
            }
        }
        Offer::Nothing
    }

    /// Loads a schema with those that it refers to, which may be on other servers.
    fn load(&self, files: &dyn FileSystem, url: &str, pointer: &str) -> Offer {
        let own_origin = references::as_url(Path::new(url)).map(|url| url.origin());
        let mut is_unfetched = false;
        let schema = references::load_with(Path::new(url), pointer, |document| {
            let is_followed = references::as_url(document).is_some_and(|other| {
                other.scheme() == "https" || Some(other.origin()) == own_origin
            });
            if !is_followed {
                return Err("only an https URL is followed".into());
            }
            match self.find(Remote::Schema(document.to_string_lossy().into())) {
                Cached::At(copy) => references::read_document(files, &copy).map(Some),
                Cached::Absent => Err("the server has no such file".into()),
                Cached::Unknown => {
                    is_unfetched = true;
                    Ok(None)
                }
            }
        });
        if is_unfetched {
            Offer::Unfetched
        } else {
            Offer::Schema(schema, printable_url(url))
        }
    }
}

pub fn is_url(location: &str) -> bool {
    location.contains("://") && !location.starts_with("file://")
}
