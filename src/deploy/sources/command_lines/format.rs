//! Tells from its path which kind of file holds command lines.

use std::path::{Path, PathBuf};

use super::lone_commands::HELM_STEPS;
use super::mentions::{installing_lines, may_call_helm, names_helm};
use super::places::Places;
use crate::source::{FileType, Language, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Script,
    Makefile,
    Taskfile,
    /// A workflow or a composite action.
    GitHub,
    GitLab,
    CircleCi,
    PackageJson,
    /// A program in this language, of which only the calls of Helm are read.
    Program(&'static str),
    /// A pipeline of this tool, of which only the calls of Helm are read.
    Pipeline(&'static str),
    /// Any other YAML, such as a Tekton Task or a playbook, in which only a key tells a script.
    OtherYaml,
}

impl Format {
    /// Gives `None` if the text cannot hold a call of Helm.
    pub fn of_file(path: &Path, text: &str) -> Option<Format> {
        // Every file of the input is tested, and this search costs less than a look at its path.
        if !text.contains("elm") && !text.contains("HELM") {
            return None;
        }
        Format::of(path, text).filter(|format| match format {
            Format::Script | Format::PackageJson => may_call_helm(text),
            // Terraform runs a command only in a provisioner. Its outputs often show one.
            Format::Program(tool) if *tool == Language::Terraform.name() => {
                text.contains("-exec\"") && names_helm(text)
            }
            Format::Pipeline(_) | Format::OtherYaml => {
                let has_step = |word: &&str| text.contains(word);
                !installing_lines(text).is_empty() || HELM_STEPS.iter().any(has_step)
            }
            _ => names_helm(text),
        })
    }

    fn of(path: &Path, text: &str) -> Option<Format> {
        match FileType::of_file(path, text)? {
            FileType::Program(Language::Shell) => Some(Format::Script),
            FileType::Program(Language::Make) => Some(Format::Makefile),
            FileType::Program(
                tool @ (Language::Batch
                | Language::Jenkins
                | Language::Just
                | Language::PowerShell
                | Language::Starlark
                | Language::Terraform),
            ) => Some(Format::Program(tool.name())),
            FileType::Manifest if paths::name_of(path) == b"package.json" => {
                Some(Format::PackageJson)
            }
            FileType::Manifest => Format::of_yaml(path),
            FileType::Program(_) | FileType::Template => None,
        }
    }

    fn of_yaml(path: &Path) -> Option<Format> {
        let name = paths::name_of(path);
        let stem = name.strip_suffix(b".yml").or(name.strip_suffix(b".yaml"))?;
        let directory = paths::directory_of(path);
        let is_below = |folder: &str| directory.iter().any(|name| name == folder);
        Some(match stem {
            b"action" => Format::GitHub,
            _ if directory.ends_with(".github/workflows") => Format::GitHub,
            _ if is_below(".circleci") => Format::CircleCi,
            _ if stem.ends_with(b"gitlab-ci") || is_below(".gitlab") || is_below(".gitlab-ci") => {
                Format::GitLab
            }
            [b'T' | b't', rest @ ..] if rest.starts_with(b"askfile") => Format::Taskfile,
            _ if is_below(".taskfiles") => Format::Taskfile,
            _ if stem.starts_with(b"azure-pipeline") => Format::Pipeline("Azure Pipelines"),
            _ if stem.starts_with(b"buildspec") => Format::Pipeline("CodeBuild"),
            _ if stem.starts_with(b"cloudbuild") => Format::Pipeline("Cloud Build"),
            b"bitbucket-pipelines" => Format::Pipeline("Bitbucket Pipelines"),
            b".drone" => Format::Pipeline("Drone"),
            b".travis" => Format::Pipeline("Travis CI"),
            _ => Format::OtherYaml,
        })
    }

    /// Gives the file that the tool starts with, and that may include the one at `path`.
    pub fn entry_point(self, places: &Places, path: &Path) -> Option<PathBuf> {
        let name = match self {
            Format::Makefile if path.extension().is_some() => "Makefile",
            Format::GitLab => ".gitlab-ci.yml",
            _ => return None,
        };
        let mut candidates = places.starts.iter().map(|directory| directory.join(name));
        candidates.find(|candidate| places.has(candidate))
    }
}
