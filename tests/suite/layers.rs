//! Tests the shape of the code: imports run one way, and only `source/` reads the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::{NOTHING, root};

/// Holds the code of each module by its path, such as `render::kustomize::graph`.
pub type Modules = BTreeMap<String, String>;

/// Holds what each module or folder uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// Reads every module of the crate, without its tests and its comment lines.
pub fn modules() -> Modules {
    let source = root().join("src");
    let mut modules = Modules::new();
    for entry in ignore::Walk::new(&source)
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        let name = entry
            .path()
            .strip_prefix(&source)
            .unwrap()
            .with_extension("");
        let steps: Vec<_> = name
            .iter()
            .map(|step| step.to_str().unwrap())
            .filter(|step| *step != "mod")
            .collect();
        if steps.last().is_some_and(|name| name.ends_with("_test")) {
            continue;
        }
        // An indented `use super::*` stands in an inline module, where it means the file itself.
        let text = fs::read_to_string(entry.path())
            .unwrap()
            .replace("    use super::*;", "");
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        let lines: Vec<_> = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        modules.insert(steps.join("::"), lines.join("\n"));
    }
    modules
}

/// Gives the full path of each name that a module takes from this crate, in a `use` or in the
/// middle of its code.
fn named_paths(module: &str, code: &str, pattern: &Regex) -> Vec<String> {
    let mut paths = Vec::new();
    for found in pattern.captures_iter(code) {
        let written = found
            .name("used")
            .or(found.name("inline"))
            .unwrap()
            .as_str();
        let mut path: Vec<&str> = module.split("::").collect();
        for step in written.split("::").filter(|step| !step.is_empty()) {
            match step {
                "crate" => path.clear(),
                "super" => path.truncate(path.len() - 1),
                step => path.push(step),
            }
        }
        let path = path.join("::");
        let Some(list) = found.name("list") else {
            paths.push(path);
            continue;
        };
        for name in list
            .as_str()
            .split(',')
            .filter_map(|item| item.split_whitespace().next())
        {
            paths.push(if name == "self" {
                path.clone()
            } else {
                format!("{path}::{name}")
            });
        }
    }
    paths
}

/// Finds the module that defines what `path` names, following re-exports.
fn definition(path: &str, paths: &BTreeMap<&str, Vec<String>>) -> Option<String> {
    if paths.contains_key(path) {
        return Some(path.into());
    }
    let (parent, name) = path.rsplit_once("::")?;
    let Some(imported) = paths.get(parent) else {
        // The path goes on past an item, as `Kind::Vpa` does.
        return definition(parent, paths);
    };
    let suffix = format!("::{name}");
    let originals = imported
        .iter()
        .filter(|original| original.ends_with(&suffix) && !original.starts_with(path));
    let mut defined_elsewhere = originals.filter_map(|original| definition(original, paths));
    Some(defined_elsewhere.next().unwrap_or(parent.into()))
}

/// Gives the modules whose items each module uses.
fn imports(modules: &Modules) -> Graph {
    let pattern = Regex::new(r"\buse (?<used>[\w:]+)(?:\{(?<list>[^;]*)\})?[^;\n]*;|\b(?<inline>(?:crate|super)(?:::\w+)+)").unwrap();
    let paths = modules
        .iter()
        .map(|(module, code)| (module.as_str(), named_paths(module, code, &pattern)))
        .collect();
    let used_by = |(module, own): (&&str, &Vec<String>)| {
        let used = own.iter().filter_map(|path| definition(path, &paths));
        (
            module.to_string(),
            used.filter(|other| other != module).collect(),
        )
    };
    paths.iter().map(used_by).collect()
}

/// Counts each import as one between the two files or folders where the modules' paths part.
fn between_siblings(imports: &Graph) -> Graph {
    let mut graph = Graph::new();
    for (module, used) in imports {
        let own: Vec<_> = module.split("::").collect();
        for other in used {
            let theirs: Vec<_> = other.split("::").collect();
            if let Some(depth) = own
                .iter()
                .zip(&theirs)
                .position(|(own, theirs)| own != theirs)
            {
                graph
                    .entry(own[..=depth].join("::"))
                    .or_default()
                    .insert(theirs[..=depth].join("::"));
            }
        }
    }
    graph
}

