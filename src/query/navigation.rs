//! Answers what an editor asks about one file: which schemas its documents have, and which objects
//! are around them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::chart_values::ChartValues;
use crate::check::{Checker, Clusters, Context, Secrets};
use crate::deploy::{DeployedCrds, Nearby, Sought, Unit, UnitKind, UnitObject, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Cluster, Container, Crd, Kind, Object, Target, Trigger, Workload};
use crate::render::kustomize::{Selection, read_kustomization};
use crate::schema::is_native;
use crate::source::{FileId, KUSTOMIZATION_NAMES, SourceFile, is_kustomization, paths};
use crate::yaml::Node;

/// Looks up the objects and the settings around one file.
pub struct Navigator<'a> {
    context: &'a Context,
    /// The workspace that holds the file. This is `None` for a file that the config excludes.
    workspace: Option<&'a Workspace>,
    pub file: FileId,
    /// The units that read the file, rendered.
    units: Vec<&'a Unit>,
}

/// A document of the file, in the form that one unit gives it.
#[derive(Clone)]
pub struct DocumentInstance<'a> {
    pub unit: &'a Unit,
    pub object: Object,
}

/// The objects that a search found, each with the index of the instance that led to it.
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
            // A new file is written first, and listed in the kustomization beside it afterwards. So
            // the readers of the files beside an unlisted file count too.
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

    /// Gives the directory that the file names in a report are relative to.
    pub fn base(&self) -> &'a Path {
        &self.context.base
    }

    /// Reads a setting of the cluster that the file is deployed to.
    pub fn cluster<T>(&self, read: impl Fn(&Cluster) -> T) -> T {
        match self.workspace.zip(self.units.first()) {
            Some((workspace, unit)) => {
                read(Clusters::new(self.store(), workspace, &self.context.config).of(unit))
            }
            None => read(&Cluster::new(&self.context.config, &[])),
        }
    }

    /// Gives the schema that a check would validate the object's kind against.
    pub fn schema(&self, object: &Object) -> Option<Value> {
        let own = self
            .objects()
            .filter(|_| !object.kind.is_validated())
            .filter_map(|placed| Crd::of(placed.object));
        let mut crds = own.chain(self.context.schemas.given_crds());
        match crds.find(|crd| crd.group() == object.group() && crd.kind() == object.kind_name()) {
            Some(crd) => schema_in(crd, object),
            None => self.schema_of_another_unit(object).or_else(|| {
                let vpa = self.cluster(Cluster::vpa_or_newest);
                self.context.schemas.written(self.store(), object, vpa)
            }),
        }
    }

    /// Looks for the CRD of a custom resource in all that is deployed to the file's cluster.
    fn schema_of_another_unit(&self, object: &Object) -> Option<Value> {
        let is_custom = object.group().contains('.') && !is_native(object.api_version());
        if !is_custom || object.kind.is_validated() {
            return None;
        }
        let kind = (object.group(), object.kind_name());
        let wanted = FxHashSet::from_iter([kind]);
        let config = &self.context.config;
        let deployed = DeployedCrds::new(self.store(), self.workspace?, config, &wanted);
        let by_cluster = deployed.by_cluster(self.units.first()?, kind, |_| true);
        let mut candidates = by_cluster.into_iter().flatten();
        candidates.find_map(|candidate| schema_in(candidate.crd, object))
    }

    /// Gives the `target` that a kustomization has for the file, if it lists the file as a patch.
    pub fn patch_target(&self) -> Option<Node> {
        let store = self.store();
        let own = store.path(self.file);
        let name = own.file_name()?.to_str()?;
        let mut listing: Vec<_> = store
            .files()
            .filter(|file| is_kustomization(&file.source.path) && file.source.text.contains(name))
            .collect();
        listing.sort_by(|one, other| one.source.path.cmp(&other.source.path));
        listing.into_iter().find_map(|file| {
            let directory = paths::directory_of(&file.source.path);
            let kustomization = read_kustomization(store, file.id);
            let lists = ["patches", "patchesJson6902"].map(|key| kustomization.items_at(key));
            let entry = lists.into_iter().flatten().find(|entry| {
                let path = entry.str_at("path");
                path.is_some_and(|path| paths::resolve(directory, path) == own)
            })?;
            entry.get("target").cloned()
        })
    }

    /// Tells whether the unit reads the file.
    pub fn reads(&self, unit: &Unit) -> bool {
        self.units
            .binary_search_by_key(&unit.position, |reader| reader.position)
            .is_ok()
    }

    /// Tells whether the file is a template of a chart that the unit renders.
    pub fn is_template_of(&self, unit: &Unit) -> bool {
        let mut charts = unit
            .releases()
            .iter()
            .flat_map(|rendered| rendered.release.chart.tree());
        charts.any(|chart| {
            chart
                .templates
                .iter()
                .any(|template| template.file == self.file)
        })
    }

    /// Lists the values of each chart and subchart in the releases that read the file.
    pub fn chart_values(&self) -> Vec<ChartValues<'a>> {
        let of_unit = |&unit: &&'a Unit| ChartValues::all_in(self.store(), unit);
        self.units.iter().flat_map(of_unit).collect()
    }

    /// Lists the values that the file sees in each release, if it is a chart's template.
    pub fn template_values(&self) -> Vec<ChartValues<'a>> {
        let mut all = self.chart_values();
        all.retain(|values| {
            let mut templates = values.chart.templates.iter();
            templates.any(|template| template.file == self.file)
        });
        all
    }

    /// Gives the text that may not be shown, as far as the rendered units put it into Secrets.
    pub fn secrets(&self) -> Secrets<'a> {
        let units = self.workspace.into_iter().flat_map(|all| &all.units);
        Secrets::of_units(self.store(), units)
    }

    /// Lists the objects that the `target` of a patch selects.
    pub fn selected(&self, target: &Node) -> Vec<DocumentInstance<'a>> {
        let selection = Selection::read(target);
        self.objects()
            .filter(|found| selection.matches(found.object))
            .map(|found| DocumentInstance {
                unit: found.unit,
                object: found.object.clone(),
            })
            .collect()
    }

    /// Lists the objects of the units that read the file.
    pub fn objects(&self) -> impl Iterator<Item = UnitObject<'a>> {
        self.units.iter().flat_map(|unit| UnitObject::all_in(unit))
    }

    /// Gives what each unit makes of a document, or of the object that the document patches. If a
    /// unit makes nothing of it, as with text that does not parse, the document stands for itself.
    pub fn instances(&self, written: &Object) -> Vec<DocumentInstance<'a>> {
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
            let is_instance = |object: &&Object| {
                object.kind_name() == written.kind_name()
                    && (is_written_here(object)
                        || (!matches!(unit.kind, UnitKind::Loose) && is_patched(object)))
            };
            let mut objects: Vec<Object> =
                unit.objects().iter().filter(is_instance).cloned().collect();
            // A whole document that has the name of another object is not a patch of that object.
            if Target::of(written).is_some() && !unit.is_root() {
                objects.retain(is_written_here);
            }
            if objects.is_empty() {
                objects.push(self.placed_in(unit, written));
            }
            instances.extend(
                objects
                    .into_iter()
                    .map(|object| DocumentInstance { unit, object }),
            );
        }
        instances
    }

    /// Gives a copy of the document with the namespace that the unit would give it.
    fn placed_in(&self, unit: &Unit, written: &Object) -> Object {
        let store = self.store();
        let kustomization = KUSTOMIZATION_NAMES
            .iter()
            .find_map(|name| store.find(&unit.directory.join(name)));
        let imposed = kustomization.and_then(|id| store.file(id).root()?.str_at("namespace"));
        let own = written
            .namespace()
            .filter(|namespace| !namespace.contains("{{"));
        let usual = || {
            unit.objects()
                .iter()
                .find_map(Object::namespace)
                .filter(|_| unit.is_root())
        };
        let mut object = written.clone();
        let span = written.origin();
        let namespace = Node::string(imposed.or(own).or_else(usual).unwrap_or_default(), span);
        if let Some(metadata) = object.node.map_under("metadata", span) {
            metadata.set(namespace.under("namespace"));
        }
        object
    }

    /// Searches near each instance in `from`. `matches` is given the index of the instance and a
    /// candidate.
    fn find(
        &self,
        from: &[DocumentInstance],
        sought: Sought,
        matches: impl Fn(usize, &Object) -> bool,
    ) -> Found<'a> {
        let Some(workspace) = self.workspace.filter(|_| !from.is_empty()) else {
            return Vec::new();
        };
        let from: Vec<_> = from
            .iter()
            .map(|instance| UnitObject {
                object: &instance.object,
                unit: instance.unit,
                order: 0,
            })
            .collect();
        Nearby {
            store: self.store(),
            workspace,
            config: &self.context.config,
        }
        .find(&from, sought, matches)
    }

    /// Finds the workloads that are deployed with the instances. A `kind`, which may be a custom
    /// one, limits the search to that kind.
    pub fn workloads(&self, from: &[DocumentInstance], kind: Option<&str>) -> Found<'a> {
        self.find(from, sought_for(kind), |_, object| {
            kind.map_or(object.kind == Kind::Workload, |kind| {
                object.kind_name().eq_ignore_ascii_case(kind)
            })
        })
    }

    /// Finds the custom resources that are deployed with the instances, and whose CRD has a scale
    /// subresource.
    pub fn scalable_resources(&self, from: &[DocumentInstance]) -> Found<'a> {
        let units = self.workspace.map(|workspace| {
            workspace.render_where(self.store(), |unit| unit.mentions.contains(Mentions::CRD))
        });
        let own = units
            .into_iter()
            .flatten()
            .flat_map(Unit::objects)
            .filter_map(Crd::of);
        let crds = own
            .chain(self.context.schemas.given_crds())
            .filter(|crd| crd.scales().next().is_some());
        let kinds: FxHashSet<_> = crds.map(|crd| (crd.group(), crd.kind())).collect();
        let from = if kinds.is_empty() { &[] } else { from };
        self.find(from, Sought::Custom, |_, object| {
            kinds.contains(&(object.group(), object.kind_name()))
        })
    }

    /// Finds the workloads that the given autoscalers name as their targets.
    pub fn targets(&self, from: &[DocumentInstance]) -> Found<'a> {
        let targets: Vec<_> = from
            .iter()
            .map(|instance| Target::of(&instance.object))
            .collect();
        let kind = targets.iter().flatten().map(|target| target.kind).next();
        let found = self.find(from, sought_for(kind), |index, object| {
            targets[index].is_some_and(|target| is_named_by(&target, object))
        });
        preferring_exact(found, from, |index, object| {
            targets[index].is_some_and(|target| target.name == object.name())
        })
    }

    /// Lists the containers of each autoscaler's pods. Each comes with the index of the autoscaler
    /// and with the workload that has the container.
    pub fn containers<'s>(
        &'s self,
        from: &'s [DocumentInstance<'a>],
    ) -> Vec<(usize, Workload<'s>, Container<'s>)> {
        let job_workload = |(index, instance): (usize, &'s DocumentInstance)| {
            let template = Some(instance.object.node.at("spec.jobTargetRef.template")?);
            Some((
                index,
                Workload {
                    template,
                    ..Workload::new(&instance.object)
                },
            ))
        };
        let mut workloads: Vec<_> = from.iter().enumerate().filter_map(job_workload).collect();
        workloads.extend(
            self.targets(from)
                .into_iter()
                .map(|(index, placed)| (index, Workload::new(placed.object))),
        );
        let mut borrowed_names = vec![None; from.len()];
        for (index, workload) in &workloads {
            borrowed_names[*index] = workload
                .referenced_deployment()
                .and_then(Node::text)
                .or(borrowed_names[*index]);
        }
        if borrowed_names.iter().any(Option::is_some) {
            let is_borrowed = |index: usize, object: &Object| {
                object.kind_name() == "Deployment" && borrowed_names[index] == Some(object.name())
            };
            let found = self.find(from, Sought::Known(Mentions::WORKLOAD), is_borrowed);
            workloads.extend(
                found
                    .into_iter()
                    .map(|(index, placed)| (index, Workload::new(placed.object))),
            );
        }
        let containers_of = |(index, workload): (usize, Workload<'s>)| {
            workload
                .running_containers()
                .map(move |container| (index, workload, container))
        };
        workloads.into_iter().flat_map(containers_of).collect()
    }

    /// Finds the authentications of one kind that the triggers of the given scalers may name.
    pub fn authentications(&self, from: &[DocumentInstance], kind: &str) -> Found<'a> {
        let is_cluster_wide = kind.starts_with("Cluster");
        let sought = if is_cluster_wide {
            Sought::ClusterAuthentication
        } else {
            Sought::Known(Mentions::AUTOSCALER)
        };
        self.find(from, sought, |_, object| {
            object.kind == Kind::TriggerAuthentication && object.kind_name() == kind
        })
    }

    /// Finds the autoscalers of the given workloads. For an instance that is an autoscaler itself,
    /// finds those with the same target.
    pub fn autoscalers(&self, from: &[DocumentInstance]) -> Found<'a> {
        let targets: Vec<_> = from
            .iter()
            .map(|instance| Target::of(&instance.object))
            .collect();
        self.find(
            from,
            Sought::Known(Mentions::AUTOSCALER),
            |index, object| {
                let workload = &from[index].object;
                Target::of(object).is_some_and(|other_target| match &targets[index] {
                    Some(own) => own.is_same(&other_target),
                    None => {
                        other_target.has_kind(workload.kind_name())
                            && self.is_called(workload, &other_target)
                    }
                })
            },
        )
    }

    /// Tells whether the target has the workload's name. In a template that does not parse, the
    /// name is only an expression, so that is looked for in the target's text.
    fn is_called(&self, workload: &Object, target: &Target) -> bool {
        workload.name() == target.name
            || (workload.name().contains("{{")
                && self
                    .store()
                    .text(target.node.span)
                    .contains(workload.name()))
    }

    /// Finds the scalers that name one of the given authentications, in the same namespace or in
    /// the same units.
    pub fn users(&self, from: &[DocumentInstance]) -> Found<'a> {
        self.find(
            from,
            Sought::Known(Mentions::AUTOSCALER),
            |index, object| {
                let own = Some((from[index].object.kind_name(), from[index].object.name()));
                Trigger::all_in(object).any(|trigger| trigger.authentication() == own)
            },
        )
    }
}

