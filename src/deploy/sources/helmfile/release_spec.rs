//! Completes the text of one release: it adds what the release inherits, and renders the templates
//! in its fields.

use std::path::Path;

use super::fields::{as_boolean, as_string, field, joined, map_of, or_empty};
use super::reader::Reader;
use crate::render::helm::UNKNOWN_MARK;
use crate::render::helmfile::TemplateData;
use crate::render::{Cause, Unrendered};
use crate::source::Span;
use crate::suggest::is_typo;
use crate::yaml::{Node, Value};

/// The fields that other fields can refer to, and so are rendered until they settle.
const IDENTITY: [&str; 4] = ["name", "namespace", "chart", "version"];
/// helmfile gives up on fields that refer to each other after this many rounds.
const MOST_ROUNDS: usize = 6;
/// How deep templates may inherit from each other.
const MOST_LEVELS: usize = 32;
const LISTS: [&str; 10] = [
    "values",
    "valuesTemplate",
    "secrets",
    "set",
    "setString",
    "setTemplate",
    "jsonPatches",
    "strategicMergePatches",
    "transformers",
    "dependencies",
];
/// A misspelling of one of these would change what is checked. helmfile refuses it, and no field
/// of any version is that close to them.
const DECIDING_FIELDS: [&str; 6] = [
    "values",
    "secrets",
    "namespace",
    "installed",
    "condition",
    "inherit",
];

/// Gives the release with the templates that it inherits. `helmfile` is the top-level map.
pub fn with_inherited(
    reader: &Reader,
    helmfile: &Node,
    written: &Node,
) -> Result<Node, Unrendered> {
    let own = entries_of(written.get("inherit"));
    let is_named = |name: &Node| {
        own.iter()
            .any(|entry| entry.str_at("template") == name.as_str())
    };
    let mut entries = Vec::new();
    for name in entries_of(field(helmfile, "defaultInherit")) {
        if !is_named(name) {
            entries.push(map_of(name.span, [("template", name.clone())]));
        }
    }
    entries.extend_from_slice(own);
    inherit(reader, helmfile, written, &entries, &mut Vec::new())
}

/// Reads a field that takes one entry or a list of them.
fn entries_of(node: Option<&Node>) -> &[Node] {
    match node {
        Some(list) if list.is_list() => list.items(),
        Some(single) => std::slice::from_ref(single),
        None => &[],
    }
}

fn inherit(
    reader: &Reader,
    helmfile: &Node,
    own: &Node,
    entries: &[Node],
    chain: &mut Vec<String>,
) -> Result<Node, Unrendered> {
    check_fields(own)?;
    let mut all = Node::empty_map(own.head());
    for entry in entries {
        let Some(named) = field(entry, "template") else {
            continue;
        };
        let unknown = || Unrendered::new(Cause::HelmfileUnknown, named.head());
        let name = named.as_str().ok_or_else(unknown)?.trim();
        reader.spend(1, named.span)?;
        if chain.iter().any(|outer| outer == name) {
            return Err(refusal(
                named.span,
                format!("`{name}` inherits from itself"),
            ));
        }
        if chain.len() >= MOST_LEVELS {
            let why = "templates inherit from each other more than 32 levels deep";
            return Err(Unrendered::new(Cause::PastBound, named.span).because(why));
        }
        let templates = helmfile.get("templates");
        let Some(template) = templates.and_then(|all| all.entry(name)) else {
            // A base that is out of sight, or an including helmfile, may have it.
            let why = Unrendered::new(Cause::HelmfileStops, named.span);
            return Err(
                reader.in_environment(why.because(format!("no template is named `{name}`")))
            );
        };
        if template.unknown {
            return Err(unknown());
        }
        chain.push(name.into());
        let outer = entries_of(template.get("inherit"));
        let mut inherited = inherit(reader, helmfile, template, outer, chain)?;
        chain.pop();
        for key in entry.items_at("except").iter().filter_map(Node::as_str) {
            inherited.remove(key);
        }
        add_fields(&mut all, &inherited);
    }
    add_fields(&mut all, own);
    Ok(all)
}

fn refusal(span: Span, why: String) -> Unrendered {
    Unrendered::new(Cause::HelmfileRefuses, span).because(why)
}

fn check_fields(release: &Node) -> Result<(), Unrendered> {
    if !release.is_map() && !release.is_null() {
        let why = format!("a release is a map, and this is {}", release.type_name());
        return Err(refusal(release.head(), why));
    }
    for entry in release.entries() {
        let key = entry.key.as_str();
        if LISTS.contains(&key) && !entry.is_list() && !entry.unknown {
            let why = format!("`{key}` is a list, and this is {}", entry.type_name());
            return Err(refusal(entry.key_span, why));
        }
        let is_meant = |meant: &&&str| **meant != key && is_typo(key, meant);
        if let Some(meant) = DECIDING_FIELDS.iter().find(is_meant) {
            let why = format!("a release has no field `{key}`; did you mean `{meant}`?");
            return Err(refusal(entry.key_span, why));
        }
    }
    Ok(())
}

