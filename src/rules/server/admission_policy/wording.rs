//! Words the findings about a policy, and places them at the field that its expression read.

use super::catalog::{BINDING, POLICY};
use super::request::Request;
use super::verdict::Doubt;
use crate::load::{File, Headers};
use crate::rules::input::not_checked::Gap;
use crate::rules::prelude::*;
use crate::source::Span;
use crate::yaml::{Step, Style, path_text};

pub const READS_UNKNOWN: &str = "it reads something that is not known before the object is applied";

/// The longest expression that a message quotes. The related label leads to any other.
const MOST_QUOTED_BYTES: usize = 120;

const UNDECIDED: Gap = Gap {
    cause: "an admission policy could not be decided",
    remedy: "give the Namespaces and parameters that it needs with `--policies`, or run \
             `kubectl apply --dry-run=server`",
};

const BROKEN: Gap = Gap {
    cause: "a file with an admission policy does not parse",
    remedy: "correct its syntax",
};

const NOT_RENDERED: Gap = Gap {
    cause: "an admission policy is not rendered",
    remedy: "mend its chart or its values, or give the policy with `--policies`",
};

pub fn declares_policy(file: &File) -> bool {
    let headers = Headers::of(&file.source.text);
    headers.has_kind(POLICY) || headers.has_kind(BINDING)
}

/// Gives the draft for `not-checked` at the text that keeps a policy from being rendered.
pub fn not_rendered(cause: Span, why: Option<&str>) -> Draft {
    NOT_RENDERED.draft(cause, why)
}

/// Gives the draft for `not-checked`, if the file declares a policy or a binding and does not
/// parse.
pub fn broken_file(file: &File) -> Option<Draft> {
    let error = file.parsed().errors.first()?;
    declares_policy(file).then(|| BROKEN.draft(error.span, None))
}

pub fn gap(request: &Request, doubt: Doubt) -> Draft {
    UNDECIDED.draft(doubt.span, Some(&doubt.why)).related_to(
        request.placed.object.name_node(),
        "the policy may refuse this object",
    )
}

/// Stands in for the message of a validation that has none.
pub fn is_false(expression: &Node) -> String {
    let words: Vec<&str> = expression
        .text()
        .unwrap_or_default()
        .split_whitespace()
        .collect();
    match words.join(" ") {
        text if text.len() <= MOST_QUOTED_BYTES => format!("`{text}` is false"),
        _ => "one of its validations fails".into(),
    }
}

/// An expression of a policy that an object fails.
pub struct Breach<'a> {
    pub object: &'a Object,
    /// The object as the policy sees it.
    pub admitted: &'a Node,
    /// The field of `admitted` that decided the expression. It is empty if no field did.
    pub path: Vec<Step>,
    pub policy: &'a Object,
    pub binding: &'a Object,
    pub parameter: Option<&'a Object>,
    pub expression: &'a Node,
}

impl Breach<'_> {
    pub fn draft(&self, reason: &str) -> Draft {
        let noun = self.object.short_kind_name();
        let policy = self.policy.name();
        let mut help = format!(
            "change the {noun}, or leave it out of the binding `{}`",
            self.binding.name()
        );
        if let Some(parameter) = self.parameter {
            help += &format!("; the policy's parameters are {}", parameter.describe());
        }
        let mut draft = self
            .at_field(format!(
                "this {noun} breaks the policy `{policy}`: {reason}"
            ))
            .help(help)
            .refused_by(ApiServer);
        let label = format!("the policy `{policy}` asks for this");
        draft.related.push((self.expression.key_span, label));
        // Each expression has a finding of its own, even if another read the same field.
        draft.partner = Some(self.expression.span);
        draft
    }

    /// Points at the field if it is written, and else at the nearest field above it that is.
    fn at_field(&self, message: String) -> Draft {
        let root = &self.object.node;
        if self.path.is_empty() {
            return Draft::at(self.object.name_node(), message);
        }
        let seen = self.admitted.descend(&self.path);
        if let Some(written) = root.descend(&self.path).or_else(|| source_of(seen?, root)) {
            return Draft::at(written, message).label("the policy reads this");
        }
        let mut parent = root;
        let mut rest = &self.path[..];
        while let [step, below @ ..] = rest
            && let Some(child) = parent.child(step)
        {
            parent = child;
            rest = below;
        }
        let label = match seen {
            Some(_) => format!(
                "`{}` is not set, so the policy sees its default",
                path_text(rest)
            ),
            None => format!("`{}` is not set", path_text(rest)),
        };
        Draft {
            steps: rest.to_vec(),
            ..Draft::at(parent, message).label(label)
        }
    }
}

/// Finds the written scalar that the server has copied or moved to the field `seen`.
fn source_of<'n>(seen: &Node, node: &'n Node) -> Option<&'n Node> {
    if seen.is_collection() || seen.style == Style::Derived {
        return None;
    }
    if !node.is_collection() {
        return (node.span == seen.span).then_some(node);
    }
    node.children()
        .iter()
        .find_map(|child| source_of(seen, child))
}
