//! What an editor asks about one file: the schemas of its documents, and the objects around them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::check::{Checker, Clusters, Context};
use crate::deploy::{Nearby, Sought, Unit, UnitKind, UnitObject, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Cluster, Container, Crd, Kind, Object, Target, Trigger, Workload};
use crate::source::{FileId, KUSTOMIZATION_NAMES, SourceFile};
use crate::yaml::Node;

pub struct Navigator<'a> {
    context: &'a Context,
    /// `None` for a file that the config excludes.
    workspace: Option<&'a Workspace>,
    pub file: FileId,
    /// The units that read the file, rendered.
    units: Vec<&'a Unit>,
}

/// A document as one unit has it.
#[derive(Clone)]
pub struct Instance<'a> {
    pub unit: &'a Unit,
    pub object: Object,
}

/// An object with the index of the instance that led to it.
type Found<'a> = Vec<(usize, UnitObject<'a>)>;

impl<'a> Navigator<'a> {
    /// Starts from a file that was named as an input. Gives `None` if that file is not loaded.
    pub fn of_file(checker: &'a Checker, path: &Path) -> Option<Self> {
        let file = checker.context.store.find(path)?;
        let mut inputs = checker.inputs.iter();
        let input = inputs.find(|input| {
            input
                .named
                .as_ref()
                .is_some_and(|named| named.contains(&file))
        });
        Some(Navigator::new(
            &checker.context,
            input.map(|input| &input.workspace),
            file,
        ))
    }

    fn new(context: &'a Context, workspace: Option<&'a Workspace>, file: FileId) -> Self {
        let units = workspace.map_or_else(Vec::new, |workspace| {
            let mut files = FxHashSet::from_iter([file]);
            let mut readers = workspace.readers(&files, false);
            // A new file is written first, and listed in the kustomization beside it afterwards.
            for unit in workspace.units.iter().filter(|unit| readers[unit.position]) {
                if let UnitKind::LeftOut {
                    siblings,
                    kustomization,
                } = &unit.kind
                {
                    files.extend(siblings.iter().chain(kustomization));
                }
            }
            if files.len() > 1 {
                readers = workspace.readers(&files, false);
            }
            workspace.render_where(&context.store, |unit| readers[unit.position])
        });
        Navigator {
            context,
            workspace,
            file,
            units,
        }
    }

