//! Tells from the words in a file what it may hold, so that most files need no parse.
//!
//! The answer may include too much, but never too little. It only puts off a parse, and it changes
//! no report.

use std::cmp::Reverse;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use memchr::memmem::Finder;

use crate::model::{ComponentRole, KNOWN_KINDS, KindRole, KnownKind};
use crate::suggest::is_typo;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Mentions: u16 {
        const AUTOSCALER = 1;
        const CRD = 1 << 1;
        const WORKLOAD = 1 << 2;
        /// A disruption budget, a LimitRange, a quota or a Rollout. Each can act on a workload of
        /// another unit.
        const CONSTRAINT = 1 << 3;
        /// An object of Flux or Argo CD.
        const GITOPS = 1 << 4;
        /// An image of the VPA or KEDA, or other text that states a setting of the cluster.
        const INSTALL = 1 << 5;
        /// An object of Karpenter or kro.
        const STACK = 1 << 6;
        /// A silencing comment, which is reported if nothing needs it.
        const SILENCE = 1 << 7;
        /// A stream, a file that the user names, or input past a limit. Each is checked whatever it
        /// holds.
        const ALWAYS_CHECKED = 1 << 8;
        const CLAIM = 1 << 9;
        const SECRET = 1 << 10;
        const TEST = 1 << 11;
        /// The key under which a chart's values configure an autoscaler.
        const SWITCH = 1 << 12;
        /// A part that is broken or cannot be read, so that no word tells what it holds.
        const UNREAD = 1 << 13;
        /// An admission policy or its binding.
        const POLICY = 1 << 15;

        /// Every mention that can be found from words.
        const ANY_WORD = !(Self::ALWAYS_CHECKED.bits() | Self::UNREAD.bits());
        /// Every mention of something that a rule reports on by default.
        const REPORTED = Self::AUTOSCALER.bits() | Self::CRD.bits() | Self::STACK.bits() | Self::SILENCE.bits()
            | Self::ALWAYS_CHECKED.bits();
    }
}

/// What it means to find a word in a file.
#[derive(Clone, Copy, PartialEq)]
enum WordMeaning {
    Means(Mentions),
    /// The word is the key `kind`, so the value after it tells what the file holds.
    Kind,
    /// The word starts the name of one of the VPA's images.
    Image,
}

struct WordSearcher {
    /// The words to search for, with the longest first. A word also has the meaning of each shorter
    /// word that it starts with.
    all: Vec<(&'static str, WordMeaning)>,
    searcher: AhoCorasick,
}

static WORDS: LazyLock<WordSearcher> = LazyLock::new(|| {
    let of_kinds = KNOWN_KINDS.iter().flat_map(|known| {
        known
            .words
            .iter()
            .map(|&word| (word, Mentions::of_kind(known)))
    });
    // A `!!binary` scalar can spell any word.
    let others = [
        ("hpa:", Mentions::SWITCH),
        ("hpaspec", Mentions::AUTOSCALER),
        ("vpa:", Mentions::SWITCH),
        ("vpalint:", Mentions::SILENCE),
        ("!!binary", Mentions::ANY_WORD),
        ("kedacore/keda:", Mentions::INSTALL),
        ("hpascaletozero", Mentions::INSTALL),
        ("admissionpolicy", Mentions::POLICY),
    ];
    let listed: Vec<_> = of_kinds.chain(others).collect();
    let meaning = |word: &str| {
        listed
            .iter()
            .filter(|(prefix, _)| word.starts_with(*prefix))
            .map(|(_, mentions)| *mentions)
            .collect()
    };
    let meant = listed
        .iter()
        .map(|&(word, _)| (word, WordMeaning::Means(meaning(word))));
    let mut all: Vec<_> = meant
        .chain([("kind", WordMeaning::Kind), ("vpa-", WordMeaning::Image)])
        .collect();
    all.sort_by_key(|(word, _)| Reverse((word.len(), *word)));
    all.dedup();
    // Where several words start at one place, the searcher finds the first in the list, which is
    // the longest.
    let searcher = AhoCorasick::builder()
        // This kind is the quickest to build, and its prefilter does nearly all of the search.
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostFirst)
        .build(all.iter().map(|(word, _)| word));
    WordSearcher {
        searcher: searcher.expect("a few short words are within the searcher's limits"),
        all,
    }
});
static KIND_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new("kind"));

/// Tells whether the text has a key that makes a document a manifest, or names the API server's
/// `HPAScaleToZero` gate. Letter case is ignored.
pub fn has_manifest_key(text: &str) -> bool {
    if KIND_FINDER.find(text.as_bytes()).is_some() {
        return true;
    }
    let lowered = text.to_ascii_lowercase();
    ["kind", "apiversion", "hpascaletozero"]
        .iter()
        .any(|word| lowered.contains(word))
}

