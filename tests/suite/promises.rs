//! Tests that the rule ids, command lines and library calls of an earlier release keep working.
//!
//! Each file in `testdata/releases` was recorded from one release.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use vpalint::{
    Baseline, Config, Input, PathPatterns, Severity, SeverityOverride, Status, Version, check,
};

use crate::support::{Repo, findings, root, text, vpa};

/// These findings are true, but the release at commit 41e9013 missed them although it had their
/// rules. They are the only findings that those rules may add to a recorded call.
const CORRECTED: [&str; 3] = [
    "error keda-trigger-invalid@keda-invalid/example.yaml",
    "error api-version-removed@missing-schema/budget.yaml",
    "warning hpa-missing-request@multiple-horizontal-scalers/example.yaml",
];

fn releases() -> Vec<Value> {
    let files = fs::read_dir(root().join("testdata/releases")).unwrap();
    let all: Vec<Value> = files
        .map(|entry| serde_json::from_slice(&fs::read(entry.unwrap().path()).unwrap()).unwrap())
        .collect();
    assert!(!all.is_empty());
    all
}

fn repository(release: &Value) -> Repo {
    let files = release["files"].as_object().unwrap().iter();
    Repo::new(
        &files
            .map(|(name, content)| (name.as_str(), text(content)))
            .collect::<Vec<_>>(),
    )
}

fn strings(list: &Value) -> BTreeSet<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| text(item).into())
        .collect()
}

/// Lists each field of a JSON value as `path: type`.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(key, child)| fields(child, &format!("{path}.{key}")))
            .collect(),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| fields(item, &format!("{path}[]")))
            .collect(),
        Value::Null => BTreeSet::new(),
        Value::String(_) => [format!("{path}: string")].into(),
        Value::Bool(_) => [format!("{path}: boolean")].into(),
        Value::Number(_) => [format!("{path}: number")].into(),
    }
}

#[test]
fn every_rule_id_is_still_known() {
    for release in releases() {
        let rules = Repo::new(&[]).run("rules --output json").json();
        let known = rules
            .as_array()
            .unwrap()
            .iter()
            .map(|rule| text(&rule["id"]).into())
            .collect();
        assert_eq!(strings(&release["rules"]).difference(&known).next(), None);
    }
}

#[test]
fn every_command_line_gives_the_same_status_fields_and_findings() {
    for release in releases() {
        let repo = repository(&release);
        let rules = strings(&release["rules"]);
        for call in release["calls"].as_array().unwrap() {
            let arguments = text(&call["arguments"]);
            let run = repo.pipe(
                arguments,
                call["stdin"]
                    .as_str()
                    .map(|file| repo.read(file))
                    .unwrap_or_default(),
            );
            let mut status = call["status"].clone();
            if !call["fields"].is_null() {
                let found = fields(&run.json(), "");
                assert_eq!(
                    strings(&call["fields"]).difference(&found).next(),
                    None,
                    "{arguments}"
                );
            }
            if !call["findings"].is_null() {
                let report = run.json();
                let recorded = strings(&call["findings"]);
                let of_old_rules = findings(&report)
                    .iter()
                    .filter(|finding| rules.contains(text(&finding["rule"])));
                let line = |finding: &Value| {
                    format!(
                        "{} {}@{}",
                        text(&finding["severity"]),
                        text(&finding["rule"]),
                        text(&finding["file"])
                    )
                };
                let found: BTreeSet<String> = of_old_rules.map(line).collect();
                assert_eq!(recorded.difference(&found).next(), None, "{arguments}");
                for added in found.difference(&recorded) {
                    assert!(CORRECTED.contains(&added.as_str()), "{arguments}: {added}");
                    if added.starts_with("error") {
                        status = 1.into();
                    }
                }
                assert_eq!(
                    report["summary"]["baselined"], call["baselined"],
                    "{arguments}"
                );
            }
            assert_eq!(run.status, status, "{arguments}: {}", run.stderr);
        }
    }
}

