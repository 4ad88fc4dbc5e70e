//! Reads a value that a Secret or a ConfigMap stores, as far as the repository shows it.
//!
//! The text that is read here decides verdicts, and must never reach a message.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::deploy::{UnitObject, is_custom_resource};
use crate::rules::prelude::*;
use crate::yaml::is_placeholder;

/// What a variable or a key gives a parameter.
pub enum Content<'a> {
    Text(String),
    /// Something is meant to give a value, and the repository does not show it.
    OutOfSight,
    Missing(Gap<'a>),
}

/// The reason why a reference to a variable or a key gives no value.
pub struct Gap<'a> {
    pub cause: String,
    pub help: String,
    /// The name of the container or the object that lacks the value.
    pub holder: &'a Node,
    pub label: &'static str,
    /// The value is there and is empty, so someone may fill it in before it is applied.
    pub is_blank: bool,
}

/// A value with one of these words is an example that the user replaces.
const EXAMPLE_WORDS: [&str; 9] = [
    "changeme",
    "change_me",
    "change-me",
    "replace",
    "placeholder",
    "your-",
    "your_",
    "todo",
    "xxx",
];

/// Finds the Secret or the ConfigMap that `reference` names, if it is in the unit of `from` and
/// holds its values itself.
pub fn holder<'a>(
    neighbours: &Neighbours<'a>,
    from: UnitObject<'a>,
    kind: &str,
    reference: &Node,
) -> Option<&'a Object> {
    let holders = &neighbours.lookup.value_holders;
    let holder = holders.find(
        neighbours.subject.store,
        from,
        kind,
        reference.str_at("name")?,
    )?;
    // A controller or a person fills in an object that is written without any value.
    let has_value = entries(holder).any(|entry| entry.as_str() != Some(""));
    let is_unknown = |field| holder.node.get(field).is_some_and(|values| values.unknown);
    let is_whole = !holder.uncertain
        && !["data", "stringData"].into_iter().any(is_unknown)
        && !entries(holder).any(|entry| is_placeholder(&entry.key));
    let is_token = holder.node.str_at("type") == Some("kubernetes.io/service-account-token");
    (has_value && is_whole && !is_token).then_some(holder)
}

fn entries(holder: &Object) -> impl Iterator<Item = &Node> {
    let root = &holder.node;
    root.entries_at("stringData").chain(root.entries_at("data"))
}

/// Follows a reference that has a `name` and a `key`.
pub fn follow<'a>(
    neighbours: &Neighbours<'a>,
    from: UnitObject<'a>,
    kind: &str,
    reference: &Node,
) -> Content<'a> {
    let found = holder(neighbours, from, kind, reference).zip(reference.str_at("key"));
    let Some((holder, key)) = found else {
        return Content::OutOfSight;
    };
    let content = read(holder, key);
    if matches!(content, None | Some(Content::Missing(_))) && may_be_filled(neighbours, holder) {
        return Content::OutOfSight;
    }
    content.unwrap_or_else(|| {
        let help = match nearest(key, entries(holder).map(|entry| entry.key.as_str())) {
            Some(meant) => format!("did you mean the key `{meant}`?"),
            // A chart often writes a key only once it is given a value for it.
            None if holder.is_from_chart => return Content::OutOfSight,
            None => format!("add the key to the {kind}, or name another"),
        };
        Content::Missing(Gap {
            cause: format!("the {kind} `{}` has no key `{key}`", holder.name()),
            help,
            holder: holder.name_node(),
            label: "KEDA reads this",
            is_blank: false,
        })
    })
}

/// Tells whether a controller may add keys to the object, as it does for an ExternalSecret with
/// `creationPolicy: Merge`.
fn may_be_filled(neighbours: &Neighbours, holder: &Object) -> bool {
    let store = neighbours.subject.store;
    let is_filler = |object: &Object| {
        let namespaces = object.namespace().zip(holder.namespace());
        is_custom_resource(object)
            && object.kind_name().contains(holder.kind_name())
            && namespaces.is_none_or(|(one, other)| one == other)
    };
    let makers = neighbours.lookup.name_uses.makers(store, holder.name());
    makers.is_some_and(|makers| makers.objects(store).any(is_filler))
}

/// Reads one key. Gives `None` if the object does not have it.
pub fn read<'a>(holder: &'a Object, key: &str) -> Option<Content<'a>> {
    let under = |field| holder.node.get(field)?.entry(key);
    let plain = under("stringData");
    let node = plain.or(under("data"))?;
    let is_encoded = plain.is_none() && holder.kind == Kind::Secret;
    let text = match node.as_str() {
        Some(encoded) if is_encoded => decode(encoded),
        text => text.map(String::from),
    };
    let Some(text) = text else {
        return Some(Content::OutOfSight);
    };
    let blank = || Gap {
        cause: format!(
            "the key `{key}` of the {} `{}` is empty",
            holder.kind_name(),
            holder.name()
        ),
        help: "give it a value".into(),
        holder: holder.name_node(),
        label: "KEDA reads this",
        is_blank: true,
    };
    Some(content_of(&text, holder, blank))
}

fn decode(encoded: &str) -> Option<String> {
    let bytes = STANDARD.decode(encoded.replace(['\r', '\n'], "")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Tells what a text that `owner` holds gives a parameter.
pub fn content_of<'a>(text: &str, owner: &Object, blank: impl FnOnce() -> Gap<'a>) -> Content<'a> {
    let text = text.trim();
    let lowered = text.to_lowercase();
    let is_example =
        is_placeholder(text) || EXAMPLE_WORDS.iter().any(|word| lowered.contains(word));
    // A chart leaves a login empty until it is installed with one.
    if is_example || (text.is_empty() && owner.is_from_chart) {
        Content::OutOfSight
    } else if text.is_empty() {
        Content::Missing(blank())
    } else {
        Content::Text(text.into())
    }
}
