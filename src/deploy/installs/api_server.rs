//! Finds the feature gates that the repository sets for the API server.

use crate::deploy::units::Workspace;
use crate::load::Store;
use crate::model::SCALE_TO_ZERO_GATE;
use crate::source::FileId;

/// Gives the files that switch on the gate `HPAScaleToZero`. Talos, kubeadm, kind, k3s and
/// scripts each set gates in a format of their own, so this reads lines of text.
pub fn files_enabling_scale_to_zero(store: &Store, workspace: &Workspace) -> Vec<FileId> {
    let enables = |line: &str| {
        let is_comment = ["//", "{{/*", "{{- /*"]
            .iter()
            .any(|opener| line.trim_start().starts_with(opener));
        let code = line.split('#').next().filter(|_| !is_comment);
        let setting = code.and_then(|code| code.split_once(SCALE_TO_ZERO_GATE));
        setting.is_some_and(|(_, rest)| {
            rest.trim_start_matches(['"', '\'', ':', '=', ' '])
                .starts_with("true")
        })
    };
    workspace
        .files_with_cluster_settings
        .iter()
        .copied()
        .filter(|&id| {
            let text = &store.file(id).source.text;
            text.contains(SCALE_TO_ZERO_GATE) && text.lines().any(enables)
        })
        .collect()
}
