//! Writes the inventory as a table, as Markdown or as CSV.

use std::io::{self, Write};

use super::table::Table;
use super::{csv, markdown_table};
use crate::query::{Coverage, CoverageCounts, Horizontal, InventoryRow, Vertical};
use crate::suggest::counted;

/// A column's heading, and what it shows of a row.
type Column = (&'static str, fn(&InventoryRow) -> String);

/// The last column is shown only with the workloads that have no autoscaler.
const COLUMNS: [Column; 9] = [
    ("UNIT", |row| row.unit.clone()),
    ("WORKLOAD", InventoryRow::title),
    ("VPA MODE", mode_cell),
    ("CONTROLS", controls_cell),
    ("BOUNDS", |row| each(&row.vertical, short_bounds_cell)),
    ("SCALER", |row| each(&row.horizontal, scaler_cell)),
    ("METRICS", metrics_cell),
    ("COLLIDES", collides_cell),
    ("REQUESTS", requests_cell),
];

const CSV_COLUMNS: [Column; 16] = [
    ("unit", |row| row.unit.clone()),
    ("clusters", |row| row.clusters.join("; ")),
    ("namespace", |row| row.namespace.clone()),
    ("kind", |row| row.kind.clone()),
    ("name", |row| row.name.clone()),
    ("vpa_mode", mode_cell),
    ("controlled_resources", controls_cell),
    ("bounds", |row| each(&row.vertical, bounds_cell)),
    ("scaler", |row| {
        each(&row.horizontal, |scaler| scaler.kind.clone())
    }),
    ("min_replicas", |row| {
        each(&row.horizontal, |scaler| count_cell(scaler.min_replicas))
    }),
    ("max_replicas", |row| {
        each(&row.horizontal, |scaler| count_cell(scaler.max_replicas))
    }),
    ("metrics", metrics_cell),
    ("collides_on", |row| row.collides_on.join(",")),
    ("replicas", |row| {
        row.replicas
            .map_or(String::new(), |count| count.to_string())
    }),
    ("cpu_request", |row| {
        row.requests.cpu.clone().unwrap_or_default()
    }),
    ("memory_request", |row| {
        row.requests.memory.clone().unwrap_or_default()
    }),
];

fn columns(coverage: Coverage) -> &'static [Column] {
    match coverage {
        Coverage::All => &COLUMNS,
        Coverage::Autoscaled => &COLUMNS[..COLUMNS.len() - 1],
    }
}

fn headings(columns: &[Column]) -> Vec<&'static str> {
    columns.iter().map(|(heading, _)| *heading).collect()
}

fn cells(columns: &[Column], row: &InventoryRow) -> Vec<String> {
    columns.iter().map(|(_, cell)| cell(row)).collect()
}

pub fn write_table(
    rows: &[InventoryRow],
    coverage: Coverage,
    terminal_width: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    if !rows.is_empty() {
        let columns = columns(coverage);
        let mut table = Table::new(&headings(columns), terminal_width);
        for row in rows {
            table.push(with_dashes(cells(columns, row)));
        }
        if !table.fits() {
            table = narrow_table(rows, &columns[1..], terminal_width);
        }
        table.write(out)?;
    }
    write_last_line(rows, coverage, out)
}

/// Makes a table with each unit's title above its rows, and without the columns that are empty.
fn narrow_table(rows: &[InventoryRow], columns: &[Column], terminal_width: Option<usize>) -> Table {
    let mut columns = columns.to_vec();
    columns.retain(|(_, cell)| rows.iter().any(|row| !cell(row).is_empty()));
    let mut table = Table::unwrapped_in_pipe(&headings(&columns), terminal_width);
    for unit in rows.chunk_by(|one, other| one.unit == other.unit) {
        table.push_heading(&unit[0].unit);
        for row in unit {
            let mut cells = with_dashes(cells(&columns, row));
            cells[0].insert_str(0, "  ");
            table.push(cells);
        }
    }
    if terminal_width.is_none() {
        table.cut_to_fit();
    }
    table
}

fn with_dashes(mut cells: Vec<String>) -> Vec<String> {
    for cell in cells.iter_mut().filter(|cell| cell.is_empty()) {
        cell.push('-');
    }
    cells
}

