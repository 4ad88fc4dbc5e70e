//! Finds kro ResourceGraphDefinitions that create a Namespace, above all the one that their own
//! instance lives in.

use crate::render::kro;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "kro-owns-namespace",
    severity: Warning,
    summary: "A graph creates the Namespace that its own instance lives in",
    why: "Deleting the instance deletes the Namespace. The Namespace waits for the instance in it to go, \
          while the instance's finalizer waits for the Namespace, so the deletion hangs. A template for \
          any other Namespace is reported as info, because deleting the instance deletes everything in \
          that Namespace.",
    example: &["
 apiVersion: kro.run/v1alpha1
 kind: ResourceGraphDefinition
 metadata: {name: app}
 spec:
   schema: {apiVersion: v1alpha1, kind: App}
   resources:
     - id: home
-      template:
+      externalRef:
         apiVersion: v1
         kind: Namespace
         metadata:
           name: ${schema.metadata.namespace}"],
    checks: &[Check::WithNeighbours(&[Kind::ResourceGraph], check)],
};

const HELP: &str = "create it outside the graph, and keep it from being pruned with \
                    `kustomize.toolkit.fluxcd.io/prune: disabled` or `argocd.argoproj.io/sync-options: \
                    Prune=false,Delete=false`";

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let graph = neighbours.placed.object;
    let templates = kro::resources(graph)
        .iter()
        .filter_map(|resource| resource.get("template"));
    for node in templates
        .filter(|template| template.str_at("kind") == Some("Namespace"))
        .filter_map(|template| template.at("metadata.name"))
    {
        let name = node.text().unwrap_or_default();
        let instances = neighbours
            .lookup
            .custom_kinds
            .resources_of(graph.node.str_at("spec.schema.kind").unwrap_or_default());
        let instance = instances.iter().find(|instance| {
            instance.namespace().is_some()
                && kro::for_instance(name, instance).as_deref() == instance.namespace()
        });
        let own = Draft::at(
            node,
            "this graph creates the Namespace of its own instance, so deleting the instance hangs",
        )
        .help(HELP);
        out.push(match instance {
            Some(instance) => own.related_to(instance.name_node(), "this instance lives in it"),
            None if name.replace(' ', "") == "${schema.metadata.namespace}" => own,
            None => Draft::at(
                node,
                "deleting an instance deletes this Namespace and all that is in it",
            )
            .help(HELP)
            .severity(Info),
        });
    }
}
