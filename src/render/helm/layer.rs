//! Describes the layers of values that a release puts over its chart's defaults, such as a values
//! file or a `--set`.

use std::path::Path;

use crate::load::Store;
use crate::render::{Cause, Unrendered, load_file};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Style, Value};

/// The largest list index in a `--set` path. Helm allows more, but no real list is this long, and
/// every item before the index has to be created.
const LARGEST_INDEX: usize = 1000;
/// The most keys and indexes in a `--set` path.
const MOST_STEPS: usize = 30;

#[derive(Clone)]
pub enum Layer {
    File(FileId),
    Values(Node),
    /// One value, as `--set` gives it. Its integers stay integers.
    Set(Vec<Step>, Node),
    /// Values that are malformed, or that vpalint cannot see. They may replace any value of an
    /// earlier layer.
    Hidden(Unrendered),
}

impl Layer {
    /// Makes the layer for `--set PATH=VALUE`. The path may hold `\.` and `[0]`. With `is_typed`,
    /// the text may become a number, a boolean or null.
    pub fn set(path: &str, value: &Node, is_typed: bool) -> Layer {
        let mut steps = Vec::new();
        for piece in path.replace("\\.", "\0").split('.') {
            let mut parts = piece.split('[');
            if let Some(key) = parts.next() {
                steps.push(Step::Key(key.replace('\0', ".").as_str().into()));
            }
            steps.extend(parts.map(|digits| {
                Step::Index(digits.trim_end_matches(']').parse().unwrap_or(usize::MAX))
            }));
        }
        if steps.len() > MOST_STEPS
            || steps
                .iter()
                .any(|step| matches!(step, Step::Index(index) if *index > LARGEST_INDEX))
        {
            let why = "a path has more than 30 steps, or an index above 1,000";
            return Layer::Hidden(
                Unrendered::new(Cause::PastBound, value.span)
                    .because(why)
                    .into_change(),
            );
        }
        let text = value.scalar_text().unwrap_or_default();
        let typed = match text.to_lowercase().as_str() {
            _ if value.unknown => value.value.clone(),
            _ if !is_typed => Value::Str(text.into()),
            "true" => Value::boolean(true),
            "false" => Value::boolean(false),
            "null" => Value::Null,
            list if list.starts_with('{') => {
                return Layer::Set(steps, Node::unknown_at(value.span));
            }
            digits => digits
                .parse()
                .ok()
                .filter(|_| digits == "0" || !digits.starts_with('0'))
                .map_or(Value::Str(text.into()), Value::Int),
        };
        let style = if matches!(typed, Value::Str(_)) {
            value.style
        } else {
            Style::Derived
        };
        Layer::Set(
            steps,
            Node {
                value: typed,
                style,
                ..value.clone()
            },
        )
    }

    pub fn hidden(cause: Cause, named_at: Span) -> Layer {
        Layer::Hidden(Unrendered::new(cause, named_at).into_change())
    }

    /// Makes the layer for values that are written inline, in the declaration of a release.
    pub fn of_values(root: Node) -> Layer {
        why_no_map(&root).map_or(Layer::Values(root), |why| Layer::Hidden(why.into_change()))
    }

    /// Makes the layer for the values file that the text at `named_at` refers to.
    pub fn of_path(store: &Store, path: &Path, named_at: Span) -> Layer {
        let read = load_file(store, path, named_at)
            .and_then(|id| why_no_values(store, id).map_or(Ok(id), Err));
        read.map_or_else(|why| Layer::Hidden(why.into_change()), Layer::File)
    }

    /// Gives the maps of values in the layer, one for each YAML document.
    pub fn maps<'a>(&'a self, store: &'a Store) -> Vec<&'a Node> {
        match self {
            Layer::File(id) => store
                .file(*id)
                .content()
                .objects
                .iter()
                .map(|document| &document.node)
                .collect(),
            Layer::Values(node) => vec![node],
            Layer::Set(..) | Layer::Hidden(_) => Vec::new(),
        }
    }

    /// Gives the file in which the layer is written.
    pub fn file(&self) -> FileId {
        match self {
            Layer::File(id) => *id,
            Layer::Values(node) | Layer::Set(_, node) => node.span.file,
            Layer::Hidden(why) => why.span.file,
        }
    }
}

/// Tells why Helm cannot take the file as values, or gives `None` if it can.
pub fn why_no_values(store: &Store, id: FileId) -> Option<Unrendered> {
    let file = store.file(id);
    let of_shape = || {
        file.content()
            .objects
            .iter()
            .find_map(|document| why_no_map(&document.node))
    };
    Unrendered::of_file(file)
        .or_else(of_shape)
        .map(Unrendered::into_change)
}

/// Gives a reason if `root` is not a map. Helm takes only a map as a chart's values or its
/// metadata.
pub fn why_no_map(root: &Node) -> Option<Unrendered> {
    if root.is_map() || root.unknown {
        return None;
    }
    let message = format!("Helm needs a map here, and this is {}", root.type_name());
    Some(Unrendered::new(Cause::Malformed, root.head()).because(message))
}
