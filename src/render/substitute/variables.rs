//! Holds the variables of a Flux Kustomization's `postBuild`, and says what is known of each.

use crate::yaml::Node;

#[derive(Clone)]
pub struct Variables {
    pub post_build: Node,
    /// The data of each entry of `substituteFrom`, which is unknown for one that is out of sight. A
    /// later entry overrides an earlier one.
    pub sources: Vec<Node>,
    /// Nothing out of sight may add to `post_build`.
    pub is_complete: bool,
    /// The names that the Kustomization itself refers to. They may be meant for the one that
    /// applies it, and then never reach its objects.
    pub inherited: Vec<String>,
    /// Whether an undefined variable fails the build, or `None` if the repository does not say.
    pub is_strict: Option<bool>,
}

pub enum Definition<'a> {
    Value(&'a Node),
    Undefined,
    /// Nothing in sight defines the variable, but a patch of the Kustomization might.
    Absent,
    Unknown,
}

impl Variables {
    pub fn definition(&self, name: &str) -> Definition<'_> {
        let inline = self.post_build.get("substitute");
        for source in inline.into_iter().chain(self.sources.iter().rev()) {
            match source.get(name) {
                Some(value) if source.unknown || value.scalar_text().is_none() => {
                    return Definition::Unknown;
                }
                Some(value) => return Definition::Value(value),
                None => {}
            }
        }
        if self.is_complete && !self.inherited.iter().any(|inherited| inherited == name) {
            Definition::Undefined
        } else {
            Definition::Absent
        }
    }

    /// Tells whether Flux substitutes at all. Without any variable it leaves the text alone, and so
    /// it fills in no default either.
    pub fn are_substituted(&self) -> bool {
        let inline = self.post_build.get("substitute");
        let mut sources = inline.into_iter().chain(&self.sources);
        sources.any(|source| source.unknown || source.entries().next().is_some())
            || self.post_build.str_at("substituteStrategy") == Some("Always")
    }

    /// Gives a text that is the same for two sets of variables only if they give the same objects.
    /// `post_build` itself is left out.
    pub fn key(&self) -> String {
        let sources: serde_json::Value = self.sources.iter().map(Node::to_json).collect();
        format!("{} {:?} {sources}", self.is_complete, self.is_strict)
    }
}
