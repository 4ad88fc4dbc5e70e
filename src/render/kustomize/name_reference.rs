//! Updates the references to objects that a kustomization has renamed.
//!
//! kustomize knows the field in which an HPA names its target. It knows neither a VPA's nor a
//! ScaledObject's.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::field_spec::FieldSpec;
use crate::model::Object;
use crate::source::Span;
use crate::yaml::Node;

/// A kind that is referred to, and the fields that name an object of that kind.
type Reference = (FieldSpec, Vec<FieldSpec>);

static BUILT_IN: LazyLock<Vec<Reference>> = LazyLock::new(|| {
    let in_pods = |paths: &[&str]| {
        let kinds = [
            "Deployment",
            "StatefulSet",
            "DaemonSet",
            "ReplicaSet",
            "Job",
        ]
        .map(|kind| (kind, "spec"));
        let pods = kinds
            .into_iter()
            .chain([("CronJob", "spec/jobTemplate/spec")]);
        let specs = pods.flat_map(|(kind, parent)| {
            paths
                .iter()
                .map(move |path| (kind, format!("{parent}/template/spec/{path}")))
        });
        let in_containers = |(kind, path): (&str, String)| {
            let lists: &[&str] = if path.contains('*') {
                &["containers", "initContainers"]
            } else {
                &[""]
            };
            lists
                .iter()
                .map(|list| FieldSpec::new(kind, path.replace('*', list), false))
                .collect::<Vec<_>>()
        };
        specs.flat_map(in_containers).collect()
    };
    let scaled = [
        "Deployment",
        "ReplicaSet",
        "ReplicationController",
        "StatefulSet",
    ]
    .map(|kind| {
        (
            kind,
            vec![FieldSpec::new(
                "HorizontalPodAutoscaler",
                "spec/scaleTargetRef/name",
                false,
            )],
        )
    });
    let config_maps = [
        "volumes/configMap/name",
        "volumes/projected/sources/configMap/name",
        "*/env/valueFrom/configMapKeyRef/name",
        "*/envFrom/configMapRef/name",
    ];
    let secrets = [
        "volumes/secret/secretName",
        "volumes/projected/sources/secret/name",
        "*/env/valueFrom/secretKeyRef/name",
        "*/envFrom/secretRef/name",
        "imagePullSecrets/name",
    ];
    let used = [
        ("ConfigMap", in_pods(&config_maps)),
        ("Secret", in_pods(&secrets)),
        ("ServiceAccount", in_pods(&["serviceAccountName"])),
        (
            "PersistentVolumeClaim",
            in_pods(&["volumes/persistentVolumeClaim/claimName"]),
        ),
        ("PriorityClass", in_pods(&["priorityClassName"])),
        (
            "Service",
            vec![FieldSpec::new("StatefulSet", "spec/serviceName", false)],
        ),
        (
            "StorageClass",
            vec![FieldSpec::new(
                "StatefulSet",
                "spec/volumeClaimTemplates/spec/storageClassName",
                false,
            )],
        ),
    ];
    scaled
        .into_iter()
        .chain(used)
        .map(|(kind, fields)| (FieldSpec::new(kind, "", false), fields))
        .collect()
});

pub fn follow_renames(objects: &mut [Object], configurations: &[Node]) {
    if objects
        .iter()
        .all(|object| object.ids().all(|(name, _)| name == object.name()))
    {
        return;
    }
    let entries = configurations
        .iter()
        .flat_map(|configuration| configuration.items_at("nameReference"));
    let configured: Vec<Reference> = entries
        .map(|entry| (FieldSpec::read(entry), FieldSpec::list(entry, "fieldSpecs")))
        .collect();
    let snapshot = objects.to_vec();
    for (referred, fields) in BUILT_IN.iter().chain(&configured) {
        let mut by_former_name: FxHashMap<_, Namesakes> = FxHashMap::default();
        for object in snapshot.iter().filter(|object| referred.matches(object)) {
            for former in &object.former_ids {
                by_former_name
                    .entry((former.name.as_str(), scope(object)))
                    .or_default()
                    .add(object);
            }
        }
        if by_former_name.is_empty() {
            continue;
        }
        for (object, referrer) in objects.iter_mut().zip(&snapshot) {
            let follow = &mut |field: &mut Node| {
                let Some(field) = (if field.is_map() {
                    field.entry_mut("name")
                } else {
                    Some(field)
                }) else {
                    return;
                };
                let found = |name| {
                    by_former_name
                        .get(&(name, scope(referrer)))
                        .or(by_former_name.get(&(name, "")))
                };
                let chosen = field
                    .text()
                    .and_then(found)
                    .and_then(|namesakes| namesakes.choose(referrer));
                if let Some(target) = chosen.filter(|target| Some(target.name()) != field.text()) {
                    field.assign(Node {
                        unknown: target.name_node().unknown,
                        key_span: field.key_span,
                        ..Node::string(target.name(), field.span)
                    });
                }
            };
            for spec in fields {
                spec.edit(object, referrer.origin(), follow);
            }
        }
    }
}

/// Gives the namespace in which the object's name is looked up, which is empty for a cluster-scoped
/// object.
fn scope(object: &Object) -> &str {
    if object.is_cluster_scoped() {
        ""
    } else {
        object.namespace().unwrap_or("default")
    }
}

/// The objects that once had the same name, such as the copies of a base.
#[derive(Default)]
struct Namesakes<'a> {
    all: Vec<&'a Object>,
    by_affixes: FxHashMap<Option<(&'a str, &'a str)>, usize>,
    by_steps: FxHashMap<Vec<Span>, usize>,
}

impl<'a> Namesakes<'a> {
    fn add(&mut self, object: &'a Object) {
        if !self
            .all
            .last()
            .is_some_and(|last| std::ptr::eq(*last, object))
        {
            self.by_affixes
                .entry(affixes(object))
                .or_insert(self.all.len());
            self.by_steps.entry(steps(object)).or_insert(self.all.len());
            self.all.push(object);
        }
    }

    /// Gives the object that `referrer` means. If there are several, that is the first one that got
    /// the same prefixes and suffixes as the referrer.
    fn choose(&self, referrer: &'a Object) -> Option<&'a Object> {
        if let [only] = self.all[..] {
            return Some(only);
        }
        let alike = [
            self.by_affixes.get(&affixes(referrer)),
            self.by_steps.get(&steps(referrer)),
        ];
        alike
            .into_iter()
            .flatten()
            .min()
            .map(|&index| self.all[index])
    }
}

/// Gives the prefix and the suffix that have been added to the object's original name.
fn affixes(object: &Object) -> Option<(&str, &str)> {
    object.name().rsplit_once(object.original_name())
}

/// Gives the place in the source of each step that may have renamed the object.
fn steps(object: &Object) -> Vec<Span> {
    object
        .former_ids
        .iter()
        .map(|former| former.changed_at)
        .collect()
}
