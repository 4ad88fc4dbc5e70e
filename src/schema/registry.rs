//! Finds the schema that holds for an object. Each schema is compiled once, when it is first
//! needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::compiled::Schema;
use super::dialect::Dialect;
use super::fetched::{FetchedSchemas, Offer, is_url};
use super::location::{self, Location};
use super::{bundle, history, references};
use crate::config::{Config, Error, Version};
use crate::model::{BuiltIn, Cluster, Crd, Kind, Object};
use crate::source::{FileSystem, Remote, paths};
use crate::yaml::Node;

pub struct Schemas {
    files: Arc<dyn FileSystem>,
    config: Config,
    base: PathBuf,
    locations: Vec<Location>,
    fetched: FetchedSchemas,
    /// The CRDs of `--crds`.
    crds: Vec<Object>,
    entries: boxcar::Vec<CacheEntry>,
    /// The index in `entries` for each key.
    positions: RwLock<FxHashMap<SchemaKey, usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum SchemaKey {
    Named {
        api_version: CompactString,
        kind: CompactString,
        vpa: Version,
        in_list: bool,
        has_status: bool,
    },
    /// The address of a CRD version's fields, which overlays share unless they patch it.
    Defined(usize),
    /// The versions that a CRD serves, for an object that has none of them.
    NotServed(Vec<String>),
}

struct CacheEntry {
    lookup: OnceLock<Lookup>,
    /// Holding the CRD's version keeps the address in the key from being used again.
    _owner: Option<Node>,
}

/// The outcome of looking for an object's schema.
pub enum Lookup {
    Found(Found),
    /// A CRD defines the kind, and serves only these versions.
    NotServed(Vec<String>),
    /// A schema file cannot be used, for this reason.
    Broken(String),
    /// The kind's CRD cannot be used. That CRD has findings of its own.
    Undefined,
    /// A location is a URL, and the cache does not know what it has. The run reports that once.
    Unfetched,
    Missing,
}

pub struct Found {
    schema: Box<Schema>,
    is_bundled: bool,
}

impl Found {
    pub fn validate(&self, object: &Object, cluster: &Cluster) -> Vec<super::fault::Fault> {
        let mut faults = self.schema.validate(&object.node, cluster);
        for fault in &mut faults {
            fault.is_bundled = self.is_bundled;
        }
        faults
    }
}

impl Schemas {
    pub fn new(
        files: Arc<dyn FileSystem>,
        config: &Config,
        base: &Path,
        crds: Vec<Object>,
    ) -> Result<Schemas, Error> {
        let locations: Vec<_> = config
            .schema_locations
            .iter()
            .map(|text| Location::parse(&*files, text, base))
            .collect::<Result<_, _>>()?;
        let locations = locations.into_iter().flatten().collect();
        Ok(Schemas {
            files,
            config: config.clone(),
            base: base.into(),
            locations,
            fetched: FetchedSchemas::new(config.cache(base), &config.schema_locations)?,
            crds,
            entries: boxcar::Vec::new(),
            positions: RwLock::default(),
        })
    }

    /// Gives the URLs that were needed so far, and that the cache lacks.
    pub fn unfetched(&self) -> BTreeSet<Remote> {
        self.fetched.unfetched()
    }

    /// Lists the CRDs that were given with `--crds`.
    pub fn given_crds(&self) -> impl Iterator<Item = Crd<'_>> {
        self.crds.iter().filter_map(Crd::of)
    }

    /// Finds the object's schema. `crd` is the CRD that defines the object's group and kind, if any
    /// does.
    pub fn find(
        &self,
        object: &Object,
        api_version: &str,
        crd: Option<Crd>,
        vpa: Version,
    ) -> &Lookup {
        let kind = object.kind_name();
        if let Some(crd) = crd {
            return self.defined_by(crd, object);
        }
        let has_status = object.node.get("status").is_some();
        let key = SchemaKey::Named {
            api_version: api_version.into(),
            kind: kind.into(),
            vpa,
            in_list: object.in_list,
            has_status,
        };
        self.cached(key, None, || {
            self.compile_from_locations(api_version, kind, object.in_list, has_status, vpa)
        })
    }

