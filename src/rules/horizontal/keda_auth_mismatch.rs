use crate::deploy::{Search, UnitObject, is_custom_resource};
use crate::load::File;
use crate::model::{Authentication, Trigger};
use crate::rules::prelude::*;
use crate::suggest::is_typo;

pub static RULE: Rule = Rule {
    id: "keda-auth-mismatch",
    severity: Warning,
    summary: "An authentication or its Secret is not there, and one very like it is",
    why: "KEDA only logs a missing authentication or Secret, and the scaler goes on without credentials. \
          Each is looked up in one namespace and under one kind, and kustomize renames neither reference. \
          It is quiet where anything in the repository may make the object, such as an ExternalSecret.",
    example: &[
        SCALED_OBJECT,
        "
   triggers:
     - type: rabbitmq
       metadata: {queueName: orders}
-      authenticationRef: {name: broker}
+      authenticationRef: {name: broker, kind: ClusterTriggerAuthentication}",
        NEXT,
        "
 apiVersion: keda.sh/v1alpha1
 kind: ClusterTriggerAuthentication
 metadata: {name: broker}
 spec:
   secretTargetRef: [{parameter: host, name: broker, key: url}]",
    ],
    checks: &[
        Check::WithNeighbours(&[Kind::ScaledObject, Kind::ScaledJob], authentications),
        Check::WithNeighbours(&[Kind::TriggerAuthentication], secrets),
    ],
};

/// Annotations by which a controller copies a Secret to other namespaces.
const REPLICATORS: [&str; 4] = ["reflector.", "replicator.", "kubed.", "sync"];

fn authentications(neighbours: &Neighbours, out: &mut Drafts) {
    for trigger in Trigger::all_in(neighbours.placed.object) {
        let Some(((kind, name), node)) = trigger
            .authentication()
            .zip(trigger.0.at("authenticationRef.name"))
        else {
            continue;
        };
        if neighbours
            .lookup
            .authentication(neighbours.placed, kind, name)
            .is_none()
        {
            out.extend(mismatch(
                neighbours,
                node,
                Kind::TriggerAuthentication,
                kind,
            ));
        }
    }
}

/// A cluster-wide authentication reads Secrets in KEDA's namespace, which is unknown.
fn secrets(neighbours: &Neighbours, out: &mut Drafts) {
    let authentication = Authentication(neighbours.placed.object);
    for node in authentication
        .secret_names()
        .filter(|_| !authentication.is_cluster_wide())
    {
        if node.as_str().is_some_and(|it| {
            neighbours
                .lookup
                .referenced(neighbours.placed, Kind::Secret, it)
                .next()
                .is_none()
        }) {
            out.extend(mismatch(neighbours, node, Kind::Secret, "Secret"));
        }
    }
}

fn mismatch(neighbours: &Neighbours, node: &Node, kind: Kind, kind_name: &str) -> Option<Draft> {
    let (placed, store, name) = (neighbours.placed, neighbours.subject.store, node.as_str()?);
    let in_unit = neighbours
        .lookup
        .of_kind_in_unit(placed, kind)
        .iter()
        .copied();
    // Secrets of other units are not read.
    let beside = neighbours
        .lookup
        .of_kind(placed, kind, |_| kind != Kind::Secret);
    let beside = beside.filter(|it| !it.is_in_unit_of(&placed));
    let mut candidates =
        neighbours
            .lookup
            .bounded(placed, Search::Credentials, in_unit.chain(beside));
    let (candidate, help) =
        candidates.find_map(|it| Some((it.object, remedy(neighbours, it, kind_name, name)?)))?;
    if placed.object.uncertain
        || placed.object.beside_missing_file
        || placed.unit.may_hide_objects(store)
        || may_be_made(neighbours, candidate, kind_name, name)
    {
        return None;
    }
    let title = if kind_name.starts_with("Cluster") {
        name.into()
    } else {
        placed.object.qualify(name)
    };
    let draft = Draft::at(
        node,
        format!("there is no {kind_name} {title}, so KEDA goes on without it"),
    );
    let label = format!(
        "there is {} {}",
        candidate.kind_name(),
        candidate.qualified_name()
    );
    Some(draft.also(candidate.name_node(), label).help(help))
}

/// `None` unless the candidate is a near miss.
fn remedy(
    neighbours: &Neighbours,
    candidate: UnitObject,
    kind_name: &str,
    name: &str,
) -> Option<String> {
    let (from, object) = (neighbours.placed, candidate.object);
    let namespaces = from
        .object
        .node
        .str_at("metadata.namespace")
        .zip(object.node.str_at("metadata.namespace"));
    let is_apart =
        !Authentication(object).is_cluster_wide() && namespaces.is_some_and(|(a, b)| a != b);
    let is_replicated = || {
        object
            .node
            .entries_at("metadata.annotations")
            .any(|it| REPLICATORS.iter().any(|word| it.key.contains(word)))
    };
    let is_used = || {
        let (uses, store) = (&neighbours.lookup.name_uses, neighbours.subject.store);
        [candidate.unit, from.unit]
            .into_iter()
            .any(|unit| uses.is_referred_to(store, unit, object))
    };
    match (
        object.name() == name,
        object.kind_name() == kind_name,
        is_apart,
    ) {
        _ if object.uncertain || object.name_node().unknown => None,
        (true, true, true) if !is_replicated() => Some(format!(
            "put a {kind_name} of that name in the namespace `{}`",
            namespaces?.0
        )),
        (true, false, false) => Some(format!("write `kind: {}`", object.kind_name())),
        (false, true, false)
            if candidate.is_in_unit_of(&from) && object.ids().any(|(it, _)| it == name) =>
        {
            Some(format!(
                "kustomize renames it to `{}`; add a `nameReference` configuration for this field",
                object.name()
            ))
        }
        (false, true, false) if is_typo(name, object.name()) && !is_used() => {
            Some(format!("did you mean `{}`?", object.name()))
        }
        _ => None,
    }
}

/// Whether some file, as it is written, may put the object there: the object itself in a unit whose
/// namespace is set elsewhere, a generator, or an operator's resource.
fn may_be_made(neighbours: &Neighbours, near_miss: &Object, kind_name: &str, name: &str) -> bool {
    let (from, store) = (neighbours.placed.object, neighbours.subject.store);
    let is_maker = |it: &Object| {
        let is_there = it.kind_name().starts_with("Cluster")
            || it
                .node
                .str_at("metadata.namespace")
                .zip(from.namespace())
                .is_none_or(|(a, b)| a == b);
        match it.kind_name() {
            _ if it.origin() == near_miss.origin() => false,
            own if own == kind_name => it.name() == name && is_there,
            _ if is_custom_resource(it) => is_there,
            _ => it
                .node
                .items_at("secretGenerator")
                .iter()
                .any(|it| it.str_at("name") == Some(name)),
        }
    };
    let may_render = |file: &File| {
        ![from, near_miss]
            .iter()
            .any(|it| it.origin().file == file.id)
            && file.source.text.contains(kind_name)
    };
    let makers = neighbours.lookup.name_uses.makers(store, name);
    makers.is_some_and(|it| it.templates(store).any(may_render) || it.objects(store).any(is_maker))
}
