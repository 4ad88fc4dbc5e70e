//! Finds out whether the repository installs Linkerd with its default proxy.
//!
//! That proxy is injected into pods and requests no resources, which stops an HPA from computing
//! their utilization.

use crate::deploy::units::Workspace;
use crate::load::{Mentions, Store};
use crate::model::{Kind, Object, argo_application};
use crate::yaml::Node;

pub struct Linkerd {
    /// The Namespace objects in the files that mention a Linkerd annotation.
    pub namespaces: Vec<Object>,
}

const CHARTS: [&str; 2] = ["linkerd-control-plane", "linkerd2"];

impl Linkerd {
    /// Gives `None` unless Linkerd's chart is installed, and no release of it can give the proxy
    /// resources.
    pub fn with_default_proxy(store: &Store, workspace: &Workspace) -> Option<Linkerd> {
        let units = workspace
            .units
            .iter()
            .filter(|unit| unit.is_deployed() && unit.mentions.contains(Mentions::GITOPS));
        let releases: Vec<bool> = units
            .flat_map(|unit| unit.objects())
            .filter_map(keeps_default_proxy)
            .collect();
        if releases.is_empty() || releases.contains(&false) {
            return None;
        }
        let files = store
            .files()
            .filter(|file| file.source.text.contains("linkerd.io/"));
        let objects = files.flat_map(|file| &file.content().objects);
        Some(Linkerd {
            namespaces: objects
                .filter(|object| object.kind_name() == "Namespace")
                .cloned()
                .collect(),
        })
    }
}

/// Tells whether a release surely leaves the proxy without resources. Gives `None` if the object
/// installs no Linkerd.
fn keeps_default_proxy(object: &Object) -> Option<bool> {
    let is_chart = |name: Option<&str>| name.is_some_and(|chart| CHARTS.contains(&chart));
    let is_default = match object.kind {
        Kind::HelmRelease if is_chart(object.node.str_at("spec.chart.spec.chart")) => {
            let root = &object.node;
            let values = root.at("spec.values");
            let reads_values = |reference: &Node| {
                reference
                    .str_at("targetPath")
                    .is_none_or(|path| path.starts_with("proxy"))
            };
            values.is_none_or(|values| {
                values
                    .at("proxy.resources")
                    .or(values.at("global.proxy.resources"))
                    .is_none()
            }) && !root.items_at("spec.valuesFrom").iter().any(reads_values)
                && root.at("spec.chart.spec.valuesFiles").is_none()
        }
        Kind::ArgoApplication => {
            let helm = argo_application::sources(object)
                .find(|source| is_chart(source.str_at("chart")))?
                .get("helm");
            helm.is_none_or(|helm| {
                helm.get("valueFiles").is_none()
                    && !helm.holds_unknown()
                    && !helm.to_json().to_string().contains("resources")
            })
        }
        _ => return None,
    };
    Some(is_default && !object.uncertain)
}
