//! Applies a strategic-merge patch as kustomize does.

use rustc_hash::FxHashMap;

use super::BuildError;
use super::keyed_list::{self, DIRECTIVE, directive};
use super::merge_keys::{has_schema, merge_keys};
use super::scalars::Quotes;
use crate::yaml::{MapKey, Node, Value};

/// Gives `base` with `patch` merged into it, or `None` if the patch deletes the value. Lists are
/// merged item by item only `with_keys`, or inside an object of a built-in kind.
pub fn merged(base: Option<&Node>, patch: &Node, with_keys: bool) -> Option<Node> {
    Merger::new(None).value(base, patch, with_keys)
}

/// Merges one patch into one object.
pub struct Merger {
    /// This is `None` if a scalar of the patch is taken as it is.
    quotes: Option<Quotes>,
    /// The first thing in the patch that kustomize would refuse. The merge goes on regardless.
    pub error: Option<BuildError>,
}

impl Merger {
    pub fn new(quotes: Option<Quotes>) -> Merger {
        Merger {
            quotes,
            error: None,
        }
    }

    /// Gives `base` with `patch` merged into it, or `None` if the patch deletes the value. A map
    /// that is merged into keeps its place in the source.
    pub fn value(&mut self, base: Option<&Node>, patch: &Node, with_keys: bool) -> Option<Node> {
        let base = base.filter(|base| self.has_type_of(base, patch));
        match (&patch.value, base) {
            (Value::Null, _) => None,
            (Value::Map(_), Some(base)) if base.unknown && directive(patch) != Some("delete") => {
                Some(base.clone())
            }
            (Value::Map(_), _) => self.map(base, Some(patch), with_keys),
            (Value::List(_), _) | (_, None) => Some(patch.clone()),
            (_, Some(base)) => Some(match self.quotes {
                Some(quotes) => quotes.overwrite(base, patch),
                None => patch.clone(),
            }),
        }
    }

    /// Tells whether `patch` can be merged into `base`. kustomize cannot change a map, a list or a
    /// scalar into one of the other two.
    fn has_type_of(&mut self, base: &Node, patch: &Node) -> bool {
        if base.is_null() || patch.is_null() {
            return false;
        }
        let is_alike = base.is_map() == patch.is_map() && base.is_list() == patch.is_list();
        if is_alike || base.unknown || patch.unknown {
            return true;
        }
        self.error.get_or_insert_with(|| {
            let types = (patch.type_name(), base.type_name());
            BuildError::misfit(
                patch.head(),
                format!(
                    "this is {}, but the value that it patches is {}",
                    types.0, types.1
                ),
                "write the same type, or replace the value with a JSON patch",
            )
        });
        false
    }

    fn map(&mut self, base: Option<&Node>, patch: Option<&Node>, with_keys: bool) -> Option<Node> {
        let kept = match patch.and_then(|patch| self.checked_directive(patch)) {
            Some("delete") => return None,
            Some("replace") => None,
            _ => base,
        };
        let place = kept.or(patch)?;
        let with_keys = with_keys || has_schema(place);
        let changes = patch.map_or(&[][..], Node::children);
        let mut unused: FxHashMap<MapKey, &Node> = changes
            .iter()
            .filter(|change| change.key != DIRECTIVE)
            .map(|change| (change.key, change))
            .collect();
        let mut entries = Vec::new();
        let keys_of = |field: &Node| merge_keys(place, &field.key).filter(|_| with_keys);
        for entry in kept.map_or(&[][..], Node::children) {
            entries.extend(match (unused.remove(&entry.key), keys_of(entry)) {
                (Some(change), keys) => self.field(Some(entry), change, keys, with_keys),
                (None, keys) if with_keys => self.unpatched(entry, keys),
                (None, _) => Some(entry.clone()),
            });
        }
        for change in changes
            .iter()
            .filter(|change| unused.contains_key(&change.key))
        {
            entries.extend(match keys_of(change).filter(|_| change.is_list()) {
                // kustomize overlooks the directive of a list that is added to an existing map.
                Some(keys) => self.list(None, change, keys, kept.is_none()),
                None => self.value(None, change, with_keys),
            });
        }
        Some(Node {
            value: Value::Map(entries.into()),
            ..place.clone()
        })
    }

    /// Merges one field of a patch into a map that exists. `keys` are the field's merge keys.
    pub fn field(
        &mut self,
        entry: Option<&Node>,
        change: &Node,
        keys: Option<&[&str]>,
        with_keys: bool,
    ) -> Option<Node> {
        let Some(keys) = keys.filter(|_| change.is_list()) else {
            return self.value(entry, change, with_keys);
        };
        let old = entry.filter(|entry| self.has_type_of(entry, change));
        self.list(old, change, keys, old.is_some())
    }

    fn checked_directive<'a>(&mut self, patch: &'a Node) -> Option<&'a str> {
        let written = directive(patch)?;
        if !matches!(written, "delete" | "replace" | "merge") {
            self.error.get_or_insert(BuildError::misfit(
                patch.entry(DIRECTIVE)?.head(),
                "there is no such directive",
                "write `delete`, `replace` or `merge`",
            ));
        }
        Some(written)
    }

    /// Gives a value that the patch does not mention. kustomize merges its lists all the same, so
    /// that of two variables with one name, for example, only the last is left.
    fn unpatched(&mut self, base: &Node, keys: Option<&[&str]>) -> Option<Node> {
        match keys {
            _ if !holds_irregular_list(base, keys) => Some(base.clone()),
            Some(keys) => self.list(Some(base), &Node::empty_list(base.span), keys, false),
            None => self.map(Some(base), None, true),
        }
    }

    fn list(
        &mut self,
        base: Option<&Node>,
        patch: &Node,
        keys: &[&str],
        reads_directive: bool,
    ) -> Option<Node> {
        let mut base = base.filter(|base| base.is_list());
        let mut changes = patch.children().to_vec();
        // An item that has nothing but a directive gives the directive of the whole list.
        let first = patch
            .children()
            .iter()
            .find(|item| directive(item).is_some());
        if let Some(item) = first.filter(|item| reads_directive && item.children().len() == 1) {
            let written = self.checked_directive(item);
            changes.retain(|change| directive(change) != written);
            match written {
                Some("delete") => return None,
                Some("replace") => base = None,
                _ => {}
            }
        }
        let merge_item = &mut |item: Option<&Node>, change: Option<&Node>| match change {
            Some(change) => self.value(item, change, true),
            None => self.unpatched(item?, None),
        };
        let items = keyed_list::merge(base.map(Node::children), &changes, keys, merge_item);
        let place = base.filter(|base| !base.children().is_empty());
        Some(Node {
            value: Value::List(items.into()),
            ..place.unwrap_or(patch).clone()
        })
    }
}

/// Tells whether `node` is a list in which an item lacks its merge key or shares it, or has such a
/// list below it. `keys` are the merge keys of `node` itself.
fn holds_irregular_list(node: &Node, keys: Option<&[&str]>) -> bool {
    let mut children = node.children().iter();
    match keys {
        Some([key, ..]) if node.is_list() => {
            !keyed_list::is_regular(node.children(), key)
                || children.any(|item| holds_irregular_list(item, None))
        }
        // Only a pod spec and a Service have such lists, so other maps need not be searched.
        None if node.is_map()
            && matches!(node.key.as_str(), "" | "spec" | "template" | "jobTemplate") =>
        {
            children
                .filter(|child| child.is_collection())
                .any(|child| holds_irregular_list(child, merge_keys(node, &child.key)))
        }
        _ => false,
    }
}
