//! Translates Go's regular expressions into the syntax of the `regex` crate.
//!
//! Go's `\d`, `\w`, `\s` and `\b` are ASCII only. Go also has `\Q...\E`, and it takes `{`, `[`, `-`
//! and `&&` literally in places where `regex` does not.

/// Gives the pattern in the syntax of `regex`, or an error that says why Go refuses it.
pub fn translate(pattern: &str) -> Result<String, String> {
    let mut translator = Translator::new(pattern);
    translator.pattern()?;
    match regex_syntax::Parser::new().parse(&translator.out) {
        Ok(_) => Ok(translator.out),
        Err(regex_syntax::Error::Parse(error)) => Err(error.kind().to_string()),
        Err(regex_syntax::Error::Translate(error)) => Err(error.kind().to_string()),
        Err(error) => Err(error.to_string()),
    }
}

/// Gives the number and the name of each group that has a name.
pub fn group_names(pattern: &str) -> Vec<(usize, String)> {
    let mut translator = Translator::new(pattern);
    match translator.pattern() {
        Ok(()) => translator.names,
        Err(_) => Vec::new(),
    }
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    /// How many capturing groups were opened so far.
    groups: usize,
    names: Vec<(usize, String)>,
}

enum Escape {
    Literal(char),
    Class(String),
}

impl<'a> Translator<'a> {
    fn new(pattern: &'a str) -> Self {
        Translator {
            rest: pattern,
            out: String::with_capacity(pattern.len() + 16),
            groups: 0,
            names: Vec::new(),
        }
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn literal(&mut self, character: char) {
        regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.out);
    }

    fn pattern(&mut self) -> Result<(), String> {
        let mut follows_repeat = false;
        while let Some(character) = self.next() {
            let is_repeat = matches!(character, '*' | '+' | '?')
                || (character == '{' && self.counts().is_some());
            if is_repeat && follows_repeat {
                return Err("a repetition is repeated".into());
            }
            follows_repeat = is_repeat;
            match character {
                '{' if is_repeat => self.repeat()?,
                '{' | '}' | ']' => self.literal(character),
                '(' if self.eat("?") => self.group()?,
                '(' => self.open_group(),
                '[' => self.class()?,
                '\\' => self.outer_escape()?,
                _ => self.out.push(character),
            }
            if is_repeat && self.eat("?") {
                self.out.push('?');
            }
        }
        Ok(())
    }

    /// Translates what follows `(?`. A group's name is left out of the result, since Go allows the
    /// same name twice.
    fn group(&mut self) -> Result<(), String> {
        let named = self
            .rest
            .strip_prefix("P<")
            .or(self.rest.strip_prefix('<'))
            .filter(|rest| !rest.starts_with(['=', '!']));
        match named.and_then(|rest| rest.split_once('>')) {
            Some((name, rest)) => {
                let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
                if name.is_empty() || !name.bytes().all(is_word) {
                    return Err("a group's name is not valid".into());
                }
                self.rest = rest;
                self.open_group();
                self.names.push((self.groups, name.into()));
            }
            None if self
                .rest
                .trim_start_matches(['i', 'm', 's', 'U', '-'])
                .starts_with([':', ')']) =>
            {
                self.out += "(?";
            }
            None => return Err("Go has no such group or flag".into()),
        }
        Ok(())
    }

    fn open_group(&mut self) {
        self.groups += 1;
        self.out.push('(');
    }

    /// Gives the text up to the `}`, if the `{` that was just read opens a repetition such as
    /// `{2}`, `{2,}` or `{2,5}`.
    fn counts(&self) -> Option<&str> {
        let (counts, _) = self.rest.split_once('}')?;
        let (min, max) = counts.split_once(',').unwrap_or((counts, ""));
        (!min.is_empty()
            && min
                .bytes()
                .chain(max.bytes())
                .all(|byte| byte.is_ascii_digit()))
        .then_some(counts)
    }

    fn repeat(&mut self) -> Result<(), String> {
        let counts = self.counts().unwrap_or_default().to_string();
        if counts.split(',').any(|count| {
            !count.is_empty() && !count.parse::<u32>().is_ok_and(|number| number <= 1000)
        }) {
            return Err("a repetition count is above 1000".into());
        }
        self.rest = &self.rest[counts.len() + 1..];
        self.out += &format!("{{{counts}}}");
        Ok(())
    }

