//! Checks `vpalint fetch`, and the checks that read its cache.
//!
//! No test opens a connection. `ci/fetch_end_to_end.py` runs the real programs against servers.
#![cfg(unix)]

mod bases;
mod charts;
mod editor;
mod findings;
mod refusals;
mod schemas;
mod site;
