//! Tells from a file's name what a walk does with the file. Only its text says what it holds.

use std::ffi::OsStr;
use std::path::Path;

use super::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    /// A YAML or JSON file.
    Manifest,
    /// Text that some tool fills in. Often it is valid YAML already.
    Template,
    Program(Language),
}

/// A language that can make manifests or install releases, and that vpalint does not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Batch,
    Jsonnet,
    Cue,
    Dhall,
    Jenkins,
    Just,
    Kcl,
    Make,
    Nix,
    Pkl,
    PowerShell,
    Shell,
    Starlark,
    Terraform,
}

impl FileType {
    /// Tells the type from the name, and for a script without an extension from the first line.
    pub fn of_file(path: &Path, text: &str) -> Option<FileType> {
        let is_script = || path.extension().is_none() && starts_shell(text);
        FileType::of(path).or_else(|| is_script().then_some(FileType::Program(Language::Shell)))
    }

    pub fn of(path: &Path) -> Option<FileType> {
        // Most files are named so, and each is asked about several times.
        if path.as_os_str().as_encoded_bytes().ends_with(b".yaml") {
            return Some(FileType::Manifest);
        }
        let jenkins = || is_jenkins(path).then_some(FileType::Program(Language::Jenkins));
        FileType::of_name(path).or_else(jenkins)
    }

    fn of_name(path: &Path) -> Option<FileType> {
        let name = paths::name_of(path);
        match name {
            b"Kustomization" => return Some(FileType::Manifest),
            b"Makefile" | b"makefile" | b"GNUmakefile" => {
                return Some(FileType::Program(Language::Make));
            }
            b"Justfile" | b"justfile" | b".justfile" => {
                return Some(FileType::Program(Language::Just));
            }
            b"terragrunt.hcl" => return Some(FileType::Program(Language::Terraform)),
            b"Tiltfile" => return Some(FileType::Program(Language::Starlark)),
            _ => {}
        }
        let Some(dot) = name
            .iter()
            .rposition(|&byte| byte == b'.')
            .filter(|&dot| dot > 0)
        else {
            return is_deploy_script(path).then_some(FileType::Program(Language::Shell));
        };
        let mut buffer = [0; 9];
        let extension = buffer.get_mut(..name.len() - dot - 1)?;
        extension.copy_from_slice(&name[dot + 1..]);
        extension.make_ascii_lowercase();
        Some(match &*extension {
            b"yaml" | b"yml" | b"json" => FileType::Manifest,
            b"tmpl" | b"tpl" | b"template" | b"gotmpl" | b"tftpl" | b"envsubst" | b"j2"
            | b"jinja" | b"jinja2" | b"njk" | b"erb" | b"ejs" | b"hbs" | b"mustache"
            | b"liquid" | b"ftl" => FileType::Template,
            b"in" | b"dist"
                if name[..dot].ends_with(b".yaml") || name[..dot].ends_with(b".yml") =>
            {
                FileType::Template
            }
            b"jsonnet" | b"libsonnet" => FileType::Program(Language::Jsonnet),
            b"bat" | b"cmd" => FileType::Program(Language::Batch),
            b"cue" => FileType::Program(Language::Cue),
            b"dhall" => FileType::Program(Language::Dhall),
            b"just" => FileType::Program(Language::Just),
            b"k" => FileType::Program(Language::Kcl),
            b"mk" => FileType::Program(Language::Make),
            b"nix" => FileType::Program(Language::Nix),
            b"pkl" => FileType::Program(Language::Pkl),
            b"ps1" | b"psm1" => FileType::Program(Language::PowerShell),
            b"sh" | b"bash" | b"zsh" => FileType::Program(Language::Shell),
            b"star" => FileType::Program(Language::Starlark),
            b"tf" | b"tofu" | b"tfvars" => FileType::Program(Language::Terraform),
            _ => return None,
        })
    }
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Language::Batch => "a batch file",
            Language::Jsonnet => "jsonnet",
            Language::Cue => "CUE",
            Language::Dhall => "Dhall",
            Language::Jenkins => "Jenkins",
            Language::Just => "just",
            Language::Kcl => "KCL",
            Language::Make => "Make",
            Language::Nix => "Nix",
            Language::Pkl => "Pkl",
            Language::PowerShell => "PowerShell",
            Language::Shell => "shell",
            Language::Starlark => "Starlark",
            Language::Terraform => "Terraform",
        }
    }
}

/// Tells whether the file is a pipeline, such as `Jenkinsfile.live`, or is Groovy in the folders
/// that pipelines and their shared libraries use. A bare name of Groovy may lie in any folder.
fn is_jenkins(path: &Path) -> bool {
    let name = paths::name_of(path);
    if name.ends_with(b".groovy") {
        let folder = paths::name_of(paths::directory_of(path));
        return matches!(folder, b"" | b"vars" | b"ci" | b"jenkins" | b"pipelines")
            || name.starts_with(b"Jenkinsfile");
    }
    (name.starts_with(b"Jenkinsfile") && !name.ends_with(b".md")) || name.ends_with(b"enkinsfile")
}

/// A file such as `bin/deploy` is a script whatever its first line. A bare name may lie in any
/// folder.
fn is_deploy_script(path: &Path) -> bool {
    let folder = paths::directory_of(path);
    let name = paths::name_of(path);
    let may_hold_scripts = paths::name_of(folder).is_empty() || is_folder_of_scripts(folder);
    name == b"deploy" || (may_hold_scripts && memchr::memmem::find(name, b"deploy").is_some())
}

pub fn is_folder_of_scripts(folder: &Path) -> bool {
    matches!(
        paths::name_of(folder),
        b"bin" | b"ci" | b"hack" | b"script" | b"scripts"
    )
}

/// Tells whether the first line names a shell, as `#!/usr/bin/env bash` does.
pub fn starts_shell(start: &str) -> bool {
    let Some(rest) = start.strip_prefix("#!") else {
        return false;
    };
    let line = rest.lines().next().unwrap_or_default();
    let mut words = line.split(['/', ' ', '\t', '\r']);
    words.any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"))
}

/// Tells whether a walk reads a file of this name.
pub fn is_input(name: &OsStr) -> bool {
    FileType::of(name.as_ref()).is_some()
}

pub const KUSTOMIZATION_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Tells whether the file is named as a kustomization. `.YAML` counts too, as it does for kustomize
/// on a file system that ignores case.
pub fn is_kustomization(path: &Path) -> bool {
    let name = paths::name_of(path);
    KUSTOMIZATION_NAMES
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
