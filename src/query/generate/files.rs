//! Finds a place for each new VPA, and proves it by rendering the repository with the new files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::manifest::Mode;
use super::placement::{Placement, Placer, Site, anchor};
use super::proposals::{Proposal, Skipped, propose};
use crate::check::{Checker, TextOverrides};
use crate::config::Error;
use crate::deploy::UnitObject;
use crate::finding::{Finding, Report, Severity};
use crate::query::survey::{Coverage, survey};
use crate::source::{SourceFile, paths};

/// What to write. Nothing is written yet.
#[derive(Default)]
pub struct GeneratedFiles {
    pub new_files: Vec<(PathBuf, String)>,
    /// Each kustomization as it was read, with its new text.
    pub kustomizations: Vec<(Arc<SourceFile>, String)>,
    pub vpa_count: usize,
    pub skipped: Vec<Skipped>,
}

/// The titles of a unit and of a workload in it.
type Reached = (String, String);

/// The workloads that the VPAs of each file reach.
type ReachByFile = BTreeMap<PathBuf, BTreeSet<Reached>>;

/// Plans the files for the workloads whose text or unit lies in a given path.
/// `checker` has the whole project, since any overlay may take what goes into a base. `reload`
/// loads it again with other texts.
pub fn generate_files(
    checker: &Checker,
    mode: Mode,
    is_given: &dyn Fn(&Path) -> bool,
    may_write_in: &dyn Fn(&Path) -> bool,
    reload: &dyn Fn(&TextOverrides) -> Result<Checker, Error>,
) -> Result<GeneratedFiles, Error> {
    let context = &checker.context;
    let store = &context.store;
    let mut generated = GeneratedFiles::default();
    let is_wanted = |workload: UnitObject| {
        let declaration = workload
            .unit
            .release()
            .and_then(|release| release.declared_at);
        let mut spans = declaration.into_iter().chain([workload.object.origin()]);
        is_given(&workload.unit.directory) || spans.any(|span| is_given(store.path(span.file)))
    };
    let mut proposals = Vec::new();
    for survey in survey(checker, Coverage::All) {
        proposals.extend(propose(&survey, mode, &is_wanted, &mut generated.skipped));
    }
    let placer = Placer::new(store, may_write_in);
    let before = Outcome::of(checker);
    let by_anchor = |proposal: &Proposal| {
        let workload = proposal.workload.object;
        let name = workload.is_from_chart.then(|| proposal.title());
        (
            anchor(proposal).map(|object| object.origin()),
            workload.origin(),
            name,
        )
    };
    let mut pending = grouped(proposals.iter(), Site::BesideWorkload, by_anchor);
    // Each round moves the placements that fail on to their next site, or gives them up.
    loop {
        let mut placements = Vec::new();
        let mut additions = Vec::new();
        pending.reverse();
        while let Some(placement) = pending.pop() {
            match placer.addition(&placement) {
                Ok(addition) => {
                    additions.push(addition);
                    placements.push(placement);
                }
                Err(reason) => pending.extend(next_site(
                    checker,
                    placement,
                    reason,
                    &mut generated.skipped,
                )),
            }
        }
        if placements.is_empty() {
            return Ok(generated);
        }
        let (texts, vpa_paths) = placer.texts(&additions);
        let after = Outcome::of(&reload(&texts)?);
        let faults = after.faults_since(&before, &vpa_paths);
        let meant: Vec<_> = placements
            .iter()
            .map(|placement| meant_to_reach(checker, placement))
            .collect();
        let own_fault = |(path, meant): (&PathBuf, _)| faults.of_file(path, meant, &after);
        let mut reasons: Vec<_> = vpa_paths.iter().zip(&meant).map(own_fault).collect();
        // One VPA can break a whole unit. The others there are suspected only once it is gone.
        if reasons.iter().all(Option::is_none) {
            reasons = meant.iter().map(|meant| faults.of_units(meant)).collect();
        }
        let has_failed = reasons.iter().any(Option::is_some);
        for (placement, reason) in placements.into_iter().zip(reasons) {
            match reason {
                Some(reason) => pending.extend(next_site(
                    checker,
                    placement,
                    reason,
                    &mut generated.skipped,
                )),
                None => pending.push(placement),
            }
        }
        if has_failed {
            continue;
        }
        if let Some(reason) = faults.first {
            return Err(Error(format!("nothing was written: {reason}")));
        }
        generated.vpa_count = vpa_paths.len();
        for (path, text) in texts {
            match store.find(&path) {
                Some(file) => generated
                    .kustomizations
                    .push((store.file(file).source.clone(), text)),
                None => generated.new_files.push((path, text)),
            }
        }
        return Ok(generated);
    }
}

fn grouped<'p, 'a, K: std::hash::Hash + Eq>(
    proposals: impl Iterator<Item = &'p Proposal<'a>>,
    site: Site,
    key: impl Fn(&'p Proposal<'a>) -> K,
) -> Vec<Placement<'p, 'a>> {
    let mut groups: IndexMap<K, Vec<&Proposal>> = IndexMap::new();
    for proposal in proposals {
        groups.entry(key(proposal)).or_default().push(proposal);
    }
    groups
        .into_values()
        .map(|proposals| Placement { proposals, site })
        .collect()
}

