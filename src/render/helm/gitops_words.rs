//! Tells from its words whether a release may render an object of Flux or Argo CD.
//!
//! Planning renders every such release, whichever file is checked. So this looks closer than a
//! file's mentions do.

use super::chart::Chart;
use super::layer::Layer;
use crate::load::{Mentions, Store};
use crate::source::FileId;
use crate::yaml::Node;

const ARGO_API: &str = "apiVersion: argoproj.io/v1alpha1";
const FLUX_GROUP: &str = "toolkit.fluxcd.io";

pub fn may_render_gitops(store: &Store, chart: &Chart, layers: &[Layer]) -> bool {
    let is_in_file = |id: FileId| {
        let file = store.file(id);
        file.mentions().contains(Mentions::GITOPS) && is_in_text(&file.source.text)
    };
    // Inline values count by their own words, since the file around them is often such an object.
    let is_in_layer = |layer: &Layer| match layer {
        Layer::File(id) => is_in_file(*id),
        Layer::Values(node) | Layer::Set(_, node) => is_in_values(node),
        Layer::Hidden(_) => false,
    };
    chart.file_ids().any(is_in_file) || layers.iter().any(is_in_layer)
}

fn is_in_values(node: &Node) -> bool {
    // Every API of these tools has `.io/`, and most values do not.
    let names_api = |text: &str| text.contains(".io/") && is_in_text(text);
    node.text().is_some_and(names_api) || node.children().iter().any(is_in_values)
}

/// Leaves out the lines that have a word of these tools for another reason: prose, a group of Flux
/// with no version, as in a role or a CRD, and the API of Argo on a kind such as a Workflow.
fn is_in_text(text: &str) -> bool {
    let mut kept = String::with_capacity(text.len());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let next_kind = line
            .strip_suffix(ARGO_API)
            .zip(lines.peek())
            .and_then(|(indentation, next)| next.strip_prefix(indentation)?.strip_prefix("kind: "));
        let is_bare_group = line.ends_with(FLUX_GROUP) && !line.contains('/');
        if !is_bare_group && !is_prose(line) && !next_kind.is_some_and(is_other_kind) {
            kept += line;
            kept.push('\n');
        }
    }
    Mentions::of(&kept).contains(Mentions::GITOPS)
}

/// The descriptions in a CRD often give another API as an example, and such charts are large.
fn is_prose(line: &str) -> bool {
    let sentence = line.trim_start().strip_prefix("description: ");
    // The line may go on with an action, or with further keys of a map in brackets.
    sentence.is_some_and(|text| !text.contains("{{") && !text.contains(':'))
}

fn is_other_kind(name: &str) -> bool {
    name.bytes().all(|letter| letter.is_ascii_alphabetic())
        && !["", "List"].contains(&name)
        && !name.starts_with("Application")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_object_that_may_deploy_something_counts() {
        for (text, expected) in [
            (format!("{ARGO_API}\nkind: Application\n"), true),
            (format!("{ARGO_API}\nkind: {{{{ .kind }}}}\n"), true),
            (
                format!("{ARGO_API}\nmetadata: {{}}\nkind: Workflow\n"),
                true,
            ),
            (format!("a:\n  {ARGO_API}\nkind: Template\n"), true),
            (format!("apiVersion: helm.{FLUX_GROUP}/v2\n"), true),
            (format!("{ARGO_API}\r\nkind: Workflow\r\n"), false),
            (format!("a: |\n  {ARGO_API}\n  kind: Plugin\n"), false),
            ("description: As argoproj.io/v1alpha1\n".into(), false),
            (format!("{{\n  description: a, {ARGO_API}}}\n"), true),
            (format!("description: a\r{ARGO_API}\r"), true),
            (format!("apiGroups:\n- helm.{FLUX_GROUP}\n"), false),
        ] {
            assert_eq!(is_in_text(&text), expected, "{text}");
        }
    }
}