impl Mentions {
    pub fn of(text: &str) -> Mentions {
        let lowered = text.to_ascii_lowercase();
        let bytes = lowered.as_bytes();
        if memchr::memchr_iter(b'\\', bytes).any(|at| escapes_letter(&lowered, at)) {
            return Mentions::ANY_WORD;
        }
        let WordSearcher { all, searcher } = &*WORDS;
        let mut found = Mentions::empty();
        let mut from = 0;
        while let Some(hit) = searcher.find(Input::new(bytes).range(from..)) {
            let is_component = || {
                ComponentRole::ALL
                    .iter()
                    .any(|role| lowered[hit.end()..].starts_with(role.name()))
            };
            found |= match all[hit.pattern()].1 {
                WordMeaning::Means(mentions) => mentions,
                WordMeaning::Kind => Mentions::of_kind_line(&text[hit.end()..]),
                WordMeaning::Image if is_component() => Mentions::INSTALL,
                WordMeaning::Image => Mentions::empty(),
            };
            from = hit.start() + 1;
        }
        found
    }

    fn of_kind(known: &KnownKind) -> Mentions {
        match known.role {
            KindRole::Autoscaler | KindRole::AutoscalerPart => Mentions::AUTOSCALER,
            KindRole::Definition => Mentions::CRD,
            KindRole::NodeProvisioning | KindRole::Stack => Mentions::STACK,
            KindRole::Storage => Mentions::CLAIM,
            KindRole::Credentials => Mentions::SECRET,
            // Another vendor's controller, such as a Rollout, can take over a Deployment.
            KindRole::Workload if known.group().contains('.') => {
                Mentions::WORKLOAD | Mentions::CONSTRAINT
            }
            KindRole::Workload => Mentions::WORKLOAD,
            KindRole::Constraint => Mentions::CONSTRAINT,
            KindRole::GitOps => Mentions::GITOPS,
            KindRole::Settings => Mentions::INSTALL,
            KindRole::Test => Mentions::TEST,
        }
    }

    /// Reads the value of a `kind` key, where `rest` is the text after the word `kind`. A search
    /// for words cannot find a misspelt name, so the name itself is read.
    fn of_kind_line(rest: &str) -> Mentions {
        // In a broken file, the colon may be lost.
        let value = rest
            .trim_start_matches(['"', '\'', ' ', '\t'])
            .strip_prefix(':')
            .map(str::trim_start);
        let has_colon = value.is_some();
        let Some(value) = value.or(rest.strip_prefix(' ')) else {
            return Mentions::empty();
        };
        let value = value.trim_start_matches(['"', '\'', '[', ' ']);
        // A template takes its kind from other text, where the words of that kind are found. These
        // kinds have no words, so they are assumed.
        if has_colon && value.starts_with("{{") {
            return Mentions::WORKLOAD | Mentions::CONSTRAINT | Mentions::CLAIM | Mentions::SECRET;
        }
        // A map is no name. Many CRDs have `kind: {group: ...}` in a description.
        let after_first_key = value
            .strip_prefix('{')
            .map(|inside| inside.trim_start_matches(char::is_alphabetic));
        if after_first_key.is_some_and(|rest| rest.starts_with(':')) {
            return Mentions::empty();
        }
        // An alias, a tag, a block scalar or a placeholder may stand for any name.
        if has_colon && value.starts_with(['*', '&', '!', '|', '>', '#', '$', '{', '<']) {
            return Mentions::ANY_WORD;
        }
        let length = value
            .bytes()
            .position(|byte| b"\n\r\"',}#".contains(&byte))
            .unwrap_or(value.len());
        let name = value[..length].trim_end();
        let first_word = name.split([':', ' ', ']']).next().unwrap_or_default();
        let name = if KNOWN_KINDS.iter().any(|known| known.name == first_word) {
            first_word
        } else {
            name
        };
        let name = name.strip_suffix("List").unwrap_or(name);
        let is_meant = |known: &&KnownKind| known.role.is_validated() && is_typo(name, known.name);
        match KNOWN_KINDS.iter().find(|known| known.name == name) {
            Some(known) if known.words.is_empty() => Mentions::of_kind(known),
            Some(_) => Mentions::empty(),
            None => KNOWN_KINDS
                .iter()
                .filter(is_meant)
                .map(Mentions::of_kind)
                .collect(),
        }
    }
}

/// Tells whether the backslash at `at` writes a letter by its number, or joins two lines inside a
/// word. Either would hide a word from the search.
fn escapes_letter(text: &str, at: usize) -> bool {
    let rest = &text[at + 1..];
    let number = rest
        .strip_prefix(['x', 'u'])
        .map(|digits| digits.trim_start_matches('0'));
    let is_letter = |digits: &str| {
        digits
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
            .is_some_and(|byte| byte.is_ascii_alphabetic())
    };
    number.is_some_and(is_letter)
        || (rest.starts_with(['\n', '\r']) && text[..at].ends_with(char::is_alphabetic))
}
