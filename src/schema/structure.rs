//! Runs the API server's checks that JSON Schema cannot express, such as those for unknown fields,
//! repeated list items and numbers that overflow their Go type.

use rustc_hash::FxHashMap;

use super::fault::{Fault, MOST_FAULTS, Problem};
use super::hint;
use super::release_faults::{self, Running};
use super::shape::{Shape, Shapes};
use crate::model::Quantity;
use crate::suggest::listed;
use crate::yaml::{Node, Step, Value, is_placeholder};

const LIST_TYPE: &str = "x-kubernetes-list-type";

/// What a walk of an object finds.
pub struct Walked<'a> {
    pub faults: Vec<Fault>,
    /// The faults that only some releases find. A field comes before the fields inside it.
    pub by_release: Vec<Fault>,
    pub rule_sites: Vec<RuleSite<'a>>,
}

pub fn check<'a>(shapes: &'a Shapes, root: &'a Node, running: Running) -> Walked<'a> {
    let mut walk = StructureWalk {
        shapes,
        root,
        running,
        trail: Vec::with_capacity(16),
        faults: Vec::new(),
        by_release: Vec::new(),
        sites: Vec::new(),
    };
    walk.visit(root, shapes.root());
    Walked {
        faults: walk.faults,
        by_release: walk.by_release,
        rule_sites: walk.sites,
    }
}

/// A value that has CEL rules.
pub struct RuleSite<'a> {
    pub path: Vec<Step>,
    pub node: &'a Node,
    pub shape: &'a Shape,
}

struct StructureWalk<'a> {
    shapes: &'a Shapes,
    root: &'a Node,
    running: Running,
    /// Each node from the root down to the current one, with its index if it is in a list.
    trail: Vec<(&'a Node, Option<usize>)>,
    faults: Vec<Fault>,
    by_release: Vec<Fault>,
    sites: Vec<RuleSite<'a>>,
}

impl<'a> StructureWalk<'a> {
    fn path(&self) -> Vec<Step> {
        self.trail
            .iter()
            .map(|(node, index)| index.map_or_else(|| Step::Key(node.key), Step::Index))
            .collect()
    }

    fn report(&mut self, node: &Node, problem: Problem) {
        self.faults.push(Fault::new(&self.path(), node, problem));
    }

    /// Tells whether the server validates the current node. It drops a `status` subresource first.
    fn is_validated(&self) -> bool {
        !(self.shapes.dialect.has_status_subresource
            && self
                .trail
                .first()
                .is_some_and(|(top, _)| top.key == "status"))
    }

    fn visit(&mut self, node: &'a Node, shape: &'a Shape) {
        if !shape.rules.is_empty() && !node.is_null() && self.is_validated() {
            self.sites.push(RuleSite {
                path: self.path(),
                node,
                shape,
            });
        }
        match &node.value {
            _ if node.unknown => {}
            Value::Map(_)
                if matches!(shape.type_name.as_str(), "object" | "") && !shape.is_quantity =>
            {
                self.visit_map(node, shape)
            }
            Value::List(_) => self.visit_list(node, shape),
            Value::Int(number)
                if self.shapes.dialect.is_decoded
                    && shape.format == "int32"
                    && i32::try_from(*number).is_err() =>
            {
                self.report(node, Problem::Undecodable("fit in 32 bits".into()));
            }
            Value::Float(number)
                if (shape.type_name == "integer" || shape.is_quantity) && number.fract() == 0.0 =>
            {
                self.report(node, Problem::Must("fit in 64 bits".into()))
            }
            Value::Str(text)
                if self.shapes.dialect.is_decoded
                    && shape.is_quantity
                    && super::formats::is_crd_quantity(text)
                    && Quantity::parse(text).is_none() =>
            {
                self.report(node, Problem::Undecodable("have a whole exponent".into()));
            }
            _ => self.visit_scalar(node, shape),
        }
    }

