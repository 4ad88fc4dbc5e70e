//! Generates the Applications of an Argo CD ApplicationSet.

use std::cell::RefCell;

use super::generator::{Generator, Parameters};
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::model::Object;
use crate::render::Unrendered;
use crate::source::FileId;
use crate::yaml::Node;

/// An Application, with the files that a generator made it from.
pub struct GeneratedApplication {
    pub object: Object,
    pub files: Vec<FileId>,
}

/// Gives the Applications, and the reason for each that may be missing.
pub fn applications(
    finder: ChartFinder,
    set: &Object,
) -> (Vec<GeneratedApplication>, Vec<Unrendered>) {
    let Some(template) = set
        .node
        .at("spec.template")
        .filter(|template| template.is_map())
    else {
        return Default::default();
    };
    let uses_go_template = set.node.is_true_at("spec.goTemplate");
    let generator = Generator {
        finder,
        set,
        uses_go_template,
        unread: RefCell::default(),
    };
    let generate = |parameters: Parameters| {
        let mut node = Node {
            span: set.origin(),
            ..generator.expand(template, &parameters)
        };
        node.set(Node::string("argoproj.io/v1alpha1", set.origin()).under("apiVersion"));
        node.set(Node::string("Application", set.origin()).under("kind"));
        let uncertain = set.uncertain || set.node.at("spec.templatePatch").is_some();
        GeneratedApplication {
            object: Object {
                uncertain,
                ..Object::new(node)
            },
            files: parameters.files,
        }
    };
    let all = set
        .node
        .items_at("spec.generators")
        .iter()
        .flat_map(|entry| generator.generate(entry, 0));
    let generated = generator.bounded(all).into_iter().map(generate).collect();
    (generated, generator.unread.into_inner())
}

impl Generator<'_> {
    /// Runs one entry of `generators`. `level` counts the matrix generators around it. A generator
    /// that cannot be run offline gives one Application with unknown parameters.
    fn generate(&self, generator: &Node, level: usize) -> Vec<Parameters> {
        let known = |values: &Node| Parameters {
            values: values.clone(),
            has_unknown: false,
            files: Vec::new(),
        };
        // A generator's own template or selector would change or drop some Applications.
        let is_plain = generator.get("selector").is_none()
            && generator
                .entries()
                .all(|settings| settings.get("template").is_none());
        match (
            generator.at("list.elements"),
            generator.get("git"),
            generator.items_at("matrix.generators"),
        ) {
            (Some(elements), ..)
                if is_plain
                    && elements.items().iter().all(Node::is_map)
                    && !elements.items().is_empty() =>
            {
                elements.items().iter().map(known).collect()
            }
            (_, Some(git), _) if is_plain => self.git(git),
            (.., [first, second]) if is_plain && level < 2 => {
                let pairs = self
                    .generate(first, level + 1)
                    .into_iter()
                    .flat_map(|outer| {
                        let inner = self.generate(&self.expand_known(second, &outer), level + 1);
                        inner.into_iter().map(move |mut inner| {
                            for entry in outer.values.children() {
                                inner.values.set(entry.clone());
                            }
                            inner.files.extend(&outer.files);
                            Parameters {
                                has_unknown: inner.has_unknown || outer.has_unknown,
                                ..inner
                            }
                        })
                    });
                self.bounded(pairs)
            }
            _ => vec![Parameters {
                values: Node::empty_map(generator.head()),
                has_unknown: true,
                files: Vec::new(),
            }],
        }
    }
}
