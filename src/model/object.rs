//! A document that kubectl would send, with what rendering did to it.

use compact_str::CompactString;
use thin_vec::ThinVec;

use crate::finding::ResourceId;
use crate::model::kinds::{Kind, KnownKind, group_of, misspelt_kind, validated_kinds};
use crate::source::Span;
use crate::yaml::{Key, Node};

#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    pub kind: Kind,
    /// kubectl checks the items of a `List` itself, more strictly than the server does.
    pub in_list: bool,
    /// Something that could not be rendered may change it.
    pub uncertain: bool,
    /// The kustomization that lists it also lists a file that is not there.
    pub beside_missing_file: bool,
    /// A chart rendered it. One template can render many objects, so its place does not tell it from others.
    pub is_from_chart: bool,
    /// A generator of kustomize made it.
    pub is_generated: bool,
    /// It lacks the parts that few rules read.
    pub is_abridged: bool,
    /// The keys that patches removed, each with the text that did so.
    pub removals: ThinVec<(Key, Span)>,
    /// Oldest first.
    pub former_ids: ThinVec<FormerId>,
    /// kro's `includeWhen`; objects with different conditions may never meet.
    pub condition: Option<Box<str>>,
}

/// What an object was called before a step of kustomize.
#[derive(Clone, Debug)]
pub struct FormerId {
    pub name: CompactString,
    pub namespace: Option<CompactString>,
    pub changed_at: Span,
}

const CLUSTER_SCOPED: [&str; 20] = [
    "APIService",
    "CSIDriver",
    "CertificateSigningRequest",
    "CustomResourceDefinition",
    "FlowSchema",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "ClusterRole",
    "ClusterRoleBinding",
];

impl Object {
    pub fn new(node: Node) -> Self {
        let mut object = Self {
            node,
            kind: Kind::Other,
            in_list: false,
            uncertain: false,
            beside_missing_file: false,
            is_from_chart: false,
            is_generated: false,
            is_abridged: false,
            removals: ThinVec::new(),
            former_ids: ThinVec::new(),
            condition: None,
        };
        object.identify();
        object
    }

    /// Adds a document's objects: itself, or the items of a list. A list inside a list is added too,
    /// before its own items.
    pub fn expand(root: &Node, objects: &mut Vec<Object>) {
        let Some((kind, items)) = list_items(root) else {
            return objects.push(Object::new(root.clone()));
        };
        let item_kind = kind
            .as_str()
            .and_then(|name| name.strip_suffix("List"))
            .filter(|name| !name.is_empty());
        let first = objects.len();
        for mut item in items.children().iter().cloned() {
            if let (Some(name), Some(api_version)) = (item_kind, root.get("apiVersion"))
                && item.is_blank_at("kind")
                && item.is_blank_at("apiVersion")
            {
                item.set(api_version.clone());
                item.set(Node::string(name, kind.span).under("kind"));
            }
            objects.extend(list_items(&item).map(|_| Object::new(item.clone())));
            Object::expand(&item, objects);
        }
        objects[first..]
            .iter_mut()
            .for_each(|object| object.in_list = true);
    }

    /// To be called again after `apiVersion` or `kind` may have changed.
    pub fn identify(&mut self) {
        self.kind = Kind::of(self.api_version(), self.kind_name());
        // Under an unknown group, a known name might be any vendor's.
        if self.node.get("apiVersion").is_some_and(|it| it.unknown) && self.group().is_empty() {
            self.kind = Kind::Other;
        }
    }

