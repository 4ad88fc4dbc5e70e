//! Parses and compares Kubernetes quantities, such as `500m` and `1.5Gi`.
//!
//! A quantity is kept as decimal digits, so that comparing two of them is exact at any size.

use std::cmp::Ordering;

use crate::yaml::Node;

/// The value is `digits` times ten to the power of `exponent`. `digits` has no zero at either end,
/// so each value has only one form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantity {
    negative: bool,
    digits: Digits,
    exponent: i64,
}

type Digits = smallvec::SmallVec<[u8; 24]>;

const NANO_EXPONENT: i64 = -9;
/// The largest int64 has this many decimal digits.
const INT64_DIGITS: i64 = 19;

impl Quantity {
    pub fn of(node: &Node) -> Option<Quantity> {
        Quantity::parse(node.scalar_text().filter(|_| !node.unknown)?.trim())
    }

    /// Parses a quantity as Kubernetes' `resource.ParseQuantity` does. The value is rounded away
    /// from zero to billionths, and one with a binary suffix is capped at the largest int64.
    pub fn parse(text: &str) -> Option<Quantity> {
        let (number, suffix) = Quantity::split(text);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.is_empty() || fraction.contains('.') {
            return None;
        }
        let rank = |letter| "KMGTPE".find(letter).map(|index| index as i64 + 1);
        let (powers_of_1024, exponent) = match suffix.as_bytes() {
            b"" => (0, 0),
            b"n" => (0, -9),
            b"u" => (0, -6),
            b"m" => (0, -3),
            b"k" => (0, 3),
            [letter] if *letter != b'K' => (0, 3 * rank(char::from(*letter))?),
            [letter, b'i'] => (rank(char::from(*letter))?, 0),
            [b'e' | b'E', ..] => (0, i64::from(suffix[1..].parse::<i32>().ok()?)),
            _ => return None,
        };
        // Each factor of 1024 adds four digits at most.
        let mut digits = Digits::with_capacity(number.len() + 4 * powers_of_1024 as usize);
        digits.extend(
            whole
                .bytes()
                .chain(fraction.bytes())
                .map(|digit| digit - b'0'),
        );
        for _ in 0..powers_of_1024 {
            multiply_add(&mut digits, 1024, 0);
        }
        let mut size =
            Quantity::trimmed(digits, exponent - fraction.len() as i64).rounded_up(NANO_EXPONENT);
        if powers_of_1024 > 0 && size.whole_digits() >= INT64_DIGITS {
            size = size.min(Quantity::from(i64::MAX));
        }
        Some(Quantity {
            negative: text.starts_with('-') && !size.is_zero(),
            ..size
        })
    }

    /// Splits the text into the number, without its sign, and the suffix.
    pub fn split(text: &str) -> (&str, &str) {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        unsigned.split_at(
            unsigned
                .find(|character: char| !character.is_ascii_digit() && character != '.')
                .unwrap_or(unsigned.len()),
        )
    }

    /// Makes a quantity that is not negative, after removing the zeros at both ends of `digits`.
    fn trimmed(mut digits: Digits, exponent: i64) -> Quantity {
        let trailing = digits.iter().rev().take_while(|&&digit| digit == 0).count();
        digits.truncate(digits.len() - trailing);
        digits.drain(..digits.iter().take_while(|&&digit| digit == 0).count());
        Quantity {
            negative: false,
            exponent: if digits.is_empty() {
                0
            } else {
                exponent + trailing as i64
            },
            digits,
        }
    }

    /// Rounds away from zero, to a multiple of ten to the power of `exponent`.
    fn rounded_up(mut self, exponent: i64) -> Quantity {
        if self.is_multiple_of_ten_to(exponent) {
            return self;
        }
        self.digits
            .truncate((self.digits.len() as i64 - (exponent - self.exponent)).max(0) as usize);
        multiply_add(&mut self.digits, 1, 1);
        Quantity {
            negative: self.negative,
            ..Quantity::trimmed(self.digits, exponent)
        }
    }

    fn whole_digits(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }

    pub fn is_multiple_of_ten_to(&self, exponent: i64) -> bool {
        self.is_zero() || self.exponent >= exponent
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    pub fn is_positive(&self) -> bool {
        !self.negative && !self.is_zero()
    }

    /// Gives the value in units of ten to the power of `exponent`, rounded away from zero. Gives
    /// `None` if the result overflows.
    pub fn scaled(&self, exponent: i64) -> Option<i128> {
        let rounded = self.clone().rounded_up(exponent);
        let digits = rounded.digits.iter().try_fold(0_i128, |sum, &digit| {
            sum.checked_mul(10)?.checked_add(digit.into())
        })?;
        let zeros = u32::try_from((rounded.exponent - exponent).max(0)).ok()?;
        let size = digits.checked_mul(10_i128.checked_pow(zeros)?)?;
        Some(if self.negative { -size } else { size })
    }

    pub fn millis(&self) -> Option<i128> {
        self.scaled(-3)
    }
}

/// Multiplies the number in `digits` by `factor`, and adds `carry` to it.
fn multiply_add(digits: &mut Digits, factor: u32, mut carry: u32) {
    for digit in digits.iter_mut().rev() {
        carry += u32::from(*digit) * factor;
        *digit = (carry % 10) as u8;
        carry /= 10;
    }
    while carry > 0 {
        digits.insert(0, (carry % 10) as u8);
        carry /= 10;
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Self {
        let digits = number
            .unsigned_abs()
            .to_string()
            .bytes()
            .map(|digit| digit - b'0')
            .collect();
        Quantity {
            negative: number < 0,
            ..Quantity::trimmed(digits, 0)
        }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let magnitude = |quantity: &Quantity| (!quantity.is_zero(), quantity.whole_digits());
        let by_size = magnitude(self)
            .cmp(&magnitude(other))
            .then_with(|| self.digits.cmp(&other.digits));
        other.negative.cmp(&self.negative).then(if self.negative {
            by_size.reverse()
        } else {
            by_size
        })
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quantity(text: &str) -> Quantity {
        Quantity::parse(text).unwrap()
    }

    #[test]
    fn edges() {
        assert_eq!(quantity("1.5Gi"), quantity("1610612736"));
        assert_eq!(quantity("9Ei"), quantity("100Ei"));
        assert_eq!(quantity("1e-2000000000"), quantity("1n"));
        assert!(quantity("1e2000000000") > quantity("9e1999999999"));
        assert!(quantity("9007199254740993") > quantity("9007199254740992"));
        for text in ["", "1K", "1GB", "1e1.5", "1e", "1.2.3", "1 Gi", "1é"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    /// Generates the text of a quantity, together with its value in billionths as integer
    /// arithmetic gives it.
    fn spelled() -> impl Strategy<Value = (String, i128)> {
        let units = vec![
            ("n", 1),
            ("m", 1_000_000),
            ("", 1_000_000_000),
            ("e3", 1_000_000_000_000),
            ("Ki", 1_024_000_000_000),
            ("Gi", 1_000_000_000_i128 << 30),
        ];
        (
            any::<bool>(),
            0..99_999_i128,
            0..1000_i128,
            prop::sample::select(units),
        )
            .prop_map(|(negative, whole, thousandths, (suffix, nanos))| {
                let size = ((whole * 1000 + thousandths) * nanos + 999) / 1000;
                (
                    format!(
                        "{}{whole}.{thousandths:03}{suffix}",
                        if negative { "-" } else { "" }
                    ),
                    if negative { -size } else { size },
                )
            })
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]
        #[test]
        fn agrees_with_exact_arithmetic(
            (left, left_nanos) in spelled(),
            (right, right_nanos) in spelled(),
        ) {
            prop_assert_eq!(quantity(&left).scaled(-9), Some(left_nanos));
            prop_assert_eq!(quantity(&left).cmp(&quantity(&right)), left_nanos.cmp(&right_nanos));
            prop_assert_eq!(quantity(&left).is_multiple_of_ten_to(-3), left_nanos % 1_000_000 == 0);
        }
    }
}
