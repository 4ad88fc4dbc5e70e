//! Turns a recommendation into a figure that people write, such as `250m` or `384Mi`.
//!
//! Amounts are in thousandths of a core or of a byte, so that no step goes through a float.

use std::str::FromStr;

use crate::model::{Quantity, Resource};
use crate::yaml::Node;

const CORE: i128 = 1000;
const MEBIBYTE: i128 = 1000 << 20;
const GIBIBYTE: i128 = 1000 << 30;
/// Kubernetes counts bytes in an int64. The bound also keeps the sums here from overflowing.
const LARGEST_AMOUNT: i128 = i64::MAX as i128 * 1000;

/// Each pair is an amount of cpu, and the step to which the amounts up to it are rounded.
const CPU_STEPS: [(i128, i128); 6] = [
    (100, 5),
    (200, 10),
    (500, 25),
    (1000, 50),
    (2000, 100),
    (5000, 250),
];
const LARGEST_CPU_STEP: i128 = 500;
/// Memory has this many steps from one power of two to the next, as in 256, 288, 320 and so on.
const MEMORY_STEPS: i128 = 8;
const SMALLEST_MEMORY_STEP: i128 = 4 * MEBIBYTE;

const HUNDRED_PERCENT: i128 = 10_000;

/// A share, in hundredths of a percent.
#[derive(Clone, Copy, Debug)]
pub struct Percent(i128);

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number: Option<f64> = text.strip_suffix('%').unwrap_or(text).parse().ok();
        number
            .filter(|number| (0.0..=1000.0).contains(number))
            .map(|number| Percent((number * 100.0).round() as i128))
            .ok_or("a percentage from 0 to 1000 is needed")
    }
}

#[derive(Clone, Copy)]
pub struct Margins {
    /// What is added to each recommendation.
    pub headroom: Percent,
    /// A request that would move by less than this share of itself stays.
    pub threshold: Percent,
}

impl Margins {
    pub(super) fn with_headroom(&self, recommended: i128) -> i128 {
        let raised = recommended * (HUNDRED_PERCENT + self.headroom.0);
        next_multiple(raised, HUNDRED_PERCENT) / HUNDRED_PERCENT
    }

    /// Tells whether a request is so near to the wanted amount, or to its rounded figure, that it
    /// stays. One between the two stays under any threshold, so a second run changes nothing.
    pub(super) fn leaves_alone(&self, resource: Resource, request: i128, wanted: i128) -> bool {
        let rounded = rounded_up(resource, wanted);
        let is_near =
            |amount: i128| (amount - request).abs() * HUNDRED_PERCENT < request * self.threshold.0;
        (wanted..=rounded).contains(&request) || is_near(wanted) || is_near(rounded)
    }
}

/// Reads a quantity that is known, and that Kubernetes would take as a request.
pub fn amount_of(node: &Node) -> Option<i128> {
    let amount = Quantity::of(node)?.millis()?;
    (0..=LARGEST_AMOUNT).contains(&amount).then_some(amount)
}

/// Rounds up to a figure that people write. Above 40m and 32Mi, that adds an eighth at most.
pub fn rounded_up(resource: Resource, amount: i128) -> i128 {
    let step = match resource {
        Resource::Cpu => CPU_STEPS
            .iter()
            .find(|(bound, _)| amount <= *bound)
            .map_or(LARGEST_CPU_STEP, |(_, step)| *step),
        Resource::Memory => {
            let power_of_two = MEBIBYTE << (amount / MEBIBYTE).max(1).ilog2();
            (power_of_two / MEMORY_STEPS).max(SMALLEST_MEMORY_STEP)
        }
    };
    next_multiple(amount, step)
}

/// Rounds up only to whole millicores or mebibytes.
pub fn barely_rounded_up(resource: Resource, amount: i128) -> i128 {
    match resource {
        Resource::Cpu => amount,
        Resource::Memory => next_multiple(amount, MEBIBYTE),
    }
}

/// Writes an amount in whole cores or gibibytes if it can, and else in millicores or mebibytes.
pub fn written(resource: Resource, amount: i128) -> String {
    match resource {
        _ if amount == 0 => "0".into(),
        Resource::Cpu if amount % CORE == 0 => (amount / CORE).to_string(),
        Resource::Memory if amount % GIBIBYTE == 0 => format!("{}Gi", amount / GIBIBYTE),
        _ => resource.amount(amount),
    }
}

/// Writes the step from one amount to another with its sign, such as `-250m`.
pub fn written_difference(resource: Resource, from: i128, to: i128) -> String {
    let sign = match to.cmp(&from) {
        std::cmp::Ordering::Less => "-",
        std::cmp::Ordering::Equal => "",
        std::cmp::Ordering::Greater => "+",
    };
    format!("{sign}{}", written(resource, (to - from).abs()))
}

fn next_multiple(amount: i128, step: i128) -> i128 {
    (amount + step - 1) / step * step
}
