//! Finds the releases that the text under the cursor gives values to.

use crate::lsp::cursor::Cursor;
use crate::lsp::nesting::path_through;
use crate::query::{ChartValues, Navigator};
use crate::render::helm::Layer;
use crate::source::Span;
use crate::yaml::{Node, Step};

/// The HelmRelease, the Application or helmfile's release that the cursor is in, or a patch of one.
pub struct Declaration {
    /// The text of the declaration, and of each object that it patches.
    texts: Vec<Span>,
    /// The position of the source that has the values, if the sources are a list.
    source: Option<usize>,
    pub part: DeclarationPart,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeclarationPart {
    /// A map of values, at this depth among the cursor's nodes, the outer ones included.
    Values(usize),
    /// An item of a list whose `name` is a dotted path, and whose `value` is set there.
    Parameter,
}

impl Declaration {
    pub fn around(navigator: &Navigator, cursor: &Cursor) -> Option<Declaration> {
        let ancestors = &cursor.nodes[..cursor.nodes.len() - 1];
        let keys: Vec<&str> = ancestors.iter().map(|node| node.key.as_str()).collect();
        if let [_, "releases" | "templates", _, "set" | "setString", ""] = keys[..] {
            return Some(Declaration {
                texts: vec![ancestors[2].span],
                source: None,
                part: DeclarationPart::Parameter,
            });
        }
        let (holder, part) = match keys[..] {
            [.., "helm", "parameters", ""] => (keys.len() - 3, DeclarationPart::Parameter),
            _ => {
                let holder = keys.windows(2).position(|pair| {
                    matches!(
                        pair,
                        ["spec", "values"] | ["helm", "values" | "valuesObject"]
                    )
                })?;
                let top = cursor.outer.len() + holder + 1;
                (holder, DeclarationPart::Values(top))
            }
        };
        let source = match path_through(&ancestors[..holder]).last() {
            Some(Step::Index(position)) => Some(*position),
            _ => None,
        };
        let instances = cursor.instances(navigator);
        let mut texts = vec![cursor.object.origin()];
        texts.extend(instances.iter().map(|instance| instance.object.origin()));
        Some(Declaration {
            texts,
            source,
            part,
        })
    }

    pub fn declares(&self, values: &ChartValues) -> bool {
        let Some(deployed) = values.unit.release() else {
            return false;
        };
        let object = deployed.declared_by.as_ref().map(|object| object.origin());
        let Some(origin) = object.or(deployed.declared_at) else {
            return false;
        };
        let holds = |text: &Span| {
            text.file == origin.file && (text.start..=text.end).contains(&origin.start)
        };
        !values.is_of_subchart()
            && self.texts.iter().any(holds)
            && (deployed.source_position.is_none() || deployed.source_position == self.source)
    }
}

/// Tells at which of the nodes the chart's values start, if one of its layers is written there.
pub fn top_of_layer(navigator: &Navigator, values: &ChartValues, nodes: &[Node]) -> Option<usize> {
    let file = navigator.file;
    if values.chart.values == Some(file) {
        return Some(0);
    }
    if values.is_of_subchart() {
        return None;
    }
    let ancestors = &nodes[..nodes.len() - 1];
    let declares_nothing =
        ["kind", "releases"].map(|key| nodes[0].entry(key).is_none()) == [true; 2];
    let top_of = |layer: &Layer| match layer {
        Layer::File(id) => (*id == file).then_some(0),
        // A values file that cannot be read is known only as the reason why a layer is hidden.
        Layer::Hidden(why) => {
            let written = values.store.file(file);
            let is_template = written.source.path.extension() == Some("gotmpl".as_ref());
            let is_unread = is_template || !written.content().errors.is_empty();
            (why.span.file == file && declares_nothing && is_unread).then_some(0)
        }
        Layer::Values(inline) if inline.children().is_empty() => {
            (inline.span.file == file && declares_nothing && nodes.len() == 2).then_some(0)
        }
        // A patch or a template may have brought in some of the layer's keys.
        Layer::Values(inline) => ancestors.iter().rposition(|ancestor| {
            let is_in_layer = |entry: &Node| {
                let own = inline.entry(&entry.key);
                own.is_some_and(|own| own.key_span == entry.key_span || own.span == entry.span)
            };
            ancestor.is_map() && ancestor.children().iter().any(is_in_layer)
        }),
        Layer::Set(..) => None,
    };
    values.release().layers.iter().find_map(top_of)
}
