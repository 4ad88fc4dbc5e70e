//! Holds what the rules found in all inputs, before any of it is silenced, merged or counted.

use super::charts::Unreached;
use super::hit::{Hit, HitKey};
use crate::deploy::Unit;
use crate::finding::Status;
use crate::load::File;
use crate::model::Object;

#[derive(Default)]
pub struct RawResults<'a> {
    pub hits: Vec<ObjectHits<'a>>,
    /// The hits that are only counted.
    pub counted: Vec<(HitKey, &'a Object)>,
    /// The objects that rules ran on, once for each root that renders them. Each comes with the
    /// status that it has without findings. The status is `None` for an object that is counted only
    /// if it has a finding.
    pub objects: Vec<(&'a Object, Option<Status>)>,
    /// The files that were checked for syntax errors and repeated keys.
    pub files: Vec<&'a File>,
    /// The files on which a rule panicked, each with a message.
    pub failures: Vec<(String, String)>,
    pub unreached: Unreached,
    pub notes: Vec<String>,
    pub passed_over: Vec<String>,
}

/// The hits on one object in one unit. Hits on plain text have neither an object nor a unit.
pub struct ObjectHits<'a> {
    pub unit: Option<&'a Unit>,
    pub object: Option<&'a Object>,
    pub hits: Vec<Hit>,
    /// The positions of the named clusters in which the hits hold.
    pub clusters: Vec<usize>,
}
