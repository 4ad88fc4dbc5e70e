//! Compiles Go's regular expressions, and matches text against them.

use std::sync::{Arc, LazyLock, OnceLock};

use dashmap::DashMap;
use regex::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::regexp;

/// The most patterns that are cached. In an editor new patterns keep coming, so they cannot all be
/// kept.
const MOST_CACHED: usize = 4096;

pub struct GoPattern {
    translated: String,
    /// This is compiled on first use, since most of a large schema's patterns are never needed. It
    /// holds `None` if the pattern is too large to compile.
    regex: OnceLock<Option<Regex>>,
    /// The pattern narrowed to ASCII, for when the whole pattern is too large to compile.
    for_ascii: OnceLock<Option<Regex>>,
}

impl GoPattern {
    /// Gives the compiled pattern, or an error that says why Go refuses it. Patterns are cached, so
    /// that each is compiled once.
    pub fn of(pattern: &str) -> Result<Arc<GoPattern>, String> {
        static CACHE: LazyLock<DashMap<String, Arc<GoPattern>>> =
            LazyLock::new(|| DashMap::with_shard_amount(4));
        if let Some(cached) = CACHE.get(pattern) {
            return Ok(cached.clone());
        }
        let translated = regexp::translate(pattern)?;
        let compiled = Arc::new(GoPattern {
            translated,
            regex: OnceLock::new(),
            for_ascii: OnceLock::new(),
        });
        if CACHE.len() >= MOST_CACHED {
            CACHE.clear();
        }
        CACHE.insert(pattern.into(), compiled.clone());
        Ok(compiled)
    }

    /// Gives the compiled expression, or `None` if the pattern is too large to compile.
    pub fn regex(&self) -> Option<&Regex> {
        self.regex
            .get_or_init(|| Regex::new(&self.translated).ok())
            .as_ref()
    }

    /// Tells whether `text` matches. Gives `None` if the pattern is too large to tell.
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

    /// Compiles the pattern for text that has only the given characters. A repeated class such as
    /// `\p{L}` compiles to a huge number of bytes, but is small without the characters that the
    /// text lacks.
    fn for_characters(&self, characters: impl Iterator<Item = char>) -> Option<Regex> {
        let present = ClassUnicode::new(
            characters.map(|character| ClassUnicodeRange::new(character, character)),
        );
        Regex::new(&narrowed(regex_syntax::parse(&self.translated).ok()?, &present).to_string())
            .ok()
    }
}

fn narrowed(pattern: Hir, present: &ClassUnicode) -> Hir {
    let each = |parts: Vec<Hir>| {
        parts
            .into_iter()
            .map(|part| narrowed(part, present))
            .collect()
    };
    match pattern.into_kind() {
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(present);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: narrowed(*repetition.sub, present).into(),
            ..repetition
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
        let verdicts = ["web-1", "bad!", "größe", "größe!", ""].map(|text| pattern.is_match(text));
        assert_eq!(verdicts, [true, false, true, false, false].map(Some));
    }
}
