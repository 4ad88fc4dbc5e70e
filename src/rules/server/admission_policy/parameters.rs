//! Finds the objects that a binding gives its policy as `params`.

use super::kinds::is_namespaced;
use super::matching::{Match, by_labels};
use super::request::Request;
use crate::deploy::{Namesake, Wanted};
use crate::model::Crd;
use crate::rules::prelude::*;

pub struct Parameters<'a> {
    /// The policy must pass with each of these.
    pub found: Vec<Parameter<'a>>,
    pub crd: Option<Crd<'a>>,
    /// Why the binding is wrong for this object, so that the policy fails without running.
    pub mistake: Option<&'static str>,
}

/// The objects of one name, of which the cluster has one.
pub struct Parameter<'a> {
    pub namesakes: Vec<Namesake<'a>>,
    pub is_selected: Match<'a>,
}

/// `kind` is the policy's `paramKind`, and `reference` is the binding's `paramRef`.
pub fn find<'a>(request: &Request<'_, 'a>, kind: &'a Node, reference: &'a Node) -> Parameters<'a> {
    let api_version = kind.str_at("apiVersion").unwrap_or_default();
    let kind = kind.str_at("kind").unwrap_or_default();
    let mut parameters = Parameters {
        found: Vec::new(),
        crd: request.catalog.crd_of(request.placed, api_version, kind),
        mistake: None,
    };
    let stated = reference
        .get("namespace")
        .filter(|node| node.as_str() != Some(""));
    let namespace = stated.map_or(request.namespace_name(), Node::as_str);
    let name = reference.get("name").and_then(Node::text);
    let search = |namespace: Option<&'a str>| {
        let wanted = Wanted {
            kind,
            namespace,
            name,
        };
        request.catalog.objects.find(request.placed, wanted)
    };
    let mut by_name = search(None);
    if namespace.is_some() {
        by_name.extend(search(namespace));
    }
    for mut namesakes in by_name.into_values() {
        namesakes.retain(|namesake| namesake.object.api_version() == api_version);
        let Some(first) = namesakes.first() else {
            continue;
        };
        let has_namespaces = is_namespaced(first.object, parameters.crd);
        match (has_namespaces, stated) {
            (Some(false), Some(_)) => {
                parameters.mistake = Some("`paramRef` has a namespace, and its kind has none");
            }
            (Some(true), None) if request.is_namespaced == Some(false) => {
                parameters.mistake = Some("neither `paramRef` nor the object has a namespace");
            }
            _ => {}
        }
        // Within a unit, two objects that name no namespace go to the same one.
        let is_beside = stated.is_none()
            && request.placed.object.namespace().is_none()
            && first
                .unit
                .is_none_or(|unit| std::ptr::eq(unit, request.placed.unit));
        let may_be_elsewhere =
            has_namespaces == Some(true) && first.object.namespace().is_none() && !is_beside;
        let is_selected = match selection(&namesakes, reference) {
            Match::No => continue,
            Match::Yes if may_be_elsewhere => Match::Maybe(reference),
            matched => matched,
        };
        parameters.found.push(Parameter {
            namesakes,
            is_selected,
        });
    }
    parameters
}

/// Tells whether the reference's selector, if it has one, matches whichever namesake is there.
fn selection<'a>(namesakes: &[Namesake<'a>], reference: &'a Node) -> Match<'a> {
    if reference
        .get("name")
        .is_some_and(|name| name.text().is_none())
    {
        return Match::Maybe(reference);
    }
    let mut answers = Vec::new();
    for namesake in namesakes {
        let labels = || namesake.object.node.at("metadata.labels");
        answers.push(by_labels([reference.get("selector"), None], labels));
    }
    if answers.iter().all(|answer| matches!(answer, Match::Yes)) {
        Match::Yes
    } else if answers.iter().all(|answer| matches!(answer, Match::No)) {
        Match::No
    } else {
        Match::Maybe(reference)
    }
}
