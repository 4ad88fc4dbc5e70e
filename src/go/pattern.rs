//! A compiled regular expression of Go's.

use std::sync::{Arc, LazyLock, OnceLock};

use dashmap::DashMap;
use regex::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::regexp;

/// An editor meets ever new patterns, and must not keep them all.
const MOST_KEPT: usize = 4096;

pub struct GoPattern {
    translated: String,
    /// Compiled on first use, since most of a large schema's patterns are never met. `None` if it is too large.
    regex: OnceLock<Option<Regex>>,
    for_ascii: OnceLock<Option<Regex>>,
}

impl GoPattern {
    /// The error says why Go refuses the pattern. Each pattern is compiled once.
    pub fn of(pattern: &str) -> Result<Arc<GoPattern>, String> {
        static KEPT: LazyLock<DashMap<String, Arc<GoPattern>>> =
            LazyLock::new(|| DashMap::with_shard_amount(4));
        if let Some(kept) = KEPT.get(pattern) {
            return Ok(kept.clone());
        }
        let translated = regexp::translate(pattern)?;
        let compiled = Arc::new(GoPattern {
            translated,
            regex: OnceLock::new(),
            for_ascii: OnceLock::new(),
        });
        if KEPT.len() >= MOST_KEPT {
            KEPT.clear();
        }
        KEPT.insert(pattern.into(), compiled.clone());
        Ok(compiled)
    }

    /// `None` if it is too large to compile.
    pub fn regex(&self) -> Option<&Regex> {
        self.regex
            .get_or_init(|| Regex::new(&self.translated).ok())
            .as_ref()
    }

    /// `None` if the pattern is too large to tell.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        match self.regex() {
            Some(regex) => Some(regex.is_match(text)),
            None if text.is_ascii() => Some(
                self.for_ascii
                    .get_or_init(|| self.for_characters('\0'..='\x7f'))
                    .as_ref()?
                    .is_match(text),
            ),
            None => Some(self.for_characters(text.chars())?.is_match(text)),
        }
    }

    /// A repeated class such as `\p{L}` is huge in bytes, and small without the characters that a text lacks.
    fn for_characters(&self, characters: impl Iterator<Item = char>) -> Option<Regex> {
        let present = ClassUnicode::new(characters.map(|it| ClassUnicodeRange::new(it, it)));
        Regex::new(&narrowed(regex_syntax::parse(&self.translated).ok()?, &present).to_string())
            .ok()
    }
}

fn narrowed(pattern: Hir, present: &ClassUnicode) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(|it| narrowed(it, present)).collect();
    match pattern.into_kind() {
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(present);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Repetition(it) => Hir::repetition(Repetition {
            sub: narrowed(*it.sub, present).into(),
            ..it
        }),
        HirKind::Capture(group) => narrowed(*group.sub, present),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Empty => Hir::empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_past_the_size_limit_still_decides() {
        let pattern = GoPattern::of(r"^(\p{Greek}|x)?[\p{L}\p{N}_.-]{1,256}$").unwrap();
        assert!(pattern.regex().is_none());
        let verdicts = ["web-1", "bad!", "größe", "größe!", ""].map(|it| pattern.is_match(it));
        assert_eq!(verdicts, [true, false, true, false, false].map(Some));
    }
}