    /// Gives the JSON of the schema that `find` would compile for a kind without a CRD.
    pub fn written(&self, api_version: &str, kind: &str, vpa: Version) -> Option<Value> {
        let last = Kind::of(api_version, kind)
            .is_validated_as(api_version)
            .then_some(&Location::Bundled);
        self.locations
            .iter()
            .chain(last)
            .find_map(|location| match location {
                Location::Template(template) => match self.offer(template, api_version, kind) {
                    Offer::Schema(json, _) => json.ok(),
                    Offer::Nothing | Offer::Unfetched => None,
                },
                Location::Bundled => {
                    let mut json = bundled(api_version, kind, vpa)?;
                    history::keep_newest(&mut json);
                    Some(json)
                }
            })
    }

    /// Tells what the location with this template has for a kind.
    fn offer(&self, template: &str, api_version: &str, kind: &str) -> Offer {
        let files = &*self.files;
        let candidates = location::candidates(template, api_version, kind, &self.config);
        if is_url(template) {
            return self.fetched.offer(files, candidates);
        }
        let mut candidates = candidates
            .iter()
            .map(|path| paths::resolve(&self.base, path));
        match candidates.find(|path| files.has_file(path)) {
            Some(path) => Offer::Schema(
                references::load(files, &path),
                paths::display(&path, &self.base),
            ),
            None => Offer::Nothing,
        }
    }

    fn cached(
        &self,
        key: SchemaKey,
        owner: Option<&Node>,
        compile: impl FnOnce() -> Lookup,
    ) -> &Lookup {
        let known = self
            .positions
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
            .copied();
        let position = known.unwrap_or_else(|| {
            let add = || {
                self.entries.push(CacheEntry {
                    lookup: OnceLock::new(),
                    _owner: owner.cloned(),
                })
            };
            *self
                .positions
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(key)
                .or_insert_with(add)
        });
        self.entries[position].lookup.get_or_init(compile)
    }

    fn defined_by(&self, crd: Crd, object: &Object) -> &Lookup {
        let Some(version) = crd
            .served_versions()
            .find(|version| version.str_at("name") == Some(object.version()))
        else {
            let served = crd
                .served_versions()
                .filter_map(|version| version.str_at("name"));
            let is_known = crd.versions().iter().all(|version| {
                version.str_at("name").is_some()
                    && version.get("served").is_none_or(|flag| !flag.unknown)
            });
            return if is_known {
                let served: Vec<String> = served
                    .map(|name| format!("{}/{name}", crd.group()))
                    .collect();
                self.cached(SchemaKey::NotServed(served.clone()), None, || {
                    Lookup::NotServed(served)
                })
            } else {
                &Lookup::Undefined
            };
        };
        let key = SchemaKey::Defined(version.children().as_ptr().addr());
        self.cached(key, Some(version), || {
            self.compile_from_crd(crd, version, object.version())
        })
    }

    fn compile_from_crd(&self, crd: Crd, version: &Node, version_name: &str) -> Lookup {
        let api_version = format!("{}/{version_name}", crd.group());
        let dialect = Dialect {
            is_custom: true,
            prunes_bare_objects: true,
            has_status_subresource: version.at("subresources.status").is_some(),
            ..dialect_of(&api_version, crd.kind(), false)
        };
        let Some(schema) = Crd::schema_of(version).filter(|schema| !awaits_substitution(schema))
        else {
            return Lookup::Undefined;
        };
        let is_given = self
            .crds
            .as_ptr_range()
            .contains(&std::ptr::from_ref(crd.object));
        match Schema::compile(schema.to_json(), dialect) {
            Ok(schema) => Lookup::Found(Found {
                schema: schema.into(),
                is_bundled: false,
            }),
            Err(why) if is_given => Lookup::Broken(format!("its CRD: {why}")),
            Err(_) => Lookup::Undefined,
        }
    }

