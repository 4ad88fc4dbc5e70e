//! Finds references to a KEDA authentication or a Secret that narrowly miss an object in the
//! repository.

use crate::deploy::{Search, UnitObject, is_custom_resource};
use crate::load::File;
use crate::model::{Authentication, Trigger};
use crate::rules::prelude::*;
use crate::suggest::is_typo;

pub static RULE: Rule = Rule {
    id: "keda-auth-mismatch",
    severity: Warning,
    summary: "An authentication or its Secret is not there, and one very like it is",
    why: "When an authentication or a Secret is missing, KEDA only logs it, and builds the scaler without \
          those parameters. The scaler then fails if it needs one, and else connects with no login. KEDA \
          looks for each in one namespace and under one kind, so a reference to a TriggerAuthentication does \
          not find a ClusterTriggerAuthentication of the same name. If kustomize renames the object, it does \
          not update either kind of reference. The rule is quiet if anything in the repository, such as an \
          ExternalSecret, may create the object.",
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
        Check::WithNeighbours(
            &[Kind::ScaledObject, Kind::ScaledJob],
            check_authentications,
        ),
        Check::WithNeighbours(&[Kind::TriggerAuthentication], check_secrets),
    ],
};

/// An annotation whose key has one of these words asks a controller to copy a Secret to other
/// namespaces.
const REPLICATORS: [&str; 4] = ["reflector.", "replicator.", "kubed.", "sync"];

fn check_authentications(neighbours: &Neighbours, out: &mut Drafts) {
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

/// Checks the Secrets that an authentication names. A cluster-wide authentication is skipped,
/// because it reads Secrets in KEDA's own namespace, which is unknown.
fn check_secrets(neighbours: &Neighbours, out: &mut Drafts) {
    let authentication = Authentication(neighbours.placed.object);
    for node in authentication
        .secret_names()
        .filter(|_| !authentication.is_cluster_wide())
    {
        if node.as_str().is_some_and(|name| {
            neighbours
                .lookup
                .referenced(neighbours.placed, Kind::Secret, name)
                .next()
                .is_none()
        }) {
            out.extend(mismatch(neighbours, node, Kind::Secret, "Secret"));
        }
    }
}

/// Reports the dangling reference in `node`, if an object comes close to what it names.
fn mismatch(neighbours: &Neighbours, node: &Node, kind: Kind, kind_name: &str) -> Option<Draft> {
    let placed = neighbours.placed;
    let store = neighbours.subject.store;
    let name = node.as_str()?;
    let in_unit = neighbours
        .lookup
        .of_kind_in_unit(placed, kind)
        .iter()
        .copied();
    // Authentications are looked for in other units too, but the Secrets of other units are not
    // read.
    let beside = neighbours
        .lookup
        .of_kind(placed, kind, |_| kind != Kind::Secret);
    let beside = beside.filter(|candidate| !candidate.is_in_unit_of(&placed));
    let mut candidates =
        neighbours
            .lookup
            .bounded(placed, Search::Credentials, in_unit.chain(beside));
    let (candidate, help) = candidates.find_map(|candidate| {
        Some((
            candidate.object,
            remedy(neighbours, candidate, kind_name, name)?,
        ))
    })?;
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
    Some(draft.related_to(candidate.name_node(), label).help(help))
}

/// Says how to make the reference reach the candidate. Gives `None` unless the candidate is a near
/// miss.
fn remedy(
    neighbours: &Neighbours,
    candidate: UnitObject,
    kind_name: &str,
    name: &str,
) -> Option<String> {
    let from = neighbours.placed;
    let object = candidate.object;
    let namespaces = from
        .object
        .node
        .str_at("metadata.namespace")
        .zip(object.node.str_at("metadata.namespace"));
    let is_apart = !Authentication(object).is_cluster_wide()
        && namespaces.is_some_and(|(own, other)| own != other);
    let is_replicated = || {
        object
            .node
            .entries_at("metadata.annotations")
            .any(|annotation| REPLICATORS.iter().any(|word| annotation.key.contains(word)))
    };
    let is_used = || {
        let uses = &neighbours.lookup.name_uses;
        let store = neighbours.subject.store;
        [candidate.unit, from.unit]
            .into_iter()
            .any(|unit| uses.is_referred_to(store, unit, object))
    };
    if object.uncertain || object.name_node().unknown {
        return None;
    }
    let has_same_name = object.name() == name;
    let has_same_kind = object.kind_name() == kind_name;
    match (has_same_name, has_same_kind, is_apart) {
        (true, true, true) if !is_replicated() => Some(format!(
            "put a {kind_name} of that name in the namespace `{}`",
            namespaces?.0
        )),
        (true, false, false) => Some(format!("write `kind: {}`", object.kind_name())),
        (false, true, false)
            if candidate.is_in_unit_of(&from)
                && object.ids().any(|(known_name, _)| known_name == name) =>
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

/// Tells whether some file, as it is written, may create the missing object. The file may hold a
/// generator, an operator's resource, or the object itself in a unit whose namespace is set
/// elsewhere.
fn may_be_made(neighbours: &Neighbours, near_miss: &Object, kind_name: &str, name: &str) -> bool {
    let from = neighbours.placed.object;
    let store = neighbours.subject.store;
    let is_maker = |object: &Object| {
        let is_there = object.kind_name().starts_with("Cluster")
            || object
                .node
                .str_at("metadata.namespace")
                .zip(from.namespace())
                .is_none_or(|(one, other)| one == other);
        match object.kind_name() {
            _ if object.origin() == near_miss.origin() => false,
            own if own == kind_name => object.name() == name && is_there,
            _ if is_custom_resource(object) => is_there,
            _ => object
                .node
                .items_at("secretGenerator")
                .iter()
                .any(|generator| generator.str_at("name") == Some(name)),
        }
    };
    let may_render = |file: &File| {
        ![from, near_miss]
            .iter()
            .any(|object| object.origin().file == file.id)
            && file.source.text.contains(kind_name)
    };
    let makers = neighbours.lookup.name_uses.makers(store, name);
    makers.is_some_and(|makers| {
        makers.templates(store).any(may_render) || makers.objects(store).any(is_maker)
    })
}
