//! The layers of values that a release puts over its chart's.

use crate::model::Store;
use crate::render::Unrendered;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Style, Value};

/// Helm allows more. No real list is this long, and each skipped item is made.
const LARGEST_INDEX: usize = 1000;
const MOST_STEPS: usize = 30;

#[derive(Clone)]
pub enum Layer {
    File(FileId),
    Values(Node),
    /// One value, as `--set` gives it. Its integers stay integers.
    Set(Vec<Step>, Node),
    /// Values that are out of sight. They may replace any value below them.
    Hidden(Span),
}

impl Layer {
    /// `--set PATH=VALUE`, where the path may hold `\.` and `[0]`. With `is_typed`, the text may be a number or a boolean.
    pub fn set(path: &str, value: &Node, is_typed: bool) -> Layer {
        let mut steps = Vec::new();
        for piece in path.replace("\\.", "\0").split('.') {
            let mut parts = piece.split('[');
            steps.extend(parts.next().map(|key| Step::Key(key.replace('\0', ".").as_str().into())));
            steps.extend(parts.map(|it| Step::Index(it.trim_end_matches(']').parse().unwrap_or(usize::MAX))));
        }
        if steps.len() > MOST_STEPS
            || steps.iter().any(|it| matches!(it, Step::Index(index) if *index > LARGEST_INDEX))
        {
            return Layer::Hidden(value.span);
        }
        let text = value.scalar_text().unwrap_or_default();
        let typed = match text.to_lowercase().as_str() {
            _ if value.unknown => value.value.clone(),
            _ if !is_typed => Value::Str(text.into()),
            "true" => Value::boolean(true),
            "false" => Value::boolean(false),
            "null" => Value::Null,
            list if list.starts_with('{') => return Layer::Set(steps, Node::masked(value.span)),
            digits => digits
                .parse()
                .ok()
                .filter(|_| digits == "0" || !digits.starts_with('0'))
                .map_or(Value::Str(text.into()), Value::Int),
        };
        let style = if matches!(typed, Value::Str(_)) { value.style } else { Style::Derived };
        Layer::Set(steps, Node { value: typed, style, ..value.clone() })
    }

    /// A values file that a release names. One that does not parse may be a template, or encrypted.
    pub fn of_file(store: &Store, file: Option<FileId>, named_at: Span) -> Layer {
        file.filter(|&id| Unrendered::of_file(store.file(id)).is_none())
            .map_or(Layer::Hidden(named_at), Layer::File)
    }

    /// The maps of values in it.
    pub fn maps<'a>(&'a self, store: &'a Store) -> Vec<&'a Node> {
        match self {
            Layer::File(id) => store.file(*id).content().objects.iter().map(|it| &it.node).collect(),
            Layer::Values(node) => vec![node],
            Layer::Set(..) | Layer::Hidden(_) => Vec::new(),
        }
    }

    /// The file that it is written in.
    pub fn file(&self) -> FileId {
        match self {
            Layer::File(id) => *id,
            Layer::Values(node) | Layer::Set(_, node) => node.span.file,
            Layer::Hidden(span) => span.file,
        }
    }
}
