//! Local charts, through `helm template`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;

use super::plan::ChartOutput;
use super::{Store, Survey, stream};
use crate::config::Config;
use crate::source::{FileId, paths};

pub fn render_charts(
    store: &Store,
    survey: &Survey,
    config: &Config,
    failures: &mut BTreeMap<PathBuf, String>,
) -> Vec<ChartOutput> {
    let is_subchart = |directory: &Path| {
        let parent = paths::directory_of(directory);
        parent.ends_with("charts") && store.find(&parent.with_file_name("Chart.yaml")).is_some()
    };
    let is_library = |chart| store.file(chart).root().and_then(|root| root.str_at("type")) == Some("library");
    let charts = survey.folders.iter().filter_map(|folder| Some((folder.chart?, folder.path.as_path())));
    let charts: Vec<_> =
        charts.filter(|&(chart, directory)| !is_subchart(directory) && !is_library(chart)).collect();
    let outputs: Vec<_> = charts.par_iter().map(|&(_, directory)| render(store, directory, config)).collect();
    let keep = |((chart, directory), output): ((FileId, &Path), Result<_, String>)| {
        output
            .map(|files| ChartOutput { chart, files })
            .map_err(|why| failures.insert(directory.into(), why))
            .ok()
    };
    charts.into_iter().zip(outputs).filter_map(keep).collect()
}

/// Without `--dependency-update` or `--validate`, `helm template` opens no connection.
fn render(store: &Store, directory: &Path, config: &Config) -> Result<Vec<FileId>, String> {
    let mut command = Command::new("helm");
    command.arg("template").arg(directory).stdin(Stdio::null());
    // A values schema may hold a remote `$ref`, which Helm would fetch.
    if directory.join("values.schema.json").exists() || directory.join("charts").exists() {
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
    Ok(stream::split(store, &directory.to_string_lossy(), &output.stdout, locate))
}
