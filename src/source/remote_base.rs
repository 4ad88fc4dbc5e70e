//! Splits a URL in a kustomization into a git repository, a revision and a path, as kustomize does.

use super::endpoint::printable_url;

#[derive(Debug, PartialEq, Eq)]
pub struct RemoteBase {
    /// The URL that git is given.
    pub repository: String,
    /// A branch, a tag or a commit. `None` is the repository's default branch.
    pub revision: Option<String>,
    /// The folder of the kustomization, from the top of the repository.
    pub path: String,
    pub has_submodules: bool,
    /// The URL says by its form that it is no plain file.
    pub is_surely_git: bool,
}

impl RemoteBase {
    /// Gives `None` for text that kustomize does not take for a repository.
    pub fn parse(written: &str) -> Option<RemoteBase> {
        let (address, query) = written.split_once('?').unwrap_or((written, ""));
        let parameter = |name: &str| {
            let mut pairs = url::form_urlencoded::parse(query.as_bytes());
            let (_, value) = pairs.find(|(key, _)| key == name)?;
            Some(value.into_owned()).filter(|value| !value.is_empty())
        };
        let (host, rest) = split_host(address)?;
        let marked = split_at_marker(rest);
        let is_on_web = address.starts_with("http://") || address.starts_with("https://");
        let is_surely_git = !is_on_web
            || (!names_manifest(address) && (marked.is_some() || host == "https://github.com/"));
        let (repository, path) = marked.or_else(|| split_after_two_steps(rest))?;
        let is_false = |text: String| matches!(text.to_lowercase().as_str(), "0" | "f" | "false");
        (!repository.is_empty()).then(|| RemoteBase {
            repository: format!("{host}{repository}"),
            revision: parameter("ref").or_else(|| parameter("version")),
            path: path.trim_matches('/').into(),
            has_submodules: !parameter("submodules").is_some_and(is_false),
            is_surely_git,
        })
    }

    pub fn describe(&self) -> String {
        let mut text = printable_url(&self.repository);
        if !self.path.is_empty() {
            text += &format!("//{}", self.path);
        }
        if let Some(revision) = &self.revision {
            text += &format!(" at {revision}");
        }
        text
    }
}

/// Tells whether a URL ends as the name of a manifest does.
pub fn names_manifest(url: &str) -> bool {
    let path = url.split('?').next().unwrap_or(url).to_lowercase();
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| path.ends_with(extension))
}

fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Gives the scheme, the user and the host with the separator after it, and then the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let address = strip_prefix_in_any_case(address, "git::").unwrap_or(address);
    let (scheme, rest) = match address.split_once("://") {
        Some((scheme, rest)) => (format!("{}://", scheme.to_lowercase()), rest),
        None => (String::new(), address),
    };
    let is_user = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    let (user, rest) = match rest.split_once('@') {
        Some((name, rest)) if is_user(name) => (format!("{name}@"), rest),
        _ => (String::new(), rest),
    };
    let on_github = strip_prefix_in_any_case(rest, "github.com")
        .and_then(|after| after.strip_prefix(['/', ':']));
    if let Some(path) = on_github {
        let host = if scheme == "ssh://" && user.is_empty() {
            "ssh://github.com/".into()
        } else if user.is_empty() {
            "https://github.com/".into()
        } else {
            format!("{user}github.com:")
        };
        return Some((host, path));
    }
    let end = match (scheme.is_empty(), user.is_empty()) {
        (true, true) => return None,
        (true, false) => rest.find([':', '/'])?,
        (false, _) => rest.find('/')?,
    };
    let (host, path) = rest.split_at(end + 1);
    Some((format!("{scheme}{user}{host}"), path))
}

/// Splits at what marks the end of a repository: Azure's `_git/NAME`, two slashes, or `.git`.
fn split_at_marker(path: &str) -> Option<(&str, &str)> {
    if let Some(at) = path.find("_git/") {
        let name_start = at + "_git/".len();
        let name = path[name_start..].split('/').next()?;
        return Some(path.split_at(name_start + name.len()));
    }
    path.split_once("//")
        .or_else(|| Some(path.split_at(path.find(".git")? + ".git".len())))
}

/// Without a marker, a repository is `OWNER/NAME`.
fn split_after_two_steps(path: &str) -> Option<(&str, &str)> {
    let mut slashes = path.match_indices('/').map(|(at, _)| at);
    slashes.next()?;
    Some(path.split_at(slashes.next().unwrap_or(path.len())))
}
