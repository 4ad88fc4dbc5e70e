//! Recognizes placeholders, such as `${APP}`, which some tool will replace before the text reaches
//! a cluster.

/// Every placeholder has one of these bytes, so other text is ruled out quickly.
static IS_MARK: [bool; 256] = byte_set(b"${<[_%@+E");
/// A word in capitals that starts or ends with one of these asks to be replaced.
const REQUESTS_TO_REPLACE: [&str; 7] = [
    "PLACEHOLDER",
    "CHANGEME",
    "CHANGE_ME",
    "REPLACEME",
    "REPLACE_ME",
    "REPLACE_WITH",
    "TO_BE_REPLACED",
];

#[inline]
pub fn is_placeholder(text: &str) -> bool {
    text.bytes().any(|byte| IS_MARK[usize::from(byte)]) && has_known_form(text)
}

fn has_known_form(text: &str) -> bool {
    let bytes = text.as_bytes();
    let enclosed = |open: &str, close| {
        // Setting up a search for several bytes costs more than this simple scan.
        if !bytes
            .windows(open.len())
            .any(|window| window[0] == open.as_bytes()[0] && window == open.as_bytes())
        {
            return false;
        }
        let inside = text
            .split_once(open)
            .and_then(|(_, rest): (_, &str)| rest.split_once(close));
        inside.is_some_and(|(name, _)| name.starts_with(|first: char| first.is_ascii_alphabetic()))
    };
    let is_variable_between = |mark| {
        let is_name = |name: &str| {
            name.len() > 2
                && name.starts_with(|first: char| first.is_ascii_uppercase())
                && name
                    .bytes()
                    .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        text.rsplit_once(mark)
            .is_some_and(|(before, _)| before.split(mark).skip(1).any(is_name))
    };
    let is_phrase = |phrase: &str| {
        phrase.starts_with(char::is_alphabetic)
            && phrase
                .chars()
                .all(|character| character.is_alphanumeric() || " -_".contains(character))
    };
    let is_opener = |pair: &[u8]| {
        matches!(
            pair,
            [b'$', b'{' | b'(' | b'A'..=b'Z'] | [b'{', b'{' | b'%'] | [b'#', b'{'] | [b'<', b'%']
        )
    };
    bytes.windows(2).any(is_opener)
        || text.starts_with("ENC[")
        || has_secret_reference(text)
        || has_word_to_replace(text)
        || enclosed("<path:", ">")
        || (text.starts_with('(') && text.ends_with(')') && text.contains('$'))
        || ['%', '@'].into_iter().any(is_variable_between)
        || enclosed("__", "__")
        || enclosed("<<", ">>")
        || (enclosed("<", ">") && !text.contains(char::is_whitespace))
        || text
            .strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'))
            .is_some_and(is_phrase)
}

/// Tells whether the text has a reference such as `ref+vault://path#/key`, which vals replaces.
fn has_secret_reference(text: &str) -> bool {
    text.match_indices('+').any(|(at, _)| {
        let after = &text[at + 1..];
        let after_store = after.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
        text[..at].ends_with("ref")
            && after_store.len() < after.len()
            && after_store.starts_with("://")
    })
}

/// Tells whether the text has a word in capitals such as `IMAGE_PLACEHOLDER`.
fn has_word_to_replace(text: &str) -> bool {
    let asks_for_it = |word: &str| {
        let is_bounded_by = |request: &&str| {
            word.strip_prefix(request)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
                || word.ends_with(request)
        };
        !word.bytes().any(|byte| byte.is_ascii_lowercase())
            && REQUESTS_TO_REPLACE.iter().any(is_bounded_by)
    };
    // Splitting a long text costs more than these searches.
    ["PLACE", "CHANGE"].iter().any(|stem| text.contains(stem))
        && text
            .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .any(asks_for_it)
}

pub const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [byte, later @ ..] = members {
        table[*byte as usize] = true;
        members = later;
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_common_tools() {
        for text in [
            "${APP}-vpa",
            "{{ .Name }}",
            "$(NAME)",
            "$NAMESPACE",
            "<team>",
            "<your client secret>",
            "<<AMI>>",
            "__APP__",
            "<path:secret/web#ca | base64encode>",
            "($namespace)",
            "web-%ENV%",
            "@APP_NAME@",
            "ENC[AES256_GCM,x]",
        ] {
            assert!(is_placeholder(text), "{text}");
        }
        for text in [
            "web_vpa",
            "^[a-z]{2}$",
            "a < b && b > c",
            "5$",
            "a__b",
            "50%",
            "a%2F%2F",
            "(web)",
            "<p>a b</p>",
        ] {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
