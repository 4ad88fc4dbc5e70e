//! Defines what is reported about each request, and the totals over all replicas.

use serde::Serialize;

use super::figures::{written, written_difference};
use crate::finding::Location;
use crate::model::Resource;

/// One request of one container. A workload that is not matched has one row, without a container.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RequestRow {
    pub unit: Option<String>,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub container: Option<String>,
    pub resource: Option<&'static str>,
    /// This is `None` where the number of pods is not known, as for a DaemonSet.
    pub replicas: Option<i64>,
    pub request: Option<String>,
    pub recommendation: Option<String>,
    /// The recommendation less the request.
    pub difference: Option<String>,
    pub difference_percent: Option<i64>,
    pub new_request: Option<String>,
    /// The limit equals the request, and changes with it.
    pub changes_limit: bool,
    pub status: RowStatus,
    pub reason: Option<String>,
    /// The place of the edit.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The request as an amount, which is 0 if there is none.
    #[serde(skip)]
    pub(super) amount: Option<i128>,
    #[serde(skip)]
    pub(super) new_amount: Option<i128>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowStatus {
    Changed,
    /// The request is within the threshold.
    #[default]
    Kept,
    Skipped,
}

impl RequestRow {
    pub(super) fn skip(&mut self, reason: String) {
        self.status = RowStatus::Skipped;
        self.reason = Some(reason);
        self.new_request = None;
        self.new_amount = None;
        self.changes_limit = false;
    }

    pub(super) fn set_place(&mut self, location: &Location) {
        self.file = Some(location.file.clone());
        self.line = Some(location.line);
    }
}

/// What all replicas of the matched workloads request of one resource, before and after the edits.
#[derive(Debug, Serialize)]
pub struct Total {
    pub resource: &'static str,
    pub before: String,
    pub after: String,
    pub difference: String,
}

impl Total {
    /// A workload with an unknown number of pods counts once, and an unknown request not at all.
    pub(super) fn of(resource: Resource, rows: &[RequestRow]) -> Total {
        let mut before: i128 = 0;
        let mut after: i128 = 0;
        for row in rows {
            if row.resource == Some(resource.name())
                && let Some(amount) = row.amount
            {
                let replicas = i128::from(row.replicas.unwrap_or(1));
                let new_amount = row.new_amount.unwrap_or(amount);
                before = before.saturating_add(amount.saturating_mul(replicas));
                after = after.saturating_add(new_amount.saturating_mul(replicas));
            }
        }
        Total {
            resource: resource.name(),
            before: written(resource, before),
            after: written(resource, after),
            difference: written_difference(resource, before, after),
        }
    }
}
