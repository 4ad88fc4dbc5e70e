//! Reads the editor's messages.
//!
//! A buffer may hold half an emoji, or bytes that are not UTF-8. The reader in `lsp-server` refuses
//! such a message whole, and the document would be lost with it.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use lsp_server::Message;
use regex::{Captures, Regex};

/// Matches an escaped backslash, a surrogate pair, or half of a pair. Only the half is captured.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Reads the next message, skipping any that is not JSON-RPC. Gives `None` when the input ends.
pub fn read(input: &mut impl BufRead) -> Option<Message> {
    loop {
        let body = read_body(input).ok()??;
        let text = String::from_utf8_lossy(&body);
        // The replacement is one UTF-16 unit too, so the editor's columns stay right.
        let repair = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_string();
        let parsed = serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&ESCAPE.replace_all(&text, repair)));
        if let Ok(message) = parsed {
            return Some(message);
        }
    }
}

fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // After a frame with a wrong length, the header follows the rest of that frame.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty()
            && let Some(length) = length
        {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_text_is_replaced_and_broken_frames_are_passed_over() {
        let frame = |body: &[u8]| {
            [
                format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(),
                body,
            ]
            .concat()
        };
        let good = frame(
            b"{\"method\": \"m\", \"params\": \"\\ud83d \\ud83d\\ude00 \\\\ud83d \\uDE00 \xff\"}",
        );
        let input = [
            &frame(b"{"),
            &b"Content-Length: 1\r\n\r\n{\"short\": 1}"[..],
            &good,
        ]
        .concat();
        let mut input = &input[..];
        let Some(Message::Notification(notification)) = read(&mut input) else {
            panic!("the message was lost")
        };
        assert_eq!(notification.params, "\u{fffd} 😀 \\ud83d \u{fffd} \u{fffd}");
        assert!(read(&mut input).is_none());
    }
}