fn schema_in(crd: Crd, object: &Object) -> Option<Value> {
    let mut versions = crd.versions().iter();
    let version = versions.find(|version| version.str_at("name") == Some(object.version()))?;
    Crd::schema_of(version).map(Node::to_json)
}

fn sought_for(kind: Option<&str>) -> Sought {
    let is_known = |kind: &str| kind == "Rollout" || Kind::of("apps/v1", kind) == Kind::Workload;
    if kind.is_none_or(is_known) {
        Sought::Known(Mentions::WORKLOAD)
    } else {
        Sought::Custom
    }
}

/// Tells whether the target names the object. A name that kustomize has changed counts too, and an
/// expression that was not rendered may be any name.
fn is_named_by(target: &Target, object: &Object) -> bool {
    target.has_kind(object.kind_name())
        && (object.ids().any(|(name, _)| name == target.name)
            || (object.is_from_chart && target.name.contains("{{")))
}

/// Removes each inexact match that is in another unit, or whose instance also has an exact match.
fn preferring_exact<'a>(
    mut found: Found<'a>,
    from: &[DocumentInstance],
    is_exact: impl Fn(usize, &Object) -> bool,
) -> Found<'a> {
    let settled: FxHashSet<usize> = found
        .iter()
        .filter(|(index, placed)| is_exact(*index, placed.object))
        .map(|(index, _)| *index)
        .collect();
    found.retain(|&(index, placed)| {
        is_exact(index, placed.object)
            || (!settled.contains(&index) && std::ptr::eq(placed.unit, from[index].unit))
    });
    found
}
