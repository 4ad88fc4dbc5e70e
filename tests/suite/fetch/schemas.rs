//! Tests schema locations that are URLs.

use super::site::Site;
use crate::deployed_crds::{cache, crd};
use crate::support::{HPA, NOTHING};

const CONFIG: (&str, &str) = (
    ".vpalint.yaml",
    "schema-locations: ['https://schemas.example/{{ .Group }}/{{ .ResourceKind }}.json', default]\n",
);
const WIDGET: &str =
    "apiVersion: shop.example/v1\nkind: Widget\nmetadata: {name: one}\nspec: {size: big}\n";

fn serving_widgets() -> Site {
    let site = Site::new(&[CONFIG, ("widget.yaml", WIDGET), ("hpa.yaml", HPA)]);
    let schema = r#"{"type": "object", "additionalProperties": true, "properties": {"spec": {"$ref": "../shared.json#/spec"}}}"#;
    site.served
        .write("schemas.example/shop.example/widget.json", schema);
    let shared = r#"{"spec": {"type": "object", "properties": {"size": {"type": "integer"}}}}"#;
    site.served.write("schemas.example/shared.json", shared);
    site
}

#[test]
fn the_schemas_of_the_kinds_in_the_input_are_fetched_with_what_they_refer_to() {
    let site = serving_widgets();
    site.run(".").assert_exits_with_2("vpalint fetch");
    assert!(
        site.fetch("--dry-run")
            .contains("shop.example/widget.json: not cached")
    );
    let output = site.fetch("");
    assert!(
        output.contains("horizontalpodautoscaler.json: the server has none"),
        "{output}"
    );
    assert_eq!(site.take_calls().len(), 3);
    assert_eq!(site.found("."), ["schema@widget.yaml:4"]);
    assert_eq!(site.run("hpa.yaml --no-context").status, 0);
    assert_eq!(site.take_calls(), NOTHING);
}

#[test]
fn a_kind_that_was_never_asked_for_does_not_pass() {
    let site = serving_widgets();
    site.fetch("");
    site.repo
        .write("gadget.yaml", WIDGET.replace("Widget", "Gadget"));
    let complaint =
        "schemas.example/shop.example/gadget.json: it is not in the cache; run `vpalint fetch`";
    site.run("--ignore-missing-schemas .")
        .assert_exits_with_2(complaint);
    site.fetch("");
    assert_eq!(
        site.found("."),
        ["missing-schema@gadget.yaml:2", "schema@widget.yaml:4"]
    );
}

#[test]
fn a_fetched_schema_cannot_refer_to_the_disk() {
    let site = serving_widgets();
    let local = site.served.path.join("schemas.example/shared.json");
    let schema = format!(r#"{{"$ref": "file://{}#/spec"}}"#, local.display());
    site.served
        .write("schemas.example/shop.example/widget.json", schema);
    site.fetch("");
    assert_eq!(site.found("."), ["missing-schema@widget.yaml:2"]);
}

#[test]
fn a_modeline_is_fetched_with_what_it_refers_to_on_other_servers() {
    let modeline = "# yaml-language-server: $schema=https://schemas.example/widget.json\n";
    let site = Site::new(&[
        (".vpalint.yaml", "schema-locations: [modeline]"),
        ("widget.yaml", &format!("{modeline}{WIDGET}")),
        (
            "gone.yaml",
            &format!("{modeline}{WIDGET}").replace("idget", "one"),
        ),
    ]);
    let schema = r#"{"properties": {"spec": {"$ref": "https://parts.example/v1/spec.json"}}}"#;
    site.served.write("schemas.example/widget.json", schema);
    site.served.write(
        "parts.example/v1/spec.json",
        r#"{"properties": {"size": {"$ref": "size.json"}}}"#,
    );
    site.served
        .write("parts.example/v1/size.json", r#"{"type": "integer"}"#);
    site.run(".").assert_exits_with_2("vpalint fetch");
    site.fetch("");
    assert_eq!(
        site.found("."),
        ["missing-schema@gone.yaml:3", "schema@widget.yaml:5"]
    );
}

#[test]
fn a_fetched_chart_brings_its_crds() {
    let site = Site::with_chart("{}", &[("crds/cache.yaml", &crd("integer"))]);
    site.repo.write("shop/cache.yaml", cache("big"));
    let arguments = "--schema-location default --skip Application .";
    assert_eq!(site.found(arguments), ["missing-schema@shop/cache.yaml:2"]);
    site.fetch("");
    let report = site.report(arguments);
    let message =
        "`size` must be an integer, and this is a string (by the CRD in web@1.0.0/crds/cache.yaml)";
    assert_eq!(report["findings"][0]["message"], message);
    assert_eq!(site.found("."), NOTHING);
}
