//! Finds the Secret or the ConfigMap from which an authentication or a container takes a value.
//!
//! Few checks need one, and the prefilter does not parse a file for a ConfigMap. So a unit is
//! indexed only when it is first asked.

use std::sync::OnceLock;

use compact_str::CompactString;
use dashmap::DashMap;
use rustc_hash::FxHashMap;

use crate::deploy::units::{Unit, UnitObject};
use crate::load::Store;
use crate::model::Object;
use crate::source::FileId;

#[derive(Clone, Copy)]
enum Place {
    /// The object is the unit's own with this index.
    Rendered(usize),
    /// The object has this index among those that the unit's generators make.
    Generated(usize),
    /// The object has this index in a file that the prefilter put off.
    Deferred(FileId, usize),
}

type PlacesByName = FxHashMap<CompactString, Vec<Place>>;

#[derive(Default)]
pub struct ValueHolders {
    /// The Secrets and ConfigMaps of each unit, by the unit's position.
    by_unit: OnceLock<DashMap<usize, PlacesByName>>,
}

impl ValueHolders {
    /// Finds the object in the unit and the namespace of `from`. Gives `None` if there are several,
    /// because then it is unknown which one the cluster gets.
    pub fn find<'a>(
        &self,
        store: &'a Store,
        from: UnitObject<'a>,
        kind: &str,
        name: &str,
    ) -> Option<&'a Object> {
        let by_unit = self.by_unit.get_or_init(DashMap::new);
        if !by_unit.contains_key(&from.unit.position) {
            by_unit.insert(from.unit.position, index(store, from.unit));
        }
        let places = by_unit.get(&from.unit.position)?.get(name)?.clone();
        let objects = places.into_iter().map(|place| match place {
            Place::Rendered(index) => &from.unit.objects()[index],
            Place::Generated(index) => &from.unit.generated()[index],
            Place::Deferred(file, index) => &store.file(file).content().objects[index],
        });
        let mut matching = objects.filter(|object| {
            let namespaces = object.namespace().zip(from.object.namespace());
            object.kind_name() == kind && namespaces.is_none_or(|(one, other)| one == other)
        });
        let first = matching.next()?;
        matching.next().is_none().then_some(first)
    }
}

fn index(store: &Store, unit: &Unit) -> PlacesByName {
    let mut by_name = PlacesByName::default();
    let mut add = |object: &Object, place| {
        if object.api_version() == "v1" && matches!(object.kind_name(), "Secret" | "ConfigMap") {
            by_name.entry(object.name().into()).or_default().push(place);
        }
    };
    for (index, object) in unit.objects().iter().enumerate() {
        add(object, Place::Rendered(index));
    }
    for (index, object) in unit.generated().iter().enumerate() {
        add(object, Place::Generated(index));
    }
    for object in unit.deferred_objects(store) {
        let file = object.origin().file;
        if let Some(index) = store.file(file).content().objects.element_offset(object) {
            add(object, Place::Deferred(file, index));
        }
    }
    by_name
}
