//! Tests that the rule ids, command lines and library calls of an earlier release keep working.
//!
//! Each JSON file in `testdata/releases` was recorded from one release by `ci/record_release.py`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use vpalint::{
    Baseline, ChartRelease, Config, Input, PathPatterns, Severity, SeverityOverride, Status,
    Version, check,
};

use crate::support::{Repo, findings, root, text, vpa};

/// These are the only ways in which a call may differ from its recording. Each corrects a wrong
/// result of that release, and CHANGELOG.md has its upgrade step.
const CORRECTED: &[(&str, &[&str])] = &[
    (
        "41e9013",
        // The release missed these findings, although it had their rules.
        &[
            "added error keda-trigger-invalid@keda-invalid/example.yaml",
            "added error api-version-removed@missing-schema/budget.yaml",
        ],
    ),
    (
        "eda3f23",
        &[
            // The four NodePools were validated, and yet not counted as autoscalers.
            ".summary.autoscalers: 81 -> 85",
            ".summary.autoscalers: 82 -> 86",
            // With every kind validated, a root that does not build passed with a warning.
            "lost warning kustomize-broken@kustomize-broken/kustomization.yaml",
            "added error kustomize-broken@kustomize-broken/kustomization.yaml",
            ".findings[]: kustomize-broken@kustomize-broken/kustomization.yaml",
            ".summary.invalid: 43 -> 44",
            ".summary.files: 102 -> 103",
            // A custom resource had a missing schema, although the input holds its CRD.
            "added error schema@custom/objects/cache.yaml",
            ".summary.invalid: 0 -> 1",
            ".summary.skipped: 13 -> 12",
            ".summary.baselined: 197 -> 196",
            // A schema file was taken for proof that the API server refuses an object.
            ".findings[]: schema@custom/objects/cache.yaml",
            "no field .findings[].rejected_by: string",
        ],
    ),
];

