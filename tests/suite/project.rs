//! What the repository says of itself.

use std::fs;

use crate::support::{NOTHING, Repo, root};

fn read(name: &str) -> String {
    fs::read_to_string(root().join(name)).unwrap()
}

#[test]
fn the_rule_reference_is_current() {
    let generated = Repo::new(&[]).run("rules --output markdown").stdout;
    assert!(read("docs/rules.md") == generated, "run: cargo run -- rules --output markdown > docs/rules.md");
}

#[test]
fn the_manual_names_every_option() {
    let help = Repo::new(&[]).run("-h").stdout;
    let manual = read("docs/usage.md");
    let words = help.split(|it: char| !(it.is_ascii_lowercase() || it == '-'));
    assert_eq!(words.filter(|it| it.starts_with("--") && !manual.contains(it)).collect::<Vec<_>>(), NOTHING);
}

#[test]
fn no_network_crate_is_in_the_tree() {
    let networking =
        "attohttpc curl h2 http hyper isahc minreq mio native-tls openssl reqwest rustls socket2 tokio ureq";
    let lock = read("Cargo.lock");
    assert!(lock.contains("name = \"jsonschema\""));
    let is_locked = |name: &&str| lock.contains(&format!("name = \"{name}\""));
    assert_eq!(networking.split(' ').filter(is_locked).collect::<Vec<_>>(), NOTHING);
}

#[test]
fn no_module_imports_a_later_one() {
    let lib = read("src/lib.rs");
    let order: Vec<&str> =
        lib.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';')).collect();
    let source = root().join("src");
    let mut backward = Vec::new();
    for entry in ignore::Walk::new(&source).map(Result::unwrap).filter(|it| it.path().is_file()) {
        let name = entry.path().strip_prefix(&source).unwrap().with_extension("");
        // The plain types at the top of the list may name any module's.
        let Some(own) = order.iter().position(|it| name.starts_with(it)).filter(|&it| it > 1) else {
            continue;
        };
        let code = fs::read_to_string(entry.path()).unwrap();
        let later = order[own + 1..].iter().filter(|it| code.contains(&format!("crate::{it}::")));
        backward.extend(later.map(|it| format!("{} imports {it}", name.display())));
    }
    assert!(order.len() > 10);
    assert_eq!(backward, NOTHING);
}
