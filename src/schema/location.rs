//! Finds schema files by `--schema-location`, which is written as it is for kubeconform.

use std::path::Path;

use super::fetched::is_url;
use crate::config::{Error, Version};
use crate::source::{FileSystem, without_credentials};

const DIRECTORY_LAYOUT: &str = "{{ .NormalizedKubernetesVersion }}-standalone{{ .StrictSuffix }}/{{ \
                                .ResourceKind }}{{ .KindSuffix }}.json";
const GENERATED_LAYOUT: &str = "{{ .Group }}/{{ .ResourceKind }}_{{ .ResourceAPIVersion }}.json";

pub enum Location {
    Bundled,
    /// The schema that a comment in the object's file names.
    Modeline,
    Template(String),
}

impl Location {
    pub fn parse(files: &dyn FileSystem, text: &str, base: &Path) -> Result<Vec<Location>, Error> {
        if text == "default" {
            return Ok(vec![Location::Bundled]);
        }
        if text == "modeline" {
            return Ok(vec![Location::Modeline]);
        }
        let path = text.strip_prefix("file://").unwrap_or(text);
        let is_template = path.ends_with("json");
        expand(path, "v1", "Pod", "master", "").map_err(|why| {
            Error::about(
                format!("schema location {}", without_credentials(text)),
                why,
            )
        })?;
        if !is_template
            && !is_url(text)
            && !path.contains("{{")
            && !files.has_directory(&base.join(path))
        {
            return Err(Error::about(
                format!("schema location {text}"),
                "no such directory",
            ));
        }
        let templates = if is_template {
            vec![path.into()]
        } else {
            [DIRECTORY_LAYOUT, GENERATED_LAYOUT]
                .map(|layout| format!("{}/{layout}", path.trim_end_matches('/')))
                .into()
        };
        Ok(templates.into_iter().map(Location::Template).collect())
    }
}

/// Gives the paths or the URLs that a template names for a kind, in the order to try them.
pub fn candidates(
    template: &str,
    api_version: &str,
    kind: &str,
    kubernetes: Option<Version>,
    prefers_strict: bool,
) -> Vec<String> {
    // The kind and the `apiVersion` come from a manifest, which must not be able to steer the path.
    let is_name = |text: &str| {
        !text.is_empty()
            && !text.contains("..")
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
    };
    if !is_name(kind) || !api_version.splitn(2, '/').all(is_name) {
        return Vec::new();
    }
    let release = kubernetes.map_or("master".into(), |version| {
        format!("v{version}.{}", version.patch)
    });
    let suffixes = if prefers_strict {
        ["-strict", ""]
    } else {
        ["", "-strict"]
    };
    suffixes
        .into_iter()
        .filter_map(|suffix| expand(template, api_version, kind, &release, suffix).ok())
        .collect()
}

fn expand(
    template: &str,
    api_version: &str,
    kind: &str,
    release: &str,
    strict_suffix: &str,
) -> Result<String, String> {
    let (group, version) = api_version
        .split_once('/')
        .unwrap_or((api_version, api_version));
    let mut pieces = template.split("{{");
    let mut path = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let (variable, rest) = piece.split_once("}}").ok_or("`{{` is not closed")?;
        match variable.trim_matches([' ', '-']) {
            ".NormalizedKubernetesVersion" => path += release,
            ".StrictSuffix" => path += strict_suffix,
            ".ResourceKind" => path += &kind.to_lowercase(),
            ".ResourceAPIVersion" => path += version,
            ".Group" => path += group,
            ".KindSuffix" if group == api_version => {
                path += &format!("-{}", version.to_lowercase())
            }
            ".KindSuffix" => {
                path += &format!("-{}-{version}", group.split('.').next().unwrap_or(group))
                    .to_lowercase()
            }
            other => {
                return Err(format!(
                    "`{other}` is not one of kubeconform's template variables"
                ));
            }
        }
        path += rest;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_kubeconform() {
        let path = |template, api_version| {
            expand(template, api_version, "Ingress", "v1.30.0", "-strict").unwrap()
        };
        assert_eq!(
            path(DIRECTORY_LAYOUT, "networking.k8s.io/v1"),
            "v1.30.0-standalone-strict/ingress-networking-v1.json"
        );
        assert_eq!(
            path(DIRECTORY_LAYOUT, "v1"),
            "v1.30.0-standalone-strict/ingress-v1.json"
        );
        assert_eq!(path(GENERATED_LAYOUT, "a.io/v2"), "a.io/ingress_v2.json");
    }
}
