//! Runs `vpalint fetch`: checks the input, downloads what that check could not see, and repeats
//! until nothing new is named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::job::Job;
use super::new_since::read_revision;
use super::terminal::{Exit, print_error, print_text, report_failures};
use crate::check::{Checker, TextOverrides};
use crate::config::Error;
use crate::config_file::Options;
use crate::fetch::{Fetcher, HostPolicy, Outcome};
use crate::report::visible;
use crate::source::Remote;

/// What is fetched may name more, and a hostile server could keep that up without end.
const MOST_ROUNDS: usize = 64;
const MOST_REFERENCES: usize = 10_000;

#[derive(Args)]
pub struct Fetch {
    /// Files and directories; - is standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List each reference and whether it is cached, and contact nothing
    #[arg(long)]
    dry_run: bool,
    /// Allow plain http, localhost or an address for this host; may be repeated
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Refuse every host but this one; may be repeated
    #[arg(long, value_name = "HOST")]
    only_host: Vec<String>,
    /// Also fetch what this git revision refers to, for a check with --new-since
    #[arg(long, value_name = "REV")]
    new_since: Option<String>,
    /// The longest time that one download may take
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    options: Options,
}

#[derive(Default)]
struct Tally {
    fetched: usize,
    cached: usize,
    not_cached: usize,
    failed: usize,
}

pub fn run(request: &Fetch) -> Result<Exit, Error> {
    // In CI, standard input is often an empty pipe, which must not stand in for the repository.
    let here = [PathBuf::from(".")];
    let paths = if request.paths.is_empty() {
        &here[..]
    } else {
        &request.paths
    };
    let mut job = Job::new(paths, None, &request.options)?;
    let fetcher = new_fetcher(request, &job);
    let mut settled = BTreeSet::new();
    let mut tally = Tally::default();
    for _ in 0..MOST_ROUNDS {
        let shared = Arc::new(settled.clone());
        for (settings, _) in &mut job.groups {
            settings.config.settled_remotes = Some(shared.clone());
            settings.config.helm = false;
            settings.baseline = None;
        }
        let checkers = job.load(&TextOverrides::new())?;
        let mut wanted = places_of_wanted(request, &job, &checkers)?;
        wanted.retain(|remote, _| !settled.contains(remote));
        if wanted.is_empty() {
            print_text(&tally.summary(request.dry_run))?;
            let unread = report_failures(checkers.iter().flat_map(Checker::failures));
            let has_failed = unread.is_some() || tally.failed > 0;
            return Ok(if has_failed {
                Exit::Trouble
            } else {
                Exit::Passed
            });
        }
        if settled.len() + wanted.len() > MOST_REFERENCES {
            break;
        }
        let remotes: Vec<&Remote> = wanted.keys().collect();
        for ((remote, place), outcome) in wanted.iter().zip(fetcher.fetch_all(&remotes)) {
            tally.report(remote, place, outcome)?;
        }
        settled.extend(wanted.into_keys());
    }
    Err(Error(
        "more than 10,000 references are named, or they lead more than 64 levels deep".into(),
    ))
}

fn new_fetcher(request: &Fetch, job: &Job) -> Fetcher {
    // No config file can name the cache, so every group has the same.
    let cache = job
        .groups
        .first()
        .map(|(settings, _)| settings.config.cache(&job.base));
    let policy = HostPolicy {
        allowed: request.allow_host.clone(),
        only: request.only_host.clone(),
    };
    let time_limit = Duration::from_secs(request.timeout);
    Fetcher::new(
        cache.unwrap_or_default(),
        policy,
        time_limit,
        request.dry_run,
    )
}

/// Gives what the checks lack, each with the first place that names it.
fn places_of_wanted(
    request: &Fetch,
    job: &Job,
    checkers: &[Checker],
) -> Result<BTreeMap<Remote, String>, Error> {
    let mut places = BTreeMap::new();
    for (remote, place) in checkers.iter().flat_map(Checker::wanted) {
        places.entry(remote).or_insert(place);
    }
    if let Some(revision) = &request.new_since {
        let wanted = |earlier: &[Checker]| Vec::from_iter(earlier.iter().flat_map(Checker::wanted));
        for (remote, place) in read_revision(revision, &job.base, &job.groups, wanted)? {
            places
                .entry(remote)
                .or_insert(format!("{revision}:{place}"));
        }
    }
    Ok(places)
}

impl Tally {
    fn report(&mut self, remote: &Remote, place: &str, outcome: Outcome) -> Result<(), Error> {
        let subject = format!("{place}: {}", remote.describe());
        let with_version = |verb: &str, name: String| match name.contains('@') {
            true => format!("{verb} as {name}"),
            false => verb.into(),
        };
        let verdict = match outcome {
            Outcome::Fetched(name) => {
                self.fetched += 1;
                with_version("fetched", name)
            }
            Outcome::Cached(name) => {
                self.cached += 1;
                with_version("cached", name)
            }
            Outcome::NotCached => {
                self.not_cached += 1;
                "not cached".into()
            }
            Outcome::Absent => "the server has none".into(),
            Outcome::Noted => return Ok(()),
            Outcome::Failed(why) => {
                self.failed += 1;
                print_error(&visible(&format!("{subject}: {why}")));
                return Ok(());
            }
        };
        print_text(&format!("{}\n", visible(&format!("{subject}: {verdict}"))))?;
        Ok(())
    }

    fn summary(&self, is_dry_run: bool) -> String {
        let Tally {
            fetched,
            cached,
            not_cached,
            failed,
        } = self;
        if fetched + cached + not_cached + failed == 0 {
            "Nothing to fetch.\n".into()
        } else if is_dry_run {
            format!("{not_cached} not cached, {cached} cached, {failed} refused.\n")
        } else {
            format!("{fetched} fetched, {cached} cached, {failed} failed.\n")
        }
    }
}
