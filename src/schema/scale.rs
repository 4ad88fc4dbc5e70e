//! Checks the fields that a CRD's scale subresource names. The API server bounds them whatever the
//! schema says, since it must be able to serve them as a `Scale`.

use super::fault::{Fault, Problem};
use crate::yaml::{Node, Step};

pub struct ScaleFields {
    replica_counts: Vec<Vec<Step>>,
    selector: Option<Vec<Step>>,
}

impl ScaleFields {
    /// Reads one entry of a CRD's `spec.versions`.
    pub fn of(version: &Node) -> ScaleFields {
        let path_of = |key: &str| -> Option<Vec<Step>> {
            let written = version.at("subresources.scale")?.str_at(key)?;
            // With a status subresource, the server drops `status` before it validates.
            if written.starts_with(".status.") && version.at("subresources.status").is_some() {
                return None;
            }
            let keys = written.strip_prefix('.')?.split('.');
            Some(keys.map(|key| Step::Key(key.into())).collect())
        };
        let counts = ["specReplicasPath", "statusReplicasPath"];
        ScaleFields {
            replica_counts: counts.into_iter().filter_map(path_of).collect(),
            selector: path_of("labelSelectorPath"),
        }
    }

    /// Adds a fault for each of the fields that has none yet.
    pub fn check(&self, root: &Node, faults: &mut Vec<Fault>) {
        for path in &self.replica_counts {
            check_field(root, path, replica_count_problem, faults);
        }
        if let Some(path) = &self.selector {
            let problem = |node: &Node| {
                node.text()
                    .is_none()
                    .then(|| Problem::Type(vec!["a string"]))
            };
            check_field(root, path, problem, faults);
        }
    }
}

fn replica_count_problem(node: &Node) -> Option<Problem> {
    let Some(count) = node.as_int() else {
        return Some(Problem::Type(vec!["an integer"]));
    };
    let most = i32::MAX;
    (!(0..=i64::from(most)).contains(&count)).then(|| {
        Problem::Must(format!(
            "be from 0 to {most}, since the CRD's scale subresource counts replicas with it"
        ))
    })
}

fn check_field(
    root: &Node,
    path: &[Step],
    problem_of: impl Fn(&Node) -> Option<Problem>,
    faults: &mut Vec<Fault>,
) {
    for length in 1..=path.len() {
        let reached = &path[..length];
        let Some(node) = root.descend(reached).filter(|node| !node.unknown) else {
            return;
        };
        let problem = if length == path.len() {
            problem_of(node)
        } else {
            (!node.is_map()).then(|| Problem::Type(vec!["a map"]))
        };
        if let Some(problem) = problem {
            if !faults.iter().any(|fault| fault.path == reached) {
                faults.push(Fault::new(reached, node, problem));
            }
            return;
        }
    }
}
