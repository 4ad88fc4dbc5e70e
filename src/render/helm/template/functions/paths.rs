//! Implements the functions on file paths. The `os` forms are those of Linux, where Helm mostly runs.

use super::function::Function;
use super::function::Parameter::Str;

pub const FUNCTIONS: &[Function] = &[
    Function::new("base", &[Str], |call| call.string(base_name(call.str(0)?))).also(&["osBase"]),
    Function::new("dir", &[Str], |call| call.string(&directory(call.str(0)?))).also(&["osDir"]),
    Function::new("clean", &[Str], |call| {
        call.string(&clean_path(call.str(0)?))
    })
    .also(&["osClean"]),
    Function::new("ext", &[Str], |call| call.string(extension(call.str(0)?))).also(&["osExt"]),
    Function::new("isAbs", &[Str], |call| {
        Ok(call.str(0)?.starts_with('/').into())
    })
    .also(&["osIsAbs"]),
];

pub fn base_name(path: &str) -> &str {
    let fallback = if path.is_empty() { "." } else { "/" };
    path.rsplit('/')
        .find(|step| !step.is_empty())
        .unwrap_or(fallback)
}

fn directory(path: &str) -> String {
    clean_path(&path[..path.rfind('/').map_or(0, |slash| slash + 1)])
}

fn extension(path: &str) -> &str {
    match path.rfind(['.', '/']) {
        Some(at) if path[at..].starts_with('.') => &path[at..],
        _ => "",
    }
}

/// Simplifies a path as Go's `path.Clean` does.
pub fn clean_path(path: &str) -> String {
    let mut steps = Vec::new();
    let root = if path.starts_with('/') { "/" } else { "" };
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        match step {
            ".." if steps.last().is_some_and(|step| *step != "..") => {
                steps.pop();
            }
            ".." if !root.is_empty() => {}
            step => steps.push(step),
        }
    }
    if steps.is_empty() && root.is_empty() {
        ".".into()
    } else {
        format!("{root}{}", steps.join("/"))
    }
}
