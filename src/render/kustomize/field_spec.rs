//! Implements field specs, which are kustomize's way to name a field in every object of a kind.

use compact_str::CompactString;

use crate::model::Object;
use crate::source::Span;
use crate::yaml::Node;

/// The path of a field, with the objects that have it. An empty group, version or kind matches any
/// object.
#[derive(Clone, Default, PartialEq)]
pub struct FieldSpec {
    group: CompactString,
    version: CompactString,
    kind: CompactString,
    pub path: String,
    creates: bool,
}

/// Gives the specs that `configurations` files list under `key`, without repeats.
pub fn configured(configurations: &[Node], key: &str) -> Vec<FieldSpec> {
    let mut specs = Vec::new();
    for spec in configurations
        .iter()
        .flat_map(|configuration| FieldSpec::list(configuration, key))
    {
        if !specs.contains(&spec) {
            specs.push(spec);
        }
    }
    specs
}

impl FieldSpec {
    pub fn new(kind: &str, path: impl Into<String>, creates: bool) -> FieldSpec {
        FieldSpec {
            kind: kind.into(),
            path: path.into(),
            creates,
            ..FieldSpec::default()
        }
    }

    pub fn read(node: &Node) -> FieldSpec {
        let text = |key| node.str_at(key).unwrap_or_default();
        let spec = FieldSpec::new(text("kind"), text("path"), node.is_true_at("create"));
        FieldSpec {
            group: text("group").into(),
            version: text("version").into(),
            ..spec
        }
    }

    pub fn list(parent: &Node, key: &str) -> Vec<FieldSpec> {
        parent.items_at(key).iter().map(FieldSpec::read).collect()
    }

    pub fn matches(&self, object: &Object) -> bool {
        let agrees = |wanted: &str, actual: fn(&Object) -> &str| {
            wanted.is_empty() || wanted == actual(object)
        };
        agrees(&self.kind, Object::kind_name)
            && agrees(&self.group, Object::group)
            && agrees(&self.version, Object::version)
    }

    /// Calls `change` on the field, if the spec matches `object`. Where the path crosses a list, it
    /// is followed into each item. A field that has to be created reaches `change` as null.
    pub fn edit(&self, object: &mut Object, cause: Span, change: &mut impl FnMut(&mut Node)) {
        if self.matches(object) {
            let path = self.path.replace("\\/", "\0");
            let keys: Vec<String> = path
                .split('/')
                .filter(|key| !key.is_empty())
                .map(|key| key.replace('\0', "/"))
                .collect();
            self.descend(&mut object.node, &keys, cause, change);
        }
    }

    fn descend(
        &self,
        node: &mut Node,
        keys: &[String],
        cause: Span,
        change: &mut impl FnMut(&mut Node),
    ) {
        let Some((key, rest)) = keys.split_first() else {
            return change(node);
        };
        if node.is_list() {
            for item in node.children_mut() {
                self.descend(item, keys, cause, change);
            }
            return;
        }
        let name = key.trim_end_matches("[]");
        if node.get(name).is_none() {
            if !self.creates || name != key || keys.len() > MAX_CREATED_LEVELS {
                return;
            }
            let created = if rest.is_empty() {
                Node::derived(Default::default(), cause)
            } else {
                Node::empty_map(cause)
            };
            node.set(created.under(name));
        }
        if let Some(child) = node.entry_mut(name) {
            self.descend(child, rest, cause, change);
        }
    }
}

/// The longest path whose missing fields are created. This keeps a made-up path from nesting an
/// object without bound.
pub const MAX_CREATED_LEVELS: usize = 64;
