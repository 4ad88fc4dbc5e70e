//! Finds the config's severity for a rule in a file, without trying every override.

use std::path::Path;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use crate::config::{Error, SeverityOverride};

pub struct Severities {
    by_rule: FxHashMap<String, RuleOverrides>,
}

struct RuleOverrides {
    /// The overrides of one rule, in the order of the config.
    all: Vec<SeverityOverride>,
    /// The positions in `all` of the overrides that may cover any path.
    general: Vec<usize>,
    /// The texts to search a path for. An override that is not in `general` covers only paths that
    /// contain one of its texts.
    literals: AhoCorasick,
    /// For each literal, the position in `all` of the override that it belongs to.
    owners: Vec<usize>,
}

impl Severities {
    pub fn new(overrides: &[SeverityOverride]) -> Result<Self, Error> {
        let mut grouped: FxHashMap<&str, Vec<SeverityOverride>> = FxHashMap::default();
        for setting in overrides {
            grouped
                .entry(&setting.rule)
                .or_default()
                .push(setting.clone());
        }
        let by_rule = grouped
            .into_iter()
            .map(|(rule, all)| Ok((rule.into(), RuleOverrides::new(all)?)));
        Ok(Self {
            by_rule: by_rule.collect::<Result<_, Error>>()?,
        })
    }

    /// Tells whether the config overrides the rule's severity for any path.
    pub fn mentions(&self, rule: &str) -> bool {
        self.by_rule.contains_key(rule)
    }

    /// Finds the last override of the rule that covers the file.
    pub fn chosen(&self, rule: &str, path: &Path) -> Option<&SeverityOverride> {
        let RuleOverrides {
            all,
            general,
            literals,
            owners,
        } = self.by_rule.get(rule)?;
        let covers = |&position: &usize| {
            all[position]
                .paths
                .as_ref()
                .is_none_or(|paths| paths.contains(path, false))
        };
        let found = literals.find_overlapping_iter(path.as_os_str().as_encoded_bytes());
        let by_literal = found
            .map(|occurrence| owners[occurrence.pattern()])
            .filter(covers)
            .max();
        let last_general = general.iter().copied().rfind(covers);
        let last = by_literal.max(last_general)?;
        Some(&all[last])
    }
}

impl RuleOverrides {
    fn new(all: Vec<SeverityOverride>) -> Result<Self, Error> {
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        for literal in all
            .iter()
            .flat_map(|setting| &setting.paths)
            .flat_map(|patterns| patterns.literals().flatten())
        {
            *uses.entry(literal).or_default() += 1;
        }
        let mut general = Vec::new();
        let mut literals = Vec::new();
        let mut owners = Vec::new();
        for (position, setting) in all.iter().enumerate() {
            // A pattern such as `clusters/prod/web` is searched for by the part that the fewest
            // other patterns share.
            let rarest: Option<Vec<&str>> = setting.paths.as_ref().and_then(|paths| {
                paths
                    .literals()
                    .map(|parts| parts.min_by_key(|part| uses[part]))
                    .collect()
            });
            match rarest {
                Some(rarest) => literals.extend(rarest),
                None => general.push(position),
            }
            owners.resize(literals.len(), position);
        }
        let literals =
            AhoCorasick::new(literals).map_err(|error| Error::about("overrides", error))?;
        Ok(Self {
            all,
            general,
            literals,
            owners,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::PathPatterns;

    const PATTERN: &str =
        r"(!|/|\./|\*\*/)?((a|b|ab|é|\*|a\*|\?b|[a-b]\.y|\[ab\]|\{a,b\}|\\a|\*\*)/?){1,3} ?";

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn the_last_override_that_covers_a_file_is_chosen(
            lists in prop::collection::vec(prop::collection::vec(PATTERN, 0..3), 1..6),
            files in prop::collection::vec(r"((a|b|ab|é)/){0,3}(a|b|é|a\.y)", 20),
        ) {
            let root = std::path::absolute("/checkout").unwrap();
            let sets = lists.iter().filter_map(|list| PathPatterns::new(&root, list).ok());
            let turned_off = |paths| SeverityOverride { rule: "r".into(), severity: None, paths };
            let all: Vec<_> = sets.map(Some).map(turned_off).collect();
            let severities = Severities::new(&all).unwrap();
            for path in files.iter().map(|file| root.join(file)) {
                let last = all.iter().rposition(|setting| setting.paths.as_ref().unwrap().contains(&path, false));
                let expected = last.map(|position| std::ptr::from_ref(&severities.by_rule["r"].all[position]));
                prop_assert_eq!(severities.chosen("r", &path).map(std::ptr::from_ref), expected);
            }
        }
    }
}
