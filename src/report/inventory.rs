//! Writes the inventory as a table.

use std::io::{self, Write};

use textwrap::core::display_width;

use super::visible::visible_at_line_start;
use crate::query::{Horizontal, InventoryRow, Vertical};

const HEADINGS: [&str; 8] = [
    "UNIT", "WORKLOAD", "VPA MODE", "CONTROLS", "BOUNDS", "SCALER", "METRICS", "COLLIDES",
];

/// No column is narrowed below this width, however small the terminal is.
const NARROWEST_COLUMN: usize = 8;
const COLUMN_GAP: usize = 2;

/// Writes the table. If a `width` is given, the widest columns are narrowed and their cells wrapped
/// until the table fits.
pub fn write(rows: &[InventoryRow], width: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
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
    while width
        .is_some_and(|width| widths.iter().sum::<usize>() + COLUMN_GAP * (widths.len() - 1) > width)
        && let Some(widest) = widths
            .iter_mut()
            .filter(|column_width| **column_width > NARROWEST_COLUMN)
            .max()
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
                let text = visible_at_line_start(lines.get(index).map_or("", |line| line));
                let padding = " ".repeat(width.saturating_sub(display_width(&text)) + COLUMN_GAP);
                text + &padding
            });
            writeln!(out, "{}", padded.collect::<String>().trim_end())?;
        }
    }
    Ok(())
}

fn cells(row: &InventoryRow) -> [String; 8] {
    let vertical = |cell: fn(&Vertical) -> String| {
        row.vertical
            .iter()
            .map(cell)
            .filter(|text| !text.is_empty())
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
        vertical(|vpa| vpa.mode.clone()),
        vertical(|vpa| vpa.controlled_resources.join(",")),
        vertical(bounds_cell),
        horizontal(scaler_cell),
        horizontal(|scaler| scaler.metrics.join(",")),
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

/// Writes the bounds of a VPA, such as `cpu 100m..2, proxy memory ..1Gi`.
fn bounds_cell(vpa: &Vertical) -> String {
    let ranges = vpa.bounds.iter().map(|range| {
        let container = if range.container == "*" {
            String::new()
        } else {
            format!("{} ", range.container)
        };
        format!(
            "{container}{} {}..{}",
            range.resource,
            range.min.as_deref().unwrap_or(""),
            range.max.as_deref().unwrap_or("")
        )
    });
    ranges.collect::<Vec<_>>().join(", ")
}

/// Writes a scaler with its range of replicas, such as `HPA 2..10`.
fn scaler_cell(scaler: &Horizontal) -> String {
    let [min, max] = [scaler.min_replicas, scaler.max_replicas]
        .map(|replicas| replicas.map_or("?".into(), |count| count.to_string()));
    let kind = if scaler.kind.starts_with("Scaled") {
        "KEDA"
    } else {
        "HPA"
    };
    format!("{kind} {min}..{max}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_wraps_cells_and_loses_nothing() {
        let unit = "clusters/production/apps/checkout/overlays/europe-west".to_string();
        let rows = [InventoryRow {
            unit: unit.clone(),
            kind: "Deployment".into(),
            name: "web".into(),
            ..InventoryRow::default()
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
