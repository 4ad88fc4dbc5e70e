//! Writes the hover text: what the field under the cursor does, and what scales the workload that
//! it names.

use std::collections::{BTreeMap, BTreeSet};

use gen_lsp_types as lsp;

use super::convert;
use super::cursor::Cursor;
use super::fields::{self, trigger};
use super::links::{Link, LinkAtCursor};
use crate::check::Secrets;
use crate::model::{Kind, Object, Resource, Scaler, Vpa};
use crate::query::{DocumentInstance, Navigator};
use crate::report::code;
use crate::source::{SourceFile, paths};
use crate::yaml::Node;

/// The most items that one list shows. A base may have hundreds of overlays.
const MOST_LISTED: usize = 8;

/// Gives the hover for the cursor's place. Without a navigator, as under a bad config, only the
/// field is described.
pub fn at(
    navigator: Option<&Navigator>,
    source: &SourceFile,
    cursor: &Cursor,
) -> Option<lsp::Hover> {
    let of_field = || fields::describe(cursor.object.kind, &cursor.path()).map(String::from);
    let field = trigger::describe(cursor).or_else(of_field);
    let field = field
        .zip(cursor.keys().pop())
        .map(|(text, key)| format!("**{}**\n\n{text}", code(key)));
    let parts: Vec<String> = field
        .into_iter()
        .chain(navigator.and_then(|navigator| describe_scaling(navigator, cursor)))
        .collect();
    (!parts.is_empty()).then(|| lsp::Hover {
        contents: lsp::Contents::MarkupContent(convert::markdown(parts.join("\n\n---\n\n"))),
        range: Some(convert::range(source, &cursor.range)),
    })
}

fn describe_scaling(navigator: &Navigator, cursor: &Cursor) -> Option<String> {
    let is_on_identity = matches!(
        cursor.keys()[..],
        ["kind"] | ["metadata", "name"] | ["spec", "replicas"]
    );
    let instances: Vec<DocumentInstance> = match cursor.object.kind {
        Kind::Workload | Kind::Other if is_on_identity && cursor.object.is_manifest() => {
            navigator.instances(&cursor.object)
        }
        _ => {
            LinkAtCursor::under(navigator, cursor)
                .filter(|linked| linked.link == Link::Target)?
                .instances
        }
    };
    let mut found: Vec<_> = navigator
        .autoscalers(&instances)
        .into_iter()
        .map(|(_, autoscaler)| (autoscaler.object, autoscaler.unit))
        .collect();
    // A document that does not parse is in no unit, but its autoscaler is listed all the same.
    found.extend(
        instances
            .iter()
            .filter(|instance| instance.object.kind.is_autoscaler())
            .map(|instance| (&instance.object, instance.unit)),
    );
    let mut roots_by_line: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut secrets = Secrets::new(navigator.store());
    for (object, unit) in found {
        let object = &secrets.hidden(unit, object);
        let root = unit.is_root().then(|| code(&unit.title(navigator.base())));
        roots_by_line
            .entry(describe_autoscaler(navigator, object)?)
            .or_default()
            .extend(root);
    }
    if roots_by_line.is_empty() {
        return (cursor.object.kind == Kind::Workload)
            .then(|| "No autoscaler in this repository scales it.".into());
    }
    let lines = roots_by_line.into_iter().map(|(line, roots)| {
        if roots.is_empty() {
            line
        } else {
            format!("{line}, in {}", shortened(roots.into_iter()).join(", "))
        }
    });
    Some(format!(
        "**Scaled by**\n\n- {}",
        shortened(lines).join("\n- ")
    ))
}

/// Describes an autoscaler in one line, such as ``HPA `web` (`base/hpa.yaml`): 2 to 10 replicas``,
/// followed by its metrics.
fn describe_autoscaler(navigator: &Navigator, object: &Object) -> Option<String> {
    let effect = match Vpa::of(object) {
        Some(vpa) => {
            let mode = vpa
                .mode_node()
                .map_or(Some("Recreate".into()), |mode| mode.scalar_text());
            let policies = vpa.possible_policies();
            let sized = Resource::ALL
                .into_iter()
                .filter(|resource| policies.iter().any(|policy| policy.controls(*resource)));
            let sized: Vec<&str> = sized.map(Resource::name).collect();
            let sized = if sized.is_empty() {
                "no resource".into()
            } else {
                sized.join(" and ")
            };
            format!("mode {} for {sized}", code(mode.as_deref().unwrap_or("?")))
        }
        None => {
            let scaler = Scaler::of(object)?;
            // In a document that does not parse, a number is still text.
            let count = |known: Option<i64>, node: Option<&Node>| {
                known
                    .or_else(|| node?.text()?.parse().ok())
                    .map_or("?".into(), |number| number.to_string())
            };
            let least = count(scaler.idle_replicas(), scaler.min_replicas_node());
            let most = count(scaler.max_replicas(), scaler.max_replicas_node());
            let metrics = shortened(scaler.metric_names().map(|name| code(name.unwrap_or("?"))));
            let metrics = (!metrics.is_empty()).then(|| format!(" on {}", metrics.join(", ")));
            format!("{least} to {most} replicas{}", metrics.unwrap_or_default())
        }
    };
    let file = paths::display(
        navigator.store().path(object.origin().file),
        navigator.base(),
    );
    Some(format!(
        "{} {} ({}): {effect}",
        object.short_kind_name(),
        code(object.name()),
        code(&file)
    ))
}

/// Keeps the first [`MOST_LISTED`] items, and adds one that counts the rest.
fn shortened(mut all: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<String> = all.by_ref().take(MOST_LISTED).collect();
    let rest = all.count();
    if rest > 0 {
        first.push(format!("{rest} more"));
    }
    first
}
