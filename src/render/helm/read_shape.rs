//! Describes what a template's expression may evaluate to, as far as that leads to values.

use std::rc::Rc;

/// One thing that an expression may evaluate to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape<'a> {
    /// The context of the chart whose values lie at this path.
    Context(Rc<[&'a str]>),
    Subcharts(Rc<[&'a str]>),
    Values(Rc<[&'a str]>),
    /// A dict or a list that a template made.
    Made(Rc<[(&'a str, Shapes<'a>)]>),
    /// The expression is certain to give this string. Wherever it might give another, the shape is
    /// dropped with [`without_texts`].
    Text(&'a str),
    /// The expression is certain to give this list of strings.
    Texts(Rc<[&'a str]>),
}

pub type Shapes<'a> = Vec<Shape<'a>>;

pub fn text_of<'a>(shapes: &Shapes<'a>) -> Option<&'a str> {
    match shapes[..] {
        [Shape::Text(text)] => Some(text),
        _ => None,
    }
}

/// Forgets every string that was certain, at any depth.
pub fn without_texts<'a>(shapes: &[Shape<'a>]) -> Shapes<'a> {
    let mut kept = Vec::new();
    for shape in shapes {
        match shape {
            Shape::Text(_) | Shape::Texts(_) => {}
            Shape::Made(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, inner)| (*key, without_texts(inner)))
                    .filter(|(_, inner)| !inner.is_empty());
                kept.push(Shape::Made(entries.collect()));
            }
            other => kept.push(other.clone()),
        }
    }
    kept
}

/// Counts the shapes that lead to values, at any depth.
pub fn size(shapes: &Shapes) -> usize {
    shapes
        .iter()
        .map(|shape| match shape {
            Shape::Made(entries) => 1 + entries.iter().map(|(_, inner)| size(inner)).sum::<usize>(),
            Shape::Text(_) | Shape::Texts(_) => 0,
            _ => 1,
        })
        .sum()
}
