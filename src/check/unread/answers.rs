//! Gives everything that could not be read its answer: an error, `not-checked`, or nothing because it has nothing to
//! do with autoscalers.
//!
//! This runs after the rules. Where one of them has already reported the same text, nothing is added.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gaps;
use super::relevance::{Relevance, values_of};
use crate::check::hits::Hit;
use crate::check::setup::{Context, Selection};
use crate::deploy::{Unit, UnitKind, Workspace};
use crate::finding::{Refuser, Severity};
use crate::load::{Store, templated_autoscalers};
use crate::model::{Kind, Object, Target};
use crate::render::helm::Basis;
use crate::render::kustomize::names_autoscaler;
use crate::render::{Cause, Unrendered};
use crate::rules::chart::chart_render_failed;
use crate::rules::input::{input_limit, kustomize_broken, not_checked, yaml_syntax};
use crate::rules::{Draft, Rule};
use crate::source::{FileId, Span, is_kustomization, paths};
use crate::yaml::Problem;

/// `reported` has the text of each error and warning so far.
pub fn answer_all<'a>(
    context: &Context,
    workspace: &'a Workspace,
    selection: &Selection<'a>,
    reported: &FxHashSet<Span>,
) -> Vec<(Option<&'a Unit>, Hit)> {
    let store = &context.store;
    let answers = Answers {
        store,
        workspace,
        relevance: Relevance::new(store, &context.scope, workspace, &selection.units),
        rendered_templates: rendered_templates(&selection.units),
    };
    let mut hits = Vec::new();
    for unrendered in &workspace.unread {
        hits.extend(answers.hit(None, unrendered).map(|hit| (None, hit)));
    }
    // A unit that was rendered only as context may be broken too, and so hide an autoscaler's workload.
    for unit in workspace.units.iter().filter(|unit| unit.is_rendered()) {
        let hidden_layers = unit
            .releases()
            .iter()
            .flat_map(|rendered| rendered.release.hidden_layers());
        for unrendered in unit.unrendered().iter().chain(hidden_layers) {
            if !reported.contains(&unrendered.span) {
                hits.extend(
                    answers
                        .hits_in(unit, unrendered)
                        .into_iter()
                        .map(|hit| (Some(unit), hit)),
                );
            }
        }
    }
    hits
}

/// A run on named files does not show the errors of other files. So where a broken one may be a named object's
/// neighbour, the named object says that it was not compared with it.
pub fn beside_broken<'a>(
    store: &Store,
    selection: &Selection<'a>,
    broken: &[(Option<&Unit>, Span)],
) -> Vec<(&'a Unit, Hit)> {
    let mut hits = Vec::new();
    if broken.is_empty() {
        return hits;
    }
    let mut by_unit = FxHashMap::default();
    let mut by_name = FxHashMap::default();
    for &(unit, span) in broken {
        by_unit.extend(unit.map(|unit| (unit.position, span)));
        by_name
            .extend(values_of(&store.file(span.file).source.text, "name").map(|name| (name, span)));
    }
    for &unit in &selection.units {
        let is_named =
            |object: &&Object| selection.reports(None, [object.origin().file].into_iter());
        for object in unit.objects().iter().filter(is_named) {
            let target = Target::of(object).map(|target| target.name);
            let Some(workload) = target.or((object.kind == Kind::Workload).then(|| object.name()))
            else {
                continue;
            };
            if let Some(&span) = by_unit.get(&unit.position).or(by_name.get(workload)) {
                let mut draft = gaps::BROKEN_NEIGHBOUR.draft(object.name_node().head(), None);
                draft.related.push((span, "this is broken".into()));
                hits.push((unit, Hit::new(&not_checked::RULE, draft)));
            }
        }
    }
    hits
}

/// The templates from which some release has rendered an object of a known kind.
fn rendered_templates(units: &[&Unit]) -> FxHashSet<FileId> {
    let objects = units
        .iter()
        .filter(|unit| !unit.releases().is_empty())
        .flat_map(|unit| unit.objects());
    objects
        .filter(|object| object.kind.known().is_some())
        .map(|object| object.origin().file)
        .collect()
}

struct Answers<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    relevance: Relevance<'a>,
    rendered_templates: FxHashSet<FileId>,
}

