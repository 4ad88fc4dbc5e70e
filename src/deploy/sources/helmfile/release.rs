//! Works out one release of a helmfile: whether it is deployed, where, and with which chart and
//! values.

use std::path::Path;

use super::chart::{self, ChartSource};
use super::environment::Environment;
use super::fields::{as_boolean, field, or_empty};
use super::reader::Reader;
use super::release_spec::{FieldRenderer, describe_release, with_inherited};
use super::{patches, values};
use crate::render::helm::Layer;
use crate::render::helmfile::{TemplateData, is_open};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span};
use crate::yaml::Node;

/// The helmfile that lists a release.
pub struct Owner<'a> {
    pub helmfile: FileId,
    pub directory: &'a Path,
    pub spec: &'a Node,
    pub environment: &'a Environment,
    pub data: TemplateData,
    pub repositories: &'a [Node],
    /// If there are any, a release is deployed only if it matches one.
    pub selectors: &'a [Node],
}

/// A release in one environment, before its chart is loaded.
pub struct PlannedRelease {
    /// The release's `name` key.
    pub at: Span,
    pub name: Node,
    pub namespace: Option<Node>,
    pub kube_context: Option<Node>,
    pub environment_name: String,
    pub helmfile: FileId,
    pub chart: Result<ChartSource, Unrendered>,
    pub chart_at: Span,
    pub layers: Vec<Layer>,
    /// A kustomization that changes the chart's output.
    pub post_renderer: Option<Node>,
    pub skips_schema: bool,
    /// The files that shape the release, besides its chart.
    pub files: Vec<FileId>,
    /// What is out of sight in the release, besides its chart and its layers.
    pub unread: Vec<Unrendered>,
    /// Nothing unknown decides whether it is deployed.
    pub is_certain: bool,
}

/// Gives `None` for a release that is not deployed in this environment.
pub fn plan(
    reader: &mut Reader,
    owner: &Owner,
    written: &Node,
) -> Result<Option<PlannedRelease>, Unrendered> {
    reader.spend(1, written.head())?;
    if written.unknown {
        return Err(Unrendered::new(Cause::HelmfileUnknown, written.head()));
    }
    let mut inherited = with_inherited(reader, owner.spec, written)?;
    add_defaults(&mut inherited, owner);
    let outer_files = reader.shaping_files.len();
    let outer_unread = reader.unread.len();
    let planned = plan_inherited(reader, owner, &inherited, written);
    let files = reader.shaping_files.iter().copied().collect();
    reader.shaping_files.truncate(outer_files);
    let mut planned = planned?;
    if let Some(release) = &mut planned {
        release.files = files;
        release.unread = reader.unread.split_off(outer_unread);
    }
    Ok(planned)
}

fn plan_inherited(
    reader: &mut Reader,
    owner: &Owner,
    inherited: &Node,
    written: &Node,
) -> Result<Option<PlannedRelease>, Unrendered> {
    let mut data = owner.data.clone();
    for (fact, key) in [
        ("Namespace", "namespace"),
        ("KubeContext", "kubeContext"),
        ("Chart", "chart"),
    ] {
        data.facts.set(or_empty(owner.spec.get(key)).under(fact));
    }
    let mut fields = FieldRenderer {
        reader,
        directory: owner.directory,
        data: &mut data,
    };
    let mut spec = fields.render_identity(inherited);
    let mut verdicts = vec![
        spec.get("installed").map_or(Some(true), as_boolean),
        meets_condition(&spec, &fields.data.values),
    ];
    if verdicts.contains(&Some(false)) {
        return Ok(None);
    }
    fields.render_values(&mut spec);
    add_overrides(&mut spec, owner);
    verdicts.push(matches_selectors(&spec, owner.selectors));
    if verdicts.contains(&Some(false)) {
        return Ok(None);
    }
    describe_release(&mut data, &spec);
    let at = written.entry("name").unwrap_or(written).key_span;
    let (Some(name), Some(chart)) = (field(&spec, "name"), field(&spec, "chart")) else {
        let why = Unrendered::new(Cause::HelmfileStops, at);
        return Err(reader.in_environment(why.because("a release lacks its `name` or `chart`")));
    };
    let mut layers = values::layers(reader, owner.directory, &spec, &data);
    if is_open(&spec) {
        layers.push(Layer::hidden(Cause::HelmfileUnknown, at));
    }
    for dependency in spec.items_at("dependencies") {
        let named = dependency.get("chart").unwrap_or(dependency);
        let why = Unrendered::new(Cause::HelmfileUnknown, named.head());
        let why = why.because("a chart under `dependencies` is not rendered");
        reader.unread.push(why);
    }
    let lock = chart::lock_file(reader, owner.helmfile, owner.spec);
    Ok(Some(PlannedRelease {
        at,
        name: name.clone(),
        namespace: field(&spec, "namespace").cloned(),
        kube_context: field(&spec, "kubeContext").cloned(),
        environment_name: reader.environment_name.into(),
        helmfile: owner.helmfile,
        chart: chart::locate(
            reader.store,
            owner.directory,
            &spec,
            owner.repositories,
            lock,
        ),
        chart_at: chart.head(),
        post_renderer: patches::kustomization(reader, owner.directory, &spec, data, &layers),
        layers,
        skips_schema: spec.get("skipSchemaValidation").and_then(as_boolean) == Some(true),
        files: Vec::new(),
        unread: Vec::new(),
        is_certain: !verdicts.contains(&None),
    }))
}

