//! Local charts, through `helm template`.

use std::path::Path;
use std::process::{Command, Stdio};

use super::output;
use crate::config::Config;
use crate::model::Store;
use crate::source::{FileId, paths};

/// Without `--dependency-update` or `--validate`, `helm template` opens no connection.
pub fn render(store: &Store, directory: &Path, config: &Config) -> Result<Vec<FileId>, String> {
    let mut command = Command::new("helm");
    command.arg("template").arg(directory).stdin(Stdio::null());
    // A values schema may hold a remote `$ref`, which Helm would fetch.
    if ["values.schema.json", "charts"].iter().any(|name| store.file_system().exists(&directory.join(name))) {
        command.arg("--skip-schema-validation");
    }
    for values in &config.helm_values {
        command.arg("--values").arg(values);
    }
    if let Some(version) = config.kubernetes_version {
        command.arg(format!("--kube-version={version}.{}", version.patch));
    }
    // Charts often render a VPA only where the cluster serves one.
    command.args([
        "--api-versions",
        "autoscaling.k8s.io/v1,autoscaling.k8s.io/v1/VerticalPodAutoscaler,keda.sh/v1alpha1",
    ]);
    let output = command.output().map_err(|error| format!("--helm needs `helm` on PATH: {error}"))?;
    if !output.status.success() {
        return Err(format!("`helm template` failed: {}", String::from_utf8_lossy(&output.stderr).trim()));
    }
    // Helm names a template from the chart's name on, which need not be the directory's.
    let locate =
        |template: String| paths::resolve(directory, template.split_once('/').map_or("", |(_, rest)| rest));
    Ok(output::split(store, &directory.to_string_lossy(), &output.stdout, locate))
}
