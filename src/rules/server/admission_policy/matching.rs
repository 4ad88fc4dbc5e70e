//! Decides whether a policy and its binding select an object.

use super::request::Request;
use super::verdict::Verdict;
use crate::model::Selector;
use crate::rules::prelude::*;
use crate::schema::is_native;

/// An answer that may depend on something unknown.
#[derive(Clone, Copy)]
pub enum Match<'a> {
    No,
    /// This holds the part of the policy or the binding that could not be decided.
    Maybe(&'a Node),
    Yes,
}

impl<'a> Match<'a> {
    fn of(answer: Option<bool>, place: &'a Node) -> Match<'a> {
        match answer {
            Some(true) => Match::Yes,
            Some(false) => Match::No,
            None => Match::Maybe(place),
        }
    }

    fn and(self, other: Match<'a>) -> Match<'a> {
        match (self, other) {
            (Match::Yes, _) | (_, Match::No) => other,
            _ => self,
        }
    }

    fn or(self, other: Match<'a>) -> Match<'a> {
        self.not().and(other.not()).not()
    }

    fn not(self) -> Match<'a> {
        match self {
            Match::No => Match::Yes,
            Match::Maybe(_) => self,
            Match::Yes => Match::No,
        }
    }

    /// Gives what is left of a verdict that holds only if this is a match.
    pub fn apply(self, verdict: Verdict, why: &str) -> Verdict {
        match self {
            Match::No => Verdict::default(),
            Match::Maybe(place) => verdict.doubted_if(true, place, why),
            Match::Yes => verdict,
        }
    }
}

/// A match by all but the object's own labels.
pub struct Selection<'a> {
    /// The version of its API in which the policy sees the object.
    pub version: &'a str,
    /// The place and the reason, if the policy may not apply, or may see another object.
    pub doubt: Option<(&'a Node, &'static str)>,
}

/// Matches a policy's `constraints`, and the binding's `narrowing` of them. Gives `None` if they
/// certainly do not select the object.
pub fn select<'a>(
    request: &Request<'_, 'a>,
    constraints: &'a Node,
    narrowing: Option<&'a Node>,
) -> Option<Selection<'a>> {
    constraints.get("resourceRules")?;
    let (by_policy, version) = by_resource(request, constraints);
    let by_binding = narrowing.map_or(Match::Yes, |criteria| by_resource(request, criteria).0);
    let mut doubt = match by_policy.and(by_binding) {
        Match::No => return None,
        Match::Maybe(rule) => Some((
            rule,
            "a resource rule may match the object, or another version of it",
        )),
        Match::Yes => None,
    };
    let selectors =
        [Some(constraints), narrowing].map(|criteria| criteria?.get("namespaceSelector"));
    match by_namespace(request, selectors) {
        Match::No => return None,
        Match::Maybe(selector) => {
            doubt = doubt.or(Some((
                selector,
                "the labels of the object's Namespace are not known",
            )));
        }
        Match::Yes => {}
    }
    for mutating in request.mutating_policies() {
        let criteria = mutating.node.at("spec.matchConstraints");
        if criteria.is_some_and(|criteria| !matches!(by_resource(request, criteria).0, Match::No)) {
            let why = "a MutatingAdmissionPolicy may change the object first";
            doubt = doubt.or(Some((mutating.name_node(), why)));
        }
    }
    Some(Selection { version, doubt })
}

fn by_namespace<'a>(request: &Request, selectors: [Option<&'a Node>; 2]) -> Match<'a> {
    if selectors.iter().all(Option::is_none) {
        return Match::Yes;
    }
    match request.namespace_labels() {
        Some(labels) => by_labels(selectors, || labels),
        None => Match::Yes,
    }
}

