//! Reads what a bundled schema says of the releases in which its parts hold.
//!
//! One schema stands for every known release of Kubernetes or of KEDA, so that it is compiled only
//! once. It has the fields, enum values and required names of all of them, and notes under
//! [`KEYWORD`] which releases have each.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::keywords;
use crate::model::Releases;

pub const KEYWORD: &str = "x-vpalint-releases";

/// The parts of one field's schema that only some releases have.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct History {
    pub properties: BTreeMap<String, Lifetime>,
    pub required: BTreeMap<String, Lifetime>,
    #[serde(rename = "enum")]
    pub values: BTreeMap<String, Lifetime>,
    /// The keywords, such as `minimum`, that a CRD did not always have.
    pub limits: BTreeMap<String, Lifetime>,
    /// The feature gate of each property that the API server drops while the gate is off.
    pub gates: BTreeMap<String, Gate>,
}

/// The first and the last minor release. An open end reaches past the known releases.
#[derive(Clone, Copy, Deserialize)]
pub struct Lifetime(Option<u32>, Option<u32>);

#[derive(Clone, Deserialize)]
pub struct Gate {
    pub name: String,
    /// The last known release in which the gate is off by default.
    pub off_through: u32,
}

impl History {
    pub fn read(annotation: &Json) -> Option<History> {
        History::deserialize(annotation).ok()
    }
}

impl Lifetime {
    pub fn releases(self) -> Releases {
        let Lifetime(first, last) = self;
        Releases::between(first.unwrap_or(0), last.unwrap_or(u32::MAX))
    }

    fn has_ended(self) -> bool {
        let Lifetime(_, last) = self;
        last.is_some()
    }
}

/// Takes out of a schema what the newest release lacks.
pub fn keep_newest(schema: &mut Json) {
    keywords::visit(schema, &mut |keywords| {
        let Some(history) = keywords.get(KEYWORD).and_then(History::read) else {
            return;
        };
        let sections = [
            ("properties", history.properties),
            ("required", history.required),
            ("enum", history.values),
        ];
        for (keyword, lifetimes) in sections {
            let is_gone = |name: &str| lifetimes.get(name).is_some_and(|life| life.has_ended());
            match keywords.get_mut(keyword) {
                Some(Json::Object(named)) => named.retain(|name, _| !is_gone(name)),
                Some(Json::Array(names)) => {
                    names.retain(|name| !name.as_str().is_some_and(is_gone))
                }
                _ => {}
            }
        }
    });
}
