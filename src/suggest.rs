//! Wording that many messages share.

/// Longer text is no slip of a name, and comparing it would take quadratic time.
const LONGEST_NAME: usize = 253;

/// Whether `written` is a slip of the keyboard or of case for `meant`.
pub fn is_typo(written: &str, meant: &str) -> bool {
    distance(written, meant).is_some()
}

/// Whether one name is the other with words added before or after it, as `web` and `web-app`.
pub fn differs_by_affix(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    long.strip_prefix(short)
        .is_some_and(|rest| rest.starts_with('-'))
        || long
            .strip_suffix(short)
            .is_some_and(|rest| rest.ends_with('-'))
}

fn distance(written: &str, meant: &str) -> Option<usize> {
    let allowed = (written.len().max(meant.len()) / 4).clamp(1, 3);
    if written.len().abs_diff(meant.len()) > allowed || written.len() > LONGEST_NAME {
        return None;
    }
    // Each letter that only one side has takes an edit, and counting those is far cheaper.
    let letters = |text: &str| {
        text.bytes()
            .filter(u8::is_ascii_alphabetic)
            .fold(0_u32, |set, it| set | 1 << (it % 32))
    };
    let (ours, theirs) = (letters(written), letters(meant));
    if (ours & !theirs)
        .count_ones()
        .max((theirs & !ours).count_ones()) as usize
        > allowed
    {
        return None;
    }
    Some(strsim::osa_distance(
        &written.to_lowercase(),
        &meant.to_lowercase(),
    ))
    .filter(|&edits| edits <= allowed)
}

/// The candidate that `written` is most likely a typo of.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    candidates
        .into_iter()
        .filter_map(|it| Some((distance(written, it)?, it)))
        .min()
        .map(|(_, it)| it)
}

/// `` `a`, `b` or `c` ``
pub fn listed<T: std::fmt::Display>(
    words: impl IntoIterator<Item = T>,
    conjunction: &str,
) -> String {
    let mut quoted: Vec<String> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match quoted.pop() {
        Some(last) if !quoted.is_empty() => format!("{} {conjunction} {last}", quoted.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// "did you mean", or else the whole choice.
pub fn choice(written: &str, candidates: &[&str]) -> String {
    match nearest(written, candidates.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use {}", listed(candidates, "or")),
    }
}

/// `1 file`, `2 files`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
