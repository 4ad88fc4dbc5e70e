//! Decides how to report each piece of input that could not be read. The answer is an error, a
//! `not-checked` finding, or nothing if the piece has nothing to do with autoscalers.
//!
//! This runs after the rules. Where a rule has already reported the same text, nothing is added.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fetchable::with_fetch_remedy;
use super::gaps;
use super::relevance::{Relevance, values_of};
use crate::check::hits::Hit;
use crate::check::setup::{Context, Selection};
use crate::deploy::{Unit, UnitKind, Workspace};
use crate::finding::{Refuser, Severity};
use crate::load::{Store, templated_autoscalers};
use crate::model::{Kind, Object, Target};
use crate::render::helm::ReleaseBasis;
use crate::render::kustomize::names_autoscaler;
use crate::render::{Cause, Unrendered};
use crate::rules::chart::chart_render_failed;
use crate::rules::input::{input_limit, kustomize_broken, not_checked, yaml_syntax};
use crate::rules::{Draft, Rule};
use crate::source::{FileId, Span, is_kustomization, paths};
use crate::yaml::ParseProblem;

/// Gives the hits for all that could not be read in the workspace. `reported` holds the span of
/// each error and warning so far.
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
        if let Some(hit) = answers.hit(None, unrendered) {
            hits.push((None, hit));
        }
    }
    // A unit that was rendered only as context may be broken too, and so hide an autoscaler's
    // workload.
    for unit in workspace.units.iter().filter(|unit| unit.is_rendered()) {
        let hidden_layers = unit
            .releases()
            .iter()
            .flat_map(|rendered| rendered.release.hidden_layers());
        for unrendered in unit.unrendered().iter().chain(hidden_layers) {
            if !reported.contains(&unrendered.span) {
                for hit in answers.hits_in(unit, unrendered) {
                    hits.push((Some(unit), hit));
                }
            }
        }
    }
    hits
}