    /// Compiles the schema from the first location that has one. The arguments are only what the
    /// cache's key holds, so that no object changes the schema of another.
    fn compile_from_locations(
        &self,
        api_version: &str,
        kind: &str,
        in_list: bool,
        has_status: bool,
        vpa: Version,
    ) -> Lookup {
        let known = Kind::of(api_version, kind);
        let dialect = dialect_of(api_version, kind, in_list);
        let last = known
            .is_validated_as(api_version)
            .then_some(&Location::Bundled);
        for location in self.locations.iter().chain(last) {
            let (compiled, name) = match location {
                Location::Template(template) => match self.offer(template, api_version, kind) {
                    Offer::Schema(json, name) => {
                        (json.and_then(|json| Schema::compile(json, dialect)), name)
                    }
                    Offer::Nothing => continue,
                    Offer::Unfetched => return Lookup::Unfetched,
                },
                Location::Bundled => {
                    let Some(mut json) = bundled(api_version, kind, vpa) else {
                        continue;
                    };
                    // Few manifests have a status, and it makes up a third of a schema, so it is
                    // compiled only when needed.
                    if !has_status && let Some(status) = json.pointer_mut("/properties/status") {
                        *status = Value::Object(Default::default());
                    }
                    // For these kinds a rule repeats the server's own validation, which OpenAPI
                    // only approximates. kubectl holds the items of a list to OpenAPI's `required`
                    // all the same.
                    let drops_enums = BuiltIn::of(api_version, kind).is_some();
                    let drops_required =
                        (drops_enums || matches!(known, Kind::Hpa | Kind::Crd)) && !in_list;
                    let dialect = Dialect {
                        prunes_bare_objects: dialect.is_custom,
                        drops_required,
                        drops_enums,
                        ..dialect
                    };
                    (Schema::compile(json, dialect), "the bundled schema".into())
                }
            };
            let is_bundled = matches!(location, Location::Bundled);
            return match compiled {
                Ok(schema) => Lookup::Found(Found {
                    schema: schema.into(),
                    is_bundled,
                }),
                Err(why) => Lookup::Broken(format!("{name}: {why}")),
            };
        }
        Lookup::Missing
    }
}

/// Tells whether a schema has a variable that is yet to be substituted. Only `${VAR}` counts, and
/// not in prose, since patterns and defaults often look like other placeholders.
fn awaits_substitution(node: &Node) -> bool {
    let is_prose =
        node.text().is_some() && matches!(node.key.as_str(), "description" | "example" | "message");
    let is_variable = node.unknown && node.text().is_some_and(|text| text.contains("${"));
    (is_variable && !is_prose) || node.children().iter().any(awaits_substitution)
}

/// Parses the bundled schema of a kind. The kind is compared again, because a file's name ignores
/// its case and the server does not.
fn bundled(api_version: &str, kind: &str, vpa: Version) -> Option<Value> {
    let json: Value = serde_json::from_str(bundle::find(api_version, kind, vpa)?).ok()?;
    json.pointer("/x-kubernetes-group-version-kind/0/kind")
        .is_none_or(|name| name == kind)
        .then_some(json)
}

fn dialect_of(api_version: &str, kind: &str, in_list: bool) -> Dialect {
    let kind = Kind::of(api_version, kind);
    let is_custom = !bundle::is_native(api_version);
    let has_webhook = matches!(
        kind,
        Kind::Vpa | Kind::ScaledObject | Kind::ScaledJob | Kind::TriggerAuthentication
    );
    Dialect {
        is_custom,
        is_decoded: !is_custom || has_webhook,
        has_status_subresource: kind != Kind::VpaCheckpoint && !in_list,
        prunes_bare_objects: false,
        drops_required: false,
        drops_enums: false,
    }
}
