//! Checks that this repository's docs, version numbers and dependencies match what the project says
//! of itself.

use std::fs;

use crate::support::{NOTHING, Repo, root};

fn read(name: &str) -> String {
    fs::read_to_string(root().join(name)).unwrap()
}

#[test]
fn the_rule_reference_is_current() {
    let generated = Repo::new(&[]).run("rules --output markdown").stdout;
    assert!(
        read("docs/rules.md") == generated,
        "run: cargo run -- rules --output markdown > docs/rules.md"
    );
}

#[test]
fn the_manual_names_every_option() {
    let help = Repo::new(&[]).run("-h").stdout;
    let manual = read("docs/usage.md");
    let words = help.split(|character: char| !(character.is_ascii_lowercase() || character == '-'));
    assert_eq!(
        words
            .filter(|word| word.starts_with("--") && !manual.contains(word))
            .collect::<Vec<_>>(),
        NOTHING
    );
}

#[test]
fn the_extension_and_the_manual_have_the_crates_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert!(read("editors/vscode/package.json").contains(&format!("\"version\": \"{version}\"")));
    assert!(read("docs/install.md").contains(&format!("version={version}\n")));
}

#[test]
fn no_network_crate_is_in_the_tree() {
    let networking = "attohttpc curl h2 http hyper isahc minreq mio native-tls openssl reqwest rustls socket2 tokio ureq";
    let lock = read("Cargo.lock");
    assert!(lock.contains("name = \"jsonschema\""));
    let is_locked = |name: &&str| lock.contains(&format!("name = \"{name}\""));
    assert_eq!(
        networking.split(' ').filter(is_locked).collect::<Vec<_>>(),
        NOTHING
    );
}
