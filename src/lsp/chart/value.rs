//! Finds the value of a chart that the cursor is on: in a values file, in the inline values of a
//! release, or in an expression of a template.

use std::ops::Range;

use super::action::open_action;
use super::declaration::{Declaration, DeclarationPart, top_of_layer};
use super::reference::ReferenceFinder;
use crate::lsp::cursor::Cursor;
use crate::lsp::nesting::{MOST_STEPS, nodes_down_to, path_through};
use crate::query::{ChartValues, Navigator, Probe};
use crate::source::Span;
use crate::yaml::{Node, Step, Style, resolve_plain};

pub struct ValueAtCursor<'a> {
    /// The chart's values in each release that the cursor's text has a part in.
    pub releases: Vec<ChartValues<'a>>,
    pub path: Vec<Step>,
    /// The bytes of the word under the cursor.
    pub range: Range<usize>,
    pub usage: Usage,
    /// The expression names a value in each item of a loop, and `path` leads to that of the first.
    pub is_in_loop: bool,
    /// The nodes from the top of the values down to the cursor.
    nodes: Vec<Node>,
}

/// What the text under the cursor does with the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Setting,
    /// It is a key of the dotted path that a parameter sets.
    Parameter,
    /// It is a key after a dot in a template.
    Expression,
    /// It is a key that a template gives to a function such as `index`.
    Lookup,
}

impl<'a> ValueAtCursor<'a> {
    /// Finds the value that an expression at `offset` names, if the file is a chart's template.
    pub fn in_template(navigator: &Navigator<'a>, text: &str, offset: usize) -> Option<Self> {
        open_action(text, offset)?;
        let releases = navigator.template_values();
        let first = releases.first()?;
        let references = ReferenceFinder::new(first.store, first.chart).all_in(text);
        let reference = references
            .into_iter()
            .find(|reference| (reference.range.start..=reference.range.end).contains(&offset))?;
        let usage = if reference.is_quoted {
            Usage::Lookup
        } else {
            Usage::Expression
        };
        let is_in_loop = reference.path.contains(&Step::Index(0));
        let path = with_first_keys(first, reference.path);
        let span = Span::new(navigator.file, reference.range);
        Some(ValueAtCursor {
            is_in_loop,
            ..ValueAtCursor::named(releases, path, span, usage)
        })
    }

    fn named(releases: Vec<ChartValues<'a>>, path: Vec<Step>, span: Span, usage: Usage) -> Self {
        ValueAtCursor {
            releases,
            nodes: nodes_down_to(Node::string("", span), &path, span),
            path,
            range: span.range(),
            usage,
            is_in_loop: false,
        }
    }

    /// Finds the value that is set at the cursor. A whole autoscaler among the values counts as a
    /// manifest.
    pub fn under(navigator: &Navigator<'a>, cursor: &Cursor, offset: usize) -> Option<Self> {
        if cursor.object.kind.is_validated() {
            return None;
        }
        let nodes = [cursor.outer.as_slice(), cursor.nodes.as_slice()].concat();
        let declaration = Declaration::around(navigator, cursor);
        let mut part = None;
        let mut releases = Vec::new();
        for values in navigator.chart_values() {
            let own_part = match &declaration {
                Some(declaration) if declaration.declares(&values) => Some(declaration.part),
                _ if cursor.patch.is_some() => None,
                _ => top_of_layer(navigator, &values, &nodes).map(DeclarationPart::Values),
            };
            // An app of apps hands a block of its values on to another chart. That one is meant.
            if own_part > part {
                part = own_part;
                releases.clear();
            }
            if own_part.is_some() && own_part == part {
                releases.push(values);
            }
        }
        let DeclarationPart::Values(top) = part? else {
            return ValueAtCursor::in_parameter(releases, cursor, offset);
        };
        let nodes = nodes[top..].to_vec();
        nodes[0].is_map().then(|| ValueAtCursor {
            releases,
            path: path_through(&nodes),
            range: cursor.range.clone(),
            usage: Usage::Setting,
            is_in_loop: false,
            nodes,
        })
    }

