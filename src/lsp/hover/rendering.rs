//! Lists what a value, or a line of a template, renders to in each release.

use super::list::{RootsByLine, titled};
use crate::check::Secrets;
use crate::lsp::chart::ValueAtCursor;
use crate::lsp::cursor::Cursor;
use crate::model::Kind;
use crate::query::{ChartValues, Navigator, RenderedField, entry_at};
use crate::render::helm::{ValueOrigin, without_marks};
use crate::report::code;
use crate::source::paths;
use crate::yaml::path_text;

/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 80;

/// Gives the fields that the value fills. A release that takes it from elsewhere says from where.
pub fn of_value(navigator: &Navigator, value: &ValueAtCursor) -> Option<String> {
    let mut list = RenderingList::new(navigator);
    for values in &value.releases {
        let effective = values.effective(&value.path);
        let Some(span) = effective.map(|node| node.span) else {
            list.add(values, &[], "");
            continue;
        };
        let mut fields = values.rendered_fields();
        fields.retain(|field| field.is_fed_by(span));
        let note = if span == value.node().span || span.is_nowhere() {
            String::new()
        } else {
            let file = paths::display(navigator.store().path(span.file), navigator.base());
            format!(" (set in {})", code(&file))
        };
        list.add(values, &fields, &note);
    }
    list.finish()
}

/// Gives what becomes of the entry under the cursor, if it is in a template and has an action.
pub fn of_template(navigator: &Navigator, cursor: &Cursor) -> Option<String> {
    let entry = cursor.node();
    if !entry.text()?.contains("{{") {
        return None;
    }
    let mut list = RenderingList::new(navigator);
    for values in navigator.template_values() {
        let mut fields = values.rendered_fields();
        fields.retain(|field| {
            let key = field.node.key_span;
            key.file == navigator.file
                && field.node.key == entry.key
                && entry.key_span.range().contains(&key.range().start)
        });
        list.add(&values, &fields, "");
    }
    list.finish()
}

struct RenderingList<'n, 'a> {
    navigator: &'n Navigator<'a>,
    secrets: Secrets<'a>,
    releases_by_line: RootsByLine,
    has_field: bool,
}

impl<'n, 'a> RenderingList<'n, 'a> {
    fn new(navigator: &'n Navigator<'a>) -> Self {
        RenderingList {
            navigator,
            secrets: navigator.secrets(),
            releases_by_line: RootsByLine::new(),
            has_field: false,
        }
    }

    fn add(&mut self, values: &ChartValues, fields: &[RenderedField], note: &str) {
        let mut lines = Vec::new();
        for field in fields {
            lines.push(self.describe(values, field) + note);
        }
        self.has_field |= !lines.is_empty();
        // Nobody deploys an explored release, so it is of interest only for what it does render.
        if lines.is_empty() && !values.unit.is_explored() {
            lines.push("no field that vpalint can trace".into());
        }
        let release = code(&values.unit.title(self.navigator.base()));
        for line in lines {
            let releases = self.releases_by_line.entry(line).or_default();
            releases.insert(release.clone());
        }
    }

    /// Gives a line such as `` `spec.maxReplicas: 9` of HPA `web` ``.
    fn describe(&mut self, values: &ChartValues, field: &RenderedField) -> String {
        let object = self.secrets.hidden(values.unit, field.object);
        let path = without_marks(&path_text(&field.path));
        let shown = match entry_at(&object.node, &field.path) {
            Some(node) if node.unknown => format!("an unknown value in {}", code(&path)),
            Some(node) if !may_hide_secret(values, field) => {
                let text = node.scalar_text().unwrap_or("null".into());
                let start: String = text.chars().take(LONGEST_VALUE).collect();
                let rest = if start.len() < text.len() { "…" } else { "" };
                code(&format!("{path}: {start}{rest}"))
            }
            _ => code(&path),
        };
        format!(
            "{shown} of {} {}",
            without_marks(object.short_kind_name()),
            code(&without_marks(object.name()))
        )
    }

    fn finish(self) -> Option<String> {
        self.has_field
            .then(|| titled("Renders to", self.releases_by_line))
    }
}

/// Only the first value that goes into a computed string is traced, so a later one may be a value
/// that the chart also puts into a Secret. No chart puts that into a name.
fn may_hide_secret(values: &ChartValues, field: &RenderedField) -> bool {
    let is_one_value = matches!(field.origin, Some(ValueOrigin::RenderedAt { .. }));
    let mut objects = values.unit.objects().iter();
    !is_one_value
        && field.node.key != "name"
        && field.node.text().is_some()
        && objects.any(|object| object.kind == Kind::Secret)
}
