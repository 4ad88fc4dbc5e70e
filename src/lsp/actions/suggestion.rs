//! Turns the advice of any finding into an edit, by reading it as a user would. That advice is a
//! "did you mean", or the place where a key belongs.
//!
//! A suggestion is a guess, so unlike a finding's own fix it is only offered, and `--fix` never
//! applies it.

use std::sync::LazyLock;

use regex::Regex;

use super::action::{Action, Change};
use super::files::{Files, has_extension};
use super::mistake::{Mistake, without_quotes};
use super::relocation::{ANY, Stray};
use crate::finding::Finding;
use crate::lsp::cursor::Cursor;
use crate::yaml::resolve_plain;

/// Matches the question, with the kind that may stand before a name, and the quoted choices.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"did you mean (?:(?<kind>[A-Z][A-Za-z0-9]*) |[a-z ]*)(?<choices>`[^`]+`(?:(?:, | or )`[^`]+`)*)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Matches the advice of `schema/hint/home.rs`, with the key's new name and its possible parents.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:write it as `(?<key>[^`]+)`|it belongs|move it(?: up,)?) (?:under (?<parents>`[^`]+`(?:(?:, | or )`[^`]+`)*)|(?:at|to) the top)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A finding, with a cursor on the word that it points at.
struct Advised<'a> {
    files: &'a Files<'a>,
    finding: &'a Finding,
    cursor: Option<Cursor>,
}

