//! An object's place among the others.

use super::{Unit, UnitKind};
use crate::model::{Kind, Object};
use crate::yaml::is_placeholder;

/// An object in its unit.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub object: &'a Object,
    pub unit: &'a Unit,
    /// Its place in the unit, which is the order of applying.
    pub order: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope<'a> {
    /// By address.
    Unit(usize),
    /// `None` for the objects of loose files that name none.
    Namespace(Option<&'a str>),
    World,
}

impl<'a> Placed<'a> {
    pub fn all_in(unit: &'a Unit) -> impl Iterator<Item = Placed<'a>> {
        unit.objects().iter().enumerate().map(move |(order, object)| Placed { object, unit, order })
    }

    pub fn is_in_unit_of(&self, other: &Placed) -> bool {
        std::ptr::eq(self.unit, other.unit)
    }

    pub fn is(&self, other: &Placed) -> bool {
        self.is_in_unit_of(other) && self.order == other.order
    }

    pub fn is_before(&self, other: &Placed) -> bool {
        (self.unit.position, self.order) < (other.unit.position, other.order)
    }

    pub(super) fn identity(&self) -> (&'a str, &'a str) {
        (self.object.kind_name(), self.object.name())
    }

    pub(super) fn own_scope(&self) -> Scope<'a> {
        Scope::Unit(std::ptr::from_ref(self.unit).addr())
    }

    /// Where it meets the objects of other units.
    pub(super) fn shared_scope(&self) -> Option<Scope<'a>> {
        match self.object.namespace() {
            _ if !self.unit.is_deployed() => None,
            _ if matches!(self.object.kind, Kind::NodePool | Kind::NodeClaim | Kind::NodeClass) => {
                Some(Scope::Namespace(Some("")))
            }
            Some(namespace) => (!is_placeholder(namespace)).then_some(Scope::Namespace(Some(namespace))),
            None => matches!(self.unit.kind, UnitKind::Loose).then_some(Scope::Namespace(None)),
        }
    }
}

/// Leaves out the other units' copies of what a unit has itself, a run at a time. Hundreds of
/// overlays of one base would otherwise each look at all the others. `shared` is sorted by identity.
pub(super) fn without_copies<'a>(
    mut shared: &[Placed<'a>],
    own: &[Placed<'a>],
    namespace: Option<&str>,
) -> impl Iterator<Item = Placed<'a>> {
    // Missing a copy costs only time, since it makes the two units variants.
    let is_own = move |other: &Placed| {
        own.iter().take(8).any(|it| it.identity() == other.identity() && it.object.namespace() == namespace)
    };
    std::iter::from_fn(move || {
        while let Some(copy) = shared.first().filter(|it| is_own(it)) {
            shared = &shared[shared.partition_point(|it| it.identity() == copy.identity())..];
        }
        shared.split_off_first().copied()
    })
}
