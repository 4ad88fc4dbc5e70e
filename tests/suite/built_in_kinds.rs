//! Checks that the validation of the built-in kinds follows the Kubernetes release.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use serde_json::{Value, json};

use crate::support::{NOTHING, Repo, findings, root, table, text};

/// Gives the objects of `mutation-seeds.yaml` by `Kind/name`.
fn seeds() -> HashMap<String, Value> {
    let source = fs::read_to_string(root().join("testdata/mutation-seeds.yaml")).unwrap();
    let units = Repo::new(&[]).pipe("render -", source).json();
    let mut seeds = HashMap::new();
    for object in units["stdin"].as_array().unwrap() {
        let name = text(&object["metadata"]["name"]);
        seeds.insert(format!("{}/{name}", text(&object["kind"])), object.clone());
    }
    seeds
}

/// Sets the value at a path such as `spec/ports/0/name`, and makes the maps on the way.
fn edited(seed: &Value, path: &str, value: Value) -> String {
    let mut object = seed.clone();
    let mut place = &mut object;
    for step in path.split('/') {
        place = match step.parse::<usize>() {
            Ok(index) => &mut place[index],
            Err(_) => &mut place[step],
        };
    }
    *place = value;
    object.to_string()
}

fn report(flags: &str, input: &str) -> Value {
    let arguments = format!("--output json --schema-location default {flags} -");
    Repo::new(&[]).pipe(&arguments, input).json()
}

/// Gives the severity and the message of each finding of `builtin-invalid`.
fn said(flags: &str, input: &str) -> Vec<String> {
    findings(&report(flags, input))
        .iter()
        .filter(|finding| finding["rule"] == "builtin-invalid")
        .map(|finding| {
            format!(
                "{}: {}",
                text(&finding["severity"]),
                text(&finding["message"])
            )
        })
        .collect()
}

#[test]
fn each_release_gives_its_own_verdict_on_the_edges() {
    let seeds = seeds();
    let rows = &table("builtin-edges.tsv")[1..];
    assert!(rows.len() > 500);
    let objects: Vec<String> = rows
        .iter()
        .map(|row| edited(&seeds[&row[1]], &row[2], row[3].parse().unwrap()))
        .collect();
    let mut wrong = Vec::new();
    for (column, minor) in (29..=37).enumerate() {
        let report = report(
            &format!("--kubernetes-version 1.{minor}"),
            &objects.join("\n"),
        );
        let refused_lines: BTreeSet<u64> = findings(&report)
            .iter()
            .filter(|finding| finding["rejected"] == true)
            .map(|finding| finding["line"].as_u64().unwrap())
            .collect();
        for (line, row) in (1..).zip(rows) {
            if refused_lines.contains(&line) != (row[0].as_bytes()[column] == b'x') {
                wrong.push(format!("1.{minor}: {}", row.join(" ")));
            }
        }
    }
    assert_eq!(wrong, NOTHING);
}

#[test]
fn what_only_some_current_releases_refuse_is_a_warning_that_names_them() {
    let path = "spec/egress/0/to/0/ipBlock/cidr";
    let policy = edited(&seeds()["NetworkPolicy/plain"], path, json!("192.0.2.1/24"));
    let message = "`192.0.2.1/24` has bits set after its prefix";
    assert_eq!(
        said("", &policy),
        [format!("warning: {message} (on Kubernetes 1.36 and 1.37)")]
    );
    assert_eq!(
        said("--kubernetes-version 1.36", &policy),
        [format!("error: {message}")]
    );
    assert_eq!(said("--kubernetes-version 1.35", &policy), NOTHING);
}

#[test]
fn what_an_old_server_stores_and_cannot_work_is_a_warning() {
    let path = "spec/template/spec/containers/0/image";
    let set = edited(&seeds()["StatefulSet/plain"], path, Value::Null);
    assert_eq!(said("", &set), ["error: `image` is required here"]);
    assert_eq!(
        said("--kubernetes-version 1.33", &set),
        [
            "warning: `image` is required here; Kubernetes 1.33 stores the object, but it cannot work"
        ]
    );
}

#[test]
fn a_webhooks_url_is_not_printed() {
    let seed = &seeds()["MutatingWebhookConfiguration/guard"];
    let webhook = edited(
        seed,
        "webhooks/0/clientConfig/url",
        json!("https://me:hunter2@a"),
    );
    assert_eq!(
        said("", &webhook),
        ["error: the webhook's URL cannot hold a user or a password"]
    );
    assert!(!report("", &webhook).to_string().contains("hunter2"));
}

#[test]
fn a_placeholder_in_place_of_any_string_is_not_refused() {
    fn string_paths(value: &Value, path: &str, paths: &mut Vec<String>) {
        match value {
            Value::String(_) => paths.push(path[1..].into()),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    string_paths(item, &format!("{path}/{index}"), paths);
                }
            }
            Value::Object(entries) => {
                for (key, entry) in entries.iter().filter(|(key, _)| !key.contains('/')) {
                    string_paths(entry, &format!("{path}/{key}"), paths);
                }
            }
            _ => {}
        }
    }
    let mut documents = Vec::new();
    for seed in seeds().values() {
        let mut paths = Vec::new();
        string_paths(seed, "", &mut paths);
        for path in paths
            .iter()
            .filter(|path| !matches!(path.as_str(), "apiVersion" | "kind"))
        {
            documents.push(edited(seed, path, json!("${VALUE}")));
        }
    }
    assert!(documents.len() > 300);
    let repo = Repo::new(&[("all.yaml", &documents.join("\n---\n"))]);
    let report = repo.report("--schema-location default --kubernetes-version 1.37");
    let refused: Vec<String> = findings(&report)
        .iter()
        .filter(|finding| finding["rule"] == "builtin-invalid")
        .map(|finding| format!("{}: {}", finding["path"], finding["message"]))
        .collect();
    assert_eq!(refused, NOTHING);
}

#[test]
fn a_crd_may_use_only_the_cel_functions_of_its_release() {
    let schema = json!({"type": "object", "properties": {"address": {
        "type": "string", "x-kubernetes-validations": [{"rule": "isIP(self)"}],
    }}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "hosts.example.com"},
        "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"plural": "hosts", "kind": "Host"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    });
    let rules = |minor| {
        let report = report(&format!("--kubernetes-version 1.{minor}"), &crd.to_string());
        let rules = findings(&report)
            .iter()
            .map(|finding| text(&finding["rule"]).to_string());
        rules.collect::<Vec<_>>()
    };
    assert_eq!(rules(30), ["crd-invalid"]);
    assert_eq!(rules(31), NOTHING);
}