    pub fn store(&self) -> &'a Store {
        &self.context.store
    }

    pub fn source(&self) -> &'a Arc<SourceFile> {
        &self.store().file(self.file).source
    }

    /// What the names in a report start from.
    pub fn base(&self) -> &'a Path {
        &self.context.base
    }

    /// A setting of the cluster that the file goes to.
    pub fn cluster<T>(&self, read: impl Fn(&Cluster) -> T) -> T {
        match self.workspace.zip(self.units.first()) {
            Some((workspace, unit)) => {
                read(Clusters::new(self.store(), workspace, &self.context.config).of(unit))
            }
            None => read(&Cluster::new(&self.context.config, &[])),
        }
    }

    /// The schema that a check would validate the kind against.
    pub fn schema(&self, object: &Object) -> Option<Value> {
        let own = self
            .objects()
            .filter(|_| !object.kind.is_validated())
            .filter_map(|it| Crd::of(it.object));
        let mut crds = own.chain(self.context.schemas.given_crds());
        match crds.find(|crd| crd.group() == object.group() && crd.kind() == object.kind_name()) {
            Some(crd) => {
                let version = crd
                    .versions()
                    .iter()
                    .find(|it| it.str_at("name") == Some(object.version()))?;
                Crd::schema_of(version).map(Node::to_json)
            }
            None => {
                let vpa = self.cluster(Cluster::vpa_or_newest);
                self.context
                    .schemas
                    .written(object.api_version(), object.kind_name(), vpa)
            }
        }
    }

    /// Whether the unit reads the file.
    pub fn reads(&self, unit: &Unit) -> bool {
        self.units
            .binary_search_by_key(&unit.position, |it| it.position)
            .is_ok()
    }

    /// Whether the file is a template of a chart that the unit renders.
    pub fn is_template_of(&self, unit: &Unit) -> bool {
        let mut charts = unit
            .releases()
            .iter()
            .flat_map(|it| it.release.chart.tree());
        charts.any(|chart| chart.templates.iter().any(|it| it.file == self.file))
    }

    /// The objects of the units that read the file.
    pub fn objects(&self) -> impl Iterator<Item = UnitObject<'a>> {
        self.units.iter().flat_map(|unit| UnitObject::all_in(unit))
    }

    /// What each unit makes of a document, or of the object that it patches. Where it makes nothing, as of text
    /// that does not parse, the document stands for itself.
    pub fn instances(&self, written: &Object) -> Vec<Instance<'a>> {
        let is_written_here = |object: &Object| {
            let origin = object.origin();
            origin.file == self.file && written.origin().range().contains(&(origin.start as usize))
        };
        let is_patched = |object: &Object| {
            object.origin().file != self.file
                && object.ids().any(|(name, _)| name == written.name())
        };
        let mut instances = Vec::new();
        for &unit in &self.units {
            let is_it = |it: &&Object| {
                it.kind_name() == written.kind_name()
                    && (is_written_here(it)
                        || (!matches!(unit.kind, UnitKind::Loose) && is_patched(it)))
            };
            let mut objects: Vec<Object> = unit.objects().iter().filter(is_it).cloned().collect();
            // A whole document with the name of another is no patch of it.
            if Target::of(written).is_some() && !unit.is_root() {
                objects.retain(is_written_here);
            }
            if objects.is_empty() {
                objects.push(self.placed_in(unit, written));
            }
            instances.extend(objects.into_iter().map(|object| Instance { unit, object }));
        }
        instances
    }

    /// The document with the namespace that the unit would give it.
    fn placed_in(&self, unit: &Unit, written: &Object) -> Object {
        let store = self.store();
        let kustomization = KUSTOMIZATION_NAMES
            .iter()
            .find_map(|name| store.find(&unit.directory.join(name)));
        let imposed = kustomization.and_then(|id| store.file(id).root()?.str_at("namespace"));
        let own = written.namespace().filter(|it| !it.contains("{{"));
        let usual = || {
            unit.objects()
                .iter()
                .find_map(Object::namespace)
                .filter(|_| unit.is_root())
        };
        let (mut object, span) = (written.clone(), written.origin());
        let namespace = Node::string(imposed.or(own).or_else(usual).unwrap_or_default(), span);
        if let Some(metadata) = object.node.map_under("metadata", span) {
            metadata.set(namespace.under("namespace"));
        }
        object
    }

    fn find(
        &self,
        from: &[Instance],
        sought: Sought,
        matches: impl Fn(usize, &Object) -> bool,
    ) -> Found<'a> {
        let Some(workspace) = self.workspace.filter(|_| !from.is_empty()) else {
            return Vec::new();
        };
        let from: Vec<_> = from
            .iter()
            .map(|it| UnitObject {
                object: &it.object,
                unit: it.unit,
                order: 0,
            })
            .collect();
        Nearby {
            store: self.store(),
            workspace,
            clusters: &self.context.config.clusters,
        }
        .find(&from, sought, matches)
    }

    /// The workloads that are deployed with them: those of one kind, which may be a custom one, or else all.
    pub fn workloads(&self, from: &[Instance], kind: Option<&str>) -> Found<'a> {
        self.find(from, sought_for(kind), |_, it| {
            kind.map_or(it.kind == Kind::Workload, |kind| {
                it.kind_name().eq_ignore_ascii_case(kind)
            })
        })
    }

    /// The custom resources that are deployed with them, and whose CRD has a scale subresource.
    pub fn scalable_resources(&self, from: &[Instance]) -> Found<'a> {
        let units = self
            .workspace
            .map(|it| it.render_where(self.store(), |unit| unit.mentions.contains(Mentions::CRD)));
        let own = units
            .into_iter()
            .flatten()
            .flat_map(Unit::objects)
            .filter_map(Crd::of);
        let crds = own
            .chain(self.context.schemas.given_crds())
            .filter(|it| it.scales().next().is_some());
        let kinds: FxHashSet<_> = crds.map(|it| (it.group(), it.kind())).collect();
        let from = if kinds.is_empty() { &[] } else { from };
        self.find(from, Sought::Custom, |_, it| {
            kinds.contains(&(it.group(), it.kind_name()))
        })
    }

    /// The workloads that autoscalers name.
    pub fn targets(&self, from: &[Instance]) -> Found<'a> {
        let targets: Vec<_> = from.iter().map(|it| Target::of(&it.object)).collect();
        let kind = targets.iter().flatten().map(|it| it.kind).next();
        let found = self.find(from, sought_for(kind), |index, it| {
            targets[index].is_some_and(|target| names(&target, it))
        });
        preferring_exact(found, from, |index, it| {
            targets[index].is_some_and(|target| target.name == it.name())
        })
    }

    /// The containers of each autoscaler's pods, with its index and the object that has them.
    pub fn containers<'s>(
        &'s self,
        from: &'s [Instance<'a>],
    ) -> Vec<(usize, Workload<'s>, Container<'s>)> {
        let of_job = |(index, it): (usize, &'s Instance)| {
            let template = Some(it.object.node.at("spec.jobTargetRef.template")?);
            Some((
                index,
                Workload {
                    template,
                    ..Workload::new(&it.object)
                },
            ))
        };
        let mut workloads: Vec<_> = from.iter().enumerate().filter_map(of_job).collect();
        workloads.extend(
            self.targets(from)
                .into_iter()
                .map(|(index, it)| (index, Workload::new(it.object))),
        );
        let mut lenders = vec![None; from.len()];
        for (index, workload) in &workloads {
            lenders[*index] = workload
                .borrowed_from()
                .and_then(Node::text)
                .or(lenders[*index]);
        }
        if lenders.iter().any(Option::is_some) {
            let lends = |index: usize, it: &Object| {
                it.kind_name() == "Deployment" && lenders[index] == Some(it.name())
            };
            let found = self.find(from, Sought::Known(Mentions::WORKLOAD), lends);
            workloads.extend(
                found
                    .into_iter()
                    .map(|(index, it)| (index, Workload::new(it.object))),
            );
        }
        let all = |(index, workload): (usize, Workload<'s>)| {
            workload
                .running_containers()
                .map(move |it| (index, workload, it))
        };
        workloads.into_iter().flat_map(all).collect()
    }

    /// The authentications of a kind that their triggers may name.
    pub fn authentications(&self, from: &[Instance], kind: &str) -> Found<'a> {
        let is_cluster_wide = kind.starts_with("Cluster");
        let sought = if is_cluster_wide {
            Sought::ClusterAuthentication
        } else {
            Sought::Known(Mentions::AUTOSCALER)
        };
        self.find(from, sought, |_, it| {
            it.kind == Kind::TriggerAuthentication && it.kind_name() == kind
        })
    }

    /// The autoscalers of workloads, or of the targets of autoscalers.
    pub fn autoscalers(&self, from: &[Instance]) -> Found<'a> {
        let targets: Vec<_> = from.iter().map(|it| Target::of(&it.object)).collect();
        self.find(from, Sought::Known(Mentions::AUTOSCALER), |index, it| {
            let workload = &from[index].object;
            Target::of(it).is_some_and(|theirs| match &targets[index] {
                Some(own) => own.is_same(&theirs),
                None => theirs.has_kind(workload.kind_name()) && self.is_called(workload, &theirs),
            })
        })
    }

    /// A template that does not parse has only the expression that gives its name.
    fn is_called(&self, workload: &Object, target: &Target) -> bool {
        workload.name() == target.name
            || (workload.name().contains("{{")
                && self
                    .store()
                    .text(target.node.span)
                    .contains(workload.name()))
    }

    /// The scalers of the same namespace, or of the same units, that name an authentication.
    pub fn users(&self, from: &[Instance]) -> Found<'a> {
        self.find(from, Sought::Known(Mentions::AUTOSCALER), |index, it| {
            let own = Some((from[index].object.kind_name(), from[index].object.name()));
            Trigger::all_in(it).any(|trigger| trigger.authentication() == own)
        })
    }
}

fn sought_for(kind: Option<&str>) -> Sought {
    let is_known = |kind: &str| kind == "Rollout" || Kind::of("apps/v1", kind) == Kind::Workload;
    if kind.is_none_or(is_known) {
        Sought::Known(Mentions::WORKLOAD)
    } else {
        Sought::Custom
    }
}

/// A name that kustomize has changed counts too, and an expression that was not rendered may be any name.
fn names(target: &Target, object: &Object) -> bool {
    target.has_kind(object.kind_name())
        && (object.ids().any(|(name, _)| name == target.name)
            || (object.is_from_chart && target.name.contains("{{")))
}

/// Leaves out the inexact matches in other units, and those of an instance that has an exact one.
fn preferring_exact<'a>(
    mut found: Found<'a>,
    from: &[Instance],
    is_exact: impl Fn(usize, &Object) -> bool,
) -> Found<'a> {
    let settled: FxHashSet<usize> = found
        .iter()
        .filter(|(index, it)| is_exact(*index, it.object))
        .map(|it| it.0)
        .collect();
    found.retain(|&(index, it)| {
        is_exact(index, it.object)
            || (!settled.contains(&index) && std::ptr::eq(it.unit, from[index].unit))
    });
    found
}