/// Tells whether all the selectors match. An absent one matches everything.
pub fn by_labels<'a, 'l>(
    selectors: [Option<&'a Node>; 2],
    labels: impl Fn() -> Option<&'l Node>,
) -> Match<'a> {
    let mut matched = Match::Yes;
    for node in selectors.into_iter().flatten() {
        let selector = Selector::from_spec(node).filter(|_| !node.holds_unknown());
        let answer = selector.and_then(|selector| selector.verdict(labels()));
        matched = matched.and(Match::of(answer, node));
    }
    matched
}

/// Matches `resourceRules` and `excludeResourceRules`, and gives the version that matches.
fn by_resource<'a>(request: &Request<'_, 'a>, criteria: &'a Node) -> (Match<'a>, &'a str) {
    let own_version = request.placed.object.version();
    let (excluded, _) = by_rules(request, criteria, "excludeResourceRules");
    let (included, version) = match criteria.items_at("resourceRules") {
        [] => (Match::Yes, own_version),
        _ => by_rules(request, criteria, "resourceRules"),
    };
    (included.and(excluded.not()), version)
}

/// Matches the rules under `key`. Unless `matchPolicy` is `Exact`, a rule for another version of
/// the object's API matches too, and the server converts the object for it.
fn by_rules<'a>(request: &Request<'_, 'a>, criteria: &'a Node, key: &str) -> (Match<'a>, &'a str) {
    let object = request.placed.object;
    let in_version = |version: Option<&str>| {
        let matches = criteria
            .items_at(key)
            .iter()
            .map(|rule| by_rule(request, rule, version));
        matches.fold(Match::No, Match::or)
    };
    let exact = in_version(Some(object.version()));
    let match_policy = criteria.get("matchPolicy");
    if !matches!(exact, Match::No) || match_policy.and_then(Node::as_str) == Some("Exact") {
        return (exact, object.version());
    }
    if object.kind == Kind::Hpa {
        let other = if object.version() == "v1" { "v2" } else { "v1" };
        let is_allowed = match_policy
            .filter(|node| node.unknown)
            .map_or(Match::Yes, Match::Maybe);
        return (in_version(Some(other)).and(is_allowed), other);
    }
    // A webhook may convert a custom resource, in a way that nothing here can tell.
    let in_other_version = match request.crd {
        Some(crd) => {
            let served = crd
                .served_versions()
                .map(|version| in_version(version.str_at("name")));
            served.fold(Match::No, Match::or)
        }
        None if is_native(object.api_version()) => Match::No,
        None => in_version(None),
    };
    (
        in_other_version.and(Match::Maybe(criteria)),
        object.version(),
    )
}

/// Matches one rule. If `version` is `None`, any version will do.
fn by_rule<'a>(request: &Request, rule: &'a Node, version: Option<&str>) -> Match<'a> {
    let object = request.placed.object;
    let lists = |key: &str, is_wanted: &dyn Fn(&str) -> bool| {
        let items = rule.items_at(key).iter();
        let matches = items.map(|item| Match::of(item.as_str().map(is_wanted), rule));
        matches.fold(Match::No, Match::or)
    };
    let names = |key: &str, wanted: &str| lists(key, &|item| item == "*" || item == wanted);
    let is_resource = |item: &str| {
        let resource = item.strip_suffix("/*").unwrap_or(item);
        resource == "*" || resource == request.resource
    };
    let has_scope = match rule.get("scope").map(Node::as_str) {
        None | Some(Some("*")) => Some(true),
        Some(Some(scope)) => request
            .is_namespaced
            .map(|own| own == (scope == "Namespaced")),
        Some(None) => None,
    };
    let has_name = match object.node.str_at("metadata.name") {
        _ if rule.items_at("resourceNames").is_empty() => Match::Yes,
        Some(name) => lists("resourceNames", &|item| item == name),
        None => Match::Maybe(rule),
    };
    names("operations", "CREATE")
        .and(names("apiGroups", object.group()))
        .and(version.map_or(Match::Yes, |version| names("apiVersions", version)))
        .and(lists("resources", &is_resource))
        .and(Match::of(has_scope, rule))
        .and(has_name)
}
