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
use super::found::{Found, SchemaOrigin};
use super::location::{self, Location};
use super::modeline::Modeline;
use super::pins::{self, Fit};
use super::scale::ScaleFields;
use super::{bundle, history, references};
use crate::config::{Config, Error, Version};
use crate::load::Store;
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
    Named(NamedSchema, Option<Modeline>),
    /// The address of a CRD version's fields, which overlays share unless they patch it.
    Defined(usize),
    /// The versions that a CRD serves, for an object that has none of them.
    NotServed(Vec<String>),
}

/// All that decides which schema the locations give for a kind, and how it is compiled.
#[derive(Clone, PartialEq, Eq, Hash)]
struct NamedSchema {
    api_version: CompactString,
    kind: CompactString,
    vpa: Version,
    /// The release that a location's template may name.
    kubernetes: Option<Version>,
    in_list: bool,
    has_status: bool,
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
        store: &Store,
        object: &Object,
        api_version: &str,
        crd: Option<Crd>,
        cluster: &Cluster,
    ) -> &Lookup {
        if let Some(crd) = crd {
            return self.defined_by(crd, object);
        }
        let reads_modelines = self
            .locations
            .iter()
            .any(|location| matches!(location, Location::Modeline));
        let modeline = reads_modelines
            .then(|| Modeline::of(store, object, &self.base))
            .flatten();
        let named = NamedSchema {
            api_version: api_version.into(),
            kind: object.kind_name().into(),
            vpa: cluster.vpa_or_newest(),
            kubernetes: cluster.kubernetes_with_patch,
            in_list: object.in_list,
            has_status: object.node.get("status").is_some(),
        };
        let key = SchemaKey::Named(named.clone(), modeline.clone());
        let of_modeline = || match &modeline {
            Some(modeline) => self.offer_of_modeline(store, object, modeline),
            None => Offer::Nothing,
        };
        self.cached(key, None, || {
            self.compile_from_locations(&named, of_modeline)
        })
    }

    /// Gives the JSON of the schema that `find` would compile for an object without a CRD. What a
    /// chart renders gets the bundled schema of any kind, since nothing else describes its values.
    pub fn written(&self, store: &Store, object: &Object, vpa: Version) -> Option<Value> {
        let api_version = object.api_version();
        let kind = object.kind_name();
        let is_validated = Kind::of(api_version, kind).is_validated_as(api_version);
        let last = (is_validated || object.is_from_chart).then_some(&Location::Bundled);
        let meant = |offer: Offer| match offer {
            Offer::Schema(json, _) => json
                .ok()
                .filter(|json| pins::fit(json, api_version, kind) == Fit::Meant),
            Offer::Nothing | Offer::Unfetched => None,
        };
        let offer =
            |template| self.offer(template, api_version, kind, self.config.kubernetes_version);
        self.locations
            .iter()
            .chain(last)
            .find_map(|location| match location {
                Location::Template(template) => meant(offer(template)),
                Location::Modeline => {
                    let modeline = Modeline::of(store, object, &self.base)?;
                    meant(self.offer_of_modeline(store, object, &modeline))
                }
                Location::Bundled => newest_bundled(api_version, kind, vpa),
            })
    }

    /// Tells what the location with this template has for a kind.
    fn offer(
        &self,
        template: &str,
        api_version: &str,
        kind: &str,
        kubernetes: Option<Version>,
    ) -> Offer {
        let files = &*self.files;
        let candidates =
            location::candidates(template, api_version, kind, kubernetes, self.config.strict);
        if is_url(template) {
            return self.fetched.offer(files, &candidates);
        }
        let mut candidates = candidates
            .iter()
            .map(|path| paths::resolve(&self.base, path));
        match candidates.find(|path| files.has_file(path)) {
            Some(path) => Offer::Schema(
                references::load(files, &path, "", |_| true),
                self.name_of(&path),
            ),
            None => Offer::Nothing,
        }
    }

    /// The repository's text chooses this schema, so it may read no more than any other reference.
    fn offer_of_modeline(&self, store: &Store, object: &Object, modeline: &Modeline) -> Offer {
        let files = &*self.files;
        let (path, pointer) = match modeline {
            Modeline::Url(url) => return self.fetched.offer(files, std::slice::from_ref(url)),
            Modeline::File { path, pointer } => (path, pointer),
        };
        // A stream has no path of its own, so it counts as a file of the working directory.
        let commented = self.base.join(store.path(object.origin().file));
        let may_read = |file: &Path| store.may_read(file, &commented);
        if may_read(path) && !files.has_file(path) {
            return Offer::Nothing;
        }
        Offer::Schema(
            references::load(files, path, pointer, may_read),
            self.name_of(path),
        )
    }

    /// Gives a file's name as reports show it.
    pub fn name_of(&self, path: &Path) -> String {
        paths::display(path, &self.base)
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

    /// Finds the schema that a CRD has for the object's version.
    pub fn defined_by(&self, crd: Crd, object: &Object) -> &Lookup {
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
            Ok(schema) => Lookup::Found(Found::new(
                schema,
                SchemaOrigin::Crd(ScaleFields::of(version)),
            )),
            Err(why) if is_given => Lookup::Broken(format!("its CRD: {why}")),
            Err(_) => Lookup::Undefined,
        }
    }

    /// Compiles the schema from the first location that has one. The arguments are only what the
    /// cache's key holds, so that no object changes the schema of another.
    fn compile_from_locations(
        &self,
        named: &NamedSchema,
        of_modeline: impl Fn() -> Offer,
    ) -> Lookup {
        let NamedSchema {
            ref api_version,
            ref kind,
            vpa,
            kubernetes,
            in_list,
            has_status,
        } = *named;
        let dialect = dialect_of(api_version, kind, in_list);
        let last = Kind::of(api_version, kind)
            .is_validated_as(api_version)
            .then_some(&Location::Bundled);
        let mut of_other_version = None;
        for location in self.locations.iter().chain(last) {
            let offer = match location {
                Location::Template(template) => self.offer(template, api_version, kind, kubernetes),
                Location::Modeline => of_modeline(),
                Location::Bundled => match bundled(api_version, kind, vpa) {
                    Some(json) => {
                        return compile_bundled(json, api_version, kind, in_list, has_status);
                    }
                    None => continue,
                },
            };
            match offer {
                Offer::Schema(Ok(json), name) => match pins::fit(&json, api_version, kind) {
                    Fit::Meant => return compile_file(json, name, dialect),
                    Fit::OtherVersion => of_other_version = of_other_version.or(Some((json, name))),
                    Fit::OtherKind => {}
                },
                Offer::Schema(Err(why), name) => return Lookup::Broken(format!("{name}: {why}")),
                Offer::Nothing => {}
                Offer::Unfetched => return Lookup::Unfetched,
            }
        }
        // That schema reports the object's `apiVersion`, which says more than that there is none.
        match of_other_version {
            Some((json, name)) => compile_file(json, name, dialect),
            None => Lookup::Missing,
        }
    }
}

