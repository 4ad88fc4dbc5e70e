//! Linkerd as the repository installs it. By default, the proxy that it injects requests nothing.

use crate::deploy::units::Workspace;
use crate::load::{Mentions, Store};
use crate::model::{Kind, Object, argo_application};
use crate::yaml::Node;

pub struct Linkerd {
    /// The Namespaces that have one of its annotations.
    pub namespaces: Vec<Object>,
}

const CHARTS: [&str; 2] = ["linkerd-control-plane", "linkerd2"];

impl Linkerd {
    /// `None` unless its chart is installed, and no release can give the proxy resources.
    pub fn with_default_proxy(store: &Store, workspace: &Workspace) -> Option<Linkerd> {
        let units = workspace
            .units
            .iter()
            .filter(|it| it.is_deployed() && it.mentions.contains(Mentions::GITOPS));
        let releases: Vec<bool> = units
            .flat_map(|it| it.objects())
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
                .filter(|it| it.kind_name() == "Namespace")
                .cloned()
                .collect(),
        })
    }
}

/// `None` if the object installs no Linkerd.
fn keeps_default_proxy(object: &Object) -> Option<bool> {
    let is_chart = |name: Option<&str>| name.is_some_and(|it| CHARTS.contains(&it));
    let is_default = match object.kind {
        Kind::HelmRelease if is_chart(object.node.str_at("spec.chart.spec.chart")) => {
            let root = &object.node;
            let values = root.at("spec.values");
            let reads_values = |it: &Node| {
                it.str_at("targetPath")
                    .is_none_or(|it| it.starts_with("proxy"))
            };
            values.is_none_or(|it| {
                it.at("proxy.resources")
                    .or(it.at("global.proxy.resources"))
                    .is_none()
            }) && !root.items_at("spec.valuesFrom").iter().any(reads_values)
                && root.at("spec.chart.spec.valuesFiles").is_none()
        }
        Kind::ArgoApplication => {
            let helm = argo_application::sources(object)
                .find(|it| is_chart(it.str_at("chart")))?
                .get("helm");
            helm.is_none_or(|it| {
                it.get("valueFiles").is_none()
                    && !it.holds_unknown()
                    && !it.to_json().to_string().contains("resources")
            })
        }
        _ => return None,
    };
    Some(is_default && !object.uncertain)
}
