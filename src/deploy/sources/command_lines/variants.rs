//! Finds the releases that one command can stand for, by reading its script several times.
//!
//! The first reading assumes nothing. If an argument then depends on a branch, or a path holds a
//! variable that nothing sets, the script is read again for each answer and each file that fits.
//! A value is thus the same throughout a reading, in its conditions as well as in its paths.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::helm_command::Argument;
use super::invocation::Invocation;
use super::longer_patterns::without_longer_patterns;
use super::places::TOP;
use super::shell::{Context, Shell};
use super::unknowns::{Answer, Assumptions, Unknowns};
use crate::deploy::sources::traced_text::TracedText;
use crate::render::Unrendered;
use crate::render::helm::marks_in;
use crate::source::{FileId, Span, paths};

/// What a reading costs in steps, besides its statements.
const STEPS_PER_READING: usize = 200;
/// The most questions that are answered for one release.
const MOST_QUESTIONS: usize = 48;

/// Runs the scripts of one job, or of one file.
pub type Job<'j, 'a> = &'j dyn Fn(&mut Shell<'a>);

pub struct Variant {
    pub invocation: Invocation,
    /// The values that tell it from the other variants of its command.
    pub labels: Vec<String>,
}

/// What the jobs of one file do.
#[derive(Default)]
pub struct Found {
    pub variants: Vec<Variant>,
    /// The calls that were read without the program around them.
    pub guesses: Vec<Variant>,
    pub repositories: Vec<(String, String)>,
    pub unread: Vec<Unrendered>,
    /// The other files that were read as a part of this one.
    pub sources: FxHashSet<FileId>,
    seen: FxHashSet<(Span, Vec<String>)>,
}

impl Found {
    /// Adds each release of a job. `labels` tell the job from the other entries of its matrix.
    pub fn add_job<'a>(&mut self, context: &'a Context<'a>, labels: &[String], job: Job<'_, 'a>) {
        let mut search = Search {
            context,
            job,
            labels,
            readings: FxHashMap::default(),
            settled: FxHashMap::default(),
            found: self,
        };
        let first = search.reading(&Assumptions::new());
        for invocation in &first.invocations {
            let question = first_question(&first.unknowns, invocation);
            // A command that only the stage decides on, and that no stage reaches, never runs.
            let needs_stage = question.is_some() && question == invocation.open_stage.as_deref();
            if !search.refine(&Assumptions::new(), invocation, false) && !needs_stage {
                search.add(&first, invocation);
            }
        }
    }
}

struct Reading {
    invocations: Vec<Invocation>,
    unknowns: Unknowns,
}

struct Search<'s, 'a> {
    context: &'a Context<'a>,
    job: Job<'s, 'a>,
    labels: &'s [String],
    readings: FxHashMap<Assumptions, Rc<Reading>>,
    /// The result of `refine` for a command, which the rounds of a loop share.
    settled: FxHashMap<(Assumptions, Span, Vec<Span>), bool>,
    found: &'s mut Found,
}

impl Search<'_, '_> {
    fn reading(&mut self, assumptions: &Assumptions) -> Rc<Reading> {
        if let Some(reading) = self.readings.get(assumptions) {
            return reading.clone();
        }
        let mut shell = Shell::new(self.context, assumptions.clone());
        if self.context.spend(STEPS_PER_READING) {
            (self.job)(&mut shell);
        }
        self.found.repositories.extend(shell.repositories);
        self.found.unread.extend(shell.unread);
        self.found.sources.extend(shell.sources);
        let reading = Rc::new(Reading {
            invocations: shell.invocations,
            unknowns: shell.unknowns,
        });
        self.readings.insert(assumptions.clone(), reading.clone());
        reading
    }

