//! Looks up a value of a chart in one release: where it is set, and which fields it ends in.

use serde_json::Value as Json;

use super::chart_schema;
use crate::deploy::Unit;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::{
    ANY, Chart, ChartReport, FieldId, Layer, Release, RenderedRelease, ValueOrigin, find_reads,
};
use crate::source::Span;
use crate::yaml::{Node, Step};

/// The most charts of one release that are listed. Through aliases, a few small charts can stand
/// for very many.
const MOST_CHARTS: usize = 512;

/// What one chart of a release sees as `.Values`. Every path counts from there.
pub struct ChartValues<'a> {
    pub store: &'a Store,
    pub unit: &'a Unit,
    pub rendered: &'a RenderedRelease,
    pub chart: &'a Chart,
    /// The keys under which the release holds these values. Only a subchart has any.
    prefix: Vec<Step>,
}

/// A field of a rendered object.
pub struct RenderedField<'a> {
    pub object: &'a Object,
    pub path: Vec<Step>,
    pub node: &'a Node,
    pub origin: Option<ValueOrigin>,
}

impl<'a> ChartValues<'a> {
    /// Lists the values of each chart and subchart that a rendered unit has.
    pub fn all_in(store: &'a Store, unit: &'a Unit) -> Vec<ChartValues<'a>> {
        let mut all = Vec::new();
        for rendered in unit.releases() {
            let mut pending: Vec<(&Chart, Vec<Step>)> =
                vec![(&*rendered.release.chart, Vec::new())];
            let limit = all.len() + MOST_CHARTS;
            while all.len() < limit
                && let Some((chart, prefix)) = pending.pop()
            {
                for dependency in &chart.dependencies {
                    if let Some(subchart) = dependency.chart.as_deref() {
                        let mut longer = prefix.clone();
                        longer.push(Step::Key(dependency.key.as_str().into()));
                        pending.push((subchart, longer));
                    }
                }
                all.push(ChartValues {
                    store,
                    unit,
                    rendered,
                    chart,
                    prefix,
                });
            }
        }
        all
    }

    pub fn release(&self) -> &'a Release {
        &self.rendered.release
    }

    pub fn is_of_subchart(&self) -> bool {
        !self.prefix.is_empty()
    }

    /// Gives the keys under which the release holds `path`. All charts share `global`.
    pub fn prefix_of(&self, path: &[Step]) -> &[Step] {
        match path.first() {
            Some(Step::Key(key)) if *key == "global" => &[],
            _ => &self.prefix,
        }
    }

    fn in_release(&self, path: &[Step]) -> Vec<Step> {
        [self.prefix_of(path), path].concat()
    }

    /// Lists the charts that may describe the value, each with the path that the value has there.
    /// A chart comes before its subchart, whose defaults it overrides.
    pub fn charts_along(&self, path: &[Step]) -> Vec<(&'a Chart, Vec<Step>)> {
        let mut chart: &'a Chart = &self.release().chart;
        let whole = self.in_release(path);
        let mut charts = vec![(chart, whole.clone())];
        for (depth, step) in whole.iter().enumerate() {
            let mut dependencies = chart.dependencies.iter();
            let named =
                dependencies.find(|dependency| *step == Step::Key(dependency.key.as_str().into()));
            let Some(subchart) = named.and_then(|dependency| dependency.chart.as_deref()) else {
                break;
            };
            chart = subchart;
            charts.push((chart, whole[depth + 1..].to_vec()));
        }
        if self.prefix_of(path).len() < self.prefix.len() {
            charts.push((self.chart, path.to_vec()));
        }
        charts
    }

    /// Lists the `values.yaml` of each chart along the path, with the path that the value has
    /// there.
    pub fn default_trees(&self, path: &[Step]) -> Vec<(&'a Node, Vec<Step>)> {
        let mut trees = Vec::new();
        for (chart, own_path) in self.charts_along(path) {
            if let Some(root) = chart.values.and_then(|id| self.store.file(id).root()) {
                trees.push((root, own_path));
            }
        }
        trees
    }

    /// Does the same for the layers of the release. The one that wins comes first.
    fn layer_trees(&self, path: &[Step]) -> Vec<(&'a Node, Vec<Step>)> {
        let whole = self.in_release(path);
        let mut trees = Vec::new();
        for layer in &self.release().layers {
            for map in layer.maps(self.store) {
                trees.push((map, whole.clone()));
            }
            if let Layer::Set(set, value) = layer
                && let Some(rest) = whole.strip_prefix(set.as_slice())
            {
                trees.push((value, rest.to_vec()));
            }
        }
        trees.reverse();
        trees
    }

    /// Lists the charts' defaults for the value. The one that wins comes first.
    pub fn defaults(&self, path: &[Step]) -> Vec<&'a Node> {
        entries_in(self.default_trees(path))
    }

    /// Lists what the release sets the value to. The setting that wins comes first.
    pub fn overrides(&self, path: &[Step]) -> Vec<&'a Node> {
        entries_in(self.layer_trees(path))
    }

    /// Gives the setting that wins in this release.
    pub fn effective(&self, path: &[Step]) -> Option<&'a Node> {
        let mut trees = self.layer_trees(path);
        trees.extend(self.default_trees(path));
        for (root, own_path) in trees {
            let first_index = own_path
                .iter()
                .position(|step| matches!(step, Step::Index(_)));
            // Helm does not merge lists, so the first tree that has the list decides.
            let whole_value = &own_path[..first_index.unwrap_or(own_path.len())];
            if entry_at(root, whole_value).is_some() {
                return entry_at(root, &own_path);
            }
        }
        None
    }

    /// Lists the `values.schema.json` of each chart along the path, with the path that the value
    /// has there.
    pub fn schemas(&self, path: &[Step]) -> Vec<(Json, Vec<Step>)> {
        let mut schemas = Vec::new();
        for (chart, own_path) in self.charts_along(path) {
            if let Some(schema) = chart_schema::of_chart(self.store, chart) {
                schemas.push((schema, own_path));
            }
        }
        schemas
    }

    /// Lists the keys that templates name directly below `path`, on any branch.
    pub fn keys_read(&self, path: &[Step]) -> Vec<String> {
        let mut keys = Vec::new();
        for step in self.in_release(path) {
            keys.push(match step {
                Step::Key(key) => key.as_str(),
                Step::Index(_) => ANY,
            });
        }
        let reads = find_reads(self.store, &self.release().chart);
        let mut named = reads.keys_at(&keys);
        // At the top of each chart, these keys count as read because Helm itself reads them.
        let charts = self.charts_along(path);
        if charts.iter().any(|(_, own_path)| own_path.is_empty()) {
            named.retain(|key| !matches!(*key, "exports" | "global" | "tags"));
        }
        named.into_iter().map(String::from).collect()
    }

    /// Lists the scalar fields of the unit's objects.
    pub fn rendered_fields(&self) -> Vec<RenderedField<'a>> {
        RenderedField::all_in(self.unit.objects(), &self.rendered.report)
    }
}