    fn visit_scalar(&mut self, node: &Node, shape: &Shape) {
        let found = release_faults::check_scalar(node, shape, self.shapes.dialect, self.running);
        if let Some((problem, scope)) = found
            && self.is_validated()
            && self.by_release.len() < MOST_FAULTS
        {
            let fault = Fault::new(&self.path(), node, problem);
            self.by_release.push(Fault { scope, ..fault });
        }
    }

    fn visit_map(&mut self, node: &'a Node, shape: &'a Shape) {
        if let Some(history) = &shape.history
            && self.by_release.len() < MOST_FAULTS
        {
            let mut found = Vec::new();
            release_faults::check_fields(node, history, self.running, || self.path(), &mut found);
            self.by_release.append(&mut found);
        }
        if shape.is_embedded && self.is_validated() {
            super::embedded::check(node, &self.path(), &mut self.faults);
        }
        let entries = node.children();
        // The entries before this index are covered by a fault about their indentation.
        let mut explained = 0;
        for (index, entry) in entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| !entry.is_null())
        {
            if shape.is_closed
                && index >= explained.max(1)
                && entries[index - 1].is_null()
                && !self.is_exempt_at(entry, 0)
                && let Some((fault, count)) = hint::unindented(
                    self.shapes,
                    &self.path(),
                    shape,
                    &entries[index - 1],
                    &entries[index..],
                )
            {
                self.faults.push(fault);
                explained = index + count;
            }
            if index < explained {
                continue;
            }
            self.trail.push((entry, None));
            match self.shapes.child(shape, entry.key) {
                Some(inner) => self.visit(entry, inner),
                None if self.faults.len() >= MOST_FAULTS => {}
                None if shape.is_closed && !entry.is_masked() && !self.is_exempt_at(entry, 1) => {
                    self.faults.push(hint::unknown_field(
                        self.shapes,
                        self.root,
                        &self.path(),
                        entry,
                        shape,
                    ));
                }
                None => {}
            }
            self.trail.pop();
        }
    }

    /// Tells whether a key is allowed although the schema lacks it. `sops` is one, since SOPS takes
    /// its block out as it decrypts. `top_depth` is the length of the trail at a top-level key.
    fn is_exempt_at(&self, entry: &Node, top_depth: usize) -> bool {
        let is_identity = matches!(entry.key.as_str(), "apiVersion" | "kind" | "metadata")
            && self.root.get("kind").is_some();
        let is_top = self.trail.len() == top_depth;
        (is_top && (entry.key == "sops" || is_identity)) || is_placeholder(&entry.key)
    }

    fn visit_list(&mut self, node: &'a Node, shape: &'a Shape) {
        let unique_by = shape.unique_by.as_ref().filter(|_| self.is_validated());
        let mut seen = FxHashMap::default();
        for (index, item) in node.items().iter().enumerate() {
            self.trail.push((item, Some(index)));
            if let Some(keys) = unique_by {
                let parts: Vec<Option<&Node>> = if keys.is_empty() {
                    vec![Some(item)]
                } else {
                    keys.iter().map(|key| item.get(key)).collect()
                };
                let identity: serde_json::Value =
                    parts.iter().map(|part| part.map(Node::to_json)).collect();
                if !parts.iter().flatten().any(|part| part.holds_unknown())
                    && let Some(earlier) = seen.insert(identity.to_string(), item.head())
                {
                    let by = if keys.is_empty() {
                        String::new()
                    } else {
                        format!(" in {}", listed(keys, "or"))
                    };
                    let fault = Fault::new(&self.path(), item, Problem::Repeat { by, earlier });
                    let scope = release_faults::limit_scope(shape, LIST_TYPE, self.running);
                    self.faults.push(Fault { scope, ..fault });
                }
            }
            if let Some(items) = shape.items {
                self.visit(item, &self.shapes[items]);
            }
            self.trail.pop();
        }
    }
}
