//! A superset of kubeconform's JSON report.

use std::io::{self, Write};

use serde::Serialize;

use super::{View, write_json};
use crate::finding::{Finding, Report, Resource, Severity, Status, Summary};

#[derive(Serialize)]
struct Document<'a> {
    findings: Vec<&'a Finding>,
    resources: Vec<Entry<'a>>,
    summary: Totals<'a>,
}

#[derive(Serialize)]
struct Totals<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    hidden: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    filename: &'a str,
    kind: &'a str,
    name: &'a str,
    version: &'a str,
    status: Status,
    msg: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    validation_errors: Vec<ValidationError<'a>>,
}

#[derive(Serialize)]
struct ValidationError<'a> {
    path: &'a str,
    msg: &'a str,
}

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let report = view.report;
    let document = Document {
        findings: view.shown().collect(),
        resources: report
            .resources
            .iter()
            .map(|resource| entry(report, resource))
            .collect(),
        summary: Totals {
            summary: &report.summary,
            hidden: view.hidden(),
        },
    };
    write_json(&document, out)
}

fn entry<'a>(report: &'a Report, resource: &'a Resource) -> Entry<'a> {
    let errors = resource
        .findings
        .iter()
        .map(|&index| &report.findings[index])
        .filter(|it| it.severity == Severity::Error);
    let failure = report
        .failures
        .get(&resource.file)
        .filter(|_| resource.findings.is_empty());
    let messages: Vec<&str> = errors
        .clone()
        .map(|it| &it.message)
        .chain(failure)
        .map(String::as_str)
        .collect();
    let invalid = errors.filter(|_| resource.status == Status::Invalid);
    Entry {
        filename: &resource.file,
        kind: &resource.id.kind,
        name: &resource.id.name,
        version: &resource.id.api_version,
        status: resource.status,
        msg: messages.join("; "),
        validation_errors: invalid
            .map(|it| ValidationError {
                path: &it.pointer,
                msg: &it.message,
            })
            .collect(),
    }
}
