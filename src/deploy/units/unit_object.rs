//! An object's place among the others.

use super::unit::{Unit, UnitKind};
use crate::load::Store;
use crate::model::{Kind, Object};
use crate::yaml::is_placeholder;

/// An object in its unit.
#[derive(Clone, Copy)]
pub struct UnitObject<'a> {
    pub object: &'a Object,
    pub unit: &'a Unit,
    /// Its place in the unit, which is the order of applying.
    pub order: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IndexScope<'a> {
    /// The address of a unit.
    Unit(usize),
    /// `None` for the objects of loose files that name none.
    Namespace(Option<&'a str>),
    Workspace,
}

impl<'a> UnitObject<'a> {
    pub fn all_in(unit: &'a Unit) -> impl Iterator<Item = UnitObject<'a>> {
        unit.objects()
            .iter()
            .enumerate()
            .map(move |(order, object)| UnitObject {
                object,
                unit,
                order,
            })
    }

    /// The objects of the files whose parse was put off. They are numbered after the others.
    pub fn deferred_in(unit: &'a Unit, store: &'a Store) -> impl Iterator<Item = UnitObject<'a>> {
        unit.deferred_objects(store)
            .zip(unit.objects().len()..)
            .map(move |(object, order)| UnitObject {
                object,
                unit,
                order,
            })
    }

    pub fn is_in_unit_of(&self, other: &UnitObject) -> bool {
        std::ptr::eq(self.unit, other.unit)
    }

    pub fn is(&self, other: &UnitObject) -> bool {
        self.is_in_unit_of(other) && self.order == other.order
    }

    pub fn is_before(&self, other: &UnitObject) -> bool {
        (self.unit.position, self.order) < (other.unit.position, other.order)
    }

    pub fn identity(&self) -> (&'a str, &'a str) {
        (self.object.kind_name(), self.object.name())
    }

    pub fn own_scope(&self) -> IndexScope<'a> {
        IndexScope::Unit(std::ptr::from_ref(self.unit).addr())
    }

    /// The scope in which the object meets those of other units.
    pub fn shared_scope(&self) -> Option<IndexScope<'a>> {
        match self.object.namespace() {
            _ if !self.unit.is_deployed() => None,
            _ if matches!(
                self.object.kind,
                Kind::NodePool | Kind::NodeClaim | Kind::NodeClass
            ) =>
            {
                Some(IndexScope::Namespace(Some("")))
            }
            // Templates are told `default` where nothing states a namespace.
            None | Some("default") if self.unit.release().is_some_and(|it| it.is_unplaced()) => {
                None
            }
            Some(namespace) => {
                (!is_placeholder(namespace)).then_some(IndexScope::Namespace(Some(namespace)))
            }
            None => matches!(self.unit.kind, UnitKind::Loose | UnitKind::Release(_))
                .then_some(IndexScope::Namespace(None)),
        }
    }
}
