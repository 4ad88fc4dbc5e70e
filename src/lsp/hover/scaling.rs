//! Says what scales the workload that the cursor names.

use super::list::{RootsByLine, shortened, titled};
use crate::check::Secrets;
use crate::lsp::cursor::Cursor;
use crate::lsp::links::{Link, LinkAtCursor};
use crate::model::{Kind, Object, Resource, Scaler, Vpa};
use crate::query::{DocumentInstance, Navigator};
use crate::report::code;
use crate::source::paths;
use crate::yaml::Node;

pub fn describe(navigator: &Navigator, cursor: &Cursor) -> Option<String> {
    let is_on_identity = matches!(
        cursor.keys()[..],
        ["kind"] | ["metadata", "name"] | ["spec", "replicas"]
    );
    let instances: Vec<DocumentInstance> = match cursor.object.kind {
        Kind::Workload | Kind::Other if is_on_identity && cursor.object.is_manifest() => {
            cursor.instances(navigator)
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
    let mut roots_by_line = RootsByLine::new();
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
    Some(titled("Scaled by", roots_by_line))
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
            let least = count(scaler.stated_min_replicas(), scaler.min_replicas_node());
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