impl<'a> RenderedField<'a> {
    /// Lists the scalar fields of the objects that a release rendered with this report.
    pub fn all_in(objects: &'a [Object], report: &ChartReport) -> Vec<RenderedField<'a>> {
        let mut fields = Vec::new();
        for object in objects {
            let Some(origins) = report.origins.get(&object.origin()) else {
                continue;
            };
            object.node.visit(&mut Vec::new(), &mut |node, path| {
                if !node.is_collection() {
                    fields.push(RenderedField {
                        object,
                        path: path.to_vec(),
                        node,
                        origin: origins.in_field(node.span, FieldId::of(path)).copied(),
                    });
                }
            });
        }
        fields
    }

    /// Tells whether the field holds the value that is written at `value`, or is computed from it.
    pub fn is_fed_by(&self, value: Span) -> bool {
        self.inputs().any(|input| input == value)
    }

    /// Lists the places of the value that the field holds, and of the one that it is computed from.
    pub fn inputs(&self) -> impl Iterator<Item = Span> {
        let source = match self.origin {
            Some(ValueOrigin::MadeFrom(input)) => Some(input),
            _ => None,
        };
        source.into_iter().chain([self.node.span])
    }

    /// Gives the text of the template that prints the field's value.
    pub fn action(&self) -> Span {
        match self.origin {
            Some(ValueOrigin::RenderedAt { action, .. }) => action,
            _ => self.node.span,
        }
    }
}

fn entries_in(trees: Vec<(&Node, Vec<Step>)>) -> Vec<&Node> {
    trees
        .into_iter()
        .filter_map(|(root, path)| entry_at(root, &path))
        .collect()
}

/// Follows a path. Unlike `Node::descend`, it also gives a null, which is a common default.
pub fn entry_at<'a>(root: &'a Node, path: &[Step]) -> Option<&'a Node> {
    path.iter().try_fold(root, |node, step| match step {
        Step::Key(key) => node.entry(key),
        Step::Index(index) => node.items().get(*index),
    })
}
