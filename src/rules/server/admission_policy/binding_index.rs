//! Finds the bindings that may select an object, without trying each.
//!
//! A cluster with a binding for each team has as many bindings as namespaces. Such a binding
//! requires a label, and is filed under it.

use indexmap::IndexMap;

use crate::model::Selector;
use crate::rules::prelude::*;
use crate::yaml::is_placeholder;

/// Whose labels a selector reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Labelled {
    Namespace,
    Object,
}

/// The key and the value of a label without which nothing is selected.
type RequiredLabel<'a> = (Labelled, &'a str, &'a str);
type NamesByValue<'a> = IndexMap<&'a str, Vec<&'a str>>;

/// Holds the names of the bindings of all clusters.
#[derive(Default)]
pub struct BindingIndex<'a> {
    /// These require no label, or their namesakes differ in it.
    pub general: Vec<&'a str>,
    by_key: IndexMap<(Labelled, &'a str), NamesByValue<'a>>,
}

impl<'a> BindingIndex<'a> {
    pub fn new(policies: &[&'a Object], bindings: &[&'a Object]) -> Self {
        let of_policy = |policy: &'a Object| required_label(policy, "spec.matchConstraints");
        let by_policy = agreed_by_name(policies, of_policy);
        let of_binding = |binding: &'a Object| {
            let policy = binding.node.at("spec.policyName")?.text()?;
            let own = required_label(binding, "spec.matchResources");
            Some((policy, own.or_else(|| *by_policy.get(policy)?)?))
        };
        let mut index = BindingIndex::default();
        for (name, required) in agreed_by_name(bindings, of_binding) {
            match required {
                Some((_, (labelled, key, value))) => {
                    let by_value = index.by_key.entry((labelled, key)).or_default();
                    by_value.entry(value).or_default().push(name);
                }
                None => index.general.push(name),
            }
        }
        index
    }

    /// Gives the bindings that require a label which may be there. `labels_of` gives `None` if no
    /// labels are read, and else the field that holds them, if there is one.
    pub fn selective<'l>(
        &self,
        labels_of: impl Fn(Labelled) -> Option<Option<&'l Node>>,
    ) -> Vec<&'a str> {
        let mut names = Vec::new();
        for (&(labelled, key), by_value) in &self.by_key {
            match labels_of(labelled).and_then(|labels| known_label(labels, key)) {
                Some(label) => {
                    let value = label.and_then(Node::scalar_text);
                    names.extend(
                        value
                            .and_then(|value| by_value.get(&*value))
                            .into_iter()
                            .flatten(),
                    );
                }
                None => names.extend(by_value.values().flatten()),
            }
        }
        names
    }
}

/// Gives `None` if the label is not known, and `Some(None)` if it is certainly absent.
fn known_label<'l>(labels: Option<&'l Node>, key: &str) -> Option<Option<&'l Node>> {
    let label = labels.and_then(|labels| labels.get(key));
    let mut entries = labels.into_iter().flat_map(Node::entries);
    let is_unknown = match label {
        Some(label) => label.unknown,
        None => entries.any(|entry| is_placeholder(&entry.key)),
    };
    (!is_unknown).then_some(label)
}

fn required_label<'a>(object: &'a Object, path: &str) -> Option<RequiredLabel<'a>> {
    let criteria = object.node.at(path)?;
    let selectors = [
        (Labelled::Namespace, "namespaceSelector"),
        (Labelled::Object, "objectSelector"),
    ];
    selectors.into_iter().find_map(|(labelled, field)| {
        let selector = criteria.get(field).filter(|node| !node.holds_unknown())?;
        let (key, value) = Selector::from_spec(selector)?.required_labels().next()?;
        Some((labelled, key, value))
    })
}

/// Gives for each name the answer that all objects of that name give.
fn agreed_by_name<'a, T: Copy + PartialEq>(
    objects: &[&'a Object],
    answer_of: impl Fn(&'a Object) -> Option<T>,
) -> IndexMap<&'a str, Option<T>> {
    let mut by_name = IndexMap::new();
    for &object in objects {
        let answer = answer_of(object);
        let agreed = by_name.entry(object.name()).or_insert(answer);
        if *agreed != answer {
            *agreed = None;
        }
    }
    by_name
}