pub fn actions<'a>(files: &'a Files<'a>, finding: &'a Finding) -> Vec<Action> {
    let question = QUESTION
        .captures(&finding.help)
        .or_else(|| QUESTION.captures(&finding.message));
    let home = HOME.captures(&finding.help);
    // The mistake of a fetched chart or base is not in the text that deploys it.
    let is_elsewhere = finding.label.starts_with("this deploys ");
    if is_elsewhere || (question.is_none() && home.is_none()) {
        return Vec::new();
    }
    let advised = Advised {
        files,
        finding,
        cursor: files.cursor(&finding.location),
    };
    let mut actions = Vec::new();
    if let Some(question) = question {
        let kind = question.name("kind").map(|kind| kind.as_str());
        for meant in quoted(&question["choices"]) {
            actions.extend(advised.answers(meant, kind));
        }
    } else if let Some(home) = home {
        let key = home.name("key").map(|key| key.as_str());
        let parents = home.name("parents").map_or("``", |found| found.as_str());
        for parent in quoted(parents) {
            actions.extend(advised.moves(parent, key));
        }
    }
    actions
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

impl Advised<'_> {
    fn answers(&self, meant: &str, kind: Option<&str>) -> Vec<Action> {
        let finding = self.finding;
        let mut own_edits = finding.fix.iter().flat_map(|fix| &fix.edits);
        if own_edits.any(|edit| edit.text.contains(meant)) {
            return Vec::new();
        }
        if finding.rule == "chart-value-unused" {
            return self.to_value(meant);
        }
        if let Some(cursor) = &self.cursor
            && cursor.is_on_key
            && cursor.has_sibling(meant)
        {
            return self.relocated(&[cursor.node().key.as_str()], &[meant]);
        }
        let action = match Mistake::find(self.files, finding, meant) {
            Some(mistake) => Some(self.respelled(&mistake, meant, kind)),
            None => self.in_place_of_action(meant, kind),
        };
        Vec::from_iter(action)
    }

    /// Brings a chart's value to the dotted path at which the chart reads it.
    fn to_value(&self, meant: &str) -> Vec<Action> {
        let at = &self.finding.location;
        let (_, paths) = self.finding.message.split_once(" reads ").unzip();
        let Some(written) = paths.and_then(|paths| quoted(paths).next()) else {
            return Vec::new();
        };
        let (old_parent, old_key) = written.rsplit_once('.').unwrap_or(("", written));
        let (new_parent, new_key) = meant.rsplit_once('.').unwrap_or(("", meant));
        let is_on_key = |cursor: &&Cursor| cursor.is_on_key && cursor.node().key == old_key;
        let cursor = self.cursor.as_ref().filter(is_on_key);
        // A `--set` and its like spell the whole path.
        if cursor.is_none()
            && let Some(mistake) = Mistake::near(at, written)
        {
            return vec![self.respelled(&mistake, meant, None)];
        }
        if old_parent == new_parent && !cursor.is_some_and(|cursor| cursor.has_sibling(new_key)) {
            let mistake = Mistake::near(at, old_key);
            return Vec::from_iter(mistake.map(|found| self.respelled(&found, new_key, None)));
        }
        let written: Vec<&str> = written.split('.').collect();
        self.relocated(&written, &Vec::from_iter(meant.split('.')))
    }

    /// Moves the finding's key under a parent such as `spec.triggers[]`, and may rename it.
    fn moves(&self, parent: &str, key: Option<&str>) -> Vec<Action> {
        let segments = self.finding.pointer.split('/').skip(1);
        let written: Vec<&str> = segments
            .map(|segment| segment.parse::<usize>().map_or(segment, |_| ANY))
            .collect();
        let parent = parent.replace("[]", &format!(".{ANY}"));
        let mut meant: Vec<&str> = parent.split_terminator('.').collect();
        meant.extend(key.or(written.last().copied()));
        self.relocated(&written, &meant)
    }

    fn relocated(&self, written: &[&str], meant: &[&str]) -> Vec<Action> {
        let source = &self.finding.location.source;
        let cursor = self.cursor.as_ref();
        let stray = cursor.and_then(|cursor| Stray::new(source, cursor, written));
        stray.map_or_else(Vec::new, |stray| stray.actions(meant))
    }

    fn respelled(&self, mistake: &Mistake, meant: &str, kind: Option<&str>) -> Action {
        let is_in_own_file = mistake.source.path == self.finding.location.source.path;
        let cursor = self.cursor.as_ref().filter(|_| is_in_own_file);
        let is_unquoted_word = cursor.is_some_and(|cursor| cursor.range == mistake.ranges[0]);
        let needs_quotes =
            has_extension(&mistake.source.path, "json") || resolve_plain(meant).is_some();
        let spelled = if is_unquoted_word && needs_quotes {
            serde_json::Value::from(meant).to_string()
        } else {
            meant.into()
        };
        let ranges = mistake.ranges.iter();
        let mut changes: Vec<Change> = ranges
            .map(|range| (range.clone(), spelled.clone()))
            .collect();
        changes.extend(self.kind_change(kind).filter(|_| is_in_own_file));
        let title = format!("Change `{}` to `{meant}`", mistake.text());
        Action::in_file(mistake.source, title, changes)
    }

    /// Rewrites a value that a template computes. If it names an object of the same chart, only the
    /// expression of that object's name is right in every release.
    fn in_place_of_action(&self, meant: &str, kind: Option<&str>) -> Option<Action> {
        let source = &self.finding.location.source;
        let cursor = self.cursor.as_ref().filter(|cursor| !cursor.is_on_key)?;
        let written = &source.text[cursor.range.clone()];
        let expression = self.finding.related.iter().find_map(|related| {
            let at = &related.location;
            let name = self.files.cursor(at)?;
            let text = &at.source.text[name.range.clone()];
            let is_name = name.node().key == "name" && !name.is_on_key;
            (is_name && text.contains("{{") && text != written).then_some(text)
        });
        // A guessed release has a made-up name.
        let is_made_up = expression.is_none() && meant.contains("release-name");
        if is_made_up || !self.files.is_template(&source.path) || !written.contains("{{") {
            return None;
        }
        let spelled = match expression {
            Some(expression) => expression.into(),
            None if resolve_plain(meant).is_some() => format!("\"{meant}\""),
            None => meant.to_string(),
        };
        let title = format!("Change `{written}` to `{spelled}`");
        let mut changes = vec![(cursor.range.clone(), spelled)];
        changes.extend(self.kind_change(kind));
        Some(Action::in_file(source, title, changes))
    }

    /// Sets the `kind` beside a name, if the suggestion has one.
    fn kind_change(&self, kind: Option<&str>) -> Option<Change> {
        let kind = kind?;
        let written = self.cursor.as_ref()?.ancestor(1).get("kind")?;
        let range = without_quotes(&self.finding.location.source.text, written.span.range());
        (!written.text()?.contains("{{")).then(|| (range, kind.into()))
    }
}
