//! Defines `Object`: a document that kubectl would send, with a record of what rendering did to it.

use std::sync::Arc;

use compact_str::CompactString;
use thin_vec::ThinVec;

use crate::finding::ResourceId;
use crate::model::kinds::{
    Kind, KnownKind, group_of, is_cluster_scoped, misspelt_kind, validated_kinds,
};
use crate::source::Span;
use crate::yaml::{MapKey, Node};

#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    pub kind: Kind,
    /// The object is an item of a `List`. kubectl checks such items itself, more strictly than the
    /// server does.
    pub in_list: bool,
    /// Something that could not be rendered may change the object.
    pub uncertain: bool,
    /// The kustomization that lists the object also lists a file that does not exist.
    pub beside_missing_file: bool,
    /// A chart rendered the object. One template can render many objects, so its place in the
    /// template does not tell it from the others.
    pub is_from_chart: bool,
    /// A generator of kustomize made the object.
    pub is_generated: bool,
    /// kustomize ends the object's name in a hash of its content.
    pub needs_hash: bool,
    /// A JSON patch has made kustomize write the object anew, without the quotes of its source.
    pub is_reformatted: bool,
    /// The definitions of the kustomize `vars` that take their value from the object.
    pub vars: ThinVec<Span>,
    /// The parts that few rules read have been dropped to save memory. `Store::whole` gives the
    /// object with them.
    pub is_abridged: bool,
    /// The keys that patches removed, each with the place of the text that removed it.
    pub removals: ThinVec<(MapKey, Span)>,
    /// The names and namespaces that the object had before, with the oldest first.
    pub former_ids: ThinVec<FormerId>,
    /// The object's `includeWhen` condition in kro. Objects with different conditions may never
    /// exist at the same time.
    pub condition: Option<Box<str>>,
}

/// The kind, name and namespace that an object had before a step of kustomize.
#[derive(Clone, Debug)]
pub struct FormerId {
    pub kind: CompactString,
    pub name: CompactString,
    pub namespace: Option<CompactString>,
    pub changed_at: Span,
    /// What the step added to the name, if it is a `namePrefix` or a `nameSuffix`.
    pub affix: Option<Affix>,
}

