//! Describes a chart's value: what the chart says about it, and what the field that it sets does.

use crate::lsp::chart::{Manual, ValueAtCursor};
use crate::lsp::fields;
use crate::query::Navigator;
use crate::render::helm::without_marks;
use crate::report::code;
use crate::yaml::{Node, path_text};

pub fn describe(navigator: &Navigator, value: &ValueAtCursor) -> Option<String> {
    let field = value.field(false);
    let is_in_autoscaler = field
        .as_ref()
        .is_some_and(|field| field.object.kind.is_validated());
    let mut paragraphs = Vec::new();
    for values in value.charts() {
        let manual = Manual::of(values, &value.path);
        paragraphs.push(manual.describe(&[]));
        for schema in manual.schema_fields(&[]) {
            let allowed: Vec<String> = schema
                .listed()
                .map(|json| code(&json.to_string()))
                .collect();
            if !allowed.is_empty() {
                paragraphs.push(format!("The chart takes {}.", allowed.join(", ")));
            }
        }
        // Any other default may be a password that no release in sight puts into its Secret.
        if let Some(default) = values.defaults(&value.path).first()
            && (is_in_autoscaler || default.as_bool().is_some())
            && default.key_span != value.node().key_span
        {
            paragraphs.extend(describe_default(navigator, default));
        }
    }
    if let Some(field) = &field {
        let kind = without_marks(field.object.short_kind_name());
        paragraphs.push(format!("It sets {} of the {kind}.", code(&field.path())));
        paragraphs.extend(fields::describe_at(field));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    let title = code(&path_text(&value.path));
    (!paragraphs.is_empty()).then(|| format!("**{title}**\n\n{}", paragraphs.join("\n\n")))
}

fn describe_default(navigator: &Navigator, default: &Node) -> Option<String> {
    let text = default.scalar_text()?;
    let written = navigator.store().text(default.span);
    let masked = navigator.secrets().masked(default.span.file);
    let is_public = masked.is_none_or(|file| file.text.get(default.span.range()) == Some(written));
    let shown = if text.is_empty() {
        "empty".into()
    } else {
        code(&text)
    };
    is_public.then(|| format!("The default is {shown}."))
}
