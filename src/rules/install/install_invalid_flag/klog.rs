//! Checks the values of the logging flags, which every VPA component gets from klog.

use crate::go::number::parse_int;

const SEVERITIES: [&str; 4] = ["INFO", "WARNING", "ERROR", "FATAL"];

/// Tells whether klog takes the value, and what the flag wants. Gives `None` for a flag that is not
/// klog's, or that takes any text.
pub fn check_logging_flag(name: &str, text: &str) -> Option<(bool, &'static str)> {
    Some(match name {
        "v" => (text.parse::<i32>().is_ok(), "a whole number"),
        "stderrthreshold" | "alsologtostderrthreshold" => (
            is_severity(text),
            "`INFO`, `WARNING`, `ERROR`, `FATAL` or the number of one",
        ),
        "vmodule" => (
            is_level_list(text),
            "a list such as `updater=4,cluster_*=2`",
        ),
        "log-backtrace-at" => (
            text.is_empty() || is_source_line(text),
            "a file and a line, such as `main.go:42`",
        ),
        "log-file-max-size" => (
            parse_int(text).is_some_and(|size| size >= 0),
            "a whole number of megabytes",
        ),
        _ => return None,
    })
}

fn is_severity(text: &str) -> bool {
    SEVERITIES
        .iter()
        .any(|name| name.eq_ignore_ascii_case(text))
        || text.parse::<i32>().is_ok()
}

fn is_level_list(text: &str) -> bool {
    let is_setting = |setting: &str| {
        setting.split_once('=').is_some_and(|(pattern, level)| {
            !pattern.is_empty() && level.parse::<i32>().is_ok_and(|level| level >= 0)
        })
    };
    text.split(',')
        .all(|setting| setting.is_empty() || is_setting(setting))
}

fn is_source_line(text: &str) -> bool {
    text.split_once(':').is_some_and(|(file, line)| {
        file.contains('.') && line.parse::<i64>().is_ok_and(|line| line > 0)
    })
}
