//! Works out the values of an environment, which a helmfile's templates see as `.Values`.

use std::path::Path;

use super::fields::{field, map_of, or_empty};
use super::merge::{Nulls, merged};
use super::reader::{Reader, masked_secrets};
use crate::render::helmfile::{TemplateData, with_words_as_strings};
use crate::render::{Cause, Unrendered};
use crate::source::{Span, paths};
use crate::yaml::Node;

#[derive(Clone)]
pub struct Environment {
    name: Node,
    pub kube_context: Option<Node>,
    values: Node,
    /// The helmfile's own `values`, which lie below the environment's.
    defaults: Node,
}

impl Environment {
    pub fn new(name: &str) -> Environment {
        Environment {
            name: Node::string(name, Span::NOWHERE),
            kube_context: None,
            values: Node::empty_map(Span::NOWHERE),
            defaults: Node::empty_map(Span::NOWHERE),
        }
    }

    pub fn with_values(&self, values: Option<&Node>) -> Environment {
        let mut environment = self.clone();
        if let Some(values) = values {
            environment.values = merged(&self.values, values, Nulls::Keep);
        }
        environment
    }

    /// Gives what the templates of a helmfile and of its environment's files see.
    pub fn template_data(&self) -> TemplateData {
        let environment = [
            ("Name", self.name.clone()),
            ("KubeContext", or_empty(self.kube_context.as_ref())),
        ];
        let facts = [
            ("Environment", map_of(Span::NOWHERE, environment)),
            ("Namespace", or_empty(None)),
        ];
        let has_defaults = self.defaults.unknown || !self.defaults.children().is_empty();
        TemplateData {
            facts: map_of(Span::NOWHERE, facts),
            values: merged(&self.defaults, &self.values, Nulls::Keep),
            environment_values: has_defaults.then(|| self.values.clone()),
        }
    }

    /// Gives the environment after a part of a helmfile, whose top-level map is `spec`.
    pub fn after(&self, reader: &mut Reader, spec: &Node, directory: &Path) -> Environment {
        let mut next = self.clone();
        let name = reader.environment_name;
        if let Some(own) = spec.get("environments").and_then(|all| all.get(name)) {
            let list = ValuesList {
                entries: own.items_at("values"),
                directory,
                handler: own.get("missingFileHandler"),
                first_wins: own.str_at("mergeStrategy") == Some("fallback"),
            };
            let mut values = list.read(reader, self);
            let handler = list.handler.or(spec.get("missingFileHandler"));
            for named in own.items_at("secrets") {
                for secrets in read_secrets(reader, directory, named, handler) {
                    let secrets = secrets.unwrap_or_else(|why| hide(reader, why));
                    values = merged(&values, &secrets, Nulls::Replace);
                }
            }
            next = next.with_values(Some(&values));
            next.kube_context = next.kube_context.or(field(own, "kubeContext").cloned());
        }
        let defaults = ValuesList::new(spec.items_at("values"), directory).read(reader, self);
        next.defaults = merged(&next.defaults, &defaults, Nulls::Replace);
        next
    }
}

/// A list of state values, in which each entry is a map or a pattern of files.
pub struct ValuesList<'a> {
    entries: &'a [Node],
    directory: &'a Path,
    handler: Option<&'a Node>,
    /// An earlier entry wins, and a later template sees its values.
    first_wins: bool,
}

impl<'a> ValuesList<'a> {
    pub fn new(entries: &'a [Node], directory: &'a Path) -> Self {
        ValuesList {
            entries,
            directory,
            handler: None,
            first_wins: false,
        }
    }

    /// Merges the entries. Their templates see the values of `context`.
    pub fn read(&self, reader: &mut Reader, context: &Environment) -> Node {
        let mut all = Node::empty_map(Span::NOWHERE);
        let mut in_hcl = None;
        for entry in self.entries.iter().filter(|entry| !entry.is_null()) {
            if entry.is_map() || entry.unknown {
                all = self.add(&all, entry);
                continue;
            }
            let found = reader.find(self.directory, entry, self.handler);
            let found = found.unwrap_or_else(|why| {
                all = self.add(&all, &hide(reader, why));
                Vec::new()
            });
            for path in found {
                if paths::name_of(&path).ends_with(b".hcl") {
                    in_hcl = Some(entry);
                    continue;
                }
                let mut data = context.template_data();
                if self.first_wins {
                    data.values = merged(&all, &data.values, Nulls::Replace);
                }
                let values = read_values(reader, &path, entry, &data);
                all = self.add(&all, &values.unwrap_or_else(|why| hide(reader, why)));
            }
        }
        // helmfile reads all HCL files together, after the others.
        if let Some(entry) = in_hcl {
            let why = Unrendered::new(Cause::HelmfileUnknown, entry.span);
            all = self.add(
                &all,
                &hide(reader, why.because("values in HCL are not read")),
            );
        }
        all
    }

    fn add(&self, all: &Node, layer: &Node) -> Node {
        if self.first_wins {
            merged(layer, all, Nulls::Keep)
        } else {
            merged(all, layer, Nulls::Replace)
        }
    }
}

/// Reads a file of state values. helmfile takes only its first document.
fn read_values(
    reader: &mut Reader,
    path: &Path,
    named: &Node,
    data: &TemplateData,
) -> Result<Node, Unrendered> {
    let id = reader.load(path, named)?;
    match reader.documents(id, data)?.first() {
        Some(root) if root.is_map() || root.unknown => Ok(with_words_as_strings(root)),
        Some(root) if !root.is_null() => {
            let why = format!("values must be a map, and this is {}", root.type_name());
            Err(Unrendered::new(Cause::HelmfileRefuses, root.head()).because(why))
        }
        _ => Ok(Node::empty_map(named.span)),
    }
}

/// Gives the keys of each secrets file that `named` matches, with unknown values.
pub fn read_secrets(
    reader: &mut Reader,
    directory: &Path,
    named: &Node,
    handler: Option<&Node>,
) -> Vec<Result<Node, Unrendered>> {
    if named.is_map() {
        return vec![Ok(masked_secrets(named))];
    }
    let found = match reader.find(directory, named, handler) {
        Ok(found) => found,
        Err(why) => return vec![Err(why)],
    };
    let mut read = |path: &Path| {
        let id = reader.load(path, named)?;
        // An error in the file is not reported, because its excerpt would show a secret.
        match reader.plain_documents(id).as_deref() {
            Ok([]) => Ok(Node::empty_map(named.span)),
            Ok([document]) if !masked_secrets(document).unknown => Ok(masked_secrets(document)),
            _ => Err(Unrendered::new(Cause::HiddenValues, named.span)),
        }
    };
    found.iter().map(|path| read(path)).collect()
}

/// Reports a layer that cannot be read, and gives the unknown values that stand for it.
fn hide(reader: &mut Reader, why: Unrendered) -> Node {
    let values = Node::unknown_at(why.span);
    reader.unread.push(why);
    values
}
