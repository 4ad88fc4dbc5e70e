//! Updates the references to objects that a kustomization has renamed or moved.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::BuildError;
use super::accumulation::Accumulation;
use super::field_spec::{FieldSpec, in_place_of, rewrite_children};
use super::identity::{NO_NAMESPACE, first_id, namespace_of};
use super::namesakes::Namesakes;
use super::reference_fields::{self, BUILT_IN, Reference};
use crate::model::Object;
use crate::yaml::Node;

/// The fields in which a HelmRelease and a Flux Kustomization name the source of their values.
const FLUX_REFERENCES: [&str; 2] = ["spec/valuesFrom", "spec/postBuild/substituteFrom"];

pub fn follow_renames(all: &mut Accumulation) {
    let configured = reference_fields::configured(all.configurations.files());
    let is_renamed = |object: &Object| object.ids().any(|(name, _)| name != object.name());
    let has_renamed = all.objects.iter().any(is_renamed);
    let may_name_namespace = |object: &Object| {
        let kind = object.kind_name();
        kind.ends_with("RoleBinding") || kind.ends_with("WebhookConfiguration")
    };
    if !has_renamed && configured.is_empty() && !all.objects.iter().any(may_name_namespace) {
        return;
    }
    let mut by_kind: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (position, object) in all.objects.iter().enumerate() {
        let kind = first_id(object).kind;
        match by_kind.get_mut(kind) {
            Some(positions) => positions.push(position),
            None => {
                by_kind.insert(kind.into(), vec![position]);
            }
        }
    }
    let everything: Vec<usize> = (0..all.objects.len()).collect();
    let of_kind = |spec: &FieldSpec| match spec.kind.as_str() {
        "" => everything.as_slice(),
        kind => by_kind.get(kind).map_or(&[][..], Vec::as_slice),
    };
    for reference in BUILT_IN.iter().chain(&configured) {
        let referred = of_kind(&reference.referred);
        let has_changed = referred
            .iter()
            .map(|&position| &all.objects[position])
            .any(|object| {
                is_renamed(object) || (reference.has_namespace && !object.former_ids.is_empty())
            });
        if !has_changed {
            continue;
        }
        let mut follower = Follower::new(&all.objects, reference, referred);
        let mut changed: FxHashMap<usize, Node> = FxHashMap::default();
        for spec in &reference.fields {
            for &position in of_kind(spec) {
                let referrer = &all.objects[position];
                if !spec.matches_as(referrer, first_id(referrer).kind) {
                    continue;
                }
                let node = changed.get(&position).unwrap_or(&referrer.node);
                let follow = &mut |field: &Node| follower.follow(referrer, spec, field);
                if let Some(node) = spec.rewrite(node, follow) {
                    changed.insert(position, node);
                }
            }
        }
        let errors = follower.errors;
        if !errors.is_empty() && all.is_certain() {
            all.errors.extend(errors);
        }
        for (position, node) in changed {
            all.objects[position].node = node;
        }
    }
}

/// Follows the references to one kind.
struct Follower<'a> {
    objects: &'a [Object],
    by_former_name: FxHashMap<&'a str, Namesakes<'a>>,
    /// For each first namespace, this has the namespaces in which those objects are now.
    moves: OnceCell<FxHashMap<&'a str, FxHashSet<&'a str>>>,
    errors: Vec<BuildError>,
}

