//! Tests schema files, the modelines that name them, and the report on kinds that have none.

use serde_json::json;

use crate::deployed_crds::cache;
use crate::support::{NOTHING, Repo, findings, places, text};

const MODELINE: &str = "# yaml-language-server: $schema=../schemas/cache.json\n";

/// Gives a schema that pins an `apiVersion` and a kind, and the type of `spec.size`.
fn schema(api_version: &str, kind: &str, size_type: &str) -> String {
    let spec = json!({"type": "object", "properties": {"size": {"type": size_type}}});
    let fields =
        json!({"apiVersion": {"const": api_version}, "kind": {"enum": [kind]}, "spec": spec});
    json!({"type": "object", "properties": fields, "required": ["spec"]}).to_string()
}

fn with_cache_schema(manifests: &str) -> Repo {
    let schema = schema("shop.example/v1", "Cache", "integer");
    Repo::new(&[("schemas/cache.json", &schema), ("apps/a.yaml", manifests)])
}

#[test]
fn a_finding_names_its_schema_file_and_claims_no_refusal() {
    let report =
        with_cache_schema(&cache("big")).report("--schema-location schemas/cache.json apps");
    let [finding] = findings(&report) else {
        panic!("{report}")
    };
    assert_eq!(finding["severity"], "error");
    assert_eq!(finding["rejected"], false);
    assert!(text(&finding["message"]).ends_with("(by the schema schemas/cache.json)"));
    assert_eq!(report["summary"]["invalid"], 1);
}

#[test]
fn a_patch_that_lacks_what_a_schema_file_requires_is_still_a_patch() {
    let repo = with_cache_schema(&cache("1"));
    repo.write("apps/kustomization.yaml", "resources: [a.yaml]");
    repo.write(
        "apps/unused.yaml",
        cache("1").replace("spec: {size: 1}", ""),
    );
    assert_eq!(
        repo.found("--schema-location schemas/cache.json apps"),
        NOTHING
    );
}

#[test]
fn a_file_that_pins_another_kind_or_version_is_passed_over() {
    let repo = with_cache_schema("");
    repo.write(
        "schemas/queue.json",
        schema("shop.example/v1", "Queue", "string"),
    );
    repo.write(
        "schemas/next.json",
        schema("shop.example/v2", "Cache", "boolean"),
    );
    let found = |old: &str, new: &str, size: &str| {
        repo.write("apps/a.yaml", cache(size).replace(old, new));
        let locations =
            ["cache", "queue", "next"].map(|name| format!("--schema-location schemas/{name}.json"));
        repo.found(&format!("{} apps", locations.join(" ")))
    };
    assert_eq!(found("Cache", "Queue", "big"), NOTHING);
    assert_eq!(found("Cache", "Queue", "1"), ["schema@apps/a.yaml:4"]);
    assert_eq!(found("/v1", "/v2", "true"), NOTHING);
    assert_eq!(found("/v1", "/v3", "1"), ["schema@apps/a.yaml:1"]);
    assert_eq!(found("Cache", "cache", "1"), ["schema@apps/a.yaml:2"]);
    assert_eq!(
        found("shop.example", "other.example", "1"),
        ["missing-schema@apps/a.yaml:2"]
    );
}

#[test]
fn a_modeline_counts_only_as_a_location_and_on_either_side_of_the_separator() {
    for head in [
        format!("---\n{MODELINE}"),
        format!("{MODELINE}---\n"),
        format!("{MODELINE}\n"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let repo =
                with_cache_schema(&format!("{head}{}", cache("big")).replace('\n', line_end));
            assert_eq!(
                repo.found("--schema-location modeline ."),
                ["schema@apps/a.yaml:6"]
            );
            assert_eq!(
                repo.found("--schema-location default ."),
                ["missing-schema@apps/a.yaml:4"]
            );
        }
    }
    let repo = with_cache_schema(&format!("{MODELINE}{}", cache("big")));
    repo.write(".vpalint.yaml", "schema-locations: [modeline]");
    repo.write(
        "apps/kustomization.yaml",
        "resources: [a.yaml]\nnamePrefix: prod-",
    );
    assert_eq!(repo.found("."), ["schema@apps/a.yaml:5"]);
}

#[test]
fn a_later_document_has_its_own_modeline_or_that_of_a_first_one_of_its_kind() {
    let found = |second: &str| {
        let repo = Repo::new(&[
            (
                "schemas/cache.json",
                r#"{"properties": {"spec": {"maxProperties": 0}}}"#,
            ),
            (
                "schemas/all.json",
                r#"{"definitions": {"any": {"type": "object"}}}"#,
            ),
            (
                "apps/a.yaml",
                &format!("{MODELINE}{}{second}", cache("1").replace("size: 1", "")),
            ),
        ]);
        repo.found("--schema-location modeline --ignore-missing-schemas .")
    };
    let second = cache("1").replace("web", "api");
    let queue = second.replace("Cache", "Queue");
    assert_eq!(found(&format!("---\n{second}")), ["schema@apps/a.yaml:10"]);
    assert_eq!(found(&format!("---\n{queue}")), NOTHING);
    assert_eq!(
        found(&format!("{MODELINE}# kind: Cache\n---\n{queue}")),
        NOTHING
    );
    let own = MODELINE.replace("cache.json", "all.json#/definitions/any");
    assert_eq!(found(&format!("---\n{own}{second}")), NOTHING);
}

#[test]
fn a_modeline_cannot_leave_the_repository() {
    let outside = with_cache_schema("");
    let path = outside.path.join("schemas/cache.json");
    let repo = with_cache_schema(&format!("{MODELINE}{}", cache("big")));
    let is_refused = || {
        let report = repo.report("--schema-location modeline .");
        text(&findings(&report)[0]["message"]).contains("outside the repository")
    };
    repo.write("schemas/cache.json", json!({"$ref": path}).to_string());
    assert!(is_refused());
    let modeline = format!("# yaml-language-server: $schema={}\n", path.display());
    repo.write("apps/a.yaml", modeline + &cache("big"));
    assert!(is_refused());
}

#[test]
fn a_kind_without_a_schema_is_one_entry_and_each_object_keeps_its_status() {
    let repo = Repo::new(&[("queue.yaml", &cache("1").replace("Cache", "Queue"))]);
    for name in ["a", "b", "c"] {
        repo.write(format!("{name}.yaml"), cache("1").replace("web", name));
    }
    let report = repo.report("--schema-location default .");
    assert_eq!(
        places(&report),
        ["missing-schema@a.yaml:2", "missing-schema@queue.yaml:2"]
    );
    let first = &findings(&report)[0];
    assert_eq!(
        first["message"],
        "could not find schema for Cache in shop.example/v1 (3 objects)"
    );
    assert!(text(&first["help"]).contains("--skip Cache"));
    assert_eq!(report["summary"]["errors"], 4);
    assert_eq!(report["resources"][2]["filename"], "c.yaml");
    assert_eq!(report["resources"][2]["status"], "statusError");
    assert_eq!(report["resources"][2]["msg"], first["message"]);
    let run = repo.run("--schema-location default --output text .");
    assert_eq!((run.status, run.stdout.lines().count()), (1, 2));
    let tap = repo.run("--schema-location default --output tap .");
    assert_eq!(tap.stdout.matches("not ok").count(), 4);
    // A baseline holds each object, so a further one is new.
    repo.run("--schema-location default --write-baseline known.json .");
    repo.write("d.yaml", cache("1"));
    assert_eq!(
        repo.found("--schema-location default --baseline known.json ."),
        ["missing-schema@d.yaml:2"]
    );
}
