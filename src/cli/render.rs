//! Runs `vpalint render`, which prints the objects of each unit as JSON.

use serde_json::{Map, Value};

use super::job::Job;
use super::terminal::{Exit, print, report_failures};
use crate::check::{Checker, TextOverrides};
use crate::config::Error;
use crate::query::rendered_units;
use crate::render::helm::UNKNOWN_MARK;
use crate::report::write_json;
use crate::yaml::Node;

pub fn run(mut job: Job) -> Result<Exit, Error> {
    for (settings, _) in &mut job.groups {
        settings.config.keeps_whole_objects = true;
    }
    let checkers = job.load(&TextOverrides::new())?;
    let mut units = Map::new();
    for (title, objects) in checkers.iter().flat_map(rendered_units) {
        // One release can be declared in several directories, so a repeated title gets a number.
        let numbered = (1..).map(|count| {
            if count == 1 {
                title.clone()
            } else {
                format!("{title} #{count}")
            }
        });
        let title = numbered
            .take(units.len() + 1)
            .find(|candidate| !units.contains_key(candidate))
            .unwrap_or_default();
        units.insert(
            title,
            objects.iter().map(|object| to_json(&object.node)).collect(),
        );
    }
    print(|out| write_json(&units, out))?;
    let exit = report_failures(checkers.iter().flat_map(Checker::failures)).unwrap_or(Exit::Passed);
    std::mem::forget(checkers);
    Ok(exit)
}

/// Converts a node, with `<unknown>` in place of masked and unknown values. A placeholder such as
/// `${VAR}` is shown as it is written.
fn to_json(node: &Node) -> Value {
    let is_unknown = |value: &Node| {
        value.is_masked() || value.text().is_some_and(|text| text.contains(UNKNOWN_MARK))
    };
    node.rewrite(&mut |value| is_unknown(value).then(|| Node::string("<unknown>", value.span)))
        .as_ref()
        .unwrap_or(node)
        .to_json()
}
