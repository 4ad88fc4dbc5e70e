//! Checks the values of a release against the `values.schema.json` of each chart that is switched
//! on, since Helm refuses a release that breaks one.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::layer::Layer;
use super::refusal::{Refusal, SchemaReport};
use super::release::{Release, ReleaseBasis, RenderedRelease};
use super::template::{Data, Heap, Value};
use super::values;
use super::values_schema::{ChartValue, Content, SchemaError, SchemaGap, Violation, validate};
use crate::load::Store;
use crate::source::{FileId, Span};
use crate::yaml::{Step, is_placeholder, path_text};

/// The most violations that are reported for one release.
const MOST_VIOLATIONS: usize = 100;

/// The values of one chart that has a schema.
struct ChartValues<'a> {
    chart: &'a Chart,
    /// The keys that lead to them from the top of the release's values.
    path: Vec<Step>,
    values: ChartValue,
}

/// How to read the values of a release.
#[derive(Clone, Copy)]
struct Reading {
    helm: HelmVersion,
    /// Some layer of values may be missing, which would fill in what is absent or left blank.
    may_lack_layer: bool,
}

const AS_GIVEN: Reading = Reading {
    helm: HelmVersion::Four,
    may_lack_layer: false,
};

/// Checks the release the first time that it is asked for.
pub fn schema_report<'a>(store: &Store, rendered: &'a RenderedRelease) -> &'a SchemaReport {
    rendered.schema_report.get_or_init(|| {
        // A made-up release shows only a template's own faults.
        let is_explored = matches!(rendered.release.basis, ReleaseBasis::Explored { .. });
        if is_explored || rendered.report.is_unread {
            return SchemaReport::default();
        }
        check(store, &rendered.release)
    })
}

/// Gives a reason if the change from one release's values to the other's may break a schema.
pub fn newly_breaks_schema(
    (store, release): (&Store, &Release),
    (later_store, later): (&Store, &Release),
) -> Option<&'static str> {
    let before = values_with_schemas(store, release, AS_GIVEN);
    let after = values_with_schemas(later_store, later, AS_GIVEN);
    for (old, new) in before.iter().zip(&after) {
        if old.values == new.values {
            continue;
        }
        let unreadable = "values.schema.json may limit the value, and cannot be read";
        let Some(Ok(schema)) = old.chart.schema(store) else {
            return Some(unreadable);
        };
        let known: FxHashSet<_> = validate(schema, &old.values)
            .violations
            .iter()
            .map(identity)
            .collect();
        let found = validate(schema, &new.values);
        if found
            .violations
            .iter()
            .any(|violation| !known.contains(&identity(violation)))
        {
            return Some("it would break values.schema.json");
        }
        if found.gap.is_some() {
            return Some(unreadable);
        }
    }
    None
}

fn identity(violation: &Violation) -> (String, Span) {
    (path_text(&violation.path), violation.keyword)
}

fn check(store: &Store, release: &Release) -> SchemaReport {
    let mut report = SchemaReport::default();
    let mut violations = violations_of(store, release, AS_GIVEN, &mut report);
    if violations.is_empty() {
        return report;
    }
    let found_with = |reading| -> FxHashSet<_> {
        let found = violations_of(store, release, reading, &mut SchemaReport::default());
        found.iter().map(identity).collect()
    };
    let in_helm3 = found_with(Reading {
        helm: HelmVersion::Three,
        ..AS_GIVEN
    });
    // The two may differ in how a null breaks the schema, and still both refuse the value.
    let paths_in_helm3: FxHashSet<_> = in_helm3.into_iter().map(|(path, _)| path).collect();
    violations.retain(|violation| paths_in_helm3.contains(&path_text(&violation.path)));
    let is_guess = matches!(release.basis, ReleaseBasis::Guessed { .. });
    let in_any_case = is_guess.then(|| {
        found_with(Reading {
            may_lack_layer: true,
            ..AS_GIVEN
        })
    });
    let is_certain = |violation: &Violation| {
        in_any_case
            .as_ref()
            .is_none_or(|found| found.contains(&identity(violation)))
    };
    // Each value gets one finding, and a certain one goes first.
    violations.sort_by_cached_key(|violation| !is_certain(violation));
    let mut seen = FxHashSet::default();
    violations.retain(|violation| seen.insert(path_text(&violation.path)));
    for violation in violations.iter().take(MOST_VIOLATIONS) {
        report
            .refusals
            .push(describe(store, release, violation, is_certain(violation)));
    }
    report
}

