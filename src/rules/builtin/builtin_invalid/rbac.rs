//! Checks Roles, ClusterRoles and their bindings.

use super::labels;
use super::syntax::{DNS_NAME, PATH_SEGMENT};
use crate::rules::shared::validator::Field;

const GROUP: &str = "rbac.authorization.k8s.io";

/// Tells a Role or RoleBinding from its cluster-wide counterpart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Namespace,
    Cluster,
}

pub fn check_role(root: Field, reach: Reach) {
    for rule in root.get("rules").items() {
        rule.get("verbs").required();
        let urls = rule.get("nonResourceURLs");
        if urls.is_blank() {
            if rule.get("apiGroups").is_blank() {
                rule.get("apiGroups").refuse(
                    "the rule names no API group",
                    "add `apiGroups`; the core group is `\"\"`",
                );
            }
            rule.get("resources").required();
        } else if reach == Reach::Namespace {
            urls.optional().forbid("in a Role, only in a ClusterRole");
        } else if let Some(other) = ["apiGroups", "resources", "resourceNames"]
            .iter()
            .find_map(|key| rule.get(key).filled())
        {
            urls.optional().refuse_beside(other);
        }
    }
    if let Some(aggregation) = root.get("aggregationRule").set() {
        for selector in aggregation.get("clusterRoleSelectors").required().items() {
            labels::check_selector(selector);
        }
    }
}

pub fn check_binding(root: Field, reach: Reach) {
    let role = root.get("roleRef");
    role.get("apiGroup").optional().among(&[GROUP]);
    role.get("kind")
        .required()
        .among(if reach == Reach::Cluster {
            &["ClusterRole"]
        } else {
            &["Role", "ClusterRole"]
        });
    role.get("name").required().check_syntax(&PATH_SEGMENT);
    for subject in root.get("subjects").items() {
        let name = subject.get("name").required();
        let group = subject.get("apiGroup").optional();
        match subject
            .get("kind")
            .required()
            .among(&["ServiceAccount", "User", "Group"])
        {
            Some("ServiceAccount") => {
                name.check_syntax(&DNS_NAME);
                group.forbid("for a ServiceAccount");
                // kustomize fills in the subject's namespace when it moves or renames the
                // ServiceAccount.
                if reach == Reach::Cluster
                    && root.object().former_ids.is_empty()
                    && !root.awaits_kustomize()
                {
                    subject
                        .get("namespace")
                        .required_when("for a ServiceAccount in a ClusterRoleBinding");
                }
            }
            Some(_) => {
                group.among(&[GROUP]);
            }
            None => {}
        }
    }
}
