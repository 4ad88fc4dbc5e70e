//! Divides the files of a directory tree into units, given the roots and the releases that are
//! declared so far.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::deploy::units::{DeployedRelease, GitOpsRoot, Unit, UnitInput, UnitKind, Workspace};
use crate::load::{CheckScope, FileTree, Folder, Mentions, Store};
use crate::source::{FileId, FileType, paths};

/// Gives the units, sorted by directory. Each of `roots` comes with the index of the kustomization
/// that was made for it. `apart` are the files that are not deployed with those beside them.
/// `releases` is `None` if charts are not rendered.
pub fn units(
    store: &Store,
    scope: &CheckScope,
    tree: &FileTree,
    workspace: &Workspace,
    roots: &[(Arc<GitOpsRoot>, usize)],
    apart: &FxHashSet<FileId>,
    releases: Option<&[Arc<DeployedRelease>]>,
) -> Vec<Unit> {
    let graph = &workspace.graph;
    let deployed_by_gitops = roots.iter().map(|(_, kustomization)| *kustomization);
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
    let named: FxHashSet<_> = roots
        .iter()
        .map(|(root, _)| root.directory.as_os_str())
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
    // These are the charts' `templates` and `charts` folders that the loop is in or has yet to
    // reach. Their files belong to a release, and are no loose manifests.
    let mut chart_folders: Vec<PathBuf> = Vec::new();
    // The graph numbers the kustomizations of the tree first, in the order of the folders.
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
            if releases.is_some() {
                chart_folders.extend([folder.path.join("templates"), folder.path.join("charts")]);
            }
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
        let holds_folder =
            |chart_folder: &PathBuf| paths::below(&folder.path, chart_folder).is_some();
        chart_folders.retain(|chart_folder| {
            holds_folder(chart_folder) || paths::compare(chart_folder, &folder.path).is_gt()
        });
        if !chart_folders.iter().any(holds_folder) {
            let of_tools = &workspace.files_of_tools;
            add_unlisted(
                store, scope, folder, &is_listed, of_tools, apart, &mut units,
            );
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
    if !roots.is_empty() || units.len() > walked {
        units.extend(
            roots
                .iter()
                .map(|(root, index)| of_kustomization(*index, UnitKind::GitOps(root.clone()))),
        );
        units.sort_by(|one, other| paths::compare(&one.directory, &other.directory));
    }
    for (position, unit) in units.iter_mut().enumerate() {
        unit.position = position;
    }
    units
}

/// Makes units of the folder's files that no kustomization lists.
fn add_unlisted(
    store: &Store,
    scope: &CheckScope,
    folder: &Folder,
    is_listed: &impl Fn(&FileId) -> bool,
    files_of_tools: &FxHashSet<FileId>,
    apart: &FxHashSet<FileId>,
    units: &mut Vec<Unit>,
) {
    let (mut twins, mut files) = without_twin_templates(store, &folder.files);
    twins.retain(|id| !files_of_tools.contains(id));
    files.retain(|id| !files_of_tools.contains(id));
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

/// Separates the templates that have a plain file of the same name beside them from the other
/// files. `vpa.yaml.tpl` and `vpa.yaml` are one manifest before and after it is filled in, so they
/// are not deployed together.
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