impl<'a> Follower<'a> {
    fn new(objects: &'a [Object], reference: &Reference, referred: &[usize]) -> Follower<'a> {
        let mut by_former_name: FxHashMap<&str, Namesakes> = FxHashMap::default();
        for object in referred.iter().map(|&position| &objects[position]) {
            if reference.referred.matches_as(object, first_id(object).kind) {
                for former in &object.former_ids {
                    by_former_name.entry(&former.name).or_default().add(object);
                }
            }
        }
        Follower {
            objects,
            by_former_name,
            moves: OnceCell::new(),
            errors: Vec::new(),
        }
    }

    /// Gives the new value of `field`, which is a name, a map with a name, or a list of either.
    fn follow(&mut self, referrer: &'a Object, spec: &FieldSpec, field: &Node) -> Option<Node> {
        if field.is_list() {
            return rewrite_children(field, |item| self.follow(referrer, spec, item));
        }
        let name = if field.is_map() {
            field.entry("name")?
        } else {
            field
        };
        let namespace = field.entry("namespace").and_then(Node::text);
        let candidates = self.candidates(referrer, spec, name.text()?, namespace);
        let target = *candidates.first()?;
        let is_like_target = |other: &&Object| {
            other.name() == target.name()
                && (!field.is_map() || other.namespace() == target.namespace())
        };
        let rival = candidates
            .iter()
            .copied()
            .find(|other| !is_like_target(other));
        let new_name =
            match rival {
                // A release is given a generator's values by the name that is written, since vpalint
                // leaves generated objects out.
                _ if target.is_generated
                    && FLUX_REFERENCES
                        .iter()
                        .any(|path| spec.path.starts_with(path)) =>
                {
                    return None;
                }
                Some(rival) => {
                    self.errors.push(BuildError::misfit(
                    name.head(),
                    format!("this may mean {} or {}", target.describe(), rival.describe()),
                    "both once had this name, so write the name that one of them has in the end",
                ));
                    Node::unknown_at(name.span)
                }
                None if name.text() == Some(target.name()) => name.clone(),
                None => Node {
                    unknown: target.name_node().unknown,
                    ..Node::string(target.name(), name.span)
                },
            };
        let new_name = in_place_of(name, new_name);
        if !field.is_map() {
            return (new_name.text() != name.text()).then_some(new_name);
        }
        let mut map = field.clone();
        map.set(new_name);
        if target
            .namespace()
            .is_some_and(|moved| Some(moved) != namespace)
        {
            map.set(target.node.at("metadata.namespace")?.clone());
        }
        Some(map)
    }

    /// Gives the objects that `referrer` may mean by `name`, and by `namespace` if it gives one.
    fn candidates(
        &self,
        referrer: &'a Object,
        spec: &FieldSpec,
        name: &str,
        namespace: Option<&str>,
    ) -> Vec<&'a Object> {
        let Some(namesakes) = self.by_former_name.get(name) else {
            return Vec::new();
        };
        let own = namespace_of(referrer);
        let visible = (own != NO_NAMESPACE).then(|| visible_namespaces(referrer));
        let is_visible = |namespace: &str| {
            visible
                .as_ref()
                .is_none_or(|visible| visible.contains(&namespace))
        };
        // A namespace is taken for an object's first one if any object in sight started there.
        let is_first_namespace = namespace
            .and_then(|namespace| self.moves().get(namespace))
            .is_some_and(|now| match &visible {
                Some(visible) => visible.iter().any(|namespace| now.contains(namespace)),
                None => true,
            });
        let role_kind = referrer
            .node
            .str_at("roleRef.kind")
            .filter(|_| spec.path.ends_with("roleRef/name"));
        let is_eligible = |object: &Object| {
            let now = namespace_of(object);
            let is_in_reach = own == NO_NAMESPACE
                || now == NO_NAMESPACE
                || now == own
                || (object.kind_name() == "ServiceAccount" && is_visible(now));
            let compared = if is_first_namespace {
                first_id(object).namespace
            } else {
                now
            };
            is_in_reach
                && namespace.is_none_or(|namespace| namespace == compared)
                && role_kind.is_none_or(|kind| kind == first_id(object).kind)
        };
        namesakes.choose(referrer, visible.as_deref(), is_eligible)
    }

    fn moves(&self) -> &FxHashMap<&'a str, FxHashSet<&'a str>> {
        self.moves.get_or_init(|| {
            let mut moves: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
            for object in self.objects {
                let first = first_id(object).namespace;
                moves.entry(first).or_default().insert(namespace_of(object));
            }
            moves
        })
    }
}

/// Gives the namespaces whose objects a namespaced object can refer to. Those are its own, and for
/// a RoleBinding also those that its subjects name.
fn visible_namespaces(referrer: &Object) -> Vec<&str> {
    let mut namespaces = vec![namespace_of(referrer)];
    if referrer.kind_name() == "RoleBinding" {
        let subjects = referrer.node.items_at("subjects").iter();
        let accounts = subjects.filter(|subject| subject.str_at("kind") == Some("ServiceAccount"));
        namespaces.extend(accounts.filter_map(|account| account.get("namespace")?.text()));
        namespaces.sort_unstable();
        namespaces.dedup();
    }
    namespaces
}
