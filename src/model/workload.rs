//! Reads the fields of a workload: a controller, such as a Deployment, and the pods that it makes.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::object::Object;
use super::quantity::Quantity;
use super::selector::Selector;
use crate::model::autoscalers::Resource;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub object: &'a Object,
    /// The pod template. It is `None` for an operator's own kind, and for a Rollout whose
    /// `workloadRef` names an object that is not in the input.
    pub template: Option<&'a Node>,
    /// The path of the replica count. It is `spec.replicas`, or the field that the scale
    /// subresource of the kind's CRD names.
    pub replicas_path: &'a str,
}

#[derive(Clone, Copy)]
pub struct Container<'a>(pub &'a Node);

impl<'a> Workload<'a> {
    pub fn new(object: &'a Object) -> Self {
        let template = match object.kind_name() {
            "CronJob" => object.node.at("spec.jobTemplate.spec.template"),
            _ => object.node.at("spec.template"),
        };
        let template =
            template.filter(|template| template.at("spec.containers").is_some_and(Node::is_list));
        Self {
            object,
            template,
            replicas_path: "spec.replicas",
        }
    }

    pub fn kind(&self) -> &'a str {
        self.object.kind_name()
    }

    /// Names the workload for a message, such as `Deployment shop/web`.
    pub fn describe(&self) -> String {
        self.object.describe()
    }

    pub fn is_job(&self) -> bool {
        matches!(self.kind(), "Job" | "CronJob")
    }

    pub fn has_replicas(&self) -> bool {
        !self.is_job() && self.kind() != "DaemonSet"
    }

    pub fn replicas(&self) -> Option<&'a Node> {
        self.object.node.at(self.replicas_path)
    }

    /// Gives a field of the pod's `spec`.
    pub fn pod_field(&self, path: &str) -> Option<&'a Node> {
        self.template?.get("spec")?.at(path)
    }

    fn containers_under(
        &self,
        field: &str,
    ) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.pod_field(field)
            .map_or(&[][..], Node::items)
            .iter()
            .map(Container)
    }

    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.containers_under("containers")
    }

    pub fn init_containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.containers_under("initContainers")
    }

    /// Gives the containers that run for the pod's whole life, which includes native sidecars.
    pub fn running_containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.containers()
            .chain(self.init_containers().filter(Container::is_sidecar))
    }

    /// Tells whether the pod template is known, and so is the name of every container in it.
    pub fn names_all_containers(&self) -> bool {
        self.template.is_some()
            && self
                .containers()
                .chain(self.init_containers())
                .all(|container| container.name().is_some())
    }

    pub fn pod_labels(&self) -> Option<&'a Node> {
        self.template?.at("metadata.labels")
    }

    /// Gives the selector by which the VPA finds the pods.
    pub fn selector(&self) -> Option<Selector<'a>> {
        match self.kind() {
            "CronJob" => Selector::from_map(self.pod_labels()?),
            "ReplicationController" => {
                Selector::from_map(self.object.node.at("spec.selector").or(self.pod_labels())?)
            }
            _ => Selector::from_spec(self.object.node.at("spec.selector")?),
        }
    }

    /// Gives the names of the claims that every pod mounts. A StatefulSet's claim template replaces
    /// a volume of the same name, so such a volume is left out.
    pub fn mounted_claims(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let workload = *self;
        let names = LazyCell::new(move || {
            let containers = workload.containers().chain(workload.init_containers());
            let mounts = containers.flat_map(|container| {
                container
                    .0
                    .items_at("volumeMounts")
                    .iter()
                    .chain(container.0.items_at("volumeDevices"))
            });
            let templates = workload
                .object
                .node
                .items_at("spec.volumeClaimTemplates")
                .iter();
            let mounted: FxHashSet<_> = mounts.map(|mount| mount.str_at("name")).collect();
            let template_names: FxHashSet<_> = templates
                .map(|template| template.str_at("metadata.name"))
                .collect();
            (mounted, template_names)
        });
        let is_shared = move |volume: &&Node| {
            let name = volume.str_at("name");
            let (mounted, templates) = &*names;
            mounted.contains(&name) && !templates.contains(&name) && !templates.contains(&None)
        };
        let volumes = self
            .pod_field("volumes")
            .map_or(&[][..], Node::items)
            .iter();
        let claims = volumes.filter(|volume| volume.get("persistentVolumeClaim").is_some());
        claims
            .filter(is_shared)
            .filter_map(|volume| volume.at("persistentVolumeClaim.claimName"))
    }

    /// Gives the name of the Deployment from which a Rollout takes its pod template.
    pub fn referenced_deployment(&self) -> Option<&'a Node> {
        let reference = self.object.node.at("spec.workloadRef")?;
        reference
            .get("name")
            .filter(|_| reference.str_at("kind") == Some("Deployment"))
    }
}

impl<'a> Container<'a> {
    pub fn name_node(&self) -> &'a Node {
        self.0.get("name").unwrap_or(self.0)
    }

    pub fn name(&self) -> Option<&'a str> {
        self.name_node().as_str()
    }

    /// Gives the container's name for a message. If the name is a placeholder, this is its text.
    pub fn title(&self) -> &'a str {
        self.name_node().text().unwrap_or("?")
    }

    /// Tells whether an init container keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.0.str_at("restartPolicy") == Some("Always")
    }

    pub fn limit(&self, resource: Resource) -> Option<&'a Node> {
        self.0.at("resources.limits")?.get(resource.name())
    }

    /// Gives the container's request, which defaults to its limit.
    pub fn request(&self, resource: Resource) -> Option<&'a Node> {
        self.0
            .at("resources.requests")
            .and_then(|requests| requests.get(resource.name()))
            .or(self.limit(resource))
    }

    /// Gives the request and the limit in thousandths, if both are known and positive.
    pub fn request_and_limit(&self, resource: Resource) -> Option<(i128, i128)> {
        let millis = |node| Quantity::of(node)?.millis().filter(|&millis| millis > 0);
        Some((
            millis(self.request(resource)?)?,
            millis(self.limit(resource)?)?,
        ))
    }
}
