//! Provides what the tests share: sample manifests, temporary repositories, and ways to run vpalint
//! and read its report.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const VPA: &str = "apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: web
  namespace: shop
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  updatePolicy:
    updateMode: Recreate
";

pub const HPA: &str = "apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
";

pub const NOTHING: [&str; 0] = [];

/// Turns a text into the bytes of a file, with one choice of encoding and line ends.
pub type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;

pub fn vpa(mode: &str) -> String {
    VPA.replace("Recreate", mode)
}

/// Gives the sample HPA with this `minReplicas`. Its `maxReplicas` is 10.
pub fn hpa_with_minimum(minimum: u32) -> String {
    format!("{HPA}  minReplicas: {minimum}\n")
}

pub const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}
";

/// Writes a chart whose HPA scales from the value `hpa.min` to the value `hpa.max`. They default to
/// `minimum` and 5.
pub fn write_chart(repo: &Repo, directory: &str, minimum: u32) {
    let template = "{{- if .Values.hpa.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
  minReplicas: {{ .Values.hpa.min }}
  maxReplicas: {{ .Values.hpa.max }}
{{- end }}
";
    repo.write(
        format!("{directory}/Chart.yaml"),
        "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    );
    repo.write(
        format!("{directory}/values.yaml"),
        format!("hpa:\n  enabled: true\n  min: {minimum}\n  max: 5\n"),
    );
    repo.write(format!("{directory}/templates/hpa.yaml"), template);
}

/// Gives an Argo CD Application that deploys `charts/web`.
pub fn application(name: &str, helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  destination: {{namespace: shop, name: in-cluster}}
  source: {{repoURL: https://example.com/shop.git, path: charts/web, helm: {helm}}}
"
    )
}

/// Gives a Flux HelmRelease that deploys `charts/web`. It takes its values from the ConfigMap or
/// the Secret that is named `values`.
pub fn helm_release(kind_of_values: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: shop}}
spec:
  chart: {{spec: {{chart: charts/web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
  valuesFrom: [{{kind: {kind_of_values}, name: values}}]
"
    )
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Reads the rows of a tab-separated file in `testdata`. The first row is the heading.
pub fn table(name: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(root().join("testdata").join(name)).unwrap();
    text.lines()
        .map(|line| line.split('\t').map(String::from).collect())
        .collect()
}

/// A `Repo` is a temporary directory that vpalint takes for the top of a git repository.
pub struct Repo {
    _directory: TempDir,
    pub path: PathBuf,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Repo {
    pub fn new(files: &[(&str, &str)]) -> Repo {
        let directory = TempDir::new().unwrap();
        let repo = Repo {
            path: dunce::canonicalize(directory.path()).unwrap(),
            _directory: directory,
        };
        fs::create_dir(repo.path.join(".git")).unwrap();
        for (name, text) in files {
            repo.write(name, text);
        }
        repo
    }

    /// Makes a repository from one text, in which each `# file: NAME` line starts a file. Any text
    /// before the first such line goes into `example.yaml`.
    pub fn of_text(text: &str) -> Repo {
        let text = format!("example.yaml\n{text}");
        let files = text
            .split("# file: ")
            .map(|file| file.split_once('\n').unwrap());
        Repo::new(
            &files
                .filter(|(_, text)| !text.trim().is_empty())
                .collect::<Vec<_>>(),
        )
    }

    pub fn of_testdata(name: &str) -> Repo {
        let repo = Repo::new(&[]);
        let source = root().join("testdata").join(name);
        for entry in ignore::WalkBuilder::new(&source)
            .standard_filters(false)
            .build()
            .map(Result::unwrap)
        {
            if entry.path().is_file() {
                repo.write(
                    entry.path().strip_prefix(&source).unwrap(),
                    fs::read(entry.path()).unwrap(),
                );
            }
        }
        repo
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vpalint"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.path)
            .env("VPALINT_CACHE_DIR", self.path.join(".git/cache"))
            .env_remove("RUST_BACKTRACE");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(self.command(arguments).output().unwrap())
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        // The write may fail, because vpalint exits on a wrong call without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Run::of(child.wait_with_output().unwrap())
    }

    pub fn report(&self, arguments: &str) -> Value {
        self.run(&format!("--output json {arguments}")).json()
    }

    /// Runs vpalint, and gives `rule@file:line` for each finding that it shows.
    pub fn found(&self, arguments: &str) -> Vec<String> {
        places(&self.report(arguments))
    }
}

impl Repo {
    /// Runs vpalint, and gives `file:line` for each `not-checked` finding.
    pub fn not_checked(&self, arguments: &str) -> Vec<String> {
        let found = self.found(&format!("--min-severity info {arguments}"));
        found
            .iter()
            .filter_map(|place| place.strip_prefix("not-checked@"))
            .map(String::from)
            .collect()
    }

    /// Gives the sorted names of the repository's files.
    pub fn files(&self) -> Vec<String> {
        let entries = ignore::WalkBuilder::new(&self.path)
            .standard_filters(false)
            .build()
            .map(Result::unwrap);
        let files = entries.filter(|entry| entry.path().is_file());
        let mut names: Vec<String> = files
            .map(|entry| {
                entry
                    .path()
                    .strip_prefix(&self.path)
                    .unwrap()
                    .to_string_lossy()
                    .replace('\\', "/")
            })
            .collect();
        names.sort();
        names
    }
}

pub fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

pub fn places(report: &Value) -> Vec<String> {
    findings(report)
        .iter()
        .map(|finding| {
            format!(
                "{}@{}:{}",
                text(&finding["rule"]),
                text(&finding["file"]),
                finding["line"]
            )
        })
        .collect()
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
}

impl Run {
    pub fn of(output: std::process::Output) -> Run {
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Run {
            status: output.status.code().expect("a signal ended it"),
            stdout,
            stderr,
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    /// Asserts that the run exited with status 2, and named `cause` on standard error.
    #[track_caller]
    pub fn assert_exits_with_2(&self, cause: &str) {
        assert!(
            self.status == 2 && self.stderr.contains(cause),
            "wanted `{cause}`, got {self:?}"
        );
    }
}
