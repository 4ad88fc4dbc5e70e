//! Text that some tool will replace before it reaches a cluster.

/// Every placeholder has one of these.
static IS_MARK: [bool; 256] = byte_set(b"${<[_%@");

#[inline]
pub fn is_placeholder(text: &str) -> bool {
    text.bytes().any(|byte| IS_MARK[usize::from(byte)]) && has_known_form(text)
}

fn has_known_form(text: &str) -> bool {
    let bytes = text.as_bytes();
    let enclosed = |open: &str, close| {
        // Setting up a search for several bytes costs more than this.
        if !bytes
            .windows(open.len())
            .any(|it| it[0] == open.as_bytes()[0] && it == open.as_bytes())
        {
            return false;
        }
        let inside = text
            .split_once(open)
            .and_then(|(_, rest): (_, &str)| rest.split_once(close));
        inside.is_some_and(|(name, _)| name.starts_with(|it: char| it.is_ascii_alphabetic()))
    };
    let is_variable_between = |mark| {
        let is_name = |it: &str| {
            it.len() > 2
                && it.starts_with(|it: char| it.is_ascii_uppercase())
                && it
                    .bytes()
                    .all(|it| matches!(it, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        text.rsplit_once(mark)
            .is_some_and(|(before, _)| before.split(mark).skip(1).any(is_name))
    };
    let is_phrase = |it: &str| {
        it.starts_with(char::is_alphabetic)
            && it
                .chars()
                .all(|it| it.is_alphanumeric() || " -_".contains(it))
    };
    let is_opener = |pair: &[u8]| {
        matches!(
            pair,
            [b'$', b'{' | b'(' | b'A'..=b'Z'] | [b'{', b'{' | b'%'] | [b'#', b'{'] | [b'<', b'%']
        )
    };
    bytes.windows(2).any(is_opener)
        || text.starts_with("ENC[")
        || enclosed("<path:", ">")
        || (text.starts_with('(') && text.ends_with(')') && text.contains('$'))
        || ['%', '@'].into_iter().any(is_variable_between)
        || enclosed("__", "__")
        || enclosed("<<", ">>")
        || (enclosed("<", ">") && !text.contains(char::is_whitespace))
        || text
            .strip_prefix('<')
            .and_then(|it| it.strip_suffix('>'))
            .is_some_and(is_phrase)
}

pub const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [byte, later @ ..] = members {
        (table[*byte as usize], members) = (true, later);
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
