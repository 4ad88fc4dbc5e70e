//! Finds the HTTPScaledObjects that scale an autoscaler's target.

use crate::deploy::{Search, UnitObject};
use crate::model::HttpScaler;
use crate::rules::prelude::*;

/// Gives the HTTPScaledObjects that are deployed with the checked object and have its target.
pub fn http_scalers<'a>(neighbours: &Neighbours<'a>) -> Vec<HttpScaler<'a>> {
    let Some(target) = neighbours.target else {
        return Vec::new();
    };
    let has_target = |other: &UnitObject| {
        HttpScaler::of(other.object).is_some_and(|scaler| scaler.scales(&target))
    };
    let lookup = neighbours.lookup;
    let found = lookup.http_scalers_of(neighbours.placed, target.name, has_target);
    lookup
        .bounded(neighbours.placed, Search::Partners, found)
        .filter_map(|other| HttpScaler::of(other.object))
        .collect()
}
