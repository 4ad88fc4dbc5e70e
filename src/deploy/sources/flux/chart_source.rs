//! Follows a HelmRelease to its chart, through the source objects that it names.

use crate::deploy::sources::place::located_chart::{
    LocatedChart, in_registry, in_repository, unlocated,
};
use crate::deploy::sources::source::Round;
use crate::deploy::units::Unit;
use crate::model::Object;
use crate::render::{Cause, Unrendered};
use crate::source::{ChartAddress, FileId, RemoteChart};
use crate::yaml::Node;

/// The fields of a GitRepository's `ref`. The first that is set decides.
const GIT_REVISIONS: [&str; 5] = ["commit", "name", "tag", "semver", "branch"];
/// The branch that Flux takes from a GitRepository without a `ref`.
const DEFAULT_BRANCH: &str = "master";

pub struct ChartSource {
    pub located: LocatedChart,
    /// The `spec` of the HelmChart, which is written in the HelmRelease or as an object of its own.
    pub chart_spec: Option<Node>,
    /// The files of the source objects that choose the chart or its version.
    pub files: Vec<FileId>,
}

pub fn find(round: &Round, unit: &Unit, helm_release: &Object) -> Result<ChartSource, Unrendered> {
    let mut search = SourceSearch {
        round,
        unit,
        files: Vec::new(),
    };
    let (located, chart_spec) = search.chart_of(helm_release)?;
    Ok(ChartSource {
        located,
        chart_spec,
        files: search.files,
    })
}

struct SourceSearch<'r, 'a> {
    round: &'r Round<'a>,
    /// The unit of the HelmRelease.
    unit: &'r Unit,
    files: Vec<FileId>,
}

impl SourceSearch<'_, '_> {
    fn chart_of(
        &mut self,
        helm_release: &Object,
    ) -> Result<(LocatedChart, Option<Node>), Unrendered> {
        let finder = self.round.repository.finder;
        let Some(reference) = helm_release.node.at("spec.chartRef") else {
            let chart_spec = helm_release.node.at("spec.chart.spec");
            return self.of_helm_chart(helm_release, chart_spec, None);
        };
        let name = reference.get("name").unwrap_or(reference);
        let source = self.referenced(helm_release, reference);
        self.files
            .extend(source.as_ref().map(|source| source.origin().file));
        let remote = match &source {
            Some(source) if source.kind_name() == "HelmChart" => {
                return self.of_helm_chart(source, source.node.get("spec"), Some(name));
            }
            Some(source) if source.kind_name() == "OCIRepository" => oci_artifact(source),
            _ => unlocated(name.text().unwrap_or_default(), None),
        };
        Ok((LocatedChart::package(finder, &remote, name.head())?, None))
    }

    /// Finds the chart of a HelmChart's `spec`, which is written in `holder`. `reference` is the
    /// text by which a HelmRelease names that HelmChart.
    fn of_helm_chart(
        &mut self,
        holder: &Object,
        chart_spec: Option<&Node>,
        reference: Option<&Node>,
    ) -> Result<(LocatedChart, Option<Node>), Unrendered> {
        let finder = self.round.repository.finder;
        let Some((spec, written)) = chart_spec.and_then(|spec| Some((spec, spec.get("chart")?)))
        else {
            let named_at = reference.unwrap_or(holder.name_node()).head();
            return Err(Unrendered::new(Cause::RemoteChart, named_at));
        };
        let kind = spec.str_at("sourceRef.kind");
        let is_path = matches!(kind, Some("GitRepository" | "Bucket"));
        if is_path && let Some(found) = finder.at_path(holder, written)? {
            return Ok((LocatedChart::local(found), chart_spec.cloned()));
        }
        // A chart that is out of sight is reported at each HelmRelease that needs it.
        let chart = Node {
            span: reference.unwrap_or(written).head(),
            ..written.clone()
        };
        let source = spec
            .get("sourceRef")
            .and_then(|source_ref| self.referenced(holder, source_ref));
        let url = source
            .as_ref()
            .and_then(|source| source.node.str_at("spec.url"));
        self.files
            .extend(source.as_ref().map(|source| source.origin().file));
        let located = if is_path {
            let revision = source.as_ref().map(git_revision);
            LocatedChart::in_git(finder, url, &chart, revision.as_ref())?
        } else {
            let remote = in_repository(url, &chart, spec.get("version"));
            LocatedChart::package(finder, &remote, chart.head())?
        };
        Ok((located, chart_spec.cloned()))
    }

    /// Finds the object that a `sourceRef` or a `chartRef` of `holder` names.
    fn referenced(&self, holder: &Object, reference: &Node) -> Option<Object> {
        let text = |key| reference.get(key)?.text().filter(|text| !text.is_empty());
        let namespace = text("namespace").or(holder.namespace());
        let references = &self.round.references;
        references.find(self.unit, namespace, text("kind")?, text("name")?)
    }
}

/// Gives the first of these fields of the source's `ref` that is set.
fn first_set<'a>(source: &'a Object, fields: &[&str]) -> Option<&'a Node> {
    let reference = source.node.at("spec.ref")?;
    let mut written = fields.iter().filter_map(|field| reference.get(field));
    written.find(|node| node.as_str() != Some(""))
}

fn git_revision(repository: &Object) -> Node {
    let written = first_set(repository, &GIT_REVISIONS).cloned();
    written.unwrap_or_else(|| Node::string(DEFAULT_BRANCH, repository.origin()))
}

fn oci_artifact(repository: &Object) -> RemoteChart {
    let url = repository.node.at("spec.url");
    let url = url.unwrap_or(repository.name_node());
    let mut remote = in_registry(url, first_set(repository, &["semver", "tag"]));
    let digest = first_set(repository, &["digest"]);
    // No registry client can apply Flux's filter on tags.
    let is_filtered = first_set(repository, &["semver"]).is_some()
        && first_set(repository, &["semverFilter"]).is_some();
    match (&mut remote.address, digest.map(Node::as_str)) {
        (ChartAddress::Oci { digest, .. }, Some(Some(written))) => *digest = Some(written.into()),
        (_, None) if !is_filtered => {}
        _ => return unlocated(remote.name(), remote.version.as_deref()),
    }
    remote
}
