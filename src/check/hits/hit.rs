//! Defines the hit, which is a rule's draft of a finding together with that rule and the field that
//! the draft is about.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::finding::Severity;
use crate::model::Kind;
use crate::rules::{self, Check, Draft, Masking, Rule, Stage};
use crate::source::Span;
use crate::yaml::{Node, Step};

pub struct Hit {
    pub rule: &'static Rule,
    pub draft: Draft,
    /// The path from the root of the object to the field that the hit is about.
    pub path: Vec<Step>,
    /// The text in a fetched file that the hit is about, if the draft's span only leads to it.
    pub moved_from: Option<Span>,
}

type Checks = Vec<(&'static Rule, &'static Check)>;

/// Gives the checks to run on a kind at a stage. They are sorted by rule id, so that the order of
/// the registry changes no finding.
pub fn checks(stage: Stage, kind: Kind) -> &'static Checks {
    static TABLE: [[OnceLock<Checks>; Kind::COUNT]; Stage::COUNT] =
        [const { [const { OnceLock::new() }; Kind::COUNT] }; Stage::COUNT];
    TABLE[stage as usize][kind as usize].get_or_init(|| {
        let all = rules::all().flat_map(|rule| rule.checks.iter().map(move |check| (rule, check)));
        let mut checks: Checks = all.filter(|(_, check)| check.runs(stage, kind)).collect();
        checks.sort_by_key(|(rule, _)| rule.id);
        checks
    })
}

impl Hit {
    pub fn new(rule: &'static Rule, draft: Draft) -> Hit {
        Hit {
            rule,
            draft,
            path: Vec::new(),
            moved_from: None,
        }
    }

    /// Calls `run` with each check for the stage and the kind, and collects the drafts as hits.
    pub fn gather(
        stage: Stage,
        kind: Kind,
        mut run: impl FnMut(&Check, &mut Vec<Draft>),
    ) -> Vec<Hit> {
        let mut hits = Vec::new();
        let mut drafts = Vec::new();
        for &(rule, check) in checks(stage, kind) {
            run(check, &mut drafts);
            if !drafts.is_empty() {
                hits.reserve_exact(drafts.len());
                hits.extend(drafts.drain(..).map(|draft| Hit::new(rule, draft)));
            }
        }
        hits
    }

    pub fn severity(&self) -> Severity {
        self.draft.severity.unwrap_or(self.rule.severity)
    }

    /// Tells whether the value that the hit is about becomes unknown to the later stages.
    pub fn masks_value(&self) -> bool {
        match self.draft.masking {
            Masking::OnError => self.severity() == Severity::Error,
            Masking::Always => true,
            Masking::Never => false,
        }
    }

    /// Lists the spans of the hit's labels, the primary one first.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::once(self.draft.span).chain(self.draft.related.iter().map(|(span, _)| *span))
    }
}

/// Fills in the path of each hit, in one walk of the tree. A hit is found by the address of its
/// node, or else by the span of its text.
pub fn find_paths(root: &Node, hits: &mut [Hit]) {
    if hits.is_empty() {
        return;
    }
    let mut by_node: FxHashMap<usize, Option<Vec<Step>>> = hits
        .iter()
        .filter_map(|hit| Some((hit.draft.node?, None)))
        .collect();
    let mut by_text: FxHashMap<Span, Option<Vec<Step>>> =
        hits.iter().map(|hit| (hit.draft.span, None)).collect();
    root.visit(&mut Vec::new(), &mut |node, path| {
        let keep_first_path = |wanted: Option<&mut Option<Vec<Step>>>| {
            if let Some(found) = wanted
                && found.is_none()
            {
                *found = Some(path.to_vec());
            }
        };
        keep_first_path(by_node.get_mut(&node.address()));
        keep_first_path(by_text.get_mut(&node.head()));
        keep_first_path(by_text.get_mut(&node.key_span));
    });
    for hit in hits {
        let path_by_node = hit
            .draft
            .node
            .and_then(|address| by_node[&address].as_ref());
        let path = path_by_node.or(by_text[&hit.draft.span].as_ref());
        hit.path = path
            .into_iter()
            .flatten()
            .chain(&hit.draft.steps)
            .cloned()
            .collect();
    }
}

/// Keeps one hit for each cause. The first error at a place comes from the earliest stage, so the
/// later hits of other rules at that place are dropped.
pub fn drop_duplicates(hits: &mut Vec<Hit>) {
    if hits.len() < 2 {
        return;
    }
    let mut first_error_rules = FxHashMap::default();
    let mut seen = rustc_hash::FxHashSet::default();
    hits.retain(|hit| {
        let Draft {
            span,
            steps,
            partner,
            message,
            ..
        } = &hit.draft;
        let place = (*span, crate::yaml::path_text(steps));
        let is_duplicate = partner.is_none()
            && first_error_rules
                .get(&place)
                .is_some_and(|&rule| rule != hit.rule.id);
        if hit.severity() == Severity::Error && partner.is_none() {
            first_error_rules.entry(place).or_insert(hit.rule.id);
        }
        !is_duplicate && seen.insert((hit.rule.id, *span, *partner, message.clone()))
    });
}

/// Identifies a hit across roots: hits with the same key become one finding. The key holds the
/// rule, the span of the text, the other object of a pair, and a number that tells apart one
/// object's hits at that text.
pub type HitKey = (&'static str, Span, Option<Span>, usize);

/// Gives the key of each hit. All the hits must be on the same object.
pub fn keys_of(hits: &[Hit]) -> impl Iterator<Item = HitKey> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    hits.iter().map(move |hit| {
        let rule = hit.rule.id;
        let span = hit.draft.span;
        // Many hits in a fetched chart are moved to its release, and must stay apart there.
        let partner = hit.moved_from.or(hit.draft.partner);
        let occurrence = counts
            .entry((rule, span, partner))
            .and_modify(|count| *count += 1)
            .or_default();
        (rule, span, partner, *occurrence)
    })
}
