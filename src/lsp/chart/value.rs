//! Finds the value of a chart that the cursor is on: in a values file, in the inline values of a
//! release, or in an expression of a template.

use std::ops::Range;

use super::reference;
use crate::lsp::cursor::Cursor;
use crate::lsp::nesting::{nodes_down_to, path_through};
use crate::query::{ChartValues, Navigator, Probe};
use crate::render::helm::Layer;
use crate::source::Span;
use crate::yaml::{Node, Step, Style, resolve_plain};

pub struct ValueAtCursor<'a> {
    /// The chart's values in each release that the cursor's text has a part in.
    pub releases: Vec<ChartValues<'a>>,
    pub path: Vec<Step>,
    /// The bytes of the word under the cursor.
    pub range: Range<usize>,
    /// The cursor is in a template, which reads the value and does not set it.
    pub is_reference: bool,
    /// The nodes from the top of the values down to the cursor.
    nodes: Vec<Node>,
}

impl<'a> ValueAtCursor<'a> {
    /// Finds the value that an expression at `offset` names, if the file is a chart's template.
    pub fn in_template(navigator: &Navigator<'a>, text: &str, offset: usize) -> Option<Self> {
        let reference = reference::at(text, offset)?;
        let releases = navigator.template_values();
        let span = Span::new(navigator.file, reference.range.clone());
        (!releases.is_empty()).then(|| ValueAtCursor {
            releases,
            nodes: nodes_down_to(Node::string("", span), &reference.path, span),
            path: reference.path,
            range: reference.range,
            is_reference: true,
        })
    }

    /// Finds the value that is set at the cursor. A whole autoscaler among the values counts as a
    /// manifest.
    pub fn under(navigator: &Navigator<'a>, cursor: &Cursor) -> Option<Self> {
        if cursor.object.kind.is_validated() {
            return None;
        }
        let nodes = [cursor.outer.as_slice(), cursor.nodes.as_slice()].concat();
        let declaration = Declaration::around(navigator, cursor);
        let mut top = None;
        let mut releases = Vec::new();
        for values in navigator.chart_values() {
            let own_top = match &declaration {
                Some(declaration) if declaration.declares(&values) => Some(declaration.top),
                _ if cursor.patch.is_some() => None,
                _ => top_of_values(navigator, &values, &nodes),
            };
            top = top.or(own_top);
            if own_top.is_some() && own_top == top {
                releases.push(values);
            }
        }
        let nodes = nodes[top?..].to_vec();
        nodes[0].is_map().then(|| ValueAtCursor {
            releases,
            path: path_through(&nodes),
            range: cursor.range.clone(),
            is_reference: false,
            nodes,
        })
    }

    pub fn node(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Gives one release for each chart, which is enough to learn what the charts take.
    pub fn charts(&self) -> Vec<&ChartValues<'a>> {
        let mut charts: Vec<&ChartValues<'a>> = Vec::new();
        for values in &self.releases {
            let chart = values.chart;
            if !charts.iter().any(|known| std::ptr::eq(known.chart, chart)) {
                charts.push(values);
            }
        }
        charts
    }

    /// Gives a cursor on the autoscaler's field that the value ends in. With `is_key`, the cursor
    /// is on a new key of the map that the value is in.
    pub fn field(&self, is_key: bool) -> Option<Cursor> {
        let span = Span {
            start: self.range.start as u32,
            end: self.range.end as u32,
            ..self.node().span
        };
        let key = if is_key {
            Probe::WORD
        } else {
            self.node().key.as_str()
        };
        let probe = Probe {
            values: self.values_with(Node::string(Probe::WORD, span).under(key)),
            path: self.path.clone(),
            span,
            is_key,
        };
        let charts = self.charts();
        let (object, path) = charts.iter().find_map(|chart| probe.field_in(chart))?;
        Cursor::in_rendered(object, &path, is_key, self.range.clone())
    }

