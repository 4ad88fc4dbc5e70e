//! Finds the field that a chart's value ends in, even if nothing sets it yet.
//!
//! The release is rendered with a made-up word, the probe, in the place of the value. The field
//! that then holds the word is the answer.

use std::cmp::Reverse;

use super::chart_values::{ChartValues, RenderedField};
use crate::load::Store;
use crate::model::{Object, kinds_with_schemas};
use crate::render::helm::{
    Chart, Layer, Release, ReleaseOutput, autoscaler_templates, declares_autoscaler,
    releases_with_templates_enabled, render_release,
};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step};

/// The most templates that are switched on for one probe. Each costs several renderings.
const MOST_SWITCHED_ON: usize = 3;

pub struct Probe {
    /// A map of values that holds [`Probe::WORD`] at `path`.
    pub values: Node,
    pub path: Vec<Step>,
    /// The span of the word.
    pub span: Span,
    /// The word is a key, and not only a value.
    pub is_key: bool,
}

impl Probe {
    pub const WORD: &str = "vpalintprobe";

    /// Gives the rendered object that the probe ends in, with the path of the field. An autoscaler
    /// comes before any other object.
    pub fn field_in(&self, chart: &ChartValues) -> Option<(Object, Vec<Step>)> {
        let release = self.added_to(chart);
        let output = render_release(chart.store, &release);
        // The `apiVersion` is unknown if it comes from a library chart that is not vendored.
        let is_validated = |object: &Object| match object.node.str_at("apiVersion") {
            Some(_) => object.kind.is_validated(),
            None => kinds_with_schemas().any(|known| known.name == object.kind_name()),
        };
        if let Some(found) = self.find(&output, is_validated) {
            return Some(found);
        }
        // An autoscaler's values are often written before it is switched on.
        let mut dormant = templates_with_autoscalers(chart.store, &release.chart);
        dormant.retain(|template| !output.report.active_templates.contains(template));
        dormant.sort_by_key(|&template| Reverse(self.keys_named_in(chart, template)));
        dormant.truncate(MOST_SWITCHED_ON);
        let when_enabled = dormant.into_iter().find_map(|template| {
            let enabled =
                releases_with_templates_enabled(chart.store, &release, &[template]).pop()?;
            self.find(&render_release(chart.store, &enabled), is_validated)
        });
        when_enabled.or_else(|| self.find(&output, |_| true))
    }

    /// Copies the release with the probe as its last layer. A layer that cannot be read is left
    /// out, since it would make every other value unknown.
    fn added_to(&self, chart: &ChartValues) -> Release {
        let mut values = self.values.clone();
        for step in chart.prefix_of(&self.path).iter().rev() {
            if let Step::Key(key) = step {
                let mut parent = Node::empty_map(values.span);
                parent.set(values.under(key));
                values = parent;
            }
        }
        let mut release = chart.release().clone();
        release.layers.retain(|layer| match layer {
            Layer::File(id) => chart.store.file(*id).content().errors.is_empty(),
            Layer::Hidden(_) => false,
            Layer::Values(_) | Layer::Set(..) => true,
        });
        release.layers.push(Layer::Values(values));
        release
    }

    fn keys_named_in(&self, chart: &ChartValues, template: FileId) -> usize {
        let text = &chart.store.file(template).source.text;
        let is_named = |step: &&Step| matches!(step, Step::Key(key) if text.contains(key.as_str()));
        self.path.iter().filter(is_named).count()
    }

    fn find(
        &self,
        output: &ReleaseOutput,
        is_wanted: fn(&Object) -> bool,
    ) -> Option<(Object, Vec<Step>)> {
        let fields = RenderedField::all_in(&output.objects, &output.report);
        let found = fields.into_iter().find(|field| {
            is_wanted(field.object)
                && field.path.first() == Some(&Step::Key("spec".into()))
                && self.is_in(field)
        })?;
        Some((found.object.clone(), found.path))
    }

    /// A string that merely contains the word does not count, since the value is only a part of
    /// that field. A number that a template made of the word does.
    fn is_in(&self, field: &RenderedField) -> bool {
        match field.node.text() {
            _ if self.is_key => field.node.key == Probe::WORD,
            Some(text) => text == Probe::WORD,
            None => field.is_fed_by(self.span),
        }
    }
}

/// Lists the templates that can write an autoscaler. A check explores only the chart's own, but
/// values are also written for subcharts and for charts in archives.
fn templates_with_autoscalers(store: &Store, chart: &Chart) -> Vec<FileId> {
    let mut found = autoscaler_templates(store, chart);
    for template in chart
        .tree()
        .into_iter()
        .flat_map(|member| &member.templates)
    {
        if !template.is_partial()
            && declares_autoscaler(template.text(store))
            && !found.contains(&template.file)
        {
            found.push(template.file);
        }
    }
    found
}