fn compile_file(json: Value, name: String, dialect: Dialect) -> Lookup {
    match Schema::compile(json, dialect) {
        Ok(schema) => Lookup::Found(Found::new(schema, SchemaOrigin::File(name))),
        Err(why) => Lookup::Broken(format!("{name}: {why}")),
    }
}

fn compile_bundled(
    mut json: Value,
    api_version: &str,
    kind: &str,
    in_list: bool,
    has_status: bool,
) -> Lookup {
    let dialect = dialect_of(api_version, kind, in_list);
    // Few manifests have a status, and it makes up a third of a schema, so it is compiled only when
    // needed.
    if !has_status && let Some(status) = json.pointer_mut("/properties/status") {
        *status = Value::Object(Default::default());
    }
    // For these kinds a rule repeats the server's own validation, which OpenAPI only approximates.
    // kubectl holds the items of a list to OpenAPI's `required` all the same.
    let drops_enums = BuiltIn::of(api_version, kind).is_some();
    let has_own_rule = drops_enums || matches!(Kind::of(api_version, kind), Kind::Hpa | Kind::Crd);
    let dialect = Dialect {
        prunes_bare_objects: dialect.is_custom,
        drops_required: has_own_rule && !in_list,
        drops_enums,
        ..dialect
    };
    match Schema::compile(json, dialect) {
        Ok(schema) => Lookup::Found(Found::new(schema, SchemaOrigin::Bundled)),
        Err(why) => Lookup::Broken(format!("the bundled schema: {why}")),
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

/// Gives a bundled schema as the newest release of its API has it.
pub fn newest_bundled(api_version: &str, kind: &str, vpa: Version) -> Option<Value> {
    let mut json = bundled(api_version, kind, vpa)?;
    history::keep_newest(&mut json);
    Some(json)
}
