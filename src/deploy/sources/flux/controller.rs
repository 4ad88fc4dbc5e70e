//! Reads from the repository's own install of Flux whether an undefined variable fails a build.

use crate::config::Version;
use crate::go::parse_bool;
use crate::load::Store;
use crate::yaml::Node;

const GATE: &str = "StrictPostBuildSubstitutions=";
const IMAGE: &str = "/kustomize-controller";
/// The first kustomize-controller in which the gate is on by default.
const STRICT_CONTROLLER: Version = Version::new(1, 9);
/// The first release of Flux that has this controller.
const STRICT_FLUX: Version = Version::new(2, 9);

/// What the files say. An entry is `None` where a text does not settle the question.
#[derive(Default)]
struct Statements {
    /// For each stated version, whether it is strict by default.
    defaults: Vec<Option<bool>>,
    gates: Vec<Option<bool>>,
}

/// Gives `None` if the repository does not say, or if its clusters may differ.
pub fn has_strict_substitution(store: &Store) -> Option<bool> {
    let mut statements = Statements::default();
    for file in store.files() {
        let words = [GATE, IMAGE, "FluxInstance", "flux-instance"];
        if words.iter().any(|word| file.source.text.contains(word)) {
            for document in &file.content().objects {
                statements.read(&document.node);
            }
        }
    }
    let Statements { defaults, gates } = statements;
    let agreed = |answers: &[Option<bool>]| {
        let first = *answers.first()?;
        first.filter(|_| answers.iter().all(|answer| *answer == first))
    };
    if gates.is_empty() {
        return agreed(&defaults);
    }
    // With more installs than gates, some install goes by its default.
    let gate = agreed(&gates);
    gate.filter(|_| defaults.len() <= gates.len() || agreed(&defaults) == gate)
}

impl Statements {
    fn read(&mut self, node: &Node) {
        if let Some(text) = node.text() {
            self.read_text(text);
        }
        if !node.is_collection() {
            return;
        }
        // This is an entry of a kustomization's `images`.
        let is_image = node
            .str_at("name")
            .is_some_and(|name| name.ends_with(IMAGE));
        if is_image && let Some(tag) = node.get("newTag") {
            self.add_version(tag.as_str(), STRICT_CONTROLLER);
        }
        // A FluxInstance has its distribution under `spec`, and its chart's values under `instance`.
        let is_instance = node.key == "instance"
            || (node.key == "spec" && node.at("distribution.registry").is_some());
        if is_instance && let Some(version) = node.at("distribution.version") {
            self.add_version(version.as_str(), STRICT_FLUX);
        }
        for child in node.children() {
            self.read(child);
        }
    }

    fn read_text(&mut self, text: &str) {
        // The gate can stand in an inline patch, where a line may be a comment.
        for line in text.lines().filter_map(|line| line.split('#').next()) {
            if let Some((_, rest)) = line.split_once(GATE) {
                let value = rest.split(|letter: char| !letter.is_alphanumeric()).next();
                self.gates.push(value.and_then(parse_bool));
            }
        }
        if let Some((_, rest)) = text.split_once(IMAGE)
            && let Some(tag) = rest.strip_prefix(':')
        {
            self.add_version(Some(tag), STRICT_CONTROLLER);
        }
    }

    /// Takes a version or a range such as `2.8.x`. One that leaves the minor version open says
    /// nothing.
    fn add_version(&mut self, written: Option<&str>, first_strict: Version) {
        let version = written.and_then(|text| {
            let mut numbers = text.trim_start_matches(['v', '~', '=']).split('.');
            let major = numbers.next()?.parse().ok()?;
            Some(Version::new(major, numbers.next()?.parse().ok()?))
        });
        self.defaults
            .push(version.map(|version| version >= first_strict));
    }
}