    /// Takes a cursor in an item such as `{name: hpa.max, value: 9}`.
    fn in_parameter(
        releases: Vec<ChartValues<'a>>,
        cursor: &Cursor,
        offset: usize,
    ) -> Option<Self> {
        let name = cursor
            .ancestor(1)
            .get("name")
            .filter(|_| !cursor.is_on_key)?;
        let dotted = name.text()?;
        if cursor.node().key == "value" {
            let mut value = ValueAtCursor::named(
                releases,
                steps_of(dotted),
                cursor.node().span,
                Usage::Setting,
            );
            value.range = cursor.range.clone();
            return Some(value);
        }
        let start = cursor.range.start + usize::from(name.style == Style::Delimited);
        let typed = dotted.get(..offset.checked_sub(start)?)?;
        let key_start = typed.rfind('.').map_or(0, |dot| dot + 1);
        let key_length = dotted[key_start..].find(['.', '[']);
        let key_end = key_length.map_or(dotted.len(), |length| key_start + length);
        let span = Span::new(name.span.file, start + key_start..start + key_end);
        let path = steps_of(&dotted[..key_end]);
        (cursor.node().key == "name")
            .then(|| ValueAtCursor::named(releases, path, span, Usage::Parameter))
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
    /// release's setting. From a setting it is the default, or else the templates' uses of it.
    pub fn definitions(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for values in &self.releases {
            let defaults = values.defaults(&self.path);
            spans.extend(defaults.iter().map(|node| node.key_span));
        }
        spans.retain(|span| *span != self.node().key_span);
        let has_default = !spans.is_empty();
        let is_in_template = matches!(self.usage, Usage::Expression | Usage::Lookup);
        for values in &self.releases {
            if is_in_template && !values.unit.is_explored() {
                let overrides = values.overrides(&self.path);
                spans.extend(overrides.iter().map(|node| node.key_span));
            } else if !is_in_template && !has_default {
                let mut fields = values.rendered_fields();
                fields.retain(|field| field.is_fed_by(self.node().span));
                spans.extend(fields.iter().map(|field| field.action()));
            }
        }
        spans.retain(|span| !span.is_nowhere());
        if spans.is_empty() && !is_in_template {
            for values in self.charts() {
                spans.extend(nearest_uses(values, &self.path));
            }
        }
        spans
    }
}

/// Lists the places where templates name the value at `path` or one below it. Each comes with the
/// steps that lead on from `path`.
pub fn named_in_templates(values: &ChartValues, path: &[Step]) -> Vec<(Vec<Step>, Span)> {
    let mut found = Vec::new();
    for (chart, own_path) in values.charts_along(path) {
        let finder = ReferenceFinder::new(values.store, chart);
        for template in &chart.templates {
            for reference in finder.all_in(template.text(values.store)) {
                // A loop's item stands for any item of a list, and any key of a map.
                let mut pairs = reference.path.iter().zip(&own_path);
                if let Some(below) = reference.path.get(own_path.len()..)
                    && pairs.all(|(named, own)| named == own || matches!(named, Step::Index(_)))
                {
                    found.push((below.to_vec(), Span::new(template.file, reference.range)));
                }
            }
        }
    }
    found
}

/// Finds the expressions that name the value. If there are none, a template may take a whole block
/// that holds it, and then the expressions for that block are given.
fn nearest_uses(values: &ChartValues, path: &[Step]) -> Vec<Span> {
    for length in (1..=path.len()).rev() {
        let named = named_in_templates(values, &path[..length]);
        let mut uses = Vec::new();
        for (position, (below, span)) in named.iter().enumerate() {
            let next = named.get(position + 1);
            let leads_on = next.is_some_and(|(_, next)| next.start == span.end + 1);
            if below.is_empty() && (length == path.len() || !leads_on) {
                uses.push(*span);
            }
        }
        if !uses.is_empty() {
            return uses;
        }
    }
    Vec::new()
}

/// A loop's item stands for the first item of a list. In a map, this makes it the first key.
fn with_first_keys(values: &ChartValues, mut path: Vec<Step>) -> Vec<Step> {
    for depth in 0..path.len() {
        if matches!(path[depth], Step::Index(_))
            && let Some(looped) = values.effective(&path[..depth])
            && let Some(first) = looped.entries().next()
        {
            path[depth] = Step::Key(first.key);
        }
    }
    path
}

/// Splits a path such as `triggers[0].type`.
fn steps_of(dotted: &str) -> Vec<Step> {
    let step = |piece: &str| match piece.strip_suffix(']').map(str::parse) {
        Some(Ok(index)) => Step::Index(index),
        _ => Step::Key(piece.into()),
    };
    let pieces = dotted.split(['.', '[']);
    pieces.take(MOST_STEPS).map(step).collect()
}

/// Gives a scalar of the outline, which is always a string, the type that YAML gives it.
fn with_type(scalar: &Node) -> Option<Node> {
    let text = scalar.text().filter(|_| scalar.style == Style::Plain)?;
    let value = resolve_plain(text)?;
    Some(Node::derived(value, scalar.span))
}
