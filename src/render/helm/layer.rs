//! Describes the layers of values that a release puts over its chart's defaults, such as a values
//! file or a `--set`.

mod set_argument;

use std::path::Path;

use set_argument::{Locate, SetArgument, SetFlag};

use crate::load::Store;
use crate::render::{Cause, Unrendered, load_file};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step};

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
    /// The flags that set single values. Helm applies them in this order, after all values files,
    /// and however they are ordered on the command line.
    pub const SET_FLAGS: [&str; 5] = [
        "--set-json",
        "--set",
        "--set-string",
        "--set-file",
        "--set-literal",
    ];

    /// Makes the layer for `--set PATH=VALUE`, or for `--set-string` without `is_typed`.
    ///
    /// The path may hold `\.` and `[0]`. In the value, a backslash escapes the next letter and
    /// `{a,b}` is a list. Any other comma is a part of the value, as if the caller had escaped it.
    pub fn set(path: &str, value: &Node, is_typed: bool) -> Layer {
        let flag = if is_typed {
            SetFlag::Typed
        } else {
            SetFlag::String
        };
        let written = value.scalar_text().filter(|_| !value.unknown);
        let text = format!("{path}={}", written.unwrap_or_default());
        match SetArgument::new(flag, &text, &|_| (value.span, value.style)).only_assignment() {
            Ok(Some((steps, read))) if value.unknown && !read.unknown => {
                Layer::Set(steps, value.clone())
            }
            Ok(Some((steps, read))) => {
                let placed = Node {
                    key: value.key,
                    key_span: value.key_span,
                    ..read
                };
                Layer::Set(steps, placed)
            }
            Ok(None) => Layer::Values(Node::empty_map(value.span)),
            Err(why) => Layer::Hidden(why.into_change()),
        }
    }

    /// Makes the layers for the whole argument of one of `SET_FLAGS`, such as `a=1,b={x,y}`. With
    /// `--set-file`, each value is the path of a file, and the caller has to replace it.
    pub fn of_set_argument(flag: &str, text: &str, locate: Locate) -> Vec<Layer> {
        let flag = match flag {
            "--set" => SetFlag::Typed,
            "--set-json" => SetFlag::Json,
            "--set-literal" => SetFlag::Literal,
            _ => SetFlag::String,
        };
        let layer = |(path, value): (Vec<Step>, Node)| {
            if path.is_empty() {
                Layer::Values(value)
            } else {
                Layer::Set(path, value)
            }
        };
        match SetArgument::new(flag, text, locate).assignments() {
            Ok(assignments) => assignments.into_iter().map(layer).collect(),
            Err(why) => vec![Layer::Hidden(why.into_change())],
        }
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
