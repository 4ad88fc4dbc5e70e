//! Sets up what Helm gives to the templates of a release, and runs them one at a time.
//!
//! That is the named helpers and the built-in objects, such as `.Values`, `.Release` and `.Chart`.

use std::cmp::Reverse;

use super::builtins::{capabilities, chart_object, release_object};
use super::capabilities::api_versions;
use super::chart::{Chart, Dependency, Template};
use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::release::{Release, ReleaseBasis};
use super::template::{
    ChartFile, Definition, Executor, FunctionSet, Heap, Host, Map, Object, Outcome, Text, Value,
    from_node,
};
use super::values::Resolved;
use crate::load::Store;
use crate::yaml::Node;

/// Answers what templates ask about their release, such as the content of a chart's file.
#[derive(Default)]
pub struct ReleaseHost<'a> {
    store: Option<&'a Store>,
    charts: Vec<&'a Chart>,
    api_versions: Vec<&'a str>,
    is_exploring: bool,
}

/// One template at one place in the tree of subcharts.
pub struct TemplateJob<'a> {
    pub template: &'a Template,
    pub instance: &'a Instance<'a>,
    /// The name that Helm gives the template, such as `web/charts/db/templates/hpa.yaml`.
    pub name: &'a str,
    context: &'a Map<'a>,
}

pub struct Engine<'a> {
    heap: &'a Heap,
    store: &'a Store,
    helm: HelmVersion,
    pub executor: Executor<'a>,
    /// The templates of all charts, in the order in which Helm runs them.
    pub jobs: Vec<TemplateJob<'a>>,
}

impl<'a> Host<'a> for ReleaseHost<'a> {
    fn store(&self) -> &'a Store {
        self.store.expect("a host is made with a store")
    }

    fn file(&self, chart: usize, name: &str) -> ChartFile {
        self.charts[chart].files.get(self.store(), name)
    }

    fn file_names(&self, chart: usize) -> &'a [String] {
        self.charts[chart].files.names(self.store())
    }

    fn api_versions(&self) -> &[&'a str] {
        &self.api_versions
    }

    fn may_lack_templates(&self) -> bool {
        let Some(top) = self.charts.first() else {
            return false;
        };
        *top.traits.may_lack_templates.get_or_init(|| {
            self.charts
                .iter()
                .any(|chart| is_incomplete(self.store(), chart))
        })
    }

    fn is_exploring(&self) -> bool {
        self.is_exploring
    }

    fn shortened<'s>(&'s self) -> Option<&'s dyn Host<'s>> {
        Some(self)
    }
}

impl<'a> ReleaseHost<'a> {
    pub fn new(store: &'a Store, release: &'a Release) -> Self {
        ReleaseHost {
            store: Some(store),
            charts: release.chart.tree(),
            api_versions: api_versions(release),
            is_exploring: matches!(release.basis, ReleaseBasis::Explored { .. }),
        }
    }
}

/// Tells whether a part of the chart that may define helpers is missing or does not parse.
fn is_incomplete(store: &Store, chart: &Chart) -> bool {
    let is_missing = |dependency: &Dependency| dependency.chart.is_none();
    let has_lost_helpers = |template: &Template| {
        template.text(store).contains("define") && template.parsed(store).is_err()
    };
    !chart.faults.is_empty()
        || chart.dependencies.iter().any(is_missing)
        || chart.templates.iter().any(has_lost_helpers)
}

impl<'a> Engine<'a> {
    pub fn new(
        heap: &'a Heap,
        host: &'a ReleaseHost<'a>,
        release: &'a Release,
        resolved: &'a Resolved<'a>,
    ) -> Outcome<Self> {
        let mut engine = Engine {
            heap,
            store: host.store(),
            helm: resolved.helm,
            executor: Executor::new(heap, host),
            jobs: Vec::new(),
        };
        let shared = [
            ("Release", release_object(heap, release)?),
            ("Capabilities", capabilities(heap, release, resolved.helm)?),
        ];
        let root = &resolved.root;
        engine.add_jobs(host, root, root.name, resolved.values, &shared)?;
        // Of two versions of one subchart, the later one's template takes the name.
        engine.jobs.reverse();
        // A helper of the parent replaces a subchart's, since it is parsed later.
        engine
            .jobs
            .sort_by_cached_key(|job| Reverse((job.name.matches('/').count(), job.name)));
        engine.jobs.dedup_by_key(|job| job.name);
        for job in &engine.jobs {
            let file = job.template.file;
            let text = job.template.text(engine.store);
            let Ok(parsed) = job.template.parsed(engine.store) else {
                continue;
            };
            let definitions = &mut engine.executor.definitions;
            definitions.insert(
                job.name,
                Definition::in_file(heap, &parsed.body, file, text),
            );
            for helper in &parsed.definitions {
                if !(helper.body.is_blank() && definitions.contains_key(helper.name.as_str())) {
                    definitions.insert(
                        &helper.name,
                        Definition::in_file(heap, &helper.body, file, text),
                    );
                }
            }
        }
        Ok(engine)
    }

