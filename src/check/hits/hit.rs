//! A draft, with the rule that made it and the field that it is about.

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
    /// From the object's root.
    pub path: Vec<Step>,
}

type Checks = Vec<(&'static Rule, &'static Check)>;

/// They are sorted by rule id, so that the registry's order changes no finding.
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
        }
    }

    /// Gives `run` each check for that stage and kind.
    pub fn gather(
        stage: Stage,
        kind: Kind,
        mut run: impl FnMut(&Check, &mut Vec<Draft>),
    ) -> Vec<Hit> {
        let (mut hits, mut drafts) = (Vec::new(), Vec::new());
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

    pub fn masks_value(&self) -> bool {
        match self.draft.masking {
            Masking::OnError => self.severity() == Severity::Error,
            Masking::Always => true,
            Masking::Never => false,
        }
    }

    /// The primary one first.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::once(self.draft.span).chain(self.draft.related.iter().map(|(span, _)| *span))
    }
}

/// Fills in each hit's path in one walk of the tree: by its node, or else by its text.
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
        let note = |found: Option<&mut Option<_>>| {
            found.map(|it| _ = it.get_or_insert_with(|| path.to_vec()))
        };
        note(by_node.get_mut(&node.address()));
        note(by_text.get_mut(&node.head()));
        note(by_text.get_mut(&node.key_span));
    });
    for hit in hits {
        let of_node = hit
            .draft
            .node
            .and_then(|address| by_node[&address].as_ref());
        let to_node = of_node.or(by_text[&hit.draft.span].as_ref());
        hit.path = to_node
            .into_iter()
            .flatten()
            .chain(&hit.draft.steps)
            .cloned()
            .collect();
    }
}

/// Keeps one finding for one cause. Of the errors at one place only the first stays, which is that of the
/// earliest stage, and later hits of other rules there are dropped.
pub fn drop_duplicates(hits: &mut Vec<Hit>) {
    if hits.len() < 2 {
        return;
    }
    let mut errors = FxHashMap::default();
    let mut said = rustc_hash::FxHashSet::default();
    hits.retain(|hit| {
        let Draft {
            span,
            steps,
            partner,
            message,
            ..
        } = &hit.draft;
        let place = (*span, crate::yaml::path_text(steps));
        let is_duplicate =
            partner.is_none() && errors.get(&place).is_some_and(|&rule| rule != hit.rule.id);
        if hit.severity() == Severity::Error && partner.is_none() {
            errors.entry(place).or_insert(hit.rule.id);
        }
        !is_duplicate && said.insert((hit.rule.id, *span, *partner, message.clone()))
    });
}

/// What makes hits in several roots one finding: the rule, the text, the other object of a pair, and a
/// number that tells one object's hits at that text apart.
pub type HitKey = (&'static str, Span, Option<Span>, usize);

/// For the hits on one object.
pub fn keys_of(hits: &[Hit]) -> impl Iterator<Item = HitKey> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    hits.iter().map(move |hit| {
        let (rule, span, partner) = (hit.rule.id, hit.draft.span, hit.draft.partner);
        (
            rule,
            span,
            partner,
            *counts
                .entry((rule, span, partner))
                .and_modify(|count| *count += 1)
                .or_default(),
        )
    })
}
