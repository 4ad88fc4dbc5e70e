//! Recognizes an install of the VPA, whether a chart, OpenShift's operator or a plain Deployment
//! makes it.

use super::component::{Component, ComponentRole, Flag, version_of_tag};
use super::vpa_chart::{VpaChart, VpaRelease};
use crate::config::Version;
use crate::model::kinds::Kind;
use crate::model::{Object, Workload};
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct Install {
    /// The object that makes the install, such as a HelmRelease, an Application or a Deployment. It
    /// is `None` if a kustomization or a `Chart.yaml` does.
    pub object: Option<Object>,
    /// The release is `None` unless the install uses one of the two known charts. Only those
    /// describe all three components.
    pub release: Option<VpaRelease>,
    pub components: Vec<Component>,
}

impl Install {
    pub fn component(&self, role: ComponentRole) -> Option<&Component> {
        self.components
            .iter()
            .find(|component| component.role == role)
    }

    /// Gives the install as it would be with the same flags on another release of the VPA.
    pub fn on_release(&self, version: Version) -> Install {
        let mut install = self.clone();
        for component in &mut install.components {
            component.version = Some(version.without_patch());
        }
        install
    }

    /// Gives the components that may be running, which are all but those known to be off.
    pub fn running(&self) -> impl Iterator<Item = &Component> {
        self.components
            .iter()
            .filter(|component| component.enabled != Some(false))
    }

    /// Gives the Helm value that turns a component off, unless another install in `all` runs that
    /// component. Another overlay of the same object does not count as another install.
    pub fn switched_off(&self, role: ComponentRole, all: &[&Install]) -> Option<&Node> {
        let name = |install: &Install| {
            install
                .object
                .as_ref()
                .map(|object| object.name().to_string())
        };
        let is_supplied = || {
            all.iter().any(|other| {
                name(other) != name(self) && other.running().any(|component| component.role == role)
            })
        };
        self.release
            .as_ref()?
            .value(role, "enabled")
            .filter(|enabled| enabled.as_bool() == Some(false) && !is_supplied())
    }

    /// Finds the components whose images an unrendered template names. Nothing else is known of
    /// them.
    pub fn from_template(text: &str) -> Option<Install> {
        let runs = |role: &ComponentRole| {
            let image = format!("vpa-{}", role.name());
            let mut code = text.lines().filter_map(|line| line.split('#').next());
            code.any(|line| line.contains("image:") && line.contains(&image))
        };
        let components: Vec<_> = ComponentRole::ALL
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
            let components = ComponentRole::ALL
                .into_iter()
                .filter_map(|role| release.component_of_other_chart(role))
                .collect();
            return Install {
                object: object.cloned(),
                release: None,
                components,
            };
        }
        let components = ComponentRole::ALL
            .map(|role| release.component(role))
            .into();
        Install {
            object: object.cloned(),
            release: Some(release),
            components,
        }
    }

    /// Reads the install from a VerticalPodAutoscalerController. OpenShift's operator reads only
    /// the one named `default`, and adds flags of its own.
    pub fn from_controller(object: &Object) -> Option<Install> {
        let spec = object
            .node
            .get("spec")
            .filter(|_| object.name() == "default")?;
        let stated = spec.get("minReplicas");
        let minimum = stated.map_or(Some("2".into()), |value| {
            value.as_int().map(|count| count.to_string())
        });
        let mut flags = vec![Flag::new("min-replicas", minimum, stated.unwrap_or(spec))];
        let arguments = spec.items_at("deploymentOverrides.updater.container.args");
        let (overrides, _) = Flag::from_arguments(arguments.iter());
        flags.extend(overrides);
        let enabled = spec
            .get("recommendationOnly")
            .map_or(Some(true), |value| value.as_bool().map(|only| !only));
        let updater = Component {
            enabled,
            flags,
            ..Component::hidden(ComponentRole::Updater)
        };
        Some(Install {
            object: Some(object.clone()),
            release: None,
            components: vec![updater],
        })
    }

    /// Reads the install from a workload that runs the image of one of the three components.
    pub fn from_deployment(object: &Object) -> Option<Install> {
        if object.kind != Kind::Workload {
            return None;
        }
        let workload = Workload::new(object);
        let component = workload.containers().find_map(|container| {
            let reference = container.0.get("image")?.text()?;
            let without_digest = reference.split('@').next()?;
            let image = without_digest.rsplit('/').next()?;
            let (name, tag) = image.split_once(':').unwrap_or((image, ""));
            let name = name
                .strip_prefix("vpa-")?
                .trim_end_matches("-amd64")
                .trim_end_matches("-arm64");
            let role = ComponentRole::ALL
                .into_iter()
                .find(|role| role.name() == name)?;
            let command = container.0.items_at("command").iter();
            let arguments = container.0.items_at("args");
            let (flags, hides_flags) = Flag::from_arguments(command.chain(arguments));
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
