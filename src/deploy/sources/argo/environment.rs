//! Fills in Argo CD's build environment: the variables such as `$ARGOCD_APP_NAME` that the settings
//! of a source may use.

use crate::model::Object;
use crate::yaml::{Node, is_placeholder};

#[derive(Clone, Copy)]
pub struct BuildEnvironment<'a> {
    pub application: &'a Object,
    pub source: &'a Node,
}

impl BuildEnvironment<'_> {
    /// Gives the node with the variables in its strings filled in.
    pub fn expand(&self, node: &Node) -> Node {
        let expand = &mut |scalar: &Node| {
            let written = scalar.text().filter(|text| text.contains('$'))?;
            let text = self.expand_text(written);
            (text != written).then(|| Node {
                unknown: is_placeholder(&text),
                ..Node::string(text, scalar.span)
            })
        };
        node.rewrite(expand).unwrap_or_else(|| node.clone())
    }

    /// Replaces `$NAME` and `${NAME}` as Go's `os.Expand` does, and `$$` with `$`.
    fn expand_text(&self, written: &str) -> String {
        let mut text = String::new();
        let mut rest = written;
        while let Some((before, after)) = rest.split_once('$') {
            text += before;
            let (name, remainder) = split_name(after);
            let reference = &rest[before.len()..rest.len() - remainder.len()];
            match name {
                "" | "$" => text.push('$'),
                _ => match self.variable(name) {
                    Some(value) => text += &value,
                    None if is_placeholder(reference) => text += reference,
                    None => {}
                },
            }
            rest = remainder;
        }
        text + rest
    }

    /// Gives `None` for the revision, which only a sync knows, and for a name that is not Argo
    /// CD's. Argo CD drops such a name, but in the form of a placeholder it may be meant for a tool
    /// that runs earlier, and so it stays unknown.
    fn variable(&self, name: &str) -> Option<String> {
        let application = &self.application.node;
        let field = match name.strip_prefix("ARGOCD_")? {
            "APP_NAME" => application.at("metadata.name"),
            "APP_NAMESPACE" => application.at("spec.destination.namespace"),
            "APP_PROJECT_NAME" => application.at("spec.project"),
            "APP_SOURCE_REPO_URL" => self.source.get("repoURL"),
            "APP_SOURCE_PATH" => self.source.get("path"),
            "APP_SOURCE_TARGET_REVISION" => self.source.get("targetRevision"),
            "APP_REVISION" | "APP_REVISION_SHORT" | "APP_REVISION_SHORT_8" => return None,
            _ => None,
        };
        field.map_or(Some(String::new()), |value| {
            value.scalar_text().map(String::from)
        })
    }
}

/// Splits the text after a `$` into the name of a variable and the rest. The name is empty if the
/// `$` starts none.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').unwrap_or(("", text));
    }
    if text.starts_with(|first: char| first.is_ascii_digit() || "*#$@!?-".contains(first)) {
        return text.split_at(1);
    }
    let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    text.split_at(end.unwrap_or(text.len()))
}
