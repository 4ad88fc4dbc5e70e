//! Text that some tool will replace before it reaches a cluster.

pub fn is_placeholder(text: &str) -> bool {
    let bytes = text.as_bytes();
    if !bytes.iter().any(|byte| matches!(byte, b'$' | b'{' | b'<' | b'[' | b'_')) {
        return false;
    }
    let enclosed = |open, close| {
        let inside = text.split_once(open).and_then(|(_, rest): (_, &str)| rest.split_once(close));
        inside.is_some_and(|(name, _)| name.starts_with(|it: char| it.is_ascii_alphabetic()))
    };
    let is_opener = |pair: &[u8]| {
        matches!(pair, [b'$', b'{' | b'(' | b'A'..=b'Z'] | [b'{', b'{' | b'%'] | [b'#', b'{'] | [b'<', b'%'])
    };
    bytes.windows(2).any(is_opener)
        || text.starts_with("ENC[")
        || enclosed("__", "__")
        || enclosed("<<", ">>")
        || (enclosed("<", ">") && !text.contains(char::is_whitespace))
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
            "<<AMI>>",
            "__APP__",
            "ENC[AES256_GCM,x]",
        ] {
            assert!(is_placeholder(text), "{text}");
        }
        for text in ["web_vpa", "^[a-z]{2}$", "a < b && b > c", "5$", "a__b"] {
            assert!(!is_placeholder(text), "{text}");
        }
    }
}
