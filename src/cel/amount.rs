//! Holds a quantity together with the form in which Go keeps it.
//!
//! The form shows in CEL: `1000m` equals `1`, and yet it is no integer.

use crate::model::Quantity;

const NANO: i64 = -9;

#[derive(Clone)]
pub struct Amount {
    pub quantity: Quantity,
    /// Go keeps a whole number, to be multiplied by ten to this power.
    scale: i64,
    /// That number is an int64, and not one of any length.
    is_small: bool,
}

impl From<i64> for Amount {
    fn from(number: i64) -> Amount {
        Amount {
            quantity: Quantity::from(number),
            scale: 0,
            is_small: true,
        }
    }
}

impl Amount {
    pub fn parse(text: &str) -> Option<Amount> {
        let quantity = Quantity::parse(text)?;
        let (number, suffix) = Quantity::split(text);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = whole.trim_start_matches('0').len().max(1) + fraction.len();
        let rank = |letters: &str| letters.find(&suffix[..1]).unwrap_or_default();
        let exponent = match suffix.as_bytes() {
            [] | [_, b'i'] => 0,
            [_] => 3 * rank("num kMGTPE") as i64 + NANO,
            _ => suffix[1..].parse().ok()?,
        };
        let scale = exponent - fraction.len() as i64;
        let is_small = if suffix.ends_with('i') {
            fraction.is_empty() && digits + 3 * rank(" KMGTPE") <= 14
        } else {
            digits <= 18 && scale >= NANO
        };
        Some(Amount {
            quantity,
            scale: if is_small { scale } else { NANO },
            is_small,
        })
    }

    pub fn as_integer(&self) -> Option<i64> {
        if !self.is_small || self.scale < 0 {
            return None;
        }
        i64::try_from(self.quantity.scaled(0)?).ok()
    }

    /// Gives `None` if the quantity has more digits than vpalint can work with.
    pub fn as_float(&self) -> Option<f64> {
        let factor = 10_f64.powi(i32::try_from(self.scale).ok()?);
        Some(self.quantity.scaled(self.scale)? as f64 * factor)
    }

    /// Adds `other` times `sign`. Gives `None` if the sum has more digits than vpalint can work
    /// with.
    pub fn plus(&self, other: &Amount, sign: i128) -> Option<Amount> {
        let are_small = self.is_small && other.is_small;
        let scale = if are_small && other.quantity.is_zero() {
            self.scale
        } else if are_small && self.quantity.is_zero() {
            other.scale
        } else {
            self.scale.min(other.scale)
        };
        let addend = other.quantity.scaled(scale)? * sign;
        let sum = self.quantity.scaled(scale)?.checked_add(addend)?;
        Some(Amount {
            quantity: Quantity::parse(&format!("{sum}e{scale}"))?,
            scale,
            is_small: are_small && i64::try_from(sum).is_ok(),
        })
    }
}
