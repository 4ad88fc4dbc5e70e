//! Reads an entry of `clusters`, which is either a list of paths or a map.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::config::{Config, Error};
use crate::source::{Disk, FileSystem, paths};

/// The paths that a cluster deploys, or a map with its name, its paths and its own settings
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(untagged, rename = "Cluster")
)]
pub enum ClusterEntry<Map> {
    Paths(Vec<PathBuf>),
    Named(Map),
}

/// serde's own untagged enums would lose the position of an error, and the zero of `1.30`.
impl<'de, Map: Deserialize<'de>> Deserialize<'de> for ClusterEntry<Map> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor(PhantomData))
    }
}

struct EntryVisitor<Map>(PhantomData<Map>);

impl<'de, Map: Deserialize<'de>> Visitor<'de> for EntryVisitor<Map> {
    type Value = ClusterEntry<Map>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of paths, or a map with `name` and `paths`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(ClusterEntry::Paths)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Map::deserialize(MapAccessDeserializer::new(map)).map(ClusterEntry::Named)
    }
}

/// Fails on the first cluster that cannot be meant as it is written. `root` is the config file's
/// directory.
pub fn verify_clusters(config: &Config, root: &Path) -> Result<(), Error> {
    let mut names = rustc_hash::FxHashSet::default();
    for cluster in &config.named_clusters {
        let name = &cluster.name;
        if name.trim().is_empty() {
            return Err(Error("a cluster's `name` is empty".into()));
        }
        if !names.insert(name) {
            return Err(Error(format!("two clusters are named `{name}`")));
        }
        if cluster.paths.is_empty() {
            return Err(Error(format!("`{name}` has no `paths`")));
        }
    }
    let mut listed = config.cluster_paths().flatten();
    match listed.find(|path| !Disk.exists(path)) {
        Some(missing) => Err(Error(format!(
            "`{}` does not exist",
            paths::display(missing, root)
        ))),
        None => Ok(()),
    }
}
