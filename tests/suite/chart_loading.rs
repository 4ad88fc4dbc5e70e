//! Checks how Helm loads a chart, merges its values and splits its output.
