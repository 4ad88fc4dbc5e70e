//! Pairs an object with its unit, and says in which scopes other objects can find it.

use super::unit::{Unit, UnitKind};
use crate::load::Store;
use crate::model::{Kind, Object};
use crate::yaml::is_placeholder;

/// An object in its unit.
#[derive(Clone, Copy)]
pub struct UnitObject<'a> {
    pub object: &'a Object,
    pub unit: &'a Unit,
    /// The object's index in the unit, which is the order of applying.
    pub order: usize,
}

/// Identifies an object without borrowing it, by the address of its unit and its index there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(usize, usize);

/// The part of the workspace that a search covers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IndexScope<'a> {
    /// One unit, known by its address in memory.
    Unit(usize),
    /// One namespace of all deployed units. `None` stands for the objects that name no namespace.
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

    /// Parses the files that the prefilter has put off, and gives their objects. They are numbered
    /// after the others.
    pub fn deferred_in(unit: &'a Unit, store: &'a Store) -> impl Iterator<Item = UnitObject<'a>> {
        unit.deferred_objects(store)
            .zip(unit.objects().len()..)
            .map(move |(object, order)| UnitObject {
                object,
                unit,
                order,
            })
    }

    pub fn id(&self) -> ObjectId {
        ObjectId(std::ptr::from_ref(self.unit).addr(), self.order)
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

    /// Gives the scope in which the object can be together with those of other units, if there is
    /// one.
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
            // A chart's templates get `default` as the namespace where nothing states one, so it
            // proves nothing.
            None | Some("default")
                if self
                    .unit
                    .release()
                    .is_some_and(|release| release.is_unplaced()) =>
            {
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