/// Fills in the fields that a release takes from its helmfile if it does not set them.
fn add_defaults(release: &mut Node, owner: &Owner) {
    let defaults = owner.spec.get("helmDefaults");
    let of_defaults = |key| defaults.and_then(|defaults| field(defaults, key));
    let context = owner.environment.kube_context.as_ref();
    for (key, default) in [
        ("kubeContext", context.or(of_defaults("kubeContext"))),
        ("postRenderer", of_defaults("postRenderer")),
        ("skipSchemaValidation", of_defaults("skipSchemaValidation")),
        ("args", of_defaults("args")),
        ("missingFileHandler", owner.spec.get("missingFileHandler")),
        ("chart", field(release, "directory").cloned().as_ref()),
    ] {
        if let Some(default) = default
            && field(release, key).is_none()
        {
            release.set(default.clone().under(key));
        }
    }
    if let Some(common) = owner.spec.get("commonLabels")
        && let Some(labels) = release.map_under("labels", common.head())
    {
        labels.set_all(common.children());
    }
}

/// Applies the fields of the helmfile that win over a release's own, and adds the labels that every
/// release has.
fn add_overrides(release: &mut Node, owner: &Owner) {
    for key in ["namespace", "kubeContext", "chart"] {
        if let Some(value) = field(owner.spec, key) {
            release.set(value.clone());
        }
    }
    let mut built_in =
        ["name", "namespace", "chart"].map(|key| or_empty(release.get(key)).under(key));
    if let Some((_, last)) = built_in[2]
        .as_str()
        .and_then(|chart| chart.rsplit_once('/'))
    {
        built_in[2] = Node::string(last, built_in[2].span).under("chart");
    }
    if let Some(labels) = release.map_under("labels", release.head()) {
        labels.set_all(&built_in);
    }
}

/// Follows a `condition` such as `web.enabled` through the state values. Gives `None` if the answer
/// is unknown.
fn meets_condition(release: &Node, values: &Node) -> Option<bool> {
    let Some(condition) = field(release, "condition") else {
        return Some(true);
    };
    if let Some(truth) = as_boolean(condition) {
        return Some(truth);
    }
    let mut keys = condition.as_str()?.split('.');
    let last = keys.next_back()?;
    let mut parent = values;
    for key in keys {
        // helmfile stops if this key is missing, unless its command line sets it.
        parent = parent.get(key)?;
    }
    match parent.get(last) {
        Some(switch) if switch.unknown => None,
        None if is_open(parent) => None,
        switch => Some(switch.and_then(Node::as_bool) == Some(true)),
    }
}

/// Tells whether the release's labels fit one of the selectors, such as `tier=web,name!=old`.
fn matches_selectors(release: &Node, selectors: &[Node]) -> Option<bool> {
    let labels = release.get("labels")?;
    let matches = |selector: &Node| {
        for term in selector.as_str()?.split(',') {
            let (key, wanted) = term.split_once('=')?;
            let label = labels.get(key.trim_end_matches('!'));
            let is_equal = label.map_or(Some(false), |label| Some(label.as_str()? == wanted))?;
            if is_equal == key.ends_with('!') {
                return Some(false);
            }
        }
        Some(true)
    };
    let verdicts: Vec<Option<bool>> = selectors.iter().map(matches).collect();
    if verdicts.is_empty() || verdicts.contains(&Some(true)) {
        return Some(true);
    }
    (!verdicts.contains(&None)).then_some(false)
}
