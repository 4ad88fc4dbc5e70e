//! Writes the report as JUnit XML, in kubeconform's structure: a suite for each file, and a case
//! for each resource.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::outcome::{Outcome, outcomes};
use super::{View, visible};
use crate::finding::Status;

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new("vpalint");
    for file_outcomes in outcomes(view).chunk_by(|one, other| one.file == other.file) {
        let mut suite = TestSuite::new(visible(file_outcomes[0].file));
        suite.extra.insert(
            "id".into(),
            (report.test_suites.len() + 1).to_string().into(),
        );
        suite.add_test_cases(file_outcomes.iter().map(test_case));
        report.add_test_suite(suite);
    }
    let xml = report
        .to_string()
        .map_err(|error: SerializeError| io::Error::other(error))?;
    // Jenkins's schema does not allow `skipped` on the root element, and kubeconform counts skipped
    // cases as `disabled` there.
    out.write_all(xml.replacen(" skipped=", " disabled=", 1).as_bytes())
}

fn test_case(outcome: &Outcome) -> TestCase {
    let Outcome {
        file,
        id,
        status,
        message,
        lines,
    } = outcome;
    let failed = |kind| {
        let mut status = TestCaseStatus::non_success(kind);
        status
            .set_message(message.as_str())
            .set_description(lines.join("\n"));
        status
    };
    let result = match status {
        Status::Valid => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Invalid => failed(NonSuccessKind::Failure),
        Status::Error => failed(NonSuccessKind::Error),
    };
    let name = match (id.namespace.as_str(), id.name.as_str()) {
        (_, "") => file.to_string(),
        ("", name) => name.into(),
        (namespace, name) => format!("{namespace}/{name}"),
    };
    let mut case = TestCase::new(visible(&name), result);
    case.set_classname(visible(&format!("{}@{}", id.kind, id.api_version)))
        .set_time(std::time::Duration::ZERO);
    if *status <= Status::Valid && !lines.is_empty() {
        case.set_system_out(lines.join("\n"));
    }
    case
}
