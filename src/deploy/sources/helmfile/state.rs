//! Puts one helmfile together from its parts and its bases. helmfile calls the result a state.
//!
//! A line of `---` ends a part. Each part is rendered with the values that the parts before it have
//! set, which is how a helmfile can use the values of its own environments.

use std::ops::Range;
use std::path::Path;

use super::environment::Environment;
use super::fields::{joined, list_of, map_of};
use super::parts::{DEFAULT_ENVIRONMENT, FixedParts};
use super::reader::{Reader, is_template};
use crate::render::helmfile::{is_open, with_words_as_strings};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span};
use crate::yaml::Node;

/// How deep bases may have bases. This also ends a cycle of them.
const MOST_BASE_LEVELS: usize = 4;

pub struct State {
    /// The helmfile's top-level map.
    pub spec: Node,
    pub environment: Environment,
}

/// What a helmfile is read with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The helmfile that is being put together. It stays the same within its bases.
    pub helmfile: FileId,
    /// Paths start at that helmfile's directory, even those that a base holds.
    pub directory: &'a Path,
    /// The environment that the including helmfile hands down.
    pub inherited: Option<&'a Environment>,
    /// The `values` with which the helmfile is included.
    pub overrides: Option<&'a Node>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lists {
    Append,
    Replace,
}

/// Reads a helmfile. Gives `None` if helmfile passes over it, because it lacks the environment.
pub fn read(reader: &mut Reader, setting: Setting) -> Result<Option<State>, Unrendered> {
    let Some(state) = read_parts(reader, setting.helmfile, setting, 0)? else {
        return Ok(None);
    };
    let is_given_values = setting.inherited.is_some() || setting.overrides.is_some();
    let is_deployed = is_given_values
        || reader.environment_name == DEFAULT_ENVIRONMENT
        || has_environments(&state.spec);
    Ok(is_deployed.then_some(state))
}

fn read_parts(
    reader: &mut Reader,
    file: FileId,
    setting: Setting,
    level: usize,
) -> Result<Option<State>, Unrendered> {
    let name = reader.environment_name;
    let mut spec = Node::empty_map(Span::new(file, 0..0));
    let inherited = setting.inherited.cloned();
    let mut environment = inherited.unwrap_or_else(|| Environment::new(name));
    let parts = reader.parts.ranges(reader.store, file);
    for (index, range) in parts.iter().enumerate() {
        let context = environment.with_values(setting.overrides);
        let own = read_part_twice(reader, file, range, setting, &context, level)?;
        let part = with_bases(reader, &own, setting, &context, level);
        for defined in part.get("environments").map_or(&[][..], Node::children) {
            let definition = (defined.key.to_string(), setting.helmfile);
            reader.environments.insert(definition);
        }
        add_spec(&mut spec, &part, Lists::Replace);
        if level == 0 && lacks_environment(&spec, name) {
            return Ok(None);
        }
        // The helmfile that names a base works out the base's environment anew.
        if level == 0 || index + 1 < parts.len() {
            environment = context.after(reader, &part, setting.directory);
        }
    }
    Ok(Some(State { spec, environment }))
}

fn has_environments(spec: &Node) -> bool {
    spec.get("environments")
        .is_some_and(|all| all.unknown || !all.children().is_empty())
}

fn lacks_environment(spec: &Node, name: &str) -> bool {
    let may_define = |all: &Node| all.unknown || is_open(all) || all.entry(name).is_some();
    name != DEFAULT_ENVIRONMENT
        && has_environments(spec)
        && !spec.get("environments").is_some_and(may_define)
}

/// Reads a part. Before version 1, helmfile rendered each part twice, so that it could use the
/// values that it defines itself. A part that lacks a value is read that way.
fn read_part_twice(
    reader: &mut Reader,
    file: FileId,
    range: &Range<usize>,
    setting: Setting,
    context: &Environment,
    level: usize,
) -> Result<Node, Unrendered> {
    let earlier = reader.unread.len();
    let first = read_part(reader, file, range.clone(), setting, context)?;
    let lacks_value = |why: &Unrendered| why.cause == Cause::HelmfileStops;
    if !reader.unread[earlier..].iter().any(lacks_value) {
        return Ok(first);
    }
    let part = with_bases(reader, &first, setting, context, level);
    let own_context = context.after(reader, &part, setting.directory);
    reader.unread.truncate(earlier);
    let own_context = own_context.with_values(setting.overrides);
    read_part(reader, file, range.clone(), setting, &own_context)
}

