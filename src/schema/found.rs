//! Holds a compiled schema together with where it came from, which decides what its faults prove.

use super::compiled::Schema;
use super::fault::{Fault, Problem};
use super::scale::ScaleFields;
use crate::model::{Cluster, Object};
use crate::yaml::Node;

pub struct Found {
    schema: Box<Schema>,
    origin: SchemaOrigin,
}

pub enum SchemaOrigin {
    Bundled,
    Crd(ScaleFields),
    /// A schema file, by its path or its URL as reports show it.
    File(String),
}

impl Found {
    pub(super) fn new(schema: Schema, origin: SchemaOrigin) -> Found {
        Found {
            schema: schema.into(),
            origin,
        }
    }

    pub fn with_defaults(&self, object: &Object) -> Node {
        self.schema.with_defaults(&object.node)
    }

    pub fn validate(&self, object: &Object, cluster: &Cluster) -> Vec<Fault> {
        let mut faults = self.schema.validate(&object.node, cluster);
        match &self.origin {
            SchemaOrigin::Bundled => {
                for fault in &mut faults {
                    fault.is_bundled = true;
                }
            }
            SchemaOrigin::Crd(scale) => scale.check(&object.node, &mut faults),
            SchemaOrigin::File(_) => {}
        }
        faults
    }

    /// Counts the object's faults, without the checks that were only skipped.
    pub fn count_refusals(&self, object: &Object) -> usize {
        let is_skip = |fault: &&Fault| {
            matches!(
                fault.problem,
                Problem::CelSkipped { .. } | Problem::PatternSkipped { .. }
            )
        };
        let faults = self.validate(object, &Cluster::default());
        faults.iter().filter(|fault| !is_skip(fault)).count()
    }

    pub fn file_name(&self) -> Option<&str> {
        match &self.origin {
            SchemaOrigin::File(name) => Some(name),
            SchemaOrigin::Bundled | SchemaOrigin::Crd(_) => None,
        }
    }
}
