//! Finds expressions in a kro ResourceGraphDefinition that start from a name that the graph does
//! not define.

use crate::cel;
use crate::deploy::UnitKind;
use crate::render::kro;
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "kro-unknown-reference",
    severity: Error,
    summary: "An expression in a ResourceGraphDefinition starts from an unknown name",
    why: "An expression may read `schema`, a resource's id, a `forEach` or macro variable, and CEL's own \
          functions. With any other name, kro leaves the graph inactive and creates no CRD for it.",
    example: &["
 apiVersion: kro.run/v1alpha1
 kind: ResourceGraphDefinition
 metadata: {name: app}
 spec:
   schema: {apiVersion: v1alpha1, kind: App}
   resources:
     - id: settings
       template:
         apiVersion: v1
         kind: ConfigMap
         metadata:
-          name: ${spec.name}
+          name: ${schema.spec.name}"],
    checks: &[Check::Alone(&[Kind::ResourceGraph], check)],
};

/// Any expression may use these names: kro's variables, the namespaces of its functions, and CEL's
/// types.
const BUILT_IN: &str =
    "schema each runtime base64 cel format hash ip json lists math optional random regex \
                        sets strings
    bool bytes double dyn google int list map null_type optional_type string type uint";

fn check(subject: &Subject, out: &mut Drafts) {
    let graph = subject.object;
    let Some(ids) = kro::resources(graph)
        .iter()
        .map(|resource| resource.str_at("id"))
        .collect::<Option<Vec<_>>>()
        .filter(|_| !graph.uncertain)
    else {
        return;
    };
    for holder in kro::resources(graph)
        .iter()
        .chain(graph.node.at("spec.schema.status"))
    {
        let iterators = holder
            .items_at("forEach")
            .iter()
            .flat_map(Node::entries)
            .map(|iterator| iterator.key.as_str());
        let names: Vec<&str> = ids
            .iter()
            .copied()
            .chain(iterators)
            .chain(["schema"])
            .collect();
        holder.visit(&mut Vec::new(), &mut |node, _| {
            let text = node.text().unwrap_or_default();
            let first_unknown = kro::expressions(text)
                .into_iter()
                .find_map(|range| unknown_name(subject, node, &text[range], &names));
            if let Some(draft) = first_unknown {
                out.push(draft);
            }
        });
    }
}

fn unknown_name(subject: &Subject, node: &Node, expression: &str, names: &[&str]) -> Option<Draft> {
    let parsed = cel::compile(expression).ok()?;
    let name = cel::free_names(&parsed).into_iter().find(|name| {
        !names.contains(name)
            && !BUILT_IN
                .split_whitespace()
                .any(|built_in| built_in == *name)
    })?;
    // Flux or envsubst may replace a bare name before kro sees it.
    let is_substituted =
        matches!(subject.unit.kind, UnitKind::GitOps(_)) || !name.contains(char::is_lowercase);
    if expression == name && is_substituted && !subject.is_in_stream() {
        return None;
    }
    let mut draft = Draft::at(node, format!("this graph has no resource `{name}`"))
        .help(suggest_or_list(name, names));
    if let Some(offset) = subject.store.text(node.span).find(expression) {
        let start = node.span.range().start + offset;
        draft.span = Span::new(node.span.file, start..start + expression.len());
    }
    Some(draft.keeps_value())
}
