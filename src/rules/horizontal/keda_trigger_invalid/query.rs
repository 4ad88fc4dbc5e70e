//! Finds the faults in a query that PromQL, MetricsQL and LogQL all refuse.
//!
//! A trigger does not say which server answers it, and the dialects differ in much. They agree on
//! strings, comments and brackets, so only those are read.

/// Says what is wrong with the query's brackets or quotes.
pub fn fault_in(query: &str) -> Option<String> {
    let mut open = Vec::new();
    let mut characters = query.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\'' | '`' if !skip_string(&mut characters, character) => {
                return Some("a string that is never closed".into());
            }
            '#' => while characters.next_if(|next| *next != '\n').is_some() {},
            // LogQL also has Go's comments, which the others refuse for another reason.
            '/' if matches!(characters.peek(), Some('/' | '*')) => return None,
            // MetricsQL lets a name hold any character after a backslash.
            '\\' => {
                characters.next();
            }
            '[' if open.last() == Some(&'{') => {
                return Some("a `[` inside the braces of a selector".into());
            }
            '(' | '[' | '{' => open.push(character),
            ')' | ']' | '}' => match (open.pop(), character) {
                (Some('('), ')') | (Some('['), ']') | (Some('{'), '}') => {}
                (Some(opener), _) => {
                    return Some(format!("a `{opener}` that a `{character}` closes"));
                }
                (None, _) => return Some(format!("a `{character}` that closes nothing")),
            },
            _ => {}
        }
    }
    open.pop()
        .map(|opener| format!("a `{opener}` that is never closed"))
}

/// Passes over the rest of a string, and tells whether it has an end. Backquotes know no escapes.
fn skip_string(characters: &mut impl Iterator<Item = char>, quote: char) -> bool {
    while let Some(character) = characters.next() {
        if character == quote {
            return true;
        }
        if character == '\\' && quote != '`' {
            characters.next();
        }
    }
    false
}
