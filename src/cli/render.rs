//! `vpalint render`.

use serde_json::{Map, Value};

use super::job::Job;
use super::terminal::{Exit, print, report_failures};
use crate::check::{Checker, Texts};
use crate::config::Error;
use crate::query::rendered_units;
use crate::render::helm::UNKNOWN_MARK;
use crate::report::write_json;
use crate::yaml::Node;

pub fn run(mut job: Job) -> Result<Exit, Error> {
    job.groups
        .iter_mut()
        .for_each(|(settings, _)| settings.config.keeps_whole_objects = true);
    let checkers = job.load(&Texts::new())?;
    let mut units = Map::new();
    for (title, objects) in checkers.iter().flat_map(rendered_units) {
        // One release can be declared in several directories.
        let numbered = (1..).map(|count| {
            if count == 1 {
                title.clone()
            } else {
                format!("{title} #{count}")
            }
        });
        let title = numbered
            .take(units.len() + 1)
            .find(|it| !units.contains_key(it))
            .unwrap_or_default();
        units.insert(title, objects.iter().map(|it| to_json(&it.node)).collect());
    }
    print(|out| write_json(&units, out))?;
    let exit = report_failures(checkers.iter().flat_map(Checker::failures)).unwrap_or(Exit::Passed);
    std::mem::forget(checkers);
    Ok(exit)
}

/// A placeholder such as `${VAR}` is shown as it is written.
fn to_json(node: &Node) -> Value {
    let is_unknown =
        |it: &Node| it.is_masked() || it.text().is_some_and(|text| text.contains(UNKNOWN_MARK));
    node.rewrite(&mut |it| is_unknown(it).then(|| Node::string("<unknown>", it.span)))
        .as_ref()
        .unwrap_or(node)
        .to_json()
}