/// Gives the top-level map of one part.
fn read_part(
    reader: &mut Reader,
    id: FileId,
    range: Range<usize>,
    setting: Setting,
    context: &Environment,
) -> Result<Node, Unrendered> {
    let start = Span::new(id, range.start..range.start);
    reader.spend(1, start)?;
    let key = (setting.helmfile, start);
    let kept = |parts: &FixedParts| parts.kept(key, reader.environment_name);
    if let Some(spec) = kept(&reader.parts.fixed).or_else(|| kept(&reader.new_parts)) {
        return Ok(spec);
    }
    let file = reader.store.file(id);
    let is_named_as_template = is_template(&file.source.path);
    // HELMFILE_RENDER_YAML makes a template of every helmfile, as all were before version 1. A file
    // that is no YAML as it stands, or that escapes an action, relies on that.
    let needs_rendering = || file.content().is_template || file.source.text.contains("{{`{{");
    let is_rendered = is_named_as_template || needs_rendering();
    let is_fixed = !is_rendered || !file.source.text[range.clone()].contains("{{");
    let documents = if is_rendered {
        let output = reader.render(id, range, setting.directory, &context.template_data());
        let output = output.map_err(|why| match why.is_broken() && !is_named_as_template {
            // The file may be a template of some other tool.
            true => Unrendered::new(Cause::Template, why.span),
            false => why,
        })?;
        if output.is_incomplete || output.documents.iter().any(is_open) {
            let why = Unrendered::new(Cause::HelmfileUnknown, start);
            reader.unread.push(why);
        }
        output.documents
    } else {
        let mut documents = reader.plain_documents(id)?;
        documents.retain(|root| range.contains(&(root.span.start as usize)));
        documents
    };
    let mut spec = Node::empty_map(start);
    for root in documents.iter().filter(|root| !root.is_null()) {
        check_shape(root)?;
        add_spec(&mut spec, &with_words_as_strings(root), Lists::Append);
    }
    if is_fixed {
        reader.new_parts.keep(key, &spec);
    }
    Ok(spec)
}

/// Refuses a document that helmfile cannot decode, and in which releases would go unseen.
fn check_shape(root: &Node) -> Result<(), Unrendered> {
    let refuse = |node: &Node, wanted: &str| {
        let why = format!("it needs {wanted} here, and this is {}", node.type_name());
        Err(Unrendered::new(Cause::HelmfileRefuses, node.head()).because(why))
    };
    if root.unknown {
        return Err(Unrendered::new(Cause::HelmfileUnknown, root.head()));
    }
    if !root.is_map() {
        return refuse(root, "a map");
    }
    for entry in root.entries().filter(|entry| !entry.unknown) {
        match entry.key.as_str() {
            "releases" | "helmfiles" | "bases" | "values" if !entry.is_list() => {
                return refuse(entry, "a list");
            }
            "environments" | "templates" if !entry.is_map() => return refuse(entry, "a map"),
            _ => {}
        }
    }
    Ok(())
}

/// Puts a part over its bases.
fn with_bases(
    reader: &mut Reader,
    part: &Node,
    setting: Setting,
    context: &Environment,
    level: usize,
) -> Node {
    let setting = Setting {
        inherited: Some(context),
        overrides: None,
        ..setting
    };
    let mut spec = Node::empty_map(part.span);
    for named in part.items_at("bases") {
        let base = read_base(reader, named, setting, level + 1).unwrap_or_else(|why| {
            reader.unread.push(why);
            hidden_base(reader.environment_name, named.head())
        });
        add_layer(&mut spec, &base);
    }
    add_layer(&mut spec, part);
    spec
}

fn read_base(
    reader: &mut Reader,
    named: &Node,
    setting: Setting,
    level: usize,
) -> Result<Node, Unrendered> {
    if level > MOST_BASE_LEVELS {
        let why = "bases name each other more than 4 levels deep";
        return Err(Unrendered::new(Cause::PastBound, named.head()).because(why));
    }
    let found = reader.find(setting.directory, named, None)?;
    let [path] = &found[..] else {
        return Err(Unrendered::new(Cause::Missing, named.span));
    };
    let file = reader.load(path, named)?;
    let state = read_parts(reader, file, setting, level)?;
    Ok(state.map_or_else(|| Node::empty_map(named.span), |state| state.spec))
}

/// Stands for a base that cannot be read. It may define the environment, with any values.
fn hidden_base(environment_name: &str, at: Span) -> Node {
    let values = list_of(at, vec![Node::unknown_at(at)]);
    let environments = map_of(at, [(environment_name, map_of(at, [("values", values)]))]);
    map_of(at, [("environments", environments)])
}

/// Puts a base or a part over the bases before it. Only here do two definitions of one environment
/// add up.
fn add_layer(spec: &mut Node, layer: &Node) {
    let mut layer = layer.clone();
    if let Some(earlier) = spec.get("environments")
        && let Some(later) = layer.entry_mut("environments")
    {
        for own in later.children_mut() {
            if let Some(below) = earlier.get(&own.key) {
                own.assign(joined_environment(below, own));
            }
        }
    }
    add_spec(spec, &layer, Lists::Append);
}

fn joined_environment(lower: &Node, upper: &Node) -> Node {
    if lower.unknown || upper.unknown {
        return Node::unknown_at(upper.head());
    }
    let mut both = lower.clone();
    add_spec(&mut both, upper, Lists::Append);
    if both.str_at("mergeStrategy") == Some("fallback")
        && let Some(values) = lower.get("values")
    {
        both.set(joined(upper.get("values"), values));
    }
    both
}

/// Puts the fields of `upper` over those of `spec`. An entry of a map, such as one template,
/// replaces the entry of the same name as a whole.
fn add_spec(spec: &mut Node, upper: &Node, lists: Lists) {
    let mut changed = Vec::new();
    for entry in upper.entries() {
        let is_empty = entry.as_str() == Some("") || (entry.is_list() && entry.items().is_empty());
        changed.push(match spec.get(&entry.key) {
            _ if is_empty => continue,
            Some(lower) if lower.is_map() && entry.is_map() => {
                let mut both = lower.clone();
                both.set_all(entry.children());
                both
            }
            // An unknown list may be empty, and so replace nothing.
            Some(lower)
                if (lower.is_list() || entry.is_list())
                    && (lists == Lists::Append || entry.unknown) =>
            {
                joined(Some(lower), entry)
            }
            _ => entry.clone(),
        });
    }
    spec.set_all(&changed);
}