#[derive(Clone, Debug)]
pub enum Affix {
    Prefix(Arc<str>),
    Suffix(Arc<str>),
}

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
            needs_hash: false,
            is_reformatted: false,
            vars: ThinVec::new(),
            is_abridged: false,
            removals: ThinVec::new(),
            former_ids: ThinVec::new(),
            condition: None,
        };
        object.identify();
        object
    }

    /// Adds the objects of a document to `objects`. That is the document itself or, if it is a
    /// list, its items. A list inside a list is added too, before its own items.
    pub fn expand(root: &Node, objects: &mut Vec<Object>) {
        let Some((kind, items)) = list_items(root) else {
            objects.push(Object::new(root.clone()));
            return;
        };
        let item_kind = kind
            .as_str()
            .and_then(|name| name.strip_suffix("List"))
            .filter(|name| !name.is_empty());
        let first = objects.len();
        for mut item in items.children().iter().cloned() {
            if let Some(name) = item_kind
                && let Some(api_version) = root.get("apiVersion")
                && item.is_blank_at("kind")
                && item.is_blank_at("apiVersion")
            {
                item.set(api_version.clone());
                item.set(Node::string(name, kind.span).under("kind"));
            }
            if list_items(&item).is_some() {
                objects.push(Object::new(item.clone()));
            }
            Object::expand(&item, objects);
        }
        for object in &mut objects[first..] {
            object.in_list = true;
        }
    }

    /// Works out the `kind` field from the object's text. Call this again whenever `apiVersion` or
    /// `kind` may have changed.
    pub fn identify(&mut self) {
        self.kind = Kind::of(self.api_version(), self.kind_name());
        // If a placeholder hides the group, a kind with a known name might belong to any vendor.
        if self
            .node
            .get("apiVersion")
            .is_some_and(|api_version| api_version.unknown)
            && self.group().is_empty()
        {
            self.kind = Kind::Other;
        }
    }

    /// Gives the validated kind that the object was probably meant to be, if its `kind` or
    /// `apiVersion` is not written as that kind requires.
    pub fn near_miss(&self) -> Option<&'static KnownKind> {
        let api_version = self.api_version();
        let kind = self.kind_name();
        if self.kind != Kind::Other {
            let is_meant = |known: &&KnownKind| known.kind == self.kind && known.name == kind;
            return validated_kinds()
                .find(is_meant)
                .filter(|known| known.api_version != api_version);
        }
        let is_unknown = |key| self.node.get(key).is_some_and(|value| value.unknown);
        let has_body = || {
            ["metadata", "spec"]
                .iter()
                .any(|key| self.node.get(key).is_some_and(|value| !value.is_list()))
        };
        misspelt_kind(api_version, kind)
            .filter(|_| has_body() && !is_unknown("kind") && !is_unknown("apiVersion"))
    }

    /// Tells whether the object is a list among the items of another list. kubectl refuses such a
    /// list, and kustomize unpacks it.
    pub fn is_nested_list(&self) -> bool {
        self.in_list && list_items(&self.node).is_some()
    }

    fn top_level_text(&self, key: MapKey) -> &str {
        self.node
            .field(key)
            .and_then(Node::text)
            .unwrap_or_default()
    }

    fn metadata_text(&self, key: MapKey) -> &str {
        self.node
            .field(MapKey::METADATA)
            .and_then(|metadata| metadata.field(key)?.text())
            .unwrap_or_default()
    }

    pub fn api_version(&self) -> &str {
        self.top_level_text(MapKey::API_VERSION)
    }

    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    pub fn version(&self) -> &str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    pub fn kind_name(&self) -> &str {
        self.top_level_text(MapKey::KIND)
    }

    /// Gives the kind as people say it, such as `VPA`.
    pub fn short_kind_name(&self) -> &str {
        match self.kind {
            Kind::Vpa => "VPA",
            Kind::Hpa => "HPA",
            _ => self.kind_name(),
        }
    }

    pub fn name(&self) -> &str {
        self.metadata_text(MapKey::NAME)
    }

    /// Gives every name and namespace that the object has had, ending with the current ones.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = (&str, Option<&str>)> {
        let former = self
            .former_ids
            .iter()
            .map(|id| (id.name.as_str(), id.namespace.as_deref()));
        former.chain([(self.name(), self.namespace())])
    }

    /// Records the current kind, name and namespace. Call this before a step that may change them.
    pub fn remember_id(&mut self, changed_at: Span, affix: Option<Affix>) {
        let former = FormerId {
            kind: self.kind_name().into(),
            name: self.name().into(),
            namespace: self.namespace().map(Into::into),
            changed_at,
            affix,
        };
        self.former_ids.push(former);
    }

    pub fn original_name(&self) -> &str {
        self.former_ids
            .first()
            .map_or(self.name(), |former| &former.name)
    }

    pub fn namespace(&self) -> Option<&str> {
        Some(self.metadata_text(MapKey::NAMESPACE)).filter(|namespace| !namespace.is_empty())
    }

    /// Gives the place where the object is written. Its copies in several overlays share that
    /// place.
    pub fn origin(&self) -> Span {
        self.node.span
    }

    /// Gives the node of `metadata.name`, or the whole object if it has no name.
    pub fn name_node(&self) -> &Node {
        self.node.at("metadata.name").unwrap_or(&self.node)
    }

    /// Gives the entry of `ownerReferences` that names the object's controller.
    pub fn controller(&self) -> Option<&Node> {
        let owners = self.node.items_at("metadata.ownerReferences");
        owners.iter().find(|owner| owner.is_true_at("controller"))
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.node.at("metadata.annotations")?.get(key)
    }

    /// Tells whether the document has an `apiVersion` and a `kind`, and is not an instruction to
    /// kustomize.
    pub fn is_manifest(&self) -> bool {
        let api_version = self.api_version();
        let is_instruction =
            api_version == "builtin" || api_version.starts_with("kustomize.config.k8s.io/");
        !api_version.is_empty() && !self.kind_name().is_empty() && !is_instruction
    }

    /// Tells whether `kinds` lists the object's kind, either as `Kind` or as `apiVersion/Kind`.
    pub fn is_among(&self, kinds: &[String]) -> bool {
        kinds.iter().any(|listed| match listed.rsplit_once('/') {
            Some(pair) => pair == (self.api_version(), self.kind_name()),
            None => listed == self.kind_name(),
        })
    }

    /// Tells whether the object is of a built-in kind that has no namespace.
    pub fn is_cluster_scoped(&self) -> bool {
        is_cluster_scoped(self.group(), self.kind_name())
    }

    /// Gives a name such as `shop/web`, or `web` if the object has no namespace.
    pub fn qualified_name(&self) -> String {
        self.qualify(self.name())
    }

    /// Names the object for a message, such as `Deployment shop/web`.
    pub fn describe(&self) -> String {
        format!("{} {}", self.kind_name(), self.qualified_name())
    }

    /// Puts this object's namespace, if it has one, before the name of another object.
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

/// Gives the `kind` and the `items` of a `List`, or of a typed list such as a `PodList`.
fn list_items(root: &Node) -> Option<(&Node, &Node)> {
    let kind = root
        .get("kind")
        .filter(|kind| kind.as_str().is_some_and(|name| name.ends_with("List")))?;
    let items = root
        .entry("items")
        .filter(|items| items.is_list() || items.is_null())?;
    Some((kind, items))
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
                .map(|known| known.name)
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
