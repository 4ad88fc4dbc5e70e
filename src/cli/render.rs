//! Runs `vpalint render`, which prints the objects of each unit as JSON.

use std::collections::BTreeMap;

use super::job::Job;
use super::terminal::{Exit, print, report_failures};
use crate::check::{Checker, TextOverrides};
use crate::config::Error;
use crate::query::rendered_units;
use crate::report::write_rendered;

pub fn run(mut job: Job) -> Result<Exit, Error> {
    for (settings, _) in &mut job.groups {
        settings.config.keeps_whole_objects = true;
    }
    let checkers = job.load(&TextOverrides::new())?;
    let mut units = BTreeMap::new();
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
        units.insert(title, objects);
    }
    print(|out| write_rendered(&units, out))?;
    let exit = report_failures(checkers.iter().flat_map(Checker::failures)).unwrap_or(Exit::Passed);
    std::mem::forget(units);
    std::mem::forget(checkers);
    Ok(exit)
}
