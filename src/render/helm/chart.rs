//! Describes a chart as it is written: its metadata, its templates and its subcharts.

use std::sync::{Arc, OnceLock};

use super::chart_files::ChartFiles;
use super::parse_cache::SharedText;
use super::reads::Reads;
use super::report::ChartFault;
use super::template::{Parsed, SyntaxError, satisfies};
use super::values_schema::{SchemaError, ValuesSchema};
use crate::load::{Mentions, Store};
use crate::model::autoscaler_kinds;
use crate::render::Unrendered;
use crate::source::{FileId, Span};
use crate::yaml::Node;

pub struct Chart {
    pub files: ChartFiles,
    /// The content of `Chart.yaml`.
    pub metadata: Node,
    pub values: Option<FileId>,
    /// The templates, sorted by name.
    pub templates: Vec<Template>,
    /// The entries of `dependencies`, as they are written.
    pub requirements: Vec<Node>,
    /// The subcharts, and the entries whose chart was not found.
    pub dependencies: Vec<Dependency>,
    /// What is wrong with the chart's files, whatever the values.
    pub faults: Vec<ChartFault>,
    /// This is set if a file such as `Chart.yaml` or a template could not be read. Nothing of the
    /// chart can then be rendered.
    pub unread: Option<Unrendered>,
    /// `values.schema.json` is read when a release first needs it, and all releases share it.
    pub(super) schema: OnceLock<Option<Result<ValuesSchema, SchemaError>>>,
    pub(super) traits: ChartTraits,
}

/// What the templates of a chart and its subcharts show, whatever the values. Each answer is worked
/// out when a release first needs it.
#[derive(Default)]
pub(super) struct ChartTraits {
    pub reads: OnceLock<Reads>,
    pub asks_for_helm_version: OnceLock<bool>,
    pub may_lack_templates: OnceLock<bool>,
}

pub struct Template {
    /// The path within the chart, such as `templates/hpa.yaml`.
    pub name: String,
    pub file: FileId,
    /// All releases and all copies of the template share one parse.
    shared: OnceLock<Arc<SharedText>>,
}

pub struct Dependency {
    /// The entry in `Chart.yaml`. A subchart that no entry matches has an empty one.
    pub entry: Node,
    /// The alias, or else the chart's name.
    pub key: String,
    /// This is `None` if the chart is not vendored and there is no copy of it.
    pub chart: Option<Arc<Chart>>,
    /// This is set if there is no chart.
    pub why_missing: Option<Unrendered>,
}

impl Chart {
    pub fn name(&self) -> &str {
        self.metadata.str_at("name").unwrap_or_default()
    }

    pub fn name_span(&self) -> Span {
        self.metadata.get("name").unwrap_or(&self.metadata).head()
    }

    /// Helm takes a chart that states none for one of Helm 2.
    pub fn api_version(&self) -> &str {
        self.metadata.str_at("apiVersion").unwrap_or("v1")
    }

    /// Gives the chart's `values.schema.json`, if it has one that is not blank.
    pub fn schema(&self, store: &Store) -> Option<&Result<ValuesSchema, SchemaError>> {
        let read = || {
            let files = &self.files;
            let name = "values.schema.json";
            if files.ignored.leaves_out(name, false)
                || !files.may_read(store, &files.directory.join(name))
            {
                return None;
            }
            let file = store.file(files.load(store, name).ok()?);
            let is_blank = file.source.text.trim().is_empty() && !file.is_too_large();
            (!is_blank).then(|| ValuesSchema::read(file))
        };
        self.schema.get_or_init(read).as_ref()
    }

    pub fn version(&self) -> String {
        self.metadata
            .get("version")
            .and_then(Node::scalar_text)
            .unwrap_or_default()
            .into()
    }

    /// Tells whether an entry of `dependencies` means this chart. Helm takes an entry without a
    /// version for one that no chart fits.
    pub fn matches(&self, entry: &Node) -> bool {
        let fits = |range: &Node| {
            let text = range.scalar_text().unwrap_or_default();
            range.unknown || satisfies(&self.version(), &text) == Some(true)
        };
        entry.str_at("name") == Some(self.name()) && entry.get("version").is_some_and(fits)
    }

    pub fn is_library(&self) -> bool {
        self.metadata.str_at("type") == Some("library")
    }

    /// Tells whether the chart can be installed. A library cannot. Nor can a starter for
    /// `helm create`, which has a placeholder for a name.
    pub fn is_installable(&self) -> bool {
        !self.is_library() && !self.metadata.get("name").is_some_and(|name| name.unknown)
    }

    /// Gives the chart and all its subcharts, each once.
    pub fn tree(&self) -> Vec<&Chart> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(chart) = all.get(next).copied() {
            for subchart in chart
                .dependencies
                .iter()
                .filter_map(|dependency| dependency.chart.as_deref())
            {
                if !all.iter().any(|known| std::ptr::eq(*known, subchart)) {
                    all.push(subchart);
                }
            }
            next += 1;
        }
        all
    }

    /// Gives the files of the chart and its subcharts that are in the store.
    pub fn file_ids(&self) -> impl Iterator<Item = FileId> {
        self.tree().into_iter().flat_map(|chart| {
            chart
                .templates
                .iter()
                .map(|template| template.file)
                .chain(chart.values)
                .chain([chart.metadata.span.file])
        })
    }

    pub fn mentions(&self, store: &Store) -> Mentions {
        let mut mentions: Mentions = self
            .file_ids()
            .map(|id| store.file(id).mentions())
            .collect();
        for chart in self.tree() {
            if !chart.faults.is_empty() {
                mentions |= Mentions::ALWAYS_CHECKED;
            }
            if chart.unread.is_some()
                || chart
                    .dependencies
                    .iter()
                    .any(|dependency| dependency.chart.is_none())
            {
                mentions |= Mentions::UNREAD;
            }
        }
        mentions
    }
}

impl Template {
    pub fn new(name: String, file: FileId) -> Template {
        Template {
            name,
            file,
            shared: OnceLock::new(),
        }
    }

    pub fn text<'a>(&self, store: &'a Store) -> &'a str {
        &store.file(self.file).source.text
    }

    pub fn parsed(&self, store: &Store) -> &Result<Parsed, SyntaxError> {
        self.shared
            .get_or_init(|| SharedText::of(&store.file(self.file).source))
            .parsed()
    }

    /// Tells whether the file only defines helpers, which a leading `_` in its name says.
    pub fn is_partial(&self) -> bool {
        self.name
            .rsplit('/')
            .next()
            .is_some_and(|file_name| file_name.starts_with('_'))
    }

    pub fn is_notes(&self) -> bool {
        self.name.ends_with("NOTES.txt")
    }
}

/// Tells whether a template, or its output, has the `kind` line of an autoscaler. A `kind` that is
/// indented further only refers to an autoscaler, and does not count.
pub fn declares_autoscaler(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "kind:").any(|at| {
        let before = text[..at].trim_end_matches(' ');
        let name = text[at + "kind:".len()..].trim_start_matches([' ', '"', '\'']);
        at - before.len() <= 2
            && (before.is_empty() || before.ends_with(['\n', '}']))
            && autoscaler_kinds().any(|kind| {
                name.strip_prefix(kind.name)
                    .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
            })
    })
}
