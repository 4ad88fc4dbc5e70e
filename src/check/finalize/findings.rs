//! Turns hits into findings: applies silences and severities, merges roots, and applies the
//! baseline.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::secrets::Secrets;
use crate::check::adjust::Silences;
use crate::check::hits::{Hit, HitKey, ObjectHits, RawResults, keys_of};
use crate::check::setup::Context;
use crate::deploy::Unit;
use crate::finding::{Edit, Finding, Fix, Related, Severity};
use crate::model::Object;
use crate::render::helm::without_marks;
use crate::source::{Origin, Span};
use crate::yaml::{json_pointer, path_text};

/// The most characters in a message. A message quotes values, which can be of any length.
const LONGEST_MESSAGE: usize = 1000;
/// Smaller batches are not worth handing to another thread.
const FINDINGS_PER_JOB: usize = 64;

pub struct FinalFindings<'a> {
    /// The findings, in the order of the report.
    pub findings: Vec<FinalFinding<'a>>,
    /// The number of findings that are only counted.
    pub counted: usize,
    pub not_checked: Vec<Finding>,
    pub silenced: usize,
    pub baselined: usize,
}

pub struct FinalFinding<'a> {
    pub finding: Finding,
    pub span: Span,
    /// The objects that the finding is about. One patch can break several.
    pub objects: Vec<&'a Object>,
}

/// The hits that become one finding.
struct MergedHits<'c, 'a> {
    /// The gravest hit, with its object.
    lead: (&'c Hit, Option<&'a Object>),
    lead_unit: Option<&'a Unit>,
    /// The spans of the labels that point at a number, from all the hits.
    numbers: FxHashSet<Span>,
    severity: Severity,
    roots: Vec<&'a Unit>,
    /// The positions of the named clusters.
    clusters: Vec<usize>,
    objects: Vec<&'a Object>,
}

pub fn finalize_findings<'a>(
    context: &'a Context,
    results: &RawResults<'a>,
    secrets: &mut Secrets,
) -> FinalFindings<'a> {
    let mut silences = Silences::new(&context.store);
    let (silenced, unsilenced): (Vec<_>, Vec<_>) = results
        .hits
        .iter()
        .flat_map(keyed_hits)
        .partition(|(_, hit, group)| silences.cover(hit, group.object));
    let unused = silences.unused(results);
    let merged = merge_hits(
        context,
        unsilenced
            .into_iter()
            .chain(unused.iter().flat_map(keyed_hits)),
    );
    let silenced: FxHashSet<HitKey> = silenced
        .iter()
        .map(|(key, ..)| *key)
        .filter(|key| !merged.contains_key(key))
        .collect();

    let counted: FxHashSet<&HitKey> = results.counted.iter().map(|(key, _)| key).collect();
    let counted = counted
        .into_iter()
        .filter(|&key| !merged.contains_key(key))
        .count();
    let merged: Vec<MergedHits> = merged.into_values().collect();
    let mut findings: Vec<FinalFinding> = merged
        .par_iter()
        .with_min_len(FINDINGS_PER_JOB)
        .map(|merged| build_finding(context, merged))
        .collect();
    for (finalized, merged) in findings.iter_mut().zip(&merged) {
        let (hit, _) = merged.lead;
        let edits = hit
            .draft
            .repair
            .iter()
            .flat_map(|repair| &repair.edits)
            .map(|(span, _)| *span);
        let spans: Vec<Span> = hit.spans().chain(edits).collect();
        secrets.conceal(
            &mut finalized.finding,
            &spans,
            hit.rule.summary,
            merged.lead_unit,
        );
    }
    findings.sort_unstable_by(|one, other| one.finding.sort_key().cmp(&other.finding.sort_key()));
    let count = findings.len();
    let not_checked = findings
        .iter()
        .map(|finalized| &finalized.finding)
        .filter(|finding| finding.is_not_checked())
        .cloned()
        .collect();
    if let Some(mut baseline) = context.config.baseline.clone() {
        findings.retain(|finalized| !baseline.take(&finalized.finding));
    }
    FinalFindings {
        silenced: silenced.len(),
        baselined: count - findings.len(),
        findings,
        counted,
        not_checked,
    }
}

fn keyed_hits<'c, 'a>(
    group: &'c ObjectHits<'a>,
) -> impl Iterator<Item = (HitKey, &'c Hit, &'c ObjectHits<'a>)> {
    keys_of(&group.hits)
        .zip(&group.hits)
        .map(move |(key, hit)| (key, hit, group))
}

/// Groups the hits by their keys. The map keeps the order of the hits, because walking many
/// findings in hash order misses the processor's cache.
fn merge_hits<'c, 'a: 'c>(
    context: &Context,
    hits: impl Iterator<Item = (HitKey, &'c Hit, &'c ObjectHits<'a>)>,
) -> IndexMap<HitKey, MergedHits<'c, 'a>, FxBuildHasher> {
    let mut all = IndexMap::default();
    for (key, hit, group) in hits {
        let Some(severity) = configured_severity(context, hit) else {
            continue;
        };
        let fresh = || MergedHits {
            lead: (hit, group.object),
            lead_unit: group.unit,
            numbers: FxHashSet::default(),
            severity,
            roots: Vec::new(),
            clusters: Vec::new(),
            objects: Vec::new(),
        };
        let merged = all.entry(key).or_insert_with(fresh);
        if severity > merged.severity {
            *merged = fresh();
        }
        if severity == merged.severity {
            merged
                .roots
                .extend(group.unit.filter(|unit| unit.is_root()));
            merged.clusters.extend(&group.clusters);
            merged.objects.extend(group.object);
            if severity == Severity::Error {
                merged.numbers.extend(
                    hit.spans()
                        .filter(|&span| number_at(context, span).is_some()),
                );
            }
        }
    }
    all
}