    /// Adds the variants of a command under `assumptions`, and tells whether it has any.
    ///
    /// Options are switched on one at a time, since two of them may never be meant to go together.
    /// `has_option` says that one is on already.
    fn refine(
        &mut self,
        assumptions: &Assumptions,
        command: &Invocation,
        has_option: bool,
    ) -> bool {
        let key = (assumptions.clone(), command.span, command.callers.clone());
        if let Some(&is_reached) = self.settled.get(&key) {
            return is_reached;
        }
        self.settled.insert(key.clone(), true);
        let reading = self.reading(assumptions);
        let mut is_reached = false;
        let is_same = |other: &&Invocation| other.span == key.1 && other.callers == key.2;
        for invocation in reading.invocations.iter().filter(is_same) {
            let (fits, is_complete) = self.fitting_values(&reading.unknowns, invocation);
            let question = first_question(&reading.unknowns, invocation);
            let mut refinements: Vec<(Assumptions, bool)> = Vec::new();
            for fit in fits {
                let fit = without_other_defaults(&reading.unknowns, invocation, fit);
                refinements.push((fit, has_option));
            }
            if let Some(question) = question.filter(|_| is_complete) {
                let answers = reading.unknowns.answers(question);
                let is_option = answers.len() == 2;
                for (index, answer) in answers.into_iter().enumerate() {
                    let switches_on = is_option && index > 0;
                    if !(switches_on && has_option) {
                        let mut assumed = Assumptions::from([(question.into(), answer)]);
                        if reading.unknowns.is_stage(question) {
                            assumed =
                                without_other_defaults(&reading.unknowns, invocation, assumed);
                        }
                        refinements.push((assumed, has_option || switches_on));
                    }
                }
            }
            let mut has_variant = false;
            for (added, has_option) in refinements {
                let mut further = assumptions.clone();
                further.extend(added);
                if further.len() <= MOST_QUESTIONS && further != *assumptions {
                    has_variant |= self.refine(&further, invocation, has_option);
                }
            }
            if is_complete && question.is_none() {
                self.add(&reading, invocation);
                has_variant = true;
            }
            is_reached |= has_variant;
        }
        self.settled.insert(key, is_reached);
        is_reached
    }

    fn add(&mut self, reading: &Reading, invocation: &Invocation) {
        let mut texts = invocation.command.essentials();
        for text in invocation.written.values().chain([&invocation.directory]) {
            texts.push(text.as_str().into());
        }
        if self.found.seen.insert((invocation.span, texts)) {
            let assumed = reading.unknowns.assumed_values();
            let assumed = assumed.filter(|value| !value.starts_with(TOP) && *value != ".");
            let mut labels = self.labels.to_vec();
            labels.extend(assumed.map(String::from));
            let invocation = invocation.clone();
            self.found.variants.push(Variant { invocation, labels });
        }
    }

    /// Gives the values for the variables of a path, one set for each file that fits. Also tells
    /// whether the command counts as it stands. It does if no file fits, or if the variables have
    /// defaults.
    fn fitting_values(
        &self,
        unknowns: &Unknowns,
        invocation: &Invocation,
    ) -> (Vec<Assumptions>, bool) {
        let command = &invocation.command;
        let chart = command
            .chart
            .as_ref()
            .filter(|_| command.repository.is_none());
        let has_assumed_chart = chart.is_some_and(|chart| unknowns.holds_assumed(&chart.text));
        // Unless they share a variable, nothing says which values go with which chart.
        let may_fit = |file: &&Argument| {
            !invocation
                .written
                .contains_key(&invocation.absolute(file.as_str()))
                && (!has_assumed_chart || unknowns.holds_assumed(&file.text))
        };
        let files = command.values_files.iter().filter(may_fit);
        let paths = chart.map(|chart| (chart, true)).into_iter();
        for (argument, is_chart) in paths.chain(files.map(|file| (file, false))) {
            let directory = &invocation.directory;
            if unknowns
                .cause_of(&argument.text)
                .or(unknowns.cause_of(directory))
                .is_some()
            {
                break;
            }
            let is_known = marks_in(&invocation.absolute(argument.as_str()))
                .next()
                .is_none();
            // Another chart in the place of a default one would get values that are not its own.
            if is_known && is_chart {
                continue;
            }
            let fits = self.fits(unknowns, invocation, argument, is_chart);
            if !fits.is_empty() {
                return (fits, is_known);
            }
        }
        (Vec::new(), true)
    }

