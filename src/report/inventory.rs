//! The inventory as a table.

use std::io::{self, Write};

use textwrap::core::display_width;

use super::visible::visible_at_line_start;
use crate::query::{Horizontal, Row, Vertical};

const HEADINGS: [&str; 8] = [
    "UNIT", "WORKLOAD", "VPA MODE", "CONTROLS", "BOUNDS", "SCALER", "METRICS", "COLLIDES",
];

/// No column is made narrower, however small the terminal.
const NARROWEST: usize = 8;
const GAP: usize = 2;

/// With a `width`, the widest columns are narrowed and their cells wrapped until the table fits.
pub fn write(rows: &[Row], width: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() {
        return writeln!(out, "No autoscaler found.");
    }
    let table: Vec<[String; 8]> = std::iter::once(HEADINGS.map(Into::into))
        .chain(rows.iter().map(cells))
        .collect();
    let mut widths: [usize; 8] = std::array::from_fn(|column| {
        table
            .iter()
            .map(|row| display_width(&row[column]))
            .max()
            .unwrap_or_default()
    });
    while width.is_some_and(|width| widths.iter().sum::<usize>() + GAP * (widths.len() - 1) > width)
        && let Some(widest) = widths.iter_mut().filter(|it| **it > NARROWEST).max()
    {
        *widest -= 1;
    }
    for row in &table {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| textwrap::wrap(cell, width.max(1)))
            .collect();
        for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = cells.iter().zip(widths).map(|(lines, width)| {
                let text = visible_at_line_start(lines.get(index).map_or("", |it| it));
                let padding = " ".repeat(width.saturating_sub(display_width(&text)) + GAP);
                text + &padding
            });
            writeln!(out, "{}", padded.collect::<String>().trim_end())?;
        }
    }
    Ok(())
}

fn cells(row: &Row) -> [String; 8] {
    let vertical = |cell: fn(&Vertical) -> String| {
        row.vertical
            .iter()
            .map(cell)
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join("; ")
    };
    let horizontal = |cell: fn(&Horizontal) -> String| {
        row.horizontal
            .iter()
            .map(cell)
            .collect::<Vec<_>>()
            .join("; ")
    };
    let slash = if row.namespace.is_empty() { "" } else { "/" };
    let cells = [
        row.unit.clone(),
        format!("{} {}{slash}{}", row.kind, row.namespace, row.name),
        vertical(|it| it.mode.clone()),
        vertical(|it| it.controlled_resources.join(",")),
        vertical(bounds),
        horizontal(scaler),
        horizontal(|it| it.metrics.join(",")),
        if row.collides {
            format!("yes: {}", row.collides_on.join(","))
        } else {
            "no".into()
        },
    ];
    cells.map(|cell| {
        if cell.is_empty() {
            "-".into()
        } else {
            visible_at_line_start(&cell)
        }
    })
}

/// `cpu 100m..2, proxy memory ..1Gi`
fn bounds(vpa: &Vertical) -> String {
    let ranges = vpa.bounds.iter().map(|it| {
        let container = if it.container == "*" {
            String::new()
        } else {
            format!("{} ", it.container)
        };
        format!(
            "{container}{} {}..{}",
            it.resource,
            it.min.as_deref().unwrap_or(""),
            it.max.as_deref().unwrap_or("")
        )
    });
    ranges.collect::<Vec<_>>().join(", ")
}

/// `HPA 2..10`
fn scaler(scaler: &Horizontal) -> String {
    let [min, max] = [scaler.min_replicas, scaler.max_replicas]
        .map(|it| it.map_or("?".into(), |it| it.to_string()));
    format!(
        "{} {min}..{max}",
        if scaler.kind.starts_with("Scaled") {
            "KEDA"
        } else {
            "HPA"
        }
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_wraps_cells_and_loses_nothing() {
        let unit = "clusters/production/apps/checkout/overlays/europe-west".to_string();
        let rows = [Row {
            unit: unit.clone(),
            kind: "Deployment".into(),
            name: "web".into(),
            ..Row::default()
        }];
        let mut out = Vec::new();
        write(&rows, Some(80), &mut out).unwrap();
        let table = String::from_utf8(out).unwrap();
        assert!(table.lines().all(|line| line.len() <= 80), "{table}");
        assert_eq!(
            table
                .lines()
                .skip(1)
                .filter_map(|line| line.split(' ').next())
                .collect::<String>(),
            unit
        );
    }
}
