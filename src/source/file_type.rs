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
    Jsonnet,
    Cue,
    Dhall,
    Jenkins,
    Just,
    Kcl,
    Make,
    Nix,
    Pkl,
    Shell,
    Starlark,
    Terraform,
}

impl FileType {
    pub fn of(path: &Path) -> Option<FileType> {
        let name = paths::name_of(path);
        match name {
            b"Kustomization" => return Some(FileType::Manifest),
            b"Makefile" | b"makefile" | b"GNUmakefile" => {
                return Some(FileType::Program(Language::Make));
            }
            b"Justfile" | b"justfile" => return Some(FileType::Program(Language::Just)),
            b"Jenkinsfile" => return Some(FileType::Program(Language::Jenkins)),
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
            b"cue" => FileType::Program(Language::Cue),
            b"dhall" => FileType::Program(Language::Dhall),
            b"k" => FileType::Program(Language::Kcl),
            b"mk" => FileType::Program(Language::Make),
            b"nix" => FileType::Program(Language::Nix),
            b"pkl" => FileType::Program(Language::Pkl),
            b"sh" | b"bash" => FileType::Program(Language::Shell),
            b"star" => FileType::Program(Language::Starlark),
            b"tf" | b"tofu" => FileType::Program(Language::Terraform),
            _ => return None,
        })
    }
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Language::Jsonnet => "jsonnet",
            Language::Cue => "CUE",
            Language::Dhall => "Dhall",
            Language::Jenkins => "Jenkins",
            Language::Just => "just",
            Language::Kcl => "KCL",
            Language::Make => "Make",
            Language::Nix => "Nix",
            Language::Pkl => "Pkl",
            Language::Shell => "shell",
            Language::Starlark => "Starlark",
            Language::Terraform => "Terraform",
        }
    }
}

/// Reading every file without an extension would slow the walk down, so only one such as
/// `bin/deploy` counts as a script. A bare name may lie in any folder.
fn is_deploy_script(path: &Path) -> bool {
    let folder = paths::name_of(paths::directory_of(path));
    let name = paths::name_of(path);
    let is_folder_of_scripts = matches!(
        folder,
        b"" | b"bin" | b"ci" | b"hack" | b"script" | b"scripts"
    );
    name == b"deploy" || (is_folder_of_scripts && memchr::memmem::find(name, b"deploy").is_some())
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
