//! Repeats the CEL rules on the terms by which an EC2NodeClass selects its AWS resources.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

struct Selector {
    field: &'static str,
    /// Each term needs one of these keys.
    needs: &'static [&'static str],
    /// Each pair has a key, and the keys that cannot stand beside it.
    exclusions: &'static [(&'static str, &'static [&'static str])],
    /// The CRD refuses keys that exclude each other only if every term has them.
    tolerates_some_mixed: bool,
}

const SELECTORS: [Selector; 4] = [
    Selector {
        field: "amiSelectorTerms",
        needs: &["alias", "id", "name", "ssmParameter", "tags"],
        exclusions: &[("id", &["tags", "name", "owner"])],
        tolerates_some_mixed: false,
    },
    Selector {
        field: "subnetSelectorTerms",
        needs: &["tags", "id"],
        exclusions: &[("id", &["tags"])],
        tolerates_some_mixed: true,
    },
    Selector {
        field: "securityGroupSelectorTerms",
        needs: &["tags", "id", "name"],
        exclusions: &[("id", &["tags", "name"]), ("name", &["tags", "id"])],
        tolerates_some_mixed: true,
    },
    Selector {
        field: "capacityReservationSelectorTerms",
        needs: &["tags", "id", "instanceMatchCriteria"],
        exclusions: &[("id", &["tags", "ownerID", "instanceMatchCriteria"])],
        tolerates_some_mixed: true,
    },
];

pub fn check(spec: &Node, validator: &mut Validator) {
    for selector in &SELECTORS {
        let Some(list) = spec.get(selector.field).filter(|list| !list.unknown) else {
            continue;
        };
        if list.items().is_empty() {
            let message = format!("`{}` needs at least one term", selector.field);
            validator.refuse(list, message, "select by `tags` or by `id`");
        }
        for term in list.items() {
            require_one(term, selector.needs, "this term", validator);
            for tag in term.entries_at("tags") {
                if tag.key.is_empty() || tag.as_str() == Some("") {
                    let message = "a tag that selects needs a key and a value";
                    validator.push(Draft::at_key(tag, message).help("write \"*\" for any value"));
                }
            }
        }
        check_exclusions(selector, list.items(), validator);
    }
    if let Some(group) = spec.get("placementGroupSelector") {
        require_one(
            group,
            &["name", "id"],
            "`placementGroupSelector`",
            validator,
        );
        if let Some(mixed) = mixed_keys(group, "id", &["name"]) {
            refuse_mixed(mixed, validator);
        }
    }
}

/// Refuses a map that has none of the keys. `what` is what the message calls the map.
pub fn require_one(map: &Node, keys: &[&str], what: &str, validator: &mut Validator) {
    if keys.iter().all(|key| map.get(key).is_none()) {
        let message = format!("{what} needs {}", listed(keys, "or"));
        validator.lacking(map, keys[0], message, "set one");
    }
}

fn check_exclusions(selector: &Selector, terms: &[Node], validator: &mut Validator) {
    for (key, others) in selector.exclusions {
        let mixed: Vec<_> = terms
            .iter()
            .filter_map(|term| mixed_keys(term, key, others))
            .collect();
        if !mixed.is_empty() && (mixed.len() == terms.len() || !selector.tolerates_some_mixed) {
            for pair in mixed {
                refuse_mixed(pair, validator);
            }
            return;
        }
    }
}

/// Gives the entries of `key` and of the first of `others`, if the term certainly has both.
fn mixed_keys<'a>(term: &'a Node, key: &str, others: &[&str]) -> Option<(&'a Node, &'a Node)> {
    let known = |key: &str| term.get(key).filter(|node| !node.unknown);
    known(key).zip(others.iter().find_map(|other| known(other)))
}

fn refuse_mixed((one, other): (&Node, &Node), validator: &mut Validator) {
    let message = format!("`{}` cannot select together with `{}`", one.key, other.key);
    let draft = Draft::at(one, message).related_to(other, "this selects too");
    validator.push(draft.help("remove one of them"));
}
