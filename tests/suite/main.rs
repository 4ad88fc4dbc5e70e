//! Tests of the whole product, in one binary because linking is slow.

mod baseline;
mod builds;
mod cases;
mod charts;
mod command_line;
mod config;
mod conformance;
mod deployment;
mod editor;
mod evidence;
mod fixes;
mod formats;
mod hostile;
mod hostile_charts;
mod inventory;
mod layers;
mod project;
mod properties;
mod rules;
mod saved_forms;
mod schemas;
mod settings;
mod silences;
mod support;
mod triggers;
