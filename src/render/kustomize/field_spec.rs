//! Implements field specs, which are kustomize's way to name a field in every object of a kind.

use compact_str::CompactString;

use super::BuildError;
use crate::model::Object;
use crate::source::Span;
use crate::yaml::{Node, Value};

/// The longest path whose missing fields are created. This keeps a made-up path from nesting an
/// object without bound.
pub const MAX_CREATED_LEVELS: usize = 64;

/// The path of a field, with the objects that have it. An empty group, version or kind matches any
/// object.
#[derive(Clone, Default)]
pub struct FieldSpec {
    group: CompactString,
    version: CompactString,
    pub kind: CompactString,
    pub path: String,
    keys: Vec<CompactString>,
    creates: bool,
    /// The place where the user wrote the path. The specs that kustomize has built in have none.
    written_at: Option<Span>,
}

/// What a step expects to find in a field.
#[derive(Clone, Copy)]
pub enum Holds {
    Scalar,
    Map,
}

impl FieldSpec {
    /// Makes a spec for `kind`, which is written as `Job`, as `batch/Job` or as `/v1/Service`.
    pub fn new(kind: &str, path: impl Into<String>) -> FieldSpec {
        let (api, kind) = kind.rsplit_once('/').unwrap_or(("", kind));
        let (group, version) = api.split_once('/').unwrap_or((api, ""));
        let path: String = path.into();
        let keys = path
            .replace("\\/", "\0")
            .split('/')
            .filter(|key| !key.is_empty())
            .map(|key| key.replace('\0', "/").into())
            .collect();
        FieldSpec {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            path,
            keys,
            ..FieldSpec::default()
        }
    }

    /// Gives the same spec, but one that creates the field where it is missing.
    pub fn creating(self) -> FieldSpec {
        FieldSpec {
            creates: true,
            ..self
        }
    }

    pub fn read(node: &Node) -> FieldSpec {
        let text = |key| node.str_at(key).unwrap_or_default();
        FieldSpec {
            group: text("group").into(),
            version: text("version").into(),
            kind: text("kind").into(),
            creates: node.is_true_at("create"),
            written_at: Some(node.get("path").unwrap_or(node).head()),
            ..FieldSpec::new("", text("path"))
        }
    }

    pub fn list(parent: &Node, key: &str) -> Vec<FieldSpec> {
        parent.items_at(key).iter().map(FieldSpec::read).collect()
    }

    pub fn matches(&self, object: &Object) -> bool {
        self.matches_as(object, object.kind_name())
    }

    /// Tells whether the spec would match `object` if its kind were `kind`.
    pub fn matches_as(&self, object: &Object, kind: &str) -> bool {
        (self.kind.is_empty() || self.kind == kind)
            && (self.group.is_empty() || self.group == object.group())
            && (self.version.is_empty() || self.version == object.version())
    }

    /// Tells whether this spec names the field of `other` in all the objects that `other` matches.
    /// kustomize takes two such specs for the same one, and keeps only one of them.
    pub fn covers(&self, other: &FieldSpec) -> bool {
        let covers = |own: &str, others: &str| own.is_empty() || own == others;
        self.path == other.path
            && covers(&self.kind, &other.kind)
            && covers(&self.group, &other.group)
            && covers(&self.version, &other.version)
    }

    /// Gives the error if this spec covers `other`, but only one of them creates the field.
    pub fn conflict_with(&self, other: &FieldSpec) -> Option<BuildError> {
        if self.creates == other.creates || !self.covers(other) {
            return None;
        }
        Some(BuildError::invalid(
            self.written_at.or(other.written_at)?,
            "another field spec, perhaps a built-in one, has this path with the opposite `create`",
            "change `create`, or narrow the spec to a `kind` that the other does not cover",
        ))
    }

    /// Calls `change` on the field, if the spec matches `object`. Where the path crosses a list, it
    /// is followed into each item. A field that has to be created reaches `change` as null. The
    /// text at `cause` asks for the change, and is blamed if a value has the wrong type for it.
    pub fn edit(
        &self,
        object: &mut Object,
        cause: Span,
        holds: Holds,
        change: &mut impl FnMut(&mut Node),
    ) -> Option<BuildError> {
        if !self.matches(object) || self.keys.is_empty() {
            return None;
        }
        let change_if_it_fits = &mut |field: &mut Node| {
            let fits = match holds {
                Holds::Scalar => !field.is_collection(),
                Holds::Map => field.is_map() || field.is_null() || field.unknown,
            };
            if fits {
                change(field);
            }
            fits
        };
        if self.descend(&mut object.node, &self.keys, cause, change_if_it_fits) || object.uncertain
        {
            return None;
        }
        Some(BuildError::misfit(
            cause,
            format!("this does not fit `{}` of {}", self.path, object.describe()),
            "check the type of each value on that path",
        ))
    }

    /// Gives false if some value on the path has the wrong type.
    fn descend(
        &self,
        node: &mut Node,
        keys: &[CompactString],
        cause: Span,
        change: &mut impl FnMut(&mut Node) -> bool,
    ) -> bool {
        let Some((key, rest)) = keys.split_first() else {
            return change(node);
        };
        if node.is_list() {
            let mut items = node.children_mut().iter_mut();
            return items.all(|item| self.descend(item, keys, cause, change));
        }
        if !node.is_map() {
            return node.unknown || node.is_null();
        }
        let name = key.trim_end_matches("[]");
        if node.get(name).is_none() {
            if !self.creates || name != key.as_str() || keys.len() > MAX_CREATED_LEVELS {
                return true;
            }
            let created = if rest.is_empty() {
                Node::derived(Value::Null, cause)
            } else {
                Node::empty_map(cause)
            };
            node.set(created.under(name));
        }
        node.entry_mut(name)
            .is_none_or(|child| self.descend(child, rest, cause, change))
    }

    /// Gives a copy of `root` in which the field is replaced by what `change` gives for it, or
    /// `None` if nothing is replaced. It creates no field, and does not look at the object's kind.
    pub fn rewrite(
        &self,
        root: &Node,
        change: &mut impl FnMut(&Node) -> Option<Node>,
    ) -> Option<Node> {
        rewrite_below(root, &self.keys, change)
    }
}

fn rewrite_below(
    node: &Node,
    keys: &[CompactString],
    change: &mut impl FnMut(&Node) -> Option<Node>,
) -> Option<Node> {
    let Some((key, rest)) = keys.split_first() else {
        return change(node);
    };
    if node.is_list() {
        return rewrite_children(node, |item| rewrite_below(item, keys, change));
    }
    let field = node.entry(key.trim_end_matches("[]"))?;
    let changed = rewrite_below(field, rest, change)?;
    let mut copy = node.clone();
    copy.set(in_place_of(field, changed));
    Some(copy)
}

/// Gives a copy of `node` in which each child is replaced by what `change` gives for it, or `None`
/// if no child is replaced.
pub fn rewrite_children(
    node: &Node,
    mut change: impl FnMut(&Node) -> Option<Node>,
) -> Option<Node> {
    let mut copy = None;
    for (index, child) in node.children().iter().enumerate() {
        if let Some(changed) = change(child) {
            copy.get_or_insert_with(|| node.clone()).children_mut()[index] =
                in_place_of(child, changed);
        }
    }
    copy
}

/// Gives `new` under the key of `old`.
pub fn in_place_of(old: &Node, new: Node) -> Node {
    Node {
        key: old.key,
        key_span: old.key_span,
        ..new
    }
}
