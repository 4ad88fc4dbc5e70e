//! The inventory as a table.

use std::io::{self, Write};

use textwrap::core::display_width;

use super::visible::visible_at_line_start;
use crate::check::{Horizontal, Row, Vertical};

const HEADINGS: [&str; 8] =
    ["UNIT", "WORKLOAD", "VPA MODE", "CONTROLS", "BOUNDS", "SCALER", "METRICS", "COLLIDES"];

pub fn write(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() {
        return writeln!(out, "No autoscaler found.");
    }
    let table: Vec<[String; 8]> =
        std::iter::once(HEADINGS.map(Into::into)).chain(rows.iter().map(cells)).collect();
    let widths: [usize; 8] = std::array::from_fn(|column| {
        table.iter().map(|row| display_width(&row[column])).max().unwrap_or_default()
    });
    for row in &table {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - display_width(cell) + 2));
        writeln!(out, "{}", padded.collect::<String>().trim_end())?;
    }
    Ok(())
}

fn cells(row: &Row) -> [String; 8] {
    let vertical = |cell: fn(&Vertical) -> String| {
        row.vertical.iter().map(cell).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; ")
    };
    let horizontal =
        |cell: fn(&Horizontal) -> String| row.horizontal.iter().map(cell).collect::<Vec<_>>().join("; ");
    let slash = if row.namespace.is_empty() { "" } else { "/" };
    let cells = [
        row.unit.clone(),
        format!("{} {}{slash}{}", row.kind, row.namespace, row.name),
        vertical(|it| it.mode.clone()),
        vertical(|it| it.controlled_resources.join(",")),
        vertical(bounds),
        horizontal(scaler),
        horizontal(|it| it.metrics.join(",")),
        if row.collides { format!("yes: {}", row.collides_on.join(",")) } else { "no".into() },
    ];
    cells.map(|cell| if cell.is_empty() { "-".into() } else { visible_at_line_start(&cell) })
}

/// `cpu 100m..2, proxy memory ..1Gi`
fn bounds(vpa: &Vertical) -> String {
    let ranges = vpa.bounds.iter().map(|it| {
        let container = if it.container == "*" { String::new() } else { format!("{} ", it.container) };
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
    let [min, max] =
        [scaler.min_replicas, scaler.max_replicas].map(|it| it.map_or("?".into(), |it| it.to_string()));
    format!("{} {min}..{max}", if scaler.kind == "ScaledObject" { "KEDA" } else { "HPA" })
}