/// Gives the placements to try in place of one that has failed. After the last site there is none,
/// and its workloads are skipped.
fn next_site<'p, 'a>(
    checker: &Checker,
    placement: Placement<'p, 'a>,
    reason: String,
    skipped: &mut Vec<Skipped>,
) -> Vec<Placement<'p, 'a>> {
    let is_renamed = |proposal: &&Proposal| {
        let workload = proposal.workload.object;
        workload.original_name() != workload.name()
    };
    match placement.site {
        Site::BesideWorkload if placement.proposals.iter().any(is_renamed) => {
            vec![Placement {
                site: Site::WithNameReference,
                ..placement
            }]
        }
        Site::BesideWorkload | Site::WithNameReference => {
            let by_unit =
                |proposal: &'p Proposal<'a>| (&proposal.workload.unit.directory, proposal.title());
            grouped(placement.proposals.into_iter(), Site::InUnit, by_unit)
        }
        Site::InUnit => {
            for proposal in placement.proposals {
                skipped.push(proposal.skipped(&checker.context, reason.clone()));
            }
            Vec::new()
        }
    }
}

fn meant_to_reach(checker: &Checker, placement: &Placement) -> BTreeSet<Reached> {
    let reached = |proposal: &&Proposal| {
        (
            proposal.workload.unit.title(&checker.context.base),
            proposal.title(),
        )
    };
    placement.proposals.iter().map(reached).collect()
}

/// What the repository does, with or without the new files.
struct Outcome {
    reach: ReachByFile,
    report: Report,
}

/// What the new files do wrong, as clauses such as ``it would cause `duplicate-target` ``.
#[derive(Default)]
struct Faults {
    by_file: FxHashMap<PathBuf, String>,
    /// The faults that lie in no new VPA, by the title of their unit.
    by_unit: FxHashMap<String, String>,
    first: Option<String>,
}

impl Outcome {
    fn of(checker: &Checker) -> Outcome {
        let context = &checker.context;
        let mut reach = ReachByFile::new();
        for scaling in survey(checker, Coverage::Autoscaled)
            .iter()
            .flat_map(|survey| &survey.workloads)
        {
            let unit = scaling.workload_unit();
            for vpa in scaling.vpas() {
                let file = context.store.path(vpa.object.origin().file);
                reach
                    .entry(file.into())
                    .or_default()
                    .insert((unit.title(&context.base), scaling.title()));
            }
        }
        Outcome {
            reach,
            report: checker.report(),
        }
    }

    fn faults_since(&self, before: &Outcome, vpa_paths: &[PathBuf]) -> Faults {
        let is_new_file: BTreeSet<&PathBuf> = vpa_paths.iter().collect();
        let mut faults = Faults::default();
        let key = |finding: &Finding| {
            (
                finding.rule,
                finding.severity,
                finding.location.file.clone(),
            )
        };
        let mut known: FxHashMap<_, usize> = FxHashMap::default();
        for finding in &before.report.findings {
            *known.entry(key(finding)).or_default() += 1;
        }
        for finding in self
            .report
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Info)
        {
            if let Some(count) = known.get_mut(&key(finding)).filter(|count| **count > 0) {
                *count -= 1;
                continue;
            }
            let reason = format!(
                "its VPA would cause `{}`: {}",
                finding.rule, finding.message
            );
            let related = finding.related.iter().map(|related| &related.location);
            let mut files = related
                .chain([&finding.location])
                .map(|location| &location.source.path);
            match files.rfind(|path| is_new_file.contains(path)) {
                Some(path) => faults.by_file.extend([(path.clone(), reason.clone())]),
                None => faults.by_unit.extend(
                    finding
                        .roots
                        .iter()
                        .map(|root| (root.clone(), reason.clone())),
                ),
            }
            faults.first.get_or_insert(reason);
        }
        // A `nameReference` also holds for the VPAs that were there before.
        for (path, reached) in &before.reach {
            let lost = reached
                .iter()
                .filter(|one| self.reach.get(path).is_none_or(|now| !now.contains(*one)));
            for (unit, _) in lost {
                let name = String::from_utf8_lossy(paths::name_of(path));
                let reason = format!("its VPA would change the target of the one in {name}");
                faults.by_unit.insert(unit.clone(), reason.clone());
                faults.first.get_or_insert(reason);
            }
        }
        faults
    }
}

impl Faults {
    /// Gives what the VPA at `path` itself does wrong.
    fn of_file(&self, path: &Path, meant: &BTreeSet<Reached>, after: &Outcome) -> Option<String> {
        if after.reach.get(path) == Some(meant) {
            return self.by_file.get(path).cloned();
        }
        let reason = "a VPA in its directory would go to another namespace or cluster, or \
                      would not be deployed";
        Some(reason.into())
    }

    fn of_units(&self, meant: &BTreeSet<Reached>) -> Option<String> {
        meant
            .iter()
            .find_map(|(unit, _)| self.by_unit.get(unit))
            .cloned()
    }
}