    /// Adds a job for each template of the chart and its subcharts. Gives the chart's context (the
    /// `.` of its templates), which its parent lists under `.Subcharts`.
    fn add_jobs(
        &mut self,
        host: &ReleaseHost<'a>,
        instance: &'a Instance<'a>,
        path: &str,
        values: Value<'a>,
        shared: &[(&'a str, Value<'a>)],
    ) -> Outcome<Value<'a>> {
        let heap = self.heap;
        let chart = instance.chart;
        let subcharts = Map::new(heap)?;
        subcharts.is_open.set(!instance.missing.is_empty());
        for subchart in &instance.subcharts {
            let own = values
                .as_map()
                .and_then(|map| map.get(subchart.name))
                .unwrap_or_default();
            let subchart_path = format!("{path}/charts/{}", subchart.name);
            let context = self.add_jobs(host, subchart, &subchart_path, own, shared)?;
            subcharts.set(heap, subchart.name, context)?;
        }
        let number = host
            .charts
            .iter()
            .position(|listed| std::ptr::eq(*listed, chart))
            .unwrap_or(0);
        let no_files = (!chart.files.has_any(self.store)).then_some(&[][..]);
        let own = [
            (
                "Chart",
                chart_object(heap, instance, !path.contains('/'), self.helm)?,
            ),
            ("Files", Object::Files(number, no_files).into()),
            ("Subcharts", subcharts.into()),
            ("Values", values.into_helm_values(heap)),
        ];
        let context = Map::of(heap, own.into_iter().chain(shared.iter().copied()))?;
        for template in chart
            .templates
            .iter()
            .filter(|template| template.is_partial() || !chart.is_library())
        {
            self.jobs.push(TemplateJob {
                template,
                instance,
                name: heap.str(&format!("{path}/{}", template.name))?,
                context,
            });
        }
        Ok(context.into())
    }

    /// Runs the job at `index`. Gives `None` if its template does not parse.
    pub fn run(&mut self, index: usize) -> Option<Outcome<Text<'a>>> {
        let TemplateJob {
            template,
            name,
            context,
            ..
        } = self.jobs[index];
        let parsed = template.parsed(self.store).as_ref().ok()?;
        let base = &name[..name.len() - template.name.len() + "templates".len()];
        let definition = Definition::in_file(
            self.heap,
            &parsed.body,
            template.file,
            template.text(self.store),
        );
        self.heap.start_template();
        let described = Map::of(
            self.heap,
            [("Name", name.into()), ("BasePath", base.into())],
        );
        Some(
            described
                .and_then(|described| context.set(self.heap, "Template", described.into()))
                .and_then(|()| {
                    let dot = Value::from(context).into_helm_values(self.heap);
                    self.executor.render(definition, dot)
                }),
        )
    }
}

/// Renders one string of an Argo CD ApplicationSet that has `goTemplate` on. Gives `None` if that
/// fails. With `is_open`, a parameter that is not given counts as unknown.
pub fn expand_template(
    store: &Store,
    template: &Node,
    parameters: &Node,
    is_open: bool,
) -> Option<String> {
    let heap = Heap::default();
    let text = template.text()?;
    let functions = FunctionSet::argo_cd();
    let parsed = functions.parse(text).ok()?;
    let host = ReleaseHost {
        store: Some(store),
        ..ReleaseHost::default()
    };
    let dot = from_node(&heap, parameters, &|_| true).ok()?;
    dot.as_map()?.is_open.set(is_open);
    let mut executor = Executor::new(&heap, &host);
    executor.functions = functions;
    let output = executor
        .render(Definition::in_string(&parsed.body, text), dot)
        .ok()?;
    if output.has_unknown && !output.str.contains(super::template::UNKNOWN_MARK) {
        return None;
    }
    Some(output.str.into())
}
