//! Holds what every kind of download needs.

use std::time::Duration;

use super::entries::Entries;
use super::policy::HostPolicy;
use super::program::Program;

/// The longest time for which a connection may bring nothing.
const STALL_SECONDS: u64 = 30;

pub struct Client {
    pub policy: HostPolicy,
    pub entries: Entries,
    /// The longest time that one call of a program may take.
    pub time_limit: Duration,
}

impl Client {
    pub fn program<'a>(&self, name: &str) -> Program<'a> {
        Program::new(name, self.time_limit)
    }

    /// Gives the time after which curl and git end a stalled transfer themselves. They do so even
    /// if vpalint has been killed.
    pub fn stall_seconds(&self) -> u64 {
        self.time_limit.as_secs().min(STALL_SECONDS)
    }
}