/// Gives the violations with their paths from the top, and adds all else to the report.
fn violations_of(
    store: &Store,
    release: &Release,
    reading: Reading,
    report: &mut SchemaReport,
) -> Vec<Violation> {
    let mut violations = Vec::new();
    for own in values_with_schemas(store, release, reading) {
        let schema = match own.chart.schema(store) {
            Some(Ok(schema)) => schema,
            Some(Err(error)) => {
                add_schema_error(error, report);
                continue;
            }
            None => continue,
        };
        let found = validate(schema, &own.values);
        match found.gap {
            Some(SchemaGap::Remote(reference)) => report.remote_references.push(reference),
            Some(SchemaGap::PastBound(start)) => report.past_bound.push(start),
            None => {}
        }
        for mut violation in found.violations {
            violation.path.splice(0..0, own.path.iter().cloned());
            violations.push(violation);
        }
    }
    violations
}

fn add_schema_error(error: &SchemaError, report: &mut SchemaReport) {
    match error {
        SchemaError::Refused(span, why) => {
            let why = format!("its values schema is broken, as {why}");
            report
                .refusals
                .push(Refusal::new(*span, why, "correct the schema"));
        }
        SchemaError::Remote(span) => report.remote_references.push(*span),
        SchemaError::PastBound(span) => report.past_bound.push(*span),
    }
}

fn describe(store: &Store, release: &Release, violation: &Violation, is_certain: bool) -> Refusal {
    let subject = match &violation.path[..] {
        [] => "the map of all values".into(),
        path => format!("`{}`", path_text(path)),
    };
    let help = match &violation.meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if !is_certain => {
            "set it here, or give the release's values with --helm-values".into()
        }
        None if violation.is_absence => "set it in the values of the release".into(),
        None => "correct the value, or the schema if the value is meant".into(),
    };
    let refuses = if is_certain {
        "refuses"
    } else {
        "would refuse"
    };
    Refusal {
        span: place_of(store, release, violation),
        message: format!(
            "Helm {refuses} the release, since by values.schema.json {subject} {}",
            violation.problem
        ),
        help,
        keyword: Some(violation.keyword),
        may_lack_values: !is_certain,
    }
}

/// Chooses the text to change. What a declared release lacks belongs among its own values, and not
/// among the chart's defaults.
fn place_of(store: &Store, release: &Release, violation: &Violation) -> Span {
    let start_of = |layer: &Layer| match layer {
        Layer::Set(_, value) => Some(value.span),
        _ => layer.maps(store).first().map(|map| map.head()),
    };
    let is_declared = matches!(release.basis, ReleaseBasis::Declared);
    let given = release
        .layers
        .iter()
        .rev()
        .find_map(start_of)
        .filter(|span| is_declared && !span.is_nowhere());
    let span = violation.span;
    if span.is_nowhere() {
        let defaults = release.chart.values.map(|file| Span::new(file, 0..0));
        return given.or(defaults).unwrap_or(violation.keyword);
    }
    match given {
        Some(given) if violation.is_absence && defaults_files(release).contains(&span.file) => {
            given
        }
        _ => span,
    }
}

fn defaults_files(release: &Release) -> Vec<FileId> {
    release
        .chart
        .tree()
        .iter()
        .filter_map(|chart| chart.values)
        .collect()
}

