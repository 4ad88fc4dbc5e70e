//! Holds what all generators of one ApplicationSet share, and fills their parameters into a
//! template.

use std::cell::RefCell;

use crate::deploy::sources::chart_finder::ChartFinder;
use crate::model::Object;
use crate::render::helm::{UNKNOWN_MARK, expand_template};
use crate::render::{Cause, Unrendered};
use crate::source::FileId;
use crate::yaml::{Node, is_placeholder};

/// The most Applications that one set may make. A matrix multiplies its generators, so a small file
/// could stand for millions.
const MOST_APPLICATIONS: usize = 20_000;

/// What a generator gives for one Application.
#[derive(Clone)]
pub struct Parameters {
    pub values: Node,
    /// There may be more parameters, because the generator asks the cluster or a service.
    pub has_unknown: bool,
    pub files: Vec<FileId>,
}

pub struct Generator<'a> {
    pub finder: ChartFinder<'a>,
    pub set: &'a Object,
    pub uses_go_template: bool,
    pub unread: RefCell<Vec<Unrendered>>,
}

impl Generator<'_> {
    pub fn bounded(&self, mut all: impl Iterator<Item = Parameters>) -> Vec<Parameters> {
        let first = all.by_ref().take(MOST_APPLICATIONS).collect();
        if all.next().is_some() {
            let unrendered = Unrendered::new(Cause::PastBound, self.set.name_node().head());
            self.unread
                .borrow_mut()
                .push(unrendered.because("the set makes more than 20,000 Applications"));
        }
        first
    }

    /// Fills in the template. What cannot be filled in becomes unknown.
    pub fn expand(&self, template: &Node, parameters: &Parameters) -> Node {
        self.rewrite(template, parameters, |written| {
            Some(format!(
                "{UNKNOWN_MARK}{:08x}__",
                adler2::adler32_slice(written.as_bytes())
            ))
        })
    }

    /// Fills in only the known parameters. The second generator of a matrix needs this, because it
    /// may also use parameters of its own.
    pub fn expand_known(&self, template: &Node, parameters: &Parameters) -> Node {
        self.rewrite(template, parameters, |_| None)
    }

    fn rewrite(
        &self,
        template: &Node,
        parameters: &Parameters,
        otherwise: fn(&str) -> Option<String>,
    ) -> Node {
        let expand = &mut |scalar: &Node| {
            let written = scalar.text().filter(|text| text.contains("{{"))?;
            let text = if self.uses_go_template {
                expand_template(
                    self.finder.store,
                    scalar,
                    &parameters.values,
                    parameters.has_unknown,
                )
                .or_else(|| otherwise(written))?
            } else {
                substitute(written, parameters, otherwise)
            };
            Some(Node {
                unknown: is_placeholder(&text),
                ..Node::string(text, scalar.span)
            })
        };
        template.rewrite(expand).unwrap_or_else(|| template.clone())
    }
}

/// Fills in a string of a set without `goTemplate`. Each `{{name}}` is replaced, and one that names
/// no parameter stays as it is.
fn substitute(
    written: &str,
    parameters: &Parameters,
    otherwise: fn(&str) -> Option<String>,
) -> String {
    let mut text = String::new();
    let mut rest = written;
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((tag, after)) = after.split_once("}}")
    {
        let name = tag.trim();
        let values = &parameters.values;
        let segment = name
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['))
            .and_then(|(path, index)| {
                values
                    .at(path)?
                    .items_at("segments")
                    .get(index.parse::<usize>().ok()?)
            });
        let found = segment
            .or(values.get(name))
            .or(values.at(name))
            .and_then(|value| {
                if value.is_map() {
                    value.get("path")
                } else {
                    Some(value)
                }
            });
        let unknown = || {
            otherwise(name)
                .filter(|_| parameters.has_unknown)
                .unwrap_or(format!("{{{{{tag}}}}}"))
        };
        text.extend([
            before.into(),
            found
                .and_then(Node::scalar_text)
                .map_or_else(unknown, String::from),
        ]);
        rest = after;
    }
    text + rest
}