    /// The validated kind that the object was probably meant to be, where its `kind` or `apiVersion` is
    /// not the one to write.
    pub fn near_miss(&self) -> Option<&'static KnownKind> {
        let (api_version, kind) = (self.api_version(), self.kind_name());
        if self.kind != Kind::Other {
            let is_meant = |it: &&KnownKind| it.kind == self.kind && it.name == kind;
            return validated_kinds()
                .find(is_meant)
                .filter(|it| it.api_version != api_version);
        }
        let is_unknown = |key| self.node.get(key).is_some_and(|it| it.unknown);
        let has_body = || {
            ["metadata", "spec"]
                .iter()
                .any(|key| self.node.get(key).is_some_and(|it| !it.is_list()))
        };
        misspelt_kind(api_version, kind)
            .filter(|_| has_body() && !is_unknown("kind") && !is_unknown("apiVersion"))
    }

    /// Whether this is a list among the items of another list, which kubectl refuses and kustomize unpacks.
    pub fn is_nested_list(&self) -> bool {
        self.in_list && list_items(&self.node).is_some()
    }

    fn top_text(&self, key: Key) -> &str {
        self.node
            .field(key)
            .and_then(Node::text)
            .unwrap_or_default()
    }

    fn metadata_text(&self, key: Key) -> &str {
        self.node
            .field(Key::METADATA)
            .and_then(|metadata| metadata.field(key)?.text())
            .unwrap_or_default()
    }

    pub fn api_version(&self) -> &str {
        self.top_text(Key::API_VERSION)
    }

    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    pub fn version(&self) -> &str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    pub fn kind_name(&self) -> &str {
        self.top_text(Key::KIND)
    }

    /// The kind as people say it.
    pub fn short_kind_name(&self) -> &str {
        match self.kind {
            Kind::Vpa => "VPA",
            Kind::Hpa => "HPA",
            _ => self.kind_name(),
        }
    }

    pub fn name(&self) -> &str {
        self.metadata_text(Key::NAME)
    }

    /// Every name and namespace that it has had, ending with the current ones.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = (&str, Option<&str>)> {
        let former = self
            .former_ids
            .iter()
            .map(|it| (it.name.as_str(), it.namespace.as_deref()));
        former.chain([(self.name(), self.namespace())])
    }

    /// To be called before a step that may change the name or the namespace.
    pub fn remember_id(&mut self, changed_at: Span) {
        let former = FormerId {
            name: self.name().into(),
            namespace: self.namespace().map(Into::into),
            changed_at,
        };
        self.former_ids.push(former);
    }

    pub fn original_name(&self) -> &str {
        self.former_ids
            .first()
            .map_or(self.name(), |former| &former.name)
    }

    pub fn namespace(&self) -> Option<&str> {
        Some(self.metadata_text(Key::NAMESPACE)).filter(|namespace| !namespace.is_empty())
    }

    /// Where it is written, which the copies in several overlays share.
    pub fn origin(&self) -> Span {
        self.node.span
    }

    /// The name's text, or else the start of the object.
    pub fn name_node(&self) -> &Node {
        self.node.at("metadata.name").unwrap_or(&self.node)
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.node.at("metadata.annotations")?.get(key)
    }

    /// It says what it is, and it is not an instruction to kustomize.
    pub fn is_manifest(&self) -> bool {
        let api_version = self.api_version();
        let is_instruction =
            api_version == "builtin" || api_version.starts_with("kustomize.config.k8s.io/");
        !api_version.is_empty() && !self.kind_name().is_empty() && !is_instruction
    }

    /// Whether `kinds` lists it, as `Kind` or `apiVersion/Kind`.
    pub fn is_among(&self, kinds: &[String]) -> bool {
        kinds.iter().any(|it| match it.rsplit_once('/') {
            Some(pair) => pair == (self.api_version(), self.kind_name()),
            None => it == self.kind_name(),
        })
    }

    pub fn is_cluster_scoped(&self) -> bool {
        CLUSTER_SCOPED.contains(&self.kind_name())
    }

    /// `shop/web`, or `web`
    pub fn qualified_name(&self) -> String {
        self.qualify(self.name())
    }

    /// `Deployment shop/web`
    pub fn describe(&self) -> String {
        format!("{} {}", self.kind_name(), self.qualified_name())
    }

    /// Another name in this object's namespace.
    pub fn qualify(&self, name: &str) -> String {
        self.namespace()
            .map_or(name.into(), |namespace| format!("{namespace}/{name}"))
    }

    pub fn id(&self) -> ResourceId {
        ResourceId {
            api_version: self.api_version().into(),
            kind: self.kind_name().into(),
            namespace: self.namespace().unwrap_or_default().into(),
            name: self.name().into(),
        }
    }
}

/// The `kind` and the `items` of a `List` or a typed list.
fn list_items(root: &Node) -> Option<(&Node, &Node)> {
    let kind = root
        .get("kind")
        .filter(|kind| kind.as_str().is_some_and(|name| name.ends_with("List")))?;
    Some((
        kind,
        root.entry("items")
            .filter(|it| it.is_list() || it.is_null())?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_misses() {
        let meant = |api_version, kind| {
            let text = format!("{{apiVersion: {api_version}, kind: {kind}, spec: {{}}}}");
            Object::new(crate::yaml::node(&text))
                .near_miss()
                .map(|it| it.name)
        };
        assert_eq!(meant("keda.sh/v1alpha1", "Scaledjob"), Some("ScaledJob"));
        assert_eq!(
            meant("autoscaling.k8s.io/v1", "VPA"),
            Some("VerticalPodAutoscaler")
        );
        assert_eq!(meant("http.keda.sh/v1alpha1", "HTTPScaledObject"), None);
        assert_eq!(meant("autoscaling/v1", "Scale"), None);
    }
}
