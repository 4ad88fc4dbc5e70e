//! Checks the logins of the scalers for OpenStack.

use crate::rules::horizontal::keda_trigger_invalid::case::Case;

pub fn metric(trigger: &Case) {
    trigger.needs(&["authURL"]);
    trigger.when_set("userID").needs(&["password"]);
    trigger.needs_one_of(&[&["userID", "password"], &["appCredentialSecret"]]);
}

pub fn swift(trigger: &Case) {
    trigger.when_set("userID").needs(&["password", "projectID"]);
    trigger.needs_one_of(&[
        &["userID", "password", "projectID"],
        &["appCredentialID", "appCredentialSecret"],
    ]);
}
