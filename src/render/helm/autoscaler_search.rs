//! Tells which templates can write an autoscaler, by reading their syntax without running them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{Chart, Template, declares_autoscaler};
use super::template::Executor;
use super::template::tree::{Expr, ListNode, Node as Syntax, PipeNode};
use crate::load::{Mentions, Store};
use crate::source::FileId;

/// How deep the search follows helpers that include helpers.
const MOST_LEVELS: usize = 16;

/// Finds a named template.
type BodyOf<'r, 'a> = Box<dyn Fn(&str) -> Option<&'a ListNode> + 'r>;

/// Follows `include` to tell whether a part of a template can write an autoscaler.
pub struct AutoscalerSearch<'r, 'a> {
    body_of: BodyOf<'r, 'a>,
    seen: FxHashSet<&'a str>,
}

impl<'r, 'a> AutoscalerSearch<'r, 'a> {
    pub fn new(executor: &'r Executor<'a>) -> Self {
        AutoscalerSearch {
            body_of: Box::new(|name| {
                executor
                    .definitions
                    .get(name)
                    .map(|definition| definition.body)
            }),
            seen: FxHashSet::default(),
        }
    }

    pub fn has_autoscaler(&mut self, template: &'a Template, store: &Store) -> bool {
        self.seen.clear();
        template.parsed(store).as_ref().map_or_else(
            |_| declares_autoscaler(template.text(store)),
            |parsed| self.in_block(&parsed.body, 0),
        )
    }

    pub fn in_block(&mut self, list: &'a ListNode, level: usize) -> bool {
        list.nodes.iter().any(|node| match node {
            Syntax::Text(text) => declares_autoscaler(&text.text),
            Syntax::Action(action) => self.in_pipeline(&action.pipe, level),
            Syntax::Template(call) => self.in_helper(&call.name, level),
            Syntax::If(branch) | Syntax::With(branch) | Syntax::Range(branch) => [&branch.body]
                .into_iter()
                .chain(&branch.else_body)
                .any(|body| self.in_block(body, level)),
            _ => false,
        })
    }

    fn in_pipeline(&mut self, pipe: &'a PipeNode, level: usize) -> bool {
        pipe.commands.iter().any(|command| match &command.args[..] {
            [Expr::Identifier(_, function), Expr::String(name), ..] if function == "include" => {
                self.in_helper(name, level)
            }
            arguments => arguments.iter().any(
                |argument| matches!(argument, Expr::Pipe(inner) if self.in_pipeline(inner, level)),
            ),
        })
    }

    fn in_helper(&mut self, name: &'a str, level: usize) -> bool {
        level < MOST_LEVELS
            && self.seen.insert(name)
            && (self.body_of)(name).is_some_and(|body| self.in_block(body, level + 1))
    }
}

/// Finds the templates that can write an autoscaler, in the chart and in the subcharts that lie
/// unpacked inside it.
pub fn autoscaler_templates(store: &Store, chart: &Chart) -> Vec<FileId> {
    let tree = chart.tree();
    let declares = |template: &&Template| {
        store
            .file(template.file)
            .mentions()
            .contains(Mentions::AUTOSCALER)
            && declares_autoscaler(template.text(store))
    };
    let is_own = |member: &&&Chart| {
        member.files.archive.is_none() && member.files.directory.starts_with(&chart.files.directory)
    };
    let own = tree
        .iter()
        .filter(is_own)
        .flat_map(|member| &member.templates)
        .filter(|template| !template.is_partial() && !template.is_notes());
    let all = || tree.iter().flat_map(|member| &member.templates);
    if !all()
        .filter(|template| template.text(store).contains("define"))
        .any(|template| declares(&template))
    {
        return own.filter(declares).map(|template| template.file).collect();
    }
    let helpers = all()
        .filter_map(|parsed| parsed.parsed(store).as_ref().ok())
        .flat_map(|parsed| &parsed.definitions);
    let bodies: FxHashMap<&str, &ListNode> = helpers
        .map(|helper| (helper.name.as_str(), &helper.body))
        .collect();
    let mut search = AutoscalerSearch {
        body_of: Box::new(|name| bodies.get(name).copied()),
        seen: FxHashSet::default(),
    };
    own.filter(|template| search.has_autoscaler(template, store))
        .map(|template| template.file)
        .collect()
}