/// This test names every function and field that the library had at commit 41e9013, so it fails to
/// compile if one of them is removed.
#[test]
fn the_library_keeps_its_names() -> Result<(), vpalint::Error> {
    let repo = repository(&releases()[0]);
    let mut config = Config::default();
    let Config {
        working_directory,
        vpa_version,
        feature_gates: _,
        min_replicas: _,
        in_place_skip_disruption_budget: _,
        recommenders: _,
        keda_version: _,
        kubernetes_version: _,
        injected_containers: _,
        clusters: _,
        exclude,
        ignore_filename_patterns: _,
        no_ignore: _,
        no_context: _,
        helm: _,
        helm_values: _,
        schema_locations: _,
        crds: _,
        ignore_missing_schemas: _,
        strict: _,
        skip_kinds: _,
        reject_kinds: _,
        severities,
        baseline,
        verbose: _,
        list_all_resources: _,
        ..
    } = &mut config;
    *working_directory = Some(repo.path.clone());
    *vpa_version = Some(Version::new(1, 7));
    *baseline = Some(Baseline::read(&repo.path.join("baseline.json"))?);
    exclude.push(PathPatterns::new(&repo.path, &["vendor/".into()])?);
    severities.push(SeverityOverride {
        rule: "limit-ratio".into(),
        severity: Some(Severity::Info),
        paths: None,
    });

    let stream = Input::Stream {
        name: "stdin".into(),
        bytes: vpa("Off").into(),
    };
    let buffer = Input::Buffer {
        path: "vendor/a.yaml".into(),
        bytes: vpa("Off").into(),
    };
    let report = check(
        &config,
        &[stream, buffer, Input::Path("min-exceeds-max".into())],
    )?;
    let vpalint::Report {
        findings,
        resources,
        summary,
        failures,
        notes,
        ..
    } = &report;
    let vpalint::Summary {
        valid,
        invalid,
        errors,
        skipped,
        files,
        autoscalers,
        templates,
        silenced,
        baselined,
        ..
    } = *summary;
    assert_eq!(
        [
            valid,
            invalid,
            errors,
            skipped,
            files,
            autoscalers,
            templates,
            silenced,
            baselined
        ],
        [1, 1, 0, 0, 2, 2, 0, 0, 2]
    );
    assert!(failures.is_empty() && notes.is_empty());

    let finding = findings.iter().find(|finding| finding.rejected).unwrap();
    let vpalint::Finding {
        rule,
        severity,
        rejected_by,
        message,
        help,
        location,
        label: _,
        path,
        resource,
        related,
        roots,
        fix,
        ..
    } = finding;
    assert_eq!(
        (*rule, *severity, *rejected_by),
        (
            "yaml-boolean-mode",
            Severity::Error,
            Some(vpalint::Refuser::ApiServer)
        )
    );
    assert!(
        !message.is_empty() && !help.is_empty() && path.ends_with("updateMode") && roots.is_empty()
    );
    assert!(related.iter().all(
        |vpalint::Related {
             location, message, ..
         }| location.line > 0 && !message.is_empty()
    ));
    let vpalint::Location {
        file,
        line,
        column,
        end_line,
        end_column,
        rendered,
        ..
    } = location;
    assert_eq!(
        (
            file.as_str(),
            [*line, *column, *end_line, *end_column],
            *rendered
        ),
        ("stdin", [9, 17, 9, 20], false)
    );
    let vpalint::ResourceId {
        api_version,
        kind,
        namespace,
        name,
        ..
    } = resource.as_ref().unwrap();
    assert_eq!(
        [api_version, kind, namespace, name],
        [
            "autoscaling.k8s.io/v1",
            "VerticalPodAutoscaler",
            "shop",
            "web"
        ]
    );
    let vpalint::Fix {
        title, safe, edits, ..
    } = fix.as_ref().unwrap();
    assert!(
        *safe && !title.is_empty() && edits[0].text == "\"Off\"" && edits[0].location.line == 9
    );
    let vpalint::Resource {
        file,
        id,
        status,
        findings,
        ..
    } = &resources[0];
    assert_eq!(
        (file.as_str(), id.name.as_str(), *status, findings.len()),
        ("stdin", "web", Status::Invalid, 2)
    );
    Ok(())
}
