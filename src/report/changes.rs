//! Writes what a change does to scaling, as a table, as Markdown or as CSV.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::Value;

use super::csv;
use super::markdown_table::{self, cell};
use super::table::Table;
use crate::query::{Change, ChangeKind, ChangedField, Changes};
use crate::suggest::{counted, first_names, shortened};

/// The most units that a row of Markdown lists. It must fit in a comment.
const MOST_UNITS: usize = 100;

pub fn write_table(
    changes: &Changes,
    terminal_width: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = Table::unwrapped_in_pipe(
        &["WORKLOAD", "IN", "FIELD", "BEFORE", "AFTER"],
        terminal_width,
    );
    for change in &changes.changes {
        let mut titles = Vec::new();
        let mut places = Vec::new();
        let mut last_title = None;
        for (title, unit) in &change.instances {
            let is_repeated = last_title.replace(title) == Some(title);
            titles.push(if is_repeated {
                String::new()
            } else {
                title.clone()
            });
            places.push(unit.clone());
        }
        titles.extend(existence(change));
        places.extend(change.clusters.iter().map(|name| format!("cluster {name}")));
        for index in 0..titles.len().max(places.len()).max(change.fields.len()) {
            let [title, place] =
                [&titles, &places].map(|lines| lines.get(index).cloned().unwrap_or_default());
            let field = change
                .fields
                .get(index)
                .map(|field| field_cells(field, "-"));
            table.push([title, place].into_iter().chain(field.unwrap_or_default()));
        }
    }
    if !changes.changes.is_empty() {
        table.write(out)?;
        writeln!(out)?;
    }
    writeln!(out, "{}", last_line(changes))
}

pub fn write_markdown(changes: &Changes, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n## Scaling\n\n{}\n", last_line(changes))?;
    if changes.changes.is_empty() {
        return Ok(());
    }
    let row = |change: &Change| {
        // The units are in the order of the titles, so that the first of each belong together.
        let units: IndexSet<&String> = change.instances.iter().map(|(_, unit)| unit).collect();
        let workloads = change.workloads.iter().map(|title| cell(title));
        let mut titles = vec![first_names(workloads, 1)];
        titles.extend(existence(change));
        let mut places = shortened(units.into_iter().map(|unit| cell(unit)), MOST_UNITS);
        let clusters = change.clusters.iter();
        let clusters = clusters.map(|name| format!("cluster {}", cell(name)));
        places.extend(shortened(clusters, MOST_UNITS));
        let fields = change.fields.iter().map(|field| {
            let [name, before, after] = field_cells(field, "").map(|text| match text.as_str() {
                "" => "none".into(),
                _ => cell(&text),
            });
            format!("{name}: {before} → {after}")
        });
        [titles, places, fields.collect()]
            .map(|lines| lines.join("<br>"))
            .to_vec()
    };
    markdown_table::write(
        &["Workload", "In", "Change"],
        changes.changes.iter().map(row),
        out,
    )
}

/// Writes one line for each field of each change.
pub fn write_csv(changes: &Changes, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Vec::new();
    for change in &changes.changes {
        let lists =
            [&change.workloads, &change.units, &change.clusters].map(|names| names.join("; "));
        for field in &change.fields {
            rows.push([lists.clone(), field_cells(field, "")].concat());
        }
    }
    csv::write(
        &["workloads", "units", "clusters", "field", "before", "after"],
        rows,
        out,
    )
}

fn existence(change: &Change) -> Option<String> {
    match change.change {
        ChangeKind::Added => Some("(added)".into()),
        ChangeKind::Removed => Some("(removed)".into()),
        ChangeKind::Changed => None,
    }
}

fn field_cells(field: &ChangedField, absent: &str) -> [String; 3] {
    let text = |value: &Value| match value {
        Value::Null => absent.to_string(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    };
    [field.field.clone(), text(&field.before), text(&field.after)]
}

fn last_line(changes: &Changes) -> String {
    let mut line = match changes.changes.len() {
        0 => "No change to scaling.".to_string(),
        count => format!("{} to scaling.", counted(count, "change")),
    };
    if changes.without_autoscaler > 0 {
        let workloads = counted(changes.without_autoscaler, "changed workload");
        line += &format!(" `--all` also lists {workloads} without an autoscaler.");
    }
    if changes.not_compared > 0 {
        let workloads = counted(changes.not_compared, "workload");
        line += &format!(
            " {workloads} not compared: one revision is broken there, or needs `vpalint fetch --new-since`."
        );
    }
    line
}
