//! Writes a quantity as the API server does, which turns `0.5` into `500m` and `1024Mi` into `1Gi`.

use crate::model::Quantity;

const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 8] = ["m", "", "k", "M", "G", "T", "P", "E"];

/// Gives `None` if the text is no quantity, or one that the server may round or keep as it is.
pub fn canonical(text: &str) -> Option<String> {
    let quantity = Quantity::parse(text).filter(|quantity| quantity.is_multiple_of_ten_to(-3))?;
    let (number, suffix) = Quantity::split(text);
    let has_exponent = suffix.len() > 1 && !suffix.ends_with('i');
    let fraction = number.split_once('.').map_or("", |(_, fraction)| fraction);
    // The server takes `1.500` for a quantity that is written well already.
    let may_be_kept = text.starts_with('+') || (!fraction.is_empty() && fraction.len() % 3 == 0);
    if has_exponent || may_be_kept {
        return None;
    }
    let millis = quantity.millis()?;
    let (mut amount, base, suffixes) = match millis {
        0 => return Some("0".into()),
        _ if suffix.ends_with('i') && millis % 1000 == 0 && millis.abs() >= 1_024_000 => {
            (millis / 1000, 1024, &BINARY_SUFFIXES[..])
        }
        _ => (millis, 1000, &DECIMAL_SUFFIXES[..]),
    };
    let mut rank = 0;
    while amount % base == 0 {
        amount /= base;
        rank += 1;
    }
    Some(format!("{amount}{}", suffixes.get(rank)?))
}
