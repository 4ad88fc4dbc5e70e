//! Describes a Helm release: a chart with its layers of values, a name and a namespace.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::chart::Chart;
use super::gitops_words::may_render_gitops;
use super::layer::Layer;
use super::refusal::SchemaReport;
use super::report::ChartReport;
use crate::config::Version;
use crate::load::{Mentions, Store};
use crate::model::Object;
use crate::render::Unrendered;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step};

#[derive(Clone)]
pub struct Release {
    pub chart: Arc<Chart>,
    pub name: String,
    /// This is `None` if nothing states a namespace. Templates then see `default`.
    pub namespace: Option<String>,
    /// A later layer overrides an earlier one.
    pub layers: Vec<Layer>,
    /// The chart's `values.yaml` is left out, as when Flux's `valuesFiles` take its place.
    pub ignores_defaults: bool,
    /// The values are not checked against `values.schema.json`, as with Helm's
    /// `--skip-schema-validation`.
    pub skips_schema_validation: bool,
    /// The files in the `crds` folders are not installed, as with Helm's `--skip-crds`.
    pub skips_crds: bool,
    /// The positions of the layers that come from a Secret.
    pub secret_layers: Vec<usize>,
    pub basis: ReleaseBasis,
    pub kubernetes: Option<Version>,
    /// The version that templates see in place of the cluster's, as with Helm's `--kube-version`.
    pub stated_kube_version: Option<Version>,
    /// The APIs that templates see beside Helm's built-in ones, as with `--api-versions`. If there
    /// are none, templates see those of the cluster.
    pub stated_api_versions: Vec<String>,
}

/// Where a release comes from, and so how certain it is that the cluster gets it.
#[derive(Clone)]
pub enum ReleaseBasis {
    Declared,
    /// The release is a guess. It may lack a layer of values, perhaps one of these files.
    Guessed {
        other_files: Arc<[FileId]>,
    },
    /// No release renders some templates, so they were switched on.
    Explored {
        /// Each of those templates, with the values that switch it on, as `--set` takes them.
        switches: Arc<FxHashMap<FileId, String>>,
    },
}

/// A release together with the report of its rendering.
pub struct RenderedRelease {
    pub release: Release,
    pub report: ChartReport,
    /// The values are held against the schemas only if a rule asks.
    pub schema_report: OnceLock<SchemaReport>,
    pub disabled_workloads: OnceLock<Vec<DisabledWorkload>>,
}

/// A workload that a subchart would make if the release did not switch that subchart off.
pub struct DisabledWorkload {
    pub workload: Object,
    pub subchart: String,
    /// The dotted path of the value that switches the subchart on.
    pub switch: String,
    /// The place in `Chart.yaml` that names the switch.
    pub condition: Span,
}

impl Release {
    /// `helm template` gives this name to a release that has none.
    pub const DEFAULT_NAME: &str = "release-name";

    /// Makes a release with no layers, and with the default name.
    pub fn new(chart: Arc<Chart>, basis: ReleaseBasis, kubernetes: Option<Version>) -> Release {
        let name = Release::DEFAULT_NAME.into();
        Release {
            chart,
            name,
            namespace: None,
            layers: Vec::new(),
            ignores_defaults: false,
            skips_schema_validation: false,
            skips_crds: false,
            secret_layers: Vec::new(),
            basis,
            kubernetes,
            stated_kube_version: None,
            stated_api_versions: Vec::new(),
        }
    }

    /// Reads `kubeVersion` and `apiVersions`, which Argo CD and kustomize both hand to Helm.
    pub fn read_capabilities(&mut self, options: &Node) {
        if let Some(version) = options.get("kubeVersion").and_then(Node::scalar_text) {
            self.state_kube_version(&version);
        }
        let apis = options.items_at("apiVersions").iter();
        self.stated_api_versions = apis.filter_map(Node::as_str).map(String::from).collect();
    }

    /// Drops a vendor's suffix, as in `v1.30.2-eks`.
    pub fn state_kube_version(&mut self, text: &str) {
        let version = text.split(['-', '+']).next().unwrap_or_default();
        self.stated_kube_version = version.parse().ok();
    }

    /// Copies the release with its `--set` values in one map, as a last layer, so that their keys can
    /// be searched like those of a values file. A path with an index is left out.
    pub fn with_settings_as_map(&self) -> Release {
        let mut settings: Option<Node> = None;
        for layer in &self.layers {
            if let Layer::Set(path, value) = layer {
                let map = settings.get_or_insert_with(|| Node::empty_map(value.span));
                set_at(map, path, value);
            }
        }
        let mut copy = self.clone();
        copy.layers.extend(settings.map(Layer::Values));
        copy
    }

    pub fn has_hidden_values(&self) -> bool {
        self.hidden_layers().next().is_some()
    }

    /// Gives, for each layer whose values cannot be read, the reason.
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
            let mentions = file.mentions();
            if mentions.contains(Mentions::SWITCH) {
                mentions | Mentions::AUTOSCALER
            } else {
                mentions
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
        let mut mentions = of_values | of_hidden | self.chart.mentions(store);
        let has_gitops = may_render_gitops(store, &self.chart, &self.layers);
        mentions.set(Mentions::GITOPS, has_gitops);
        mentions
    }
}

fn set_at(map: &mut Node, path: &[Step], value: &Node) {
    match path {
        _ if !map.is_map() => {}
        [Step::Key(key)] => map.set(Node {
            key_span: value.span,
            ..value.clone().under(key)
        }),
        [Step::Key(key), rest @ ..] => {
            if let Some(inner) = map.map_under(key, value.span) {
                set_at(inner, rest, value);
            }
        }
        _ => {}
    }
}