/// Gives the members of all circles. What imports nothing that is left, or is imported by nothing,
/// is in no circle.
fn in_circles(mut graph: Graph) -> Vec<String> {
    loop {
        let members: BTreeSet<String> = graph.keys().cloned().collect();
        let imported: BTreeSet<String> = graph.values().flatten().cloned().collect();
        graph.retain(|module, used| imported.contains(module) && !used.is_disjoint(&members));
        if graph.len() == members.len() {
            return members.into_iter().collect();
        }
    }
}

/// Lists the imports of a top-level module that `lib.rs` declares after the importing one.
fn backward_imports(modules: &Modules) -> Vec<String> {
    let order: Vec<&str> = modules["lib"]
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'))
        .collect();
    let rank = |module: &str| {
        order
            .iter()
            .position(|top| module.split("::").next() == Some(top))
    };
    let mut backward = Vec::new();
    for (module, used) in imports(modules)
        .iter()
        .filter(|(module, _)| rank(module).is_some())
    {
        for other in used.iter().filter(|other| rank(other) > rank(module)) {
            backward.push(format!("{module} imports {other}"));
        }
    }
    backward
}

fn made_up(modules: &[(&str, &str)]) -> Modules {
    modules
        .iter()
        .map(|&(module, code)| (module.into(), code.into()))
        .collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports(&modules());
    assert!(imports["deploy::units::unit"].contains("model::object"));
    assert_eq!(in_circles(imports), NOTHING);
}

#[test]
fn no_folders_import_each_other_in_a_circle() {
    let graph = between_siblings(&imports(&modules()));
    assert!(graph["deploy::releases"].contains("deploy::sources"));
    assert_eq!(in_circles(graph), NOTHING);
}

#[test]
fn no_module_imports_a_later_one() {
    assert_eq!(backward_imports(&modules()), NOTHING);
}

#[test]
fn a_circle_through_an_inline_path_is_found() {
    let modules = made_up(&[
        ("rule", "use values::check;\npub fn usable_type() {}"),
        ("rule::values", "pub fn check() { super::usable_type() }"),
    ]);
    assert_eq!(in_circles(imports(&modules)), ["rule", "rule::values"]);
}

#[test]
fn a_circle_of_folders_is_found_where_their_files_have_none() {
    let imports = imports(&made_up(&[
        ("units::unit", "use crate::lookup::bounds::Search;"),
        ("units::release", ""),
        ("lookup::bounds", ""),
        (
            "lookup::index",
            "use crate::units::release::{Release, ReleaseKey};",
        ),
    ]));
    assert_eq!(in_circles(between_siblings(&imports)), ["lookup", "units"]);
    assert_eq!(in_circles(imports), NOTHING);
}

#[test]
fn a_backward_import_of_the_first_module_is_found() {
    let modules = made_up(&[
        ("lib", "mod finding;\nmod source;"),
        ("finding", "use crate::source::Span;"),
        ("source", "pub use span::Span;"),
        ("source::span", "pub struct Span;"),
    ]);
    assert_eq!(backward_imports(&modules), ["finding imports source::span"]);
}

#[test]
fn only_source_reads_the_disk() {
    let reading = Regex::new(
        r"\bfs::|File::(open|options)|canonicalize|stdin\(\)\.lock|\.(exists|is_dir|is_file|is_symlink|metadata|read_dir|read_link)\(\)",
    )
    .unwrap();
    // The first three write files, and the editor's protocol runs over standard input.
    let may_touch_disk = |module: &str| {
        module.starts_with("source::")
            || ["fetch::entries", "fix::save", "cli::schema_generate", "lsp"].contains(&module)
    };
    // These must read through the store's file system, which may be a git revision or an editor's
    // buffers.
    let must_use_store = |module: &str| {
        [
            "yaml", "model", "load", "render", "deploy", "schema", "rules", "query",
        ]
        .iter()
        .any(|top| module.starts_with(top))
    };
    let modules = modules();
    assert!(reading.is_match(&modules["source::file_system"]));
    let disk = Regex::new(r"\bDisk\b").unwrap();
    let offenders = modules.iter().filter(|(module, code)| {
        (reading.is_match(code) && !may_touch_disk(module))
            || (must_use_store(module) && disk.is_match(code))
    });
    assert_eq!(
        offenders.map(|(module, _)| module).collect::<Vec<_>>(),
        NOTHING
    );
}