/// Gives a `not-checked` hit to each named object that may have a neighbour in a broken file.
///
/// A run on named files does not show the errors of other files, so the named object itself has to
/// say that it was not compared with that neighbour.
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
        if let Some(unit) = unit {
            by_unit.insert(unit.position, span);
        }
        for name in values_of(&store.file(span.file).source.text, "name") {
            by_name.insert(name, span);
        }
    }
    for &unit in &selection.units {
        let is_named =
            |object: &&Object| selection.reports(None, [object.origin().file].into_iter());
        for object in unit.objects().iter().filter(is_named) {
            let workload = match Target::of(object) {
                Some(target) => target.name,
                None if object.kind == Kind::Workload => object.name(),
                None => continue,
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

/// Finds the templates from which some release has rendered an object of a known kind.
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
            if !self.is_reported(unit, unrendered) {
                return Vec::new();
            }
            return Vec::from_iter(self.hit(Some(unit), unrendered));
        }
        let hit_at = |span| {
            self.hit(
                Some(unit),
                &Unrendered {
                    span,
                    ..unrendered.clone()
                },
            )
        };
        declared.into_iter().filter_map(hit_at).collect()
    }

    /// Tells whether the unrendered part is worth reporting, which it is if it may hold or change a
    /// validated object.
    fn is_reported(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let relevance = &self.relevance;
        let file = self.store.file(unrendered.span.file);
        match unrendered.cause {
            // When a whole kustomization or chart is past a limit, nothing is known of what it
            // holds.
            Cause::PastLimit if file.parsed().errors.is_empty() => true,
            Cause::Malformed
            | Cause::MalformedTemplate
            | Cause::HelmfileRefuses
            | Cause::Unreadable
            | Cause::PastLimit => relevance.broken_text_matters(unit, unrendered),
            Cause::Remote | Cause::Plugin | Cause::Submodule if unrendered.is_change => {
                relevance.change_matters(unit)
            }
            Cause::Remote
            | Cause::RemoteChart
            | Cause::Dependency
            | Cause::OnlyPinned
            | Cause::OtherRepository
            | Cause::NotGiven
            | Cause::Outside
            | Cause::Submodule
            | Cause::Program(_)
            | Cause::OtherInstaller
            | Cause::Embedded
            | Cause::Plugin
            | Cause::PastBound => true,
            Cause::UnknownSubchart => {
                relevance.change_matters(unit) && !unit.lacks_values_or_dependency()
            }
            Cause::Missing
            | Cause::Placeholder
            | Cause::HiddenValues
            | Cause::HelmfileUnknown
            | Cause::HelmfileStops => relevance.change_matters(unit),
            // A file that git ignores is usually a Secret.
            Cause::Ignored => {
                (unrendered.is_change && relevance.change_matters(unit))
                    || names_autoscaler(self.store.text(unrendered.span))
            }
            Cause::Encrypted => {
                let name = String::from_utf8_lossy(paths::name_of(&file.source.path));
                (unrendered.is_change && relevance.change_matters(unit)) || names_autoscaler(&name)
            }
            Cause::Template => relevance.template_matters(unit, unrendered),
            Cause::UnknownAutoscaler => self.is_left_unknown(unit, unrendered),
            Cause::UnknownWorkload
                if unrendered.detail.is_some() && relevance.has_autoscaler(unit) =>
            {
                self.is_left_unknown(unit, unrendered)
            }
            Cause::UnknownWorkload | Cause::UnknownOther => {
                relevance.validates_every_kind() && self.is_left_unknown(unit, unrendered)
            }
            // If a build error explains why the change was not applied, that error is the answer.
            Cause::Unapplied => {
                let is_in_doubt = unit
                    .objects()
                    .iter()
                    .any(|object| object.uncertain && object.kind.is_validated());
                is_in_doubt && unit.build_errors().is_empty() && unit.unrendered().len() == 1
            }
            // `kustomize-broken` reports a cycle, and the other causes hold no autoscaler
            // themselves.
            Cause::Cycle | Cause::DataPlugin | Cause::BesideChart | Cause::InstallsChart => false,
        }
    }

    /// Tells whether a template's output goes unchecked with no other finding to say why.
    fn is_left_unknown(&self, unit: &Unit, unrendered: &Unrendered) -> bool {
        let template = unrendered.span.file;
        let releases = || unit.releases().iter().map(|rendered| &rendered.release);
        // One guessed release may lack a layer of values that another guess has.
        let is_guess = releases().any(|release| !matches!(release.basis, ReleaseBasis::Declared));
        let is_rendered = self.rendered_templates.contains(&template)
            && (is_guess
                || unit
                    .objects()
                    .iter()
                    .any(|object| object.origin().file == template));
        !unit.lacks_values_or_dependency() && !is_rendered
    }

    /// Writes the text of the hit for an unrendered part. Gives `None` for a cause that is no gap
    /// by itself.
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
                        .is_some_and(|error| matches!(error.problem, ParseProblem::Syntax(_)));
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
            Cause::HelmfileRefuses => {
                let draft = Draft::in_text(*span, format!("helmfile stops here: {why}"));
                error(
                    &chart_render_failed::RULE,
                    draft.help("correct it, and try it with `helmfile template`"),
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
            Cause::OnlyPinned => {
                let draft = gaps::of(*cause)?.draft(*span, None).help(format!(
                    "add `{why}` under `releases` in .vpalint.yaml; with placeholders in its \
                     paths, as in \"services/{{name}}/values.yaml\", one entry covers every service"
                ));
                Some(Hit::new(&not_checked::RULE, draft))
            }
            _ => {
                let language = if let Cause::Program(language) = cause {
                    Some(language.name())
                } else {
                    None
                };
                Some(Hit::new(
                    &not_checked::RULE,
                    with_fetch_remedy(gaps::of(*cause)?, unrendered)
                        .draft(*span, detail.as_deref().or(language)),
                ))
            }
        }
    }
}
