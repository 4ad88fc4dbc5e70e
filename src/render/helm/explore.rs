//! Finds the values that switch on an autoscaler's template.

use gotmpl::parse::{Expr, ListNode, Node as Syntax, PipeNode};
use rustc_hash::FxHashSet;

use super::chart::{Chart, Template, declares_autoscaler};
use super::engine::{Engine, ReleaseHost};
use super::layer::Layer;
use super::release::{Basis, Release};
use super::template::{Data, Executor, Heap, Origin, Value};
use super::values;
use crate::load::{Mentions, Store};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Value as Yaml};

/// For one template.
const MOST_TRIES: usize = 48;
const MOST_SWITCHES: usize = 8;
const MOST_LEVELS: usize = 16;

/// Finds a named template.
type BodyOf<'r, 'a> = Box<dyn Fn(&str) -> Option<&'a ListNode> + 'r>;

/// Follows `include` to tell whether a part of a template can write an autoscaler.
pub struct Reach<'r, 'a> {
    body_of: BodyOf<'r, 'a>,
    seen: FxHashSet<&'a str>,
}

impl<'r, 'a> Reach<'r, 'a> {
    pub fn new(executor: &'r Executor<'a>) -> Self {
        Reach {
            body_of: Box::new(|name| executor.definitions.get(name).map(|it| it.body)),
            seen: FxHashSet::default(),
        }
    }

    pub fn has_autoscaler(&mut self, template: &'a Template, store: &Store) -> bool {
        self.seen.clear();
        template.parsed(store).as_ref().map_or_else(
            |_| declares_autoscaler(template.text(store)),
            |it| self.list(&it.body, 0),
        )
    }

    fn list(&mut self, list: &'a ListNode, level: usize) -> bool {
        list.nodes.iter().any(|node| match node {
            Syntax::Text(text) => declares_autoscaler(&text.text),
            Syntax::Action(action) => self.pipeline(&action.pipe, level),
            Syntax::Template(call) => self.helper(&call.name, level),
            Syntax::If(it) | Syntax::With(it) | Syntax::Range(it) => [&it.body]
                .into_iter()
                .chain(&it.else_body)
                .any(|it| self.list(it, level)),
            _ => false,
        })
    }

    fn pipeline(&mut self, pipe: &'a PipeNode, level: usize) -> bool {
        pipe.commands.iter().any(|command| match &command.args[..] {
            [Expr::Identifier(_, function), Expr::String(_, name), ..] if function == "include" => {
                self.helper(name, level)
            }
            arguments => arguments
                .iter()
                .any(|it| matches!(it, Expr::Pipe(_, inner) if self.pipeline(inner, level))),
        })
    }

    fn helper(&mut self, name: &'a str, level: usize) -> bool {
        level < MOST_LEVELS
            && self.seen.insert(name)
            && (self.body_of)(name).is_some_and(|body| self.list(body, level + 1))
    }
}

/// The templates that can write an autoscaler, in the chart and in the subcharts that lie unpacked in it.
pub fn autoscaler_templates(store: &Store, chart: &Chart) -> Vec<FileId> {
    let tree = chart.tree();
    let declares = |it: &&Template| {
        store
            .file(it.file)
            .mentions()
            .contains(Mentions::AUTOSCALER)
            && declares_autoscaler(it.text(store))
    };
    let is_own = |it: &&&Chart| {
        it.files.archive.is_none() && it.files.directory.starts_with(&chart.files.directory)
    };
    let own = tree
        .iter()
        .filter(is_own)
        .flat_map(|it| &it.templates)
        .filter(|it| !it.is_partial() && !it.is_notes());
    let all = || tree.iter().flat_map(|it| &it.templates);
    if !all()
        .filter(|it| it.text(store).contains("define"))
        .any(|it| declares(&it))
    {
        return own.filter(declares).map(|it| it.file).collect();
    }
    let helpers = all()
        .filter_map(|it| it.parsed(store).as_ref().ok())
        .flat_map(|it| &it.definitions);
    let bodies: rustc_hash::FxHashMap<&str, &ListNode> =
        helpers.map(|it| (it.name.as_str(), &it.body)).collect();
    let mut reach = Reach {
        body_of: Box::new(|name| bodies.get(name).copied()),
        seen: FxHashSet::default(),
    };
    own.filter(|it| reach.has_autoscaler(it, store))
        .map(|it| it.file)
        .collect()
}

type Setting = (Vec<Step>, Node);

enum Trial {
    /// The template wrote an autoscaler, or stopped on the way. With the `enabled` flags above the switches that are off.
    Reached(Vec<Setting>),
    /// Each of these may lead further.
    Blocked(Vec<Setting>),
}

