//! What the passes over all worlds found, before any of it is silenced, merged or counted.

use super::hit::Hit;
use crate::deploy::{File, Unit};
use crate::model::Object;

#[derive(Default)]
pub struct Ledger<'a> {
    pub cases: Vec<Case<'a>>,
    /// An object that several roots render is listed for each.
    pub objects: Vec<(&'a Object, Standing)>,
    /// Those whose text was checked.
    pub files: Vec<&'a File>,
    pub failures: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// The hits on one object in one unit, or on text that is neither.
pub struct Case<'a> {
    pub unit: Option<&'a Unit>,
    pub object: Option<&'a Object>,
    pub hits: Vec<Hit>,
}

/// How far an object was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Context,
    /// `--skip` names its kind.
    Skipped,
    /// Rules ran on it, and no schema applies.
    Examined,
    /// Its schema is missing.
    Unvalidated,
    Validated,
}
