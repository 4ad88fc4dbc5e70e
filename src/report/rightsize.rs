//! Writes each container's request beside its recommendation, and the totals over all replicas.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::table::Table;
use crate::query::{RequestRow, Rightsizing, RowStatus};
use crate::suggest::counted;

const HEADINGS: [&str; 6] = [
    "  CONTAINER",
    "RESOURCE",
    "REQUEST",
    "RECOMMENDED",
    "DIFFERENCE",
    "NEW REQUEST",
];

pub fn json(result: &Rightsizing, patch: &str, is_written: bool) -> Value {
    json!({
        "requests": result.rows,
        "totals": result.totals,
        "summary": {
            "changed": result.count(RowStatus::Changed),
            "kept": result.count(RowStatus::Kept),
            "skipped": result.count(RowStatus::Skipped),
        },
        "patch": patch,
        "written": is_written,
    })
}

/// Writes the table. No line of it looks like a part of a patch, so `git apply` passes over it.
pub fn write(result: &Rightsizing, width: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    let mut table = Table::new(&HEADINGS, width);
    let is_same_workload = |one: &RequestRow, other: &RequestRow| {
        (&one.namespace, &one.kind, &one.name) == (&other.namespace, &other.kind, &other.name)
    };
    for rows in result.rows.chunk_by(is_same_workload) {
        table.push_heading(&heading(&rows[0]));
        for (index, row) in rows.iter().enumerate() {
            if row.container.is_some() {
                table.push(cells(row));
            }
            // Rows that follow each other with one reason share its line.
            let next = rows.get(index + 1).and_then(|next| next.reason.as_ref());
            if let Some(reason) = row.reason.as_ref().filter(|own| next != Some(own)) {
                table.push_heading(&format!("    skipped: {reason}"));
            }
        }
    }
    table.write(out)?;
    writeln!(out, "\nTotal over replicas")?;
    for total in &result.totals {
        writeln!(
            out,
            "  {:<6}  {} -> {} ({})",
            total.resource, total.before, total.after, total.difference
        )?;
    }
    writeln!(
        out,
        "{} changed, {} kept, {} skipped",
        result.count(RowStatus::Changed),
        result.count(RowStatus::Kept),
        result.count(RowStatus::Skipped)
    )
}

/// Names a workload, such as `Deployment shop/web in apps/prod, 3 replicas`.
fn heading(row: &RequestRow) -> String {
    let kind = if row.kind.chars().all(char::is_alphanumeric) {
        row.kind.clone()
    } else {
        format!("{:?}", row.kind)
    };
    let workload = format!("{kind} {}/{}", row.namespace, row.name);
    let Some(unit) = &row.unit else {
        return workload;
    };
    let replicas = match row.replicas.map(usize::try_from) {
        Some(Ok(count)) => counted(count, "replica"),
        _ => "counted as 1 pod".into(),
    };
    format!("{workload} in {unit}, {replicas}")
}

fn cells(row: &RequestRow) -> [String; 6] {
    let or_dash = |cell: Option<&str>| cell.unwrap_or("-").to_string();
    let mut difference = or_dash(row.difference.as_deref());
    if let Some(percent) = row.difference_percent.filter(|percent| *percent != 0) {
        difference += &format!(" ({percent:+}%)");
    }
    let outcome = match (row.status, &row.new_request) {
        (RowStatus::Skipped, _) => "skipped".into(),
        (_, None) => "kept".into(),
        (_, Some(new)) if row.changes_limit => format!("{new}, and its limit"),
        (_, Some(new)) => new.clone(),
    };
    [
        format!("  {}", or_dash(row.container.as_deref())),
        or_dash(row.resource),
        or_dash(row.request.as_deref()),
        or_dash(row.recommendation.as_deref()),
        difference,
        outcome,
    ]
}
