//! Expands the matrix of a CI job into its rows.

use super::shell::Context;
use crate::yaml::Node;

/// GitHub allows this many jobs for one matrix, and the other systems fewer.
const MOST_ROWS: usize = 256;

/// The value of each variable, under the variable's name.
pub type Row = Vec<Node>;

/// Gives each combination of the axes' values. An axis that is no list has one value.
pub fn product<'n>(context: &Context, axes: impl Iterator<Item = &'n Node>) -> Vec<Row> {
    let mut rows = vec![Row::new()];
    for axis in axes {
        let values = if axis.is_list() {
            axis.children()
        } else {
            std::slice::from_ref(axis)
        };
        let mut longer = Vec::new();
        for row in &rows {
            for value in values {
                if longer.len() == MOST_ROWS || !context.spend(row.len()) {
                    context.reach_bound();
                    break;
                }
                longer.push([&row[..], &[value.clone().under(&axis.key)]].concat());
            }
        }
        rows = longer;
    }
    rows
}

pub fn value_in<'r>(row: &'r [Node], name: &str) -> Option<&'r Node> {
    row.iter()
        .find(|value| value.key.eq_ignore_ascii_case(name))
}

/// Removes each row that has all the values of an entry of `exclude`.
pub fn exclude(rows: &mut Vec<Row>, matrix: &Node) {
    for excluded in matrix
        .items_at("exclude")
        .iter()
        .filter(|entry| entry.is_map())
    {
        rows.retain(|row| {
            !excluded.entries().all(|wanted| {
                value_in(row, &wanted.key).is_some_and(|value| is_part_of(wanted, value))
            })
        });
    }
}

pub fn is_part_of(part: &Node, whole: &Node) -> bool {
    if !part.is_map() {
        return part.to_json() == whole.to_json();
    }
    part.entries().all(|entry| {
        whole
            .entry(&entry.key)
            .is_some_and(|own| is_part_of(entry, own))
    })
}

/// Gives the words that tell a row from the others.
pub fn labels(row: &[Node]) -> Vec<String> {
    let label = |value: &Node| {
        let scalar = value.entries().next().unwrap_or(value);
        Some(
            scalar
                .scalar_text()
                .filter(|_| !scalar.unknown)?
                .into_owned(),
        )
    };
    row.iter().filter_map(label).take(4).collect()
}
