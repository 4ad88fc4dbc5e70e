//! An install of the VPA, by a chart or by plain Deployments.

use super::component::{Component, Flag, Role, version_of_tag};
use super::vpa_chart::{VpaChart, VpaRelease};
use crate::model::kinds::Kind;
use crate::model::{Object, Workload};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Install {
    /// The HelmRelease, Application or Deployment; a kustomization or Chart.yaml is none.
    pub object: Option<Object>,
    /// `None` unless it is one of the two known charts. Only those speak of all three components.
    pub release: Option<VpaRelease>,
    pub components: Vec<Component>,
}

impl Install {
    pub fn component(&self, role: Role) -> Option<&Component> {
        self.components
            .iter()
            .find(|component| component.role == role)
    }

    /// The components that are not certainly off.
    pub fn running(&self) -> impl Iterator<Item = &Component> {
        self.components
            .iter()
            .filter(|component| component.enabled != Some(false))
    }

    /// The value that turns a component off, unless another install in `all` runs one. Another
    /// overlay of the same object does not count.
    pub fn switched_off(&self, role: Role, all: &[&Install]) -> Option<&Node> {
        let name = |install: &Install| install.object.as_ref().map(|it| it.name().to_string());
        let is_supplied = || {
            all.iter()
                .any(|other| name(other) != name(self) && other.running().any(|it| it.role == role))
        };
        self.release
            .as_ref()?
            .value(role, "enabled")
            .filter(|it| it.as_bool() == Some(false) && !is_supplied())
    }

    /// The components whose images an unrendered template names. Nothing else is known of them.
    pub fn from_template(text: &str) -> Option<Install> {
        let runs = |role: &Role| {
            let image = format!("vpa-{}", role.name());
            let mut code = text.lines().filter_map(|line| line.split('#').next());
            code.any(|line| line.contains("image:") && line.contains(&image))
        };
        let components: Vec<_> = Role::ALL
            .into_iter()
            .filter(runs)
            .map(Component::hidden)
            .collect();
        (!components.is_empty()).then_some(Install {
            object: None,
            release: None,
            components,
        })
    }

    pub fn from_release(release: VpaRelease, object: Option<&Object>) -> Install {
        if release.chart == VpaChart::Other {
            let components = Role::ALL
                .into_iter()
                .filter_map(|role| release.component_of_other_chart(role))
                .collect();
            return Install {
                object: object.cloned(),
                release: None,
                components,
            };
        }
        let components = Role::ALL.map(|role| release.component(role)).into();
        Install {
            object: object.cloned(),
            release: Some(release),
            components,
        }
    }

    /// OpenShift's operator reads only the controller named `default`. It adds flags of its own.
    pub fn from_controller(object: &Object) -> Option<Install> {
        let spec = object
            .node
            .get("spec")
            .filter(|_| object.name() == "default")?;
        let stated = spec.get("minReplicas");
        let minimum = stated.map_or(Some("2".into()), |it| {
            it.as_int().map(|count| count.to_string())
        });
        let mut flags = vec![Flag::new("min-replicas", minimum, stated.unwrap_or(spec))];
        flags.extend(
            Flag::from_arguments(
                spec.items_at("deploymentOverrides.updater.container.args")
                    .iter(),
            )
            .0,
        );
        let enabled = spec
            .get("recommendationOnly")
            .map_or(Some(true), |it| it.as_bool().map(|only| !only));
        let updater = Component {
            enabled,
            flags,
            ..Component::hidden(Role::Updater)
        };
        Some(Install {
            object: Some(object.clone()),
            release: None,
            components: vec![updater],
        })
    }

    /// A Deployment that runs one of the three images.
    pub fn from_deployment(object: &Object) -> Option<Install> {
        let workload = (object.kind == Kind::Workload).then(|| Workload::new(object))?;
        let component = workload.containers().find_map(|container| {
            let image = container
                .0
                .get("image")?
                .text()?
                .split('@')
                .next()?
                .rsplit('/')
                .next()?;
            let (name, tag) = image.split_once(':').unwrap_or((image, ""));
            let name = name
                .strip_prefix("vpa-")?
                .trim_end_matches("-amd64")
                .trim_end_matches("-arm64");
            let role = Role::ALL.into_iter().find(|role| role.name() == name)?;
            let (flags, hides_flags) = Flag::from_arguments(
                container
                    .0
                    .items_at("command")
                    .iter()
                    .chain(container.0.items_at("args")),
            );
            Some(Component {
                role,
                version: version_of_tag(tag),
                enabled: Some(true),
                replicas: workload.replicas().cloned(),
                replica_count: workload.replicas().map_or(Some(1), Node::as_int),
                flags,
                hides_flags: hides_flags || object.uncertain,
                elects_by_values: Some(false),
            })
        })?;
        Some(Install {
            object: Some(object.clone()),
            release: None,
            components: vec![component],
        })
    }
}