/// Puts a release or a template over what it inherits. Lists are joined. helmfile takes `false` for
/// a field that is not set, so it does not replace an inherited `true`.
fn add_fields(all: &mut Node, upper: &Node) {
    let mut changed = Vec::new();
    for entry in upper.entries() {
        let is_empty = entry.as_str() == Some("") || entry.as_bool() == Some(false);
        changed.push(match all.get(&entry.key) {
            Some(_) if is_empty => continue,
            Some(lower) if lower.is_list() || entry.is_list() => joined(Some(lower), entry),
            Some(lower) if lower.is_map() && entry.is_map() => {
                let mut both = lower.clone();
                both.set_all(entry.children());
                both
            }
            _ => entry.clone(),
        });
    }
    all.set_all(&changed);
}

/// Sets the `.Release` that templates see.
pub fn describe_release(data: &mut TemplateData, release: &Node) {
    let text = |key| or_empty(release.get(key));
    let labels = release.get("labels").cloned();
    let fields = [
        ("Name", text("name")),
        ("Namespace", text("namespace")),
        ("Chart", text("chart")),
        ("ChartVersion", text("version")),
        ("KubeContext", text("kubeContext")),
        ("Labels", labels.unwrap_or(Node::empty_map(Span::NOWHERE))),
    ];
    data.facts
        .set(map_of(Span::NOWHERE, fields).under("Release"));
}

/// Renders the templates in a release's fields. Afterwards `data` describes the result.
pub struct FieldRenderer<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub directory: &'r Path,
    pub data: &'r mut TemplateData,
}

impl FieldRenderer<'_, '_> {
    /// Renders the fields that say which release this is, and whether it is deployed.
    pub fn render_identity(&mut self, written: &Node) -> Node {
        let mut release = written.clone();
        for _ in 0..MOST_ROUNDS {
            describe_release(self.data, &release);
            let mut has_changed = false;
            for key in IDENTITY.into_iter().chain(["labels"]) {
                let Some(template) = written.get(key) else {
                    continue;
                };
                let rendered = self.render_scalars(template, key != "labels");
                has_changed |= release.get(key).map(Node::to_json) != Some(rendered.to_json());
                release.set(rendered);
            }
            if !has_changed {
                break;
            }
        }
        for (key, template_key) in [
            ("installed", "installedTemplate"),
            ("condition", "conditionTemplate"),
        ] {
            if let Some(template) = written.get(template_key) {
                let rendered = self.render(template);
                let truth = as_boolean(&rendered).map(|truth| truth.to_string());
                let unknown = Node::unknown_at(template.span);
                let text = truth.map_or(unknown, |text| Node::string(text, template.span));
                release.set(text.under(key));
            }
        }
        release
    }

    /// Renders the fields that give values, and puts `valuesTemplate` and `setTemplate` before
    /// `values` and `set`.
    pub fn render_values(&mut self, release: &mut Node) {
        for key in ["valuesTemplate", "setTemplate", "values", "secrets"] {
            let Some(list) = release.entry_mut(key) else {
                continue;
            };
            for item in list.children_mut() {
                if key.ends_with("Template") || !item.is_collection() {
                    self.render_tree(item);
                }
            }
        }
        for (key, template_key) in [("values", "valuesTemplate"), ("set", "setTemplate")] {
            if let Some(first) = release.get(template_key) {
                let own = release.get(key).cloned();
                let own = own.unwrap_or(Node::empty_list(first.head()));
                release.set(joined(Some(first), &own).under(key));
            }
        }
    }

    fn render(&mut self, node: &Node) -> Node {
        self.reader.render_string(node, self.directory, self.data)
    }

    fn render_scalars(&mut self, node: &Node, trims: bool) -> Node {
        let mut as_text = |scalar: &Node| {
            let mut rendered = self.render(&as_string(self.reader.store, scalar));
            if let Some(text) = rendered.text().filter(|_| trims) {
                rendered.value = Value::Str(text.trim().into());
            }
            Some(rendered)
        };
        node.rewrite(&mut as_text).unwrap_or_else(|| node.clone())
    }

    fn render_tree(&mut self, node: &mut Node) {
        if node.key.contains("{{") {
            let key = self.render(&Node::string(node.key.as_str(), node.key_span));
            node.key = key.text().unwrap_or(UNKNOWN_MARK).into();
        }
        if !node.is_collection() {
            *node = self.render(node);
        }
        for child in node.children_mut() {
            self.render_tree(child);
        }
    }
}
