//! Reads the jobs of a GitLab pipeline, with the files of the repository that it includes.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::matrix::{self, Row};
use super::places::TOP;
use super::shell::{Context, Shell};
use super::variants::Found;
use crate::deploy::sources::traced_text::{TracedText, mark_for};
use crate::source::FileId;
use crate::yaml::Node;

/// GitLab's own limit on the levels of `extends`. It allows one less for `!reference`.
const MOST_LEVELS: usize = 11;
const MOST_INCLUDES: usize = 150;

struct Pipeline<'a> {
    context: &'a Context<'a>,
    /// The definitions of each top-level key. A later one overrides an earlier one.
    definitions: IndexMap<&'a str, Vec<&'a Node>>,
    files: Vec<FileId>,
}

pub fn read<'a>(context: &'a Context<'a>, id: FileId, found: &mut Found) {
    let mut pipeline = Pipeline {
        context,
        definitions: IndexMap::new(),
        files: Vec::new(),
    };
    pipeline.include(id);
    found.sources.extend(&pipeline.files);
    let mut extended = FxHashSet::default();
    let mut names: Vec<&str> = pipeline.definitions.keys().copied().collect();
    names.sort_by_key(|name| name.starts_with('.'));
    for name in names {
        let mut layers = Vec::new();
        pipeline.add_layers(name, 0, &mut layers);
        // A hidden job that nothing here extends may be meant for other repositories.
        let is_hidden = name.starts_with('.');
        if last(&layers, "script").is_none() || (is_hidden && extended.contains(name)) {
            continue;
        }
        extended.extend(layers.iter().map(|layer| layer.key.as_str()));
        let entries = last(&layers, "parallel").map_or(&[][..], |node| node.items_at("matrix"));
        let mut rows: Vec<Row> = Vec::new();
        for entry in entries {
            rows.extend(matrix::product(context, entry.entries()));
        }
        if rows.is_empty() {
            rows.push(Row::new());
        }
        for row in rows {
            let mut labels = matrix::labels(&row);
            let environment = last(&layers, "environment");
            let environment = environment.and_then(|node| node.str_at("name").or(node.as_str()));
            labels.extend(environment.map(String::from));
            found.add_job(context, &labels, &|shell| {
                shell.is_uncalled = is_hidden;
                pipeline.run(shell, &layers, &row);
            });
        }
    }
}

fn last<'n>(layers: &[&'n Node], key: &str) -> Option<&'n Node> {
    layers.iter().rev().find_map(|layer| layer.entry(key))
}

fn one_or_many(node: &Node) -> &[Node] {
    if node.is_list() {
        node.children()
    } else {
        std::slice::from_ref(node)
    }
}

impl<'a> Pipeline<'a> {
    fn include(&mut self, id: FileId) {
        if self.files.contains(&id) || self.files.len() > MOST_INCLUDES {
            return;
        }
        let Context { store, places, .. } = self.context;
        let content = store.file(id).content();
        // A first document may declare the inputs of the file.
        let Some(root) = content.objects.last().filter(|_| content.errors.is_empty()) else {
            return;
        };
        self.files.push(id);
        for entry in root.node.entry("include").map_or(&[][..], one_or_many) {
            let Some(path) = entry.str_at("local").or(entry.as_str()) else {
                continue;
            };
            let pattern = format!("{TOP}/{}", path.replace('*', &mark_for("*")));
            for fit in places.fits(&pattern, |_| true) {
                if let Ok(included) = store.load(&fit.path, store.path(id)) {
                    self.include(included);
                }
            }
        }
        for entry in root.node.entries() {
            self.definitions
                .entry(entry.key.as_str())
                .or_default()
                .push(entry);
        }
    }

