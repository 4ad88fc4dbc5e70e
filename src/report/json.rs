//! Writes the report as JSON, in a superset of kubeconform's format.

use std::io::{self, Write};

use serde::Serialize;

use super::{View, write_json};
use crate::finding::{Finding, Report, Resource, Severity, Status, Summary};

#[derive(Serialize)]
struct Document<'a> {
    findings: Vec<&'a Finding>,
    resources: Vec<ResourceEntry<'a>>,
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
struct ResourceEntry<'a> {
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
            .map(|resource| resource_entry(report, resource))
            .collect(),
        summary: Totals {
            summary: &report.summary,
            hidden: view.hidden(),
        },
    };
    write_json(&document, out)
}

fn resource_entry<'a>(report: &'a Report, resource: &'a Resource) -> ResourceEntry<'a> {
    let errors = resource
        .findings
        .iter()
        .map(|&index| &report.findings[index])
        .filter(|finding| finding.severity == Severity::Error);
    let failure = report
        .failures
        .get(&resource.file)
        .filter(|_| resource.findings.is_empty());
    let messages: Vec<&str> = errors
        .clone()
        .map(|finding| &finding.message)
        .chain(failure)
        .map(String::as_str)
        .collect();
    let invalid = errors.filter(|_| resource.status == Status::Invalid);
    ResourceEntry {
        filename: &resource.file,
        kind: &resource.id.kind,
        name: &resource.id.name,
        version: &resource.id.api_version,
        status: resource.status,
        msg: messages.join("; "),
        validation_errors: invalid
            .map(|finding| ValidationError {
                path: &finding.pointer,
                msg: &finding.message,
            })
            .collect(),
    }
}
