//! What a file may hold, told from its words, so that most files need no parse.
//!
//! The answer may be too wide and never too narrow: it only puts off a parse, and changes no report.

use std::cmp::Reverse;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use memchr::memmem::Finder;

use crate::model::{KNOWN_KINDS, KindRole, KnownKind, Role};
use crate::suggest::is_typo;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Mentions: u16 {
        const AUTOSCALER = 1;
        const CRD = 1 << 1;
        const WORKLOAD = 1 << 2;
        /// A disruption budget, a LimitRange, a quota or a Rollout. Each can act on a workload of another unit.
        const CONSTRAINT = 1 << 3;
        /// Flux or Argo CD.
        const GITOPS = 1 << 4;
        /// An image of the VPA or KEDA, or other text that states a setting of the cluster.
        const INSTALL = 1 << 5;
        /// Karpenter or kro.
        const STACK = 1 << 6;
        /// A silencing comment, which is reported if nothing needs it.
        const SILENCE = 1 << 7;
        /// A stream, a named file or input past a limit, which is checked whatever it holds.
        const ALWAYS_CHECKED = 1 << 8;
        const CLAIM = 1 << 9;
        const SECRET = 1 << 10;
        const TEST = 1 << 11;
        /// The key under which a chart's values configure an autoscaler.
        const SWITCH = 1 << 12;
        /// A part that is broken or out of sight. No word tells what it holds.
        const UNREAD = 1 << 13;

        /// All that words can tell.
        const ANY_WORD = !(Self::ALWAYS_CHECKED.bits() | Self::UNREAD.bits());
        /// All that a rule reports on by default.
        const REPORTED = Self::AUTOSCALER.bits() | Self::CRD.bits() | Self::STACK.bits() | Self::SILENCE.bits()
            | Self::ALWAYS_CHECKED.bits();
    }
}

/// What a word says.
#[derive(Clone, Copy, PartialEq)]
enum Word {
    Means(Mentions),
    /// The key `kind`, whose value tells.
    Kind,
    /// The start of the name of one of the VPA's images.
    Image,
}

struct Words {
    /// Longer ones first. Each also means what the words at its start do.
    all: Vec<(&'static str, Word)>,
    searcher: AhoCorasick,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    let of_kinds = KNOWN_KINDS
        .iter()
        .flat_map(|it| it.words.iter().map(|&word| (word, Mentions::of_kind(it))));
    // A `!!binary` scalar can spell any word.
    let others = [
        ("hpa:", Mentions::SWITCH),
        ("vpa:", Mentions::SWITCH),
        ("vpalint:", Mentions::SILENCE),
        ("!!binary", Mentions::ANY_WORD),
        ("kedacore/keda:", Mentions::INSTALL),
        ("hpascaletozero", Mentions::INSTALL),
    ];
    let listed: Vec<_> = of_kinds.chain(others).collect();
    let meaning = |word: &str| {
        listed
            .iter()
            .filter(|it| word.starts_with(it.0))
            .map(|it| it.1)
            .collect()
    };
    let meant = listed
        .iter()
        .map(|&(word, _)| (word, Word::Means(meaning(word))));
    let mut all: Vec<_> = meant
        .chain([("kind", Word::Kind), ("vpa-", Word::Image)])
        .collect();
    all.sort_by_key(|(word, _)| Reverse((word.len(), *word)));
    all.dedup();
    // Where several words start at one place, the first of the list is found, which is the longest.
    let searcher = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(all.iter().map(|(word, _)| word));
    Words {
        searcher: searcher.expect("a few short words are within the searcher's limits"),
        all,
    }
});
static KIND: LazyLock<Finder> = LazyLock::new(|| Finder::new("kind"));

/// Whether the text has a key that makes a document a manifest, in any letter case, or a gate of the API server.
pub fn has_manifest_key(text: &str) -> bool {
    KIND.find(text.as_bytes()).is_some() || {
        let lowered = text.to_ascii_lowercase();
        ["kind", "apiversion", "hpascaletozero"]
            .iter()
            .any(|word| lowered.contains(word))
    }
}

impl Mentions {
    pub fn of(text: &str) -> Mentions {
        let lowered = text.to_ascii_lowercase();
        let bytes = lowered.as_bytes();
        if memchr::memchr_iter(b'\\', bytes).any(|at| escapes_letter(&lowered, at)) {
            return Mentions::ANY_WORD;
        }
        let Words { all, searcher } = &*WORDS;
        let (mut found, mut from) = (Mentions::empty(), 0);
        while let Some(hit) = searcher.find(Input::new(bytes).range(from..)) {
            let is_component = || {
                Role::ALL
                    .iter()
                    .any(|role| lowered[hit.end()..].starts_with(role.name()))
            };
            found |= match all[hit.pattern()].1 {
                Word::Means(mentions) => mentions,
                Word::Kind => Mentions::of_kind_line(&text[hit.end()..]),
                Word::Image if is_component() => Mentions::INSTALL,
                Word::Image => Mentions::empty(),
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
            // A controller of another vendor, as a Rollout is, can take over a Deployment.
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

    /// `rest` is the text after the word `kind`. No word finds a misspelt name, so the name itself is read.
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
        // A template takes its kind from text that has words of its own, unless it is one of these.
        if has_colon && value.starts_with("{{") {
            return Mentions::WORKLOAD | Mentions::CONSTRAINT | Mentions::CLAIM | Mentions::SECRET;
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
        let name = if KNOWN_KINDS.iter().any(|it| it.name == first_word) {
            first_word
        } else {
            name
        };
        let name = name.strip_suffix("List").unwrap_or(name);
        let is_meant = |it: &&KnownKind| it.role.is_validated() && is_typo(name, it.name);
        match KNOWN_KINDS.iter().find(|it| it.name == name) {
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

/// Whether the backslash at `at` writes a letter by its number, or joins two lines inside a word.
fn escapes_letter(text: &str, at: usize) -> bool {
    let rest = &text[at + 1..];
    let number = rest
        .strip_prefix(['x', 'u'])
        .map(|digits| digits.trim_start_matches('0'));
    let is_letter = |digits: &str| {
        digits
            .get(..2)
            .and_then(|it| u8::from_str_radix(it, 16).ok())
            .is_some_and(|it| it.is_ascii_alphabetic())
    };
    number.is_some_and(is_letter)
        || (rest.starts_with(['\n', '\r']) && text[..at].ends_with(char::is_alphabetic))
}
