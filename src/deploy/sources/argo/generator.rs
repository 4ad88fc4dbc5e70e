//! Holds what all generators of one ApplicationSet share, and fills their parameters into a
//! template.

use std::cell::RefCell;

use super::file_search::FileSearch;
use super::parameters::{Parameters, flattened};
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::model::Object;
use crate::render::helm::{UNKNOWN_MARK, expand_template};
use crate::render::{Cause, Unrendered};
use crate::yaml::{Node, is_placeholder};

/// The most Applications that one set may make. A matrix multiplies its generators, so a small file
/// could stand for millions.
const MOST_APPLICATIONS: usize = 20_000;

pub struct Generator<'a> {
    pub finder: ChartFinder<'a>,
    pub files: &'a FileSearch<'a>,
    pub set: &'a Object,
    pub uses_go_template: bool,
    /// Tells whether Argo CD is set to read the patterns of files with `**`.
    pub has_new_globbing: &'a dyn Fn() -> bool,
    pub unread: RefCell<Vec<Unrendered>>,
}

impl Generator<'_> {
    pub fn bounded<T>(&self, mut all: impl Iterator<Item = T>) -> Vec<T> {
        let first = all.by_ref().take(MOST_APPLICATIONS).collect();
        if all.next().is_some() {
            let unrendered = Unrendered::new(Cause::PastBound, self.set.name_node().head());
            self.report(unrendered.because("the set makes more than 20,000 Applications"));
        }
        first
    }

    pub fn report(&self, unrendered: Unrendered) {
        self.unread.borrow_mut().push(unrendered);
    }

    /// Gives a tree of values in the form that the set's language takes.
    pub fn parameters(&self, tree: &Node) -> Parameters {
        if self.uses_go_template {
            Parameters::known(tree.clone())
        } else {
            Parameters::known(flattened(tree))
        }
    }

    /// Adds a generator's `values`. They may use its own parameters, and those of the first
    /// generator of a matrix around it.
    pub fn add_values(&self, settings: &Node, outer: &Parameters, own: &mut Parameters) {
        if let Some(written) = settings.get("values").filter(|values| values.is_map()) {
            let mut tree = Node::empty_map(written.span);
            tree.set(self.expand(written, &own.below(outer)));
            own.values.set_all(self.parameters(&tree).values.children());
        }
    }

    /// Fills in the keys and the strings of the template. What cannot be filled in becomes unknown.
    pub fn expand(&self, template: &Node, parameters: &Parameters) -> Node {
        if parameters.is_empty() {
            return template.clone();
        }
        let expand_text = |string: &Node| {
            let written = string.text().filter(|text| text.contains("{{"))?;
            let text = self.expand_string(string, parameters);
            Some(text.unwrap_or_else(|| unknown_text(written)))
        };
        let with_keys = template.rewrite_keys(&mut |key| {
            key.contains("{{")
                .then(|| expand_text(&Node::string(key, template.span)))?
        });
        let template = with_keys.as_ref().unwrap_or(template);
        let expanded = template.rewrite(&mut |scalar| {
            let text = expand_text(scalar)?;
            Some(Node {
                unknown: is_placeholder(&text),
                ..Node::string(text, scalar.span)
            })
        });
        expanded.unwrap_or_else(|| template.clone())
    }

    /// Gives `None` if the template fails, or if an unknown value decides its shape.
    pub fn expand_string(&self, string: &Node, parameters: &Parameters) -> Option<String> {
        if self.uses_go_template {
            let store = self.finder.store;
            expand_template(store, string, &parameters.values, parameters.has_unknown)
        } else {
            Some(substitute(string.text()?, parameters))
        }
    }
}

/// Gives the placeholder for a value that is not known. Equal names give equal placeholders.
pub fn unknown_text(name: &str) -> String {
    let hash = adler2::adler32_slice(name.as_bytes());
    format!("{UNKNOWN_MARK}{hash:08x}__")
}

/// Fills in a string of a set without `goTemplate`. Each `{{name}}` is replaced, and one that names
/// no parameter stays as it is.
fn substitute(written: &str, parameters: &Parameters) -> String {
    let mut text = String::new();
    let mut rest = written;
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        let name = tag.trim();
        text += before;
        match parameters.values.get(name).map(Node::scalar_text) {
            Some(Some(value)) => text += &value,
            None if !parameters.has_unknown => text += &format!("{{{{{tag}}}}}"),
            _ => text += &unknown_text(name),
        }
        rest = after;
    }
    text + rest
}