    fn outer_escape(&mut self) -> Result<(), String> {
        let assertions = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"\B"),
            ("C", "(?s:.)"),
        ];
        if self.eat("Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            regex_syntax::escape_into(quoted, &mut self.out);
            self.rest = rest;
        } else if let Some((_, assertion)) =
            assertions.into_iter().find(|(letter, _)| self.eat(letter))
        {
            self.out += assertion;
        } else {
            match self.escape()? {
                Escape::Literal(character) => self.literal(character),
                Escape::Class(class) => self.out += &class,
            }
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let letter = self.next().ok_or("it ends in a backslash")?;
        let invalid = || format!("`\\{letter}` is no escape in Go");
        let class = |members| {
            Escape::Class(format!(
                "[{}{members}]",
                if letter.is_ascii_uppercase() { "^" } else { "" }
            ))
        };
        let code = |digits: &str, radix| {
            u32::from_str_radix(digits, radix)
                .ok()
                .and_then(char::from_u32)
                .map(Escape::Literal)
                .ok_or_else(invalid)
        };
        let octal_digits = self
            .rest
            .bytes()
            .take(2)
            .take_while(|byte| (b'0'..=b'7').contains(byte))
            .count();
        Ok(match letter {
            'd' | 'D' => class("0-9"),
            'w' | 'W' => class("0-9A-Za-z_"),
            's' | 'S' => class(r"\t\n\f\r "),
            'p' | 'P' => {
                let name = self.argument(1);
                let is_negated = (letter == 'P') != name.starts_with('^');
                Escape::Class(format!(
                    r"\{}{{{}}}",
                    if is_negated { 'P' } else { 'p' },
                    name.trim_start_matches('^')
                ))
            }
            'x' => code(&self.argument(2), 16)?,
            '0'..='7' if letter == '0' || octal_digits > 0 => {
                code(&format!("{letter}{}", self.argument(octal_digits)), 8)?
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Escape::Literal(letter),
            _ => Escape::Literal(char::from(
                b"\x07\x0c\n\r\t\x0b"["afnrtv".find(letter).ok_or_else(invalid)?],
            )),
        })
    }

    /// Reads the argument of an escape, which is the text in braces, or else the next `length`
    /// characters.
    fn argument(&mut self, length: usize) -> String {
        match self
            .rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            .filter(|_| length > 0)
        {
            Some((inside, rest)) => {
                self.rest = rest;
                inside.into()
            }
            None => (0..length).filter_map(|_| self.next()).collect(),
        }
    }

    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out += opening;
        loop {
            if let Some((name, rest)) = self
                .rest
                .strip_prefix("[:")
                .and_then(|rest| rest.split_once(":]"))
            {
                self.out += &format!("[:{name}:]");
                self.rest = rest;
            } else {
                self.class_item()?;
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Result<(), String> {
        match self.class_member()? {
            Escape::Class(class) => self.out += &class,
            Escape::Literal(first) => {
                self.literal(first);
                if !self.rest.starts_with("-]") && self.eat("-") {
                    let Escape::Literal(last) = self.class_member()? else {
                        return Err("a range ends in a class".into());
                    };
                    self.out.push('-');
                    self.literal(last);
                }
            }
        }
        Ok(())
    }

    fn class_member(&mut self) -> Result<Escape, String> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escape(),
            character => Ok(Escape::Literal(character)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_go_does() {
        let cases = [
            (r"^\d+$", "١٢", false),
            (r"^[\w-.]+$", "a-b.c", true),
            (r"^\Qa.b\E$", "axb", false),
            ("^{a}[[&&]$", "{a}&", true),
            (r"^\<\101\x42$", "<AB", true),
            ("(?i)^(?P<x>a)(?P<x>b)$", "AB", true),
            ("^[]a]$", "]", true),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(
                regex::Regex::new(&translate(pattern).unwrap())
                    .unwrap()
                    .is_match(text),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for pattern in [
            "(?!a)",
            "(?<=a)",
            r"(a)\1",
            "a++",
            "a{1001}",
            r"\u0041",
            "(a",
            "[a",
            "[z-a]",
            "*",
            "(?PP<x>a)",
        ] {
            assert!(translate(pattern).is_err(), "{pattern}");
        }
    }
}
