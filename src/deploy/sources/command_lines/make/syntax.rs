//! Parses a Makefile into the few kinds of line that decide what its recipes run.

use std::panic::catch_unwind;

use makefile_lossless::{ConditionalItem, Makefile, MakefileItem, TextRange, VariableDefinition};

use crate::deploy::sources::command_lines::shell::Context;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::FileId;

/// How deep conditionals may nest. The parser takes a level of the stack for each.
const MOST_DEPTH: usize = 50;

pub enum Line {
    Assignment(Assignment),
    /// The recipe of a rule follows it as lines of their own.
    Rule {
        targets: TracedText,
        prerequisites: TracedText,
        /// A variable that holds only for these targets.
        assignment: Option<Assignment>,
    },
    Recipe(TracedText),
    Conditional(Vec<Branch>),
    Include(TracedText),
}

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub operator: String,
    pub value: TracedText,
    pub is_exported: bool,
}

pub struct Branch {
    /// The keyword, such as `ifeq`, is empty for a plain `else`.
    pub keyword: String,
    pub condition: TracedText,
    pub lines: Vec<Line>,
}

/// Gives `None` if the file cannot be parsed. The parser passes over a line that it does not know.
pub fn parse(context: &Context, id: FileId) -> Option<Vec<Line>> {
    let text = context.whole_file(id);
    let mut depth = 0_usize;
    for line in text.as_str().lines().map(str::trim_start) {
        if ["ifeq", "ifneq", "ifdef", "ifndef"]
            .iter()
            .any(|word| line.starts_with(word))
        {
            depth += 1;
        } else if line.starts_with("endif") {
            depth = depth.saturating_sub(1);
        }
        if depth > MOST_DEPTH {
            return None;
        }
    }
    let parse = || {
        let makefile = Makefile::parse(text.as_str()).tree();
        lines_of(&text, &mut makefile.items().map(ConditionalItem::Item))
    };
    catch_unwind(parse).ok()
}

fn lines_of(text: &TracedText, items: &mut dyn Iterator<Item = ConditionalItem>) -> Vec<Line> {
    let mut lines = Vec::new();
    for item in items {
        match item {
            ConditionalItem::Recipe(recipe) => {
                let parts: Vec<_> = recipe
                    .line_ranges()
                    .map(|range| slice(text, Some(range)))
                    .collect();
                if let Some(span) = parts.iter().find_map(TracedText::span) {
                    lines.push(Line::Recipe(TracedText::join(&parts, "\n", span)));
                }
            }
            ConditionalItem::Item(MakefileItem::Variable(definition)) => {
                lines.push(Line::Assignment(assignment(text, &definition)));
            }
            ConditionalItem::Item(MakefileItem::Rule(rule)) => {
                lines.push(Line::Rule {
                    targets: slice(text, rule.target_ranges().reduce(TextRange::cover)),
                    prerequisites: slice(text, rule.prerequisite_list_range()),
                    assignment: rule.scoped_assignment().map(|own| assignment(text, &own)),
                });
                lines.extend(lines_of(text, &mut rule.body_items()));
            }
            ConditionalItem::Item(MakefileItem::Conditional(conditional)) => {
                let branches = conditional.branches().map(|branch| Branch {
                    keyword: branch.conditional_type().unwrap_or_default(),
                    condition: slice(text, branch.condition_range()),
                    lines: lines_of(text, &mut branch.items()),
                });
                lines.push(Line::Conditional(branches.collect()));
            }
            ConditionalItem::Item(MakefileItem::Include(include)) => {
                lines.extend(
                    include
                        .path_ranges()
                        .map(|range| Line::Include(slice(text, Some(range)))),
                );
            }
            _ => {}
        }
    }
    lines
}

fn assignment(text: &TracedText, definition: &VariableDefinition) -> Assignment {
    let mut value = slice(text, definition.value_range());
    let mut operator = definition.assignment_operator();
    if definition.is_define() {
        operator.get_or_insert("=".into());
        value = value.trim();
    } else if let Some(span) = value.span() {
        let lines: Vec<_> = value.split("\\\n").iter().map(TracedText::trim).collect();
        value = TracedText::join(&lines, " ", span);
    }
    Assignment {
        name: definition.name().unwrap_or_default(),
        operator: operator.unwrap_or_default(),
        value,
        is_exported: definition.is_export(),
    }
}

fn slice(text: &TracedText, range: Option<TextRange>) -> TracedText {
    text.slice(range.map_or(0..0, Into::into))
}
