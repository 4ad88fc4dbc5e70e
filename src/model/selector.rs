//! Parses label selectors, and matches them against labels.

use std::borrow::Cow;

use crate::yaml::{Node, is_placeholder};

#[derive(Default)]
pub struct Selector<'a> {
    requirements: Vec<Requirement<'a>>,
}

struct Requirement<'a> {
    key: &'a str,
    /// If this is `None`, the requirement asks only whether the key exists.
    values: Option<Vec<Cow<'a, str>>>,
    negated: bool,
}

impl<'a> Selector<'a> {
    /// Reads a plain map of labels. Like the other constructors, it gives `None` unless the whole
    /// selector is known.
    pub fn from_map(labels: &'a Node) -> Option<Self> {
        let requirement = |label: &'a Node| {
            Some(Requirement {
                key: &label.key,
                values: Some(vec![label.scalar_text()?]),
                negated: false,
            })
        };
        let requirements = labels.entries().map(requirement).collect::<Option<_>>()?;
        labels.is_map().then_some(Self { requirements })
    }

    /// Reads a selector that has `matchLabels` and `matchExpressions`.
    pub fn from_spec(spec: &'a Node) -> Option<Self> {
        let mut selector = spec
            .get("matchLabels")
            .map_or(Some(Self::default()), Self::from_map)?;
        for expression in spec.items_at("matchExpressions") {
            let listed = expression
                .items_at("values")
                .iter()
                .map(|value| value.as_str().map(Cow::from))
                .collect::<Option<_>>()?;
            let (values, negated) = match expression.str_at("operator")? {
                "In" => (Some(listed), false),
                "NotIn" => (Some(listed), true),
                "Exists" => (None, false),
                "DoesNotExist" => (None, true),
                _ => return None,
            };
            selector.requirements.push(Requirement {
                key: expression.str_at("key")?,
                values,
                negated,
            });
        }
        // Any other key means that this is a plain map of labels, or a mistake.
        spec.entries()
            .all(|entry| matches!(entry.key.as_str(), "matchLabels" | "matchExpressions"))
            .then_some(selector)
    }

    /// Parses text such as `tier in (web, api),!canary,team!=shop`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut in_set = false;
        let terms = text.split(|character| {
            in_set = character == '(' || (in_set && character != ')');
            character == ',' && !in_set
        });
        let requirements = terms
            .map(str::trim)
            .filter(|term| !term.is_empty())
            .map(parse_term)
            .collect::<Option<_>>()?;
        Some(Self { requirements })
    }

    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// Gives the labels that every matching object must have.
    pub fn required_labels(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.requirements
            .iter()
            .filter_map(|requirement| match requirement.values.as_deref() {
                Some([Cow::Borrowed(value)]) if !requirement.negated => {
                    Some((requirement.key, *value))
                }
                _ => None,
            })
    }

    /// Tells whether the selector certainly matches the labels. A placeholder equals only itself.
    pub fn matches(&self, labels: Option<&Node>) -> bool {
        self.requirements.iter().all(|requirement| {
            let label = labels.and_then(|labels| labels.get(requirement.key));
            requirement.is_met_by(label)
                && !(requirement.negated && label.is_some_and(|label| label.unknown))
        })
    }

    /// Tells whether the selector matches the labels, or gives `None` if that depends on a label
    /// that is not known. A key that is a placeholder may stand for any label.
    pub fn verdict(&self, labels: Option<&Node>) -> Option<bool> {
        let mut entries = labels.into_iter().flat_map(Node::entries);
        let may_have_more = entries.any(|label| is_placeholder(&label.key));
        let mut verdict = Some(true);
        for requirement in &self.requirements {
            let label = labels.and_then(|labels| labels.get(requirement.key));
            if label.map_or(may_have_more, |label| label.unknown) {
                verdict = None;
            } else if !requirement.is_met_by(label) {
                return Some(false);
            }
        }
        verdict
    }
}

impl Requirement<'_> {
    fn is_met_by(&self, label: Option<&Node>) -> bool {
        let is_listed = |values: &Vec<Cow<str>>| {
            label
                .and_then(Node::scalar_text)
                .is_some_and(|value| values.contains(&value))
        };
        self.values.as_ref().map_or(label.is_some(), is_listed) != self.negated
    }
}

fn parse_term(term: &str) -> Option<Requirement<'_>> {
    if let Some((head, set)) = term.split_once('(') {
        let (key, operator) = head.trim().split_once(char::is_whitespace)?;
        let values = set
            .strip_suffix(')')?
            .split(',')
            .map(|value| value.trim().into())
            .collect();
        let negated = match operator.trim() {
            "in" => false,
            "notin" => true,
            _ => return None,
        };
        return Some(Requirement {
            key,
            values: Some(values),
            negated,
        });
    }
    let Some((key, value)) = term.split_once('=') else {
        let key = term.trim_start_matches('!').trim();
        return (!term.contains(['<', '>'])).then_some(Requirement {
            key,
            values: None,
            negated: term.starts_with('!'),
        });
    };
    let values = Some(vec![value.trim_start_matches('=').trim().into()]);
    Some(Requirement {
        key: key.trim_end_matches('!').trim(),
        values,
        negated: key.ends_with('!'),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_selectors() {
        let labels = crate::yaml::node("{tier: web, team: shop}");
        let matches = |text| Selector::parse(text).unwrap().matches(Some(&labels));
        assert!(
            [
                "",
                "tier",
                "tier==web",
                "tier in (api, web),!canary",
                "zone!=a",
                "team notin (x)"
            ]
            .into_iter()
            .all(matches)
        );
        assert!(
            !["!tier", "tier=api", "tier!=web", "tier notin (web),team"]
                .into_iter()
                .any(matches)
        );
    }
}
