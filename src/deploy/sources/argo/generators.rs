//! Runs the generators of an ApplicationSet.
//!
//! A generator that asks the cluster or a service stands for one Application with unknown
//! parameters.

use rustc_hash::FxHashMap;

use super::generator::{Generator, unknown_text};
use super::parameters::Parameters;
use crate::render::{Cause, Unrendered};
use crate::yaml::Node;

/// Argo CD takes a matrix or a merge inside another, and none inside that.
const MOST_LEVELS: usize = 2;

impl Generator<'_> {
    /// Runs one entry of `generators`. `outer` holds the parameters that a matrix around it has
    /// from its first generator, and `level` counts the generators around it.
    pub fn generate(&self, entry: &Node, outer: &Parameters, level: usize) -> Vec<Parameters> {
        let mut all = Vec::new();
        for settings in entry.entries().filter(|field| field.key != "selector") {
            all.extend(match settings.key.as_str() {
                _ if settings.unknown => vec![Parameters::unknown(settings.head())],
                "list" => self.list(settings, outer),
                "git" => self.git(settings, outer),
                "matrix" if level < MOST_LEVELS => self.matrix(settings, outer, level),
                "merge" if level < MOST_LEVELS => self.merge(settings, outer, level),
                _ => vec![self.out_of_sight(settings, outer)],
            });
        }
        if entry.unknown {
            all.push(Parameters::unknown(entry.head()));
        }
        if let Some(selector) = entry.get("selector") {
            let selector = self.expand(selector, outer);
            all.retain(|parameters| parameters.may_match(&selector));
        }
        all
    }

    fn list(&self, settings: &Node, outer: &Parameters) -> Vec<Parameters> {
        let mut elements = Vec::new();
        for element in settings.items_at("elements") {
            elements.push(self.expand(element, outer));
        }
        if let Some(written) = settings.get("elementsYaml") {
            let string = self.expand(written, outer);
            match self.finder.store.embedded(&string) {
                Ok(documents) if !string.is_masked() => {
                    elements.extend(documents.iter().flat_map(Node::items).cloned());
                }
                Err(error) if !string.unknown => {
                    self.report(Unrendered::from(&error).into_change());
                }
                _ => self.report(Unrendered::new(Cause::Placeholder, written.head())),
            }
        }
        let of_element = |element: &Node| {
            if element.is_map() {
                self.parameters(element)
            } else {
                Parameters::unknown(element.head())
            }
        };
        elements.iter().map(of_element).collect()
    }

    fn out_of_sight(&self, settings: &Node, outer: &Parameters) -> Parameters {
        let mut parameters = Parameters::unknown(settings.head());
        // These are stated, because they override the parameters of other generators.
        if settings.key == "clusters" && self.uses_go_template {
            for name in ["name", "nameNormalized", "server"] {
                let unknown = Node {
                    unknown: true,
                    ..Node::string(unknown_text(name), settings.head())
                };
                parameters.values.set(unknown.under(name));
            }
        }
        self.add_values(settings, outer, &mut parameters);
        parameters
    }

    /// Pairs each result of the first generator with each that the second gives for it. The first
    /// wins where both have a parameter.
    fn matrix(&self, settings: &Node, outer: &Parameters, level: usize) -> Vec<Parameters> {
        let [first, second] = settings.items_at("generators") else {
            return vec![Parameters::unknown(settings.head())];
        };
        let of_first = self.generate(first, outer, level + 1);
        let pairs = of_first.iter().flat_map(|upper| {
            let of_second = self.generate(second, &upper.below(outer), level + 1);
            of_second.into_iter().map(move |lower| lower.below(upper))
        });
        self.bounded(pairs)
    }

    /// Writes the results of each further generator over those of the first that have the same
    /// merge keys.
    fn merge(&self, settings: &Node, outer: &Parameters, level: usize) -> Vec<Parameters> {
        let keys = settings.items_at("mergeKeys");
        let keys: Vec<&str> = keys.iter().filter_map(Node::as_str).collect();
        let Some((first, others)) = settings.items_at("generators").split_first() else {
            return Vec::new();
        };
        let mut merged = self.generate(first, outer, level + 1);
        for generator in others {
            let mut by_key = FxHashMap::default();
            let mut undecided = Vec::new();
            let overrides = self.generate(generator, outer, level + 1);
            for upper in &overrides {
                match merge_key(upper, &keys) {
                    Some(key) => drop(by_key.insert(key, upper)),
                    None => undecided.push(upper),
                }
            }
            let results = merged.iter().flat_map(|base| match merge_key(base, &keys) {
                Some(key) => match by_key.get(&key) {
                    Some(upper) => vec![base.below(upper)],
                    None => vec![in_doubt(base, undecided.iter().copied(), &keys)],
                },
                // Each override is written for one of the results that `base` stands for.
                None => {
                    let overridden = overrides.iter().map(|upper| base.below(upper));
                    let others = in_doubt(base, overrides.iter(), &keys);
                    overridden.chain([others]).collect()
                }
            });
            merged = self.bounded(results);
        }
        merged
    }
}

/// Joins the values of the merge keys. Gives `None` if one is unknown.
fn merge_key(parameters: &Parameters, keys: &[&str]) -> Option<Vec<String>> {
    let value = |key: &&str| match parameters.values.get(key) {
        Some(value) => (!value.holds_unknown()).then(|| value.to_json().to_string()),
        None => (!parameters.has_unknown).then(String::new),
    };
    keys.iter().map(value).collect()
}

/// Makes unknown each parameter of `base` that one of the overrides may replace.
fn in_doubt<'a>(
    base: &Parameters,
    overrides: impl Iterator<Item = &'a Parameters>,
    keys: &[&str],
) -> Parameters {
    let mut doubted = base.clone();
    for upper in overrides {
        // A generator that states none of its parameters may have any of them.
        let states_none = upper.has_unknown && upper.values.children().is_empty();
        let replaced = if states_none { base } else { upper };
        let hide = &mut |scalar: &Node| Some(Node::unknown_at(scalar.span));
        let mut values = replaced
            .values
            .rewrite(hide)
            .unwrap_or(replaced.values.clone());
        for key in keys {
            values.remove(key);
        }
        doubted = doubted.below(&Parameters {
            values,
            has_unknown: upper.has_unknown,
            files: Vec::new(),
        });
    }
    doubted
}
