//! Lists what a value, or a line of a template, renders to in each release.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::list::{RootsByLine, titled};
use crate::check::Secrets;
use crate::lsp::chart::{Usage, ValueAtCursor};
use crate::lsp::cursor::Cursor;
use crate::model::{Kind, Object};
use crate::query::{
    ChartValues, Effect, EffectKind, Navigator, RenderedField, effects_of, entry_at,
};
use crate::render::helm::{ValueOrigin, without_marks};
use crate::report::code;
use crate::source::{Span, paths};
use crate::yaml::{Node, Step, path_text};

/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 80;
/// The most releases that are rendered again, to compare their output.
const MOST_COMPARED: usize = 16;
/// A value that is printed somewhere seldom does more, so it is compared only if it has no more
/// releases than this.
const MOST_COMPARED_IF_PRINTED: usize = 4;

/// Gives the fields that the value fills, and what else depends on it. A release that takes it from
/// elsewhere says from where.
pub fn of_value(navigator: &Navigator, value: &ValueAtCursor) -> Option<String> {
    let mut list = RenderingList::new(navigator);
    // Whoever sets one of the chart's values wants to know if it does nothing.
    let has_default = |values: &ChartValues| {
        let defaults = values.defaults(&value.path);
        defaults.iter().any(|default| !default.is_collection())
    };
    list.is_of_interest = value.usage == Usage::Setting
        && value.node().text().is_some()
        && value.releases.iter().any(has_default);
    for (values, mut effects) in value.releases.iter().zip(effects_by_release(value)) {
        let effective = values.effective(&value.path);
        let Some(span) = effective.map(|node| node.span) else {
            list.add(values, Vec::new());
            continue;
        };
        let is_block = effective.is_some_and(Node::is_collection);
        let inputs = scalars_of(values, &value.path);
        let mut lines = Vec::new();
        for field in values.rendered_fields() {
            let count = effects.len();
            effects.retain(|effect| !is_about(effect, &field));
            if field.inputs().any(|input| inputs.contains(&input)) || effects.len() < count {
                lines.push(list.describe(values, &field));
            }
        }
        for effect in &effects {
            lines.push(list.describe_effect(values, effect));
        }
        if !is_block && span.file != navigator.file && !span.is_nowhere() {
            let file = paths::display(navigator.store().path(span.file), navigator.base());
            for line in &mut lines {
                *line += &format!(" (set in {})", code(&file));
            }
        }
        list.add(values, lines);
    }
    list.finish()
}

/// Gives the places of the scalars that the value consists of. Helm merges a map from all layers.
fn scalars_of(values: &ChartValues, path: &[Step]) -> FxHashSet<Span> {
    let mut settings = Vec::from_iter(values.effective(path));
    if settings.iter().any(|setting| setting.is_map()) {
        settings.extend(values.overrides(path));
        settings.extend(values.defaults(path));
    }
    let mut spans = FxHashSet::default();
    for setting in settings {
        setting.visit(&mut Vec::new(), &mut |node, _| {
            spans.insert(node.span);
        });
    }
    spans
}

fn effects_by_release(value: &ValueAtCursor) -> Vec<Vec<Effect>> {
    let path = &value.path;
    let is_printed = |values: &ChartValues| {
        let setting = values.effective(path);
        setting.is_some_and(|setting| {
            let mut fields = values.rendered_fields().into_iter();
            setting.as_bool().is_none() && fields.any(|field| field.is_fed_by(setting.span))
        })
    };
    let releases = &value.releases;
    let is_costly = releases.len() > MOST_COMPARED_IF_PRINTED && releases.iter().any(is_printed);
    let effects = |(position, values): (usize, &ChartValues)| {
        let is_compared = !is_costly && position < MOST_COMPARED && !values.unit.is_explored();
        let effects = is_compared.then(|| effects_of(values, path));
        effects.flatten().unwrap_or_default()
    };
    releases.par_iter().enumerate().map(effects).collect()
}

fn is_about(effect: &Effect, field: &RenderedField) -> bool {
    effect.path == field.path
        && effect.object.origin() == field.object.origin()
        && effect.object.name() == field.object.name()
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
        let lines = fields.iter().map(|field| list.describe(&values, field));
        let lines = lines.collect();
        list.add(&values, lines);
    }
    list.finish()
}

struct RenderingList<'n, 'a> {
    navigator: &'n Navigator<'a>,
    secrets: Secrets<'a>,
    releases_by_line: RootsByLine,
    is_of_interest: bool,
}

impl<'n, 'a> RenderingList<'n, 'a> {
    fn new(navigator: &'n Navigator<'a>) -> Self {
        RenderingList {
            navigator,
            secrets: navigator.secrets(),
            releases_by_line: RootsByLine::new(),
            is_of_interest: false,
        }
    }

    fn add(&mut self, values: &ChartValues, mut lines: Vec<String>) {
        self.is_of_interest |= !lines.is_empty();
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
        format!("{shown} of {}", title(&object))
    }

    /// Gives a line such as `` no `spec.replicas` of Deployment `web` ``, for what is not a scalar
    /// of the output.
    fn describe_effect(&mut self, values: &ChartValues, effect: &Effect) -> String {
        let object = title(&self.secrets.hidden(values.unit, &effect.object));
        let part = if effect.path.is_empty() {
            object
        } else {
            let path = without_marks(&path_text(&effect.path));
            format!("{} of {object}", code(&path))
        };
        match effect.kind {
            EffectKind::Changes => format!("a part of {part}"),
            EffectKind::Adds => format!("all of {part}"),
            EffectKind::LeavesOut => format!("no {part}"),
        }
    }

    fn finish(self) -> Option<String> {
        (self.is_of_interest && !self.releases_by_line.is_empty())
            .then(|| titled("Renders to", self.releases_by_line))
    }
}

fn title(object: &Object) -> String {
    let name = code(&without_marks(object.name()));
    format!("{} {name}", without_marks(object.short_kind_name()))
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
