//! A chart with its layers of values, a name and a namespace.

use std::sync::Arc;

use super::chart::Chart;
use super::layer::Layer;
use super::report::ChartReport;
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::render::Unrendered;
use crate::source::FileId;

#[derive(Clone)]
pub struct Release {
    pub chart: Arc<Chart>,
    pub name: String,
    /// `None` if nothing states it. Templates are then told `default`.
    pub namespace: Option<String>,
    /// Later ones win.
    pub layers: Vec<Layer>,
    /// Flux's `valuesFiles` take the place of the chart's `values.yaml`.
    pub ignores_defaults: bool,
    /// The positions of the layers that come from a Secret.
    pub secret_layers: Vec<usize>,
    pub basis: Basis,
    pub kubernetes: Option<Version>,
}

/// How sure it is that the cluster gets this release.
#[derive(Clone)]
pub enum Basis {
    Declared,
    /// It may lack a layer, perhaps one of these files.
    Guessed {
        other_files: Arc<[FileId]>,
    },
    /// No release renders this template, so it was switched on with these values.
    Explored {
        template: FileId,
        switches: String,
    },
}

/// A release with what its rendering showed.
pub struct RenderedRelease {
    pub release: Release,
    pub report: ChartReport,
}

impl Release {
    /// As `helm template` names it.
    pub fn new(chart: Arc<Chart>, basis: Basis, kubernetes: Option<Version>) -> Release {
        let name = "release-name".into();
        Release {
            chart,
            name,
            namespace: None,
            layers: Vec::new(),
            ignores_defaults: false,
            secret_layers: Vec::new(),
            basis,
            kubernetes,
        }
    }

    pub fn has_hidden_values(&self) -> bool {
        self.hidden_layers().next().is_some()
    }

    /// Why each layer that gives no values gives none.
    pub fn hidden_layers(&self) -> impl Iterator<Item = &Unrendered> {
        self.layers.iter().filter_map(|layer| {
            if let Layer::Hidden(why) = layer {
                Some(why)
            } else {
                None
            }
        })
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> {
        self.chart
            .file_ids()
            .chain(self.layers.iter().map(Layer::file))
    }

    pub fn mentions(&self, store: &Store) -> Mentions {
        let of_file = |id| {
            let file = store.file(id);
            // `chart-value-unused` reports on these keys even in a chart with no autoscaler.
            let has_switch = file.mentions().contains(Mentions::SWITCH);
            file.mentions()
                | if has_switch {
                    Mentions::AUTOSCALER
                } else {
                    Mentions::empty()
                }
        };
        let of_values: Mentions = self
            .layers
            .iter()
            .map(Layer::file)
            .chain(self.chart.values)
            .map(of_file)
            .collect();
        let of_hidden = if self.has_hidden_values() {
            Mentions::UNREAD
        } else {
            Mentions::empty()
        };
        of_values | of_hidden | self.chart.mentions(store)
    }
}
