//! Compares field names by their words, which finds a like name that is too different to be a typo,
//! such as `minReplicaCount` for `minReplicas`.

/// A longer name is not compared, since no field has one.
const LONGEST_NAME: usize = 64;
/// A shorter word is not taken for an abbreviation of a longer one.
const SHORTEST_ABBREVIATION: usize = 3;

/// The words of a name, in lower case and in the singular.
#[derive(Default)]
pub struct Words(Vec<String>);

/// The numbers of words that only one of two names has.
#[derive(Clone, Copy)]
pub struct Difference {
    pub only_written: usize,
    pub only_meant: usize,
}

/// Splits a name such as `targetCPUValue` or `max_replicas` into its words, in lower case. A name
/// that no field could have gives none.
pub fn split(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    if name.len() > LONGEST_NAME || !name.is_ascii() {
        return words;
    }
    for part in name.split(['-', '_', '.', ' ', ',']) {
        let bytes = part.as_bytes();
        let mut start = 0;
        for at in 1..=bytes.len() {
            let is_beside_lower_case = bytes[at - 1].is_ascii_lowercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if at == bytes.len() || (bytes[at].is_ascii_uppercase() && is_beside_lower_case) {
                words.push(part[start..at].to_ascii_lowercase());
                start = at;
            }
        }
    }
    words
}

impl Words {
    pub fn of(name: &str) -> Words {
        let mut words = Words::default();
        words.add(name);
        words
    }

    /// Adds the words of another name.
    pub fn add(&mut self, name: &str) {
        for word in split(name) {
            let singular = match word.strip_suffix("ies") {
                Some(stem) => format!("{stem}y"),
                None => word.trim_end_matches('s').into(),
            };
            // `replicaCount` says the same as `replicas`.
            if !singular.is_empty() && singular != "count" {
                self.0.push(singular);
            }
        }
    }

    /// Tells whether one of the words is `word`, or abbreviates it, or is abbreviated by it.
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| {
            // `name` is a word of its own, and does not stand for `namespace`.
            let may_abbreviate = [own.as_str(), word]
                .iter()
                .all(|text| text.len() >= SHORTEST_ABBREVIATION && *text != "name");
            own == word || (may_abbreviate && (own.starts_with(word) || word.starts_with(own)))
        })
    }

    /// Compares a written name with one that may be meant. Gives `None` if they share no word.
    ///
    /// A word of `context`, which holds the names of the meant field's parents, may be in either
    /// name or not. So `metricName` does not differ from the `name` under `metric`.
    pub fn difference(&self, meant: &Words, context: &Words) -> Option<Difference> {
        let count_only_in = |one: &Words, other: &Words| {
            let is_extra = |word: &&String| !other.has(word) && !context.has(word);
            one.0.iter().filter(is_extra).count()
        };
        let shares_word = self.0.iter().any(|word| meant.has(word));
        shares_word.then(|| Difference {
            only_written: count_only_in(self, meant),
            only_meant: count_only_in(meant, self),
        })
    }

    pub fn is_one_word(&self) -> bool {
        self.0.len() == 1
    }
}

impl Difference {
    /// Counts the words by which one name extends the other. Gives `None` if each has a word of
    /// its own, or if they are too far apart to mean the same.
    pub fn extra_words(self) -> Option<usize> {
        match (self.only_written, self.only_meant) {
            (0, extra @ 0..=2) | (extra @ 1, 0) => Some(extra),
            _ => None,
        }
    }
}

/// Tells whether one name is a minimum and the other is the same maximum. They differ by only two
/// letters, and yet neither is a typo of the other.
pub fn are_opposites(one: &str, other: &str) -> bool {
    let is_pair = |low: &str, high: &str| {
        low.strip_prefix("min")
            .is_some_and(|rest| high.strip_prefix("max") == Some(rest))
    };
    is_pair(one, other) || is_pair(other, one)
}