impl Answers<'_> {
    fn hits_in(&self, unit: &Unit, unrendered: &Unrendered) -> Vec<Hit> {
        let file = self.store.file(unrendered.span.file);
        if !unit.is_applied() && self.workspace.is_expectation(self.store, file.id) {
            return Vec::new();
        }
        // A template gets a finding at each autoscaler that it declares.
        let declared = if unrendered.cause == Cause::Template {
            templated_autoscalers(file)
        } else {
            Vec::new()
        };
        if declared.is_empty() {
            return Vec::from_iter(
                self.is_reported(unit, unrendered)
                    .then(|| self.hit(Some(unit), unrendered))
                    .flatten(),
            );
        }
        let at = |span| {
            self.hit(
                Some(unit),
                &Unrendered {
                    span,
                    ..unrendered.clone()
                },
            )
        };
        declared.into_iter().filter_map(at).collect()
    }

    /// Whether it may hold or change a validated object.
    fn is_reported(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let relevance = &self.relevance;
        let file = self.store.file(unrendered.span.file);
        match unrendered.cause {
            // A limit on a whole kustomization or chart leaves unknown what it holds.
            Cause::PastLimit if file.parsed().errors.is_empty() => true,
            Cause::Malformed | Cause::MalformedTemplate | Cause::Unreadable | Cause::PastLimit => {
                relevance.of_broken(unit, unrendered)
            }
            Cause::Remote | Cause::Plugin | Cause::Submodule if unrendered.is_change => {
                relevance.of_unit(unit)
            }
            Cause::Remote
            | Cause::RemoteChart
            | Cause::Dependency
            | Cause::OtherRepository
            | Cause::NotGiven
            | Cause::Outside
            | Cause::Submodule
            | Cause::Program(_)
            | Cause::OtherInstaller
            | Cause::Embedded
            | Cause::Plugin
            | Cause::PastBound => true,
            Cause::UnknownSubchart => relevance.of_unit(unit) && !unit.lacks_values_or_dependency(),
            Cause::Missing | Cause::Placeholder | Cause::HiddenValues => relevance.of_unit(unit),
            // What git ignores is mostly a Secret.
            Cause::Ignored => {
                (unrendered.is_change && relevance.of_unit(unit))
                    || names_autoscaler(self.store.text(unrendered.span))
            }
            Cause::Encrypted => {
                let name = String::from_utf8_lossy(paths::name_of(&file.source.path));
                (unrendered.is_change && relevance.of_unit(unit)) || names_autoscaler(&name)
            }
            Cause::Template => relevance.of_template(unit, unrendered),
            Cause::UnknownAutoscaler => self.is_left_unknown(unit, unrendered),
            Cause::UnknownWorkload
                if unrendered.detail.is_some() && relevance.has_autoscaler(unit) =>
            {
                self.is_left_unknown(unit, unrendered)
            }
            Cause::UnknownWorkload | Cause::UnknownOther => {
                relevance.validates_every_kind() && self.is_left_unknown(unit, unrendered)
            }
            // Where a build error explains it, that error is the answer.
            Cause::Unapplied => {
                let is_in_doubt = unit
                    .objects()
                    .iter()
                    .any(|object| object.uncertain && object.kind.is_validated());
                is_in_doubt && unit.build_errors().is_empty() && unit.unrendered().len() == 1
            }
            // `kustomize-broken` reports a cycle, and the others hold no autoscaler themselves.
            Cause::Cycle | Cause::DataPlugin | Cause::BesideChart | Cause::InstallsChart => false,
        }
    }

    /// Whether a template's output goes unchecked, and no other finding tells why.
    fn is_left_unknown(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let template = unrendered.span.file;
        let releases = || unit.releases().iter().map(|rendered| &rendered.release);
        // A guess may lack a layer that another guess has.
        let is_guess = releases().any(|release| !matches!(release.basis, Basis::Declared));
        let is_rendered = self.rendered_templates.contains(&template)
            && (is_guess
                || unit
                    .objects()
                    .iter()
                    .any(|object| object.origin().file == template));
        !unit.lacks_values_or_dependency() && !is_rendered
    }

    fn hit(&self, unit: Option<&Unit>, unrendered: &Unrendered) -> Option<Hit> {
        let Unrendered {
            cause,
            span,
            detail,
            ..
        } = unrendered;
        let file = self.store.file(span.file);
        let why = detail.as_deref().unwrap_or_default();
        let error = |rule: &'static Rule, draft: Draft| {
            Some(Hit::new(rule, draft.severity(Severity::Error)))
        };
        let is_in_chart = unit.is_none_or(|unit| matches!(unit.kind, UnitKind::Release(_)));
        match cause {
            Cause::Malformed if is_kustomization(&file.source.path) => error(
                &kustomize_broken::RULE,
                yaml_syntax::draft(file, *span, &format!("kustomize cannot read this: {why}")),
            ),
            Cause::Malformed => {
                let errors = &file.parsed().errors;
                let is_refused = !unrendered.is_change
                    && !is_in_chart
                    && errors
                        .first()
                        .is_some_and(|error| matches!(error.problem, Problem::Syntax(_)));
                let draft = yaml_syntax::draft(file, *span, why);
                error(
                    &yaml_syntax::RULE,
                    Draft {
                        refuser: is_refused.then_some(Refuser::Kubectl),
                        ..draft
                    },
                )
            }
            Cause::MalformedTemplate => {
                let draft = Draft::in_text(*span, format!("Helm stops here: {why}"));
                error(
                    &chart_render_failed::RULE,
                    draft.help("correct the action, and close each block with `end`"),
                )
            }
            Cause::Unreadable => {
                let rule = if is_in_chart {
                    &chart_render_failed::RULE
                } else {
                    &kustomize_broken::RULE
                };
                let draft =
                    Draft::in_text(*span, format!("what this refers to cannot be read: {why}"));
                error(
                    rule,
                    draft.help("check the file's permissions, or pack the chart again"),
                )
            }
            Cause::PastLimit => error(
                &input_limit::RULE,
                Draft::in_text(*span, why).help(input_limit::HELP),
            ),
            _ => {
                let language = if let Cause::Program(language) = cause {
                    Some(language.name())
                } else {
                    None
                };
                Some(Hit::new(
                    &not_checked::RULE,
                    gaps::of(*cause)?.draft(*span, detail.as_deref().or(language)),
                ))
            }
        }
    }
}