    fn fits(
        &self,
        unknowns: &Unknowns,
        invocation: &Invocation,
        argument: &Argument,
        is_chart: bool,
    ) -> Vec<Assumptions> {
        let places = &self.context.places;
        let written = unknowns.without_defaults(&argument.text);
        let pattern = invocation.absolute(&written);
        let first_mark = marks_in(&written).next();
        let last_name = written.rsplit('/').next().unwrap_or_default();
        let is_any_name = marks_in(last_name).next() == Some(0..last_name.len());
        let is_any_path = is_any_name && (!is_chart || last_name == written);
        if marks_in(&pattern).next().is_none() || !self.context.spend(50) {
            return Vec::new();
        }
        if is_any_path {
            return self.beside_default(unknowns, invocation, argument, last_name);
        }
        let is_wanted = |path: &Path| {
            if is_chart {
                return places.has(&path.join("Chart.yaml"));
            }
            places.holds_values(path)
        };
        // A variable at the start may stand for the whole way to the repository.
        if let Some(mark) = first_mark.filter(|mark| mark.start == 0)
            && let Some(rest) = written[mark.end..].strip_prefix('/')
            && (is_chart || rest.contains('/'))
            && argument.text.known().is_none()
        {
            for start in &places.starts {
                let root = places.text_of(start, argument.span);
                if !places
                    .fits(&format!("{}/{rest}", root.as_str()), is_wanted)
                    .is_empty()
                {
                    let answer = Answer::Is(root.as_str().into());
                    return vec![Assumptions::from([(written[mark].into(), answer)])];
                }
            }
        }
        let assumed = |(mark, value)| (mark, Answer::Is(value));
        let mut fits = places.fits(&pattern, is_wanted);
        fits.retain(|fit| {
            let mut values = fit.values.iter();
            values.all(|(variable, value)| unknowns.may_have(variable, value))
        });
        let script = &self.context.store.file(invocation.span.file).source.text;
        without_longer_patterns(fits, &written, script)
            .into_iter()
            .map(|fit| fit.values.into_iter().map(assumed).collect())
            .collect()
    }

    /// Gives the other values for a `variable` that names a whole file. If its default is one of
    /// the chart's own, such as `values-dev.yaml`, the others are meant to take its place.
    fn beside_default(
        &self,
        unknowns: &Unknowns,
        invocation: &Invocation,
        argument: &Argument,
        variable: &str,
    ) -> Vec<Assumptions> {
        let places = &self.context.places;
        let (Some(default), Some(chart)) =
            (unknowns.default_of(variable), &invocation.command.chart)
        else {
            return Vec::new();
        };
        let stem = format!("{}/values", invocation.absolute(chart.as_str()));
        if !invocation.absolute(argument.as_str()).starts_with(&stem) {
            return Vec::new();
        }
        let folder = &default[..default.rfind('/').map_or(0, |slash| slash + 1)];
        let mut others = Vec::new();
        for fit in places.fits(&format!("{stem}{variable}.yaml"), |path| {
            places.holds_values(path)
        }) {
            let name = String::from_utf8_lossy(paths::name_of(&fit.path));
            let answer = Answer::Is(format!("{folder}{name}"));
            others.push(Assumptions::from([(variable.into(), answer)]));
        }
        others
    }
}

/// Gives the first question on which the command depends.
fn first_question<'u>(unknowns: &'u Unknowns, invocation: &'u Invocation) -> Option<&'u str> {
    let arguments = invocation.arguments.iter().map(|argument| &argument.text);
    let texts = [&invocation.directory].into_iter().chain(arguments);
    let mut texts = texts.chain(invocation.written.values());
    let cause = texts.find_map(|text: &TracedText| unknowns.cause_of(text));
    cause.or(invocation.open_stage.as_deref())
}

/// A script's defaults belong together, such as the stage `dev` and the namespace `shop-dev`. Whoever
/// names another stage may name another namespace and other settings too, so those become unknown.
fn without_other_defaults(
    unknowns: &Unknowns,
    invocation: &Invocation,
    mut fit: Assumptions,
) -> Assumptions {
    if !unknowns.leaves_default(&fit) {
        return fit;
    }
    let command = &invocation.command;
    let paths = command.chart.iter().chain(&command.values_files);
    let in_paths: FxHashSet<_> = paths
        .flat_map(|path| unknowns.defaults_in(&path.text))
        .collect();
    let settings = command.settings.iter().map(|(_, setting)| setting);
    for argument in settings.chain(&command.namespace) {
        for variable in unknowns.defaults_in(&argument.text) {
            if !in_paths.contains(variable) {
                fit.entry(variable.clone()).or_insert(Answer::Other);
            }
        }
    }
    fit
}
