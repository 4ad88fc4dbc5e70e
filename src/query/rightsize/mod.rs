//! Brings the recommendations of live VPAs back to the lines that set the requests.
//!
//! Each VPA of the dump is matched with a rendered workload (`matching.rs`), and each of its
//! requests gets a new figure or a reason to stay (`sizing.rs`). A figure may be written in several
//! places (`ways.rs`), and the first one that changes nothing else is taken (`proof.rs`).

mod change;
mod choice;
mod constraints;
mod dump;
mod figures;
mod lineage;
mod matching;
mod project;
mod proof;
mod recommended;
mod row;
mod sizing;
mod text_edits;
mod trial;
mod unseen;
mod values_keys;
mod ways;
mod writes;

use std::path::PathBuf;
use std::sync::Arc;

use choice::Choice;
use constraints::Constraints;
pub use dump::Dump;
pub use figures::{Margins, Percent};
use lineage::Lineage;
use matching::{Mismatch, Workloads};
pub use project::DumpScope;
use project::Project;
pub use row::{RequestRow, RowStatus, Total};
use sizing::Sizer;
use trial::Trial;
use unseen::Unseen;
use ways::WayFinder;

use crate::check::Secrets;
use crate::config::{Config, Error};
use crate::finding::Edit;
use crate::model::Resource;
use crate::source::FileSystem;

/// What the recommendations make of the repository. Nothing is written yet.
pub struct Rightsizing {
    pub rows: Vec<RequestRow>,
    pub totals: [Total; 2],
    /// The edits do not overlap, and have been proven together.
    pub edits: Vec<Edit>,
    /// The top directory of the files that were read.
    pub root: PathBuf,
    /// Some VPA fits several workloads, and the user has to choose among them.
    pub is_ambiguous: bool,
}

impl Rightsizing {
    pub fn count(&self, status: RowStatus) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }
}

pub fn rightsize(
    files: Arc<dyn FileSystem>,
    config: &Config,
    dump: &Dump,
    scope: &DumpScope,
    margins: Margins,
) -> Result<Rightsizing, Error> {
    let project = Project::load(files, config, scope)?;
    let lineage = Lineage::new(&project);
    let choice = Choice::new(&project, &lineage, scope.cluster)?;
    let constraints = Constraints::new(&project, dump);
    let mut sizer = Sizer::new(&project, &constraints, margins);
    let mut is_ambiguous = false;
    for (target, found) in Workloads::new(&project, &lineage, &choice).match_all(dump.targets()) {
        match found {
            Ok(placed) => sizer.add_workload(&target, placed),
            Err(Mismatch::Absent(reason)) => sizer.skip_workload(&target, reason),
            Err(Mismatch::Ambiguous(reason)) => {
                is_ambiguous = true;
                sizer.skip_workload(&target, reason);
            }
        }
    }
    let (mut rows, changes) = sizer.finish();

    let unseen = Unseen::new(&project, &lineage);
    let mut finder = WayFinder::new(&project, &lineage, &unseen);
    let plans: Vec<_> = changes.iter().map(|change| finder.plan(change)).collect();
    let trial = Trial {
        project: &project,
        lineage: &lineage,
        choice: &choice,
        unseen: &unseen,
    };
    let settled = proof::settle(&trial, &plans);
    for (change, outcome) in changes.iter().zip(settled.outcomes) {
        match outcome {
            Ok(span) => rows[change.row].set_place(&project.context.locate(span)),
            Err(reason) => rows[change.row].skip(reason),
        }
    }

    let mut secrets = Secrets::of_units(project.store(), project.workspace.units.iter());
    let mut edits = Vec::new();
    for edit in settled.edits {
        let mut location = project.context.locate(edit.span);
        location.masked = secrets.masked(edit.span.file);
        edits.push(Edit {
            location,
            text: edit.text,
        });
    }
    Ok(Rightsizing {
        totals: Resource::ALL.map(|resource| Total::of(resource, &rows)),
        rows,
        edits,
        root: project.tree.root.clone(),
        is_ambiguous,
    })
}