/// Gives the count or the quantity that is written at the span, if there is one.
fn number_at(context: &Context, span: Span) -> Option<&str> {
    let text = context.store.text(span).trim_matches(['"', '\'']);
    text.trim_start_matches('-')
        .starts_with(|first: char| first.is_ascii_digit())
        .then_some(text)
}

fn is_rejected(hit: &Hit) -> bool {
    hit.draft.refuser.is_some() && hit.severity() == Severity::Error
}

/// Gives the severity that the hit has under the config, or `None` if the hit is not to be
/// reported.
fn configured_severity(context: &Context, hit: &Hit) -> Option<Severity> {
    let path = context.store.path(hit.draft.span.file);
    let template = hit
        .draft
        .rendered_at
        .map(|action| context.store.path(action.file));
    let is_excluded = |path| context.exclusion.covers(path, false);
    if is_excluded(path) || template.is_some_and(is_excluded) {
        return None;
    }
    let Some(chosen) = context.severities.chosen(hit.rule.id, path) else {
        return Some(hit.severity());
    };
    // A rule lowers a hit to info where its evidence is weak, and no setting makes the evidence
    // stronger.
    let is_weak = hit.severity() == Severity::Info && hit.rule.severity != Severity::Info;
    let severity = chosen.severity?;
    if is_rejected(hit) || is_weak {
        Some(hit.severity())
    } else {
        Some(severity)
    }
}

fn build_finding<'a>(context: &Context, merged: &MergedHits<'_, 'a>) -> FinalFinding<'a> {
    let (hit, object) = merged.lead;
    let draft = &hit.draft;
    let locate = |span| context.locate(span);
    let related = draft.related.iter().map(|(span, message)| Related {
        location: locate(*span),
        message: clipped(message),
    });
    let is_in_file = |span: &Span| {
        let source = &context.store.file(span.file).source;
        source.origin != Origin::Template
            && !source.path.ancestors().any(|ancestor| {
                ancestor
                    .extension()
                    .is_some_and(|extension| extension == "tgz")
            })
    };
    let repair = draft
        .repair
        .as_ref()
        .filter(|repair| repair.edits.iter().all(|(span, _)| is_in_file(span)));
    let roots: BTreeSet<String> = merged
        .roots
        .iter()
        .map(|unit| unit.title(&context.base))
        .collect();
    let clusters: BTreeSet<&String> = merged
        .clusters
        .iter()
        .map(|&position| &context.config.named_clusters[position].name)
        .collect();
    let mut numbers: Vec<String> = merged
        .numbers
        .iter()
        .filter_map(|&span| number_at(context, span))
        .map(String::from)
        .collect();
    numbers.sort_unstable();
    let finding = Finding {
        numbers,
        rule: hit.rule.id,
        severity: merged.severity,
        rejected: is_rejected(hit),
        rejected_by: draft.refuser.filter(|_| is_rejected(hit)),
        message: clipped(&draft.message),
        help: clipped(&draft.help),
        location: locate(draft.span),
        label: clipped(&draft.label),
        path: path_text(&hit.path),
        resource: object.map(Object::id),
        related: related.collect(),
        roots: roots.into_iter().collect(),
        clusters: clusters.into_iter().cloned().collect(),
        fix: repair.map(|repair| Fix {
            title: repair.title.clone(),
            safe: repair.is_safe,
            edits: repair
                .edits
                .iter()
                .map(|(span, text)| Edit {
                    location: locate(*span),
                    text: text.clone(),
                })
                .collect(),
        }),
        template: object
            .filter(|object| object.is_from_chart)
            .map(|object| context.store.path(object.origin().file).into()),
        pointer: json_pointer(&hit.path),
        common_remedy: draft.common_remedy.clone(),
        in_base: draft
            .in_base
            .as_ref()
            .map(|(span, path)| (locate(*span), path_text(path))),
        source_resource_name: object.map(source_resource_name).unwrap_or_default(),
    };
    FinalFinding {
        finding,
        span: draft.span,
        objects: merged.objects.clone(),
    }
}

/// Gives `kind/namespace/name` for the object as it is written, before any renaming.
fn source_resource_name(object: &Object) -> String {
    let (name, namespace) = object.ids().next().unwrap_or_default();
    [object.kind_name(), namespace.unwrap_or_default(), name].join("/")
}

fn clipped(text: &str) -> String {
    let text = without_marks(text);
    if text.len() > LONGEST_MESSAGE
        && let Some((end, _)) = text.char_indices().nth(LONGEST_MESSAGE)
    {
        return format!("{}…", &text[..end]);
    }
    text
}
