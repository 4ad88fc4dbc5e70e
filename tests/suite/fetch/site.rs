//! Provides a repository whose `curl` and `helm` are stand-ins that serve files from a folder, and
//! whose `git` reaches only folders. All three record their arguments.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Repo, Run, places};

const CURL: &str = r#"#!/bin/sh
printf '%s\n' "curl $* $(cat)" >> "$SERVED/calls"
for url; do :; done
url=${url%%\?*}
file=$SERVED/${url#*://}
if [ -f "$file.redirect" ]; then printf '\n302 %s' "$(cat "$file.redirect")" >&2
elif [ -f "$file" ]; then cat "$file"; printf '\n200 ' >&2
else printf '\n404 ' >&2; fi
"#;

const HELM: &str = r#"#!/bin/sh
[ "$1" = env ] && exec echo "$SERVED/repositories.yaml"
echo "helm $*" >> "$SERVED/calls"
for url; do [ "$previous" = --destination ] && folder=$url; previous=$url; done
cp "$SERVED/${url#oci://}" "$folder/chart.tgz"
"#;

const GIT: &str = r#"#!/bin/sh
case "$*" in *" -- "*://*|*" -- "*@*) echo "git $*" >> "$SERVED/calls";; esac
PATH=${PATH#*:} exec git "$@"
"#;

pub const HPA_TEMPLATE: &str = "{{- if .Values.hpa.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: {{ .Release.Name }}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
  minReplicas: {{ .Values.hpa.min }}
  maxReplicas: {{ .Values.hpa.max }}
{{- end }}
";

pub struct Site {
    pub repo: Repo,
    /// This holds the stand-ins in `bin`, and what each host serves in a folder of its name.
    pub served: Repo,
}

/// Packs the chart `web`, whose HPA scales from 2 to `maximum`. `more` adds files or replaces them.
pub fn packed_chart(version: &str, maximum: u32, more: &[(&str, &str)]) -> Vec<u8> {
    let manifest = format!("apiVersion: v2\nname: web\nversion: {version}\n");
    let values = format!("hpa:\n  enabled: true\n  min: 2\n  max: {maximum}\n");
    let mut files = std::collections::BTreeMap::from([
        ("Chart.yaml", manifest.as_str()),
        ("values.yaml", &values),
        ("templates/hpa.yaml", HPA_TEMPLATE),
    ]);
    files.extend(more.iter().copied());
    let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(packer);
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        // The name is set as bytes, since the crate refuses one that leaves the archive.
        let name = format!("web/{name}");
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(text.len() as u64);
        header.set_cksum();
        archive.append(&header, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Gives an Application of the chart `web`. Its name is on line 3, its chart on line 8, and its
/// values on line 11.
pub fn application(repository: &str, version: &str, values: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web, namespace: argocd}}
spec:
  destination: {{namespace: shop, name: in-cluster}}
  source:
    repoURL: '{repository}'
    chart: web
    targetRevision: '{version}'
    helm:
      valuesObject: {values}
"
    )
}

impl Site {
    pub fn new(files: &[(&str, &str)]) -> Site {
        let served = Repo::new(&[
            ("calls", ""),
            ("bin/curl", CURL),
            ("bin/helm", HELM),
            ("bin/git", GIT),
        ]);
        for name in ["bin/curl", "bin/helm", "bin/git"] {
            fs::set_permissions(served.path.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        Site {
            repo: Repo::new(files),
            served,
        }
    }

    /// Makes a site that deploys `web` from charts.example, which has only version 1.0.0.
    pub fn with_chart(values: &str, more: &[(&str, &str)]) -> Site {
        let site = Site::new(&[(
            "app.yaml",
            &application("https://charts.example", "1.0.0", values),
        )]);
        site.publish("1.0.0", &packed_chart("1.0.0", 5, more));
        site
    }

    /// Adds a version of the chart `web` to the Helm repository at charts.example.
    pub fn publish(&self, version: &str, archive: &[u8]) {
        let name = "charts.example/index.yaml";
        let index = fs::read_to_string(self.served.path.join(name));
        let index = index.unwrap_or("apiVersion: v1\nentries:\n  web:\n".into());
        let digest = Sha256::digest(archive);
        let entry = format!(
            "  - {{version: {version}, urls: [web-{version}.tgz], digest: '{digest:x}'}}\n"
        );
        self.served.write(name, index + &entry);
        self.served
            .write(format!("charts.example/web-{version}.tgz"), archive);
    }

    /// Commits the files to the repository https://git.example/team/NAME, and gives the commit.
    pub fn push(&self, name: &str, files: &[(&str, &str)]) -> String {
        let folder = format!("git.example/team/{name}");
        for (path, text) in files {
            self.served.write(format!("{folder}/{path}"), text);
        }
        self.git(name, "init --initial-branch=main");
        self.git(name, "add --ignore-removal .");
        self.git(name, "commit --allow-empty --message change");
        self.git(name, "rev-parse HEAD").trim().into()
    }

    pub fn git(&self, name: &str, arguments: &str) -> String {
        self.served
            .git(&format!("-C git.example/team/{name} {arguments}"))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let served = self.served.path.display();
        let mut command = self.repo.command(arguments);
        command
            .env("SERVED", &self.served.path)
            .env(
                "PATH",
                format!("{served}/bin:{}", std::env::var("PATH").unwrap()),
            )
            .env("GIT_ALLOW_PROTOCOL", "file")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_COUNT", "2");
        for (index, prefix) in ["https://git.example/", "git@git.example:"]
            .iter()
            .enumerate()
        {
            command.env(
                format!("GIT_CONFIG_KEY_{index}"),
                format!("url.file://{served}/git.example/.insteadOf"),
            );
            command.env(format!("GIT_CONFIG_VALUE_{index}"), prefix);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(self.command(arguments).output().unwrap())
    }

    /// Runs a `fetch` that must succeed, and gives its output.
    #[track_caller]
    pub fn fetch(&self, options: &str) -> String {
        let run = self.run(&format!("fetch {options}"));
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    }

    pub fn report(&self, arguments: &str) -> Value {
        self.run(&format!("--output json {arguments}")).json()
    }

    pub fn found(&self, arguments: &str) -> Vec<String> {
        places(&self.report(arguments))
    }

    /// Gives the first finding of a rule, at any severity.
    #[track_caller]
    pub fn finding(&self, rule: &str) -> Value {
        let report = self.report("--min-severity info .");
        let mut findings = report["findings"].as_array().unwrap().iter();
        let found = findings.find(|finding| finding["rule"] == rule);
        found
            .unwrap_or_else(|| panic!("no {rule} in {report}"))
            .clone()
    }

    /// Gives the calls that would have opened a connection, since this was last asked.
    pub fn take_calls(&self) -> Vec<String> {
        let calls = self.served.read("calls");
        self.served.write("calls", "");
        calls.lines().map(String::from).collect()
    }

    /// Gives the names of the files in the cache's entries.
    pub fn cached_files(&self) -> Vec<String> {
        let mut files = self.repo.files();
        files.retain(|name| name.contains("/contents/"));
        files
    }
}
