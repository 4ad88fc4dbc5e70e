//! Applies the rules of a `.helmignore` file.
//!
//! They look like those of git, but differ: `**` is refused, no rule takes back an earlier one, and
//! a rule with `!` leaves out everything that it does not match. Helm reads only the file of the
//! top chart, and applies it to the subcharts in folders too.

use std::ops::RangeInclusive;

/// Helm always adds this rule, which leaves out the hidden files directly in `templates/`.
const DEFAULT_RULE: &str = "templates/.?*";

/// The rules that hold below one folder. The default leaves nothing out.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct IgnoreRules(Vec<IgnoreRule>);

#[derive(Clone, PartialEq, Eq, Hash)]
struct IgnoreRule {
    is_negated: bool,
    is_for_directories: bool,
    pattern: PathPattern,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum PathPattern {
    /// A rule without a slash matches the last name of a path, at any depth.
    AnyDepth(Vec<Token>),
    /// A rule with a slash matches a whole path, name by name.
    Whole(Vec<Vec<Token>>),
    Nothing,
}

/// One element of a pattern of Go's `filepath.Match`.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Token {
    Star,
    AnyCharacter,
    Literal(char),
    Class {
        is_negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
}

impl IgnoreRules {
    /// A rule for which Helm refuses the chart is skipped, so that the templates are still checked.
    pub fn parse(text: &str) -> IgnoreRules {
        let usable =
            rule_lines(text).filter(|line| why_refused(line).is_none() && !hides_metadata(line));
        IgnoreRules(usable.chain([DEFAULT_RULE]).map(parse_rule).collect())
    }

    /// Tells whether a rule matches the path itself. A walk asks this of each folder on its way.
    pub fn matches(&self, path: &str, is_directory: bool) -> bool {
        self.0
            .iter()
            .any(|rule| rule.leaves_out(path, is_directory))
    }

    /// Tells whether the path is left out, by itself or with a folder that holds it.
    pub fn leaves_out(&self, path: &str, is_directory: bool) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| self.matches(folder, true)) || self.matches(path, is_directory)
    }

    /// Gives the same rules for paths that start below `folder`.
    pub fn below(&self, folder: &str) -> IgnoreRules {
        let mut rules = self.0.clone();
        for rule in &mut rules {
            for name in folder.split('/') {
                if let PathPattern::Whole(names) = &rule.pattern {
                    rule.pattern = match &names[..] {
                        [first, rest @ ..] if !rest.is_empty() && matches_name(first, name) => {
                            PathPattern::Whole(rest.to_vec())
                        }
                        _ => PathPattern::Nothing,
                    };
                }
            }
        }
        rules.retain(|rule| rule.is_negated || rule.pattern != PathPattern::Nothing);
        IgnoreRules(rules)
    }
}

impl IgnoreRule {
    fn leaves_out(&self, path: &str, is_directory: bool) -> bool {
        let is_match = (is_directory || !self.is_for_directories) && self.pattern.matches(path);
        is_match != self.is_negated
    }
}

impl PathPattern {
    fn matches(&self, path: &str) -> bool {
        match self {
            PathPattern::AnyDepth(tokens) => {
                matches_name(tokens, path.rsplit('/').next().unwrap_or(path))
            }
            PathPattern::Whole(names) => {
                let mut pairs = names.iter().zip(path.split('/'));
                names.len() == path.split('/').count()
                    && pairs.all(|(tokens, name)| matches_name(tokens, name))
            }
            PathPattern::Nothing => false,
        }
    }
}

/// Gives the lines that hold a rule, without the space around them.
pub fn rule_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Tells why Helm refuses a chart that has this rule, or gives `None` if it takes the rule.
pub fn why_refused(line: &str) -> Option<&'static str> {
    if line.contains("**") {
        return Some("`.helmignore` does not support `**`");
    }
    // Go may stop at a star before it reaches the malformed part.
    (!line.contains('*') && parse_name(line).is_none())
        .then_some("this pattern of `.helmignore` is malformed")
}

/// Tells whether the rule leaves out `Chart.yaml`, without which Helm sees no chart.
pub fn hides_metadata(line: &str) -> bool {
    parse_rule(line).leaves_out("Chart.yaml", false)
}

fn parse_rule(line: &str) -> IgnoreRule {
    let rule = line.strip_prefix('!').unwrap_or(line);
    let path = rule.strip_suffix('/').unwrap_or(rule);
    let pattern = if path.contains('/') {
        let names = path.strip_prefix('/').unwrap_or(path).split('/');
        let names: Option<Vec<_>> = names.map(parse_name).collect();
        names.map(PathPattern::Whole)
    } else {
        parse_name(path).map(PathPattern::AnyDepth)
    };
    IgnoreRule {
        is_negated: line.starts_with('!'),
        is_for_directories: rule.ends_with('/'),
        pattern: pattern.unwrap_or(PathPattern::Nothing),
    }
}

/// Gives `None` if the pattern is malformed.
fn parse_name(pattern: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        tokens.push(match character {
            '*' => Token::Star,
            '?' => Token::AnyCharacter,
            '\\' => Token::Literal(characters.next()?),
            '[' => {
                let is_negated = characters.next_if_eq(&'^').is_some();
                let mut ranges = Vec::new();
                while ranges.is_empty() || characters.next_if_eq(&']').is_none() {
                    let first = class_member(&mut characters)?;
                    let last = match characters.next_if_eq(&'-') {
                        Some(_) => class_member(&mut characters)?,
                        None => first,
                    };
                    ranges.push(first..=last);
                }
                Token::Class { is_negated, ranges }
            }
            literal => Token::Literal(literal),
        });
    }
    Some(tokens)
}

fn class_member(characters: &mut impl Iterator<Item = char>) -> Option<char> {
    match characters.next()? {
        '-' | ']' => None,
        '\\' => characters.next(),
        member => Some(member),
    }
}

fn matches_name(mut tokens: &[Token], mut name: &str) -> bool {
    // After a mismatch, the last star takes one more character, and the match goes on from there.
    let mut last_star = None;
    while let Some(character) = name.chars().next() {
        let is_match = match tokens.first() {
            Some(Token::Star) => {
                tokens = &tokens[1..];
                last_star = Some((tokens, name.chars()));
                continue;
            }
            Some(Token::AnyCharacter) => true,
            Some(Token::Literal(literal)) => *literal == character,
            Some(Token::Class { is_negated, ranges }) => {
                ranges.iter().any(|range| range.contains(&character)) != *is_negated
            }
            None => false,
        };
        if is_match {
            tokens = &tokens[1..];
            name = &name[character.len_utf8()..];
        } else if let Some((after_star, untaken)) = &mut last_star {
            untaken.next();
            tokens = after_star;
            name = untaken.as_str();
        } else {
            return false;
        }
    }
    tokens.iter().all(|token| *token == Token::Star)
}