    /// Builds a layer of values that has `leaf` in the place of the cursor. Helm merges maps, so
    /// they need no other entry, but a list replaces the whole list.
    fn values_with(&self, leaf: Node) -> Node {
        let first_list = self.nodes.iter().position(Node::is_list);
        let mut built = leaf;
        for depth in (0..self.nodes.len() - 1).rev() {
            let is_in_list = first_list.is_some_and(|first| first <= depth);
            let replaced = self.nodes[depth + 1].key_span;
            let mut parent = self.nodes[depth].clone();
            parent.edit_children(|children| {
                children
                    .retain(|child| child.key_span == replaced || (is_in_list && !child.is_null()));
                for child in children {
                    if child.key_span == replaced {
                        *child = built.clone();
                    } else if let Some(typed) = child.rewrite(&mut with_type) {
                        *child = typed;
                    }
                }
            });
            built = parent;
        }
        built
    }

    /// Finds where the value comes from. From an expression, that is the chart's default and each
    /// release's setting. From a setting it is the default, or else the actions that print it.
    pub fn definitions(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for values in &self.releases {
            let defaults = values.defaults(&self.path);
            spans.extend(defaults.iter().map(|node| node.key_span));
        }
        spans.retain(|span| *span != self.node().key_span);
        let has_default = !spans.is_empty();
        for values in &self.releases {
            if self.is_reference && !values.unit.is_explored() {
                let overrides = values.overrides(&self.path);
                spans.extend(overrides.iter().map(|node| node.key_span));
            } else if !self.is_reference && !has_default {
                let mut fields = values.rendered_fields();
                fields.retain(|field| field.is_fed_by(self.node().span));
                spans.extend(fields.iter().map(|field| field.action()));
            }
        }
        spans.retain(|span| !span.is_nowhere());
        spans
    }
}

/// The HelmRelease or the Application in whose inline values the cursor is, or a patch of one.
struct Declaration {
    /// The text of the object, and of each object that it patches.
    texts: Vec<Span>,
    /// The depth of the values among the cursor's nodes, the outer ones included.
    top: usize,
    /// The position of the source that has the values, if the sources are a list.
    source: Option<usize>,
}

impl Declaration {
    fn around(navigator: &Navigator, cursor: &Cursor) -> Option<Declaration> {
        let ancestors = &cursor.nodes[..cursor.nodes.len() - 1];
        let holder = ancestors.windows(2).position(|pair| {
            matches!(
                (pair[0].key.as_str(), pair[1].key.as_str()),
                ("spec", "values") | ("helm", "values" | "valuesObject")
            )
        })?;
        let source = match path_through(&ancestors[..holder]).last() {
            Some(Step::Index(position)) => Some(*position),
            _ => None,
        };
        let instances = cursor.instances(navigator);
        let mut texts = vec![cursor.object.origin()];
        texts.extend(instances.iter().map(|instance| instance.object.origin()));
        Some(Declaration {
            texts,
            top: cursor.outer.len() + holder + 1,
            source,
        })
    }

    fn declares(&self, values: &ChartValues) -> bool {
        let Some(deployed) = values.unit.release() else {
            return false;
        };
        let Some(origin) = deployed.declared_by.as_ref().map(|object| object.origin()) else {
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

/// Tells at which of the nodes the chart's values start, if they are written in this file.
fn top_of_values(navigator: &Navigator, values: &ChartValues, nodes: &[Node]) -> Option<usize> {
    let file = navigator.file;
    if values.chart.values == Some(file) {
        return Some(0);
    }
    if values.is_of_subchart() {
        return None;
    }
    let ancestors = &nodes[..nodes.len() - 1];
    values
        .release()
        .layers
        .iter()
        .find_map(|layer| match layer {
            Layer::File(id) => (*id == file).then_some(0),
            // A values file that does not parse is known only as the reason why a layer is hidden.
            Layer::Hidden(why) => {
                let is_broken = why.span.file == file
                    && nodes[0].get("kind").is_none()
                    && !values.store.file(file).content().errors.is_empty();
                is_broken.then_some(0)
            }
            Layer::Values(inline) => {
                let first = inline.children().first()?.key_span;
                ancestors.iter().position(|ancestor| {
                    let mut entries = ancestor.children().iter();
                    ancestor.is_map() && entries.any(|entry| entry.key_span == first)
                })
            }
            Layer::Set(..) => None,
        })
}

/// Gives a scalar of the outline, which is always a string, the type that YAML gives it.
fn with_type(scalar: &Node) -> Option<Node> {
    let text = scalar.text().filter(|_| scalar.style == Style::Plain)?;
    let value = resolve_plain(text)?;
    Some(Node::derived(value, scalar.span))
}
