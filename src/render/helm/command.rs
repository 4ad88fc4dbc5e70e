//! Renders a release with the real `helm template`, for the `--helm` option.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use super::capabilities::api_versions;
use super::chart::Chart;
use super::output;
use super::release::Release;
use super::values::given_as_json;
use crate::load::Store;
use crate::source::{FileId, MAX_FILE_BYTES, paths, read_bytes};
use crate::yaml::is_placeholder;

const MOST_STDERR_BYTES: u64 = 64 << 10;

/// Gives the output of each template as a file in the store. Gives `None` if the release cannot be
/// passed to `helm`, because its chart is in an archive, a dependency is in the cache, or a value
/// is unknown.
///
/// Without `--dependency-update` or `--validate`, `helm template` opens no connection.
///
/// Without `--dependency-update` or `--validate`, `helm template` opens no connection.
pub fn render(store: &Store, release: &Release) -> Option<Result<Vec<FileId>, String>> {
    let directory = &release.chart.files.directory;
    let namespace = release.namespace.as_deref();
    // Helm looks for dependencies only in the chart's own folder.
    let is_fetched_apart = |chart: &Chart| {
        store.is_fetched(chart.metadata.span.file) && !chart.files.directory.starts_with(directory)
    };
    if release.chart.files.archive.is_some()
        || release.chart.tree().into_iter().any(is_fetched_apart)
        || is_placeholder(&release.name)
        || namespace.is_some_and(is_placeholder)
    {
        return None;
    }
    // Helm follows every link in a chart, and its output is quoted in the report.
    let mut charts = release.chart.tree().into_iter();
    if let Some(link) = charts.find_map(|chart| {
        chart
            .files
            .list(store, "", |_| true)
            .outside
            .into_iter()
            .next()
    }) {
        return Some(Err(format!(
            "`{link}` is a link that leaves the repository, so helm is not run"
        )));
    }
    let values = given_as_json(store, release)?;
    let mut command = Command::new("helm");
    command.args(["template", "--values=-"]).arg(format!(
        "--api-versions={}",
        api_versions(release).join(",")
    ));
    if let Some(namespace) = namespace {
        command.arg(format!("--namespace={namespace}"));
    }
    if let Some(version) = release.stated_kube_version.or(release.kubernetes) {
        command.arg(format!("--kube-version={version}.{}", version.patch));
    }
    // A values schema may hold a remote `$ref`, which Helm would fetch.
    if ["values.schema.json", "charts"]
        .iter()
        .any(|name| store.file_system().exists(&directory.join(name)))
    {
        command.arg("--skip-schema-validation");
    }
    command.args(["--", &release.name]).arg(directory);
    // Helm starts a template's name with the chart's name, which may differ from the name of the
    // chart's directory.
    let locate = |template: String| {
        paths::resolve(
            directory,
            template.split_once('/').map_or("", |(_, rest)| rest),
        )
    };
    Some(match run(&mut command, &values) {
        Ok(Ok(bytes)) => Ok(output::split(
            store,
            &directory.to_string_lossy(),
            &bytes,
            locate,
        )),
        Ok(Err(complaint)) => Err(format!("`helm template` failed: {}", complaint.trim())),
        Err(error) => Err(format!("--helm needs `helm` on PATH: {error}")),
    })
}

/// Runs the program and gives its output, or its error text if it failed. Output that is too large
/// is cut one byte past the size limit.
fn run(command: &mut Command, input: &str) -> io::Result<Result<Vec<u8>, String>> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(input.as_bytes())));
        let complaint = scope
            .spawn(|| stderr.and_then(|pipe| read_bytes(pipe.take(MOST_STDERR_BYTES), 0).ok()));
        let bytes = stdout.map_or(Ok(Vec::new()), |pipe| read_bytes(pipe, 0))?;
        let is_too_large = bytes.len() as u64 > MAX_FILE_BYTES;
        if is_too_large {
            child.kill()?;
        }
        let has_failed = !child.wait()?.success() && !is_too_large;
        let complaint = complaint.join().ok().flatten().unwrap_or_default();
        Ok(if has_failed {
            Err(String::from_utf8_lossy(&complaint).into())
        } else {
            Ok(bytes)
        })
    })
}
