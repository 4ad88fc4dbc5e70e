//! Divides a tree's files into units.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::deploy::units::{DeployedRelease, GitOpsRoot, Unit, UnitInput, UnitKind};
use crate::load::{CheckScope, FileTree, Folder, Mentions, Store};
use crate::render::kustomize::KustomizationGraph;
use crate::source::{FileId, FileType, paths};

/// `sources` come with the index of the kustomization made for each, and `apart` are the files that are not
/// deployed with those beside them. `releases` is `None` if charts are not rendered.
pub fn units(
    store: &Store,
    scope: &CheckScope,
    tree: &FileTree,
    graph: &KustomizationGraph,
    sources: &[(Arc<GitOpsRoot>, usize)],
    apart: &FxHashSet<FileId>,
    releases: Option<&[Arc<DeployedRelease>]>,
) -> Vec<Unit> {
    let deployed_by_gitops = sources.iter().map(|(_, kustomization)| *kustomization);
    let in_use: Vec<usize> = graph.written().chain(deployed_by_gitops).collect();
    let included: FxHashSet<usize> = in_use
        .iter()
        .flat_map(|&index| graph[index].includes())
        .collect();
    let mut is_listed = Vec::new();
    for id in in_use.iter().flat_map(|&index| graph[index].files()) {
        is_listed.resize(is_listed.len().max(id.0 as usize + 1), false);
        is_listed[id.0 as usize] = true;
    }
    let is_listed = |id: &FileId| is_listed.get(id.0 as usize) == Some(&true);
    let named: FxHashSet<_> = sources
        .iter()
        .map(|(source, _)| source.directory.as_os_str())
        .collect();
    let of_kustomization = |index: usize, kind| {
        Unit::new(
            &graph[index].directory,
            kind,
            UnitInput::Kustomization(index),
            graph[index].mentions,
        )
    };

    let mut units = Vec::with_capacity(tree.folders.len());
    // Those that the walk has not left behind.
    let mut chart_folders: Vec<PathBuf> = Vec::new();
    // The tree's own kustomizations have the first indices, in its order.
    let mut walked_indices = 0..;
    for folder in &tree.folders {
        if let Some(index) = folder.kustomization.and_then(|_| walked_indices.next())
            && !included.contains(&index)
            && !named.contains(folder.path.as_os_str())
        {
            units.push(of_kustomization(
                index,
                if graph[index].is_component() {
                    UnitKind::Component
                } else {
                    UnitKind::Root
                },
            ));
        }
        if let Some(chart) = folder.chart {
            chart_folders.extend(
                releases
                    .iter()
                    .flat_map(|_| [folder.path.join("templates"), folder.path.join("charts")]),
            );
            let mut unit = Unit::of_files(
                store,
                scope,
                &folder.path,
                UnitKind::Chart(chart),
                Vec::new(),
            );
            unit.mentions |= Mentions::INSTALL;
            units.push(unit);
        }
        let holds_folder = |it: &PathBuf| paths::below(&folder.path, it).is_some();
        chart_folders.retain(|it| holds_folder(it) || paths::compare(it, &folder.path).is_gt());
        if !chart_folders.iter().any(holds_folder) {
            add_unlisted(store, scope, folder, &is_listed, apart, &mut units);
        }
    }
    let of_release = |deployed: &Arc<DeployedRelease>| {
        let kind = UnitKind::Release(deployed.clone());
        match &deployed.helm_output {
            Some(files) => Unit::of_files(store, scope, &deployed.directory, kind, files.clone()),
            None => Unit::new(
                &deployed.directory,
                kind,
                UnitInput::Release(deployed.clone()),
                deployed.mentions(store),
            ),
        }
    };
    let walked = units.len();
    units.extend(releases.unwrap_or_default().iter().map(of_release));
    if !sources.is_empty() || units.len() > walked {
        units.extend(
            sources
                .iter()
                .map(|(source, index)| of_kustomization(*index, UnitKind::GitOps(source.clone()))),
        );
        units.sort_by(|a, b| paths::compare(&a.directory, &b.directory));
    }
    units
        .iter_mut()
        .enumerate()
        .for_each(|(position, unit)| unit.position = position);
    units
}

fn add_unlisted(
    store: &Store,
    scope: &CheckScope,
    folder: &Folder,
    is_listed: &impl Fn(&FileId) -> bool,
    apart: &FxHashSet<FileId>,
    units: &mut Vec<Unit>,
) {
    let (twins, files) = without_twin_templates(store, &folder.files);
    for id in twins.into_iter().filter(|id| !is_listed(id)) {
        let kind = UnitKind::LeftOut {
            siblings: folder.files.as_slice().into(),
            kustomization: None,
        };
        units.push(Unit::of_files(store, scope, &folder.path, kind, vec![id]));
    }
    let unlisted: Vec<FileId> = files.iter().copied().filter(|id| !is_listed(id)).collect();
    if unlisted.is_empty() {
        return;
    }
    if folder.kustomization.is_none()
        && unlisted.len() == files.len()
        && !unlisted.iter().any(|id| apart.contains(id))
    {
        return units.push(Unit::of_files(
            store,
            scope,
            &folder.path,
            UnitKind::Loose,
            unlisted,
        ));
    }
    let siblings: Arc<[FileId]> = folder.files.as_slice().into();
    for id in unlisted {
        let kind = UnitKind::LeftOut {
            siblings: siblings.clone(),
            kustomization: folder.kustomization,
        };
        units.push(Unit::of_files(store, scope, &folder.path, kind, vec![id]));
    }
}

/// A template and the file of its name beside it are one manifest before and after it is filled in, so they are not
/// deployed together. Gives those templates, and the other files.
fn without_twin_templates(store: &Store, files: &[FileId]) -> (Vec<FileId>, Vec<FileId>) {
    let is_template = |id: &FileId| FileType::of(store.path(*id)) == Some(FileType::Template);
    if !files.iter().any(is_template) {
        return (Vec::new(), files.to_vec());
    }
    let stem = |id: &FileId| {
        paths::name_of(store.path(*id))
            .split(|&byte| byte == b'.')
            .next()
    };
    let plain: FxHashSet<_> = files
        .iter()
        .filter(|id| !is_template(id))
        .map(stem)
        .collect();
    files
        .iter()
        .partition(|id| is_template(id) && plain.contains(&stem(id)))
}
