use crate::render::kro;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "kro-owns-namespace",
    severity: Warning,
    summary: "A graph creates the Namespace that its own instance lives in",
    why: "Deleting the instance deletes the Namespace, which waits for the instance, whose finalizer waits \
          for the Namespace. Any other Namespace template is info, as deleting the instance deletes all \
          that is in it.",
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
        .filter(|it| it.str_at("kind") == Some("Namespace"))
        .filter_map(|it| it.at("metadata.name"))
    {
        let name = node.text().unwrap_or_default();
        let instances = neighbours
            .lookup
            .custom_kinds
            .resources_of(graph.node.str_at("spec.schema.kind").unwrap_or_default());
        let instance = instances.iter().find(|it| {
            it.namespace().is_some() && kro::for_instance(name, it).as_deref() == it.namespace()
        });
        let own = Draft::at(
            node,
            "this graph creates the Namespace of its own instance, so deleting the instance hangs",
        )
        .help(HELP);
        out.push(match instance {
            Some(instance) => own.also(instance.name_node(), "this instance lives in it"),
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
