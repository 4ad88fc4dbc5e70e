//! Works out what each unit declares only once, however many rounds of planning have that unit.

use std::cell::RefCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use crate::deploy::units::{Unit, UnitKey};

/// How many units are asked at the same time. Each of them may go up to the bound on releases, so
/// this also limits the work that is done past that bound.
const UNITS_PER_BATCH: usize = 8;

/// What units declare through one source, which must look at no other unit to find that.
#[derive(Default)]
pub struct DeclaredByUnit(RefCell<FxHashMap<UnitKey, Declarations>>);

impl DeclaredByUnit {
    /// Adds what the units declare, in their order. `declare` is called only for the new ones.
    pub fn add_all(
        &self,
        units: &[&Unit],
        declarations: &mut Declarations,
        declare: impl Fn(&Unit, &mut Declarations) + Sync,
    ) {
        let mut known = self.0.borrow_mut();
        for batch in units.chunks(UNITS_PER_BATCH) {
            let new = batch.iter().filter(|unit| !known.contains_key(&unit.key()));
            let new: Vec<&Unit> = new.copied().collect();
            let ask = |unit: &Unit| {
                let mut own = declarations.continuation();
                declare(unit, &mut own);
                (unit.key(), own)
            };
            known.par_extend(new.into_par_iter().map(ask));
            for unit in batch {
                declarations.append(known[&unit.key()].clone());
            }
        }
    }
}