    fn definitions_of(&self, name: &str) -> &[&'a Node] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// Lists the definitions that make up a job, from the most general one on.
    fn add_layers(&self, name: &str, level: usize, layers: &mut Vec<&'a Node>) {
        let own = self.definitions_of(name);
        if level < MOST_LEVELS && self.context.spend(1) {
            for parent in last(own, "extends").map_or(&[][..], one_or_many) {
                self.add_layers(parent.text().unwrap_or_default(), level + 1, layers);
            }
        }
        layers.extend(own);
    }

    fn run(&self, shell: &mut Shell, layers: &[&'a Node], row: &Row) {
        let span = self.context.span;
        shell
            .sources
            .extend(layers.iter().map(|layer| layer.span.file));
        shell.set_variable("PWD", TracedText::computed(TOP, span));
        shell.set_environment("CI_PROJECT_DIR", TracedText::computed(TOP, span));
        self.set_variables(shell, layers, row);
        shell.is_examined = last(layers, "allow_failure").is_some();
        let before = last(layers, "before_script")
            .or(last(self.definitions_of("default"), "before_script"))
            .or(self.definitions_of("before_script").last().copied());
        let mut lines = Vec::new();
        for script in before
            .into_iter()
            .chain(last(layers, "script"))
            .chain(last(layers, "after_script"))
        {
            self.add_lines(script, 0, &mut lines);
        }
        for line in lines {
            let text = self.text(shell, line);
            shell.run_text(&text);
        }
    }

    fn set_variables(&self, shell: &mut Shell, layers: &[&'a Node], row: &Row) {
        let mut variables: IndexMap<&str, &Node> = IndexMap::new();
        let own = layers.iter().filter_map(|layer| layer.entry("variables"));
        let maps = self.definitions_of("variables").iter().copied().chain(own);
        let maps = maps.map(|map| self.referenced(map).unwrap_or(map));
        for variable in maps.flat_map(Node::entries).chain(row) {
            variables.insert(
                variable.key.as_str(),
                variable.entry("value").unwrap_or(variable),
            );
        }
        if let Some(environment) = last(layers, "environment") {
            variables.insert(
                "CI_ENVIRONMENT_NAME",
                environment.entry("name").unwrap_or(environment),
            );
        }
        let workflow_rules = last(self.definitions_of("workflow"), "rules");
        let rules = [workflow_rules, last(layers, "rules")]
            .into_iter()
            .flatten();
        let rules: Vec<&Node> = rules.flat_map(Node::children).collect();
        // A variable may refer to one that is defined after it, which the next round has.
        for _ in 0..3 {
            for (name, value) in &variables {
                let written = self.text(shell, self.referenced(value).unwrap_or(value));
                if !written.as_str().contains(&format!("${name}")) || written.len() > name.len() + 1
                {
                    let value = shell.with_variables(&written);
                    shell.set_environment(name, value);
                }
            }
            self.apply_first_rule(shell, &rules);
        }
    }

    /// Sets the variables of the first rule that holds.
    fn apply_first_rule(&self, shell: &mut Shell, rules: &[&Node]) {
        let Some(position) = rules
            .iter()
            .position(|rule| rule.entry("variables").is_some())
        else {
            return;
        };
        let rule = rules[position];
        let test = TracedText::of_scalar(self.context.store, rule.entry("if").unwrap_or(rule));
        let truth = shell.unknowns.condition(&[test]);
        shell.branch(truth, rule.head(), &mut |shell, holds| {
            if !holds {
                shell.nested(|shell| self.apply_first_rule(shell, &rules[position + 1..]));
                return;
            }
            for variable in rule.entries_at("variables") {
                let written = self.text(shell, variable);
                let value = shell.with_variables(&written);
                shell.set_environment(&variable.key, value);
            }
        });
    }

    fn text(&self, shell: &mut Shell, scalar: &Node) -> TracedText {
        let written = TracedText::of_scalar(self.context.store, scalar);
        self.context.spend_on(&written);
        written.fill_in(["$[[", "]]"], |input, span| {
            shell.unknowns.outside(input.as_str(), span)
        })
    }

    fn add_lines(&self, script: &'a Node, level: usize, lines: &mut Vec<&'a Node>) {
        if level == MOST_LEVELS || !self.context.spend(1) {
            return;
        }
        match self.referenced(script) {
            Some(target) => self.add_lines(target, level + 1, lines),
            None if script.is_list() => {
                for line in script.children() {
                    self.add_lines(line, level + 1, lines);
                }
            }
            None => lines.push(script),
        }
    }

    /// Follows `!reference [.job, key]`. The tree keeps no tags, so it goes by the list's items.
    fn referenced(&self, list: &Node) -> Option<&'a Node> {
        let (name, keys) = list.children().split_first().filter(|_| list.is_list())?;
        let mut definitions = self.definitions_of(name.text()?).iter().rev();
        definitions.find_map(|definition| {
            keys.iter()
                .try_fold(*definition, |node, key| node.entry(key.text()?))
        })
    }
}
