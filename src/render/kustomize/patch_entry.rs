//! Reads a patch in any of the forms that kustomize accepts, and finds what it refuses in one.

use std::path::Path;

use super::documents::{documents_at, inline_documents, is_path};
use super::patch::{Form, Patch};
use super::scalars::{stringify_metadata, with_words_as_strings};
use super::selection::Selection;
use super::{BuildError, BuildProblem};
use crate::load::Store;
use crate::render::{Cause, Unrendered};
use crate::yaml::Node;

/// Reads `entry`, which is a path, a patch, or a map that has one of these beside a `target`.
pub fn read(
    store: &Store,
    directory: &Path,
    entry: &Node,
    form: Form,
) -> Result<Patch, Unrendered> {
    let [path, inline] = [&["path"][..], &["patch", "jsonOp"]].map(|keys| {
        keys.iter()
            .filter_map(|key| entry.entry(key))
            .find(|field| {
                !field.is_null() && field.text().is_none_or(|text| !text.trim().is_empty())
            })
    });
    let is_patch_itself =
        entry.get("kind").is_some() && entry.str_at("apiVersion") != Some("builtin");
    if path.or(inline).is_none() && entry.is_map() && !is_patch_itself {
        let first_key = entry.children().first().unwrap_or(entry).key_span;
        return Err(Unrendered::new(Cause::Malformed, first_key)
            .because("a patch needs `path` or `patch`")
            .into_change());
    }
    let source = path.or(inline).unwrap_or(entry);
    let is_inline = path.is_none() && inline.and_then(Node::text).is_some();
    let mut documents = if is_inline {
        inline_documents(store, source)?
    } else {
        documents_at(store, directory, source)?
    };
    let target = entry.entry("target").filter(|target| !target.is_null());
    let mut errors = Vec::new();
    if let (Some(_), Some(inline)) = (path, inline) {
        errors.push(BuildError::invalid(
            inline.key_span,
            "this patch has a `path` too",
            "give each patch an entry of its own",
        ));
    }
    if let Some(operations) = documents.first().filter(|first| first.is_list()) {
        let text = match source.text() {
            Some(text) if is_inline || !is_path(text) => text.trim_start(),
            Some(_) => &store.file(operations.span.file).source.text,
            None => "",
        };
        errors.extend(operations_error(operations, text, target, form));
        // kustomize reads only the first document of a JSON patch.
        documents.truncate(1);
    } else {
        errors.extend(fragments_error(&documents, source, target, form));
        for fragment in &mut documents {
            prepare_fragment(fragment, target.is_some() || form == Form::StrategicMerge);
        }
    }
    let target = target.map(Selection::read);
    errors.extend(target.as_ref().and_then(Selection::error));
    Ok(Patch {
        documents,
        target,
        form,
        errors,
        may_rename: entry.is_true_at("options.allowNameChange"),
        may_change_kind: entry.is_true_at("options.allowKindChange"),
        has_own_schema: false,
    })
}

/// Gives a merge patch the values that kustomize reads. Where kustomize copies the patch for each
/// object, the copy has only strings for labels and annotations, so null does not remove one.
fn prepare_fragment(fragment: &mut Node, is_copied: bool) {
    if let Some(changed) = with_words_as_strings(fragment) {
        *fragment = changed;
    }
    if !is_copied {
        return;
    }
    for key in ["labels", "annotations"] {
        stringify_metadata(fragment, key);
        if let Some(metadata) = fragment.entry_mut("metadata")
            && metadata.get(key).is_none()
        {
            metadata.remove(key);
        }
    }
}

/// Finds what kustomize refuses in a JSON patch, which is written as `text`.
fn operations_error(
    operations: &Node,
    text: &str,
    target: Option<&Node>,
    form: Form,
) -> Option<BuildError> {
    let first = operations.children().first()?;
    let start = first.children().first().unwrap_or(first).key_span;
    if form == Form::StrategicMerge {
        return Some(BuildError::invalid(
            start,
            "this is a JSON patch, where a strategic-merge patch is needed",
            "list it under `patches`, with a `target`",
        ));
    }
    let Some(target) = target else {
        return Some(BuildProblem::NoSelector.at(start));
    };
    if form == Form::Json6902 && target.is_blank_at("name") {
        return Some(BuildError::invalid(
            target.head(),
            "this target has no `name`",
            "add one, or list the patch under `patches`",
        ));
    }
    let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    (text.starts_with('[') && !operations.holds_unknown() && !is_json()).then(|| {
        BuildError::invalid(
            start,
            "this patch starts with `[` but is not JSON",
            "put every key and string in double quotes, or start each operation with `- `",
        )
    })
}

/// Finds what kustomize refuses in the strategic-merge patches that `source` gives.
fn fragments_error(
    fragments: &[Node],
    source: &Node,
    target: Option<&Node>,
    form: Form,
) -> Option<BuildError> {
    if form == Form::Json6902 && !fragments.iter().any(|fragment| fragment.unknown) {
        return Some(BuildError::invalid(
            source.head(),
            "this is not a list of JSON patch operations",
            "write such a list, or put a strategic-merge patch under `patches`",
        ));
    }
    for fragment in fragments {
        let start = fragment
            .children()
            .first()
            .map_or(fragment.head(), |field| field.key_span);
        if !fragment.is_blank_at("kind") && !fragment.is_blank_at("metadata.name") {
            continue;
        }
        return Some(match target {
            _ if !fragment.is_map() => BuildError::invalid(
                start,
                "this is neither a strategic-merge patch nor a JSON patch",
                "write the patch itself, or name its file with `path`",
            ),
            None => BuildProblem::NoSelector.at(start),
            Some(_) => BuildError::invalid(
                start,
                "this patch lacks `kind` or `metadata.name`",
                "add both; with a `target`, any name will do",
            ),
        });
    }
    let second = fragments.get(1).filter(|_| target.is_some())?;
    Some(BuildError::invalid(
        second.get("kind").unwrap_or(second).head(),
        "this is a second patch for one `target`",
        "give each patch an entry of its own",
    ))
}