/// `base` with the fewest changes that were found to render `template`.
pub fn switched_on(store: &Store, base: &Release, template: FileId) -> Option<Release> {
    let with = |settings: &[Setting]| {
        let shown = |(path, value): &Setting| {
            format!(
                "{}={}",
                crate::yaml::path_text(path),
                value.scalar_text().unwrap_or_default()
            )
        };
        let switches = settings.iter().map(shown).collect::<Vec<_>>().join(",");
        let layers = base.layers.iter().cloned().chain(
            settings
                .iter()
                .cloned()
                .map(|(path, value)| Layer::Set(path, value)),
        );
        Release {
            layers: layers.collect(),
            basis: Basis::Explored { template, switches },
            ..base.clone()
        }
    };
    let mut pending = vec![subchart_conditions(&base.chart, template, 0).unwrap_or_default()];
    for _ in 0..MOST_TRIES {
        let settings = pending.pop()?;
        match try_render(store, &with(&settings), template, &settings)? {
            Trial::Reached(components) => return Some(with(&[components, settings].concat())),
            Trial::Blocked(next) if settings.len() < MOST_SWITCHES => {
                let is_new = |(path, _): &Setting| !settings.iter().any(|(it, _)| it == path);
                pending.extend(
                    next.into_iter()
                        .filter(is_new)
                        .map(|it| [&settings[..], &[it]].concat()),
                );
            }
            Trial::Blocked(_) => {}
        }
    }
    None
}

/// The conditions of the subcharts that lead to a template. `None` if the chart does not hold it.
fn subchart_conditions(chart: &Chart, template: FileId, level: usize) -> Option<Vec<Setting>> {
    if chart.templates.iter().any(|it| it.file == template) {
        return Some(Vec::new());
    }
    let holds = |it: &&Chart| level < MOST_LEVELS && it.file_ids().any(|id| id == template);
    let (dependency, subchart) = chart
        .dependencies
        .iter()
        .find_map(|it| Some((it, it.chart.as_deref().filter(holds)?)))?;
    let mut settings = subchart_conditions(subchart, template, level + 1)?;
    settings
        .iter_mut()
        .for_each(|(path, _)| path.insert(0, Step::Key(dependency.key.as_str().into())));
    let condition = dependency
        .entry
        .get("condition")
        .and_then(|it| Some((it.as_str()?.split(',').next()?.trim(), it.span)));
    settings.extend(condition.map(|(path, at)| {
        setting(
            &path.split('.').collect::<Vec<_>>(),
            Yaml::boolean(true),
            at,
        )
    }));
    Some(settings)
}

fn setting(path: &[&str], value: Yaml, at: Span) -> Setting {
    (
        path.iter().map(|&key| Step::Key(key.into())).collect(),
        Node::derived(value, at),
    )
}

fn try_render(
    store: &Store,
    release: &Release,
    template: FileId,
    settings: &[Setting],
) -> Option<Trial> {
    let heap = Heap::default();
    let (root, values) = values::resolve(&heap, store, release).ok()?;
    let host = ReleaseHost::new(store, release);
    let mut engine = Engine::new(&heap, &host, release, &root, values).ok()?;
    let output = engine.run(
        engine
            .jobs
            .iter()
            .position(|it| it.template.file == template)?,
    )?;
    let current = |path: &[&str]| {
        path.iter()
            .try_fold(values, |value, key| value.as_map()?.get(key))
            .unwrap_or_default()
    };
    let place = |origin: Option<&Origin>| {
        origin
            .map(|it| it.value)
            .filter(|it| !it.is_nowhere())
            .unwrap_or(Span::new(template, 0..0))
    };
    if output.map_or(true, |text| declares_autoscaler(text.str)) {
        // A user who scales a component also runs it.
        let mut components = Vec::new();
        for (path, _) in settings {
            let keys: Vec<&str> = path
                .iter()
                .filter_map(|it| {
                    if let Step::Key(key) = it {
                        Some(key.as_str())
                    } else {
                        None
                    }
                })
                .collect();
            let above = (1..keys.len().saturating_sub(1))
                .map(|length| [&keys[..length], &["enabled"]].concat());
            let off = above.filter(|flag| {
                matches!(current(flag).data, Data::Bool(false))
                    && !super::unused::is_about_autoscaling(flag[flag.len() - 2])
            });
            components.extend(
                off.map(|flag| setting(&flag, Yaml::boolean(true), place(current(&flag).origin))),
            );
        }
        return Some(Trial::Reached(components));
    }
    let leading = engine.executor.observed.switches.iter().filter(|it| {
        it.skipped
            .is_some_and(|list| Reach::new(&engine.executor).list(list, 0))
    });
    let flipped = leading.filter_map(|switch| {
        let path = switch.origin.path?;
        Some(setting(
            path,
            opposite(current(path), path.last()?, switch.origin.compared_with)?,
            place(Some(switch.origin)),
        ))
    });
    Some(Trial::Blocked(flipped.collect()))
}

/// The value that turns a condition around, where that can be told without making one up.
fn opposite(value: Value, key: &str, compared_with: Option<&str>) -> Option<Yaml> {
    let is_flag = ["enable", "create"]
        .iter()
        .any(|it| key.to_lowercase().contains(it));
    match (value.data, compared_with) {
        (_, Some(wanted)) => Some(Yaml::Str(wanted.into())),
        (Data::Bool(truth), _) => Some(Yaml::boolean(!truth)),
        _ => (is_flag && value.truth() == Some(false)).then(|| Yaml::boolean(true)),
    }
}
