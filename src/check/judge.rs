//! Hits to findings: silenced, graded, merged across roots, located and held against the baseline.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::hit::Hit;
use super::ledger::{Case, Ledger};
use super::silence::Silences;
use crate::deploy::Unit;
use crate::finding::{Edit, Finding, Fix, Location, Related, Severity};
use crate::model::Object;
use crate::source::{Origin, Span, paths};
use crate::yaml::{json_pointer, path_text};

/// A message quotes values, which can be of any length.
const LONGEST_MESSAGE: usize = 1000;

pub struct Verdict<'a> {
    /// Sorted.
    pub findings: Vec<Judged<'a>>,
    pub silenced: usize,
    pub baselined: usize,
}

pub struct Judged<'a> {
    pub finding: Finding,
    pub span: Span,
    /// All that it is about: one patch can break several objects.
    pub objects: Vec<&'a Object>,
}

/// The rule, the text, the other object of a pair, and the place among the object's own hits there.
type Key = (&'static str, Span, Option<Span>, usize);

/// The hits that are one finding.
struct Merged<'c, 'a> {
    /// The gravest of them, with its object.
    lead: (&'c Hit, Option<&'a Object>),
    severity: Severity,
    roots: Vec<&'a Unit>,
    objects: Vec<&'a Object>,
}

pub fn judge<'a>(checker: &'a Checker, ledger: &Ledger<'a>) -> Verdict<'a> {
    let mut silences = Silences::new(&checker.store);
    let (silenced, heard): (Vec<_>, Vec<_>) =
        ledger.cases.iter().flat_map(keyed).partition(|(_, hit, case)| silences.cover(hit, case.object));
    let unused = silences.unused(ledger);
    let merged = merge(checker, heard.into_iter().chain(unused.iter().flat_map(keyed)));
    let silenced: FxHashSet<Key> =
        silenced.iter().map(|it| it.0).filter(|key| !merged.contains_key(key)).collect();

    let mut findings: Vec<Judged> = merged.into_values().map(|merged| finish(checker, merged)).collect();
    findings.sort_unstable_by(|a, b| a.finding.sort_key().cmp(&b.finding.sort_key()));
    let count = findings.len();
    if let Some(mut baseline) = checker.config.baseline.clone() {
        findings.retain(|judged| !baseline.take(&judged.finding));
    }
    Verdict { silenced: silenced.len(), baselined: count - findings.len(), findings }
}

fn keyed<'c, 'a>(case: &'c Case<'a>) -> impl Iterator<Item = (Key, &'c Hit, &'c Case<'a>)> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    case.hits.iter().map(move |hit| {
        let (rule, span, partner) = (hit.rule.id, hit.draft.span, hit.draft.partner);
        let ordinal = *counts.entry((rule, span, partner)).and_modify(|count| *count += 1).or_default();
        ((rule, span, partner, ordinal), hit, case)
    })
}

fn merge<'c, 'a: 'c>(
    checker: &Checker,
    hits: impl Iterator<Item = (Key, &'c Hit, &'c Case<'a>)>,
) -> FxHashMap<Key, Merged<'c, 'a>> {
    let mut all = FxHashMap::default();
    for (key, hit, case) in hits {
        let Some(severity) = grade(checker, hit) else { continue };
        let fresh = || Merged { lead: (hit, case.object), severity, roots: Vec::new(), objects: Vec::new() };
        let merged = all.entry(key).or_insert_with(fresh);
        if severity > merged.severity {
            *merged = fresh();
        }
        if severity == merged.severity {
            merged.roots.extend(case.unit.filter(|unit| unit.is_root()));
            merged.objects.extend(case.object);
        }
    }
    all
}

fn is_rejected(hit: &Hit) -> bool {
    hit.draft.refuser.is_some() && hit.severity() == Severity::Error
}

/// The severity after the config's say; `None` if the hit is not to be reported.
fn grade(checker: &Checker, hit: &Hit) -> Option<Severity> {
    let path = checker.store.path(hit.draft.span.file);
    if checker.exclusion.covers(path, false) {
        return None;
    }
    let mut overrides = checker.config.severities.iter().filter(|it| it.rule == hit.rule.id);
    let chosen = overrides.rfind(|it| it.paths.as_ref().is_none_or(|paths| paths.contains(path, false)));
    let Some(chosen) = chosen else { return Some(hit.severity()) };
    // A rule says info where its evidence is weak, and no setting makes the evidence stronger.
    let is_weak = hit.severity() == Severity::Info && hit.rule.severity != Severity::Info;
    chosen.severity.map(|severity| if is_rejected(hit) || is_weak { hit.severity() } else { severity })
}

fn finish<'a>(checker: &Checker, merged: Merged<'_, 'a>) -> Judged<'a> {
    let (hit, object) = merged.lead;
    let draft = &hit.draft;
    let at = |span| locate(checker, span);
    let related = draft
        .related
        .iter()
        .map(|(span, message)| Related { location: at(*span), message: clipped(message) });
    let is_in_file = |span: &Span| checker.store.file(span.file).source.origin != Origin::Template;
    let repair = draft.repair.as_ref().filter(|repair| repair.edits.iter().all(|(span, _)| is_in_file(span)));
    let roots: BTreeSet<String> = merged.roots.iter().map(|unit| unit.title(&checker.base)).collect();
    let finding = Finding {
        rule: hit.rule.id,
        severity: merged.severity,
        rejected: is_rejected(hit),
        rejected_by: draft.refuser.filter(|_| is_rejected(hit)),
        message: clipped(&draft.message),
        help: clipped(&draft.help),
        location: at(draft.span),
        label: clipped(&draft.label),
        path: path_text(&hit.path),
        resource: object.map(Object::id),
        related: related.collect(),
        roots: roots.into_iter().collect(),
        fix: repair.map(|repair| Fix {
            title: repair.title.clone(),
            safe: repair.is_safe,
            edits: repair
                .edits
                .iter()
                .map(|(span, text)| Edit { location: at(*span), text: text.clone() })
                .collect(),
        }),
        pointer: json_pointer(&hit.path),
        written_as: object.map(written_as).unwrap_or_default(),
    };
    Judged { finding, span: draft.span, objects: merged.objects }
}

pub fn locate(checker: &Checker, span: Span) -> Location {
    let source = checker.store.file(span.file).source.clone();
    let range = span.range();
    let ((line, column), (end_line, end_column)) = (source.position(range.start), source.position(range.end));
    let (file, rendered) = (paths::display(&source.path, &checker.base), source.origin == Origin::Template);
    Location { file, line, column, end_line, end_column, rendered, source, range }
}

fn written_as(object: &Object) -> String {
    let (name, namespace) = object.ids().next().unwrap_or_default();
    [object.kind_name(), namespace.unwrap_or_default(), name].join("/")
}

fn clipped(text: &str) -> String {
    match text.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
