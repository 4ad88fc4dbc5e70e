//! Checks the scalers that read Kubernetes' own objects.

use crate::model::{is_label_value, is_qualified_name};
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::Form;

pub fn workload(trigger: &Case) {
    const SELECTOR: Form = Form {
        what: "a label selector",
        example: "app=web,tier in (api)",
        // The operators are not parsed, as a wrong selector nearly always has a wrong word, such
        // as the `app:` of YAML.
        accepts: |text| {
            let mut words = text
                .split([',', '(', ')', '=', '!', '<', '>'])
                .flat_map(str::split_whitespace);
            words.all(|word| is_qualified_name(word) || is_label_value(word))
        },
    };
    trigger.has_form("podSelector", SELECTOR);
}

pub fn resource(trigger: &Case) {
    trigger
        .when_is("format", &["json", "yaml"])
        .needs(&["valueLocation"]);
    trigger
        .when_is("format", &["number"])
        .when_set("valueLocation")
        .fails("write `format: json` or `format: yaml`");
}
