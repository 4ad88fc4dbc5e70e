//! The shape of the code: imports run one way, and only `source/` reads the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::{NOTHING, root};

/// The code of each module without its tests, by path such as `render::kustomize::graph`.
fn modules() -> BTreeMap<String, String> {
    let source = root().join("src");
    let files = ignore::Walk::new(&source)
        .map(Result::unwrap)
        .filter(|it| it.path().is_file());
    let module = |entry: ignore::DirEntry| {
        let name = entry
            .path()
            .strip_prefix(&source)
            .unwrap()
            .with_extension("");
        let steps: Vec<_> = name
            .iter()
            .map(|it| it.to_str().unwrap())
            .filter(|it| *it != "mod")
            .collect();
        let code = fs::read_to_string(entry.path()).unwrap();
        (
            steps.join("::"),
            code.split("#[cfg(test)]\nmod tests")
                .next()
                .unwrap()
                .to_string(),
        )
    };
    files.map(module).collect()
}

/// The full path of each name that a module imports from this crate.
fn imports(module: &str, code: &str) -> Vec<String> {
    let statement =
        Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?use ([\w:]+)(?:\{([^;]*)\})?[^;]*;").unwrap();
    let mut paths = Vec::new();
    for found in statement.captures_iter(code) {
        let mut path: Vec<&str> = module.split("::").collect();
        for step in found[1].split("::").filter(|it| !it.is_empty()) {
            match step {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                step => path.push(step),
            }
        }
        let names = found
            .get(2)
            .map_or("", |it| it.as_str())
            .split(',')
            .map(|it| it.split_whitespace().next());
        let full = |name: Option<&str>| {
            [&path[..], name.filter(|it| *it != "self").as_slice()]
                .concat()
                .join("::")
        };
        paths.extend(
            names
                .enumerate()
                .filter(|(index, it)| *index == 0 || it.is_some())
                .map(|(_, it)| full(it)),
        );
    }
    paths
}

/// The module that defines what `path` names, through any re-exports.
fn definition<'a>(
    path: &str,
    modules: &'a BTreeMap<String, String>,
    imported: &BTreeMap<&str, Vec<String>>,
) -> Option<&'a str> {
    if let Some((module, _)) = modules.get_key_value(path) {
        return Some(module);
    }
    let (parent, name) = path.rsplit_once("::")?;
    let (module, code) = modules.get_key_value(parent)?;
    match imported[parent]
        .iter()
        .find(|it| it.ends_with(&format!("::{name}")) && *it != path)
    {
        Some(original) => definition(original, modules, imported),
        None => Regex::new(&format!(
            r"(fn|struct|enum|type|trait|const|static) {name}\b"
        ))
        .unwrap()
        .is_match(code)
        .then_some(module),
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let imported = modules
        .iter()
        .map(|(module, code)| (module.as_str(), imports(module, code)))
        .collect();
    let uses = |paths: &Vec<String>| {
        paths
            .iter()
            .filter_map(|it| definition(it, &modules, &imported))
            .collect()
    };
    let mut left: BTreeMap<&str, BTreeSet<&str>> = imported
        .iter()
        .map(|(module, paths)| (*module, uses(paths)))
        .collect();
    assert!(left["check::run::pass"].contains("model::object"));
    // What imports nothing that is left, or is imported by nothing, is in no circle.
    while let Some(outside) = left.iter().find_map(|(&module, uses)| {
        let imports_none = !uses.iter().any(|it| *it != module && left.contains_key(it));
        (imports_none || !left.values().any(|it| it.contains(module))).then_some(module)
    }) {
        left.remove(outside);
    }
    assert_eq!(left.into_keys().collect::<Vec<_>>(), NOTHING);
}

#[test]
fn no_module_imports_a_later_one() {
    let modules = modules();
    let order: Vec<&str> = modules["lib"]
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'))
        .collect();
    let mut backward = Vec::new();
    for (module, code) in &modules {
        // The plain types at the top of the list may name any module's.
        let own = order
            .iter()
            .position(|it| module.split("::").next() == Some(it))
            .filter(|&it| it > 1);
        let later = own.into_iter().flat_map(|own| &order[own + 1..]);
        backward.extend(
            later
                .filter(|it| code.contains(&format!("crate::{it}::")))
                .map(|it| format!("{module} imports {it}")),
        );
    }
    assert!(order.len() > 10);
    assert_eq!(backward, NOTHING);
}

#[test]
fn only_source_reads_the_disk() {
    let reading = Regex::new(
        r"\bfs::|File::(open|options)|canonicalize|stdin\(\)\.lock|\.(exists|is_dir|is_file|is_symlink|metadata|read_dir|read_link)\(\)",
    )
    .unwrap();
    // These two write files. The editor's protocol runs over standard input.
    let may_touch = |module: &str| {
        module.starts_with("source::") || ["fix::save", "cli::generate", "lsp"].contains(&module)
    };
    // What checks the inputs must go through the store's file system, which need not be the disk.
    let is_inner = |module: &str| {
        ["yaml", "model", "render", "deploy", "schema", "rules"]
            .iter()
            .any(|it| module.starts_with(it))
    };
    let modules = modules();
    assert!(reading.is_match(&modules["source::file_system"]));
    let disk = Regex::new(r"\bDisk\b").unwrap();
    let touches = |(module, code): &(&String, &String)| {
        (reading.is_match(code) && !may_touch(module)) || (is_inner(module) && disk.is_match(code))
    };
    assert_eq!(
        modules
            .iter()
            .filter(touches)
            .map(|(module, _)| module)
            .collect::<Vec<_>>(),
        NOTHING
    );
}
