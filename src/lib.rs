#![allow(dead_code, unused_imports)]
mod config;
mod finding;
mod model;
mod source;
mod suggest;
mod yaml;
mod deploy;