pub fn write_markdown(
    rows: &[InventoryRow],
    coverage: Coverage,
    out: &mut dyn Write,
) -> io::Result<()> {
    if !rows.is_empty() {
        let columns = columns(coverage);
        let as_code = |row| {
            cells(columns, row)
                .iter()
                .map(|text| markdown_table::cell(text))
                .collect()
        };
        markdown_table::write(&headings(columns), rows.iter().map(as_code), out)?;
    }
    write_last_line(rows, coverage, out)
}

pub fn write_csv(rows: &[InventoryRow], out: &mut dyn Write) -> io::Result<()> {
    csv::write(
        &headings(&CSV_COLUMNS),
        rows.iter().map(|row| cells(&CSV_COLUMNS, row)),
        out,
    )
}

fn write_last_line(
    rows: &[InventoryRow],
    coverage: Coverage,
    out: &mut dyn Write,
) -> io::Result<()> {
    let CoverageCounts {
        workloads,
        autoscaled,
        vertical,
        horizontal,
    } = CoverageCounts::of(rows);
    match (coverage, workloads) {
        (Coverage::Autoscaled, 0) => writeln!(out, "No autoscaler found."),
        (Coverage::Autoscaled, _) => Ok(()),
        (Coverage::All, 0) => writeln!(out, "No workload found."),
        (Coverage::All, _) => writeln!(
            out,
            "\nCoverage: {autoscaled} of {} autoscaled ({}%), {vertical} by a VPA and {horizontal} by a horizontal scaler.",
            counted(workloads, "workload"),
            autoscaled * 100 / workloads,
        ),
    }
}

/// Joins what each autoscaler of a row has to show.
fn each<T>(autoscalers: &[T], cell: fn(&T) -> String) -> String {
    let cells = autoscalers.iter().map(cell).filter(|text| !text.is_empty());
    cells.collect::<Vec<_>>().join("; ")
}

fn mode_cell(row: &InventoryRow) -> String {
    each(&row.vertical, |vpa| vpa.mode.clone())
}

fn controls_cell(row: &InventoryRow) -> String {
    each(&row.vertical, |vpa| vpa.controlled_resources.join(","))
}

fn metrics_cell(row: &InventoryRow) -> String {
    each(&row.horizontal, |scaler| scaler.metrics.join(","))
}

fn collides_cell(row: &InventoryRow) -> String {
    if row.collides {
        format!("yes: {}", row.collides_on.join(","))
    } else {
        "no".into()
    }
}

/// Writes the cpu and the memory of one pod, such as `250m, 1Gi`.
fn requests_cell(row: &InventoryRow) -> String {
    let amounts = [&row.requests.cpu, &row.requests.memory];
    amounts
        .map(|amount| amount.as_deref().unwrap_or("?"))
        .join(", ")
}

fn count_cell(count: Option<i64>) -> String {
    count.map_or("?".into(), |count| count.to_string())
}

/// Writes the bounds of a VPA, such as `cpu 100m..2, proxy memory ..1Gi`.
fn bounds_cell(vpa: &Vertical) -> String {
    bounds_without(vpa, "*")
}

/// Leaves out the container's name if the VPA has bounds for only one.
fn short_bounds_cell(vpa: &Vertical) -> String {
    match &vpa.bounds[..] {
        [first, rest @ ..] if rest.iter().all(|range| range.container == first.container) => {
            bounds_without(vpa, &first.container)
        }
        _ => bounds_cell(vpa),
    }
}

fn bounds_without(vpa: &Vertical, unnamed_container: &str) -> String {
    let mut ranges = Vec::new();
    for range in &vpa.bounds {
        let [min, max] = [&range.min, &range.max].map(|bound| bound.as_deref().unwrap_or(""));
        let mut text = format!("{} {min}..{max}", range.resource);
        if range.container != unnamed_container {
            text = format!("{} {text}", range.container);
        }
        ranges.push(text);
    }
    ranges.join(", ")
}

/// Writes a scaler with its range of replicas, such as `HPA 2..10`.
fn scaler_cell(scaler: &Horizontal) -> String {
    let [min, max] = [scaler.min_replicas, scaler.max_replicas].map(count_cell);
    let kind = if scaler.kind.starts_with("Scaled") {
        "KEDA"
    } else {
        "HPA"
    };
    format!("{kind} {min}..{max}")
}