fn release(commit: &str) -> Value {
    let path = root().join(format!("testdata/releases/{commit}.json"));
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Builds the git repository in which the calls were recorded. The files under `committed` had
/// another text in its one commit.
fn repository(release: &Value) -> Repo {
    let repo = Repo::new(&[]);
    write_files(&repo, &release["files"]);
    write_files(&repo, &release["committed"]);
    let repo = repo.committed();
    write_files(&repo, &release["files"]);
    repo
}

fn write_files(repo: &Repo, files: &Value) {
    for (name, content) in files.as_object().into_iter().flatten() {
        repo.write(name, text(content));
    }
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

/// Lists what a recorded JSON value has and today's lacks. Today's may have more fields and items.
fn lost_values(recorded: &Value, today: &Value, path: &str) -> Vec<String> {
    let mut lost = Vec::new();
    match (recorded, today) {
        (Value::Object(map), Value::Object(_)) => {
            for (key, child) in map {
                lost.extend(lost_values(child, &today[key], &format!("{path}.{key}")));
            }
        }
        (Value::Array(items), Value::Array(candidates)) => {
            for item in items {
                let fits = |candidate| lost_values(item, candidate, path).is_empty();
                if candidates.iter().any(fits) {
                    continue;
                }
                lost.push(match (item["rule"].as_str(), item["file"].as_str()) {
                    (Some(rule), Some(file)) => format!("{path}[]: {rule}@{file}"),
                    _ => format!("{path}[]: {item}"),
                });
            }
        }
        _ if recorded == today => {}
        _ => lost.push(format!("{path}: {recorded} -> {today}")),
    }
    lost
}

/// Compares the findings of the rules that the release had.
fn changed_findings(call: &Value, report: &Value, rules: &BTreeSet<String>) -> Vec<String> {
    let mut found = BTreeSet::new();
    for finding in findings(report) {
        let [severity, rule, file] = ["severity", "rule", "file"].map(|key| text(&finding[key]));
        if rules.contains(rule) {
            found.insert(format!("{severity} {rule}@{file}"));
        }
    }
    let recorded = strings(&call["findings"]);
    let mut changes = Vec::new();
    for finding in recorded.difference(&found) {
        changes.push(format!("lost {finding}"));
    }
    for finding in found.difference(&recorded) {
        changes.push(format!("added {finding}"));
    }
    let baselined = &report["summary"]["baselined"];
    changes.extend(lost_values(
        &call["baselined"],
        baselined,
        ".summary.baselined",
    ));
    changes
}

/// Makes a recorded call again, and lists how the outcome differs.
fn differences(repo: &Repo, call: &Value, rules: &BTreeSet<String>) -> Vec<String> {
    let input = call["stdin"].as_str().map(|file| repo.read(file));
    let run = repo.pipe(text(&call["arguments"]), input.unwrap_or_default());
    let mut differences = Vec::new();
    if !call["fields"].is_null() {
        for field in strings(&call["fields"]).difference(&fields(&run.json(), "")) {
            differences.push(format!("no field {field}"));
        }
    }
    if !call["values"].is_null() {
        differences.extend(lost_values(&call["values"], &run.json(), ""));
    }
    if !call["findings"].is_null() {
        differences.extend(changed_findings(call, &run.json(), rules));
    }
    for start in strings(&call["line_starts"]) {
        if !run.stdout.lines().any(|line| line.starts_with(&start)) {
            differences.push(format!("no line starts with {start}"));
        }
    }
    for (name, content) in call["written"].as_object().into_iter().flatten() {
        if repo.read(name) != text(content) {
            differences.push(format!("{name} is written otherwise"));
        }
    }
    let adds_error = differences
        .iter()
        .any(|line| line.starts_with("added error"));
    let status = if adds_error {
        &1.into()
    } else {
        &call["status"]
    };
    if run.status != *status {
        differences.push(format!("status {}: {}", run.status, run.stderr));
    }
    differences
}

#[test]
fn every_recording_is_replayed() {
    let mut recorded = BTreeSet::new();
    for entry in fs::read_dir(root().join("testdata/releases")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        recorded.extend(name.strip_suffix(".json").map(String::from));
    }
    let replayed = CORRECTED.iter().map(|(commit, _)| commit.to_string());
    assert_eq!(recorded, replayed.collect());
}

#[test]
fn every_rule_id_is_still_known() {
    let rules = Repo::new(&[]).run("rules --output json").json();
    let rules = rules.as_array().unwrap().iter();
    let known = rules.map(|rule| text(&rule["id"]).into()).collect();
    for (commit, _) in CORRECTED {
        let recorded = strings(&release(commit)["rules"]);
        assert_eq!(recorded.difference(&known).next(), None, "{commit}");
    }
}

#[test]
fn every_call_differs_from_its_recording_only_where_that_was_wrong() {
    let mut broken = Vec::new();
    for (commit, corrections) in CORRECTED {
        let release = release(commit);
        let repo = repository(&release);
        let rules = strings(&release["rules"]);
        let mut unused = BTreeSet::from_iter(corrections.iter().copied());
        for call in release["calls"].as_array().unwrap() {
            for difference in differences(&repo, call, &rules) {
                unused.remove(difference.as_str());
                if !corrections.contains(&difference.as_str()) {
                    let arguments = text(&call["arguments"]);
                    broken.push(format!("{commit}: `{arguments:.100}`: {difference}"));
                }
            }
        }
        for correction in unused {
            broken.push(format!(
                "{commit}: no call shows the correction `{correction}`"
            ));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

/// This test names every function and field that the library had at commit eda3f23, so it fails to
/// compile if one of them is removed.
#[test]
fn the_library_keeps_its_names() -> Result<(), vpalint::Error> {
    let repo = repository(&release("41e9013"));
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
        no_charts: _,
        explore_charts: _,
        chart_directories: _,
        releases: _,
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
        remote_releases: _,
        dormant_charts: _,
        old: _,
        mended: _,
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

#[test]
fn the_library_checks_a_listed_release() -> Result<(), vpalint::Error> {
    let repo = repository(&release("eda3f23"));
    let mut till = ChartRelease::default();
    till.chart = PathBuf::from("charts/till");
    till.values = vec![PathBuf::from("stages/live.yaml")];
    till.name = Some("till".into());
    till.namespace = Some("shop".into());
    let mut config = Config::default();
    config.working_directory = Some(repo.path.clone());
    config.kubernetes_version = "1.34".parse().ok();
    config.releases.push(till);

    let report = check(&config, &[Input::Path("charts".into())])?;
    let finding = report.findings.iter().find(|finding| finding.rejected);
    let finding = finding.unwrap();
    assert_eq!(finding.rule, "hpa-invalid");
    assert_eq!(finding.resource.as_ref().unwrap().name, "till");
    assert_eq!(report.summary.dormant_charts, 1);
    Ok(())
}