/// Gives the values of each chart that is certainly switched on and has a schema.
fn values_with_schemas<'a>(
    store: &Store,
    release: &'a Release,
    reading: Reading,
) -> Vec<ChartValues<'a>> {
    let mut charts = release.chart.tree();
    if release.skips_schema_validation {
        return Vec::new();
    }
    charts.retain(|chart| chart.schema(store).is_some());
    if charts.is_empty() {
        return Vec::new();
    }
    let heap = Heap::default();
    // A release whose values cannot be merged renders nothing, and has a finding for that.
    let Ok(resolved) = values::resolve(&heap, store, release, reading.helm) else {
        return Vec::new();
    };
    let converter = Converter {
        may_lack_layer: reading.may_lack_layer,
        defaults_files: defaults_files(release),
    };
    let mut found = Vec::new();
    let mut pending = vec![(&resolved.root, resolved.values, Vec::<Step>::new())];
    while let Some((instance, values, path)) = pending.pop() {
        for subchart in instance
            .subcharts
            .iter()
            .filter(|subchart| !subchart.is_uncertain)
        {
            if let Some(own) = values.as_map().and_then(|map| map.get(subchart.name)) {
                let path = [&path[..], &[Step::Key(subchart.name.into())]].concat();
                pending.push((subchart, own, path));
            }
        }
        if let Some(chart) = charts
            .iter()
            .find(|chart| std::ptr::eq(**chart, instance.chart))
        {
            let values = converter.convert(values, Some(instance));
            found.push(ChartValues {
                chart,
                path,
                values,
            });
        }
    }
    found
}

struct Converter {
    may_lack_layer: bool,
    defaults_files: Vec<FileId>,
}

impl Converter {
    /// `instance` is the chart whose values these are, if they are those of a whole chart.
    fn convert(&self, value: Value, instance: Option<&Instance>) -> ChartValue {
        let mut is_open = false;
        let content = match value.data {
            _ if value.is_unknown() => Content::Unknown,
            Data::Nil => Content::Null,
            Data::Bool(truth) => Content::Bool(truth),
            Data::Int(number, _) => Content::Number(number as f64),
            Data::Float(number) => Content::Number(number),
            Data::Text(text) if !is_placeholder(text.str) => Content::Text(text.str.into()),
            Data::List(items) => {
                Content::List(items.iter().map(|item| self.convert(*item, None)).collect())
            }
            Data::Map(map) => {
                is_open = map.is_open.get() || self.may_lack_layer;
                let mut entries = BTreeMap::new();
                for (key, inner) in map.entries() {
                    let subchart = instance.and_then(|instance| instance.subchart(key));
                    let entry = self.convert(inner, subchart);
                    if is_placeholder(key)
                        || subchart.is_some_and(|subchart| subchart.is_uncertain)
                        || (map.is_open.get() && may_be_deleted(&entry))
                    {
                        is_open = true;
                    } else {
                        entries.insert(key.to_string(), entry);
                    }
                }
                Content::Map(entries)
            }
            _ => Content::Unknown,
        };
        let mut converted = ChartValue {
            content,
            span: value.origin.map_or(Span::NOWHERE, |origin| origin.value),
            key_span: value.origin.map_or(Span::NOWHERE, |origin| origin.key),
            is_open,
        };
        // A default such as `host: ""` only holds the place of a value that users are to give.
        if self.may_lack_layer
            && converted.is_blank()
            && self.defaults_files.contains(&converted.span.file)
        {
            if converted.content == Content::Text(String::new())
                || converted.content == Content::Null
            {
                converted.content = Content::Unknown;
            } else {
                converted.is_open = true;
            }
        }
        converted
    }
}

/// Tells whether an entry may be gone in the end, where values that vpalint cannot see are merged
/// with those in sight.
fn may_be_deleted(entry: &ChartValue) -> bool {
    matches!(entry.content, Content::Unknown | Content::Null) || (entry.is_open && entry.is_blank())
}
